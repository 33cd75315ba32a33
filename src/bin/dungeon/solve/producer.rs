//! The reading thread: turns the input and the options into queries for an engine.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use dungeon_bfs::{Cell, Error, Grid, Image, Method, Place, Progress, Query, Shape, Weights};

use super::batch::Origin;
use super::queue::{self, Sender};
use crate::args::{Radius, SolveArgs};
use crate::failure::{Failure, at};
use crate::input::{self, Pairs, Settings};
use crate::terminal;

/// A GPU needs thousands of small dungeons at once to be busy, and pairs can share a search only within a batch.
const MOST_QUEUED: u64 = 1 << 15;
/// The CPU is fastest on a batch that stays in its cache.
const MOST_QUEUED_FOR_CPU: u64 = 1 << 11;

/// What a query weighs beside its cells.
fn fixed_weight(args: &SolveArgs) -> u64 {
    queue::CAPACITY
        / if args.engine.gpu || args.queries.is_some() { MOST_QUEUED } else { MOST_QUEUED_FOR_CPU }
}

pub struct Producer<'a> {
    pub args: &'a SolveArgs,
    pub settings: Settings,
    pub progress: &'a Progress,
    pub queue: Sender,
    /// Time spent reading and packing dungeons.
    pub reading: Duration,
}

fn grid_weight(grid: &Grid) -> u64 {
    // Grids are stored in whole bricks of 4 cells a side.
    grid.shape().sides().iter().map(|side| side.next_multiple_of(4) as u64).product()
}

fn face_weight(grid: &Grid, place: &Place) -> u64 {
    let &Place::Face(face) = place else { return 0 };
    // It is held as 16 bytes for each of its bricks.
    8 * grid_weight(grid) / grid.shape().sides()[face as usize / 2].next_multiple_of(4) as u64
}

impl Producer<'_> {
    pub fn read_file(&mut self, path: &Path) -> Result<(), Failure> {
        let args = self.args;
        let file = Arc::<str>::from(input::name(path));
        let mut pairs = args.queries.as_deref().map(Pairs::open).transpose()?;
        let mut dungeons = self.settings.open(path, pairs.is_some(), self.progress).map_err(at(&file))?;
        let picked = args.dungeon.map_or(1, |number| number.get() as u64);
        let writes_files = args.output_paths().next().is_some();
        let takes_one = writes_files || pairs.is_some();

        for dungeon in 1.. {
            // For a tiny dungeon, the clock costs as much as the reading.
            let began = self.args.stats.then(Instant::now);
            let next = dungeons.next().transpose().map_err(at(&file))?;
            self.reading += began.map_or(Duration::ZERO, |began| began.elapsed());
            let Some(query) = next else {
                return match dungeon <= picked && (takes_one || args.dungeon.is_some()) {
                    true => Err(Failure::input(format_args!(
                        "{file}: no dungeon {picked}, as it holds {}",
                        dungeon - 1
                    ))),
                    false => Ok(()),
                };
            };
            if dungeon < picked {
                continue;
            } else if dungeon == picked + 1 && takes_one {
                let option = if writes_files {
                    "--field, --nearest, --directions and --picture use"
                } else {
                    "--queries uses"
                };
                terminal::warn(format_args!(
                    "{file} holds several dungeons; {option} the first, or the one named by --dungeon"
                ));
                if !writes_files {
                    dungeons.finish().map_err(at(&file))?;
                    break;
                }
            }

            if args.dungeon.is_some() {
                dungeons.finish().map_err(at(&file))?;
            }
            let mut origin = Origin::new(file.clone(), dungeon);
            if let Some(pairs) = pairs.take() {
                self.send_pairs(query.grid(), pairs, &origin)?;
            } else {
                let gets_files = writes_files && dungeon == picked;
                let weight = fixed_weight(args) + grid_weight(query.grid());
                let query = self
                    .settings
                    .apply(query, gets_files && args.nearest.is_some())
                    .map(|query| with_outputs(args, query, gets_files));
                if let (true, Ok(query)) = (gets_files, &query) {
                    origin.voxel_size = self.settings.size_of_fields(query.grid()).map(Arc::new);
                }
                if let (true, Ok(query)) = (args.json && args.route, &query) {
                    origin.size_of_points = self.settings.size_of_points(query.grid()).map(Arc::new);
                }
                self.queue.send(defer_refusal(args, query.map_err(at(&origin)))?, origin, weight);
            }
            if args.dungeon.is_some() {
                break;
            }
        }
        Ok(())
    }

    fn send_pairs(&mut self, grid: &Grid, mut pairs: Pairs, origin: &Origin) -> Result<(), Failure> {
        pairs.begin()?;
        let template = pairs.template(&self.settings, grid).map_err(at(origin))?;
        let size_of_points = self.settings.size_of_points(template.query.grid()).map(Arc::new);
        // The widest body of each pair has a grid of its own.
        let own_weight = if self.args.body.radius == Some(Radius::Widest) { grid_weight(grid) } else { 0 };
        for number in 1.. {
            let Some(pair) = pairs.next_pair(&template)? else { break };
            // The grid is otherwise shared, so only a face's cells weigh anything.
            let faces_weight = pair.iter().flatten().map(|place| face_weight(grid, place)).sum::<u64>();
            let query = pairs.query(pair, &template).map(|query| with_outputs(self.args, query, false));
            let origin =
                Origin { query: Some(number), size_of_points: size_of_points.clone(), ..origin.clone() };
            let weight = fixed_weight(self.args) + own_weight + faces_weight;
            self.queue.send(defer_refusal(self.args, query)?, origin, weight);
        }
        Ok(())
    }
}

/// Under `--keep-going`, a refusal is queued in place of its query. Otherwise it ends the reading.
#[inline(always)]
fn defer_refusal(args: &SolveArgs, query: Result<Query, Failure>) -> Result<Result<Query, Failure>, Failure> {
    if args.keep_going { Ok(query) } else { query.map(Ok) }
}

/// Asks for the method, and for what the output options need. Files are written of only one dungeon.
fn with_outputs(args: &SolveArgs, query: Query, gets_files: bool) -> Query {
    let query = query.with_method(args.engine.search.method_or(Method::Auto));
    let query = if gets_files { query.with_field() } else { query };
    let query = if gets_files && args.directions.is_some() { query.with_directions() } else { query };
    // A route tells where a snapped answer begins and ends, and it is what the check holds to a radius.
    let is_for_the_body = args.body.snap.is_some() || args.body.radius.is_some() && args.engine.check;
    if args.route || is_for_the_body || gets_files && args.picture.is_some() {
        query.with_route()
    } else {
        query
    }
}

/// A tiny query with the rules of those to come.
pub fn typical_query(args: &SolveArgs) -> Result<Query, Error> {
    let weights = Weights::from_fn(Shape::new(2, 2, 2)?, |_| 1.0)?;
    let cell = [Cell::new(0, 0, 0)];
    let mut query = Query::new(weights.grid()).with_starts(cell)?.with_exits(cell)?;
    if args.costs.is_given() {
        let costs = input::costs_without_weights(&args.costs)?;
        let costs = if args.costs.weights.is_some() { costs.with_weights(&weights) } else { costs };
        let image = Image::from_fn(weights.shape(), |_| 0.0)?;
        let costs = if args.costs.image.is_some() { costs.with_image(&image, 1.0)? } else { costs };
        // Whatever is wrong with the costs is told with the first real query.
        query = query.clone().with_costs(&costs).unwrap_or(query);
    }
    Ok(query)
}
