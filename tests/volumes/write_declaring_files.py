"""Writes the files that declare what their values and cells mean, as GDAL and ImageJ do."""

from pathlib import Path

import numpy as np
import rasterio
import tifffile
from PIL import Image
from rasterio.transform import Affine

ODD = Path(__file__).parent / "odd"
ROW = np.array([[100, 300, 7, 100]])
OBLONG = Affine(10, 0, 5000, 0, -30, 9000)


def raster(
    name: str,
    values: np.ndarray,
    transform: Affine = OBLONG,
    crs: str = "EPSG:32633",
    nodata: float | None = None,
) -> rasterio.io.DatasetWriter:
    file = rasterio.open(ODD / name, "w", "GTiff", 4, 1, 1, crs, transform, values.dtype, nodata)
    file.write(values, 1)
    return file


def imagej(name: str, entries: str, resolution_unit: str, per_unit: int) -> None:
    tifffile.imwrite(
        ODD / name,
        np.array([ROW + 32_000] * 2, "u2"),
        description=f"ImageJ=1.53t\nimages=2\nslices=2\n{entries}",
        metadata=None,
        photometric="minisblack",
        resolution=(per_unit, per_unit),
        resolutionunit=resolution_unit,
    )


def write_coordinate_systems() -> None:
    systems = {
        "goode": "ESRI:54052",
        "world-conic": "ESRI:54027",
        "albers": "ESRI:102003",
        "utm-without-code": "+proj=utm +zone=33 +ellps=intl",
        "compound-metres": "EPSG:32633+5773",
        "compound-feet": "EPSG:2263+6360",
        "compound-unmarked": "EPSG:26729+5702",
    }
    for name, system in systems.items():
        raster(f"map-{name}.tif", ROW.astype("u2"), crs=system).close()
    tie = (33922, "d", 6, (0, 0, 0, 5000, 9000, 0))
    negative_scale = [(33550, "d", 3, (10, -30, 0)), tie]
    tifffile.imwrite(ODD / "map-negative-scale.tif", ROW.astype("u2"), extratags=negative_scale)
    for minor in (0, 1):
        keys = (1, 1, minor, 3, 3072, 0, 1, 32633, 3076, 0, 1, 9001, 4096, 0, 1, 5773)
        tags = [(33550, "d", 3, (10, 30, 2)), tie, (34735, "H", len(keys), keys)]
        tifffile.imwrite(ODD / f"map-heights-1.{minor}.tif", ROW.astype("u2"), extratags=tags)


def main() -> None:
    write_coordinate_systems()
    imagej("imagej-forged-unit.tif", "unit=m\\u000ATrapped!\\u001B[2J\nspacing=1", "NONE", 1)
    with raster("map-scaled.tif", ROW.astype("i2"), nodata=300) as file:
        file.scales = [0.01]
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=True), raster("map-masked.tif", ROW.astype("u2")) as file:
        file.write_mask(ROW != 7)
    raster("map-shifted.tif", ROW.astype("u2"), OBLONG * Affine.translation(0.5, 0)).close()
    raster("map-degrees.tif", ROW.astype("u2"), Affine(0.1, 0, 10, 0, -0.1, 60), "EPSG:4326").close()
    raster("map-mercator.tif", ROW.astype("u2"), crs="EPSG:3857").close()
    raster("map-sheared.tif", ROW.astype("u2"), OBLONG * Affine.shear(20)).close()
    raster("map-turned.tif", ROW.astype("u2"), Affine(8, 6, 4996, 6, -8, 8997)).close()
    heights = [(33550, "d", 3, (10, 30, 0.1)), (33922, "d", 6, (0, 0, 0, 5000, 9000, 0))]
    tifffile.imwrite(ODD / "map-heights.tif", ROW.astype("u2"), extratags=heights)
    like_a_field = "ImageJ=1.11a\nimages=1\nslices=1\n"
    tifffile.imwrite(
        ODD / "imagej-heights.tif",
        ROW.astype("f4"),
        description=like_a_field,
        metadata=None,
        extratags=heights,
    )
    tifffile.imwrite(ODD / "plain.tif", ROW.astype("u2"))
    Image.fromarray(ROW.astype("u1")).save(ODD / "transparent.png", transparency=7)
    rounded = [(42113, "s", 0, "-1.79769e+308")]
    tifffile.imwrite(ODD / "no-data-wide.tif", [[1, 3, np.finfo(float).min, 1]], extratags=rounded)
    imagej("imagej-signed.tif", "cf=0\nc0=-32768.0\nc1=1.0\nunit=\\u03BCm\nspacing=2", "CENTIMETER", 20_000)
    imagej("imagej-printed.tif", "unit=inch", "INCH", 72)
    imagej("imagej-no-depth.tif", "", "CENTIMETER", 20_000)


if __name__ == "__main__":
    main()
