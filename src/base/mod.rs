//! What every other module needs: cells and shapes, the errors that name them, and the progress of long work.

pub(crate) mod error;
pub(crate) mod progress;
pub(crate) mod shape;
