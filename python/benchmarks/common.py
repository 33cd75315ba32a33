"""What the benchmarks share: the scan on their command line, and the clock."""

import argparse
import statistics
import time
from collections.abc import Callable

import numpy as np
import tifffile


def scan_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("scan")
    parser.add_argument("--open", type=float, default=1, help="the value of the open cells")
    return parser


def read_pores(args: argparse.Namespace) -> np.ndarray:
    return (np.load if args.scan.endswith(".npy") else tifffile.imread)(args.scan) == args.open


def seconds(work: Callable[[], object], runs: int) -> float:
    """The median of the runs."""
    times = []
    for _ in range(runs):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return statistics.median(times)
