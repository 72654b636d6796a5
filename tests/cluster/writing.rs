//! Tables that are written as folders of parts.
#![cfg(feature = "parquet")]

use std::fs;
use std::path::Path;

use graphq::{Engine, Input, Program, ReadOptions, Result};

use super::loading::write_tangle;
use super::site::Site;
use super::{KEY, Process, graphq, lines};

const COLUMNS: &str = "T(long n, String text, date? day).";

/// Writes `count` rows, which lie on all the workers.
fn numbers(count: i64, folder: &Path) -> Program {
    let rules = r#"N(long n). T(n, "a,\"" + n, null) :- N(n), n mod 2 == 0. T(n, "", day) :- N(n), n mod 2 == 1, day = (date) "2024-02-29"."#;
    let input = [Vec::from_iter(0..count).into()];
    Program::from(format!("{COLUMNS} {rules}")).with_input("N", input).with_output("T", folder)
}

fn read_back(folder: &Path) -> Result<Vec<String>> {
    let mut engine = Engine::new();
    engine.run(Program::from(COLUMNS).with_input("T", Input::file(folder, ReadOptions::default())))?;
    Ok(lines(&engine.table("T")?))
}

fn expected(count: i64) -> Vec<String> {
    let (mut engine, folder) = (Engine::new(), tempfile::tempdir().unwrap());
    engine.run(numbers(count, folder.path()).keeping(["T"])).unwrap();
    let rows = lines(&engine.table("T").unwrap());
    assert_eq!((rows.len(), &rows), (count as usize, &read_back(folder.path()).unwrap()));
    rows
}

fn names(folder: &Path) -> Vec<String> {
    let mut names =
        Vec::from_iter(folder.read_dir().unwrap().map(|it| it.unwrap().file_name().into_string().unwrap()));
    names.sort();
    names
}

#[test]
fn each_worker_writes_a_part_and_the_folder_reads_as_one_table() {
    let site = Site::start(3);
    for (name, ending, count) in [
        ("t", ".parquet", 50),
        ("t.csv.gz", ".csv.gz", 50),
        ("t.arrow", ".arrow", 1),
        ("t.tsv", ".tsv", 1),
        ("none", ".parquet", 0),
    ] {
        let (folder, mut engine) = (site.path(name), site.engine());
        engine.run(numbers(count, &folder)).unwrap();
        assert!(engine.table("T").is_err() && site.take_notes().is_empty());
        assert_eq!(names(&folder).iter().map(|name| name.ends_with(ending)).collect::<Vec<_>>(), [true; 3]);
        assert_eq!(read_back(&folder).unwrap(), expected(count), "{name}");
    }
}

#[test]
fn a_result_replaces_the_last_one_whole_or_not_at_all() {
    let mut site = Site::start(3);
    let folder = site.path("t");
    site.engine().run(numbers(50, &folder)).unwrap();
    fs::write(folder.join(".notes"), "the user's").unwrap();
    let before = names(&folder);

    let mut engine = site.engine();
    let compiled = engine.compile(numbers(9, &folder)).unwrap();
    let (_, uncommitted) = engine.execute_uncommitted(&compiled).unwrap();
    assert_eq!((names(&folder).len(), read_back(&folder).unwrap()), (7, expected(50)));
    drop(uncommitted);
    assert_eq!(names(&folder), before);

    let (_, uncommitted) = engine.execute_uncommitted(&compiled).unwrap();
    site.workers.processes.pop();
    assert!(uncommitted.commit().is_err());
    assert_eq!(names(&folder), before);

    site.workers.addresses.pop();
    let (_, abandoned) = engine_with_staged(&site, &folder);
    std::mem::forget(abandoned);
    fs::create_dir_all(folder.join(".graphq-killed.tmp/part")).unwrap();
    site.engine().run(numbers(9, &folder)).unwrap();
    assert_eq!((names(&folder).len(), read_back(&folder).unwrap()), (3, expected(9)));
    assert_eq!(fs::read_to_string(folder.join(".notes")).unwrap(), "the user's");
}

fn engine_with_staged(site: &Site, folder: &Path) -> (graphq::Report, graphq::Transaction) {
    let mut engine = site.engine();
    let compiled = engine.compile(numbers(70, folder)).unwrap();
    engine.execute_uncommitted(&compiled).unwrap()
}

#[test]
fn a_folder_that_is_not_one_whole_result_is_refused() {
    let site = Site::start(2);
    let [first, second] = ["a", "b"].map(|name| site.path(name));
    [&first, &second].into_iter().for_each(|folder| drop(site.engine().run(numbers(9, folder)).unwrap()));
    let moved = &names(&first)[0];
    fs::rename(first.join(moved), second.join(moved)).unwrap();
    assert_eq!(read_back(&first).unwrap_err().message(), "this folder has 1 of a result's 2 parts");
    assert!(read_back(&second.join("*.parquet")).unwrap_err().message().contains("more than one result"));
}

#[test]
fn files_that_are_not_parts_are_never_touched() {
    let site = Site::start(2);
    write_tangle(&site.path("mine"));
    let error = site.engine().run(numbers(9, &site.path("mine"))).unwrap_err();
    assert!(error.message().contains("`0.parquet`, which is no part of a result"), "{error}");
    assert_eq!(names(&site.path("mine")).len(), 4);

    let folder = site.path("t");
    site.engine().run(numbers(9, &folder)).unwrap();
    let copy = Program::from(COLUMNS).with_input("T", Input::file(&folder, ReadOptions::default()));
    let error = site.engine().run(copy.with_output("T", &folder)).unwrap_err();
    assert!(error.message().contains("is read from that folder"), "{error}");
}

#[test]
fn the_client_writes_where_the_workers_may_not() {
    let site = Site::start(2);
    fs::create_dir(site.path("../data2")).unwrap();
    std::os::unix::fs::symlink("../data2", site.path("link")).unwrap();
    for name in ["../data2/a", "link/b"] {
        site.engine().run(numbers(9, &site.path(name))).unwrap();
        let notes = site.take_notes();
        assert!(notes[0].contains("the client writes") && notes[0].contains("--allow"), "{notes:?}");
        assert_eq!((names(&site.path(name)).len(), read_back(&site.path(name)).unwrap()), (1, expected(9)));
    }
}

#[test]
fn the_command_goes_from_parts_to_parts() {
    let folder = tempfile::tempdir().unwrap();
    write_tangle(&folder.path().join("edges"));
    let run =
        |line: &str| Process::start(graphq(KEY).current_dir(&folder).args(line.split(' '))).finish().unwrap();
    let ranks = |output: &str| {
        let mut engine = Engine::new();
        let input = Input::file(folder.path().join(output), ReadOptions::default());
        engine.run(Program::from("Rank(long vertex, float rank).").with_input("Rank", input)).unwrap();
        let mut rows: Vec<(i64, f32)> = engine.table("Rank").unwrap().rows().unwrap().collect();
        rows.sort_by_key(|row| row.0);
        rows
    };
    run("run pagerank edges --output Rank=alone.parquet");
    run("run pagerank edges --output Rank=ranks/ --nodes 3");
    let (alone, shared) = (ranks("alone.parquet"), ranks("ranks"));
    assert_eq!((names(&folder.path().join("ranks")).len(), shared.len()), (3, alone.len()));
    assert!(alone.iter().zip(&shared).all(|(a, b)| a.0 == b.0 && (a.1 - b.1).abs() < 1e-6));
    assert!(run("explain pagerank edges --nodes 2").contains("the workers read the graph's parts"));

    run("run pagerank edges --output Rank=ranks/ --nodes 2 --sort rank:desc --limit 4");
    assert_eq!((names(&folder.path().join("ranks")).len(), ranks("ranks").len()), (1, 4));
}
