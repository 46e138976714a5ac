"""One model-written conversation with a call in each turn, as a body for each API."""

import base64
import io
import json

from PIL import Image

SYSTEM = "간결하게 답하세요."
CITIES = ("서울", "부산", "대구", "광주")
SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
FUNCTION = {"name": "weather", "description": "도시의 날씨를 알려 준다."}
LAST = "고마워요. 내일은요?"
ADDRESS = "https://example.com/cat.png"


def png(width, height):
    file = io.BytesIO()
    Image.new("1", (width, height)).save(file, "PNG")
    return file.getvalue()


def data_url(width, height):
    return f"data:image/png;base64,{base64.b64encode(png(width, height)).decode()}"


def _turns(cities, write):
    """`write` gives the items of a question, its call, the result and the answer."""
    return [
        item
        for city in cities
        for item in write(
            f"{city} 날씨는?", f"id_{CITIES.index(city)}", {"city": city}, "맑습니다."
        )
    ]


def chat(cities=CITIES):
    def turn(question, id, arguments, answer):
        function = {"name": "weather", "arguments": json.dumps(arguments, ensure_ascii=False)}
        call = {"id": id, "type": "function", "function": function}
        return [
            {"role": "user", "content": question},
            {"role": "assistant", "content": None, "tool_calls": [call]},
            {"role": "tool", "tool_call_id": id, "content": "sunny"},
            {"role": "assistant", "content": answer},
        ]

    system = {"role": "system", "content": SYSTEM}
    return {
        "model": "gpt-5",
        "messages": [system, *_turns(cities, turn), {"role": "user", "content": LAST}],
        "tools": [{"type": "function", "function": FUNCTION | {"parameters": SCHEMA}}],
        "max_completion_tokens": 100,
    }


def responses(cities=CITIES):
    def turn(question, id, arguments, answer):
        call = {"call_id": id, "name": "weather", "arguments": json.dumps(arguments)}
        text = {"type": "output_text", "text": answer, "annotations": []}
        return [
            {"role": "user", "content": question},
            {"type": "function_call", **call},
            {"type": "function_call_output", "call_id": id, "output": "sunny"},
            {"type": "message", "role": "assistant", "content": [text]},
        ]

    return {
        "model": "gpt-5",
        "instructions": SYSTEM,
        "input": [*_turns(cities, turn), {"role": "user", "content": LAST}],
        "tools": [{"type": "function", **FUNCTION, "parameters": SCHEMA}],
        "max_output_tokens": 100,
    }


def messages(cities=CITIES):
    def turn(question, id, arguments, answer):
        call = {"type": "tool_use", "id": id, "name": "weather", "input": arguments}
        result = {"type": "tool_result", "tool_use_id": id, "content": "sunny"}
        return [
            {"role": "user", "content": question},
            {"role": "assistant", "content": [call]},
            {"role": "user", "content": [result, {"type": "text", "text": "짧게요."}]},
            {"role": "assistant", "content": answer},
        ]

    return {
        "model": "claude-sonnet-4-5",
        "system": SYSTEM,
        "messages": [*_turns(cities, turn), {"role": "user", "content": LAST}],
        "tools": [FUNCTION | {"input_schema": SCHEMA}],
        "max_tokens": 100,
    }


def gemini(cities=CITIES):
    def turn(question, id, arguments, answer):
        result = {"name": "weather", "response": {"sky": "sunny"}}
        return [
            {"role": "user", "parts": [{"text": question}]},
            {"role": "model", "parts": [{"functionCall": {"name": "weather", "args": arguments}}]},
            {"role": "user", "parts": [{"functionResponse": result}]},
            {"role": "model", "parts": [{"text": answer}]},
        ]

    return {
        "model": "models/gemini-3.5-flash",
        "systemInstruction": {"parts": [{"text": SYSTEM}]},
        "contents": [*_turns(cities, turn), {"role": "user", "parts": [{"text": LAST}]}],
        "tools": [{"functionDeclarations": [FUNCTION | {"parameters": SCHEMA}]}],
        "generationConfig": {"maxOutputTokens": 100},
    }


def converse(cities=CITIES):
    def turn(question, id, arguments, answer):
        call = {"toolUseId": id, "name": "weather", "input": arguments}
        result = {"toolUseId": id, "content": [{"text": "sunny"}]}
        return [
            {"role": "user", "content": [{"text": question}]},
            {"role": "assistant", "content": [{"toolUse": call}]},
            {"role": "user", "content": [{"toolResult": result}]},
            {"role": "assistant", "content": [{"text": answer}]},
        ]

    return {
        "modelId": "us.anthropic.claude-sonnet-4-5-20250929-v1:0",
        "system": [{"text": SYSTEM}],
        "messages": [*_turns(cities, turn), {"role": "user", "content": [{"text": LAST}]}],
        "toolConfig": {"tools": [{"toolSpec": FUNCTION | {"inputSchema": {"json": SCHEMA}}}]},
        "inferenceConfig": {"maxTokens": 100},
    }


APIS = (chat, responses, messages, gemini, converse)


def model_of(body):
    return body.get("model") or body["modelId"]
