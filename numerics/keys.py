"""Random streams that depend only on their name, and not on earlier draws."""

import hashlib
import random


def key_of(*parts: int | str) -> int:
    """Return a machine-independent 64-bit hash of a name's `parts`, such as (seed, slot, "order")."""
    name = "\0".join(map(str, parts)).encode()
    return int.from_bytes(hashlib.blake2b(name, digest_size=8).digest(), "little")


def stream_of(*parts: int | str) -> random.Random:
    """Return a new random generator that is seeded with the key of `parts`.

    Python keeps `random()` and `uniform()` stable across its versions, so plans use only those methods.
    """
    return random.Random(key_of(*parts))
