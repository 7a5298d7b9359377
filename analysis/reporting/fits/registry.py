"""Registry of the published analyses that provide their own tables and figures."""

from . import weigert

PAPER_ITEM_BUILDERS = {"acce-weigert2021": weigert.iter_weigert_items}
"""Item generators by model name in `fit`. Each takes the stored tables, with predictions in display units."""
