"""Tests of the parts of a site that need no runtime. `.ci/web` runs whole sites in a browser."""

import io
import sys

import PIL.Image
import pytest
from PIL.PngImagePlugin import PngInfo

from yokelab.human.media import encode_picture
from yokelab.paradigms.registry import PARADIGMS
from yokelab.protocols.plugins import PARADIGM_REGISTRY
from yokelab.runner.serving import runtime
from yokelab.runner.serving.bundle import Bundle
from yokelab.runner.serving.site import _read_license, link_three
from yokelab.support.errors import InputError

TASK_CLASS = """
import yokelab.paradigms as paradigms

class Task(paradigms.Reaching):
    pass
"""


def bundle_plugin(directory, source):
    (directory / "task.py").write_text(source + TASK_CLASS)
    _, paradigm = PARADIGM_REGISTRY.resolve_class("task.py:Task", directory)
    files = Bundle([], [paradigm]).files
    return files, files[f"{paradigm.__module__}.py"].decode()


def test_bundle_has_only_code_that_the_paradigm_imports(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "lab_helpers").mkdir()
    (tmp_path / "lab_helpers/sizes.py").write_text("SIZE_CM = 3")
    (tmp_path / "lab_helpers/hypotheses.py").write_text("")
    source = """
import pandas as pd  # a secret
from lab_helpers import sizes
from yokelab.agent import SimpleAgent
try:
    import scipy
except ImportError:
    pass

class Subject(SimpleAgent):
    def act(self, moment):
        pd.isna(moment)

AGENTS = [Subject]
from yokelab.runner import check
check("questionnaire")
if __name__ == "__main__":
    import matplotlib
"""
    files, text = bundle_plugin(tmp_path, source)
    assert {"lab_helpers/sizes.py", "yokelab/paradigms/tasks/reaching.py"} < files.keys()
    assert not [word for word in ("pandas", "Subject", "secret", "matplotlib") if word in text]
    assert not [name for name in files for word in ("hypotheses", "agent", "tasks/rhi") if word in name]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("from scipy.special import expit\nLIMIT = expit(1)", "line 1: `from scipy.special.*lacks scipy"),
        ("def score():\n    import pandas", "line 2: `import pandas`: the browser lacks pandas"),
        ("import yokelab\nNOISE = yokelab.numerics.Noise", "line 1: `import yokelab`.*lacks numba"),
    ],
)
def test_bundle_names_the_import_that_the_browser_lacks(tmp_path, source, expected):
    with pytest.raises(InputError, match=f"task.py, {expected}"):
        bundle_plugin(tmp_path, source)


def test_bundle_refuses_a_class_without_a_module():
    class Local(PARADIGMS["rhi"]):
        pass

    with pytest.raises(InputError, match=r"Local.*Save it in a file"):
        Bundle([], [Local])


def test_read_license_skips_egg_info_of_clone(tmp_path, monkeypatch):
    (tmp_path / "yokelab.egg-info").mkdir()
    (tmp_path / "yokelab.egg-info/PKG-INFO").write_text("Name: yokelab\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert b"MIT License" in _read_license()


def test_link_three_adds_only_imported_modules(tmp_path):
    library = {
        "LICENSE.txt": "",
        "three.module.js": "export { A } from './three.core.js';",
        "three.core.js": "",
        "addons/loaders/Loader.js": "import {\n  A,\n} from 'three';\n/** import { B } from 'absent'; */",
        "addons/Unused.js": "",
    }
    for name, text in library.items():
        (tmp_path / "three" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "three" / name).write_text(text)
    files = link_three({"main.js": b'import { L } from "three/addons/loaders/Loader.js";'}, tmp_path)
    assert files.keys() == {"main.js", *(f"three/{name}" for name in library if "Unused" not in name)}
    assert b'"./three/addons/loaders/Loader.js"' in files["main.js"]
    assert b"'./../../three.module.js'" in files["three/addons/loaders/Loader.js"]


def test_encode_picture_removes_metadata(tmp_path):
    metadata = PngInfo()
    metadata.add_text("Author", "A Name")
    PIL.Image.new("RGB", (3, 2), "red").save(tmp_path / "a.png", pnginfo=metadata, icc_profile=b"A Name")
    image = PIL.Image.open(io.BytesIO(encode_picture(tmp_path / "a.png")))
    assert (image.size, image.getpixel((0, 0)), image.info) == ((3, 2), (255, 0, 0, 255), {})


def test_get_pyodide_directory_caches_nothing_after_a_failed_download(tmp_path, monkeypatch):
    monkeypatch.setattr(runtime, "user_cache_path", lambda _: tmp_path)
    monkeypatch.setattr(runtime, "_NPM_COMMAND", (sys.executable, "-S", "-c", "raise SystemExit('offline')"))
    with pytest.raises(InputError, match=r"(?s)could not be installed.*offline"):
        runtime.get_pyodide_directory()
    assert not [path for path in tmp_path.iterdir() if path.is_dir()]
