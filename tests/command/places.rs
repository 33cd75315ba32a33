//! Files of places and of queries, and the game maps that they come with.

use serde_json::json;

use crate::common::{command, dungeon, finish};
use crate::{assert_run, shell};

const IN_ROCK: &str =
    "pairs: line 1: cell 0,0,1 is in rock; dungeon --snap D would move it to the nearest open cell within D";
const MAP: &str =
    "printf 'type octile\\r\\nheight 3\\r\\nwidth 4\\r\\nmap\\r\\n.G@.\\r\\nS.T.\\r\\n....\\r\\n' > m";

#[test]
fn places_come_from_lists_and_from_volumes() {
    let (run, folder) = shell(
        "echo '1 1 7 .......' > line; printf '# seeds\\n0,0,0\\r\\n0 6\\n' | $0 line --from @- --limit 1 --nearest a.npy
         $0 line --from @a.npy --nearest b.npy; $0 line --from 0,3 --to @a.npy",
    );
    let out = "Reached 4 cell(s), the farthest in 1 minute(s).\nReached 7 cell(s), the farthest in 2 minute(s).\nEscaped in 2 minute(s).\n";
    assert_run(&run, 0, out, &[]);
    let labels = npyz::NpyFile::new(std::fs::File::open(folder.path().join("b.npy")).unwrap()).unwrap();
    assert_eq!(labels.into_vec::<i32>().unwrap(), [1, 1, 1, 1, 2, 2, 2]);
}

#[test]
fn a_listed_place_that_is_refused_is_named_by_its_line() {
    for options in ["--from 0,0 --to 0,0 --to @list", "--from @list", "--from @list --nearest n.npy"] {
        let (run, _) =
            shell(&format!("printf '0,2\\n\\n0,1\\n0,0\\n' > list; echo '1 1 3 .#.' | $0 {options}"));
        assert_run(&run, 1, "", &["list: line 3: cell 0,0,1 is in rock"]);
    }
}

#[test]
fn a_query_with_an_empty_field_is_refused_beside_one_of_two_cells() {
    for (rows, cause) in
        [("0,0,0 0,0,1\\n0,0,0,1,\\n", "empty in this"), ("0,0,0,1,\\n0,0,0 0,0,1\\n", "empty in an earlier")]
    {
        let (run, _) = shell(&format!("printf '{rows}' > pairs; echo '1 1 2 ..' | $0 --queries pairs"));
        assert_run(&run, 1, "Escaped in 1 minute(s).\n", &["line 2", cause]);
    }
}

#[test]
fn a_refused_query_can_get_a_line_of_its_own() {
    let (run, _) = shell(
        "printf '0,1 0,0\\nnonsense\\n0,2 east\\n' > pairs; echo '1 1 4 .#..' | $0 --queries pairs --keep-going",
    );
    let lines: Vec<&str> = run.out.lines().collect();
    assert_eq!(
        (run.status, &lines[0]["Refused: ".len()..], lines[2]),
        (1, IN_ROCK, "Escaped in 1 minute(s).")
    );
    assert!(lines[1].starts_with("Refused: pairs: line 2") && run.err.contains("2 of 3"));
}

#[test]
fn moving_ai_maps_and_scenarios_are_read_with_x_as_the_column() {
    let rules = "--queries s --connectivity 26 --no-corner-cutting";
    let flat = format!(
        "{MAP}; printf 'version 1\\n0\\tmy maps/m.map\\t4\\t3\\t0\\t0\\t3\\t0\\t6.41421\\n' > s; $0 m {rules}"
    );
    assert_run(&shell(&flat).0, 0, "Escaped at a cost of 6.414214.\n", &[]);
    let voxels = format!(
        "printf 'voxel 3 1 2\\n1 0 0\\n' > m; printf 'version 1\\nm.3dmap\\n0 0 0 2 0 0 4.0 2.0\\n' > s; $0 m {rules}"
    );
    assert_run(&shell(&voxels).0, 0, "Escaped at a cost of 4.\n", &[]);

    let with_commas = |script: &str| script.replace("6.41421", "6,41421").replace("4.0 2.0", "4,0 2,0");
    assert_run(&shell(&with_commas(&flat)).0, 0, "Escaped at a cost of 6.414214.\n", &[]);
    assert_run(&shell(&with_commas(&voxels)).0, 0, "Escaped at a cost of 4.\n", &[]);
    assert_run(&shell(&voxels.replace("4.0 2.0", "0 4.0 2.0")).0, 1, "", &["s: line 3", "RATIO"]);

    let with_index = voxels.replace("0 0 0 2 0 0 4.0 2.0", "0,0,0,0,0,0,0,4,2");
    assert_run(&shell(&with_index).0, 1, "", &["s: line 3"]);
    let negative = format!("{MAP}; printf 'version 1\\n0 m 4 3 -1 0 1 0 1\\n' > s; $0 m {rules}");
    assert_run(&shell(&negative).0, 1, "", &["s: line 2", "expected `BUCKET"]);

    let cut_off = format!("{MAP}; printf 'version 1\\n0 m\\n0 m 4 3 0 0 1 0 1\\n' > s; $0 m {rules}");
    assert_run(&shell(&cut_off).0, 1, "", &["s: line 2"]);
    let other_map = format!("{MAP}; printf 'version 1\\n0 m 5 3 0 0 1 0 1\\n' > s; $0 m {rules}");
    assert_run(&shell(&other_map).0, 1, "", &["s: line 2", "5 wide"]);
    assert_run(&dungeon("", "type octile\nheight 2\nwidth 2\nmap\n..\n.\n"), 1, "", &["line 6", "2 cells"]);
    assert_run(&dungeon("", "voxel 2 2 2\n0 0 0\n0 2 0\n"), 1, "", &["line 3", "below 2 2 2"]);
}

#[test]
fn a_gzipped_list_is_refused_as_such() {
    for option in ["--queries list", "--from @list"] {
        let (run, _) = shell(&format!("echo 0,0 | gzip > list; echo '1 1 2 SE' | $0 {option}"));
        assert_run(&run, 1, "", &["list: ", "gzipped"]);
    }
}

#[test]
fn json_numbers_the_queries_and_holds_a_refusal() {
    let (run, _) = shell(
        "printf '0,0 0,1\\n0,0 0,2\\n' > pairs; echo '1 1 3 .#.' | $0 --queries pairs --keep-going --json --limit 1; true",
    );
    let beyond = json!({"dungeon": 1, "shape": [1, 1, 3], "minutes": null, "engine": "cpu", "method": "detours", "outcome": "beyond-limit", "query": 2});
    assert_eq!(run.json(), [json!({"dungeon": 1, "error": IN_ROCK, "query": 1}), beyond]);
}

#[test]
fn a_reversed_voxel_map_lists_its_open_cells() {
    let run = dungeon("--from 0,0,0 --to 1,0,1 --route", "rev_voxel 2 1 2\n0 0 0\n1 0 0\n1 0 1\n");
    assert_run(&run, 0, "Escaped in 2 minute(s).\nRoute from 0,0,0 to 1,0,1: ED\n", &[]);
}

#[test]
fn a_header_counts_and_only_a_skipped_title_gets_a_warning() {
    let escaped = "Escaped in 7 minute(s).\n";
    for (list, option, words) in [
        ("Seeds\\n0,3", "--from 0,0 --to @list", &["line 1", "title"][..]),
        ("# x,y\\n3,0", "--from 0,0 --to @list", &[]),
        ("# y,x\\n0,3", "--from 0,0 --to @list", &[]),
        ("Pairs\\nto_x,to_y,from_x,from_y\\n3,0,0,0", "--queries list", &[]),
    ] {
        assert_run(&shell(&format!("{MAP}; printf '{list}\\n' > list; $0 m {option}")).0, 0, escaped, words);
    }
}

#[test]
fn nan_in_a_mask_is_no_place() {
    let header = format!("{:117}\n", "{'descr': '<f4', 'fortran_order': False, 'shape': (1, 2), }");
    let mask =
        [b"\x93NUMPY\x01\x00\x76\x00", header.as_bytes(), bytemuck::cast_slice(&[f32::NAN, 1.0])].concat();
    let (_, folder) = shell("echo '1 1 2 S.' > grid");
    let run = finish(command(["grid", "--to", "@-"]).current_dir(&folder), mask);
    assert_run(&run, 0, "Escaped in 1 minute(s).\n", &[]);
}
