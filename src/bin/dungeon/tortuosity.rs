//! `dungeon tortuosity`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use dungeon_bfs::{Grid, Method, OpenValues, Progress, Query, Solver, Tortuosity};
use serde_json::{Value, json};

use crate::args::{
    CostArgs, InputArgs, MetricName, Neighbours, Outside, TortuosityArgs, VolumeArgs, value_name,
};
use crate::engine;
use crate::failure::{Failure, at};
use crate::input::{self, Dungeons, Settings};
use crate::output_file::{self, OutputFile};
use crate::terminal::{self, Frame, Ticker};

const AXES: [&str; 3] = ["top to bottom", "north to south", "west to east"];
const HEADING: &str = "axis               porosity  percolating  tortuosity: min      mean       std";

struct Measuring<'a> {
    args: &'a TortuosityArgs,
    settings: Settings,
    /// One for each axis, or none.
    field_files: Vec<OutputFile>,
    progress: Progress,
    solver: Solver,
}

/// One scan's figures, for each axis that is longer than a cell.
struct Measured {
    /// A query with the rules that they were measured by.
    like: Query,
    axes: Vec<(usize, Tortuosity)>,
}

/// Without `--connectivity`, routes go at any angle. Those never pass between rocks that touch.
fn with_usual_moves(costs: &CostArgs) -> CostArgs {
    let connectivity = costs.connectivity.unwrap_or(Neighbours::Any);
    let no_corner_cutting = costs.no_corner_cutting || connectivity == Neighbours::Any;
    CostArgs { connectivity: Some(connectivity), no_corner_cutting, ..costs.clone() }
}

/// `map.npy` becomes `map-0.npy`, `map-1.npy` and `map-2.npy`.
fn path_for_axis(path: &Path, axis: usize) -> PathBuf {
    let mut name = path.file_stem().unwrap_or_default().to_owned();
    name.push(format!("-{axis}"));
    path.with_file_name(name).with_added_extension(path.extension().unwrap_or_default())
}

fn field_files(args: &TortuosityArgs) -> Result<Vec<OutputFile>, Failure> {
    let Some(path) = &args.field else { return Ok(Vec::new()) };
    output_file::ensure_ending_is_true(path, &output_file::FIELD_ENDINGS)?;
    let files =
        (0..3).map(|axis| OutputFile::try_path(&path_for_axis(path, axis))).collect::<Result<Vec<_>, _>>()?;
    let inputs = args.files.iter().chain(&args.costs.weights).chain(&args.costs.image);
    output_file::ensure_nothing_is_lost(inputs, &files.iter().collect::<Vec<_>>())?;
    Ok(files)
}

fn first_grid(dungeons: &mut Dungeons) -> Result<Grid, Failure> {
    let first = dungeons.next().transpose()?.ok_or_else(|| Failure::input("there is no dungeon"))?;
    Ok(first.grid().clone())
}

impl Measuring<'_> {
    /// The cells that have a value of `--outside`.
    fn outside(&self, path: &Path) -> Result<Option<Grid>, Failure> {
        if self.args.outside.is_empty() {
            return Ok(None);
        }
        let cells_with = |open: Vec<OpenValues>| {
            let volume = VolumeArgs { open, ..self.args.volume.clone() };
            first_grid(&mut Dungeons::open(path, &volume, true, &self.progress)?)
        };
        let values = self.args.outside.iter().filter_map(|outside| match outside {
            Outside::Values(values) => Some(*values),
            Outside::Missing => None,
        });
        let named = Some(values.collect::<Vec<_>>())
            .filter(|values| !values.is_empty())
            .map(cells_with)
            .transpose()?;
        let outside = match named {
            Some(named) if !self.args.outside.contains(&Outside::Missing) => named,
            _ => {
                let valued = cells_with(vec![OpenValues::between(f64::NEG_INFINITY, f64::INFINITY)?])?;
                Grid::from_fn(valued.shape(), |cell| {
                    !valued.is_open(cell) || named.as_ref().is_some_and(|it| it.is_open(cell))
                })?
            }
        };
        if outside.open_count() == 0 {
            terminal::warn(format_args!("{} has none of the values of --outside", input::name(path)));
        }
        Ok(Some(outside))
    }

    fn measure(&mut self, path: &Path) -> Result<Measured, Failure> {
        let name = input::name(path);
        let mut dungeons = self.settings.open(path, true, &self.progress)?;
        let grid = first_grid(&mut dungeons)?;
        if dungeons.next().transpose()?.is_some() {
            terminal::warn(format_args!("{name} holds several dungeons; this is the first"));
            dungeons.finish()?;
        }
        let like = self
            .settings
            .with_rules(Query::new(&grid).with_method(self.args.engine.search.method_or(Method::Auto)))?;
        let shape = grid.shape();
        if shape.cell_count() == 1 {
            return Err(Failure::input("a grid of one cell has no axis to cross"));
        } else if like.grid().open_count() == 0 {
            terminal::warn(format_args!(
                "{name} has no open cell at all; without --open, a volume's values are listed"
            ));
        }
        let outside = self.outside(path)?;
        let axes = (0..3).filter(|&axis| shape.sides()[axis] > 1);
        let axes = axes.map(|axis| Ok((axis, self.along(axis, &like, outside.as_ref())?)));
        Ok(Measured { axes: axes.collect::<Result<_, Failure>>()?, like })
    }

    fn along(&mut self, axis: usize, like: &Query, outside: Option<&Grid>) -> Result<Tortuosity, Failure> {
        let mut written = Ok(());
        let solve = |query: &Query| {
            let answer = self.solver.solve(query)?;
            engine::tell(|| self.solver.take_reason());
            if let Some((file, field)) = self.field_files.get(axis).zip(answer.field()) {
                let voxel_size = self.settings.size_of_fields(like.grid());
                written = file.write(|out| field.write(file.format(voxel_size.as_ref()), out));
            }
            Ok(answer)
        };
        let figures = match outside {
            Some(outside) => Tortuosity::of_sample(axis, like, outside, solve),
            None => Tortuosity::along(axis, like, solve),
        }?;
        written.map(|()| figures)
    }
}

/// What a reader needs to repeat the figures.
fn rules(args: &TortuosityArgs, like: &Query) -> [(&'static str, Value); 11] {
    let costs = with_usual_moves(&args.costs);
    let connectivity = costs.connectivity.as_ref().map(value_name).unwrap_or_default();
    let size = like.spacing();
    let open: Vec<String> = args.volume.open.iter().map(OpenValues::to_string).collect();
    let outside = args.outside.iter().map(|outside| match outside {
        Outside::Values(values) => values.to_string(),
        Outside::Missing => "nan".into(),
    });
    [
        ("connectivity", connectivity.parse::<u8>().map_or(json!(connectivity), Value::from)),
        ("corner_cutting", json!(!costs.no_corner_cutting)),
        ("metric", json!(value_name(&costs.metric.unwrap_or(MetricName::Euclidean)))),
        ("spacing", json!(size.as_ref().map(|size| size.sizes()))),
        ("unit", json!(size.as_ref().and_then(|size| size.unit()))),
        ("weights", json!(costs.weights.as_deref().map(input::name))),
        ("image", json!(costs.image.as_deref().map(input::name))),
        ("contrast", json!(costs.image.is_some().then_some(costs.contrast))),
        ("open", json!(open)),
        ("outside", outside.collect()),
        ("version", json!(env!("CARGO_PKG_VERSION"))),
    ]
}

/// `file` is given if there are several.
fn json_lines(args: &TortuosityArgs, measured: &Measured, file: Option<&str>) -> Vec<String> {
    let line = |(axis, figures): &(usize, Tortuosity)| {
        let mut object = json!({
            "axis": axis,
            "porosity": figures.porosity,
            "percolating_porosity": figures.percolating_porosity,
            "tortuosity_min": figures.min,
            "tortuosity_mean": figures.mean,
            "tortuosity_std": figures.std,
        });
        rules(args, &measured.like).into_iter().for_each(|(key, rule)| object[key] = rule);
        object["profile"] = json!(figures.profile);
        file.into_iter().for_each(|file| object["file"] = json!(file));
        object.to_string()
    };
    measured.axes.iter().map(line).collect()
}

fn table_lines(measured: &Measured, file: Option<&str>) -> Vec<String> {
    let line = |(axis, figures): &(usize, Tortuosity)| {
        let Tortuosity { porosity, percolating_porosity, .. } = figures;
        let [least, mean, deviation] = [figures.min, figures.mean, figures.std]
            .map(|figure| figure.map_or("-".into(), |it| format!("{it:.5}")));
        let name = AXES[*axis];
        format!(
            "{axis} {name:15} {porosity:9.5} {percolating_porosity:12.5} {least:>16} {mean:>9} {deviation:>9}"
        )
    };
    let heading = file.map(terminal::escape_line).into_iter().chain([HEADING.into()]);
    heading.chain(measured.axes.iter().map(line)).chain(file.map(|_| String::new())).collect()
}

pub fn run(args: &TortuosityArgs) -> Result<(), Failure> {
    if let Some(fault) = args.usage_fault() {
        return Err(Failure::usage(fault));
    }
    let progress = Progress::default();
    let watched = progress.clone();
    let _ticker = Ticker::start(move || {
        let message = format!("searching: {} cells reached", indicatif::HumanCount(watched.cells_reached()));
        Some(Frame { message, share: None })
    });
    let input =
        InputArgs { from: Vec::new(), to: Vec::new(), coordinates: None, volume: args.volume.clone() };
    let mut measuring = Measuring {
        args,
        field_files: field_files(args)?,
        settings: Settings::load(&input, &with_usual_moves(&args.costs), false)?,
        solver: Solver::new(engine::open(&args.engine)?.0)
            .with_check(args.engine.check)
            .with_progress(&progress),
        progress,
    };
    for path in &args.files {
        let name = input::name(path);
        let measured = measuring.measure(path).map_err(at(&name))?;
        let file = (args.files.len() > 1).then_some(&*name);
        let lines = if args.json { json_lines(args, &measured, file) } else { table_lines(&measured, file) };
        terminal::aside(|| writeln!(io::stdout(), "{}", lines.join("\n")))?;
    }
    Ok(())
}
