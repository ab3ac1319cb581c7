"""Run a command as an ordinary user, when the tests run as root."""

import os
import pwd
import subprocess
import sys


def ordinary_user():
    """Return the arguments that make `subprocess.run` give up root's rights, if we have them."""
    if os.geteuid() != 0:
        return {}
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def python_for(user):
    """Return an interpreter that the user can run. Root's own may be in its home folder."""
    check = "import sys; sys.exit(sys.version_info < (3, 11))"
    for python in (os.path.realpath(sys.executable), "/usr/bin/python3"):
        try:
            subprocess.run([python, "-c", check], check=True, cwd="/", **user)
        except (OSError, subprocess.CalledProcessError):
            continue
        return python
    sys.exit("An ordinary user can run no Python 3.11 or newer; install one as /usr/bin/python3")
