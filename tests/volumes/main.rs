//! The volume readers, on the files that the scripts beside this one made.

mod values;
mod voxel_sizes;

use std::fs;
use std::path::PathBuf;

use dungeon_bfs::{Error, Grid, OpenValues, Reader, Shape};
use rand_pcg::Pcg64Mcg;
use rand_pcg::rand_core::{Rng, SeedableRng};

fn pattern() -> Grid {
    let shape = Shape::new(5, 6, 19).unwrap();
    Grid::from_fn(shape, |it| (7 * it.level + 3 * it.row + it.column * it.column) % 5 < 2).unwrap()
}

/// Each file, with the value that its name gives as open.
fn good_files() -> Vec<(PathBuf, OpenValues)> {
    let mut paths: Vec<_> =
        fs::read_dir("tests/volumes/good").unwrap().map(|it| it.unwrap().path()).collect();
    paths.sort();
    assert!(paths.len() > 15);
    let with_value = |path: PathBuf| {
        let (_, rest) = path.to_str().unwrap().rsplit_once('_').unwrap();
        let value = rest.trim_end_matches(|it: char| !it.is_ascii_digit()).parse().unwrap();
        (path, value)
    };
    paths.into_iter().map(with_value).collect()
}

fn grid(mut reader: Reader<impl std::io::Read>) -> Result<Grid, Error> {
    Ok(reader.next().unwrap()?.grid().clone())
}

#[test]
fn every_encoding_gives_the_same_grid_from_a_file_and_from_a_stream() {
    for (path, open) in good_files() {
        let from_stream = grid(Reader::new(&fs::read(&path).unwrap()[..]).with_open_any([open]));
        for found in [grid(Reader::open(&path).unwrap().with_open_any([open])), from_stream] {
            assert_eq!(found.map_err(|error| error.to_string()), Ok(pattern()), "{path:?}");
        }
    }
}

#[test]
fn only_a_boolean_volume_does_without_open_values() {
    let read = |name: &str| grid(Reader::open(format!("tests/volumes/good/{name}")).unwrap());
    assert_eq!(read("bool_1.npy").unwrap(), pattern());
    let error = read("white-is-zero-deflate_7.tif").unwrap_err();
    assert!(
        matches!(&error, Error::OpenValuesNeeded { found, .. } if found.starts_with("7 (40.0%), 6 (")),
        "{error}"
    );
}

#[test]
fn a_2d_array_is_one_level_in_either_order() {
    for (order, values) in [("False", [1, 1, 0, 0, 1, 0]), ("True", [1, 0, 1, 1, 0, 0])] {
        let header = format!("{{'descr': '|b1', 'fortran_order': {order}, 'shape': (2, 3), }}");
        let bytes = [b"\x93NUMPY\x01\x00\x76\x00", format!("{header:117}\n").as_bytes(), &values].concat();
        let expected =
            Grid::from_slice(Shape::new(1, 2, 3).unwrap(), &[true, true, false, false, true, false]);
        assert_eq!(grid(Reader::new(&bytes[..])).unwrap(), expected.unwrap());
    }
}

fn odd(name: &str) -> Grid {
    grid(Reader::open(format!("tests/volumes/odd/{name}")).unwrap().with_open_any(["1..".parse().unwrap()]))
        .unwrap()
}

#[test]
fn an_array_of_one_column_keeps_its_axes() {
    let whole = pattern();
    assert_eq!(
        odd("one-column.tif"),
        Grid::from_fn(Shape::new(5, 6, 1).unwrap(), |it| whole.is_open(it)).unwrap()
    );
}

fn pictures() -> impl Iterator<Item = (PathBuf, OpenValues)> {
    let modes = ["1", "16", "L", "LA", "P", "RGB", "RGBA", "interlaced"];
    modes
        .into_iter()
        .map(|mode| (format!("tests/volumes/odd/level-{mode}.png").into(), "1..".parse().unwrap()))
}

#[test]
fn a_picture_is_one_level_of_stored_values() {
    let whole = pattern();
    let level = Grid::from_fn(Shape::new(1, 6, 19).unwrap(), |it| whole.is_open(it)).unwrap();
    for (path, open) in pictures() {
        assert_eq!(grid(Reader::open(&path).unwrap().with_open_any([open])).unwrap(), level, "{path:?}");
    }
}

#[test]
fn a_tile_that_was_left_out_is_zeros() {
    assert_eq!(
        odd("sparse.tif"),
        Grid::from_fn(Shape::new(1, 16, 32).unwrap(), |it| it.column < 16).unwrap()
    );
}

#[test]
fn a_folder_is_its_slices_in_natural_order() {
    let read =
        |folder: &std::path::Path| grid(Reader::open(folder).unwrap().with_open_any(["7".parse().unwrap()]));
    assert_eq!(read("tests/volumes/odd/slices".as_ref()).unwrap(), pattern());

    let folder = tempfile::tempdir().unwrap();
    let refusal = || read(folder.path()).unwrap_err().to_string();
    assert!(refusal().contains("no TIFF or PNG"));
    fs::copy("tests/volumes/odd/slices/scan-8.tif", folder.path().join("scan-1.tif")).unwrap();
    for (source, name, cause) in [
        ("odd/sparse.tif", "scan-2.tif", "scan-2.tif: it is 1x16x32"),
        ("odd/level-16.png", "scan-2.png", "another type"),
        ("good/palette_7.tif", "scan-2.tif", "a stack of 5"),
        ("bad/volume.nii.gz", "scan-2.tif.gz", "scan-2.tif.gz is packed"),
        ("odd/level-L.png", "preview.png", "more than one series"),
    ] {
        fs::copy(format!("tests/volumes/{source}"), folder.path().join(name)).unwrap();
        assert!(refusal().contains(cause), "{}", refusal());
        fs::remove_file(folder.path().join(name)).unwrap();
    }
}

#[test]
fn bare_values_are_read_in_any_type_and_only_at_their_size() {
    let whole = pattern();
    let values: Vec<u8> = whole
        .shape()
        .cells()
        .flat_map(|it| [u8::from(whole.is_open(it)) * (1 + it.row as u8 % 2 * 2), 2])
        .collect();
    let read = |bytes: &[u8]| {
        let ranges = ["258", "770"].map(|value| value.parse().unwrap());
        grid(Reader::new(bytes).with_raw(whole.shape(), ">u2".parse().unwrap()).with_open_any(ranges))
    };
    assert_eq!(read(&values).unwrap(), whole);
    for (bytes, count) in [(&values[1..], "1139"), (&[&values[..], &[0]].concat()[..], "1141")] {
        let refusal = read(bytes).unwrap_err().to_string();
        assert!(refusal.contains("1140") && refusal.contains(count), "{refusal}");
    }
}

#[test]
fn no_flipped_bit_gets_past_a_checksum() {
    let text = b"1 1 5\nS...E\n1 1 3\nS.E\n0 0 0\n";
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::none());
    std::io::Write::write_all(&mut packer, text).unwrap();
    let deflated = fs::read("tests/volumes/good/white-is-zero-deflate_7.tif").unwrap();
    let strip = deflated.windows(2).position(|pair| pair == b"\x78\x9C").unwrap();
    let picture = fs::read("tests/volumes/odd/level-L.png").unwrap();
    let packed = packer.finish().unwrap();
    let file = tempfile::NamedTempFile::new().unwrap();
    for (span, clean) in
        [(0..packed.len(), packed), (strip..strip + 30, deflated), (0..picture.len(), picture)]
    {
        let first = |bytes: &[u8]| {
            fs::write(&file, bytes).unwrap();
            grid(Reader::open(&file).unwrap().with_open_any(["7..".parse().unwrap()])).ok()
        };
        let expected = first(&clean).unwrap();
        for bit in 8 * span.start..8 * span.end {
            let mut bytes = clean.clone();
            bytes[bit / 8] ^= 1 << (bit % 8);
            assert!(first(&bytes).is_none_or(|found| found == expected), "bit {bit}");
        }
    }
}

#[test]
fn lzw_tiles_may_reach_past_the_edge() {
    assert_eq!(odd("lzw-tiles.tif"), odd("lzw-tiles-plain.tif"));
}

#[test]
fn lzw_from_before_tiff_6_is_read() {
    let labels = Reader::open("tests/volumes/odd/lzw-old.tif").unwrap().into_labels().unwrap();
    assert_eq!(labels.values(), (0..40 * 40).map(|index| index * index % 251).collect::<Vec<_>>());
}

#[test]
fn levels_that_tifffile_took_for_colour_planes_are_levels() {
    let found = grid(
        Reader::open("tests/volumes/odd/three-levels.tif").unwrap().with_open_any(["7".parse().unwrap()]),
    );
    let whole = pattern();
    assert_eq!(found.unwrap(), Grid::from_fn(Shape::new(3, 6, 19).unwrap(), |it| whole.is_open(it)).unwrap());
}

#[test]
fn an_unsupported_file_is_refused_with_its_cause() {
    for (name, cause) in [
        ("4D.npy", "4D"),
        ("complex.npy", "c16"),
        ("records.npy", "records"),
        ("4D.tif", "4D"),
        ("colour.tif", "colour"),
        ("two-bands.tif", "has 2 bands"),
        ("jpeg.tif", "JPEG"),
        ("two-stacks.tif", "several stacks"),
        ("uneven.tif", "differ in size"),
        ("old-4D.tif", "is 4D"),
        ("ome-4D.tif", "is 4D"),
        ("ome-files.tif", "several files"),
        ("lacks-pages.tif", "1 of the 2 pages"),
        ("channels.tif", "3 channels"),
        ("colour.png", "colour"),
        ("animated.png", "animated"),
        ("arrays.npz", ".npz"),
        ("volume.nrrd", "NRRD"),
        ("volume.nii.gz", "NIfTI"),
        ("volume.mrc", "MRC"),
        ("volume.raw", "no known format"),
        ("bit-flip.tif", "damaged"),
    ] {
        let reader =
            Reader::open(format!("tests/volumes/bad/{name}")).unwrap().with_open_any(["0".parse().unwrap()]);
        let error = grid(reader).unwrap_err().to_string();
        assert!(error.contains(cause), "{name}: {error}");
    }
}

#[test]
fn a_foreign_format_is_named_by_how_it_begins() {
    let at = |offset: usize, mark: &[u8]| [&vec![0; offset], mark].concat();
    for (opening, name) in [
        (b"MATLAB 5.0 MAT-file, Platform: GLNXA64".to_vec(), "MATLAB"),
        (b"\x89HDF\r\n\x1A\n".to_vec(), "HDF5"),
        (at(128, b"DICM"), "DICOM"),
        ([b"scan.tif", &at(249, b"ustar")[..]].concat(), "tar"),
        (b"\xFD7zXZ\0".to_vec(), "xz"),
        (b"\x28\xB5\x2F\xFD".to_vec(), "zstd"),
        (b"BZh91AY&SY".to_vec(), "bzip2"),
        (b"GIF89a".to_vec(), "GIF"),
        (b"BM\x7A\x04\0\0\0\0\0\0\x36\x04\0\0".to_vec(), "BMP"),
    ] {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, [opening, vec![0; 400]].concat()).unwrap();
        let error = grid(Reader::open(&file).unwrap()).unwrap_err().to_string();
        assert!(error.contains(name), "{name}: {error}");
    }
}

/// Some files end in bytes that nothing needs.
#[test]
fn a_file_that_is_cut_off_is_never_read_in_part() {
    for (path, open) in good_files() {
        let bytes = fs::read(&path).unwrap();
        for length in (6..bytes.len()).step_by(7) {
            match grid(Reader::new(&bytes[..length]).with_open_any([open])) {
                Ok(found) => assert_eq!(found, pattern(), "{path:?} at {length}"),
                Err(error) => assert!(error.to_string().contains("cut off"), "{path:?} at {length}: {error}"),
            }
        }
    }
}

#[test]
fn a_mutated_file_is_read_or_refused_without_a_panic() {
    let mut random = Pcg64Mcg::seed_from_u64(1);
    for (path, open) in good_files().into_iter().chain(pictures()) {
        let clean = fs::read(&path).unwrap();
        let mut refused = 0;
        for _ in 0..600 {
            let mut bytes = clean.clone();
            for _ in 0..=random.next_u32() % 3 {
                // Headers stand at the start, though a TIFF file has more of them later.
                let span = if random.next_u32() % 2 == 0 { clean.len().min(200) } else { clean.len() };
                let values = [0, 1, 3, b'9', 0xFF, random.next_u32() as u8];
                bytes[random.next_u32() as usize % span] = values[random.next_u32() as usize % values.len()];
            }
            refused += usize::from(Reader::new(&bytes[..]).with_open_any([open]).any(|query| query.is_err()));
        }
        assert!(refused > 25, "{path:?}");
    }
}
