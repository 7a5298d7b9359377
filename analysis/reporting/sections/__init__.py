"""Report sections. Each module in this package is one section, and is discovered automatically.

A section defines `TITLE`, a sort key `ORDER`, and any of

    def describe_sample(sample: SubjectSample) -> Iterator[Item]           # once for all tasks
    def describe_group(group: Group) -> Iterator[Item]              # for each task
    def compare_groups(first: Group, second: Group) -> Iterator[Item]
    def relate_tasks(groups: Sequence[Group]) -> Iterator[Item]     # the one or several groups of a sample

which yield nothing if they do not apply. An `InputError` ends the section, and is reported as an omission.
Sections run in ascending `RUN_ORDER`, which is 0 by default. It keeps the second process busy: slow figures
of quick sections are drawn while slow sections with few figures run.
"""

import importlib
import pkgutil
from types import ModuleType


def load_sections() -> list[ModuleType]:
    """Import all section modules, and return them sorted by `ORDER`."""
    modules = (
        importlib.import_module(f"{__name__}.{module_info.name}")
        for module_info in pkgutil.iter_modules(__path__)
    )
    return sorted(modules, key=lambda module: module.ORDER)
