//! Formats that are not read, known by name so that the refusal can show a way forward.

use crate::Error;

/// Enough for the farthest mark.
pub(super) const MARK_BYTES: u64 = 348;

// Each way to convert a scan also prints its voxel size, in the order of the array's axes.
const NIFTI: &str = "a NIfTI volume; convert it, and print its --spacing: image = nibabel.load(name); \
    numpy.save(\"out.npy\", image.get_fdata()); print(*image.header.get_zooms()[:3], sep=\",\")";
const NRRD: &str = "an NRRD volume; convert it, and print its --spacing: data, header = nrrd.read(name); \
    numpy.save(\"out.npy\", data); print(*(header[\"spacings\"] if \"spacings\" in header else \
    numpy.linalg.norm(header[\"space directions\"], axis=1)), sep=\",\")";
const MRC: &str = "an MRC volume; convert it, and print its --spacing: file = mrcfile.open(name); \
    numpy.save(\"out.npy\", file.data); print(*file.voxel_size.item()[::-1], sep=\",\")";
const HDF5: &str = "an HDF5 file. In Python, dungeon_bfs.Grid(h5py.File(name)[dataset]) takes its array as it is; \
    or convert it: numpy.save(\"out.npy\", h5py.File(name)[dataset])";
pub(super) const ZARR: &str = "the folder is a Zarr store. In Python, dungeon_bfs.Grid(zarr.open(name)) takes its array \
    as it is; or convert it: numpy.save(\"out.npy\", zarr.open(name)). In a group, name the array's own folder";
const ESRI: &str = "an Esri grid; convert it: gdal_translate in.asc out.tif";
/// An offset, what stands there, and what that makes the file.
const MARKS: [(usize, &[u8], &str); 18] = [
    (0, b"PK\x03\x04", "a zip or .npz archive; unpack it first (unzip gives the .npy arrays of an .npz)"),
    (0, b"\xFD7zXZ", "compressed with xz; unpack it first"),
    (0, b"\x28\xB5\x2F\xFD", "compressed with zstd; unpack it first"),
    (4, b"1AY&SY", "compressed with bzip2; unpack it first"),
    (257, b"ustar", "a tar archive; unpack it first"),
    (0, b"\x89HDF", HDF5),
    (10, b" MAT-file", "a MATLAB file; load it with scipy.io.loadmat, and save the volume with numpy.save"),
    (0, b"NRRD00", NRRD),
    (344, b"n+1\0", NIFTI),
    (344, b"ni1\0", NIFTI),
    (4, b"n+2\0", NIFTI),
    (208, b"MAP ", MRC),
    (128, b"DICM", "a DICOM file; save the series as a TIFF stack, for instance with Fiji"),
    (0, b"\xFF\xD8\xFF", "a JPEG picture, whose values are not exact; save it as PNG or TIFF"),
    (0, b"GIF8", "a GIF picture; save it as PNG or TIFF"),
    (0, b"BM", "a BMP picture; save it as PNG or TIFF"),
    (0, b"ncols", ESRI),
    (0, b"NCOLS", ESRI),
];

/// The refusal of a file that begins with these bytes, if its format is known.
pub(super) fn refusal(opening: &[u8]) -> Option<Error> {
    let is_marked = |&&(offset, mark, _): &&(usize, &[u8], &str)| {
        opening.get(offset..).is_some_and(|rest| rest.starts_with(mark))
    };
    // A title may begin as BMP does.
    let is_title = opening.starts_with(b"BM") && !is_binary(opening);
    MARKS
        .iter()
        .find(is_marked)
        .filter(|_| !is_title)
        .map(|(_, _, what)| Error::Format(format!("the input is {what}")))
}

/// Whether the bytes have a control character that no text has, in UTF-8 or in UTF-16.
pub(super) fn is_binary(opening: &[u8]) -> bool {
    let is_control = |&byte: &u8| byte < b' ' && !b"\t\n\x0B\x0C\r\x1A\x1B".contains(&byte);
    let has_mark = opening.starts_with(b"\xFF\xFE") || opening.starts_with(b"\xFE\xFF");
    let is_wide_text = |half: usize| {
        opening.iter().enumerate().all(|(index, byte)| {
            if index % 2 == half { *byte == 0 } else { !is_control(byte) && byte.is_ascii() }
        })
    };
    let is_filler = opening.len() > 1 && opening.iter().all(|&byte| byte == u8::MAX);
    is_filler || opening.iter().any(is_control) && !has_mark && !is_wide_text(0) && !is_wide_text(1)
}
