//! Loops, and the kernels that they reach.

use std::path::Path;

use graphq::{Engine, Family, Generator, Program};

use crate::myrial::support::{dumps, engine, gives, graph, spelled};

#[test]
fn graph_programs_reach_their_kernels_and_agree_with_the_general_operators() {
    let graph = Generator::new(Family::Kronecker, 6).with_weighted(true).graph(&Default::default()).unwrap();
    for (name, kernel) in [
        ("reachability", "propagate (direction-optimizing BFS)"),
        ("shortest-paths", "propagate (delta-stepping)"),
        ("shortest-paths-loop", "propagate (delta-stepping)"),
        ("components", "propagate (sampled union-find)"),
        ("pagerank", "spmv"),
        ("triangles", "intersect (cliques)"),
    ] {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/programs/myrial/{name}.myl"));
        let run = |specialize| {
            let mut engine = engine(specialize);
            engine.bind_graph(graph.clone());
            let ran = engine.run(Program::file(&path).unwrap()).unwrap().stats.operators;
            assert_eq!(ran.iter().any(|operator| operator.name.starts_with(kernel)), specialize, "{name}");
            match name {
                "pagerank" => {
                    dumps(&mut engine, "x = select v, int(r * 1e9) from scan(Result) r; dump(x);").unwrap()
                }
                _ => spelled(&engine.table("Result").unwrap()),
            }
        };
        assert_eq!(run(true), run(false), "{name}");
    }
}

/// The result, and whether the loop became a fixpoint.
fn repeat(engine: &mut Engine, first: &str, next: &str, condition: &str) -> (String, bool) {
    let program = format!(
        "e = scan(Edge); x = {first};
         do was = countall(x); y = {next}; new = diff(y, x); x = y; now = countall(x); while {condition};
         dump(x);"
    );
    let report = engine.run(Program::myrial(&program)).unwrap();
    let is_fixpoint = |name: &str| name.starts_with("fixpoint") || name.starts_with("propagate");
    (spelled(&report.answers[0]), report.stats.operators.iter().any(|operator| is_fixpoint(&operator.name)))
}

#[test]
fn only_a_loop_that_is_the_same_program_becomes_a_fixpoint() {
    let reach = "union(x, [from x, e where v = src emit dst])";
    let best = |extreme: &str, offer: &str, filter: &str| {
        format!(
            "select v, {extreme}(d) as d from x + [from x, e where v = src and {filter} emit dst, {offer}] as o"
        )
    };
    let (start, changes) = ("[1 as v, 0 as d]", "[from new emit count(*) > 0]");
    let cases = [
        ("[1 as v]", reach.to_owned(), "[*now > *was]", true),
        ("[1 as v]", reach.to_owned(), "[*was != *now]", true),
        ("[1 as v] + [1] + [1]", reach.to_owned(), changes, true),
        (start, best("min", "d + weight", "d < 7"), changes, true),
        ("[1 as v, 99 as d]", best("max", "least(d, weight)", "true"), changes, true),
        // Repeats at the start make the count stand still too soon.
        ("[1 as v] + [1] + [1]", reach.to_owned(), "[*now > *was]", false),
        ("[1 as v]", reach.to_owned(), "[*now > *was + 1]", false),
        ("[1 as v]", reach.to_owned(), "[*now > *was and *now < 3]", false),
        // The count stands still while values fall.
        (start, best("min", "d + weight", "true"), "[*now > *was]", false),
        // A value that is later improved leaves its mark.
        (start, best("min", "d + weight", "d != 6"), changes, false),
        (start, best("min", "20 - d + weight", "true"), changes, false),
    ];
    for specialize in [false, true] {
        for (first, next, condition, converts) in &cases {
            let run = |condition: &str| repeat(&mut engine(specialize), first, next, condition);
            // The optimizer does not see through this spelling of the same condition.
            let (as_written, converted) = run(&format!("[from {condition} as c emit int($0) * 3 = 3]"));
            assert!(!converted);
            assert_eq!(run(condition), (as_written, *converts), "{next} while {condition}");
        }
    }
}

#[test]
fn a_loop_may_change_types_and_names() {
    gives(
        "x = [-7 as v]; do x = [from x emit v // 2 / 1 as w]; while [*x < -1]; y = select w from x; dump(y);",
        "-1.0",
    );
    gives("x = ['9' as v]; do x = [int(*x) - 1]; while [*x > 6]; dump(x);", "6");
    gives("x = [8 as v]; do old = x; x = [*x / 2]; while [*x > 1]; dump(old);", "2.0");
}

#[test]
fn a_value_that_the_first_pass_replaces_is_not_computed() {
    gives("x = [1 // 0]; do x = [5]; while [false]; dump(x);", "5");
}

#[test]
fn rules_may_read_each_other() {
    gives(
        "e = scan(Edge);
         do
           odd = [v] <- [from even, e where v = src emit dst as v];
           even = [v] <- [from odd, e where v = src emit dst as v] + [1];
         until convergence async pull_idb;
         dump(odd); dump(even);",
        "2; 3; 4 | 1; 3; 4",
    );
}

#[test]
fn a_head_may_have_its_columns_in_any_order() {
    let rule = |head: &str, step: &str| {
        format!(
            "e = scan(Edge); do r = [{head}] <- [1 as v, 0 as d, 1 as p] + {step}; until convergence; dump(r);"
        )
    };
    let step = "[from r, e where v = src emit dst, d + weight, src]";
    gives(&rule("v, lexmin(d, p)", step), "1 0 1; 2 5 1; 3 6 2; 4 8 3");
    gives(&rule("min(d) as d, v", step), "0 1; 5 2; 6 3; 8 4");
    gives(&rule("$0, min($1) as d", &step.replace("from r", "from distinct(r) as s")), "1 0; 2 5; 3 6; 4 8");
}

#[test]
fn a_count_serves_a_threshold() {
    let program = "e = scan(Edge);
        do
          votes = [v, count(*) as n] <- [from going, e where v = src emit dst as v];
          going = [v] <- [1 as v] + [2] + [from votes where n >= 2 emit v];
        until convergence;
        dump(going);";
    let mut engine = engine(true);
    engine.bind_graph(graph(&[(1, 3, 1), (2, 3, 1), (3, 4, 1), (1, 4, 1), (4, 5, 1)]));
    assert_eq!(dumps(&mut engine, program).unwrap(), "1; 2; 3; 4");
}
