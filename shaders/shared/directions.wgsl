// Move directions, for the searches and the backtraces. No certificate uses this file.

// The 27 cells of a 3x3x3 neighbourhood are numbered in C order. This direction is its centre: no move.
const STAY = 13u;

// Structs shared with the host use arrays, because a vector would be padded.
fn to_vector(values: array<u32, 3>) -> vec3<u32> {
    return vec3(values[0], values[1], values[2]);
}

// Returns what a move in `direction` adds to a cell's level, row and column. Negative offsets wrap around.
fn get_offsets(direction: u32) -> vec3<u32> {
    return vec3(direction / 9u, direction / 3u % 3u, direction % 3u) - 1u;
}
