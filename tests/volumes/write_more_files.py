"""Writes the files that stretch the formats, beside those of `write_files.py` and named as they are."""

import gzip
import io
import struct
import zlib
from pathlib import Path

import numpy as np
import png
import tifffile
from PIL import Image
from write_files import BAD, GOOD, IS_OPEN, ODD, tiff, volume

SEVENS = volume(7, "u1")
# What each tag's entry is replaced with to leave the tag out.
PRIVATE_TAG = 65000


def rename_tags(path: Path, codes: dict[int, int]) -> None:
    with tifffile.TiffFile(path) as file:
        places = [
            (tag.offset, codes[tag.code]) for page in file.pages for tag in page.tags if tag.code in codes
        ]
    data = bytearray(path.read_bytes())
    for offset, code in places:
        struct.pack_into("<H", data, offset, code)
    path.write_bytes(data)


def described(path: Path, array: np.ndarray, description: str | bytes) -> None:
    tiff(path, array, description=description, metadata=None)


def ome(sizes: str, planes: str) -> str:
    pixels = f"<Pixels DimensionOrder='XYZCT' Type='uint8' SizeX='19' SizeY='6' {sizes}>{planes}</Pixels>"
    return f"<?xml version='1.0'?><OME UUID='own'><Image>{pixels}</Image></OME>"


def npy(path: Path, descr: str, shape: str, values: np.ndarray) -> None:
    header = f"{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}, }}".ljust(117) + "\n"
    path.write_bytes(b"\x93NUMPY\x01\x00\x76\x00" + header.encode() + values.tobytes())


def write_good_stacks() -> None:
    colours = np.random.default_rng(1).integers(0, 65535, (3, 256), dtype="u2")
    tiff(GOOD / "palette_7.tif", SEVENS, photometric="palette", colormap=colours)
    rgb = np.stack([volume(700, "u2")] * 3, -1)
    tiff(
        GOOD / "equal-channels_700.tif",
        rgb,
        photometric="rgb",
        compression="lzw",
        predictor=True,
        byteorder=">",
    )
    planes = np.stack([SEVENS] * 3 + [np.full_like(SEVENS, 255)], 1)
    tiff(GOOD / "opaque-planes_7.tif", planes, photometric="rgb", planarconfig="separate", tile=(16, 16))
    tiff(GOOD / "defaults_7.tif", SEVENS, metadata=None)
    rename_tags(GOOD / "defaults_7.tif", dict.fromkeys((259, 262, 277, 278, 279), PRIVATE_TAG))
    tiff(GOOD / "tiles-in-strip-tags_7.tif", SEVENS, tile=(16, 16))
    rename_tags(GOOD / "tiles-in-strip-tags_7.tif", {324: 273, 325: 279})

    reversed_bits = np.unpackbits(np.packbits(IS_OPEN, -1, "little"), -1).astype(bool)
    tiff(GOOD / "fill-order_1.tif", reversed_bits, metadata=None, extratags=[(PRIVATE_TAG, "H", 1, 2, False)])
    with tifffile.TiffFile(GOOD / "fill-order_1.tif", mode="r+b") as file:
        for page in file.pages:
            page.tags["ImageWidth"].overwrite(19)
    rename_tags(GOOD / "fill-order_1.tif", {PRIVATE_TAG: 266})

    latin = GOOD / "latin-one_7.tif"
    tiff(latin, SEVENS, imagej=True, truncate=True, metadata={"axes": "ZYX", "unit": "um"})
    latin.write_bytes(latin.read_bytes().replace(b"unit=um", b"unit=\xb5m"))
    tiff(GOOD / "truncated_7.tif", SEVENS, truncate=True)
    backward = "".join(f"<TiffData IFD='{4 - level}' FirstZ='{level}'/>" for level in range(5))
    described(GOOD / "ome-backward_7.tif", SEVENS[::-1], ome("SizeZ='5'", backward))
    with tifffile.TiffWriter(GOOD / "masks-between_7.tif") as writer:
        for level in SEVENS:
            writer.write(level, metadata=None)
            writer.write(level > 0, metadata=None, subfiletype=4, photometric="mask")
    metamorph = GOOD / "metamorph_7.tif"
    tiff(metamorph, SEVENS, truncate=True, extratags=[(33629, "2I", 5, [1] * 10, True)])
    rename_tags(metamorph, {270: PRIVATE_TAG})

    npy(GOOD / "python-two_7.npy", "u'=u1'", "(5L, 6L, 19L)", SEVENS)
    npy(GOOD / "named-type_700.npy", "'uint16'", "(1, 5, 6, 19, 1)", volume(700, "<u2"))


def write_levels() -> None:
    """Single levels, each open where the pattern's first is not 0."""
    level = IS_OPEN[0]
    grey = Image.fromarray(level.astype("u1") * 200)
    for mode in ("L", "LA", "RGB", "RGBA"):
        grey.convert(mode).save(ODD / f"level-{mode}.png")
    Image.fromarray(level).save(ODD / "level-1.png")
    Image.fromarray(level.astype("u2") * 256).save(ODD / "level-16.png")
    indexed = Image.fromarray(level.astype("u1") * 3).convert("P")
    indexed.putpalette([255, 0, 0, 0, 255, 0, 0, 0, 255, 0, 0, 0])
    indexed.save(ODD / "level-P.png")
    with (ODD / "level-interlaced.png").open("wb") as file:
        png.Writer(*level.shape[::-1], greyscale=True, bitdepth=2, interlace=True).write(
            file, (level * 2).tolist()
        )
    tiff(ODD / "sparse.tif", iter([np.ones((16, 16), "u1"), None]), shape=(16, 32), dtype="u1", tile=(16, 16))

    (ODD / "slices").mkdir(exist_ok=True)
    for number, values in zip(("8", "9", "10", "011", "12"), SEVENS, strict=True):
        Image.fromarray(values).save(ODD / "slices" / f"scan-{number}.{'png' if number == '9' else 'tif'}")
    (ODD / "slices" / "scan.log").write_text("Not a slice.\n")


def write_bad_files() -> None:
    ten = np.zeros((10, 6, 19), "u1")
    described(BAD / "old-4D.tif", ten, "shape=(5,2,6,19)")
    described(BAD / "ome-4D.tif", ten, ome("SizeZ='5' SizeC='2'", "<TiffData/>"))
    elsewhere = "<TiffData IFD='0'><UUID>own</UUID></TiffData>"
    elsewhere += "<TiffData IFD='0' FirstZ='1'><UUID>other</UUID></TiffData>"
    described(BAD / "ome-files.tif", ten[0], ome("SizeZ='2'", elsewhere) + " " * 200)
    described(BAD / "lacks-pages.tif", ten[0], '{"shape": [2, 6, 19]}' + " " * 200)
    tiff(BAD / "channels.tif", ten[:3], imagej=True, metadata={"axes": "CYX"})
    Image.fromarray(np.arange(60, dtype="u1").reshape(5, 4, 3)).save(BAD / "colour.png")
    first, second = Image.fromarray(ten[0]), Image.fromarray(ten[0] + 1)
    first.save(BAD / "animated.png", save_all=True, append_images=[second])
    archive = io.BytesIO()
    np.savez(archive, ten[0, :1])
    (BAD / "arrays.npz").write_bytes(archive.getvalue()[:4] + bytes(40))
    (BAD / "volume.nrrd").write_text("NRRD0004\ntype: uchar\n")
    (BAD / "volume.nii.gz").write_bytes(gzip.compress(struct.pack("<i340x4s", 348, b"n+1"), mtime=0))
    (BAD / "volume.mrc").write_bytes(struct.pack("<3i196x4s", 19, 6, 5, b"MAP "))
    (BAD / "volume.raw").write_bytes(SEVENS.tobytes())

    # Stored without compression, the data unpacks whatever it holds, and only the checksum tells.
    flipped = BAD / "bit-flip.tif"
    packed = bytearray(zlib.compress(SEVENS[0].tobytes(), 0))
    packed[20] ^= 1
    tiff(flipped, iter([bytes(packed)]), shape=(6, 19), dtype="u1", compression="zlib")


if __name__ == "__main__":
    write_good_stacks()
    write_levels()
    write_bad_files()
