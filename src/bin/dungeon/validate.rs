//! `dungeon validate`. It shares nothing with the reader of judge text, whose job is to forgive.

use std::fmt::Display;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use dungeon_bfs::{Error, memory};

use crate::args::ValidateArgs;
use crate::failure::{Failure, at};
use crate::{input, terminal};

const TERMINATOR: &[u8] = b"0 0 0";
/// No header of three 64-bit numbers is longer. So much of a line is read beyond what it may hold, and quoted.
const LONGEST_HEADER: usize = 64;
/// A row is read in pieces, with room made for each first.
const PIECE: usize = 1 << 16;

pub fn run(args: &ValidateArgs) -> Result<(), Failure> {
    let validate = |path: &Path| {
        let input = BufReader::new(input::open_bytes(path)?);
        Validator { input, max_side: args.max_side.get(), number: 0, line: Vec::new() }.file()
    };
    let mut failures: Vec<Failure> =
        args.files.iter().filter_map(|path| validate(path).map_err(at(input::name(path))).err()).collect();
    // Each illegal file is named. The last failure is printed as any other run's is.
    let last = failures.pop();
    for failure in failures {
        if let Failure::Message(_, message) = failure {
            terminal::say(format_args!("error: {message}"));
        }
    }
    last.map_or(Ok(()), Err)
}

struct Validator<R> {
    input: R,
    max_side: usize,
    /// Of `line`, counted from 1.
    number: u64,
    /// Without its end.
    line: Vec<u8>,
}

impl<R: BufRead> Validator<R> {
    fn broken(&self, rule: impl Display) -> Failure {
        Failure::input(format_args!("line {}: {rule}", self.number))
    }

    fn expected(&self, what: impl Display) -> Failure {
        let quoted = self.line[..self.line.len().min(LONGEST_HEADER)].escape_ascii();
        self.broken(format_args!("expected {what}, found \"{quoted}\""))
    }

    /// Moves on to a line that has to be there and to hold `what`, of up to `length` bytes. A longer one is cut
    /// short, but stays too long.
    fn advance(&mut self, what: &str, length: usize) -> Result<(), Failure> {
        self.number += 1;
        self.line.clear();
        let most = length.saturating_add(LONGEST_HEADER);
        while self.line.len() < most && self.line.last() != Some(&b'\n') {
            let piece = PIECE.min(most - self.line.len());
            memory::reserve(&mut self.line, piece)?;
            if self.input.by_ref().take(piece as u64).read_until(b'\n', &mut self.line).map_err(Error::Io)?
                == 0
            {
                break;
            }
        }
        let count = self.line.len();
        let has_end = self.line.pop_if(|last| *last == b'\n').is_some();
        if count == 0 {
            Err(self.broken(format_args!("expected {what}, found the end of the input")))
        } else if self.line.contains(&b'\r') {
            Err(self.broken("lines end in LF alone, but this one has a CR"))
        } else if !has_end && count < most {
            Err(self.broken("each line ends in LF, the last one too"))
        } else {
            Ok(())
        }
    }

    fn file(&mut self) -> Result<(), Failure> {
        loop {
            self.advance("a header or `0 0 0`", LONGEST_HEADER)?;
            if self.line == TERMINATOR {
                break;
            }
            self.dungeon()?;
        }
        self.number += 1;
        match self.input.fill_buf().map_err(Error::Io)? {
            [] => Ok(()),
            _ => Err(self.broken("`0 0 0` is the last line, but more follows it")),
        }
    }

    fn sides(&self) -> Result<[usize; 3], Failure> {
        let is_number =
            |word: &[u8]| matches!(word, [b'0'] | [b'1'..=b'9', ..]) && word.iter().all(u8::is_ascii_digit);
        let words = <[&[u8]; 3]>::try_from(self.line.split(|&byte| byte == b' ').collect::<Vec<_>>()).ok();
        let words = words.filter(|words| words.iter().all(|word| is_number(word))).ok_or_else(|| {
            self.expected(
                "a header of three numbers with single spaces between them, and no sign or leading zero",
            )
        })?;
        let side = |word: &[u8]| {
            str::from_utf8(word).ok()?.parse().ok().filter(|side| (1..=self.max_side).contains(side))
        };
        match words.map(side) {
            [Some(levels), Some(rows), Some(columns)] => Ok([levels, rows, columns]),
            _ => Err(self.expected(format_args!("sides from 1 to {} (--max-side)", self.max_side))),
        }
    }

    /// The line is its header.
    fn dungeon(&mut self) -> Result<(), Failure> {
        let [levels, rows, columns] = self.sides()?;
        let header = self.number;
        let mut ends = [(b'S', None), (b'E', None)];
        for _ in 0..levels {
            for _ in 0..rows {
                self.advance("a row", columns)?;
                self.row(columns, &mut ends)?;
            }
            self.advance("a blank line after the level", 0)?;
            if !self.line.is_empty() {
                return Err(self.expected("a blank line after the level"));
            }
        }
        match ends.iter().find(|(_, line)| line.is_none()) {
            Some((letter, _)) => Err(Failure::input(format_args!(
                "line {header}: a dungeon has one `{}`, but this one has none",
                char::from(*letter)
            ))),
            None => Ok(()),
        }
    }

    /// `ends` has `S` and `E`, each with the line on which it has been seen.
    fn row(&self, columns: usize, ends: &mut [(u8, Option<u64>)]) -> Result<(), Failure> {
        for (&cell, column) in self.line.iter().zip(1_u64..).filter(|(cell, _)| !matches!(cell, b'#' | b'.'))
        {
            let shown = cell.escape_ascii();
            let Some((_, line)) = ends.iter_mut().find(|(letter, _)| *letter == cell) else {
                return Err(self.broken(format_args!(
                    "a row has only `#`, `.`, `S` and `E`, but column {column} has '{shown}'"
                )));
            };
            if let Some(first) = line.replace(self.number) {
                return Err(self.broken(format_args!(
                    "a dungeon has one `{shown}`, but column {column} has another (the first is in line {first})"
                )));
            }
        }
        if self.line.len() == columns {
            Ok(())
        } else {
            Err(self.expected(format_args!("a row of {columns} cells")))
        }
    }
}
