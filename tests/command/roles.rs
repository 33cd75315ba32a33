//! Every kind of file in every role, and every pair of the options for bodies, lengths and any angle. Each gives the
//! right answer, or is refused by name.

use std::fs;
use std::path::Path;

use image::GrayImage;

use crate::common::{command, finish};

/// A distance, or words of the refusal.
type Expected = Result<f64, &'static str>;

fn assert_outcome(directory: &Path, options: &str, expected: Expected) {
    let run =
        finish(command(options.split_whitespace()).args(["--json", "--check"]).current_dir(directory), "");
    match expected {
        Ok(distance) => {
            let answer = &run.json()[0];
            let found = answer["cost"].as_f64().or(answer["minutes"].as_f64()).unwrap_or(f64::INFINITY);
            assert!(found == distance || (found / distance - 1.0).abs() < 1e-5, "{options}: {answer}");
        }
        Err(words) => {
            assert!(run.status > 0 && run.out.is_empty() && run.err.contains(words), "{options}: {run:?}")
        }
    }
}

#[test]
fn each_kind_of_file_is_right_or_refused_in_each_role() {
    let directory = tempfile::tempdir().unwrap();
    let get_path = |name: &str| directory.path().join(name);
    let write = |name: &str, content: &[u8]| fs::write(get_path(name), content).unwrap();
    // As a grid, each file has rock in the middle of the first of its two rows.
    let values = [250, 0, 250, 250, 250, 250];
    fs::create_dir(get_path("slices")).unwrap();
    for name in ["v.png", "v.bmp", "slices/0.png"] {
        GrayImage::from_raw(3, 2, values.into()).unwrap().save(get_path(name)).unwrap();
    }
    write("v.pgm", &[&b"P5 3 2 255\n"[..], &values].concat());
    let header = b"\x93NUMPY\x01\x00\x3c\x00{'descr': '|u1', 'fortran_order': False, 'shape': (2, 3)}  \n";
    write("v.npy", &[&header[..], &values].concat());
    let map = "resolution: 1\norigin: [0, 0, 0]\nimage: v.pgm\nnegate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.196\n";
    write("map.yaml", map.as_bytes());
    write("map.conf", map.as_bytes());
    write("open.txt", b"1 2 3\n...\n...\n");
    write("judge.txt", b"1 2 3\nS#E\n...\n");
    write("game.map", b"type octile\nheight 2\nwidth 3\nmap\n.@.\n...\n");
    write("list.csv", b"row,column\n1,2\n");

    let volume = [Ok(4.0), Ok(250.0), Ok(251.0), Ok(1.0), Ok(1.0), Err("line")];
    let no_places = Err("can be a grid or weights");
    let robot_map = [Ok(4.0), Ok(4.0), no_places, no_places, no_places, no_places];
    let text = [Ok(4.0), Err("found text"), Err("found text"), Err("line"), Err("line"), Err("line")];
    for (name, grid_options, expected) in [
        ("v.npy", "--open 250", volume),
        ("v.png", "--open 250", volume),
        ("v.pgm", "--open 250", volume),
        ("slices", "--open 250", [volume[0], volume[1], volume[2], volume[3], volume[4], Err("slices")]),
        ("v.bmp", "--open 250", [Err("BMP"), Err("BMP"), Err("BMP"), Err("BMP"), Err("BMP"), Err("line")]),
        ("map.yaml", "", robot_map),
        ("map.conf", "", robot_map),
        ("judge.txt", "", text),
        ("game.map", "", text),
        ("list.csv", "", [Err("line"), text[1], text[2], Ok(2.0), Ok(2.0), Err("two places")]),
    ] {
        let roles = [
            format!("{name} {grid_options} --from 0,0 --to 0,2"),
            format!("open.txt --weights {name} --from 0,0 --to 0,2"),
            format!("open.txt --image {name} --from 0,0 --to 0,1"),
            format!("open.txt --from @{name} --to 0,1"),
            format!("open.txt --from 0,1 --to @{name}"),
            format!("open.txt --queries {name}"),
        ];
        for (options, expected) in roles.iter().zip(expected) {
            assert_outcome(directory.path(), options, expected);
        }
    }
}

#[test]
fn each_pair_of_options_is_right_or_refused() {
    // The way leads straight through a door of clearance 1.5 cells, for 8 cells.
    let rows = ["......#......", ".............", "..S.......E..", ".............", "......#......"];
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("door"), format!("1 5 13\n{}", rows.join("\n"))).unwrap();
    GrayImage::from_pixel(13, 5, [3].into()).save(directory.path().join("threes.png")).unwrap();
    let options = [
        "--radius 1.4",
        "--radius 2",
        "--radius widest",
        "--border open",
        "--snap 1",
        "--spacing 2",
        "--to x=12,y=2",
        "--connectivity any",
        "--connectivity 8",
        "--no-corner-cutting",
        "--metric steps",
        "--weights threes.png",
        "--image threes.png",
        "--directions out.npy",
        "--nearest labels.npy",
        "--limit 30",
    ];
    for (index, first) in options.iter().enumerate() {
        for second in &options[index + 1..] {
            let pair = format!("door {first} {second}");
            let has = |text: &str| pair.contains(text);
            let needs_moves = ["--metric", "--weights", "--image", "--directions"].into_iter().any(has);
            let expected = if first.split(' ').next() == second.split(' ').next() {
                Err("cannot be used multiple times")
            } else if has("--border") && !has("--radius") {
                Err("--radius")
            } else if has("any") && needs_moves {
                Err("--connectivity any")
            } else if has("x=12") {
                // It is the cell 1,6.
                if has("--spacing") { Ok(10.0) } else { Err("needs a voxel size") }
            } else if has("--radius 2") && !has("--spacing") {
                Ok(f64::INFINITY)
            } else {
                let cell_size = if has("--spacing") && !has("steps") { 2.0 } else { 1.0 };
                Ok(8.0 * cell_size * if has("--weights") { 3.0 } else { 1.0 })
            };
            assert_outcome(directory.path(), &pair, expected);
        }
    }
}
