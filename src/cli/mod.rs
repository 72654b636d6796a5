//! The `graphq` command, for a program that ships it. The commands are one to a file, and use only
//! the public library.

mod algorithms;
mod bench;
mod completions;
mod convert;
#[cfg(feature = "gpu")]
mod devices;
mod engine_flags;
mod explain;
mod generate;
mod graph500;
mod info;
mod job;
mod progress;
mod read_flags;
mod run;
mod shell;
mod show;
#[cfg(feature = "cluster")]
mod worker;

use std::ffi::OsString;
use std::io::Write;
use std::time::Duration;

use crate::{ErrorKind, Monitor, Result};
use clap::{Parser, Subcommand};

/// Graph analytics from short recursive rules, on CPU and GPU kernels
#[derive(Parser)]
#[command(name = "graphq", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Run(run::Run),
    Explain(explain::Explain),
    Shell(shell::Shell),
    Algorithms(algorithms::Algorithms),
    Convert(convert::Convert),
    Info(info::Info),
    Generate(generate::Generate),
    Bench(bench::Bench),
    Graph500(graph500::Graph500),
    #[cfg(feature = "gpu")]
    Devices(devices::Devices),
    #[cfg(feature = "cluster")]
    Worker(worker::Worker),
    Completions(completions::Completions),
}

/// What shells report for a process that Ctrl-C ended.
const INTERRUPTED: u8 = 130;

/// Runs a command line, which starts with the program's name, and gives the exit status.
///
/// It takes the process over: it handles Ctrl-C, and exits after `--help` or a usage error.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let command = Arguments::parse_from(arguments).command;
    let monitor = Monitor::new(progress::Terminal);
    let carries_on = match &command {
        Command::Shell(_) => shell::Shell::is_interactive(),
        // Ctrl-C at a terminal reaches the workers of a client too, which may be a shell.
        #[cfg(feature = "cluster")]
        Command::Worker(worker) => worker.attached,
        _ => false,
    };
    let outcome = cancel_on_interrupt(monitor.clone(), carries_on).and_then(|()| command.run(&monitor));
    progress::clear();
    match outcome {
        Ok(()) => 0,
        Err(error) if error.kind() == ErrorKind::ClosedPipe => 0,
        Err(error) if error.kind() == ErrorKind::Cancelled => INTERRUPTED,
        Err(error) => {
            progress::say(format_args!("error: {error}"));
            1
        }
    }
}

impl Command {
    fn run(self, monitor: &Monitor) -> Result<()> {
        match self {
            Self::Run(command) => command.run(monitor),
            Self::Explain(command) => command.run(monitor),
            #[cfg(feature = "gpu")]
            Self::Devices(command) => command.run(),
            #[cfg(feature = "cluster")]
            Self::Worker(command) => command.run(monitor),
            Self::Shell(command) => command.run(monitor),
            Self::Algorithms(command) => command.run(),
            Self::Convert(command) => command.run(monitor),
            Self::Info(command) => command.run(monitor),
            Self::Generate(command) => command.run(monitor),
            Self::Bench(command) => command.run(monitor),
            Self::Graph500(command) => command.run(monitor),
            Self::Completions(command) => command.run(),
        }
    }
}

/// Cancelling lets the work remove its temporary files. Work that is blocked never notices, so
/// the process ends soon after in any case, unless it `carries_on`.
fn cancel_on_interrupt(monitor: Monitor, carries_on: bool) -> Result<()> {
    const GRACE: Duration = Duration::from_secs(2);
    let handler = move || {
        monitor.cancel();
        if !carries_on {
            std::thread::sleep(GRACE);
            std::process::exit(INTERRUPTED.into());
        }
    };
    Ok(ctrlc::set_handler(handler).map_err(std::io::Error::other)?)
}

/// Writes a line to standard output. Unlike `println!`, it does not panic on a closed pipe.
fn print(line: impl std::fmt::Display) -> Result<()> {
    Ok(progress::suspend(|| writeln!(std::io::stdout(), "{line}"))?)
}
