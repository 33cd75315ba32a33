//! NumPy's `.npy`, version 1.0.

use std::io::Write;

use super::{Sample, write_between};
use crate::Error;
use crate::grid::rows::Rows;

pub(super) fn write<R: Rows<Sample: Sample>>(values: &R, output: impl Write) -> Result<(), Error> {
    let [levels, rows, columns] = values.shape().sides();
    let descr = R::Sample::NPY_TYPE;
    let header =
        format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': ({levels}, {rows}, {columns}), }}");
    // A header of 118 bytes brings the values to offset 128.
    let before = [b"\x93NUMPY\x01\x00\x76\x00", format!("{header:117}\n").as_bytes()].concat();
    write_between(output, &before, values, std::iter::empty())
}
