//! Opens the files named on the command line, and applies the options that shape a query.

mod body;
mod dungeons;
mod list;
mod pairs;
mod places;
mod points;
mod settings;
mod source;
mod value_file;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

pub use body::Body;
use dungeon_bfs::{Error, Reader};
pub use dungeons::Dungeons;
pub use pairs::Pairs;
pub use points::Written;
pub use settings::{Settings, costs_without_weights, sizes_text};
use source::Source;

use crate::args::{UnknownName, VolumeArgs, is_stdin};
use crate::terminal;

/// What messages call the input.
pub fn name(path: &Path) -> String {
    if is_stdin(path) { "standard input".into() } else { path.display().to_string() }
}

/// Opens the file, or standard input for `-`.
pub fn open_bytes(path: &Path) -> Result<source::Bytes, Error> {
    Ok(if is_stdin(path) { Box::new(io::stdin()) } else { Box::new(File::open(path)?) })
}

fn with_map_options<R: Read>(reader: Reader<R>, volume: &VolumeArgs) -> Reader<R> {
    reader
        .with_unknown_open(volume.unknown == UnknownName::Open)
        .with_note_handler(|note| terminal::note(note))
}

fn configured<R: Read>(reader: Reader<R>, volume: &VolumeArgs) -> Reader<R> {
    let mut reader = with_map_options(reader, volume);
    if !volume.open.is_empty() {
        reader = reader.with_open_any(volume.open.iter().copied());
    }
    match volume.raw {
        Some(shape) => reader.with_raw(shape, volume.dtype),
        None => reader,
    }
}
