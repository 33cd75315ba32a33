//! A list of places or of queries, row by row.

mod columns;
mod heading;
mod lines;
mod plain;
mod scenario;
mod table;

use dungeon_bfs::{Place, Shape};
pub use lines::Lines;
use lines::MAX_LINE;
use plain::Plain;
use table::Table;

use super::points::Written;
use crate::failure::{Failure, at};

enum Layout {
    Plain(Plain),
    Table(Table),
    Scenario,
}

pub struct List {
    pub lines: Lines,
    /// The places in a row: 1, or 2 for queries.
    count: usize,
    /// Known once the first row has been read.
    layout: Option<Layout>,
    first_row: Option<String>,
}

/// Markdown has such lines around a block, and under a table's header.
fn is_markup(line: &str) -> bool {
    line.starts_with("```")
        || line.contains("--") && line.chars().all(|character| "-|:+ ".contains(character))
}

fn is_skipped(line: &str) -> bool {
    lines::is_blank(lines::uncommented(line)) || is_markup(line)
}

impl List {
    pub fn new(lines: Lines, count: usize) -> Self {
        Self { lines, count, layout: None, first_row: None }
    }

    /// Reads past the title and the header, unless that has been done.
    pub fn begin(&mut self) -> Result<(), Failure> {
        if self.layout.is_none() {
            self.first_row = Some(self.read_first_row()?);
        }
        Ok(())
    }

    pub fn is_scenario(&self) -> bool {
        matches!(self.layout, Some(Layout::Scenario))
    }

    pub fn is_table(&self) -> bool {
        matches!(self.layout, Some(Layout::Table(_)))
    }

    /// The inner failure is that of one row, after which more can be read. A scenario is held to the `shape`.
    pub fn next_places(
        &mut self,
        shape: Option<Shape>,
    ) -> Result<Option<Result<Vec<Written>, Failure>>, Failure> {
        self.begin()?;
        let row = if self.first_row.is_some() { self.first_row.take() } else { self.next_row()? };
        let Some(mut row) = row else { return Ok(None) };
        let listed = |places: Vec<Place>| places.into_iter().map(Written::Place).collect();
        let places = match (&mut self.layout, shape) {
            (Some(Layout::Table(table)), _) => {
                while row.contains('"') && table.fields(&row).is_none() {
                    let unclosed = Failure::input("a quote is never closed");
                    let more = self.lines.next_line()?.filter(|_| row.len() < MAX_LINE);
                    row = format!("{row}\n{}", more.ok_or(unclosed).map_err(at(self.lines.position()))?);
                }
                table.places(&row)
            }
            (Some(Layout::Plain(_)), _) if lines::uncommented(&row).contains('=') => {
                plain::with_points(&row, self.count)
            }
            (Some(Layout::Plain(plain)), _) => plain.places(&row, self.count).map(listed),
            (_, Some(shape)) => scenario::places(&row, shape).map(listed),
            (_, None) => Err("a Moving AI scenario is for --queries".into()),
        };
        Ok(Some(places.map_err(Failure::input)))
    }

    fn next_row(&mut self) -> Result<Option<String>, Failure> {
        while let Some(line) = self.lines.next_line()? {
            // A line that begins with `#` is a row all the same if it fits the header.
            let mut fits = || {
                if let Some(Layout::Table(table)) = &mut self.layout {
                    table.places(&line).is_ok()
                } else {
                    false
                }
            };
            if !is_skipped(&line) || fits() {
                return Ok(Some(line));
            }
        }
        Ok(None)
    }
}
