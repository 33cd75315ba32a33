// Relative error bounds for costs. `src/rules/tolerance.rs` has the error budget, and a test compares the two.

const MOVE_ERROR = 2e-6f;
const FLOAT_ERROR = 1e-6f;
// Floats that are this many ULPs apart differ by at most FLOAT_ERROR.
const FLOAT_ERROR_ULPS = 8u;
