//! Each limit of `docs/limits.md`, passed by far.

use std::io::Write;
use std::process::{Command, Output};
use std::sync::Arc;

use arrow_array::{ArrayRef, DictionaryArray, Int32Array, RecordBatch, StringArray};

use crate::common::folder::Folder;

/// Runs with a budget of 32 MiB, in a process that dies if it takes 2 GiB or a minute of CPU time.
fn capped(folder: &Folder, line: &str) -> (Option<i32>, String) {
    let script = format!("ulimit -d 2097152; ulimit -t 60; exec \"$0\" {line} --memory 32M --threads 1");
    let mut shell = Command::new("sh");
    shell.args(["-c", &script, env!("CARGO_BIN_EXE_graphq")]).current_dir(&folder.0);
    let Output { status, stdout, stderr } = shell.output().unwrap();
    (status.code(), String::from_utf8_lossy(&[stderr, stdout].concat()).into())
}

#[track_caller]
fn assert_refused(folder: &Folder, line: &str, words: &str) {
    let (code, said) = capped(folder, line);
    assert!(code == Some(1) && said.contains(words) && said.len() < 2000, "{words}: {code:?}, {said:.2000}");
}

fn refuses_programs(name: &str, cases: &[(String, &str)]) {
    for (program, words) in cases {
        assert_refused(&Folder::new().with(name, program), &format!("run {name} roads.txt"), words);
    }
}

fn each(count: usize, separator: &str, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(separator)
}

/// Many copies of a compressed text are one file.
fn bomb(text: &str, copies: usize) -> Vec<u8> {
    let mut packer = zstd::Encoder::new(Vec::new(), 1).unwrap();
    packer.write_all(text.repeat((1 << 20) / text.len()).as_bytes()).unwrap();
    packer.finish().unwrap().repeat(copies)
}

const DEEP: &str = "more than 128 levels";
const WIDE: &str = "more than 10000 columns";
const MEMORY: &str = "32.0 MiB of memory";

#[test]
fn rules_that_are_too_large_are_refused() {
    let rule = |body: String| format!("T(int a). T(x) :- {body}.");
    refuses_programs(
        "p.dl",
        &[
            (rule(format!("x = {}1", "(".repeat(50_000))), DEEP),
            (rule(format!("x = 1{}", " + 1".repeat(50_000))), DEEP),
            (rule(format!("x = {}1", "- ".repeat(50_000))), DEEP),
            (format!("T({}int z", each(9000, "", |at| format!("int c{at}, ("))), DEEP),
            (each(9000, " ", |at| format!("for t{at} in range(1) {{")), DEEP),
            (rule(each(9000, ", ", |_| "T(x)".into())), "more than 500 parts"),
            (format!("T({}).", each(20_000, ", ", |at| format!("int c{at}"))), WIDE),
            ("use \"p.dl\".".into(), "cannot use itself"),
            ("use \"/dev/zero\".".into(), "longer than 16.0 MiB"),
            ("T(String[] a). T(x) :- x = $split(\"a\", \",\", 2000000000).".into(), "1 to 4096"),
            ("T(int[] a). T(x) :- x = $arraynew(2000000000, 1).".into(), "array items"),
        ],
    );
    assert_refused(&Folder::new(), "run /dev/zero", "longer than 16.0 MiB");
}

#[test]
fn myrial_that_is_too_large_is_refused() {
    let nested = each(60, " ", |at| format!("def f{}(x): f{at}(f{at}(x));", at + 1));
    let branching = each(60, " ", |at| format!("def f{}(x): f{at}(x) + f{at}(x);", at + 1));
    let widening = each(40, " ", |at| format!("x{} = cross(x{at}, x{at});", at + 1));
    refuses_programs(
        "p.myl",
        &[
            (format!("x = [{}1", "(".repeat(50_000)), DEEP),
            (format!("x = {}", "distinct(".repeat(50_000)), DEEP),
            (format!("def f0(x): x + x; {nested} x = [f60(1)]; dump(x);"), "grows too large"),
            (format!("def f0(x): 1; {branching} x = [f60(1)]; dump(x);"), "grows too large"),
            (format!("x0 = [{}]; {widening}", each(100, ", ", |at| format!("1 as c{at}x"))), WIDE),
            (
                format!("a = [1]; x = [from {} emit 1];", each(9000, ", ", |at| format!("a s{at}"))),
                "500 sources",
            ),
        ],
    );
}

#[test]
fn work_that_runs_away_is_stopped() {
    let numbers = "N(int a). N(x) :- x = $range(0, 3000).";
    let doubling = each(60, ", ", |at| format!("x{} = x{at} + x{at}", at + 1));
    let one_long_text = format!(
        "{numbers} S(int k, String s) multiset. S(0, x21) :- x0 = \"a\", {}. S(k, \"a\") :- k = $range(1, 50000).",
        each(21, ", ", |at| format!("x{} = x{at} + x{at}", at + 1))
    );
    refuses_programs(
        "p.dl",
        &[
            (format!("{numbers} T(int a, int b, int c) multiset. T(a, b, c) :- N(a), N(b), N(c)."), MEMORY),
            ("T(String a). T(\"a\"). T(s + s) :- T(s).".into(), MEMORY),
            (format!("T(String a). T(x60) :- x0 = \"a\", {doubling}."), MEMORY),
            (format!("{one_long_text} T(int n, String s). T(n, s) :- N(n), k = n mod 1, S(k, s)."), MEMORY),
            ("T(int[] a). T(x) :- x = $arraynew(250000000, 1).".into(), MEMORY),
            ("T(int a). T($min(x)) :- x = 0; :- T(y), x = y - 1.".into(), "never ends"),
        ],
    );
    refuses_programs(
        "p.myl",
        &[
            ("x = [1 as a]; do x = x + x; while [true]; dump(x);".into(), MEMORY),
            ("x = samplescan(Edge, 4000000000); dump(x);".into(), MEMORY),
        ],
    );
}

#[test]
fn graph_files_that_nest_or_unpack_to_too_much_are_refused() {
    const ENDLESS: &str = "has not ended after";
    let after = |start: &str, rest: &str| {
        [zstd::encode_all(start.as_bytes(), 1).unwrap(), bomb(rest, 10_000)].concat()
    };
    let word = "w".repeat(1000);
    for (contents, words) in [
        (after("graph [ node [ id \"", "a"), ENDLESS),
        (after("graph [", &format!("node [ id {word} ]")), "memory is too little"),
        (after("digraph { {", &format!("{word} -> {word};")), MEMORY),
        (after("<graphml><graph><node id=\"", "a"), ENDLESS),
        (after("<graphml><graph><node id=\"a\"><data>", &format!("{word}&amp;")), ENDLESS),
        (after("{\"links\": [{\"source\": \"", "a"), ENDLESS),
        (after("digraph {", "{"), "more than 128 deep"),
        (after("<gexf>", "<a>"), "more than 128 deep"),
        (after("{", "\"graph\":{"), "more than 128 deep"),
        ("*Vertices 4000000000\n".into(), "too little for 4000000000 vertices"),
    ] {
        assert_refused(&Folder::new().with("a.zst", contents), "run degrees a.zst", words);
    }
}

#[test]
fn files_that_promise_or_unpack_to_too_much_are_refused() {
    let header = each(20_000, ",", |at| format!("c{at}"));
    let folder = Folder::new()
        .with("a.mtx", "%%MatrixMarket matrix coordinate real general\n4000000000 4000000000 1\n1 2 3\n")
        .with("a.gr", "p sp 3 9000000000000\na 1 2 3\n")
        .with("many.gr", "p sp 202002001 0\n")
        .with("a.graph", "9000000000 1\n2\n1\n")
        .with("commas.zst", bomb("1,", 1))
        .with("rows.zst", bomb(&format!("{}\n", "word".repeat(250)), 10_000))
        .with("wide.csv", format!("{header}\n{}\n", each(20_000, ",", |_| "1".into())))
        .with("table.dl", "T(String s). ?- T(s).")
        .with("lines.dl", "T(String s). T(s) :- s = $read(\"rows.zst\").")
        .with("scan.myl", "x = scan(T); dump(x);")
        .with("load.myl", "x = load(\"rows.zst\", csv(schema(s:string))); dump(x);");
    for (line, words) in [
        ("run scan.myl --input T=many.gr", "too little for 202002001 vertices"),
        ("run degrees a.mtx", "too little for 4000000000 vertices"),
        ("run degrees a.gr", "the file has only"),
        ("run degrees a.graph", "fewer than 4294967295 vertices"),
        ("run degrees /dev/zero", "has not ended after"),
        ("run degrees commas.zst", "more than 100000 fields"),
        ("run scan.myl --input T=wide.csv", WIDE),
        ("run table.dl --input T=rows.zst", MEMORY),
        ("run scan.myl --input T=rows.zst", MEMORY),
        ("run lines.dl", MEMORY),
        ("run load.myl", MEMORY),
    ] {
        assert_refused(&folder, line, words);
    }
}

#[test]
fn parquet_that_repeats_a_long_string_is_refused_before_it_is_copied() {
    let word = Arc::new(StringArray::from(vec!["w".repeat(100_000)]));
    let words: ArrayRef = Arc::new(DictionaryArray::new(Int32Array::from(vec![0; 400]), word));
    let (batch, mut file) = (RecordBatch::try_from_iter([("s", words)]).unwrap(), Vec::new());
    let mut writer = parquet::arrow::ArrowWriter::try_new(&mut file, batch.schema(), None).unwrap();
    writer.write(&batch).and_then(|()| writer.close()).unwrap();
    let folder = Folder::new().with("a.parquet", file).with("table.dl", "T(String s). ?- T(s).");
    assert_refused(&folder, "run table.dl --input T=a.parquet", "the query needs more");
}

#[test]
fn what_only_looks_large_runs() {
    let name = "A".repeat(100_000);
    let tables = each(3000, " ", |at| format!("T{}(int a). T{0}(a) :- T{at}(a).", at + 1));
    let doubling = each(60, ", ", |at| format!("x{} = x{at} + x{at}", at + 1));
    for (program, expected) in [
        ("T(long a:0..9000000000000000000). T(8000000000000000000L).".into(), "a\n8000000000000000000\n"),
        (format!("T(long a). T(x60) :- x0 = 1L, {doubling}."), "a\n1152921504606846976\n"),
        (format!("T0(int a). T0(7). {tables}"), "a\n7\n"),
    ] {
        assert_eq!(capped(&Folder::new().with("p.dl", program), "run p.dl"), (Some(0), expected.into()));
    }
    let (code, said) = capped(&Folder::new().with("p.dl", format!("{name}(int a). {name}B(1).")), "run p.dl");
    assert!(code == Some(1) && said.contains("AAAB"));
}

/// No count of rounds or of improvements is taken for a proof that a recursion is endless.
#[test]
fn a_recursion_that_ends_late_is_not_refused() {
    let program = "Edge(int a, int b). T(int v, int n). Last(int n).
        T(v, $min(n)) :- v = 1, n = 6000; :- T(u, m), Edge(u, v), m > 0, n = m - 1.
        Last($min(n)) :- T(_, n).";
    let folder = Folder::new().with("p.dl", program).with("ring.txt", "1 2\n2 1\n");
    assert_eq!(folder.output("run p.dl ring.txt"), "n\n0\n");
}

#[test]
fn a_text_that_grows_with_each_row_stays_within_the_budget() {
    let rows = each(40_000, "", |at| format!("{},row{at}\n", at % 500));
    let long = "w".repeat(1 << 20);
    let folder = Folder::new().with("t.csv", format!("k,s\n0,{long}\n{rows}"));
    let program = |definition: &str, outputs: &str| {
        let text = format!(
            "{definition}; x = select {outputs} as t from scan(T) t; y = select max(len(t)) from x; dump(y);"
        );
        std::fs::write(folder.0.path().join("p.myl"), text).unwrap();
        "run p.myl --input T=t.csv"
    };
    // All the states together would take 40 GB.
    let joined = "cat(s) { ['' as t]; [concat(t, tail(s, 1))]; t; }";
    let (code, said) = capped(&folder, program("uda cat(s) { ['' as t]; [concat(t, s)]; t; }", "k, cat(s)"));
    assert!(code == Some(0) && said.ends_with("\n1049192\n"), "{said}");
    assert_refused(&folder, program(&format!("apply {joined}"), "cat(s)"), MEMORY);
    let longest = "apply f(s) { ['' as t]; [case when len(s) > 99 then s else t end]; t; }";
    assert_refused(&folder, program(longest, "f(s)"), MEMORY);
    let doubled = "uda f(s) { ['a' as t]; [case when len(t) < 100000 then concat(t, t) else t end]; t; }";
    assert_refused(&folder, program(doubled, "k, f(s)"), MEMORY);
}

#[test]
#[cfg(target_os = "linux")]
fn the_default_budget_heeds_ulimit() {
    let pairs = "N(int i). P(int a, int b). N(i) :- i = $range(0, $n). P(a, b) :- N(a), N(b).";
    let folder = Folder::new().with("p.dl", pairs);
    for limit in ["-v 600000", "-v 1200000", "-d 300000"] {
        let run = |n: usize| {
            let script = format!("ulimit {limit}; exec \"$0\" run p.dl --param n={n} --limit 1 --threads 2");
            let mut shell = Command::new("sh");
            shell.args(["-c", &script, env!("CARGO_BIN_EXE_graphq")]).current_dir(&folder.0);
            shell.output().unwrap()
        };
        let Output { status, stderr, .. } = run(20_000);
        let said = String::from_utf8(stderr).unwrap();
        assert!(status.code() == Some(1) && said.contains("of memory that it may use"), "{limit}: {said}");
        assert!(run(1500).status.success(), "{limit}");
    }
}
