//! The command line, as users type it.

mod bench;
mod groups;
mod values;

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use bench::BenchArgs;
use clap::{Parser, Subcommand, ValueHint};
use dungeon_bfs::Shape;
pub use groups::{
    BodyArgs, BorderName, Coordinates, CostArgs, EngineArgs, InputArgs, UnknownName, VolumeArgs,
};
pub use values::{
    Density, DungeonKind, EngineName, MetricName, Neighbours, Outside, Places, Radius, Recipe, Spacing,
    value_name,
};
use values::{from_one, from_zero, seconds};

const ABOUT: &str = "\
Solves \"Dungeon Master\": the fewest minutes from S to E through a 3D grid of rock and open cells.
With --gpu, the GPU sends the wavefronts and proves its answer. The CPU is the default.";

/// The options that `-h` shows, so that it fits a screen.
const SHORT_HELP: [&str; 7] = ["files", "gpu", "check", "route", "picture", "json", "stats"];

const SHORT_EXAMPLES: &str = "\
Try:  dungeon generate caves --shape 64 | dungeon --gpu --picture caves.gif
--help also has volumes, places, costs, fields and batches.";

const EXAMPLES: &str = "\
Examples:
  dungeon dungeons.txt                    Answer a judge's file
  dungeon --gpu --check dungeons.txt      On the GPU, checked by the reference search
  dungeon generate maze | dungeon --route
  dungeon scan.tif --open 0 --from top --to bottom --field minutes.npy --picture scan.png
  dungeon scan.tif --open 0 --connectivity 26 --spacing 4,1,1 --from @seeds.tif --nearest labels.tif
  dungeon room.yaml --from x=0,y=1 --to x=4,y=2 --radius 0.2 --snap 0.3 --connectivity any --route
  dungeon arena.map --queries arena.map.scen --connectivity 8 --no-corner-cutting --json

Exit status: 0 answered (Trapped! too); 1 bad input, an I/O error, a limit or too little memory;
2 bad usage; 3 a check found a disagreement; 4 the GPU is missing or failed, under --no-fallback,
bench --engine gpu and devices --test.";

const GENERATE_EXAMPLES: &str = "\
Examples:
  dungeon generate rubble --shape 512 --density 0.4 > big.txt
  dungeon generate mix --shape 30 --count 1000 --seed 7 > stress.txt";

pub fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

#[derive(Debug, Parser)]
#[command(name = "dungeon", version, about = ABOUT, after_help = SHORT_EXAMPLES, after_long_help = EXAMPLES)]
#[command(mut_args = |arg| {
    let is_short = SHORT_HELP.contains(&arg.get_id().as_str());
    arg.hide_short_help(!is_short)
})]
#[command(args_conflicts_with_subcommands = true, max_term_width = 110)]
pub struct Args {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub solve: SolveArgs,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Write seeded dungeons as judge text
    #[command(after_help = GENERATE_EXAMPLES)]
    Generate(GenerateArgs),
    /// Find out whether the GPU beats the CPU, and from what size
    #[command(after_help = bench::EXAMPLES)]
    Bench(BenchArgs),
    /// Give a scan's porosity, percolating porosity and geodesic tortuosity along each axis
    #[command(
        after_help = "Routes go at any angle, unless --connectivity says otherwise. With --weights, --image or --metric steps, --connectivity is needed."
    )]
    Tortuosity(TortuosityArgs),
    /// Find a small judge's input on which a solution is wrong, crashes or hangs
    #[command(after_help = "Example:\n  dungeon stress -- ./mine")]
    Stress(StressArgs),
    /// Check that a judge's input keeps to the letter of the format
    Validate(ValidateArgs),
    /// List the GPU adapters, or test them
    Devices {
        /// One JSON object for each adapter
        #[arg(long)]
        json: bool,
        /// Hold each usable adapter to the reference search, for about half a minute each
        #[arg(long, conflicts_with = "json")]
        test: bool,
        /// Another seed gives other tests; the same one repeats them
        #[arg(long, value_name = "N", default_value_t = 1, requires = "test")]
        seed: u64,
    },
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Clone, Debug, clap::Args)]
pub struct SolveArgs {
    /// Judge text or a volume; standard input if there is none, or for -
    ///
    /// A volume is .npy, TIFF, PNG, PGM, a Moving AI map, a robot's map in YAML, or a folder of slices.
    /// Text and a volume in one file may be gzipped.
    #[arg(value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub files: Vec<PathBuf>,

    #[command(flatten)]
    pub engine: EngineArgs,
    /// Refused with a tip, which is better than the one for an unknown option
    #[arg(long, hide = true)]
    cpu: bool,

    #[command(flatten)]
    pub input: InputArgs,
    /// Answer each `FROM TO` pair of places in FILE, one a line, on the one grid; or a Moving AI scenario
    #[arg(long, value_name = "FILE", conflicts_with_all = ["from", "to", "field", "picture", "nearest", "directions"], help_heading = "Input")]
    pub queries: Option<PathBuf>,
    /// Take only this dungeon of the file, counted from 1. Without it, the first is the one for
    /// --queries, and for the files that are written
    #[arg(long, value_name = "N", value_parser = from_one, help_heading = "Input")]
    pub dungeon: Option<NonZeroUsize>,

    /// Give a query that is refused a line of its own, answer the rest, and exit with 1
    #[arg(long, help_heading = "Input")]
    pub keep_going: bool,

    /// Search no farther than this many minutes, or this cost
    #[arg(long, value_name = "X", value_parser = from_zero, allow_hyphen_values = true, help_heading = "Input")]
    pub limit: Option<f64>,
    #[command(flatten)]
    pub costs: CostArgs,
    #[command(flatten)]
    pub body: BodyArgs,

    /// Also give the moves, as letters NSWEUD; U is toward level 0
    ///
    /// At any angle, the route is its waypoints.
    #[arg(long, help_heading = "Output")]
    pub route: bool,
    /// Write the minutes to every cell (-1 for rock and unreached cells), or the costs (infinity): as .npy, or as
    /// TIFF if the name ends in .tif
    #[arg(long, value_name = "OUT.npy", help_heading = "Output")]
    pub field: Option<PathBuf>,
    /// Write the label of each cell's nearest start: its value in a volume, or else its number from 1
    #[arg(long, value_name = "OUT.npy", help_heading = "Output")]
    pub nearest: Option<PathBuf>,
    /// Write each cell's first move toward the nearest start, as a byte: 9*(level+1) + 3*(row+1) + (column+1)
    /// for a move of -1, 0 or 1 along each axis. So 13 is a start; 255 is rock or not reached
    #[arg(long, value_name = "OUT.npy", help_heading = "Output")]
    pub directions: Option<PathBuf>,
    /// Draw the wavefronts and the route; a name that ends in .gif animates them
    #[arg(long, value_name = "OUT.png", help_heading = "Output")]
    pub picture: Option<PathBuf>,
    /// One JSON object for each answer
    #[arg(long, help_heading = "Output")]
    pub json: bool,
    /// Report times and counts on standard error
    #[arg(long, help_heading = "Output")]
    pub stats: bool,
}

impl SolveArgs {
    /// Every file that is read.
    pub fn input_paths(&self) -> impl Iterator<Item = &PathBuf> {
        let of_places = self.input.from.iter().chain(&self.input.to).filter_map(|places| match places {
            Places::File(path) => Some(path),
            Places::One(_) => None,
        });
        let volumes = self.costs.weights.iter().chain(&self.costs.image);
        // Without --open, one of them that is also the grid is read only once.
        let shared =
            volumes.clone().position(|path| self.files.contains(path) && self.input.volume.open.is_empty());
        let volumes =
            volumes.enumerate().filter(move |&(index, _)| Some(index) != shared).map(|(_, path)| path);
        self.files.iter().chain(&self.queries).chain(volumes).chain(of_places)
    }

    /// The files that are written of one dungeon's field.
    pub fn output_paths(&self) -> impl Iterator<Item = &PathBuf> + Clone {
        self.field.iter().chain(&self.nearest).chain(&self.directions).chain(&self.picture)
    }

    /// What clap cannot tell is wrong.
    pub fn usage_fault(&self) -> Option<String> {
        let mut missing = self.files.iter().filter(|path| !path.exists());
        let mut outputs = self.output_paths();
        if self.cpu {
            Some("the CPU is the default, so there is no --cpu; --gpu asks for the GPU".into())
        } else if let Some(name) =
            missing.find_map(|path| path.to_str().filter(|it| Command::has_subcommand(it)))
        {
            Some(format!("`{name}` has to come first, and has its own options; see `dungeon {name} --help`"))
        } else if outputs.clone().any(|path| is_stdin(path)) {
            Some(
                "--field, --nearest, --directions and --picture need a file, as standard output carries the answers".into(),
            )
        } else if self.files.len() > 1 && (outputs.next().is_some() || self.queries.is_some()) {
            Some("--field, --nearest, --directions, --picture and --queries take one input file".into())
        } else if self.input_paths().filter(|path| is_stdin(path)).count() > 1 {
            Some("standard input can be read only once".into())
        } else if self.directions.is_some() && self.costs.is_at_any_angle() {
            Some("--connectivity any has legs in place of moves, and does not go with --directions".into())
        } else {
            self.costs.usage_fault()
        }
    }
}

#[derive(Debug, clap::Args)]
pub struct GenerateArgs {
    pub kind: Recipe,
    /// LEVELSxROWSxCOLUMNS, or the side of a cube; for mix, the greatest sides
    #[arg(long, default_value = "21")]
    pub shape: Shape,
    /// How many dungeons; for worst, how many sets
    #[arg(long, default_value_t = 1)]
    pub count: u64,
    /// The share of rock, such as 0.3 or 30% [default: rubble and trapped 0.3, caves 0.6, mix random]
    #[arg(long)]
    pub density: Option<Density>,
    /// The same seed gives the same bytes, on every machine and in every release
    #[arg(long, default_value_t = 1)]
    pub seed: u64,
}

#[derive(Debug, clap::Args)]
pub struct TortuosityArgs {
    /// The scans, in any format that is read; - for standard input
    #[arg(value_name = "FILE", required = true, value_hint = ValueHint::FilePath)]
    pub files: Vec<PathBuf>,
    /// The stored values that lie outside the sample, as around a cylindrical core, written as for --open, or nan for
    /// missing ones. They are rock, and do not count toward porosity. Repeatable
    #[arg(
        long,
        value_name = "VALUES",
        allow_hyphen_values = true,
        requires = "open",
        help_heading = "Input"
    )]
    pub outside: Vec<Outside>,
    /// Write each axis's costs from its near face, to OUT-0.npy, OUT-1.npy and OUT-2.npy; or as TIFF
    #[arg(long, value_name = "OUT.npy")]
    pub field: Option<PathBuf>,
    /// One JSON object for each axis, with the rules that it was measured by
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub engine: EngineArgs,
    #[command(flatten)]
    pub volume: VolumeArgs,
    #[command(flatten)]
    pub costs: CostArgs,
}

impl TortuosityArgs {
    /// What clap cannot tell is wrong.
    pub fn usage_fault(&self) -> Option<String> {
        let is_stream = |path: &PathBuf| is_stdin(path) || path.exists() && !path.is_file() && !path.is_dir();
        if self.files.iter().filter(|path| is_stdin(path)).count() > 1 {
            Some("standard input can be read only once".into())
        } else if !self.outside.is_empty() && self.files.iter().any(is_stream) {
            Some("--outside reads the scan twice, so it needs a file and not a pipe".into())
        } else if self
            .field
            .as_ref()
            .is_some_and(|path| self.files.len() > 1 || is_stream(path) || path.is_dir())
        {
            Some("--field takes one input file, and the name of a file to write".into())
        } else if let (None, Some(option)) = (self.costs.connectivity, self.costs.option_that_needs_moves()) {
            Some(format!(
                "with {option}, the figure is no ratio of lengths, and depends on the moves; name them, as with --connectivity 26 --no-corner-cutting"
            ))
        } else {
            self.costs.usage_fault()
        }
    }
}

#[derive(Debug, clap::Args)]
pub struct ValidateArgs {
    /// Judge text; standard input if there is none, or for -
    #[arg(value_name = "FILE", value_hint = ValueHint::FilePath, default_value = "-", hide_default_value = true)]
    pub files: Vec<PathBuf>,
    /// The greatest side that is allowed
    #[arg(long, value_name = "N", value_parser = from_one, default_value = "100")]
    pub max_side: NonZeroUsize,
}

#[derive(Debug, clap::Args)]
pub struct StressArgs {
    /// The greatest sides that the judge allows: LEVELSxROWSxCOLUMNS, or the side of a cube. AcWing allows 100
    #[arg(long, default_value = "30")]
    pub shape: Shape,
    /// How many dungeons to try
    #[arg(long, value_name = "N", value_parser = from_one, default_value = "3000")]
    pub count: NonZeroUsize,
    /// Another seed gives other dungeons
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub seed: u64,
    /// The time that the solution may take for one input
    #[arg(long, value_name = "SECONDS", value_parser = seconds, default_value = "5")]
    pub timeout: Duration,
    /// Where to write the input that fails: a .txt, .in, .inp or .dat file
    /// [default: failing.txt, or the next free failing-N.txt]
    #[arg(long, value_name = "FILE")]
    pub save: Option<PathBuf>,
    /// The solution and its arguments. It is run directly, not through a shell
    #[arg(required = true, last = true, value_hint = ValueHint::CommandWithArguments)]
    pub command: Vec<OsString>,
}
