//! What the shell does with each entry.

use std::ops::ControlFlow;
use std::path::Path;

use crate::{
    Engine, Error, ErrorKind, ExplainOptions, Input, Program, ReadOptions, Report, Result, algorithms,
};

use super::Shell;
use crate::cli::show::{self, duration};
use crate::cli::{despite_closed_pipe, print, progress};

/// Each command's name, its arguments and its purpose.
const COMMANDS: [(&str, &str, &str); 12] = [
    (":run", "PROGRAM", "run a file or a bundled program afresh, and show its result"),
    (":explain", "PROGRAM|TEXT", "show the plan without running it"),
    (":analyze", "PROGRAM|TEXT", "run the plan, keeping nothing, and show what ran"),
    (":set", "NAME VALUE", "set $NAME"),
    (":unset", "NAME", "give $NAME back its default"),
    (":tables", "", "list the tables"),
    (":show", "TABLE [ROWS]", "show a table"),
    (":load", "TABLE FILE", "add a file's rows to a declared table"),
    (":save", "TABLE FILE", "write a table, in the format that the file's ending names"),
    (":graph", "FILE", "put another graph behind Edge, Node and $N"),
    (":help", "", "show this list"),
    (":quit", "", "leave"),
];

pub struct Session {
    pub engine: Engine,
    pub read: ReadOptions,
}

impl Session {
    /// All that a word can be completed to.
    pub fn words(&self) -> Vec<String> {
        let programs = algorithms::ALL.iter().map(|algorithm| algorithm.name);
        self.engine
            .tables()
            .chain(COMMANDS.map(|command| command.0))
            .chain(programs)
            .map(str::to_owned)
            .collect()
    }

    pub fn submit(&mut self, entry: &str) -> Result<ControlFlow<()>> {
        let (command, rest) = first_word(entry.trim());
        // A file's name is the rest of the line, so it may have spaces.
        match (command, first_word(rest)) {
            ("", _) => {}
            _ if !command.starts_with(':') => self.run(Program::detect(entry), false)?,
            (":quit", ("", _)) => return Ok(ControlFlow::Break(())),
            (":help", ("", _)) => help()?,
            (":tables", ("", _)) => {
                self.engine
                    .tables()
                    .filter_map(|table| self.engine.declaration(table))
                    .try_for_each(print)?;
            }
            (_, ("", _)) => return Err(misuse(command)),
            (":run", _) => self.run(Program::find(rest)?, true)?,
            (name @ (":explain" | ":analyze"), _) => self.explain(rest, name == ":analyze")?,
            (":graph", _) => self.read_graph(Path::new(rest))?,
            (":unset", (name, "")) => self.engine.unset(name),
            (":show", (table, "")) => show::tables(&[self.engine.table(table)?], None)?,
            (":show", (table, rows)) => {
                show::tables(&[self.engine.table(table)?], Some(rows.parse().map_err(|_| misuse(command))?))?;
            }
            (_, (_, "")) => return Err(misuse(command)),
            (":set", (name, value)) => self.engine.set_text(name, value),
            (":load", (table, file)) => self.engine.load(table, Input::file(file, self.read.clone()))?,
            (":save", (table, file)) => self.engine.table(table)?.save(file)?,
            _ => return Err(misuse(command)),
        }
        Ok(ControlFlow::Continue(()))
    }

    pub fn read_graph(&mut self, path: &Path) -> Result<()> {
        let graph = self.engine.read_graph(path, &self.read)?.info();
        progress::say(format_args!("{}: {graph}", path.display()));
        Ok(())
    }

    fn run(&mut self, program: Program, shows_result: bool) -> Result<()> {
        let compiled = self.engine.compile(program)?;
        let (report, files) = self.engine.execute_uncommitted(&compiled)?;
        match self.show(&report, shows_result) {
            // Ctrl-C only cuts the preview short, as the tables have changed by now.
            Err(error) if error.kind() == ErrorKind::Cancelled && Shell::is_interactive() => {}
            shown => despite_closed_pipe(shown)?,
        }
        files.commit()
    }

    fn show(&self, report: &Report, shows_result: bool) -> Result<()> {
        let seconds = duration(report.stats.compile_seconds + report.stats.run_seconds);
        match &report.last_table {
            _ if !report.answers.is_empty() => show::tables(&report.answers, None)?,
            Some(table) if shows_result => show::tables(&[self.engine.table(table)?], None)?,
            // Counting a table merges its recent additions, which a script of many facts must not pay for.
            Some(table) if Shell::is_interactive() => progress::say(self.engine.table(table)?),
            _ => return Ok(()),
        }
        progress::say(format_args!("({seconds})"));
        Ok(())
    }

    fn explain(&mut self, what: &str, analyze: bool) -> Result<()> {
        let compiled = self.engine.compile(Program::text_or_name(what)?)?;
        print(self.engine.explain(&compiled, ExplainOptions::default().with_analyze(analyze))?.trim_end())
    }
}

fn first_word(text: &str) -> (&str, &str) {
    let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    (word, rest.trim_start())
}

fn help() -> Result<()> {
    print(
        "Type declarations, rules and ?- queries, or MyriaL. They may span lines, and what they define persists.\n",
    )?;
    COMMANDS
        .iter()
        .try_for_each(|(name, arguments, purpose)| print(format_args!("{name:<9}{arguments:<15}{purpose}")))
}

fn misuse(command: &str) -> Error {
    match COMMANDS.iter().find(|known| known.0 == command) {
        Some((name, arguments, _)) => {
            Error::new(ErrorKind::Program, format!("the form is {name} {arguments}"))
        }
        None => Error::new(ErrorKind::Program, format!("there is no command `{command}`"))
            .with_help(":help lists them"),
    }
}
