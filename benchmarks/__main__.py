"""`python -m benchmarks [NAME]...` runs all benchmarks, or the named ones."""

import sys

from ._runner import run_modules

run_modules("benchmarks", sys.argv[1:])
