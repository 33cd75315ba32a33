//! The options of `dungeon bench`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::ValueHint;
use dungeon_bfs::Shape;

use super::groups::{CostArgs, InputArgs, SearchArgs};
use super::values::{Density, DungeonKind, EngineName, from_one};

pub const EXAMPLES: &str = "\
Examples:
  dungeon bench
  dungeon bench --kind rubble,maze --shape 128 --shape 512 --engine cpu,gpu
  dungeon bench scan.tif --open 0 --from top --to bottom
  dungeon bench --engine gpu --shape 512 --profile --tuning workgroup_size=64,128,256";

fn parse_tuning(text: &str) -> Result<(String, Vec<u32>), String> {
    // A name alone gets as far as the engine, whose error lists the known names.
    let (name, values) = text.split_once('=').unwrap_or((text, ""));
    let parse =
        |value: &str| value.trim().parse().map_err(|_| format!("`{value}` is no integer from 0 to 2^32 - 1"));
    Ok((name.trim().into(), values.split_terminator(',').map(parse).collect::<Result<_, _>>()?))
}

#[derive(Debug, clap::Args)]
pub struct BenchArgs {
    /// Time these files in place of generated grids
    #[arg(value_name = "FILE", value_hint = ValueHint::FilePath, conflicts_with_all = ["kind", "shape", "density", "seed"])]
    pub files: Vec<PathBuf>,
    /// The kinds of grid to generate
    #[arg(long, value_delimiter = ',', default_value = "rubble,caves,trapped")]
    pub kind: Vec<DungeonKind>,
    /// One grid, as LEVELSxROWSxCOLUMNS or the side of a cube; repeat it for several sizes
    /// [default: cubes from 64 up, doubling for as long as a minute allows]
    #[arg(long)]
    pub shape: Vec<Shape>,
    /// The share of rock, as for generate
    #[arg(long)]
    pub density: Option<Density>,
    /// The seed, as for generate
    #[arg(long, default_value_t = 1)]
    pub seed: u64,
    /// Timed runs of each search, after one to warm up
    #[arg(long, value_name = "N", value_parser = from_one, default_value = "3")]
    pub runs: NonZeroUsize,
    /// Have each flood keep its field, and on the GPU download it. With --queries, time a field for each
    #[arg(long)]
    pub field: bool,
    /// One JSON object for the whole benchmark
    #[arg(long)]
    pub json: bool,
    /// The engines to time [default: all, the GPU if there is one]
    #[arg(long, value_delimiter = ',', help_heading = "Engine")]
    pub engine: Vec<EngineName>,
    /// Also report the device time of each GPU kernel, and the host's time
    #[arg(long, help_heading = "Engine")]
    pub profile: bool,
    /// Time the GPU with each of these values of a tuning constant; repeat it for every combination
    #[arg(long, value_name = "NAME=A,B,...", value_parser = parse_tuning, help_heading = "Engine")]
    pub tuning: Vec<(String, Vec<u32>)>,
    /// Refused with a tip, which is better than the one for an unknown option
    #[arg(long, hide = true)]
    pub gpu: bool,
    #[command(flatten)]
    pub search: SearchArgs,
    #[command(flatten)]
    pub input: InputArgs,
    /// Time each `FROM TO` pair of places in FILE, as one batch on each generated grid, or each file's first
    #[arg(long, value_name = "FILE", conflicts_with_all = ["from", "to"], help_heading = "Input")]
    pub queries: Option<PathBuf>,
    #[command(flatten)]
    pub costs: CostArgs,
}
