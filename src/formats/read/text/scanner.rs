//! Characters and their positions, from a buffer of fixed size.

use std::fs::File;
use std::io::{self, Read};
use std::sync::Arc;

use super::pack::Packed;
use crate::Progress;
use crate::formats::read::stream::read_at;

/// Small enough to stay in a core's cache between the system's copy and the packer.
const BUFFER: usize = 128 << 10;
/// The first buffer, which spares a small input the page faults of the full one.
const FIRST_BUFFER: usize = 4 << 10;
/// Each byte lands at the same place in a cache line as it has in the file. AMD's Zen 3 copies up to
/// six times slower to an address that is a few bytes ahead of the source's.
const CACHE_LINE: usize = 64;

/// A line and a character in it, both counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Position {
    pub line: u64,
    pub column: u64,
}

impl Position {
    pub const FIRST: Self = Self { line: 1, column: 1 };

    /// The position after a text that begins here. `end` is where that text would end if it began at [`Self::FIRST`].
    pub fn after(self, end: Self) -> Self {
        let column = if end.line == 1 { self.column + end.column - 1 } else { end.column };
        Self { line: self.line + end.line - 1, column }
    }
}

/// A file whose bytes are the text as they are, so that it can be read from any offset.
#[derive(Clone)]
pub(in crate::formats::read) struct TextFile {
    pub file: Arc<File>,
    pub progress: Progress,
}

/// Reads UTF-8, and never waits for more input than the character asked for.
pub(in crate::formats::read) struct Scanner<R> {
    pub input: R,
    /// The same text as `input`. If it is given, it is read instead, which lets the scanner jump ahead.
    pub file: Option<TextFile>,
    buffer: Vec<u8>,
    /// `buffer[start..end]` is yet to be consumed.
    start: usize,
    end: usize,
    /// The offset in the text of the buffer's end.
    bytes_read: u64,
    ended: bool,
    /// A line feed that comes next belongs to the line end already counted.
    after_return: bool,
    /// The width of the character that `peek` last returned.
    peeked_bytes: usize,
    pub(super) position: Position,
}

impl<R: Read> Scanner<R> {
    pub fn new(input: R, file: Option<TextFile>) -> Self {
        Self {
            input,
            file,
            buffer: vec![0; FIRST_BUFFER],
            start: 0,
            end: 0,
            bytes_read: 0,
            ended: false,
            after_return: false,
            peeked_bytes: 0,
            position: Position::FIRST,
        }
    }

    /// The bytes consumed so far.
    pub fn offset(&self) -> u64 {
        self.bytes_read - self.buffered().len() as u64
    }

    /// Passes over so many bytes of the file. `end` counts their lines and columns, as for [`Position::after`].
    pub(super) fn jump(&mut self, bytes: u64, end: Position) {
        self.bytes_read = self.offset() + bytes;
        self.start = self.end;
        self.position = self.position.after(end);
    }

    /// The next character, with every kind of line end as `\n` and bad UTF-8 as U+FFFD.
    #[inline]
    pub fn peek(&mut self) -> io::Result<Option<char>> {
        match self.buffer[self.start..self.end].first() {
            Some(&byte) if byte.is_ascii() && byte != b'\r' && !self.after_return => {
                self.peeked_bytes = 1;
                Ok(Some(byte.into()))
            }
            _ => self.peek_slowly(),
        }
    }

    fn peek_slowly(&mut self) -> io::Result<Option<char>> {
        loop {
            let bytes = &self.buffer[self.start..self.end.min(self.start + char::MAX_LEN_UTF8)];
            if !bytes.is_empty() && std::mem::take(&mut self.after_return) && bytes[0] == b'\n' {
                self.start += 1;
                continue;
            }
            if let Some(first) = bytes.utf8_chunks().next().and_then(|chunk| chunk.valid().chars().next()) {
                self.peeked_bytes = first.len_utf8();
                return Ok(Some(if first == '\r' { '\n' } else { first }));
            }
            let is_cut_off = str::from_utf8(bytes).err().is_none_or(|error| error.error_len().is_none());
            if self.ended || !is_cut_off {
                self.peeked_bytes = 1;
                return Ok(bytes.first().map(|_| char::REPLACEMENT_CHARACTER));
            }
            self.refill()?;
        }
    }

    /// Consumes the character that `peek` just returned.
    #[inline]
    pub fn bump(&mut self) {
        let byte = self.buffer[self.start];
        self.start += self.peeked_bytes;
        self.after_return = byte == b'\r';
        self.position.column += 1;
        if byte == b'\n' || byte == b'\r' {
            self.position = Position { line: self.position.line + 1, column: 1 };
        }
    }

    /// Takes three short numbers with one space between them and a line end after them, if that is what the
    /// buffer holds next. A character must just have been peeked.
    #[inline]
    pub fn plain_header(&mut self) -> Option<[usize; 3]> {
        let text = self.buffered();
        let mut numbers = [0; 3];
        let mut length = 0;
        for (index, number) in numbers.iter_mut().enumerate() {
            let is_its_end = |byte: u8| if index < 2 { byte == b' ' } else { byte == b'\n' || byte == b'\r' };
            let rest = &text[length..];
            let digits = rest.iter().take(9).position(|byte| !byte.is_ascii_digit());
            let digits = digits.filter(|&end| end > 0 && is_its_end(rest[end]))?;
            *number = rest[..digits].iter().fold(0, |number, digit| 10 * number + usize::from(digit - b'0'));
            length += digits + 1;
        }
        self.start += length - 1;
        self.position.column += length as u64 - 1;
        Some(numbers)
    }

    pub fn buffered(&self) -> &[u8] {
        &self.buffer[self.start..self.end]
    }

    /// Consumes what was packed of [`Self::buffered`]. Returns whether that is anything.
    pub(super) fn skip(&mut self, packed: Packed) -> bool {
        self.start += packed.bytes;
        if packed.line_ends > 0 {
            self.position = Position { line: self.position.line + packed.line_ends, column: 1 };
        }
        self.position.column += (packed.bytes - packed.line_start) as u64;
        packed.bytes > 0
    }

    fn refill(&mut self) -> io::Result<()> {
        if self.end == self.buffer.len() {
            self.buffer.resize(BUFFER, 0);
        }
        let kept = self.end - self.start;
        let start = (self.offset() as usize).wrapping_sub(self.buffer.as_ptr().addr()) % CACHE_LINE;
        self.buffer.copy_within(self.start..self.end, start);
        self.start = start;
        self.end = start + kept;
        let room = &mut self.buffer[self.end..];
        let read = match &self.file {
            Some(TextFile { file, progress }) => {
                read_at(file, self.bytes_read, room).inspect(|&count| progress.add_bytes(count))
            }
            None => self.input.read(room),
        };
        match read {
            Ok(count) => {
                self.end += count;
                self.ended = count == 0;
                self.bytes_read += count as u64;
            }
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
        Ok(())
    }
}
