"""Diagnostic warnings about a fitted mixed model."""

from collections.abc import Iterator

import numpy as np

from ...support.text_formatting import format_list
from ..stats.cell_hypotheses import flag_empty_cells
from .design import RandomBlock, find_independent_columns
from .formula import format_term
from .frame import find_first_rows
from .model import MixedModel


def _describe_block(block: RandomBlock) -> str:
    terms = ", ".join(dict.fromkeys(map(format_term, block.columns.terms)))
    return f"the random effects of {terms} by {format_term(block.group)}"


def iter_convergence_flags(model: MixedModel) -> Iterator[str]:
    """Yield a warning if the data are separated or the optimizer did not converge."""
    if model.estimates.separated:
        yield (
            "The outcome never varies in part of the design, as in a condition without errors. "
            "Some effects are then infinite, so no tests or intervals are given."
        )
    elif not model.estimates.converged:
        yield "The fit did not converge. Do not rely on its estimates or tests."


def _has_within_group_variation(block: RandomBlock) -> bool:
    matrix = block.columns.matrix
    within = matrix - matrix[find_first_rows(block.index)[block.index]]
    return find_independent_columns(within).sum() >= block.width - 1


def iter_variance_flags(model: MixedModel) -> Iterator[str]:
    """Yield warnings about random effects that are unidentified or singular."""
    estimates = model.estimates
    for block_indices, df in zip(estimates.grouping_blocks, estimates.group_dfs, strict=True):
        blocks = [estimates.blocks[block_index] for block_index in block_indices]
        group = format_term(blocks[0].group)
        if (
            len(blocks) > 1
            and not find_independent_columns(np.hstack([block.columns.matrix for block in blocks])).all()
        ):
            yield f"Unidentified: the random parts by {group} have an effect twice, such as the intercept."
        if df < 1:
            yield f"Unidentified: the fixed effects already tell every level of {group} apart."
    for block, rank in zip(estimates.blocks, estimates.ranks, strict=True):
        effects = _describe_block(block)
        if not _has_within_group_variation(block):
            yield f"Unidentified: {effects} include a slope on something that is constant within each group."
        if rank == 0:
            yield f"Singular fit: {effects} have no variance."
        elif rank < block.width:
            yield f"Singular fit: {effects} vary in only {rank} of their {block.width} dimensions."


def iter_design_flags(model: MixedModel) -> Iterator[str]:
    """Yield a warning about fixed effects that cannot be estimated."""
    if model.estimates.estimable_mask.all():
        return
    frame = model.frame
    terms = [[variable.label for variable in term if variable in frame.levels] for term in model.tested_terms]
    levels = {factor.label: levels for factor, levels in frame.levels.items()}
    if flags := flag_empty_cells(
        terms, levels, {factor.label: frame.values[factor] for factor in frame.levels}
    ):
        yield from flags
    else:
        names = format_list(np.array(model.fixed.names)[~model.estimates.estimable_mask], 10)
        yield f"Left out, because other predictors stand in for them exactly: {names}."
