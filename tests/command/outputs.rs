//! Fields and pictures.

use std::fs;
use std::io::Cursor;
use std::path::Path;

use dungeon_bfs::Reader;

use crate::assert_run;
use crate::common::{Finished, SAMPLE, command, dungeon, finish};

fn run_in(folder: &Path, args: &str, input: &str) -> Finished {
    finish(command(args.split_whitespace()).current_dir(folder), input)
}

#[test]
fn a_field_is_a_numpy_array_of_minutes() {
    let folder = tempfile::tempdir().unwrap();
    let run = run_in(folder.path(), "--field f.npy --check", "1 2 5\nS.#..\n...#.\n");
    assert_run(&run, 0, "Reached 5 cell(s), the farthest in 3 minute(s).\n", &[]);
    let bytes = fs::read(folder.path().join("f.npy")).unwrap();
    let array = npyz::NpyFile::new(&bytes[..]).unwrap();
    assert_eq!(
        (array.shape(), array.order(), array.dtype().descr()),
        (&[1, 2, 5][..], npyz::Order::C, "'<i4'".into())
    );
    assert_eq!(array.into_vec::<i32>().unwrap(), [0, 1, -1, -1, -1, 1, 2, 3, -1, -1]);
}

#[test]
fn json_tells_how_far_a_field_reaches() {
    let folder = tempfile::tempdir().unwrap();
    let object = &run_in(folder.path(), "--field f.npy --json", "1 2 3\nS.#\n#..\n").json()[0];
    let found = ["outcome", "reached", "farthest", "farthest_cell"].map(|key| object[key].to_string());
    assert_eq!(found, ["\"no-exit\"", "4", "3", "[0,1,2]"]);
}

#[test]
fn a_tiff_holds_the_same_values_as_a_numpy_array() {
    let folder = tempfile::tempdir().unwrap();
    for options in ["--field", "--connectivity 26 --field", "--dungeon 1 --from top --from bottom --nearest"]
    {
        let [array, stack] = ["f.npy", "f.TIF"].map(|name| {
            assert_eq!(run_in(folder.path(), &format!("{options} {name}"), SAMPLE).status, 0);
            fs::read(folder.path().join(name)).unwrap()
        });
        let values = &array[128..];
        assert!(
            stack.starts_with(b"II*\0") && stack.windows(values.len()).any(|run| run == values),
            "{options}"
        );
        let [from_array, from_stack] = [array, stack]
            .map(|bytes| Reader::new(&bytes[..]).with_open_any("2..20".parse()).next().unwrap().unwrap());
        assert!(from_array.grid().open_count() > 0 && from_array.grid() == from_stack.grid(), "{options}");
    }
}

#[test]
fn an_option_picks_the_dungeon() {
    let folder = tempfile::tempdir().unwrap();
    let shape =
        || npyz::NpyFile::new(fs::File::open(folder.path().join("f.npy")).unwrap()).unwrap().shape().to_vec();
    assert!(run_in(folder.path(), "--field f.npy", SAMPLE).err.contains("--dungeon"));
    assert_eq!(shape(), [3, 5, 9]);
    assert_run(&run_in(folder.path(), "--field f.npy --dungeon 2", SAMPLE), 0, "Trapped!\n", &[]);
    assert_eq!(shape(), [1, 3, 4]);
    assert_run(&run_in(folder.path(), "--field f.npy --dungeon 3", SAMPLE), 1, "", &["no dungeon 3"]);
}

#[test]
fn paths_are_tried_first_and_an_earlier_file_survives_a_failure() {
    let folder = tempfile::tempdir().unwrap();
    assert_run(&run_in(folder.path(), "--picture no/p.png", SAMPLE), 1, "", &["cannot write no/p.png"]);
    fs::write(folder.path().join("kept"), "earlier").unwrap();
    assert_run(&run_in(folder.path(), "--field kept --picture new", "1 1 2\nS?"), 1, "", &["'?'"]);
    assert_run(&run_in(folder.path(), "kept --field kept", ""), 2, "", &["would be overwritten"]);
    assert_eq!(fs::read_to_string(folder.path().join("kept")).unwrap(), "earlier");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn the_null_device_is_written_to_and_not_replaced() {
    let null = if cfg!(windows) { "NUL" } else { "/dev/null" };
    assert_run(&dungeon(&format!("--dungeon 2 --field {null}"), SAMPLE), 0, "Trapped!\n", &[]);
    assert!(!Path::new(null).is_file());
}

#[test]
fn a_picture_of_any_shape_has_a_bounded_size_and_shows_the_route() {
    const ROUTE: [u8; 3] = [228, 26, 28];
    let folder = tempfile::tempdir().unwrap();
    let route_pixels = |args: &str, text: &str| {
        assert_eq!(run_in(folder.path(), &format!("--picture p.png {args}"), text).status, 0);
        let bytes = fs::read(folder.path().join("p.png")).unwrap();
        let mut reader = png::Decoder::new(Cursor::new(bytes)).read_info().unwrap();
        let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
        let frame = reader.next_frame(&mut pixels).unwrap();
        assert!(frame.width <= 1600 && frame.height <= 1600);
        pixels.chunks(3).filter(|&pixel| pixel == ROUTE).count()
    };
    for shape in ["3x9x9", "1x99x99", "70", "1x3x5000", "3000x1x1"] {
        let text = dungeon(&format!("generate open --shape {shape}"), "").out;
        let without_route = route_pixels("--to 0,0,0", &text);
        for options in ["", "--connectivity 26"] {
            assert!(route_pixels(options, &text) > without_route + 100, "{shape} {options}");
        }
    }
}
