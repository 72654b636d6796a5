"""`python -m graphq SCRIPT.py` runs a backtick script. Any other arguments are the command's."""

import os
import sys

from . import _command, _script

if len(sys.argv) > 1 and (sys.argv[1].endswith(".py") or os.path.isfile(sys.argv[1])):
    _script.main(sys.argv[1:])
else:
    _command.main()
