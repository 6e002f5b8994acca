"""The entry points that put the wheel's tools on the path."""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn


def _become(tool: str) -> NoReturn:
    # Python ignores SIGPIPE, and the tool would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    path = Path(__file__).parent / "bin" / tool
    os.execv(path, [str(path), *sys.argv[1:]])


def compile_ahead() -> NoReturn:
    _become("edgewise-compile")


def execute() -> NoReturn:
    _become("edgewise-exec")


def opt() -> NoReturn:
    _become("edgewise-opt")


def run() -> NoReturn:
    _become("edgewise-run")
