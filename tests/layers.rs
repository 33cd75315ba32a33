//! The library's modules import each other in one direction only.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

/// Each may use only those before it.
const LAYERS: [&str; 16] = [
    "base",
    "memory",
    "pool",
    "grid",
    "rules",
    "query",
    "answer",
    "clearance",
    "engine",
    "formats",
    "reference",
    "cpu",
    "gpu",
    "solver",
    "tortuosity",
    "samples",
];

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| !it.is_alphanumeric() && it != '_').filter(|word| !word.is_empty())
}

/// The code of a file or a folder, without comments and tests.
fn code(path: &Path) -> String {
    if path.file_stem().is_some_and(|name| name == "tests") || !path.exists() {
        return String::new();
    } else if path.is_dir() {
        return fs::read_dir(path).unwrap().map(|entry| code(&entry.unwrap().path())).collect();
    }
    let text = fs::read_to_string(path).unwrap();
    let lines = text.lines().take_while(|&line| line != "mod tests {");
    lines.filter_map(|line| line.split("//").next()).collect::<Vec<_>>().join("\n")
}

/// The module behind each name that can follow `crate::`.
fn homes(root: &str) -> HashMap<&str, &str> {
    let mut homes = HashMap::from(LAYERS.map(|layer| (layer, layer)));
    let mut layer = "";
    for word in words(&root[root.find("pub use").unwrap()..]) {
        if LAYERS.contains(&word) {
            layer = word;
        } else if word.starts_with(char::is_uppercase) || word == "check" {
            homes.insert(word, layer);
        }
    }
    homes
}

#[test]
fn each_module_uses_only_those_below_it() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let root = code(&source.join("lib.rs"));
    let homes = homes(&root);
    let modules = root.lines().filter_map(|line| line.split_once("mod ")?.1.strip_suffix(';'));
    for module in modules {
        let height = LAYERS.iter().position(|&layer| layer == module).expect("every module has its layer");
        let text = code(&source.join(module)) + &code(&source.join(module).with_extension("rs"));
        assert!(text.contains("crate::"), "{module}");
        for path in text.split("crate::").skip(1) {
            let list = path.strip_prefix('{').and_then(|list| list.split('}').next());
            for name in words(list.unwrap_or(path)).take(if list.is_some() { usize::MAX } else { 1 }) {
                assert!(LAYERS[..=height].contains(&homes[name]), "{module} uses {name} of {}", homes[name]);
            }
        }
    }
}
