"""Times weighted fields and trees of routes beside dijkstra3d, from arrays in memory to the result.

    pip install dijkstra3d scipy tifffile
    python python/benchmarks/weighted.py SCAN --open VALUE

SCAN is a .npy or TIFF volume, of which a crop is used. Each library gets the order that it prefers.
"""

from collections.abc import Callable

import dijkstra3d
import numpy as np
from common import read_pores, scan_parser, seconds
from dungeon_bfs import Grid
from scipy import ndimage

SIDE = 200
ROUTES = 200


def report(task: str, ours: Callable[[], object], theirs: Callable[[], object]) -> None:
    own, other = seconds(ours, 5), seconds(theirs, 3)
    print(f"{task}\n  dungeon {own:.3f} s\n  dijkstra3d {other:.3f} s, {other / own:.1f} times as long")


def compare_dense_fields(pores: np.ndarray) -> None:
    """Grains cost ten times what pores do, and nothing is rock."""
    weights = np.where(pores, 1, 10).astype(np.float32)
    in_fortran_order = np.asfortranarray(weights)

    def ours() -> np.ndarray:
        return Grid(weights, connectivity=26, weights=weights, metric="steps").field((0, 0, 0))

    def theirs() -> np.ndarray:
        return dijkstra3d.distance_field(in_fortran_order, (0, 0, 0))

    # There a move costs the weight of the cell that it enters.
    np.testing.assert_allclose(ours() + (weights - weights[0, 0, 0]) / 2, theirs(), rtol=1e-4)
    report("A field through a dense weighted volume", ours, theirs)


def compare_trees(pores: np.ndarray) -> None:
    """Routes keep to the middle of the biggest connected part's pores."""
    labels, _ = ndimage.label(pores, np.ones((3, 3, 3)))
    mask = labels == np.bincount(labels.ravel())[1:].argmax() + 1
    weights = np.where(mask, 1 + 30 / (1 + ndimage.distance_transform_edt(mask)) ** 2, np.inf).astype(
        np.float32
    )
    in_fortran_order = np.asfortranarray(weights)
    root, *tips = map(tuple, np.random.default_rng(1).choice(np.argwhere(mask), 1 + ROUTES).tolist())

    def ours() -> list[np.ndarray | None]:
        tree = Grid(mask, connectivity=26, weights=weights, metric="steps").tree(root)
        return [tree.route(tip) for tip in tips]

    def theirs() -> list[np.ndarray]:
        parents = dijkstra3d.parental_field(in_fortran_order, root)
        return [dijkstra3d.path_from_parents(parents, tip) for tip in tips]

    own, other = (
        [weights[tuple(np.transpose(route))].sum() for route in solve()] for solve in (ours, theirs)
    )
    np.testing.assert_allclose(own, other, rtol=1e-4)
    report(f"{ROUTES} routes from one root, search included", ours, theirs)


def main() -> None:
    pores = np.ascontiguousarray(read_pores(scan_parser(__doc__).parse_args())[:SIDE, :SIDE, :SIDE])
    compare_dense_fields(pores)
    compare_trees(pores)


if __name__ == "__main__":
    main()
