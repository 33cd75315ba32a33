"""What a `Grid` gives beside numbers and arrays."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arguments import Shape, as_cells
from ._native import SearchTree


def as_route(coordinates: NDArray[np.intp] | None, shape: Shape) -> NDArray[np.intp] | None:
    return None if coordinates is None else coordinates.reshape(-1, 3)[:, 3 - len(shape) :]


class Tree:
    """The cheapest routes from some starts to every cell, from the one search of `Grid.tree`."""

    def __init__(self, search: SearchTree, shape: Shape) -> None:
        self._search = search
        self._shape = shape

    def __repr__(self) -> str:
        return f"<dungeon_bfs.Tree of shape {self._shape}>"

    def __reduce__(self) -> str:
        raise TypeError("a Tree cannot be pickled; send its `field` and `directions`")

    def _one_cell(self, cell: ArrayLike) -> list[int]:
        cells = as_cells(cell, self._shape)
        if len(cells) != 1:
            raise ValueError(f"expected one cell, found {len(cells)}")
        return [int(at) for at in cells[0]]

    def distance(self, cell: ArrayLike) -> float:
        """The cost from the nearest start to a cell, or infinity."""
        return self._search.distance(self._one_cell(cell))

    def route(self, cell: ArrayLike) -> NDArray[np.intp] | None:
        """As `Grid.route` from the starts to a cell, in the time of the route's length."""
        return as_route(self._search.route(self._one_cell(cell)), self._shape)

    @cached_property
    def farthest(self) -> tuple[int, ...] | None:
        """The first of the reached cells that cost most, or None if there is no start."""
        cell = self._search.farthest()
        return None if cell is None else tuple(cell[3 - len(self._shape) :])

    @cached_property
    def field(self) -> NDArray[np.float32]:
        """The cost to every cell, with infinity for rock and unreached cells."""
        field = np.empty(self._shape, np.float32)
        self._search.fill_field(field.ravel())
        return field

    @cached_property
    def directions(self) -> NDArray[np.uint8]:
        """Each cell's first move toward the nearest start: `9 * (level + 1) + 3 * (row + 1) + (column + 1)`.

        Each of the three is -1, 0 or 1, and in 2D the level is 0. So 13 is a start; 255 is rock or unreached.
        At any angle there are none, and this raises `ValueError`.
        """
        directions = np.empty(self._shape, np.uint8)
        self._search.fill_directions(directions.ravel())
        return directions

    @property
    def method(self) -> str:
        """The search that was run, such as "wavefronts", "buckets" or "sweeps"."""
        return self._search.method()


@dataclass(frozen=True, eq=False)
class Tortuosity:
    """The figures of `Grid.tortuosity`.

    A cell's tortuosity is its cost from the near face over the straight distance from there.
    """

    porosity: float
    """The share of the sample's cells that are open."""
    percolating_porosity: float
    """The share of them that are connected to both faces."""
    min: float
    """Over the reached cells of the far face, as are `mean` and `std`. They are NaN if nothing percolates."""
    mean: float
    std: float
    values: NDArray[np.float64]
    """Each cell of the far face, in the face's shape, with infinity where it is unreached."""
    profile: NDArray[np.float64]
    """The mean over the reached cells at each depth. It is NaN where there is none, and at depth 0."""
