//! The `graphq` command, for a program that ships it. The commands are one to a file, and use only
//! the public library.

mod algorithms;
mod bench;
mod completions;
mod convert;
mod datasets;
mod degrees;
#[cfg(feature = "gpu")]
mod devices;
mod draw;
mod engine_flags;
mod explain;
mod generate;
mod graph500;
mod info;
mod job;
mod memory;
mod parameter_flags;
mod progress;
mod read_flags;
mod run;
mod shell;
mod show;
mod signals;
#[cfg(feature = "cluster")]
mod worker;
#[cfg(feature = "cluster")]
mod worker_memory;

use std::ffi::OsString;
use std::io::Write;

use crate::{ErrorKind, Interface, Monitor, Result, printable};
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
    Draw(draw::Draw),
    Generate(generate::Generate),
    Datasets(datasets::Datasets),
    Bench(bench::Bench),
    Graph500(graph500::Graph500),
    #[cfg(feature = "gpu")]
    Devices(devices::Devices),
    #[cfg(feature = "cluster")]
    Worker(worker::Worker),
    Completions(completions::Completions),
}

/// Runs a command line, which starts with the program's name, and gives the exit status.
///
/// It takes the process over: it handles Ctrl-C, and exits after `--help` or a usage error.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let command = Arguments::parse_from(arguments).command;
    let interface = if let Command::Shell(_) = command { Interface::Shell } else { Interface::Command };
    let monitor = Monitor::new(progress::Terminal(interface));
    let carries_on = match &command {
        Command::Shell(_) => shell::Shell::is_interactive(),
        // Ctrl-C at a terminal reaches the workers of a client too, which may be a shell.
        #[cfg(feature = "cluster")]
        Command::Worker(worker) => worker.attached,
        _ => false,
    };
    let outcome = signals::handle(monitor.clone(), carries_on).and_then(|()| command.run(&monitor));
    progress::clear();
    match outcome {
        Ok(()) => 0,
        Err(error) if error.kind() == ErrorKind::ClosedPipe => 0,
        Err(error) if error.kind() == ErrorKind::Cancelled => signals::INTERRUPTED,
        Err(error) => {
            progress::say(format_args!("error: {}", error.worded_for(interface)));
            1
        }
    }
}

/// Like [`main`], inside another program such as an interpreter. `launcher` is the start of a command
/// line that gets here again, for the workers of `--nodes`.
#[cfg(feature = "cluster")]
pub fn main_within(launcher: Vec<OsString>, arguments: impl IntoIterator<Item = OsString>) -> u8 {
    worker::LAUNCHER.get_or_init(|| launcher);
    main(arguments)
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
            Self::Draw(command) => command.run(monitor),
            Self::Generate(command) => command.run(monitor),
            Self::Datasets(command) => command.run(),
            Self::Bench(command) => command.run(monitor),
            Self::Graph500(command) => command.run(monitor),
            Self::Completions(command) => command.run(),
        }
    }
}

/// Writes a line to standard output. Unlike `println!`, it does not panic on a closed pipe.
fn print(line: impl std::fmt::Display) -> Result<()> {
    Ok(progress::suspend(|| writeln!(std::io::stdout(), "{}", printable(&line.to_string())))?)
}

/// Ignores a closed pipe, as after `| head`, so that the other outputs are still written.
fn despite_closed_pipe(written: Result<()>) -> Result<()> {
    written.or_else(|error| if error.kind() == ErrorKind::ClosedPipe { Ok(()) } else { Err(error) })
}
