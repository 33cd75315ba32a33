//! The judge's text format: a header `L R C`, then the cells, any number of times.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod exits;
mod moving_ai;
mod pack;
mod parts;
mod scanner;
#[cfg(test)]
mod tests;

use std::io::Read;

use exits::Exits;
use moving_ai::Map;
use pack::Packer;
use parts::Parts;
use scanner::Position;
pub(super) use scanner::{Scanner, TextFile};

use crate::grid::brick::EDGE;
use crate::grid::builder::GridBuilder;
use crate::grid::cell_set::CellSetBuilder;
use crate::{Cell, Error, Query, Shape};

/// More than any heading has, and few enough that a file of another kind is soon refused.
const MAX_TITLE_LINES: usize = 20;
/// The longest title line, and the longest run of separators: an endless line must end in an error.
const MAX_FILLER: usize = 1 << 20;
/// The most characters of a header's word that are read, and of any text that a message quotes.
const MAX_WORD: usize = 40;
const HEADER: &str = "a header `LEVELS ROWS COLUMNS`";
const IF_A_MATRIX: &str = "if this is a matrix of numbers, convert it: numpy.save(\"out.npy\", numpy.loadtxt(name)), \
    with delimiter=\",\" if it has commas";
const END: &str = "the end of the input";

fn is_cell(character: char) -> bool {
    matches!(character, '.' | '#' | 'S' | 's' | 'E' | 'e')
}

/// Beside the plain ones: a spreadsheet's quotes, the byte order mark of a file that was appended
/// to another, and the end-of-file mark of DOS editors.
fn is_separator(character: char) -> bool {
    matches!(character, ',' | ';' | '"' | '\u{FEFF}' | '\x1A')
        || character.is_whitespace() && character != '\n'
}

fn describe(character: Option<char>) -> String {
    match character {
        None => END.into(),
        Some('\n') => "the end of the line".into(),
        Some('\0') => "a zero byte (binary data, or UTF-16 without a byte order mark)".into(),
        Some(char::REPLACEMENT_CHARACTER) => "a byte that is not UTF-8".into(),
        Some(other) => format!("{other:?}"),
    }
}

fn as_of_a_matrix(mut error: Error) -> Error {
    if let Error::Text { found, .. } = &mut error {
        *found = format!("{found}; {IF_A_MATRIX}");
    }
    error
}

pub(super) struct TextReader<R> {
    scanner: Scanner<R>,
    packer: Packer,
    part_cells: usize,
    needs_start: bool,
    /// The dungeon being read, counted from 1.
    dungeon: u64,
    pub title_lines: usize,
}

impl<R: Read> TextReader<R> {
    pub fn new(scanner: Scanner<R>, needs_start: bool) -> Self {
        let packer = pack::fastest();
        Self { scanner, packer, part_cells: parts::PART_CELLS, needs_start, dungeon: 0, title_lines: 0 }
    }

    /// `None` at the terminator or the end of the input.
    pub fn next_dungeon(&mut self) -> Result<Option<Query>, Error> {
        self.dungeon += 1;
        if self.dungeon == 1
            && let Some(map) = self.skip_title()?
        {
            return Ok(Some(Query::new(&map.read(&mut self.scanner)?)));
        }
        if self.skip_blank_lines()?.is_none() {
            return Ok(None);
        }
        let position = self.scanner.position;
        let header = self.header();
        if self.dungeon == 1 {
            return self.first_dungeon(header, position);
        }
        header?.map(|shape| self.cells(shape, position)).transpose()
    }

    /// A matrix of numbers begins as a header does, but then no cell follows.
    #[cold]
    fn first_dungeon(
        &mut self,
        header: Result<Option<Shape>, Error>,
        at: Position,
    ) -> Result<Option<Query>, Error> {
        let next = match header {
            Ok(_) => self.skip_blank_lines()?,
            Err(Error::Text { .. }) => self.skip_blank_lines().unwrap_or_default(),
            Err(other) => return Err(other),
        };
        let dungeon = match header {
            Ok(Some(shape)) => self.cells(shape, at).map(Some),
            Ok(None) if next.is_none() => Ok(None),
            Ok(None) => {
                Err(self.error(at, HEADER, "`0 0 0` with no dungeon before it, and more data after it"))
            }
            Err(error) => Err(error),
        };
        dungeon.map_err(
            |error| if matches!(next, Some('0'..='9' | '-')) { as_of_a_matrix(error) } else { error },
        )
    }

    /// After the terminator: whether a header and a cell follow, at once or after a title.
    pub fn finds_another_dungeon(&mut self) -> Result<bool, Error> {
        for _ in 0..=MAX_TITLE_LINES {
            match self.line_begins_a_dungeon() {
                Ok(true) => return Ok(true),
                Err(error @ Error::Io(_)) => return Err(error),
                // Anything may stand there.
                Ok(false) | Err(_) => {}
            }
        }
        Ok(false)
    }

    fn line_begins_a_dungeon(&mut self) -> Result<bool, Error> {
        match self.skip_blank_lines()? {
            Some('0'..='9') => Ok(self.header()?.is_some() && self.skip_blank_lines()?.is_some_and(is_cell)),
            _ => {
                while self.scanner.peek()?.is_some_and(|character| character != '\n') {
                    self.scanner.bump();
                }
                Ok(false)
            }
        }
    }

    /// Whether what comes next can be the terminator, or is the end of the input.
    pub fn may_end_here(&mut self) -> Result<bool, Error> {
        Ok(matches!(self.skip_blank_lines()?, None | Some('0')))
    }

    /// What has not been taken into the buffer yet.
    pub fn input(&mut self) -> &mut R {
        &mut self.scanner.input
    }

    fn error(&self, at: Position, expected: impl Into<String>, found: impl Into<String>) -> Error {
        let Position { line, column } = at;
        Error::Text { line, column, dungeon: self.dungeon, expected: expected.into(), found: found.into() }
    }

    fn error_here(&self, expected: impl Into<String>, found: impl Into<String>) -> Error {
        self.error(self.scanner.position, expected, found)
    }

    /// Peeks at the next character that is no separator.
    #[inline(always)]
    fn skip_separators(&mut self) -> Result<Option<char>, Error> {
        match self.scanner.peek()? {
            plain @ Some('.' | '#' | '\n' | 'S' | 'E' | '0'..='9') => Ok(plain),
            _ => self.skip_separators_slowly(),
        }
    }

    fn skip_separators_slowly(&mut self) -> Result<Option<char>, Error> {
        for _ in 0..=MAX_FILLER {
            match self.scanner.peek()? {
                Some(character) if is_separator(character) => self.scanner.bump(),
                other => return Ok(other),
            }
        }
        Err(self.error_here("a cell or a number", "more separators in a row than the limit of 2^20"))
    }

    #[inline(always)]
    fn skip_blank_lines(&mut self) -> Result<Option<char>, Error> {
        loop {
            match self.skip_separators()? {
                Some('\n') => self.scanner.bump(),
                other => return Ok(other),
            }
        }
    }

    /// Stops before the first header's first digit, or after a line that begins a map.
    fn skip_title(&mut self) -> Result<Option<Map>, Error> {
        loop {
            match self.skip_blank_lines()? {
                Some('0'..='9') => return Ok(None),
                None => return Err(self.error_here(HEADER, format!("{END} and no dungeon"))),
                Some(_) => {
                    if let Some(map) = self.skip_title_line()? {
                        return Ok(Some(map));
                    }
                }
            }
        }
    }

    fn skip_title_line(&mut self) -> Result<Option<Map>, Error> {
        let position = self.scanner.position;
        let mut opening = String::new();
        let mut only_cells = true;
        for length in 0.. {
            match self.scanner.peek()? {
                None | Some('\n') => break,
                zero @ Some('\0') if length < 2 => return Err(self.error_here(HEADER, describe(zero))),
                Some('\0') => return Err(Error::UnknownFormat),
                Some(_) if length == MAX_FILLER => {
                    return Err(self.error(
                        position,
                        HEADER,
                        "a line longer than the limit of 2^20 characters",
                    ));
                }
                Some(character) => {
                    only_cells &= is_cell(character) || is_separator(character);
                    opening.extend((length < MAX_WORD).then_some(character));
                    self.scanner.bump();
                }
            }
        }
        if let Some(map) = Map::announced_by(&opening) {
            return Ok(Some(map));
        }
        let signed_number =
            matches!(opening.chars().collect::<Vec<_>>()[..], ['-' | '+' | '−', '0'..='9', ..]);
        if only_cells || signed_number {
            let error =
                self.error(position, format!("{HEADER} with sides of 1 or more"), format!("{opening:?}"));
            return Err(if signed_number { as_of_a_matrix(error) } else { error });
        }
        if self.title_lines == MAX_TITLE_LINES {
            let expected = format!("{HEADER} after a title of at most {MAX_TITLE_LINES} lines");
            return Err(self.error(position, expected, format!("{opening:?}")));
        }
        self.title_lines += 1;
        Ok(None)
    }

    /// `None` for the terminator.
    fn header(&mut self) -> Result<Option<Shape>, Error> {
        let position = self.scanner.position;
        let [levels, rows, columns] = self.scanner.plain_header().map_or_else(|| self.sides(), Ok)?;
        if [levels, rows, columns] == [0; 3] {
            return Ok(None);
        }
        Shape::new(levels, rows, columns).map(Some).map_err(|error| {
            let expected = match error {
                Error::Limit(_) => "a size within the limit of 2^40 cells",
                _ => "sides of 1 or more, or the terminator `0 0 0`",
            };
            self.error(position, expected, format!("`{levels} {rows} {columns}`"))
        })
    }

    fn sides(&mut self) -> Result<[usize; 3], Error> {
        let levels = self.side("levels", false)?;
        let rows = self.side("rows", false)?;
        Ok([levels, rows, self.side("columns", levels == 0 && rows == 0)?])
    }

    /// Nothing after the terminator is read, so its last number may be followed by anything.
    fn side(&mut self, name: &str, may_terminate: bool) -> Result<usize, Error> {
        let first = self.skip_blank_lines()?;
        let position = self.scanner.position;
        let mut word = String::new();
        while let Some(character) = self.scanner.peek()?
            && !(is_separator(character) || character.is_control())
            && (character.is_ascii_digit() || !(may_terminate && word == "0"))
            && word.len() < MAX_WORD
        {
            word.push(character);
            self.scanner.bump();
        }
        let is_number = !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_digit());
        let expected = match word.parse() {
            Ok(side) if is_number && word.len() < MAX_WORD => return Ok(side),
            _ if is_number => "a size within the limit of 2^40 cells".into(),
            _ if self.dungeon > 1 && name == "levels" && word.chars().all(is_cell) && !word.is_empty() => {
                format!("{HEADER}, as dungeon {} has all its rows", self.dungeon - 1)
            }
            _ => format!("the number of {name} (1 or more) in {HEADER}"),
        };
        Err(self.error(
            position,
            expected,
            if word.is_empty() { describe(first) } else { format!("{word:?}") },
        ))
    }

    #[inline]
    fn cells(&mut self, shape: Shape, header: Position) -> Result<Query, Error> {
        if shape.cell_count() > self.part_cells as u64
            && self.skip_blank_lines()?.is_some()
            && let Some(query) = self.cells_in_parts(shape)
        {
            return Ok(query);
        }
        self.cells_in_order(shape, header)
    }

    /// Reads the cells on several threads. With `None`, no text has been consumed, so it can still be read in order.
    fn cells_in_parts(&mut self, shape: Shape) -> Option<Query> {
        let parts = Parts::of(self.scanner.file.as_ref()?, shape, self.part_cells)?;
        let whole = parts.read(self.scanner.offset()).ok()?;
        if self.needs_start && whole.query.starts().take(2).count() != 1 {
            return None;
        }
        self.scanner.jump(whole.bytes, whole.end);
        Some(whole.query)
    }

    fn cells_in_order(&mut self, shape: Shape, header: Position) -> Result<Query, Error> {
        let mut grid = GridBuilder::new(shape);
        let mut starts = CellSetBuilder::default();
        let mut exits = Exits::default();
        let mut first_start = None;
        // The line on which the last row ended, to tell a long row from a short one.
        let mut row_ended_on = 0;
        while !grid.is_full() {
            let character = self.skip_separators()?;
            match character {
                Some('\n') if grid.next.column == 0 => {
                    self.scanner.bump();
                    continue;
                }
                Some('.' | '#' | 'E')
                    if grid.next.column.is_multiple_of(EDGE)
                        && self.pack(&mut grid, &mut exits, &mut row_ended_on)? =>
                {
                    continue;
                }
                Some('.' | '#') => {}
                Some('E' | 'e') => exits.add(&grid)?,
                Some('S' | 's') => {
                    let Position { line, column } = *first_start.get_or_insert(self.scanner.position);
                    if self.needs_start
                        && (line, column) != (self.scanner.position.line, self.scanner.position.column)
                    {
                        let found = format!("a second one (the first is at line {line}, column {column})");
                        return Err(self.error_here("one start `S`", found));
                    }
                    starts.add(grid.layout.patch(grid.next))?;
                }
                _ => {
                    return Err(self.misplaced(character, &grid, row_ended_on == self.scanner.position.line));
                }
            }
            grid.push(character != Some('#'))?;
            self.scanner.bump();
            if grid.next.column == 0 {
                row_ended_on = self.scanner.position.line;
            }
        }
        // A last row that is too long must not be answered as if it were right.
        match self.skip_separators()? {
            None | Some('\n' | '0'..='9') => {}
            other => {
                let expected =
                    format!("the end of the line after the last row of {} cells", shape.sides()[2]);
                return Err(self.error_here(expected, describe(other)));
            }
        }
        if self.needs_start && first_start.is_none() {
            return Err(self.error(header, "a start `S` in this dungeon", "none"));
        }
        let grid = grid.finish()?;
        let exits = exits.finish(&grid)?;
        Ok(Query::from_sets(grid, first_start.map(|_| starts.finish()), exits))
    }

    /// Lets the fast path take what it can. A cell must just have been peeked. Returns whether it took any.
    #[inline(always)]
    fn pack(
        &mut self,
        grid: &mut GridBuilder,
        exits: &mut Exits,
        row_ended_on: &mut u64,
    ) -> Result<bool, Error> {
        let row_before = (grid.next.level, grid.next.row);
        let has_packed = exits.count >= exits::MANY && exits.pack(&mut self.scanner, self.packer, grid)?
            || self.scanner.skip((self.packer)(self.scanner.buffered(), grid));
        // The packed text is cells and line ends, so it began this row on this line or an earlier one.
        let Position { line, column } = self.scanner.position;
        if (grid.next.level, grid.next.row) != row_before && column > grid.next.column as u64 + 1 {
            *row_ended_on = line;
        }
        Ok(has_packed)
    }

    /// The error for something other than a cell, inside a dungeon.
    fn misplaced(&self, found: Option<char>, grid: &GridBuilder, row_ended_on_this_line: bool) -> Error {
        let [levels, rows, columns] = grid.shape.sides();
        let Cell { level, row, column } = grid.next;
        match found {
            Some('\n') if row_ended_on_this_line => {
                self.error_here(format!("rows of {columns} cells"), format!("a line with {column} too many"))
            }
            Some('\n') => self.error_here(
                format!("a row of {columns} cells"),
                format!("the end of the line after {column}"),
            ),
            Some('0'..='9') if grid.next == Cell::new(0, 0, 0) => self.error_here(
                format!("the cells after the header `{levels} {rows} {columns}`"),
                "a fourth number (the format has no count of dungeons)",
            ),
            _ => {
                let place = format!("row {} of {rows} on level {} of {levels}", row + 1, level + 1);
                self.error_here(format!("a cell (`#`, `.`, `S` or `E`) in {place}"), describe(found))
            }
        }
    }
}
