//! Runs the real binary.

use std::ffi::OsStr;
use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::Value;

pub const SAMPLE: &str = include_str!("../sample.txt");
pub const SAMPLE_ANSWERS: &str = "Escaped in 38 minute(s).\nTrapped!\n";

#[derive(Debug)]
pub struct Finished {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Finished {
    /// The objects on standard output, of a run that succeeded.
    #[track_caller]
    pub fn json(&self) -> Vec<Value> {
        assert_eq!(self.status, 0, "{}", self.err);
        self.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// What `--stats --json` reported.
    pub fn stats(&self) -> Value {
        serde_json::from_str(self.err.lines().last().unwrap()).unwrap()
    }
}

/// The binary with these arguments and all three streams piped.
pub fn command(args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_dungeon"));
    command.args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

pub fn finish(command: &mut Command, input: impl AsRef<[u8]>) -> Finished {
    let mut child = command.spawn().unwrap();
    let input = input.as_ref();
    let mut stdin = child.stdin.take().unwrap();
    let output = std::thread::scope(|scope| {
        // The program may rightly stop reading before the end.
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output().unwrap()
    });
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Finished { status: output.status.code().expect("it was not killed"), out, err }
}

/// `args` are split at spaces.
pub fn dungeon(args: &str, input: impl AsRef<[u8]>) -> Finished {
    finish(&mut command(args.split_whitespace()), input)
}
