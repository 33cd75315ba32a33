"""Times tiny objects and one long trace beside dijkstra3d, and measures the memory for a stored array.

    pip install dijkstra3d h5py scipy tifffile
    python python/benchmarks/extremes.py SCAN --open VALUE

SCAN is a .npy or TIFF volume. Memory is measured on Linux.
"""

import multiprocessing
import re
import tempfile
from pathlib import Path

import dijkstra3d
import h5py
import numpy as np
from common import read_pores, scan_parser
from dungeon_bfs import Grid
from scipy import ndimage
from weighted import report

OBJECTS = 500
OBJECT_SIDE = 16
IMAGE_SIDE = 200


def compare_tiny_objects(pores: np.ndarray) -> None:
    """Each object is the biggest pore of a small crop. As in a skeletonizer, it gets a field and a route."""
    random = np.random.default_rng(1)
    objects = []
    while len(objects) < OBJECTS:
        corner = random.integers(0, np.array(pores.shape) - OBJECT_SIDE)
        labels, count = ndimage.label(pores[tuple(slice(at, at + OBJECT_SIDE) for at in corner)])
        if count > 0:
            mask = np.asfortranarray(labels == np.bincount(labels.ravel())[1:].argmax() + 1)
            weights = np.where(mask, 1 + 30 / (1 + ndimage.distance_transform_edt(mask)) ** 2, np.inf)
            root, tip = map(tuple, np.argwhere(mask)[[0, -1]].tolist())
            objects.append((mask, np.asfortranarray(weights, np.float32), root, tip))

    report(
        f"A field of distances in each of {OBJECTS} tiny objects",
        lambda: [Grid(mask, connectivity=26).field(root) for mask, _, root, _ in objects],
        lambda: [dijkstra3d.euclidean_distance_field(mask, root) for mask, _, root, _ in objects],
    )
    report(
        f"A weighted route in each of {OBJECTS} tiny objects",
        lambda: [
            Grid(mask, connectivity=26, weights=weights, metric="steps").route(root, tip)
            for mask, weights, root, tip in objects
        ],
        lambda: [dijkstra3d.dijkstra(weights, root, tip) for _, weights, root, tip in objects],
    )


def compare_long_trace() -> None:
    """A bright fibre winds through a noisy image, and dark cells are dear."""
    random = np.random.default_rng(1)
    turn = np.linspace(0, 1, 20 * IMAGE_SIDE)
    curve = np.stack([turn, 0.5 + 0.4 * np.sin(12 * turn), 0.5 + 0.4 * np.cos(12 * turn)])
    fibre = (curve * (IMAGE_SIDE - 1)).round().astype(int)
    image = np.zeros((IMAGE_SIDE,) * 3, np.float32)
    image[tuple(fibre)] = 1
    image = ndimage.gaussian_filter(image, 1.5)
    image = image / image.max() + abs(random.normal(0, 0.05, image.shape))
    weights = (1 / (0.05 + image) ** 2).astype(np.float32)
    in_fortran_order = np.asfortranarray(weights)
    start, end = map(tuple, fibre.T[[0, -1]].tolist())

    def ours() -> np.ndarray | None:
        return Grid(weights=weights, connectivity=26, metric="steps").route(start, end)

    def theirs() -> np.ndarray:
        return dijkstra3d.dijkstra(in_fortran_order, start, end)

    np.testing.assert_allclose(
        *(weights[tuple(np.transpose(it()))].sum() for it in (ours, theirs)), rtol=1e-4
    )
    report("One long weighted trace", ours, theirs)


def bytes_to_load(path: Path) -> int:
    """By how much making the grid raises the process's peak."""

    def peak() -> int:
        return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])

    with h5py.File(path) as file:
        before = peak()
        Grid(file["pores"])
        return peak() - before


def measure_stored_array(pores: np.ndarray) -> None:
    with tempfile.TemporaryDirectory() as folder, multiprocessing.get_context("spawn").Pool(1) as fresh:
        path = Path(folder, "scan.h5")
        with h5py.File(path, "w") as file:
            file.create_dataset("pores", data=pores.view(np.uint8), chunks=(64, 64, 64))
        print(f"A mask from HDF5\n  {fresh.apply(bytes_to_load, [path]) / pores.size:.2f} bytes a cell")


def main() -> None:
    pores = read_pores(scan_parser(__doc__).parse_args())
    compare_tiny_objects(pores)
    compare_long_trace()
    measure_stored_array(pores)


if __name__ == "__main__":
    main()
