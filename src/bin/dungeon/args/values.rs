//! The values that options take, where the library has no type for them.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::LazyLock;
use std::time::Duration;

use clap::ValueEnum;
use clap::builder::PossibleValue;
use dungeon_bfs::{Error, OpenValues};

use crate::input::Written;

pub fn from_one(text: &str) -> Result<NonZeroUsize, &'static str> {
    text.parse().map_err(|_| "expected a whole number, 1 or more")
}

pub fn from_zero(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|&number| number >= 0.0).ok_or("expected a number, 0 or more")
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.filter(|time| !time.is_zero()).ok_or("expected a number of seconds above 0")
}

/// What `--from` and `--to` name.
#[derive(Clone, Debug, PartialEq)]
pub enum Places {
    One(Written),
    File(PathBuf),
}

impl FromStr for Places {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.strip_prefix('@').map_or_else(|| text.parse().map(Self::One), |path| Ok(Self::File(path.into())))
    }
}

/// What `--radius` names.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Radius {
    Given(f64),
    Widest,
}

impl FromStr for Radius {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match from_zero(text) {
            Ok(radius) => Ok(Self::Given(radius)),
            Err(_) if text.eq_ignore_ascii_case("widest") => Ok(Self::Widest),
            Err(_) => Err("expected a number, 0 or more, or the word widest"),
        }
    }
}

/// What `--outside` names.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outside {
    Values(OpenValues),
    /// NaN, no-data and masked values.
    Missing,
}

impl FromStr for Outside {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        if text.eq_ignore_ascii_case("nan") { Ok(Self::Missing) } else { text.parse().map(Self::Values) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Neighbours {
    #[value(name = "4")]
    Four,
    #[value(name = "6")]
    Six,
    #[value(name = "8")]
    Eight,
    #[value(name = "18")]
    Eighteen,
    #[value(name = "26")]
    TwentySix,
    Any,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum MetricName {
    Euclidean,
    Steps,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum MethodName {
    /// The CPU heads for the exit where it can; the GPU sends wavefronts, except for a batch of queries on one grid
    Auto,
    /// Never head for the exit: the breadth-first search, or in costs the search that makes fields
    Wavefronts,
    /// Head for the exit first, and go on to the wavefronts if that gives up
    Guided,
}

/// A cell's size along the levels, rows and columns.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spacing {
    Given {
        sizes: [f64; 3],
        /// Whether it was given as `ROW,COLUMN`.
        is_flat: bool,
    },
    /// The voxel size in the grid's file.
    File,
}

impl FromStr for Spacing {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let size = |word: &str| word.trim().parse().ok().filter(|size: &f64| size.is_finite() && *size > 0.0);
        match text.split([',', 'x']).map(size).collect::<Option<Vec<f64>>>().as_deref() {
            Some(&[size]) => Ok(Self::Given { sizes: [size; 3], is_flat: false }),
            Some(&[row, column]) => Ok(Self::Given { sizes: [row, row, column], is_flat: true }),
            Some(&[level, row, column]) => Ok(Self::Given { sizes: [level, row, column], is_flat: false }),
            _ if text.eq_ignore_ascii_case("file") => Ok(Self::File),
            _ => Err("expected LEVEL,ROW,COLUMN or one size for all, each above 0, or the word file"),
        }
    }
}

/// A kind of generated dungeon.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum DungeonKind {
    /// No rock, from corner to corner
    Open,
    /// Each cell is rock by chance; a room is cleared at each end
    Rubble,
    /// Smooth, winding pores, like a rock scan
    Caves,
    /// One route, and many dead ends
    Maze,
    /// One corridor through the whole grid: the thinnest front
    Snake,
    /// Rubble with a wall between start and exit
    Trapped,
    /// A random kind, shape, density, start and exit each time, to stress-test a solution
    Mix,
}

/// What `dungeon generate` writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recipe {
    Kind(DungeonKind),
    Worst,
}

impl ValueEnum for Recipe {
    fn value_variants<'a>() -> &'a [Self] {
        static ALL: LazyLock<Vec<Recipe>> = LazyLock::new(|| {
            DungeonKind::value_variants().iter().copied().map(Recipe::Kind).chain([Recipe::Worst]).collect()
        });
        &ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        match self {
            Self::Kind(kind) => kind.to_possible_value(),
            Self::Worst => Some(
                PossibleValue::new("worst")
                    .help("The hard cases that stress ends with: wide fronts, and a very long corridor"),
            ),
        }
    }
}

/// The share of cells that are rock, in millionths.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Density(usize);

impl Density {
    pub const WHOLE: usize = 1_000_000;

    pub const fn percent(percent: usize) -> Self {
        Self(percent * Self::WHOLE / 100)
    }

    /// This share of `count`.
    pub fn of(self, count: usize) -> usize {
        count * self.0 / Self::WHOLE
    }
}

impl FromStr for Density {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (number, whole) = text.strip_suffix('%').map_or((text, 1.0), |number| (number, 100.0));
        match number.trim().parse::<f64>().map(|number| number / whole) {
            Ok(share @ 0.0..=1.0) => Ok(Self((share * Self::WHOLE as f64).round() as usize)),
            _ => Err("expected a share from 0 to 1, such as 0.3, or a percentage, such as 30%"),
        }
    }
}

/// An engine that `bench` times.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum EngineName {
    Reference,
    Cpu,
    Gpu,
}

impl EngineName {
    pub fn name(self) -> String {
        value_name(&self)
    }
}

pub fn value_name(value: &impl ValueEnum) -> String {
    value.to_possible_value().map(|value| value.get_name().into()).unwrap_or_default()
}
