//! What the fuzz targets share. Any error is a right answer, but an internal one.

use std::cell::RefCell;
use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;

use graphq::{
    Backend, Engine, ErrorKind, Format, Graph, Options, Program, ReadOptions, Result, Series, TextFormat,
};

/// A run that is still going after this is cancelled, so only one that cannot be stopped times out.
const PATIENCE: Duration = Duration::from_millis(50);
const MEMORY: u64 = 64 << 20;

thread_local! {
    static ENGINE: RefCell<Engine> = RefCell::new(engine());
    static FOLDER: tempfile::TempDir = tempfile::tempdir().unwrap();
}

fn engine() -> Engine {
    let options =
        Options::default().with_backend(Backend::Cpu).with_threads(1).with_memory(MEMORY).with_store(None);
    let mut engine = Engine::with_options(options).unwrap();
    let (sources, targets): (Series, Series) =
        (vec![1i64, 2, 1, 3, 7, 3, 4].into(), vec![2i64, 3, 3, 4, 8, 1, 4].into());
    let weights = vec![5i64, 1, 9, 2, 1, 0, 3].into();
    let graph = Graph::from_edges(&sources, &targets, Some(&weights), &Default::default(), engine.monitor());
    engine.bind_graph(graph.unwrap());
    for (name, value) in [("source", 1), ("target", 4), ("a", 1), ("b", 2), ("iterations", 3)] {
        engine.set(name, value);
    }
    engine
}

/// Lends an engine with a small graph, no tables and no store.
pub fn with_engine(work: impl FnOnce(&mut Engine)) {
    ENGINE.with_borrow_mut(|engine| {
        engine.drop_tables();
        work(engine);
    });
}

/// Lends a temporary file with this name and content.
pub fn with_file(name: &str, bytes: &[u8], work: impl FnOnce(&Path)) {
    let path = FOLDER.with(|folder| folder.path().join(name));
    std::fs::write(&path, bytes).unwrap();
    work(&path);
    std::fs::remove_file(path).unwrap();
}

/// Reads a graph. The last byte chooses among the `formats`, and the options.
pub fn read_graph(bytes: &[u8], formats: [Option<TextFormat>; 4]) {
    let [text @ .., choice] = bytes else { return };
    let pick = |shift: u8| usize::from(choice >> shift & 3);
    let columns = |names: &[&str]| Some(names.iter().map(|&name| name.to_owned()).collect());
    let mut options = ReadOptions::default();
    options.format = formats[pick(0)];
    options.columns =
        [None, None, columns(&["2", "1"]), columns(&["source", "target", "3"])][pick(2)].clone();
    options.undirected = pick(4) == 1;
    options.separator = (pick(6) == 1).then_some(',');
    with_file("a", text, |path| with_engine(|engine| _ = judged(engine.read_graph(path, &options))));
}

/// The value, once an error has been shown to print and not to be graphq's own fault.
pub fn judged<T>(outcome: Result<T>) -> Option<T> {
    let judge = |error: &graphq::Error| {
        let shown = error.to_string();
        assert_ne!(error.kind(), ErrorKind::Internal, "{shown}");
    };
    outcome.inspect_err(judge).ok()
}

/// Parses, checks, optimizes and explains a program.
pub fn compile(engine: &mut Engine, program: Program) -> Option<graphq::Compiled> {
    program.is_unfinished();
    let compiled = judged(engine.compile(program))?;
    judged(engine.explain(&compiled, Format::Text));
    Some(compiled)
}

/// Runs a program for a moment, and prints its answers to nowhere.
pub fn execute(engine: &mut Engine, compiled: &graphq::Compiled) {
    let (monitor, (running, stopped)) = (engine.monitor().clone(), mpsc::channel::<()>());
    let watchdog = std::thread::spawn(move || {
        if stopped.recv_timeout(PATIENCE) == Err(mpsc::RecvTimeoutError::Timeout) {
            monitor.cancel();
        }
    });
    if let Some(report) = judged(engine.execute(compiled)) {
        let last = report.last_table.and_then(|name| judged(engine.table(&name)));
        for table in report.answers.iter().chain(&last) {
            judged(table.write_tsv(std::io::sink()));
        }
    }
    drop(running);
    watchdog.join().unwrap();
    engine.monitor().resume();
}
