"""Routes at any angle, and the tortuosity that they give."""

import numpy as np
import pytest
from dungeon_bfs import Grid


def test_routes_at_any_angle_are_waypoints() -> None:
    mask = np.ones((30, 41), bool)
    mask[:15, 20] = False
    grid = Grid(mask, connectivity="any", check=True)
    tree = grid.tree((0, 0))
    for route in (grid.route((0, 0), (0, 40)), tree.route((0, 40))):
        np.testing.assert_array_equal(route, [(0, 0), (15, 20), (0, 40)])
    assert grid.distance((0, 0), (0, 40)) == tree.field[0, 40] == 50 and tree.method == "theta-star"
    with pytest.raises(ValueError, match="no directions"):
        _ = tree.directions
    with pytest.raises(ValueError, match="any angle"):
        Grid(weights=np.ones((2, 2)), connectivity="any")


def test_tortuosity_is_a_true_length_and_leaves_out_what_is_outside() -> None:
    mask = np.ones((5, 5), bool)
    mask[0, 1:] = False
    figures = Grid(mask).tortuosity(0, outside=np.broadcast_to(np.arange(5) == 4, (5, 5)))
    np.testing.assert_allclose(figures.values, [*np.hypot(4, range(4)) / 4, np.inf], rtol=1e-6)
    assert figures.porosity == pytest.approx(17 / 20)
    with pytest.raises(ValueError, match="connectivity=26"):
        Grid(np.eye(3), weights=np.ones((3, 3))).tortuosity(0)
