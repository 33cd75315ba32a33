"""Clearance, a radius, the widest way and snapping."""

import math
import pickle

import numpy as np
import pytest
from dungeon_bfs import Grid
from numpy.typing import NDArray


def room_with_a_door() -> NDArray[np.bool_]:
    mask = np.ones((9, 11), bool)
    mask[:3, 5] = mask[6:, 5] = False
    return mask


def test_clearance_is_the_distance_to_the_nearest_cube() -> None:
    mask = np.random.default_rng(1).random((6, 7, 8)) > 0.05
    spacing = (2.0, 0.5, 0.7)
    cells = np.argwhere(np.ones_like(mask))
    gaps = np.maximum(abs(cells[:, np.newaxis] - np.argwhere(~mask)) - 0.5, 0) * spacing
    found = Grid(mask, spacing=spacing, radius=1).clearance()
    assert found.dtype == np.float32
    np.testing.assert_allclose(found.ravel(), np.linalg.norm(gaps, axis=2).min(axis=1), rtol=1e-6)
    assert np.isinf(Grid(np.ones((2, 2))).clearance()).all()


def test_a_radius_closes_the_doors_that_are_too_narrow() -> None:
    mask = room_with_a_door()
    assert Grid(mask, spacing=0.1).widest("west", "east") == 0.15
    assert Grid(mask, radius=1.5, check=True).distance("west", "east") == 10
    assert Grid(mask, radius=1.6).distance("west", "east") == math.inf
    assert Grid(np.eye(2), connectivity=8).widest((0, 0), (1, 1)) == 0
    with pytest.raises(ValueError, match="no radius"):
        Grid(mask, radius=1).tortuosity(0)


def test_an_end_without_room_snaps_also_after_pickling() -> None:
    mask = room_with_a_door()
    with pytest.raises(ValueError, match="snap="):
        Grid(mask, radius=1).route((0, 4), (4, 10))
    grid = pickle.loads(pickle.dumps(Grid(mask, radius=1, snap=2, border="open")))
    assert grid.route((0, 4), (4, 10))[0].tolist() == [0, 3]
    assert grid.tree((4, 10)).distance((0, 4)) == 11
    np.testing.assert_array_equal(grid.clearance() > 0, mask)
    assert Grid(mask, snap=2).tortuosity(1).min == 1
    for keywords in ({"radius": -1}, {"radius": math.nan}, {"snap": -1}):
        with pytest.raises(ValueError, match="0 or more"):
            Grid(mask, **keywords)


def test_a_body_stays_inside_the_grid_except_across_its_faces() -> None:
    hall = np.ones((5, 9), bool)
    assert Grid(hall).widest("west", "east") == 2.5
    assert Grid(hall, border="open").widest("west", "east") == math.inf
    grid = Grid(hall, radius=2)
    assert grid.distance((2, 8), "east") == 0
    assert grid.tree("west").distance((2, 0)) == 0
    assert np.isfinite(grid.field("west")).sum() == 7
    with pytest.raises(ValueError, match='border="open"'):
        grid.distance("west", (2, 8))
    with pytest.raises(ValueError, match="border must be"):
        Grid(hall, border="rock")
    with pytest.raises(ValueError, match="needs an exit"):
        grid.widest("west", [])


def test_every_call_snaps_past_a_closed_pocket() -> None:
    grid = Grid([[1, 1, 1, 1, 0, 0, 1, 0]], snap=3)
    assert grid.distance((0, 0), (0, 5)) == grid.tree((0, 0)).distance((0, 5)) == 3
    assert grid.pairwise([(0, 0), (0, 5), (0, 6)]).tolist() == [[0, 3, math.inf], [3, 0, 0], [math.inf, 0, 0]]
    assert grid.field((0, 5))[0, 6] == 0
    assert grid.tree((0, 5)).distance((0, 0)) == math.inf
