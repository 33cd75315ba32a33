//! Carries the starts' labels to every cell that a finished search has reached.

mod costs;
mod minutes;

pub(super) use costs::by_directions;
pub(super) use minutes::by_minutes;
