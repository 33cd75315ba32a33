//! What stands before a list's first row, and so how its rows are read.

use std::fmt::Display;

use dungeon_bfs::Place;

use super::plain::Plain;
use super::table::Table;
use super::{Layout, List, columns, is_skipped, lines};
use crate::failure::Failure;
use crate::terminal;

/// As in judge text: more than any heading has, and few enough that a file of another kind is soon refused.
const MOST_TITLE_LINES: usize = 20;
const SWC: &str = "this is an SWC tracing; convert it: \
    numpy.savetxt(\"out.csv\", numpy.loadtxt(name)[:, 2:5], delimiter=\",\", header=\"x,y,z\")";
const FCSV: &str = "these are Slicer's markups, in a patient's coordinates; convert each to a cell with the volume's \
    GetRASToIJKMatrix, and save those as column,row,level";
const OUT_OF_ORDER: &str = "names the axes in another order than level, row, column, but is no header that fits the \
    rows; leave only the columns' names in it";

/// A line up to the first row.
struct Heading {
    number: u64,
    text: String,
}

/// A row with a slip in it has to be refused, and not skipped as a title. So mostly numbers and faces make a row.
fn looks_like_a_row(line: &str) -> bool {
    let words = lines::words(line);
    let is_number = |word: &str| word.parse::<f64>().is_ok();
    let is_face = |word: &str| word.parse::<Place>().is_ok();
    let fitting = words.iter().filter(|word| is_number(word) || is_face(word)).count();
    let wins_a_tie =
        words.first().is_some_and(|word| is_number(word)) || words.iter().any(|word| is_face(word));
    !line.contains(char::is_alphabetic) || 2 * fitting + usize::from(wins_a_tie) > words.len()
}

/// Whether the heading has a name for each of the row's fields. R and pandas give none to the row's own name.
fn names_the_fields(heading: &str, row: &str) -> bool {
    let is_delimited = |line: &str| line.contains([',', ';', '\t', '|']);
    let [names, fields] = [heading, lines::uncommented(row)].map(|line| match is_delimited(line) {
        true => line.trim_end_matches([',', ';', '\t', '|', ' ']).split([',', ';', '\t', '|']).count(),
        false => line.split_whitespace().count(),
    });
    let is_alike =
        is_delimited(heading) == is_delimited(row) || heading.split_whitespace().all(|name| name.len() <= 2);
    is_alike && names > 1 && (names == fields || heading.starts_with(['"', ' ']) && names + 1 == fields)
}

/// A tracing's first row is its root: a number, a type, x, y, z, a radius, and no parent.
fn is_swc(row: &str) -> bool {
    matches!(&lines::words(row)[..], [_, _, _, _, _, _, parent] if parent == "-1")
}

fn begins_a_scenario(line: &str) -> bool {
    matches!(&lines::words(line)[..], [name, number] if name == "version" && number.parse::<f64>().is_ok())
}

impl List {
    fn failure(&self, line: &Heading, cause: impl Display) -> Failure {
        Failure::input(format_args!("{}: line {}: {cause}", self.lines.name, line.number))
    }

    /// Settles the layout.
    pub(super) fn read_first_row(&mut self) -> Result<String, Failure> {
        let mut delimiter = None;
        let mut titles: Vec<Heading> = Vec::new();
        // The last line that names axes, with the table that it heads. A comment never replaces a plain header.
        let mut header: Option<(Heading, Result<Table, String>)> = None;
        while let Some(text) = self.lines.next_line()? {
            let line = Heading { number: self.lines.line, text };
            let text = &line.text;
            let is_comment = is_skipped(text);
            let has_plain_header = header.as_ref().is_some_and(|(header, _)| !is_skipped(&header.text));
            let fits = header.iter_mut().flat_map(|(_, table)| table).any(|table| table.places(text).is_ok());
            let is_row = !is_comment && (text.contains('=') || looks_like_a_row(lines::uncommented(text)));
            let heading =
                Table::headed_by(text, delimiter, self.count).filter(|_| !fits && !text.contains('='));
            if text.starts_with("# Markups fiducial file") {
                return Err(self.failure(&line, FCSV));
            } else if let Some(announced) = text.trim_start_matches('"').to_lowercase().strip_prefix("sep=") {
                delimiter = announced.bytes().next().filter(u8::is_ascii);
            } else if heading.is_some() || is_comment && columns::are_out_of_order(text) {
                if !(is_comment && has_plain_header) {
                    header = Some((line, heading.unwrap_or(Err(String::new()))));
                }
            } else if begins_a_scenario(text) && !is_comment {
                self.layout = Some(Layout::Scenario);
                return self.first_row_of_scenario();
            } else if fits || is_row || has_plain_header && !is_comment {
                self.layout = Some(self.layout_for(&line, header, titles.pop())?);
                return Ok(line.text);
            } else if titles.len() == MOST_TITLE_LINES {
                break;
            } else if !is_comment {
                titles.push(line);
            }
        }
        let wanted = if self.count == 1 { "cell" } else { "`FROM TO` pair" };
        let instead =
            |Heading { number, text }: &Heading| format!(", only text such as {text:?} in line {number}");
        let instead =
            titles.first().or(header.as_ref().map(|(line, _)| line)).map(instead).unwrap_or_default();
        Err(Failure::input(format_args!("{}: found no {wanted}{instead}", self.lines.name)))
    }

    fn first_row_of_scenario(&mut self) -> Result<String, Failure> {
        let names_the_map = |line: &str| lines::words(line)[0].parse::<f64>().is_err();
        let row = match self.next_row()? {
            Some(line) if names_the_map(&line) => self.next_row()?,
            other => other,
        };
        row.ok_or_else(|| Failure::input(format_args!("{}: found no `FROM TO` pair", self.lines.name)))
    }

    fn layout_for(
        &self,
        row: &Heading,
        header: Option<(Heading, Result<Table, String>)>,
        title: Option<Heading>,
    ) -> Result<Layout, Failure> {
        let remark = match header {
            Some((line, table)) if !is_skipped(&line.text) => {
                return table.map(Layout::Table).map_err(|cause| self.failure(&line, cause));
            }
            _ if is_swc(&row.text) => return Err(self.failure(row, SWC)),
            Some((line, Ok(mut table))) => {
                // In `# seeds: z, y, x`, the first name is lost in the prose, and what is left is no header.
                let is_prose = !table.has_only_axes() && line.text.contains([':', '(']);
                if !is_prose && table.places(&row.text).is_ok() {
                    return Ok(Layout::Table(table));
                }
                Some(line)
            }
            header => header.map(|(line, _)| line),
        };
        if let Some(line) = remark.iter().chain(&title).find(|line| columns::are_out_of_order(&line.text)) {
            return Err(self.failure(line, format_args!("{:?} {OUT_OF_ORDER}", line.text)));
        }
        if let Some(line @ Heading { number, text }) =
            title.as_ref().filter(|it| !columns::name_two_ends(&it.text))
        {
            if names_the_fields(text, &row.text) {
                let remedy = format!("the known names are {}, and a title can begin with #", columns::KNOWN);
                return Err(self.failure(line, format_args!("the header {text:?} names no axes; {remedy}")));
            }
            terminal::warn(format_args!("{}: line {number}: skipped the title {text:?}", self.lines.name));
        }
        Ok(Layout::Plain(Plain::default()))
    }
}
