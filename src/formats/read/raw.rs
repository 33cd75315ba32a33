//! Bare values in C order.

use std::io::{self, Read};

use super::volume::{self, Order, Sink};
use crate::{Error, Shape, ValueType};

/// Surplus bytes are counted for the message, but an endless input has to end in an error too. So the count
/// stops at this many times the expected size, which is more than a wrong type and channels explain.
const COUNTED_SIZES: u64 = 64;
/// So many are counted in any case, as that takes only about a second.
const LEAST_COUNTED: u64 = 1 << 32;

#[derive(Clone, Copy, Debug)]
pub(super) struct Raw {
    pub shape: Shape,
    pub value_type: ValueType,
}

impl Raw {
    pub fn bytes(self) -> u64 {
        self.shape.cell_count() * self.value_type.bytes as u64
    }

    pub fn read(self, mut input: impl Read, sink: &mut dyn Sink) -> Result<(), Error> {
        let Self { shape, value_type } = self;
        sink.begin(Order::c(shape))?;
        let taken = volume::copy_values(&mut input, value_type, shape.cell_count(), sink)?;
        let most_counted = self.bytes().saturating_mul(COUNTED_SIZES).max(LEAST_COUNTED);
        let surplus = io::copy(&mut input.take(most_counted), &mut io::sink())?;
        if taken + surplus == self.bytes() {
            return Ok(());
        }
        Err(Error::Format(format!(
            "{shape} values of {} byte(s) take {} bytes, but the input has {}{}",
            value_type.bytes,
            self.bytes(),
            if surplus == most_counted { "over " } else { "" },
            taken + surplus
        )))
    }
}
