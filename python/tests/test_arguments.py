"""Arrays in every form, and what bad arguments raise."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest
from dungeon_bfs import Grid

VALUES = np.random.default_rng(1).integers(0, 5, (6, 9, 11))


def inside_records(array: np.ndarray) -> np.ndarray:
    records = np.zeros(array.shape, [("pad", "u1"), ("value", array.dtype)])
    records["value"] = array
    return records["value"]


def stored_as(*axes: int) -> Callable[[np.ndarray], np.ndarray]:
    return lambda array: array.transpose(axes).copy().transpose(np.argsort(axes))


LAYOUTS = [
    *(stored_as(*axes) for axes in [(0, 2, 1), (1, 0, 2), (1, 2, 0), (2, 0, 1), (2, 1, 0)]),
    lambda array: array[::-1, :, ::-1].copy()[::-1, :, ::-1],
    lambda array: array.repeat(2, 1).repeat(3, 2)[:, ::2, ::3],
    inside_records,
]


@pytest.mark.parametrize("dtype", ["u1", "i1", ">u2", "i4", ">i8", "u8", "f2", ">f4", "f8", "g"])
def test_any_type_order_and_strides_give_the_same_field(dtype: str) -> None:
    for part in (np.s_[:], np.s_[2]):
        expected = Grid(VALUES[part] > 0, weights=VALUES[part]).field(VALUES[part] == 4)
        assert np.isfinite(expected).sum() > (VALUES[part] == 4).sum()
        for layout in LAYOUTS:
            array = layout(VALUES.astype(dtype))[part]
            seeds = layout(VALUES == 4)[part]
            np.testing.assert_array_equal(Grid(array, weights=array).field(seeds), expected)


def test_memory_maps_and_broadcasts_are_read(tmp_path: Path) -> None:
    np.save(tmp_path / "values.npy", VALUES)
    mapped = np.load(tmp_path / "values.npy", mmap_mode="r")
    doubled = Grid(mapped, weights=np.broadcast_to(2, VALUES.shape)).field("top")
    np.testing.assert_allclose(doubled, 2 * Grid(VALUES).field("top"), rtol=1e-5)


@pytest.mark.skipif(np.finfo(np.longdouble).maxexp <= 1024, reason="long doubles are doubles here")
@pytest.mark.parametrize("value", ["1e400", "1e-400"])
def test_a_long_double_does_not_become_rock(value: str) -> None:
    values = np.full((2, 2), np.longdouble(value))
    with pytest.raises(ValueError, match="64-bit float"):
        Grid(values, weights=values)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: Grid(np.ones(4)), ValueError, "2D or 3D"),
        (lambda: Grid(np.ones((0, 4))), ValueError, "not empty"),
        (lambda: Grid([["a"]]), ValueError, "real numbers"),
        (lambda: Grid(np.ma.masked_equal(VALUES, 1)), ValueError, "masked"),
        (lambda: Grid(VALUES, connectivity=8), ValueError, "in 2D"),
        (lambda: Grid(VALUES, spacing=(1, 0, 1)), ValueError, "above 0"),
        (lambda: Grid(VALUES, spacing=(1, 1)), ValueError, "one number or 3"),
        (lambda: Grid(VALUES, device="cuda"), ValueError, "'auto'"),
        (lambda: Grid(VALUES, threads=0), ValueError, "threads"),
        (lambda: Grid(VALUES, weights=VALUES[0]), ValueError, "shape"),
        (lambda: Grid([[1, 1]], weights=[[1, -2]]), ValueError, "0,0,1 has the negative weight"),
        (lambda: Grid([[1, 1]], weights=[[3e38, 3e38]]), ValueError, "overflow"),
        (lambda: Grid([[1, 0]]).distance((0, 0), (0, 1)), ValueError, "rock"),
        (lambda: Grid([[1, 0]]).distance((0, 0), (0, 2)), IndexError, "outside"),
        (lambda: Grid([[1, 0]]).field((0, -1)), IndexError, "outside"),
        (lambda: Grid([[1, 0]]).field((0, 0.5)), ValueError, "whole"),
        (lambda: Grid([[1, 0]]).field("top"), ValueError, "north"),
        (lambda: Grid([[1, 0]]).field((0, 0), limit=-1), ValueError, "limit"),
        (lambda: Grid([[1, 0]]).field((0, 0), dtype=int), ValueError, "float32"),
        (lambda: Grid(VALUES).field(VALUES / 3, nearest=True), ValueError, "label"),
        (lambda: Grid(np.ones((3, 3))).distances([(0, 0)] * 2, [(1, 1)] * 3), ValueError, "2 starts"),
        (lambda: Grid([[1]], weights=[[1]]).field(np.ones((2, 3))), ValueError, "grid's shape"),
        (lambda: Grid(cube := np.broadcast_to(1, (10_000,) * 3), weights=cube), MemoryError, "memory"),
    ],
)
def test_bad_arguments_raise_the_usual_errors(
    call: Callable[[], object], error: type[Exception], words: str
) -> None:
    with pytest.raises(error, match=words):
        call()


def test_nan_is_rock_and_no_place() -> None:
    wall = np.array([[1, np.nan, 1], [1, 1, 1]])
    for grid in (Grid(wall), Grid(weights=wall), Grid(image=wall)):
        assert grid.distance((0, 0), (0, 2)) == 4
    seeds = np.array([[5, np.nan, np.nan], [np.nan, np.nan, np.nan]])
    field, labels = Grid(np.ones((2, 3))).field(seeds, nearest=True)
    assert field[1, 2] == 3 and (labels == 5).all()


def test_costs_are_no_mask() -> None:
    with pytest.raises(ValueError, match="weights="):
        Grid(VALUES + 1)
    with pytest.raises(ValueError, match="needs a mask"):
        Grid()
    np.testing.assert_array_equal(
        Grid(weights=VALUES + 1).field("top"), Grid(VALUES + 1, weights=VALUES + 1).field("top")
    )
