"""Writes the TIFF files with voxel sizes, no-data values, bands and the rarer compressions."""

from pathlib import Path

import imagecodecs
import numpy as np
import tifffile
from write_files import BAD, GOOD, ODD, tiff, volume

GDAL_NODATA = 42113
SEVENS = volume(7, "u1")


def old_lzw(data: bytes) -> bytes:
    """LZW as it was before TIFF 6: the lowest bit first, and codes that widen one step later."""
    clear, end = 256, 257
    table = {bytes([byte]): byte for byte in range(256)}
    stream, length, width = clear, 9, 9
    word = b""
    for byte in data:
        longer = word + bytes([byte])
        if longer in table:
            word = longer
            continue
        stream |= table[word] << length
        length += width
        table[longer] = len(table) + 2
        width = table[longer].bit_length()
        word = bytes([byte])
    stream |= (table[word] | end << width) << length
    return stream.to_bytes((length + 2 * width + 7) // 8, "little")


def raster(path: Path, values: list[float], dtype: str, no_data: str) -> None:
    tiff(path, np.array([values], dtype), extratags=[(GDAL_NODATA, "s", 0, no_data, True)])


def write_compressed() -> None:
    tiff(GOOD / "zstandard_700.tif", volume(700, "u2"), compression="zstd", predictor=True)
    # Enough different runs that the codes grow past 9 bits.
    squares = (np.arange(40 * 40) ** 2 % 251).astype("u1").tobytes()
    packed = old_lzw(squares)
    assert imagecodecs.lzw_decode(packed) == squares
    tiff(ODD / "lzw-old.tif", iter([packed]), shape=(40, 40), dtype="u1", compression="lzw")


def write_voxel_sizes() -> None:
    imagej = {"axes": "ZYX", "spacing": 4, "unit": "um"}
    tiff(ODD / "imagej-size.tif", SEVENS, imagej=True, resolution=(2, 4), metadata=imagej)
    units = {"axes": "ZYX", "spacing": 4, "unit": "nm", "zunit": "um"}
    tiff(ODD / "imagej-units.tif", SEVENS, imagej=True, resolution=(2, 4), metadata=units)
    ome = {
        "axes": "ZYX",
        "PhysicalSizeZ": 4,
        "PhysicalSizeY": 250,
        "PhysicalSizeYUnit": "nm",
        "PhysicalSizeX": 0.5,
    }
    tiff(ODD / "ome-size.tif", SEVENS, ome=True, metadata=ome)


def write_rasters() -> None:
    raster(ODD / "no-data-negative.tif", [1, 3, -9999, 1], "i2", "-9999")
    raster(ODD / "no-data-zero.tif", [1, 3, 0, 1], "u1", "0")
    raster(ODD / "no-data-rounded.tif", [1, 3, np.finfo("f4").min, 1], "f4", "-3.40282e+38")
    bands = np.moveaxis(SEVENS[:2], 0, -1)
    tifffile.imwrite(BAD / "two-bands.tif", bands, photometric="minisblack", planarconfig="contig")
    # What tifffile makes of three levels unless it is told otherwise.
    tifffile.imwrite(ODD / "three-levels.tif", SEVENS[:3], photometric="rgb", planarconfig="separate")


if __name__ == "__main__":
    write_compressed()
    write_voxel_sizes()
    write_rasters()
