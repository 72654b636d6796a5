//! `datalog-peers ENGINE PROGRAM FOLDER` runs one program on the `.tsv` tables in a folder.
//! It prints the number of rows in the answer, and the seconds taken apart from reading.

mod programs;

use std::error::Error;
use std::path::Path;
use std::time::Instant;

/// The allocator of graphq's command line, so that neither side gains by it.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [engine, program, folder] = &arguments[..] else {
        return Err("usage: datalog-peers ascent|ascent-parallel|flowlog PROGRAM FOLDER".into());
    };
    programs::run(engine, program, Path::new(folder))
}

fn read<const COLUMNS: usize, Row: From<[i32; COLUMNS]>>(folder: &Path, table: &str) -> Result<Vec<Row>> {
    let row = |line: &str| {
        let fields: Vec<i32> = line.split('\t').map(str::parse).collect::<std::result::Result<_, _>>()?;
        Ok(<[i32; COLUMNS]>::try_from(&fields[..])?.into())
    };
    std::fs::read_to_string(folder.join(table).with_extension("tsv"))?.lines().map(row).collect()
}

fn report(solve: impl FnOnce() -> usize) {
    let start = Instant::now();
    let rows = solve();
    println!("{rows} {}", start.elapsed().as_secs_f64());
}
