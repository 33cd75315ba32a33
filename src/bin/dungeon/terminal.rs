//! Standard error: messages, and a progress bar if it is a terminal.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

/// Bytes of standard output that are written at once: what a pipe holds on Linux.
pub const OUTPUT_BUFFER: usize = 1 << 16;

/// Often enough for the bar to look alive.
const TICK: Duration = Duration::from_millis(100);
/// Work that is over sooner needs no bar.
const SHOW_AFTER: Duration = Duration::from_millis(400);

/// The bar that is on the screen.
static SHOWN: Mutex<Option<ProgressBar>> = Mutex::new(None);

/// Runs `print` with the bar out of its way.
pub fn aside<T>(print: impl FnOnce() -> T) -> T {
    match &*SHOWN.lock().unwrap_or_else(PoisonError::into_inner) {
        Some(bar) => bar.suspend(print),
        None => print(),
    }
}

/// Writes with the bar out of its way.
pub struct Aside<W>(pub W);

impl<W: Write> Write for Aside<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        aside(|| self.0.write_all(bytes).and_then(|()| self.0.flush())).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// Escapes control characters, line breaks and overrides of the text's direction, which a file's name or unit may hold.
pub fn escape_line(text: impl Display) -> String {
    let escape = |character: char| {
        let is_layout = matches!(character, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
        if character.is_control() || is_layout {
            character.escape_default().to_string()
        } else {
            character.into()
        }
    };
    text.to_string().chars().map(escape).collect()
}

/// As [`escape_line`], for text of several lines.
pub fn printable(text: impl Display) -> String {
    text.to_string().split('\n').map(escape_line).collect::<Vec<_>>().join("\n")
}

/// Writes a line. If that fails, there is nowhere left to say so.
pub fn say(line: impl Display) {
    let _ = aside(|| io::stderr().write_all((printable(line) + "\n").as_bytes()));
}

pub fn warn(message: impl Display) {
    say(format_args!("warning: {}", escape_line(message)));
}

pub fn note(message: impl Display) {
    say(format_args!("note: {}", escape_line(message)));
}

/// What the bar shows.
pub struct Frame {
    pub message: String,
    /// The work done and the whole of it, if that is known.
    pub share: Option<(u64, u64)>,
}

/// Draws a bar until it is dropped.
pub struct Ticker(Option<(Sender<()>, JoinHandle<()>)>);

impl Ticker {
    /// `frame` gives `None` while there is nothing to wait for.
    pub fn start(mut frame: impl FnMut() -> Option<Frame> + Send + 'static) -> Self {
        if !io::stderr().is_terminal() {
            return Self(None);
        }
        let (stop, stopped) = mpsc::channel();
        let tick = move || {
            let mut busy_since = Instant::now();
            while stopped.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                let frame = frame();
                if frame.is_none() {
                    busy_since = Instant::now();
                }
                draw(frame.filter(|_| busy_since.elapsed() >= SHOW_AFTER));
            }
            draw(None);
        };
        Self(thread::Builder::new().spawn(tick).ok().map(|thread| (stop, thread)))
    }
}

impl Drop for Ticker {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.0.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}

fn draw(frame: Option<Frame>) {
    let mut shown = SHOWN.lock().unwrap_or_else(PoisonError::into_inner);
    let Some(Frame { message, share }) = frame else {
        if let Some(bar) = shown.take() {
            bar.finish_and_clear();
        }
        return;
    };
    let template = if share.is_some() {
        "{spinner} [{bar:24}] {percent:>3}% {wide_msg}"
    } else {
        "{spinner} {wide_msg}"
    };
    let bar = shown.get_or_insert_with(ProgressBar::no_length);
    bar.set_style(
        ProgressStyle::with_template(template).expect("the templates are valid").progress_chars("=> "),
    );
    let (done, whole) = share.unwrap_or((0, 1));
    bar.update(|state| {
        state.set_len(whole);
        state.set_pos(done);
    });
    bar.set_message(escape_line(message));
}
