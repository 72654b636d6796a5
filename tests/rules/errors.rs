//! Each faulty program is refused with its cause, a caret under the fault, and what to do.

use graphq::{Engine, ErrorKind};

use crate::rules::support::{assert_refused, graph, weighted};

const TABLES: &str =
    "E(int a, int b). S(String s). T(int a, int b). M(int k, Avg m). P(int i:iter, int x).\n";

/// `«` and `»` mark where the error must point.
#[track_caller]
fn assert_fault(engine: &mut Engine, marked: &str, message: &str, help: &str) {
    let error = engine.run(format!("{TABLES}{}", marked.replace(['«', '»'], ""))).expect_err(marked);
    let shown = error.to_string();
    let (before, rest) = marked.split_once('«').unwrap();
    let carets = "^".repeat(rest.split_once('»').unwrap().0.len().max(1));
    assert_eq!(error.kind(), ErrorKind::Program, "{shown}");
    assert!(error.message().contains(message), "{shown}");
    assert!(
        shown.contains(&format!(":2:{}\n", before.len() + 1)) && shown.contains(&format!(" {carets}\n")),
        "{shown}"
    );
    assert!(shown.split_once("help:").is_some_and(|(_, advice)| advice.contains(help)), "{shown}");
}

pub fn assert_faults(faults: &[(&str, &str, &str)]) {
    let mut engine = Engine::new();
    faults.iter().for_each(|(marked, message, help)| assert_fault(&mut engine, marked, message, help));
}

#[test]
fn syntax() {
    assert_faults(&[
        ("T(a, b) :- E(a, b)«» T(1, 2).", "expected `,`, `;` or `.`", "ends with a dot"),
        ("T(1, 2)«».T(2, 3).", "found `.T`", "a space after the dot"),
        ("T(a, b) :- E(a, c), b = c «%» 2.", "unexpected `%`", "mod"),
        ("S(«\"»open).", "never ends", "close it"),
        ("«/*» open", "never ends", "*/"),
        (r#"S(«"\q"»)."#, "unknown escape", r"\uXXXX"),
        ("T(1, «99999999999999999999»).", "too large", "64 bits"),
        ("S(l) :- l = «read»(\"f\").", "not a value", "`$read(..)`"),
        ("T(a, b) :- E(a, b); «E»(b, a).", "expected `:-`", "; :-"),
        ("for «t» in range(3) { T(1, 2).", "never ends", "}"),
        ("for t { T(1, 2). }«» T(2, 3).", "expected `until`", "without a range"),
        ("for t in range(3) { «drop» T. }", "inside a loop", "move it"),
    ]);
}

#[test]
fn declarations() {
    assert_faults(&[
        ("U(int a, (int b)«,» int c).", "expected `)`", "must come last"),
        ("U(«string» a).", "not a column type", "`String`"),
        ("U(int a, int «a»).", "also called `a`", "of its own"),
        ("U(int a, int b:«0»..9).", "first column", "start a level"),
        ("U(double «a»:iter).", "must be an int", "int pass:iter"),
        ("U(int node) indexby «nod».", "no column `nod`", "`node`"),
        ("«T»(int a, long b).", "declared differently", "drop T."),
        ("U(«vertex» v).", "needs a graph", "bind_graph"),
        ("use «nothing».", "no bundled program", "graphq algorithms"),
    ]);
}

#[test]
fn names() {
    assert_faults(&[
        ("Edges(int a). T(a, a) :- «edges»(a).", "not declared", "`Edges`"),
        ("T(a, b) :- «E(a, b, c)».", "2 columns, but is given 3", "(a, b)"),
        ("T(a, «ghost») :- E(a, _).", "`ghost` is never given a value", "positive atom"),
        ("T(a, b) :- E(a, b), !E(b, «c»).", "`c` is never", "`_`"),
        ("T(a, b) :- E(a, _), b = c + 1, c = «d» * 2.", "`d` is never", "bind it"),
        ("T(a, b) :- a = «b» + 1, b = a + 1.", "`b` is never", "bind it"),
        ("for t in range(2) { T(1, «t»). }", "`t` is never", "`$t`"),
        ("T(«_», 1).", "`a` has no range", "int a:0..99"),
        ("T(1, «$limit»).", "`limit` has no value", "Engine::set(\"limit\", VALUE)"),
        ("S(s) :- s = «$tostr»(1).", "not a function", "`toStr`"),
        ("T(a, b) :- E(a, _), b = «$nextId»().", "not supported", "same result"),
    ]);
}

#[test]
fn types() {
    assert_faults(&[
        ("T(a, «b») :- E(a, c), b = c / 2.0.", "has type int, but is given double", "(int) x"),
        ("T(a, a) :- E(a, _), S(«a»).", "cannot compare int with String", "$toInt"),
        ("T(k, 1) :- M(k, m), «m > 2».", "cannot compare", ".value"),
        ("T(a, b) :- S(s), a = 1, b = «s» * 2.", "expected a number, found String", "$toInt"),
        ("T(a, b) :- E(c, _), (a, b) = «c».", "cannot unpack", "array"),
        ("T(a, b) :- E(a, _), b = «$range(a)».", "cannot take", "$range(start, end)"),
        ("T(i, x) :- P(«i», x).", "must be a constant", "$t+1"),
        ("for t in range(«1.5») { }", "one integer", "integers"),
    ]);
}

#[test]
fn alternatives() {
    assert_faults(&[
        ("T(a, «b») :- E(a, b) or E(a, _).", "`b` is never", "bind it"),
        ("T(a, b) :- E(a, b), !(a < 1, «E(b, a)»).", "part of a condition", "rule of its own"),
        ("T(a, b) :- E(a, b), a < 1 or «b == $range(0, 2)».", "several matches", "variable first"),
        ("T(1, $inc(1)) :- «x» = 1 or x = 1.5.", "int in one alternative and double", "one type"),
        ("T(1, $inc(1)) :- M(k, m), E(k, _) or «m».value > 1.", "cannot share `m`", "outside the `or`"),
    ]);
}

#[test]
fn conditionals() {
    assert_faults(&[
        ("T(a, b) :- E(a, _), b = if a < 1 then 2«».", "expected `else`", "if a < b then a else b"),
        ("T(a, b) :- E(a, _), b = «if a < 1 then 2 else \"x\"».", "both int and String", "$toInt"),
        ("T(a, b) :- E(a, _), b = if «E(a, a)» then 1 else 2.", "part of a condition", "rule of its own"),
        ("T(a, b) :- E(a, _), b = «if a < 1 then $range(0, 2) else 2».", "several matches", "variable first"),
    ]);
}

#[test]
fn bits() {
    assert_faults(&[
        ("T(a, b) :- E(a, _), b = «1.5» ^ a.", "expected an integer, found double", "$Math.pow"),
        ("T(a, b) :- E(a, b), a < 1 «||» b < 1.", "unexpected `||`", "`or`"),
    ]);
}

#[test]
fn aggregates() {
    assert_faults(&[
        ("T(a, «$Math.abs»(b)) :- E(a, b).", "not an aggregate", "in the body"),
        ("T(a, «$avg»(b)) :- E(a, b).", "cannot fill a column of type int", "Avg"),
        ("T($sum(a), «b») :- E(a, b).", "no column can follow `$sum`", "to the left"),
        ("T(a, «$any»(b)) :- E(a, b).", "must follow", "$min(d)"),
        ("T(a, $min(b)) :- E(a, b). «T(a, $max(b))» :- E(a, b).", "different aggregate", "same aggregate"),
    ]);
}

#[test]
fn recursion() {
    assert_faults(&[
        ("T(a, $min(d)) :- E(a, d). E(a, d) :- «T(a, e)», d = e + 1.", "later improves", "`$min`"),
        ("U(int a) multiset. U(b) :- «U(a)», E(a, b).", "multiset `U` is recursive", "remove"),
    ]);
}

#[test]
fn the_graph() {
    let mut engine = Engine::new();
    engine.bind_graph(weighted(&[(1, 5_000_000_000, 0.5)]));
    engine.set("source", 2);
    let faults = [
        ("«Edge»(int a, int b).", "`int a` in `Edge` cannot hold every vertex id", "`vertex`"),
        ("«Edge»(long a, long b, int w).", "cannot hold every weight", "`double`"),
        ("«Node»(long a, long b).", "no property `b`", "have no properties"),
        ("Node(vertex v). U(long x). U(x) :- Node(v), x = «v» + 1.", "found vertex", "(double) v"),
        ("U(vertex v). U(v) :- v = «$source».", "no vertex `2`", "`source`"),
    ];
    faults.iter().for_each(|(marked, message, help)| assert_fault(&mut engine, marked, message, help));
    engine.bind_graph(graph(&[(3, 1), (12, 1)]));
    assert_refused(&mut engine, "Edge(int a:0..9, (int b)). ?- Edge(a, b).", "outside its range 0..9");
}

#[test]
fn absurd_nesting_is_refused_promptly() {
    let deep = |open: &str, close: &str| format!("{}1{}", open.repeat(20_000), close.repeat(20_000));
    let mut engine = Engine::new();
    for value in [
        deep("(", ")"),
        deep("- ", ""),
        deep("(int) ", ""),
        deep("$f(", ")"),
        deep("$count(T(", "))"),
        deep("1 + ", ""),
        deep("", ".value"),
    ] {
        assert_refused(&mut engine, format!("T(int a). T(a) :- a = {value}."), "levels deep");
    }
    assert_refused(&mut engine, format!("T({}int a", "(".repeat(20_000)), "levels deep");
    assert_refused(&mut engine, "for t in range(1) { ".repeat(20_000), "levels deep");
    assert_refused(&mut engine, format!("T(int a). T(1) :- {} T(1).", "1 < 2, ".repeat(20_000)), "parts");
    assert_refused(
        &mut engine,
        format!("T(int a). T(1) :- {} T(1).", "T(1) or T(2), ".repeat(99)),
        "ways to choose",
    );
    assert_refused(&mut engine, format!("T(int a). T(1) :- {}", "(T(1) or ".repeat(20_000)), "levels deep");
}
