//! Which recursions reach the `closure` kernel, and that it agrees with the vector operators.

use graphq::{Backend, Engine, Options, Series};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

const TABLES: &str = "E(int a, int b). F(int a, int b). W(int a, int b, int w). Good(int a).
                      R(int a, int b). S(int a, int b).";
const SEEDS: &str = "R(a, b) :- E(a, b).";

/// The rows of `R` and `S`, and the name of the closure that ran, if any.
fn run(rules: &str, specialize: bool) -> ([Vec<(i32, i32)>; 2], Vec<String>) {
    let mut engine =
        Engine::with_options(Options::default().with_backend(Backend::Cpu).with_specialize(specialize))
            .unwrap();
    engine.run(TABLES).unwrap();
    let mut random = Xoshiro256PlusPlus::seed_from_u64(7);
    for (table, columns) in [("E", 2), ("F", 2), ("W", 3), ("Good", 1)] {
        let column = |_| Series::from(Vec::from_iter((0..40).map(|_| random.random_range(-15..20))));
        engine.load(table, Vec::from_iter((0..columns).map(column))).unwrap();
    }
    let operators = engine.run(format!("{SEEDS} {rules}").as_str()).unwrap().stats.operators;
    let closures =
        operators.into_iter().map(|operator| operator.name).filter(|name| name.starts_with("closure"));
    let rows = |table| engine.table(table).unwrap().sorted(&[], None).unwrap().rows().unwrap().collect();
    (["R", "S"].map(rows), closures.collect())
}

fn check(rules: &str, method: Option<&str>) {
    let ((found, closures), (expected, _)) = (run(rules, true), run(rules, false));
    assert_eq!(found, expected, "{rules}");
    assert!(found[0].len() > 40, "nothing follows from {rules}");
    assert_eq!(closures.len(), usize::from(method.is_some()), "{rules} ran {closures:?}");
    assert!(
        closures.iter().zip(method).all(|(name, method)| name.contains(method)),
        "{rules} ran {closures:?}"
    );
}

#[test]
fn reachability_takes_one_pass_however_it_is_spelled() {
    for rules in [
        "R(a, c) :- R(a, b), E(b, c).",
        "R(a, c) :- R(b, c), E(a, b).",
        "R(a, c) :- R(a, b), R(b, c).",
        "R(a, c) :- R(a, b), R(b, c). R(a, b) :- R(b, a).",
        "R(a, c) :- R(a, b), F(c, b).",
        "R(a, a) :- Good(a). R(a, c) :- R(a, b), W(b, c, w), w < 9.",
        "R(a, c) :- R(a, b), E(b, c), Good(b), !F(b, c), b < c.",
    ] {
        check(rules, Some("strong components"));
    }
}

#[test]
fn other_chains_run_in_rounds() {
    for rules in [
        "R(x, y) :- F(a, x), R(a, b), F(b, y).",
        "R(x, y) :- F(a, x), R(a, b), F(b, y), x != y.",
        "R(p, x) :- F(p, q), R(q, r), R(r, x). R(r, x) :- W(p, q, _), R(p, r), R(q, x).",
        "R(a, d) :- R(a, b), E(b, c), F(c, d).",
        "R(a, c) :- R(a, b), Good(b), R(b, c).",
        "R(a, c) :- Good(a), R(a, b), F(b, c), E(c, z), F(z, _).",
        "S(a, c) :- R(a, b), E(b, c). R(a, c) :- S(a, b), F(b, c).",
        "S(b, a) :- R(a, b). R(a, c) :- S(a, b), R(b, c).",
    ] {
        check(rules, Some("semi-naive"));
    }
}

#[test]
fn what_is_no_chain_is_left_to_the_vector_operators() {
    for rules in [
        "R(a, c) :- R(a, b), F(b, c), a < c.",
        "R(a, c) :- R(a, b), F(b, c), !E(c, a).",
        "R(a, c) :- R(a, b), F(b, c), R(c, _).",
        "R(a, c) :- R(a, a), Good(c). R(b, b) :- R(_, b).",
        "R(a, c) :- R(a, b), W(b, c, w), 100 / (w + 50) > 1.",
    ] {
        check(rules, None);
    }
}
