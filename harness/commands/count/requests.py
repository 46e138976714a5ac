"""Counting one request that a Python caller holds, and fitting it into a budget."""

import os
from bisect import bisect_left
from collections.abc import Mapping
from typing import Any, Protocol, TypeVar, cast

from harness.base.files import as_path
from harness.chat.body import Body
from harness.commands.count.kept_model import KeptModel, kept_model
from harness.commands.count.strings import check_budget
from harness.errors import InputError, TooLongError, UncountableError

_PARTS_NAMED = 5


class PydanticModel(Protocol):
    def model_dump(self) -> dict[str, Any]: ...


Request = Mapping[str, Any] | list[Any] | PydanticModel
GivenRequest = TypeVar("GivenRequest", bound=Request)


def count_request(
    request: Request, model: str | os.PathLike[str] | None = None, *, allow_uncounted: bool = False
) -> int:
    """Count the input tokens that a provider would bill for a request, as `bill` does.

        harness.count_request([{"role": "user", "content": "Hello"}], "gpt-5")  # 7

    All of the request is input, a closing assistant message too. The tokenizer stays loaded, and a
    message that was counted lately is not tokenized again.

    Args:
        request: The body for the API of OpenAI, Anthropic, Gemini or Bedrock, or a list of
            messages. The SDKs' own objects may stand for dicts anywhere in it.
        model: A name that `--model` takes, or a spec. Default: the body's.
        allow_uncounted: Leave out the parts that cannot be counted, so the count may be too low.

    Raises:
        UncountableError: A part cannot be counted, such as a picture that is only an address.
        InputError: The request is malformed, or its model is not named or not known.
        UnavailableError: The model's tokenizer is not available.
    """
    body = Body.of(request)
    counter = _model_for(body, model)
    if not allow_uncounted and counter.uncounted(body):
        raise _uncountable(body, counter)
    return counter.tokens(body)


def fit_request(
    request: GivenRequest,
    model: str | os.PathLike[str] | None = None,
    max_tokens: int | None = None,
    *,
    allow_uncounted: bool = False,
) -> GivenRequest:
    """Copy a request, and drop its oldest turns until it fits.

        body = harness.fit_request(body, max_tokens=8000)

    The system prompt, the tools and the last turn always stay, and a call stays with its result.

    Args:
        request: What `count_request` takes. The copy has the same format. Its dicts and lists are
            new, and it shares all other objects.
        model: A name that `--model` takes, or a spec. Default: the body's.
        max_tokens: The budget for the input together with the longest reply that the body allows.
            Default: what the model's input limit and its window allow.
        allow_uncounted: Keep the parts that cannot be counted, as if they took no tokens.

    Raises:
        TooLongError: What must stay does not fit. The message gives the sizes.
        UncountableError: A part that would stay cannot be counted.
    """
    body = Body.of(request)
    counter = _model_for(body, model)
    start = _earliest_start(body, counter, max_tokens)
    if not allow_uncounted and counter.uncounted(body.starting_at(start)):
        raise _uncountable(body, counter)
    return cast(GivenRequest, _copy_from(start, request, body))


def _model_for(body: Body, given: str | os.PathLike[str] | None) -> KeptModel:
    name = body.head.model if given is None else as_path(given, "model")
    if not name:
        raise InputError('The request names no model. Give one, as in model="gpt-5".')
    return kept_model(name)


def _uncountable(body: Body, counter: KeptModel) -> UncountableError:
    parts = counter.uncounted(body)
    named = "; ".join(parts[:_PARTS_NAMED])
    if len(parts) > _PARTS_NAMED:
        named += f"; and {len(parts) - _PARTS_NAMED:,} more"
    advice = "To count the rest, pass allow_uncounted=True."
    if "(image)" in named:
        advice = f"A picture needs its data, as PNG, JPEG, GIF or WebP. {advice}"
    return UncountableError(f"Some of the request cannot be counted: {named}. {advice}")


def _earliest_start(body: Body, counter: KeptModel, max_tokens: int | None) -> int:
    """Find the earliest item from which the messages fit."""
    room, why = _room(body.head.reply_tokens, counter, max_tokens)

    def fits(start: int) -> bool:
        return counter.tokens(body.starting_at(start)) <= room

    if fits(0):
        return 0
    starts = body.turn_starts()
    least = counter.tokens(body.starting_at(starts[-1]))
    if least > room:
        raise TooLongError(
            f"The request cannot fit. Its system prompt, tools and last turn take {least:,} "
            f"tokens, but {why}. Shorten them, as with harness.truncate."
        )
    return starts[bisect_left(starts, True, hi=len(starts) - 1, key=fits)]


def _room(reply: int, counter: KeptModel, max_tokens: int | None) -> tuple[int, str]:
    """Give the most tokens of input, and a clause that says where that number comes from."""
    limits = counter.limits
    if max_tokens is not None:
        check_budget(max_tokens)
        total, name = max_tokens, "max_tokens"
    elif not limits.window:
        raise InputError(f"No context window is known for {counter.label}. Give max_tokens.")
    elif limits.input_limit and limits.input_limit + reply <= limits.window:
        return limits.input_limit, f"the input limit of {counter.label} is {limits.input_limit:,}"
    else:
        total, name = limits.window, f"the window of {counter.label}"
    why = f"{name} is {total:,}"
    if reply:
        why += f", of which the body asks {reply:,} for the reply"
    return total - reply, why


def _copy_from(start: int, request: Any, body: Body) -> Any:
    """Copy the caller's request, without the turns before the item at `start`."""
    if isinstance(request, Mapping):
        return _copied({**request, body.key: body.kept(request[body.key], start)})
    if hasattr(request, "model_copy"):
        messages = body.kept(getattr(request, body.key), start)
        return request.model_copy(update={body.key: _copied(messages)})
    return _copied(body.kept(list(request), start))


def _copied(value: Any) -> Any:
    """A deep copy would also try the clients and files that may stand among a body's settings."""
    if type(value) is dict:
        return {key: _copied(member) for key, member in value.items()}
    return [_copied(item) for item in value] if type(value) is list else value
