//! Lets a signal wait until a half-written file has been removed, or a child process ended.

use std::ffi::c_int;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, LazyLock};

use signal_hook::{consts, flag, low_level};

#[cfg(unix)]
const ENDING: &[c_int] = &[
    consts::SIGINT,
    consts::SIGTERM,
    consts::SIGHUP,
    consts::SIGQUIT,
    consts::SIGXCPU,
    consts::SIGALRM,
    consts::SIGUSR1,
    consts::SIGUSR2,
];
#[cfg(not(unix))]
const ENDING: &[c_int] = &[consts::SIGINT, consts::SIGTERM];

struct Signals {
    /// While it is set, a signal ends the process at once.
    is_idle: Arc<AtomicBool>,
    /// The signal that came meanwhile, or 0.
    pending: Arc<AtomicUsize>,
}

/// A signal that cannot be caught just ends the process.
static SIGNALS: LazyLock<Signals> = LazyLock::new(|| {
    let signals = Signals { is_idle: Arc::new(true.into()), pending: Arc::default() };
    for &signal in ENDING.iter().filter(|&&signal| !may_be_ignored(signal)) {
        let _ = flag::register_conditional_default(signal, signals.is_idle.clone())
            .and_then(|_| flag::register_usize(signal, signals.pending.clone(), signal as usize));
    }
    signals
});

/// Lets a write past the limit on a file's size fail like any other, where it would end the process.
pub fn catch_file_size_limit() {
    #[cfg(unix)]
    let _ = flag::register(consts::SIGXFSZ, Arc::default());
}

/// A signal that the process was told to ignore must stay without effect, so it is not caught. Only Linux tells which
/// those are. Elsewhere it may be the hang-up, for `nohup`.
fn may_be_ignored(signal: c_int) -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask =
        status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    mask.map_or(low_level::signal_name(signal) == Some("SIGHUP"), |mask| mask >> (signal - 1) & 1 == 1)
}

/// Runs `work`, and only then lets a signal that came meanwhile end the process.
pub fn deferred<T>(work: impl FnOnce() -> T) -> T {
    SIGNALS.is_idle.store(false, SeqCst);
    let result = work();
    SIGNALS.is_idle.store(true, SeqCst);
    if let signal @ 1.. = SIGNALS.pending.load(SeqCst) {
        let _ = low_level::emulate_default_handler(signal as c_int);
    }
    result
}

pub fn is_pending() -> bool {
    SIGNALS.pending.load(SeqCst) != 0
}

/// Fails as soon as a signal is waiting.
pub struct Interruptible<W>(pub W);

impl<W: Write> Write for Interruptible<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if !is_pending() { self.0.write(bytes) } else { Err(io::Error::other("interrupted by a signal")) }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
