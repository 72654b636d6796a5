//! The store, `load` and `export`.

use std::fs;

use graphq::{Engine, Options, Program};
use tempfile::TempDir;

use crate::myrial::support::{assert_fails, dumps, spelled};

fn engine_in(folder: &TempDir) -> Engine {
    Engine::with_options(Options::default().with_store(folder.path().join("store"))).unwrap()
}

fn files_in(folder: impl AsRef<std::path::Path>) -> Vec<String> {
    let mut names: Vec<String> =
        fs::read_dir(folder).unwrap().map(|file| file.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn a_stored_relation_outlives_its_engine() {
    let folder = tempfile::tempdir().unwrap();
    let run = |program| dumps(&mut engine_in(&folder), program).unwrap();
    run(r"x = [1 as i, 0.5 as f, 'é' as s, true as b, b'\xff' as o]; x = x + x; store(x, All);
          y = empty(a:string); store(y, me:job:None);");
    assert_eq!(run("x = scan(public:adhoc:All); dump(x);"), "1 0.5 é true ff; 1 0.5 é true ff");
    assert_eq!(run("y = scan('me:job:None') + ['a']; z = select a from y; dump(z);"), "a");
    assert_eq!(run("x = [7]; store(x, All); y = scan(All); dump(y);"), "7");
    assert_eq!(files_in(folder.path().join("store")), ["All.parquet", "me.job.None.parquet"]);

    let mut engine = Engine::new();
    engine.run(Program::from("T(int n).").with_input("T", folder.path().join("store/All.parquet"))).unwrap();
    assert_eq!(spelled(&engine.table("T").unwrap()), "7");
}

#[test]
fn a_nan_is_kept_in_the_store_but_refused_in_an_input() {
    let folder = tempfile::tempdir().unwrap();
    dumps(&mut engine_in(&folder), "x = [pow(-1, 0.5) as v]; store(x, N);").unwrap();
    assert_eq!(dumps(&mut engine_in(&folder), "x = scan(N); dump(x);").unwrap(), "NaN");
    let program = Program::from("T(double v).").with_input("T", folder.path().join("store/N.parquet"));
    assert!(Engine::new().run(program).unwrap_err().message().contains("column `v`: row 0: a value is NaN"));
}

#[test]
fn a_program_reads_only_the_parquet_columns_that_it_uses() {
    let folder = tempfile::tempdir().unwrap();
    let stored = "x = [pow(-1, 0.5) as v, 'a' as s, 1 as n] + [0.5, 'b', 2]; store(x, N);";
    dumps(&mut engine_in(&folder), stored).unwrap();
    let run = |query: &str| {
        let path = folder.path().join("query.myl");
        fs::write(&path, format!("t = scan(T); r = {query}; dump(r);")).unwrap();
        let program = Program::file(path).unwrap().with_input("T", folder.path().join("store/N.parquet"));
        engine_in(&folder).run(program).map(|report| spelled(&report.answers[0]))
    };
    assert_eq!(run("[from t where s = 'b' emit n]").unwrap(), "2");
    assert_eq!(run("select a.s, b.s from t a, t b where a.n < b.n").unwrap(), "a b");
    assert!(run("distinct(t)").unwrap_err().message().contains("column `v`: row 0: a value is NaN"));
}

#[test]
fn no_name_leads_out_of_the_store() {
    let folder = tempfile::tempdir().unwrap();
    let absolute = folder.path().join("outside").display().to_string();
    let names = ["../outside", "..", "a/b", "a%2Fb", "a.b.c", "a:b:c", &absolute];
    for (number, name) in names.iter().enumerate() {
        dumps(&mut engine_in(&folder), &format!("x = [{number}]; store(x, '{name}');")).unwrap();
    }
    for (number, name) in names.iter().enumerate() {
        assert_eq!(
            dumps(&mut engine_in(&folder), &format!("x = scan('{name}'); dump(x);")).unwrap(),
            number.to_string()
        );
    }
    assert_eq!(files_in(&folder), ["store"]);
}

#[test]
fn a_failure_leaves_the_store_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    let mut engine = engine_in(&folder);
    dumps(&mut engine, "x = [1]; store(x, A);").unwrap();
    let missing = folder.path().join("missing/x.csv");
    for failure in ["y = [1 // 0]; store(y, B);".to_owned(), format!("export(x, '{}');", missing.display())] {
        assert!(dumps(&mut engine, &format!("x = [2]; store(x, A); {failure}")).is_err());
        for engine in [&mut engine, &mut engine_in(&folder)] {
            assert_eq!(dumps(engine, "a = scan(A); dump(a);").unwrap(), "1");
        }
        assert_eq!(files_in(folder.path().join("store")), ["A.parquet"]);
    }
}

#[test]
fn a_reader_sees_one_writer_or_the_other() {
    let folder = tempfile::tempdir().unwrap();
    let run = |program: &str| dumps(&mut engine_in(&folder), program).unwrap();
    let write = |value: i64| run(&format!("x = [{value}] + [{value}]; store(x, A);"));
    write(1);
    std::thread::scope(|threads| {
        for value in [1, 2] {
            threads.spawn(move || (0..10).for_each(|_| drop(write(value))));
        }
        for _ in 0..20 {
            assert!(matches!(&*run("a = scan(A); dump(a);"), "1; 1" | "2; 2"));
        }
    });
}

fn loading(folder: &TempDir, text: &str, format: &str) -> String {
    let path = folder.path().join("in.csv");
    fs::write(&path, text).unwrap();
    format!("x = load('file://{}', csv({format}));", path.display())
}

#[test]
fn load_follows_its_options_and_export_writes_a_header() {
    let folder = tempfile::tempdir().unwrap();
    let text = "title\r\n 1 ,\"a,\"\"b\"\"\",false,surplus\r\n2, # c\\,d ,TRUE,";
    let load = loading(&folder, text, r"schema(n:int, s:string, b:boolean), skip=1, escape='\\'");
    let out = folder.path().join("out.csv");
    let program = format!("{load} dump(x); y = select n from x; export(y, '{}');", out.display());
    assert_eq!(dumps(&mut engine_in(&folder), &program).unwrap(), "1 a,\"b\" false; 2  # c,d  true");
    assert_eq!(fs::read_to_string(out).unwrap(), "n\n1\n2\n");
}

#[test]
fn a_quoted_field_may_span_lines_and_chunks() {
    let folder = tempfile::tempdir().unwrap();
    let text = format!("1,\"{}\"\n", "line\n".repeat(70_000)).repeat(3);
    let load = loading(&folder, &text, "schema(n:int, s:string)");
    let program = format!("{load} y = select len(s), count(*) from x; dump(y);");
    assert_eq!(dumps(&mut engine_in(&folder), &program).unwrap(), "350000 3");
}

#[test]
fn a_bad_row_is_named_by_its_line_unless_the_load_is_dead() {
    let folder = tempfile::tempdir().unwrap();
    for (row, words) in [
        ("3", "1 of"),
        ("", "0 of"),
        ("x,c", "column `n`"),
        ("3,\"c", "never closed"),
        ("3,Lee, Ann", "has 3 fields"),
    ] {
        let load = loading(&folder, &format!("1,\"a\nb\"\n{row}\n4,d\n"), "schema(n:int, s:string)");
        assert_fails(&mut engine_in(&folder), &format!("{load} dump(x);"), &["in.csv:3:", words]);
        assert_eq!(dumps(&mut engine_in(&folder), &format!("{load} y = [1]; dump(y);")).unwrap(), "1");
    }
}

#[test]
fn an_empty_field_is_null_unless_a_schema_forbids_it_in_a_column_that_is_used() {
    let folder = tempfile::tempdir().unwrap();
    // Several chunks, of which the first has no empty field.
    let text = format!("k,n,s,t\n{}{}", "1,2,a,\"\"\n".repeat(40_000), "1,,,b\n".repeat(100_000));
    let load = loading(&folder, &text, "schema(k:int, n:int, s:string, t:string), skip=1");
    let optional = load.replace("n:int, s:string", "n:int?, s:string?");
    for source in ["x = scan(T);", &optional, &load] {
        let run = |query: &str| {
            let mut program = Program::myrial(&format!("{source} r = {query}; dump(r);"));
            if source.contains("scan(T)") {
                program = program.with_input("T", folder.path().join("in.csv"));
            }
            Engine::new().run(program).map(|report| spelled(&report.answers[0]))
        };
        assert_eq!(run("select len(t), count(k) from x").unwrap(), "0 40000; 1 100000");
        if source != load {
            assert_eq!(
                run("select s, count(*), count(n + 1) from x").unwrap(),
                "a 40000 40000; null 100000 0"
            );
            continue;
        }
        for (query, column) in [
            ("select s from x", "`s`"),
            ("select count(s) from x", "`s`"),
            ("select k, count(n + 1) from x", "`n`"),
        ] {
            let error = run(query).unwrap_err().to_string();
            assert!(error.contains("in.csv:40002:") && error.contains(column), "{error}");
        }
    }
}

#[test]
fn empty_text_reads_back_as_it_was_exported() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["out.csv", "out.tsv"] {
        let path = folder.path().join(name);
        let export = format!("x = ['' as a, 1 as n, '' as b]; export(x, '{}');", path.display());
        dumps(&mut Engine::new(), &export).unwrap();
        let mut engine = Engine::new();
        engine.run(Program::from("T(String a, int n, String b).").with_input("T", path)).unwrap();
        assert_eq!(spelled(&engine.table("T").unwrap()), " 1 ");
    }
}

#[test]
fn rows_are_counted_though_every_column_lacks_a_value() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in.csv"), "a,b\n1,\n,x\n").unwrap();
    let program =
        Program::myrial("x = countall(scan(T)); dump(x);").with_input("T", folder.path().join("in.csv"));
    assert_eq!(spelled(&Engine::new().run(program).unwrap().answers[0]), "2");
}
