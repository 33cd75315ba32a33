//! The rows of a Moving AI scenario.

use std::borrow::Cow;

use dungeon_bfs::{Cell, Place, Shape};

use super::lines;

/// A field such as `7,5` between blanks or semicolons is one number, as some spreadsheets write a length.
fn with_decimal_points(line: &str) -> String {
    let is_digits = |text: &str| text.trim_matches('"').parse::<u128>().is_ok();
    let with_point = |field: &str| match field.split_once(',') {
        Some((whole, fraction)) if is_digits(whole) && is_digits(fraction) => format!("{whole}.{fraction}"),
        _ => field.into(),
    };
    line.split([' ', '\t', ';']).map(with_point).collect::<Vec<_>>().join(" ")
}

/// `BUCKET MAP WIDTH HEIGHT X Y X Y LENGTH`, or `X Y Z X Y Z LENGTH RATIO`.
pub fn places(row: &str, shape: Shape) -> Result<Vec<Place>, String> {
    let line = lines::uncommented(row).trim();
    let with_points = with_decimal_points(line);
    let words = lines::words(&with_points);
    let numbers =
        |words: &[Cow<str>]| words.iter().map(|word| word.parse().ok()).collect::<Option<Vec<usize>>>();
    let pair = |from: Cell, to: Cell| Ok(vec![from.into(), to.into()]);
    if let (8, Some(&[x, y, z, to_x, to_y, to_z])) =
        (words.len(), words.get(..6).and_then(numbers).as_deref())
    {
        return pair(Cell::new(z, y, x), Cell::new(to_z, to_y, to_x));
    }
    let names_a_map = words.iter().any(|word| word.parse::<f64>().is_err());
    let extra_name_words = words.len().checked_sub(9).filter(|_| names_a_map);
    match extra_name_words.and_then(|extra| numbers(&words[extra + 2..extra + 8])).as_deref() {
        Some(&[width, height, x, y, to_x, to_y]) if shape.sides() == [1, height, width] => {
            pair(Cell::new(0, y, x), Cell::new(0, to_y, to_x))
        }
        Some(&[width, height, ..]) => {
            Err(format!("the scenario is for a map {width} wide and {height} high, but the grid is {shape}"))
        }
        _ => Err(format!(
            "expected `BUCKET MAP WIDTH HEIGHT X Y X Y LENGTH` or `X Y Z X Y Z LENGTH RATIO`, found {line:?}"
        )),
    }
}
