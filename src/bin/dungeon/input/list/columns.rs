//! Which of a table's columns hold a place, going by their names. What is ambiguous is refused.

use std::sync::Arc;

use dungeon_bfs::VoxelSize;

use crate::input::points::{Column, Unit};

pub const KNOWN: &str =
    "level,row,column; z,y,x; axis-0,axis-1,axis-2; centroid-0 and so on; and ImageJ's Slice,Y,X";
/// The names of the level, row and column. ImageJ's slice and NumPy's numbered axes follow them.
const AXES: [&[&str]; 7] = [
    &["level", "z"],
    &["row", "y"],
    &["column", "col", "x"],
    &["slice"],
    &["axis0", "centroid0"],
    &["axis1", "centroid1"],
    &["axis2", "centroid2"],
];
const SLICE: usize = 3;
/// The axes that make up a place, the best first.
const PLACES: [&[usize]; 5] = [&[0, 1, 2], &[SLICE, 1, 2], &[1, 2], &[4, 5, 6], &[4, 5]];
/// What marks a query's start, and its exit, as in `from_x`, `xs` or `x1`.
const STARTS: [&str; 9] = ["from", "start", "source", "src", "origin", "begin", "seed", "s", "a"];
const EXITS: [&str; 12] =
    ["to", "end", "exit", "goal", "target", "dest", "destination", "dst", "e", "g", "t", "b"];
/// These only say that the column is a coordinate.
const FILLERS: [&str; 9] =
    ["position", "pos", "point", "centre", "center", "centroid", "coordinate", "coord", "location"];
const CELL_UNITS: [&str; 7] = ["px", "pixel", "pixels", "vox", "voxel", "voxels", "index"];

fn words_of(text: &str) -> Vec<String> {
    let words = text.split(|it: char| !it.is_alphanumeric() && it != char::REPLACEMENT_CHARACTER);
    words.filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

/// A column that names an axis. The columns of one place have the same `rest` of their names.
struct Named {
    axis: usize,
    rest: String,
    column: Column,
}

impl Named {
    fn of(index: usize, name: &str) -> Option<Self> {
        let (bare, bracketed) = name.split_once(['(', '[']).unwrap_or((name, ""));
        let mut words = words_of(bare);
        let is_unit = |word: &mut String| {
            word.len() > 1 && CELL_UNITS.contains(&&**word)
                || word == "deg"
                || VoxelSize::micrometres_in(word).is_some()
        };
        let unit =
            words_of(bracketed).pop().or_else(|| if words.len() > 1 { words.pop_if(is_unit) } else { None });
        let joined = words.concat();
        let mut spellings = AXES
            .iter()
            .enumerate()
            .rev()
            .flat_map(|(axis, names)| names.iter().map(move |name| (axis, *name)));
        let (axis, spelling, rest) = spellings.find_map(|(axis, name)| {
            Some((axis, name, joined.strip_suffix(name).or(joined.strip_prefix(name))?))
        })?;
        let unit = match unit {
            _ if axis == SLICE => Unit::CellsFromOne,
            None if spelling.len() == 1 => Unit::Unstated,
            Some(unit) if !CELL_UNITS.contains(&&*unit) => Unit::Named(unit),
            _ => Unit::Cells,
        };
        Some(Self { axis, rest: rest.into(), column: Column { index, name: name.into(), unit } })
    }
}

/// Each `rest` that two axes have. One alone, as in `signal level`, is chance.
fn sets(named: &[Named]) -> Vec<&str> {
    let has_twin = |own: &&Named| named.iter().any(|other| other.rest == own.rest && other.axis != own.axis);
    let mut sets: Vec<&str> = named.iter().filter(has_twin).map(|it| &*it.rest).collect();
    sets.sort_unstable();
    sets.dedup();
    sets
}

/// The sets that hold a row's `count` places, if that is clear.
fn chosen<'a>(sets: &[&'a str], count: usize) -> Option<Vec<&'a str>> {
    let plain = |rest: &str| FILLERS.iter().fold(rest.to_owned(), |rest, filler| rest.replace(filler, ""));
    let is_among = |rest: &str, words: &[&str]| words.contains(&&*plain(rest));
    let are_ends = |start: &str, exit: &str| {
        let follow = |[first, second]: [&str; 2]| plain(start) == first && plain(exit) == second;
        is_among(start, &STARTS) && is_among(exit, &EXITS) || [["0", "1"], ["1", "2"]].into_iter().any(follow)
    };
    let all_pairs = sets.iter().flat_map(|&start| sets.iter().map(move |&exit| vec![start, exit]));
    let mut pairs: Vec<Vec<&str>> = all_pairs.filter(|pair| are_ends(pair[0], pair[1])).collect();
    match (count, sets) {
        (2, _) => pairs.pop().filter(|_| pairs.is_empty()),
        (_, ["", ..]) => Some(vec![""]),
        (_, &[only]) => {
            (plain(only).is_empty() || is_among(only, &STARTS) || is_among(only, &EXITS)).then(|| vec![only])
        }
        _ => None,
    }
}

/// Those of the level, row and column, or of the row and column.
fn columns_of(named: &[Named], set: &str) -> Result<Arc<[Column]>, String> {
    let mut own: Vec<&Named> =
        named.iter().filter(|it| it.rest == set || it.axis == SLICE && it.rest.is_empty()).collect();
    // Where an axis stands in cells and in a unit of length too, the cells count.
    let has_unit = |it: &Named| matches!(it.column.unit, Unit::Named(_));
    let axes_in_cells: Vec<usize> = own.iter().filter(|it| !has_unit(it)).map(|it| it.axis).collect();
    own.retain(|it| !has_unit(it) || !axes_in_cells.contains(&it.axis));
    if own.iter().any(|it| it.axis == 0) {
        own.retain(|it| it.axis != SLICE);
    }
    let column = |&axis: &usize| Some(own.iter().find(|it| it.axis == axis)?.column.clone());
    let columns = PLACES
        .iter()
        .filter(|axes| axes.len() == own.len())
        .find_map(|axes| axes.iter().map(column).collect());
    columns.ok_or_else(|| {
        let names: Vec<&str> = own.iter().map(|it| &*it.column.name).collect();
        format!("expected one column for each axis, such as z,y,x or y,x, found {}", names.join(","))
    })
}

/// For each of a row's `count` places, the columns of its coordinates. `None` if the names have no axes.
pub fn of_places(names: &[String], count: usize) -> Option<Result<Vec<Arc<[Column]>>, String>> {
    // pandas heads a frame whose columns have no names with `,0,1,2`.
    let is_by_pandas =
        names.iter().zip(-1..).all(|(name, at)| name.parse() == Ok(at) || at < 0 && name.is_empty());
    let prefix = if is_by_pandas { "axis-" } else { "" };
    let named: Vec<Named> = names
        .iter()
        .enumerate()
        .filter_map(|(index, name)| Named::of(index, &format!("{prefix}{name}")))
        .collect();
    let sets = Some(sets(&named)).filter(|sets| !sets.is_empty())?;
    if let Some(name) =
        names.iter().find(|name| words_of(name) == ["axis", "3"] || is_by_pandas && *name == "3")
    {
        return Some(Err(format!(
            "expected one column for each axis, of which there are three at most, found {name}"
        )));
    }
    let Some(chosen) = chosen(&sets, count) else {
        let found: Vec<&str> =
            named.iter().filter(|it| sets.contains(&&*it.rest)).map(|it| &*it.column.name).collect();
        let wanted = if count == 1 {
            "one place, such as z,y,x"
        } else {
            "two places, such as from_z,from_y,from_x,to_z,to_y,to_x"
        };
        return Some(Err(format!(
            "expected the columns of {wanted}, found {}; rename those that are meant",
            found.join(",")
        )));
    };
    Some(chosen.into_iter().map(|set| columns_of(&named, set)).collect())
}

/// Whether the text names a later axis before an earlier one, as `x, y` does.
pub fn are_out_of_order(text: &str) -> bool {
    let words = words_of(text);
    let first = |name: &str| words.iter().position(|word| word == name);
    // These words also have other uses, as in `each row is level, row, column`.
    let last = |name: &str| words.iter().rposition(|word| word == name);
    let precedes = |later: &str, earlier: &str| last(later).zip(first(earlier)).is_some_and(|(a, b)| a < b);
    !["z", "y", "x"].into_iter().filter_map(first).is_sorted()
        || precedes("column", "row")
        || precedes("row", "level")
}

/// Whether the text is a header such as `from,to`, over two columns of whole places.
pub fn name_two_ends(text: &str) -> bool {
    matches!(&words_of(text)[..], [from, to] if STARTS.contains(&&**from) && EXITS.contains(&&**to))
}
