"""Arrays that are read in slabs."""

import numpy as np
import pytest
from dungeon_bfs import Grid
from numpy.typing import NDArray


class Store:
    """As an HDF5 or Zarr array, but it cannot be read whole."""

    def __init__(self, values: NDArray[np.generic], fails_at: int = -1) -> None:
        self.values = values
        self.shape = values.shape
        self.dtype = values.dtype
        self.fails_at = fails_at
        self.slabs = 0

    def __getitem__(self, rows: slice) -> NDArray[np.generic]:
        self.slabs += 1
        if self.slabs == self.fails_at:
            raise KeyError("a chunk is lost")
        return self.values[rows]


@pytest.mark.parametrize("shape", [(91, 80, 77), (701, 803)])
def test_a_store_gives_the_same_grid_as_its_array(shape: tuple[int, ...]) -> None:
    values = np.asfortranarray(np.random.default_rng(1).integers(0, 5, shape).astype(">f8"))
    stores = {"mask": Store(values), "weights": Store(values), "image": Store(values)}
    found = Grid(**stores).field("west", limit=20)
    np.testing.assert_array_equal(found, Grid(values, weights=values, image=values).field("west", limit=20))
    assert all(store.slabs > 1 for store in stores.values())


def test_a_faulty_store_raises_its_own_error() -> None:
    costs = np.ones((91, 80, 77))
    costs[-1, -1, -1] = 2
    with pytest.raises(ValueError, match="weights="):
        Grid(Store(costs))
    with pytest.raises(KeyError, match="a chunk is lost"):
        Grid(Store(costs, fails_at=2))


class ChunkedStore(Store):
    """Counts how often each chunk is decoded."""

    def __init__(self, values: NDArray[np.generic], chunks: tuple[int, ...]) -> None:
        super().__init__(values)
        self.chunks = chunks
        chunk_indices = [
            indices // size for indices, size in zip(np.indices(self.shape), chunks, strict=True)
        ]
        self.chunk_ids = np.ravel_multi_index(chunk_indices, self.shape)
        self.decoded_ids = []

    def __getitem__(self, index: slice | tuple[slice, ...]) -> NDArray[np.generic]:
        self.decoded_ids.extend(np.unique(self.chunk_ids[index]))
        return super().__getitem__(index)


@pytest.mark.parametrize(
    ("shape", "chunks"),
    [
        ((100, 110, 120), (30, 30, 30)),
        ((100, 110, 120), (100, 7, 120)),
        ((100, 110, 120), (100, 110, 7)),
        ((1, 1100, 1200), (1, 64, 64)),
        ((1100, 1200), (1100, 50)),
    ],
)
def test_each_chunk_is_decoded_once(shape: tuple[int, ...], chunks: tuple[int, ...]) -> None:
    values = np.random.default_rng(1).integers(0, 5, shape).astype(float)
    stores = {name: ChunkedStore(values, chunks) for name in ("mask", "weights", "image")}
    expected = Grid(values, weights=values, image=values).field("west", limit=20)
    np.testing.assert_array_equal(Grid(**stores).field("west", limit=20), expected)
    for store in stores.values():
        assert store.slabs > 1
        assert sorted(store.decoded_ids) == np.unique(store.chunk_ids).tolist()


class LazyArray(Store):
    """As a dask array: a slice is lazy too, and converting it drops the mask."""

    def __getitem__(self, index: slice) -> "LazyArray":
        return LazyArray(self.values[index])

    def __array__(self, dtype: object = None, copy: object = None) -> NDArray[np.generic]:
        return np.asarray(self.values)

    def compute(self) -> NDArray[np.generic]:
        return self.values


class MaskedVariable(Store):
    """As a netCDF variable."""

    def __array__(self, dtype: object = None, copy: object = None) -> NDArray[np.generic]:
        return self.values


@pytest.mark.parametrize("store_type", [LazyArray, MaskedVariable])
@pytest.mark.parametrize("side", [4, 800])
def test_masked_values_in_a_store_are_refused(store_type: type[Store], side: int) -> None:
    values = np.ma.masked_array(np.ones((side, side)), mask=False)
    assert Grid(weights=store_type(values)).distance((0, 0), (0, 3)) == 3
    values[-1, -1] = np.ma.masked
    with pytest.raises(ValueError, match="masked values"):
        Grid(weights=store_type(values))
