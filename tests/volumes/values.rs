//! Weights, images and labels: which values count, and which are refused.

use bytemuck::Pod;
use dungeon_bfs::{
    Array, Cell, Costs, Cpu, Engine, Error, Face, Grid, OpenValues, Query, Reader, Reference, Shape, Weights,
};

/// Two rows, so that the first can have rock.
fn array<'a, T: Pod>(values: &'a [T], value_type: &str) -> Array<'a> {
    let shape = Shape::new(1, 2, values.len() / 2).unwrap();
    let strides = [0, size_of_val(values) / 2, size_of::<T>()].map(|bytes| bytes as isize);
    Array::new(bytemuck::cast_slice(values), value_type.parse().unwrap(), shape, strides).unwrap()
}

/// Along the second row. The first is rock, unless the grid `is_open`.
fn cost(engine: &mut dyn Engine, costs: &Costs, shape: Shape, is_open: bool) -> Result<f64, Error> {
    let grid = Grid::from_fn(shape, |cell| is_open || cell.row == 1)?;
    let query =
        Query::new(&grid).with_costs(costs)?.with_starts([Cell::new(0, 1, 0)])?.with_exits([Face::East])?;
    Ok(engine.solve(&query)?.distance().unwrap())
}

fn weighted(values: &[f64], spacing: f64, is_open: bool) -> Result<f64, Error> {
    let weights = array(values, "f8").to_weights()?;
    let costs = Costs::new().with_spacing([spacing; 3])?.with_weights(&weights);
    cost(&mut Cpu::new(), &costs, weights.shape(), is_open)
}

/// With weights of 0, so that only the image counts.
fn by_image<T: Pod>(values: &[T], value_type: &str, contrast: f64) -> Result<f64, Error> {
    let image = array(values, value_type).to_image()?;
    let costs =
        Costs::new().with_weights(&Weights::from_fn(image.shape(), |_| 0.0)?).with_image(&image, contrast)?;
    cost(&mut Reference::new(), &costs, image.shape(), false)
}

#[track_caller]
fn assert_close(found: Result<f64, Error>, expected: f64) {
    let found = found.unwrap();
    assert!((found - expected).abs() <= 1e-5 * expected, "{found} for {expected}");
}

#[test]
fn a_weight_is_looked_at_only_in_open_cells() {
    for (unused, cause) in [
        (-9999.0, "0,0,1 has the negative weight -9999"),
        (f64::MIN, "0,0,1 has the negative weight"),
        (f64::MAX, "0,0,1 has a weight above"),
        (f32::MAX.into(), "overflow"),
    ] {
        let values = [1.0, unused, 1.0, 1.0, 3.0, 1.0];
        assert_close(weighted(&values, 2.0, false), 8.0);
        let error = weighted(&values, 2.0, true).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    assert!(Weights::from_fn(Shape::new(1, 1, 1).unwrap(), |_| -1.0).is_err());
}

#[test]
fn a_gaussians_tail_counts_as_0_at_any_spacing() {
    let tail: Vec<f64> = (0..60).map(|column| (-f64::from(column * column) / 4.0).exp()).collect();
    for spacing in [1e-9, 1.0, 1e9] {
        assert_close(weighted(&tail.repeat(2), spacing, false), spacing * (tail.iter().sum::<f64>() - 0.5));
    }
    assert!(weighted(&[1.0; 4], 1e-31, false).unwrap_err().to_string().contains("scale the spacing up"));
}

#[test]
fn an_images_differences_survive_its_offset_its_scale_and_what_lies_in_rock() {
    let wide = |values: [f64; 3]| [[-1e300, 0.0, f64::NAN], values].concat();
    assert_close(by_image(&wide([1e12, 1e12 + 0.25, 1e12 - 0.5]), "f8", 1.0), 1.0);
    assert_close(by_image(&wide([1e-200, 3e-200, 0.0]), "f8", 1e200), 5.0);
    assert_close(by_image(&wide([1e200, -1e200, 1e200]), "f8", 1e-200), 4.0);
    assert_close(by_image(&wide([1.0, 1e-35, 2e-35]), "f8", 1.0), 1.0);
    assert_close(by_image(&[f32::MAX, f32::MIN, 0.0, 1.0, 1e-35, 2e-35], "f4", 3.0), 3.0);
    assert_close(by_image(&[0, 0, 0, u32::MAX, u32::MAX - 1, u32::MAX], "u4", 1.0), 2.0);
    assert_close(by_image(&[0, 0, 0, -1000_i16, 20, 0], "i2", 0.5), 520.0);
    assert!(by_image(&[0, 0, i64::MAX, i64::MAX - 1], "i8", 1.0).unwrap_err().to_string().contains("offset"));
    assert!(by_image(&wide([1e200, 0.0, 0.0]), "f8", 1.0).unwrap_err().to_string().contains("contrast"));
}

#[test]
fn an_image_keeps_differences_that_32_bits_would_lose() {
    let in_cells =
        |image| cost(&mut Cpu::new(), &Costs::new().with_image(&image, 1.0)?, image.shape(), false);
    assert_close(array(&[0.0_f32, 0.0, 0.0, 1e7, 1e7 + 1.0, 1e7], "f4").to_image().and_then(in_cells), 4.0);
    let beside_zero = |values: [f64; 3]| {
        let image = array(&[[0.0; 3], values].concat(), "f8").to_image()?;
        cost(&mut Cpu::new(), &Costs::new().with_image(&image, 1.0)?, image.shape(), true)
    };
    assert_close(beside_zero([1e9, 1e9 + 10.0, 1e9]), 22.0);
    assert_close(beside_zero([60_000.001, 60_000.002, 60_000.004]), 2.003);
    assert!(beside_zero([1e14 / 3.0; 3]).unwrap_err().to_string().contains("would be lost"));
}

/// The columns that are open in the first row.
fn open_cells(reader: Reader<impl std::io::Read>, values: &str) -> Vec<usize> {
    let query = reader.with_open_any([values.parse().unwrap()]).next().unwrap().unwrap();
    (0..query.grid().shape().sides()[2])
        .filter(|&column| query.grid().is_open(Cell::new(0, 0, column)))
        .collect()
}

#[test]
fn values_are_what_their_file_says_they_are() {
    for (name, values, expected) in [
        ("map-scaled", "0.07", &[2][..]),
        ("map-scaled", "1..", &[0, 3]),
        ("map-masked", "0..", &[0, 1, 3]),
        ("imagej-signed", "..-500", &[0, 2, 3]),
    ] {
        assert_eq!(
            open_cells(Reader::open(format!("tests/volumes/odd/{name}.tif")).unwrap(), values),
            expected,
            "{name}"
        );
    }
}

#[test]
fn a_pgm_has_its_stored_values() {
    for file in [
        &b"P5\n# a map\n3 1\n255\n\x07\0\x07"[..],
        b"P2 3 1 100\n7 8 7\n",
        b"P5 3 1 1000 \0\x07\x03\x07\0\x07",
    ] {
        assert_eq!(open_cells(Reader::new(file), "7"), [0, 2]);
        assert!(
            Reader::new(&file[..file.len() - 2]).into_mask().unwrap_err().to_string().contains("cut off")
        );
    }
}

#[test]
fn a_cell_without_data_is_rock_and_no_place() {
    let expected = Grid::from_fn(Shape::new(1, 1, 4).unwrap(), |cell| cell.column != 2).unwrap();
    for name in ["negative", "zero", "rounded", "wide"] {
        let open = || Reader::open(format!("tests/volumes/odd/no-data-{name}.tif")).unwrap();
        assert_eq!(*open().into_weights().unwrap().grid(), expected, "{name}");
        assert_eq!(*open().into_image().unwrap().grid(), expected, "{name}");
        assert_eq!(open().into_mask().unwrap(), expected, "{name}");
        assert_eq!(open_cells(open(), ".."), [0, 1, 3], "{name}");
        assert_eq!(open().into_labels().unwrap().values(), [1, 3, 0, 1], "{name}");
    }
}

#[test]
fn a_label_beyond_32_bits_is_refused_with_the_range() {
    let error = array(&[0, 3_000_000_000_u32], "u4").to_labels().unwrap_err().to_string();
    assert!(error.contains("0,1,0 holds 3000000000") && error.contains("2147483647"), "{error}");
}

fn npy(order: &str, shape: &str, values: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': '|u1', 'fortran_order': {order}, 'shape': {shape}, }}");
    [b"\x93NUMPY\x01\x00\x76\x00", format!("{header:117}\n").as_bytes(), values].concat()
}

#[test]
fn a_headers_claim_takes_no_memory_before_the_values_come() {
    let bytes = npy("True", "(10000, 10000, 10000)", &[1; 100_000]);
    let open = || Reader::new(&bytes[..]);
    for error in [open().into_weights().err(), open().into_image().err(), open().into_labels().err()] {
        assert!(error.unwrap().to_string().contains("cut off"));
    }
}

#[test]
fn values_that_came_before_the_memory_was_taken_find_their_cells() {
    let values: Vec<u8> = (0..1500 * 1500).map(|index| (index % 251) as u8).collect();
    let labels = Reader::new(&npy("True", "(1500, 1500)", &values)[..]).into_labels().unwrap();
    assert!(
        labels
            .shape()
            .cells()
            .all(|cell| labels.label(cell) == i32::from(values[cell.column * 1500 + cell.row]))
    );
}

/// The values arrive in blocks, which here end within a line.
#[test]
fn many_values_in_fortran_order_come_to_their_own_cells() {
    let [levels, rows, columns] = [37, 29, 43];
    let values: Vec<u8> = (0..levels * rows * columns).map(|index| (index % 251) as u8).collect();
    let weights = Reader::new(&npy("True", "(37, 29, 43)", &values)[..]).into_weights().unwrap();
    for cell in weights.shape().cells() {
        let index = cell.level + levels * (cell.row + rows * cell.column);
        assert_eq!(weights.weight(cell), Some(values[index].into()), "{cell}");
    }
}

#[test]
fn malformed_open_values_are_refused() {
    for text in ["", "5..1", "nan", "0...5", "1,2", "0-5", "open"] {
        assert!(text.parse::<OpenValues>().is_err(), "{text:?}");
    }
}

/// Those of `values` that are open under `range`, if they are read as bare values.
fn filter_open<T: Pod>(range: &str, value_type: &str, values: impl Iterator<Item = T>) -> Vec<T> {
    let values: Vec<T> = values.collect();
    let shape = Shape::new(1, 1, values.len()).unwrap();
    let reader = Reader::new(bytemuck::cast_slice(&values)).with_raw(shape, value_type.parse().unwrap());
    open_cells(reader, range).into_iter().map(|column| values[column]).collect()
}

#[test]
fn whole_numbers_are_exact_and_clipped_to_the_type() {
    assert_eq!(filter_open("18446744073709551614", "uint64", u64::MAX - 3..=u64::MAX), [u64::MAX - 1]);
    assert_eq!(filter_open("-5..300", "uint8", 0..=u8::MAX), Vec::from_iter(0..=255));
    assert_eq!(filter_open("0.5..", "int8", i8::MIN..=i8::MAX), Vec::from_iter(1..=127));
    assert_eq!(filter_open("..-0.5", "int8", i8::MIN..=i8::MAX), Vec::from_iter(-128..=-1));
    assert!(filter_open("256", "uint8", 0..=u8::MAX).is_empty());
}

#[test]
fn an_impossible_block_is_an_error_with_its_size() {
    let filled = dungeon_bfs::memory::filled(1 << 57, 0_u64);
    assert!(matches!(filled, Err(Error::OutOfMemory { bytes, .. }) if bytes == 1 << 60));
    // macOS may grant a mapping of 4 TiB.
    if !cfg!(target_os = "macos") {
        let mapped = Weights::from_fn(Shape::new(1, 1 << 20, 1 << 20).unwrap(), |_| unreachable!());
        assert!(matches!(mapped, Err(Error::OutOfMemory { bytes, .. }) if bytes == 1 << 42));
    }
}
