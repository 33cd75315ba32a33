//! Seeded mutations of judge text: no panic, and one outcome whichever packer runs, wherever
//! the input is cut, and however many threads read it.

use std::io::{self, Read, Write};

use super::pack::{self, Packed, Packer};
use super::{Scanner, TextFile, TextReader};
use crate::samples::SampleDice;
use crate::{Cell, Grid, Progress};

const PIECES: [&str; 15] =
    ["\n", "\r", "\r\n", " ", ",", ".", "#", "S", "e", "0", "9", "\u{A0}", "\u{FEFF}", "0 0 0", "/"];

/// Hands out its bytes in pieces of up to `longest`.
struct Trickle<'a> {
    bytes: &'a [u8],
    longest: usize,
    dice: SampleDice,
}

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = buffer.len().min(1 + self.dice.below(self.longest));
        self.bytes.read(&mut buffer[..count])
    }
}

/// The dungeons with their starts and exits, and the error that followed them.
type Outcome = (Vec<(Grid, Vec<Cell>, Vec<Cell>)>, Option<String>);

fn outcome(input: impl Read, packer: Packer) -> Outcome {
    outcome_of(TextReader { packer, ..TextReader::new(Scanner::new(input, None), true) })
}

fn outcome_of(mut reader: TextReader<impl Read>) -> Outcome {
    let mut dungeons = Vec::new();
    loop {
        match reader.next_dungeon() {
            Ok(Some(it)) => dungeons.push((it.grid().clone(), it.starts().collect(), it.exits().collect())),
            other => return (dungeons, other.err().map(|error| error.to_string())),
        }
    }
}

fn clean_text(dice: &mut SampleDice, fewest_levels: usize, line_ends_after_row: &[usize]) -> Vec<u8> {
    let mut text = Vec::new();
    let line_end = dice.pick(&["\n", "\n", "\r\n", "\r"]);
    for _ in 0..=dice.below(3) {
        let [levels, rows] = [fewest_levels + dice.below(6), 1 + dice.below(6)];
        let columns = dice.pick(&[1, 4, 30, 62, 126]) + dice.below(4);
        text.extend(format!("{levels} {rows} {columns}{line_end}").bytes());
        let mut cells: Vec<u8> = (0..levels * rows * columns).map(|_| dice.pick(b"..#")).collect();
        for end in *b"ES" {
            let at = dice.below(cells.len());
            cells[at] = end;
        }
        for row in cells.chunks(columns) {
            text.extend(row);
            text.extend(line_end.repeat(dice.pick(line_ends_after_row)).bytes());
        }
        text.extend(line_end.bytes());
    }
    text
}

#[test]
fn mutated_text_has_one_outcome_on_every_path() {
    let mut dice = SampleDice::new(1);
    let mut refused = 0;
    for case in 0..4000 {
        let mut text = clean_text(&mut dice, 1, &[0, 1, 1, 1, 1, 1, 2]);
        dice.mutate(&mut text, &PIECES.map(str::as_bytes));
        let without_packer = outcome(&text[..], |_, _| Packed::default());
        for packer in [pack::portable, pack::fastest()] {
            for longest in [3, 100, 1 << 20] {
                let found = outcome(Trickle { bytes: &text, longest, dice: SampleDice::new(case) }, packer);
                assert_eq!(found, without_packer, "{:?}", String::from_utf8_lossy(&text));
            }
        }
        refused += usize::from(without_packer.1.is_some());
    }
    assert!((1000..3500).contains(&refused), "{refused} were refused, so one outcome is hardly tested");
}

#[test]
fn text_that_is_read_in_parts_has_the_same_outcome() {
    let mut dice = SampleDice::new(2);
    let mut read_in_parts = 0;
    for case in 0..600 {
        let mut text = clean_text(&mut dice, 64, &[case % 3]);
        if case % 2 == 1 {
            dice.mutate(&mut text, &PIECES.map(str::as_bytes));
        }
        // The error that this brings tells the line that the reader has come to.
        text.push(b'/');
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(&text).unwrap();
        let file = TextFile { file: file.into(), progress: Progress::default() };
        let reader = || TextReader {
            part_cells: 1,
            ..TextReader::new(Scanner::new(io::empty(), Some(file.clone())), true)
        };
        assert_eq!(
            outcome_of(reader()),
            outcome(&text[..], pack::portable),
            "{:?}",
            String::from_utf8_lossy(&text)
        );

        let mut first = reader();
        if let (Ok(Some(shape)), Ok(_)) = (first.header(), first.skip_blank_lines()) {
            read_in_parts += usize::from(first.cells_in_parts(shape).is_some());
        }
    }
    let has_one_core = std::thread::available_parallelism().unwrap().get() == 1;
    assert!(has_one_core || (200..590).contains(&read_in_parts), "{read_in_parts} were read in parts");
}
