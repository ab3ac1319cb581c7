"""`python -m twinstrument` is the `twinstrument` command."""

import sys

from twinstrument.cli import main

sys.exit(main())
