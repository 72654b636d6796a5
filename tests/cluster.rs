//! Real worker processes on loopback, and what happens when one of the parties fails.
#![cfg(all(feature = "cli", feature = "cluster", target_os = "linux"))]

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use graphq::{
    Cluster, ClusterKey, Engine, ErrorKind, Family, Generator, Monitor, Options, Series, Signature, Type,
    UserFunction, algorithms,
};
use tempfile::TempDir;

const KEY: &str = "a secret for these tests";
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

struct Workers {
    processes: Vec<Process>,
    addresses: Vec<String>,
    folder: TempDir,
}

impl Workers {
    fn start(count: usize) -> Self {
        let start = |_| Process::start(graphq(KEY).args(["worker", "--listen", "127.0.0.1:0"]));
        let mut processes: Vec<Process> = (0..count).map(start).collect();
        let address = |process: &mut Process| {
            let line = BufReader::new(process.0.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
            line.strip_prefix("listening on ").unwrap().to_owned()
        };
        let (addresses, folder) = (processes.iter_mut().map(address).collect(), TempDir::new().unwrap());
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

    fn engine(&self) -> Engine {
        let cluster =
            Cluster::Remote { addresses: self.addresses.clone(), key: ClusterKey::new(KEY).unwrap() };
        Engine::with_options(Options { cluster: Some(cluster), ..Options::default() }).unwrap()
    }
}

#[track_caller]
fn assert_fails(process: Process, words: &[&str]) {
    let error = process.finish().unwrap_err();
    assert!(words.iter().all(|word| error.contains(word)), "{error}\nlacks one of {words:?}");
}

#[test]
fn a_killed_worker_is_named_and_the_others_serve_on() {
    let workers = Workers::start(3);
    let client = workers.run_for_ever(3);
    workers.processes[1].signal("KILL");
    assert_fails(client, &["node 2", &workers.addresses[1]]);
    assert_fails(workers.run(KEY, &workers.addresses, &["triangles"]), &["cannot reach node 2"]);
    let survivors = [0, 2].map(|node| workers.addresses[node].clone());
    assert!(workers.run(KEY, &survivors, &["triangles"]).finish().is_ok());
}

#[test]
fn a_stopped_worker_ends_its_job_while_a_long_one_goes_on() {
    let workers = Workers::start(3);
    let (mut healthy, doomed) = (workers.run_for_ever(2), workers.run_for_ever(3));
    workers.processes[2].signal("STOP");
    assert_fails(doomed, &["node 3", &workers.addresses[2], "silent"]);
    workers.processes[2].signal("CONT");
    workers.assert_serving(3);
    assert!(healthy.0.try_wait().unwrap().is_none());
}

#[test]
fn a_killed_client_leaves_no_thread_behind() {
    let workers = Workers::start(2);
    let threads = || workers.processes.iter().map(|worker| worker.threads().len()).sum::<usize>();
    let idle = threads();
    drop(workers.run_for_ever(2));
    wait_until(|| threads() == idle);
    workers.assert_serving(2);
}

#[test]
fn two_clients_run_at_once() {
    let workers = Workers::start(3);
    let mut first = workers.run_for_ever(3);
    workers.assert_serving(3);
    assert!(first.0.try_wait().unwrap().is_none());
}

#[test]
fn a_key_is_needed_and_must_match() {
    assert_fails(
        Process::start(graphq("").args(["worker", "--listen", "127.0.0.1:0"])),
        &[ClusterKey::VARIABLE],
    );
    let workers = Workers::start(2);
    assert_fails(workers.run("", &workers.addresses, &["triangles"]), &[ClusterKey::VARIABLE]);
    assert_fails(workers.run("another", &workers.addresses, &["triangles"]), &["node 1", "different key"]);
    workers.assert_serving(2);
}

#[test]
fn stray_bytes_harm_nothing() {
    let workers = Workers::start(2);
    let _mute = TcpStream::connect(&workers.addresses[0]).unwrap();
    for after_greeting in [false, true] {
        let (mut stray, mut greeting) = (TcpStream::connect(&workers.addresses[0]).unwrap(), [0; 64]);
        stray.read_exact(&mut greeting).unwrap();
        stray
            .write_all(&[if after_greeting { &greeting[..] } else { b"GET /" }, &[0xff; 999]].concat())
            .unwrap();
        let _ = stray.read_to_end(&mut Vec::new());
    }
    workers.assert_serving(2);
}

#[test]
fn another_version_is_refused_by_name() {
    let (workers, older) = (Workers::start(0), TcpListener::bind("127.0.0.1:0").unwrap());
    let client = workers.run(KEY, &[older.local_addr().unwrap().to_string()], &["triangles"]);
    let (mut socket, _) = older.accept().unwrap();
    write!(socket, "{:64}", "graphq 0.0.1 (protocol 0)").unwrap();
    assert_fails(client, &["version mismatch", "0.0.1", env!("CARGO_PKG_VERSION")]);
}

#[test]
fn the_client_reads_files_and_explain_shows_exchanges() {
    let workers = Workers::start(2);
    let program = "Lines(int n).\nLines($inc(1)) :- line = $read(\"wheel.txt\").";
    std::fs::write(workers.folder.path().join("count.dl"), program).unwrap();
    assert_eq!(workers.run(KEY, &workers.addresses, &["count.dl"]).finish().unwrap(), "n\n400\n");
    let plan =
        Process::start(graphq("").current_dir(&workers.folder).args(["explain", "count.dl", "--nodes", "2"]));
    let plan = plan.finish().unwrap();
    assert!(plan.contains("on the client") && plan.contains("on 2 nodes; exchange: combine"), "{plan}");
}

struct Same;

impl UserFunction for Same {
    fn signature(&self) -> Signature {
        Signature { arguments: Some(vec![Type::Int]), results: vec![Type::Int], generator: false }
    }

    fn call(&self, arguments: &[Series], _: usize) -> graphq::Result<Vec<Series>> {
        Ok(arguments.to_vec())
    }
}

#[test]
fn an_engine_carries_on_after_errors() {
    let workers = Workers::start(3);
    let mut engine = workers.engine();
    engine.register("same", Same);
    engine.run("N(int n). M(int m). N(n) :- n = $range(0, 99).").unwrap();
    assert!(engine.run("M(m) :- N(n), m = $same(n).").unwrap_err().message().contains("$same"));
    let error = engine.run("M(m) :- N(n), m = 7 / (n - 98).").unwrap_err();
    assert!(error.kind() == ErrorKind::Evaluation && error.to_string().contains("7 / (n - 98)"), "{error}");

    // One worker's share of this sum overflows, and the total does not.
    engine.run("W(int k:0..5, int w). Sum(int total).").unwrap();
    let weights = vec![i32::MAX, i32::MAX, -i32::MAX, -i32::MAX, 2, 3];
    engine.load("W", [(0..6).collect::<Series>(), weights.into()]).unwrap();
    engine.run("Sum($sum(w)) :- W(_, w).").unwrap();
    assert_eq!(Vec::from_iter(engine.table("Sum").unwrap().rows::<(i32,)>().unwrap()), [(5,)]);
}

/// Results are gathered worker by worker, so their order shows where the rows were.
#[test]
fn tables_are_sharded_by_a_declared_range_or_else_by_hash() {
    for (declaration, is_in_blocks) in [("T(int k:100..189).", true), ("T(int k).", false)] {
        let workers = Workers::start(3);
        let mut engine = workers.engine();
        engine.run(declaration).unwrap();
        engine.load("T", [(100..190).rev().collect::<Series>()]).unwrap();
        let table = engine.table("T").unwrap();
        let blocks: Vec<i32> = table.rows::<(i32,)>().unwrap().map(|(key,)| (key - 100) / 30).collect();
        assert_eq!((blocks.len(), blocks.is_sorted()), (90, is_in_blocks), "{declaration}");
    }
}

#[test]
fn a_pass_sends_a_value_for_each_vertex_and_nothing_for_an_edge() {
    let workers = Workers::start(3);
    let mut engine = workers.engine();
    let graph = Generator::new(Family::Kronecker, 11).graph(&Monitor::default()).unwrap();
    let vertices = engine.bind_graph(graph).info().vertices;
    engine.set("tolerance", 0.0);
    let [few, more] = [2, 3].map(|passes| {
        engine.drop_tables();
        engine.set("iterations", passes);
        engine.run(algorithms::PAGERANK).unwrap().stats.traffic.bytes
    });
    let to_two_peers = 2 * size_of::<f32>() as u64 * vertices;
    assert!((to_two_peers / 2..2 * to_two_peers).contains(&(more - few)), "{few}, then {more}");
}
