//! `--radius`, `--border` and `--snap`.

use dungeon_bfs::{Cell, Reader};
use serde_json::json;

use crate::assert_run;
use crate::common::{command, dungeon, finish};

/// The start is in an alcove, and the nearest room for a radius of 1.2 lies behind its wall.
const ALCOVE: &str = "1 5 12 ...#.##..... ...#.##..... ...#S......E ...#.##..... ...#.##.....";

#[test]
fn an_end_without_room_is_snapped_or_refused() {
    assert_run(&dungeon("--radius 1.2", ALCOVE), 1, "", &["0,2,4 has no room", "--snap"]);
    assert_run(&dungeon("--radius 1.2 --snap 3.5", ALCOVE), 1, "", &["within 3.5"]);
    let snapped = dungeon("--radius 1.2 --border open --snap 9 --check", ALCOVE);
    assert_run(&snapped, 0, "Escaped in 3 minute(s).\n", &["begins at 0,2,8 and ends at 0,2,11"]);
    assert_eq!(dungeon("--snap 1 --from 0,3 --json", ALCOVE).json()[0]["start"], json!([0, 0, 4]));
    for options in ["--radius -1", "--radius nan", "--radius wide", "--snap -1", "--snap nan"] {
        assert_run(&dungeon(options, ALCOVE), 2, "", &["0 or more"]);
    }
}

#[test]
fn the_widest_radius_is_told_also_without_rock_and_without_a_way() {
    let told = "Escaped in 7 minute(s).\nThe widest body that gets through has a radius of 0.5.\n";
    assert_run(&dungeon("--radius widest --check", ALCOVE), 0, told, &[]);
    let any = "Escaped in 1 minute(s).\nA body of any radius gets through, as there is no rock.\n";
    assert_run(&dungeon("--radius widest --border open", "1 1 2 SE"), 0, any, &[]);
    let answers =
        dungeon("--radius widest --border open --connectivity 8 --json", "1 1 2 SE\n1 2 2 S# #E").json();
    assert_eq!([&answers[0]["radius"], &answers[1]["radius"]], [&json!("infinity"), &json!(null)]);
}

#[test]
fn a_start_without_room_for_the_widest_body_keeps_its_number_among_the_labels() {
    let folder = tempfile::tempdir().unwrap();
    let options = "--radius widest --border open --from 0,2,4 --from 0,2,9 --nearest labels.npy --check";
    let told = "Escaped in 2 minute(s).\nThe widest body that gets through has a radius of 2.54951.\n";
    assert_run(&finish(command(options.split(' ')).current_dir(&folder), ALCOVE), 0, told, &[]);
    let labels = Reader::open(folder.path().join("labels.npy")).unwrap().into_labels().unwrap();
    assert_eq!([4, 9, 11].map(|column| labels.label(Cell::new(0, 2, column))), [0, 2, 2]);
}

#[test]
fn a_body_crosses_only_the_faces_that_its_query_names() {
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join("hall"), format!("1 5 9 {}", "......... ".repeat(5))).unwrap();
    let run = |options: &str, queries: &str| {
        finish(
            command(format!("hall --radius 2 --check {options}").split(' ')).current_dir(&directory),
            queries,
        )
    };
    let answers =
        run("--queries - --keep-going --json", "west east\nwest 2,0\n2,8 east\n2,2 2,6\nwest 2,8\n");
    let minutes: Vec<_> = answers
        .out
        .lines()
        .map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap()["minutes"].as_u64())
        .collect();
    assert_eq!(minutes, [Some(8), Some(0), Some(0), Some(4), None]);
    assert_run(
        &run("--from west --field f.npy", ""),
        0,
        "Reached 7 cell(s), the farthest in 6 minute(s).\n",
        &[],
    );
    assert_run(&run("--from 2,8 --to east --nearest f.npy", ""), 0, "Escaped in 0 minute(s).\n", &[]);
    assert_run(&run("--from 0,0 --to 4,8", ""), 1, "", &["0,0,0 has no room", "--border open"]);
    assert_run(&run("--from 0,0 --to 4,8 --border open", ""), 0, "Escaped in 12 minute(s).\n", &[]);
}

#[test]
fn a_snapped_exit_passes_over_a_closed_pocket() {
    let pocket = "1 1 8 S...##.#";
    assert_run(&dungeon("--to 0,5 --snap 3", pocket), 0, "Escaped in 3 minute(s).\n", &["ends at 0,0,3"]);
    assert_run(&dungeon("--to 0,5 --snap 1", pocket), 0, "Trapped!\n", &["ends at 0,0,6"]);
}

#[test]
fn the_widest_radius_needs_an_exit() {
    assert_run(&dungeon("--radius widest", "1 1 2 S."), 2, "", &["--to"]);
}
