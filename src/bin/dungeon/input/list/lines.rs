//! Lists of places as people and spreadsheets write them: their lines, and the words of a line.

use std::borrow::Cow;
use std::io::{BufReader, Bytes, Read};
use std::string::FromUtf8Error;

use dungeon_bfs::Error;
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::failure::{Failure, at};

/// Room for a table of a few hundred columns. An endless line must end in an error.
pub const MAX_LINE: usize = 4096;
/// Room for two cells, so that their line never has to grow.
const USUAL_LINE: usize = 64;
/// After a `#`, these are values gone wrong, not comments.
const SPREADSHEET_ERRORS: [&str; 7] = ["DIV/0!", "N/A", "NAME?", "NULL!", "NUM!", "REF!", "VALUE!"];

pub struct Lines {
    pub name: String,
    bytes: Bytes<BufReader<Box<dyn Read>>>,
    /// The line last read, counted from 1.
    pub line: u64,
    after_return: bool,
}

impl Lines {
    pub fn new(name: String, input: impl Read + 'static) -> Self {
        let text: Box<dyn Read> =
            Box::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input));
        Self { name, bytes: BufReader::new(text).bytes(), line: 0, after_return: false }
    }

    /// The file and the line last read.
    pub fn position(&self) -> String {
        format!("{}: line {}", self.name, self.line)
    }

    /// A line ends at LF, CRLF or CR.
    pub fn next_line(&mut self) -> Result<Option<String>, Failure> {
        self.read_line().map_err(|failure| at(self.position())(failure))
    }

    fn read_line(&mut self) -> Result<Option<String>, Failure> {
        let mut line = Vec::with_capacity(USUAL_LINE);
        self.line += 1;
        loop {
            let byte = self.bytes.next().transpose().map_err(Error::Io)?;
            let after_return = std::mem::replace(&mut self.after_return, byte == Some(b'\r'));
            match byte {
                None if line.is_empty() => return Ok(None),
                Some(b'\n') if after_return => {}
                None | Some(b'\n' | b'\r') => {
                    let lossy = |error: FromUtf8Error| String::from_utf8_lossy(error.as_bytes()).into();
                    return Ok(Some(String::from_utf8(line).unwrap_or_else(lossy)));
                }
                Some(0x8B) if self.line == 1 && line == [0x1F] => {
                    return Err(Failure::input("a list of places cannot be gzipped; unpack it first"));
                }
                Some(_) if line.len() == MAX_LINE => {
                    return Err(Failure::input(format_args!("longer than {MAX_LINE} bytes")));
                }
                Some(byte) => line.push(byte),
            }
        }
    }
}

/// The text up to its `#` comment.
pub fn uncommented(text: &str) -> &str {
    let is_comment = |&(_, rest): &(&str, &str)| !SPREADSHEET_ERRORS.iter().any(|it| rest.starts_with(it));
    text.split_once('#').filter(is_comment).map_or(text, |(before, _)| before)
}

pub fn is_blank(text: &str) -> bool {
    text.chars().all(is_separator)
}

fn is_separator(character: char) -> bool {
    character.is_whitespace()
        || matches!(character, ',' | ';' | '|' | '"' | '(' | ')' | '[' | ']' | '\u{FEFF}' | '\x1A')
}

pub fn words<'a>(line: &'a str) -> Vec<Cow<'a, str>> {
    // NumPy's `savetxt` writes 3 as 3.000000000000000000e+00.
    let plain = |word: &'a str| match word.contains(['.', 'e', 'E']).then(|| word.parse::<f64>()) {
        Some(Ok(number)) => number.to_string().into(),
        _ => Cow::Borrowed(word),
    };
    line.split(is_separator).filter(|word| !word.is_empty()).map(plain).collect()
}
