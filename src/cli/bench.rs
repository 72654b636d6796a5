//! `graphq bench`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Instant;

use crate::bench::{self, Kernel, Machine, Measurement, Outcome, Settings, Trial};
use crate::{Engine, Error, ErrorKind, GraphInfo, Monitor, Result};
use bytesize::ByteSize;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde_json::{Value as Json, json};

use super::engine_flags::EngineFlags;
use super::read_flags::ReadFlags;
use super::show::{duration, three_digits};
use super::{print, progress};

/// Time and validate bundled programs on a graph
#[derive(clap::Args)]
pub struct Bench {
    /// A graph in any supported format; .csr is fastest [default: a generated Kronecker graph]
    graph: Option<PathBuf>,
    /// Generate 2^N vertices
    #[arg(long, value_name = "N", default_value_t = 18, conflicts_with = "graph")]
    scale: u32,
    /// The programs to time [default: bfs,sssp,pagerank,components,triangles]
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = kernel())]
    kernels: Vec<Kernel>,
    /// Timed runs of each, after one warm-up
    #[arg(long, value_name = "N", default_value = "5")]
    trials: NonZeroUsize,
    /// Stop a kernel whose runs have taken this long
    #[arg(long, value_name = "TIME", default_value = "10m")]
    time_limit: humantime::Duration,
    /// Picks the sources of searches, and seeds what else is random
    #[arg(long, value_name = "N", default_value_t = Settings::default().seed)]
    seed: u64,
    /// Print every trial as JSON, and the table on standard error
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    read: ReadFlags,
    #[command(flatten)]
    engine: EngineFlags,
}

impl Bench {
    pub fn run(self, monitor: &Monitor) -> Result<()> {
        self.read.refuse_unused(self.graph.is_some(), false)?;
        let mut engine = self.engine.engine(None, monitor)?;
        let started = Instant::now();
        let (name, graph) = self.bind_graph(&mut engine)?;
        let load_seconds = started.elapsed().as_secs_f64();
        let (machine, threads) = (Machine::detect()?, engine.threads()?);
        self.show(format!("graph    {name}: {graph}, ready in {}", duration(load_seconds)))?;
        let Machine { processor, instruction_set, memory_bytes } = &machine;
        let memory = ByteSize(*memory_bytes);
        self.show(format!("machine  {processor}, {instruction_set}, {memory}, threads: {threads}\n"))?;
        self.show(row(
            "kernel",
            "on",
            ["warm-up", "median", "fastest", "edges/s"].map(String::from),
            "result",
        ))?;

        let settings = Settings { trials: self.trials.get(), time_limit: *self.time_limit, seed: self.seed };
        let mut measurements = Vec::new();
        for &kernel in if self.kernels.is_empty() { &Kernel::DEFAULT[..] } else { &self.kernels } {
            let measurement = bench::measure(&mut engine, kernel, &settings)?;
            progress::clear();
            self.show(self.summary(&measurement, &graph))?;
            measurements.push(measurement);
        }
        if self.json {
            let report = json!({
                "graph": {
                    "name": name, "vertices": graph.vertices, "edges": graph.edges,
                    "directed": graph.directed, "weighted": graph.weighted, "load_seconds": load_seconds,
                },
                "machine": {
                    "processor": processor, "instruction_set": instruction_set,
                    "memory_bytes": memory_bytes, "threads": threads,
                },
                "results": Vec::from_iter(measurements.iter().map(|measurement| to_json(measurement, &graph))),
            });
            print(format_args!("{report:#}"))?;
        }
        measurements.into_iter().try_for_each(|Measurement { kernel, outcome, .. }| match outcome {
            Outcome::Validated | Outcome::Unfinished => Ok(()),
            Outcome::Failed(error) => Err(error),
            Outcome::Invalid(how) => {
                Err(Error::new(ErrorKind::Internal, format!("{} is wrong: {how}", kernel.name())))
            }
        })
    }

    fn bind_graph(&self, engine: &mut Engine) -> Result<(String, GraphInfo)> {
        match &self.graph {
            Some(path) => {
                Ok((path.display().to_string(), engine.read_graph(path, &self.read.options())?.info()))
            }
            None => {
                Ok((format!("Kronecker {}", self.scale), bench::bind_kronecker(engine, self.scale)?.info()))
            }
        }
    }

    fn show(&self, line: String) -> Result<()> {
        if self.json {
            progress::say(line);
            return Ok(());
        }
        print(line)
    }

    fn summary(&self, measurement: &Measurement, graph: &GraphInfo) -> String {
        let figures = [
            measurement.warm_up.as_ref().map(|trial| duration(trial.seconds)),
            measurement.median(|trial| trial.seconds).map(duration),
            measurement.trials.iter().map(|trial| trial.seconds).reduce(f64::min).map(duration),
            measurement.median(|trial| trial.edges as f64 / trial.seconds).map(rate),
        ];
        let (done, limit) = (measurement.trials.len(), self.time_limit);
        let mut result = match &measurement.outcome {
            Outcome::Validated => "validated".to_owned(),
            Outcome::Unfinished => format!("unfinished: {done} of {} trials in {limit}", self.trials),
            Outcome::Invalid(how) => format!("WRONG: {how}"),
            Outcome::Failed(error) => format!("failed: {}", error.message()),
        };
        if has_unit_weights(measurement, graph) {
            result += " (unit weights)";
        }
        let figures = figures.map(|figure| figure.unwrap_or("-".into()));
        row(measurement.kernel.name(), measurement.backend().unwrap_or("-"), figures, &result)
    }
}

fn row(kernel: &str, backend: &str, figures: [String; 4], result: &str) -> String {
    format!("{kernel:<19}{backend:<4}{}  {result}", figures.map(|figure| format!("{figure:>10}")).concat())
}

fn rate(per_second: f64) -> String {
    let (unit, prefix) = [(1e9, "G"), (1e6, "M"), (1e3, "k")]
        .into_iter()
        .find(|(unit, _)| per_second >= *unit)
        .unwrap_or((1.0, ""));
    format!("{} {prefix}", three_digits(per_second / unit))
}

fn has_unit_weights(measurement: &Measurement, graph: &GraphInfo) -> bool {
    measurement.kernel.reads_weights() && !graph.weighted
}

fn to_json(measurement: &Measurement, graph: &GraphInfo) -> Json {
    let each = |field: fn(&Trial) -> Json| Vec::from_iter(measurement.trials.iter().map(field));
    let sources = measurement.trials.iter().filter_map(|trial| trial.source.as_ref());
    json!({
        "kernel": measurement.kernel.name(),
        "backend": measurement.backend(),
        "validated": matches!(measurement.outcome, Outcome::Validated),
        "finished": !matches!(measurement.outcome, Outcome::Unfinished | Outcome::Failed(_)),
        "unit_weights": has_unit_weights(measurement, graph),
        "warm_up_seconds": measurement.warm_up.as_ref().map(|trial| trial.seconds),
        "warm_up_upload_seconds": measurement.warm_up.as_ref().map(|trial| trial.stats.upload_seconds),
        "seconds": each(|trial| trial.seconds.into()),
        "upload_seconds": each(|trial| trial.stats.upload_seconds.into()),
        "read_back_seconds": each(|trial| trial.stats.read_back_seconds.into()),
        "edges": each(|trial| trial.edges.into()),
        "sources": Vec::from_iter(sources.map(ToString::to_string)),
    })
}

fn kernel() -> impl TypedValueParser<Value = Kernel> {
    PossibleValuesParser::new(Kernel::ALL.map(Kernel::name))
        .try_map(|name| Kernel::ALL.into_iter().find(|kernel| kernel.name() == name).ok_or("no such kernel"))
}
