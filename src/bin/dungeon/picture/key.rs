//! The colours and signs of a picture, and the key that explains them.

use std::ops::Range;

use dungeon_bfs::{Measure, Rounded};

use super::Scene;
use super::canvas::{Canvas, Colour, Font, Point, mix};
use crate::input::sizes_text;

pub const PAPER: Colour = [255, 255, 255];
pub const INK: Colour = [30, 30, 30];
pub const ROCK: Colour = [58, 54, 52];
pub const UNREACHED: Colour = [222, 222, 222];
const LIT_ROCK: Colour = [165, 158, 152];
pub const NO_ROOM: Colour = [190, 156, 128];
pub const ROUTE: Colour = [228, 26, 28];
pub const FRONT: Colour = [255, 140, 20];
pub const EDGE: Colour = [120, 120, 120];
const START: Colour = [0, 90, 200];

/// The room that the key takes.
pub const SIZE: [usize; 2] = [800, 76];
const SCALE_WIDTH: usize = 400;

/// How far from its cell a start's or an exit's sign stands.
const SIGN_OFFSET: f32 = 19.0;
const SIGN_RADIUS: f32 = 10.5;

/// Fewer than 256 colours that are near all those of an animation: its own, their shades, and the blends at edges.
pub fn animation_palette(scale: &Scale) -> Vec<Colour> {
    let shares = |count: u8| (0..count).map(move |index| f32::from(index) / f32::from(count - 1));
    let mut palette = vec![ROCK, NO_ROOM, UNREACHED];
    for colour in shares(26).map(|share| scale.colour_at(share.into())).chain([FRONT]) {
        palette.extend(shares(7).map(|share| mix(colour, [0; 3], 0.66 * share)));
    }
    for colour in shares(7).map(|share| rock_beside(scale.colour_at(share.into()))).chain([LIT_ROCK]) {
        palette.extend(shares(3).map(|share| mix(colour, [0; 3], 0.1 + 0.4 * share)));
    }
    for ink in [INK, ROUTE, START] {
        palette.extend(shares(11).map(|share| mix(PAPER, ink, share)));
    }
    palette
}

/// The colour of rock in a solid, beside a cell of this colour.
pub fn rock_beside(cell: Colour) -> Colour {
    mix(cell, LIT_ROCK, 0.55)
}

/// The font has no micro sign.
fn in_latin_letters(unit: &str) -> String {
    unit.replace(['µ', 'μ'], "u")
}

/// The colours from a start to the farthest cell. Costs have other ones than minutes.
pub struct Scale {
    pub measure: Measure,
    pub farthest: f64,
    /// What the values are, such as `length in m`.
    caption: String,
    colours: [Colour; 256],
}

impl Scale {
    /// `length_unit` is that of costs which are plain lengths.
    pub fn new(measure: Measure, farthest: f64, length_unit: Option<&str>) -> Self {
        // The darkest end would look like rock, the palest like cells not reached, and red like the route.
        let colour = |index: usize| match measure {
            Measure::Minutes => colorous::VIRIDIS.eval_continuous(0.18 + 0.82 * index as f64 / 255.0),
            Measure::Cost => colorous::YELLOW_GREEN_BLUE.eval_continuous(0.82 - 0.76 * index as f64 / 255.0),
        };
        let caption = match (measure, length_unit) {
            (Measure::Minutes, _) => "minutes".into(),
            (Measure::Cost, Some(unit)) => format!("length in {}", in_latin_letters(unit)),
            (Measure::Cost, None) => "cost".into(),
        };
        Self { measure, farthest, caption, colours: std::array::from_fn(|index| colour(index).into_array()) }
    }

    pub fn unit(&self) -> &'static str {
        if self.measure == Measure::Minutes { "minute" } else { "cost" }
    }

    fn share(&self, distance: f64) -> f64 {
        if distance > 0.0 { distance / self.farthest } else { 0.0 }
    }

    pub fn colour(&self, distance: f64) -> Colour {
        self.colour_at(self.share(distance))
    }

    fn colour_at(&self, share: f64) -> Colour {
        self.colours[usize::from((255.0 * share + 0.5) as u8)]
    }

    /// Steps of 1, 2 or 5 times a power of ten, and the farthest.
    fn ticks(&self) -> Vec<(f64, String)> {
        let farthest = self.farthest;
        let is_whole = self.measure == Measure::Minutes;
        let mut steps = (if is_whole { 0 } else { -40 }..40)
            .flat_map(|power| [1.0, 2.0, 5.0].map(|digit| digit * 10_f64.powi(power)));
        let step = steps.find(|step| farthest / step < 7.0).unwrap_or(1.0);
        let round =
            (0..7).map(|count| f64::from(count) * step).filter(|tick| farthest - tick > farthest / 8.0);
        round
            .chain([farthest])
            .map(|tick| (tick, if is_whole { tick.to_string() } else { Rounded(tick).to_string() }))
            .collect()
    }
}

#[derive(Clone, Copy)]
pub enum Sign {
    Start,
    Exit,
    Up,
    Down,
}

impl Sign {
    /// Draws it on a pointer to `point`, on the side with the most room from `others`, so that it hides no move.
    /// It keeps within `panel_rows` if it can, as captions stand above and below them. Returns where it stands.
    pub fn draw_beside(
        self,
        canvas: &mut Canvas,
        point: Point,
        panel_rows: Range<usize>,
        others: impl Iterator<Item = Point>,
    ) -> Point {
        let reach = SIGN_OFFSET * std::f32::consts::FRAC_1_SQRT_2;
        // Where no side fits, the first is taken, and there is more room below a panel than above.
        let mut sides = [[-1.0, 1.0], [1.0, 1.0], [-1.0, -1.0], [1.0, -1.0]]
            .map(|[x, y]| ([point[0] + reach * x, point[1] + reach * y], SIGN_OFFSET - 1.0));
        for [x, y] in others.filter(|other| (other[0] - point[0]).abs() < 2.0 * SIGN_OFFSET) {
            sides.iter_mut().for_each(|(place, room)| *room = room.min((place[0] - x).hypot(place[1] - y)));
        }
        for ([_, y], room) in &mut sides {
            if *y - SIGN_RADIUS < panel_rows.start as f32 || *y + SIGN_RADIUS > panel_rows.end as f32 {
                *room = f32::NEG_INFINITY;
            }
        }
        let (place, _) = sides
            .into_iter()
            .reduce(|best, side| if side.1 > best.1 { side } else { best })
            .unwrap_or_default();
        let colour = if matches!(self, Self::Start) { START } else { ROUTE };
        canvas.stroke(point, place, 2.0, PAPER);
        canvas.stroke(point, place, 1.0, colour);
        canvas.stroke(point, point, 2.2, colour);
        self.draw(canvas, place, 0.0);
        place
    }

    /// `cell` is the width of a cell in pixels.
    pub fn draw(self, canvas: &mut Canvas, centre: Point, cell: f32) {
        let (letter, colour) = match self {
            Self::Start => ("S", START),
            Self::Exit => ("E", ROUTE),
            Self::Up | Self::Down => {
                let radius = (cell / 5.0).clamp(1.6, 5.5);
                let points_up = matches!(self, Self::Up);
                canvas.triangle(centre, radius + 1.0, points_up, if points_up { INK } else { PAPER });
                return canvas.triangle(centre, radius, points_up, if points_up { PAPER } else { ROUTE });
            }
        };
        canvas.stroke(centre, centre, SIGN_RADIUS, PAPER);
        canvas.stroke(centre, centre, 9.0, colour);
        let corner = [centre[0] - Font::BOLD.width(letter) as f32 / 2.0, centre[1] - 8.0];
        canvas.text(corner.map(|at| at.round() as usize), letter, Font::BOLD, PAPER);
    }
}

/// Draws the lines of a route, cased in white so that they show on any colour.
pub fn draw_route<I: Iterator<Item = [Point; 2]>>(canvas: &mut Canvas, lines: impl Fn() -> I, cell: f32) {
    let radius = (cell / 9.0).clamp(0.8, 2.5);
    for (radius, colour) in [(radius + (cell / 8.0).clamp(0.0, 1.0), PAPER), (radius, ROUTE)] {
        lines().for_each(|[from, to]| canvas.stroke(from, to, radius, colour));
    }
}

pub fn draw(canvas: &mut Canvas, [left, top]: [usize; 2], scene: &Scene, shows_stairs: bool) {
    let scale = scene.scale;
    let is_animated = scene.moment.is_some();
    let scale_left = left + Font::PLAIN.width(&scale.caption) + 14;
    canvas.text([left, top], &scale.caption, Font::PLAIN, INK);
    canvas.fill([scale_left, top], [SCALE_WIDTH, 16], |[x, _]| {
        scale.colour_at(x as f64 / (SCALE_WIDTH - 1) as f64)
    });
    if let Some(size) = scene.voxel_size.filter(|size| size.unit().is_some() || size.sizes() != [1.0; 3]) {
        let sizes = sizes_text(size, scene.query.grid());
        let unit = in_latin_letters(size.unit().unwrap_or_default());
        canvas.text(
            [scale_left + SCALE_WIDTH + 24, top],
            &format!("cells: {sizes} {unit}"),
            Font::PLAIN,
            INK,
        );
    }
    for (distance, label) in scale.ticks() {
        let x = scale_left + (scale.share(distance) * (SCALE_WIDTH - 1) as f64) as usize;
        canvas.fill([x, top + 16], [1, 4], |_| INK);
        canvas.text([x - Font::PLAIN.width(&label) / 2, top + 21], &label, Font::PLAIN, INK);
    }

    let mut x = left;
    let y = top + 54;
    let mut entry = |label: &str, sample: &dyn Fn(&mut Canvas, [usize; 2], Point)| {
        sample(canvas, [x, y], [x as f32 + 8.0, y as f32 + 8.0]);
        canvas.text([x + 23, y], label, Font::PLAIN, INK);
        x += Font::PLAIN.width(label) + 38;
    };
    let front = is_animated.then_some(("front", FRONT));
    let no_room = scene.query.radius().map(|_| ("no room", NO_ROOM));
    for (label, colour) in
        [Some(("rock", ROCK)), no_room, Some(("not reached", UNREACHED)), front].into_iter().flatten()
    {
        entry(label, &|canvas, corner, _| canvas.fill(corner, [16, 16], |_| colour));
    }
    entry("route", &|canvas, _, [x, y]| canvas.stroke([x - 7.0, y], [x + 7.0, y], 2.0, ROUTE));
    let signs = [("start", Sign::Start), ("exit", Sign::Exit), ("up", Sign::Up), ("down", Sign::Down)];
    for (label, sign) in &signs[..if shows_stairs { 4 } else { 2 }] {
        entry(label, &|canvas, _, centre| sign.draw(canvas, centre, 22.0));
    }
}
