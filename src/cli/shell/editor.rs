//! Reading entries: history, completion, and statements that span lines.

use std::path::PathBuf;

use crate::{Error, Program, Result};
use rustyline::completion::{Completer, FilenameCompleter, Pair, extract_word};
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{CompletionType, Config, Context};

use crate::cli::progress;

const HISTORY_FILE: &str = ".graphq_history";
const HISTORY_ENTRIES: usize = 1000;

pub struct Editor {
    lines: rustyline::Editor<Helper, FileHistory>,
    history: Option<PathBuf>,
}

impl Editor {
    pub fn new() -> Result<Self> {
        let config =
            Config::builder().completion_type(CompletionType::List).max_history_size(HISTORY_ENTRIES);
        let mut lines = rustyline::Editor::with_config(config.map_err(failure)?.build()).map_err(failure)?;
        let history = std::env::home_dir().map(|home| home.join(HISTORY_FILE));
        if let Some(Err(error)) =
            history.as_ref().filter(|path| path.exists()).map(|path| lines.load_history(path))
        {
            progress::say(format_args!("note: the history cannot be read: {error}"));
        }
        Ok(Self { lines, history })
    }

    /// The next entry, or `None` at the end of input. Ctrl-C gives an empty one.
    pub fn read(&mut self, words: Vec<String>) -> Result<Option<String>> {
        self.lines.set_helper(Some(Helper { words }));
        let entry = match self.lines.readline("graphq> ") {
            Ok(entry) => entry,
            Err(ReadlineError::Interrupted) => String::new(),
            Err(ReadlineError::Eof) => return Ok(None),
            Err(error) => return Err(failure(error)),
        };
        self.lines.add_history_entry(entry.trim()).map_err(failure)?;
        if let Some(Err(error)) = self.history.as_ref().map(|path| self.lines.append_history(path)) {
            progress::say(format_args!("note: the history will not be saved: {error}"));
            self.history = None;
        }
        Ok(Some(entry))
    }
}

fn failure(error: ReadlineError) -> Error {
    std::io::Error::other(error).into()
}

struct Helper {
    words: Vec<String>,
}

impl Completer for Helper {
    type Candidate = Pair;

    fn complete(&self, line: &str, position: usize, _: &Context) -> rustyline::Result<(usize, Vec<Pair>)> {
        let is_command = line.starts_with(':');
        let ends_word =
            if is_command { char::is_whitespace } else { |c: char| !c.is_alphanumeric() && c != '_' };
        let (start, typed) = extract_word(line, position, None, ends_word);
        let words = self.words.iter().filter(|word| word.starts_with(typed));
        let words: Vec<Pair> =
            words.map(|word| Pair { display: word.clone(), replacement: word.clone() }).collect();
        if is_command && words.is_empty() {
            return FilenameCompleter::new().complete_path(line, position);
        }
        Ok((start, words))
    }
}

impl Validator for Helper {
    fn validate(&self, context: &mut ValidationContext) -> rustyline::Result<ValidationResult> {
        Ok(if is_complete(context.input()) {
            ValidationResult::Valid(None)
        } else {
            ValidationResult::Incomplete
        })
    }
}

impl rustyline::Helper for Helper {}
impl rustyline::highlight::Highlighter for Helper {}
impl rustyline::hint::Hinter for Helper {
    type Hint = String;
}

/// A command is one line. Other text goes on until its last statement ends.
pub fn is_complete(entry: &str) -> bool {
    entry.trim_start().starts_with(':') || !Program::detect(entry).is_unfinished()
}
