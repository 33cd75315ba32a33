//! Classifies a map's pixels as Nav2's `map_io.cpp` does, down to its 8-bit grey and its 32-bit floats.

use image::ColorType;

/// The grey that map savers write for unknown space.
pub(super) const UNKNOWN_GREY: u8 = 205;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Occupancy {
    Free,
    Occupied,
    Unknown,
    /// Unknown, although `free_thresh` would make [`UNKNOWN_GREY`] free.
    UnknownDespiteThreshold,
    /// Between free and occupied.
    Graded,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    Trinary,
    Scale,
    Raw,
}

pub(super) struct Classifier {
    pub mode: Mode,
    pub is_negated: bool,
    pub free_threshold: f32,
    pub occupied_threshold: f32,
}

impl Classifier {
    fn classify_grey(&self, grey: u8) -> Occupancy {
        let Self { free_threshold, occupied_threshold, .. } = *self;
        let brightness = f32::from(grey) / 255.0;
        let probability = if self.is_negated { brightness } else { 1.0 - brightness };
        let percent = match self.mode {
            Mode::Raw => f32::from(grey),
            _ if probability <= free_threshold && grey == UNKNOWN_GREY => {
                return Occupancy::UnknownDespiteThreshold;
            }
            _ if probability <= free_threshold => 0.0,
            _ if probability >= occupied_threshold => 100.0,
            Mode::Trinary => return Occupancy::Unknown,
            Mode::Scale => (probability - free_threshold) / (occupied_threshold - free_threshold) * 100.0,
        };
        match percent.round() as u8 {
            0 => Occupancy::Free,
            1..100 => Occupancy::Graded,
            100 => Occupancy::Occupied,
            _ => Occupancy::Unknown,
        }
    }

    /// Returns the function that classifies the bytes of one pixel, whose samples have 8 or 16 bits.
    pub fn for_pixels(&self, colour: ColorType) -> impl Fn(&[u8]) -> Occupancy {
        let by_grey: [Occupancy; 256] = std::array::from_fn(|grey| self.classify_grey(grey as u8));
        let channel_count = usize::from(colour.channel_count());
        let sample_bytes = usize::from(colour.bytes_per_pixel()) / channel_count;
        let (has_colour, uses_alpha) = (colour.has_color(), colour.has_alpha() && self.mode != Mode::Raw);
        move |pixel| {
            if let &[grey] = pixel {
                return by_grey[usize::from(grey)];
            }
            // A byte that is taken twice is scaled to 16 bits.
            let get_sample = |channel: usize| {
                let bytes = [pixel[channel * sample_bytes], pixel[(channel + 1) * sample_bytes - 1]];
                u32::from(u16::from_ne_bytes(bytes))
            };
            if uses_alpha && get_sample(channel_count - 1) < u16::MAX.into() {
                return Occupancy::Unknown;
            }
            let luma = match has_colour {
                true => (299 * get_sample(0) + 587 * get_sample(1) + 114 * get_sample(2) + 500) / 1000,
                false => get_sample(0),
            };
            by_grey[luma as usize / 257]
        }
    }
}
