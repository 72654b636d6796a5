//! The `graphq` command, run as a user runs it.
#![cfg(feature = "cli")]

use std::io::{BufRead, BufReader};
use std::process::Output;

use crate::common::folder::Folder;
use serde_json::Value as Json;

#[test]
fn a_pipe_gets_sorted_and_limited_rows() {
    let rows = Folder::new().output("run sssp roads.txt --param source=1 --sort distance:desc --limit 2");
    assert_eq!(rows, "vertex\tdistance\n4\t8.0\n3\t6.0\n");
}

#[test]
fn a_route_is_printed_in_order() {
    let rows = Folder::new().output("run route roads.txt --param source=1 --param target=4");
    assert_eq!(rows, "step\tvertex\tdistance\n0\t1\t0.0\n1\t2\t5.0\n2\t3\t6.0\n3\t4\t8.0\n");
}

#[test]
fn queries_are_printed_unless_a_table_is_asked_for() {
    let program =
        "Age(String name, int years).\nOld(String name).\nOld(n) :- Age(n, y), y > $limit.\n?- Age(n, 9).";
    let folder =
        Folder::new().with("old.dl", program).with("ages.csv", "years,name\n9,Bo\n70,\"Lee, Ann\"\n");
    let run = "run old.dl --input Age=ages.csv --param limit=60";
    assert_eq!(folder.output(run), "name\tyears\nBo\t9\n");
    assert_eq!(folder.output(&format!("{run} --print Old")), "name\nLee, Ann\n");
    assert_eq!(folder.output(&format!("{run} --output Old=old.csv")), "");
    assert_eq!(folder.read("old.csv"), b"name\n\"Lee, Ann\"\n");
}

#[test]
fn statistics_name_the_kernel_unless_it_is_turned_off() {
    let folder = Folder::new();
    for (flags, expected) in [("--threads 1", true), ("--no-specialize", false)] {
        folder.output(&format!("run bfs roads.txt --param source=1 --stats stats.json {flags}"));
        let stats: Json = serde_json::from_slice(&folder.read("stats.json")).unwrap();
        let is_kernel = |operator: &Json| operator["name"].as_str().unwrap().starts_with("propagate");
        assert_eq!(stats["operators"].as_array().unwrap().iter().any(is_kernel), expected);
        assert!(
            ["load", "compile", "run", "write"].iter().all(|step| stats[format!("{step}_seconds")].is_f64())
        );
    }
}

#[test]
fn explain_has_three_formats() {
    let folder = Folder::new();
    assert!(folder.output("explain triangles roads.txt").contains("intersect"));
    assert!(folder.output("explain pagerank roads.txt --format dot").starts_with("digraph"));
    let json: Json =
        serde_json::from_str(&folder.output("explain pagerank roads.txt --format json")).unwrap();
    assert!(json.to_string().contains("spmv"));
}

#[test]
fn a_printed_algorithm_runs_as_a_file() {
    let folder = Folder::new();
    assert!(folder.output("algorithms").lines().any(|line| line.starts_with("triangles ")));
    let text = folder.output("algorithms triangles");
    assert_eq!(folder.with("mine.dl", text).output("run mine.dl roads.txt"), "count\n1\n");
}

#[test]
fn algorithms_are_listed_by_question_with_their_parameters_and_cost() {
    let list = Folder::new().output("algorithms");
    let group =
        list.split("\n\n").find(|group| group.starts_with("Which vertices belong together?")).unwrap();
    for part in ["\nleiden ", "parameters: resolution=1.0", "inputs: Community(vertex, community)", "cost: "]
    {
        assert!(group.contains(part), "{part} is not in {group}");
    }
    assert!(list.contains("inputs: Source(vertex), optionally Target(vertex)"));
    assert!(list.contains("parameters: source, damping=0.85, iterations=unlimited"));
}

#[test]
fn the_list_of_algorithms_agrees_with_the_compiler() {
    let folder = Folder::new();
    let listed: Vec<Json> = serde_json::from_str(&folder.output("algorithms --json")).unwrap();
    assert_eq!(listed.len(), graphq::algorithms::ALL.len());
    let mut engine = graphq::Engine::new();
    engine.read_graph("datasets/karate.txt", &graphq::ReadOptions::default()).unwrap();
    for entry in listed {
        let (name, parameters) = (entry["name"].as_str().unwrap(), entry["parameters"].as_array().unwrap());
        let mut names = Vec::from_iter(parameters.iter().map(|it| it["name"].as_str().unwrap()));
        for (name, _) in names.iter().zip(parameters).filter(|(_, it)| it["default"].is_null()) {
            engine.set(name, 1);
        }
        let mut known = engine.compile(graphq::algorithms::find(name).unwrap()).unwrap().parameters();
        known.retain(|name| name != "N" && name != "directed");
        names.sort_unstable();
        assert_eq!(names, known, "{name}");
        assert!(entry["cost"].is_string() && entry["result"]["columns"][0].is_array(), "{entry}");
    }
}

#[test]
fn a_wrong_program_is_shown_with_a_caret() {
    let folder = Folder::new().with("syntax.dl", "A(int x).\nA(x) :- x = (1.\n");
    folder.refuses("run syntax.dl", 1, &["syntax.dl:2", "A(x) :- x = (1.", "^"]);
    let folder = folder.with("types.dl", "A(int x).\n\nA(x) :- x = 0.5.\n");
    folder.refuses("run types.dl --output A=a.tsv", 1, &["types.dl:3", "^", "help"]);
}

#[test]
fn a_missing_or_malformed_file_is_named() {
    let folder = Folder::new().with("cut.txt", "1 2 3\n4 5 six\n");
    folder.refuses("run nothing.dl", 1, &["nothing.dl"]);
    folder.refuses("run page-rank roads.txt", 1, &["page-rank", "pagerank"]);
    folder.refuses("run triangles nothing.txt", 1, &["nothing.txt"]);
    folder.refuses("run components cut.txt --output Component=out.tsv", 1, &["cut.txt:2"]);
    folder.refuses("run components roads.txt --output Component=nowhere/out.tsv", 1, &["nowhere"]);
}

#[test]
fn errors_and_notes_name_flags_or_else_the_commands_of_the_shell() {
    let folder = Folder::new().with("names.csv", "ann,bob\ncy,dee\n");
    folder.refuses("info names.csv", 1, &["--header or --no-header"]);
    folder.refuses("run bfs roads.txt", 1, &["--param source=VALUE"]);
    let said = |line, entries| String::from_utf8(folder.attempt(line, entries).stderr).unwrap();
    assert!(said("shell roads.txt", ":run bfs\n").contains("`:set source VALUE`"));
    assert!(said("convert roads.txt roads.e --undirected", "").contains("read it with --undirected"));
}

#[test]
fn a_damaged_graph_gives_an_error_or_the_right_answer() {
    let mut folder = Folder::new();
    folder.output("convert roads.txt roads.csr");
    let run = "run sssp roads.csr --param source=1 --sort vertex";
    let (whole, expected) = (folder.read("roads.csr"), folder.output(run));
    for at in (0..whole.len()).step_by(64) {
        let mut damaged = whole.clone();
        damaged[at] ^= 0x55;
        folder = folder.with("roads.csr", damaged);
        // Whether a search reads the in-edges at all can depend on how its threads meet.
        let Output { status, stdout, stderr } = folder.attempt(run, "");
        if status.success() {
            assert_eq!(stdout, expected.as_bytes());
        } else {
            assert_eq!((status.code(), stdout.len()), (Some(1), 0));
            assert!(String::from_utf8(stderr).unwrap().contains("roads.csr"));
        }
    }
    folder.with("roads.csr", &whole[..whole.len() / 2]).refuses(run, 1, &["roads.csr"]);
}

#[test]
fn wrong_names_are_refused_before_anything_is_written() {
    let folder = Folder::new();
    let run = "run bfs roads.txt --output Depth=depths.tsv";
    folder.refuses(run, 1, &["--param source"]);
    folder.refuses(&format!("{run} --param source=99"), 1, &["no vertex `99`"]);
    folder.refuses(&format!("{run} --param source=1 --param sorce=2"), 1, &["sorce", "source"]);
    folder.refuses(&format!("{run} --param source=1 --print Deep"), 1, &["Deep", "Depth"]);
    folder.refuses(&format!("{run} --param source=1 --sort level"), 1, &["level", "depth"]);
    folder.refuses(&format!("{run} --param source"), 2, &["--param"]);
    folder.refuses(&format!("{run} --param source=1 --output Depth=./roads.txt"), 1, &["is read from"]);
    folder.refuses(&format!("{run} --param source=1 --stats nowhere/stats.json"), 1, &["nowhere"]);
    folder.refuses(&format!("{run} --threads 1025"), 1, &["threads"]);
    folder.refuses(&format!("{run} --threads 0"), 2, &["--threads"]);
}

#[test]
fn a_sum_of_repeated_weights_needs_a_choice() {
    let program = "Edge(int a, int b, int w). Total(int w). Total($sum(w)) :- Edge(_, _, w).";
    let folder = Folder::new().with("total.dl", program).with("paid.txt", "1 2 5\n1 2 5\n2 3 1\n");
    folder.output("convert paid.txt paid.csr");
    folder.refuses("run total.dl paid.csr", 1, &["--repeats"]);
    assert_eq!(folder.output("run total.dl paid.txt --repeats sum"), "w\n11\n");
    assert_eq!(folder.output("run total.dl paid.txt --repeats merge"), "w\n6\n");
    assert_eq!(folder.output("run total.dl paid.csr --repeats sum"), "w\n11\n");
}

#[test]
fn a_loaded_table_is_written_with_its_repeats() {
    let folder =
        Folder::new().with("paid.dl", "Paid(String who, int x).").with("paid.csv", "who,x\nann,5\nann,5\n");
    folder.output("run paid.dl --input Paid=paid.csv --output Paid=all.csv");
    folder.output("run paid.dl --input Paid=paid.csv --output Paid=once.csv --repeats merge");
    assert!(
        folder
            .attempt("shell", "Paid(String who, int x).\n:load Paid paid.csv\n:save Paid saved.csv\n")
            .status
            .success()
    );
    assert_eq!(
        [folder.read("all.csv"), folder.read("saved.csv")],
        [folder.read("paid.csv"), folder.read("paid.csv")]
    );
    assert_eq!(folder.read("once.csv"), b"who,x\nann,5\n");
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let folder = Folder::new().with("many.dl", "Number(int n). Number(n) :- n = $range(0, 100000).");
    let mut child = folder.command("run many.dl").spawn().unwrap();
    assert_eq!(BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap(), "n");
    let Output { status, stderr, .. } = child.wait_with_output().unwrap();
    assert!(status.success() && stderr.is_empty(), "{}", String::from_utf8_lossy(&stderr));
}

#[test]
fn bench_validates_every_kernel() {
    let folder = Folder::new().with("names.txt", "a b\nb c\nc a\nc d\nd d\n");
    for graph in ["--scale 8", "roads.txt", "names.txt"] {
        let report: Json =
            serde_json::from_str(&folder.output(&format!("bench {graph} --trials 2 --json"))).unwrap();
        let results = report["results"].as_array().unwrap();
        assert_eq!(results.len(), 5);
        for result in results {
            assert!(
                result["validated"] == true && result["seconds"].as_array().unwrap().len() == 2,
                "{result}"
            );
        }
    }
    assert!(folder.output("bench names.txt --kernels sssp").contains("validated (unit weights)"));
}

#[test]
fn bench_validates_the_further_kernels_when_asked() {
    let folder = Folder::new().with("names.txt", "a b\nb c\nc a\nc d\nd d\ne f\nf e\n");
    let kernels = "betweenness,core-numbers,louvain,leiden,spanning-forest,strong-components";
    for graph in ["--scale 7", "roads.txt", "names.txt", "names.txt --undirected --repeats merge"] {
        let table = folder.output(&format!("bench {graph} --trials 1 --kernels pagerank,{kernels}"));
        assert_eq!(table.matches("validated").count(), 7, "{table}");
    }
}

#[test]
fn graph500_reports_the_official_fields() {
    let report = Folder::new().output("graph500 --scale 7 --roots 4");
    for field in
        ["SCALE: 7", "NBFS: 4", "construction_time: ", "bfs_harmonic_mean_TEPS: ", "sssp_median_nedge: "]
    {
        assert!(report.lines().any(|line| line.starts_with(field)), "{field} is not in {report}");
    }
}

#[test]
fn the_shell_keeps_tables_between_entries() {
    let script = ":set source 3\n:run bfs\nNear(vertex v).\nNear(v) :-\n  Depth(v, 1).\n:save Near near by.tsv\n:tables\n";
    let folder = Folder::new();
    let Output { status, stdout, .. } = folder.attempt("shell roads.txt", script);
    assert!(status.success() && String::from_utf8(stdout).unwrap().contains("Near(vertex v)"));
    assert_eq!(folder.read("near by.tsv"), b"v\n4\n");
    for broken in [":show Nothing\n", ":frobnicate\n", "Unfinished(int x"] {
        assert_eq!(folder.attempt("shell", broken).status.code(), Some(1), "{broken}");
    }
}

#[test]
#[cfg(feature = "parquet")]
fn myrial_runs_from_a_file_and_in_the_shell() {
    let program = "t = scan(Tolls); x = select id, price * 2 as price from t; store(x, Doubled); dump(t);";
    let folder = Folder::new().with("tolls.myl", program).with("tolls.csv", "id,price\n3,1.5\n");
    let run = "run tolls.myl --input Tolls=tolls.csv --store kept";
    folder.refuses(&format!("{run} --print x"), 1, &["does not store `x`", "Doubled"]);
    folder.refuses(&format!("{run} --input Toll=tolls.csv"), 1, &["does not scan `Toll`"]);
    assert_eq!(folder.output(run), "id\tprice\n3\t1.5\n");

    let entries = "x = select dst, price\nfrom scan(Doubled) d, scan(Edge) e where id = src;\nstore(x, Far);\n?- Far(v, p).\n";
    let shown = folder.attempt("shell roads.txt --store kept", entries).stdout;
    assert!(String::from_utf8(shown).unwrap().ends_with("4\t3.0\n"));
}
