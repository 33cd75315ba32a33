//! Runs the `console` blocks of the README and the docs, and compares what they print.

use std::fs;
use std::path::Path;
use std::process::Command;

/// Each command of the page, with what it prints. A command begins with `$`, and goes on in lines that begin with `>`.
fn examples(page: &str) -> Vec<(String, String)> {
    let blocks = page.split("```console\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    let mut examples: Vec<(String, String)> = Vec::new();
    for line in blocks.flat_map(|block| block.split_inclusive('\n')) {
        match (line.strip_prefix("$ "), line.strip_prefix("> ")) {
            (Some(command), _) => examples.push((command.into(), String::new())),
            (_, Some(more)) => examples.last_mut().unwrap().0 += more,
            _ => examples.last_mut().unwrap().1 += line,
        }
    }
    examples
}

#[test]
fn the_examples_print_what_the_manual_shows() {
    let folder = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink(fs::canonicalize("tests").unwrap(), folder.path().join("tests")).unwrap();
    let programs = Path::new(env!("CARGO_BIN_EXE_dungeon")).parent().unwrap();
    let path = format!("{}:{}", programs.display(), std::env::var("PATH").unwrap());
    for page in ["README.md", "docs/guide.md", "docs/usage.md", "docs/costs.md", "docs/contests.md"]
        .map(|name| fs::read_to_string(name).unwrap())
    {
        assert!(!examples(&page).is_empty());
        for (line, expected) in examples(&page) {
            let line = line.replace("cargo run --release --", "dungeon");
            let run = Command::new("sh")
                .args(["-c", &line])
                .current_dir(&folder)
                .env("PATH", &path)
                .output()
                .unwrap();
            assert!(run.status.success(), "{line}: {}", String::from_utf8_lossy(&run.stderr));
            assert_eq!(String::from_utf8_lossy(&run.stdout), expected, "{line}");
        }
    }
}
