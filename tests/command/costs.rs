//! Costs and limits.

use serde_json::json;

use crate::common::dungeon;
use crate::{assert_run, shell};

#[test]
fn a_cost_takes_the_place_of_minutes() {
    let text = "1 2 3\nS..\n..E\n";
    assert_run(
        &dungeon("--connectivity 8 --spacing 3,4 --route", text.replace("S..", "S#.")),
        0,
        "Escaped at a cost of 9.\nRoute from 0,0,0 to 0,1,2: SE E\n",
        &[],
    );
    let object = dungeon("--spacing 0.1 --limit 0.3 --json", text).json().remove(0);
    assert_eq!((&object["outcome"], object.get("minutes")), (&json!("escaped"), None));
    assert_run(&dungeon("--spacing 0.1 --limit 0.29", text), 0, "Not within the limit.\n", &[]);
    assert_run(&dungeon("--connectivity 8", "2 1 1\nS\nE\n"), 1, "", &["one level"]);
    let in_steps = dungeon("--connectivity 8 --spacing 3,4 --metric steps", text);
    assert_run(&in_steps, 0, "Escaped at a cost of 2.\n", &[]);
    assert_run(&dungeon("--spacing 1e38", text), 1, "", &["overflow"]);
}

#[test]
fn moves_that_vanish_beside_the_total_still_lead_to_the_exit() {
    let text =
        "2 5 8\n######S# E.###### .####### ######## ########\n######## ...###.# #...###. ####.##. #####..#";
    let run = dungeon("--connectivity 18 --spacing 1,1,1e14", text);
    assert_run(&run, 0, "Escaped at a cost of 800000000000000.\n", &[]);
}

#[test]
fn a_field_of_costs_can_be_the_weights_of_the_next_search() {
    // The field is 0, 2, 4 and infinity.
    let script = "echo '1 1 4 S..#' | $0 --spacing 2 --field w.npy; $0 w.npy --weights w.npy --from west --to 0,2; $0 w.npy --weights w.npy --from 0,3";
    let out = "Reached 3 cell(s), the farthest at a cost of 4.\nEscaped at a cost of 4.\n";
    assert_run(&shell(script).0, 1, out, &["0,0,3 is in rock"]);
}

#[test]
fn weights_of_a_raw_grid_are_raw_unless_they_have_a_format() {
    // As weights, the field is 0, 2 and 4, and the bare values are 1, 3 and 5.
    let (run, _) = shell(
        "echo '1 1 3 S..' | $0 --spacing 2 --field w.npy > /dev/null; printf '\\0\\1\\0\\3\\0\\5' > grid; cp grid w
         for weights in w.npy w; do for name in $weights -; do
             cat $weights | $0 grid --raw 1x1x3 --dtype '>u2' --open 1..5 --from west --to east --weights $name
         done; done",
    );
    let out = ["4", "4", "6", "6"].map(|cost| format!("Escaped at a cost of {cost}.\n")).concat();
    assert_run(&run, 0, &out, &[]);
}

#[test]
fn a_files_voxel_size_counts_and_is_carried_on() {
    let scan = format!("{}/tests/volumes/odd/imagej-size.tif", env!("CARGO_MANIFEST_DIR"));
    let ends = "--open 0.. --from 0,0,0 --to 4,1,6";
    let run = |options: &str| shell(&format!("cp '{scan}' scan.tif; $0 {options}")).0;
    let escaped = "Escaped at a cost of 19.25.\n";
    assert_run(&run(&format!("scan.tif {ends} --spacing file")), 0, escaped, &[]);
    assert_run(&run(&format!("scan.tif {ends}")), 0, "Escaped in 11 minute(s).\n", &[]);
    let in_cells = "Escaped at a cost of 11.\n";
    assert_run(&run(&format!("scan.tif {ends} --connectivity 6")), 0, escaped, &["4 x 0.25 x 0.5 um"]);
    assert_run(&run(&format!("scan.tif {ends} --spacing 1")), 0, in_cells, &[]);
    assert_run(&run(&format!("scan.tif {ends} --metric steps")), 0, in_cells, &[]);
    assert_run(&run("in --spacing file"), 1, "", &["--spacing L,R,C"]);
    for output in ["--field", "--spacing file --field", "--nearest"] {
        let script = format!("scan.tif {ends} {output} f.tif > /dev/null; $0 f.tif {ends} --spacing file");
        assert_run(&run(&script), 0, escaped, &[]);
    }
    let as_weights = |spacing: &str| {
        run(&format!("scan.tif --weights scan.tif --from top --to bottom --spacing {spacing}"))
    };
    assert_run(&as_weights("file"), 0, &as_weights("4,0.25,0.5").out, &[]);
    let figures = |spacing: &str| run(&format!("tortuosity scan.tif --open 7 --spacing {spacing}"));
    assert_run(&figures("file"), 0, &figures("4,0.25,0.5").out, &[]);
}

#[test]
fn a_tiff_of_costs_has_a_finite_range_for_imagej() {
    let (_, folder) = shell("echo '1 1 4 S..#' | $0 --spacing 1.25 --field f.tif");
    let bytes = std::fs::read(folder.path().join("f.tif")).unwrap();
    assert!(String::from_utf8_lossy(&bytes).contains("\nmin=0.0\nmax=2.5\n"));
}

#[test]
fn an_image_comes_as_weights_do_and_may_be_the_grid() {
    // It is flat, so it adds nothing.
    let (run, _) = shell(
        "printf '\\1\\1\\1' > flat; options='--raw 1x1x3 --from west --to east'
         $0 flat --image flat $options; $0 --image - $options < flat; cat flat | $0 flat --open 1 --image - $options",
    );
    assert_run(&run, 0, &"Escaped at a cost of 2.\n".repeat(3), &[]);
    assert_run(&dungeon("--image - --weights -", ""), 2, "", &["only once"]);
    assert_run(&dungeon("--image tests/volumes/odd/no-data-zero.tif", "1 1 4\nS..E"), 0, "Trapped!\n", &[]);
}

#[test]
fn a_file_brings_its_own_size_and_a_scenario_its_own_rules() {
    let raster = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/volumes/odd/map-shifted.tif");
    let (run, _) = shell(&format!("$0 --open 0.. --connectivity 4 --from west --to east --json {raster}"));
    assert!(
        run.err.contains("30 x 10 m") && run.out.contains(r#""spacing":[30.0,30.0,10.0],"unit":"m""#),
        "{}",
        run.out
    );
    let (run, _) = shell(&format!(
        "printf 'x,y\\n5031,8999\\n' > to; $0 --open 0.. --from west --to @to --coordinates lengths {raster}"
    ));
    assert_run(&run, 0, "Escaped in 2 minute(s).\n", &[]);
    let (run, _) = shell(
        "printf 'version 1\\n0 a.map 3 2 0 0 2 1 0\\n' > scen; echo '1 2 3 ... #..' | $0 --queries scen",
    );
    assert_run(&run, 0, "Escaped at a cost of 2.414214.\n", &[]);
}

#[test]
fn routes_have_waypoints_and_at_any_angle_are_nothing_else() {
    let room = "1 4 5\nS....\n.....\n.....\n....E\n";
    let lines = "Escaped at a cost of 5.\nRoute from 0,0,0 to 0,3,4: 0,0,0 0,3,4\n";
    assert_run(&dungeon("--connectivity any --route --check", room), 0, lines, &[]);
    let waypoints = |options: &str, text: &str| {
        dungeon(&format!("--route --json {options}"), text).json()[0]["waypoints"].to_string()
    };
    assert_eq!(waypoints("--connectivity any", room), "[[0,0,0],[0,3,4]]");
    assert_eq!(waypoints("--connectivity any", "1 3 7 ...#S#. .....#. ..E##.."), "[[0,0,4],[0,2,2]]");
    assert_eq!(waypoints("", "1 2 4\nS...\n###E\n"), "[[0,0,0],[0,0,3],[0,1,3]]");
    assert_eq!([waypoints("--to 0,0,0", room), waypoints("", "1 1 3\nS#E\n")], ["[[0,0,0]]", "null"]);
    for option in ["--weights w.npy", "--image i.npy", "--metric steps", "--directions d.npy"] {
        assert_run(
            &dungeon(&format!("--connectivity any {option}"), room),
            2,
            "",
            &[option.split(' ').next().unwrap()],
        );
    }
}
