//! The view of a big volume: its solid, and beside that a cut across each axis. A big 2D grid is one such cut.

use std::cmp::Reverse;
use std::collections::HashMap;

use dungeon_bfs::{Cell, Error};

use super::canvas::{Canvas, Font};
use super::solid::Solid;
use super::{AXIS_NAMES, CAPTION_HEIGHT, GAP, Scene, View, key};

/// For each axis that is cut: those that run across the cut's panel, and down it.
const SHOWN_AXES: [[usize; 2]; 3] = [[2, 1], [2, 0], [1, 0]];
/// Without a route, so many cells along each axis tell where to cut.
const SAMPLES: usize = 47;

struct Cut {
    axis: usize,
    layer: usize,
    size: [usize; 2],
}

pub struct Volume {
    solid: Option<Solid>,
    cuts: Vec<Cut>,
}

/// The layer that holds most of the route. Without one, it is the nearest to the middle of those that have
/// at least half as many reached cells as any, since the middle itself may be a wall.
fn best_layer(axis: usize, scene: &Scene) -> usize {
    let sides = scene.query.grid().shape().sides();
    let mut scores: HashMap<usize, usize> = HashMap::new();
    let mut count = |cell: Cell| *scores.entry(cell.coordinates()[axis]).or_default() += 1;
    let enough = if let Some(route) = scene.answer.route() {
        route.cells().for_each(count);
        usize::MAX
    } else {
        let sample = |index: usize| {
            Cell::from(
                [0, 1, 2].map(|axis| index / SAMPLES.pow(axis) % SAMPLES * sides[axis as usize] / SAMPLES),
            )
        };
        let cells = (0..SAMPLES.pow(3)).map(sample).chain(scene.query.starts().take(1));
        cells.filter(|&cell| scene.answer.distance_to(cell).is_some()).for_each(&mut count);
        scores.values().max().map_or(0, |most| most.div_ceil(2))
    };
    let middle = sides[axis] / 2;
    let ranked =
        scores.into_iter().map(|(layer, score)| (score.min(enough), Reverse(layer.abs_diff(middle)), layer));
    ranked.max().map_or(middle, |(.., layer)| layer)
}

impl Cut {
    /// The grid's longest side has so many pixels.
    fn new(axis: usize, scene: &Scene, pixels: usize) -> Self {
        let size = SHOWN_AXES[axis].map(|shown| (scene.proportions()[shown] * pixels as f32) as usize);
        Self { axis, layer: best_layer(axis, scene), size }
    }

    fn caption(&self) -> String {
        format!("{} {}, from the {}", AXIS_NAMES[self.axis], self.layer, ["top", "south", "west"][self.axis])
    }

    fn draw(&self, canvas: &mut Canvas, [left, top]: [usize; 2], scene: &Scene) {
        canvas.text([left, top], &self.caption(), Font::PLAIN, key::INK);
        let corner = [left, top + CAPTION_HEIGHT];
        let shown = SHOWN_AXES[self.axis];
        let sides = scene.query.grid().shape().sides();
        canvas.fill(corner, self.size, |pixel| {
            let mut cell = [self.layer; 3];
            (0..2).for_each(|side| cell[shown[side]] = pixel[side] * sides[shown[side]] / self.size[side]);
            scene.colour(cell.into())
        });
        let centre = |cell: Cell| {
            let share = |axis: usize| (cell.coordinates()[axis] as f32 + 0.5) / sides[axis] as f32;
            [0, 1].map(|side| corner[side] as f32 + share(shown[side]) * self.size[side] as f32)
        };
        // Each of the route's cells in the cut is joined to the next if that lies in it too.
        let is_inside = |cell: &Cell| cell.coordinates()[self.axis] == self.layer;
        let lines = || {
            let lines = scene.lines().filter(|[from, _]| is_inside(from));
            lines.map(|[from, to]| [from, Some(to).filter(is_inside).unwrap_or(from)].map(centre))
        };
        key::draw_route(canvas, lines, if scene.has_long_route() { 0.0 } else { 12.0 });
        if sides[0] == 1 {
            scene.draw_ends(canvas, centre, |_| corner[1]..corner[1] + self.size[1]);
        }
    }
}

impl Volume {
    /// It is about so many pixels high.
    pub(super) fn new(scene: &Scene, pixels: usize) -> Result<Self, Error> {
        if scene.query.grid().shape().sides()[0] == 1 {
            return Ok(Self { solid: None, cuts: vec![Cut::new(0, scene, pixels)] });
        }
        let cuts = (0..3).map(|axis| Cut::new(axis, scene, pixels / 3 - CAPTION_HEIGHT - GAP / 2));
        Ok(Self { solid: Some(Solid::new(scene, pixels)?), cuts: cuts.collect() })
    }

    /// What the solid takes, with the gap after it.
    fn solid_size(&self) -> [usize; 2] {
        self.solid.as_ref().map_or([0; 2], |solid| [solid.size[0] + GAP, solid.size[1]])
    }
}

impl View for Volume {
    fn size(&self) -> [usize; 2] {
        let widths = self.cuts.iter().map(|cut| cut.size[0].max(Font::PLAIN.width(&cut.caption())));
        let height: usize = self.cuts.iter().map(|cut| CAPTION_HEIGHT + cut.size[1] + GAP / 2).sum();
        [self.solid_size()[0] + widths.max().unwrap_or(0), self.solid_size()[1].max(height)]
    }

    fn draw(&mut self, canvas: &mut Canvas, [left, mut top]: [usize; 2], scene: &Scene) {
        if let Some(solid) = &mut self.solid {
            solid.draw(canvas, [left, top], scene);
            if scene.has_long_route() && scene.shown_route().is_some() {
                canvas.text([left, top], "Only the cuts show so long a route", Font::PLAIN, key::INK);
            } else if solid.shows_rock {
                canvas.text([left, top], "Rock, tinted like the cells beside it", Font::PLAIN, key::INK);
            }
        }
        for cut in &self.cuts {
            cut.draw(canvas, [left + self.solid_size()[0], top], scene);
            top += CAPTION_HEIGHT + cut.size[1] + GAP / 2;
        }
    }
}
