//! From an attribute to its values: a property is looked up, and a program is run.

use std::collections::BTreeSet;

use super::Attribute;
use super::values::Values;
use crate::algorithms;
use crate::engine::{Engine, Program, Table};
use crate::error::{Error, Result};
use crate::formats::{Graph, ReadFiles};
use crate::storage::Series;

/// Weights are left out, as they may be distances, or negative.
const COMMUNITIES: &str = "
    Edge(vertex source, vertex target).
    Tie(vertex source, vertex target, double weight).
    Tie(a, b, 1.0) :- Edge(a, b).
    use leiden(Edge = Tie).";

/// How many properties are told of a vertex under the pointer.
const MOST_DETAILS: usize = 12;

pub struct Attributes<'a> {
    engine: &'a mut Engine,
    graph: &'a Graph,
    properties: Vec<Values>,
    /// The result of each program that has run, by its name.
    results: Vec<(String, Table)>,
    /// Those of the programs that have run.
    pub parameters: BTreeSet<String>,
    /// All that the values come from.
    pub files: ReadFiles,
}

impl<'a> Attributes<'a> {
    pub fn new(engine: &'a mut Engine, graph: &'a Graph) -> Result<Self> {
        let properties = engine.on_threads(|| {
            let table = graph.vertices()?;
            let columns = table.names.into_iter().zip(table.columns).skip(1);
            Ok(columns.map(|(name, series)| Values::of_all(name, &graph.matrix().ids, series)).collect())
        })?;
        let files = graph.files().clone();
        Ok(Self { engine, graph, properties, results: Vec::new(), parameters: BTreeSet::new(), files })
    }

    pub fn values(&mut self, attribute: &Attribute) -> Result<Values> {
        match attribute {
            Attribute::Named(name) => self.named(name),
            Attribute::Table(table) => self.of_table(table, None, None),
            Attribute::Values { name, vertices, values } => self.matched(name, vertices, values.clone()),
        }
    }

    pub fn communities(&mut self) -> Result<Values> {
        let table = self.run(Program::from(COMMUNITIES).keeping_result())?;
        self.of_table(&table, None, None)
    }

    pub fn details(&self) -> Vec<Values> {
        self.properties.iter().take(MOST_DETAILS).cloned().collect()
    }

    pub fn property(&self, name: &str) -> Option<Values> {
        self.properties.iter().find(|values| values.name == name).cloned()
    }

    fn named(&mut self, name: &str) -> Result<Values> {
        if let Some(values) = self.property(name) {
            return Ok(values);
        }
        let is_program = |name: &str| algorithms::find(name).is_some() || name.ends_with(".dl");
        let (program, column) = match name.rsplit_once(':') {
            Some((program, column)) if is_program(program) => (program, Some(column)),
            _ if is_program(name) => (name, None),
            _ => return Err(self.unknown(name)),
        };
        if let Some(bundled) = algorithms::find(program).filter(|bundled| !has_vertices(bundled)) {
            let error = Error::program(format!("`{program}` gives no value for each vertex"));
            return Err(error.with_help(format!("its result is {}", bundled.interface().result)));
        }
        let table = match self.results.iter().find(|(known, _)| known == program) {
            Some((_, table)) => table.clone(),
            None => self.run(Program::find(program)?.keeping_result())?,
        };
        self.results.push((program.into(), table.clone()));
        // A bundled program's name says more than `score` does.
        self.of_table(&table, column, algorithms::find(program).map(|_| name))
    }

    fn run(&mut self, program: Program) -> Result<Table> {
        let (table, parameters) = self.engine.run_aside(program)?;
        self.parameters.extend(parameters);
        Ok(table)
    }

    fn of_table(&mut self, table: &Table, column: Option<&str>, name: Option<&str>) -> Result<Values> {
        self.files.add(table.files());
        let columns = table.columns();
        let key = columns.iter().position(|column| column == "vertex").unwrap_or(0);
        let vertices = table.column(columns.get(key).map_or("vertex", String::as_str))?;
        let Some(column) = column.or(columns.get(key + 1).map(String::as_str)) else {
            return Values::of_members(name.unwrap_or(table.name()), &self.graph.matrix().ids, &vertices);
        };
        let mut values = self.matched(name.unwrap_or(column), &vertices, table.column(column)?)?;
        values.column = column.into();
        Ok(values)
    }

    fn matched(&self, name: &str, vertices: &Series, values: Series) -> Result<Values> {
        self.engine.on_threads(|| Values::new(name, &self.graph.matrix().ids, vertices, values))
    }

    fn unknown(&self, name: &str) -> Error {
        let properties = Vec::from_iter(self.properties.iter().map(|values| &*values.name));
        let own = match properties[..] {
            [] => "the vertices have no properties".into(),
            _ => format!("the vertices have {}", properties.join(", ")),
        };
        let programs = algorithms::ALL.iter().filter(|it| has_vertices(it)).map(|it| it.name);
        Error::program(format!("`{name}` is no property of the vertices, bundled program or .dl file"))
            .with_help(format!("{own}, and the programs are {}", Vec::from_iter(programs).join(", ")))
    }
}

fn has_vertices(program: &algorithms::Algorithm) -> bool {
    program.interface().result.columns.iter().any(|(_, name)| name == "vertex")
}
