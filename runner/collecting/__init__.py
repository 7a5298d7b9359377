"""Data collection from human participants: the `collect`, `rig` and `code` commands."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
