"""Exceptions and message helpers for errors that the user can correct."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """Invalid input or a rejected request. The command line prints its message without a traceback."""


class SettingError(InputError):
    """An error in the setting at `key`. The code that read the settings can add the file and line."""

    def __init__(self, key: tuple[str | int, ...], problem: str) -> None:
        super().__init__(key, problem)
        self.key = key
        self.problem = problem

    def __str__(self) -> str:
        return f"{'.'.join(map(str, self.key))}: {self.problem}"


class ContractError(InputError):
    """An agent or a paradigm violates its contract."""


class ProtocolWarning(UserWarning):
    """A value in a protocol that is valid, but probably a mistake."""


def format_suggestion(value: object, choices: Iterable[object]) -> str:
    """Return an error message suffix that lists `choices` and the closest match to `value`, if any."""
    spellings = {str(choice).casefold(): str(choice) for choice in choices}
    nearest = difflib.get_close_matches(str(value).casefold(), spellings, n=1, cutoff=0.5)
    suggestion = f"Did you mean '{spellings[nearest[0]]}'? " if nearest else ""
    return f"{suggestion}Valid: {', '.join(spellings.values()) or 'none'}."
