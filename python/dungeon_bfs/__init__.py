"""Exact shortest paths and distance fields in 2D and 3D arrays, on any GPU or the CPU.

>>> import numpy as np
>>> from dungeon_bfs import Grid
>>> Grid(np.ones((2, 2)), connectivity=8, spacing=(3, 4)).distance((0, 0), (1, 1))
5.0
"""

from ._arguments import Place
from ._grid import Grid
from ._native import CheckError, GpuError
from ._results import Tortuosity, Tree

__all__ = ["CheckError", "GpuError", "Grid", "Place", "Tortuosity", "Tree"]
