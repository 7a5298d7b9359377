"""A cache that extracts features once from each distinct image of a batch."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from ...paradigms.contract import grouped
from ..contract import Senses

if TYPE_CHECKING:
    from ...paradigms.render import Pixels


class ImageFeatureCache:
    """The features of each row's latest image on one channel.

    Attributes:
        is_visible: Whether each row currently has an image.
        features: An array of features × rows, 0 before the first image. Each update allocates a new array.
        last_seen: The latest image of each row that has had one.
    """

    def __init__(
        self,
        channel: str,
        row_count: int,
        extract_features: Callable[["Pixels"], Sequence[float]],
        feature_count: int,
    ) -> None:
        """Track `channel` in `row_count` rows. `extract_features` returns `feature_count` numbers."""
        self._channel = channel
        self._extract_features = extract_features
        self._tokens = np.zeros(row_count, int)
        self.is_visible = np.zeros(row_count, bool)
        self.features = np.zeros((feature_count, row_count))
        self.last_seen: dict[int, Pixels] = {}

    def update(self, senses: Senses) -> bool:
        """Extract the features of this step's new images, and return whether any row's view has changed."""
        view = senses.views.get(self._channel)
        if view is None or np.array_equal(view.tokens, self._tokens):
            return False
        self.features = self.features.copy()
        for _, rows in grouped(np.flatnonzero(view.tokens != self._tokens), view.tokens):
            if (image := view.images[rows[0]]) is not None:
                self.features[:, rows] = np.array(self._extract_features(image))[:, None]
                self.last_seen.update(dict.fromkeys(rows.tolist(), image))
        self._tokens = view.tokens.copy()
        self.is_visible = view.tokens > 0
        return True
