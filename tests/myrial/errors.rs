//! Programs that are refused or fail, each with its line.

use crate::myrial::support::{assert_fails, engine};

/// Each case is a second line, and words of its error.
fn assert_each_fails(cases: &[(&str, &str)]) {
    for (line, words) in cases {
        assert_fails(
            &mut engine(true),
            &format!("e = scan(Edge);\n{line}\ndump(x);"),
            &["<myrial>:2:", words],
        );
    }
}

#[test]
fn bad_syntax() {
    assert_each_fails(&[
        ("x = [1]", "expected `;`"),
        ("x = [1.];", "found `.`"),
        ("x = ['a];", "never ends"),
        ("x = [99999999999999999999];", "too large"),
        ("x = select src from e where src<-1;", "space between"),
        ("x = select src as max from e;", "reserved"),
        ("x = (e + e);", "only around a `select`"),
        ("x = select * from scan(Edge);", "alias"),
        ("x = select src from e limit 1;", "needs an `order by`"),
        ("x = [case when true then 1 end];", "expected `else`"),
        ("x = load('a', opp());", "`opp` is not supported"),
        ("x = scan('a::b');", "cannot name a relation"),
        ("do do x = e; while [false]; while [false];", "only assignments"),
        (&format!("x = [{}1{}];", "(".repeat(200), ")".repeat(200)), "nested"),
    ]);
}

#[test]
fn bad_names_and_types() {
    assert_each_fails(&[
        ("x = scan(Edges);", "did you mean `Edge`"),
        ("store(e, Later); x = scan(Later);", "before the program starts"),
        ("e = [1];", "has 3 columns"),
        ("x = e + [1];", "(int, int, int)"),
        ("x = select * from e, e;", "also called `e`"),
        ("x = select $3 from e;", "no column `$3`"),
        ("store(e, E, hash(nope));", "no column `nope`"),
        ("x = select src from e where weight;", "must be a boolean"),
        ("x = select src from e where sum(weight) > 1;", "cannot stand in a condition"),
        ("x = select sum(max(src)) from e;", "cannot hold an aggregate"),
        ("x = select dst + count(*) from e;", "not a key"),
        ("x = [sum(1)];", "literal row"),
        ("x = ['a' + 'b'];", "takes numbers"),
        ("x = [greatest(1, 2.0)];", "exactly one type"),
        ("x = [case when true then 1 else 1.0 end];", "both int and float"),
        ("x = [ngram(1)];", "`ngram` is not supported"),
        ("x = load('hdfs://a/b', csv(schema(a:int)));", "`hdfs://` is not supported"),
        ("x = load('a', csv(schema(a:int), delimeter=';'));", "did you mean `delimiter`"),
        ("export(e, 's3://a/b');", "not written"),
        ("do x = e; while [1];", "must be a boolean"),
        ("do x = [v] <- [from x emit v]; until convergence;", "no first rows"),
        ("do x = [src, sum(dst)] <- e; until convergence;", "head of a rule"),
    ]);
}

#[test]
fn bad_definitions() {
    let doubling: String = (1..40).map(|n| format!("def f{n}(a): f{m}(f{m}(a));", m = n - 1)).collect();
    assert_each_fails(&[
        ("def f(a): f(a);", "no function `f`"),
        ("def f(a): a + src;", "`src` means nothing here"),
        ("const K: 1; const K: 2;", "also called `K`"),
        ("uda f(a) { [0 as s]; [s + a]; a; };", "`a` means nothing here"),
        ("uda f(a) { [0 as s]; [s, a]; };", "2 updates for 1 state item"),
        ("uda f(a) { [0 as s]; [string(a)]; }; x = select f(src) from e;", "is given string"),
        ("uda f(a) { [0 as s, 0 as t]; [a, a]; }; uda* f {f, f};", "must take 2 arguments"),
        ("apply f() { [0 as s]; [s]; }; x = select f(), count(*) from e;", "an apply and an aggregate"),
        ("def f(): [1, 2]; x = [f() + 1];", "gives 2 values"),
        (&format!("def f0(a): a + a; {doubling} x = [f39(1)];"), "too large"),
    ]);
}

#[test]
fn failures_of_a_run() {
    assert_each_fails(&[
        ("x = select 1 / (weight - 1) from e;", "division by zero"),
        ("x = select 1.5 % (weight - 1) from e;", "division by zero"),
        ("x = select sqrt(weight - 2) from e;", "square root"),
        ("x = select log(weight - 1) from e;", "logarithm"),
        ("x = select weight * 9223372036854775807 from e;", "overflow"),
        ("x = select sum(9223372036854775807) from e;", "overflow"),
        ("x = [int('1.5')];", "not a number"),
        ("x = select count(*), min(src) from e where src > 99;", "`min` of no rows"),
        ("x = select avg(src) from e where src > 99;", "`avg` of no rows"),
        ("x = select stdev(src) from e where src > 99;", "`stdev` of no rows"),
        ("do x = e; while [from e emit false];", "more than one row"),
        ("x = [1 // 0]; sink(x); x = [1];", "division by zero"),
    ]);
}
