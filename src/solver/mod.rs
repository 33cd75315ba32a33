//! Which engine and which search a query gets.
//!
//! ```text
//! Solver     takes batches: lets queries share a search, checks the answers, and counts
//! Fallback   gives each search to the GPU or the CPU
//! Cpu, Gpu   search
//! ```

pub(crate) mod batches;
pub(crate) mod fallback;
mod groups;
mod sharing;
