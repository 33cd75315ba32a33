//! The `dungeon` command. It is the only code that prints, and uses only the library's public surface.

mod args;
mod bench;
mod devices;
mod engine;
mod failure;
mod generate;
mod input;
mod interruption;
mod output_file;
mod picture;
mod solve;
mod stress;
mod terminal;
mod tortuosity;
mod validate;
#[cfg(test)]
mod wrong_engine;

use std::io::Write;
use std::process::ExitCode;

use args::{Args, Command};
use clap::{CommandFactory, Parser};
use failure::Failure;

fn main() -> ExitCode {
    silence_mesa();
    interruption::catch_file_size_limit();
    let args = Args::parse();
    let result = match args.command {
        None => solve::run(args.solve),
        Some(Command::Generate(args)) => generate::run(&args),
        Some(Command::Bench(args)) => bench::run(&args),
        Some(Command::Tortuosity(args)) => tortuosity::run(&args),
        Some(Command::Stress(args)) => stress::run(&args),
        Some(Command::Validate(args)) => validate::run(&args),
        Some(Command::Devices { test: true, seed, .. }) => devices::test(seed),
        Some(Command::Devices { json, .. }) => devices::run(json),
        Some(Command::Completions { shell }) => print_completions(shell),
    };
    match result {
        Ok(()) | Err(Failure::ClosedPipe) => ExitCode::SUCCESS,
        Err(Failure::Message(status, message)) => {
            terminal::say(format_args!("error: {message}"));
            ExitCode::from(status as u8)
        }
    }
}

/// Without a display, Mesa's layer for ordering devices prints `error: XDG_RUNTIME_DIR is invalid`, which means nothing.
#[allow(unsafe_code, reason = "only the environment turns the layer off")]
fn silence_mesa() {
    let wanted_by = ["XDG_RUNTIME_DIR", "DISPLAY", "NODEVICE_SELECT", "MESA_VK_DEVICE_SELECT", "DRI_PRIME"];
    if cfg!(target_os = "linux") && wanted_by.iter().all(|name| std::env::var_os(name).is_none()) {
        // SAFETY: this is the first thing that `main` does, so no other thread can be reading the environment.
        unsafe { std::env::set_var("NODEVICE_SELECT", "1") };
    }
}

fn print_completions(shell: clap_complete::Shell) -> Result<(), Failure> {
    // The generator panics if it cannot write.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Args::command(), "dungeon", &mut script);
    Ok(std::io::stdout().write_all(&script)?)
}
