"""The hook's entry: python -I -S -c THIS_TEXT PACKAGE_FOLDER KDGIT_HOME AGENT [ITS_PID]

It is passed as text because Python exits with 2 when a script is missing, and agents take 2 as
"block this". For the same reason a kdgit that was removed is no error.

Listing folders is a large part of a hook's time. So the two empty packages are made here and not
searched for, and the small folder of C modules is searched first. It ends too soon for garbage to
matter, and without tearing Python down, which would add a tenth.
"""

import gc
import posix
import sys

gc.disable()
sys.path.reverse()
for name in ("kdgit", "kdgit.runtime"):
    sys.modules[name] = type(sys)(name)
    sys.modules[name].__path__ = [sys.argv[1] + "/" + name.replace(".", "/")]
try:
    from kdgit.runtime.hook import main
except ImportError:
    sys.exit(0)
posix._exit(main(*sys.argv[2:]))
