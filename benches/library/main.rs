//! graphq's side of `tools/compare_collections.py`, and of the survey's cases in Rust.
//!
//! It loads the tables in a folder. Then for each query named on standard input it prints the seconds
//! from the query to its Rust value, and a digest of that value.

#[expect(dead_code, reason = "the example's own data and `main`")]
#[path = "../../examples/nested_revenue.rs"]
mod nested_revenue;
mod programs;

use std::path::Path;
use std::time::Instant;

use graphq::collections::{Data, Flat, List, Query, adjacency};
use graphq::{Backend, Engine, Options, ReadOptions, Repeats, Result};
use nested_revenue::{Shop, expected_revenue};
use programs::Programs;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let [folder, threads] = &arguments[..] else {
        println!("run tools/compare_collections.py for this benchmark");
        return Ok(());
    };
    let options = Options::default().with_backend(Backend::Cpu).with_threads(threads.parse()?);
    let (mut engine, folder) = (Engine::with_options(options.clone())?, Path::new(folder));
    let merged = ReadOptions::default().with_repeats(Repeats::Merge);
    engine.read_graph(folder.join("edges.parquet"), &merged)?;
    let shop = Shop {
        nations: read(&engine, folder, "nations")?,
        customers: read(&engine, folder, "customers")?,
        orders: read(&engine, folder, "orders")?,
        items: read(&engine, folder, "items")?,
    };
    let mut programs = Programs::new(Engine::with_options(options)?, &shop.items)?;
    let revenue = expected_revenue(&shop, "nation 7");
    let (orders, items) = (List::from(shop.orders), List::from(shop.items));
    let lines = List::<String>::from(read(&engine, folder, "lines")?);
    let series = List::<i64>::from(read(&engine, folder, "series")?);
    let cells = series.enumerate().group_by(|(at, _)| at / 100).values();
    let cube =
        engine.persist(cells.map(|cell| cell.group_by(|(at, _)| at / 5).map(|(_, row)| row.values())))?;

    for name in std::io::stdin().lines() {
        match &*name? {
            "revenue" => {
                time(&engine, &revenue, |rows| rows.iter().flat_map(|row| &row.1).map(|order| order.1).sum())
            }
            "every_order" => {
                let prices = |key| items.filter(|item| item.order.eq(key)).map(|item| item.price);
                time(&engine, orders.map(|order| prices(order.key).sum()), |sums| sums.iter().sum())
            }
            "top_neighbors" => {
                let top =
                    adjacency::<i64>().map(|(vertex, edges)| (vertex, edges.top_k(3, |(_, weight)| -weight)));
                time(&engine, top, |rows| rows.iter().flat_map(|row| &row.1).map(|edge| edge.1).sum())
            }
            "word_count" => {
                let groups = lines.flat_map(|line| line.split(" ")).group_by(|word| word);
                let counts = groups.map(|(word, copies)| (word, copies.len()));
                time(&engine, counts, |rows| rows.iter().map(|row| (row.1 as f64).powi(2)).sum())
            }
            "running_minimum" => {
                let numbered = series.enumerate();
                let least =
                    numbered.map(|(i, _)| numbered.filter(|(j, _)| j.le(i)).values().min().unwrap_or(0));
                time(&engine, least, |least| total(least))
            }
            "deep_nesting" => {
                let sums = cube.map(|cell| cell.map(|row| row.filter(|x| (x % 2).eq(0)).sum()));
                time(&engine, sums, |cells| cells.iter().map(|sums| total(sums)).sum())
            }
            "sorted_gaps" => {
                let sorted = series.sorted();
                time(&engine, sorted.zip(sorted.skip(1)).map(|(low, high)| high - low), |gaps| total(gaps))
            }
            other => {
                let started = Instant::now();
                let digest = programs.run(other).ok_or(format!("there is no query `{other}`"))?;
                digest.map(|digest| println!("{} {digest}", started.elapsed().as_secs_f64()))
            }
        }?;
    }
    Ok(())
}

fn read<T: Flat>(engine: &Engine, folder: &Path, table: &str) -> Result<Vec<T>> {
    engine.collect(List::file(folder.join(format!("{table}.parquet")), ReadOptions::default()))
}

fn total(numbers: &[i64]) -> f64 {
    numbers.iter().map(|&number| number as f64).sum()
}

fn time<T: Data>(engine: &Engine, query: impl Query<T>, digest: impl Fn(&T) -> f64) -> Result<()> {
    let started = Instant::now();
    let value = engine.collect(query)?;
    println!("{} {}", started.elapsed().as_secs_f64(), digest(&value));
    Ok(())
}
