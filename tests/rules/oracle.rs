//! Runs one program on every back end, and compares the answers with an oracle's.

use std::collections::{BTreeMap, BTreeSet};

use graphq::{Engine, ErrorKind, Program, Table, Type, Value};

use crate::explain;
use crate::rules::graphs::{Ids, Sample, Weights};
use crate::rules::naive::{Datum, Naive, Row};
use crate::rules::support::engines;

pub struct Comparison {
    engines: Vec<(&'static str, Engine)>,
    /// The operators that the CPU ran, with their kernels' methods.
    ran: BTreeSet<String>,
}

/// Whether the program's column types and parameters suit the graph.
fn applies(program: &str, sample: &Sample) -> bool {
    let needs_whole_weights = program.contains("int w)") || program.contains("long w)");
    !(program.contains("Edge(int") && sample.ids != Ids::Small
        || needs_whole_weights && sample.weights == Weights::Fractional
        || program.contains("int w)") && sample.weights == Weights::Large
        || ["$source", "$a,"].iter().any(|name| program.contains(name)) && sample.vertices.is_empty())
}

fn parameters(sample: &Sample) -> Vec<(&'static str, Datum)> {
    let vertices = ["source", "a", "b"].into_iter().zip(sample.vertices.iter().cloned());
    vertices.chain([("iterations", Datum::Whole(3)), ("tolerance", Datum::Whole(0))]).collect()
}

fn naive(sample: &Sample) -> Naive {
    let mut naive = Naive::new(&sample.vertices, &sample.edges);
    parameters(sample).into_iter().for_each(|(name, value)| naive.set(name, value));
    naive
}

pub fn rows(table: &Table) -> Vec<Row> {
    let datum = |value: Value| match (value.as_i64(), value.as_f64()) {
        _ if matches!(value, Value::Null(_)) => Datum::Null,
        _ if matches!(value, Value::Date(_) | Value::Timestamp(..)) => {
            Datum::Time(value.to_string().parse().unwrap())
        }
        _ if let Value::Decimal(cents, 2) = value => Datum::Cents(cents),
        (Some(whole), _) => Datum::Whole(whole),
        (_, Some(real)) => Datum::Real(real),
        _ => Datum::Text(value.to_string()),
    };
    let mut rows: Vec<Row> =
        table.rows::<Vec<Value>>().unwrap().map(|row| row.into_iter().map(datum).collect()).collect();
    rows.sort();
    rows
}

/// Sums of floats may be taken in any order.
fn is_close(found: &Row, expected: &Row, types: &[Type]) -> bool {
    found.iter().zip(expected).zip(types).all(|((found, expected), ty)| {
        let within =
            |share: f64| (found.real() - expected.real()).abs() <= share * expected.real().abs() + 1e-12;
        match ty.required() {
            _ if found == expected || [found, expected].contains(&&Datum::Null) => found == expected,
            // Processors differ in the sign that they give NaN.
            Type::Float | Type::Double if expected.real().is_nan() => found.real().is_nan(),
            Type::Float => within(1e-5),
            Type::Double => within(1e-9),
            _ => false,
        }
    })
}

#[cfg(all(feature = "cli", feature = "cluster"))]
pub fn cluster() -> Option<(&'static str, Engine)> {
    let cluster = graphq::Cluster::Local {
        nodes: 3.try_into().ok()?,
        command: vec![env!("CARGO_BIN_EXE_graphq").into()],
    };
    let options = graphq::Options::default().with_backend(graphq::Backend::Cpu).with_cluster(cluster);
    Some(("three nodes", Engine::with_options(options).unwrap()))
}

#[cfg(not(all(feature = "cli", feature = "cluster")))]
pub fn cluster() -> Option<(&'static str, Engine)> {
    None
}

impl Comparison {
    pub fn new() -> Self {
        Self { engines: engines().into_iter().chain(cluster()).collect(), ran: BTreeSet::new() }
    }

    /// Drops the GPU and the cluster, which are slow.
    pub fn keep_to_the_cpu(&mut self) {
        self.engines.truncate(2);
    }

    pub fn bind(&mut self, sample: &Sample) {
        let graph = sample.graph();
        for (_, engine) in &mut self.engines {
            engine.bind_graph(graph.clone());
            parameters(sample).iter().for_each(|(name, value)| engine.set_text(name, &value.to_string()));
        }
    }

    /// Each back end's table for the program's last dump or rule, or `None` if evaluation failed.
    pub fn results(&mut self, program: &str, sample: &Sample) -> Vec<(&'static str, Option<Table>)> {
        let run = |(backend, engine): &mut (&'static str, Engine)| {
            engine.drop_tables();
            let given = Program::detect(program).keeping_result();
            let plan = (*backend == "cpu").then(|| explain::operators(engine, given.clone(), false));
            let report = match engine.run(given) {
                Ok(report) => report,
                Err(error) if error.kind() == ErrorKind::Evaluation => return (*backend, None),
                Err(error) => panic!("{backend} on {}: {error}\n{program}", sample.description),
            };
            for (plan, ran) in
                plan.iter().flat_map(|plan| report.stats.operators.iter().map(move |ran| (plan, ran)))
            {
                // A search's method also depends on its seeds.
                let is_search = |node: &serde_json::Value| {
                    node["name"] == "propagate" && ran.name.starts_with("propagate")
                };
                assert!(
                    plan.iter().any(|node| is_search(node) || explain::foretells(node, &ran.name)),
                    "{}\n{program}",
                    ran.name
                );
                self.ran.extend(Some(ran.name.clone()));
            }
            (
                *backend,
                report.answers.last().cloned().or_else(|| Some(engine.table(&report.last_table?).unwrap())),
            )
        };
        self.engines.iter_mut().map(run).collect()
    }

    /// `sample` must be the one that was bound last.
    pub fn with_naive(&mut self, program: &str, sample: &Sample) {
        if !applies(program, sample) {
            return;
        }
        self.with_tables(program, sample, naive(sample).run(program).ok());
    }

    /// Like [`with_naive`](Self::with_naive), but only if the naive evaluator ends soon, and meets no
    /// number of more than `digits` that might be rounded. Tells whether it did.
    pub fn with_naive_if_exact(&mut self, program: &str, sample: &Sample, digits: u32) -> bool {
        const FUEL: usize = 40_000;
        let mut naive = naive(sample);
        naive.fuel.set(Some(FUEL * sample.vertices.len() / 10));
        let tables = naive.run(program).ok();
        let is_exact = tables.is_some() && naive.fuel.get() != Some(0) && naive.digits.get() <= digits;
        if is_exact {
            self.with_tables(program, sample, tables);
        }
        is_exact
    }

    fn with_tables(&mut self, program: &str, sample: &Sample, tables: Option<BTreeMap<String, Vec<Row>>>) {
        for (backend, table) in self.results(program, sample) {
            let expected =
                tables.as_ref().map(|tables| table.as_ref().map_or(&[][..], |table| &tables[table.name()]));
            assert_same(table.as_ref(), expected, &format!("{backend} on {}\n{program}", sample.description));
        }
    }

    pub fn with_rows(&mut self, program: &str, sample: &Sample, expected: &[Row]) {
        for (backend, table) in self.results(program, sample) {
            assert_same(
                table.as_ref(),
                Some(expected),
                &format!("{backend} on {}\n{program}", sample.description),
            );
        }
    }

    /// For graphs that are too large for the naive evaluator.
    pub fn with_vector_operators(&mut self, program: &str, sample: &Sample) {
        if !applies(program, sample) {
            return;
        }
        let results = self.results(program, sample);
        let expected = results[0].1.as_ref().map(rows);
        for (backend, table) in &results[1..] {
            assert_same(
                table.as_ref(),
                expected.as_deref(),
                &format!("{backend} on {}\n{program}", sample.description),
            );
        }
    }

    /// The names of the operators that have run on the CPU since the last call.
    pub fn take_ran(&mut self) -> BTreeSet<String> {
        std::mem::take(&mut self.ran)
    }
}

fn assert_same(table: Option<&Table>, expected: Option<&[Row]>, context: &str) {
    assert_eq!(table.is_some(), expected.is_some(), "whether it succeeds: {context}");
    let Some((table, expected)) = table.zip(expected) else { return };
    let (found, types) = (rows(table), table.types());
    let difference = found.iter().zip(expected).find(|(found, expected)| !is_close(found, expected, &types));
    assert_eq!(difference, None, "a row, and the oracle's: {context}");
    assert_eq!(found.len(), expected.len(), "the number of rows: {context}");
}
