//! The weights and the image of the last run, which stay on the device for the next.

use wgpu::{Buffer, WriteOnly};

use super::kernels::Variant;
use crate::gpu::runtime::device::Device;
use crate::gpu::runtime::{Result, WORD_BYTES, transfer};
use crate::grid::GridId;
use crate::grid::slabs::{Cut, Padded};
use crate::rules::Rules;
use crate::{Image, Shape, Weights};

#[derive(Default)]
pub(crate) struct Volumes {
    key: Option<(Cut, [Option<GridId>; 2])>,
    /// For each buffer set: its weights, its image and that image's remainders.
    pub(super) buffers: Vec<Buffer>,
}

impl Volumes {
    pub(super) fn upload(&mut self, device: &mut Device, rules: &Rules, cut: Cut) -> Result<()> {
        let image = rules.image.as_ref().filter(|_| Variant::from_rules(rules).image_parts > 0);
        let key = Some((cut, [rules.weights.as_ref().map(Weights::id), image.map(Image::id)]));
        if self.key == key {
            return Ok(());
        }
        *self = Self::default();
        let volumes = [
            rules.weights.as_ref().map(Weights::values),
            image.map(Image::values),
            image.and_then(Image::remainders),
        ];
        let volumes: Vec<&[f32]> = volumes.into_iter().flatten().collect();
        let volume_bytes = cut.slab(0).len * WORD_BYTES;
        for padded in (0..cut.count()).map(|buffer_set| cut.slab(buffer_set)) {
            let buffer = device.buffers.create_persistent("volumes", volumes.len() * volume_bytes)?;
            for (index, values) in volumes.iter().enumerate() {
                transfer::upload_with(
                    device,
                    &buffer,
                    index * volume_bytes,
                    padded.len * WORD_BYTES,
                    |first, staging| {
                        write_padded(values, cut.shape, &padded, first / WORD_BYTES, staging.into_chunks().0);
                    },
                )?;
            }
            self.buffers.push(buffer);
        }
        self.key = key;
        Ok(())
    }
}

/// Fills `target` with a partition's values from `index` on. `values` are in C order. Rock and padding become 0, so that
/// the kernels compute no NaN.
fn write_padded(
    values: &[f32],
    shape: Shape,
    padded: &Padded,
    mut index: usize,
    mut target: WriteOnly<[[u8; WORD_BYTES]]>,
) {
    let [levels, rows, columns] = padded.with_border(shape);
    let line_len = padded.sides[2] + 2;
    while !target.is_empty() {
        let cell = (padded.margin..padded.len - padded.margin).contains(&index).then(|| padded.cell(index));
        let (source, len) = match cell.filter(|cell| levels.contains(&cell.level) && rows.contains(&cell.row))
        {
            Some(cell) if columns.contains(&cell.column) => {
                (Some(&values[shape.index_of(cell)..]), columns.end - cell.column)
            }
            Some(_) => (None, 1),
            None if index < padded.margin => (None, padded.margin - index),
            None => (None, line_len - (index - padded.margin) % line_len),
        };
        let len = len.min(target.len());
        let mut run = target.split_off(..len).unwrap_or_default();
        match source {
            Some(source) => {
                run.write_iter(
                    source[..len]
                        .iter()
                        .map(|&value| if value.is_finite() { value } else { 0.0 }.to_le_bytes()),
                );
            }
            None => run.fill([0; WORD_BYTES]),
        }
        index += len;
    }
}
