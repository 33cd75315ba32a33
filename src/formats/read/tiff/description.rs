//! What a file says of its own stack, in the words of ImageJ, tifffile, MetaMorph, Zeiss or OME.

use super::axes::{Description, levels_of};
use super::directory::Directory;
use super::page::Page;
use super::{damaged, ome};
use crate::Error;
use crate::formats::tiff_tag as tag;

/// It has an entry for each of MetaMorph's planes.
const UIC2: u16 = 33629;
const LSM_INFO: u16 = 34412;
/// The version of ImageJ that tifffile claims to be.
const TIFFFILE_AS_IMAGEJ: &str = "ImageJ=1.11a";

impl Description {
    /// `first` is the page of `directory`.
    pub fn of(directory: &Directory, first: &Page) -> Result<Self, Error> {
        let texts = directory.texts(tag::IMAGE_DESCRIPTION)?;
        if let Some(xml) = texts.iter().find(|text| ome::is_ome(text))
            && let Some(description) = ome::describe(xml, first)?
        {
            return Ok(description);
        }
        for text in &texts {
            if is_imagej(text) {
                return imagej(text, first);
            } else if let Some(description) = tifffile(text, first)? {
                return Ok(description);
            }
        }
        if let planes @ 2.. = directory.count(UIC2) {
            return Ok(Self {
                levels: Some(planes as usize),
                may_have_one_directory: true,
                ..Self::default()
            });
        }
        // Zeiss gives the levels at byte 16 and the times at byte 24.
        let side =
            |info: &[u8], at: usize| Some(u32::from_le_bytes(*info.get(at..)?.first_chunk()?) as usize);
        let sides =
            directory.blobs(LSM_INFO)?.first().and_then(|info| Some([side(info, 24)?, side(info, 16)?]));
        Ok(Self { levels: sides.map(|sides| levels_of(&sides, 1, false)).transpose()?, ..Self::default() })
    }
}

pub(super) fn is_imagej(text: &str) -> bool {
    text.starts_with("ImageJ=") || text.starts_with("SCIFIO=")
}

/// ImageJ's description is lines of `key=value`.
pub(super) fn imagej_entry<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    let mut entries = text.split(['\n', '\r']).filter_map(|line| line.split_once('='));
    entries.find(|(name, _)| name.trim() == key).map(|(_, value)| value.trim())
}

fn imagej(text: &str, page: &Page) -> Result<Description, Error> {
    let count = |key: &str| {
        let Some(value) = imagej_entry(text, key) else { return Ok(1) };
        value.parse().map_err(|_| damaged(format_args!("its description has {key}={value}")))
    };
    let channels = if page.pixels.channels == count("channels")? { 1 } else { count("channels")? };
    let is_unnamed = text.starts_with(TIFFFILE_AS_IMAGEJ) && !text.contains("mode=co");
    let levels = match levels_of(&[count("frames")?, count("slices")?], channels, is_unnamed)? {
        1 => count("images")?,
        levels => levels,
    };
    Ok(Description {
        levels: Some(levels).filter(|&levels| levels > 1),
        may_have_one_directory: true,
        ..Description::default()
    })
}

/// JSON with the array's shape, or in old files `shape=(5,10,12)`. One that does not fit the page is stale.
fn tifffile(text: &str, page: &Page) -> Result<Option<Description>, Error> {
    let json = match text.strip_prefix("shape=(").and_then(|rest| rest.strip_suffix(')')) {
        Some(sides) => format!("{{\"shape\": [{}]}}", sides.replace('L', "").trim_end_matches(',')),
        // Python writes these, though JSON has no such numbers.
        None => text.replace("NaN", "0").replace("Infinity", "0"),
    };
    let entries: serde_json::Value = serde_json::from_str(&json).unwrap_or_default();
    let Ok(sides) = serde_json::from_value::<Vec<usize>>(entries["shape"].clone()) else { return Ok(None) };
    let names = entries["axes"].as_str().unwrap_or_default().chars().chain(std::iter::repeat('?'));
    let mut axes: Vec<(usize, char)> =
        sides.iter().copied().zip(names).filter(|&(side, _)| side > 1).collect();

    let channels = page.pixels.channels;
    let in_page = if page.planes > 1 {
        [channels, page.rows, page.columns]
    } else {
        [page.rows, page.columns, channels]
    };
    for side in in_page.into_iter().rev().filter(|&side| side > 1) {
        if axes.pop_if(|(last, _)| *last == side).is_none() {
            return Ok(None);
        }
    }
    let channels = axes.extract_if(.., |(_, name)| *name == 'C').map(|(side, _)| side).max().unwrap_or(1);
    let levels = levels_of(&axes.iter().map(|&(side, _)| side).collect::<Vec<_>>(), channels, false)?;
    Ok(Some(Description {
        // Slices that were appended one by one each describe themselves alone.
        levels: Some(levels).filter(|&levels| levels > 1),
        may_have_one_directory: entries["truncated"] == true,
        is_one_column: sides == [page.rows, page.columns, 1],
        has_levels_as_planes: page.planes > 1
            && sides == [page.planes, page.rows, page.columns]
            && !entries["axes"].as_str().is_some_and(|names| names.starts_with(['S', 'C'])),
        directories: None,
    }))
}
