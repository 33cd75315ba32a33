//! `dungeon stress`, on the binary itself with faults planted around it.

use std::fs;

use crate::{assert_run, shell};

/// What is shown, and the input that was saved. In `solution`, `$0` is the binary.
fn failing(options: &str, solution: &str) -> (String, String) {
    let (run, folder) = shell(&format!("$0 stress {options} -- sh -c '{solution}' $0"));
    assert_eq!(run.status, 3, "{run:?}");
    (run.out, fs::read_to_string(folder.path().join("failing.txt")).unwrap())
}

fn cells(input: &str) -> usize {
    input.matches(['.', '#', 'S', 'E']).count()
}

#[test]
fn a_right_solution_passes_and_leaves_no_file() {
    let (run, folder) = shell("$0 stress --shape 4x9x7 --count 300 -- $0");
    assert_run(&run, 0, "All 300 dungeon(s) agree, up to 4x9x7.\n", &[]);
    assert!(!folder.path().join("failing.txt").exists());
    assert_run(&shell("$0 stress -- ./absent").0, 1, "", &["cannot run ./absent"]);
}

#[test]
fn a_wrong_answer_is_shrunk_to_a_few_cells() {
    let (shown, input) = failing("", "tr \\# . | $0");
    assert!(
        shown.starts_with("Wrong answer.") && shown.contains("Trapped!") && cells(&input) <= 4,
        "{shown}"
    );
}

#[test]
fn state_that_is_left_over_keeps_two_dungeons() {
    let (_, input) = failing("", "$0 | sed \"2,\\$s/Trapped/Escaped/\"");
    assert!(input.matches('S').count() == 2 && cells(&input) <= 6, "{input}");
}

#[test]
fn a_cap_on_the_minutes_is_found() {
    let (shown, _) = failing("--shape 8 --count 10", "$0 --limit 170");
    assert!(shown.contains("Not within the limit."), "{shown}");
}

#[test]
fn crashes_and_hangs_are_told_apart() {
    assert!(failing("", "$0; exit 7").0.starts_with("Crash (exit status: 7)."));
    let (shown, input) = failing("--timeout 0.1 --shape 2", "sleep 100");
    assert!(shown.starts_with("Time limit exceeded (0.1 s).") && cells(&input) == 2, "{shown}");
}

#[test]
fn a_solutions_process_group_ends_with_it() {
    // Whatever is left running holds the pipe open, and has its say before `cat` ends.
    let (run, _) =
        shell("$0 stress --shape 2 --count 1 -- sh -c '(sleep 3; echo left >&3) & $0' $0 3>&1 | cat");
    assert_run(&run, 0, "All 1 dungeon(s) agree, up to 2x2x2.\n", &[]);
}

#[test]
fn an_earlier_failing_input_is_replaced_only_if_it_is_named() {
    let (_, folder) = shell("cp in failing.txt; $0 stress -- true; $0 stress --save in -- true");
    let read = |name: &str| fs::read_to_string(folder.path().join(name)).unwrap();
    assert_eq!(read("failing.txt"), crate::common::SAMPLE);
    assert_eq!([cells(&read("failing-2.txt")), cells(&read("in"))], [2, 2]);
}
