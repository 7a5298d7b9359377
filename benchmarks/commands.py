"""The run time of the commands that should return immediately."""

from collections.abc import Iterator

from .harness import Measurement, measure_best_seconds, measure_command


def run_benchmarks() -> Iterator[Measurement]:
    """Yield the wall time of `--help` and `check`."""
    for arguments in (["--help"], ["check", "rhi"], ["check", "acce"]):
        yield Measurement(
            f"`{' '.join(arguments)}`",
            measure_best_seconds(lambda arguments=arguments: measure_command(*arguments)),
        )
