//! No run costs the user a file, or answers from one that has changed under it.

use std::fs::{File, Permissions};
use std::io::Read;
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::process::{Command, Output};
use std::time::UNIX_EPOCH;

use graphq::{Engine, Graph, algorithms};

use crate::folder::Folder;

#[test]
fn no_output_replaces_a_file_that_the_run_reads() {
    let folder = Folder::new()
        .with("ids.txt", "1\n2\n")
        .with("inner.dl", "T(int a). T(1).")
        .with("outer.dl", "use \"inner.dl\".")
        .with("lines.dl", "T(String s). T(s) :- s = $read($file).")
        .with("load.myl", "x = load(\"ids.txt\", csv(schema(a:int))); store(x, T);")
        .with("back.myl", "x = load(\"ids.txt\", csv(schema(a:int))); export(x, \"./ids.txt\");")
        .with("graph.myl", "x = scan(Node); export(x, \"roads.txt\");")
        .with("twice.myl", "x = [1]; y = [2]; export(x, \"new.csv\"); export(y, \"new.csv\");");
    std::os::unix::fs::symlink("roads.txt", folder.0.path().join("link.txt")).unwrap();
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
        "run twice.myl",
        "convert roads.txt link.txt",
        "convert roads.txt ids.txt --vertices ids.txt",
    ] {
        folder.refuses(line, 1, &["already reads or writes"]);
    }
    assert_eq!(["ids.txt", "inner.dl", "roads.txt"].map(|name| folder.read(name)), before);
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
    folder.refuses("run fails.dl --output T=t.json", 1, &["does not write this format"]);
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
