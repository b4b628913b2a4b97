"""Progress bars are drawn in a terminal and in a live notebook, and nowhere else."""

import sys
from types import SimpleNamespace

import pytest

from epboxe.core import progress


@pytest.fixture
def capture_bar(monkeypatch, capsys):
    """Return a function that runs a loop with a progress bar, and returns what it wrote to standard error."""
    monkeypatch.setattr(progress, "DISPLAY_DELAY_SECONDS", 0)

    def run_loop():
        assert list(progress.show_progress(range(2), "counting")) == [0, 1]
        return capsys.readouterr().err

    return run_loop


def test_redirected_standard_error_gets_no_bar(capture_bar):
    assert capture_bar() == ""


def test_terminal_gets_a_bar(capture_bar, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert "counting" in capture_bar()


@pytest.mark.parametrize("allow_stdin", [True, False])
def test_notebook_gets_a_bar_only_from_an_interactive_client(capture_bar, monkeypatch, allow_stdin):
    kernel = SimpleNamespace(get_parent=lambda: {"content": {"allow_stdin": allow_stdin}})
    monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: SimpleNamespace(kernel=kernel)))
    assert ("counting" in capture_bar()) == allow_stdin
