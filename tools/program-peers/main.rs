//! Times rule programs beside hand-written Rust that gives the same rows: `cargo bench --bench peers`.

mod csr;
mod inputs;
mod peers;
mod trial;
mod workload;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;
use graphq::Program;

use peers::Case;
use trial::Times;

/// The command's allocator, for both sides.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

#[derive(Parser)]
struct Arguments {
    /// The programs to time [default: all]
    names: Vec<String>,
    /// `kronecker`, `grid` or a file with integer ids; repeat it for more graphs
    #[arg(long = "graph", default_values = ["kronecker", "grid"])]
    graphs: Vec<String>,
    /// The folder of rule files. A program that it lacks is left out
    #[arg(long, default_value = "tools/program-peers/programs")]
    programs: PathBuf,
    /// Keep each program's input files in this folder
    #[arg(long)]
    keep: Option<PathBuf>,
    #[arg(long, default_value = "5")]
    trials: std::num::NonZeroUsize,
    /// Give up on a run that takes this long
    #[arg(long, default_value = "60s", value_parser = humantime::parse_duration)]
    time_limit: Duration,
    /// Cargo passes this to every benchmark
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let is_chosen = |(name, ..): &&Case| {
        (arguments.names.is_empty() || arguments.names.iter().any(|chosen| chosen == name))
            && arguments.program(name).exists()
    };
    let (mut speedups, mut status) = (Vec::new(), ExitCode::SUCCESS);
    println!("| Program | Graph | graphq, ms | Peer, ms | Times as fast |\n|---|---|--:|--:|--:|");
    for graph in &arguments.graphs {
        let label = graph.rsplit('/').next().unwrap_or(graph);
        let mut by_scale = hashbrown::HashMap::new();
        for case @ (name, ..) in peers::CASES.iter().filter(is_chosen) {
            match arguments.measure(case, graph, label, &mut by_scale) {
                Ok(Times { ours, peer }) => {
                    speedups.push(peer / ours);
                    println!(
                        "| {name} | {label} | {:.2} | {:.2} | {:.2} |",
                        ours * 1e3,
                        peer * 1e3,
                        peer / ours
                    );
                }
                Err(error) => {
                    status = ExitCode::FAILURE;
                    println!(
                        "| {name} | {label} | {} | | |",
                        error.to_string().lines().next().unwrap_or_default()
                    );
                }
            }
        }
    }
    let mean = (speedups.iter().map(|speedup| speedup.ln()).sum::<f64>() / speedups.len() as f64).exp();
    println!("\nThe geometric mean of {} is {mean:.2}.", speedups.len());
    status
}

impl Arguments {
    fn program(&self, name: &str) -> PathBuf {
        self.programs.join(format!("{name}.dl"))
    }

    fn measure(
        &self,
        case: &Case,
        graph: &str,
        label: &str,
        by_scale: &mut hashbrown::HashMap<u32, csr::Csr>,
    ) -> Outcome<Times> {
        let &(name, result, scale, workload_on) = case;
        if !by_scale.contains_key(&scale) {
            by_scale.insert(scale, inputs::undirected(graph, scale)?);
        }
        let (workload, scratch) = (workload_on(by_scale[&scale].clone()), tempfile::tempdir()?);
        let files =
            inputs::write(&workload, &self.keep.as_deref().unwrap_or(scratch.path()).join(label).join(name))?;
        let program = Program::file(self.program(name))?;
        trial::measure(program, result, &workload, &files, self.trials.get(), self.time_limit)
    }
}
