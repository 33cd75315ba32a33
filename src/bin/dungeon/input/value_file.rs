//! The files of `--weights` and `--image`, either of which may also be the grid.

use std::path::Path;

use dungeon_bfs::{Error, Reader};

use super::source::{Bytes, Source};
use crate::args::VolumeArgs;
use crate::failure::{Failure, at};

/// `--raw` describes these files too, unless they have a format of their own.
pub fn read<V>(
    path: &Path,
    volume: &VolumeArgs,
    make: fn(Reader<Bytes>) -> Result<V, Error>,
) -> Result<V, Failure> {
    let read = || {
        let source = Source::open(path)?;
        let is_raw = volume.raw.is_some() && !source.has_format();
        let configure = if is_raw { super::configured } else { super::with_map_options };
        make(configure(source.reader()?, volume))
    };
    read().map_err(at(super::name(path)))
}
