"""Names for the array types that pass between the stages."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Bytes: TypeAlias = NDArray[np.uint8]
Flags: TypeAlias = NDArray[np.bool_]
Floats: TypeAlias = NDArray[Any]  # Single precision from the kernels, and double elsewhere.
Ints: TypeAlias = NDArray[np.integer[Any]]
