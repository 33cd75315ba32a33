"""The class that every search begins with."""

from __future__ import annotations

import math
import operator
import os
import sys
from collections.abc import Iterable, Sequence
from typing import Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._arguments import Place, Shape, as_array, as_cells, as_places, as_volume
from ._native import Searcher
from ._results import Tortuosity, Tree, as_route
from ._stored import as_native, as_values

# `distances` hands over this many pairs at once, which bounds its memory.
PAIRS_AT_ONCE = 1 << 16


def silence_mesa() -> None:
    """Without a display, Mesa's layer for ordering devices prints an error that means nothing."""
    wanted_by = ("XDG_RUNTIME_DIR", "DISPLAY", "MESA_VK_DEVICE_SELECT", "DRI_PRIME")
    if sys.platform == "linux" and not any(name in os.environ for name in wanted_by):
        os.environ.setdefault("NODEVICE_SELECT", "1")


def as_limit(limit: float | None) -> float:
    return math.inf if limit is None else float(limit)


def prepare_output(out: NDArray[np.floating] | None, shape: Shape, dtype: DTypeLike) -> NDArray[np.floating]:
    """Returns `out` if a result of this shape and dtype can be written into it, or a new array for None."""
    if out is None:
        return np.empty(shape, dtype)
    expected = f"out must be a writable, aligned, C-contiguous {np.dtype(dtype)} array of shape {shape}"
    if not isinstance(out, np.ndarray) or isinstance(out, np.ma.MaskedArray):
        raise ValueError(f"{expected}, found {type(out).__name__}")
    if out.shape != shape or out.dtype != dtype:
        raise ValueError(f"{expected}, found {out.dtype} of shape {out.shape}")
    if not (out.flags.writeable and out.flags.aligned and out.flags.c_contiguous):
        raise ValueError(f"{expected}, found one that is read-only, unaligned or strided")
    return out


def copy_if_overlapping(place: Place, output: NDArray[np.floating]) -> Place:
    return place.copy() if isinstance(place, np.ndarray) and np.may_share_memory(place, output) else place


class Grid:
    """Open cells and rock, and what the moves between them cost.

    A move costs its length times the mean of its two cells' weights, plus `contrast` times the difference
    of their values in the image. Every cost is within one part in 100,000 of the exact one, or at any angle
    of its legs' length. A grid keeps no reference to its arrays, never changes, can be pickled, and may be
    searched from several threads. Searches release the GIL, and on the main thread Ctrl-C stops them.

    A *place* is a cell, an `(N, ndim)` array of cells, a mask or labels of the grid's shape, or a face:
    "top" and "bottom" (3D only), "north", "south", "west" or "east". Each pair is the first and the last
    index of an axis. A search goes from the nearest cell of one place to the nearest of another, and with
    `limit` no farther than that cost, which is included.

    Args:
        mask: A 2D or 3D array of booleans or numbers, open where it is neither 0 nor NaN. With weights or an
            image it may be left out. An HDF5, Zarr or dask array is read in slabs, as are such weights and
            images.
        connectivity: Moves go across faces (6), edges too (18) or corners too (26); in 2D, 4 or 8. With
            "any", a route is straight legs at any angle. The default is 6, but `tortuosity` has its own.
        spacing: A cell's size along each axis, or one number for all.
        weights: An array of the mask's shape. 0 is allowed, and infinity and NaN are rock.
        image: An array of the mask's shape, of any sign. Infinity and NaN are rock.
        contrast: What a difference of 1 in the image costs.
        metric: A move's length is the straight distance between two centres ("euclidean") or 1 ("steps").
        corner_cutting: If false, a diagonal move needs every cell of the box that it crosses to be open.
        radius: The body that moves is a ball of this radius. A cell has room for it if its `clearance` is at
            least that. The others are rock, and no move cuts a corner.
        border: If "closed", the ball stays inside the grid, except across a face that is a start or an exit,
            and along an axis of length 1. If "open", only its centre does.
        snap: A start or an exit cell that is rock, or has no room, moves to a cell with room within this
            distance: the nearest that is connected to the other end. An open cell moves only to one that it
            sees.
        device: "cpu"; "gpu", which raises `GpuError` if it fails; or "auto", which warns and uses the CPU.
        method: "wavefronts" never heads for the exit, and "guided" does where it can. Only the CPU does
            that, so under `device="auto"` it takes batches of pairs. Except at any angle, all give the
            same distances.
        threads: The most threads that the CPU searches on; by default one for each core.
        check: Solve everything again with the plain reference search, and raise `CheckError` if it differs.

    Raises:
        ValueError: For a bad argument, such as a negative weight or, in a search, a cell in rock.
        IndexError: In a search, for a cell outside the grid. Negative coordinates are outside.
        MemoryError: If a block of memory cannot be had.
    """

    def __init__(
        self,
        mask: ArrayLike | None = None,
        *,
        connectivity: int | Literal["any"] | None = None,
        spacing: float | Sequence[float] | NDArray[np.number] = 1.0,
        weights: ArrayLike | None = None,
        image: ArrayLike | None = None,
        contrast: float = 1.0,
        metric: Literal["euclidean", "steps"] = "euclidean",
        corner_cutting: bool = True,
        radius: float | None = None,
        border: Literal["closed", "open"] = "closed",
        snap: float = 0.0,
        device: Literal["cpu", "gpu", "auto"] = "cpu",
        method: Literal["auto", "wavefronts", "guided"] = "auto",
        threads: int | None = None,
        check: bool = False,
    ) -> None:
        values = None if weights is None else as_values(weights, "the weights")
        greys = None if image is None else as_values(image, "the image")
        ground = greys if values is None else values
        if mask is not None:
            cells = as_values(mask, "the mask")
        elif ground is not None:
            cells = np.broadcast_to(True, ground.shape)
        else:
            raise ValueError("a grid needs a mask, weights= or image=")
        dimensions = len(cells.shape)
        if dimensions not in (2, 3) or 0 in cells.shape:
            raise ValueError(f"the mask must be 2D or 3D and not empty, found the shape {cells.shape}")
        if values is not None and values.shape != cells.shape:
            raise ValueError(f"the weights have the shape {values.shape}, but the mask has {cells.shape}")
        if greys is not None and greys.shape != cells.shape:
            raise ValueError(f"the image has the shape {greys.shape}, but the mask has {cells.shape}")
        if method not in ("auto", "wavefronts", "guided"):
            raise ValueError(f"method must be 'auto', 'wavefronts' or 'guided', found {method!r}")
        is_flat = dimensions == 2 or cells.shape[0] == 1
        if connectivity not in (None, "any", 6, 18, 26, *((4, 8) if is_flat else ())):
            raise ValueError(
                f"connectivity must be 6, 18, 26 or 'any', or in 2D 4 or 8; found {connectivity!r}"
            )
        if metric not in ("euclidean", "steps"):
            raise ValueError(f"metric must be 'euclidean' or 'steps', found {metric!r}")
        if border not in ("closed", "open"):
            raise ValueError(f"border must be 'closed' or 'open', found {border!r}")
        if device not in ("cpu", "gpu", "auto"):
            raise ValueError(f"device must be 'cpu', 'gpu' or 'auto', found {device!r}")
        if threads is not None and operator.index(threads) < 1:
            raise ValueError(f"threads must be 1 or more, found {threads}")
        given_sizes = np.asarray(spacing, float)
        if given_sizes.shape not in ((), (dimensions,)):
            raise ValueError(f"spacing must be one number or {dimensions}, found {spacing!r}")
        sizes = given_sizes.tolist() if given_sizes.ndim else [float(given_sizes)] * dimensions
        if device != "cpu":
            silence_mesa()

        rules = {
            "connectivity": "any" if connectivity == "any" else str(int(connectivity or 6)),
            "spacing": (sizes[:1] + sizes)[-3:],
            "counts_steps": metric == "steps",
            "cuts_corners": bool(corner_cutting),
            "contrast": float(contrast),
            "method": method,
            "radius": None if radius is None else float(radius),
            "opens_border": border == "open",
            "snap": float(snap),
        }
        options: dict[str, object] = {"device": device, "threads": threads, "check": bool(check)}
        self._shape: Shape = cells.shape
        self._has_weights, self._has_image = values is not None, greys is not None
        self._keywords: dict[str, Any] = {
            "connectivity": connectivity,
            "spacing": sizes,
            "contrast": contrast,
            "metric": metric,
            "corner_cutting": corner_cutting,
            "radius": radius,
            "border": border,
            "snap": snap,
            "method": method,
            **options,
        }
        self._searcher = Searcher(
            as_native(cells, is_lone_mask=ground is None),
            None if values is None else as_native(values),
            None if greys is None else as_native(greys),
            rules,
            options,
        )

    @property
    def shape(self) -> Shape:
        """The mask's shape."""
        return self._shape

    @property
    def methods(self) -> dict[str, int]:
        """How many answers each search has given so far, such as `{"detours": 40, "wavefronts": 2}`."""
        return dict(self._searcher.methods())

    def __repr__(self) -> str:
        return f"<dungeon_bfs.Grid of shape {self._shape}>"

    def __getstate__(self) -> dict[str, Any]:
        mask = np.zeros(self._shape, bool)
        weights = np.full(mask.size, np.inf, np.float32) if self._has_weights else None
        image = np.full(mask.size, np.nan) if self._has_image else None
        self._searcher.fill_arrays(mask.ravel(), weights, image)
        values = {"weights": weights, "image": image}
        arrays = {name: array.reshape(self._shape) for name, array in values.items() if array is not None}
        return {"shape": self._shape, "bits": np.packbits(mask), "keywords": self._keywords | arrays}

    def __setstate__(self, state: dict[str, Any]) -> None:
        mask = np.unpackbits(state["bits"], count=math.prod(state["shape"])).reshape(state["shape"])
        Grid.__init__(self, mask.view(bool), **state["keywords"])

    def distance(self, start: Place, exit: Place, *, limit: float | None = None) -> float:
        """The cost of the cheapest route, or infinity if there is none within the limit."""
        return self._searcher.distance(
            as_places(start, self._shape), as_places(exit, self._shape), as_limit(limit)
        )

    def distances(
        self, starts: ArrayLike, exits: ArrayLike, *, limit: float | None = None
    ) -> NDArray[np.float64]:
        """The distance for each pair of rows of two `(N, ndim)` arrays. Either may also be one cell.

        Pairs that share a start or an exit share one search, where that is cheaper.
        """
        here, there = as_cells(starts, self._shape), as_cells(exits, self._shape)
        if len(here) != len(there) and 1 not in (len(here), len(there)):
            raise ValueError(f"there are {len(here)} starts, but {len(there)} exits")
        here, there = np.broadcast_arrays(here, there)
        costs = np.empty(len(here))
        for first in range(0, len(costs), PAIRS_AT_ONCE):
            part = slice(first, first + PAIRS_AT_ONCE)
            costs[part] = self._searcher.distances(
                here[part].copy(), there[part].copy(), as_limit(limit), first
            )
        return costs

    def pairwise(
        self, points: ArrayLike, others: ArrayLike | None = None, *, limit: float | None = None
    ) -> NDArray[np.float64]:
        """The distances between all rows of an `(N, ndim)` array, as a symmetric `(N, N)` array.

        With `others`, an `(M, ndim)` array, it is the `(N, M)` array from each point to each of those.
        """
        cells = as_cells(points, self._shape)[:, 3 - len(self._shape) :]
        if others is not None:
            return self._measure_rectangle(
                cells, as_cells(others, self._shape)[:, 3 - len(self._shape) :], limit
            )
        self._searcher.validate_cells(as_cells(cells, self._shape), as_limit(limit), "")
        costs = np.zeros((len(cells), len(cells)))
        rows_at_once = max(1, PAIRS_AT_ONCE // max(1, len(cells)))
        numbers = np.arange(len(cells))
        for first in range(0, len(cells), rows_at_once):
            rows, columns = np.nonzero(numbers[first : first + rows_at_once, np.newaxis] < numbers)
            rows += first
            costs[rows, columns] = self.distances(cells[rows], cells[columns], limit=limit)
            costs[columns, rows] = costs[rows, columns]
        return costs

    def _measure_rectangle(
        self, points: NDArray[np.uintp], others: NDArray[np.uintp], limit: float | None
    ) -> NDArray[np.float64]:
        for name, cells in (("points: ", points), ("others: ", others)):
            self._searcher.validate_cells(as_cells(cells, self._shape), as_limit(limit), name)
        # Each cell of the shorter list gets at most one shared search.
        is_transposed = len(others) < len(points)
        origins, ends = (others, points) if is_transposed else (points, others)
        costs = np.empty((len(origins), len(ends)))
        rows_at_once = max(1, PAIRS_AT_ONCE // max(1, len(ends)))
        for first in range(0, len(origins), rows_at_once):
            part = origins[first : first + rows_at_once]
            pair = [np.repeat(part, len(ends), axis=0), np.tile(ends, (len(part), 1))]
            starts, exits = reversed(pair) if is_transposed else pair
            costs[first : first + len(part)].flat[:] = self.distances(starts, exits, limit=limit)
        return np.ascontiguousarray(costs.T) if is_transposed else costs

    def tree(self, starts: Place, limit: float | None = None) -> Tree:
        """Searches once from a place. The tree then gives the route and the distance to any cell."""
        has_directions = self._keywords["connectivity"] != "any"
        search = self._searcher.tree(as_places(starts, self._shape), as_limit(limit), has_directions)
        return Tree(search, self._shape)

    def clearance(self) -> NDArray[np.float32]:
        """The distance from each cell's centre to the nearest point of any rock's cube, by the spacing.

        It is 0 in rock. The grid's border plays no part, so without rock it is infinite.
        """
        values = np.empty(self._shape, np.float32)
        self._searcher.clearance(values.ravel())
        return values

    def widest(self, start: Place, exit: Place, *, limit: float | None = None) -> float:
        """The greatest radius of a body that gets from the start to the exit, or 0 if none does.

        The grid's `border` counts, and its own radius does not. Between two faces of a scan, this is the
        critical pore radius.
        """
        return self._searcher.widest(
            as_places(start, self._shape), as_places(exit, self._shape), as_limit(limit)
        )

    def tortuosity(self, axis: int, *, outside: ArrayLike | None = None) -> Tortuosity:
        """Porosity and geodesic tortuosity from the first index of an axis to the last.

        Unless the grid was given a connectivity, routes go at any angle. With weights, an image or steps
        it needs one, and the figures are costs over the straight distance, not ratios of lengths.

        Args:
            axis: The axis to cross.
            outside: A mask of what lies around the sample. It is rock, and does not count toward porosity.
        """
        dimensions = len(self._shape)
        if not -dimensions <= operator.index(axis) < dimensions or self._shape[axis] < 2:
            raise ValueError(f"a grid of shape {self._shape} cannot be crossed along axis {axis}")
        axis %= dimensions
        around = None if outside is None else as_array(outside, "the outside")
        if around is not None and around.shape != self._shape:
            raise ValueError(f"the outside has the shape {around.shape}, but the mask has {self._shape}")
        has_costs = self._has_weights or self._has_image or self._keywords["metric"] == "steps"
        has_moves = self._keywords["connectivity"] is not None
        if has_costs and not has_moves:
            raise ValueError(
                "with weights, an image or steps, tortuosity depends on the moves; "
                "name them, as with connectivity=26, corner_cutting=False"
            )
        found = self._searcher.tortuosity(
            axis + 3 - dimensions,
            not has_moves,
            None if around is None else as_volume(around),
        )
        values = np.full(self._shape[:axis] + self._shape[axis + 1 :], np.inf)
        cells = found["cells"].reshape(-1, 3)[:, 3 - dimensions :]
        values[tuple(np.delete(cells, axis, axis=1).T)] = found["values"]
        least, mean, deviation = np.array([found["min"], found["mean"], found["std"]], float).tolist()
        profile = np.array(found["profile"], float)
        return Tortuosity(
            found["porosity"], found["percolating_porosity"], least, mean, deviation, values, profile
        )

    def route(self, start: Place, exit: Place, *, limit: float | None = None) -> NDArray[np.intp] | None:
        """The cells of a cheapest route as an `(N, ndim)` array with both ends, or None.

        At any angle, they are its waypoints.
        """
        cells = self._searcher.route(
            as_places(start, self._shape), as_places(exit, self._shape), as_limit(limit)
        )
        return as_route(cells, self._shape)

    @overload
    def field(
        self,
        start: Place,
        *,
        limit: float | None = None,
        dtype: DTypeLike = np.float32,
        nearest: Literal[False] = False,
        out: NDArray[np.floating] | None = None,
    ) -> NDArray[np.floating]: ...

    @overload
    def field(
        self,
        start: Place,
        *,
        limit: float | None = None,
        dtype: DTypeLike = np.float32,
        nearest: Literal[True],
        out: NDArray[np.floating] | None = None,
    ) -> tuple[NDArray[np.floating], NDArray[np.int32]]: ...

    @overload
    def field(
        self,
        start: Place,
        *,
        limit: float | None = None,
        dtype: DTypeLike = np.float32,
        nearest: bool,
        out: NDArray[np.floating] | None = None,
    ) -> NDArray[np.floating] | tuple[NDArray[np.floating], NDArray[np.int32]]: ...

    def field(
        self,
        start: Place,
        *,
        limit: float | None = None,
        dtype: DTypeLike = np.float32,
        nearest: bool = False,
        out: NDArray[np.floating] | None = None,
    ) -> NDArray[np.floating] | tuple[NDArray[np.floating], NDArray[np.int32]]:
        """The cost to every cell, in the mask's shape, with infinity for rock and unreached cells.

        Args:
            start: The place that costs are measured from.
            limit: Cells that cost more are left unreached.
            dtype: float32 or float64. The values have the same digits in both.
            nearest: Also return each cell's nearest start, with 0 for none: the start's value in an array
                of labels, or else its number from 1.
            out: A C-contiguous array of the mask's shape and of `dtype`, which is filled and returned.
        """
        if np.dtype(dtype) not in (np.float32, np.float64):
            raise ValueError(f"dtype must be float32 or float64, found {np.dtype(dtype)}")
        costs = prepare_output(out, self._shape, dtype)
        places = as_places(copy_if_overlapping(start, costs), self._shape)
        values = np.asarray(costs).ravel()
        if costs.dtype == np.float32 and not nearest:
            self._searcher.fields([places], as_limit(limit), values)
            return costs
        labels = np.empty(self._shape, np.int32) if nearest else None
        self._searcher.field(places, as_limit(limit), values, None if labels is None else labels.ravel())
        return costs if labels is None else (costs, labels)

    def fields(
        self,
        places: Iterable[Place],
        *,
        limit: float | None = None,
        out: NDArray[np.float32] | None = None,
    ) -> NDArray[np.floating]:
        """A `field` for each place, as a float32 array of shape `(N, *shape)`.

        The searches run side by side: one on each core, or together in the GPU's dispatches.

        Args:
            places: Such as an `(N, ndim)` array of cells, `(N, *shape)` masks, or a list of any places.
            limit: Cells that cost more are left unreached.
            out: A C-contiguous float32 array of the result's shape, which is filled and returned.
        """
        if isinstance(places, str):
            raise ValueError(f"places must be a sequence of places, such as [{places!r}]")
        places = list(places)
        costs = prepare_output(out, (len(places), *self._shape), np.float32)
        starts = []
        for index, place in enumerate(places):
            try:
                starts.append(as_places(copy_if_overlapping(place, costs), self._shape))
            except (ValueError, IndexError) as error:
                raise type(error)(f"place {index}: {error}") from None
        self._searcher.fields(starts, as_limit(limit), costs.ravel())
        return costs
