"""The end of the methods section: the software versions."""

from collections.abc import Iterator, Mapping
from importlib import metadata

from ....dataset.study import get_installed_versions
from ....support.text_formatting import format_list
from ..content import Item, Method
from ..groups import Group

TITLE = "Software"
ORDER = 100
_ORIGIN_VERBS = {"run": "simulated", "collect": "collected", "import": "imported"}


def describe_group(group: Group) -> Iterator[Item]:
    """Yield the versions of the software that produced the data and the report."""
    study = group.dataset.study
    stored_versions = {
        name: version for name, version in study.versions.items() if name != "torch" or study.origin == "run"
    }
    installed = {name: version for name, version in get_installed_versions().items() if name != "torch"}
    additional_versions = {
        name: version for name, version in installed.items() if stored_versions.get(name) != version
    }
    additional_versions |= {name: metadata.version(name) for name in ("statsmodels", "matplotlib", "seaborn")}
    verb = _ORIGIN_VERBS[study.origin]
    is_same_version = study.origin != "import" and "yokelab" not in additional_versions
    yield Method(
        f"The data were {f'{verb} and ' if is_same_version else ''}analysed with yokelab "
        f"{installed['yokelab']}.",
        topic="analysis",
    )
    yield Method(
        f"The data were {verb} with {_format_versions(stored_versions)}. The analysis also used "
        f"{_format_versions(additional_versions)}, and the seed 0 for resampling."
    )


def _format_versions(versions: Mapping[str, str]) -> str:
    sorted_names = sorted(versions, key=lambda name: name != "yokelab")
    return format_list(f"{name.replace('python', 'Python')} {versions[name]}" for name in sorted_names)
