//! The view of a small dungeon: its levels side by side, a rectangle for each cell.

use dungeon_bfs::{Cell, Shape};

use super::canvas::{Canvas, Font, Point};
use super::key::{self, Sign};
use super::{CAPTION_HEIGHT, GAP, Scene, View};

const LARGEST_CELL: usize = 40;
/// Below this, the signs for up and down do not fit. A single level needs none.
const SMALLEST_CELL: usize = 6;

pub struct Levels {
    shape: Shape,
    /// A cell's width and height in pixels.
    cell: [usize; 2],
    /// Levels in each line of the picture.
    across: usize,
}

impl Levels {
    /// The layout with the biggest cells, if any fits a view of about so many pixels.
    pub fn fitting(shape: Shape, [_, height, width]: [f64; 3], pixels: usize) -> Option<Self> {
        let room = [pixels + 400, pixels + 200];
        let levels = shape.sides()[0];
        (if levels == 1 { 1 } else { SMALLEST_CELL }..=LARGEST_CELL).rev().find_map(|shorter| {
            let cell = [width, height]
                .map(|side| (shorter as f64 * side / width.min(height)).min(room[0] as f64).round() as usize);
            let most_across = (room[0] + GAP) / Self { shape, cell, across: 1 }.pitch()[0];
            let across = levels.div_ceil(levels.div_ceil(most_across.max(1)));
            Some(Self { shape, cell, across }).filter(|it| it.size()[0] <= room[0] && it.size()[1] <= room[1])
        })
    }

    /// From one level's corner to the next one's.
    fn pitch(&self) -> [usize; 2] {
        let [levels, rows, columns] = self.shape.sides();
        let caption = Font::PLAIN.width(&format!("level {}", levels - 1));
        [caption.max(columns * self.cell[0]) + GAP, CAPTION_HEIGHT + rows * self.cell[1] + GAP / 2]
    }
}

impl View for Levels {
    fn size(&self) -> [usize; 2] {
        [
            self.across * self.pitch()[0] - GAP,
            self.shape.sides()[0].div_ceil(self.across) * self.pitch()[1] - GAP / 2,
        ]
    }

    fn draw(&mut self, canvas: &mut Canvas, [left, top]: [usize; 2], scene: &Scene) {
        let [levels, rows, _] = self.shape.sides();
        let pitch = self.pitch();
        let [width, height] = self.cell;
        let size = width.min(height);
        let corner = |cell: Cell| {
            let [x, y] =
                [left + cell.level % self.across * pitch[0], top + cell.level / self.across * pitch[1]];
            [x + cell.column * width, y + CAPTION_HEIGHT + cell.row * height]
        };
        let centre = |cell: Cell| -> Point {
            [0, 1].map(|side| corner(cell)[side] as f32 + self.cell[side] as f32 / 2.0)
        };
        for level in 0..levels {
            let [x, y] = corner(Cell::new(level, 0, 0));
            canvas.text([x, y - CAPTION_HEIGHT], &format!("level {level}"), Font::PLAIN, key::INK);
        }
        for cell in self.shape.cells() {
            let colour = scene.colour(cell);
            canvas.fill(corner(cell), self.cell, |_| colour);
        }

        let flat =
            || scene.lines().filter(|[from, to]| from.level == to.level).map(|cells| cells.map(centre));
        key::draw_route(canvas, flat, size as f32);
        let panel_rows = |cell: Cell| {
            let [_, top] = corner(Cell::new(cell.level, 0, 0));
            top..top + rows * height
        };
        scene.draw_ends(canvas, centre, panel_rows);
        for [from, to] in scene.lines().filter(|[from, to]| from.level != to.level) {
            let sign = if to.level < from.level { Sign::Up } else { Sign::Down };
            sign.draw(canvas, centre(from), size as f32);
        }
    }
}
