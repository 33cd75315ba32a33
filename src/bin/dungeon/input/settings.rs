//! The options that apply to every query of a run, with their files read once.

use std::path::{Path, PathBuf};

use dungeon_bfs::{
    Connectivity, Costs, Error, Grid, Metric, Place, Progress, Query, Reader, Rounded, VoxelSize,
};

use super::Body;
use super::dungeons::Dungeons;
use super::places::PlaceSet;
use super::points::Scale;
use super::value_file;
use crate::args::{Coordinates, CostArgs, InputArgs, MetricName, Neighbours, Spacing, VolumeArgs};
use crate::failure::Failure;
use crate::terminal;

pub struct Settings {
    volume: VolumeArgs,
    starts: PlaceSet,
    exits: PlaceSet,
    costs: Option<Costs>,
    cost_args: CostArgs,
    coordinates: Option<Coordinates>,
    /// The files of `--weights` and `--image`, each with the grid that is open where its values are finite.
    value_files: Vec<(PathBuf, Grid)>,
    limit: Option<f64>,
    pub body: Option<Body>,
}

/// The costs as far as they need no file.
pub fn costs_without_weights(args: &CostArgs) -> Result<Costs, Error> {
    let mut costs = Costs::new().with_connectivity(match args.connectivity {
        None | Some(Neighbours::Four | Neighbours::Six) => Connectivity::Faces,
        Some(Neighbours::Eighteen) => Connectivity::Edges,
        Some(Neighbours::Eight | Neighbours::TwentySix) => Connectivity::Corners,
        Some(Neighbours::Any) => Connectivity::Any,
    });
    if args.metric == Some(MetricName::Steps) {
        costs = costs.with_metric(Metric::Steps);
    }
    if args.no_corner_cutting {
        costs = costs.without_corner_cutting();
    }
    match args.spacing {
        Some(Spacing::Given { sizes, .. }) => costs.with_spacing(sizes),
        Some(Spacing::File) | None => Ok(costs),
    }
}

/// Such as `4 x 1 x 1`. A 2D grid's cells have no depth.
pub fn sizes_text(size: &VoxelSize, grid: &Grid) -> String {
    let is_flat = grid.shape().sides()[0] == 1;
    size.sizes().map(|size| Rounded(size).to_string())[usize::from(is_flat)..].join(" x ")
}

impl Settings {
    pub fn load(input: &InputArgs, args: &CostArgs, keeps_labels: bool) -> Result<Self, Failure> {
        let mut costs = costs_without_weights(args)?;
        let mut value_files = Vec::new();
        if let Some(path) = &args.weights {
            let weights = value_file::read(path, &input.volume, Reader::into_weights)?;
            costs = costs.with_weights(&weights);
            value_files.push((path.clone(), weights.grid().clone()));
        }
        if let Some(path) = &args.image {
            let image = value_file::read(path, &input.volume, Reader::into_image)?;
            costs = costs.with_image(&image, args.contrast)?;
            value_files.push((path.clone(), image.grid().clone()));
        }
        Ok(Self {
            volume: input.volume.clone(),
            starts: PlaceSet::load(&input.from, keeps_labels)?,
            exits: PlaceSet::load(&input.to, false)?,
            costs: args.is_given().then_some(costs),
            cost_args: args.clone(),
            coordinates: input.coordinates,
            value_files,
            limit: None,
            body: None,
        })
    }

    pub fn with_limit_and_body(self, limit: Option<f64>, body: Option<Body>) -> Self {
        Self { limit, body, ..self }
    }

    /// `has_queries` says that starts will come from elsewhere.
    pub fn open(&self, path: &Path, has_queries: bool, progress: &Progress) -> Result<Dungeons, Error> {
        let is_same = |other: &Path| {
            path == other || path.is_file() && same_file::is_same_file(path, other).unwrap_or(false)
        };
        match self.value_files.iter().find(|(other, _)| self.volume.open.is_empty() && is_same(other)) {
            Some((_, grid)) => Ok(Dungeons::of_grid(path, Some(grid.clone()))),
            None => Dungeons::open(path, &self.volume, has_queries || !self.starts.is_empty(), progress),
        }
    }

    fn given_size(&self) -> Option<VoxelSize> {
        let Some(Spacing::Given { sizes, .. }) = self.cost_args.spacing else { return None };
        VoxelSize::new(sizes, None).ok()
    }

    /// What fields carry: a place on the map, or else the size of `--spacing`, or else the grid's own.
    pub fn size_of_fields(&self, grid: &Grid) -> Option<VoxelSize> {
        let own = grid.voxel_size().cloned();
        if own.as_ref().is_some_and(VoxelSize::is_on_a_map) { own } else { self.given_size().or(own) }
    }

    /// What places in lengths go by: the spacing, unless the file has coordinates of its own or there is none.
    pub fn size_of_points(&self, grid: &Grid) -> Option<VoxelSize> {
        let own = grid.voxel_size().cloned();
        if own.as_ref().is_some_and(VoxelSize::has_origin) { own } else { self.given_size().or(own) }
    }

    /// `has_table` says that the queries come from one.
    pub fn scale(&self, grid: &Grid, has_table: bool) -> Result<Scale, Failure> {
        if self.coordinates == Some(Coordinates::Lengths)
            && !(has_table || self.starts.has_table || self.exits.has_table)
        {
            return Err(Failure::usage(
                "--coordinates lengths is for the columns of a table, and there is none; write a place in lengths as x=1.2,y=-0.5",
            ));
        }
        let are_cells =
            grid.voxel_size().is_none() && self.given_size().is_none_or(|size| size.sizes() == [1.0; 3]);
        Ok(Scale {
            grid: grid.clone(),
            size: self.size_of_points(grid),
            coordinates: self.coordinates.or(are_cells.then_some(Coordinates::Cells)),
        })
    }

    /// Applies the costs, the limit and the body.
    pub fn with_rules(&self, query: Query) -> Result<Query, Failure> {
        self.with_costs_and_rules(query, self.costs.as_ref())
    }

    /// A Moving AI scenario's lengths are those of diagonal moves that cut no corners.
    pub fn with_scenario_rules(&self, query: Query) -> Result<Query, Failure> {
        let costs = self.costs.clone().unwrap_or_default().without_corner_cutting();
        let is_named = self.cost_args.connectivity.is_some();
        let costs = if is_named { costs } else { costs.with_connectivity(Connectivity::Corners) };
        self.with_costs_and_rules(query, Some(&costs))
    }

    fn with_costs_and_rules(&self, mut query: Query, costs: Option<&Costs>) -> Result<Query, Failure> {
        let shape = query.grid().shape();
        let flat_option = match (self.cost_args.connectivity, self.cost_args.spacing) {
            (Some(Neighbours::Four | Neighbours::Eight), _) => Some("--connectivity 4 or 8"),
            (_, Some(Spacing::Given { is_flat: true, .. })) => Some("--spacing with two sizes"),
            _ => None,
        };
        if let Some(option) = flat_option.filter(|_| shape.sides()[0] > 1) {
            return Err(Failure::input(format_args!(
                "{option} is for a grid of one level, but this one is {shape}"
            )));
        }
        if let Some(costs) = costs {
            // An `S` or `E` that is about to be replaced may lie where the weights have rock.
            let none: [Place; 0] = [];
            query = if self.starts.is_empty() { query } else { query.with_starts(none.clone())? };
            query = if self.exits.is_empty() { query } else { query.with_exits(none)? };
            query = query.with_costs(costs)?;
            self.tell_of_voxel_size(&query)?;
        }
        if let Some(limit) = self.limit {
            query = query.with_limit(limit)?;
        }
        if let Some(body) = &self.body {
            query = body.fit(query)?;
        }
        Ok(query)
    }

    fn tell_of_voxel_size(&self, query: &Query) -> Result<(), Failure> {
        match (self.cost_args.spacing, query.grid().voxel_size()) {
            (Some(Spacing::File), None) => Err(Failure::input(
                "--spacing file needs a TIFF that gives a voxel size, in a stack with its depth; give the sizes as --spacing L,R,C",
            )),
            (None, Some(size)) if query.spacing().as_ref() == Some(size) => {
                let sizes = sizes_text(size, query.grid());
                let unit = size.unit().unwrap_or("units");
                terminal::note(format_args!(
                    "costs go by the file's voxel size, {sizes} {unit}; --spacing 1 counts cells"
                ));
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// Applies the rules, and then `--from` and `--to`.
    #[inline]
    pub fn apply(&self, query: Query, wants_nearest: bool) -> Result<Query, Failure> {
        if self.costs.is_none()
            && self.limit.is_none()
            && self.body.is_none()
            && self.starts.is_empty()
            && self.exits.is_empty()
            && self.coordinates.is_none()
            && !wants_nearest
        {
            return Ok(query);
        }
        // A body finds room for a text's own S and E as for any cell, so they are put back after the rules.
        let is_taken = self.body.is_some();
        let own_starts = PlaceSet::of_cells(query.starts().filter(|_| is_taken || wants_nearest));
        let own_exits = PlaceSet::of_cells(query.exits().filter(|_| is_taken));
        let starts = if self.starts.is_empty() { &own_starts } else { &self.starts };
        let exits = if self.exits.is_empty() { &own_exits } else { &self.exits };
        let query = self.with_rules(if is_taken { Query::new(query.grid()) } else { query })?;
        let scale = self.scale(query.grid(), false)?;
        let query = match &self.body {
            Some(_) if starts.is_empty() => return Err(Error::NoStart.into()),
            Some(body) => apply_with_body(body, &query, [starts, exits], &scale)?,
            None => exits.apply(query, &scale, |query, places| query.with_exits(places.iter().cloned()))?,
        };
        match wants_nearest {
            true if starts.is_empty() => Err(Error::NoStart.into()),
            true => starts.apply(query, &scale, Query::with_nearest),
            false if is_taken => Ok(query),
            false => starts.apply(query, &scale, |query, places| query.with_starts(places.iter().cloned())),
        }
    }
}

/// A body's room and its snapped cells depend on the starts and the exits together.
fn apply_with_body(
    body: &Body,
    query: &Query,
    sets: [&PlaceSet; 2],
    scale: &Scale,
) -> Result<Query, Failure> {
    let [starts, exits] = [sets[0].places(scale)?, sets[1].places(scale)?];
    let placed = query.clone().with_places(&starts, &exits).map_err(|error| {
        let faces: Vec<Place> =
            starts.iter().chain(&exits).filter(|place| matches!(place, Place::Face(_))).cloned().collect();
        let is_in_starts = query.clone().with_starts(starts.iter().chain(&faces).cloned()).is_err();
        let (set, places) = if is_in_starts { (sets[0], &starts) } else { (sets[1], &exits) };
        set.add_origin(query, places, &faces, error.into())
    })?;
    body.clearance(query).map_or(Ok(placed), |clearance| body.widest(&clearance, &starts, &exits))
}
