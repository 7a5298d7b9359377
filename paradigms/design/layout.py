"""A paradigm under a validated design."""

from typing import Any

from ..contract import Paradigm
from .cell_layout import CellLayout
from .checks import check_design
from .declaration import build_declaration
from .settings import Design


class DesignLayout(CellLayout):
    """The cells of a design, and the declaration that holds for all of them.

    Raises:
        SettingError: If the design is invalid for the paradigm, or its cells cannot share one trial table.
    """

    def __init__(self, paradigm: Paradigm[Any], design: Design) -> None:
        super().__init__(paradigm, design)
        check_design(self)
        self.declaration = build_declaration(self)
        """The paradigm's declaration with the design's factors and procedure text."""
