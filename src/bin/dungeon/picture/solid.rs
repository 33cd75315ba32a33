//! The reached cells as a shaded solid in the grid's box, seen from above and from the south-west.
//!
//! A grid that is mostly open would be one block, so its rock is drawn instead, tinted like the cells beside it.
//!
//! Each pixel casts a ray through the grid, which stops at the first cell that has been reached. An animation is
//! drawn from its end back, so the solid only shrinks, and a ray goes on from where it had stopped.

use dungeon_bfs::{Cell, Error, Route, memory};

use super::canvas::{Canvas, Font, Point};
use super::{AXIS_NAMES, Scene, key};

/// Along the levels, rows and columns.
type Vector = [f32; 3];

/// In radians: how far the eye stands to the west of south, and how high.
const TURN: f32 = 0.56;
const ELEVATION: f32 = 0.42;
/// Along a longer side, only so many cells are looked at. That is about one for each pixel.
const MOST_SAMPLES: usize = 768;
/// The room around the box, for the signs and the names of the axes.
const BORDER: f32 = 34.0;
/// How bright a cell's top, south and west faces are.
const FACE_LIGHTS: [f32; 3] = [1.0, 0.8, 0.62];

/// Below this share of rock, the rock is drawn.
const MOST_ROCK_DRAWN: f64 = 0.2;
/// A route is drawn in pieces of so many pixels, each of which is hidden or not.
const PIECE: f32 = 3.0;
/// So many upright lines join a route to its shadow.
const PLUMB_LINES: usize = 16;

/// Where a pixel's ray has come to.
#[derive(Clone, Copy)]
struct Ray {
    sample: [i16; 3],
    /// The axis along which it entered that cell, and at which depth. The depth is infinite outside the box.
    face: u8,
    depth: f32,
    /// For each axis, the depth at which it next enters a cell.
    crossings: Vector,
    /// That cell's, or infinity. Where the rock is drawn, it is that of the last reached cell on the way.
    distance: f32,
    is_in_rock: bool,
}

pub struct Solid {
    pub size: [usize; 2],
    pub shows_rock: bool,
    /// The box's sides, in pixels.
    extents: Vector,
    /// The picture's directions to the right, down and away from the eye.
    frame: [Vector; 3],
    /// Where the box's first corner lies in the picture.
    origin: Point,
    /// For each axis, the coordinates that are looked at.
    samples: [Vec<usize>; 3],
    rays: Vec<Ray>,
}

fn dot(a: Vector, b: Vector) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

impl Solid {
    /// The picture's longer side has so many pixels.
    pub(super) fn new(scene: &Scene, pixels: usize) -> Result<Self, Error> {
        let ((sin_turn, cos_turn), (sin_up, cos_up)) = (TURN.sin_cos(), ELEVATION.sin_cos());
        let frame = [
            [0.0, sin_turn, cos_turn],
            [cos_up, sin_up * cos_turn, -sin_up * sin_turn],
            [sin_up, -cos_up * cos_turn, cos_up * sin_turn],
        ];
        let proportions = scene.proportions();
        let spans = [0, 1].map(|side| dot(frame[side].map(f32::abs), proportions));
        let scale = (pixels as f32 - 2.0 * BORDER) / spans[0].max(spans[1]);
        let extents = proportions.map(|share| share * scale);
        let sample_along = |side: usize| {
            let count = side.min(MOST_SAMPLES);
            (0..count).map(|sample| sample * side / count).collect()
        };
        let grid = scene.query.grid_without_radius();
        let rock = 1.0 - grid.open_count() as f64 / grid.shape().cell_count() as f64;
        let mut solid = Self {
            shows_rock: rock > 0.0 && rock < MOST_ROCK_DRAWN,
            size: spans.map(|span| (span * scale + 2.0 * BORDER) as usize),
            extents,
            frame,
            origin: [0, 1].map(|side| BORDER - dot(frame[side].map(|part| part.min(0.0)), extents)),
            samples: scene.query.grid().shape().sides().map(sample_along),
            rays: Vec::new(),
        };
        let [width, height] = solid.size;
        let mut rays = Vec::new();
        memory::reserve(&mut rays, width * height)?;
        rays.extend((0..width * height).map(|pixel| solid.cast([pixel % width, pixel / width], scene)));
        solid.rays = rays;
        Ok(solid)
    }

    fn sample_size(&self, axis: usize) -> f32 {
        self.extents[axis] / self.samples[axis].len() as f32
    }

    /// The pixel's ray, where it enters the box.
    fn cast(&self, pixel: [usize; 2], scene: &Scene) -> Ray {
        let [right, down, away] = self.frame;
        let [x, y] = [0, 1].map(|side| pixel[side] as f32 + 0.5 - self.origin[side]);
        let from = [0, 1, 2].map(|axis| x * right[axis] + y * down[axis]);
        let depth_at = |axis: usize, at: f32| (at - from[axis]) / away[axis];
        let walls = [0, 1, 2].map(|axis| [0.0, self.extents[axis]].map(|at| depth_at(axis, at)));
        let entries = walls.map(|[a, b]| a.min(b));
        let face = (0..3).max_by(|&a, &b| entries[a].total_cmp(&entries[b])).unwrap_or(0);
        let is_inside = walls.iter().all(|&[a, b]| entries[face] < a.max(b));
        let sample = [0, 1, 2].map(|axis| {
            let at = (from[axis] + entries[face] * away[axis]) / self.sample_size(axis);
            (at as i16).clamp(0, self.samples[axis].len() as i16 - 1)
        });
        let next_wall =
            |axis: usize| f32::from(sample[axis] + i16::from(away[axis] > 0.0)) * self.sample_size(axis);
        let (distance, is_in_rock) = look_at(&self.samples, sample, scene).unwrap_or((f32::INFINITY, false));
        Ray {
            sample,
            face: face as u8,
            depth: if is_inside { entries[face] } else { f32::INFINITY },
            crossings: [0, 1, 2].map(|axis| depth_at(axis, next_wall(axis))),
            distance,
            is_in_rock,
        }
    }

    /// Lets each ray go on to the first cell that the scene shows.
    fn advance_rays(&mut self, scene: &Scene) {
        let away = self.frame[2];
        let strides = [0, 1, 2].map(|axis| self.sample_size(axis) / away[axis].abs());
        let last_shown = scene.last_shown() as f32;
        for stored in &mut self.rays {
            let mut ray = *stored;
            while ray.depth.is_finite()
                && if self.shows_rock { !ray.is_in_rock } else { ray.distance > last_shown }
            {
                let [a, b, c] = ray.crossings;
                let axis = if a <= b.min(c) { 0 } else { 1 + usize::from(c < b) };
                ray.face = axis as u8;
                ray.depth = ray.crossings[axis];
                ray.crossings[axis] += strides[axis];
                ray.sample[axis] += away[axis].signum() as i16;
                match look_at(&self.samples, ray.sample, scene) {
                    Some((f32::INFINITY, is_rock)) if self.shows_rock => ray.is_in_rock = is_rock,
                    Some((distance, _)) => ray.distance = distance,
                    None => ray.depth = f32::INFINITY,
                }
            }
            *stored = ray;
        }
    }

    /// How bright the surface at a pixel is. It is darker where it lies behind what is around it (Luft, Colditz and
    /// Deussen, 2006), which shows hollows at any size of cell.
    fn light(&self, pixel: usize, face_share: f32) -> f32 {
        let Ray { depth, face, .. } = self.rays[pixel];
        let behind =
            |other: usize| self.rays.get(other).map_or(f32::NEG_INFINITY, |other| depth - other.depth);
        let mut shadow = 0.0;
        for (reach, stride) in [(4, 1), (4, self.size[0]), (8, self.size[0] + 1)] {
            // On a plane, the two sides cancel.
            let most = 6.0 * reach as f32;
            let side = |other: usize| behind(other).clamp(-most, most);
            shadow += (side(pixel + reach * stride) + side(pixel.wrapping_sub(reach * stride)))
                .clamp(0.0, most)
                / most;
        }
        (0.9 + face_share * (FACE_LIGHTS[usize::from(face)] - 0.9)) * (1.0 - 0.18 * shadow)
    }

    pub(super) fn draw(&mut self, canvas: &mut Canvas, corner: [usize; 2], scene: &Scene) {
        self.advance_rays(scene);
        let project = |point: Vector| {
            [0, 1].map(|side| corner[side] as f32 + self.origin[side] + dot(self.frame[side], point))
        };
        let sides = scene.query.grid().shape().sides();
        let centre = |cell: Cell| {
            [0, 1, 2]
                .map(|axis| (cell.coordinates()[axis] as f32 + 0.5) * self.extents[axis] / sides[axis] as f32)
        };
        let route = scene.shown_route().filter(|_| !scene.has_long_route());
        let points =
            points_along(&route.into_iter().flat_map(Route::waypoints).map(centre).collect::<Vec<_>>());
        self.draw_box(canvas, project, false);
        self.draw_shadow(canvas, project, &points);
        self.draw_surface(canvas, corner, scene);
        self.draw_box(canvas, project, true);
        self.draw_route(canvas, project, &points);
        scene.draw_ends(canvas, |cell| project(centre(cell)), |_| corner[1]..corner[1] + self.size[1]);
    }

    fn draw_surface(&self, canvas: &mut Canvas, corner: [usize; 2], scene: &Scene) {
        // The faces of cells that are smaller than a few pixels would only be noise.
        let face_share =
            ((0..3).map(|axis| self.sample_size(axis)).fold(0.0, f32::max) / 5.0).clamp(0.45, 1.0);
        for (pixel, ray) in self.rays.iter().enumerate().filter(|(_, ray)| ray.depth.is_finite()) {
            let light = self.light(pixel, face_share);
            let colour = scene.colour_of(ray.distance.into());
            let colour = if self.shows_rock { key::rock_beside(colour) } else { colour };
            let colour = colour.map(|channel| (f32::from(channel) * light) as u8);
            canvas.set([corner[0] + pixel % self.size[0], corner[1] + pixel / self.size[0]], colour);
        }
    }

    /// The route's shadow on the floor of the box, with upright lines to it that show the route's height.
    fn draw_shadow(&self, canvas: &mut Canvas, project: impl Fn(Vector) -> Point, points: &[Vector]) {
        let on_floor = |[_, row, column]: Vector| project([self.extents[0], row, column]);
        points
            .windows(2)
            .for_each(|pair| canvas.stroke(on_floor(pair[0]), on_floor(pair[1]), 1.2, key::EDGE));
        for &point in points.iter().step_by(points.len() / PLUMB_LINES + 1).chain(points.last()) {
            canvas.stroke(project(point), on_floor(point), 0.4, key::EDGE);
        }
    }

    /// The route is thicker where it is nearer to the eye, and dotted where rock hides it.
    fn draw_route(&self, canvas: &mut Canvas, project: impl Fn(Vector) -> Point, points: &[Vector]) {
        let away = self.frame[2];
        let nearest = dot(away.map(|part| part.min(0.0)), self.extents);
        let deepest = dot(away.map(f32::abs), self.extents);
        let is_hidden = |point: Vector| {
            let [x, y] = [0, 1].map(|side| (self.origin[side] + dot(self.frame[side], point)) as usize);
            self.shows_rock
                && self.rays.get(y * self.size[0] + x).is_some_and(|ray| ray.depth < dot(away, point))
        };
        for (casing, colour) in [(1.0, key::PAPER), (0.0, key::ROUTE)] {
            for (index, pair) in points.windows(2).enumerate() {
                let radius = 3.2 - 2.4 * (dot(away, pair[0]) - nearest) / deepest;
                match is_hidden(pair[0]) {
                    false => canvas.stroke(project(pair[0]), project(pair[1]), radius + casing, colour),
                    true if index % 3 == 0 => {
                        canvas.stroke(project(pair[0]), project(pair[0]), 1.2 + casing, colour)
                    }
                    true => {}
                }
            }
        }
    }

    /// The box's three hidden edges, or the nine others and the names of the axes.
    fn draw_box(&self, canvas: &mut Canvas, project: impl Fn(Vector) -> Point, is_in_front: bool) {
        const FARTHEST_CORNER: usize = 0b101;
        let corner =
            |bits: usize| project([0, 1, 2].map(|axis| self.extents[axis] * (bits >> axis & 1) as f32));
        for (from, axis) in (0..8).flat_map(|from| (0..3).map(move |axis| (from, axis))) {
            let to = from | 1 << axis;
            if to != from && is_in_front != [from, to].contains(&FARTHEST_CORNER) {
                canvas.stroke(
                    corner(from),
                    corner(to),
                    0.5,
                    if is_in_front { key::EDGE } else { key::UNREACHED },
                );
            }
        }
        // Each name stands outside the middle of an edge at the picture's rim.
        for (axis, from, [x, y]) in
            [(0, 0b110, [4.0, -8.0]), (1, 0b001, [-34.0, 6.0]), (2, 0b011, [0.0, 8.0])]
        {
            let ends = [corner(from), corner(from | 1 << axis)];
            let place = [ends[0][0].midpoint(ends[1][0]) + x, ends[0][1].midpoint(ends[1][1]) + y];
            canvas.text(place.map(|at| at as usize), AXIS_NAMES[axis], Font::PLAIN, key::EDGE);
        }
    }
}

/// The waypoints, and points between them that lie at most a piece apart.
fn points_along(waypoints: &[Vector]) -> Vec<Vector> {
    let mut points = waypoints[..waypoints.len().min(1)].to_vec();
    for pair in waypoints.windows(2) {
        let leg = [0, 1, 2].map(|axis| pair[1][axis] - pair[0][axis]);
        let pieces = (dot(leg, leg).sqrt() / PIECE).ceil();
        let end_of = |piece: usize| [0, 1, 2].map(|axis| pair[0][axis] + leg[axis] * piece as f32 / pieces);
        points.extend((1..=pieces as usize).map(end_of));
    }
    points
}

/// The cell's distance, which is infinite if it has not been reached, and whether it is rock. `None` outside the box.
#[inline(always)]
fn look_at(samples: &[Vec<usize>; 3], sample: [i16; 3], scene: &Scene) -> Option<(f32, bool)> {
    let along = |axis: usize| samples[axis].get(sample[axis] as usize).copied();
    let cell = Cell::new(along(0)?, along(1)?, along(2)?);
    let is_open = scene.query.grid_without_radius().is_open(cell);
    let distance = is_open.then(|| scene.answer.distance_to(cell)).flatten();
    Some((distance.map_or(f32::INFINITY, |distance| distance as f32), !is_open))
}
