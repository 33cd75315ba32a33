//! What the progress bar says during a run.

use std::cell::LazyCell;
use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use dungeon_bfs::{Grid, Progress, Rounded};
use indicatif::{BinaryBytes, HumanCount};

use crate::args::is_stdin;
use crate::terminal::{Frame, Ticker};

/// Nobody types so many bytes, so a pipe that has brought them is a file on its way.
const BULK_INPUT: u64 = 1 << 20;

#[derive(Clone)]
pub enum Stage {
    Reading,
    /// With the grid, if there is just one.
    Searching(Option<Grid>),
    Writing,
}

/// The open cells of `grid` are counted only here, and so only if a bar is drawn.
fn describe_search(grid: &Grid, progress: &Progress) -> Frame {
    let activity = if progress.is_checking() { "checking" } else { "searching" };
    let cells = progress.cells_reached();
    let cost = progress.cost();
    let place = if cost > 0.0 {
        format!("cost {}", Rounded(cost))
    } else {
        format!("minute {}", HumanCount(progress.minute()))
    };
    // The GPU's wavefronts count no cells.
    if cells == 0 {
        return Frame { message: format!("{activity}: {place}"), share: None };
    }
    // A search ends at the latest when it has reached every open cell.
    let share = Some((cells, grid.open_count()));
    Frame { message: format!("{activity}: {place}, {} cells reached", HumanCount(cells)), share }
}

pub struct Watch {
    stage: Arc<Mutex<Stage>>,
    _ticker: Ticker,
}

impl Watch {
    pub fn start(files: &[PathBuf], progress: &Progress) -> Self {
        let stage = Arc::new(Mutex::new(Stage::Reading));
        let shared = stage.clone();
        let files = files.to_vec();
        let progress = progress.clone();
        let is_piped = files.iter().any(|path| is_stdin(path));
        // Asked for once, and only on a terminal.
        let size = LazyCell::new(move || {
            files
                .iter()
                .map(|path| Some(path.metadata().ok()?.len()).filter(|&size| size > 0))
                .sum::<Option<u64>>()
        });
        let frame = move || {
            let bytes = progress.bytes_read();
            // Whoever is typing, or answering through a pipe, is not waiting for us.
            let is_quiet = is_piped && (io::stdin().is_terminal() || bytes < BULK_INPUT);
            let of_input = size.map(|size| (bytes, size));
            let stage = shared.lock().unwrap_or_else(PoisonError::into_inner).clone();
            Some(match stage {
                Stage::Reading if is_quiet => return None,
                Stage::Reading | Stage::Searching(None) => {
                    Frame { message: format!("reading: {}", BinaryBytes(bytes)), share: of_input }
                }
                Stage::Searching(Some(grid)) => describe_search(&grid, &progress),
                Stage::Writing => Frame { message: "writing".into(), share: None },
            })
        };
        Self { stage, _ticker: Ticker::start(frame) }
    }

    pub fn enter(&self, stage: Stage) {
        *self.stage.lock().unwrap_or_else(PoisonError::into_inner) = stage;
    }
}
