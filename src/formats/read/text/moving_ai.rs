//! The maps of the Moving AI benchmarks: `.map` for images, and `.3dmap`, which lists its rock or its open cells.

use std::io::Read;

use super::scanner::Scanner;
use super::{MAX_WORD, is_separator};
use crate::formats::read::volume::BLOCK;
use crate::grid::builder::GridBuilder;
use crate::{Cell, Error, Grid, Shape};

/// A row is held whole. No map is nearly so wide, and an endless line must end in an error.
const MAX_LINE: usize = 1 << 24;

/// What a first line makes of the input.
#[derive(Clone, Copy)]
pub(super) enum Map {
    Octile,
    /// x, y and z are the column, row and level.
    Voxels {
        sides: [usize; 3],
        lists_rock: bool,
    },
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(is_separator).filter(|word| !word.is_empty())
}

fn three_numbers<'a>(words: impl Iterator<Item = &'a str>) -> Option<[usize; 3]> {
    words.map(|word| word.parse().ok()).collect::<Option<Vec<usize>>>()?.try_into().ok()
}

impl Map {
    pub fn announced_by(line: &str) -> Option<Self> {
        let mut words = words(line);
        match words.next()? {
            "type" if words.next() == Some("octile") => Some(Self::Octile),
            name @ ("voxel" | "rev_voxel") => {
                Some(Self::Voxels { sides: three_numbers(words)?, lists_rock: name == "voxel" })
            }
            _ => None,
        }
    }

    /// Reads all after the first line.
    pub fn read(self, scanner: &mut Scanner<impl Read>) -> Result<Grid, Error> {
        let mut lines = Lines { scanner, number: 1, text: String::new() };
        match self {
            Self::Octile => read_octile(&mut lines),
            Self::Voxels { sides: [columns, rows, levels], lists_rock } => {
                let shape = Shape::new(levels, rows, columns)
                    .map_err(|error| Error::Format(format!("line 1: {error}")))?;
                read_voxels(&mut lines, shape, lists_rock)
            }
        }
    }
}

struct Lines<'a, R> {
    scanner: &'a mut Scanner<R>,
    number: u64,
    text: String,
}

impl<R: Read> Lines<'_, R> {
    /// Moves on to the next line that is not blank. Returns whether there is one.
    fn advance(&mut self) -> Result<bool, Error> {
        self.text.clear();
        while let Some(character) = self.scanner.peek()? {
            if character == '\n' && !self.text.is_empty() {
                break;
            } else if self.text.len() > MAX_LINE {
                return Err(self.error("a line of at most 2^24 characters"));
            } else if !self.text.is_empty() || character != '\n' && !is_separator(character) {
                self.text.push(character);
            }
            self.number = self.scanner.position.line;
            self.scanner.bump();
        }
        Ok(!self.text.is_empty())
    }

    fn error(&self, expected: impl std::fmt::Display) -> Error {
        let opening: String = self.text.trim_end().chars().take(MAX_WORD).collect();
        let found = if self.text.is_empty() { super::END.into() } else { format!("{opening:?}") };
        Error::Format(format!("line {}: expected {expected}, found {found}", self.number))
    }
}

fn read_octile(lines: &mut Lines<impl Read>) -> Result<Grid, Error> {
    let mut sides = [None; 2];
    let [rows, columns] = loop {
        lines.advance()?;
        match (&words(&lines.text).collect::<Vec<_>>()[..], sides) {
            (["map"], [Some(rows), Some(columns)]) => break [rows, columns],
            (&[name @ ("height" | "width"), side], _) if side.parse().is_ok_and(|side: usize| side > 0) => {
                sides[usize::from(name == "width")] = side.parse().ok();
            }
            _ => return Err(lines.error("`height N`, `width N` and then `map`")),
        }
    };
    let mut grid = GridBuilder::new(Shape::new(1, rows, columns)?);
    for row in 1..=rows {
        lines.advance()?;
        let is_open = |character: char| match character {
            '.' | 'G' | 'S' => Ok(true),
            '@' | 'O' | 'T' | 'W' => Ok(false),
            other => Err(Error::Format(format!(
                "line {}: expected one of `.GS@OTW`, found {other:?}",
                lines.number
            ))),
        };
        let open: Vec<bool> =
            words(&lines.text).flat_map(str::chars).map(is_open).collect::<Result<_, _>>()?;
        if open.len() != columns {
            return Err(
                lines.error(format_args!("row {row} of {rows} to have {columns} cells, not {}", open.len()))
            );
        }
        grid.extend(&open)?;
    }
    if lines.advance()? {
        Err(lines.error(format_args!("nothing after the map's {rows} rows")))
    } else {
        grid.finish()
    }
}

fn read_voxels(lines: &mut Lines<impl Read>, shape: Shape, lists_rock: bool) -> Result<Grid, Error> {
    let [levels, rows, columns] = shape.sides();
    let mut grid = GridBuilder::new(shape);
    grid.reserve(grid.layout.brick_count())?;
    if lists_rock {
        let open = [true; BLOCK];
        for done in (0..shape.cell_count() as usize).step_by(BLOCK) {
            grid.extend(&open[..BLOCK.min(shape.cell_count() as usize - done)])?;
        }
    }
    while lines.advance()? {
        let cell = three_numbers(words(&lines.text))
            .map(|[column, row, level]| Cell::new(level, row, column))
            .filter(|&cell| shape.contains(cell))
            .ok_or_else(|| lines.error(format_args!("`x y z` below {columns} {rows} {levels}")))?;
        let patch = grid.layout.patch(cell);
        let cells = &mut grid.bricks[patch.brick];
        *cells = if lists_rock { *cells & !patch.cells } else { *cells | patch.cells };
    }
    grid.finish()
}
