//! No run costs the user a file, or answers from one that has changed under it.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;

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
    folder.refuses("run bag.dl --output T=bag.mtx", 1, &["repeated rows"]);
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
