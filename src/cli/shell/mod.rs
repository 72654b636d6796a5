//! `graphq shell`.

mod commands;
mod editor;

use std::io::{IsTerminal, stdin};
use std::ops::ControlFlow;
use std::path::PathBuf;

use crate::{Error, ErrorKind, Interface, Monitor, Result};

use super::engine_flags::{EngineFlags, StoreFlag};
use super::read_flags::ReadFlags;
use super::{print, progress};
use commands::Session;
use editor::{Editor, is_complete};

/// Type rules, queries or MyriaL, with tables that persist between them
#[derive(clap::Args)]
pub struct Shell {
    /// The graph behind Edge, Node and $N, in any supported format
    graph: Option<PathBuf>,
    #[command(flatten)]
    store: StoreFlag,
    #[command(flatten)]
    read: ReadFlags,
    #[command(flatten)]
    engine: EngineFlags,
}

impl Shell {
    /// A person can go on after an error or Ctrl-C. A script on standard input stops there.
    pub fn is_interactive() -> bool {
        stdin().is_terminal()
    }

    pub fn run(self, monitor: &Monitor) -> Result<()> {
        let mut session =
            Session { engine: self.engine.engine(self.store.folder(), monitor)?, read: self.read.options() };
        if let Some(graph) = &self.graph {
            session.read_graph(graph)?;
        }
        if Self::is_interactive() { converse(session) } else { follow_script(session) }
    }
}

fn converse(mut session: Session) -> Result<()> {
    print("End a rule with a dot, and MyriaL with `;`. :help lists the commands, and Ctrl-D leaves.")?;
    let mut editor = Editor::new()?;
    while let Some(entry) = editor.read(session.words())? {
        // A Ctrl-C that came too late to stop the last entry must not stop this one.
        session.engine.monitor().resume();
        let outcome = session.submit(&entry);
        progress::clear();
        match outcome {
            Ok(ControlFlow::Continue(())) => {}
            Ok(ControlFlow::Break(())) => break,
            Err(error) => report(error),
        }
    }
    Ok(())
}

fn follow_script(mut session: Session) -> Result<()> {
    session.engine.protect("-");
    let mut submit = |entry: &str| match session.submit(entry) {
        // Later entries may have files to write.
        Err(error) if error.kind() == ErrorKind::ClosedPipe => Ok(ControlFlow::Continue(())),
        outcome => outcome,
    };
    let mut entry = String::new();
    while stdin().read_line(&mut entry)? > 0 {
        if is_complete(&entry) && submit(&std::mem::take(&mut entry))?.is_break() {
            return Ok(());
        }
    }
    submit(&entry).map(drop)
}

fn report(error: Error) {
    match error.kind() {
        ErrorKind::Cancelled => progress::say("\ncancelled; the tables are as they were"),
        _ => progress::say(format_args!("error: {}", error.worded_for(Interface::Shell))),
    }
}
