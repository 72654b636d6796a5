//! The public `Engine`, as a Rust caller uses it.

use std::sync::OnceLock;

use graphq::{
    Engine, Error, ErrorKind, Format, FromRow, Input, Interface, Monitor, Program, ReadOptions, Repeats,
    Result, Series, Signature, SortKey, Type, UserFunction, Value, algorithms,
};

fn engine_on(edges: &str) -> Engine {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("edges.txt");
    std::fs::write(&path, edges).unwrap();
    let mut engine = Engine::new();
    engine.read_graph(&path, &ReadOptions::default()).unwrap();
    engine
}

fn rows<R: FromRow>(engine: &Engine, table: &str) -> Vec<R> {
    engine.table(table).unwrap().sorted(&[], None).unwrap().rows().unwrap().collect()
}

const ROADS: &str = "1 2 0.5\n2 3 1.5\n1 3 4\n3 4 1\n";

#[test]
fn a_bundled_program_starts_afresh_and_keeps_only_its_result() {
    let mut engine = engine_on(ROADS);
    engine.set("source", 1);
    engine.run(algorithms::SSSP).unwrap();
    assert_eq!(rows::<(i64, f64)>(&engine, "Distance"), [(1, 0.0), (2, 0.5), (3, 2.0), (4, 3.0)]);
    let first = engine.table("Distance").unwrap();

    engine.set("source", 3);
    engine.run(algorithms::SSSP).unwrap();
    engine.run(algorithms::COMPONENTS).unwrap();
    assert_eq!(rows::<(i64, f64)>(&engine, "Distance"), [(3, 0.0), (4, 1.0)]);
    assert_eq!(first.len(), 4);
    assert!(engine.tables().eq(["Component", "Distance"]));
}

#[test]
fn text_builds_on_earlier_results() {
    let mut engine = engine_on(ROADS);
    engine.set("source", 1);
    engine.run(algorithms::BFS).unwrap();
    engine.run("Total(int depth).").unwrap();
    for expected in [4, 8, 12] {
        engine.run("Total($sum(d)) :- Depth(_, d).").unwrap();
        assert_eq!(rows::<(i32,)>(&engine, "Total"), [(expected,)]);
    }
    let report = engine.run("clear Total. ?- Depth(v, 2).").unwrap();
    assert!(report.answers[0].rows::<(i64, i32)>().unwrap().eq([(4, 2)]));
    assert!(engine.table("Total").unwrap().is_empty());
    engine.run("drop Total.").unwrap();
    assert_eq!(engine.table("Total").unwrap_err().kind(), ErrorKind::Program);
}

#[test]
fn a_compiled_program_follows_its_parameters_and_graph() {
    let mut engine = engine_on(ROADS);
    engine.set("source", 1);
    let compiled = engine.compile(algorithms::BFS).unwrap();
    assert_eq!(compiled.parameters(), ["source"]);
    assert!(engine.explain(&compiled, Format::Text).unwrap().contains("propagate"));
    for (source, reached) in [(1, 4), (3, 2)] {
        engine.set("source", source);
        engine.execute(&compiled).unwrap();
        assert_eq!(engine.table("Depth").unwrap().len(), reached);
    }

    engine.bind_graph(engine_on("ann bo\nbo cy\n").graph().unwrap().clone());
    engine.set("source", "bo");
    engine.execute(&compiled).unwrap();
    assert_eq!(rows::<(String, i32)>(&engine, "Depth"), [("bo".into(), 0), ("cy".into(), 1)]);
}

#[test]
fn resubmitted_text_sees_a_parameters_new_type() {
    let mut engine = Engine::new();
    engine.run("Half(double x). Half(0.0).").unwrap();
    for x in [Value::Int(3), Value::Int(5), Value::Double(7.0)] {
        engine.set("x", x);
        engine.run("Half(h) :- h = $x / 2.").unwrap();
    }
    assert_eq!(rows::<(f64,)>(&engine, "Half"), [(0.0,), (1.0,), (2.0,), (3.5,)]);
}

#[test]
fn only_the_tables_asked_for_are_computed() {
    let program = Program::from("Fine(int x). Broken(int x). Fine(0). Broken(y) :- Fine(x), y = 1 / x.");
    let mut engine = Engine::new();
    assert_eq!(engine.run(program.clone()).unwrap_err().kind(), ErrorKind::Evaluation);
    assert_eq!(engine.tables().count(), 0, "a failed run must change nothing");
    engine.run(program.keeping(["Fine"])).unwrap();
    assert!(engine.tables().eq(["Fine"]));
}

#[test]
fn loaded_columns_must_fit_the_table() {
    let mut engine = Engine::new();
    engine.run("Age(String name, int years).").unwrap();
    let mut load = |years: Series| engine.load("Age", [vec!["a", "b"].into(), years]);
    for (years, complaint) in [
        (vec![1.5, 2.0].into(), "column `years` of Age: row 0: 1.5 does not fit"),
        (vec![1i64 << 40, 2].into(), "does not fit"),
        (vec!["1", "2"].into(), "cannot be read as int"),
        (vec![1.0, f64::NAN].into(), "row 1: a value is NaN"),
        (vec![1].into(), "2 and 1 rows"),
    ] {
        assert!(load(years).unwrap_err().message().contains(complaint), "{complaint}");
    }
    load(vec![30i64, 40].into()).unwrap();
    let ages = engine.table("Age").unwrap().sorted(&[SortKey::descending("years")], Some(1)).unwrap();
    assert_eq!(ages.column("years").unwrap().as_slice::<i32>().unwrap(), [40]);
    assert!(ages.rows::<(String, f32)>().is_err() && ages.rows::<(String,)>().is_err());
}

#[test]
fn advice_names_options_in_the_terms_of_each_interface() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "ann,bob\ncy,dee\n").unwrap();
    let (mut engine, options) = (Engine::new(), ReadOptions::default());
    let unclear = engine.read_graph(&file, &options).unwrap_err();
    let unset = engine.run("T(int x). T($limit).").unwrap_err();
    assert!(unclear.to_string().contains("`ReadOptions::with_header(false)`"), "{unclear}");
    for (interface, header, parameter) in [
        (Interface::Rust, "with_header(true)", r#"`Engine::set("limit", VALUE)`"#),
        (Interface::Command, "--header or --no-header", "--param limit=VALUE"),
        (Interface::Shell, "--header or --no-header", "`:set limit VALUE`"),
        (Interface::Python, "`header=True` or `header=False`", "`limit=VALUE`"),
    ] {
        for (error, advice) in [(&unclear, header), (&unset, parameter)] {
            let shown = error.clone().worded_for(interface).to_string();
            assert!(shown.contains(advice), "{shown}");
        }
    }
    assert_eq!(engine.read_graph(&file, &options.with_header(false)).unwrap().info().edges, 2);
}

#[test]
fn equal_payments_are_not_merged_into_a_sum_unasked() {
    let total = |loads: &[&[i32]], repeats: Option<Repeats>| -> Result<i32> {
        let mut engine = Engine::new();
        engine.run("Paid(int amount). Total(int amount).")?;
        for amounts in loads {
            let input = Input::from([amounts.to_vec().into()]);
            engine.load("Paid", repeats.into_iter().fold(input, Input::with_repeats))?;
        }
        engine.run("Total($sum(x)) :- Paid(x).")?;
        Ok(rows::<(i32,)>(&engine, "Total")[0].0)
    };
    assert_eq!(total(&[&[5, 1], &[2]], None).unwrap(), 8);
    for loads in [&[&[5, 5, 1][..]][..], &[&[5, 1], &[5]]] {
        assert!(total(loads, None).unwrap_err().to_string().contains("with_repeats(Repeats::Sum)"));
        assert_eq!(total(loads, Some(Repeats::Sum)).unwrap(), 11);
        assert_eq!(total(loads, Some(Repeats::Merge)).unwrap(), 6);
    }
}

#[test]
fn a_table_gives_its_repeats_to_every_language() {
    let mut engine = Engine::new();
    engine.run("Paid(int who, int x). Total(long x).").unwrap();
    engine.load("Paid", [vec![1, 1, 2].into(), vec![5, 5, 3].into()]).unwrap();
    let report = engine.run(Program::myrial("s = select sum(x) from scan(Paid) p; dump(s);")).unwrap();
    assert_eq!(Vec::from_iter(report.answers[0].rows::<(i64,)>().unwrap()), [(13,)]);

    let paid = engine.table("Paid").unwrap().list::<(i64, i64)>().unwrap();
    assert_eq!(engine.collect((paid.len(), paid.values().sum())).unwrap(), (3, 13));
    engine.store("Swapped", paid.map(|(who, x)| (x, who))).unwrap();
    engine.run("Total($sum(x)) :- Swapped(x, _).").unwrap();
    assert_eq!(rows::<(i64,)>(&engine, "Total"), [(13,)]);
}

#[test]
fn weights_that_a_rule_merged_are_not_summed_in_any_language() {
    let (mut engine, [ends, weights]) = (Engine::new(), [vec![1, 1, 2], vec![5, 5, 3]].map(Series::from));
    engine.build_graph(&vec![ends.clone(), ends, weights], None, &ReadOptions::default()).unwrap();
    engine.run("Edge(int a, int b, int w). Copy(int n, int x). Most(int x). Total(long x).").unwrap();
    engine.run("Copy(7, x) :- Edge(_, _, x). Most($max(x)) :- Edge(_, _, x).").unwrap();
    let is_refused = |error: Error| error.message().contains("the graph, whose input had repeated rows");

    let myrial = |sum: &str| Program::myrial(&format!("s = select sum({sum}) from scan(Copy) c; dump(s);"));
    assert!(engine.run(myrial("x")).is_err_and(is_refused) && engine.run(myrial("n")).is_ok());

    let copy = engine.table("Copy").unwrap().list::<(i64, i64)>().unwrap();
    let groups = engine.persist(copy.group_by_key()).unwrap();
    assert!(engine.collect(copy.values().sum()).is_err_and(is_refused));
    assert!(engine.collect(groups.values().flatten().sum()).is_err_and(is_refused));
    assert_eq!(engine.collect((copy.len(), copy.values().max())).unwrap(), (2, Some(5)));

    engine.store("Swapped", copy.map(|(n, x)| (x, n))).unwrap();
    assert!(engine.run("Total($sum(x)) :- Swapped(x, _).").is_err_and(is_refused));
    engine.run("Total($sum(x)) :- Swapped(_, x); :- Most(x).").unwrap();
    assert_eq!(rows::<(i64,)>(&engine, "Total"), [(19,)]);
}

#[test]
fn a_plan_depends_on_the_tables_that_it_names() {
    let mut engine = Engine::new();
    let declare = engine.compile("Count(int n). Count(1).").unwrap();
    engine.run("Count(int n). Other(int n).").unwrap();
    engine.load("Count", [vec![2].into()]).unwrap();
    engine.execute(&declare).unwrap();
    assert_eq!(rows::<(i32,)>(&engine, "Count"), [(1,), (2,)]);
    let mut advice = |text| engine.run(text).unwrap_err().to_string();
    assert!(advice("Other(n) :- Cuont(n).").contains("did you mean `Count`?"));
    assert!(advice("drop Count. ?- Count(n).").contains("declare it above"));
}

#[test]
fn many_facts_are_one_table() {
    let facts: String = (0..90).map(|n| format!("T({}, \"{n}\"). ", n % 3)).collect();
    let mut engine = Engine::new();
    let program = format!("T(long n, String s) multiset. {facts} T(1 + 2, \"x\"). T(0, \"0\").");
    let compiled = engine.compile(program).unwrap();
    assert!(engine.explain(&compiled, Format::Text).unwrap().lines().count() < 20);
    engine.execute(&compiled).unwrap();
    let found = rows::<(i64, String)>(&engine, "T");
    assert_eq!((found.len(), &found[0], &found[91]), (92, &found[1], &(3, "x".into())));
}

#[test]
fn myrial_takes_nan_in_a_frame_for_null() {
    let mut engine = Engine::new();
    let frame = [vec![f64::NAN, 1.0].into(), vec![4, 5].into()];
    engine.run(Program::myrial("t = scan(T);").with_input("T", frame)).unwrap();
    let mut total = |of: &str| {
        let report = engine.run(Program::myrial(&format!("s = select {of} from t; dump(s);")))?;
        Ok::<_, Error>(report.answers[0].column("_COLUMN0_")?.as_slice::<i64>()?[0])
    };
    assert_eq!([total("sum($1)").unwrap(), total("count(*)").unwrap()], [9, 2]);
    assert_eq!(total("count($0)").unwrap(), 1);
}

/// A user function of ints.
struct Ints<F>(usize, F);

impl<F: Fn(&[i32]) -> Result<i32> + Send + Sync> UserFunction for Ints<F> {
    fn signature(&self) -> Signature {
        Signature::new(vec![Type::Int; self.0], [Type::Int])
    }

    fn call(&self, arguments: &[Series], rows: usize) -> Result<Vec<Series>> {
        let columns: Vec<&[i32]> = arguments.iter().map(Series::as_slice).collect::<Result<_>>()?;
        let results =
            (0..rows).map(|row| self.1(&columns.iter().map(|column| column[row]).collect::<Vec<_>>()));
        Ok(vec![results.collect::<Result<_>>()?])
    }
}

#[test]
fn user_functions_serve_in_bodies_and_heads() {
    let mut engine = Engine::new();
    engine.register("times", Ints(2, |row: &[i32]| Ok(row[0] * row[1])));
    engine.run("Product(int n). Product($times(y)) :- x = $range(1, 5), y = $times(x, 2).").unwrap();
    assert_eq!(rows::<(i32,)>(&engine, "Product"), [(384,)]);

    engine.register("fail", Ints(1, |_: &[i32]| Err(Error::new(ErrorKind::Evaluation, "no luck"))));
    let error = engine.run("?- Product(n). Other(int n). Other(y) :- Product(x), y = $fail(x).").unwrap_err();
    assert_eq!(error.message(), "in `Other`: no luck");
    assert!(error.to_string().contains("$fail(x)"), "{error}");
}

#[test]
fn cancelling_keeps_the_tables_and_the_engine() {
    static MONITOR: OnceLock<Monitor> = OnceLock::new();
    let mut engine = Engine::new();
    MONITOR.get_or_init(|| engine.monitor().clone());
    let next = |row: &[i32]| {
        if row[0] == 20 {
            MONITOR.wait().cancel();
        }
        Ok(row[0] + 1)
    };
    engine.register("next", Ints(1, next));
    engine.run("Number(int n). Number(0).").unwrap();
    let endless = engine.run("Number(m) :- Number(n), m = $next(n).");
    assert_eq!(endless.unwrap_err().kind(), ErrorKind::Cancelled);
    assert_eq!(rows::<(i32,)>(&engine, "Number"), [(0,)]);
}

#[test]
fn a_program_that_comes_back_gets_a_matrix_of_each_table_that_lasted() {
    let mut engine = Engine::new();
    engine.run("Link(int a, int b). Walks(int v, int pass:iter, long n). Walks(1, 0, 1).").unwrap();
    engine.load("Link", [vec![1, 2, 1].into(), vec![2, 1, 1].into()]).unwrap();
    let multiplies = |engine: &mut Engine, rule: &str| {
        engine.run(rule).unwrap().stats.operators.iter().any(|ran| ran.name.starts_with("spmv"))
    };
    let pass = |engine: &mut Engine, t: i32| {
        engine.set("t", t);
        multiplies(engine, "Walks(b, $t+1, $sum(n)) :- Walks(a, $t, n), Link(a, b).")
    };
    engine.run("Start(int v, long n). Start(1, 1). Next(int v, long n). Next(1, $sum(0)).").unwrap();
    let step = "Next(b, $sum(n)) :- Start(a, n), Link(a, b).";
    assert_eq!([(); 2].map(|()| multiplies(&mut engine, step)), [false, true]);
    // A pass with a counter is known to come back.
    assert_eq!([0, 1, 2].map(|t| pass(&mut engine, t)), [true; 3]);
    engine.run("Link(2, 3).").unwrap();
    pass(&mut engine, 3);
    let walks = engine.run("?- Walks(v, 4, n).").unwrap().answers[0].sorted(&[SortKey::ascending("v")], None);
    assert!(walks.unwrap().rows::<(i32, i32, i64)>().unwrap().eq([(1, 4, 5), (2, 4, 3), (3, 4, 2)]));
}

/// Its buckets are thin, so each thread goes through several in a round.
#[test]
fn shortest_paths_on_a_grid_are_right_on_any_number_of_threads() {
    use graphq::bench::{Kernel, Outcome, Settings, measure};
    use graphq::{Backend, Family, Generator, Options};
    let grid = Generator::new(Family::Grid, 16).with_weighted(true).graph(&Monitor::default()).unwrap();
    for threads in [2, 7] {
        let options = Options::default().with_backend(Backend::Cpu).with_threads(threads);
        let mut engine = Engine::with_options(options).unwrap();
        engine.bind_graph(grid.clone());
        let settings = Settings { trials: 2, ..Settings::default() };
        let outcome = measure(&mut engine, Kernel::Sssp, &settings).unwrap().outcome;
        assert!(matches!(outcome, Outcome::Validated), "{outcome:?}");
    }
}
