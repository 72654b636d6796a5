//! No run costs the user a file, or answers from one that has changed under it.

use std::fs::{File, Permissions};
use std::io::Read;
use std::os::unix::fs::{FileExt, MetadataExt, PermissionsExt};
use std::process::{Command, Output};
use std::time::UNIX_EPOCH;

use graphq::collections::{Checkpoint, List};
use graphq::{Engine, ErrorKind, Graph, Transaction, algorithms};
use serde_json::{Value as Json, json};

use crate::common::folder::Folder;

#[test]
fn no_output_replaces_a_file_that_the_run_reads() {
    let folder = Folder::new()
        .with("ids.txt", "1\n2\n")
        .with("inner.dl", "T(int a). T(1).")
        .with("outer.dl", "use \"inner.dl\".")
        .with("lines.dl", "T(String s). T(s) :- s = $read($file).")
        .with(
            "named.dl",
            "N(String n). T(String s). N(\"id\"). N(\"road\"). T(s) :- N(n), s = $read(n + \"s.txt\").",
        )
        .with("load.myl", "x = load(\"ids.txt\", csv(schema(a:int))); store(x, T);")
        .with("back.myl", "x = load(\"ids.txt\", csv(schema(a:int))); export(x, \"./ids.txt\");")
        .with("graph.myl", "x = scan(Node); export(x, \"roads.txt\");")
        .with("twice.myl", "x = [1]; y = [2]; export(x, \"new.csv\"); export(y, \"new.csv\");");
    std::os::unix::fs::symlink("roads.txt", folder.0.path().join("link.txt")).unwrap();
    std::fs::hard_link(folder.0.path().join("roads.txt"), folder.0.path().join("hard.txt")).unwrap();
    let before = ["ids.txt", "inner.dl", "roads.txt"].map(|name| folder.read(name));
    for line in [
        "run components roads.txt --vertices ids.txt --output Component=ids.txt",
        "run components file://roads.txt --output Component=link.txt",
        "run outer.dl --output T=inner.dl",
        "run inner.dl --stats inner.dl",
        "run lines.dl --param file=ids.txt --output T=ids.txt",
        "run load.myl --output T=ids.txt",
        "run back.myl",
        "run graph.myl roads.txt",
        "run components roads.txt --output Component=hard.txt",
        "run components roads.txt --stats link.txt",
        "run named.dl --output T=ids.txt",
        "run named.dl --stats ids.txt --output T=new.csv",
        "convert roads.txt link.txt",
        "convert roads.txt ids.txt --vertices ids.txt",
    ] {
        folder.refuses(line, 1, &["the result is read from that file"]);
    }
    folder.refuses("run twice.myl", 1, &["already writes"]);
    for script in [
        "graphq run degrees - --output Degree=roads.txt <roads.txt",
        "graphq run degrees /dev/stdin --output Degree=link.txt <roads.txt",
        "graphq convert - roads.txt <roads.txt",
        "graphq run degrees roads.txt >>roads.txt",
        "graphq run degrees roads.txt --output Degree=/dev/fd/3 3<roads.txt",
        "printf ':run degrees\\n:save Degree link.txt\\n' | graphq shell roads.txt",
        "printf 'A(int a). B(int b).\\n:load A ids.txt\\nB(a) :- A(a).\\n:save B ids.txt\\n' | graphq shell",
        "printf 'A(int a).\\n:load A ids.txt\\nx = scan(A);\\nexport(x, \"ids.txt\");\\n' | graphq shell",
        "printf 'A(int a).\\n:save A script\\n' >script; graphq shell <script",
    ] {
        let said = in_shell(&folder, script);
        assert!(said.contains("the result is read from that file"), "{script}: {said}");
    }
    let said = in_shell(&folder, "graphq run inner.dl --print T --output T=both.tsv >both.tsv");
    assert!(said.contains("already writes"), "{said}");
    assert_eq!(["ids.txt", "inner.dl", "roads.txt"].map(|name| folder.read(name)), before);
}

#[test]
fn no_output_replaces_a_part_of_an_input() {
    let folder = Folder::new().with("a.dl", "T(int a, int b). ?- T(a, b).");
    std::fs::create_dir(folder.0.path().join("parts")).unwrap();
    folder.output("convert roads.txt parts/1.parquet");
    folder.output("convert roads.txt parts/2.parquet");
    for line in [
        "convert parts parts/2.parquet",
        "convert parts/*.parquet parts/2.parquet",
        "convert roads.txt parts/2.parquet --vertices parts",
        "run components p*/?.parquet --output Component=parts/1.parquet",
        "run a.dl --input T=parts --output T=parts/1.parquet",
    ] {
        folder.refuses(line, 1, &["is read from that file"]);
    }
}

#[test]
fn a_read_only_file_and_repeated_rows_are_not_lost() {
    let folder =
        Folder::new().with("kept.tsv", "").with("bag.dl", "T(int a, int b) multiset. T(1, 2). T(1, 2).");
    std::fs::set_permissions(folder.0.path().join("kept.tsv"), Permissions::from_mode(0o444)).unwrap();
    folder.refuses("run bag.dl --output T=kept.tsv", 1, &["read-only"]);
    folder.output("run bag.dl --output T=bag.mtx");
    assert_eq!(folder.output("convert bag.mtx -").lines().count(), 3);
}

#[test]
fn statistics_replace_a_file_only_when_they_are_whole() {
    let folder = Folder::new().with("stats.json", "old");
    // A limit on file size fails writes as a full disk does.
    let said =
        in_shell(&folder, "trap '' XFSZ; ulimit -f 0; graphq run triangles roads.txt --stats stats.json");
    assert!(said.contains("error: stats.json"), "{said}");
    assert_eq!(folder.read("stats.json"), b"old");
    assert_eq!(std::fs::read_dir(&folder.0).unwrap().count(), 2);
}

#[test]
fn a_file_behind_standard_output_keeps_what_it_had() {
    let folder = Folder::new().with("log", "old\n");
    in_shell(&folder, "graphq run triangles roads.txt --output Triangles=/dev/stdout >>log");
    assert_eq!(folder.read("log"), b"old\ncount\n1\n");
}

#[test]
fn a_closed_pipe_does_not_cost_the_other_outputs() {
    let folder = Folder::new().with("p.dl", "A(int n). B(int n). A(n) :- n = $range(0, 100000). B(7).");
    in_shell(&folder, "graphq run p.dl --output A=- --output B=b.tsv | head -1");
    assert_eq!(folder.read("b.tsv"), b"n\n7\n");
}

#[test]
fn a_closed_pipe_does_not_cost_exports_stores_or_later_entries() {
    let many = "N(int n). N(n) :- n = $range(0, 100000).\n";
    let files = "x = scan(N); export(x, '-'); dump(x); y = [7 as n]; export(y, 'y.tsv'); store(y, Y);\n";
    let folder = Folder::new().with("script", format!("{many}{files}:show N\n:save N n.tsv\n"));
    in_shell(&folder, "graphq shell --store st <script | head -1");
    assert_eq!(folder.read("y.tsv"), b"n\n7\n");
    assert!(folder.read("n.tsv").len() > 100_000 && !folder.read("st/Y.parquet").is_empty());
}

#[test]
fn the_store_replaces_its_own_relations_and_no_other_input() {
    let folder = Folder::new()
        .with("first.myl", "x = [1 as a, 2 as b]; store(x, T);")
        .with("again.myl", "x = scan(T); store(x, T);")
        .with("graph.myl", "x = scan(Node); store(x, T);")
        .with("export.myl", "x = scan(T); export(x, 'st/T.parquet');");
    folder.output("run first.myl --store st");
    folder.output("run again.myl --store st");
    for line in ["again.myl --input T=st/T.parquet", "graph.myl st/T.parquet", "export.myl"] {
        folder.refuses(&format!("run {line} --store st"), 1, &["the result is read from that file"]);
    }
    folder.refuses("run first.myl --store st --stats st/T.parquet", 1, &["already writes"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_run_that_fails_at_any_output_leaves_all_the_others() {
    let program = "x = [1 as a]; store(x, X); export(x, 'export.csv'); dump(x);";
    let folder = Folder::new().with("p.myl", program).with("export.csv", "old").with("out.csv", "old");
    for failure in [
        "graphq run p.myl --output X=out.csv --print X >/dev/full",
        "graphq run p.myl --output X=out.csv --stats /dev/full",
        "graphq run p.myl --output X=out.csv --output X=graph.mtx",
        "graphq shell <p.myl >/dev/full",
    ] {
        let said = in_shell(&folder, failure);
        assert!(said.contains("error") && !said.contains("stored") && !said.contains(".tmp"), "{said}");
        assert_eq!([folder.read("export.csv"), folder.read("out.csv")], [b"old"; 2], "{failure}");
        assert_eq!(std::fs::read_dir(&folder.0).unwrap().count(), 4, "{failure}");
    }
}

#[test]
fn an_interrupt_while_the_pipe_is_full_leaves_no_file() {
    let folder = Folder::new().with("p.dl", "N(int n). N(n) :- n = $range(0, 100000).");
    let mut child = folder.command("run p.dl --output N=n.tsv --print N").spawn().unwrap();
    let mut pipe = child.stdout.take().unwrap();
    pipe.read_exact(&mut [0; 100]).unwrap();
    assert!(
        Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success()
    );
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_eq!(std::fs::read_dir(&folder.0).unwrap().count(), 2);
}

#[test]
fn a_transaction_that_cannot_replace_one_file_puts_the_others_back() {
    let folder = Folder::new().with("a", "old");
    let mut transaction = Transaction::default();
    ["a", "b", "c"].iter().for_each(|name| transaction.write(folder.0.path().join(name), "new").unwrap());
    std::fs::create_dir(folder.0.path().join("c")).unwrap();
    assert_eq!(transaction.commit().unwrap_err().kind(), ErrorKind::Io);
    assert_eq!(folder.read("a"), b"old");
    assert_eq!(std::fs::read_dir(&folder.0).unwrap().count(), 3);
}

#[test]
fn a_list_remembers_its_files_on_the_way_to_a_table() {
    let folder = Folder::new().with("ids.txt", "1\n2\n");
    let (ids, mut engine) = (folder.0.path().join("ids.txt"), Engine::new());
    let list = engine.persist(List::<i64>::file(&ids, Default::default())).unwrap();
    engine.store("A", list).unwrap();
    engine.store("B", engine.table("A").unwrap().list::<i64>().unwrap()).unwrap();
    assert!(engine.table("B").unwrap().save(&ids).unwrap_err().message().contains("is read from"));
    engine.store("B", List::from(vec![7_i64])).unwrap();
    engine.table("B").unwrap().save(&ids).unwrap();
    assert_eq!(folder.read("ids.txt"), b"c0\n7\n");
}

#[test]
fn a_checkpoint_notices_a_file_whose_time_was_set_back() {
    let folder = Folder::new();
    let ids = folder.0.path().join("ids.txt");
    let status = || ids.metadata().ok().map(|file| (file.ctime(), file.ctime_nsec()));
    for id in [1, 2] {
        // The system's clock for files ticks slowly.
        let before = status();
        while status() == before {
            std::fs::write(&ids, format!("{id}\n")).unwrap();
            File::open(&ids).unwrap().set_modified(UNIX_EPOCH).unwrap();
        }
        let list = List::<i64>::file(&ids, Default::default())
            .checkpoint(Checkpoint::new(folder.0.path().join("saved")));
        assert_eq!(Engine::new().collect(list).unwrap(), [id]);
    }
}

#[test]
fn explain_lists_the_files_in_each_format() {
    let program = "a = scan(A); b = load('b.csv', csv(schema(n:int))); c = scan(C); x = a + b + c;
                   store(x, X); export(x, 'x.csv');";
    let folder = Folder::new()
        .with("p.myl", program)
        .with("a.csv", "n\n1\n")
        .with("c.myl", "c = [1 as n]; store(c, C);")
        .with("p.dl", "T(String s). U(String s). T(s) :- s = $read($file). U(u) :- T(s), u = $read(s).");
    folder.output("run c.myl --store st");
    let explain = "explain p.myl roads.txt --input A=a.csv --store st --output X=out.tsv --stats s.json";
    let reads = ["a.csv", "b.csv", "p.myl", "roads.txt", "st/C.parquet"];
    let writes = ["st/X.parquet", "x.csv", "out.tsv", "s.json"];
    let lines =
        [reads.map(|it| format!("reads {it}")).to_vec(), writes.map(|it| format!("writes {it}")).to_vec()];
    assert!(folder.output(explain).contains(&lines.concat().join("\n")));
    assert!(folder.output(&format!("{explain} --format dot")).contains(&lines.concat().join("\\n")));
    let json: Json = serde_json::from_str(&folder.output(&format!("{explain} --format json"))).unwrap();
    assert_eq!([&json["reads"], &json["writes"]], [&json!(reads), &json!(writes)]);
    let text = folder.output("explain p.dl --param file=list.txt");
    assert!(text.ends_with("reads list.txt\nreads p.dl\nreads files whose names it computes\n"), "{text}");
}

/// What a script says on standard error.
fn in_shell(folder: &Folder, script: &str) -> String {
    let script = script.replace("graphq", "\"$0\"");
    let mut shell = Command::new("sh");
    shell.args(["-c", &script, env!("CARGO_BIN_EXE_graphq")]).current_dir(&folder.0);
    String::from_utf8(shell.output().unwrap().stderr).unwrap()
}

#[test]
fn a_graph_that_changes_while_it_is_read_ends_the_run_with_the_reason() {
    let folder = Folder::new();
    folder.output("generate grid whole.csr --scale 17");
    let whole = folder.read("whole.csr");
    for (len, reason) in [(whole.len(), "changed while it was open"), (0, "cut short")] {
        let file = File::create(folder.0.path().join("a.csr")).unwrap();
        file.write_all_at(&whole, 0).and_then(|()| file.set_modified(UNIX_EPOCH)).unwrap();
        // Once rows come, the graph is open. The full pipe then holds the command back from the rest.
        let mut child = folder.command("convert a.csr -").env("RAYON_NUM_THREADS", "1").spawn().unwrap();
        child.stdout.as_mut().unwrap().read_exact(&mut [0; 100]).unwrap();
        file.write_all_at(&whole[..1], 0).and_then(|()| file.set_len(len as u64)).unwrap();
        let Output { status, stderr, .. } = child.wait_with_output().unwrap();
        let said = String::from_utf8(stderr).unwrap();
        assert!(status.code() == Some(1) && said.contains(reason), "{status}: {said}");
    }
}

#[test]
fn one_word_among_numbers_is_pointed_out() {
    let folder = Folder::new().with("a.csv", "price\n9\nn/a\n10\n").with("a.myl", "x = scan(T); dump(x);");
    let said = String::from_utf8(folder.attempt("run a.myl --input T=a.csv", "").stderr).unwrap();
    assert!(said.contains("`price` is read as text, as `n/a`"), "{said}");
}

#[test]
fn a_stored_name_stays_in_the_folder() {
    let folder =
        Folder::new().with("a.myl", r#"x = [7]; store(x, "../up"); store(x, "/root"); store(x, "..");"#);
    let files = |name| std::fs::read_dir(folder.0.path().join(name)).unwrap().count();
    let before = files(".");
    folder.output("run a.myl --store kept");
    assert_eq!((files("."), files("kept")), (before + 1, 3));
}

#[test]
fn a_wrong_flag_is_refused_before_any_work() {
    let folder = Folder::new()
        .with("fails.dl", "T(int a). T(1 / x) :- x = 0.")
        .with("stores.myl", "x = [1 as a]; store(x, X); dump(x);")
        .with("table.dl", "T(int a, int b). ?- T(a, b).");
    folder.refuses("run fails.dl --sort b", 1, &["no column `b`"]);
    folder.refuses("run fails.dl --output T=t.jsonl", 1, &["does not write this format"]);
    folder.refuses("run stores.myl --sort b", 1, &["no column `b`"]);
    folder.refuses("run table.dl --input T=roads.txt --columns 2,1", 1, &["--columns applies to no file"]);
    folder.refuses("bench --undirected", 1, &["--undirected applies to no file"]);
    folder.refuses("bench --store kept", 2, &["--store"]);
}

#[test]
fn an_open_graph_outlasts_a_rename_and_notices_a_write() {
    let folder = Folder::new().with("other.txt", "1 2\n");
    let path = folder.0.path().join("roads.csr");
    let mut engine = Engine::new();
    let mut components = |graph: Option<Graph>| {
        graph.map(|graph| engine.bind_graph(graph));
        engine.run(algorithms::COMPONENTS).and_then(|_| Ok(engine.table("Component")?.len()))
    };
    folder.output("convert roads.txt roads.csr");
    let graph = Graph::open(&path).ok();
    folder.output("convert other.txt roads.csr");
    assert_eq!(components(graph).unwrap(), 6);

    assert_eq!(components(Graph::open(&path).ok()).unwrap(), 2);
    std::fs::write(&path, "").unwrap();
    assert!(components(None).unwrap_err().message().contains("changed while it was open"));
    assert_eq!(components(Graph::open(folder.0.path().join("roads.txt")).ok()).unwrap(), 6);
}
