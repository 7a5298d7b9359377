import os
import subprocess
import sys

import pytest

CALLER_SOURCE = """from yokelab.numerics.compiling import compiled
from called import factor

@compiled
def answer():
    return 2 * factor()

print(answer(), len(answer.stats.cache_hits))
"""


@pytest.mark.integration
def test_make_jit_decorator_uses_cache_until_callee_changes(tmp_path):
    def run_caller():
        return subprocess.check_output([sys.executable, tmp_path / "caller.py"], text=True).split()

    callee_path = tmp_path / "called.py"
    callee_path.write_text("from numba import njit\nfactor = njit(lambda: 3)\n")
    (tmp_path / "caller.py").write_text(CALLER_SOURCE)
    assert [run_caller(), run_caller()] == [["6", "0"], ["6", "1"]]
    callee_path.write_text(callee_path.read_text().replace("3", "4"))
    os.utime(callee_path, (0, callee_path.stat().st_mtime + 10))
    assert run_caller() == ["8", "0"]
