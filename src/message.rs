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
/// `message!("name the {}, or use {}", Separator, Header = false)`.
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
    DateOrder,
    Comments,
    Repeats,
    Undirected,
    Vertices,
    /// Names, positions from 1, or [`PLACEHOLDERS`], between commas.
    Columns,
    Weight,
    Bipartite,
    Format,
    /// The budget for building a graph, in MiB.
    BuildMemory,
    Memory,
    #[cfg_attr(not(feature = "gpu"), expect(dead_code))]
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
        let [flag, method, keyword] = self.names();
        match (interface, self, value.first().map(|value| value.to_string())) {
            (Interface::Rust, _, None) => format!("`{method}`"),
            (Interface::Rust, _, Some(value)) => format!("`{method}({})`", self.values(&value)[1]),
            (Interface::Python, Self::Parameter, Some(name)) => format!("`{name}=VALUE`"),
            (Interface::Python, _, None) => format!("`{keyword}`"),
            (Interface::Python, _, Some(value)) => format!("`{keyword}={}`", self.values(&value)[2]),
            (Interface::Shell, Self::Parameter, Some(name)) => format!("`:set {name} VALUE`"),
            (Interface::Shell, Self::Input, Some(table)) => format!("`:load {table} FILE`"),
            (Interface::Shell, Self::Graph, _) => "`:graph FILE`".into(),
            (_, Self::Header, Some(value)) => if value == "true" { flag } else { "--no-header" }.into(),
            (.., None) => flag.into(),
            (.., Some(value)) => format!("{flag} {}", self.values(&value)[0]),
        }
    }

    /// The flag, the Rust method and the Python keyword.
    fn names(self) -> [&'static str; 3] {
        match self {
            Self::Header => ["--header", "ReadOptions::with_header", "header"],
            Self::Separator => ["--separator", "ReadOptions::with_separator", "separator"],
            Self::Decimal => ["--decimal", "ReadOptions::with_decimal", "decimal"],
            Self::DateOrder => ["--date-order", "ReadOptions::with_date_order", "date_order"],
            Self::Comments => ["--comments", "ReadOptions::with_comments", "comments"],
            Self::Repeats => ["--repeats", "ReadOptions::with_repeats", "repeats"],
            Self::Undirected => ["--undirected", "ReadOptions::with_undirected(true)", "undirected=True"],
            Self::Vertices => ["--vertices", "ReadOptions::with_vertices", "vertices"],
            Self::Columns => ["--columns", "ReadOptions::with_columns", "columns"],
            Self::Weight => ["--weight", "ReadOptions::with_weight", "weight"],
            Self::Bipartite => ["--bipartite", "ReadOptions::with_bipartite(true)", "bipartite=True"],
            Self::Format => ["--input-format", "ReadOptions::with_format", "format"],
            Self::BuildMemory => ["graphq convert --memory", "ReadOptions::with_memory", "memory"],
            Self::Memory => ["--memory", "Options::with_memory", "memory"],
            Self::Backend => ["--backend", "Options::with_backend", "backend"],
            Self::Parameter => ["--param", "Engine::set", ""],
            Self::Input => ["--input", "Program::with_input", "inputs"],
            Self::Graph => ["`graphq run PROGRAM GRAPH`", "Engine::bind_graph", "Engine(graph)"],
        }
    }

    /// A value as each of those takes it.
    fn values(self, value: &str) -> [String; 3] {
        let (bare, quoted) = (value.to_owned(), format!("{value:?}"));
        let capitalized =
            value.chars().take(1).collect::<String>().to_uppercase() + value.get(1..).unwrap_or("");
        let variant = |of: &str| [bare.clone(), format!("{of}::{capitalized}"), quoted.clone()];
        match self {
            Self::Decimal => variant("DecimalMark"),
            Self::DateOrder => variant("DateOrder"),
            Self::Repeats => variant("Repeats"),
            Self::Format => variant("TextFormat"),
            Self::Backend => variant("Backend"),
            Self::Header => [bare.clone(), bare, capitalized],
            Self::Separator if value == " " => ["space".into(), "' '".into(), quoted],
            Self::Separator => [format!("'{value}'"), format!("'{}'", value.escape_debug()), quoted],
            // Python counts positions from 0.
            Self::Columns => {
                [bare, list(value, |_| None), list(value, |it| it.parse::<usize>().ok()?.checked_sub(1))]
            }
            Self::BuildMemory => [format!("{value}M"), format!("{value} << 20"), format!("\"{value}M\"")],
            Self::Parameter => [format!("{value}=VALUE"), format!("{quoted}, VALUE"), bare],
            Self::Input => {
                [format!("{value}=FILE"), format!("{quoted}, FILE"), format!("{{{quoted}: ROWS}}")]
            }
            _ => [format!("'{value}'"), quoted.clone(), quoted],
        }
    }
}

/// A list literal, in which a column is a string unless it has a `position`.
fn list(columns: &str, position: fn(&str) -> Option<usize>) -> String {
    let literal = |column: &str| match position(column) {
        Some(position) => position.to_string(),
        None if PLACEHOLDERS.contains(&column) => column.into(),
        None => format!("{column:?}"),
    };
    format!("[{}]", Vec::from_iter(columns.split(',').map(literal)).join(", "))
}
