//! Files that version 1 wrote, which every later release must read. Never write them again.

use std::path::{Path, PathBuf};

use super::{Folder, assert_refused, edges};
use crate::formats::{Graph, GraphInfo, ReadOptions, Repeats};
use crate::monitor::Monitor;
use crate::storage::graph::WeightKind;
use crate::storage::{Side, Type, Value};

fn frozen(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/frozen").join(name)
}

/// Each entry of the rows, as a row, a column and a weight.
fn entries(side: &Side, ty: &Type) -> Vec<(usize, usize, Value)> {
    let csr = side.csr.get().unwrap();
    let weights = side.weights.get().unwrap().column(0..csr.neighbors.len(), ty);
    let row = |row| csr.rows.range(row).map(move |at| (row, at));
    (0..csr.rows.len())
        .flat_map(row)
        .map(|(row, at)| (row, csr.neighbors[at] as usize, weights.value(at)))
        .collect()
}

fn tiled_entries(side: &Side, ty: &Type) -> Option<Vec<(usize, usize, Value)>> {
    let (tiles, weights) = (side.tiles.get().unwrap().as_ref()?, side.tile_weights.get().unwrap().as_ref()?);
    let mut found = Vec::new();
    for (rows, band) in &tiles.bands {
        for (tile, _, groups) in tiles.by_tile(band.clone()) {
            for records in groups {
                let weights = weights.column(records.entries(), ty);
                found.extend(records.columns.iter().enumerate().map(|(at, &column)| {
                    let row = rows.start + usize::from(records.rows[at / records.width]);
                    (row, tile * crate::storage::graph::Tiles::SIDE + usize::from(column), weights.value(at))
                }));
            }
        }
    }
    found.sort();
    Some(found)
}

/// Reads every section, checks those that repeat the outgoing rows, and tells whether there are tiles.
fn read_whole(graph: &Graph) -> bool {
    let matrix = graph.matrix();
    let ty = &if matrix.facts.whole_weights { Type::Long } else { Type::Double };
    let mut reversed: Vec<_> =
        entries(&matrix.outgoing, ty).into_iter().map(|(a, b, weight)| (b, a, weight)).collect();
    reversed.sort();
    assert_eq!(entries(&matrix.incoming, ty), reversed);
    for side in [&matrix.outgoing, &matrix.incoming] {
        let first = |row| side.csr.get().unwrap().row(row).first().map_or(u32::MAX, |&first| first);
        assert!(side.first_neighbors.get().unwrap().iter().copied().eq((0..matrix.vertices()).map(first)));
    }
    assert!(matrix.ids.ascending().iter().map(|&code| matrix.ids.ids().value(code as usize)).is_sorted());
    tiled_entries(&matrix.incoming, ty).inspect(|tiled| assert_eq!(*tiled, reversed)).is_some()
}

#[test]
fn each_type_of_id_and_weight_opens() {
    use WeightKind::*;
    let cases = [
        ("unit", Unit, true, "-7>1 1>-7 1>1 1>9007199254740993 9007199254740993>1"),
        ("u8", U8, true, "1>é:255 a b>1:0 é>a b:7"),
        ("u16", U16, true, "1>2:256 1>2:65535 2>3:1"),
        ("i32", I32, true, "1>2:-2147483648 2>1:2147483647 3>1:0"),
        ("i64", I64, true, "1>2:9007199254740993 2>3:-1"),
        ("f32", F32, true, "1>2:0.5 1>x:-1.25 2>1:0.5 x>1:-1.25"),
        ("f64", F64, true, "1>2:0.1 2>3:1e300"),
        ("wide-offsets", U8, false, "1>2:3 1>x:4 x>2:5"),
        ("empty", Unit, false, ""),
    ];
    for (name, kind, has_tiles, expected) in cases {
        let graph = Graph::open(frozen(&format!("{name}.csr"))).unwrap();
        assert_eq!((edges(&graph).as_str(), read_whole(&graph)), (expected, has_tiles), "{name}");
        assert!(graph.matrix().outgoing.weights.get().unwrap().kind() == kind, "{name}");
    }
}

#[test]
fn the_header_keeps_its_meaning() {
    let [plain, parallel] = ["unit.csr", "u16.csr"].map(|name| Graph::open(frozen(name)).unwrap());
    let expected = GraphInfo {
        vertices: 4,
        edges: 3,
        directed: false,
        bipartite: false,
        weight_name: None,
        edge_properties: Vec::new(),
        vertex_properties: Vec::new(),
        weighted: false,
        self_loops: 1,
        parallel_edges: false,
        symmetric: true,
        max_degree: 3,
        weight_range: (1.0, 1.0),
        id_type: Type::Long,
        repeats: 0,
    };
    assert_eq!((plain.info(), plain.had_repeats()), (expected, false));
    let expected = GraphInfo {
        vertices: 3,
        edges: 2,
        directed: true,
        bipartite: false,
        weight_name: None,
        edge_properties: Vec::new(),
        vertex_properties: Vec::new(),
        weighted: true,
        self_loops: 0,
        parallel_edges: true,
        symmetric: false,
        max_degree: 2,
        weight_range: (1.0, 65535.0),
        id_type: Type::Long,
        repeats: 1,
    };
    assert_eq!((parallel.info(), parallel.had_repeats()), (expected, true));
}

#[test]
fn repeats_open_with_their_counts_or_without() {
    let (folder, monitor) = (Folder::new(), Monitor::default());
    let counted = Graph::open(frozen("repeats.csr")).unwrap();
    counted.write(folder.path("rows.e"), &monitor).unwrap();
    let rows = std::fs::read_to_string(folder.path("rows.e")).unwrap().replace(['\t', ' '], "-");
    assert_eq!(rows, "1-2-5\n1-2-5\n1-2-5\n1-2-7\n2-3-1\n2-3-1\n3-3-4\n3-3-4\n");
    read_whole(&counted);

    let read =
        |repeats| Graph::read(frozen("u16.csr"), &ReadOptions { repeats, ..Default::default() }, &monitor);
    assert_refused(read(Some(Repeats::Sum)), &["repeated rows", "original"]);
    assert_refused(read(None).unwrap().write(folder.path("lost.tsv"), &monitor), &["--repeats merge"]);
    read(Some(Repeats::Merge)).unwrap().write(folder.path("merged.tsv"), &monitor).unwrap();
}

/// Two bands and two tiles, with records of every width.
#[test]
fn a_graph_of_several_tiles_opens() {
    let folder = Folder::new();
    let bytes = zstd::decode_all(std::fs::File::open(frozen("tiles.csr.zst")).unwrap()).unwrap();
    let graph = Graph::open(folder.file("tiles.csr", bytes)).unwrap();
    let row = |length: u32| {
        let sources = (0..length).map(|at| at * 1000).chain([65_536 + length]);
        sources.map(move |source| format!("{source}>{}:{length}", length * 1639))
    };
    let mut expected: Vec<String> = (1..=40).flat_map(row).collect();
    expected.sort();
    assert!(read_whole(&graph) && edges(&graph) == expected.join(" "));
    assert_eq!(graph.info().vertices, 65_600);
}

#[test]
#[cfg(feature = "parquet")]
fn the_store_opens() {
    let folder = frozen("store");
    let read = |name| {
        let file = crate::formats::Store(&folder).open(name).unwrap().unwrap();
        let rows = file.read(&Vec::from_iter(0..file.names.len()), &Default::default()).unwrap();
        let names = file.names;
        (names.join(" "), rows.types(), Vec::from_iter((0..rows.rows).flat_map(|row| rows.row(row))))
    };
    let types = vec![Type::Long, Type::Double, Type::String, Type::Bool, Type::Bytes];
    let values = vec![i64::MIN.into(), 0.1.into(), "é\n".into(), true.into(), Value::Bytes([0, 255].into())];
    assert_eq!(read("Types"), ("whole real words truth bytes".into(), types, values));
    assert_eq!(
        read("ann:trips:Bag_1-x"),
        ("n".into(), vec![Type::Long], vec![2i64.into(), 2i64.into(), 1i64.into()])
    );
    assert_eq!(read("../a b.é%"), ("s".into(), vec![Type::String], vec![]));
}
