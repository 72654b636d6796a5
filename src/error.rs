//! The one error type, and how it is shown.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use crate::message::{Interface, Message};
use crate::terminal::printable;

/// A result whose error is graphq's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, for callers that react to some failures and not others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
pub enum ErrorKind {
    /// The program text is wrong, or does not fit its parameters or graph.
    Program,
    /// An input is malformed or damaged.
    Data,
    /// A file could not be read or written.
    Io,
    /// A value could not be computed: overflow, division by zero, an endless recursion.
    Evaluation,
    /// The work needs more memory than it may use.
    Memory,
    /// A GPU is missing or failed.
    Device,
    /// A node of a cluster is lost, unreachable, or refuses this client.
    Cluster,
    /// The caller stopped the work.
    Cancelled,
    /// The reader of the output went away.
    ClosedPipe,
    /// A fault in graphq itself.
    Internal,
}

/// A failure with its cause, its place, and what to do about it.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
struct Details {
    kind: ErrorKind,
    message: Message,
    names_table: bool,
    place: Option<Place>,
    help: Option<Message>,
    interface: Interface,
    #[cfg_attr(feature = "cluster", serde(skip))]
    cause: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

#[derive(Clone, Debug)]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
enum Place {
    File(PathBuf),
    Line(PathBuf, u64),
    Span(Span),
}

/// A program's text, and the name that errors give it.
#[derive(Debug)]
pub(crate) struct Source {
    pub name: String,
    pub text: String,
}

/// A range of bytes in a program.
#[derive(Clone)]
pub(crate) struct Span {
    pub source: Arc<Source>,
    pub bytes: Range<usize>,
}

impl fmt::Debug for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}@{:?}", self.source.name, self.bytes)
    }
}

impl Error {
    /// An error with no place yet.
    pub fn new(kind: ErrorKind, message: impl Into<Message>) -> Self {
        let (message, interface) = (message.into(), Interface::default());
        Self(Box::new(Details {
            kind,
            message,
            names_table: false,
            place: None,
            help: None,
            interface,
            cause: None,
        }))
    }

    pub(crate) fn program(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Program, message)
    }

    /// A program's own `error`, whose words need no table's name before them.
    pub(crate) fn refusal(message: String) -> Self {
        let mut error = Self::program(message);
        error.0.names_table = true;
        error
    }

    pub(crate) fn data(message: impl Into<Message>) -> Self {
        Self::new(ErrorKind::Data, message)
    }

    pub(crate) fn evaluation(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Evaluation, message)
    }

    pub(crate) fn internal(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Internal, format!("internal error: {message}"))
    }

    /// Names the file, unless the error already has a place.
    pub fn in_file(self, path: impl AsRef<Path>) -> Self {
        self.placed(Place::File(path.as_ref().to_owned()))
    }

    /// Names the file and its line, counted from 1, unless the error already has a place.
    pub(crate) fn at_line(self, path: impl AsRef<Path>, line: u64) -> Self {
        self.placed(Place::Line(path.as_ref().to_owned(), line))
    }

    /// Points into a program, unless the error already has a place.
    pub(crate) fn at(self, span: &Span) -> Self {
        self.placed(Place::Span(span.clone()))
    }

    /// Replaces the place in a program that this points to, or drops it.
    #[cfg(feature = "cluster")]
    pub(crate) fn map_span(mut self, change: impl FnOnce(Span) -> Option<Span>) -> Self {
        self.0.place = match self.0.place.take() {
            Some(Place::Span(span)) => change(span).map(Place::Span),
            other => other,
        };
        self
    }

    /// Has an error that names the file `old` name `new` instead.
    pub(crate) fn renaming(mut self, old: &Path, new: &Path) -> Self {
        self.0.place.take_if(|place| matches!(place, Place::File(file) if file == old));
        self.in_file(new)
    }

    /// Names the table being computed, unless the error already names one.
    pub(crate) fn in_table(mut self, table: &str) -> Self {
        let quoted = format!("`{table}`");
        let is_named = std::mem::replace(&mut self.0.names_table, true) || self.message().contains(&quoted);
        if is_named { self } else { self.in_context(format_args!("in {quoted}")) }
    }

    fn placed(mut self, place: Place) -> Self {
        self.0.place.get_or_insert(place);
        self
    }

    /// Puts what the message is about, such as a column, in front of it.
    pub(crate) fn in_context(mut self, context: impl fmt::Display) -> Self {
        self.0.message = Message::from(format!("{context}: ")).followed_by(self.0.message);
        self
    }

    /// Says what the user can do.
    pub fn with_help(mut self, help: impl Into<Message>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// Keeps the error that led to this one, such as a user function's own.
    pub fn with_cause(mut self, cause: impl std::error::Error + Send + Sync + 'static) -> Self {
        self.0.cause = Some(Arc::new(cause));
        self
    }

    /// Has the message and the help name options as `interface` does, and not as Rust does.
    pub fn worded_for(mut self, interface: Interface) -> Self {
        self.0.interface = interface;
        self
    }

    /// The class of failure.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The cause alone, without place or help.
    pub fn message(&self) -> &str {
        self.0.message.text(self.0.interface)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Details { place, help, interface, .. }, message) = (&*self.0, self.message());
        let title = match place {
            Some(Place::File(path)) => format!("{}: {message}", path.display()),
            Some(Place::Line(path, line)) => format!("{}:{line}: {message}", path.display()),
            Some(Place::Span(_)) | None => message.into(),
        };
        let snippet = match place {
            Some(Place::Span(Span { source, bytes })) => Some(
                Snippet::source(&source.text)
                    .path(&source.name)
                    .annotation(AnnotationKind::Primary.span(bytes.clone())),
            ),
            _ => None,
        };
        let report = Level::ERROR
            .no_name()
            .primary_title(title)
            .elements(snippet)
            .elements(help.iter().map(|help| Level::HELP.message(help.text(*interface))));
        f.write_str(&printable(&Renderer::plain().render(&[report])))
    }
}

/// A number and its noun, for a message.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.0.cause.as_deref().map(|cause| cause as _)
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        let kind = match error.kind() {
            std::io::ErrorKind::BrokenPipe => ErrorKind::ClosedPipe,
            _ => ErrorKind::Io,
        };
        Self::new(kind, error.to_string())
    }
}
