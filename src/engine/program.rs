//! What to run: a program's text, its inputs, and the tables to keep.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Input;
use crate::algorithms::{self, Algorithm};
use crate::error::{ErrorKind, Result, Source};
use crate::formats::{Ending, Location, Repeats, read_program};
use crate::monitor::Monitor;
use crate::myrial;
use crate::rules::{self, Outline};

/// A program to run.
///
/// Text, from a `&str` or a `String`, builds on the engine's tables. It defines afresh a table that it
/// declares and writes, keeping any loaded rows, and adds to one that was declared earlier. A file or a
/// bundled [`Algorithm`] starts from no declarations, and its results replace tables of the same name.
#[derive(Clone, Debug)]
pub struct Program {
    pub(super) request: Request,
    pub(super) inputs: Vec<(Arc<str>, Input)>,
    pub(super) file: Option<PathBuf>,
}

/// All of a program that its plan depends on, apart from the inputs' tables.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Request {
    pub name: Arc<str>,
    pub text: Arc<str>,
    is_myrial: bool,
    pub fresh_scope: bool,
    cell: Option<rules::Cell>,
    pub wanted: Wanted,
    /// The tables to write in parts, and their folders.
    pub outputs: Vec<(Arc<str>, PathBuf)>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Wanted {
    Everything,
    /// The queries, or if there are none the table of the last rule.
    Result,
    Tables(Vec<Arc<str>>),
}

impl Request {
    /// A fresh scope has nothing to undo.
    pub fn cell(&self) -> Option<&rules::Cell> {
        self.cell.as_ref().filter(|_| !self.fresh_scope)
    }

    pub fn source(&self) -> Source {
        Source { name: self.name.to_string(), text: self.text.to_string() }
    }
}

impl Program {
    fn new(name: &str, text: &str, is_myrial: bool, fresh_scope: bool) -> Self {
        let (name, text, wanted) = (name.into(), text.into(), Wanted::Everything);
        let request = Request { name, text, is_myrial, fresh_scope, cell: None, wanted, outputs: Vec::new() };
        Self { request, inputs: Vec::new(), file: None }
    }

    /// MyriaL text. Its variables and definitions stay in the engine, for later text to use.
    pub fn myrial(text: &str) -> Self {
        Self::new("<myrial>", text, true, false)
    }

    /// Text in either language, which is told by how it starts.
    pub fn detect(text: &str) -> Self {
        if myrial::is_myrial(text) { Self::myrial(text) } else { text.into() }
    }

    /// Whether the language is MyriaL, rather than rules.
    pub fn is_myrial(&self) -> bool {
        self.request.is_myrial
    }

    /// Reads a file: MyriaL if its name ends in `.myl`, and otherwise rules.
    pub fn file(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let text =
            Location::of(path).and_then(|place| place.open(&Monitor::default())).and_then(read_program);
        let text = text.map_err(|error| error.in_file(path))?;
        let is_myrial = path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("myl"));
        Ok(Self { file: Some(path.into()), ..Self::new(&path.to_string_lossy(), &text, is_myrial, true) })
    }

    /// The bundled program of that name, or else the file at that path.
    pub fn find(name: impl AsRef<Path>) -> Result<Self> {
        let name = name.as_ref();
        if let Some(algorithm) = name.to_str().and_then(algorithms::find) {
            return Ok(algorithm.into());
        }
        Self::file(name).map_err(|error| match error.kind() {
            ErrorKind::Io if name.extension().is_none() => {
                let bundled: Vec<&str> = algorithms::ALL.iter().map(|algorithm| algorithm.name).collect();
                error.with_help(format!("the bundled programs are {}", bundled.join(", ")))
            }
            _ => error,
        })
    }

    /// What [`find`](Self::find) finds, if this is one word or a line that ends in `.dl` or `.myl`.
    /// Anything else is text in either language.
    pub fn text_or_name(text: &str) -> Result<Self> {
        let is_word = !text.contains(|it: char| it.is_whitespace() || matches!(it, '(' | ';'));
        let is_file = !text.contains('\n') && [".dl", ".myl"].iter().any(|ending| text.ends_with(ending));
        if is_file || is_word && !text.is_empty() { Self::find(text) } else { Ok(Self::detect(text)) }
    }

    /// Sets what errors call the text, such as the file that it is a part of.
    pub fn named(mut self, name: &str) -> Self {
        self.request.name = name.into();
        self
    }

    /// Makes text give the same result each time, as a notebook's cell should: before it writes a
    /// table, it undoes what it last wrote there. An `id` lets edited text pass for the same cell.
    pub fn in_cell(mut self, id: Option<&str>) -> Self {
        let text: Arc<str> = if self.is_myrial() {
            self.request.text.clone()
        } else {
            rules::words(&self.request.text).into()
        };
        self.request.cell = Some(rules::Cell { id: id.map_or_else(|| text.clone(), Arc::from), text });
        self
    }

    /// The names that the text leaves to its caller. MyriaL leaves none.
    pub fn outline(&self) -> Outline {
        if self.is_myrial() { Outline::default() } else { rules::outline(&self.request.text) }
    }

    /// Names that include every property of the graph that this reads, so that a graph which serves nothing else
    /// need [keep](crate::ReadOptions::properties) no others. `None` if the text does not tell, or if one of the
    /// `outputs` is to hold the graph.
    pub fn properties(&self, outputs: &[&Path]) -> Option<Vec<String>> {
        let text = &self.request.text;
        if outputs.iter().any(|path| Ending::of(path).has_attributes()) {
            return None;
        }
        if !self.is_myrial() {
            return rules::Synopsis::properties(text, |name| algorithms::find(name).map(|it| it.text));
        }
        let words = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        Some(Vec::from_iter(words.filter(|word| !word.is_empty()).map(String::from).collect::<BTreeSet<_>>()))
    }

    /// Adds rows to one of the program's tables before any rule runs, or gives MyriaL a
    /// relation to scan.
    pub fn with_input(mut self, table: &str, input: impl Into<Input>) -> Self {
        self.inputs.push((table.into(), input.into()));
        self
    }

    /// Writes one of the program's tables as a folder of parts, on a disk or in S3. On a cluster each worker writes
    /// its own rows, if it may, and they never reach this process.
    ///
    /// The engine then keeps only the tables that [`keeping`](Self::keeping) names.
    pub fn with_output(mut self, table: &str, folder: impl AsRef<Path>) -> Self {
        self.request.outputs.push((table.into(), folder.as_ref().join("")));
        if !matches!(self.request.wanted, Wanted::Tables(_)) {
            self.request.wanted = Wanted::Tables(Vec::new());
        }
        self
    }

    pub(super) fn folders(&self) -> impl Iterator<Item = &Path> {
        self.request.outputs.iter().map(|(_, folder)| &**folder)
    }

    /// Computes and keeps only these tables. Unless told, text and files keep all of theirs.
    /// MyriaL always does all that it says, and must store these.
    pub fn keeping<S: AsRef<str>>(mut self, tables: impl IntoIterator<Item = S>) -> Self {
        self.request.wanted = Wanted::Tables(tables.into_iter().map(|table| table.as_ref().into()).collect());
        self
    }

    /// Computes only the `?-` queries, or if there are none the table of the last rule.
    /// This is what a bundled program does unless told.
    pub fn keeping_result(mut self) -> Self {
        self.request.wanted = Wanted::Result;
        self
    }

    /// Whether the text stops in the middle of a statement, so that a prompt should wait for more.
    pub fn is_unfinished(&self) -> bool {
        let is_unfinished = if self.is_myrial() { myrial::is_unfinished } else { rules::is_unfinished };
        is_unfinished(&self.request.text)
    }

    pub(super) fn inputs_of(&self, table: &str) -> impl Iterator<Item = &Input> + Clone {
        self.inputs.iter().filter(move |(name, _)| **name == *table).map(|(_, input)| input)
    }

    /// Each table that has an input, once, and whether its repeats are to stay.
    pub(super) fn loads(&self) -> Vec<(Arc<str>, bool)> {
        let mut loads = std::collections::BTreeMap::new();
        for (table, input) in &self.inputs {
            *loads.entry(table.clone()).or_default() |= input.repeats() == Some(Repeats::Sum);
        }
        loads.into_iter().collect()
    }
}

impl From<&str> for Program {
    fn from(text: &str) -> Self {
        Self::new("<rules>", text, false, false)
    }
}

impl From<String> for Program {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl From<Algorithm> for Program {
    fn from(algorithm: Algorithm) -> Self {
        Self::new(&format!("{}.dl", algorithm.name), algorithm.text, false, true).keeping_result()
    }
}
