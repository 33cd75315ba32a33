//! Answers and statistics, as text and as JSON.

use std::io::{self, Write};
use std::time::Duration;

use dungeon_bfs::{Adapter, Answer, Cell, Flood, Measure, Query, Rounded, Route, Solver, VoxelSize};
use serde_json::{Value, json};

use super::batch::Origin;
use crate::args::{Radius, SolveArgs};
use crate::failure::Failure;
use crate::{devices, terminal};

/// The judge's line, or for a field that has no exit, how far it reaches.
pub fn headline(query: &Query, answer: &Answer) -> String {
    match answer.flood().filter(|_| query.exits().next().is_none()) {
        Some(flood) => format!(
            "Reached {} cell(s), the farthest {}.",
            flood.reached,
            answer.measure().phrase(flood.farthest)
        ),
        None => answer.to_string(),
    }
}

/// Minutes are whole numbers in JSON.
pub fn number(measure: Measure, distance: f64) -> Value {
    if measure == Measure::Minutes { json!(distance as u64) } else { json!(distance) }
}

/// The cells at which the answer begins and ends. Without a route, that is known only of a lone start or exit.
fn ends(query: &Query, answer: &Answer) -> [Option<Cell>; 2] {
    let only = |cells: &mut dyn Iterator<Item = Cell>| cells.next().filter(|_| cells.next().is_none());
    match answer.route() {
        Some(route) => [Some(route.start()), Some(route.exit())],
        None => [only(&mut query.starts()), only(&mut query.exits())],
    }
}

/// The radius to report. If nothing gets through, there is no widest one.
fn radius(args: &SolveArgs, query: &Query, answer: &Answer) -> Option<f64> {
    query.radius().filter(|_| args.body.radius != Some(Radius::Widest) || answer.distance().is_some())
}

pub fn write_answer(
    out: &mut impl Write,
    args: &SolveArgs,
    origin: &Origin,
    query: &Query,
    answer: &Answer,
) -> Result<(), Failure> {
    if args.json {
        return write_json(out, args, origin, query, answer);
    }
    // Most answers need no string of their own.
    if answer.flood().is_some() {
        writeln!(out, "{}", headline(query, answer))
    } else {
        writeln!(out, "{answer}")
    }?;
    match radius(args, query, answer).filter(|_| args.body.radius == Some(Radius::Widest)) {
        Some(f64::INFINITY) => writeln!(out, "A body of any radius gets through, as there is no rock.")?,
        Some(radius) => {
            let unit = query
                .radius_unit()
                .map(|unit| format!(" {}", terminal::escape_line(unit)))
                .unwrap_or_default();
            writeln!(out, "The widest body that gets through has a radius of {}{unit}.", Rounded(radius))?;
        }
        None => {}
    }
    if let Some(route) = answer.route().filter(|_| args.route) {
        writeln!(out, "Route from {} to {}: {route}", route.start(), route.exit())?;
    } else if args.body.snap.is_some() {
        let named = ["begins", "ends"].into_iter().zip(ends(query, answer));
        let known: Vec<String> =
            named.filter_map(|(verb, cell)| Some(format!("{verb} at {}", cell?))).collect();
        if !known.is_empty() {
            terminal::note(format_args!("{origin} {}", known.join(" and ")));
        }
    }
    Ok(())
}

fn write_json(
    out: &mut impl Write,
    args: &SolveArgs,
    origin: &Origin,
    query: &Query,
    answer: &Answer,
) -> Result<(), Failure> {
    let route = answer.route().filter(|_| args.route);
    let measure = answer.measure();
    let mut object = json!({ "dungeon": origin.dungeon, "shape": query.grid().shape().sides() });
    object[if measure == Measure::Cost { "cost" } else { "minutes" }] =
        json!(answer.distance().map(|distance| number(measure, distance)));
    object["engine"] = json!(answer.engine().to_string());
    object["method"] = json!(answer.algorithm().to_string());
    object["outcome"] = json!(answer.outcome().to_string());
    if let Some(size) = query.spacing() {
        object["spacing"] = json!(size.sizes());
        object["unit"] = json!(size.unit());
    }
    if args.body.radius.is_some() {
        // JSON has no number for infinity.
        let to_json = |radius: f64| if radius.is_finite() { json!(radius) } else { json!("infinity") };
        object["radius"] = json!(radius(args, query, answer).map(to_json));
        object["unit"] = json!(query.radius_unit());
    }
    add_origin(&mut object, args, origin);
    if args.route || args.body.snap.is_some() {
        let is_known = route.is_some() || args.body.snap.is_some();
        let [start, exit] = ends(query, answer).map(|cell| cell.filter(|_| is_known).map(Cell::coordinates));
        object["start"] = json!(start);
        object["exit"] = json!(exit);
    }
    if let Some(Flood { reached, farthest, .. }) = answer.flood() {
        object["reached"] = json!(reached);
        object["farthest"] = number(measure, farthest);
        object["farthest_cell"] = json!(answer.farthest_cell()?.map(Cell::coordinates));
    }
    // A route can be as big as its grid, so it is not built up as a string. Its letters need no escaping.
    let text = object.to_string();
    let unclosed = &text[..text.len() - 1];
    match route {
        Some(route) => {
            write!(out, "{unclosed},\"route\":\"{route}\",\"waypoints\":[[{}]", route.start())?;
            route.waypoints().skip(1).try_for_each(|cell| write!(out, ",[{cell}]"))?;
            write!(out, "]")
        }
        None if args.route => write!(out, "{unclosed},\"route\":null,\"waypoints\":null"),
        None => write!(out, "{unclosed}"),
    }?;
    if let Some(size) = origin.size_of_points.as_deref().filter(|_| args.route) {
        write_points(out, route, size)?;
    }
    Ok(writeln!(out, "}}")?)
}

/// The waypoints' centres as `[x, y, z]`, or null if there is no route or the file leaves its points in doubt.
fn write_points(out: &mut impl Write, route: Option<&Route>, size: &VoxelSize) -> io::Result<()> {
    let Some(route) = route.filter(|route| size.centre_of(route.start()).is_ok()) else {
        return write!(out, ",\"points\":null");
    };
    for (index, [z, y, x]) in route.waypoints().flat_map(|cell| size.centre_of(cell)).enumerate() {
        write!(out, "{}{}", if index == 0 { ",\"points\":[" } else { "," }, json!([x, y, z]))?;
    }
    write!(out, "]")
}

fn add_origin(object: &mut Value, args: &SolveArgs, origin: &Origin) {
    if args.files.len() > 1 {
        object["file"] = json!(&*origin.file);
    }
    if let Some(number) = origin.query {
        object["query"] = json!(number);
    }
}

/// The line that takes the place of an answer under `--keep-going`.
pub fn write_refusal(
    out: &mut impl Write,
    args: &SolveArgs,
    origin: &Origin,
    message: &str,
) -> io::Result<()> {
    if !args.json {
        return writeln!(out, "Refused: {}", terminal::escape_line(message));
    }
    let mut object = json!({ "dungeon": origin.dungeon, "error": message });
    add_origin(&mut object, args, origin);
    writeln!(out, "{object}")
}

/// What `--stats` tells of a whole run.
#[derive(Default)]
pub struct Totals {
    pub answers: u64,
    pub refusals: u64,
    pub reading: Duration,
    pub writing: Duration,
    pub flood: Option<(Flood, Measure)>,
}

impl Totals {
    pub fn describe(&self, solver: &Solver, adapter: Option<&Adapter>, as_json: bool) -> String {
        let stats = solver.stats();
        let answered = solver.counts();
        let times = [
            ("starting", stats.starting),
            ("reading", self.reading),
            ("uploading", stats.uploading),
            ("searching", stats.searching),
            ("certifying", stats.certifying),
            ("downloading", stats.downloading),
            ("checking", answered.checking),
            ("writing", self.writing),
        ];
        let counts = [
            ("answers", self.answers),
            ("checked", answered.checked),
            ("wavefronts", stats.wavefronts),
            ("cells_touched", stats.cells_touched),
            ("dispatches", stats.dispatches),
            ("submissions", stats.submissions),
            ("uploads", stats.uploads),
        ];
        let mut counts = counts.map(|(name, count)| (name, json!(count))).to_vec();
        counts.extend(self.flood.iter().flat_map(|&(flood, measure)| {
            [("reached", json!(flood.reached)), ("farthest", number(measure, flood.farthest))]
        }));
        if as_json {
            let mut object = json!({ "adapter": adapter.map(devices::to_json) });
            times
                .iter()
                .for_each(|(name, time)| object[format!("{name}_seconds")] = json!(time.as_secs_f64()));
            counts.iter().for_each(|(name, count)| object[name] = json!(count));
            object["methods"] =
                answered.methods.iter().map(|(method, &count)| (method.to_string(), count)).collect();
            return object.to_string();
        }
        let mut lines =
            vec![format!("{:13} {}", "adapter", adapter.map_or("none".into(), Adapter::to_string))];
        lines.extend(times.map(|(name, time)| format!("{name:13} {:.3} ms", 1000.0 * time.as_secs_f64())));
        lines.extend(counts.iter().map(|(name, count)| format!("{name:13} {count}")));
        let methods: Vec<String> =
            answered.methods.iter().map(|(method, count)| format!("{count} by {method}")).collect();
        lines.push(format!("{:13} {}", "methods", methods.join(", ")));
        lines.join("\n")
    }
}
