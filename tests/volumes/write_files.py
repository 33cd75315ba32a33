"""Writes the files beside it with the field's own libraries: numpy, tifffile, imagecodecs and Pillow.

A name in `good/` ends in the stored value of the open cells. `main.rs` knows the pattern.
"""

import gzip
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image

GOOD, BAD, ODD = (Path(__file__).parent / name for name in ("good", "bad", "odd"))
LEVEL, ROW, COLUMN = np.indices((5, 6, 19))
IS_OPEN = (7 * LEVEL + 3 * ROW + COLUMN * COLUMN) % 5 < 2


def volume(value: float, dtype: str) -> np.ndarray:
    """Rock is one more or one less than `value`."""
    return np.where(IS_OPEN, value, value + 2 * (COLUMN % 2) - 1).astype(dtype)


def tiff(path: Path, array: np.ndarray, **options: object) -> None:
    tifffile.imwrite(path, array, **{"photometric": "minisblack", **options})


def pillow(path: Path, array: np.ndarray, compression: str) -> None:
    first, *rest = (Image.fromarray(level) for level in array)
    first.save(path, save_all=True, append_images=rest, compression=compression)


def main() -> None:
    for folder in (GOOD, BAD, ODD):
        folder.mkdir(exist_ok=True)
    np.save(GOOD / "bool_1.npy", IS_OPEN)
    np.save(GOOD / "i1-fortran_-3.npy", np.asfortranarray(volume(-3, "i1")))
    np.save(GOOD / "u2-big-endian_700.npy", volume(700, ">u2"))
    np.save(GOOD / "f2_0.1.npy", volume(0.1, "<f2"))
    np.save(GOOD / "f4-big-endian_0.1.npy", volume(0.1, ">f4"))
    plain = GOOD / "i8_9007199254740993.npy"
    np.save(plain, volume(2**53 + 1, "<i8"))
    Path(f"{plain}.gz").write_bytes(gzip.compress(plain.read_bytes(), mtime=0))
    plain.unlink()

    tiff(GOOD / "imagej-big-endian_7.tif", volume(7, "u1"), imagej=True, byteorder=">")
    tiff(GOOD / "imagej-one-directory_7.tif", volume(7, "u1"), imagej=True, truncate=True)
    tiff(GOOD / "white-is-zero-deflate_7.tif", volume(7, "u1"), photometric="miniswhite", compression="zlib")
    tiff(GOOD / "bigtiff-lzw_700.tif", volume(700, "u2"), bigtiff=True, compression="lzw", predictor=True)
    tiff(GOOD / "packbits-strips_-700.tif", volume(-700, "i2"), compression="packbits", rowsperstrip=4)
    tiff(GOOD / "tiles_70000.tif", volume(70000, "u4"), tile=(16, 16), compression="zlib", byteorder=">")
    tiff(GOOD / "float_0.1.tif", volume(0.1, "f4"), compression="zlib", predictor=True)
    tiff(GOOD / "1-bit_1.tif", IS_OPEN, photometric="miniswhite")
    tiff(GOOD / "4-bit_7.tif", volume(7, "u1"), bitspersample=4)
    tiff(GOOD / "12-bit_700.tif", volume(700, "u2"), bitspersample=12)
    pillow(GOOD / "group-4_1.tif", IS_OPEN, "group4")

    tiff(ODD / "one-column.tif", IS_OPEN[:, :, :1].astype("u1"))
    blobs = (np.random.default_rng(3).random((1, 16, 17)) < 0.2).repeat(4, 1).repeat(4, 2)
    tiff(ODD / "lzw-tiles.tif", 255 * blobs.astype("u1"), compression="lzw", tile=(64, 64))
    tiff(ODD / "lzw-tiles-plain.tif", blobs)

    tiff(BAD / "two-stacks.tif", np.zeros((2, 5, 5), "u1"))
    tiff(BAD / "two-stacks.tif", np.zeros((2, 5, 5), "u1"), append=True)
    np.save(BAD / "4D.npy", np.zeros((2, 2, 2, 2), bool))
    np.save(BAD / "complex.npy", np.zeros((2, 2), complex))
    np.save(BAD / "records.npy", np.zeros((2, 2), [("a", "u1")]))
    tiff(BAD / "4D.tif", np.zeros((2, 2, 5, 5), "u1"), imagej=True)
    tiff(BAD / "colour.tif", np.arange(150, dtype="u1").reshape(2, 5, 5, 3), photometric="rgb")
    tiff(BAD / "jpeg.tif", np.zeros((8, 8), "u1"), compression="jpeg")
    with tifffile.TiffWriter(BAD / "uneven.tif") as writer:
        writer.write(np.zeros((5, 5), "u1"), metadata=None)
        writer.write(np.zeros((5, 6), "u1"), metadata=None)


if __name__ == "__main__":
    main()
