//! Running MyriaL, and reading its dumps as text.

use graphq::{Backend, Engine, Error, Graph, Options, Program};

pub use crate::common::spelled::spelled;

/// An engine with no store, on the graph of the manual.
pub fn engine(specialize: bool) -> Engine {
    let options = Options::default().with_backend(Backend::Cpu).with_specialize(specialize).with_store(None);
    let mut engine = Engine::with_options(options).unwrap();
    engine.bind_graph(graph(&[(1, 2, 5), (2, 3, 1), (1, 3, 9), (3, 4, 2), (7, 8, 1)]));
    engine
}

pub fn graph(edges: &[(i64, i64, i64)]) -> Graph {
    let column = |part: fn(&(i64, i64, i64)) -> i64| edges.iter().map(part).collect();
    let (sources, targets, weights) = (column(|edge| edge.0), column(|edge| edge.1), column(|edge| edge.2));
    Graph::from_edges(&sources, &targets, Some(&weights), &Default::default(), &Default::default()).unwrap()
}

/// A program's dumps, with ` | ` between them.
pub fn dumps(engine: &mut Engine, program: &str) -> Result<String, Error> {
    let report = engine.run(Program::myrial(program))?;
    Ok(report.answers.iter().map(spelled).collect::<Vec<_>>().join(" | "))
}

/// Checks a program with and without kernels.
#[track_caller]
pub fn gives(program: &str, expected: &str) {
    for specialize in [false, true] {
        match dumps(&mut engine(specialize), program) {
            Ok(found) => assert_eq!(found, expected, "{program}"),
            Err(error) => panic!("{error}"),
        }
    }
}

#[track_caller]
pub fn assert_fails(engine: &mut Engine, program: &str, words: &[&str]) {
    let error = dumps(engine, program).expect_err(program).to_string();
    assert!(words.iter().all(|word| error.contains(word)), "{error}\nlacks one of {words:?}");
}
