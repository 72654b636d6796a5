//! Running text again on one engine.

use graphq::{Engine, Input, Options, Program, algorithms};

use crate::rules::support::{Notes, assert_answer, assert_refused, engines, graph};

fn cell(text: &str) -> Program {
    Program::from(text).in_cell(None)
}

fn numbers(values: &[i32]) -> Input {
    [values.to_vec().into()].into()
}

fn with_sales() -> Engine {
    let mut engine = Engine::new();
    engine.run("Sale(int amount) multiset. Sum(int amount). Sale(5). Sale(7).").unwrap();
    engine
}

#[test]
fn text_defines_afresh_what_it_declares_and_writes() {
    for (_, mut engine) in engines() {
        engine.bind_graph(graph(&[(1, 2), (2, 3), (1, 3)]));
        for (source, depths) in [(1, "1 0; 2 1; 3 1"), (2, "2 0; 3 1")] {
            engine.set("source", source);
            assert_answer(&mut engine, algorithms::BFS.text, depths);
            assert_answer(&mut engine, algorithms::DEGREES.text, "1 2 0; 2 1 1; 3 0 2");
            engine.run(algorithms::PAGERANK.text.replace("Degree", "Fan")).unwrap();
        }
    }
}

#[test]
fn a_new_definition_may_change_the_aggregate_and_the_columns() {
    let mut engine = with_sales();
    assert_answer(&mut engine, "Top(int x). Top($sum(x)) :- Sale(x).", "12");
    assert_answer(&mut engine, "Top(int x). Top($max(x)) :- Sale(x).", "7");
    assert_answer(&mut engine, "Top(Avg x). Top($avg(x)) :- Sale(x).", "6.0");
    assert_refused(&mut engine, "Top(long x).", "already declared differently");
}

#[test]
fn a_table_that_is_only_declared_again_keeps_its_rows() {
    assert_answer(&mut with_sales(), "Sale(int amount) multiset. ?- Sale(x).", "5; 7");
}

#[test]
fn rules_add_to_a_table_that_was_declared_earlier() {
    let mut engine = with_sales();
    for sum in ["12", "24"] {
        assert_answer(&mut engine, "Sum($sum(x)) :- Sale(x).", sum);
    }
}

#[test]
fn loaded_rows_outlast_every_definition() {
    let mut engine = Engine::new();
    engine.run("T(int x) multiset.").unwrap();
    engine.load("T", numbers(&[1])).unwrap();
    assert_answer(&mut engine, "T(int x) multiset. T(10).", "1; 10");
    engine.load("T", numbers(&[1, 2])).unwrap();
    assert_answer(&mut engine, cell("T(30)."), "1; 1; 2; 10; 30");
    engine.load("T", numbers(&[3])).unwrap();
    assert_answer(&mut engine, cell("T(30)."), "1; 1; 2; 3; 10; 30");
    assert_answer(&mut engine, "T(int x) multiset. T(20).", "1; 1; 2; 3; 20");
    assert_refused(&mut engine, "T(long x). T(20).", "already declared differently");
    assert_answer(&mut engine, "clear T. T(4).", "4");
    assert_answer(&mut engine, "T(int x) multiset. T(5).", "5");
}

#[test]
fn loaded_rows_are_folded_once_by_each_definition() {
    let mut engine = Engine::new();
    engine.run("Total(int x).").unwrap();
    engine.load("Total", numbers(&[1, 2])).unwrap();
    for _ in 0..2 {
        assert_answer(&mut engine, "Total(int x). Total($sum(10)).", "13");
    }
}

#[test]
fn repeats_of_loaded_rows_are_remembered_by_a_new_definition() {
    let mut engine = Engine::new();
    engine.run("T(int x). Sum(int x).").unwrap();
    engine.load("T", numbers(&[1, 1])).unwrap();
    for _ in 0..2 {
        engine.run("T(int x). T(2).").unwrap();
        assert_refused(&mut engine, "Sum($sum(x)) :- T(x).", "repeated rows");
    }
}

#[test]
fn inputs_replace_those_that_the_text_had_before() {
    let mut engine = Engine::new();
    let text = "T(int x). Sum(int x). Sum($sum(x)) :- T(x).";
    for (rows, sum) in [([1, 2], "3"), ([1, 2], "3"), ([4, 5], "9")] {
        assert_answer(&mut engine, Program::from(text).with_input("T", numbers(&rows)), sum);
    }
    assert_answer(&mut engine, "T(int x). T(6).", "4; 5; 6");
    for _ in 0..2 {
        let program = cell("Sum($sum(x)) :- T(x).").with_input("T", numbers(&[100]));
        assert_answer(&mut engine, program, "124");
    }
}

#[test]
fn a_cell_replaces_the_definition_of_an_earlier_one() {
    let mut engine = with_sales();
    for (factor, sum) in [(1, "12"), (1, "12"), (2, "24"), (1, "12")] {
        assert_answer(&mut engine, cell(&format!("Sum($sum(y)) :- Sale(x), y = x * {factor}.")), sum);
    }
}

#[test]
fn cells_of_facts_and_recursive_steps_build_on_earlier_ones() {
    let mut engine = Engine::new();
    engine.run(cell("Link(int a, int b). Path(int a, int b). Link(1, 2).")).unwrap();
    for text in ["Link(2, 3).", "Link(3, 4).", "Link(2, 3).", "Path(a, b) :- Link(a, b)."] {
        engine.run(cell(text)).unwrap();
    }
    for _ in 0..2 {
        assert_answer(
            &mut engine,
            cell("Path(a, c) :- Path(a, b), Link(b, c). ?- Path(1, c)."),
            "1 2; 1 3; 1 4",
        );
    }
}

#[test]
fn text_that_clears_a_table_finds_it_whole_again() {
    let filter = "Big(x) :- T(x), x > 1. clear T. T(x) :- Big(x).";
    let declaring = format!("T(int x). Big(int x). {filter}");
    for program in [cell(filter), cell(&declaring), declaring.as_str().into()] {
        let mut engine = Engine::new();
        engine.run("T(int x). Big(int x).").unwrap();
        engine.load("T", numbers(&[1, 2])).unwrap();
        assert_answer(&mut engine, program.clone(), "2");
        engine.load("T", numbers(&[0, 3])).unwrap();
        assert_answer(&mut engine, program, "2; 3");
    }
}

#[test]
fn a_cell_is_the_same_under_other_comments_and_says_when_it_replaces_another() {
    let notes = Notes::default();
    let mut engine = notes.engine();
    engine.run("Votes(int n). Start(int x). Even(int x). Odd(int x). Start(0).").unwrap();
    for text in ["Votes($inc(1)).", "// one vote\nVotes( $inc(1) )."] {
        assert_answer(&mut engine, cell(text), "1");
    }
    engine.run(cell("Even(x) :- Start(x).")).unwrap();
    let steps = |end| cell(&format!("Odd(x + 1) :- Even(x). Even(x + 1) :- Odd(x), x < {end}."));
    assert_answer(&mut engine, steps(4), "0; 2; 4");
    assert_eq!(notes.take(), "");
    assert_answer(&mut engine, steps(2), "0; 2");
    assert!(notes.take().contains("Even starts again"));
}

#[test]
fn a_myrial_cell_starts_from_what_it_overwrote() {
    let mut engine = Engine::with_options(Options::default().with_store(None)).unwrap();
    engine.run(Program::myrial("x = [1 as n]; store(x, C);")).unwrap();
    let variable = Program::myrial("x = select n + 1 as n from x; dump(x);");
    let stored = Program::myrial("c = scan(C); y = select n + 1 as n from c; store(y, C); dump(y);");
    for program in [variable, stored] {
        assert_answer(&mut engine, program.clone().in_cell(None), "2");
        assert_answer(&mut engine, program.clone().in_cell(None), "2");
        assert_answer(&mut engine, program.clone(), "3");
        assert_answer(&mut engine, program.in_cell(None), "4");
    }
}

#[test]
fn an_edited_cell_is_known_by_its_id() {
    let notes = Notes::default();
    let mut engine = notes.engine();
    engine.run("T(int x).").unwrap();
    assert_answer(&mut engine, Program::from("T(1).").in_cell(Some("a")), "1");
    assert_answer(&mut engine, Program::from("T(2).").in_cell(Some("a")), "2");
    assert_answer(&mut engine, Program::from("T(3).").in_cell(Some("b")), "2; 3");
    assert_eq!(notes.take(), "");
    assert_answer(&mut engine, Program::from("T(4).").in_cell(Some("a")), "4");
    assert!(notes.take().starts_with("T starts again"));
}

#[test]
fn a_cell_may_be_a_pass_of_its_callers_loop() {
    let mut engine = Engine::new();
    engine.run("Power(int pass:iter, int x). Power(0, 1).").unwrap();
    for (pass, power) in [(0, "1 2"), (1, "2 4"), (1, "2 4"), (2, "3 8")] {
        engine.set("i", pass);
        let step = cell("Power($i+1, $sum(y)) :- Power($i, x), y = 2 * x. ?- Power($i+1, y).");
        assert_answer(&mut engine, step, power);
    }
}

#[test]
fn a_cell_with_a_loop_starts_from_the_same_pass() {
    let mut engine = Engine::new();
    engine.run("Power(int pass:iter, int x). Power(0, 1).").unwrap();
    for (passes, power) in [(3, "3 8"), (1, "1 2"), (3, "3 8")] {
        engine.set("n", passes);
        let text = "for t in range($n) { Power($t+1, $sum(y)) :- Power($t, x), y = 2 * x. } ?- Power($t, y).";
        assert_answer(&mut engine, cell(text), power);
    }
}

#[test]
fn a_range_follows_its_parameter_until_rows_depend_on_it() {
    let mut engine = Engine::new();
    for end in [3, 9] {
        engine.set("n", end);
        engine.run("T(int a:0..$n).").unwrap();
    }
    engine.load("T", numbers(&[9])).unwrap();
    engine.set("n", 3);
    assert_refused(&mut engine, "T(int a:0..$n).", "under another range");
}

#[test]
fn a_result_never_replaces_loaded_rows() {
    let mut engine = Engine::new();
    engine.bind_graph(graph(&[(1, 2)]));
    engine.run("Triangles(int count).").unwrap();
    engine.load("Triangles", numbers(&[9])).unwrap();
    assert_refused(&mut engine, algorithms::TRIANGLES, "loaded into `Triangles`");
    assert_refused(&mut engine, "use triangles.", "would replace the rows of `Triangles`");
    engine.run("drop Triangles.").unwrap();
    for _ in 0..2 {
        assert_answer(&mut engine, algorithms::TRIANGLES, "0");
        assert_answer(&mut engine, "use triangles.", "0");
    }
}
