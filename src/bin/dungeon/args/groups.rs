//! The groups of options that several commands take.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::ValueHint;
use dungeon_bfs::{Cpu, Method, OpenValues, Shape, ValueType};

use super::values::{MethodName, MetricName, Neighbours, Places, Radius, Spacing, from_one, from_zero};

#[derive(Clone, Debug, clap::Args)]
pub struct EngineArgs {
    /// Search on the GPU; if there is none or it fails, say why and answer on the CPU
    #[arg(long, help_heading = "Engine")]
    pub gpu: bool,
    /// Fail with status 4 instead of answering on the CPU
    #[arg(long, requires = "gpu", help_heading = "Engine")]
    pub no_fallback: bool,
    /// Solve again with the plain reference search, and compare everything asked for
    #[arg(long, help_heading = "Engine")]
    pub check: bool,
    #[command(flatten)]
    pub search: SearchArgs,
}

#[derive(Clone, Debug, clap::Args)]
pub struct SearchArgs {
    /// Whether the search may head for the exit; every method gives the same distances, except at any angle
    /// [default: auto; in bench, wavefronts]
    #[arg(long, help_heading = "Engine")]
    pub method: Option<MethodName>,
    /// Threads that the CPU engine searches on, or that copy data for the GPU [default: one for each core]
    #[arg(long, value_name = "N", value_parser = from_one, help_heading = "Engine")]
    threads: Option<NonZeroUsize>,
}

impl SearchArgs {
    pub fn method_or(&self, usual: Method) -> Method {
        self.method.map_or(usual, |name| match name {
            MethodName::Auto => Method::Auto,
            MethodName::Wavefronts => Method::Wavefronts,
            MethodName::Guided => Method::Guided,
        })
    }

    pub fn threads(&self) -> NonZeroUsize {
        self.threads.unwrap_or(NonZeroUsize::MAX)
    }

    pub fn cpu(&self) -> Cpu {
        Cpu::with_threads(self.threads())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum UnknownName {
    Rock,
    Open,
}

#[derive(Clone, Debug, clap::Args)]
pub struct VolumeArgs {
    /// The stored values of a volume that are open: VALUE, LO..HI, LO.. or ..HI, ends included.
    /// Needed unless the volume is boolean. Repeatable
    #[arg(long, value_name = "VALUES", allow_hyphen_values = true, help_heading = "Input")]
    pub open: Vec<OpenValues>,
    /// What the unknown cells of a robot's map are
    #[arg(long, default_value = "rock", help_heading = "Input")]
    pub unknown: UnknownName,
    /// The file is bare values of this shape, in C order
    #[arg(long, value_name = "LxRxC", help_heading = "Input")]
    pub raw: Option<Shape>,
    /// The type of the bare values, as NumPy names it: uint16, >u2, float32
    #[arg(long, value_name = "TYPE", default_value = "uint8", requires = "raw", help_heading = "Input")]
    pub dtype: ValueType,
}

#[derive(Clone, Debug, clap::Args)]
pub struct InputArgs {
    /// Start here, in place of S. Repeatable
    ///
    /// A place is a cell, LEVEL,ROW,COLUMN counted from 0 (ROW,COLUMN in a 2D grid); a point in lengths, such as
    /// x=1.2,y=-0.5; or the open cells of a face: top, bottom, north, south, west, east. @FILE is a list with a
    /// place in each line, or a volume that is not 0 at the places.
    #[arg(long, value_name = "PLACE", help_heading = "Input")]
    pub from: Vec<Places>,
    /// End here, in place of E; the nearest counts. Repeatable
    #[arg(long, value_name = "PLACE", help_heading = "Input")]
    pub to: Vec<Places>,
    /// What a table's columns x, y and z hold; needed if the grid has a voxel size. On a GeoTIFF, lengths are the
    /// map's coordinates
    #[arg(long, help_heading = "Input")]
    pub coordinates: Option<Coordinates>,
    #[command(flatten)]
    pub volume: VolumeArgs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Coordinates {
    Cells,
    Lengths,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum BorderName {
    Closed,
    Open,
}

#[derive(Clone, Copy, Debug, clap::Args)]
pub struct BodyArgs {
    /// Move a ball of this radius, in the lengths of the spacing or the file's voxel size. `widest` finds the
    /// greatest radius that reaches an exit
    #[arg(long, value_name = "R", allow_hyphen_values = true, help_heading = "Body")]
    pub radius: Option<Radius>,
    /// Whether the ball may reach beyond the grid. If closed, it may only across a face that is a start or an exit
    #[arg(long, default_value = "closed", requires = "radius", help_heading = "Body")]
    pub border: BorderName,
    /// Move a start or an exit that is rock, or has no room, by up to this distance: to the nearest cell with room
    /// that is connected to the other end
    #[arg(long, value_name = "D", value_parser = from_zero, allow_hyphen_values = true, help_heading = "Body")]
    pub snap: Option<f64>,
}

/// With any of these, an answer is a cost in place of minutes.
#[derive(Clone, Debug, clap::Args)]
#[command(about = None, long_about = None)]
pub struct CostArgs {
    /// Moves go across faces (6), edges too (18), or corners too (26); in a 2D grid, 4 or 8. With `any`, a route is
    /// straight legs at any angle
    #[arg(long, value_name = "N", hide_possible_values = true, help_heading = "Costs")]
    pub connectivity: Option<Neighbours>,
    /// A cell's size along each axis, one number for all, or `file` to insist on a TIFF's voxel size
    /// [default: the file's voxel size, or else 1]
    #[arg(long, value_name = "L,R,C", allow_hyphen_values = true, help_heading = "Costs")]
    pub spacing: Option<Spacing>,
    /// A move's length: the straight distance between the two centres, or 1 [default: euclidean]
    #[arg(long, help_heading = "Costs")]
    pub metric: Option<MetricName>,
    /// A diagonal move needs every cell of the box that it crosses to be open, not only its ends
    #[arg(long, help_heading = "Costs")]
    pub no_corner_cutting: bool,
    /// A volume of the grid's shape: a move costs its length times the mean of its two cells' weights.
    /// Infinity, NaN and a TIFF's no-data value are rock. So are the cells of a robot's map that are not free
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath, help_heading = "Costs")]
    pub weights: Option<PathBuf>,
    /// A volume of the grid's shape: a move also costs the difference of its two cells' values, times --contrast.
    /// Infinity, NaN and a TIFF's no-data value are rock
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath, help_heading = "Costs")]
    pub image: Option<PathBuf>,
    /// What a difference of 1 in the image costs
    #[arg(long, value_name = "X", value_parser = from_zero, default_value = "1", requires = "image", allow_hyphen_values = true, help_heading = "Costs")]
    pub contrast: f64,
}

impl CostArgs {
    /// An option that legs at any angle do not go with.
    pub fn option_that_needs_moves(&self) -> Option<&'static str> {
        let options = [
            ("--weights", self.weights.is_some()),
            ("--image", self.image.is_some()),
            ("--metric steps", self.metric == Some(MetricName::Steps)),
        ];
        options.into_iter().find_map(|(option, is_given)| is_given.then_some(option))
    }

    pub fn is_at_any_angle(&self) -> bool {
        self.connectivity == Some(Neighbours::Any)
    }

    /// What clap cannot tell is wrong.
    pub fn usage_fault(&self) -> Option<String> {
        let option = self.option_that_needs_moves().filter(|_| self.is_at_any_angle())?;
        Some(format!(
            "--connectivity any measures plain lengths, and does not go with {option}; use --connectivity 26"
        ))
    }

    pub fn is_given(&self) -> bool {
        self.connectivity.is_some()
            || self.spacing.is_some()
            || self.metric.is_some()
            || self.no_corner_cutting
            || self.weights.is_some()
            || self.image.is_some()
    }
}
