"""`python -m wavefront`, for where the `wavefront` command is not on PATH."""

import sys

from wavecheck.student.commands import main

sys.exit(main())
