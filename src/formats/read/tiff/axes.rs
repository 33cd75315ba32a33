//! Which axes a stack's pages run through, whoever describes them.

use super::refusal;
use crate::Error;

/// Red, green, blue and alpha.
const MOST_CHANNELS: usize = 4;

/// How the pages make up the volume.
#[derive(Default)]
pub(super) struct Description {
    /// `None` if the file does not say.
    pub levels: Option<usize>,
    /// Whether the first page may stand for all, the others' values following its own.
    pub may_have_one_directory: bool,
    /// tifffile stores an array with one column as a single page.
    pub is_one_column: bool,
    /// tifffile stores an array of three or four levels as the colour planes of a single page.
    pub has_levels_as_planes: bool,
    /// For each level, the directory that holds it, counted from 0; `None` if it is in another file.
    pub directories: Option<Vec<Option<usize>>>,
}

/// The levels of a stack whose pages run through these axes.
///
/// tifffile calls the first axis of any 3D array channels, unless it is told otherwise. If it may have done so
/// (`is_unnamed`), more of them than a picture has are therefore levels.
pub(super) fn levels_of(axes: &[usize], channels: usize, is_unnamed: bool) -> Result<usize, Error> {
    let long: Vec<usize> = axes.iter().copied().chain([channels]).filter(|&length| length > 1).collect();
    match long[..] {
        [] => Ok(1),
        [_] if channels > 1 && !(is_unnamed && channels > MOST_CHANNELS) => Err(refusal(format_args!(
            "holds {channels} channels, not levels; save one of them, or if they are levels say so \
             (in tifffile: metadata={{\"axes\": \"ZYX\"}})"
        ))),
        [levels] => Ok(levels),
        _ => Err(refusal(format_args!(
            "is {}D, with its pages in a {long:?} array; save one 3D stack",
            long.len() + 2
        ))),
    }
}
