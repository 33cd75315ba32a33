//! The file's structure: a chain of directories, each a list of tags.
//!
//! The `tiff` crate opens only files whose first page it could also decode, which leaves out ordinary
//! ones that rely on a default.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;

use super::{cut_off, damaged};
use crate::formats::read::stream::read_at;
use crate::grid::voxel_size::StoredTag;
use crate::{Error, Progress};

const DOUBLE: u16 = 12;

pub(in crate::formats::read) fn is_magic(opening: &[u8]) -> bool {
    matches!(opening, [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..])
}

pub(super) struct TiffFile<'a> {
    file: &'a File,
    progress: &'a Progress,
    pub length: u64,
    pub is_big_endian: bool,
    /// Of an offset or a count: 4, or 8 in BigTIFF.
    field_bytes: usize,
}

/// A range of the file. Several can be read by turns.
pub(super) struct Section<'a> {
    file: &'a TiffFile<'a>,
    left: Range<u64>,
    /// Whether the bits of each byte are reversed as it is read.
    is_reversed: bool,
}

impl Read for Section<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = (self.left.end - self.left.start).min(buffer.len() as u64) as usize;
        let count = read_at(self.file.file, self.left.start, &mut buffer[..wanted])?;
        if self.is_reversed {
            buffer[..count].iter_mut().for_each(|byte| *byte = byte.reverse_bits());
        }
        self.left.start += count as u64;
        self.file.progress.add_bytes(count);
        Ok(count)
    }
}

struct Entry {
    tag: u16,
    field_type: u16,
    count: u64,
    /// The values if they fit, or else their offset.
    field: Vec<u8>,
}

pub(super) struct Directory<'a> {
    file: &'a TiffFile<'a>,
    pub offset: u64,
    entries: Vec<Entry>,
}

impl<'a> TiffFile<'a> {
    pub fn open(file: &'a File, progress: &'a Progress) -> Result<Self, Error> {
        let mut tiff =
            Self { file, progress, length: file.metadata()?.len(), is_big_endian: false, field_bytes: 4 };
        let magic = tiff.bytes(0, 4)?;
        tiff.is_big_endian = magic[0] == b'M';
        tiff.field_bytes = if magic.contains(&43) { 8 } else { 4 };
        Ok(tiff)
    }

    pub fn section(&'a self, offset: u64, bytes: u64, is_reversed: bool) -> Result<Section<'a>, Error> {
        let end = offset.checked_add(bytes).filter(|&end| end <= self.length).ok_or_else(cut_off)?;
        Ok(Section { file: self, left: offset..end, is_reversed })
    }

    fn bytes(&self, offset: u64, count: u64) -> Result<Vec<u8>, Error> {
        let mut section = self.section(offset, count, false)?;
        let mut bytes = crate::memory::filled(count as usize, 0)?;
        section.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    pub fn decode(&self, bytes: &[u8]) -> u64 {
        let append = |number: u64, &byte: &u8| number << 8 | u64::from(byte);
        if self.is_big_endian { bytes.iter().fold(0, append) } else { bytes.iter().rev().fold(0, append) }
    }

    /// Calls `visit` with each directory of the main chain.
    pub fn for_each_directory(
        &'a self,
        mut visit: impl FnMut(Directory<'a>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let field = self.field_bytes;
        let count_bytes = if field == 8 { 8 } else { 2 };
        let entry_bytes = 4 + 2 * field;
        let mut seen = HashSet::new();
        let mut offset = self.decode(&self.bytes(field as u64, field as u64)?);
        while offset != 0 {
            let count = self.decode(&self.bytes(offset, count_bytes)?);
            if !seen.insert(offset) || count > u16::MAX.into() {
                return Err(damaged("its chain of pages is broken"));
            }
            let bytes = self.bytes(offset + count_bytes, count * entry_bytes as u64 + field as u64)?;
            let (entries, next) = bytes.split_at(bytes.len() - field);
            let entry = |bytes: &[u8]| Entry {
                tag: self.decode(&bytes[..2]) as u16,
                field_type: self.decode(&bytes[2..4]) as u16,
                count: self.decode(&bytes[4..4 + field]),
                field: bytes[4 + field..].into(),
            };
            visit(Directory {
                file: self,
                offset,
                entries: entries.chunks(entry_bytes).map(entry).collect(),
            })?;
            offset = self.decode(next);
        }
        Ok(())
    }
}

impl Directory<'_> {
    fn entry(&self, tag: u16) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.tag == tag)
    }

    /// How many values the tag has.
    pub fn count(&self, tag: u16) -> u64 {
        self.entry(tag).map_or(0, |entry| entry.count)
    }

    /// Where the values of a tag stand that has too many for its entry.
    pub fn offset_of(&self, tag: u16) -> Option<u64> {
        self.entry(tag).map(|entry| self.file.decode(&entry.field))
    }

    fn stored(&self, entry: &Entry, value_bytes: usize) -> Result<Vec<u8>, Error> {
        let bytes = entry.count.saturating_mul(value_bytes as u64);
        match entry.field.get(..bytes as usize) {
            Some(within) => Ok(within.into()),
            None => self.file.bytes(self.file.decode(&entry.field), bytes),
        }
    }

    /// The values of a tag of whole numbers; none if it is left out.
    pub fn numbers(&self, tag: u16) -> Result<Vec<u64>, Error> {
        let Some(entry) = self.entry(tag) else { return Ok(Vec::new()) };
        let value_bytes = match entry.field_type {
            1 | 6 => 1,
            3 | 8 => 2,
            4 | 9 | 13 => 4,
            16..=18 => 8,
            _ => return Err(damaged(format_args!("tag {tag} holds no whole numbers"))),
        };
        let stored = self.stored(entry, value_bytes)?;
        let mut numbers = Vec::new();
        crate::memory::reserve(&mut numbers, stored.len() / value_bytes)?;
        numbers.extend(stored.chunks(value_bytes).map(|bytes| self.file.decode(bytes)));
        Ok(numbers)
    }

    pub fn number(&self, tag: u16, default: u64) -> Result<u64, Error> {
        Ok(self.numbers(tag)?.first().copied().unwrap_or(default))
    }

    /// A tag of text, 16-bit integers or 64-bit floats, to be written again.
    pub fn stored_tag(&self, tag: u16) -> Result<Option<StoredTag>, Error> {
        let Some(entry) = self.entry(tag) else { return Ok(None) };
        let value_bytes = match entry.field_type {
            2 => 1,
            3 => 2,
            DOUBLE => 8,
            _ => return Ok(None),
        };
        let mut bytes = self.stored(entry, value_bytes)?;
        if self.file.is_big_endian {
            bytes.chunks_mut(value_bytes).for_each(<[u8]>::reverse);
        }
        Ok(Some(StoredTag { number: tag, field_type: entry.field_type, count: entry.count as u32, bytes }))
    }

    /// The values of a tag of 64-bit floats.
    pub fn reals(&self, tag: u16) -> Result<Vec<f64>, Error> {
        let stored = self.stored_tag(tag)?.filter(|stored| stored.field_type == DOUBLE);
        Ok(stored
            .iter()
            .flat_map(|stored| stored.bytes.as_chunks().0)
            .copied()
            .map(f64::from_le_bytes)
            .collect())
    }

    /// The value of a tag that holds one fraction.
    pub fn fraction(&self, tag: u16) -> Option<f64> {
        const RATIONAL: u16 = 5;
        let entry = self.entry(tag).filter(|entry| entry.field_type == RATIONAL && entry.count == 1)?;
        let stored = self.stored(entry, 8).ok()?;
        let (numerator, denominator) = stored.split_at(4);
        Some(self.file.decode(numerator) as f64 / self.file.decode(denominator) as f64)
    }

    /// The bytes of each entry with this tag, of which some writers make two.
    pub fn blobs(&self, tag: u16) -> Result<Vec<Vec<u8>>, Error> {
        self.entries.iter().filter(|entry| entry.tag == tag).map(|entry| self.stored(entry, 1)).collect()
    }

    /// Writers use any encoding, but all that matters here is ASCII.
    pub fn texts(&self, tag: u16) -> Result<Vec<String>, Error> {
        let text = |bytes: Vec<u8>| {
            String::from_utf8_lossy(&bytes).trim_matches(['\0', ' ', '\n', '\r', '\u{FEFF}']).into()
        };
        Ok(self.blobs(tag)?.into_iter().map(text).collect())
    }
}
