//! Runs the examples of the language reference.

use crate::support::{assert_answer, engines, graph};

#[test]
fn each_example_gives_the_rows_shown() {
    let examples: Vec<&str> = include_str!("../../docs/language.md").split("```datalog\n").skip(1).collect();
    assert!(!examples.is_empty());
    for (_, mut engine) in engines() {
        engine.bind_graph(graph(&[(1, 2), (2, 3), (3, 1), (4, 5)]));
        for example in &examples {
            let (program, rest) = example.split_once("```\n```text\n").unwrap();
            let row = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
            let table = |rows: &str| rows.lines().map(row).collect::<Vec<_>>().join("; ");
            let shown: Vec<String> = rest.split_once("```").unwrap().0.split("\n\n").map(table).collect();
            engine.drop_tables();
            assert_answer(&mut engine, program, &shown.join(" | "));
        }
    }
}
