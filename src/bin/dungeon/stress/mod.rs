//! `dungeon stress`.

mod inputs;
mod shrink;
mod solution;

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use solution::{Failing, Fault, Solution};

use crate::args::{DungeonKind, StressArgs};
use crate::failure::{Failure, Status};
use crate::generate;
use crate::output_file::{OutputFile, ensure_ending_is_true};
use crate::terminal::{self, Frame, Ticker};

/// About as long as a person will wait for a smaller input.
const SHRINKING_TIME: Duration = Duration::from_secs(60);
/// About a screen. Longer texts are only saved.
const MOST_LINES_SHOWN: usize = 40;
/// Twice the widest row that a judge allows.
const MOST_COLUMNS_SHOWN: usize = 200;

/// An earlier failing input is worth keeping, so it is replaced only if `--save` names it.
fn free_name() -> PathBuf {
    let names = (1..).map(|number| {
        if number == 1 { "failing.txt".into() } else { PathBuf::from(format!("failing-{number}.txt")) }
    });
    names.into_iter().find(|name| name.symlink_metadata().is_err()).unwrap_or_default()
}

pub fn run(args: &StressArgs) -> Result<(), Failure> {
    generate::ensure_possible(DungeonKind::Open, args.shape)?;
    generate::worst::ensure_within_limit(args.shape)?;
    let path = args.save.clone().unwrap_or_else(free_name);
    if args.command.iter().any(|word| path.is_file() && same_file::is_same_file(word, &path).unwrap_or(false))
    {
        return Err(Failure::usage(format_args!(
            "{} is named twice, and would be overwritten",
            path.display()
        )));
    }
    ensure_ending_is_true(&path, &["txt", "in", "inp", "dat"])?;
    let saved = OutputFile::try_path(&path)?;
    let solution = Solution { command: &args.command, timeout: args.timeout };
    let count = args.count.get();

    let tried = Arc::new(AtomicU64::new(0));
    let watched = tried.clone();
    let ticker = Ticker::start(move || {
        Some(Frame { message: "trying dungeons".into(), share: Some((watched.load(Relaxed), count as u64)) })
    });
    let mut source = inputs::generate_dungeons(args.shape, count, args.seed);
    let failing = loop {
        let dungeons = inputs::take_input(&mut source)?;
        if dungeons.is_empty() {
            drop(ticker);
            return Ok(writeln!(io::stdout(), "All {count} dungeon(s) agree, up to {}.", args.shape)?);
        }
        tried.fetch_add(dungeons.len() as u64, Relaxed);
        if let Some(failing) = solution.try_on(dungeons)? {
            drop(ticker);
            break failing;
        }
    };

    // It is saved at once, in case the shrinking is not waited for.
    let save = |failing: &Failing| saved.write(|file| Ok(file.write_all(&failing.input)?));
    save(&failing)?;
    let ticker =
        Ticker::start(|| Some(Frame { message: "shrinking an input that fails".into(), share: None }));
    let failing = shrink::shrink(&solution, failing, Instant::now() + SHRINKING_TIME)?;
    drop(ticker);
    save(&failing)?;
    // The verdict stands whatever becomes of standard output.
    if let Err(Failure::Message(_, message)) = show(&failing, args.timeout).map_err(Failure::from) {
        terminal::warn(message);
    }
    Err(Failure::Message(
        Status::Disagreement,
        format!(
            "the solution fails on this input, which is saved as {}",
            terminal::escape_line(path.display())
        ),
    ))
}

fn show(failing: &Failing, timeout: Duration) -> io::Result<()> {
    let mut out = io::stdout().lock();
    match failing.fault {
        Fault::WrongAnswer => writeln!(out, "Wrong answer."),
        Fault::Crash(status) => writeln!(out, "Crash ({status})."),
        Fault::TimeOut => writeln!(out, "Time limit exceeded ({} s).", timeout.as_secs_f64()),
    }?;
    let input = String::from_utf8_lossy(&failing.input);
    let texts = [
        ("Input", &*input),
        ("Expected", &failing.expected),
        ("Output", &failing.output),
        ("Errors", &failing.errors),
    ];
    for (heading, text) in
        texts.into_iter().filter(|&(heading, text)| heading != "Errors" || !text.is_empty())
    {
        writeln!(out, "\n{heading}:")?;
        for line in text.lines().take(MOST_LINES_SHOWN) {
            writeln!(
                out,
                "{}",
                terminal::printable(line.chars().take(MOST_COLUMNS_SHOWN).collect::<String>())
            )?;
        }
        match text.lines().count() {
            0 => writeln!(out, "(nothing)")?,
            1..=MOST_LINES_SHOWN => {}
            lines => writeln!(out, "(and {} more lines)", lines - MOST_LINES_SHOWN)?,
        }
    }
    Ok(())
}
