//! The rows of a list without named columns: numbers in the order level, row, column, or the names of faces.

use std::borrow::Cow;

use dungeon_bfs::{Cell, Place};

use super::lines;
use crate::input::points::Written;

const FIELD_ENDS: [char; 3] = [',', ';', '\t'];

/// An empty field beside a place of two numbers may be where a third was. An empty last column is not, if no
/// row of the list has three.
#[derive(Default)]
pub struct Plain {
    has_cells: bool,
    has_padded_pixels: bool,
}

impl Plain {
    /// The row's places: two if `count` is 2, and else one or more.
    pub fn places(&mut self, row: &str, count: usize) -> Result<Vec<Place>, String> {
        if let Some(cells) = two_bare_cells(row).filter(|_| count == 2 && !self.has_padded_pixels) {
            self.has_cells = true;
            return Ok(cells.map(Place::Cell).into());
        }
        let row = lines::uncommented(row).trim();
        let words = lines::words(row);
        let places = match count {
            1 => match words.join(",").parse::<Place>() {
                Ok(place) => vec![place],
                Err(_) if words.len() > 3 && !row.contains([')', ']']) => {
                    return Err(format!(
                        "expected a cell, found {} values; name the columns, or convert a matrix with numpy.loadtxt and numpy.save",
                        words.len()
                    ));
                }
                Err(error) => bracketed(row).ok_or_else(|| error.to_string())?,
            },
            _ => pair(row, &words).map(Vec::from).ok_or_else(|| {
                format!(
                    "expected two places, each LEVEL,ROW,COLUMN (or ROW,COLUMN) counted from 0 or a face such as top, found {row:?}"
                )
            })?,
        };
        let has_pixel = places.iter().any(|place| matches!(place, Place::Pixel { .. }));
        let filled =
            row.trim_end_matches(|character: char| FIELD_ENDS.contains(&character) || character == ' ');
        if has_pixel && filled.split(FIELD_ENDS).any(lines::is_blank) {
            return Err(format!("a field is empty in {row:?}"));
        }
        let has_cells = self.has_cells || places.iter().any(|place| matches!(place, Place::Cell(_)));
        let has_padded_pixels = self.has_padded_pixels || has_pixel && filled != row;
        if has_cells && has_padded_pixels {
            let which = if has_pixel { "this" } else { "an earlier" };
            return Err(format!("a field is empty in {which} line, as others have three numbers to a place"));
        }
        self.has_cells = has_cells;
        self.has_padded_pixels = has_padded_pixels;
        Ok(places)
    }
}

/// A row such as `1,2,4 0,3,5`, as programs write them by the thousand. The general rules take as long as a search.
fn two_bare_cells(row: &str) -> Option<[Cell; 2]> {
    let cell = |text: &str| {
        let mut numbers = text.split([',']).map(|number| number.parse().ok());
        let cell = Cell::new(numbers.next()??, numbers.next()??, numbers.next()??);
        numbers.next().is_none().then_some(cell)
    };
    let (from, to) = row.split_once(' ')?;
    Some([cell(from)?, cell(to)?])
}

/// A row in which a place is written as `x=1.2,y=-0.5`.
pub fn with_points(row: &str, count: usize) -> Result<Vec<Written>, String> {
    let row = lines::uncommented(row).replace(", ", ",");
    let places = row
        .split([' ', '\t', ';', '"'])
        .filter(|place| !place.is_empty())
        .map(str::parse)
        .collect::<Result<Vec<_>, _>>()?;
    if places.len() == count { Ok(places) } else { Err(format!("expected {count} place(s), found {row:?}")) }
}

/// The places of a list on one line, as Python prints it: `[(1, 2, 4), (0, 3, 5)]`.
fn bracketed(row: &str) -> Option<Vec<Place>> {
    let groups = row.split([')', ']']).filter(|group| !lines::is_blank(group));
    let places: Vec<Place> =
        groups.map(|group| lines::words(group).join(",").parse().ok()).collect::<Option<_>>()?;
    (!places.is_empty()).then_some(places)
}

fn pair(row: &str, words: &[Cow<str>]) -> Option<[Place; 2]> {
    let is_face = |word: &str| word.starts_with(char::is_alphabetic);
    let first_words = match words.len() {
        _ if is_face(words.first()?) => 1,
        count if is_face(&words[count - 1]) => count - 1,
        count => count / 2,
    };
    let (from, to) = words.split_at(first_words);
    // `1,2 3,4,5,6` has six numbers, but does not say what they would.
    let groups: Vec<usize> = row.split_whitespace().map(|group| group.split(',').count()).collect();
    let is_misgrouped = words.len() == 5
        || matches!(groups[..], [2, 4] | [4, 2] | [2, 2, 2]) && !row.contains(", ")
        || matches!(groups[..], [1, 3] | [3, 1]) && !words.iter().any(|word| is_face(word));
    Some([from.join(",").parse().ok()?, to.join(",").parse().ok()?]).filter(|_| !is_misgrouped)
}
