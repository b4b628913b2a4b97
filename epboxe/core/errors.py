"""The package's exception and logger, and imports that fail with a message for the user."""

import logging
from collections.abc import Mapping
from importlib import import_module
from typing import Any


class EpboxeError(ValueError):
    """An error that the user can correct.

    The message is one line that names the file or parameter, the offending value and the fix. The command line prints
    it without a traceback.
    """


# Python prints this logger's warnings on standard error by default. The command line also prints its INFO records.
log = logging.getLogger("epboxe")


def require_extra(module_name: str, extra: str) -> Any:
    """Import the module `module_name`, or raise an `EpboxeError` that says how to install the packaging `extra`."""
    try:
        return import_module(module_name)
    except ModuleNotFoundError as error:
        # gensim has no wheel for this Python version, and pip alone cannot build it.
        command = "python scripts/install_gensim.py" if extra == "paper" else f'pip install ".[{extra}]"'
        raise EpboxeError(
            f"this needs the '{extra}' extra ({error.name} is not installed): run {command} in a clone of epboxe"
        ) from error


def import_class(name: str, registry: Mapping[str, str], kind: str) -> Any:
    """Import the class that is registered as `name`.

    `registry` maps names to dotted paths relative to `epboxe`, such as `package.module.Class`, so that only the
    requested class is imported. `kind` is the noun for the registered classes in the error for an unknown `name`.
    """
    if name not in registry:
        raise EpboxeError(f"there is no {kind} {name!r}; choose from {', '.join(registry)}")
    module_name, _, class_name = registry[name].rpartition(".")
    return getattr(import_module(f"epboxe.{module_name}"), class_name)
