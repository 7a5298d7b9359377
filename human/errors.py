"""Exceptions that end a session early."""

from ..support.errors import InputError


class SessionAbortedError(InputError):
    """The experimenter or the operating system aborted the session."""


class DeviceError(InputError):
    """A device cannot be opened, or has failed."""
