"""`python -m graphq` is a prompt that takes backticks, and `python -m graphq SCRIPT.py` runs such a script.

Any other arguments are the command's.
"""

import os
import sys

from . import _command, _prompt, _script

if len(sys.argv) == 1:
    _prompt.main()
elif sys.argv[1].endswith(".py") or os.path.isfile(sys.argv[1]):
    _script.main(sys.argv[1:])
else:
    _command.main()
