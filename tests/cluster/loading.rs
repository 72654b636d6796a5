//! Inputs that the workers read themselves. Each must be what one process reads.
#![cfg(feature = "parquet")]

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use arrow_array::{ArrayRef, Float64Array, Int32Array, Int64Array, RecordBatch, StringArray};
use graphq::{Engine, Input, Options, Program, ReadOptions, Repeats, algorithms};
use parquet::arrow::ArrowWriter;
use parquet::file::properties::WriterProperties;

use super::lines;
use super::site::Site;

const EDGES: &str = "Edge(vertex a, vertex b, double w). Node(vertex v).
    Out(vertex a, vertex b, double w). In(vertex b, double w). All(vertex v, long n, int directed).
    Out(a, b, $max(w)) :- Edge(a, b, w). In(b, $min(w)) :- Edge(_, b, w). All(v, $N, $directed) :- Node(v).";

/// With seven rows to a row group.
fn write_parquet(path: &Path, columns: &[(&str, ArrayRef)]) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let batch = RecordBatch::try_from_iter(columns.iter().cloned()).unwrap();
    let mut writer =
        ArrowWriter::try_new(fs::File::create(path).unwrap(), batch.schema(), Some(WriterProperties::new()))
            .unwrap();
    for start in (0..batch.num_rows()).step_by(7) {
        writer
            .write(&batch.slice(start, 7.min(batch.num_rows() - start)))
            .and_then(|()| writer.flush())
            .unwrap();
    }
    writer.close().unwrap();
}

fn longs(values: impl IntoIterator<Item = i64>) -> ArrayRef {
    Arc::new(Int64Array::from_iter_values(values))
}

fn ends(edges: &[(i64, i64)]) -> Vec<(&'static str, ArrayRef)> {
    vec![
        ("source", longs(edges.iter().map(|edge| edge.0))),
        ("target", longs(edges.iter().map(|edge| edge.1))),
    ]
}

/// With loops, repeats, negative ids, and vertices that are only targets.
fn tangle(part: i64) -> Vec<(i64, i64)> {
    (0..40)
        .map(|at| ((at * at + part) % 23 - 3, (at * 7 + part * part) % 31 - 3))
        .chain([(5, 5), (1, 2)])
        .collect()
}

pub(super) fn write_tangle(folder: &Path) {
    (0..4).for_each(|part| write_parquet(&folder.join(format!("{part}.parquet")), &ends(&tangle(part))));
}

impl Site {
    #[track_caller]
    fn assert_loads(&self, input: &str, options: &ReadOptions) {
        let path = self.path(input);
        let mut alone = Engine::with_options(self.options()).unwrap();
        let notes = || BTreeSet::from_iter(self.take_notes());
        let expected = (alone.read_graph(&path, options).unwrap().info(), notes());
        let mut cluster = self.engine();
        let loaded = cluster.read_graph_on_workers(&path, options).unwrap();
        assert_eq!((loaded, notes()), (Some(expected.0), expected.1), "{input}");
        for engine in [&mut alone, &mut cluster] {
            engine.run(EDGES).and_then(|_| engine.run(algorithms::COMPONENTS)).unwrap();
        }
        for table in ["Out", "In", "All", "Component"] {
            assert_eq!(
                lines(&cluster.table(table).unwrap()),
                lines(&alone.table(table).unwrap()),
                "{input}: {table}"
            );
        }
        assert_eq!(self.take_notes(), [""; 0]);
    }

    #[track_caller]
    fn assert_loads_every_way(&self, input: &str) {
        for (undirected, repeats) in
            [false, true].into_iter().flat_map(|it| [(it, None), (it, Some(Repeats::Sum))])
        {
            let options = ReadOptions::default().with_undirected(undirected);
            self.assert_loads(input, &repeats.into_iter().fold(options, ReadOptions::with_repeats));
        }
    }

    #[track_caller]
    fn assert_declines(&self, input: &str, options: &ReadOptions, reason: &str) {
        assert_eq!(self.engine().read_graph_on_workers(self.path(input), options).unwrap(), None);
        let notes = self.take_notes();
        assert!(
            matches!(&notes[..], [note] if note.starts_with("the client reads") && note.contains(reason)),
            "{notes:?}"
        );
    }
}

#[test]
fn directions_repeats_and_symmetry_mean_what_they_do_in_one_process() {
    let site = Site::start(3);
    write_tangle(&site.path("tangle"));
    site.assert_loads_every_way("tangle");
    site.assert_loads("tangle/[12].parquet", &ReadOptions::default().with_repeats(Repeats::Merge));
    site.assert_loads("tangle/3.parquet", &ReadOptions::default().with_columns(["target", "source"]));

    // Each edge's reverse is in another worker's share.
    let ring = Vec::from_iter((0..50).map(|at| (at, (at + 1) % 50)));
    write_parquet(&site.path("both/a.parquet"), &ends(&ring));
    write_parquet(&site.path("both/b.parquet"), &ends(&Vec::from_iter(ring.iter().map(|&(a, b)| (b, a)))));
    site.assert_loads_every_way("both");
    write_parquet(&site.path("twice/a.parquet"), &ends(&[&ring[..], &ring].concat()));
    site.assert_loads("twice", &ReadOptions::default().with_undirected(true));

    write_parquet(&site.path("sparse/0.parquet"), &[("nothing", longs([]))]);
    write_parquet(&site.path("sparse/1.parquet"), &ends(&[(1, 2)]));
    site.assert_loads("sparse", &ReadOptions::default());
    write_parquet(&site.path("empty/0.parquet"), &ends(&[]));
    site.assert_loads("empty", &ReadOptions::default());
}

#[test]
fn the_types_of_ids_and_weights_are_those_of_all_the_parts() {
    let site = Site::start(3);
    let weights: [ArrayRef; 3] = [
        longs([1; 42]),
        Arc::new(Int32Array::from_iter_values(-2..40)),
        Arc::new(Float64Array::from_iter_values((0..42).map(|at| if at == 41 { 0.1 } else { 2.0 }))),
    ];
    for (part, weights) in (0..).zip(weights) {
        let columns = [ends(&tangle(part)), vec![("weight", weights)]].concat();
        write_parquet(&site.path(&format!("weighted/{part}.parquet")), &columns);
    }
    site.assert_loads_every_way("weighted");
    let mut engine = site.engine();
    engine.read_graph_on_workers(site.path("weighted"), &ReadOptions::default()).unwrap().unwrap();
    let error = engine.run("Edge(vertex a, vertex b, float w). ?- Edge(a, b, w).").unwrap_err();
    assert!(error.message().contains("cannot hold every weight"), "{error}");
    site.take_notes();

    write_tangle(&site.path("mixed"));
    let names = |names: [&str; 2]| Arc::new(StringArray::from(names.to_vec())) as ArrayRef;
    write_parquet(
        &site.path("mixed/z.parquet"),
        &[("target", names(["é", "5"])), ("source", names(["05", "-1"]))],
    );
    site.assert_loads_every_way("mixed");
}

#[test]
fn text_parts_partitions_and_vertex_lists_are_shared_out() {
    let site = Site::start(3);
    fs::create_dir(site.path("text")).unwrap();
    for part in 0..5 {
        let rows = tangle(part).into_iter().filter(|_| part > 0).map(|(a, b)| format!("{b},{part},{a}\n"));
        fs::write(
            site.path(&format!("text/{part}.csv")),
            "target,weight,source\n".to_owned() + &String::from_iter(rows),
        )
        .unwrap();
        write_parquet(&site.path(&format!("hive/source={part}/0.parquet")), &ends(&tangle(part))[1..]);
    }
    site.assert_loads_every_way("text");
    site.assert_loads("hive", &ReadOptions::default());

    fs::write(site.path("list.txt"), "1\n2\n1000\n").unwrap();
    write_parquet(&site.path("list.parquet"), &[("id", longs(10..90))]);
    for list in ["list.txt", "list.parquet"] {
        site.assert_loads("text", &ReadOptions::default().with_vertices(site.path(list)));
    }
}

#[test]
fn a_fault_is_reported_with_its_file_and_row() {
    let site = Site::start(3);
    write_tangle(&site.path("bad"));
    let targets = Int64Array::from_iter((0..300).map(|row| (row != 280).then_some(row)));
    write_parquet(&site.path("bad/9.parquet"), &[("source", longs(0..300)), ("target", Arc::new(targets))]);
    let (path, options, mut engine) = (site.path("bad"), ReadOptions::default(), site.engine());
    let error = engine.read_graph_on_workers(&path, &options).unwrap_err().to_string();
    assert_eq!(error, Engine::new().read_graph(&path, &options).unwrap_err().to_string());
    assert!(error.contains("9.parquet") && error.contains("row 280"), "{error}");
    assert!(engine.read_graph_on_workers(site.path("bad/[0-3].parquet"), &options).unwrap().is_some());
}

#[test]
fn what_workers_cannot_read_is_left_to_the_client() {
    let (site, options) = (Site::start(2), ReadOptions::default());
    let colours: ArrayRef = Arc::new(StringArray::from(vec!["red"; 42]));
    write_parquet(&site.path("coloured/0.parquet"), &[ends(&tangle(0)), vec![("colour", colours)]].concat());
    site.assert_declines("coloured", &options, "its edges have the property `colour`");
    site.assert_loads("coloured", &options.clone().with_properties([""; 0]));

    write_tangle(&site.path("uneven"));
    site.assert_declines("uneven", &options.clone().with_bipartite(true), "`bipartite`");
    write_parquet(
        &site.path("uneven/4.parquet"),
        &[ends(&tangle(4)), vec![("extra", longs(0..42))]].concat(),
    );
    site.assert_declines("uneven", &options.clone().with_properties([""; 0]), "differ in their columns");

    fs::write(site.path("one.txt"), "1 2\n").unwrap();
    assert_eq!(site.engine().read_graph_on_workers(site.path("one.txt"), &options).unwrap(), None);
    assert_eq!(site.take_notes(), [""; 0]);
}

#[test]
fn a_worker_reads_nothing_outside_its_allowed_locations() {
    let (site, options) = (Site::start(2), ReadOptions::default());
    for folder in ["inside", "../data2", "../secret"] {
        write_tangle(&site.path(folder));
    }
    std::os::unix::fs::symlink("../secret", site.path("link")).unwrap();
    std::os::unix::fs::symlink("inside", site.path("alias")).unwrap();
    site.assert_loads("alias", &options);
    std::os::unix::fs::symlink("../../secret/0.parquet", site.path("inside/9.parquet")).unwrap();
    for input in ["../data2", "../secret/*.parquet", "link", "link/0.parquet", "inside", "l*/0.parquet"] {
        site.assert_declines(input, &options, "is not in an allowed location");
    }

    let closed =
        super::Workers::start(1).engine(site.options()).read_graph_on_workers(site.path("link"), &options);
    let notes = site.take_notes();
    assert!(
        closed.is_ok_and(|it| it.is_none()) && notes[0].contains("node 1 (") && notes[0].contains("--allow"),
        "{notes:?}"
    );
}

#[test]
fn parameters_are_looked_up_on_the_workers_and_the_client_reads_the_graph_only_if_it_must() {
    let site = Site::start(3);
    write_tangle(&site.path("tangle"));
    let (mut alone, mut cluster) = (Engine::new(), site.engine());
    alone.read_graph(site.path("tangle"), &ReadOptions::default()).unwrap();
    cluster.read_graph_on_workers(site.path("tangle"), &ReadOptions::default()).unwrap().unwrap();
    site.take_notes();
    let mut both = |source: i64, program: Program, table: &str| {
        let [expected, found] = [&mut alone, &mut cluster].map(|engine| {
            engine.set("source", source);
            let rows = engine.run(program.clone()).and_then(|_| engine.table(table));
            rows.map(|table| lines(&table)).map_err(|error| error.to_string())
        });
        assert_eq!(found, expected);
        found
    };
    assert!(both(1, algorithms::BFS.into(), "Depth").unwrap().len() > 9);
    assert!(both(99, algorithms::BFS.into(), "Depth").unwrap_err().contains("no vertex `99`"));
    assert_eq!(site.take_notes(), [""; 0]);

    let count = "Edge(int a, int b) multiset. Rows(long rows). Rows($sum(1L)) :- Edge(_, _).";
    assert_eq!(both(1, count.into(), "Rows").unwrap(), ["168"]);
    assert_eq!(site.take_notes(), ["the client reads the graph too: the program reads its repeated rows"]);
}

#[test]
fn tables_are_read_by_the_workers_unless_their_repeats_must_be_held_aside() {
    let site = Site::start(3);
    write_tangle(&site.path("tangle"));
    let run = |mut engine: Engine, declaration: &str, repeats: Option<Repeats>| {
        let rules = format!("{declaration}. Sum(long b, long sum). Sum(b, $sum(a)) :- T(b, a).");
        let input = repeats.into_iter().fold(Input::from(site.path("tangle")), Input::with_repeats);
        let outcome = engine.run(Program::from(rules).with_input("T", input).keeping(["Sum"]));
        let rows =
            outcome.and_then(|_| engine.table("Sum")).map(|it| lines(&it)).map_err(|it| it.to_string());
        (rows, site.take_notes())
    };
    let alone = || Engine::with_options(site.options()).unwrap();
    let set = "T(int target, long source)";
    for (declaration, repeats) in
        [(set, Some(Repeats::Merge)), (set, Some(Repeats::Sum)), ("T(long a, long b) multiset", None)]
    {
        let found = run(site.engine(), declaration, repeats);
        assert!(found.0.as_ref().unwrap().len() > 9);
        assert_eq!(found, run(alone(), declaration, repeats));
    }
    let (refusal, notes) = run(site.engine(), set, None);
    assert!(notes[0].starts_with("the client reads") && notes[0].contains("repeated rows"), "{notes:?}");
    assert_eq!(refusal.unwrap_err(), run(alone(), set, None).0.unwrap_err());
}

#[test]
fn a_graph_is_loaded_again_on_other_workers_unless_it_has_changed() {
    let mut site = Site::start(3);
    write_tangle(&site.path("tangle"));
    let mut engine = site.workers.engine(Options::default().with_checkpoint(site.path("checkpoints")));
    engine.read_graph_on_workers(site.path("tangle"), &ReadOptions::default()).unwrap().unwrap();
    let mut components =
        || engine.run(algorithms::COMPONENTS).and_then(|_| engine.table("Component")).map(|it| lines(&it));
    let before = components().unwrap();
    site.workers.processes.pop();
    assert_eq!(components().unwrap(), before);

    // The file keeps its size.
    let swapped =
        Vec::from_iter(ends(&tangle(0)).into_iter().zip(["target", "source"]).map(|(it, name)| (name, it.1)));
    write_parquet(&site.path("tangle/0.parquet"), &swapped);
    site.workers.processes.pop();
    assert!(components().unwrap_err().message().contains("changed"));
}
