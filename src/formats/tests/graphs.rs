use super::{Folder, assert_refused, edges, read};
use crate::formats::{DecimalMark, Graph, ReadOptions, Repeats};
use crate::monitor::Monitor;

fn plain(name: &str, text: impl AsRef<[u8]>) -> crate::Result<Graph> {
    read(name, text, &ReadOptions::default())
}

#[test]
fn files_as_people_save_them_give_one_graph() {
    let utf16: Vec<u8> = "\u{feff}from\tto\tcost\r\n1\t2\t0.5\r\n2\t30\t4\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let spellings = [
        "1 2 0.5\n2 30 4",
        "1 2 0,5\r2 30 4\r",
        "  1   2\t.5 \r\n\r\n% later\n  2  30   4e0\n",
        "1 2 0.5 1700000000\n2 30 4 1700000001\n",
        "1, 2, 0.5,\n,,,\n2, 30, 4,\n",
        "\t1\t2\t0.5\n\t2\t30\t4\n",
        "\u{feff}Source;Target;Weight\n1;2;0,5\n2;30;4\n",
        "sep=|\nsrc_id|dst_id|w\n1|2|0.5\n2|30|4\n",
        "Calls in March,,\nExported,2024,\n,,\nsource,target,weight\n1,2,0.5\n2,30,4\n",
        "Calls in March,,\n,,\n1,2,0.5\n2,30,4\n",
        "Calls in March\na,b,minutes\n1,2,0.5\n2,30,4\n",
        ",note,WEIGHT,to,from\n0,\"late,\nshort\",0.5,2,1\n1,5\" disk,4,30,2\n",
        "\"source\",\"target\",\"weight\"\n\"1\",\"2\",\"0.5\"\n\"\",\"\",\"\"\n\"2\", \"30\" ,\"4\"\n",
    ];
    for text in spellings.iter().map(|text| text.as_bytes()).chain([&utf16[..]]) {
        let graph = plain("edges.txt", text).unwrap_or_else(|error| panic!("{error}"));
        assert_eq!(edges(&graph), "1>2:0.5 2>30:4.0", "{}", String::from_utf8_lossy(text));
    }
}

#[test]
fn ids_are_labels() {
    for (text, expected) in [
        ("7 007\n007 +7\n", "007>+7 7>007"),
        ("9007199254740993 -9223372036854775808\n", "9007199254740993>-9223372036854775808"),
        ("12345678 123456789012345\n1234567890123456 0\n", "1234567890123456>0 12345678>123456789012345"),
        ("source,target\n#rust,C#\n\" a \",New York\n", " a >New York #rust>C#"),
        ("ann bob\nbob cy\n", "ann>bob bob>cy"),
        ("hub 1\n2 3\n4 hub\n", "2>3 4>hub hub>1"),
        ("1;2;1\u{a0}250,5\n", "1>2:1250.5"),
        ("1 2 9007199254740993\n", "1>2:9007199254740993"),
    ] {
        assert_eq!(edges(&plain("edges.txt", text).unwrap()), expected);
    }
}

#[test]
fn formats_with_numbered_vertices() {
    let banner = "%%MatrixMarket matrix coordinate";
    for (name, text, expected) in [
        ("a", format!("{banner} pattern general\n% c\n4 4 2\n1 2\n3 1\n"), "1>2 3>1"),
        ("a.mtx", format!("{banner} real symmetric\n4 4 2\n2 1 1.5\n3 3 2\n"), "1>2:1.5 2>1:1.5 3>3:2.0"),
        ("a.mtx", format!("{banner} integer skew-symmetric\n4 4 1\n2 1 5\n"), "1>2:-5 2>1:5"),
        ("a", "c roads\np sp 4 2\na 1 2 0\nc bridge\na 2 1 7\n".into(), "1>2:0 2>1:7"),
        ("a.graph", "% mesh\n4 1 11\n9 3 5\n9\n9 1 5\n9\n".into(), "1>3:5 3>1:5"),
        ("a.graph", "4 1\n3\n\n1\n".into(), "1>3 3>1"),
    ] {
        let graph = plain(name, text).unwrap();
        assert_eq!((graph.info().vertices, edges(&graph).as_str()), (4, expected));
    }
}

#[test]
fn what_is_wrong_or_unclear_is_refused_with_its_line() {
    let matrix = |rest: &str| format!("%%MatrixMarket matrix coordinate pattern general\n{rest}");
    let cases: [(&str, &str, &[&str]); _] = [
        ("a", "1 2\n\n3", &["a:3", "1 field"]),
        ("a", "1 2\r2 3\r3 4 5\r", &["a:3", "3 fields"]),
        ("a", "1,2,5\n2,3,\n3,4,1\n", &["a:2", "empty"]),
        ("a", "1 2 NaN\n2 3 1\n", &["a:1", "NaN"]),
        ("a", "1 2 1e999\n", &["a:1", "too large"]),
        ("a", "from,to\n1,\n", &["a:2", "`to`", "empty"]),
        ("a", "ann,bob\ncy,dee\n", &["a:1", "--header", "--no-header"]),
        ("a", "a,b,c,d\n1,2,3,4\n", &["a:1", "--columns"]),
        ("a", "from,to,cost,length\n1,2,3,4\n", &["`cost`", "`length`", "--columns"]),
        ("a", "1\t2\t1,234\n", &["a:1", "--decimal"]),
        ("a", "1 2 20\n2 3 1.500\n", &["a:2", "--decimal"]),
        ("a", "1;2;1.234\n", &["a:1", "--decimal"]),
        ("a", "1;2;1,5\n2;3;2.5\n", &["a:2", "--decimal"]),
        ("a", "from,to\n1,2\nfrom,to\n2,3\n", &["a:3", "header"]),
        ("a", "from,to\n1,\"2\n3,4\n", &["a:2", "quote"]),
        ("a", "1 2\n2 3\0\0", &["a:2", "not text"]),
        ("a", "% bip unweighted\n1 1\n", &["bipartite"]),
        ("a", &matrix("3 3 1000000000000\n1 2\n"), &["a:2", "1000000000000"]),
        ("a", &matrix("3 3 1\n1 2\n% more\n2 3\n"), &["a:5", "more edges"]),
        ("a", &matrix("3 3 2\n1 2\n"), &["a:2", "has 1"]),
        ("a", &matrix("3 3 1\n1 4\n"), &["a:3", "1 to 3"]),
        ("a", &matrix("3 5 1\n1 2\n"), &["a:2", "square"]),
        ("a.graph", "3 1\n2\n3\n\n", &["both its ends"]),
        ("a.graph", "2 1\n2\n1\n1\n", &["a.graph:4"]),
    ];
    cases.into_iter().for_each(|(name, text, mentions)| assert_refused(plain(name, text), mentions));
    assert_refused(plain("a", b"from,to\nZ\xfcrich,Bern\n"), &["a:2", "UTF-8"]);
}

#[test]
fn options_settle_what_is_unclear() {
    let unset = ReadOptions::default;
    let columns =
        |names: &str| ReadOptions { columns: Some(names.split(',').map(String::from).collect()), ..unset() };
    for (text, options, expected) in [
        ("ann,bob\ncy,dee\n", ReadOptions { header: Some(true), ..unset() }, "cy>dee"),
        ("from,to\ncy,dee\n", ReadOptions { header: Some(false), ..unset() }, "cy>dee from>to"),
        ("a,b,c,d\n1,2,3,4\n", columns("D,a,3"), "4>1:3"),
        ("1 2 {}\n2 3 {'a': 1}\n", columns("2,1"), "2>1 3>2"),
        ("1\t2\t1,234\n", ReadOptions { decimal: Some(DecimalMark::Point), ..unset() }, "1>2:1234"),
        ("1\t2\t1,234\n", ReadOptions { decimal: Some(DecimalMark::Comma), ..unset() }, "1>2:1.234"),
        (
            "(0,1) (0,2)\n(0,2) (0,1)\n",
            ReadOptions { separator: Some(' '), ..unset() },
            "(0,1)>(0,2) (0,2)>(0,1)",
        ),
        ("1 2\n3 3\n", ReadOptions { undirected: true, ..unset() }, "1>2 2>1 3>3"),
    ] {
        assert_eq!(edges(&read("a", text, &options).unwrap()), expected);
    }
}

#[test]
fn repeats_are_remembered_until_the_user_decides() {
    let (folder, monitor, payments) = (Folder::new(), Monitor::default(), "1 2 5\n1 2 5\n1 2 10\n");
    let with = |repeats| ReadOptions { repeats: Some(repeats), ..ReadOptions::default() };
    plain("a", payments).unwrap().write(folder.path("a.csr"), &monitor).unwrap();
    let stored = Graph::open(folder.path("a.csr")).unwrap();
    assert_eq!(
        (edges(&stored).as_str(), stored.had_repeats(), stored.info().edges),
        ("1>2:10 1>2:5", true, 1)
    );
    assert!(!Graph::read(folder.path("a.csr"), &with(Repeats::Merge), &monitor).unwrap().had_repeats());
    assert_eq!(edges(&Graph::read(folder.path("a.csr"), &with(Repeats::Sum), &monitor).unwrap()), "1>2:20");
    let undirected = ReadOptions { undirected: true, ..ReadOptions::default() };
    assert!(Graph::read(folder.path("a.csr"), &undirected, &monitor).unwrap().had_repeats());

    let summed = read("a", payments, &with(Repeats::Sum)).unwrap();
    assert_eq!((edges(&summed).as_str(), summed.had_repeats()), ("1>2:20", false));
    assert_eq!(edges(&read("a", "1 2\n1 2\n2 3\n", &with(Repeats::Sum)).unwrap()), "1>2:2 2>3:1");
    assert_refused(read("a", "1 2 9223372036854775807\n1 2 1\n", &with(Repeats::Sum)), &["overflow"]);
}

#[test]
fn every_written_format_reads_back() {
    let (folder, monitor) = (Folder::new(), Monitor::default());
    let labelled = ["csr", "tsv", "csv.gz", "txt.zst", "parquet"];
    let labelled = &labelled[..if cfg!(feature = "parquet") { 5 } else { 4 }];
    let inputs: [(&str, &[&str]); _] = [
        ("from,to,w\n\"#a, \"\"b\"\"\",\" c\n\",0.1\n%d,%d,-1e300\n", labelled),
        ("% sym\n-5 70000000000 0.100000001490116119384765625\n", labelled),
        ("", labelled),
        ("# Undirected graph\n1 2 3\n2 3 400\n", &["mtx", "gr", "graph.gz"]),
        ("1 2\n2 2\n3 1\n", &["mtx", "e"]),
        ("from\tto\na,b\tc,d\nc,d\te;f\n", &["e"]),
    ];
    for (text, endings) in inputs {
        let graph = plain("a", text).unwrap();
        for ending in endings {
            let path = folder.path(&format!("b.{ending}"));
            graph.write(&path, &monitor).unwrap();
            let again = Graph::open(&path).unwrap();
            assert_eq!(edges(&again), edges(&graph), "{ending}");
            // Text calls every weight `weight`.
            let [own, read] = [&graph, &again].map(|it| crate::GraphInfo { weight_name: None, ..it.info() });
            assert!(own == read || *ending == "gr", "{ending}");
        }
    }
}

#[test]
fn a_vertex_list_keeps_isolated_vertices() {
    let folder = Folder::new();
    for (list, written) in [
        ("1\n2\n9\n", "1\n2\n9\n"),
        ("Name,Id\nann,1\nbob,9\n", "id\tName\n1\tann\n2\t\n9\tbob\n"),
        ("1 ann\n2 bob\n9 cy\n", "id\tcolumn2\n1\tann\n2\tbob\n9\tcy\n"),
    ] {
        let options = ReadOptions { vertices: Some(folder.file("a.v", list)), ..ReadOptions::default() };
        let graph = read("a.e", "1 2\n", &options).unwrap();
        graph.write(folder.path("b.v"), &Monitor::default()).unwrap();
        assert_eq!(std::fs::read_to_string(folder.path("b.v")).unwrap(), written);
    }
}

#[test]
fn rows_and_lines_survive_the_cuts_between_chunks() {
    let note = "x".repeat(300);
    let rows: String =
        (0..2500).map(|row| format!("{row},{},\"{note}\r\n\"\"{row}\"\r\n", row + 1)).collect();
    assert_eq!(plain("a", format!("from,to,note\r\n{rows}")).unwrap().info().edges, 2500);
    assert_refused(plain("a", format!("from,to,note\r\n{rows}7\r\n")), &["a:5002"]);
    let late_name = plain("a", format!("from,to,note\n{rows}x,0,\n")).unwrap().info();
    assert_eq!((late_name.vertices, late_name.id_type), (2502, crate::Type::String));
}

#[test]
fn a_cut_compressed_file_is_refused() {
    let folder = Folder::new();
    for name in ["a.tsv.gz", "a.tsv.zst"] {
        plain("a", "1 2\n2 3\n").unwrap().write(folder.path(name), &Monitor::default()).unwrap();
        let bytes = std::fs::read(folder.path(name)).unwrap();
        assert_refused(plain(name, &bytes[..bytes.len() - 3]), &[name]);
    }
}
