"""Series' names as numbers, by which a saved model knows them again without holding them."""

from __future__ import annotations

import zlib

import numpy as np
from numpy.typing import NDArray

from foretell.core.arrays import Ints
from foretell.core.text import folded


def checksums(names: NDArray[np.str_]) -> Ints:
    """Alike whatever the letter case or spacing."""
    distinct, index = np.unique(names, return_inverse=True)
    return np.array([zlib.crc32(folded(name).encode(errors="replace")) for name in distinct.tolist()], np.uint32)[index]
