//! `--picture`: a title, a view of the dungeon that suits its size, and a key.

mod animation;
mod canvas;
mod key;
mod levels;
mod solid;
mod volume;

use std::io::Write;
use std::ops::Range;
use std::path::Path;

use canvas::{Canvas, Colour, Font, Point};
use dungeon_bfs::{Algorithm, Answer, Cell, Error, Query, Route, VoxelSize};
use key::{Scale, Sign};
use levels::Levels;
use volume::Volume;

/// About the height of a view.
const PIXELS_OF_STILL: usize = 1100;
const PIXELS_OF_ANIMATION: usize = 560;
const MARGIN: usize = 32;
const TITLE_HEIGHT: usize = 36;
/// The room for a panel's caption, and between two panels.
const CAPTION_HEIGHT: usize = 26;
const GAP: usize = 20;
/// More starts or exits than this, as on a face, would hide all else.
const MOST_SIGNS: usize = 12;
/// A sign keeps clear of so many cells of the route.
const MOST_AVOIDED: usize = 1 << 14;
/// A route that is longer than so many of the grid's longest side would cover the solid.
const MOST_CROSSINGS: usize = 60;
/// A side that is shorter than this share of the longest is stretched to it.
const LEAST_PROPORTION: f64 = 0.06;
const AXIS_NAMES: [&str; 3] = ["level", "row", "column"];

/// What an encoder allocates for itself, with plenty to spare.
const COMPRESSOR_BYTES: usize = 4 << 20;

/// One frame of an animation. The front is the cells that are farther than `after`, up to `until`.
#[derive(Clone, Copy)]
struct Moment {
    after: f64,
    until: f64,
    shows_route: bool,
}

/// What there is to draw.
#[derive(Clone, Copy)]
struct Scene<'a> {
    query: &'a Query,
    /// It has a field.
    answer: &'a Answer,
    voxel_size: Option<&'a VoxelSize>,
    scale: &'a Scale,
    /// `None` in a still picture.
    moment: Option<Moment>,
}

impl Scene<'_> {
    fn colour(&self, cell: Cell) -> Colour {
        match self.answer.distance_to(cell) {
            Some(distance) => self.colour_of(distance),
            None if self.query.grid().is_open(cell) => key::UNREACHED,
            None if self.query.grid_without_radius().is_open(cell) => key::NO_ROOM,
            None => key::ROCK,
        }
    }

    /// The greatest distance that has been reached by now.
    fn last_shown(&self) -> f64 {
        // The field is rounded, so the exit's own value may lie just above the answer.
        self.moment.map_or(f32::MAX.into(), |moment| moment.until * (1.0 + f64::from(f32::EPSILON)))
    }

    /// The colour of a cell that is reached at this distance.
    fn colour_of(&self, distance: f64) -> Colour {
        match self.moment {
            _ if distance > self.last_shown() => key::UNREACHED,
            Some(moment) if distance > moment.after && !moment.shows_route => key::FRONT,
            _ => self.scale.colour(distance),
        }
    }

    fn spacing(&self) -> [f64; 3] {
        self.voxel_size.map_or([1.0; 3], VoxelSize::sizes)
    }

    /// The grid's lengths, as shares of the longest.
    fn proportions(&self) -> [f32; 3] {
        let sides = self.query.grid().shape().sides();
        let lengths = [0, 1, 2]
            .map(|axis| if sides[axis] > 1 { sides[axis] as f64 * self.spacing()[axis] } else { 0.0 });
        let longest = lengths.into_iter().fold(0.0, f64::max);
        lengths.map(|length| (length / longest).max(LEAST_PROPORTION) as f32)
    }

    fn shown_route(&self) -> Option<&Route> {
        self.answer.route().filter(|_| self.moment.is_none_or(|moment| moment.shows_route))
    }

    fn has_long_route(&self) -> bool {
        let longest = self.query.grid().shape().sides().into_iter().max().unwrap_or(1);
        self.answer.route().is_some_and(|route| route.moves().len() > MOST_CROSSINGS * longest)
    }

    /// The two cells of each move that is shown, or of each leg if they all lie in one level.
    fn lines(&self) -> impl Iterator<Item = [Cell; 2]> {
        let by_legs =
            self.answer.algorithm() == Algorithm::ThetaStar && self.query.grid().shape().sides()[0] == 1;
        let cells = move || {
            let legs = self.shown_route().filter(|_| by_legs).into_iter().flat_map(Route::waypoints);
            legs.chain(self.shown_route().filter(|_| !by_legs).into_iter().flat_map(Route::cells))
        };
        cells().zip(cells().skip(1)).map(Into::into)
    }

    /// Marks the starts and exits, all if they are few or else the route's own, where `centre` puts them.
    /// `panel_rows` gives the rows of pixels that a cell's panel takes.
    fn draw_ends(
        &self,
        canvas: &mut Canvas,
        centre: impl Fn(Cell) -> Point,
        panel_rows: impl Fn(Cell) -> Range<usize>,
    ) {
        let few = |cells: &mut dyn Iterator<Item = Cell>, end: usize| {
            let cells: Vec<Cell> = cells.take(MOST_SIGNS + 1).collect();
            if cells.len() <= MOST_SIGNS {
                cells
            } else {
                self.answer.route().iter().map(|route| [route.start(), route.exit()][end]).collect()
            }
        };
        let starts = few(&mut self.query.starts(), 0).into_iter().map(|cell| (cell, Sign::Start));
        let exits = few(&mut self.query.exits(), 1).into_iter().map(|cell| (cell, Sign::Exit));
        let ends: Vec<(Cell, Sign)> = starts.chain(exits).collect();
        let mut taken: Vec<Point> = ends.iter().map(|&(cell, _)| centre(cell)).collect();
        for (cell, sign) in ends {
            let route = self.answer.route().into_iter().flat_map(Route::cells).take(MOST_AVOIDED);
            let others = route.map(&centre).chain(taken.iter().copied());
            let place = sign.draw_beside(canvas, centre(cell), panel_rows(cell), others);
            taken.push(place);
        }
    }
}

trait View {
    fn size(&self) -> [usize; 2];
    /// An animation's moments come latest first.
    fn draw(&mut self, canvas: &mut Canvas, corner: [usize; 2], scene: &Scene);
}

/// The layout that a picture, or every frame of an animation, has.
struct Page<'a> {
    title: &'a str,
    view: Box<dyn View>,
    shows_stairs: bool,
    size: [usize; 2],
}

impl<'a> Page<'a> {
    fn new(title: &'a str, scene: &Scene, pixels: usize) -> Result<Self, Error> {
        let shape = scene.query.grid().shape();
        let levels = [pixels, PIXELS_OF_STILL]
            .into_iter()
            .find_map(|room| Levels::fitting(shape, scene.spacing(), room));
        let shows_stairs = levels.is_some() && shape.sides()[0] > 1;
        let view: Box<dyn View> = match levels {
            Some(levels) => Box::new(levels),
            None => Box::new(Volume::new(scene, pixels)?),
        };
        let [width, height] = view.size();
        let width = width.max(key::SIZE[0]).max(Font::TITLE.width(title));
        let size = [width + 2 * MARGIN, MARGIN + TITLE_HEIGHT + height + MARGIN + key::SIZE[1] + MARGIN / 2];
        Ok(Self { title, view, shows_stairs, size })
    }

    fn draw(&mut self, title: &str, scene: &Scene) -> Result<Canvas, Error> {
        let mut canvas = Canvas::new(self.size, key::PAPER)?;
        canvas.text([MARGIN, MARGIN], title, Font::TITLE, key::INK);
        self.view.draw(&mut canvas, [MARGIN, MARGIN + TITLE_HEIGHT], scene);
        let key_top = self.size[1] - MARGIN / 2 - key::SIZE[1];
        key::draw(&mut canvas, [MARGIN, key_top], scene, self.shows_stairs);
        Ok(canvas)
    }
}

/// The encoders panic where memory runs out, so the room that they need is asked for first.
fn ensure_room_to_compress() -> Result<(), Error> {
    dungeon_bfs::memory::filled(COMPRESSOR_BYTES, 0_u8).map(|room| drop(std::hint::black_box(room)))
}

/// Writes a GIF if `name` ends in `.gif`, and otherwise a PNG. The answer has a field. `length_unit`
/// is that of costs which are plain lengths.
pub fn write(
    out: &mut dyn Write,
    name: &Path,
    title: &str,
    query: &Query,
    answer: &Answer,
    voxel_size: Option<&VoxelSize>,
    length_unit: Option<&str>,
) -> Result<(), Error> {
    let farthest = answer.flood().unwrap_or_default().farthest;
    let is_animated = name.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("gif"));
    // An animation ends where the search does, and is smaller.
    let (end, pixels) = match is_animated {
        false => (farthest, PIXELS_OF_STILL),
        true => (answer.distance().unwrap_or(farthest), PIXELS_OF_ANIMATION),
    };
    let scale = &Scale::new(answer.measure(), end, length_unit);
    let scene = Scene { query, answer, voxel_size, scale, moment: None };
    let mut page = Page::new(title, &scene, pixels)?;
    if is_animated {
        return animation::write(out, page, scene);
    }
    let canvas = page.draw(title, &scene)?;
    ensure_room_to_compress()?;
    Ok(canvas.write_png(out)?)
}
