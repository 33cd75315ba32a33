//! `dungeon devices`.

use std::io::{self, Write};
use std::time::Duration;

use dungeon_bfs::{Adapter, Algorithm, Error, GpuError, TestFault, TestReport};
use indicatif::BinaryBytes;
use serde_json::{Value, json};

use crate::failure::{Failure, at};
use crate::terminal::{self, Frame, Ticker};

/// With the test case that is under way then, an adapter takes about half a minute.
const TEST_TIME: Duration = Duration::from_secs(25);

const HOW_TO_GET_ONE: &str = "\
No GPU adapter was found, so --gpu answers on the CPU. To get one:
  Linux    install your card's Vulkan driver: mesa-vulkan-drivers for AMD and Intel, NVIDIA's own for NVIDIA.
           Without a card, mesa-vulkan-drivers gives a slow software adapter.
  Windows  update the graphics driver; Vulkan or DirectX 12 is needed.
  macOS    Metal is built in, but a virtual machine may lack it.
If WGPU_BACKEND is set, only the backends that it names are tried.";

pub fn to_json(adapter: &Adapter) -> Value {
    json!({
        "name": adapter.name,
        "kind": adapter.kind.to_string(),
        "backend": adapter.backend,
        "driver": adapter.driver,
        "binding_limit": adapter.binding_limit,
        "buffer_limit": adapter.buffer_limit,
        "usable": adapter.is_usable,
        "default": adapter.is_default,
    })
}

pub fn run(as_json: bool) -> Result<(), Failure> {
    let adapters = Adapter::all();
    let mut out = io::stdout().lock();
    for adapter in &adapters {
        if as_json {
            writeln!(out, "{}", to_json(adapter))?;
            continue;
        }
        let remark = match (adapter.is_default, adapter.is_usable) {
            (true, _) => ", the default",
            (false, true) => "",
            (false, false) => ", which cannot run the kernels",
        };
        let [binding, buffer] = [adapter.binding_limit, adapter.buffer_limit].map(BinaryBytes);
        writeln!(
            out,
            "{adapter}{remark}\n  driver  {}\n  limits  {binding} a binding, {buffer} a buffer",
            adapter.driver
        )?;
    }
    if adapters.is_empty() && as_json {
        terminal::say(HOW_TO_GET_ONE);
    } else if adapters.is_empty() {
        writeln!(out, "{HOW_TO_GET_ONE}")?;
    } else if !adapters.iter().any(|adapter| adapter.is_default) {
        terminal::warn("there is no default: no adapter both runs the kernels and matches WGPU_ADAPTER_NAME");
    }
    Ok(())
}

/// The program's version and the system, which a report of a fault needs.
pub fn version_and_system() -> [String; 2] {
    let name = sysinfo::System::long_os_version().unwrap_or_else(|_| std::env::consts::OS.into());
    [env!("CARGO_PKG_VERSION").into(), format!("{name}, {}", std::env::consts::ARCH)]
}

pub fn test(seed: u64) -> Result<(), Failure> {
    let adapters: Vec<Adapter> = Adapter::all().into_iter().filter(|adapter| adapter.is_allowed).collect();
    if adapters.is_empty() {
        return Err(Error::Gpu(GpuError::NoAdapter("there is no usable GPU adapter to test".into())).into());
    }
    // The status is the verdict, so a closed output must not end the test.
    let print = |text: String| drop(terminal::aside(|| writeln!(io::stdout(), "{text}")));
    let [version, system] = version_and_system();
    print(format!("dungeon {version} on {system}"));
    let mut verdict = Ok(());
    for adapter in &adapters {
        print(format!("\n{adapter}\n  driver      {}", driver(adapter)));
        let ticker = Ticker::start(|| Some(Frame { message: "testing".into(), share: None }));
        let report = adapter.test(seed, TEST_TIME);
        drop(ticker);
        let result = report.map_err(at(adapter)).and_then(|report| {
            print(report_lines(&report));
            report.fault.map_or(Ok(()), |fault| Err(failure_of(adapter, fault)))
        });
        // The last failure is told when the run ends.
        if result.is_err()
            && let Err(Failure::Message(_, earlier)) = std::mem::replace(&mut verdict, result)
        {
            terminal::say(format_args!("error: {earlier}"));
        }
    }
    verdict
}

pub fn driver(adapter: &Adapter) -> &str {
    if adapter.driver.is_empty() { "not told" } else { &adapter.driver }
}

fn report_lines(report: &TestReport) -> String {
    let line = |&(algorithm, count): &(Algorithm, u64)| match &report.fault {
        None => format!("  {algorithm:11} passed: {count} answers agree with the reference"),
        Some(fault) if fault.algorithm == algorithm => format!("  {algorithm:11} FAILED: {}", fault.case),
        Some(_) => format!("  {algorithm:11} not finished: {count} answers agreed until then"),
    };
    report.right_answers.iter().map(line).collect::<Vec<_>>().join("\n")
}

fn failure_of(adapter: &Adapter, fault: TestFault) -> Failure {
    let Adapter { name, backend, .. } = adapter;
    let command = format!(
        "WGPU_BACKEND={backend} WGPU_ADAPTER_NAME={name:?} dungeon devices --test --seed {}",
        fault.seed
    );
    match at(format_args!("{adapter}, {}", fault.case))(fault.error) {
        Failure::Message(status, message) => {
            Failure::Message(status, format!("{message}\nTo repeat it: {command}"))
        }
        other => other,
    }
}
