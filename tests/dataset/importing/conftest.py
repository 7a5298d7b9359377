import itertools

import pytest

from yokelab.dataset import import_tables
from yokelab.support.errors import InputError


@pytest.fixture
def importer(tmp_path):
    """A function that writes each text or bytes argument to a file and imports the files."""
    call_counter = itertools.count()

    def import_contents(*contents, task="rt", **settings):
        directory = tmp_path / str(next(call_counter))
        directory.mkdir()
        paths = [directory / f"file{index}.csv" for index in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        try:
            return import_tables(paths, task, directory / "out", **settings)
        except InputError:
            assert not (directory / "out").exists()
            raise

    return import_contents
