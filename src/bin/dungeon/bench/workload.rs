//! What is timed: a file, or a generated grid.

use std::path::Path;

use dungeon_bfs::{Progress, Query, Shape};

use crate::args::{BenchArgs, DungeonKind, value_name};
use crate::failure::Failure;
use crate::generate::{self, Dice};
use crate::input::{self, Pairs, Settings};

pub enum Workload<'a> {
    File(&'a Path),
    Generated(DungeonKind, Shape),
}

impl Workload<'_> {
    pub fn name(&self) -> String {
        match self {
            Self::File(path) => input::name(path),
            Self::Generated(kind, shape) => format!("{} {shape}", value_name(kind)),
        }
    }

    pub fn load(&self, args: &BenchArgs, settings: &Settings) -> Result<Vec<Query>, Failure> {
        let queries: Vec<Query> = match *self {
            Self::File(path) => settings
                .open(path, args.queries.is_some(), &Progress::default())?
                .collect::<Result<_, _>>()?,
            Self::Generated(kind, shape) => {
                generate::ensure_possible(kind, shape)?;
                vec![kind.build(shape, args.density, &mut Dice::new(args.seed))?]
            }
        };
        if queries.is_empty() {
            return Err(Failure::input("there is no dungeon to time"));
        }
        let Some(path) = &args.queries else {
            return queries.into_iter().map(|query| settings.apply(query, false)).collect();
        };
        let mut pairs = Pairs::open(path)?;
        pairs.begin()?;
        let template = pairs.template(settings, queries[0].grid())?;
        let mut queries = Vec::new();
        while let Some(pair) = pairs.next_pair(&template)? {
            queries.push(pairs.query(pair, &template)?);
        }
        Ok(queries)
    }

    /// The generator's name, or `file`.
    pub fn kind(&self) -> String {
        match self {
            Self::File(_) => "file".into(),
            Self::Generated(kind, _) => value_name(kind),
        }
    }
}
