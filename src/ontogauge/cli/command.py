"""Behaviour that all commands share: option groups, repeated options and the sections of `--help`."""

import functools
import inspect
from collections import Counter
from collections.abc import Callable
from dataclasses import is_dataclass
from typing import Any

from typer.core import TyperCommand, TyperOption


class Command(TyperCommand):
    """Typer's context and formatter classes are private, hence `Any`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Reject a repeated single-valued option, of which typer would silently keep the last value."""
        _, _, occurrences = self.make_parser(ctx).parse_args(args=list(args))
        for option, count in Counter(occurrences).items():
            if count > 1 and isinstance(option, TyperOption) and not option.multiple and not ctx.resilient_parsing:
                if not option.is_flag:
                    ctx.fail(f"{option.opts[0]} takes one value, but was given {count} times")
                if set(option.opts) & set(args) and set(option.secondary_opts) & set(args):
                    ctx.fail(f"{option.opts[0]} cannot be combined with {option.secondary_opts[0]}")
        return super().parse_args(ctx, args)

    def format_options(self, ctx: Any, formatter: Any) -> None:
        """Write one section per `rich_help_panel`, which typer itself does only through the slower rich renderer."""
        sections: dict[str, list[tuple[str, str]]] = {"Arguments": [], "Options": []}
        for parameter in self.get_params(ctx):
            title = (parameter.rich_help_panel or "Options") if isinstance(parameter, TyperOption) else "Arguments"
            if record := parameter.get_help_record(ctx):
                sections.setdefault(title, []).append(record)
        for title, records in sections.items():
            with formatter.section(title):
                formatter.write_dl(records)
        if any(parameter.multiple for parameter in self.params):
            formatter.write_paragraph()
            formatter.write_text("An option that takes several values accepts a comma-separated list or repetition.")


def expand_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Return `command` with each dataclass parameter replaced by its fields, so that typer sees them as options."""
    parameters = inspect.signature(command).parameters.values()
    group_types: dict[str, Any] = {
        parameter.name: parameter.annotation for parameter in parameters if is_dataclass(parameter.annotation)
    }
    group_fields = {name: inspect.signature(group_type).parameters for name, group_type in group_types.items()}
    expanded_parameters = [parameter for parameter in parameters if parameter.name not in group_types]
    expanded_parameters += [field for fields in group_fields.values() for field in fields.values()]

    @functools.wraps(command, updated=())
    def run_command(**arguments: object) -> None:
        groups = {
            name: group_types[name](**{field: arguments.pop(field) for field in fields})
            for name, fields in group_fields.items()
        }
        command(**arguments, **groups)

    run_command.__signature__ = inspect.Signature(expanded_parameters)  # type: ignore[attr-defined]
    run_command.__annotations__ = {parameter.name: parameter.annotation for parameter in expanded_parameters}
    return run_command
