"""How a command starts, prints and ends."""

import errno
import os
import signal
import subprocess
import sys
import warnings

import pytest

from softmeans._kernels import seeding
from softmeans.cli import _COMPILE_STARTS, COMMANDS, main
from softmeans.cli.console import say, show_table
from softmeans.methods import METHODS


def test_methods_lists_the_registry(capsys):
    assert main(["methods"]) == 0
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()[2:]] == list(METHODS)


def test_help_loads_nothing_heavy():
    program = (
        "import sys; from softmeans.cli import COMMANDS, main\n"
        "assert not any(main([*words, '--help']) for words in [[], *zip(COMMANDS)])\n"
        "assert not {'sklearn', 'numba', 'matplotlib'} & sys.modules.keys()"
    )
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert all(f"softmeans {name}" in run.stdout for name in COMMANDS)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["clustre"], "cluster"),
        (["methods", "--colour"], "--colour"),
        (["cluster", "a.csv", "-k", "three"], "three"),
        (["cluster", "a.csv", "--separator", "::"], "--separator"),
        (["cluster", "absent.csv"], "absent.csv: No such file"),
    ],
)
def test_bad_arguments_give_one_line(capsys, monkeypatch, tmp_path, arguments, words):
    monkeypatch.chdir(tmp_path)
    assert main(arguments) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert words in line


def throw(error):
    raise error


@pytest.mark.parametrize(
    ("event", "status", "line"),
    [
        (lambda: throw(ValueError("two\nlines")), 2, "Error: two lines"),
        (lambda: throw(OSError(errno.ENOSPC, "No space", "out")), 2, "Error: out: No space."),
        (lambda: throw(MemoryError()), 2, "Error: There is not enough memory for this job."),
        (lambda: throw(KeyboardInterrupt()), 130, "Interrupted."),
        (lambda: signal.raise_signal(signal.SIGTERM), 130, "Interrupted."),
        (lambda: warnings.warn("Mind\nthis", stacklevel=1), 0, "Note: Mind this"),
    ],
)
def test_endings(capsys, monkeypatch, event, status, line):
    monkeypatch.setattr("softmeans.cli.methods.show_table", lambda *table: event())
    assert main(["methods"]) == status
    assert capsys.readouterr().err == line + "\n"


def test_a_closed_pipe_ends_in_silence():
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "softmeans", "methods"]
    run = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (run.returncode, run.stderr) == (141, b"")


def test_text_stays_text(capsys):
    text = "[red]é[/red] :smile: \x1b[2J\u202e中\n"
    say(text)
    show_table([text], [[text]], title=text)
    assert capsys.readouterr().out.count("[red]é[/red] :smile: \\x1b[2J\\u202e中") == 4


def test_the_helper_of_a_first_run_compiles_the_starts():
    # Its errors go nowhere, so only this would show that it has broken.
    exec(_COMPILE_STARTS, {})
    assert seeding._pick.signatures
