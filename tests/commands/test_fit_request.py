"""`fit_request`. What must stay is written out by hand, and `bill` gives the sizes."""

import pydantic
import pytest

import harness
from harness.errors import InputError, TooLongError, UncountableError
from tests.commands import bodies
from tests.outside import encoding, pretrained


def said(role, text="안녕하세요"):
    return {"role": role, "content": text}


def size_of(body, model=None):
    model = model or bodies.model_of(body)
    pretrained(model.removeprefix("models/"))
    (row,) = harness.bill(conversations=[body], models=model, last_only=True).tokenizers
    return row.input_tokens


def all_fits(request):
    """Each request that some budget gives, from the longest to the shortest."""
    found = []
    for budget in range(size_of(request, "gpt-5"), 0, -1):
        try:
            fitted = harness.fit_request(request, "gpt-5", budget)
        except TooLongError:
            break
        if fitted not in found:
            found.append(fitted)
    return found


@pytest.mark.parametrize("api", bodies.APIS)
def test_the_oldest_whole_turns_go_and_room_is_left_for_the_reply(api):
    body = api()
    two_turns = api(bodies.CITIES[2:])
    budget = size_of(two_turns) + 100
    assert harness.fit_request(body, max_tokens=budget) == two_turns
    assert harness.fit_request(body, max_tokens=budget - 1) == api(bodies.CITIES[3:])
    assert body == api()


@pytest.mark.parametrize("api", bodies.APIS)
def test_no_budget_parts_a_call_from_its_result(api):
    def without_reply(body):
        return {key: value for key, value in body.items() if "100" not in str(value)}

    expected = [without_reply(api(bodies.CITIES[start:])) for start in range(5)]
    assert all_fits(expected[0]) == expected


def test_a_user_who_speaks_before_a_result_starts_no_turn():
    system, question, call, result, answer, last = bodies.chat(["서울"])["messages"]
    messages = [system, question, call, said("user", "빨리요"), result, answer, last]
    assert all_fits(messages) == [messages, [system, last]]


def test_the_system_prompt_stays_and_a_later_system_message_goes_with_its_turn():
    greeting, prompt = said("assistant", "어서 오세요"), said("developer", "짧게")
    first = [said("user", "하나"), said("user", "둘"), said("assistant")]
    second = [said("system", "찾은 문서"), said("user", "셋"), said("assistant")]
    last = [said("user", "넷")]
    assert all_fits([greeting, prompt, *first, *second, *last]) == [
        [greeting, prompt, *first, *second, *last],
        [prompt, *first, *second, *last],
        [prompt, *second, *last],
        [prompt, *last],
    ]


def test_the_result_is_a_copy_also_if_all_of_it_fits():
    encoding("o200k_base")
    body = bodies.chat()
    fitted = harness.fit_request(body)
    assert fitted == body
    fitted["messages"][0]["content"] = ""
    fitted["tools"].clear()
    assert body == bodies.chat()
    assert harness.fit_request({"model": "gpt-5", "input": "a"}) == {"model": "gpt-5", "input": "a"}


def test_the_callers_own_objects_come_back():
    class Message(pydantic.BaseModel):
        role: str
        content: str

    class Request(pydantic.BaseModel):
        model: str
        messages: list[Message]

    request = Request(model="gpt-5", messages=[said("user"), said("assistant"), said("user", "끝")])
    fitted = harness.fit_request(request, max_tokens=size_of([said("user", "끝")], "gpt-5"))
    assert fitted == Request(model="gpt-5", messages=[said("user", "끝")])
    assert len(request.messages) == 3


@pytest.mark.parametrize(
    ("model", "reply", "turns"),
    [
        # A turn takes about 40,000 tokens. GPT-5 takes 272,000 of input in a window of 400,000.
        ("gpt-5", 100_000, 6),
        ("gpt-5", 200_000, 4),
        ("gpt-4o", 0, 3),
        ("gpt-4o", 16_000, 2),
        ("gpt-4o,context=50000", 0, 1),
    ],
)
def test_the_default_budget_is_what_the_model_takes(model, reply, turns):
    turn = [said("user", " a" * 40_000), said("assistant")]
    assert len(encoding("o200k_base").encode(turn[0]["content"])) == 40_000
    body = {"messages": [*turn * 8, said("user")], "max_tokens": reply}
    assert len(harness.fit_request(body, model)["messages"]) == 2 * turns + 1


def test_what_cannot_fit_is_refused_with_the_sizes():
    least = size_of(bodies.chat([]))
    with pytest.raises(TooLongError) as refusal:
        harness.fit_request(bodies.chat(), max_tokens=least + 99)
    sizes = f"take {least} tokens, but max_tokens is {least + 99}, of which the body asks 100 for"
    assert sizes in str(refusal.value)


def test_a_part_that_cannot_be_counted_is_an_error_only_if_it_stays():
    picture = said("user", [{"type": "image_url", "image_url": {"url": bodies.ADDRESS}}])
    messages = [picture, said("assistant"), said("user")]
    assert harness.fit_request(messages, "gpt-5", size_of(messages[2:], "gpt-5")) == messages[2:]
    with pytest.raises(UncountableError, match=r"messages\[0\]"):
        harness.fit_request(messages, "gpt-5")
    assert harness.fit_request(messages, "gpt-5", allow_uncounted=True) == messages


@pytest.mark.parametrize(
    ("model", "budget", "message"),
    [
        ("tiktoken:o200k_base", None, "No context window is known"),
        ("gpt-5", "8k", "max_tokens cannot be '8k'"),
        ("gpt-5", -1, "max_tokens cannot be -1"),
    ],
)
def test_a_budget_that_is_missing_or_wrong_is_refused(model, budget, message):
    encoding("o200k_base")
    with pytest.raises(InputError, match=message):
        harness.fit_request([said("user")], model, budget)
