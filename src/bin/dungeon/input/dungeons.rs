//! The dungeons of one input, with warnings of what is passed over in it.

use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;

use dungeon_bfs::{Error, Grid, Progress, Query, Reader};

use super::source::Bytes;
use crate::args::{VolumeArgs, is_stdin};
use crate::terminal;

/// How long a pipe that stays open after `0 0 0` is watched for more: long enough for a shell to start the
/// next program, and too short for a person to notice.
const WAIT_AFTER_END: Duration = Duration::from_millis(100);

pub struct Dungeons {
    /// `None` once it has ended.
    reader: Option<Box<Reader<Bytes>>>,
    /// A grid that has been read already.
    grid: Option<Grid>,
    name: String,
    /// Whether reading it may have to wait for another program, or for a person.
    may_wait: bool,
    has_begun: bool,
}

impl Dungeons {
    /// `sets_starts` says that they will come from elsewhere.
    pub fn open(
        path: &Path,
        volume: &VolumeArgs,
        sets_starts: bool,
        progress: &Progress,
    ) -> Result<Self, Error> {
        let reader = if is_stdin(path) { Reader::new(super::open_bytes(path)?) } else { Reader::open(path)? };
        let reader = super::configured(reader, volume).with_progress(progress);
        let reader = if sets_starts { reader.with_any_starts() } else { reader };
        Ok(Self { reader: Some(reader.into()), ..Self::of_grid(path, None) })
    }

    pub fn of_grid(path: &Path, grid: Option<Grid>) -> Self {
        Self {
            reader: None,
            grid,
            name: super::name(path),
            may_wait: is_stdin(path) || !path.is_file(),
            has_begun: false,
        }
    }

    /// See [`Reader::finish`].
    pub fn finish(&mut self) -> Result<(), Error> {
        self.reader.take().map_or(Ok(()), |mut reader| reader.finish())
    }

    fn end(&mut self) {
        let Some(mut reader) = self.reader.take() else { return };
        // The input proper is whole, so a fault after it does not count.
        let mut look = move || reader.has_dungeon_after_end().unwrap_or(false);
        let has_more = if self.may_wait {
            let (sender, receiver) = mpsc::channel();
            let looking = std::thread::Builder::new().spawn(move || sender.send(look()));
            looking.is_ok() && receiver.recv_timeout(WAIT_AFTER_END) == Ok(true)
        } else {
            look()
        };
        if has_more {
            terminal::warn(format_args!(
                "{}: the dungeons after `0 0 0` are not answered; remove that line, or name the files one by one",
                self.name
            ));
        }
    }
}

impl Iterator for Dungeons {
    type Item = Result<Query, Error>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let Some(reader) = self.reader.as_mut() else {
            return self.grid.take().map(|grid| Ok(Query::new(&grid)));
        };
        let next = reader.next();
        if !self.has_begun && reader.title_lines() > 0 && !matches!(next, Some(Err(_))) {
            terminal::warn(format_args!(
                "{}: skipped a title of {} line(s)",
                self.name,
                reader.title_lines()
            ));
        }
        self.has_begun = true;
        if next.is_none() {
            self.end();
        }
        next
    }
}
