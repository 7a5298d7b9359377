"""`python -m benchmarks.accuracy [NAME]...` runs all accuracy studies, or the named ones."""

import sys

from .._runner import run_modules

run_modules("benchmarks.accuracy", sys.argv[1:])
