//! Warnings about an answer that is right, but hardly what was meant.

use dungeon_bfs::{Answer, Face, Outcome, Query};

use super::batch::Origin;
use crate::args::{InputArgs, Places, SolveArgs};
use crate::input::Written;
use crate::terminal;

pub fn warn_of_missing_ends(args: &SolveArgs, origin: &Origin, query: &Query, answer: &Answer) {
    let input = &args.input;
    let exits_were_named = !input.to.is_empty() || origin.query.is_some();
    let names_a_level = |places: &[Places]| {
        [Face::Top, Face::Bottom].iter().any(|&it| places.contains(&Places::One(Written::Place(it.into()))))
    };
    let InputArgs { from, to, .. } = input;
    let grid = query.grid();
    let message = if names_a_level(from) && names_a_level(to) && grid.shape().sides()[0] == 1 {
        match args.files.len() {
            1 => "has one level, which is both top and bottom; the edges of a 2D grid are north and south",
            _ => {
                "has one level, which is both top and bottom; to read slices as one volume, name their folder"
            }
        }
    } else if answer.outcome() == Outcome::Escaped {
        return;
    } else if query.radius().is_some()
        && (query.starts().next().is_none() || exits_were_named && query.exits().next().is_none())
    {
        "has no start or no exit: the face or volume has no cell with room for the radius"
    } else if query.starts().next().is_none() && grid.open_count() == 0 {
        "has no open cell at all; without --open, a volume's values are listed"
    } else if query.starts().next().is_none() {
        "has no start: the face or volume has no open cell"
    } else if query.exits().next().is_some() {
        return;
    } else if exits_were_named {
        "has no exit: the face or volume has no open cell"
    } else if answer.flood().is_none() {
        "has no exit: there is no E, and none was named with --to"
    } else {
        return;
    };
    terminal::warn(format_args!("{origin} {message}"));
}
