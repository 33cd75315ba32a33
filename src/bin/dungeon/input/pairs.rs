//! The file of `--queries`: a `FROM TO` pair of places in each row, or a Moving AI scenario.

use std::path::Path;

use dungeon_bfs::{Clearance, Grid, Place, Query, Reader};

use super::list::{Lines, List};
use super::points::Scale;
use super::{Body, Settings};
use crate::failure::{Failure, at};

/// A start and an exit.
pub type Pair = [Place; 2];

/// What all queries of the file have but their places, and what those are measured by.
pub struct Template<'a> {
    pub query: Query,
    /// Under `--radius widest`.
    widest: Option<(&'a Body, Clearance)>,
    scale: Scale,
}

pub struct Pairs {
    list: List,
}

impl Pairs {
    pub fn open(path: &Path) -> Result<Self, Failure> {
        let name = super::name(path);
        if Reader::image_of(path).is_some() {
            return Err(at(name)(Failure::input("a robot's map can be a grid or weights, but no queries")));
        }
        let input = super::open_bytes(path).map_err(at(&name))?;
        Ok(Self { list: List::new(Lines::new(name, input), 2) })
    }

    /// Reads up to the first pair, which tells whether this is a scenario, and so has rules of its own.
    pub fn begin(&mut self) -> Result<(), Failure> {
        self.list.begin()
    }

    pub fn template<'a>(&self, settings: &'a Settings, grid: &Grid) -> Result<Template<'a>, Failure> {
        let query = Query::new(grid);
        let query = if self.list.is_scenario() {
            settings.with_scenario_rules(query)
        } else {
            settings.with_rules(query)
        }?;
        let widest = settings.body.as_ref().and_then(|body| Some((body, body.clearance(&query)?)));
        Ok(Template { widest, scale: settings.scale(query.grid(), self.list.is_table())?, query })
    }

    /// The query of the line last read, or a failure that names it.
    pub fn query(&self, pair: Result<Pair, Failure>, template: &Template) -> Result<Query, Failure> {
        let query = pair.and_then(|[from, to]| match &template.widest {
            Some((body, clearance)) => body.widest(clearance, &[from], &[to]),
            None => Ok(template.query.clone().with_places(&[from], &[to])?),
        });
        query.map_err(|failure| at(self.list.lines.position())(failure))
    }

    /// The inner failure is that of one line, after which more can be read.
    pub fn next_pair(&mut self, template: &Template) -> Result<Option<Result<Pair, Failure>>, Failure> {
        let row = self.list.next_places(Some(template.query.grid().shape()))?;
        let get_place = |written: &_| template.scale.place_of(written);
        Ok(row.map(|row| row.and_then(|places| Ok([get_place(&places[0])?, get_place(&places[1])?]))))
    }
}
