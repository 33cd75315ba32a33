"""Arrays that lie in a file or are computed on demand, such as those of HDF5, Zarr and dask.

They are read in slabs, so that they are never in memory as a whole.
"""

import io
import itertools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arguments import Shape, Volume, as_array, as_volume, refuse_costs_as_mask

# Smaller reads would be slow, and save little.
LEAST_SLAB_BYTES = 1 << 22
# The native module takes a slab in copies of this size.
PIECE_BYTES = 1 << 18

NativeValues: TypeAlias = Volume | tuple[Iterator[bytes], int]


class Stored(NamedTuple):
    array: Any
    name: str
    shape: Shape

    def find_slab_bounds(self, axis: int) -> list[int]:
        """The indices along `axis` at which slabs begin, and the last one's end. No chunk is cut."""
        side = self.shape[axis]
        chunking = getattr(self.array, "chunking", None)
        chunks = chunking() if callable(chunking) else getattr(self.array, "chunks", None)
        # dask lists the size of every chunk, and other stores give one for each axis.
        sizes = chunks[axis] if isinstance(chunks, tuple | list) else 1
        least = math.ceil(LEAST_SLAB_BYTES * side / self.array.dtype.itemsize / math.prod(self.shape))
        if not isinstance(sizes, tuple):
            return [*range(0, side, math.ceil(least / sizes) * sizes), side]
        bounds = [0]
        for end in itertools.accumulate(sizes):
            if bounds[-1] + least <= end < side:
                bounds.append(end)
        return [*bounds, side]

    def choose_axis(self) -> int:
        """The first axis whose slabs are not much larger than those of any other, as it reads fastest."""
        shares = [max(np.diff(self.find_slab_bounds(axis))) / side for axis, side in enumerate(self.shape)]
        return next(axis for axis, share in enumerate(shares) if share < 1.5 * min(shares))

    def as_npy(self, axis: int, is_lone_mask: bool) -> Iterator[bytes]:
        """The bytes of an .npy file with its values, which come slowest along `axis`."""
        extremes: list[NDArray[Any]] = []
        for first, end in itertools.pairwise(self.find_slab_bounds(axis)):
            index = (*[slice(None)] * axis, slice(first, end)) if axis else slice(first, end)
            slab = np.ascontiguousarray(np.moveaxis(as_array(self.array[index], self.name), axis, 0))
            if first == 0:
                header = io.BytesIO()
                entries = {"descr": slab.dtype.str, "fortran_order": False, "shape": self.shape}
                np.lib.format.write_array_header_1_0(header, entries)
                yield header.getvalue()
            if is_lone_mask and slab.dtype != bool:
                extremes.append(np.array([slab.min(), slab.max(), slab.max() * slab.all()]))
            if extremes and end == self.shape[axis]:
                refuse_costs_as_mask(np.array(extremes))
            stored = slab.reshape(-1).view(np.uint8)
            for start in range(0, len(stored), PIECE_BYTES):
                yield stored[start : start + PIECE_BYTES].tobytes()
            del slab, stored


def as_values(values: ArrayLike, name: str) -> NDArray[Any] | Stored:
    """An array, unless the values are many and can be sliced."""
    is_foreign = not isinstance(values, np.ndarray) and isinstance(getattr(values, "dtype", None), np.dtype)
    if is_foreign and hasattr(values, "__getitem__"):
        shape = getattr(values, "shape", ())
        # dask has NaN for a side that it does not know yet.
        if math.prod(shape) > LEAST_SLAB_BYTES / 8:
            return Stored(values, name, tuple(map(int, shape)))
    return as_array(values, name)


def as_native(values: NDArray[Any] | Stored, is_lone_mask: bool = False) -> NativeValues:
    """`is_lone_mask` says that the values are a mask that comes without weights and without an image."""
    if isinstance(values, Stored):
        axis = values.choose_axis()
        return values.as_npy(axis, is_lone_mask), axis + 3 - len(values.shape)
    if is_lone_mask:
        refuse_costs_as_mask(values)
    return as_volume(values)
