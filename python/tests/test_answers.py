"""Answers on both devices, against scikit-image and SciPy."""

from typing import Literal

import numpy as np
import pytest
from dungeon_bfs import Grid
from scipy import ndimage
from skimage.graph import MCP_Geometric

Device = Literal["cpu", "gpu"]
pytestmark = pytest.mark.parametrize("device", ["cpu", "gpu"])


def oracle(
    mask: np.ndarray, weights: np.ndarray, rank: int, spacing: np.ndarray, starts: np.ndarray
) -> np.ndarray:
    offsets = np.argwhere(ndimage.generate_binary_structure(mask.ndim, rank)) - 1
    search = MCP_Geometric(
        np.where(mask, weights, np.inf), offsets[offsets.any(axis=1)], sampling=tuple(spacing)
    )
    return search.find_costs(starts)[0]


@pytest.mark.parametrize(
    ("shape", "connectivity", "rank"),
    [((30, 41), 4, 1), ((30, 41), 8, 2), ((9, 14, 17), 6, 1), ((9, 14, 17), 18, 2), ((9, 14, 17), 26, 3)],
)
@pytest.mark.parametrize("is_weighted", [False, True])
def test_every_search_agrees_with_scikit_image(
    device: Device, shape: tuple[int, ...], connectivity: int, rank: int, is_weighted: bool
) -> None:
    random = np.random.default_rng(connectivity)
    mask = random.random(shape) < 0.7
    weights = random.uniform(0.1, 30, shape) if is_weighted else np.ones(shape)
    spacing = random.uniform(0.5, 4, len(shape)) if is_weighted else np.ones(len(shape))
    grid = Grid(
        mask,
        connectivity=connectivity,
        spacing=spacing,
        weights=weights if is_weighted else None,
        device=device,
    )
    cells = random.permutation(np.argwhere(mask))
    seeds = cells[:3]
    exits = cells[3:13]
    fields = np.array([oracle(mask, weights, rank, spacing, seed[np.newaxis]) for seed in seeds])
    nearest = fields.min(axis=0)
    is_reached = np.isfinite(nearest)

    field, labels = grid.field(seeds, nearest=True)
    np.testing.assert_allclose(field, nearest, rtol=1e-5)
    np.testing.assert_array_equal(labels > 0, is_reached)
    by_label = np.take_along_axis(fields, labels[np.newaxis] - 1, axis=0)[0]
    np.testing.assert_allclose(by_label[is_reached], nearest[is_reached], rtol=2e-5)
    np.testing.assert_allclose(grid.distances(seeds[0], exits), fields[0][tuple(exits.T)], rtol=1e-5)
    assert grid.distance(seeds, "east") == pytest.approx(nearest[..., -1].min(), rel=1e-5)

    limit = np.median(nearest[is_reached]) * 1.003
    np.testing.assert_allclose(
        grid.field(seeds, limit=limit, dtype=float), np.where(nearest <= limit, nearest, np.inf), rtol=1e-5
    )
    farthest = np.unravel_index(np.where(is_reached, nearest, 0).argmax(), shape)
    assert grid.route(seeds, farthest, limit=limit) is None
    route = grid.route(seeds, farthest)
    assert route is not None and tuple(route[-1]) == farthest and mask[tuple(route.T)].all()
    along = weights[tuple(route.T)]
    lengths = np.linalg.norm(np.diff(route, axis=0) * spacing, axis=1)
    assert lengths @ (along[1:] + along[:-1]) / 2 == pytest.approx(nearest[farthest], rel=1e-5)


def test_steps_are_the_chessboard_distance_and_labels_keep_their_values(device: Device) -> None:
    seeds = np.zeros((7, 20, 9), np.int16)
    seeds[0, 0, 0], seeds[6, 19, 8] = 70, -3
    field, labels = Grid(np.ones(seeds.shape), connectivity=26, metric="steps", device=device).field(
        seeds, nearest=True
    )
    np.testing.assert_allclose(field, ndimage.distance_transform_cdt(seeds == 0, "chessboard"), rtol=1e-5)
    assert (labels[:, :9] == 70).all() and (labels[:, 11:] == -3).all()


def test_a_corner_is_cut_only_if_that_is_allowed(device: Device) -> None:
    def across(corner_cutting: bool) -> float:
        return Grid(
            np.eye(2), connectivity=8, corner_cutting=corner_cutting, device=device, check=True
        ).distance((0, 0), (1, 1))

    assert across(True) == pytest.approx(2**0.5)
    assert across(False) == np.inf
