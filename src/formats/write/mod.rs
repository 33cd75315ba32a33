//! Fields as files, one module for each format.

mod npy;
mod tiff;

use std::io::{BufWriter, Write};

use bytemuck::Pod;

use crate::grid::rows::Rows;
use crate::{Directions, Error, Field, Labels, VoxelSize};

/// Bytes that are written at once: enough that the system call hardly counts, and still within the cache.
const WRITE_BLOCK: usize = 1 << 19;

/// A value that both formats know.
trait Sample: Pod + Into<f64> {
    const NPY_TYPE: &str;
    const TIFF_FORMAT: u32;
    const MAY_BE_INFINITE: bool = false;
}

impl Sample for u8 {
    const NPY_TYPE: &str = "|u1";
    const TIFF_FORMAT: u32 = 1;
}

impl Sample for i32 {
    const NPY_TYPE: &str = "<i4";
    const TIFF_FORMAT: u32 = 2;
}

impl Sample for f32 {
    const NPY_TYPE: &str = "<f4";
    const TIFF_FORMAT: u32 = 3;
    const MAY_BE_INFINITE: bool = true;
}

/// Writes the values between what a format puts before and after them.
fn write_between(
    output: impl Write,
    before: &[u8],
    rows: &impl Rows<Sample: Sample>,
    after: impl Iterator<Item = Vec<u8>>,
) -> Result<(), Error> {
    let mut output = BufWriter::with_capacity(WRITE_BLOCK, output);
    output.write_all(before)?;
    rows.for_each_row(|row| Ok(output.write_all(bytemuck::cast_slice(row))?))?;
    for bytes in after {
        output.write_all(&bytes)?;
    }
    Ok(output.flush()?)
}

/// How a value for each cell is written.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Format<'a> {
    /// NumPy's `.npy`, in C order.
    Npy,
    /// A TIFF stack that ImageJ and tifffile open, with a page for each level, and a voxel size as ImageJ keeps it,
    /// or with a GeoTIFF's place on the map.
    Tiff(Option<&'a VoxelSize>),
}

/// `no_data` is the value of rock and of cells that are not reached.
fn write(
    rows: &impl Rows<Sample: Sample>,
    no_data: &str,
    format: Format,
    output: impl Write,
) -> Result<(), Error> {
    match format {
        Format::Npy => npy::write(rows, output),
        Format::Tiff(size) => tiff::write(rows, no_data, size, output),
    }
}

impl Field {
    /// Writes minutes as `<i4`, with -1 for rock and unreached cells, and costs as `<f4`, with infinity. It does
    /// its own buffering.
    ///
    /// # Errors
    /// [`Error::Io`], [`Error::OutOfMemory`], or [`Error::Limit`] for a TIFF page of 4 GiB.
    pub fn write(&self, format: Format, output: impl Write) -> Result<(), Error> {
        match self.plain_minutes() {
            Some(minutes) => write(minutes, "-1", format, output),
            None => write(self, "inf", format, output),
        }
    }
}

impl Labels {
    /// Writes them as `<i4`.
    ///
    /// # Errors
    /// As [`Field::write`].
    pub fn write(&self, format: Format, output: impl Write) -> Result<(), Error> {
        write(&(self.shape(), self.values()), "0", format, output)
    }
}

impl Directions {
    /// Writes them as `|u1`.
    ///
    /// # Errors
    /// As [`Field::write`].
    pub fn write(&self, format: Format, output: impl Write) -> Result<(), Error> {
        write(&(self.shape(), self.values()), "255", format, output)
    }
}
