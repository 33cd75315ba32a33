"""Times a distance matrix and a batch of fields on each engine, beside a loop over dijkstra3d's fields.

    pip install dijkstra3d scipy tifffile
    python python/benchmarks/batches.py SCAN --open VALUE

SCAN is a .npy or TIFF volume, of which a crop is used. The points lie in its biggest connected part.
"""

from functools import partial
from typing import Literal

import dijkstra3d
import numpy as np
from common import read_pores, scan_parser, seconds
from dungeon_bfs import GpuError, Grid
from scipy import ndimage

Device = Literal["cpu", "gpu"]


def select_points(mask: np.ndarray, count: int) -> np.ndarray:
    labels, _ = ndimage.label(mask)
    cells = np.argwhere(labels == np.bincount(labels.ravel())[1:].argmax() + 1)
    return np.random.default_rng(1).choice(cells, count, replace=False)


def compute_dijkstra3d_field(mask_in_fortran_order: np.ndarray, point: np.ndarray) -> np.ndarray:
    return dijkstra3d.euclidean_distance_field(mask_in_fortran_order, tuple(point))


def compare_matrices(mask: np.ndarray, point_count: int, devices: list[Device]) -> None:
    points = select_points(mask, point_count)
    in_fortran_order = np.asfortranarray(mask)
    rows: list[np.ndarray] = []

    def compute_rows() -> None:
        rows[:] = [compute_dijkstra3d_field(in_fortran_order, point)[tuple(points.T)] for point in points]

    baseline = seconds(compute_rows, 3)
    print(f"A matrix of {point_count} points in {mask.shape}\n  dijkstra3d, 26 neighbours {baseline:.3f} s")
    for device in devices:
        for connectivity in (6, 26):
            method: Literal["auto", "wavefronts"] = "auto" if device == "cpu" else "wavefronts"
            grid = Grid(mask, connectivity=connectivity, device=device, method=method)
            matrix = grid.pairwise(points)
            if connectivity == 26:
                np.testing.assert_allclose(matrix, rows, rtol=1e-4)
            own = seconds(partial(grid.pairwise, points), 5)
            print(f"  {device}, {connectivity} neighbours {own:.3f} s, {baseline / own:.1f} times as fast")


def compute_each_field(grid: Grid, points: np.ndarray) -> np.ndarray:
    return np.stack([grid.field(point) for point in points])


def compare_fields(mask: np.ndarray, point_count: int, devices: list[Device]) -> None:
    points = select_points(mask, point_count)
    in_fortran_order = np.asfortranarray(mask)
    baseline = seconds(lambda: [compute_dijkstra3d_field(in_fortran_order, point) for point in points], 3)
    print(f"{point_count} fields of {mask.shape}\n  dijkstra3d, 26 neighbours {baseline:.3f} s")
    for device in devices:
        for connectivity in (6, 26):
            grid = Grid(mask, connectivity=connectivity, device=device)
            np.testing.assert_allclose(grid.fields(points), compute_each_field(grid, points), rtol=2e-5)
            own = seconds(partial(grid.fields, points), 9)
            loop = seconds(partial(lambda grid: [grid.field(point) for point in points], grid), 9)
            print(
                f"  {device}, {connectivity} neighbours {own:.3f} s, {baseline / own:.1f} times as fast, "
                f"and {loop / own:.2f} times as fast as a loop over field"
            )


def main() -> None:
    parser = scan_parser(__doc__)
    parser.add_argument("--cpu-only", action="store_true")
    args = parser.parse_args()
    pores = read_pores(args)
    devices: list[Device] = ["cpu"]
    if not args.cpu_only:
        try:
            Grid(np.ones((1, 1)), device="gpu")
            devices.append("gpu")
        except GpuError as error:
            print(f"{error}; timing the CPU alone")
    compare_matrices(np.ascontiguousarray(pores[:128, :128, :128]), 100, devices)
    compare_fields(np.ascontiguousarray(pores[:64, :64, :64]), 64, devices)


if __name__ == "__main__":
    main()
