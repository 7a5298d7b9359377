"""The anticipatory crossmodal congruency task (Weigert, Lohmann and Butz 2021).

The subject reaches for a bottle. A finger is vibrated while a light flashes on one side of the bottle, and
the subject names the finger. The paper gives no distances, durations or timeouts, so these are yokelab's own
defaults.
"""

from .batch import is_congruent
from .paradigm import Acce
from .settings import AcceSettings

__all__ = ["Acce", "AcceSettings", "is_congruent"]
