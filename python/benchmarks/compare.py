"""Times fields beside dijkstra3d and scikit-image, from an array in memory to the result.

    pip install dijkstra3d scikit-image matplotlib
    python python/benchmarks/compare.py SCAN --open VALUE [--chart docs/speed.png]

SCAN is a .npy or TIFF volume. Each library gets the array in the order that it prefers.
"""

import statistics
import time
from collections.abc import Callable

import dijkstra3d
import numpy as np
from common import read_pores, scan_parser
from dungeon_bfs import Grid
from matplotlib.figure import Figure
from scipy import ndimage
from skimage.graph import MCP_Geometric

Cell = tuple[int, ...]
Problem = tuple[np.ndarray, Cell]
Solver = Callable[[np.ndarray, Cell], np.ndarray]

# Each with the order that it prefers, and its runs.
SOLVERS: dict[str, tuple[Solver, str, int]] = {
    "dungeon": (lambda mask, start: Grid(mask, connectivity=26).field(start), "C", 5),
    "dijkstra3d": (lambda mask, start: dijkstra3d.euclidean_distance_field(mask, start), "F", 3),
    "scikit-image": (
        lambda mask, start: MCP_Geometric(np.where(mask, 1, np.inf)).find_costs([start])[0],
        "C",
        1,
    ),
}


def problem(mask: np.ndarray) -> Problem:
    """The field is from the first cell of the biggest connected part."""
    labels, _ = ndimage.label(mask, np.ones((3, 3, 3)))
    biggest = np.bincount(labels.ravel())[1:].argmax() + 1
    return mask, tuple(map(int, np.unravel_index((labels == biggest).argmax(), mask.shape)))


def blobs(count: int) -> list[Problem]:
    random = np.random.default_rng(1)
    return [problem(ndimage.gaussian_filter(random.normal(size=(48,) * 3), 3) > 0.01) for _ in range(count)]


def measure(problems: list[Problem]) -> dict[str, float]:
    """Median seconds. Every library's last field is held against the first library's."""
    seconds = {}
    expected = None
    for name, (solve, order, runs) in SOLVERS.items():
        arranged = [(np.asarray(mask, order=order), start) for mask, start in problems]
        times = []
        for _ in range(runs):
            began = time.perf_counter()
            for mask, start in arranged:
                field = solve(mask, start)
            times.append(time.perf_counter() - began)
        expected = field if expected is None else expected
        is_reached = np.isfinite(expected)
        np.testing.assert_allclose(field[is_reached], expected[is_reached], rtol=1e-4)
        seconds[name] = statistics.median(times)
    return seconds


def draw(results: dict[str, dict[str, float]], path: str) -> None:
    figure = Figure(figsize=(8, 2.1), layout="constrained")
    for axes, (task, seconds) in zip(figure.subplots(1, len(results)), results.items(), strict=True):
        bars = axes.barh(list(seconds), list(seconds.values()), color=["#2a788e", "#aaaaaa", "#aaaaaa"])
        axes.bar_label(bars, fmt="%.2f s", padding=3)
        axes.set(title=task, xticks=[], xlim=(0, 1.25 * max(seconds.values())))
        axes.invert_yaxis()
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.suptitle("26-neighbour distance fields on the CPU: shorter is faster")
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = scan_parser(__doc__)
    parser.add_argument("--chart", help="where to draw the times")
    args = parser.parse_args()
    scan = read_pores(args)
    results = {
        f"One {'×'.join(map(str, scan.shape))} scan": measure([problem(scan)]),
        "300 objects of 48×48×48": measure(blobs(300)),
    }
    for task, seconds in results.items():
        print(task, *(f"{name} {time:.3f} s" for name, time in seconds.items()), sep="\n  ")
    if args.chart:
        draw(results, args.chart)


if __name__ == "__main__":
    main()
