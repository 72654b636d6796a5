//! The flags of every command that reads a file.

use std::path::PathBuf;

use crate::{DateOrder, DecimalMark, Error, ErrorKind, ReadOptions, Repeats, TextFormat};

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Reading files")]
pub struct ReadFlags {
    /// The first row names the columns
    #[arg(long, conflicts_with = "no_header")]
    header: bool,
    /// The first row is data
    #[arg(long)]
    no_header: bool,
    /// The character between fields, or `tab` or `space`
    #[arg(long, value_name = "CHAR", value_parser = parse_separator)]
    separator: Option<char>,
    /// The decimal mark of numbers
    #[arg(long, value_name = "MARK")]
    decimal: Option<DecimalMark>,
    /// The order of day, month and year in dates such as 01/02/2024
    #[arg(long, value_name = "ORDER")]
    date_order: Option<DateOrder>,
    /// The characters that each start a comment line, or "" for none
    #[arg(long, value_name = "CHARACTERS")]
    comments: Option<String>,
    /// What repeated rows mean
    #[arg(long, value_name = "HOW")]
    repeats: Option<Repeats>,
    /// Each edge of the graph goes both ways
    #[arg(long)]
    undirected: bool,
    /// A list of the graph's vertices, with any properties; those without edges are then kept
    #[arg(long, value_name = "FILE")]
    vertices: Option<PathBuf>,
    /// The graph's columns, by name or by position from 1
    #[arg(long, value_name = "SRC,DST[,WEIGHT]", value_parser = parse_columns)]
    columns: Option<Columns>,
    /// The column or property that is the graph's weight
    #[arg(long, value_name = "COLUMN")]
    weight: Option<String>,
    /// The only properties that the graph keeps, or "" for none
    #[arg(long, value_name = "NAME,...")]
    properties: Option<String>,
    /// Sources and targets are different vertices, called left:ID and right:ID
    #[arg(long)]
    bipartite: bool,
    /// The graph's format, if its name and first lines do not show it
    #[arg(long, value_name = "FORMAT")]
    input_format: Option<TextFormat>,
}

#[derive(Clone)]
struct Columns(Vec<String>);

impl ReadFlags {
    pub fn options(&self) -> ReadOptions {
        ReadOptions {
            header: (self.header || self.no_header).then_some(self.header),
            separator: self.separator,
            decimal: self.decimal,
            date_order: self.date_order,
            comments: self.comments.clone(),
            repeats: self.repeats,
            undirected: self.undirected,
            vertices: self.vertices.clone(),
            columns: self.columns.clone().map(|Columns(names)| names),
            weight: self.weight.clone(),
            properties: self
                .properties
                .as_deref()
                .map(|names| names.split_terminator(',').map(String::from).collect()),
            bipartite: self.bipartite,
            format: self.input_format,
            memory: None,
        }
    }

    /// A flag with no file to apply to is a mistake, and may leave the user misled about the result.
    pub fn refuse_unused(&self, has_graph: bool, has_inputs: bool) -> crate::Result<()> {
        let for_graph = [
            ("undirected", self.undirected),
            ("vertices", self.vertices.is_some()),
            ("columns", self.columns.is_some()),
            ("weight", self.weight.is_some()),
            ("properties", self.properties.is_some()),
            ("bipartite", self.bipartite),
            ("input-format", self.input_format.is_some()),
        ];
        let for_any = [
            ("header", self.header),
            ("no-header", self.no_header),
            ("separator", self.separator.is_some()),
            ("decimal", self.decimal.is_some()),
            ("date-order", self.date_order.is_some()),
            ("comments", self.comments.is_some()),
            ("repeats", self.repeats.is_some()),
        ];
        let mut idle = for_graph.iter().chain(for_any.iter().filter(|_| !has_inputs)).filter(|_| !has_graph);
        let Some((flag, _)) = idle.find(|(_, is_given)| *is_given) else { return Ok(()) };
        let error = Error::new(ErrorKind::Program, format!("--{flag} applies to no file of this command"));
        Err(error.with_help("name a graph, or leave it out"))
    }
}

fn parse_separator(text: &str) -> Result<char, &'static str> {
    match text {
        "tab" | "\\t" => Ok('\t'),
        "space" => Ok(' '),
        _ => text.parse().map_err(|_| "give one character, `tab` or `space`"),
    }
}

fn parse_columns(text: &str) -> Result<Columns, &'static str> {
    let names: Vec<String> = text.split(',').map(|name| name.trim().to_owned()).collect();
    if matches!(names.len(), 2 | 3) { Ok(Columns(names)) } else { Err("give two or three columns") }
}
