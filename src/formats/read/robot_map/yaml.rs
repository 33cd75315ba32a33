//! Loads a map's YAML file within bounded memory and stack.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use yaml_rust2::parser::Parser;
use yaml_rust2::{Event, Yaml, YamlLoader};

use super::refusal;
use crate::Error;

/// Such a file is a few lines.
pub(super) const MAX_BYTES: usize = 1 << 16;
const MAX_DEPTH: usize = 16;

/// The loader recurses into collections and copies the target of each alias, so both are measured first. Syntax errors
/// are left for the loader to report.
fn ensure_bounded(text: &str) -> Result<(), Error> {
    let mut parser = Parser::new_from_str(text);
    let mut sizes_by_anchor = HashMap::new();
    let mut open_collections = Vec::new();
    let mut size = 0;
    while open_collections.len() <= MAX_DEPTH && size <= 2 * MAX_BYTES {
        match parser.next_token().map(|(event, _)| event) {
            Ok(Event::StreamEnd) | Err(_) => return Ok(()),
            Ok(Event::Scalar(value, _, anchor, _)) => {
                sizes_by_anchor.insert(anchor, value.len());
                size += value.len();
            }
            Ok(Event::Alias(anchor)) => size += sizes_by_anchor.get(&anchor).unwrap_or(&0),
            Ok(Event::SequenceStart(anchor, _) | Event::MappingStart(anchor, _)) => {
                open_collections.push((anchor, size));
            }
            Ok(Event::SequenceEnd | Event::MappingEnd) => {
                sizes_by_anchor
                    .extend(open_collections.pop().map(|(anchor, before)| (anchor, size - before)));
            }
            Ok(_) => {}
        }
        size += 1;
    }
    Err(refusal(format_args!(
        "nests more than {MAX_DEPTH} collections, or has aliases that expand beyond 128 KiB"
    )))
}

/// The file's one document.
pub(super) fn load(path: &Path) -> Result<Yaml, Error> {
    let mut bytes = Vec::new();
    let decoder =
        DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(File::open(path)?);
    if decoder.take(MAX_BYTES as u64).read_to_end(&mut bytes)? == MAX_BYTES {
        return Err(refusal("is longer than the limit of 64 KiB"));
    }
    let text = String::from_utf8_lossy(&bytes);
    ensure_bounded(&text)?;
    let mut documents =
        YamlLoader::load_from_str(&text).map_err(|error| refusal(format_args!("is no YAML: {error}")))?;
    documents.retain(|document| !document.is_null() && !document.is_badvalue());
    if documents.len() > 1 {
        return Err(refusal("holds several YAML documents; keep the one that is meant"));
    }
    documents.pop().ok_or_else(|| refusal("is empty"))
}
