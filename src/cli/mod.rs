//! The commands, one to a file.

mod algorithms;
mod convert;
mod generate;
mod info;
mod progress;
mod read_flags;

use std::io::Write;
use std::process::ExitCode;
use std::time::Duration;

use clap::{Parser, Subcommand};
use graphq::{ErrorKind, Monitor, Result};

/// Graph analytics from short recursive rules, on CPU and GPU kernels
#[derive(Parser)]
#[command(name = "graphq", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Algorithms(algorithms::Algorithms),
    Convert(convert::Convert),
    Info(info::Info),
    Generate(generate::Generate),
}

/// What shells report for a process that Ctrl-C ended.
const INTERRUPTED: u8 = 130;

pub fn main() -> ExitCode {
    let command = Arguments::parse().command;
    let monitor = Monitor::new(progress::Terminal);
    let outcome = stop_on_interrupt(&monitor).and_then(|()| command.run(&monitor));
    progress::clear();
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if error.kind() == ErrorKind::ClosedPipe => ExitCode::SUCCESS,
        Err(error) if error.kind() == ErrorKind::Cancelled => ExitCode::from(INTERRUPTED),
        Err(error) => {
            progress::say(format_args!("error: {error}"));
            ExitCode::FAILURE
        }
    }
}

impl Command {
    fn run(self, monitor: &Monitor) -> Result<()> {
        match self {
            Self::Algorithms(command) => command.run(),
            Self::Convert(command) => command.run(monitor),
            Self::Info(command) => command.run(monitor),
            Self::Generate(command) => command.run(monitor),
        }
    }
}

/// Cancelling lets the work remove its temporary files. Work that is blocked never notices.
fn stop_on_interrupt(monitor: &Monitor) -> Result<()> {
    const GRACE: Duration = Duration::from_secs(2);
    let monitor = monitor.clone();
    on_interrupt(move || {
        monitor.cancel();
        std::thread::sleep(GRACE);
        std::process::exit(INTERRUPTED.into());
    })
}

fn on_interrupt(handler: impl FnMut() + Send + 'static) -> Result<()> {
    Ok(ctrlc::set_handler(handler).map_err(std::io::Error::other)?)
}

/// Writes a line to standard output. Unlike `println!`, it does not panic on a closed pipe.
fn print(line: impl std::fmt::Display) -> Result<()> {
    Ok(progress::suspend(|| writeln!(std::io::stdout(), "{line}"))?)
}
