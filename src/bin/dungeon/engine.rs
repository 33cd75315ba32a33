//! The solver that the options ask for.

use dungeon_bfs::{Adapter, AdapterKind, Device, Fallback, Reason, SharedGpu};

use crate::args::EngineArgs;
use crate::failure::Failure;
use crate::terminal;

pub fn open(args: &EngineArgs) -> Result<(Fallback, Option<Adapter>), Failure> {
    let device = match (args.gpu, args.no_fallback) {
        (false, _) => Device::Cpu,
        (true, true) => Device::Gpu,
        (true, false) => Device::Auto,
    };
    let engine = Fallback::on(device, args.search.cpu(), SharedGpu::default());
    let adapter = engine.open()?;
    if let Some(Adapter { name, .. }) =
        adapter.as_ref().filter(|adapter| adapter.kind == AdapterKind::Software)
    {
        terminal::say(format_args!("note: {name} is a software adapter: the kernels run on the processor"));
    }
    Ok((engine, adapter))
}

/// Says why the CPU has stepped in, if it has.
#[inline]
pub fn tell(mut take_reason: impl FnMut() -> Option<Reason>) {
    while let Some(reason) = take_reason() {
        match reason {
            Reason::Pairs => terminal::say(format_args!("note: {reason}; answering on the CPU")),
            _ => terminal::warn(format_args!("{reason}; answering on the CPU")),
        }
    }
}
