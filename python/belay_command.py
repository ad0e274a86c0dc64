"""The `belay` command of a wheel. It stands apart from the package so that it imports nothing."""

import os
import signal
import sys


def main() -> None:
    # Python ignores these, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    os.execv(os.path.join(os.path.dirname(__file__), "belay/bin/belay"), sys.argv)
