"""Threads, signals, forks and a missing GPU."""

import os
import pickle
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Literal

import numpy as np
import pytest
from dungeon_bfs import Grid

PRELUDE = "import signal, threading, multiprocessing, numpy as np\nfrom dungeon_bfs import *\n"


def run(script: str, **environment: str) -> subprocess.CompletedProcess[str]:
    """The time-out only turns a hang into a failure."""
    command = [sys.executable, "-c", PRELUDE + script]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, env=os.environ | environment)


@pytest.mark.parametrize("device", ["cpu", "gpu"])
def test_one_grid_serves_several_threads(device: Literal["cpu", "gpu"]) -> None:
    grid = Grid(np.ones((20, 20, 20)), connectivity=26, device=device)
    with ThreadPoolExecutor(4) as pool:
        corners = list(pool.map(lambda at: grid.field((at, at, at))[0, 0, 0], range(20)))
    np.testing.assert_allclose(corners, np.arange(20) * 3**0.5, rtol=1e-5)


@pytest.mark.parametrize("device", ["cpu", "gpu"])
def test_ctrl_c_stops_a_search_and_leaves_the_grid_usable(device: str) -> None:
    # Left alone, these searches would take hours.
    finished = run(f"""
weights = np.random.default_rng(1).random((100, 100, 100)) + 0.01
grid = Grid(weights, weights=weights, connectivity=26, device={device!r})
starts, exits = np.random.default_rng(2).integers(100, size=(2, 60_000, 3))
# A process that was started in the background inherits an ignored SIGINT.
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Timer(1, signal.raise_signal, [signal.SIGINT]).start()
try:
    grid.distances(starts, exits)
except KeyboardInterrupt:
    print(grid.route((0, 0, 0), (0, 0, 0)).tolist())
""")
    assert finished.stdout == "[[0, 0, 0]]\n", finished.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="it needs 4 GB of address space without memory")
@pytest.mark.parametrize("device", ["cpu", "gpu"])
def test_ctrl_c_stops_a_batch_of_fields(device):
    finished = run(f"""
weights = np.random.default_rng(1).random((60, 60, 60)) + 0.01
grid = Grid(weights=weights, connectivity=26, device={device!r})
starts = np.random.default_rng(2).integers(60, size=(5000, 3))
# Its pages are touched only as far as the searches get.
out = np.zeros((len(starts), *grid.shape), np.float32)
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Timer(1, signal.raise_signal, [signal.SIGINT]).start()
try:
    grid.fields(starts, out=out)
except KeyboardInterrupt:
    print(out[-1].any(), grid.fields([(0, 0, 0)])[0, 0, 0, 0])
""")
    assert finished.stdout == "False 0.0\n", finished.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="Windows has no fork, and on macOS it is unsafe")
def test_forked_workers_use_the_cpu_and_are_told_of_the_gpu() -> None:
    finished = run("""
grids = {device: Grid(np.ones((90, 90, 90)), connectivity=26, device=device) for device in ("cpu", "gpu")}
def corner(device):
    try:
        return round(float(grids[device].field((0, 0, 0), limit=50)[0, 0, 9]))
    except GpuError as error:
        return "spawn" in str(error)
print([corner(device) for device in grids], multiprocessing.get_context("fork").Pool(2).map(corner, grids))
""")
    assert finished.stdout == "[9, 9] [9, True]\n", finished.stderr


def test_a_pickled_grid_gives_the_same_fields() -> None:
    random = np.random.default_rng(1)
    mask, values = random.random((9, 11)) < 0.8, random.random((9, 11))
    values[4, 4] = np.inf
    for grid in (
        Grid(mask, connectivity="any", spacing=(2, 1)),
        Grid(mask, connectivity=8, weights=values, corner_cutting=False),
        Grid(image=1e9 + values, contrast=3, metric="steps", connectivity=4),
    ):
        copy = pickle.loads(pickle.dumps(grid))
        np.testing.assert_array_equal(copy.field("west"), grid.field("west"))
        np.testing.assert_array_equal(copy.tortuosity(0).values, grid.tortuosity(0).values)


def test_without_a_gpu_auto_warns_and_gpu_raises() -> None:
    script = "print(Grid([[1, 1]], device='auto').distance('west', 'east'))\nGrid([[1]], device='gpu')"
    finished = run(script, WGPU_ADAPTER_NAME="no such adapter")
    assert finished.stdout == "1.0\n"
    assert re.search("RuntimeWarning: no GPU.*on the CPU.*GpuError: no GPU", finished.stderr, re.DOTALL)


def test_auto_hands_only_the_query_that_is_too_much_for_the_gpu_to_the_cpu() -> None:
    # To the east of the wall, costs span more than the GPU can count.
    weights = np.full((1, 9), 1e-3)
    weights[0, 6] = 1e15
    grid = Grid(weights, weights=weights, device="auto", method="wavefronts")
    with pytest.warns(RuntimeWarning, match="above the GPU's limit"):
        costs = grid.distances([(0, 0), (0, 1), (0, 2)], [(0, 3), (0, 8), (0, 4)])
    np.testing.assert_allclose(costs, [3e-3, 1e15, 2e-3], rtol=1e-5)
    assert Grid([[1, 1]], device="gpu").distance("west", "east") == 1


def test_the_examples_of_the_manual_run(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    root = Path(__file__).resolve().parents[2]
    monkeypatch.chdir(tmp_path)
    for page in ("README.md", "docs/guide.md", "docs/python.md"):
        examples = re.findall("```python\n(.*?)```", (root / page).read_text(encoding="utf-8"), re.DOTALL)
        assert examples
        exec("".join(examples), {})
