"""Brings arrays and places into the forms that the native module takes: always 3D, and where they lie."""

from operator import lt
from typing import Any, NamedTuple, TypeAlias, TypeGuard

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import ArrayLike, NDArray

Place: TypeAlias = str | ArrayLike
"""A cell, an `(N, ndim)` array of cells, a face's name, or a mask or labels of the grid's shape."""

Shape: TypeAlias = tuple[int, ...]


class Volume(NamedTuple):
    span: NDArray[np.uint8]
    """The bytes that the array spans."""
    value_type: str
    sides: Shape
    strides: tuple[int, ...]


NativePlaces: TypeAlias = Shape | str | NDArray[np.uintp] | Volume

FACES = ("top", "bottom", "north", "south", "west", "east")
WHOLE_NUMBERS = frozenset((int, np.intp))


def as_array(values: ArrayLike, name: str) -> NDArray[Any]:
    if type(values) is not np.ndarray:
        # Converting a dask or netCDF array with `np.asarray` would drop its mask.
        compute = getattr(values, "compute", None)
        values = np.asanyarray(compute() if callable(compute) else values)
        if np.ma.is_masked(values):
            raise ValueError(f"{name} has masked values; say what they stand for with its `filled` method")
    array = np.asarray(values)
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{name} must hold booleans or real numbers, found {array.dtype}")
    if array.itemsize <= 8:
        return array
    # The native module has no long double, so this one type is copied.
    try:
        with np.errstate(over="raise", under="raise"):
            return array.astype(np.float64)
    except FloatingPointError:
        raise ValueError(f"{name} has a value that a 64-bit float does not hold") from None


def refuse_costs_as_mask(mask: NDArray[Any]) -> None:
    """Other libraries take the costs first. As a mask, they would all just be open."""
    # The least and the greatest are NaN if any value is.
    if mask.dtype != bool and mask.min() < mask.max() and mask.all():
        raise ValueError(
            "the mask's values differ, but none is 0 or NaN, so all would be open; pass costs as weights=, "
            "or compare the values to make a mask"
        )


def as_volume(array: NDArray[Any]) -> Volume:
    """The array is 2D or 3D, and not empty."""
    solid = array if array.ndim == 3 else array[np.newaxis]
    if solid.flags.forc:
        return Volume(solid.ravel("K").view(np.uint8), solid.dtype.str, solid.shape, solid.strides)
    lowest = solid[tuple(slice(-1, None) if stride < 0 else slice(0, 1) for stride in solid.strides)]
    span = solid.itemsize + sum(
        (side - 1) * abs(stride) for side, stride in zip(solid.shape, solid.strides, strict=True)
    )
    first_bytes = as_strided(lowest, (1,), (solid.itemsize,), writeable=False).view(np.uint8)
    return Volume(
        as_strided(first_bytes, (span,), (1,), writeable=False),
        solid.dtype.str,
        solid.shape,
        solid.strides,
    )


def refuse_nonzero(cells: object, shape: Shape) -> None:
    """`np.nonzero` gives an array for each axis, which could also be read as an array for each cell."""
    parts = cells if isinstance(cells, tuple) else ()
    if len(parts) == len(shape) and all(isinstance(it, np.ndarray) and it.ndim == 1 for it in parts):
        raise ValueError(
            "a tuple with an array for each axis is ambiguous; for the cells of a mask use np.argwhere in "
            "place of np.nonzero or np.where, and for several cells a list"
        )


def as_cells(cells: ArrayLike, shape: Shape) -> NDArray[np.uintp]:
    """One cell or many, as rows of level, row and column."""
    refuse_nonzero(cells, shape)
    rows = as_array(cells, "a cell")
    if rows.size == 0:
        return np.zeros((0, 3), np.uintp)
    if rows.ndim not in (1, 2) or rows.shape[-1] != len(shape) or rows.dtype == bool:
        raise ValueError(
            f"expected a cell of {len(shape)} coordinates, an (N, {len(shape)}) array of cells, "
            f"or an array of the grid's shape {shape}, found {rows.dtype} of shape {rows.shape}"
        )
    rows = np.atleast_2d(rows)
    if rows.dtype.kind == "f" and (rows != np.floor(rows)).any():
        raise ValueError("a cell's coordinates must be whole numbers")
    is_outside = ((rows < 0) | (rows >= shape)).any(axis=1)
    if is_outside.any():
        row = int(is_outside.argmax())
        cell = tuple(rows[row].tolist())
        where = f"row {row}: " if len(rows) > 1 else ""
        raise IndexError(f"{where}cell {cell} is outside the grid of shape {shape} (cells count from 0)")
    solid = np.zeros((len(rows), 3), np.uintp)
    solid[:, 3 - len(shape) :] = rows
    return solid


def is_plain_cell(place: object, shape: Shape) -> TypeGuard[Shape]:
    """A tuple of whole numbers inside the grid. It is the usual place, and needs none of NumPy's checks."""
    if not isinstance(place, tuple) or len(place) != len(shape):
        return False
    return WHOLE_NUMBERS.issuperset(map(type, place)) and min(place) >= 0 and all(map(lt, place, shape))


def as_places(place: Place, shape: Shape) -> NativePlaces:
    if isinstance(place, str):
        faces = FACES[6 - 2 * len(shape) :]
        if place.lower() not in faces:
            raise ValueError(f"the faces of a {len(shape)}D grid are {', '.join(faces)}; found {place!r}")
        return place
    if is_plain_cell(place, shape):
        return (0, *place)[-3:]
    refuse_nonzero(place, shape)
    array = as_array(place, "a place")
    # In a grid of two columns, a list of cells can have the grid's own shape.
    could_be_cells = shape[1:] == (2,) and array.dtype != bool
    if array.shape == shape and could_be_cells:
        raise ValueError(f"an array of shape {shape} could be cells or labels here; give a boolean mask")
    return as_volume(array) if array.shape == shape else as_cells(array, shape)
