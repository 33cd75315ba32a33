//! The default command's options, streams and exit statuses.

use std::io::{BufRead, BufReader, Write};

use serde_json::json;

use crate::assert_run;
use crate::common::{SAMPLE, SAMPLE_ANSWERS, command, dungeon, finish};

const BEND: &str = "2 2 3\nS..\n##.\n\n###\nE..\n";

#[test]
fn json_has_the_documented_keys() {
    let second = json!({"dungeon": 2, "shape": [1, 3, 4], "minutes": null, "engine": "cpu", "method": "detours", "outcome": "trapped"});
    assert_eq!(dungeon("--json --check", SAMPLE).json()[1], second);
    let with_route = json!({
        "dungeon": 1, "shape": [2, 2, 3], "minutes": 6, "engine": "cpu", "method": "detours", "outcome": "escaped",
        "route": "EESDWW", "start": [0, 0, 0], "exit": [1, 1, 0],
        "waypoints": [[0, 0, 0], [0, 0, 2], [0, 1, 2], [1, 1, 2], [1, 1, 0]],
    });
    assert_eq!(dungeon("--json --route", BEND).json(), [with_route]);
    assert_eq!(dungeon("--json tests/sample.txt -", BEND).json()[0]["file"], "tests/sample.txt");
}

#[test]
fn stats_go_to_standard_error() {
    assert_run(&dungeon("--stats", SAMPLE), 0, SAMPLE_ANSWERS, &["reading", "searching", "wavefronts"]);
    let stats = dungeon("--stats --json", SAMPLE).stats();
    assert_eq!(
        (&stats["answers"], &stats["dispatches"], &stats["adapter"]),
        (&json!(2), &json!(0), &json!(null))
    );
}

#[test]
fn files_are_answered_in_order_until_one_fails() {
    let run = dungeon("tests/sample.txt - missing.txt", BEND);
    assert_run(&run, 1, &format!("{SAMPLE_ANSWERS}Escaped in 6 minute(s).\n"), &["missing.txt"]);
}

#[test]
fn places_replace_the_start_and_the_exit() {
    let route = |args: &str| dungeon(&format!("--route --check {args}"), BEND).out;
    assert_eq!(route("--from 1,1,1 --to top"), "Escaped in 2 minute(s).\nRoute from 1,1,1 to 0,1,2: EU\n");
    assert_eq!(
        route("--from 0,0,1 --from 0,1,2"),
        "Escaped in 3 minute(s).\nRoute from 0,1,2 to 1,1,0: DWW\n"
    );
    assert_run(&dungeon("--to 0,0,0", BEND), 0, "Escaped in 0 minute(s).\n", &[]);
    assert_run(&dungeon("--from 0,1,0", BEND), 1, "", &["0,1,0 is in rock"]);
    assert_run(&dungeon("--to 2,0,0", BEND), 1, "", &["2,0,0 is outside"]);
}

#[test]
fn a_question_that_was_probably_not_meant_gets_a_warning() {
    let run = dungeon("tests/volumes/good/4-bit_7.tif --open 99 --from top --to bottom", "");
    assert_run(&run, 0, "Trapped!\n", &["no open cell at all"]);
    assert_run(
        &dungeon("--from top --to bottom", "1 1 2\nSE"),
        0,
        "Escaped in 0 minute(s).\n",
        &["one level"],
    );
}

#[test]
fn queries_are_answered_a_line_each() {
    let run =
        dungeon("tests/sample.txt --dungeon 2 --queries -", "0,0,0 0,0,1\r\n# far\r\nwest east\r\n0,0,2 top");
    assert_run(&run, 1, "Escaped in 1 minute(s).\nTrapped!\n", &["line 4", "0,0,2 is in rock"]);
}

#[test]
fn bad_usage_is_status_2() {
    for args in [
        "--no-fallback",
        "--threads 0",
        "--from 1",
        "--open 5..1",
        "--queries -",
        "--fast",
        "--gpu bench",
        "--field -",
    ] {
        assert_run(&dungeon(args, SAMPLE), 2, "", &["error"]);
    }
}

#[test]
fn a_missing_gpu_is_a_warning_or_status_4() {
    let run = |args: &[&str]| finish(command(args).env("WGPU_ADAPTER_NAME", "no such adapter"), SAMPLE);
    assert_run(&run(&["--gpu"]), 0, SAMPLE_ANSWERS, &["no GPU adapter", "answering on the CPU"]);
    assert_eq!(run(&["--gpu", "--json"]).json()[0]["engine"], "cpu");
    assert_run(&run(&["--gpu", "--no-fallback"]), 4, "", &["no GPU adapter"]);
}

#[test]
fn each_answer_comes_while_the_input_is_still_open() {
    let mut child = command(["--check"]).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    let mut answers = BufReader::new(child.stdout.take().unwrap()).lines();
    for (text, answer) in [("1 1 2\nSE\n", "Escaped in 1 minute(s)."), ("1 1 3\r\nS#E\r\n", "Trapped!")] {
        input.write_all(text.as_bytes()).unwrap();
        assert_eq!(answers.next().unwrap().unwrap(), answer);
    }
    input.write_all(b"0 0 0\n").unwrap();
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    for args in
        [&["tests/sample.txt"][..], &["generate", "mix", "--count", "999999999"], &["completions", "zsh"]]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert_run(&finish(command(args).stdout(writer), ""), 0, "", &[]);
    }
}
