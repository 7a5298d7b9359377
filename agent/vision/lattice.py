"""A cache of the decoder on an unbounded lattice of poses, filled on demand.

A node holds K = W J. The descent direction for an image s at that node is K·s − K·g, where K·g is constant. K
is quantized to integers, so K·s is exact in any summation order and can be updated from another image's
product and the pixels that differ. If W blurs widely, K is smooth, and both K and the image are pooled over
4×4 pixels.
"""

from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from ...numerics import BoolArray, FloatArray, IntArray
from ...numerics.compiling import compiled, make_jit_decorator
from ...paradigms.render import BACKGROUND, IMAGE_SIZE, Pixels, compute_mean_squared_difference
from .decoder import Decoder, use_single_thread
from .interpolation import interpolate_bicubic, interpolate_bilinear
from .visual_error import POOL_SIZE, apply_scale_weights, compute_curvature, pool_images

TERM_COUNT = 6
"""Two terms of the descent direction, three of the curvature, and the optional (s − g)ᵀ W (s − g)."""
_CACHE_BYTES = 3 * 2**27
"""Above this size, the least recently used node is evicted and is recomputed on demand."""
_CELL_CACHE_SIZE = 256
_PREFETCH_STEPS = 150
"""Prefetching extrapolates a belief linearly by this many steps, and by at most one cell."""
_MAX_WEIGHT = 2**14 - 1
_EMPTY_IMAGE = np.full((IMAGE_SIZE, IMAGE_SIZE), BACKGROUND, np.uint8)
_EMPTY_IMAGE.flags.writeable = False
_CORNERS = ((0, 0), (0, 1), (1, 0), (1, 1))
_ZERO_PRODUCTS = np.zeros((len(_CORNERS), 3), np.int64)
LatticeIndex = tuple[int, int]
"""The index of a node, or of a cell's lowest corner, in lattice spacings from the resting pose."""
GrayLevels = NDArray[np.uint8 | np.uint16]
"""The gray levels of an image, or their pooled sums."""


class LatticeNode(NamedTuple):
    """The quantities derived from the decoder at one pose."""

    weights: NDArray[np.int16]
    """Per pixel: K for both joints, then W (g − background) if the squared error is requested."""
    scales: FloatArray
    """The factors that convert weight × gray level to each descent term and to the squared error."""
    background_terms: FloatArray
    """The terms for an empty image."""


class CellCorners(NamedTuple):
    """The four nodes of a cell, in the form that the compiled functions take."""

    weights: tuple[NDArray[np.int16], ...]
    scales: FloatArray
    background_terms: FloatArray


@compiled
def _find_pixel_differences(
    levels: GrayLevels, reference: GrayLevels
) -> tuple[NDArray[np.uint32], NDArray[np.int32]]:
    """Return the indices of the pixels where `levels` differs from `reference`, and the differences.

    The images are compared in 8-byte words.
    """
    words = levels.view(np.uint64)
    reference_words = reference.view(np.uint64)
    line_count, width = words.shape
    differing = np.empty(words.size, np.uint32)
    word_count = 0
    for line in range(line_count):
        changed_bits = np.uint64(0)
        for word in range(width):
            changed_bits |= words[line, word] ^ reference_words[line, word]
        if changed_bits:
            for word in range(width):
                differing[word_count] = line * width + word
                word_count += words[line, word] != reference_words[line, word]
    pixels_per_word = 8 // levels.itemsize
    flat = levels.reshape(-1)
    reference_flat = reference.reshape(-1)
    pixels = np.empty(word_count * pixels_per_word, np.uint32)
    differences = np.empty(word_count * pixels_per_word, np.int32)
    pixel_count = np.uint32(0)
    for word in differing[:word_count]:
        for offset in range(pixels_per_word):
            pixel = np.uint32(word * pixels_per_word + offset)
            difference = np.int32(flat[pixel]) - np.int32(reference_flat[pixel])
            pixels[pixel_count] = pixel
            differences[pixel_count] = difference
            pixel_count += np.uint32(difference != 0)
    return pixels[:pixel_count], differences[:pixel_count]


@compiled
def _pool_levels(image: Pixels) -> GrayLevels:
    """Return `visual_error.pool_images(image)` in integers, fast enough to run at every step."""
    side = IMAGE_SIZE // POOL_SIZE
    sums = np.zeros((side, side), np.uint16)
    for line in range(IMAGE_SIZE):
        for column in range(side):
            for offset in range(POOL_SIZE):
                sums[line // POOL_SIZE, column] += image[line, column * POOL_SIZE + offset]
    return sums


@make_jit_decorator(nogil=True)
def _update_products(
    levels: GrayLevels,
    reference: GrayLevels,
    reference_products: IntArray,
    weights: tuple[NDArray[np.int16], ...],
) -> IntArray:
    """Return the products of `levels` with each corner's weights, updated from `reference_products`."""
    pixels, differences = _find_pixel_differences(levels, reference)
    products = reference_products.copy()
    for corner in range(len(weights)):
        corner_weights = weights[corner]
        shoulder = elbow = prediction = 0
        for index in range(len(pixels)):
            shoulder += differences[index] * corner_weights[pixels[index], 0]
            elbow += differences[index] * corner_weights[pixels[index], 1]
            prediction += differences[index] * corner_weights[pixels[index], 2]
        products[corner, 0] += shoulder
        products[corner, 1] += elbow
        products[corner, 2] += prediction
    return products


@compiled
def _compute_corner_terms(
    products: IntArray, scales: FloatArray, background_terms: FloatArray, norm: float
) -> FloatArray:
    """Return the terms at a cell's corners for an image with `products` and sᵀ W s = `norm`."""
    terms = background_terms.copy()
    for corner in range(len(terms)):
        terms[corner, 0] += scales[corner, 0] * products[corner, 0]
        terms[corner, 1] += scales[corner, 1] * products[corner, 1]
        terms[corner, -1] += scales[corner, 2] * products[corner, 2] + norm
    return terms


def _quantize_images(images: NDArray[np.floating]) -> tuple[NDArray[np.floating], float]:
    """Return `images` rounded to integers within ±`_MAX_WEIGHT`, and the quantization scale."""
    scale = max(float(np.abs(images).max()), 1e-30) / _MAX_WEIGHT
    return np.rint(images / scale), scale


def _collect_nodes(cells: Iterable[LatticeIndex]) -> set[LatticeIndex]:
    return {
        (shoulder + shoulder_offset, elbow + elbow_offset)
        for shoulder, elbow in cells
        for shoulder_offset, elbow_offset in _CORNERS
    }


class Lattice:
    """The nodes of one decoder and one W, `spacing_deg` apart for the shoulder and for the elbow."""

    def __init__(
        self,
        decoder: Decoder,
        scales_px: tuple[float, ...],
        spacing_deg: tuple[float, float],
        with_squared_error: bool,
    ) -> None:
        self._decoder = decoder
        self.spacing_deg = np.array(spacing_deg)
        self.with_squared_error = with_squared_error
        self._pool = POOL_SIZE if min(scales_px, default=0) >= 2 * POOL_SIZE else 1
        self._scales_px = scales_px
        node_bytes = 6 * (IMAGE_SIZE // self._pool) ** 2
        self.get_node = lru_cache(_CACHE_BYTES // node_bytes)(self._compute_node)
        self._prepared_cells: set[LatticeIndex] = set()
        self._futures: dict[LatticeIndex, Future[None]] = {}
        self.get_corners = lru_cache(_CELL_CACHE_SIZE)(self._gather_corners)
        self.empty_levels = self.to_levels(_EMPTY_IMAGE)
        self._prefetch_enabled = torch.get_num_threads() > 1
        self._prefetch_executor = ThreadPoolExecutor(1)
        with use_single_thread():  # A thread keeps the torch thread count that it first reads.
            self._prefetch_executor.submit(torch.get_num_threads).result()

    def prefetch_nodes(self, cells: Iterable[LatticeIndex]) -> None:
        """Start computing the nodes of `cells` in a background thread. Results are thread-independent."""
        if self._prefetch_enabled:
            for node in _collect_nodes(set(cells) - self._prepared_cells) - self._futures.keys():
                self._futures[node] = self._prefetch_executor.submit(self._cache_node, node)

    def ensure_nodes(self, cells: Iterable[LatticeIndex]) -> None:
        """Wait for the nodes of `cells`, computing those that the background thread has not started."""
        if self._prefetch_enabled and (new_cells := set(cells) - self._prepared_cells):
            self.prefetch_nodes(new_cells)
            required_futures = {node: self._futures[node] for node in _collect_nodes(new_cells)}
            for node, future in required_futures.items():
                if future.cancel():
                    self._cache_node(node)
            wait([future for future in required_futures.values() if not future.cancelled()])
            self._prepared_cells |= new_cells

    def _cache_node(self, node: LatticeIndex) -> None:
        self.get_node(*node)

    def to_levels(self, image: Pixels) -> GrayLevels:
        """Return `image` at the resolution of the nodes."""
        return image if self._pool == 1 else _pool_levels(image)

    def compute_squared_norm(self, image: Pixels) -> float:
        """Return sᵀ W s for `image` minus the background, or 0 unless `with_squared_error` is set."""
        if not self.with_squared_error:
            return 0.0
        if not self._scales_px:
            return image.size * compute_mean_squared_difference(image, _EMPTY_IMAGE)
        contrast = (np.subtract(self.to_levels(image), self.empty_levels, dtype=float) / 255).astype(
            np.float32
        )
        return float((apply_scale_weights(contrast, self._scales_px) * contrast).sum()) / self._pool**2

    def _gather_corners(self, shoulder: int, elbow: int) -> CellCorners:
        nodes = [
            self.get_node(shoulder + shoulder_offset, elbow + elbow_offset)
            for shoulder_offset, elbow_offset in _CORNERS
        ]
        return CellCorners(
            tuple(node.weights for node in nodes),
            np.array([node.scales for node in nodes]),
            np.array([node.background_terms for node in nodes]),
        )

    def _compute_node(self, shoulder: int, elbow: int) -> LatticeNode:
        predicted, jacobian = self._decoder.linearize_by_differences(
            tuple(self.spacing_deg * (shoulder, elbow))
        )
        contrast = pool_images(predicted - BACKGROUND / 255, self._pool)
        jacobian = pool_images(jacobian, self._pool)
        weighted_jacobian = apply_scale_weights(np.divide(jacobian, self._pool**2), self._scales_px)
        kernel, scale = _quantize_images(weighted_jacobian)
        descent_direction = -scale * (kernel * contrast).sum(axis=(1, 2))
        prediction = np.zeros_like(contrast)
        prediction_scale = 0.0
        if self.with_squared_error:
            prediction, prediction_scale = _quantize_images(
                apply_scale_weights(contrast / self._pool**2, self._scales_px)
            )
        squared_error = prediction_scale * (prediction * contrast).sum()
        weights = np.stack([*kernel, prediction], axis=-1, dtype=np.int16, casting="unsafe")
        return LatticeNode(
            weights.reshape(-1, 3),
            np.array([scale, scale, -2 * prediction_scale]) / 255,
            np.array([*descent_direction, *compute_curvature(jacobian, weighted_jacobian), squared_error]),
        )


class _ImageTerms:
    """One image, with its cached terms at the corners of each cell in which it was evaluated."""

    def __init__(self, lattice: Lattice, image: Pixels) -> None:
        self._lattice = lattice
        self._levels = lattice.to_levels(image)
        self._squared_norm = lattice.compute_squared_norm(image)
        self._products: dict[LatticeIndex, IntArray] = {}
        self._terms: dict[LatticeIndex, FloatArray] = {}

    def get_terms(self, cell: LatticeIndex, previous: "_ImageTerms | None") -> FloatArray:
        """Return the terms at `cell` (corners × terms), updated incrementally from `previous` if possible.

        Successive images of a moving arm differ in few pixels, so the incremental update is faster.
        """
        if cell not in self._terms:
            weights, scales, background_terms = self._lattice.get_corners(*cell)
            if previous and cell in previous._products:
                products = _update_products(self._levels, previous._levels, previous._products[cell], weights)
            else:
                products = _update_products(self._levels, self._lattice.empty_levels, _ZERO_PRODUCTS, weights)
            self._products[cell] = products
            self._terms[cell] = _compute_corner_terms(products, scales, background_terms, self._squared_norm)
        return self._terms[cell]


class LatticeTerms:
    """The terms for one channel of a batch, interpolated between the four nodes around each belief.

    A row's corners are looked up again only when its image changes or its belief enters another cell.
    """

    def __init__(self, lattice: Lattice, row_count: int, is_cubic: bool = False) -> None:
        """Initialize `row_count` rows without an image. `is_cubic` needs a lattice with the squared error."""
        self._lattice = lattice
        self._is_cubic = is_cubic
        self._cells = np.zeros((2, row_count), int)
        self._position = np.zeros((2, row_count))
        self._prefetched_cells = np.zeros((2, row_count), int)
        self._tokens = np.zeros(row_count, int)
        self._corners = np.zeros((row_count, 4, TERM_COUNT))
        self._image_terms: dict[int, _ImageTerms] = {}

    def compute_terms(
        self, belief: FloatArray, images: list[Pixels | None], tokens: IntArray, active: BoolArray
    ) -> FloatArray:
        """Return the terms (terms × rows) of each row's image at `belief` (2 × rows); 0 without an image."""
        lattice = self._lattice
        position = belief / lattice.spacing_deg[:, None]
        cells = np.floor(position).astype(int)
        changed = tokens != self._tokens
        previous = self._image_terms
        if changed.any():
            self._image_terms = {token: previous[token] for token in previous.keys() & tokens.tolist()}
            self._corners[changed] = 0
        rows = np.flatnonzero(active & (tokens > 0) & (changed | (cells != self._cells).any(axis=0)))
        entered_cells = list(zip(*cells[:, rows].tolist(), strict=True))
        lattice.ensure_nodes(entered_cells)
        self._prefetch_next_cells(position, active & (tokens > 0))
        for row, token, cell in zip(rows.tolist(), tokens[rows].tolist(), entered_cells, strict=True):
            if token not in self._image_terms and (image := images[row]) is not None:
                self._image_terms[token] = _ImageTerms(lattice, image)
            self._corners[row] = self._image_terms[token].get_terms(
                cell, previous.get(self._tokens.item(row))
            )
        self._cells = cells
        self._tokens = tokens.copy()
        terms = interpolate_bilinear(self._corners, position - cells)
        if self._is_cubic:
            # The descent direction is −½ the gradient of the squared error, so the nodes also give its
            # slopes.
            per_cell = -2 * lattice.spacing_deg
            terms[-1], slopes = interpolate_bicubic(
                self._corners[..., -1], per_cell * self._corners[..., :2], position - cells
            )
            terms[:2] = slopes / per_cell[:, None]
        return terms

    def _prefetch_next_cells(self, position: FloatArray, has_image: BoolArray) -> None:
        """Prefetch the cells that the beliefs are extrapolated to enter next."""
        next_cells = np.floor(
            position + np.clip(_PREFETCH_STEPS * (position - self._position), -1, 1)
        ).astype(int)
        rows = has_image & (next_cells != self._prefetched_cells).any(axis=0)
        self._lattice.prefetch_nodes(zip(*next_cells[:, rows].tolist(), strict=True))
        self._position = position
        self._prefetched_cells = next_cells
