"""The static files of a study: the page, its scripts, the runtime, the Python code and the images."""

import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path
from typing import Any, Literal

import jinja2

from ...human.media import encode_picture
from ...human.session.config import PicturePage
from ...human.web.texts import translate_texts
from .bundle import Bundle, zip_files
from .runtime import get_headset_directory, get_pyodide_directory, hash_files, read_files
from .site_textures import render_textures
from .web_study import WebStudy

INDEX_FILE = "index.html"
_WEB_DIRECTORY = Path(__file__).parents[2] / "human/web"
_MODULE_PATTERN = re.compile(rb'"(yokelab\.human\.web\.\w+)"')
"""Matches the name of a Python module that a script calls."""
_IMPORT_PATTERN = re.compile(r"""^((?:import|export|\})[^'";(]*?\bfrom\s*['"])([^'"]+)""", re.MULTILINE)
"""Matches a static import or re-export, up to the end of its module specifier."""


@dataclass(frozen=True)
class Site:
    """A study's web site. It holds nothing that a participant must not see."""

    files: dict[str, bytes] = field(default_factory=dict)
    """The content at each relative URL. All but `index.html` have a content hash in their directory name."""

    def add_directory(self, name: str, files: Mapping[str, bytes]) -> str:
        """Add `files` in a directory that is named by `name` and their hash, and return its relative URL."""
        directory = f"{name}-{hash_files(files)}"
        self.files.update({f"{directory}/{path}": content for path, content in files.items()})
        return directory

    def add_image(self, png: bytes) -> str:
        """Add the PNG file `png` under a name that says nothing about it, and return its relative URL."""
        return f"{self.add_directory('image', {'image.png': png})}/image.png"


def build_site(study: WebStudy, transport: Literal["server", "jatos"]) -> dict[str, bytes]:
    """Return the `Site.files` that run `study`. The first call downloads the runtime into the user's cache.

    Raises:
        InputError: If the runtime cannot be downloaded, or a paradigm cannot run in a browser.
    """
    site, battery, requirements = Site(), study.battery, study.requirements
    sitting = battery.first_task.sections.sitting
    paradigms = [type(task.paradigm) for task in battery.tasks.values()]
    scripts = read_files(_WEB_DIRECTORY / "static")
    entry_modules = [name.decode() for script in scripts.values() for name in _MODULE_PATTERN.findall(script)]
    bundle = Bundle(entry_modules, paradigms)
    bundle.check_plugins(study.make_session_setup(1, battery.first_task.sessions[0]).model_dump_json())
    python_url = site.add_directory(
        "python", {"bundle.zip": zip_files(bundle.files), "LICENSE.txt": _read_license()}
    )
    pyodide_url = site.add_directory("pyodide", read_files(get_pyodide_directory() / "browser"))
    runtime: dict[str, Any] = {
        "pyodide": f"{pyodide_url}/",
        "archives": [f"{pyodide_url}/packages.zip", f"{python_url}/bundle.zip"],
        "modules": bundle.start_modules,
    }
    if "headset" in requirements.displays:
        directory = get_headset_directory()
        scripts = link_three(scripts, directory)
        hands_url = site.add_directory("hands", read_files(directory / "hands"))
        runtime["hands"] = {side: f"{hands_url}/{side}.glb" for side in ("left", "right")}
    textures = {
        key: {"url": site.add_image(png), **geometry}
        for key, (png, geometry) in render_textures(study).items()
    }
    config = {
        "title": battery.name,
        "language": sitting.language,
        "demo": study.demo,
        "transport": transport,
        "requirements": requirements.model_dump(mode="json"),
        "texts": translate_texts(sitting),
        "textures": textures,
        "runtime": runtime,
    }
    consent_pages = [
        {"text": page.text, "picture": site.add_image(encode_picture(study.pictures[page.picture].file))}
        if isinstance(page, PicturePage)
        else {"text": page, "picture": None}
        for page in sitting.get_consent_pages(requirements.microphone)
    ]
    template = jinja2.Template((_WEB_DIRECTORY / "index.html.jinja").read_text("utf-8"), autoescape=True)
    page = template.render(
        config=config, consent_pages=consent_pages, static_url=site.add_directory("static", scripts)
    )
    site.files[INDEX_FILE] = page.encode()
    return site.files


def link_three(scripts: Mapping[str, bytes], headset_directory: Path) -> dict[str, bytes]:
    """Return `scripts` and the modules of three.js that they import, with relative module specifiers.

    An import map would need an exception to the Content-Security-Policy.
    """
    files = {**scripts, "three/LICENSE.txt": (headset_directory / "three/LICENSE.txt").read_bytes()}
    pending = [name for name in scripts if name.endswith(".js")]

    def link_import(match: re.Match[str]) -> str:
        directory, specifier = posixpath.dirname(name), match[2]
        target = (
            posixpath.normpath(posixpath.join(directory, specifier)) if specifier[0] == "." else specifier
        )
        target = "three/three.module.js" if target == "three" else target
        if target not in files:
            files[target] = (headset_directory / target).read_bytes()
            pending.append(target)
        return f"{match[1]}./{posixpath.relpath(f'/{target}', f'/{directory}')}"

    for name in pending:
        files[name] = _IMPORT_PATTERN.sub(link_import, files[name].decode()).encode()
    return files


def _read_license() -> bytes:
    # In a clone, `yokelab.egg-info` may be found before the installed metadata, and has no licence.
    texts = (package.read_text("licenses/LICENSE") for package in metadata.distributions(name="yokelab"))
    return next(filter(None, texts), "").encode()
