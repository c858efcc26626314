"""The hook's entry: python -I -S -c THIS_TEXT PACKAGE_FOLDER KDGIT_HOME AGENT

It is passed as text because Python exits with 2 when a script is missing, and Claude Code takes
2 as "block this". For the same reason a kdgit that was removed is no error.
"""

import os
import sys

sys.path.append(sys.argv[1])
try:
    from kdgit.runtime.hook import main
except ImportError:
    sys.exit(0)
main(*sys.argv[2:])
os._exit(0)  # Tearing Python down would add a tenth.
