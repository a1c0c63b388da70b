"""The `zoo` that pip installs. It becomes the native command."""

import os
import signal
import sys

from modelzoo._native import InstallationError, command, engine_environment


def main() -> None:
    try:
        zoo, environment = command(), engine_environment()
    except InstallationError as error:
        sys.exit(f"zoo: {error}")
    # Python ignores these two, and a new program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    os.execve(zoo, [str(zoo), *sys.argv[1:]], environment)
