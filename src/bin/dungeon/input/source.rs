//! A file, a folder or a pipe, whose kind can be found out before it is read.

use std::fs::File;
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};

use dungeon_bfs::{Error, Reader};

use crate::args::is_stdin;

/// Every format shows within so many bytes, gzipped or not.
const OPENING_BYTES: u64 = 1 << 16;

pub type Bytes = Box<dyn Read + Send>;

pub struct Source {
    path: PathBuf,
    opening: Vec<u8>,
    /// What follows the opening of an input that cannot be opened a second time.
    rest: Option<Bytes>,
}

impl Source {
    pub fn open(path: &Path) -> Result<Self, Error> {
        let mut source = Self { path: path.into(), opening: Vec::new(), rest: None };
        if is_stdin(path) || !path.is_dir() {
            let mut input = super::open_bytes(path)?;
            input.by_ref().take(OPENING_BYTES).read_to_end(&mut source.opening)?;
            source.rest = (is_stdin(path) || !path.is_file()).then_some(input);
        }
        Ok(source)
    }

    /// Whether it is a folder or a robot's map, which the opening alone does not show.
    fn is_read_by_name(&self) -> bool {
        self.path.is_dir() || Reader::image_of(&self.path).is_some()
    }

    /// Whether it is a volume of a format that needs no `--raw`, or else text or unknown.
    pub fn has_format(&self) -> bool {
        let read = Reader::new(&self.opening[..]).into_mask();
        self.is_read_by_name() || !matches!(read, Err(Error::NoVolume | Error::UnknownFormat))
    }

    pub fn is_text(&self) -> bool {
        !self.is_read_by_name() && matches!(Reader::new(&self.opening[..]).into_mask(), Err(Error::NoVolume))
    }

    pub fn bytes(self) -> Result<Bytes, Error> {
        Ok(match self.rest {
            Some(rest) => Box::new(Cursor::new(self.opening).chain(rest)),
            None => Box::new(File::open(self.path)?),
        })
    }

    pub fn reader(self) -> Result<Reader<Bytes>, Error> {
        if self.rest.is_some() { self.bytes().map(Reader::new) } else { Reader::open(self.path) }
    }
}
