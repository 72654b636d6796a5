//! The graphs from graphs that rules find: by a condition on edges, by components and by projection.

use super::{Backend, Engine, Options, Program, Table};
use crate::error::{Error, Result};
use crate::formats::{Frame, Graph, NamedColumns};
use crate::limits::thread_budget;
use crate::monitor::Monitor;
use crate::rules;
use crate::storage::{Series, Value};

/// Follows a `use` of a program that gives each vertex its `Part`.
const LARGEST_PART: &str = "
    Size(vertex part, long size).  Largest(vertex part).  Member(vertex vertex).
    Size(p, $sum(1L)) :- Part(_, p).
    Largest($min(p)) :- Size(p, size), size == $max(s : Size(_, s)).
    Member(v) :- Part(v, p), Largest(p).";

const PROJECTION: &str = r#"
    Edge(vertex source, vertex target).  Side(vertex vertex).  Link(vertex vertex, vertex neighbor).
    Shared(vertex source, vertex target, long weight).
    error "the vertices are not one side of a bipartite graph: an edge joins " + a + " and " + b
        :- Edge(a, b), Side(a), Side(b).
    Link(v, n) :- Side(v), Edge(v, n);
               :- Side(v), Edge(n, v).
    Shared(a, b, $sum(1L)) :- Link(a, n), Link(b, n), a < b."#;

/// One of the two kinds of vertex in a bipartite graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Side {
    /// The vertices whose property `bipartite` is 0, or without that property the sources of edges
    Left,
    /// Those where it is 1, or the targets
    Right,
}

impl Graph {
    /// Whether each row of [`edges`](Self::edges) meets a condition, for [`filter_edges`](Self::filter_edges) or
    /// [`edge_subgraph`](Self::edge_subgraph). That is the body of a rule, in which each column is the variable
    /// of its name: `weight > $least, kind == "road"`.
    pub fn edges_where(
        &self,
        condition: &str,
        parameters: &[(&str, Value)],
        monitor: &Monitor,
    ) -> Result<Vec<bool>> {
        let (edges, mut engine) = (self.edges(monitor)?, self.engine(monitor)?);
        let weight = self.info().weight_name.zip(edges.get("weight").cloned());
        let known = edges.names.iter().cloned().zip(edges.columns.iter().cloned()).chain(weight);
        // A column that the condition does not name must not be bound, or its nulls would drop the row.
        let mut read = NamedColumns::from_iter([("_row", Series::from_iter(0..edges.rows() as i64))]);
        for (name, values) in known.filter(|(name, _)| rules::mentions(condition, name)) {
            if !read.names.contains(&name) {
                read.names.push(name);
                read.columns.push(values);
            }
        }
        // A misspelt column before a `=` would be a new variable, and the condition would always hold.
        let unknown = rules::idle_assignments(condition).into_iter().find(|&name| read.get(name).is_none());
        if unknown.is_some() || read.names.len() == 1 {
            let error = Error::program(match unknown {
                Some(name) => format!("the edges have no column `{name}`"),
                None => "the condition names no column of the edges".into(),
            });
            return Err(error.with_help(format!("their columns are {}", edges.names.join(", "))));
        }
        let declared = read.columns.iter().enumerate().map(|(at, values)| format!("{} c{at}", values.ty()));
        engine.run(format!("Row({}) multiset. Kept(long row).", Vec::from_iter(declared).join(", ")))?;
        let condition = condition.trim_end().trim_end_matches('.');
        let rule = format!("Kept(_row) :- Row({}),\n{condition}\n.", read.names.join(", "));
        engine.load("Row", read.columns)?;
        parameters.iter().for_each(|(name, value)| engine.set(name, value.clone()));
        let compiled = engine.compile(Program::from(rule).named("<condition>"))?;
        compiled.require_parameters(parameters.iter().map(|&(name, _)| name))?;
        engine.execute(&compiled)?;
        let mut is_met = vec![false; edges.rows()];
        engine.table("Kept")?.rows()?.for_each(|(row,): (i64,)| is_met[row as usize] = true);
        Ok(is_met)
    }

    /// The weakly connected component with the most vertices. Of several, that with the least id.
    pub fn largest_component(&self, monitor: &Monitor) -> Result<Self> {
        self.largest("components", monitor)
    }

    /// The same among the strongly connected components.
    pub fn largest_strong_component(&self, monitor: &Monitor) -> Result<Self> {
        self.largest("strong-components", monitor)
    }

    fn largest(&self, program: &str, monitor: &Monitor) -> Result<Self> {
        let members =
            self.result_of(format!("use {program} as Part.{LARGEST_PART}").into(), "Member", monitor)?;
        self.subgraph(&members, monitor)
    }

    /// The ids on one side of a bipartite graph, for [`projection`](Self::projection).
    pub fn side(&self, side: Side, monitor: &Monitor) -> Result<Series> {
        let vertices = self.vertices()?;
        let is_on_side = match vertices.get("bipartite") {
            Some(sides) => {
                let number = |value: Value| {
                    if let Value::Bool(is) = value { Some(i64::from(is) as f64) } else { value.as_f64() }
                };
                Vec::from_iter(sides.values().map(|value| number(value) == Some(f64::from(side as u8))))
            }
            None if self.is_directed() => {
                let mut is_end = vec![false; vertices.rows()];
                let ends = self.positions(&self.edges(monitor)?.columns[side as usize])?;
                ends.into_iter().for_each(|at| is_end[at as usize] = true);
                is_end
            }
            None => {
                let error =
                    Error::data("this undirected graph has no property `bipartite` to tell its sides");
                return Err(error.with_help("give the vertices of one side"));
            }
        };
        Ok(vertices.columns[0].take(&crate::storage::positions(is_on_side, |is| is)))
    }

    /// The undirected graph on these vertices, of which no two may be adjacent. It joins those that share a
    /// neighbour, in either direction, and the weight is how many they share.
    pub fn projection(&self, vertices: &dyn Frame, monitor: &Monitor) -> Result<Self> {
        let vertices = self.vertices_among(vertices)?;
        let program = Program::from(PROJECTION).named("<projection>");
        let shared =
            self.result_of(program.with_input("Side", [vertices.columns[0].clone()]), "Shared", monitor)?;
        let graph = Self::from_tables(&shared.named_columns()?, Some(&vertices), false, monitor)?;
        Ok(graph.having_read(self.files()))
    }

    fn result_of(&self, program: Program, table: &str, monitor: &Monitor) -> Result<Table> {
        let mut engine = self.engine(monitor)?;
        engine.bind_graph(self.clone().without_repeats());
        engine.run(program.keeping([table]))?;
        engine.table(table)
    }

    /// One with the threads and the memory that the caller has.
    fn engine(&self, monitor: &Monitor) -> Result<Engine> {
        let options =
            Options::default().with_backend(Backend::Cpu).with_threads(rayon::current_num_threads());
        Engine::with_options(Options { memory: thread_budget(), ..options.with_monitor(monitor.clone()) })
    }
}
