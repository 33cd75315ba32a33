//! Voxel sizes, as TIFF files give them and as fields carry them on.

use std::io::Read;

use dungeon_bfs::{
    Array, Cell, Connectivity, Costs, Cpu, Engine, Face, Format, Place, Query, Reader, Shape, VoxelSize,
};

fn size_in(reader: Reader<impl Read>) -> Option<VoxelSize> {
    reader.into_mask().unwrap().voxel_size().cloned()
}

#[test]
fn imagej_has_its_own_unit_and_ome_micrometres() {
    for (name, expected) in [
        ("odd/imagej-size.tif", VoxelSize::new([4.0, 0.25, 0.5], Some("um")).ok()),
        ("odd/imagej-units.tif", VoxelSize::new([4000.0, 0.25, 0.5], Some("nm")).ok()),
        ("odd/ome-size.tif", VoxelSize::new([4.0, 0.25, 0.5], Some("um")).ok()),
        ("good/latin-one_7.tif", VoxelSize::new([1.0; 3], Some("um")).ok()),
        ("good/imagej-big-endian_7.tif", None),
        ("good/ome-backward_7.tif", None),
        ("odd/slices", None),
        ("odd/imagej-signed.tif", VoxelSize::new([2.0, 0.5, 0.5], Some("um")).ok()),
        ("odd/imagej-printed.tif", None),
    ] {
        assert_eq!(size_in(Reader::open(format!("tests/volumes/{name}")).unwrap()), expected, "{name}");
    }
}

#[test]
fn a_written_size_is_read_back() {
    let labels = Array::new(&[0], "uint8".parse().unwrap(), Shape::new(3, 2, 2).unwrap(), [0; 3])
        .unwrap()
        .to_labels()
        .unwrap();
    for (sizes, unit) in [
        ([4.0, 0.25, 0.5], Some("um")),
        ([1e-7, 3.3e-7, 5345.7], Some("m")),
        ([1.0, 0.1, std::f64::consts::PI], None),
    ] {
        let mut file = Vec::new();
        labels.write(Format::Tiff(Some(&VoxelSize::new(sizes, unit).unwrap())), &mut file).unwrap();
        let found = size_in(Reader::new(&file[..])).unwrap();
        let is_close = found.sizes().iter().zip(sizes).all(|(found, size)| (found / size - 1.0).abs() < 1e-9);
        assert!(is_close && found.unit() == unit, "{found:?}");
    }
}

#[test]
fn an_odd_number_of_bytes_leaves_the_directories_at_even_offsets() {
    const HEADER_BYTES: usize = 8;
    const TAG_BYTES: usize = 12;
    let query = Reader::new(&b"3 1 3\nS..\n\n.#.\n\n.#.\n"[..]).next().unwrap().unwrap();
    let query = query.with_costs(&Costs::new().with_connectivity(Connectivity::Corners)).unwrap();
    let answer = Cpu::new().solve(&query.with_directions()).unwrap();
    let directions = answer.directions().unwrap();
    assert_eq!(directions.values(), [13, 12, 12, 4, 255, 3, 4, 255, 4]);
    let size = VoxelSize::new([2.0, 0.5, 0.125], Some("nm")).unwrap();
    let mut file = Vec::new();
    directions.write(Format::Tiff(Some(&size)), &mut file).unwrap();

    let link = HEADER_BYTES + 2 + usize::from(file[HEADER_BYTES]) * TAG_BYTES;
    assert_eq!(bytemuck::pod_read_unaligned::<u32>(&file[link..][..4]) % 2, 0);
    let grid = Reader::new(&file[..]).into_mask().unwrap();
    let read = Reader::new(&file[..]).into_labels().unwrap();
    assert_eq!((read.values(), grid.voxel_size()), (&[13, 12, 12, 4, 0, 3, 4, 0, 4][..], Some(&size)));
}

fn raster(name: &str) -> Reader<impl Read> {
    Reader::open(format!("tests/volumes/odd/map-{name}.tif")).unwrap()
}

#[test]
fn costs_are_in_the_voxel_size_unless_a_spacing_is_given() {
    let across = |name: &str, costs: Costs| {
        let query = Query::new(&raster(name).into_mask()?).with_costs(&costs)?;
        Cpu::new()
            .solve(&query.with_starts([Face::West])?.with_exits([Face::East])?)
            .map(|answer| answer.distance())
    };
    let in_cells = || Costs::new().with_spacing([1.0; 3]).unwrap();
    assert_eq!(across("shifted", Costs::new()).unwrap(), Some(30.0));
    assert_eq!(across("degrees", in_cells()).unwrap(), Some(3.0));
    assert!(across("degrees", Costs::new()).unwrap_err().to_string().contains("degrees"));
}

#[test]
fn a_place_on_the_map_is_carried_on_and_held_to() {
    let grid = raster("masked").into_mask().unwrap();
    let size = grid.voxel_size().unwrap();
    assert_eq!((size.unit(), size.cell_at([0.0, 8985.0, 5035.0]).unwrap()), (Some("m"), [0.0, 0.0, 3.0]));

    let query = Query::new(&grid).with_starts([Cell::new(0, 0, 0)]).unwrap().with_field();
    let mut file = Vec::new();
    Cpu::new().solve(&query).unwrap().field().unwrap().write(Format::Tiff(Some(size)), &mut file).unwrap();
    assert_eq!(size_in(Reader::new(&file[..])).as_ref(), Some(size));

    for (name, lines_up) in [("masked", true), ("shifted", false), ("degrees", false)] {
        let costs = Costs::new().with_weights(&raster(name).into_weights().unwrap());
        let places = [
            Place::Mask(raster(name).into_mask().unwrap()),
            Place::Labels(raster(name).into_labels().unwrap().into()),
        ];
        assert_eq!(query.clone().with_costs(&costs).is_ok(), lines_up, "{name}");
        assert_eq!(places.map(|place| query.clone().with_exits([place]).is_ok()), [lines_up; 2], "{name}");
    }
}
