//! Which pages make up the volume, and whether the file's own description agrees.

use super::axes::Description;
use super::calibration;
use super::directory::{Directory, TiffFile};
use super::meaning::Meaning;
use super::page::{self, Page};
use super::{SlicePlace, refusal};
use crate::formats::read::declared::SideFiles;
use crate::formats::tiff_tag as tag;
use crate::{Error, Shape, VoxelSize};

pub(super) struct Stack {
    /// In the order of their levels. A single one may hold the rows of all.
    pub pages: Vec<Page>,
    pub shape: Shape,
    pub meaning: Meaning,
    pub voxel_size: Option<VoxelSize>,
}

/// A page, and the place of its directory in the chain.
type Numbered = (usize, Page);

impl Stack {
    pub fn survey(file: &TiffFile, place: Option<SlicePlace>, side: &SideFiles) -> Result<Self, Error> {
        let mut pages: Vec<Numbered> = Vec::new();
        let mut description = Description::default();
        let mut first_directory = None;
        let mut directory_offsets = Vec::new();
        file.for_each_directory(|directory| {
            let index = directory_offsets.len();
            directory_offsets.push(directory.offset);
            if !page::is_auxiliary(&directory)? {
                let page = Page::survey(&directory, file.is_big_endian)?;
                if pages.is_empty() {
                    description = Description::of(&directory, &page)?;
                    first_directory = Some(directory);
                } else if let Some(first) = &first_directory {
                    ensure_same_meaning(first, &directory, &page)?;
                }
                pages.push((index, page));
            } else if let Some((_, page)) = pages.last_mut()
                && page::is_mask(&directory)?
            {
                let mask = Page::survey(&directory, file.is_big_endian)?;
                if (mask.rows, mask.columns) != (page.rows, page.columns) {
                    return Err(refusal("has a transparency mask of another size than its page"));
                }
                page.mask = Some(mask.into());
            }
            Ok(())
        })?;
        ensure_alike(&pages)?;
        let first_directory =
            first_directory.ok_or_else(|| refusal("has no page but thumbnails and masks"))?;
        let first = pages[0].1.clone();

        let count = pages.len();
        let mut levels = description.levels.unwrap_or(count);
        let pages = match description.directories {
            Some(directories) if directories.contains(&None) => {
                ensure_is_slice(&directories, place)?;
                levels = count;
                pages.into_iter().map(|(_, page)| page).collect()
            }
            _ if description.has_levels_as_planes && count == 1 && place.is_none() => {
                levels = first.planes;
                first.split_planes()
            }
            _ if levels < count => {
                return Err(refusal(format_args!(
                    "holds several stacks: the first has {levels} of its {count} pages; save one"
                )));
            }
            _ if levels > count => {
                Shape::new(levels, first.rows, first.columns)?;
                let whole =
                    first.repeated(levels).filter(|_| count == 1 && description.may_have_one_directory);
                // Values cannot lie where a directory does.
                let is_clear = |page: &Page| {
                    let chunk = page.chunks[0];
                    !directory_offsets.iter().any(|offset| offset.wrapping_sub(chunk.offset) < chunk.bytes)
                };
                let missing = || {
                    refusal(format_args!(
                        "is cut off: it has {count} of the {levels} pages that it describes"
                    ))
                };
                vec![whole.filter(is_clear).ok_or_else(missing)?]
            }
            Some(directories) => in_order(&pages, &directories)?,
            None => pages.into_iter().map(|(_, page)| page).collect(),
        };
        let shape = match description.is_one_column && levels == 1 && place.is_none() {
            true => Shape::new(first.rows, first.columns, 1)?,
            false => Shape::new(levels, first.rows, first.columns)?,
        };
        let levels = place.map_or(levels, |place| place.count);
        let voxel_size = calibration::voxel_size(&first_directory, levels)?;
        let meaning = Meaning::of(&first_directory, first.pixels.value_type(), side)?;
        Ok(Self { pages, shape, meaning, voxel_size })
    }
}

/// A later page need not say again what the values mean, but must not say anything else.
fn ensure_same_meaning(first: &Directory, later: &Directory, page: &Page) -> Result<(), Error> {
    let of = |directory: &Directory| Meaning::of(directory, page.pixels.value_type(), &SideFiles::default());
    if [tag::GDAL_NODATA, tag::GDAL_METADATA].iter().all(|&tag| later.count(tag) == 0)
        || of(later)? == of(first)?
    {
        return Ok(());
    }
    Err(refusal(
        "has pages that differ in their no-data value or their scale; save each as a slice in a folder",
    ))
}

fn ensure_alike(pages: &[Numbered]) -> Result<(), Error> {
    let form = |(_, page): &Numbered| (page.rows, page.columns, page.pixels);
    let describe = |(index, page): &Numbered| {
        let pixels = page.pixels;
        format!(
            "page {} is {}x{} of {} bits",
            index + 1,
            page.rows,
            page.columns,
            pixels.bits * pixels.channels
        )
    };
    match pages.iter().find(|page| form(page) != form(&pages[0])) {
        Some(other) => Err(refusal(format_args!(
            "has pages that differ in size or type: {}, {}",
            describe(&pages[0]),
            describe(other)
        ))),
        None => Ok(()),
    }
}

/// A stack in several files is read only as a folder, with each file at the level that it claims.
fn ensure_is_slice(directories: &[Option<usize>], place: Option<SlicePlace>) -> Result<(), Error> {
    let levels = directories.len();
    match place {
        None => Err(refusal(format_args!(
            "is part of a stack of {levels} planes in several files; name their folder"
        ))),
        Some(place) if place.count != levels => Err(refusal(format_args!(
            "is part of a stack of {levels} planes, but the folder has {} files",
            place.count
        ))),
        Some(place) if directories[place.index].is_none() => Err(refusal(format_args!(
            "is not plane {} of its stack, though by its name it comes there",
            place.index
        ))),
        Some(_) => Ok(()),
    }
}

fn in_order(pages: &[Numbered], directories: &[Option<usize>]) -> Result<Vec<Page>, Error> {
    let page = |&directory: &Option<usize>| {
        let found = pages.binary_search_by_key(&directory, |(index, _)| Some(*index));
        found
            .map(|place| pages[place].1.clone())
            .map_err(|_| refusal("is cut off: it lacks a page that it describes"))
    };
    directories.iter().map(page).collect()
}
