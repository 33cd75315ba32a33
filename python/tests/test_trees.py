"""Many answers from one search, costs from an image, methods and tortuosity, on both devices."""

from typing import Literal

import numpy as np
import pytest
from dungeon_bfs import Grid
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra

Device = Literal["cpu", "gpu"]
pytestmark = pytest.mark.parametrize("device", ["cpu", "gpu"])


@pytest.mark.parametrize(("shape", "connectivity"), [((20, 31), 4), ((20, 31), 8), ((7, 12, 15), 26)])
def test_a_tree_agrees_with_single_searches(
    device: Device, shape: tuple[int, ...], connectivity: int
) -> None:
    random = np.random.default_rng(connectivity)
    mask = random.random(shape) < 0.65
    weights = None if connectivity == 4 else random.uniform(1, 9, shape)
    grid = Grid(mask, connectivity=connectivity, weights=weights, device=device, check=True)
    cells = random.permutation(np.argwhere(mask))
    tree = grid.tree(cells[:2])
    np.testing.assert_allclose(tree.field, grid.field(cells[:2]), rtol=2e-5)
    np.testing.assert_array_equal(tree.directions == 255, np.isinf(tree.field))
    assert tree.field[tree.farthest] == tree.field[np.isfinite(tree.field)].max()
    for cell in cells[:12]:
        assert tree.distance(cell) == pytest.approx(grid.distance(cells[:2], cell), rel=2e-5)
        route = tree.route(cell)
        assert (route is None) == np.isinf(tree.distance(cell))
        if route is not None:
            along = np.ones(len(route)) if weights is None else weights[tuple(route.T)]
            cost = np.linalg.norm(np.diff(route, axis=0), axis=1) @ (along[1:] + along[:-1]) / 2
            assert cost == pytest.approx(tree.distance(cell), rel=2e-5) and (route[-1] == cell).all()
    with pytest.raises(ValueError, match="in rock"):
        tree.route(np.argwhere(~mask)[0])

    distances = grid.pairwise(cells[:9])
    fields = np.array([grid.field(cell)[tuple(cells[:9].T)] for cell in cells[:9]])
    np.testing.assert_allclose(distances, fields, rtol=2e-5)
    np.testing.assert_array_equal(distances, distances.T)


def test_routes_among_ties_have_no_needless_moves(device: Device) -> None:
    mask = np.ones((40, 40), bool)
    mask[:30, 20] = False
    free = Grid(mask, connectivity=8, weights=np.zeros(mask.shape), device=device, check=True)
    fewest = Grid(mask, connectivity=8, metric="steps").distance((5, 10), (8, 33))
    for route in (free.route((5, 10), (8, 33)), free.tree((5, 10)).route((8, 33))):
        assert route is not None and len(route) == fewest + 1
    even = Grid(mask, connectivity=8, weights=np.full(mask.shape, 2), metric="steps", device=device)
    for route in (even.route((33, 3), (33, 37)), even.tree((33, 3)).route((33, 37))):
        assert route is not None and (route[:, 0] == 33).all()


def test_an_image_agrees_with_scipy(device: Device) -> None:
    image = np.random.default_rng(1).normal(-1000, 30, (9, 11))
    numbers = np.arange(image.size).reshape(image.shape)
    here = np.r_[numbers[1:].ravel(), numbers[:, 1:].ravel()]
    there = np.r_[numbers[:-1].ravel(), numbers[:, :-1].ravel()]
    costs = 1 + 0.5 * abs(image.flat[here] - image.flat[there])
    expected = dijkstra(coo_array((costs, (here, there)), (image.size,) * 2), directed=False, indices=0)
    field = Grid(np.ones(image.shape), image=image, contrast=0.5, device=device).field((0, 0))
    np.testing.assert_allclose(field.ravel(), expected, rtol=1e-5)


def test_a_method_is_heeded_and_named(device: Device) -> None:
    for method, named in (
        ("wavefronts", "wavefronts"),
        ("guided", "detours" if device == "cpu" else "wavefronts"),
    ):
        grid = Grid(np.ones((20, 20, 20)), device=device, method=method)
        assert grid.distance((0, 0, 0), (19, 19, 19)) == 57 and grid.methods == {named: 1}


def test_tortuosity_of_a_bent_channel(device: Device) -> None:
    mask = np.array([[1, 0, 0, 0, 1], [0, 1, 0, 0, 0], [0, 1, 1, 0, 0]])
    grid = Grid(mask, connectivity=8, spacing=(4, 3), device=device)
    down = grid.tortuosity(0)
    assert (down.porosity, down.percolating_porosity) == pytest.approx((5 / 15, 4 / 15))
    assert (down.min, down.mean, down.std) == pytest.approx((1.125, 1.1875, 0.0625), rel=1e-4)
    np.testing.assert_allclose(down.values, [np.inf, 1.125, 1.25, np.inf, np.inf], rtol=1e-5)
    np.testing.assert_allclose(down.profile, [np.nan, 1.25, 1.1875], rtol=1e-5)
    assert np.isnan(grid.tortuosity(-1).mean)
    with pytest.raises(ValueError, match="axis 2"):
        grid.tortuosity(2)


def test_doubtful_cells_are_named(device: Device) -> None:
    seeds = np.zeros((5, 5), bool)
    seeds[0, 1] = seeds[2, 3] = True
    grid = Grid(~np.eye(5, dtype=bool), device=device)
    with pytest.raises(ValueError, match="np.argwhere"):
        grid.field(np.nonzero(seeds))
    seeds[4, 0] = True
    with pytest.raises(ValueError, match="np.argwhere"):
        grid.field(np.nonzero(seeds))
    with pytest.raises(ValueError, match="row 1: .* in rock"):
        grid.distances((0, 1), [(0, 2), (3, 3)])
    with pytest.raises(IndexError, match="row 2: "):
        grid.pairwise([(0, 1), (0, 2), (0, 5)])
