//! OME's XML, which gives the sizes, and says which directory of which file holds each plane.

use roxmltree::{Document, Node};

use super::axes::{Description, levels_of};
use super::page::Page;
use super::{damaged, refusal};
use crate::Error;

/// No file has more directories than this, so a claim alone reserves little.
const MOST_LEVELS: usize = 1 << 24;

pub(super) fn is_ome(text: &str) -> bool {
    text.starts_with('<') && (text.contains("<OME") || text.contains(":OME "))
}

fn children<'a>(node: Node<'a, 'a>, name: &'static str) -> impl Iterator<Item = Node<'a, 'a>> {
    node.children().filter(move |child| child.tag_name().name() == name)
}

fn number(node: Node, name: &str) -> Result<Option<usize>, Error> {
    let parse = |text: &str| {
        text.trim().parse().map_err(|_| damaged(format_args!("its OME description has {name}={text:?}")))
    };
    node.attribute(name).map(parse).transpose()
}

/// `None` if the sizes stand in another file.
pub(super) fn describe(xml: &str, first: &Page) -> Result<Option<Description>, Error> {
    let document = Document::parse(xml)
        .map_err(|error| damaged(format_args!("its OME description is no XML ({error})")))?;
    let root = document.root_element();
    let images: Vec<Node> = children(root, "Image").flat_map(|image| children(image, "Pixels")).collect();
    let pixels = match images[..] {
        [] => return Ok(None),
        [pixels] => pixels,
        _ => {
            return Err(refusal(format_args!("describes several stacks, {} in all; save one", images.len())));
        }
    };
    let size = |name: &str| Ok::<_, Error>(number(pixels, name)?.unwrap_or(1));
    let is_unnamed = root.attribute("Creator").is_some_and(|name| name.contains("tifffile"))
        && children(pixels, "Channel").all(|channel| !channel.has_attribute("Name"));
    let levels = levels_of(
        &[size("SizeT")?, size("SizeZ")?],
        size("SizeC")?.div_ceil(first.pixels.channels),
        is_unnamed,
    )?;
    if root.descendants().any(|node| node.tag_name().name().starts_with("ModuloAlong")) {
        return Err(refusal("is 4D or more, with further axes folded into its pages; save one 3D stack"));
    } else if levels > MOST_LEVELS {
        return Err(damaged(format_args!("its OME description claims {levels} planes")));
    }

    let blocks: Vec<Node> = children(pixels, "TiffData").collect();
    let file_of = |block: Node<'_, '_>| {
        children(block, "UUID").next().map(|id| id.text().unwrap_or_default().trim().to_owned())
    };
    let is_one_file = blocks.iter().all(|&block| file_of(block) == file_of(blocks[0]));
    let mut directories = vec![None; levels];
    let mut is_described = vec![false; levels];
    for &block in &blocks {
        let is_own = is_one_file || file_of(block).is_none_or(|id| Some(&*id) == root.attribute("UUID"));
        let first_directory = number(block, "IFD")?;
        let default_count = if first_directory.is_some() { 1 } else { levels };
        let count = number(block, "PlaneCount")?.or(number(block, "NumPlanes")?).unwrap_or(default_count);
        // Only one of the axes is longer than 1.
        let first_level =
            number(block, "FirstZ")?.max(number(block, "FirstT")?).max(number(block, "FirstC")?).unwrap_or(0);
        for (step, level) in (first_level..levels).take(count).enumerate() {
            directories[level] = is_own.then_some(first_directory.unwrap_or(0).saturating_add(step));
            is_described[level] = true;
        }
    }
    if let Some(level) =
        is_described.iter().position(|is_described| !is_described).filter(|_| !blocks.is_empty())
    {
        return Err(refusal(format_args!(
            "lacks plane {level} of the {levels} that its OME description gives"
        )));
    }
    Ok(Some(Description {
        levels: Some(levels),
        directories: (!blocks.is_empty()).then_some(directories),
        ..Description::default()
    }))
}
