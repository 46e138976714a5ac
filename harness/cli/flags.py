"""From declared options to typer's flags, and the flags that several commands share."""

import inspect
from collections.abc import Callable
from dataclasses import Field
from typing import Annotated, Any, get_args

import typer

from harness.base.option import flags_of, option_of
from harness.errors import InputError
from harness.output.renderers import FORMATS, known_format


def flag(
    help: str, metavar: str | None, *names: str, parse: Callable[[str], Any] | None = None
) -> Any:
    """Make a flag. What `parse` refuses is reported under the flag's name."""

    def parser(written: str) -> Any:
        try:
            return parse(written) if parse else written
        except InputError as error:
            raise typer.BadParameter(str(error)) from None

    return typer.Option(
        *names, help=help, metavar=metavar, show_default=False, parser=parse and parser
    )


def parameter(name: str, annotation: Any, default: Any = None) -> inspect.Parameter:
    keyword = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(name, keyword, default=default, annotation=annotation)


def parameter_of(declared: Field[Any]) -> inspect.Parameter:
    """Make the flag of a declared option. Its value is None, or False, unless it is given."""
    option, default = option_of(declared), declared.default
    if isinstance(default, bool):
        help = f"Do not {option.help.lower()}" if default else option.help
        return parameter(
            declared.name, Annotated[bool, flag(help, None, *flags_of(declared))], False
        )
    help = option.help + (" Repeatable." if option.many and not option.commas else "")
    if default:
        help += f" Default: {default:,}." if isinstance(default, int) else f" Default: {default}."
    kind: Any = next(
        (k for k in get_args(declared.type) or [declared.type] if k in (int, float)), str
    )
    if option.many:
        kind = list[str] if option.commas else list[kind]
    metavar = option.metavar or "|".join(option.choices)
    details = flag(help, metavar, *flags_of(declared), parse=option.parse)
    return parameter(declared.name, Annotated[kind | None, details])


FormatFlag = Annotated[
    str,
    flag(
        f"What is written to standard output: {', '.join(FORMATS)}. Default: table.",
        "FORM",
        "--format",
        parse=known_format,
    ),
]
