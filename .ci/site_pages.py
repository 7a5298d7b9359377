"""MkDocs hooks that add the pages which docs/ lacks: the README, the API reference, and linked files."""

import importlib
import inspect
import re
import shutil
import textwrap
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.plugins import event_priority
from mkdocs.structure.files import File, Files

import yokelab

_API_PACKAGES = (yokelab.runner, yokelab.analysis, yokelab.dataset)
ROOT = Path(__file__).parent.parent
_LINK_PATTERN = re.compile(r"\]\((?!\w+:|#)([^)#]+)")
_PROTOCOL_PATTERN = re.compile(r"^Protocol: \[(.+)\]\((.+)\)$", re.MULTILINE)


@event_priority(100)  # mkdocstrings drops missing paths when it reads its configuration
def on_config(config: MkDocsConfig) -> None:
    """Copy the top-level packages into their installed layout under `yokelab`, for mkdocstrings."""
    package_directory = ROOT / "build" / "site-source" / "yokelab"
    shutil.rmtree(package_directory, ignore_errors=True)
    for marker in ROOT.glob("*/__init__.py"):
        ignore_patterns = shutil.ignore_patterns("__pycache__", "weights")
        shutil.copytree(marker.parent, package_directory / marker.parent.name, ignore=ignore_patterns)
    for path in ROOT.glob("__init__.py*"):
        shutil.copy(path, package_directory)


def on_files(files: Files, config: MkDocsConfig) -> Files:
    """Add the generated pages, and redirect each link that leaves docs/ to a page that shows its file."""
    pages = {"index.md": _rewrite_links((ROOT / "README.md").read_text("utf-8"), ROOT, files, config)}
    for page in files.documentation_pages():
        if not page.src_uri.startswith("source/"):
            text = _PROTOCOL_PATTERN.sub(_embed_protocol, page.content_string)
            page.content_string = _rewrite_links(text, ROOT / "docs", files, config)
    for stub in sorted(ROOT.glob("*/__init__.pyi")):
        pages[f"reference/{stub.parent.name}.md"] = _build_reference_page(f"yokelab.{stub.parent.name}")
    pages["reference/yokelab.md"] = _build_top_level_page()
    for name, text in pages.items():
        files.append(File.generated(config, name, content=text))
    return files


def _embed_protocol(link: re.Match[str]) -> str:
    """Return a collapsed block with the text of the protocol file that `link` names."""
    code = f"```yaml\n{(ROOT / 'docs' / link[2]).read_text('utf-8')}```"
    return f'??? protocol "Protocol: {link[1]}"\n\n{textwrap.indent(code, "    ")}'


def _build_top_level_page() -> str:
    """Return the page that lists the functions that `yokelab` re-exports, with links to their reference."""
    rows = []
    for name in yokelab.__all__:
        if inspect.isfunction(function := getattr(yokelab, name)):
            package = next(module.__name__ for module in _API_PACKAGES if name in module.__all__)
            summary = str(inspect.getdoc(function)).splitlines()[0]
            rows.append(f"| [`yokelab.{name}`][{package}.{name}] | {summary} |")
    introduction = "`import yokelab` gives `yokelab.__version__` and these functions."
    return "\n".join(["# yokelab", "", introduction, "", "| Function | Summary |", "|---|---|", *rows])


def _build_reference_page(package: str) -> str:
    """Return the API reference page of `package`, followed by those of its public subpackages."""
    module = importlib.import_module(package)
    subpackages = [name for name in module.__all__ if inspect.ismodule(getattr(module, name))]
    names = [name for name in module.__all__ if name not in subpackages]
    package_section = f"# {package}\n\n::: {package}\n    options:\n      members: {names}\n"
    return "\n".join([package_section, *(_build_reference_page(f"{package}.{name}") for name in subpackages)])


def _rewrite_links(text: str, base_directory: Path, files: Files, config: MkDocsConfig) -> str:
    def rewrite_link(link: re.Match[str]) -> str:
        target = (base_directory / link[1]).resolve()
        if target.is_relative_to(ROOT.resolve() / "docs"):
            return f"]({link[1].removeprefix('docs/')}"
        if not target.exists():
            return link[0]  # MkDocs reports the broken link
        if target.name == "README.md":
            return "](index.md"
        name = target.relative_to(ROOT.resolve()).as_posix()
        page = f"source/{name.replace('/', '-').lstrip('.')}.md"
        if files.get_file_from_path(page) is None:
            files.append(File.generated(config, page, content=_build_source_page(name, target)))
        return f"]({page}"

    return _LINK_PATTERN.sub(rewrite_link, text)


def _build_source_page(name: str, target: Path) -> str:
    if target.is_dir():
        entries = [f"- `{path.name}`" for path in sorted(target.glob("[!_.]*"))]
        return "\n".join([f"# {name}/", "", *entries])
    return f"# {name}\n\n````{target.suffix[1:]}\n{target.read_text('utf-8')}````\n"
