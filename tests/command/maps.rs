//! Robots' maps. The expected cells follow the rules of Nav2's map server.

use std::fs;

use image::{DynamicImage, GrayImage, Rgba, RgbaImage};
use serde_json::json;

use crate::assert_run;
use crate::common::{Finished, command, finish};

const YAML: &str = "image: map.pgm\nresolution: 0.5\norigin: [-1, 2, 0]\nnegate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.196\n";

fn run_with_image(yaml: &str, name: &str, image: &DynamicImage, options: &str) -> Finished {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join(name);
    // `save` would write PAM under these names.
    match [("map.pgm", "P5"), ("map.ppm", "P6")].into_iter().find(|(own, _)| *own == name) {
        Some((_, magic)) => {
            let header = format!("{magic} {} {} 255\n", image.width(), image.height());
            fs::write(path, [header.as_bytes(), image.as_bytes()].concat()).unwrap();
        }
        None => image.save(path).unwrap(),
    }
    fs::write(directory.path().join("map.yaml"), yaml.replace("map.pgm", name)).unwrap();
    fs::write(directory.path().join("row.txt"), "1 1 3 S.E").unwrap();
    finish(command(options.split_whitespace()).current_dir(&directory), "")
}

/// The map's wall has a door of three cells, below a cell that is unknown.
fn on_map(yaml: &str, options: &str) -> Finished {
    let get_grey =
        |column, row| [if column == 3 { [205, 254, 254, 254, 0][row as usize] } else { 254 }].into();
    run_with_image(
        yaml,
        "map.pgm",
        &GrayImage::from_fn(7, 5, get_grey).into(),
        &format!("map.yaml {options}"),
    )
}

/// Three cells, of which the outer two are grey.
fn create_row(outer: u8, middle: [u8; 4]) -> DynamicImage {
    RgbaImage::from_fn(3, 1, |column, _| Rgba(if column == 1 { middle } else { [outer, outer, outer, 255] }))
        .into()
}

#[test]
fn a_robots_map_is_in_metres_with_y_upward() {
    let trip = "--from x=-0.9,y=3.3 --to x=2.2,y=3.3 --connectivity 8 --route --json --check --border open";
    let answer = &on_map(YAML, &format!("{trip} --radius widest")).json()[0];
    assert_eq!(
        (&answer["cost"], &answer["radius"], &answer["unit"]),
        (&json!(3.0), &json!(0.75), &json!("m"))
    );
    assert_eq!(answer["points"], json!([[-0.75, 3.25, 0.0], [2.25, 3.25, 0.0]]));
    assert_eq!(on_map(YAML, &format!("{trip} --radius 0.76")).json()[0]["outcome"], "trapped");
    assert_run(&on_map(YAML, "--from x=0.75,y=4.4"), 1, "", &["0,0,3 is in rock"]);
}

#[test]
fn a_yaw_rotates_the_map_about_its_origin() {
    let rotated = YAML.replace("[-1, 2, 0]", "[0, 0, 1.5707963267948966]");
    let answer = &on_map(&rotated, "--from x=-0.1,y=0.1 --to x=-2.4,y=0.6 --route --json").json()[0];
    assert_eq!([&answer["start"], &answer["exit"]], [&json!([0, 4, 0]), &json!([0, 0, 1])]);
    let words = ["x=1,y=1 is off the map", "x from -2.5 to 0 and y from 0 to 3.5"];
    assert_run(&on_map(&rotated, "--from x=1,y=1"), 1, "", &words);
}

#[test]
fn a_pixel_is_free_unknown_or_occupied() {
    let grey = |value: u8| [value, value, value, 255];
    // The grey of free cells, the middle pixel, and whether that is open by default and under `--unknown open`.
    for (setting, free_grey, pixel, expected) in [
        ("negate: 0", 254, grey(206), [true, true]),
        ("negate: no", 254, grey(205), [false, true]),
        ("negate: False", 254, grey(90), [false, true]),
        ("negate: 0\nmode: Trinary", 254, grey(89), [false, false]),
        ("negate: ON", 0, grey(49), [true, true]),
        ("negate: 1", 0, grey(254), [false, false]),
        ("negate: 0", 254, [255, 255, 0, 255], [true, true]),
        ("negate: 0", 254, [0, 255, 255, 255], [false, true]),
        ("negate: 0", 254, [255, 0, 0, 255], [false, false]),
        ("negate: 0", 254, [255, 255, 255, 254], [false, true]),
        ("negate: 0\nmode: scale", 254, grey(150), [false, false]),
        ("negate: 0\nmode: scale", 254, [0; 4], [false, true]),
        ("negate: 1\nmode: raw", 0, [0; 4], [true, true]),
        ("negate: 0\nmode: raw", 0, grey(1), [false, false]),
        ("negate: 0\nmode: raw", 0, grey(101), [false, true]),
    ] {
        let (yaml, row) = (YAML.replace("negate: 0", setting), create_row(free_grey, pixel));
        let mut images =
            vec![("map.png", row.clone()), ("map.png", row.to_rgba16().into()), ("map.bmp", row.clone())];
        images.extend((pixel[3] == 255).then(|| ("map.ppm", row.to_rgb8().into())));
        for (name, image) in images {
            let are_open = ["rock", "open"].map(|unknown| {
                let options = format!("map.yaml --from west --to east --json --unknown {unknown}");
                run_with_image(&yaml, name, &image, &options).json()[0]["minutes"] == 2
            });
            assert_eq!(are_open, expected, "{setting}: {pixel:?} in {name}");
        }
    }
    let jpeg = create_row(250, grey(250)).to_rgb8().into();
    let run = run_with_image(YAML, "map.jpg", &jpeg, "map.yaml --from west --to east");
    assert_run(&run, 0, "Escaped in 2 minute(s).\n", &[]);
}

#[test]
fn unknown_space_stays_unknown_under_a_lax_threshold() {
    let (yaml, row) = (YAML.replace("0.196", "0.25"), create_row(200, [205, 205, 205, 255]));
    for (options, out) in [
        ("map.yaml --from west --to east", "Trapped!\n"),
        ("map.yaml --from west --to east --unknown open", "Escaped in 2 minute(s).\n"),
        ("row.txt --weights map.yaml", "Trapped!\n"),
        ("row.txt --weights map.yaml --unknown open", "Escaped at a cost of 1.\n"),
    ] {
        assert_run(
            &run_with_image(&yaml, "map.png", &row, options),
            0,
            out,
            &["map.yaml: 1 cell(s) of grey 205"],
        );
    }
}

#[test]
fn a_map_with_graded_values_is_no_weights() {
    let run = |middle: u8| {
        let row = create_row(254, [middle, middle, middle, 255]);
        run_with_image(
            &format!("{YAML}mode: scale\n"),
            "map.png",
            &row,
            "row.txt --weights map.yaml --spacing 1",
        )
    };
    assert_run(&run(0), 0, "Trapped!\n", &[]);
    assert_run(&run(150), 1, "", &["graded values", "name map.png"]);
}

#[test]
fn a_faulty_map_is_refused_with_its_cause() {
    assert_run(&on_map(YAML, "--from x=9,y=3"), 1, "", &["x from -1 to 2.5 and y from 2 to 4.5"]);
    let overwriting =
        run_with_image(YAML, "map.png", &create_row(254, [0; 4]), "map.yaml --from west --picture map.png");
    assert_run(&overwriting, 2, "", &["map.png is named twice"]);
    let create_alias =
        |depth: usize| format!("a{depth}: &a{depth} [{}]\n", format!("*a{},", depth - 1).repeat(9));
    let aliases = format!("a0: &a0 x\n{}negate", (1..12).map(create_alias).collect::<String>());
    for (from, to, cause) in [
        ("map.pgm", "lost.pgm", "lost.pgm"),
        ("map.pgm", "/home/robot/map.pgm", "write `image: map.pgm`"),
        ("map.pgm", "row.txt", "PGM, PPM, PNG, BMP or JPEG"),
        ("resolution: 0.5\n", "", "`resolution`"),
        ("2, 0]", "2, -nan]", "write 0"),
        ("[-1, 2, 0]", "[-1,5, 2,0, 0,0]", "6 values in `origin`"),
        ("0.196", "19.6", "19.6 as `free_thresh`"),
        ("0.65", "-1", "-1 as `occupied_thresh`"),
        ("negate", "mode: binary\nnegate", "trinary, scale or raw"),
        ("negate", &aliases, "aliases"),
        ("negate", &format!("a:\n{}x\nnegate", "- ".repeat(30_000)), "nests"),
        ("0.196\n", "0.196\n---\nimage: other.pgm\n", "several YAML documents"),
        ("0.196\n", &format!("0.196\n#{}\nmode: raw\n", " ".repeat(1 << 16)), "64 KiB"),
    ] {
        assert_run(&on_map(&YAML.replace(from, to), "--from west"), 1, "", &[cause]);
    }
}
