"""From declared options to typer's flags, and the flags that several commands share."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import Field
from typing import Annotated, Any, get_args, get_origin

import typer
from typer.core import TyperCommand

from harness.base.option import READING, RUNNING, flags_of, option_of
from harness.errors import InputError
from harness.output.renderers import FORMATS, known_format


class GroupedHelp(TyperCommand):
    """A command whose `--help` lists its own options first, and then each group of the others."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        groups: dict[str, list[Any]] = {
            title: [] for title in ("Arguments", "Options", READING, RUNNING)
        }
        for parameter in self.get_params(ctx):
            if record := parameter.get_help_record(ctx):
                own = "Arguments" if parameter.param_type_name == "argument" else "Options"
                groups[getattr(parameter, "rich_help_panel", None) or own].append(record)
        for title, records in groups.items():
            if records:
                with formatter.section(title):
                    formatter.write_dl(records)


def flag(
    help: str,
    metavar: str | None,
    *names: str,
    parse: Callable[[str], Any] | None = None,
    group: str | None = None,
) -> Any:
    """Make a flag. What `parse` refuses is reported under the flag's name."""

    def parser(written: str) -> Any:
        try:
            return parse(written) if parse else written
        except InputError as error:
            raise typer.BadParameter(str(error)) from None

    return typer.Option(
        *names,
        help=help,
        metavar=metavar,
        show_default=False,
        parser=parse and parser,
        rich_help_panel=group,
    )


def parameter(name: str, annotation: Any, default: Any = None) -> inspect.Parameter:
    keyword = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(name, keyword, default=default, annotation=annotation)


def parameter_of(declared: Field[Any], group: str | None) -> inspect.Parameter:
    """Make the flag of a declared option. Its value is None, or False, unless it is given."""
    option, default = option_of(declared), declared.default
    if isinstance(default, bool):
        help = f"Do not {option.help.lower()}" if default else option.help
        return parameter(
            declared.name,
            Annotated[bool, flag(help, None, *flags_of(declared), group=group)],
            False,
        )
    # One value is all that some of the options which gather their flags take.
    repeats = option.many and not option.commas and get_origin(declared.type) in (list, Sequence)
    help = option.help + (" Repeatable." if repeats else "")
    if default:
        help += f" Default: {default:,}." if isinstance(default, int) else f" Default: {default}."
    taken = get_args(declared.type) or [declared.type]
    kind: Any = next((k for k in (str, int, float) if k in taken), str)
    if option.many:
        kind = list[str] if option.commas else list[kind]
    metavar = option.metavar or "|".join(option.choices)
    details = flag(help, metavar, *flags_of(declared), parse=option.parse, group=group)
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
