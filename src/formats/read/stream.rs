//! The input's bytes: counted, unpacked if they are gzipped, and with a look at how they begin.

use std::fs::File;
use std::io::{self, Chain, Cursor, Read};

use flate2::read::MultiGzDecoder;

use crate::Progress;

/// Enough to know each format that is read, and no more than the shortest judge text, so that typing never waits.
const MAGIC_BYTES: u64 = 6;
const GZIP: &[u8] = b"\x1F\x8B";

pub(super) type Peeked<R> = Chain<Cursor<Vec<u8>>, R>;
pub(super) type Stream<R> = Peeked<Unpacked<R>>;

pub(super) struct Counted<R>(pub R, pub Progress);

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&count| self.1.add_bytes(count))
    }
}

pub(super) enum Unpacked<R> {
    Plain(Peeked<Counted<R>>),
    Gzip(Box<MultiGzDecoder<Peeked<Counted<R>>>>),
}

impl<R: Read> Read for Unpacked<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::Plain(input) => input.read(buffer),
            Self::Gzip(input) => input.read(buffer).map_err(|error| match error.kind() {
                io::ErrorKind::UnexpectedEof | io::ErrorKind::InvalidInput | io::ErrorKind::InvalidData => {
                    io::Error::new(
                        io::ErrorKind::InvalidData,
                        format!("the gzip data is cut off or damaged ({error})"),
                    )
                }
                _ => error,
            }),
        }
    }
}

fn peek<R: Read>(mut input: R) -> io::Result<Peeked<R>> {
    let mut magic = Vec::new();
    input.by_ref().take(MAGIC_BYTES).read_to_end(&mut magic)?;
    Ok(Cursor::new(magic).chain(input))
}

/// The first bytes of a stream that has not been read from.
pub(super) fn opening<R>(input: &Peeked<R>) -> &[u8] {
    input.get_ref().0.get_ref()
}

/// Lengthens the [`opening`] to `bytes`, if the stream has them.
pub(super) fn peek_further<R: Read>(input: &mut Peeked<R>, bytes: u64) -> io::Result<()> {
    let (opening, rest) = input.get_mut();
    rest.take(bytes - MAGIC_BYTES).read_to_end(opening.get_mut()).map(drop)
}

pub(super) fn open<R: Read>(input: R, may_be_gzip: bool, progress: &Progress) -> io::Result<Stream<R>> {
    let input = peek(Counted(input, progress.clone()))?;
    peek(match may_be_gzip && opening(&input).starts_with(GZIP) {
        true => Unpacked::Gzip(Box::new(MultiGzDecoder::new(input))),
        false => Unpacked::Plain(input),
    })
}

pub(super) fn is_gzip<R>(input: &Stream<R>) -> bool {
    matches!(input.get_ref().1, Unpacked::Gzip(_))
}

/// Reads to the end, where gzip's checksum stands.
pub(super) fn drain(mut input: impl Read) -> io::Result<()> {
    io::copy(&mut input, &mut io::sink()).map(drop)
}

/// Several threads may call this on one file.
pub(super) fn read_at(file: &File, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
    #[cfg(unix)]
    return std::os::unix::fs::FileExt::read_at(file, buffer, offset);
    #[cfg(windows)]
    return std::os::windows::fs::FileExt::seek_read(file, buffer, offset);
}
