//! TIFF stacks: a page for each level. A file is read as tifffile reads it, or refused with the cause.

mod axes;
mod calibration;
mod codec;
mod description;
mod directory;
mod geo;
mod meaning;
mod ome;
mod page;
mod parallel;
mod rows;
mod stack;

use std::fs::File;

use directory::TiffFile;
pub(super) use directory::is_magic;
use meaning::{Meaning, collect_validity, translate_values};
use stack::Stack;

use super::declared::SideFiles;
use super::volume::{Order, Sink};
use crate::{Error, Progress, VoxelSize};

/// Where a file stands among the slices of a folder.
#[derive(Clone, Copy)]
pub(super) struct SlicePlace {
    pub index: usize,
    pub count: usize,
}

fn refusal(cause: impl std::fmt::Display) -> Error {
    Error::Format(format!("the TIFF file {cause}"))
}

fn damaged(fault: impl std::fmt::Display) -> Error {
    refusal(format_args!("is damaged: {fault}"))
}

fn cut_off() -> Error {
    refusal("is cut off")
}

/// Returns the voxel size, if the file gives one.
pub(super) fn read(
    file: &File,
    place: Option<SlicePlace>,
    side: &SideFiles,
    progress: &Progress,
    sink: &mut dyn Sink,
) -> Result<Option<VoxelSize>, Error> {
    let file = TiffFile::open(file, progress)?;
    let Stack { pages, shape, meaning, voxel_size } = Stack::survey(&file, place, side)?;
    sink.begin(Order::c(shape))?;
    if pages.iter().any(|page| page.mask.is_some()) {
        for page in &pages {
            let mut validity = Vec::new();
            if let Some(mask) = &page.mask {
                rows::hand_on(&file, mask, 0..mask.rows, &mut collect_validity(&mut validity))?;
            }
            rows::hand_on(&file, page, 0..page.rows, &mut translate_values(sink, meaning, validity))?;
        }
    } else if meaning == Meaning::PLAIN {
        parallel::hand_on(&file, &pages, sink)?;
    } else {
        parallel::hand_on(&file, &pages, &mut translate_values(sink, meaning, Vec::new()))?;
    }
    Ok(voxel_size)
}
