//! A list whose header names its axes: how its rows are split, and the places in them.

use std::sync::Arc;

use csv_core::{ReadFieldResult, ReaderBuilder};

use super::{columns, lines};
use crate::input::points::{Column, Written};

/// In the order in which they are tried: a comma may also be a decimal one, and a space part of a name.
const DELIMITERS: [u8; 5] = *b"\t;,| ";
/// What spreadsheets and ImageJ call a row that they add below the data. It stands first, or after the row's number.
const SUMMARIES: [&str; 4] = ["total", "sum", "mean", "average"];

pub struct Table {
    parser: Box<csv_core::Reader>,
    delimiter: u8,
    names: Vec<String>,
    /// For each place of a row, the columns of its coordinates.
    places: Vec<Arc<[Column]>>,
}

impl Table {
    /// `None` if the line names no axes. `announced` is the delimiter of a `sep=` line.
    pub fn headed_by(header: &str, announced: Option<u8>, count: usize) -> Option<Result<Self, String>> {
        // NumPy writes its header as a comment, but a first column may also be called `#`.
        let header = header
            .strip_prefix('#')
            .filter(|rest| !rest.starts_with([',', ';', '\t']))
            .map_or(header, str::trim);
        announced.into_iter().chain(DELIMITERS).filter(|byte| header.as_bytes().contains(byte)).find_map(
            |delimiter| {
                let parser = ReaderBuilder::new().delimiter(delimiter).build().into();
                let mut table = Self { parser, delimiter, names: Vec::new(), places: Vec::new() };
                table.names = table.fields(header)?;
                Some(columns::of_places(&table.names, count)?.map(|places| Self { places, ..table }))
            },
        )
    }

    /// `None` if the text ends within quotes.
    pub fn fields(&mut self, text: &str) -> Option<Vec<String>> {
        let line = format!("{text}\n");
        let (mut rest, mut field, mut fields) = (line.as_bytes(), vec![0; line.len()], Vec::new());
        self.parser.reset();
        loop {
            let (ReadFieldResult::Field { record_end }, read, length) =
                self.parser.read_field(rest, &mut field)
            else {
                return None;
            };
            rest = &rest[read..];
            if length > 0 || self.delimiter != b' ' {
                fields.push(String::from_utf8_lossy(&field[..length]).trim().trim_matches('"').into());
            }
            if record_end {
                return Some(fields);
            }
        }
    }

    /// Whether every column is a coordinate, so that no word of a remark can have been taken for a name.
    pub fn has_only_axes(&self) -> bool {
        self.places.iter().map(|columns| columns.len()).sum::<usize>() == self.names.len()
    }

    fn coordinate(&self, field: &str) -> Result<f64, &'static str> {
        let text = lines::uncommented(field).trim();
        // Semicolons are for where the comma is the decimal mark, and there a point groups digits.
        let thousands: &[char] = if self.delimiter == b';' { &[',', '.'] } else { &[','] };
        let is_grouped =
            |(before, after): (&str, &str)| before.len() <= 3 && before != "0" && after.len() == 3;
        if text.split_once(thousands).is_some_and(is_grouped) {
            return Err(
                "whose mark may be one of thousands or of a fraction; save it as a plain whole number",
            );
        }
        text.replace(',', ".").parse().ok().filter(|it: &f64| it.is_finite()).ok_or("not a number")
    }

    pub fn places(&mut self, row: &str) -> Result<Vec<Written>, String> {
        let mut fields = self.fields(row).ok_or("a quote is never closed")?;
        let width = self.names.len();
        while fields.len() > width && fields.pop_if(|field| lines::uncommented(field).is_empty()).is_some() {}
        // A spreadsheet may leave out the empty fields under a header's empty names.
        let named = self.names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        if !(named..=width).contains(&fields.len()) {
            return Err(format!("expected the header's {width} fields, found {} in {row:?}", fields.len()));
        } else if let Some(name) =
            fields.iter().take(2).find(|field| SUMMARIES.contains(&&*field.to_lowercase()))
        {
            return Err(format!("the row {name:?} sums up the others; remove it"));
        }
        let place = |columns: &Arc<[Column]>| {
            let mut values = [0.0; 3];
            for (value, Column { index, name, .. }) in values[3 - columns.len()..].iter_mut().zip(&**columns)
            {
                let field = &fields[*index];
                *value = self.coordinate(field).map_err(|fault| format!("{name} is {field:?}, {fault}"))?;
            }
            Ok(Written::Point { columns: columns.clone(), values })
        };
        self.places.iter().map(place).collect()
    }
}
