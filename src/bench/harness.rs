//! Times one kernel: a warm-up, then trials, each of them validated.

use std::time::{Duration, Instant};

use super::sample::Sample;
use super::validate::{Draw, Validator, Verdict};
use super::{Kernel, sources, time_limit};
use crate::algorithms;
use crate::engine::{Compiled, Engine, Program, Stats, Table};
use crate::error::{Error, ErrorKind, Result};
use crate::storage::{Graph, Value};

/// How to measure.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The number of timed runs. There is always one, since the warm-up is not validated.
    pub trials: usize,
    /// The time for one kernel's runs, validation aside. A run that is not done by then is stopped.
    pub time_limit: Duration,
    /// Picks the sources of BFS, SSSP and betweenness, and seeds what else is random.
    pub seed: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self { trials: 5, time_limit: Duration::from_secs(600), seed: 1 }
    }
}

/// All runs of one kernel.
#[derive(Clone, Debug)]
pub struct Measurement {
    /// What ran.
    pub kernel: Kernel,
    /// The first run, which also pays for verifying the file and for a GPU's copy of the graph.
    pub warm_up: Option<Trial>,
    /// The later runs that finished.
    pub trials: Vec<Trial>,
    /// How it ended.
    pub outcome: Outcome,
}

/// One run.
#[derive(Clone, Debug)]
pub struct Trial {
    /// From the compiled plan to the result in host memory.
    pub seconds: f64,
    /// Where a search started.
    pub source: Option<Value>,
    /// The edges that the result covers: those that a search reaches, or all, for each pass.
    /// An undirected edge counts once.
    pub edges: u64,
    /// The engine's own account.
    pub stats: Stats,
}

/// How a kernel's measurement ended.
#[derive(Clone, Debug)]
pub enum Outcome {
    /// Every trial finished, with the right result.
    Validated,
    /// The time limit was reached. The trials that did finish had the right result.
    Unfinished,
    /// A result was wrong, in this way.
    Invalid(String),
    /// The program cannot run on this graph, as with a negative cycle.
    Failed(Error),
}

impl Measurement {
    /// The median of `figure` over the trials.
    pub fn median(&self, figure: impl Fn(&Trial) -> f64) -> Option<f64> {
        let [_, _, median, _, _] = Sample::new(self.trials.iter().map(figure))?.quantiles();
        Some(median)
    }

    /// The back end that the trials spent the most time on.
    pub fn backend(&self) -> Option<&str> {
        let operators = || self.trials.iter().flat_map(|trial| &trial.stats.operators);
        let seconds_on =
            |backend| operators().filter(|ran| ran.backend == backend).map(|ran| ran.seconds).sum::<f64>();
        let backends: std::collections::BTreeSet<&str> = operators().map(|ran| ran.backend).collect();
        backends.into_iter().max_by(|a, b| seconds_on(*a).total_cmp(&seconds_on(*b)))
    }
}

/// Times `kernel` on the engine's graph. This drops the engine's tables and sets parameters.
pub fn measure(engine: &mut Engine, kernel: Kernel, settings: &Settings) -> Result<Measurement> {
    let mut measurement =
        Measurement { kernel, warm_up: None, trials: Vec::new(), outcome: Outcome::Unfinished };
    measurement.outcome = match run_trials(engine, settings, &mut measurement) {
        Ok(outcome) => outcome,
        Err(error) if matches!(error.kind(), ErrorKind::Evaluation | ErrorKind::Memory) => {
            Outcome::Failed(error)
        }
        Err(error) => return Err(error),
    };
    Ok(measurement)
}

fn run_trials(engine: &mut Engine, settings: &Settings, measurement: &mut Measurement) -> Result<Outcome> {
    let (kernel, graph, monitor) = (measurement.kernel, bound_graph(engine)?, engine.monitor().clone());
    let trials = settings.trials.max(1);
    let sources = match kernel.has_source() {
        true => engine.on_threads(|| sources::choose(&graph, trials, settings.seed))?,
        false => Vec::new(),
    };
    set_parameters(engine, kernel, settings.seed);
    let draw = if kernel == Kernel::Betweenness { draw(engine, &graph)? } else { Draw::default() };
    let mut validator = Validator::new(kernel, &graph, &draw, &monitor);
    let mut time_left = settings.time_limit;
    for run in 0..=trials {
        monitor.progress(kernel.name(), run as u64, trials as u64 + 1);
        let source = sources.iter().cycle().nth(run.saturating_sub(1)).copied();
        let (compiled, id) = prepare(engine, kernel.algorithm(), &graph, source)?;
        let Some((seconds, stats, result)) =
            time_limit::within(time_left, &monitor, || time(engine, &compiled))?
        else {
            return Ok(Outcome::Unfinished);
        };
        time_left = time_left.saturating_sub(Duration::from_secs_f64(seconds));
        let mut trial = Trial { seconds, source: id, edges: 0, stats };
        if run == 0 {
            measurement.warm_up = Some(trial);
            continue;
        }
        match engine.on_threads(|| validator.check(result.batch(), source))? {
            Verdict::Right { edges } => trial.edges = edges,
            Verdict::Wrong(how) => return Ok(Outcome::Invalid(how)),
        }
        measurement.trials.push(trial);
    }
    Ok(Outcome::Validated)
}

fn set_parameters(engine: &mut Engine, kernel: Kernel, seed: u64) {
    engine.set("seed", (seed % (1 << 31)) as i32);
    engine.set("samples", Kernel::SAMPLES);
    let of_pagerank: [(&str, Value); 3] = [
        ("damping", Kernel::DAMPING.into()),
        ("iterations", Kernel::PASSES.into()),
        ("tolerance", 0.0.into()),
    ];
    for (name, value) in of_pagerank {
        if kernel == Kernel::PageRank { engine.set(name, value) } else { engine.unset(name) }
    }
}

/// The sources that betweenness will draw.
fn draw(engine: &mut Engine, graph: &Graph) -> Result<Draw> {
    let (compiled, _) = prepare(engine, algorithms::SAMPLE, graph, None)?;
    let (_, _, sample) = time(engine, &compiled)?;
    let is_undirected = engine.graph().is_some_and(|graph| !graph.is_directed());
    Ok(Draw { sources: graph.ids.find(&sample.batch().columns[0]).to_vec(), is_undirected })
}

pub(super) fn bound_graph(engine: &Engine) -> Result<Graph> {
    Ok(engine.graph().ok_or_else(|| Error::program("a benchmark needs a graph"))?.matrix().clone())
}

/// Drops the last run's tables, so that nothing is carried over, and sets `$source`.
pub(super) fn prepare(
    engine: &mut Engine,
    program: impl Into<Program>,
    graph: &Graph,
    source: Option<u32>,
) -> Result<(Compiled, Option<Value>)> {
    engine.drop_tables();
    let id = source.map(|source| graph.ids.ids().value(source as usize));
    if let Some(id) = &id {
        engine.set("source", id.clone());
    }
    Ok((engine.compile(program)?, id))
}

/// The seconds of one run, its statistics and its result.
pub(super) fn time(engine: &mut Engine, compiled: &Compiled) -> Result<(f64, Stats, Table)> {
    let (report, seconds) = timed(|| engine.execute(compiled))?;
    Ok((seconds, report.stats, engine.table(&report.last_table.unwrap_or_default())?))
}

pub(super) fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(T, f64)> {
    let started = Instant::now();
    Ok((work()?, started.elapsed().as_secs_f64()))
}
