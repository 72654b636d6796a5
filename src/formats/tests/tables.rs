use std::path::Path;

use super::{Folder, assert_refused};
use crate::error::Result;
use crate::formats::{ReadOptions, TableReader, read_lines, write_table};
use crate::monitor::Monitor;
use crate::storage::{Batch, Column, Type, Value};

fn names(list: &str) -> Vec<String> {
    list.split_terminator(',').map(String::from).collect()
}

fn read_table(path: &Path, columns: &str, types: Option<&[Type]>) -> Result<Batch> {
    Ok(TableReader::new(&names(columns), types, &ReadOptions::default())
        .read(path, &Monitor::default())?
        .rows)
}

/// The rows, their fields joined by `|`.
fn read(file: &str, text: &str, columns: &str, types: Option<&[Type]>) -> Result<Vec<String>> {
    let table = TableReader::new(&names(columns), types, &ReadOptions::default())
        .read(&Folder::new().file(file, text), &Monitor::default())?;
    let field = |(value, ty): (Value, &Type)| value.typed(ty).to_string();
    let fields = |row| Vec::from_iter(table.rows.row(row).into_iter().zip(&table.types).map(field));
    Ok((0..table.rows.rows).map(|row| fields(row).join("|")).collect())
}

#[test]
fn columns_go_by_name_or_else_by_position() {
    for text in [
        "New York\t2.5\nNew York\t2.5\n",
        "Amount;note;CITY\n2,5;x;New York\n2,50;;New York\n",
        "town,paid\nNew York,2.5\nNew York,2.5\n",
        "New York,2.5,x\nNew York,2.5,y\n",
    ] {
        assert_eq!(
            read("a", text, "city,amount", Some(&[Type::String, Type::Double])).unwrap(),
            ["New York|2.5"; 2]
        );
    }
    let texts = Some(&[Type::String, Type::String][..]);
    assert_eq!(read("a", "x\ty\n1\tx\n3\t\"\"\n", "a,b", texts).unwrap(), ["x|y", "1|x", "3|"]);
    assert_eq!(read("a", "target,source\nx,y\n", "a,b", texts).unwrap(), ["y|x"]);
    assert_eq!(
        read("a.tsv", "Lind, Per\napple pie\n", "a", Some(&[Type::String])).unwrap(),
        ["Lind, Per", "apple pie"]
    );
    assert!(read("a", "", "a,b", texts).unwrap().is_empty());
    assert_refused(read("a", "name,town\nx,y\n", "name,city", texts), &["--header"]);
}

#[test]
fn a_field_must_fit_its_type() {
    let ints = Some(&[Type::Int, Type::Int][..]);
    assert_eq!(read("a", "+1\t3.0\n", "a,b", ints).unwrap(), ["1|3"]);
    assert_refused(read("a", "1\t2\n1\t2147483648\n", "a,b", ints), &["a:2", "int"]);
    assert_refused(read("a", "a,b\n1,2.5\n", "a,b", ints), &["a:2", "`b`", "2.5"]);
    assert_refused(read("a", "b,c\n1,2\n", "a,b", ints), &["a:1", "a, b"]);
}

#[test]
fn signed_codes_stay_text() {
    let rows = read("t.csv", "phone,code,label\n+4412345678,-007,+1\n", "", None).unwrap();
    assert_eq!(rows, ["+4412345678|-007|1.0"]);
}

#[test]
fn types_are_inferred_from_all_rows() {
    let rows = read("a.csv", "n,x,zip,name\n1,2,02134,7\n-3,2.5,10001,ann\n", "", None).unwrap();
    assert_eq!(rows, ["1|2.0|02134|7", "-3|2.5|10001|ann"]);
    assert_eq!(read("a.csv", "n,x\n1,2\n2,\n", "", None).unwrap(), ["1|2", "2|null"]);
}

#[test]
fn a_graph_format_fills_a_table_of_edges() {
    let text = "p sp 3 2\na 1 2 5\na 3 1 6\n";
    assert_eq!(
        read("a", text, "s,t,w", Some(&[Type::Int, Type::Long, Type::Float])).unwrap(),
        ["1|2|5.0", "3|1|6.0"]
    );
}

#[test]
fn a_graph_format_keeps_its_repeated_rows() {
    let text = "p sp 2 2\na 1 2 5\na 1 2 5\n";
    assert_eq!(read("a", text, "s,t", Some(&[Type::Int, Type::Int])).unwrap(), ["1|2"; 2]);
    assert_eq!(read("a", text, "", None).unwrap(), ["1|2|5"; 2]);
}

#[test]
fn a_hash_or_a_number_may_name_a_column() {
    assert_eq!(read("a", "#,name\n1,ann\n2,bob\n", "", None).unwrap(), ["1|ann", "2|bob"]);
    assert_eq!(read("a", "# notes,,\n#,,\nid,name\n1,ann\n", "", None).unwrap(), ["1|ann"]);
    assert_refused(read("a", "#\tname\n1\tann\n2\tbob\n", "", None), &["a:2", "--no-header"]);
    assert_eq!(read("a.csv", "0,1\n0,1\n2,3\n", "", None).unwrap(), ["0|1", "2|3"]);
}

#[test]
fn a_lone_column_is_not_split_when_read_back() {
    let (folder, monitor) = (Folder::new(), Monitor::default());
    for (name, text) in [("a.csv", "x;y"), ("a.txt", "x,y"), ("a.tsv", "x|y")] {
        let table = Batch::new(vec![Column::repeat(&text.into(), 3)]);
        write_table(&folder.path(name), (&names("a"), &table.types()), &table, &monitor).unwrap();
        let written = std::fs::read_to_string(folder.path(name)).unwrap();
        assert_eq!(read(name, &written, "", None).unwrap(), [text; 3]);
    }
}

#[test]
fn an_output_goes_where_its_name_says_or_is_refused() {
    let (folder, table) = (Folder::new(), Batch::new(vec![Column::repeat(&1.into(), 1); 2]));
    let write = |path: String| {
        write_table(path.as_ref(), (&names("a,b"), &table.types()), &table, &Monitor::default())
    };
    let local = |name| folder.path(name).display().to_string();
    write(format!("file://{}", local("a.e"))).unwrap();
    assert_eq!(std::fs::read_to_string(folder.path("a.e")).unwrap(), "1 1\n");
    assert_refused(write("s3://bucket/a.tsv".into()), &["not written"]);
    assert_refused(write(local("a.jsonl.gz")), &["does not write"]);
}

#[test]
fn every_type_reads_back() {
    let list = |items: &[Value]| Value::List(items[0].ty(), items.into());
    let rows: [[Value; 8]; 2] = [
        [
            "#a\t\"b\"\n".into(),
            true.into(),
            i32::MIN.into(),
            i64::MAX.into(),
            0.1f32.into(),
            f64::INFINITY.into(),
            Value::Bytes([0, 255].into()),
            list(&[list(&["x, ]\"".into(), "".into()])]),
        ],
        [
            "".into(),
            false.into(),
            0.into(),
            (-1i64).into(),
            1e-40f32.into(),
            1.234.into(),
            Value::Bytes([].into()),
            Value::List(Type::String.list(), [].into()),
        ],
    ];
    let column = |at: usize| Column::from_values(&rows[0][at].ty(), rows.iter().map(|row| &row[at]));
    let (table, columns) = (Batch::new((0..8).map(column).collect()), names("a,b,c,d,e,f,g,h"));
    let (folder, monitor) = (Folder::new(), Monitor::default());
    for name in
        ["a.tsv", "a.CSV", "a.csv.gz"].into_iter().chain(cfg!(feature = "parquet").then_some("a.parquet"))
    {
        write_table(&folder.path(name), (&columns, &table.types()), &table, &monitor).unwrap();
        let again = read_table(&folder.path(name), &columns.join(","), Some(&table.types())).unwrap();
        assert_eq!((again.rows, [again.row(0), again.row(1)]), (2, rows.clone().map(Vec::from)), "{name}");
    }
}

#[cfg(feature = "parquet")]
#[test]
fn a_parquet_column_is_refused_only_if_it_is_used() {
    use std::sync::Arc;

    use arrow_array::{ArrayRef, Date32Array, RecordBatch, UInt8Array};

    let columns: [(&str, ArrayRef); 3] = [
        ("day", Arc::new(Date32Array::from(vec![1, 2]))),
        ("gaps", Arc::new(UInt8Array::from(vec![Some(1), None]))),
        ("full", Arc::new(UInt8Array::from(vec![3, 4]))),
    ];
    let (folder, batch) = (Folder::new(), RecordBatch::try_from_iter(columns).unwrap());
    let file = std::fs::File::create(folder.path("a")).unwrap();
    let mut writer = parquet::arrow::ArrowWriter::try_new(file, batch.schema(), None).unwrap();
    writer.write(&batch).unwrap();
    writer.close().unwrap();
    let read = |name| read_table(&folder.path("a"), name, Some(&[Type::Double]));
    assert_eq!(read("full").unwrap().row(1), [4.0.into()]);
    assert_refused(read("day"), &["`day`", "a date column cannot be read as double"]);
    assert_refused(read("gaps"), &["`gaps`", "?"]);
}

#[test]
fn lines_are_read_as_they_are() {
    let folder = Folder::new();
    let lines = read_lines(&folder.file("a", "# a \r\n\n\"b\rc")).unwrap();
    assert!((0..lines.len()).map(|row| lines.value(row)).eq(["# a ", "", "\"b", "c"].map(Value::from)));
    assert_refused(read_lines(&folder.file("a", b"a\n\nb\xff\n")), &["a:3", "UTF-8"]);
}

#[test]
fn a_late_row_widens_a_column_without_changing_the_earlier_ones() {
    let padding = "x".repeat(1000);
    let start: String = (0..600).map(|row| format!("{row},1.50,{padding}\n")).collect();
    let ends = |last: &str| -> Result<String> {
        let rows = read("a.csv", &format!("Title\n\nn,x,pad\n{start}{last}\n"), "", None)?;
        Ok(format!("{} {:.9} {}", rows.len(), rows[0], rows[600]))
    };
    assert_eq!(ends("7,2,y").unwrap(), "601 0|1.5|xxx 7|2.0|y");
    assert_eq!(ends("0.5,2,y").unwrap(), "601 0.0|1.5|x 0.5|2.0|y");
    assert_eq!(ends("007,n/a,y").unwrap(), "601 0|1.50|xx 007|n/a|y");
    assert_eq!(ends("7,007,y").unwrap(), "601 0|1.50|xx 7|007|y");
    assert_eq!(ends("7,,y").unwrap(), "601 0|1.5|xxx 7|null|y");
}

#[test]
fn a_zero_byte_reads_back_but_a_lost_sector_is_damage() {
    let (folder, monitor) = (Folder::new(), Monitor::default());
    let write = |text: &str| {
        let table = Batch::new(vec![Column::repeat(&text.into(), 2); 2]);
        write_table(&folder.path("a.tsv"), (&names("a,b"), &table.types()), &table, &monitor)
    };
    write("x\0y").unwrap();
    let written = std::fs::read_to_string(folder.path("a.tsv")).unwrap();
    assert_eq!(read("a.tsv", &written, "", None).unwrap(), ["x\0y|x\0y"; 2]);
    assert_refused(read("a.tsv", &format!("{written}\0\t\"x\"\n"), "", None), &["a.tsv:4", "zero byte"]);
    let sector = "\0".repeat(512);
    assert_refused(read("a.tsv", &written.replace('\0', &sector), "", None), &["a.tsv:2", "zero byte"]);
    assert_refused(write(&sector), &[".parquet"]);
}

#[cfg(feature = "parquet")]
#[test]
fn parquet_rows_keep_their_order_across_small_and_large_groups() {
    // The first group is too large to be decoded at once, and the second is not.
    const ROWS: i64 = 140_000;
    let numbers = |step: i64| Column::Long((0..ROWS).map(|row| row * step).collect());
    let texts = Column::String((0..ROWS).map(|row| (row % 7).to_string()).collect());
    let table = Batch::new(vec![numbers(1), numbers(-3), texts, numbers(1 << 40), numbers(0)]);
    let (folder, monitor) = (Folder::new(), Monitor::default());
    write_table(&folder.path("a.parquet"), (&names("a,b,c,d,e"), &table.types()), &table, &monitor).unwrap();
    let again = read_table(&folder.path("a.parquet"), "e,d,c,b,a", None).unwrap().project((0..5).rev());
    assert_eq!(again.rows, table.rows);
    assert!((0..table.rows).step_by(97).all(|row| again.row(row) == table.row(row)));
}
