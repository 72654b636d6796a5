//! Runs the examples of the language reference.

use crate::common::examples::examples;
use crate::rules::support::{assert_answer, engines, graph};

#[test]
fn each_example_gives_the_rows_shown() {
    for (_, mut engine) in engines() {
        engine.bind_graph(graph(&[(1, 2), (2, 3), (3, 1), (4, 5)]));
        for (program, shown) in examples(include_str!("../../docs/language.md"), "datalog") {
            engine.drop_tables();
            assert_answer(&mut engine, program, &shown);
        }
    }
}
