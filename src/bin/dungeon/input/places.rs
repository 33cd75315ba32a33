//! What `--from` and `--to` name, with their files read.

use std::ops::Range;
use std::path::Path;

use dungeon_bfs::{Cell, Error, Place, Query, memory};

use super::Source;
use super::list::{Lines, List};
use super::points::{Scale, Written};
use crate::args::Places;
use crate::failure::{Failure, at};

/// Starts or exits.
#[derive(Default)]
pub struct PlaceSet {
    /// Each with its line, which is 0 unless it is from a list.
    places: Vec<(Written, u64)>,
    /// The files that were read, each with the range of its places.
    files: Vec<(String, Range<usize>)>,
    pub has_table: bool,
}

impl PlaceSet {
    pub fn load(named: &[Places], keeps_labels: bool) -> Result<Self, Failure> {
        let mut set = Self::default();
        for places in named {
            match places {
                Places::One(place) => set.places.push((place.clone(), 0)),
                Places::File(path) => {
                    let first = set.places.len();
                    set.add_file(path, keeps_labels)?;
                    set.files.push((super::name(path), first..set.places.len()));
                }
            }
        }
        Ok(set)
    }

    /// A text's own starts or exits.
    pub fn of_cells(cells: impl Iterator<Item = Cell>) -> Self {
        Self { places: cells.map(|cell| (Written::Place(cell.into()), 0)).collect(), ..Self::default() }
    }

    fn add_file(&mut self, path: &Path, keeps_labels: bool) -> Result<(), Failure> {
        let name = super::name(path);
        let source = Source::open(path).map_err(at(&name))?;
        if !source.is_text() {
            let volume = source.reader().and_then(|reader| match keeps_labels {
                true => Ok(Place::Labels(reader.into_labels()?.into())),
                false => reader.into_mask().map(Place::Mask),
            });
            self.places.push((Written::Place(volume.map_err(at(&name))?), 0));
            return Ok(());
        }
        let mut list = List::new(Lines::new(name.clone(), source.bytes().map_err(at(&name))?), 1);
        while let Some(places) = list.next_places(None)? {
            for place in places.map_err(|failure| at(list.lines.position())(failure))? {
                memory::push(&mut self.places, (place, list.lines.line))?;
            }
        }
        self.has_table |= list.is_table();
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.places.is_empty()
    }

    pub fn places(&self, scale: &Scale) -> Result<Vec<Place>, Failure> {
        let mut places = Vec::new();
        for (index, (written, _)) in self.places.iter().enumerate() {
            memory::push(
                &mut places,
                scale.place_of(written).map_err(|failure| self.at_origin(index, failure))?,
            )?;
        }
        Ok(places)
    }

    /// Has `set` give the places to the query, if there are any. A failure names the file of the place at fault.
    pub fn apply(
        &self,
        query: Query,
        scale: &Scale,
        set: fn(Query, &[Place]) -> Result<Query, Error>,
    ) -> Result<Query, Failure> {
        if self.is_empty() {
            return Ok(query);
        }
        let places = self.places(scale)?;
        let plain = query.clone();
        set(query, &places).map_err(|error| self.add_origin(&plain, &places, &[], error.into()))
    }

    /// Names the file and the line of the first of `places` that `query` refuses while `faces` are open.
    pub fn add_origin(&self, query: &Query, places: &[Place], faces: &[Place], failure: Failure) -> Failure {
        let is_refused =
            |place: &Place| query.clone().with_starts(faces.iter().chain([place]).cloned()).is_err();
        self.at_origin(places.iter().position(is_refused).unwrap_or(places.len()), failure)
    }

    fn at_origin(&self, index: usize, failure: Failure) -> Failure {
        match self.files.iter().find(|(_, places)| places.contains(&index)) {
            Some((name, _)) if self.places[index].1 == 0 => at(name)(failure),
            Some((name, _)) => at(format_args!("{name}: line {}", self.places[index].1))(failure),
            None => failure,
        }
    }
}
