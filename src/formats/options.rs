//! What a caller may say about a file.

use std::path::PathBuf;

use crate::setters::setters;

/// How to read a file. What is left unset is worked out from the file, or refused if unclear.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct ReadOptions {
    /// Whether the first row names the columns.
    pub header: Option<bool>,
    /// The ASCII character between fields. A space stands for any run of spaces and tabs.
    pub separator: Option<char>,
    /// The decimal mark. The other mark may then group thousands.
    pub decimal: Option<DecimalMark>,
    /// The order of the numbers in dates such as `01/02/2024`, where no other row of their column shows it.
    pub date_order: Option<DateOrder>,
    /// The ASCII characters that each start a comment line. With none, no line is a comment.
    pub comments: Option<String>,
    /// What repeated rows mean.
    pub repeats: Option<Repeats>,
    /// For a graph: each edge goes both ways.
    pub undirected: bool,
    /// For a graph: a file that lists vertices, with any properties. Those without edges are then kept.
    pub vertices: Option<PathBuf>,
    /// For a graph: its source, target and perhaps weight columns, by name or by position from 1.
    pub columns: Option<Vec<String>>,
    /// For a graph: the column or property that is the weight.
    pub weight: Option<String>,
    /// For a graph: the only properties to keep. By default it keeps all.
    pub properties: Option<Vec<String>>,
    /// For a graph: sources and targets are different vertices, with ids such as `left:7` and `right:7`.
    pub bipartite: bool,
    /// For a graph: its format, where the name and the first lines do not show it.
    pub format: Option<TextFormat>,
    /// For a graph: the bytes of memory that building it may use. The rest spills to disk.
    pub memory: Option<u64>,
}

impl ReadOptions {
    setters! {
        with_header(header: bool);
        with_separator(separator: char);
        with_decimal(decimal: DecimalMark);
        with_date_order(date_order: DateOrder);
        with_comments(comments: &str) => comments.to_owned();
        with_repeats(repeats: Repeats);
        with_undirected(undirected: bool);
        with_vertices(vertices: impl Into<PathBuf>) => vertices.into();
        with_columns(columns: impl IntoIterator<Item: Into<String>>) => Vec::from_iter(columns.into_iter().map(Into::into));
        with_weight(weight: &str) => weight.to_owned();
        with_properties(properties: impl IntoIterator<Item: Into<String>>) => Vec::from_iter(properties.into_iter().map(Into::into));
        with_bipartite(bipartite: bool);
        with_format(format: TextFormat);
        with_memory(memory: u64);
    }
}

/// What repeated rows mean. Until one is chosen they are kept, and rules that would count them are refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Repeats {
    /// A repeat says the same thing again, and counts once
    Merge,
    /// Every row counts: the edges between two vertices become one, of their total weight
    Sum,
}

/// The mark between a number's whole part and its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum DecimalMark {
    /// 1,234.5
    Point,
    /// 1.234,5
    Comma,
}

/// The order of the day, the month and the year. A date that starts with a year of four digits needs none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum DateOrder {
    /// 31/01/2024
    Dmy,
    /// 01/31/2024
    Mdy,
    /// 24/01/31
    Ymd,
}

/// A way to write a graph as text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum TextFormat {
    /// An edge to a row
    Edges,
    /// A Matrix Market coordinate matrix
    Mtx,
    /// A DIMACS shortest-path problem
    Dimacs,
    /// METIS adjacency lists
    Metis,
    /// GraphML
    Graphml,
    /// Gephi's GEXF
    Gexf,
    /// The Graph Modelling Language
    Gml,
    /// A Pajek network
    Pajek,
    /// Graphviz's DOT
    Dot,
    /// Node-link data, or a record for each edge, in an array or as JSON Lines
    #[cfg_attr(feature = "cli", value(alias = "jsonl", alias = "node-link"))]
    Json,
    /// A vertex and its neighbours to a line
    Adjlist,
    /// A vertex and its degree, and then a line for each neighbour
    MultilineAdjlist,
    /// Cytoscape's simple interaction format
    Sif,
}
