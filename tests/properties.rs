//! The properties of graphs, from the command and from the library.
#![cfg(all(feature = "cli", feature = "parquet"))]

use graphq::collections::{edges_with, vertices_with};
use graphq::{Engine, Graph, Monitor, NamedColumns, ReadOptions, Series, Type};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::common::folder::Folder;

const PAYMENTS: &str = "source,target,amount,at,device,km\n\
    ann,bob,12.5,2024-03-01 09:00:00,d1,3\n\
    ann,bob,12.5,2024-03-01 09:00:00,d1,3\n\
    ann,bob,7.25,2024-03-02 10:30:00,,1\n\
    bob,cy,19.0,2024-03-03 08:15:00,007,4\n\
    ann,cy,2.0,2024-03-04 08:15:00,d2,9\n";

fn payments() -> Folder {
    Folder::new()
        .with("pay.csv", PAYMENTS)
        .with("people.csv", "id,country,age\nann,NZ,30\nbob,PE,\ndee,NZ,4\n")
}

/// The rows that a program prints, sorted, with spaces between fields.
fn rows(folder: &Folder, program: &str, arguments: &str) -> Vec<String> {
    let name = if program.contains("scan(") { "program.myl" } else { "program.dl" };
    std::fs::write(folder.0.path().join(name), program).unwrap();
    let output = folder.output(&format!("run {name} {arguments}"));
    let mut rows = Vec::from_iter(output.lines().skip(1).map(|row| row.replace('\t', " ")));
    rows.sort();
    rows
}

fn spelled(table: &NamedColumns) -> Vec<String> {
    let column = |(name, values): (&String, &Series)| {
        format!(
            "{} {name}: {}",
            values.ty(),
            Vec::from_iter(values.values().map(|it| it.to_string())).join(" ")
        )
    };
    table.names.iter().zip(&table.columns).map(column).collect()
}

fn tables(folder: &Folder, name: &str) -> [Vec<String>; 2] {
    let graph = Graph::open(folder.0.path().join(name)).unwrap();
    [graph.edges(&Monitor::default()).unwrap(), graph.vertices().unwrap()].map(|table| spelled(&table))
}

#[test]
fn every_row_and_column_survives_conversion() {
    let folder = payments();
    let [expected, _] = tables(&folder, "pay.csv");
    assert_eq!(expected[2], "double weight: 12.5 12.5 7.25 2.0 19.0");
    assert_eq!(expected[4..], ["String? device: d1 d1 null d2 007", "long km: 3 3 1 9 4"]);
    assert!(expected[3].starts_with("timestamp at: 2024-03-01"));
    for name in ["a.csr", "a.csv", "a.tsv.gz", "a.txt", "a.parquet", "a.arrow"] {
        folder.output(&format!("convert pay.csv {name}"));
        assert_eq!(tables(&folder, name)[0], expected, "{name}");
    }
    folder.output("convert a.csr b.csr --vertices people.csv");
    let vertices =
        ["String id: ann bob cy dee", "String? country: NZ PE null NZ", "long? age: 30 null null 4"];
    assert_eq!(tables(&folder, "b.csr"), [expected, vertices.map(String::from).into()]);
    folder.output("convert b.csr b.v");
    folder.output("convert a.parquet c.csr --vertices b.v");
    assert_eq!(tables(&folder, "c.csr"), tables(&folder, "b.csr"));
}

#[test]
fn an_undirected_edge_is_listed_once_and_read_both_ways() {
    let folder = Folder::new().with("a.csv", "source,target,type\nb,a,road\nc,c,rail\n");
    folder.output("convert a.csv b.csv --undirected");
    assert_eq!(
        folder.read("b.csv"),
        b"source,target,type_2,type\na,b,road,undirected\nc,c,rail,undirected\n"
    );
    let program = "Edge(vertex a, vertex b, String type). ?- Edge(a, b, t).";
    assert_eq!(rows(&folder, program, "a.csv --undirected"), ["a b road", "b a road", "c c rail"]);
}

#[test]
fn programs_read_what_they_name_from_any_file_and_on_a_cluster() {
    let folder = payments();
    folder.output("convert pay.csv pay.csr --vertices people.csv");
    let totals =
        "Edge(vertex a, vertex b, timestamp at, decimal amount) multiset. Node(vertex id, String? country).
        Total(String country, decimal total). Total(c, $sum(x)) :- Edge(a, _, _, x), Node(a, c).";
    let myrial = "E = scan(Edge); N = scan(Node);
        T = [from E, N where E.src = N.id emit N.country, sum(E.km)]; dump(T);";
    let cluster = if cfg!(feature = "cluster") { "pay.csr --nodes 2" } else { "pay.csr" };
    for graph in ["pay.csv --vertices people.csv", "pay.csr", "pay.csr --no-specialize", cluster] {
        assert_eq!(rows(&folder, totals, graph), ["NZ 34.25", "PE 19.00"], "{graph}");
        assert_eq!(rows(&folder, myrial, graph), ["NZ 16", "PE 4"], "{graph}");
    }
    let unnamed =
        "Edge(vertex a, vertex b, double w, int KM). Far(double w). Far(w) :- Edge(_, _, w, k), k > 3.";
    assert_eq!(rows(&folder, unnamed, "pay.csr"), ["19.0", "2.0"]);
}

#[test]
fn a_column_that_does_not_fit_its_property_is_refused() {
    for (columns, words) in [
        ("timestamp when", &["no property `when`", "amount", "device"][..]),
        ("double w, long miles", &["no property `miles`"][..]),
        ("String device", &["from ann to bob has no `device`", "String?"][..]),
        ("long at", &["property `at`", "timestamp"][..]),
    ] {
        let atom = format!("Edge(a, b, {})", ["x", "y"][..columns.split(',').count()].join(", "));
        let folder = payments().with("a.dl", format!("Edge(vertex a, vertex b, {columns}). ?- {atom}."));
        folder.refuses("run a.dl pay.csv", 1, words);
    }
}

#[test]
fn equal_rows_are_counted_only_once_the_user_has_chosen() {
    let sum = "Sum(long km). Sum($sum(k)) :- Edge(_, _, k).";
    let [set, bag] = ["", " multiset"].map(|kind| format!("Edge(vertex a, vertex b, long km){kind}. {sum}"));
    let folder = payments().with("set.dl", &set);
    folder.refuses("run set.dl pay.csv", 1, &["repeated rows", "multiset"]);
    assert_eq!(rows(&folder, &bag, "pay.csv"), ["20"]);
    folder.output("convert pay.csv pay.csr");
    for (program, graph) in [(&set, "pay.csv"), (&bag, "pay.csv"), (&bag, "pay.csr")] {
        assert_eq!(rows(&folder, program, &format!("{graph} --repeats merge")), ["17"]);
    }
    folder.output("convert pay.csr merged.csv --repeats merge");
    assert_eq!(tables(&folder, "merged.csv")[0][5], "long km: 3 1 9 4");
    let folder = folder.with("a.csv", "source,target,weight,kind,day\na,b,1,x,1\na,b,2,x,2\nb,c,4,y,1\n");
    assert_eq!(
        folder.output("convert a.csv - --repeats sum"),
        "source\ttarget\tweight\tkind\na\tb\t3\tx\nb\tc\t4\ty\n"
    );
}

#[test]
fn the_weight_is_chosen_when_a_program_runs() {
    let folder = payments();
    folder.output("convert pay.csv pay.csr");
    folder.output("convert pay.csv pay.parquet");
    for graph in ["pay.csv", "pay.csr", "pay.parquet"] {
        let run = format!("run sssp {graph} --param source=ann --sort vertex");
        assert_eq!(folder.output(&run), "vertex\tdistance\nann\t0.0\nbob\t7.25\ncy\t2.0\n");
        assert_eq!(
            folder.output(&format!("{run} --weight km")),
            "vertex\tdistance\nann\t0.0\nbob\t1.0\ncy\t5.0\n"
        );
        folder.refuses(&format!("{run} --weight miles"), 1, &["`miles`", "km"]);
        folder.refuses(&format!("{run} --weight device"), 1, &["`device`"]);
    }
    let both = "Edge(vertex a, vertex b, long weight, double amount). ?- Edge(\"bob\", b, w, x).";
    assert_eq!(rows(&folder, both, "pay.csr --weight km"), ["bob cy 4 19.0"]);
    folder.refuses("info roads.txt --weight 3 --columns 1,2,1", 1, &["different weights"]);
}

#[test]
fn two_kinds_of_vertex_stay_apart() {
    let folder = Folder::new()
        .with("out.bip", "% bip unweighted\n1 1\n1 2\n2 1\n")
        .with("a.mtx", "%%MatrixMarket matrix coordinate pattern general\n2 3 3\n1 1\n1 2\n2 1\n")
        .with("both.csv", "id,name\n1,x\n");
    let depths = "vertex\tdepth\nleft:1\t2\nleft:2\t0\nright:1\t1\nright:2\t3\n";
    for (name, flags) in [("out.bip", "--bipartite"), ("a.mtx", "--bipartite --undirected")] {
        folder.refuses(&format!("info {name}"), 1, &["--bipartite"]);
        folder.output(&format!("convert {name} a.csr {flags}"));
        assert_eq!(folder.output("run bfs a.csr --bipartite --param source=left:2 --sort vertex"), depths);
    }
    let sides = ["String id: left:1 left:2 right:1 right:2 right:3", "long bipartite: 0 0 1 1 1"];
    assert_eq!(tables(&folder, "a.csr")[1], sides);
    folder.refuses("info out.bip --bipartite --vertices both.csv", 1, &["both sides", "left:1"]);
}

#[test]
fn attributes_become_properties_in_each_format() {
    let graphml = r#"<graphml><key id="k" for="edge" attr.name="kind" attr.type="string"><default>7</default></key>
        <key id="n" for="edge" attr.name="lanes" attr.type="int"/><key id="b" for="node" attr.name="big" attr.type="boolean"/>
        <graph edgedefault="directed"><node id="a"><data key="b">1</data></node><node id="b"/>
        <edge source="a" target="b"><data key="k">8</data><data key="n">2</data></edge><edge source="b" target="a"/></graph></graphml>"#;
    let gexf = r#"<gexf><graph defaultedgetype="directed"><attributes class="edge"><attribute id="0" title="kind" type="string"/>
        <attribute id="1" title="lanes" type="integer"/></attributes><attributes class="node"><attribute id="0" title="big" type="boolean"/></attributes>
        <nodes><node id="a" label="a"><attvalues><attvalue for="0" value="true"/></attvalues></node><node id="b" label="b"/></nodes><edges>
        <edge source="a" target="b"><attvalues><attvalue for="0" value="8"/><attvalue for="1" value="2"/></attvalues></edge>
        <edge source="b" target="a"><attvalues><attvalue for="0" value="7"/></attvalues></edge></edges></graph></gexf>"#;
    let gml = r#"graph [ directed 1 node [ id 0 label "a" big true ] node [ id 1 label "b" ]
        edge [ source 0 target 1 kind "8" lanes 2 ] edge [ source 1 target 0 kind "7" ] ]"#;
    let json = r#"{"directed": true, "nodes": [{"id": "a", "big": true}, {"id": "b", "big": null}], "links": [
        {"source": "a", "target": "b", "kind": "8", "lanes": 2}, {"source": "b", "target": "a", "kind": "7", "lanes": null}]}"#;
    let dot = "digraph { a [big=false]; edge [kind=7]; a -> b [kind=8, lanes=2]; b -> a; a [big=true] }";
    let pajek = "*Vertices 2\n1 \"a\" box big true\n2 \"b\"\n*Arcs\n1 2 kind 8 lanes 2\n2 1 kind 7\n";
    for (name, text, ty) in [
        ("a.graphml", graphml, "String"),
        ("a.gexf", gexf, "String"),
        ("a.gml", gml, "String"),
        ("a.json", json, "String"),
        ("a.dot", dot, "long"),
        ("a.net", pajek, "long"),
    ] {
        let [edges, vertices] = tables(&Folder::new().with(name, text), name);
        assert_eq!(edges[2..], [format!("{ty} kind: 8 7").as_str(), "long? lanes: 2 null"], "{name}");
        assert_eq!(vertices, ["String id: a b", "bool? big: true null"], "{name}");
    }
}

#[test]
fn no_other_column_fails_a_load() {
    let folder =
        Folder::new().with("a.csv", b"source,target,name,size,day\n1,2,Jos\xe9,1,01/02/2024\n2,3,x,big\n");
    let expected = ["bytes name: 4a6f73e9 78", "String size: 1 big", "String? day: 01/02/2024 null"];
    assert_eq!(tables(&folder, "a.csv")[0][2..], expected);
}

#[test]
fn late_rows_widen_a_type_and_a_budget_changes_no_byte() {
    let row = |at: u32| {
        let late = if at == 299_999 { "0.5,x" } else { "1,2" };
        format!("{},{},{late},{}\n", at % 1000, at % 777, if at < 290_000 { "" } else { "true" })
    };
    let folder = Folder::new()
        .with("a.csv", format!("source,target,p,q,r\n{}", String::from_iter((0..300_000).map(row))));
    folder.output("convert a.csv a.csr");
    folder.output("convert a.csv b.csr --memory 32M");
    assert!(folder.read("a.csr") == folder.read("b.csr"));
    let types = Graph::open(folder.0.path().join("b.csr")).unwrap().info().edge_properties;
    assert_eq!(
        Vec::from_iter(types.into_iter().map(|it| it.1)),
        [Type::Double, Type::String, Type::Bool.optional()]
    );
}

#[test]
fn earliest_arrival_is_one_search_over_the_stored_columns() {
    const STOPS: usize = 300;
    let random = &mut Xoshiro256PlusPlus::seed_from_u64(1);
    let mut trip = |from: usize| {
        let departs = random.random_range(0..600_u32);
        (
            from,
            (from + random.random_range(1..6_usize)) % STOPS,
            departs,
            departs + random.random_range(0..5_u32),
        )
    };
    let trips = Vec::from_iter((0..60 * STOPS).map(|at| trip(at % STOPS)));
    let mut earliest = vec![u32::MAX; STOPS];
    earliest[0] = 0;
    while let better =
        Vec::from_iter(trips.iter().filter(|it| earliest[it.0] <= it.2 && it.3 < earliest[it.1]))
        && !better.is_empty()
    {
        better.into_iter().for_each(|it| earliest[it.1] = earliest[it.1].min(it.3));
    }
    let time = |minutes: u32| format!("2024-03-01 {:02}:{:02}:00", minutes / 60, minutes % 60);
    let reached = earliest.iter().enumerate().filter(|(_, minutes)| **minutes != u32::MAX);
    let mut expected = Vec::from_iter(reached.map(|(stop, &minutes)| format!("{stop} {}", time(minutes))));
    expected.sort();
    assert!(expected.len() > 20);

    let lines = trips
        .iter()
        .map(|&(from, to, departs, arrives)| format!("{from},{to},{},{}\n", time(departs), time(arrives)));
    let folder =
        Folder::new().with("a.csv", format!("source,target,departs,arrives\n{}", String::from_iter(lines)));
    folder.output("convert a.csv a.csr");
    let program = "Edge(vertex source, vertex target, timestamp departs, timestamp arrives).
        Arrive(vertex stop, timestamp at).
        Arrive(s, $min(t)) :- s = $source, t = \"2024-03-01 00:00\".
        Arrive(t, $min(arrives)) :- Arrive(s, now), Edge(s, t, departs, arrives), departs >= now.";
    for flags in ["--no-specialize", "--stats stats.json"] {
        let found = rows(&folder, program, &format!("a.csr --param source=0 {flags}"));
        assert_eq!(Vec::from_iter(found.iter().map(|row| row.replace('T', " "))), expected);
    }
    let stats = String::from_utf8(folder.read("stats.json")).unwrap();
    assert!(stats.contains("\"propagate") && !stats.contains("semi-naive"), "{stats}");
}

const FROZEN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/frozen");
const FROZEN_EDGES: [&str; 14] = [
    "long source: 1 1 2",
    "long target: 2 2 3",
    "decimal(2) weight: 1.50 1.50 -0.25",
    "bool flag: true false true",
    "int small: 1 -2 3",
    "long? big: 1099511627776 0 null",
    "float half: 0.5 1.0 2.0",
    "double real: 0.1 0.2 0.3",
    "String? text: é  null",
    "bytes raw: 00ff  61",
    "date day: 2024-02-29 1969-12-31 2000-01-01",
    "timestamp(UTC) at: 1970-01-01T00:00:00Z 1970-01-01T00:00:00.000001Z 2023-11-14T22:13:20Z",
    "duration span: 00:00:00 00:00:01.5 24:00:00",
    "long[] path: [1, 2] [] [3]",
];
const FROZEN_VERTICES: [&str; 3] = [
    "long id: 1 2 3 4",
    "String? name: ann null cy dee",
    "timestamp? seen: 2024-01-01T10:00:00 null null 2024-01-02T11:30:00",
];

#[test]
fn frozen_files_open_with_all_their_properties() {
    let folder = Folder::new();
    let [edges, vertices] = tables(&folder, &format!("{FROZEN}/properties.csr"));
    assert_eq!(edges, FROZEN_EDGES);
    assert_eq!(vertices, FROZEN_VERTICES);
    let [edges, vertices] = tables(&folder, &format!("{FROZEN}/bipartite.csr"));
    assert_eq!(edges[2..], ["long weight: 5 3", "String day: Mon Tue"]);
    assert_eq!(vertices, ["String id: left:1 right:1 right:2", "long bipartite: 0 1 1"]);
    let info = Graph::open(format!("{FROZEN}/bipartite.csr")).unwrap().info();
    assert_eq!((info.bipartite, info.directed, info.weight_name.as_deref()), (true, false, Some("stars")));
}

#[test]
fn damage_gives_an_error_or_the_right_properties() {
    let (sound, folder) = (std::fs::read(format!("{FROZEN}/properties.csr")).unwrap(), Folder::new());
    let (path, mut refused) = (folder.0.path().join("a.csr"), 0);
    let read = || -> graphq::Result<_> {
        let graph = Graph::open(&path)?;
        Ok([spelled(&graph.edges(&Monitor::default())?), spelled(&graph.vertices()?)])
    };
    for at in (4096..sound.len()).step_by(5) {
        let mut flipped = sound.clone();
        flipped[at] ^= 1 << (at % 8);
        std::fs::write(&path, flipped).unwrap();
        match read() {
            Ok([edges, vertices]) => {
                assert!(edges == FROZEN_EDGES && vertices == FROZEN_VERTICES, "byte {at}")
            }
            Err(error) => refused += usize::from(error.message().contains("damaged")),
        }
    }
    assert!(refused > 200, "{refused}");
}

#[test]
fn tables_make_a_graph_that_queries_read() {
    let monitor = Monitor::default();
    let fees = Series::from(vec!["0.10", "0.25", "0.10"]).cast(&Type::Decimal(2)).unwrap();
    let notes = Series::from_present(&[true, false, true], vec!["x", "x"].into()).unwrap();
    let columns = [vec![1i64, 1, 1].into(), vec![2i64, 3, 2].into(), fees, vec![7i32, 8, 7].into(), notes];
    let edges =
        NamedColumns::from_iter(["source", "target", "weight", "hops", "note"].into_iter().zip(columns));
    let vertices =
        NamedColumns::from_iter([("id", Series::from(vec![3i64, 9])), ("score", vec![0.5, f64::NAN].into())]);
    let graph = Graph::from_tables(&edges, Some(&vertices), true, &monitor).unwrap();
    let listed = graph.edges(&monitor).unwrap();
    assert_eq!(spelled(&listed)[2..4], ["decimal(2) weight: 0.10 0.10 0.25", "int hops: 7 7 8"]);
    let again = graph.with_tables(&listed, Some(&graph.vertices().unwrap()), &monitor).unwrap();
    assert_eq!((again.info(), graph.info().weight_range), (graph.info(), (0.1, 0.25)));
    assert_eq!(graph.with_weight("hops", &monitor).unwrap().info().weight_range, (7.0, 8.0));
    let plain =
        Graph::from_frame(&edges, None, &ReadOptions::default().with_properties(["note"]), &monitor).unwrap();
    assert_eq!(plain.info().edge_properties, [("note".to_owned(), Type::String.optional())]);

    let mut engine = Engine::new();
    engine.bind_graph(graph);
    let found = engine.collect(edges_with::<i64, (i64, Option<String>)>(&["hops", "note"])).unwrap();
    let noted = (1, 2, (7, Some("x".to_owned())));
    assert_eq!(found, [noted.clone(), noted, (1, 3, (8, None))]);
    let scores = engine.collect(vertices_with::<i64, Option<f64>>(&["score"])).unwrap();
    assert_eq!(scores, [(1, None), (2, None), (3, Some(0.5)), (9, None)]);
}
