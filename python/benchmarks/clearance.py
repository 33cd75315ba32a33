"""Times clearance and the widest way beside the edt package, from an array in memory to the result.

    pip install edt tifffile
    python python/benchmarks/clearance.py SCAN --open VALUE

SCAN is a .npy or TIFF volume. edt measures to a rock's centre, where a clearance is to its cube.
"""

import os

import edt
import numpy as np
from common import read_pores, scan_parser, seconds
from dungeon_bfs import Grid


def compare(name: str, mask: np.ndarray, threads: int) -> None:
    own = seconds(lambda: Grid(mask, threads=threads).clearance(), 3)
    widest = seconds(lambda: Grid(mask, threads=threads).widest("top", "bottom"), 3)
    other = seconds(lambda: edt.edt(mask, parallel=threads), 3)
    print(f"{name}, {threads} thread(s)")
    print(f"  clearance {own:.3f} s\n  widest way {widest:.3f} s")
    print(f"  edt {other:.3f} s, {other / own:.1f} times as long as clearance")


def main() -> None:
    pores = read_pores(scan_parser(__doc__).parse_args())
    sample = pores[:64, :64, :64]
    excess = edt.edt(sample) - Grid(sample).clearance()
    assert 0.499 < excess[sample].min() and excess.max() < 0.867
    compare("The pores", pores, os.cpu_count() or 1)
    compare("The grains", ~pores, os.cpu_count() or 1)


if __name__ == "__main__":
    main()
