"""Names for the arrays that pass between layers."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]

Frame = bytes | Array
"""A JPEG, or its pixels as rows by columns, with or without a last axis of RGB."""
