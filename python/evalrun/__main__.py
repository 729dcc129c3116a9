"""`python -m evalrun` is the `evalrun` command."""

import os
import signal
import subprocess
import sys

from ._command import binary

if __name__ == "__main__":
    command = [binary(), *sys.argv[1:]]
    if os.name == "posix":
        os.execv(command[0], command)
    # The console sends Ctrl-C to the program too, which then ends in its own time.
    signal.signal(signal.SIGINT, lambda *_: None)
    sys.exit(subprocess.call(command))
