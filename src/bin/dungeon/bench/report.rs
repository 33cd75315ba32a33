//! The benchmark's report, as Markdown that also reads well as it is, and as JSON.

use std::collections::BTreeSet;
use std::time::Duration;

use clap::ValueEnum;
use dungeon_bfs::{Adapter, AdapterKind};
use serde_json::{Value, json};

use super::comparison::{Comparison, Task};
use super::measure::Measurement;
use super::verdict::{Race, verdict};
use crate::args::{BenchArgs, EngineName};
use crate::devices;

const SOFTWARE: &str =
    "This adapter is software that runs on the processor, so the verdict means nothing for a GPU.";

const HEADINGS: [&str; 9] =
    ["grid", "reference", "CPU", "GPU", "search", "proof", "transfers", "CPU cells/s", "GPU cells/s"];

/// A figure is `None` where its engine was not run.
type Row = [Option<String>; HEADINGS.len()];

pub struct Report<'a> {
    pub args: &'a BenchArgs,
    pub adapter: Option<Adapter>,
    /// Opening the GPU and compiling its kernels.
    pub starting: Option<Duration>,
    pub comparisons: Vec<Comparison>,
    pub left_out: Vec<String>,
}

fn processor() -> String {
    let brand = sysinfo::System::new().ok().and_then(|mut system| {
        system.refresh_cpu_list(sysinfo::CpuRefreshKind::nothing());
        Some(system.cpus().first()?.brand().trim().to_owned()).filter(|brand| !brand.is_empty())
    });
    brand.unwrap_or_else(|| std::env::consts::ARCH.into())
}

fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, Into::into)
}

/// With at least two digits.
fn figure(number: f64) -> String {
    format!(
        "{number:.*}",
        if number > 0.0 { (1.0 - number.log10().floor()).clamp(0.0, 6.0) as usize } else { 0 }
    )
}

fn escape_markdown(text: &str) -> String {
    let escape = |it: char| if "\\`*_[]<>&|~$#!@".contains(it) { format!("\\{it}") } else { it.into() };
    crate::terminal::escape_line(text).chars().map(escape).collect()
}

/// Returns the workload's name, with the GPU's tuning.
fn format_name(comparison: &Comparison, on_gpu: Option<&Measurement>) -> String {
    let side = comparison.shape.sides()[0];
    let name = escape_markdown(&comparison.workload)
        .replace(&format!(" {side}x{side}x{side}"), &format!(" {side}³"));
    on_gpu
        .iter()
        .flat_map(|it| &it.tuning)
        .fold(name, |text, (name, value)| format!("{text}, {name}={value}"))
}

fn row(comparison: &Comparison, on_gpu: Option<&Measurement>) -> Row {
    let [reference, cpu] = [EngineName::Reference, EngineName::Cpu].map(|it| comparison.seconds(it));
    let gpu = on_gpu.map(|it| it.seconds().median + comparison.uploading_seconds);
    let proof = on_gpu.map(|it| it.certifying_seconds());
    let transfers = on_gpu.map(|it| it.downloading_seconds() + comparison.uploading_seconds);
    let search =
        gpu.zip(proof).zip(transfers).map(|((all, proof), transfers)| (all - proof - transfers).max(0.0));
    let milliseconds = |seconds: Option<f64>| Some(figure(1e3 * seconds?));
    let rate = |seconds: Option<f64>| {
        Some(figure(comparison.measurements[0].1.cells_reached()? as f64 / 1e6 / seconds?) + " M")
    };
    let name = format_name(comparison, on_gpu);
    let [reference_ms, cpu_ms, gpu_ms, search, proof, transfers] =
        [reference, cpu, gpu, search, proof, transfers].map(milliseconds);
    [Some(name), reference_ms, cpu_ms, gpu_ms, search, proof, transfers, rate(cpu), rate(gpu)]
}

/// Returns a table of the kernels, and the host's times.
fn format_profile(comparison: &Comparison, on_gpu: &Measurement) -> [Vec<String>; 3] {
    let to_row = |(name, count, seconds): (&str, u64, Option<f64>)| {
        let [total, each] = [1e3, 1e6 / count as f64].map(|factor| Some(figure(factor * seconds?)));
        [Some(name.into()), Some(count.to_string()), total, each]
    };
    let rows: Vec<_> = on_gpu.list_kernels().map(to_row).collect();
    let host_times =
        on_gpu.list_host_times().map(|(name, seconds)| format!("{} ms {name}", figure(1e3 * seconds)));
    [
        vec![format!("Profile of {}:", format_name(comparison, Some(on_gpu)))],
        table(["kernel", "dispatches", "device ms", "µs each"], &rows),
        vec![format!("The host spent {}.", host_times.join(", "))],
    ]
}

/// A column without any figure is left out.
fn table<const N: usize>(headings: [&str; N], rows: &[[Option<String>; N]]) -> Vec<String> {
    let mut lines = vec![Vec::new(); 2 + rows.len()];
    for (column, heading) in headings.into_iter().enumerate() {
        let widths = rows.iter().flat_map(|row| &row[column]).map(|cell| cell.chars().count());
        let Some(width) = widths.max().map(|widest| widest.max(heading.chars().count())) else { continue };
        let rule = "-".repeat(width - 1) + if column == 0 { "-" } else { ":" };
        let cells =
            [heading, &rule].into_iter().chain(rows.iter().map(|row| row[column].as_deref().unwrap_or("-")));
        for (line, cell) in lines.iter_mut().zip(cells) {
            line.push(if column == 0 { format!("{cell:<width$}") } else { format!("{cell:>width$}") });
        }
    }
    lines.iter().map(|cells| cells.join(" | ")).collect()
}

impl Report<'_> {
    pub fn to_markdown(&self) -> String {
        let mut rows = Vec::new();
        let mut profiles = Vec::new();
        for comparison in &self.comparisons {
            rows.push(row(comparison, comparison.on(EngineName::Gpu)));
            let on_gpu = || comparison.list_measurements(EngineName::Gpu);
            rows.extend(on_gpu().skip(1).map(|it| row(comparison, Some(it))));
            profiles
                .extend(on_gpu().filter(|_| self.args.profile).flat_map(|it| format_profile(comparison, it)));
        }
        let paragraphs =
            [vec![self.machine(), table(HEADINGS, &rows), self.notes()], profiles, vec![self.verdicts()]]
                .concat();
        let paragraphs = paragraphs.iter().filter(|lines| !lines.is_empty()).map(|lines| lines.join("\n"));
        paragraphs.collect::<Vec<_>>().join("\n\n")
    }

    fn machine(&self) -> Vec<String> {
        let [version, system] = devices::version_and_system();
        let mut lines = vec![format!(
            "- dungeon {version} on {system}; {}, {} core(s); seed {}",
            processor(),
            cores(),
            self.args.seed
        )];
        if let Some((adapter, starting)) = self.adapter.as_ref().zip(self.starting) {
            lines.push(format!("- {adapter}"));
            lines.push(format!(
                "- driver {}; start-up {} ms, paid once",
                devices::driver(adapter),
                starting.as_millis()
            ));
        }
        lines
    }

    fn notes(&self) -> Vec<String> {
        let work = if self.comparisons[0].search == Task::Flood {
            "a flood of every cell"
        } else {
            "the search for the exit"
        };
        let mut lines = vec![format!("Milliseconds for {work}, as the median of {} run(s).", self.args.runs)];
        let methods = |engine: EngineName| {
            let names: BTreeSet<String> =
                self.comparisons.iter().flat_map(|it| it.on(engine)).map(|it| it.method()).collect();
            (!names.is_empty())
                .then(|| format!("{} by {}", engine.name(), Vec::from_iter(names).join(" or ")))
        };
        if self.args.search.method.is_some() {
            lines.push(format!(
                "Methods: {}.",
                EngineName::value_variants().iter().copied().flat_map(methods).collect::<Vec<_>>().join(", ")
            ));
        }
        if !self.left_out.is_empty() {
            lines.push(format!("Left out to save time: {}.", self.left_out.join(", ")));
        }
        lines.push("All answers agree.".into());
        lines
    }

    /// For each kind of grid or each file, whether the GPU pays.
    fn verdicts(&self) -> Vec<String> {
        let mut series: Vec<(&str, Vec<Race>)> = Vec::new();
        for (comparison, race) in self.comparisons.iter().filter_map(|it| Some((it, Race::of(it)?))) {
            let name = if self.args.files.is_empty() { &comparison.kind } else { &comparison.workload };
            match series.iter_mut().find(|(other, _)| other == name) {
                Some((_, races)) => races.push(race),
                None => series.push((name, vec![race])),
            }
        }
        let starting = self.starting.unwrap_or_default().as_secs_f64();
        let is_software = self.adapter.as_ref().is_some_and(|adapter| adapter.kind == AdapterKind::Software);
        let caveat = (is_software && !series.is_empty()).then(|| SOFTWARE.into());
        caveat
            .into_iter()
            .chain(
                series.into_iter().map(|(name, races)| {
                    format!("- {}: {}", escape_markdown(name), verdict(races, starting))
                }),
            )
            .collect()
    }

    pub fn to_json(&self, first_engine: EngineName) -> Value {
        let [version, system] = devices::version_and_system();
        json!({
            "version": version,
            "system": system,
            "processor": processor(),
            "cores": cores(),
            "adapter": self.adapter.as_ref().map(devices::to_json),
            "driver": self.adapter.as_ref().map(|adapter| &adapter.driver),
            "seed": self.args.seed,
            "runs": self.args.runs,
            "starting_seconds": self.starting.map(|time| time.as_secs_f64()),
            "results": self.comparisons.iter().flat_map(|it| it.to_json(first_engine, self.args.profile)).collect::<Vec<_>>(),
        })
    }
}
