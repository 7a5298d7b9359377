"""Run the `sh` and `python` blocks of a Markdown page, in order, in the working directory.

Blocks before the heading given as the second argument are skipped. Consecutive Python blocks run as one
program, like the cells of a notebook.
"""

import itertools
import re
import subprocess
import sys
from pathlib import Path

text = Path(sys.argv[1]).read_text(encoding="utf-8")
if len(sys.argv) > 2:
    text = text[text.index(sys.argv[2]) :]
blocks = re.findall(r"^```(sh|python)\n(.*?)^```", text, flags=re.DOTALL | re.MULTILINE)
assert blocks, f"{sys.argv[1]} has no `sh` or `python` code block"
for language, block_group in itertools.groupby(blocks, key=lambda block: block[0]):
    code = "".join(block_code for _, block_code in block_group)
    print(code, flush=True)
    interpreter_command = ["bash", "-euc"] if language == "sh" else [sys.executable, "-c"]
    subprocess.run([*interpreter_command, code], check=True)
