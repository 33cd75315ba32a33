//! The budget of errors for costs. Every slack of the engines, the certificate and the check follows from it.
//!
//! Each error is a share of a cost, so none grows with the length of a route.
//!
//! | An answer may be off because | By |
//! |---|---|
//! | Each move is rounded to a whole number | [`MOVE_ERROR`] |
//! | An image's last digits are left out | [`IMAGE_ERROR`] |
//! | A search stops by comparing two floats | [`STOP_ERROR`] |
//! | The cost is delivered as a 32-bit float | [`FLOAT_ERROR`] |

/// What users are promised, and what `check` holds an answer to.
pub(crate) const PROMISE: f64 = 1e-5;

/// Values that are too small to hold count as 0, which changes a move by no more than this. It is no share.
pub(crate) const NEGLIGIBLE: f64 = 1e-22;

/// Between what an engine counts for a move and what it costs.
pub(crate) const MOVE_ERROR: f64 = PROMISE / 5.0;
/// Between what a move costs with an image as it is held and as it was given.
pub(crate) const IMAGE_ERROR: f64 = PROMISE / 20.0;
/// Between a whole number and a 32-bit float that is worked out from it in a few steps.
pub(crate) const FLOAT_ERROR: f64 = PROMISE / 10.0;
/// A search has settled the cells that are this much cheaper than its exit or its limit.
pub(crate) const STOP_ERROR: f64 = 2.0 * FLOAT_ERROR;

/// Between an answer and the sum of its route's moves.
pub(crate) const ANSWER_ERROR: f64 = MOVE_ERROR + STOP_ERROR + FLOAT_ERROR;
/// A limit is widened by this, so that a cost which equals it is settled.
pub(crate) const LIMIT_SLACK: f64 = MOVE_ERROR + STOP_ERROR;

const _: () = assert!(
    LIMIT_SLACK + ANSWER_ERROR + IMAGE_ERROR <= PROMISE,
    "an answer within a widened limit keeps the promise"
);

/// The least power of two that the cheapest move may count as, if rounding changes a move by up to `rounding`
/// and that may take the share `error` of it.
pub(crate) const fn least_whole_move(rounding: f64, error: f64) -> f64 {
    ((rounding / error) as u64).next_power_of_two() as f64
}
