//! Times a program and its peer in turns, and compares their rows.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use graphq::{Backend, Engine, Options, Program, Table, Value};

use crate::Outcome;
use crate::inputs::Files;
use crate::workload::{Rows, Workload};

/// Median seconds.
pub struct Times {
    pub ours: f64,
    pub peer: f64,
}

/// Trials stop early once they have taken this long in all.
const ENOUGH: Duration = Duration::from_secs(2);

pub fn measure(
    program: Program,
    result: &str,
    workload: &Workload,
    files: &Files,
    trials: usize,
    limit: Duration,
) -> Outcome<Times> {
    let mut engine = Engine::with_options(Options::default().with_backend(Backend::Cpu))?;
    engine.bind_graph(files.graph.clone());
    workload.parameters.iter().for_each(|(name, value)| engine.set_text(name, &value.to_string()));
    let program = program.keeping([result]);
    let (mut ours, mut peer, started) = (Vec::new(), Vec::new(), Instant::now());
    for trial in 0..trials {
        ours.push(run(&mut engine, program.clone(), files, limit)?);
        let (seconds, expected) = timed(|| (workload.peer)(&workload.graph));
        if trial == 0 {
            compare(&engine.table(result)?, expected, workload.tolerance)?;
        }
        let bundled = workload.bundled.map(|bundled| run(&mut engine, bundled.into(), files, limit));
        peer.push(bundled.transpose()?.map_or(seconds, |bundled| bundled.min(seconds)));
        if started.elapsed() > ENOUGH && ours.iter().sum::<f64>() > ENOUGH.as_secs_f64() / 2.0 {
            break;
        }
    }
    Ok(Times { ours: median(ours), peer: median(peer) })
}

/// The seconds from the compiled plan to the result. Tables are loaded again, so that no index is carried over.
fn run(engine: &mut Engine, program: Program, files: &Files, limit: Duration) -> Outcome<f64> {
    engine.drop_tables();
    for (declaration, name, path) in &files.tables {
        engine.run(format!("{declaration}."))?;
        engine.load(name, path.as_path())?;
    }
    let compiled = engine.compile(program)?;
    let (monitor, (running, finished)) = (engine.monitor().clone(), channel::<()>());
    let watchdog = std::thread::spawn(move || {
        if finished.recv_timeout(limit) == Err(RecvTimeoutError::Timeout) {
            monitor.cancel();
        }
    });
    let (seconds, report) = timed(|| engine.execute(&compiled));
    drop(running);
    watchdog.join().map_err(|_| "the watchdog failed")?;
    report?;
    Ok(seconds)
}

fn timed<T>(work: impl FnOnce() -> T) -> (f64, T) {
    let started = Instant::now();
    let result = work();
    (started.elapsed().as_secs_f64(), result)
}

fn median(mut seconds: Vec<f64>) -> f64 {
    seconds.sort_by(f64::total_cmp);
    seconds[(seconds.len() - 1) / 2]
}

fn compare(table: &Table, expected: Rows, tolerance: f64) -> Outcome<()> {
    let numbers =
        |row: Vec<Value>| Vec::from_iter(row.iter().map(|value| value.as_f64().unwrap_or(f64::NAN)));
    let [ours, expected] =
        [table.rows()?.map(numbers).collect(), Vec::from_iter(expected)].map(|mut rows| {
            rows.sort_by(|x, y| x.partial_cmp(y).unwrap_or(std::cmp::Ordering::Equal));
            rows
        });
    if ours.len() != expected.len() {
        return Err(format!("{} rows, where the peer has {}", ours.len(), expected.len()).into());
    }
    let is_close = |(x, y): (&f64, &f64)| x == y || (x - y).abs() <= tolerance * y.abs();
    match ours.iter().zip(&expected).find(|(ours, expected)| !ours.iter().zip(*expected).all(is_close)) {
        Some((ours, expected)) => Err(format!("the row {ours:?}, where the peer has {expected:?}").into()),
        None => Ok(()),
    }
}
