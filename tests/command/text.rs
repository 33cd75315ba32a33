//! Judge text as people save it, and as they get it wrong.

use std::io::Write;

use flate2::write::GzEncoder;

use crate::assert_run;
use crate::common::{SAMPLE, SAMPLE_ANSWERS, dungeon};

fn between_cells(gap: &str) -> String {
    let spread = |line: &str| match line.contains(' ') {
        true => line.replace(' ', gap),
        false => line.chars().map(String::from).collect::<Vec<_>>().join(gap),
    };
    SAMPLE.lines().map(spread).collect::<Vec<_>>().join("\n")
}

fn utf16(encode: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{FEFF}{}", SAMPLE.replace('\n', "\r\n")).encode_utf16().flat_map(encode).collect()
}

fn gzipped(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn every_form_gives_the_answers_of_the_clean_file() {
    let texts = [
        SAMPLE.into(),
        SAMPLE.replace('\n', "\r\n"),
        SAMPLE.replace('\n', "\r"),
        SAMPLE.replace('\n', "\n\n\t "),
        SAMPLE.replace("\n\n", "\n"),
        SAMPLE.replace('\n', " "),
        SAMPLE.replace("\n\n0 0 0\n", ""),
        SAMPLE.to_lowercase(),
        format!("\u{FEFF}{SAMPLE}"),
        format!("{SAMPLE}1 1 2\n??"),
    ];
    let spread = [" ", "\t", ",", ";", ", ", "\u{A0}"].map(between_cells);
    let (first, rest) = SAMPLE.split_at(40);
    let encoded =
        [utf16(u16::to_le_bytes), utf16(u16::to_be_bytes), [gzipped(first), gzipped(rest)].concat()];
    for input in texts.into_iter().chain(spread).map(String::into_bytes).chain(encoded) {
        assert_run(&dungeon("", input), 0, SAMPLE_ANSWERS, &[]);
    }
}

#[test]
fn a_title_and_a_missing_exit_get_a_warning() {
    assert_run(&dungeon("", format!("Sample input\nSee #2\n{SAMPLE}")), 0, SAMPLE_ANSWERS, &["title of 2"]);
    assert_run(&dungeon("", "1 1 2\nS.\n"), 0, "Trapped!\n", &["dungeon 1 has no exit"]);
}

#[test]
fn the_nearest_exit_counts() {
    assert_run(&dungeon("", "1 1 7\nE...S.E\n"), 0, "Escaped in 2 minute(s).\n", &[]);
}

#[test]
fn a_fault_is_placed_and_named_after_the_earlier_answers() {
    for (second, place, cause) in [
        ("1 2 3\nS.\n..E\n", "line 4, column 3", "the end of the line after 2"),
        ("1 2 3\nS...\n..E\n", "line 4, column 5", "1 too many"),
        ("1 2 3\nS..\n..E.\n", "line 5, column 4", "after the last row"),
        ("1 2 3\nS..\n.xE\n", "line 5, column 2", "'x'"),
        ("1 2 3\nS..\n", "line 5, column 1", "the end of the input"),
        ("1 1 3\n..E\n", "line 3, column 1", "a start `S`"),
        ("1 1 3\nSSE\n", "line 4, column 2", "a second one"),
        ("1 0 3\n", "line 3, column 1", "sides of 1 or more"),
        ("1 -2 3\n", "line 3, column 3", "\"-2\""),
        ("1 2\n", "line 4, column 1", "the number of columns"),
        ("2\n1 1 2\n", "line 4, column 5", "no count of dungeons"),
        ("SE\n", "line 3, column 1", "dungeon 1 has all its rows"),
        ("99999 99999 99999\n", "line 3, column 1", "limit of 2^40"),
        ("1 1 99999999999999999999999\n", "line 3, column 5", "limit of 2^40"),
        ("8000 8000 8000\nS", "line 4, column 2", "the end of the input"),
    ] {
        let run = dungeon("", format!("1 1 2\nSE\n{second}"));
        assert_run(&run, 1, "Escaped in 1 minute(s).\n", &["standard input", place, "dungeon 2", cause]);
    }
}

#[test]
fn input_without_a_first_header_is_refused() {
    for (input, cause) in [
        (String::new(), "no dungeon"),
        ("S.E\n1 1 2\nSE\n".into(), "\"S.E\""),
        ("-1 1 2\n1 1 2\nSE\n".into(), "\"-1 1 2\""),
        ("title\n".repeat(21) + SAMPLE, "at most 20 lines"),
        ("x".repeat(2 << 20), "longer than the limit"),
        (" ".repeat(2 << 20), "more separators"),
        ("PK\x03\x04...".into(), "unpack it first"),
    ] {
        assert_run(&dungeon("", input), 1, "", &[cause]);
    }
}

#[test]
fn every_one_of_many_exits_counts() {
    let cell =
        |index: usize| if index == 0 { 'S' } else { ['E', '.', '#', '.', 'E'][index * index % 13 % 5] };
    let rows =
        (0..3 * 20).map(|row| (0..70).map(|column| cell(70 * row + column)).collect::<String>() + "\r\n");
    let text = format!("3 20 70\n{}", rows.collect::<String>());
    let query = dungeon_bfs::Reader::new(text.as_bytes()).next().unwrap().unwrap();
    let mut exits: Vec<usize> = query.exits().map(|it| (it.level * 20 + it.row) * 70 + it.column).collect();
    exits.sort_unstable();
    assert_eq!(exits, (0..4200).filter(|&index| cell(index) == 'E').collect::<Vec<_>>());
    assert!(
        query
            .grid()
            .shape()
            .cells()
            .enumerate()
            .all(|(index, it)| query.grid().is_open(it) == (cell(index) != '#'))
    );
}

#[test]
fn gzip_that_is_cut_off_is_an_error() {
    let whole = gzipped(SAMPLE);
    assert_run(
        &dungeon("", &whole[..whole.len() - 3]),
        1,
        "Escaped in 38 minute(s).\n",
        &["gzip data is cut off"],
    );
}

#[test]
fn one_dungeon_of_damaged_gzip_is_not_answered() {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::none());
    std::io::Write::write_all(&mut packer, b"1 1 5\nS...E\n1 1 2\nSE\n").unwrap();
    let mut packed = packer.finish().unwrap();
    let cell = packed.iter().position(|&byte| byte == b'.').unwrap();
    packed[cell] = b'#';
    assert_run(&dungeon("--dungeon 1", packed), 1, "", &["damaged"]);
}

#[test]
fn numbers_that_begin_with_the_terminator_are_no_empty_input() {
    assert_run(&dungeon("", "0 0 0 1 1\n0 1 1 0 0\n"), 1, "", &["no dungeon before it"]);
}

#[test]
fn dungeons_after_the_terminator_get_a_warning() {
    for between in ["", "\n0 0 0\n", "Second file\n"] {
        let joined = format!("{SAMPLE}{between}{SAMPLE}");
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, &joined).unwrap();
        for run in [dungeon(file.path().to_str().unwrap(), ""), dungeon("", gzipped(&joined))] {
            assert_run(&run, 0, SAMPLE_ANSWERS, &["after `0 0 0`"]);
        }
    }
}
