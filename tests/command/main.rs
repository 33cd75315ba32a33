//! The real binary's output and exit statuses. None of these tests needs an adapter.

mod bodies;
#[path = "../common/mod.rs"]
mod common;
#[cfg(unix)]
mod costs;
mod declared;
mod lists;
#[cfg(unix)]
mod losses;
#[cfg(unix)]
mod manual;
mod maps;
mod outputs;
#[cfg(unix)]
mod places;
mod roles;
mod solve;
#[cfg(unix)]
mod stress;
mod subcommands;
mod text;
mod validate;

use common::Finished;

/// Asserts that the run printed `out`, ended with `status`, and said all of `words` on standard error.
#[track_caller]
fn assert_run(run: &Finished, status: i32, out: &str, words: &[&str]) {
    assert_eq!((run.status, &*run.out), (status, out), "{}", run.err);
    assert_eq!(run.err.is_empty(), words.is_empty(), "{}", run.err);
    assert!(words.iter().all(|word| run.err.contains(word)), "{words:?} in {}", run.err);
}

/// Runs a script in a folder that holds the sample as `in`. `$0` is the binary.
#[cfg(unix)]
fn shell(script: &str) -> (Finished, tempfile::TempDir) {
    use std::process::{Command, Stdio};

    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("in"), common::SAMPLE).unwrap();
    let mut command = Command::new("sh");
    command.args(["-c", script, env!("CARGO_BIN_EXE_dungeon")]).current_dir(&folder);
    (common::finish(command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()), ""), folder)
}
