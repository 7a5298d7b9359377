"""The progress bar for long-running jobs."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module


@contextmanager
def show_progress_bar(label: str, total: float, enabled: bool = True) -> Iterator[Callable[[float], None]]:
    """Show a progress bar on standard error, and yield a callback that takes the completed amount."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(elapsed_when_finished=True),
    )
    console = Console(stderr=True)
    with Progress(*columns, console=console, disable=not enabled or console.is_jupyter) as bar:
        task = bar.add_task(label, total=total)
        # In a notebook, rich's live display would need ipywidgets.
        output = (
            import_module("IPython.display").display(bar, display_id=True)
            if enabled and console.is_jupyter
            else None
        )
        shown_percentage = 0

        def report_progress(completed: float) -> None:
            nonlocal shown_percentage
            bar.update(task, completed=completed)
            if output and shown_percentage != (shown_percentage := int(bar.tasks[0].percentage)):
                output.update(bar)

        yield report_progress
