//! Files in and out.

pub(crate) mod read;
mod tiff_tag;
pub(crate) mod write;
