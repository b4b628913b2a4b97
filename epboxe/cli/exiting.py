"""How a command ends: errors and stop signals become one line on standard error and an exit status."""

import signal
import sys
from collections.abc import Callable
from types import FrameType

from epboxe.core.errors import EpboxeError

STOP_MESSAGES = {signal.SIGINT: "interrupted", signal.SIGTERM: "terminated"}
_SIGNAL_STATUS_OFFSET = 128  # shells report 128 + N for a process that signal N ended


def _format_error(error: Exception) -> str:
    from epboxe.exports import escape_control_characters

    return "epboxe: " + " ".join(escape_control_characters(str(error)).split())


def run_and_exit(command: Callable[[], object]) -> None:
    """Call `command`, and exit with one line if it raises a user error or receives SIGINT or SIGTERM.

    A user error, or an error from the operating system, gives status 1. Both signals raise `KeyboardInterrupt`, so that
    context managers stop the workers and delete temporary files, and give status 130 and 143.
    """
    received_signals: list[signal.Signals] = []

    def handle_signal(signal_number: int, frame: FrameType | None) -> None:
        received_signals.append(signal.Signals(signal_number))
        raise KeyboardInterrupt

    previous_handlers = {
        stop_signal: signal.signal(stop_signal, handle_signal)
        for stop_signal in STOP_MESSAGES
        if signal.getsignal(stop_signal) != signal.SIG_IGN  # as for a shell's background job
    }
    try:
        command()
    except BaseException as error:
        # After a signal the type of `error` says nothing: DuckDB and extension modules that are being imported replace
        # the KeyboardInterrupt by exceptions of their own.
        if not received_signals:
            if isinstance(error, EpboxeError | OSError):
                sys.exit(_format_error(error))
            raise
    finally:
        for stop_signal, handler in previous_handlers.items():
            signal.signal(stop_signal, handler)
    if received_signals:
        print(f"epboxe: {STOP_MESSAGES[received_signals[0]]}", file=sys.stderr)
        sys.exit(_SIGNAL_STATUS_OFFSET + received_signals[0])
