//! Runs the solution on an input, and judges what it does.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

use dungeon_bfs::{Engine, Error, Reference};

use crate::failure::{Failure, at};
use crate::generate::{self, Dungeon};
use crate::interruption;

/// More output than this is wrong whatever it says.
const MOST_OUTPUT: u64 = 1 << 24;
/// A solution may log each cell to standard error, but must not fill the disk.
const MOST_ERRORS: u64 = 1 << 28;
/// A solution is looked at again after this share of the time that it has run, so waiting adds little to it.
const PAUSE_SHARE: f64 = 0.125;
/// No process ends sooner.
const SHORTEST_PAUSE: Duration = Duration::from_micros(100);
/// A signal is heeded within this time.
const LONGEST_PAUSE: Duration = Duration::from_millis(10);

pub enum Fault {
    WrongAnswer,
    Crash(ExitStatus),
    TimeOut,
}

/// An input on which the solution fails.
pub struct Failing {
    pub dungeons: Vec<Dungeon>,
    pub input: Vec<u8>,
    pub fault: Fault,
    pub expected: String,
    pub output: String,
    pub errors: String,
}

pub struct Solution<'a> {
    pub command: &'a [OsString],
    pub timeout: Duration,
}

/// Judges pass over blanks at the ends of lines, and blank lines at the end.
fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.trim_end().lines().map(str::trim_end)
}

fn contents(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(MOST_OUTPUT).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into())
}

/// Ends the solution if it still runs, and on Unix the processes that have stayed in its group.
fn end(child: &mut Child) -> io::Result<()> {
    #[cfg(unix)]
    let _ = rustix::process::kill_process_group(
        rustix::process::Pid::from_child(child),
        rustix::process::Signal::KILL,
    );
    child.kill()?;
    child.wait().map(drop)
}

impl Solution<'_> {
    pub fn try_on(&self, dungeons: Vec<Dungeon>) -> Result<Option<Failing>, Failure> {
        let mut input = Vec::new();
        let mut expected = String::new();
        for dungeon in &dungeons {
            generate::write_text(&mut input, dungeon)?;
            expected += &format!("{}\n", Reference::new().solve(&dungeon.query()?)?);
        }
        input.extend(b"0 0 0\n");
        let place = format!("cannot run {}", self.command[0].display());
        let (fault, [output, errors]) =
            interruption::deferred(|| self.run(&input)).map_err(Error::Io).map_err(at(place))?;
        let fault = fault.or((!lines(&output).eq(lines(&expected))).then_some(Fault::WrongAnswer));
        Ok(fault.map(|fault| Failing { dungeons, input, fault, expected, output, errors }))
    }

    /// Its streams are files, as with most judges, so that no full pipe can hold it up.
    /// Returns a fault that shows without comparing the answers, and the standard output and error.
    fn run(&self, input: &[u8]) -> io::Result<(Option<Fault>, [String; 2])> {
        let mut stdin = tempfile::tempfile()?;
        let stdout = tempfile::tempfile()?;
        let stderr = tempfile::tempfile()?;
        stdin.write_all(input)?;
        stdin.rewind()?;
        let mut command = Command::new(&self.command[0]);
        command.args(&self.command[1..]).stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let mut child = command.spawn()?;
        let began = Instant::now();
        let fault = loop {
            if let Some(status) = child.try_wait()? {
                break (!status.success()).then_some(Fault::Crash(status));
            }
            let is_endless = stdout.metadata()?.len() > MOST_OUTPUT || stderr.metadata()?.len() > MOST_ERRORS;
            if is_endless || began.elapsed() > self.timeout || interruption::is_pending() {
                break Some(if is_endless { Fault::WrongAnswer } else { Fault::TimeOut });
            }
            std::thread::sleep(began.elapsed().mul_f64(PAUSE_SHARE).clamp(SHORTEST_PAUSE, LONGEST_PAUSE));
        };
        end(&mut child)?;
        Ok((fault, [contents(stdout)?, contents(stderr)?]))
    }
}
