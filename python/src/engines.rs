//! The process's engines. A long search runs on a thread of its own, so that the caller can heed Ctrl-C.

use std::collections::BTreeMap;
use std::ffi::CString;
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use dungeon_bfs::{Algorithm, Cpu, Device, Error, Fallback, GpuError, Progress, Reason, SharedGpu, Solver};
use pyo3::exceptions::{PyRuntimeError, PyRuntimeWarning, PyValueError};
use pyo3::prelude::*;

use crate::errors::raised;

const SIGNAL_CHECKS: Duration = Duration::from_millis(50);
/// Searching so many cells on the CPU is over before Ctrl-C could matter, and a thread would only slow it down.
pub const MOST_CELLS_OF_SHORT_WORK: u64 = 1 << 18;
const FORKED: &str =
    "the GPU was opened before this process was forked; start workers with the `spawn` method";

fn device_named(name: &Bound<PyAny>) -> PyResult<Device> {
    match name.extract::<String>().as_deref() {
        Ok("cpu") => Ok(Device::Cpu),
        Ok("gpu") => Ok(Device::Gpu),
        Ok("auto") => Ok(Device::Auto),
        _ => Err(PyValueError::new_err("no such device")),
    }
}

#[derive(Clone, Copy, FromPyObject)]
#[pyo3(from_item_all)]
pub struct Options {
    #[pyo3(from_py_with = device_named)]
    pub device: Device,
    threads: Option<NonZeroUsize>,
    pub check: bool,
}

impl Options {
    pub fn threads(self) -> NonZeroUsize {
        self.threads.unwrap_or(NonZeroUsize::MAX)
    }
}

#[derive(Default)]
struct Engines {
    process: u32,
    idle_cpus: Mutex<Vec<(NonZeroUsize, Cpu)>>,
    gpu: SharedGpu,
    has_asked_for_gpu: AtomicBool,
    /// The threads of searches that Ctrl-C has cancelled, and that may not have noticed yet.
    cancelled: Mutex<Vec<JoinHandle<bool>>>,
}

pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Engines {
    /// Python forks with the GIL held, as it is here, so no child finds this lock taken.
    fn of_this_process(_: Python) -> Arc<Self> {
        static ENGINES: Mutex<Option<Arc<Engines>>> = Mutex::new(None);
        let mut engines = locked(&ENGINES);
        let process = std::process::id();
        if let Some(inherited) = engines.take_if(|engines| engines.process != process) {
            let had_gpu = inherited.has_asked_for_gpu.load(SeqCst);
            // Their threads did not come along, so using or dropping them could wait for ever.
            std::mem::forget(inherited);
            let gpu =
                if had_gpu { Err(GpuError::NoAdapter(FORKED.into())).into() } else { SharedGpu::default() };
            *engines =
                Some(Arc::new(Self { process, gpu, has_asked_for_gpu: had_gpu.into(), ..Self::default() }));
        }
        engines.get_or_insert_with(|| Arc::new(Self { process, ..Self::default() })).clone()
    }

    /// The engine that the options ask for, with an idle CPU engine if there is one.
    fn take(&self, options: Options) -> Fallback {
        let threads = options.threads();
        let idle = locked(&self.idle_cpus).extract_if(.., |(own, _)| *own == threads).next();
        let cpu = idle.map_or_else(|| Cpu::with_threads(threads), |(_, cpu)| cpu);
        Fallback::on(options.device, cpu, self.gpu.clone())
    }
}

/// Python calls this as it exits. A driver that is unloaded under a running search may crash the process.
#[pyfunction]
pub fn wait_for_cancelled_searches(py: Python) {
    let threads = std::mem::take(&mut *locked(&Engines::of_this_process(py).cancelled));
    py.detach(|| threads.into_iter().for_each(|thread| drop(thread.join())));
}

/// How many answers each search has given.
pub type Methods = Arc<Mutex<BTreeMap<Algorithm, u64>>>;

/// Waits for a thread's result without the GIL. Ctrl-C cancels the thread's work, and ends the wait.
fn wait<T: Send>(py: Python, mut finished: Receiver<T>, progress: &Progress) -> PyResult<T> {
    loop {
        let waiting = &mut finished;
        match py.detach(move || waiting.recv_timeout(SIGNAL_CHECKS)) {
            Ok(result) => return Ok(result),
            Err(RecvTimeoutError::Timeout) => py.check_signals().inspect_err(|_| progress.cancel())?,
            Err(RecvTimeoutError::Disconnected) => {
                return Err(PyRuntimeError::new_err("the search failed on a fault of its own"));
            }
        }
    }
}

/// As [`run`], for work that borrows an array. After Ctrl-C it is waited for.
pub fn interruptible<T: Send>(
    py: Python,
    is_short: bool,
    work: impl FnOnce(&Progress) -> T + Send,
) -> PyResult<T> {
    let progress = &Progress::default();
    if is_short {
        return Ok(py.detach(|| work(progress)));
    }
    let (sender, finished) = mpsc::channel();
    thread::scope(|scope| {
        thread::Builder::new().spawn_scoped(scope, move || sender.send(work(progress)).is_ok())?;
        wait(py, finished, progress)
    })
}

/// The result of some searches, and why the CPU has stepped in.
type Outcome<T> = (Result<T, Error>, Vec<Reason>);

/// Returns a function that gives `work` a solver.
pub fn bind_solver<T, W: FnOnce(&mut Solver, &Progress) -> Result<T, Error> + Send>(
    py: Python,
    options: Options,
    methods: &Methods,
    work: W,
) -> impl FnOnce(&Progress) -> Outcome<T> + Send + use<T, W> {
    let engines = Engines::of_this_process(py);
    engines.has_asked_for_gpu.fetch_or(options.device != Device::Cpu, SeqCst);
    let methods = methods.clone();
    move |progress| {
        let engine = engines.take(options);
        let opened = engine.open();
        let mut solver = Solver::new(engine).with_check(options.check).with_progress(progress);
        let result = opened.and_then(|_| work(&mut solver, progress));
        for (&algorithm, count) in &solver.counts().methods {
            *locked(&methods).entry(algorithm).or_default() += count;
        }
        let reasons = std::iter::from_fn(|| solver.take_reason()).collect();
        locked(&engines.idle_cpus).push((options.threads(), solver.into_engine().into_cpu()));
        (result, reasons)
    }
}

/// Warns of each reason, and returns the result.
pub fn report_outcome<T>(py: Python, (result, reasons): Outcome<T>) -> PyResult<T> {
    for reason in reasons {
        let message = CString::new(format!("{reason}; answering on the CPU"))?;
        PyErr::warn(py, &py.get_type::<PyRuntimeWarning>(), &message, 2)?;
    }
    result.map_err(raised)
}

/// Runs `work` without the GIL, until it is done or Ctrl-C is pressed.
pub fn run<T: Send + 'static>(
    py: Python,
    is_short: bool,
    work: impl FnOnce(&Progress) -> T + Send + 'static,
) -> PyResult<T> {
    let progress = Progress::default();
    if is_short {
        return Ok(py.detach(|| work(&progress)));
    }
    let (sender, finished) = mpsc::channel();
    let reported = progress.clone();
    let thread = thread::Builder::new().spawn(move || sender.send(work(&reported)).is_ok())?;
    wait(py, finished, &progress).inspect_err(|_| {
        let engines = Engines::of_this_process(py);
        let mut cancelled = locked(&engines.cancelled);
        cancelled.retain(|thread| !thread.is_finished());
        cancelled.push(thread);
    })
}
