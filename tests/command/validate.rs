//! `dungeon validate`.

use crate::assert_run;
use crate::common::dungeon;

const LEGAL: &str = "2 1 3\nS.#\n\n..E\n\n0 0 0\n";

#[test]
fn what_the_generators_write_is_legal() {
    assert_run(&dungeon("validate", LEGAL), 0, "", &[]);
    for options in [
        "mix --shape 9 --count 50",
        "worst --shape 9",
        "worst --shape 1x1x2 --count 2",
        "worst --shape 2x3x1",
    ] {
        let text = dungeon(&format!("generate {options}"), "").out;
        assert_run(&dungeon("validate --max-side 9", text), 0, "", &[]);
    }
}

#[test]
fn each_broken_rule_is_named_with_its_line() {
    for (legal, illegal, line, rule) in [
        ("S.#", "S.S", 2, "one `S`"),
        ("..E", "E.E", 4, "one `E`"),
        ("..E", "...", 1, "one `E`"),
        ("S.#", "s.#", 2, "column 1 has 's'"),
        ("S.#", "S.# ", 2, "column 4 has ' '"),
        ("S.#", "S.", 2, "3 cells"),
        ("S.#", &format!("S{}", ".".repeat(500)), 2, "3 cells"),
        ("\n", "\r\n", 1, "CR"),
        ("#\n\n", "#\n", 3, "blank line"),
        ("E\n\n", "E\n\n\n", 6, "a header"),
        ("2 1 3", "2  1 3", 1, "single spaces"),
        ("2 1 3", "2 01 3", 1, "leading zero"),
        ("2 1 3", "\u{FEFF}2 1 3", 1, "a header"),
        ("2 1 3", "2 0 3", 1, "from 1 to 100"),
        ("2 1 3", "2 1 101", 1, "from 1 to 100"),
        ("2 1 3", "2 1 99999999999999999999999", 1, "from 1 to 100"),
        ("0 0 0\n", "", 6, "the end of the input"),
        ("0 0 0\n", "0 0 0", 6, "the last one too"),
        ("0 0 0\n", "0 0 0\n\n", 7, "the last line"),
    ] {
        assert_run(
            &dungeon("validate", LEGAL.replace(legal, illegal)),
            1,
            "",
            &[&format!("line {line}: "), rule],
        );
    }
}

#[test]
fn every_illegal_file_is_named() {
    let run = dungeon("validate --max-side 2 tests/sample.txt - absent", LEGAL);
    assert_run(&run, 1, "", &["sample.txt: line 1", "standard input: line 1", "absent"]);
}
