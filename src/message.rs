//! Messages that name an option, as each interface spells it.

/// The way in which a user reaches graphq. Errors and notes name options in its terms.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
pub enum Interface {
    /// This library: `ReadOptions::with_header(false)`.
    #[default]
    Rust,
    /// The command: `--no-header`.
    Command,
    /// Its shell: flags, or else commands such as `:set`.
    Shell,
    /// The Python package: `header=False`.
    Python,
}

/// Text in the words of every [`Interface`]. A plain string reads the same in all.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
pub struct Message(Vec<(Interface, String)>);

/// Like `format!`, where each argument is a [`Setting`], with or without a value:
/// `message!("name the {}, or use {}", Separator, Header = "false")`.
macro_rules! message {
    ($text:literal $(, $setting:ident $(= $value:expr)?)+ $(,)?) => {
        $crate::message::Message::new(|interface| {
            format!($text $(, $crate::message::Setting::$setting.spell(interface, &[$(&$value)?]))+)
        })
    };
}

pub(crate) use message;

impl Message {
    pub(crate) fn new(text: impl Fn(Interface) -> String) -> Self {
        use Interface::*;
        Self([Rust, Command, Shell, Python].map(|interface| (interface, text(interface))).into())
    }

    pub(crate) fn text(&self, interface: Interface) -> &str {
        self.0.iter().find(|(own, _)| *own == interface).or(self.0.first()).map_or("", |(_, text)| text)
    }

    pub(crate) fn followed_by(self, rest: Self) -> Self {
        Self::new(|interface| [self.text(interface), rest.text(interface)].concat())
    }
}

impl<T: Into<String>> From<T> for Message {
    fn from(text: T) -> Self {
        Self(vec![(Interface::Rust, text.into())])
    }
}

/// Something that the caller can set. Its value is written as the command takes it, less any quotes.
#[derive(Clone, Copy)]
pub(crate) enum Setting {
    Header,
    Separator,
    Decimal,
    Comments,
    Repeats,
    Undirected,
    Vertices,
    /// Names, positions from 1, or [`PLACEHOLDERS`], between commas.
    Columns,
    Format,
    /// The budget for building a graph, in MiB.
    BuildMemory,
    Memory,
    Backend,
    /// The value is a parameter's name.
    Parameter,
    /// The value is a table's name.
    Input,
    Graph,
}

const PLACEHOLDERS: [&str; 3] = ["SRC", "DST", "WEIGHT"];

impl Setting {
    /// `value` has one item, or none to name only the setting.
    pub fn spell(self, interface: Interface, value: &[&dyn ToString]) -> String {
        let value = value.first().map(|value| value.to_string());
        let (command, rust, python) = self.forms();
        match (interface, self, value) {
            (Interface::Shell, Self::Parameter, Some(name)) => format!("`:set {name} VALUE`"),
            (Interface::Shell, Self::Input, Some(table)) => format!("`:load {table} FILE`"),
            (Interface::Shell, Self::Graph, _) => "`:graph FILE`".into(),
            (Interface::Command | Interface::Shell, Self::Header, Some(value)) => {
                if value == "true" { command } else { "--no-header" }.into()
            }
            (Interface::Command | Interface::Shell, _, None) => command.into(),
            (Interface::Command | Interface::Shell, _, Some(value)) => {
                format!("{command} {}", self.word(&value))
            }
            (Interface::Rust, _, None) => format!("`{rust}`"),
            (Interface::Rust, _, Some(value)) => format!("`{rust}({})`", self.in_rust(&value)),
            (Interface::Python, Self::Parameter, Some(name)) => format!("`{name}=VALUE`"),
            (Interface::Python, _, None) => format!("`{python}`"),
            (Interface::Python, _, Some(value)) => format!("`{python}={}`", self.in_python(&value)),
        }
    }

    /// The flag, the Rust method and the Python keyword.
    fn forms(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::Header => ("--header", "ReadOptions::with_header", "header"),
            Self::Separator => ("--separator", "ReadOptions::with_separator", "separator"),
            Self::Decimal => ("--decimal", "ReadOptions::with_decimal", "decimal"),
            Self::Comments => ("--comments", "ReadOptions::with_comments", "comments"),
            Self::Repeats => ("--repeats", "ReadOptions::with_repeats", "repeats"),
            Self::Undirected => ("--undirected", "ReadOptions::with_undirected(true)", "undirected=True"),
            Self::Vertices => ("--vertices", "ReadOptions::with_vertices", "vertices"),
            Self::Columns => ("--columns", "ReadOptions::with_columns", "columns"),
            Self::Format => ("--input-format", "ReadOptions::with_format", "format"),
            Self::BuildMemory => ("graphq convert --memory", "ReadOptions::with_memory", "memory"),
            Self::Memory => ("--memory", "Options::with_memory", "memory"),
            Self::Backend => ("--backend", "Options::with_backend", "backend"),
            Self::Parameter => ("--param", "Engine::set", ""),
            Self::Input => ("--input", "Program::with_input", "inputs"),
            Self::Graph => ("`graphq run PROGRAM GRAPH`", "Engine::bind_graph", "Engine(graph)"),
        }
    }

    fn word(self, value: &str) -> String {
        match (self, value) {
            (Self::Separator, " ") => "space".into(),
            (Self::Separator | Self::Comments, _) => format!("'{value}'"),
            (Self::BuildMemory, _) => format!("{value}M"),
            (Self::Parameter, _) => format!("{value}=VALUE"),
            (Self::Input, _) => format!("{value}=FILE"),
            _ => value.into(),
        }
    }

    fn in_rust(self, value: &str) -> String {
        let variant = |of: &str| format!("{of}::{}{}", value[..1].to_uppercase(), &value[1..]);
        match self {
            Self::Header => value.into(),
            Self::Separator => format!("'{}'", value.escape_debug()),
            Self::Decimal => variant("DecimalMark"),
            Self::Repeats => variant("Repeats"),
            Self::Format => variant("TextFormat"),
            Self::Backend => variant("Backend"),
            Self::Columns => columns(value, |_| None),
            Self::BuildMemory => format!("{value} << 20"),
            Self::Parameter => format!("{value:?}, VALUE"),
            Self::Input => format!("{value:?}, FILE"),
            _ => format!("{value:?}"),
        }
    }

    fn in_python(self, value: &str) -> String {
        match self {
            Self::Header => if value == "true" { "True" } else { "False" }.into(),
            // Python counts positions from 0.
            Self::Columns => columns(value, |column| column.parse::<usize>().ok()?.checked_sub(1)),
            Self::BuildMemory => format!("\"{value}M\""),
            Self::Input => format!("{{{value:?}: ROWS}}"),
            _ => format!("{value:?}"),
        }
    }
}

/// A list literal, in which a column is a string unless it has a `position`.
fn columns(columns: &str, position: fn(&str) -> Option<usize>) -> String {
    let literal = |column: &str| match position(column) {
        Some(position) => position.to_string(),
        None if PLACEHOLDERS.contains(&column) => column.into(),
        None => format!("{column:?}"),
    };
    format!("[{}]", Vec::from_iter(columns.split(',').map(literal)).join(", "))
}
