//! Tells the formats apart by their content, and hands each to its reader.

mod array;
mod census;
mod declared;
mod folder;
mod foreign;
mod mask;
mod npy;
mod open_values;
mod pgm;
mod pixels;
mod png;
mod projection;
mod raw;
mod robot_map;
mod stream;
mod text;
mod tiff;
mod value_type;
mod values;
mod volume;

use std::fmt;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};

pub use array::Array;
use declared::SideFiles;
use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};
use mask::{Mask, Openness};
pub use open_values::OpenValues;
use raw::Raw;
use robot_map::MapOptions;
use stream::Stream;
use text::{Scanner, TextFile, TextReader};
pub use value_type::ValueType;
use values::{ImageValues, Values};
use volume::{Role, Sink};

use crate::{Error, Grid, Image, Labels, Progress, Query, Shape, VoxelSize, Weights};

/// Reads judge text, a Moving AI map, a robot's map or a volume (NumPy's `.npy`, TIFF, PNG, PGM or bare values), gzipped or not, as it streams.
///
/// It yields a [`Query`] for each dungeon, with the text's `S` and `E` as start and exits; a volume is
/// one dungeon that has neither. Its values are those that the file means, after any scale and offset. One that is
/// missing (NaN, a no-data value, or masked) is rock. Nothing follows an error. It does its own buffering.
///
/// ```
/// use dungeon_bfs::{Cpu, Engine, Reader};
///
/// let text = "1 2 3\nS#E\n...\n\n1 1 3\nS#E\n\n0 0 0\n";
/// let mut cpu = Cpu::new();
/// let mut lines = Vec::new();
/// for query in Reader::new(text.as_bytes()) {
///     lines.push(cpu.solve(&query?)?.to_string());
/// }
/// assert_eq!(lines, ["Escaped in 4 minute(s).", "Trapped!"]);
/// # Ok::<(), dungeon_bfs::Error>(())
/// ```
pub struct Reader<R> {
    state: State<R>,
    /// The input's path, if it is a regular file and so can be opened again.
    path: Option<PathBuf>,
    /// The same as it was given. The files that belong to it lie beside this, even if it is a link.
    name: Option<PathBuf>,
    /// The same again, open, if the input is all of it.
    file: Option<File>,
    openness: Openness,
    raw: Option<Raw>,
    map_options: MapOptions,
    /// The order of an `.npy` array's axes, if it is not the header's.
    npy_axes: Option<[usize; 3]>,
    needs_start: bool,
    progress: Progress,
    /// Of the volume that has been read.
    voxel_size: Option<VoxelSize>,
    title_lines: usize,
    /// Whether the text is gzipped, and its checksum has yet to be seen.
    awaits_checksum: bool,
    has_dungeon_after_end: bool,
}

enum State<R> {
    Unread(R),
    Folder(PathBuf),
    /// With the next dungeon, if it has been read ahead.
    Text(Box<Text<R>>, Option<Query>),
    /// At the terminator. What follows it may have to be waited for, and so is read only on request.
    Ended(Box<Text<R>>),
    Finished,
}

type Text<R> = TextReader<DecodeReaderBytes<Stream<R>, Vec<u8>>>;

impl Reader<Box<dyn Read + Send>> {
    /// Reads a file, or a folder of TIFF or PNG slices. Unlike [`Reader::new`], it needs no temporary copy
    /// of a TIFF, and yields nothing from a gzipped file before it has seen the checksum.
    ///
    /// # Errors
    /// [`Error::Io`] if the file cannot be opened.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        if path.is_dir() {
            return Ok(Self::in_state(State::Folder(path.into())));
        }
        let mut input = File::open(path)?;
        let name = input.metadata()?.is_file().then(|| path.to_owned());
        let path = name.as_ref().and_then(|name| name.canonicalize().ok());
        let is_whole = name.is_some() && input.stream_position().is_ok_and(|at| at == 0);
        let file = is_whole.then(|| input.try_clone()).transpose()?;
        Ok(Self { path, name, file, ..Self::new(Box::new(input)) })
    }

    /// The picture that is read with this file, if that is a robot's map.
    #[doc(hidden)]
    pub fn image_of(path: &Path) -> Option<PathBuf> {
        robot_map::image_of(path)
    }
}

impl<R: Read> Reader<R> {
    /// Reads any stream. A TIFF cannot be read in order, so it is first copied to a temporary file.
    pub fn new(input: R) -> Self {
        Self::in_state(State::Unread(input))
    }

    fn in_state(state: State<R>) -> Self {
        Self {
            state,
            path: None,
            name: None,
            file: None,
            openness: Openness::Unknown,
            raw: None,
            map_options: MapOptions::default(),
            npy_axes: None,
            needs_start: true,
            progress: Progress::default(),
            voxel_size: None,
            title_lines: 0,
            has_dungeon_after_end: false,
            awaits_checksum: false,
        }
    }

    /// Says which stored values of a volume are open: those in any of the ranges. Only a boolean volume can do without.
    #[must_use]
    pub fn with_open_any(mut self, ranges: impl IntoIterator<Item = OpenValues>) -> Self {
        self.openness = Openness::AnyOf(ranges.into_iter().collect());
        self
    }

    /// Takes the input for bare values in C order.
    #[must_use]
    pub fn with_raw(mut self, shape: Shape, value_type: ValueType) -> Self {
        self.raw = Some(Raw { shape, value_type });
        self
    }

    /// Says whether the unknown cells of a robot's map are open. By default they are rock.
    #[must_use]
    pub fn with_unknown_open(mut self, is_open: bool) -> Self {
        self.map_options.opens_unknown = is_open;
        self
    }

    /// Calls `handler` with a note for the user where a file is read otherwise than it says: for the unknown cells of a
    /// robot's map that its `free_thresh` would make free.
    #[must_use]
    pub fn with_note_handler(mut self, handler: fn(&str)) -> Self {
        self.map_options.note_handler = Some(handler);
        self
    }

    /// The values of an `.npy` array come slowest along `axis`, and otherwise in C order.
    #[doc(hidden)]
    #[must_use]
    pub fn with_slowest_axis(mut self, axis: usize) -> Self {
        self.npy_axes = [[0, 1, 2], [1, 0, 2], [2, 0, 1]].get(axis).copied();
        self
    }

    /// Accepts text with no `S` or with several, for callers that set the starts themselves.
    #[must_use]
    pub fn with_any_starts(mut self) -> Self {
        self.needs_start = false;
        self
    }

    /// Counts the bytes read in `progress`.
    #[must_use]
    pub fn with_progress(mut self, progress: &Progress) -> Self {
        self.progress = progress.clone();
        self
    }

    /// Once all dungeons are read: whether another follows the `0 0 0`, as when two files are joined.
    /// It reads on, and so may wait for an input that is still open.
    ///
    /// # Errors
    /// [`Error::Io`].
    pub fn has_dungeon_after_end(&mut self) -> Result<bool, Error> {
        if let State::Ended(text) = &mut self.state {
            self.has_dungeon_after_end = text.finds_another_dungeon()?;
            self.state = State::Finished;
        }
        Ok(self.has_dungeon_after_end)
    }

    /// The lines before the first header that were skipped as a title.
    pub fn title_lines(&self) -> usize {
        self.title_lines
    }

    /// Stops reading. Call it before trusting dungeons that are not the input's last: a gzipped stream is
    /// read to its end, where its checksum stands.
    ///
    /// # Errors
    /// [`Error::Io`] if the gzip data is damaged.
    pub fn finish(&mut self) -> Result<(), Error> {
        match std::mem::replace(&mut self.state, State::Finished) {
            State::Text(mut text, _) if self.awaits_checksum => Ok(stream::drain(text.input())?),
            _ => Ok(()),
        }
    }

    /// Reads a volume as the grid that is open where the value is neither 0 nor missing.
    ///
    /// # Errors
    /// [`Error::NoVolume`] for text, [`Error::Format`] for a robot's map, and all that reading a volume can give.
    pub fn into_mask(mut self) -> Result<Grid, Error> {
        let mut mask = Mask::new(Openness::NotZero);
        self.read_volume(Role::Values, &mut mask)?;
        mask.finish(self.voxel_size)
    }

    /// Reads a volume's values as weights, with rock where one is missing. The free cells of a robot's map weigh 1, and
    /// the others are rock.
    ///
    /// # Errors
    /// As [`Reader::into_mask`] and [`Array::to_weights`], but a robot's map is refused only if it holds graded values.
    pub fn into_weights(mut self) -> Result<Weights, Error> {
        let mut values = Values::default();
        self.read_volume(Role::Weights, &mut values)?;
        values.into_weights(self.voxel_size)
    }

    /// Reads a volume's values as an image, with rock where one is missing.
    ///
    /// # Errors
    /// As [`Reader::into_mask`] and [`Array::to_image`].
    pub fn into_image(mut self) -> Result<Image, Error> {
        let mut values = ImageValues::default();
        self.read_volume(Role::Values, &mut values)?;
        values.into_image(self.voxel_size)
    }

    /// Reads a volume's values as labels, with 0 where one is missing.
    ///
    /// # Errors
    /// As [`Reader::into_mask`] and [`Array::to_labels`].
    pub fn into_labels(mut self) -> Result<Labels, Error> {
        let mut values = Values::default();
        self.read_volume(Role::Values, &mut values)?;
        values.into_labels(self.voxel_size)
    }

    /// Hands a volume to `sink`. Text is given back unread.
    fn read_volume(&mut self, role: Role, sink: &mut dyn Sink) -> Result<Option<Stream<R>>, Error> {
        let input = match std::mem::replace(&mut self.state, State::Finished) {
            State::Unread(input) => input,
            State::Folder(_) if self.raw.is_some() => {
                return Err(Error::Format("a folder has no bare values".into()));
            }
            State::Folder(path) => {
                self.voxel_size = folder::read(&path, &self.progress, sink)?;
                return Ok(None);
            }
            State::Text(..) | State::Ended(_) | State::Finished => {
                return Err(Error::Invalid("the input has been read already".into()));
            }
        };
        // Bare values may begin as gzip does; then the file's size tells.
        let size = self.path.as_ref().and_then(|path| path.metadata().ok()).map(|metadata| metadata.len());
        let may_be_gzip = self.raw.is_none_or(|raw| size != Some(raw.bytes()));
        let mut input = stream::open(input, may_be_gzip, &self.progress)?;
        let is_gzip = stream::is_gzip(&input);
        let magic = stream::opening(&input);
        let result = if let Some(raw) = self.raw {
            raw.read(&mut input, sink)
        } else if magic.starts_with(npy::MAGIC) {
            npy::read(&mut input, self.npy_axes, sink)
        } else if magic.starts_with(png::MAGIC) || pgm::variant(magic).is_some() || tiff::is_magic(magic) {
            self.read_picture(&mut input, sink).map(|size| self.voxel_size = size)
        } else {
            let text = self.refuse_binary(input)?;
            if !self.is_robot_map(stream::opening(&text)) {
                return Ok(Some(text));
            }
            self.voxel_size = Some(self.read_robot_map(is_gzip, role, sink)?);
            return Ok(None);
        };
        // Damage to the gzip data is the true cause of whatever else went wrong.
        if is_gzip && !matches!(result, Err(Error::Io(_))) {
            stream::drain(input)?;
        }
        result.map(|()| None)
    }

    fn read_picture(&self, input: &mut Stream<R>, sink: &mut dyn Sink) -> Result<Option<VoxelSize>, Error> {
        let side = self.name.as_deref().map_or(Ok(SideFiles::default()), SideFiles::of)?;
        let magic = stream::opening(input);
        let own = if !tiff::is_magic(magic) {
            side.ensure_values_are_plain()?;
            match pgm::variant(magic) {
                Some(variant) => pgm::read(input, variant, sink).map(|()| None),
                None => png::read(input, sink),
            }
        } else if let Some(path) = self.path.as_ref().filter(|_| !stream::is_gzip(input)) {
            tiff::read(&File::open(path)?, None, &side, &self.progress, sink)
        } else {
            let mut copy = tempfile::tempfile()?;
            io::copy(input, &mut copy)?;
            tiff::read(&copy, None, &side, &Progress::default(), sink)
        }?;
        Ok(side.size_beside(own))
    }

    /// Judge text may have such a line as its title, but then it names no picture.
    fn is_robot_map(&self, opening: &[u8]) -> bool {
        let Some(name) = &self.name else { return opening.starts_with(b"image:") };
        let is_yaml = name
            .extension()
            .is_some_and(|it| it.eq_ignore_ascii_case("yaml") || it.eq_ignore_ascii_case("yml"));
        is_yaml || robot_map::is_one(opening) && robot_map::image_of(name).is_some()
    }

    fn read_robot_map(&self, is_gzip: bool, role: Role, sink: &mut dyn Sink) -> Result<VoxelSize, Error> {
        match (self.name.as_deref().filter(|_| !is_gzip), &self.openness) {
            (None, _) => Err(Error::Format(
                "a robot's map has to be named as a plain file, as its image lies beside it".into(),
            )),
            (_, Openness::AnyOf(_)) => {
                Err(Error::Invalid("a robot's map says itself which values are open".into()))
            }
            (Some(name), _) => robot_map::read(name, role, self.map_options, sink),
        }
    }

    fn refuse_binary(&self, mut input: Stream<R>) -> Result<Stream<R>, Error> {
        // Text from a pipe may come slowly, and must not be waited for.
        if self.path.is_some() || foreign::is_binary(stream::opening(&input)) {
            stream::peek_further(&mut input, foreign::MARK_BYTES)?;
        }
        let opening = stream::opening(&input);
        let is_binary = foreign::is_binary(&opening[..opening.len().min(6)]);
        let starts_as_text = opening.first().is_some_and(u8::is_ascii_digit) && !is_binary;
        match foreign::refusal(opening).filter(|_| !starts_as_text) {
            Some(refusal) => Err(refusal),
            None if is_binary => Err(Error::UnknownFormat),
            None => Ok(input),
        }
    }

    fn read_first(&mut self) -> Result<Option<Query>, Error> {
        let mut mask = Mask::new(self.openness.clone());
        let Some(input) = self.read_volume(Role::Grid, &mut mask)? else {
            return Ok(Some(Query::new(&mask.finish(self.voxel_size.take())?)));
        };
        self.awaits_checksum = stream::is_gzip(&input);
        // A byte order mark is not ASCII.
        let is_plain = !self.awaits_checksum && stream::opening(&input).first().is_some_and(u8::is_ascii);
        let file = self.file.take().filter(|_| is_plain);
        let file = file.map(|file| TextFile { file: file.into(), progress: self.progress.clone() });
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input);
        self.read_text(Box::new(TextReader::new(Scanner::new(text, file), self.needs_start)))
    }

    #[inline]
    fn read_text(&mut self, mut text: Box<Text<R>>) -> Result<Option<Query>, Error> {
        let query = text.next_dungeon();
        self.title_lines = text.title_lines;
        let mut ahead = None;
        let mut has_ended = !matches!(query, Ok(Some(_)));
        // Nothing is yielded before the checksum if that is near, or can be had from the file.
        if self.awaits_checksum && !has_ended && text.may_end_here()? {
            ahead = text
                .next_dungeon()
                .map_err(|error| stream::drain(text.input()).map_or_else(Error::Io, |()| error))?;
            has_ended = ahead.is_none();
        }
        if self.awaits_checksum && has_ended && !matches!(query, Err(Error::Io(_))) {
            self.has_dungeon_after_end = query.is_ok() && text.finds_another_dungeon()?;
            stream::drain(text.input())?;
        } else if let Some(path) = self.path.as_ref().filter(|_| self.awaits_checksum && !has_ended) {
            stream::drain(stream::open(File::open(path)?, true, &Progress::default())?)?;
            self.awaits_checksum = false;
        }
        if !has_ended {
            self.state = State::Text(text, ahead);
        } else if query.is_ok() && !self.awaits_checksum {
            self.state = State::Ended(text);
        }
        query
    }
}

impl<R: Read> Iterator for Reader<R> {
    type Item = Result<Query, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        match &mut self.state {
            State::Unread(_) | State::Folder(_) => return self.read_first().transpose(),
            State::Text(_, ahead @ Some(_)) => return ahead.take().map(Ok),
            State::Text(_, None) => {}
            State::Ended(_) | State::Finished => return None,
        }
        let State::Text(text, _) = std::mem::replace(&mut self.state, State::Finished) else { return None };
        self.read_text(text).transpose()
    }
}

impl<R> fmt::Debug for Reader<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader").field("open", &self.openness).finish_non_exhaustive()
    }
}
