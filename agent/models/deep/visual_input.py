"""Computation of the visual terms of the belief update from images."""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ....numerics import BoolArray, FloatArray
from ....paradigms.arm import JOINT_RANGE_DEG
from ....paradigms.contract import Body
from ....paradigms.render import Pixels, mirror_for_side
from ....support.settings import Side
from ...contract import View
from ...vision.decoder import AutogradTerms, Decoder
from ...vision.lattice import TERM_COUNT, Lattice, LatticeTerms
from ...vision.visual_error import compute_gauss_newton_step
from .parameters import DeepParameters


class VisualGradient(NamedTuple):
    """The effect of one channel's images on each row's belief, before division by their variance."""

    direction: FloatArray
    """The descent direction P(s), 2 × rows."""
    slope: FloatArray | float
    """An upper bound on the derivative of P with respect to the belief."""
    squared_error: FloatArray
    """The squared error. P is the descent direction of half this quantity."""


@lru_cache(maxsize=1)
def _load_cached_lattice(
    weights_path: Path,
    mtime_ns: int,
    scales_px: tuple[float, ...],
    spacing_deg: tuple[float, float],
    with_squared_error: bool,
) -> tuple[Decoder, Lattice]:
    """Load the decoder and a lattice, which all batches in a process share until the file is modified."""
    decoder = Decoder(weights_path)
    return decoder, Lattice(decoder, scales_px, spacing_deg, with_squared_error)


class VisualInput:
    """The visual input of one batch."""

    def __init__(self, parameters: DeepParameters, body: Body, row_count: int) -> None:
        self._parameters = parameters
        self._row_count = row_count
        self._side: Side = body.side
        self._is_cubic = parameters.interpolation == "cubic"
        weights_path = parameters.get_weights_path(body.camera).resolve()
        self._decoder, self._lattice = _load_cached_lattice(
            weights_path,
            weights_path.stat().st_mtime_ns,
            parameters.error_scales_px,
            (parameters.lattice_deg, parameters.lattice_aspect * parameters.lattice_deg),
            self._is_cubic or not parameters.precision_scaled,
        )
        self._terms: dict[str, LatticeTerms] = {}
        self._views: dict[str, View] = {}  # Mirrored to the left arm.
        self.last_seen: dict[str, dict[int, Pixels]] = {}
        """The last image, by channel and row."""

    def compute_gradient(
        self, channel: str, view: View, belief: FloatArray, active: BoolArray
    ) -> VisualGradient:
        """Return the visual gradient of the images on `channel` at `belief` (2 × rows).

        As published, it is the gradient with respect to the angle divided by the joint range. With
        `precision_scaled`, it is the Gauss-Newton estimate of the seen pose minus the belief, in degrees.
        """
        view = self._mirror_view(channel, view)
        if self._parameters.gradient == "autograd":
            terms = np.zeros((TERM_COUNT, self._row_count))
            autograd_terms = AutogradTerms(self._decoder, self._parameters.error_scales_px)
            for row, image in enumerate(view.images):
                if image is not None and active[row]:
                    terms[:, row] = autograd_terms.compute_terms(tuple(belief[:, row].tolist()), image)
        else:
            if channel not in self._terms:
                self._terms[channel] = LatticeTerms(self._lattice, self._row_count, self._is_cubic)
            terms = self._terms[channel].compute_terms(belief, view.images, view.tokens, active)
        if self._parameters.precision_scaled:
            step = compute_gauss_newton_step(terms[:2], terms[2:5])
            return VisualGradient(step, 1.0, step[0] ** 2 + step[1] ** 2)
        terms = JOINT_RANGE_DEG * terms
        return VisualGradient(terms[:2], terms[2] + terms[4], np.maximum(terms[5], 0))

    def _mirror_view(self, channel: str, view: View) -> View:
        if channel not in self._views:
            self._views[channel] = View([None] * self._row_count, np.zeros(self._row_count, int))
            self.last_seen[channel] = {}
        mirrored_view = self._views[channel]
        for row in np.flatnonzero(view.tokens != mirrored_view.tokens).tolist():
            if (image := view.images[row]) is not None:
                self.last_seen[channel][row] = image
                image = mirror_for_side(image, self._side) if self._side == "right" else image
            mirrored_view.images[row] = image
        mirrored_view.tokens[:] = view.tokens
        return mirrored_view
