"""Batches of fields, `out=` and rectangular matrices."""

import numpy as np
import pytest
from dungeon_bfs import Grid
from skimage.graph import MCP_Geometric

RANDOM = np.random.default_rng(5)
MASK = RANDOM.random((11, 14, 17)) < 0.75
WEIGHTS = RANDOM.uniform(0.5, 9, MASK.shape)
CELLS = RANDOM.permutation(np.argwhere(MASK))


def create_grid(device, is_weighted, **keywords):
    rules = {"weights": WEIGHTS, "connectivity": 26} if is_weighted else {}
    return Grid(MASK, device=device, method="wavefronts", **rules, **keywords)


def compute_field(cell, is_weighted):
    costs = np.where(MASK, WEIGHTS if is_weighted else 1, np.inf)
    return MCP_Geometric(costs, fully_connected=is_weighted).find_costs([cell])[0]


@pytest.mark.parametrize("device", ["cpu", "gpu"])
@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("check", [False, True])
def test_fields_agree_with_scikit_image(device, is_weighted, check):
    grid = create_grid(device, is_weighted, check=check)
    expected = np.array([compute_field(cell, is_weighted) for cell in CELLS[:20]])
    fields = grid.fields(CELLS[:20])
    assert fields.dtype == np.float32
    np.testing.assert_allclose(fields, expected, rtol=1e-5)
    assert grid.fields(CELLS[:20], limit=7.25, out=fields) is fields
    np.testing.assert_allclose(fields, np.where(expected <= 7.25, expected, np.inf), rtol=1e-5)


def test_fields_take_every_kind_of_place():
    grid = Grid(MASK)
    places = ["top", tuple(CELLS[0]), CELLS[:3], MASK & (WEIGHTS > 8.9)]
    np.testing.assert_array_equal(grid.fields(places), [grid.field(place, dtype=float) for place in places])
    assert grid.fields([]).shape == (0, *MASK.shape)
    assert Grid(np.ones((2, 3))).fields(np.eye(6, dtype=bool).reshape(6, 2, 3)).shape == (6, 2, 3)
    with pytest.raises(IndexError, match="place 1: "):
        grid.fields([CELLS[0], (99, 0, 0)])
    with pytest.raises(ValueError, match="sequence of places"):
        grid.fields("top")
    with pytest.raises(ValueError, match="place 1: "):
        grid.fields([CELLS[0], np.argwhere(~MASK)[0]])


@pytest.mark.parametrize(
    "out",
    [
        np.zeros((2, *MASK.shape)),
        np.zeros((2, *MASK.shape), ">f4"),
        np.zeros((3, *MASK.shape), np.float32),
        np.zeros((2, *MASK.shape), np.float32, order="F"),
        np.broadcast_to(np.float32(0), (2, *MASK.shape)),
        np.frombuffer(bytes(8 * MASK.size), np.float32).reshape(2, *MASK.shape),
        [],
    ],
)
def test_a_wrong_out_is_refused_before_any_search(out):
    grid = Grid(MASK)
    with pytest.raises(ValueError, match="out must be"):
        grid.fields(CELLS[:2], out=out)
    assert grid.methods == {}


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_field_fills_out(dtype):
    out = np.zeros(MASK.shape, dtype)
    assert Grid(MASK).field(CELLS[0], dtype=dtype, out=out) is out
    np.testing.assert_array_equal(out, compute_field(CELLS[0], False))


def test_out_may_be_the_starts():
    seeds = np.array([[[1, 0, 0]], [[0, 1, 0]]], np.float32)
    grid = Grid(np.ones((1, 3)))
    first = seeds[0].copy()
    assert grid.field(first, out=first).tolist() == [[0, 1, 2]]
    assert grid.fields(seeds, out=seeds).tolist() == [[[0, 1, 2]], [[1, 0, 1]]]


@pytest.mark.parametrize("device", ["cpu", "gpu"])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_pairwise_with_others_is_a_rectangle(device, is_weighted):
    grid = create_grid(device, is_weighted)
    few, many = CELLS[:6], CELLS[4:90]
    expected = np.array([compute_field(cell, is_weighted)[tuple(many.T)] for cell in few])
    np.testing.assert_allclose(grid.pairwise(few, many), expected, rtol=1e-5)
    assert sum(grid.methods.values()) == expected.size
    np.testing.assert_allclose(grid.pairwise(many, few), expected.T, rtol=1e-5)
    assert grid.pairwise(few, many[:0]).shape == (6, 0)
    with pytest.raises(ValueError, match="others: row 1"):
        grid.pairwise(few, [few[0], np.argwhere(~MASK)[0]])
