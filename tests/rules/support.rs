//! Running rules, and reading their results as text.

use std::sync::{Arc, Mutex};

use graphq::{Backend, Engine, Error, Graph, Monitor, Observer, Options, Series};

pub use crate::common::spelled::spelled;

/// The vector operators, the CPU's kernels, and the GPU's where there is one.
pub fn engines() -> Vec<(&'static str, Engine)> {
    let with = |backend, specialize| {
        Engine::with_options(Options::default().with_backend(backend).with_specialize(specialize))
    };
    let mut engines = vec![
        ("vector operators", with(Backend::Cpu, false).unwrap()),
        ("cpu", with(Backend::Cpu, true).unwrap()),
    ];
    engines.extend(with(Backend::Gpu, true).ok().map(|engine| ("gpu", engine)));
    engines
}

#[derive(Clone, Default)]
pub struct Notes(Arc<Mutex<Vec<String>>>);

impl Notes {
    pub fn engine(&self) -> Engine {
        Engine::with_options(Options::default().with_monitor(Monitor::new(self.clone()))).unwrap()
    }

    /// Those since the last call, a line each.
    pub fn take(&self) -> String {
        std::mem::take(&mut *self.0.lock().unwrap()).join("\n")
    }
}

impl Observer for Notes {
    fn note(&self, message: &str) {
        self.0.lock().unwrap().push(message.into());
    }
}

pub fn graph<T: Copy>(edges: &[(T, T)]) -> Graph
where
    Series: FromIterator<T>,
{
    let (sources, targets) =
        (edges.iter().map(|edge| edge.0).collect(), edges.iter().map(|edge| edge.1).collect());
    Graph::from_edges(&sources, &targets, None, &Default::default(), &Default::default()).unwrap()
}

pub fn weighted(edges: &[(i64, i64, f64)]) -> Graph {
    let (sources, targets) =
        (edges.iter().map(|edge| edge.0).collect(), edges.iter().map(|edge| edge.1).collect());
    let weights = edges.iter().map(|edge| edge.2).collect();
    Graph::from_edges(&sources, &targets, Some(&weights), &Default::default(), &Default::default()).unwrap()
}

/// A program's queries with ` | ` between them, or else the table of its last rule.
pub fn answer(engine: &mut Engine, program: impl Into<graphq::Program>) -> Result<String, Error> {
    let report = engine.run(program)?;
    Ok(match report.last_table {
        Some(name) if report.answers.is_empty() => spelled(&engine.table(&name)?),
        _ => report.answers.iter().map(spelled).collect::<Vec<_>>().join(" | "),
    })
}

#[track_caller]
pub fn assert_answer(engine: &mut Engine, program: impl Into<graphq::Program>, expected: &str) {
    match answer(engine, program) {
        Ok(found) => assert_eq!(found, expected),
        Err(error) => panic!("{error}"),
    }
}

#[track_caller]
pub fn assert_refused(engine: &mut Engine, program: impl Into<graphq::Program>, words: &str) {
    let error = answer(engine, program).expect_err(words).to_string();
    assert!(error.contains(words), "{error}\nlacks: {words}");
}
