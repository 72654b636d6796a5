//! Real worker processes on loopback.
#![cfg(all(feature = "cli", feature = "cluster", target_os = "linux"))]

mod answers;
mod bundled;
mod checkpoints;
mod failures;
mod joins;
mod loading;
mod placement;
mod rounds;
mod sharing;
#[cfg(feature = "parquet")]
mod site;
mod types;
mod writing;

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use graphq::{Cluster, ClusterKey, Engine, Options, Table};
use tempfile::TempDir;

const KEY: &str = "5c0e7d1ab2f94c38a6d0e41f7b83c92d1e6f05a47c8b39d2f0a1b6c5d4e3f281";
const FOR_EVER: [&str; 5] = ["pagerank", "--param", "iterations=2000000000", "--param", "tolerance=0"];

/// Killed when dropped, so that a failing test leaves nothing behind.
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

impl Process {
    fn start(command: &mut Command) -> Self {
        Self(command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap())
    }

    /// Standard output if it succeeds, and otherwise standard error.
    fn finish(mut self) -> Result<String, String> {
        wait_until(|| self.0.try_wait().unwrap().is_some());
        let output = std::io::read_to_string(self.0.stdout.take().unwrap()).unwrap();
        if self.0.wait().unwrap().success() {
            return Ok(output);
        }
        assert_eq!(output, "", "partial output");
        Err(std::io::read_to_string(self.0.stderr.take().unwrap()).unwrap())
    }

    fn signal(&self, signal: &str) {
        let command = format!("kill -{signal} {}", self.0.id());
        assert!(Command::new("sh").args(["-c", &command]).status().unwrap().success());
    }

    fn threads(&self) -> Vec<String> {
        let tasks = std::fs::read_dir(format!("/proc/{}/task", self.0.id())).unwrap();
        tasks.filter_map(|task| std::fs::read_to_string(task.ok()?.path().join("comm")).ok()).collect()
    }
}

fn wait_until(mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(300), "it hangs");
        std::thread::sleep(Duration::from_millis(10));
    }
}

fn graphq(key: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_graphq"));
    command.env(ClusterKey::VARIABLE, key);
    command
}

/// The process, and its address.
fn start_worker(command: &mut Command) -> (Process, String) {
    let mut process = Process::start(command);
    let line = BufReader::new(process.0.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
    (process, line.strip_prefix("listening on ").unwrap().to_owned())
}

struct Workers {
    processes: Vec<Process>,
    addresses: Vec<String>,
    folder: TempDir,
}

impl Workers {
    fn start(count: usize) -> Self {
        Self::start_with(count, KEY, &[])
    }

    fn start_with(count: usize, key: &str, flags: &[&str]) -> Self {
        let start = |_| start_worker(graphq(key).args(["worker", "--listen", "127.0.0.1:0"]).args(flags));
        let ((processes, addresses), folder) = ((0..count).map(start).unzip(), TempDir::new().unwrap());
        let wheel: String = (1..=200).map(|rim| format!("0 {rim}\n{rim} {}\n", rim % 200 + 1)).collect();
        std::fs::write(folder.path().join("wheel.txt"), wheel).unwrap();
        Self { processes, addresses, folder }
    }

    fn run(&self, key: &str, addresses: &[String], program: &[&str]) -> Process {
        let mut command = graphq(key);
        command.current_dir(&self.folder).args(["run", program[0], "wheel.txt"]).args(&program[1..]);
        Process::start(command.args(["--threads", "1", "--cluster", &addresses.join(",")]))
    }

    /// Returns once the first `nodes` workers are linked for it.
    fn run_for_ever(&self, nodes: usize) -> Process {
        let links = || self.processes[0].threads().iter().filter(|name| name.contains("recv")).count();
        let (before, client) = (links(), self.run(KEY, &self.addresses[..nodes], &FOR_EVER));
        wait_until(|| links() == before + nodes - 1);
        client
    }

    fn assert_serving(&self, nodes: usize) {
        assert_eq!(self.run(KEY, &self.addresses[..nodes], &["triangles"]).finish().unwrap(), "count\n200\n");
    }

    fn engine(&self, options: Options) -> Engine {
        let cluster =
            Cluster::Remote { addresses: self.addresses.clone(), key: ClusterKey::new(KEY).unwrap() };
        Engine::with_options(options.with_cluster(cluster)).unwrap()
    }
}

/// The rows of a table as text, in order.
fn lines(table: &Table) -> Vec<String> {
    let mut text = Vec::new();
    table.write_tsv(&mut text).unwrap();
    let mut lines: Vec<String> = text.lines().skip(1).map(|line| line.unwrap().replace('\t', " ")).collect();
    lines.sort();
    lines
}
