//! The search as a GIF: a frame for each minute's front, and last the route.

use std::io::{self, BufWriter, Write};

use dungeon_bfs::{Error, Measure, Rounded, memory};

use super::canvas::{Canvas, Colour};
use super::{Moment, Page, Scene, key};

/// A longer search has several minutes to a frame, so that it takes no more than some seconds.
const MOST_FRAMES: f64 = 48.0;
/// In hundredths of a second: the time for all fronts, the bounds on each one's, and the last frame's.
const RUNNING_TIME: usize = 600;
const SHORTEST_DELAY: usize = 8;
const LONGEST_DELAY: usize = 40;
const LAST_DELAY: usize = 300;
/// The palette's index for a pixel that stays as it was in the frame before.
const UNCHANGED: u8 = 255;

/// The fronts from the start to where the search ended.
fn moments(measure: Measure, last: f64) -> Vec<Moment> {
    let step = match measure {
        Measure::Minutes => (last / MOST_FRAMES).ceil().max(1.0),
        Measure::Cost => (last / MOST_FRAMES).max(f64::MIN_POSITIVE),
    };
    let front = |number: u32| {
        let until = f64::from(number) * step;
        Moment { after: until - step, until: until.min(last), shows_route: false }
    };
    (0..=(last / step).ceil() as u32).map(front).collect()
}

/// Each pixel's nearest colour in `palette`. `cache` keeps those, by the upper six bits of each channel.
fn quantize_pixels(canvas: &Canvas, palette: &[Colour], cache: &mut [Option<u8>]) -> Result<Vec<u8>, Error> {
    let mut indices = memory::filled(canvas.pixels.len(), 0)?;
    for (index, colour) in indices.iter_mut().zip(&canvas.pixels) {
        let difference =
            |other: &Colour| (0..3).map(|it| u32::from(colour[it].abs_diff(other[it])).pow(2)).sum::<u32>();
        let nearest = || (0..).zip(palette).min_by_key(|(_, other)| difference(other)).map_or(0, |it| it.0);
        let slot = colour.iter().fold(0, |slot, &channel| slot << 6 | usize::from(channel >> 2));
        *index = *cache[slot].get_or_insert_with(nearest);
    }
    Ok(indices)
}

/// The scene's scale ends where the search did: at the exit, or at the farthest cell.
pub(super) fn write(out: impl Write, mut page: Page, scene: Scene) -> Result<(), Error> {
    let [width, height] = page.size.map(|side| side as u16);
    let mut palette = key::animation_palette(scene.scale);
    let mut cache = memory::filled(1 << 18, None)?;
    debug_assert!(palette.len() <= UNCHANGED.into());
    let mut draw = |moment: Moment| {
        let title = match moment.shows_route {
            true => page.title.to_owned(),
            false => {
                format!("{}   {} {}", scene.query.grid().shape(), scene.scale.unit(), Rounded(moment.until))
            }
        };
        quantize_pixels(&page.draw(&title, &Scene { moment: Some(moment), ..scene })?, &palette, &mut cache)
    };
    let mut frames = Vec::new();
    let mut keep = |indices: Vec<u8>, delay: usize| {
        let (transparent, dispose) = (Some(UNCHANGED), gif::DisposalMethod::Keep);
        let mut frame = gif::Frame {
            width,
            height,
            buffer: indices.into(),
            transparent,
            dispose,
            delay: delay as u16,
            ..Default::default()
        };
        super::ensure_room_to_compress()?;
        frame.make_lzw_pre_encoded();
        frame.buffer.to_mut().shrink_to_fit();
        memory::push(&mut frames, frame)
    };

    let fronts = moments(scene.scale.measure, scene.scale.farthest);
    let delay_of_fronts = (RUNNING_TIME / fronts.len()).clamp(SHORTEST_DELAY, LONGEST_DELAY);
    let mut later =
        draw(Moment { after: scene.scale.farthest, until: scene.scale.farthest, shows_route: true })?;
    let mut delay = LAST_DELAY;
    for moment in fronts.into_iter().rev() {
        let earlier = draw(moment)?;
        later
            .iter_mut()
            .zip(&earlier)
            .for_each(|(index, before)| *index = if index == before { UNCHANGED } else { *index });
        keep(std::mem::replace(&mut later, earlier), delay)?;
        delay = delay_of_fronts;
    }
    keep(later, delay)?;

    let failed = |error: gif::EncodingError| match error {
        gif::EncodingError::Io(error) => error,
        other => io::Error::other(other),
    };
    palette.resize(usize::from(UNCHANGED) + 1, key::PAPER);
    let mut encoder =
        gif::Encoder::new(BufWriter::new(out), width, height, palette.as_flattened()).map_err(failed)?;
    encoder.set_repeat(gif::Repeat::Infinite).map_err(failed)?;
    frames.iter().rev().try_for_each(|frame| encoder.write_lzw_pre_encoded_frame(frame)).map_err(failed)?;
    Ok(encoder.into_inner().map_err(failed)?.flush()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_minute_is_in_exactly_one_front() {
        for last in [0, 1, 11, 48, 49, 1000] {
            let fronts = moments(Measure::Minutes, last as f64);
            assert!(
                fronts.len() as u64 <= 1 + last.min(48) && (last > 48 || fronts.len() as u64 == last + 1)
            );
            for minute in (0..=last).map(|minute| minute as f64) {
                assert_eq!(fronts.iter().filter(|it| it.after < minute && minute <= it.until).count(), 1);
            }
        }
    }
}
