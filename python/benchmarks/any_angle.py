"""Holds fields at any angle beside scikit-fmm's fast marching, in time and in error.

    pip install scikit-fmm scipy tifffile
    python python/benchmarks/any_angle.py SCAN --open VALUE

SCAN is a .npy or TIFF volume. Each field is from the first level.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import skfmm
from common import read_pores, scan_parser, seconds
from dungeon_bfs import Grid
from scipy.spatial import KDTree

Spacing = tuple[float, float, float]
Solver = Callable[[np.ndarray, Spacing], np.ndarray]

RUNS = 3
TUBE_LENGTH = 80
TUBE_SLOPES = ((0.414, 0.318), (1, 0), (0.2, 0.7))
TUBES: tuple[tuple[float, Spacing], ...] = ((1.5, (1, 1, 1)), (6, (1, 1, 1)), (8, (4, 1, 1)))


def by_legs(pores: np.ndarray, spacing: Spacing) -> np.ndarray:
    return Grid(pores, connectivity="any", spacing=spacing).field("top")


def by_fast_marching(pores: np.ndarray, spacing: Spacing) -> np.ndarray:
    beyond_first_level = np.ones(pores.shape)
    beyond_first_level[0] = 0
    return skfmm.distance(np.ma.MaskedArray(beyond_first_level, ~pores), dx=spacing).filled(np.inf)


SOLVERS: dict[str, Solver] = {"dungeon": by_legs, "scikit-fmm": by_fast_marching}


def tube_error(solve: Solver, radius: float, spacing: Spacing, slopes: tuple[float, float]) -> float:
    """Of the last level's mean distance. A straight tube is convex, so the true ones are straight lines."""
    extents = np.array([TUBE_LENGTH, *(TUBE_LENGTH * slope + 4 * radius + 10 for slope in slopes)])
    cells = np.moveaxis(np.indices((extents / spacing).astype(int)), 0, -1)
    points = cells * spacing - (0, 2 * radius + 4.3, 2 * radius + 4.6)
    along = np.array([1, *slopes]) / np.linalg.norm([1, *slopes])
    tube = np.linalg.norm(np.cross(points, along), axis=-1) < radius
    true, _ = KDTree(points[0][tube[0]]).query(points[-1][tube[-1]])
    return float(solve(tube, spacing)[-1][tube[-1]].mean() / true.mean() - 1)


def main() -> None:
    pores = read_pores(scan_parser(__doc__).parse_args())
    for name, solve in SOLVERS.items():
        print(f"{name}: {seconds(partial(solve, pores, (1, 1, 1)), RUNS):.3f} s")
        for radius, spacing in TUBES:
            worst = max((tube_error(solve, radius, spacing, slopes) for slopes in TUBE_SLOPES), key=abs)
            print(f"  tubes of radius {radius} in cells of {spacing}: {worst:+.2%} at worst")


if __name__ == "__main__":
    main()
