"""`count_request`. Expected counts come from `bill`, real bills, or the libraries themselves."""

import base64
import copy
import io
import json
import random
import subprocess
import sys
import threading
from collections import deque
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness.adapters.ctok import ClaudeCounter
from PIL import Image

import harness
from harness.errors import InputError, UncountableError
from tests.commands import bodies
from tests.helpers import sample
from tests.outside import encoding, pretrained, recorded_calls

HELLO = {"role": "user", "content": "안녕하세요"}
CLAUDE = "claude-sonnet-4-5"
MODELS = ("gpt-5", "gpt-4o", CLAUDE, "gemini-3.5-flash", "qwen3", "llama-3.3-70b-versatile")


def tokens(text):
    return len(encoding("o200k_base").encode_ordinary(text))


def counted(request, model=None, **options):
    pretrained(model or bodies.model_of(request).removeprefix("models/"))
    return harness.count_request(request, model, **options)


def billed(record, **row):
    (only,) = harness.bill(conversations=[record], last_only=True, **row).tokenizers
    return only.input_tokens


def test_messages_take_their_text_and_the_makers_framing():
    # GPT-4o has 4 around each message, and 3 to start the reply.
    assert counted([HELLO], "gpt-4o") == tokens("안녕하세요") + 4 + 3
    assert counted(deque([HELLO]), "gpt-4o") == tokens("안녕하세요") + 4 + 3
    assert counted({"model": "gpt-5", "messages": [HELLO]}, "gpt-4o") == tokens("안녕하세요") + 7


def test_a_text_is_one_message_and_settings_are_free():
    body = {"prompt": "안녕하세요", "logit_bias": {7: -1}, "stop": ["a b"], "user": "김 철수"}
    assert counted(body, "gpt-4o") == tokens("안녕하세요") + 4 + 3


def test_a_closing_assistant_message_is_input_too():
    start = {"role": "assistant", "content": "네, 안녕"}
    assert (
        counted([HELLO, start], "gpt-4o") == tokens("안녕하세요") + tokens("네, 안녕") + 4 + 4 + 3
    )


@pytest.mark.parametrize("api", bodies.APIS)
def test_each_apis_body_is_counted_as_bill_counts_it(api):
    body = api()
    assert counted(body) == billed(body, models=bodies.model_of(body))
    assert body == api()


@pytest.mark.slow
@pytest.mark.parametrize(
    "model", [*MODELS, "gpt-oss-120b", "deepseek-v4-pro", "mistral/mistral-nemo", "kimi-k2.6"]
)
def test_each_family_is_counted_as_bill_counts_it(model):
    special = [{"role": "user", "content": " <|im_end|> <|eot_id|> 끝 "}]
    for body in (bodies.chat(), bodies.messages(), bodies.chat() | {"messages": special}):
        assert counted(body, model) == billed(body, models=model)


def test_a_spec_with_a_factor_is_counted_as_bill_counts_it():
    spec = "tiktoken:o200k_base,model=grok-4,factor=1.3"
    assert counted(bodies.chat(), spec) == billed(bodies.chat(), tokenizers=spec)


@pytest.mark.slow
def test_an_open_model_is_counted_as_transformers_counts_it():
    from transformers import AutoTokenizer

    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    ours = counted([HELLO], name)
    theirs = AutoTokenizer.from_pretrained(name).apply_chat_template(
        [HELLO], add_generation_prompt=True
    )
    assert ours == len(theirs["input_ids"])


@pytest.mark.slow
def test_recorded_calls_are_counted_as_billed_or_else_refused():
    encoding("o200k_base")
    errors = []
    for call in recorded_calls():
        is_known = call["model"].startswith(("gpt-4o", "gpt-4.1", "gpt-5", "claude-haiku-4-5"))
        if not (is_known and call["host"] in ("api.openai.com", "api.anthropic.com")):
            continue
        try:
            ours = harness.count_request(call["request"])
        except UncountableError:
            continue
        errors.append(abs(ours / call["billed"]["input"] - 1))
    assert len(errors) > 800
    assert sum(error < 0.1 for error in errors) > 0.95 * len(errors)


def test_the_objects_of_openais_sdk_count_as_their_dicts():
    openai = pytest.importorskip("openai")
    message_type = openai.types.chat.ChatCompletionMessage
    body = bodies.chat()
    body["messages"] = [
        message_type.construct(**message) if message["role"] == "assistant" else message
        for message in body["messages"]
    ]
    assert counted(body | {"seed": openai.omit}) == counted(bodies.chat())
    body = bodies.responses()
    body["input"][1] = openai.types.responses.ResponseFunctionToolCall(**body["input"][1])
    assert counted(body) == counted(bodies.responses())


def test_the_objects_of_anthropics_sdk_count_as_their_dicts():
    types = pytest.importorskip("anthropic.types")
    body = bodies.messages()
    reply = body["messages"][1]
    reply["content"] = [types.ToolUseBlock(**reply["content"][0])]
    assert counted(body) == counted(bodies.messages())


def test_the_objects_and_short_forms_of_googles_sdk_count_as_their_dicts():
    types = pytest.importorskip("google.genai.types")
    plain = bodies.gemini()
    body = {
        "model": "gemini-3.5-flash",
        "contents": [types.Content.model_validate(content) for content in plain["contents"]],
        "config": types.GenerateContentConfig(
            system_instruction=bodies.SYSTEM, tools=plain["tools"], max_output_tokens=100
        ),
    }
    assert counted(body) == counted(plain)
    model = "gemini-3.5-flash"
    text = len(pretrained("gemma-3").encode("무엇인가요?"))
    picture = types.Part.from_bytes(data=bodies.png(40, 30), mime_type="image/png")
    # Gemini adds 1 for each content, and fills a picture's shape with at most 1,120 tokens.
    assert counted({"contents": "무엇인가요?"}, model) == text + 1
    assert counted({"contents": [picture, "무엇인가요?"]}, model) == text + 1 + 38 * 28


def with_part(part, **settings):
    content = [{"type": "text", "text": "보세요"}, part]
    return {"messages": [HELLO, {"role": "user", "content": content}], **settings}


def image(url):
    return {"type": "image_url", "image_url": {"url": url}}


CITED = {
    "type": "document",
    "source": {"type": "text", "data": "a"},
    "citations": {"enabled": True},
}


@pytest.mark.parametrize(
    ("body", "model", "part"),
    [
        (with_part(image(bodies.ADDRESS)), "gpt-5", "messages[1].content[1] (image)"),
        (with_part(image(bodies.data_url(9, 9))), "llama-3", "messages[1] (image, for which no"),
        (with_part(CITED), CLAUDE, "messages[1].content[1].citations (hidden prompt)"),
        ({"input": "a", "previous_response_id": "r"}, "gpt-5", "previous_response_id (stored"),
        ({"input": "a", "tools": [{"type": "web_search"}]}, "gpt-5", "tools[0] (server-side tool)"),
        (
            {"messages": [HELLO], "tools": [{"name": "f", "defer_loading": True}]},
            CLAUDE,
            "tools[0] (deferred tool)",
        ),
    ],
)
def test_what_cannot_be_counted_is_named_unless_it_is_allowed(body, model, part):
    with pytest.raises(UncountableError, match="allow_uncounted=True") as refusal:
        counted(body, model)
    assert part in str(refusal.value)
    logged = body | {"model": model}
    assert counted(body, model, allow_uncounted=True) == billed(logged, models=model)


def test_a_picture_with_its_data_is_counted():
    without = counted(with_part(image(bodies.ADDRESS)), "gpt-4o", allow_uncounted=True)
    assert counted(with_part(image(bodies.data_url(512, 512))), "gpt-4o") == without + 85 + 170


@pytest.mark.parametrize("format", ["PNG", "JPEG", "GIF", "WEBP"])
def test_a_large_picture_of_any_format_is_counted(format):
    file = io.BytesIO()
    noise = Image.frombytes("RGB", (512, 300), random.Random(0).randbytes(3 * 512 * 300))
    noise.save(file, format, quality=95)
    assert file.tell() > 100_000
    url = f"data:image/{format.lower()};base64,{base64.b64encode(file.getvalue()).decode()}"
    blank = bodies.data_url(512, 300)
    assert counted(with_part(image(url)), "gpt-4o") == counted(with_part(image(blank)), "gpt-4o")


@pytest.mark.parametrize(
    ("request_", "model", "message"),
    [
        ([HELLO], None, "names no model"),
        ([HELLO], "gpt-55x", "neither a kind of tokenizer nor a file or a model"),
        ([HELLO], "local", "has no source"),
        ("안녕하세요", "gpt-5", "harness.count_tokens"),
        ({"input": "a"}, "text-embedding-3-small", "takes plain text"),
        ([], "gpt-5", "has no messages"),
        (None, "gpt-5", "has no messages"),
        ({"model": "gpt-5", "message": [HELLO]}, None, "has no messages"),
        ([HELLO, 3], "gpt-5", "message 2 is a number"),
        ([{"role": "usr", "content": "a"}], "gpt-5", "message 1 has the role 'usr'"),
        ([{"role": "user", "content": "\ud83d"}], "gpt-5", "lone surrogate"),
        ({"messages": [HELLO], "system": "\ud83d"}, "gpt-5", "lone surrogate"),
        ({"messages": [HELLO], "tools": [len]}, "gpt-5", "<built-in function len> is not JSON"),
        ({"messages": [HELLO], "choices": [{"message": HELLO}]}, "gpt-5", "holds a response"),
        ([HELLO] * 10_001, "gpt-5", "more than 10,000 messages"),
    ],
)
def test_a_bad_request_is_refused_with_its_cause(request_, model, message):
    encoding("o200k_base")
    with pytest.raises(InputError, match=message):
        harness.count_request(request_, model)


def test_a_body_that_is_changed_in_place_is_counted_anew():
    body = copy.deepcopy(bodies.chat())
    before = counted(body)
    body["tools"][0]["function"]["description"] += " 기온도 알려 준다."
    body["messages"][-1]["content"] += " 모레는요?"
    assert before < counted(body) == billed(body, models="gpt-5")


def test_a_growing_conversation_tokenizes_only_its_new_messages(monkeypatch):
    histories = [
        [{"role": "user", "content": f"{text} {who}"} for text in sample("ko")[:3]] for who in "AB"
    ]
    for history in histories:
        counted(history, CLAUDE)
    seen = []
    count = ClaudeCounter.count

    def watched(self, text):
        seen.append(text)
        return count(self, text)

    monkeypatch.setattr(ClaudeCounter, "count", watched)
    for number, history in enumerate(histories):
        harness.count_request([*history, {"role": "user", "content": f"새 질문 {number}"}], CLAUDE)
    assert seen == ["새 질문 0", "새 질문 1"]


@pytest.mark.slow
def test_threads_get_the_counts_of_bill():
    texts = sample("ko")[:24]
    chats = [[{"role": "user", "content": text * (1 + at % 5)}] for at, text in enumerate(texts)]
    requests = [bodies.chat() | {"messages": messages} for messages in chats]
    start = threading.Barrier(4)

    def total(model):
        start.wait()
        return sum(harness.count_request(request, model) for request in requests)

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        for model in MODELS:
            pretrained(model)
            with ThreadPoolExecutor(4) as threads:
                totals = set(threads.map(total, [model] * 4))
            (row,) = harness.bill(conversations=requests, models=model).tokenizers
            assert totals == {row.input_tokens}
    finally:
        sys.setswitchinterval(interval)


@pytest.mark.slow
def test_no_process_is_started_and_no_heavy_library_imported():
    for model in MODELS:
        pretrained(model)
    program = """
import json, sys
starts = ("subprocess.Popen", "os.fork", "os.posix_spawn", "os.exec", "os.system")
started = []
sys.addaudithook(lambda event, _: started.append(event) if event in starts else None)
import harness, psutil
body, models = json.load(sys.stdin)
for model in models:
    harness.fit_request(body, model, harness.count_request(body, model))
    harness.truncate("안녕하세요" * 50, 9, model)
heavy = {"numba", "matplotlib", "transformers"} & sys.modules.keys()
print(started, psutil.Process().children(), sorted(heavy))
"""
    given = json.dumps([bodies.chat(), MODELS])
    done = subprocess.run(
        [sys.executable, "-c", program], input=given, capture_output=True, text=True
    )
    assert (done.stdout, done.stderr) == ("[] [] []\n", "")
