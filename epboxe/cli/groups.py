"""Option groups for Typer, which has none: a dataclass parameter of a command stands for the options in its fields."""

import inspect
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from functools import wraps
from typing import Any


def expand_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Wrap `command` so that Typer sees the fields of each dataclass parameter, and `command` receives an instance.

    The names of the fields must differ from each other and from the other parameters of `command`.
    """
    group_classes: dict[str, Any] = {}
    parameters: list[inspect.Parameter] = []
    for name, parameter in inspect.signature(command).parameters.items():
        if is_dataclass(parameter.annotation):
            group_classes[name] = parameter.annotation
            parameters.extend(inspect.signature(group_classes[name]).parameters.values())
        else:
            parameters.append(parameter)

    @wraps(command)
    def run_command(**arguments: Any) -> None:
        for name, group_class in group_classes.items():
            arguments[name] = group_class(**{field.name: arguments.pop(field.name) for field in fields(group_class)})
        command(**arguments)

    # Keyword-only parameters may mix those with and without a default in any order.
    signature = inspect.Signature([parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in parameters])
    run_command.__signature__ = signature  # type: ignore[attr-defined]
    run_command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run_command
