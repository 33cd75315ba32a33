//! How a grid is cut into tiles of 512 cells, and how those are numbered.
//!
//! - A tile has 8×8×8 cells. On a grid of fewer levels it is flatter and has more columns.
//! - The cells are coloured like a chessboard, and each colour of a tile is one word of four 64-bit lanes. A lane
//!   holds a pair of rows: at each level and column, one of the two has the colour.
//! - Up to 64 tiles that lie together form a block, which is one page of memory for each colour.
//! - At least one cell of rock follows the last row and the last column. A move off a side therefore wraps around
//!   into rock, and a move off the top or bottom leaves the range of numbers.

use super::tiles::Word;
use crate::{Cell, Shape};

pub(super) const LANES: usize = 4;
/// Room for tiles in a block.
pub(super) const SLOTS: usize = 64;
const ROWS: usize = 2 * LANES;
const MOST_LEVELS: usize = 8;
/// A direction is twice its axis, plus one if it ascends.
pub(super) const DIRECTIONS: usize = 6;
/// Stands for a direction where a move stays in its tile.
pub(super) const SAME_TILE: usize = DIRECTIONS;

/// One colour of a tile.
pub(super) type Lanes = [u64; LANES];

/// Some cells of one word.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
pub(super) struct WordPatch {
    pub cells: Lanes,
    pub tile: usize,
    pub colour: usize,
}

/// Where one cell is kept.
#[derive(Clone, Copy)]
pub(super) struct Location {
    pub tile: usize,
    pub colour: usize,
    pub lane: usize,
    pub bit: usize,
}

/// The words of the next tile in each direction, and last of the same tile.
pub(super) type Around<'a> = [&'a Word; DIRECTIONS + 1];

/// How 64 bits are laid out along one axis.
#[derive(Clone, Copy)]
pub(super) struct Axis {
    /// The bits of the first and the last layer.
    pub faces: [u64; 2],
    /// From one layer to the next.
    pub stride: u32,
    /// From the first layer to the last.
    pub span: u32,
}

impl Axis {
    fn new(stride: usize, layers: usize) -> Self {
        let first = bits_where(|bit| bit & (stride * (layers - 1)) == 0);
        let span = (stride * (layers - 1)) as u32;
        // A stride of 64 belongs to a single layer, where nothing is shifted by it.
        Self { faces: [first, first << span], stride: stride as u32 % 64, span }
    }

    /// The bits after one move, less those that left.
    #[inline(always)]
    pub fn step_inside(self, bits: u64, ascending: bool) -> u64 {
        if ascending {
            (bits & !self.faces[1]) << self.stride
        } else {
            (bits & !self.faces[0]) >> self.stride
        }
    }

    /// The bits that one move reaches in the next 64 along the axis.
    #[inline(always)]
    pub fn step_across(self, bits: u64, ascending: bool) -> u64 {
        if ascending { (bits & self.faces[1]) >> self.span } else { (bits & self.faces[0]) << self.span }
    }
}

fn bits_where(holds: impl Fn(usize) -> bool) -> u64 {
    (0..64).fold(0, |bits, bit| bits | u64::from(holds(bit)) << bit)
}

pub(super) struct Tiling {
    pub shape: Shape,
    /// Cells along each axis of a tile. Like the tiles along a block, they are powers of two.
    pub tile_sides: [usize; 3],
    tiles_along_block: [usize; 3],
    slot_strides: [usize; 3],
    pub block_strides: [usize; 3],
    pub block_count: usize,
    /// The levels and the columns among a lane's bits.
    pub lane_axes: [Axis; 2],
    /// All three axes among a block's slots.
    pub slot_axes: [Axis; 3],
    /// The bits whose cell of the even colour lies in the second row of its lane. For the odd colour, the others do.
    pub odd_squares: u64,
    /// For each slot and direction, what to add to a tile's number, with wrapping, to get its neighbour's.
    steps: [[usize; DIRECTIONS]; SLOTS],
}

impl Tiling {
    pub fn of(shape: Shape) -> Self {
        let [levels, rows, columns] = shape.sides();
        let padded = [levels, rows + 1, columns + 1];
        let height = levels.min(MOST_LEVELS).next_power_of_two();
        let width = 64 / height;
        let tile_sides = [height, ROWS, width];

        // Blocks are as near to cubes as the grid allows, so that a front leaves them seldom.
        let mut along = [1; 3];
        for _ in 0..SLOTS.ilog2() {
            let side = |axis: &usize| tile_sides[*axis] * along[*axis];
            if let Some(axis) = (0..3).filter(|axis| side(axis) < padded[*axis]).min_by_key(side) {
                along[axis] *= 2;
            }
        }
        let slot_strides = [along[1] * along[2], along[2], 1];
        let blocks = [0, 1, 2].map(|axis| padded[axis].div_ceil(tile_sides[axis] * along[axis]));
        let block_strides = [blocks[1] * blocks[2], blocks[2], 1];
        let slot_axes = [0, 1, 2].map(|axis| Axis::new(slot_strides[axis], along[axis]));

        let mut steps = [[0; DIRECTIONS]; SLOTS];
        for (slot, steps) in steps.iter_mut().enumerate().take(along.iter().product()) {
            for (direction, step) in steps.iter_mut().enumerate() {
                let axis = direction / 2;
                let Axis { faces, span, .. } = slot_axes[axis];
                let leaves = faces[direction % 2] >> slot & 1 == 1;
                let distance =
                    if leaves { block_strides[axis] * SLOTS - span as usize } else { slot_strides[axis] };
                *step = if direction % 2 == 1 { distance } else { distance.wrapping_neg() };
            }
        }
        let odd_squares = bits_where(|bit| (bit & width != 0) != (bit % 2 == 1));
        Self {
            shape,
            tile_sides,
            tiles_along_block: along,
            slot_strides,
            block_strides,
            block_count: blocks[0] * block_strides[0],
            lane_axes: [Axis::new(width, height), Axis::new(1, width)],
            slot_axes,
            odd_squares,
            steps,
        }
    }

    pub fn tile_count(&self) -> usize {
        self.block_count * SLOTS
    }

    /// A small grid does not fill its only block.
    pub fn slots_used(&self) -> usize {
        self.tiles_along_block.iter().product()
    }

    /// The number may lie outside the grid.
    #[inline(always)]
    pub fn neighbour(&self, tile: usize, direction: usize) -> usize {
        if direction == SAME_TILE { tile } else { tile.wrapping_add(self.steps[tile % SLOTS][direction]) }
    }

    /// The last of `words` stands for all that lies outside the grid.
    #[inline(always)]
    pub fn around<'a>(&self, tile: usize, words: &'a [Word]) -> Around<'a> {
        let beyond = words.len().checked_sub(1).expect("there is a word of rock");
        by_direction!(|direction| &words[self.neighbour(tile, direction).min(beyond)])
    }

    #[inline]
    pub fn locate(&self, cell: Cell) -> Location {
        let at = cell.coordinates();
        let mut tile = 0;
        for (axis, at) in at.into_iter().enumerate() {
            let index = at >> self.tile_sides[axis].trailing_zeros();
            let along = self.tiles_along_block[axis];
            tile += (index >> along.trailing_zeros()) * self.block_strides[axis] * SLOTS;
            tile += (index & (along - 1)) * self.slot_strides[axis];
        }
        let [level, row, column] = [0, 1, 2].map(|axis| at[axis] & (self.tile_sides[axis] - 1));
        Location {
            tile,
            colour: (level + row + column) % 2,
            lane: row / 2,
            bit: level * self.tile_sides[2] + column,
        }
    }

    /// The cell at the patch's lowest bit.
    pub fn first_cell(&self, patch: WordPatch) -> Cell {
        let lane = patch.cells.iter().take_while(|&&cells| cells == 0).count();
        let parts = [
            self.block_corner(patch.tile / SLOTS),
            self.slot_corner(patch.tile % SLOTS),
            self.within_tile(patch.colour, lane, patch.cells[lane].trailing_zeros() as usize),
        ];
        Cell::from([0, 1, 2].map(|axis| parts.iter().map(|part| part[axis]).sum::<usize>()))
    }

    /// The coordinates of the block's first cell.
    pub fn block_corner(&self, block: usize) -> [usize; 3] {
        let [per_level, per_row, _] = self.block_strides;
        let at = [block / per_level, block % per_level / per_row, block % per_row];
        [0, 1, 2].map(|axis| at[axis] * self.tiles_along_block[axis] * self.tile_sides[axis])
    }

    /// The coordinates of a tile's first cell within its block.
    #[inline(always)]
    pub fn slot_corner(&self, slot: usize) -> [usize; 3] {
        let index = |axis: usize| {
            slot >> self.slot_strides[axis].trailing_zeros() & (self.tiles_along_block[axis] - 1)
        };
        [index(0) * self.tile_sides[0], index(1) * ROWS, index(2) * self.tile_sides[2]]
    }

    pub fn within_tile(&self, colour: usize, lane: usize, bit: usize) -> [usize; 3] {
        let width = self.tile_sides[2];
        [
            bit >> width.trailing_zeros(),
            2 * lane + ((self.odd_squares >> bit) as usize + colour) % 2,
            bit & (width - 1),
        ]
    }
}
