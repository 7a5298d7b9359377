"""The public functions that check a custom agent or paradigm against its interface."""

from ..simulation.conformance import check_agent, check_paradigm
from ..support.errors import ContractError

__all__ = ["ContractError", "check_agent", "check_paradigm"]
