//! `dungeon generate`.

mod dice;
mod dungeon;
mod kinds;
mod longest;
pub mod worst;

use std::io::{self, BufWriter, Write};

pub use dice::Dice;
pub use dungeon::Dungeon;
use dungeon_bfs::{Cell, Shape};
use worst::WORST_CASES;

use crate::args::{DungeonKind, GenerateArgs, Recipe};
use crate::failure::Failure;
use crate::terminal;

pub fn run(args: &GenerateArgs) -> Result<(), Failure> {
    let GenerateArgs { kind: recipe, shape, count, density, seed } = *args;
    if density.is_some() && !matches!(recipe, Recipe::Kind(kind) if kind.takes_density()) {
        return Err(Failure::usage("--density is for rubble, caves, trapped and mix"));
    }
    let mut out = BufWriter::with_capacity(terminal::OUTPUT_BUFFER, io::stdout().lock());
    match recipe {
        Recipe::Kind(kind) => {
            ensure_possible(kind, shape)?;
            let mut dice = Dice::new(seed);
            for _ in 0..count {
                write_text(&mut out, &kind.generate(shape, density, &mut dice)?)?;
            }
        }
        Recipe::Worst => {
            ensure_possible(DungeonKind::Open, shape)?;
            worst::ensure_within_limit(shape)?;
            for (set, build) in (0..count).flat_map(|set| WORST_CASES.map(|build| (set, build))) {
                write_text(&mut out, &build(shape, &mut Dice::new(seed.wrapping_add(set)))?)?;
            }
        }
    }
    writeln!(out, "0 0 0")?;
    Ok(out.flush()?)
}

pub fn ensure_possible(kind: DungeonKind, shape: Shape) -> Result<(), Failure> {
    kind.usage_fault(shape).map_or(Ok(()), |usage_fault| {
        Err(Failure::usage(format_args!("{shape} is too small: {usage_fault}")))
    })
}

/// As the judges write it: a blank line after each level.
pub fn write_text(out: &mut impl Write, dungeon: &Dungeon) -> io::Result<()> {
    let Dungeon { ref grid, ends: [start, exit] } = *dungeon;
    let [levels, rows, columns] = grid.shape().sides();
    writeln!(out, "{levels} {rows} {columns}")?;
    for level in 0..levels {
        for row in 0..rows {
            for cell in (0..columns).map(|column| Cell::new(level, row, column)) {
                let symbol = match cell {
                    _ if cell == start => b'S',
                    _ if cell == exit => b'E',
                    _ => b"#."[usize::from(grid.is_open(cell))],
                };
                out.write_all(&[symbol])?;
            }
            out.write_all(b"\n")?;
        }
        out.write_all(b"\n")?;
    }
    Ok(())
}
