//! Runs that lose workers, and go on from their checkpoints.
//!
//! The interval is zero, so each pass ends in a checkpoint, and one that is redone ends in one more.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use graphq::{
    Engine, ErrorKind, Monitor, Observer, Options, Program, Report, Series, UNKNOWN_TOTAL, algorithms,
};
use tempfile::TempDir;

use crate::cluster::{FOR_EVER, KEY, Process, Workers, graphq, lines, start_worker, wait_until};

const KARATE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/datasets/karate.txt");

/// Workers, and a location that they may use. It has a file of the user's.
struct Site {
    workers: Workers,
    location: TempDir,
    notes: Vec<String>,
}

impl Site {
    fn start(count: usize) -> Self {
        let location = TempDir::new().unwrap();
        std::fs::write(location.path().join("0-0-1.rows"), "the user's").unwrap();
        let workers = Workers::start_with(count, KEY, &["--allow", location.path().to_str().unwrap()]);
        Self { workers, location, notes: Vec::new() }
    }

    fn kill(&mut self, node: usize) {
        let child = &mut self.workers.processes[node].0;
        child.kill().and_then(|()| child.wait()).unwrap();
    }

    fn replace(&mut self, node: usize) {
        self.kill(node);
        let mut command = graphq(KEY);
        command
            .args(["worker", "--listen", &self.workers.addresses[node], "--allow"])
            .arg(self.location.path());
        self.workers.processes[node] = start_worker(&mut command).0;
    }

    fn job_folder(&self) -> PathBuf {
        entries(self.location.path()).into_iter().find(|path| path.is_dir()).unwrap()
    }
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[derive(Clone, Copy, PartialEq)]
enum Moment {
    /// All workers have saved this many.
    Checkpoint(u64),
    /// One of them has failed to save the next.
    Unsaved,
    /// The workers of another attempt are connected.
    Resuming,
}

/// Acts while the client waits, so that each test loses its workers at the same place every time.
struct Script(Arc<Mutex<Site>>, fn(&mut Site, Moment));

impl Observer for Script {
    fn note(&self, message: &str) {
        let site = &mut *self.0.lock().unwrap();
        site.notes.push(message.into());
        if message.starts_with("resuming") {
            self.1(site, Moment::Resuming);
        } else if message.contains("could not be saved") {
            self.1(site, Moment::Unsaved);
        }
    }

    fn progress(&self, task: &str, done: u64, total: u64) {
        if (task, total) == ("checkpoint", UNKNOWN_TOTAL) {
            self.1(&mut self.0.lock().unwrap(), Moment::Checkpoint(done));
        }
    }
}

struct Run {
    engine: Engine,
    outcome: graphq::Result<Report>,
    site: Arc<Mutex<Site>>,
}

impl Run {
    /// Runs `work` on three workers, and checks that it leaves only the user's file in the location.
    fn new(work: impl Fn(&mut Engine) -> graphq::Result<Report>, script: fn(&mut Site, Moment)) -> Self {
        let site = Arc::new(Mutex::new(Site::start(3)));
        let location = site.lock().unwrap().location.path().to_owned();
        let options = (Options::default().with_threads(1).with_store(None))
            .with_monitor(Monitor::new(Script(site.clone(), script)))
            .with_checkpoint(&location)
            .with_checkpoint_every(Duration::ZERO);
        let mut engine = site.lock().unwrap().workers.engine(options);
        engine.read_graph(KARATE, &Default::default()).unwrap();
        let outcome = work(&mut engine);
        assert_eq!(entries(&location), [location.join("0-0-1.rows")]);
        Self { engine, outcome, site }
    }

    fn report(&self) -> &Report {
        self.outcome.as_ref().unwrap_or_else(|error| panic!("{error}\n{}", self.notes()))
    }

    fn result(&self) -> graphq::Table {
        self.engine.table(self.report().last_table.as_ref().unwrap()).unwrap()
    }

    fn notes(&self) -> String {
        self.site.lock().unwrap().notes.join("\n")
    }

    /// The checkpoints and the losses.
    fn counts(&self) -> (u64, u64) {
        let recovery = self.report().stats.recovery;
        (recovery.checkpoints, recovery.losses)
    }

    /// What the operators of this name have given since the last loss.
    fn rows_of(&self, name: &str) -> u64 {
        let operators = self.report().stats.operators.iter();
        operators.filter(|operator| operator.name.contains(name)).map(|operator| operator.rows).sum()
    }
}

fn alone(work: impl Fn(&mut Engine) -> graphq::Result<Report>) -> graphq::Table {
    let mut engine = Engine::new();
    engine.read_graph(KARATE, &Default::default()).unwrap();
    let report = work(&mut engine).unwrap();
    engine.table(&report.last_table.unwrap()).unwrap()
}

fn pagerank(engine: &mut Engine) -> graphq::Result<Report> {
    engine.set("tolerance", 0.0);
    engine.set("iterations", 10);
    engine.run(algorithms::PAGERANK)
}

#[track_caller]
fn assert_ranks(run: &Run) {
    let ranks =
        |table: graphq::Table| std::collections::BTreeMap::from_iter(table.rows::<(i64, f32)>().unwrap());
    let (ours, expected) = (ranks(run.result()), ranks(alone(pagerank)));
    assert!(ours.keys().eq(expected.keys()));
    assert!(ours.iter().all(|(vertex, rank)| (rank / expected[vertex] - 1.0).abs() < 1e-6), "{ours:?}");
}

#[test]
fn pagerank_goes_on_with_the_workers_that_remain() {
    let whole = Run::new(pagerank, |_, _| {});
    let mut run = Run::new(pagerank, |site, moment| {
        if moment == Moment::Checkpoint(7) {
            site.kill(0);
        }
    });
    assert_ranks(&run);
    assert_eq!((whole.counts(), run.counts()), ((9, 0), (9, 1)));
    assert!(whole.rows_of("Change") > 0 && run.rows_of("Change") * 10 <= whole.rows_of("Change") * 3);
    assert!(run.notes().contains("resuming on 2 nodes from checkpoint 7"), "{}", run.notes());
    assert_eq!(run.engine.run(algorithms::TRIANGLES).unwrap().stats.recovery.losses, 0);
}

#[test]
fn a_replacement_changes_no_bit_of_the_ranks() {
    let run = Run::new(pagerank, |site, moment| {
        if let Moment::Checkpoint(number @ (2 | 5)) = moment {
            site.replace(number as usize / 3);
        }
    });
    assert_eq!(lines(&run.result()), lines(&Run::new(pagerank, |_, _| {}).result()));
    assert_eq!(run.counts(), (9, 2));
    assert!(run.notes().contains("resuming on 3 nodes from checkpoint 5"), "{}", run.notes());
}

#[test]
fn leiden_resumes_inside_each_of_its_loops() {
    let leiden = |engine: &mut Engine| {
        engine.set("rounds", 1);
        engine.run(algorithms::LEIDEN)
    };
    let (checkpoints, _) = Run::new(leiden, |_, _| {}).counts();
    let run = Run::new(leiden, |site, moment| match moment {
        Moment::Checkpoint(16) => site.kill(2),
        Moment::Checkpoint(number @ ..16) => site.replace(number as usize % 2),
        _ => {}
    });
    assert_eq!(lines(&run.result()), lines(&alone(leiden)));
    assert_eq!(run.counts(), (checkpoints, 16));
}

#[test]
fn a_finished_loop_or_recursion_is_not_redone() {
    let work = |engine: &mut Engine| {
        engine.run(
            r#"Edge(vertex source, vertex target).
            Hops(vertex vertex, int hops).  Walks(vertex vertex, int pass:iter, long walks).
            Total(long walks).  Word(int pass:iter, String word, long number).  Result(String word, long number).
            Hops(v, $min(h)) :- v = 1, h = 0; :- Hops(u, before), Edge(u, v), h = before + 1.
            Walks(v, 0, w) :- Hops(v, h), w = h + 1.
            for t in range(4) { Walks(v, $t+1, $sum(w)) :- Walks(u, $t, w), Edge(v, u). }
            Total($sum(w)) :- Walks(_, $t, w).
            Word(0, s, n) :- Hops(v, h), Total(all), s = "v" + v, n = all + h.
            for i in range(4) { Word($i+1, s, n) :- Word($i, old, m), Total(all), s = old + "é", n = m + all. }
            Result(s, n) :- Word($i, s, m), Total(all), n = m - all."#,
        )
    };
    let whole = Run::new(work, |_, _| {});
    let run = Run::new(work, |site, moment| {
        if let Moment::Checkpoint(_) = moment {
            site.replace(1);
        }
    });
    assert!(!run.result().is_empty());
    assert_eq!(lines(&run.result()), lines(&alone(work)));
    assert_eq!((whole.counts(), run.counts()), ((7, 0), (7, 7)));
    assert!(["Hops", "Walks"].iter().all(|table| whole.rows_of(table) > 0 && run.rows_of(table) == 0));
}

#[test]
fn what_was_drawn_at_random_is_not_drawn_again() {
    let work = |engine: &mut Engine| {
        engine.run("Id(long id).")?;
        engine.load("Id", [(0..50i64).collect::<Series>()])?;
        engine.run(Program::myrial(
            "ids = scan(Id);
            drawn = [from ids emit id, random() as r];
            moved = [from drawn emit id, r, 0 as steps];
            do
              moved = [from moved emit id, r, steps + 1 as steps];
            while [from moved emit max(steps) < 5];
            same = [from drawn, moved where drawn.r = moved.r emit count(*) as n, min(steps) as steps];
            dump(same);",
        ))
    };
    let run = Run::new(work, |site, moment| {
        if moment == Moment::Checkpoint(2) {
            site.replace(2);
        }
    });
    assert_eq!((lines(&run.report().answers[0]), run.counts().1), (vec!["50 5".into()], 1));
}

#[test]
fn a_second_loss_during_recovery_costs_no_more() {
    let run = Run::new(pagerank, |site, moment| match moment {
        Moment::Checkpoint(4) => site.replace(0),
        Moment::Resuming => site.kill(1),
        _ => {}
    });
    assert_ranks(&run);
    assert_eq!(run.counts(), (9, 2));
}

#[test]
fn a_run_that_keeps_losing_workers_gives_up() {
    let run = Run::new(pagerank, |site, moment| {
        if let Moment::Checkpoint(2) | Moment::Resuming = moment {
            site.replace(1);
        }
    });
    let error = run.outcome.unwrap_err();
    assert!(error.kind() == ErrorKind::Cluster && error.message().contains("4 attempts"), "{error}");
}

#[test]
fn a_damaged_checkpoint_is_not_used() {
    let run = Run::new(pagerank, |site, moment| {
        if moment == Moment::Checkpoint(4) {
            for file in entries(&site.job_folder()) {
                let mut bytes = std::fs::read(&file).unwrap();
                *bytes.last_mut().unwrap() ^= 1;
                std::fs::write(file, bytes).unwrap();
            }
            site.replace(0);
        }
    });
    assert_ranks(&run);
    assert_eq!(run.counts(), (4 + 9, 1));
    assert!(run.notes().contains("has changed since it was written"), "{}", run.notes());
}

#[test]
fn a_checkpoint_that_lacks_a_part_leaves_the_last_one_standing() {
    let run = Run::new(pagerank, |site, moment| {
        if moment == Moment::Checkpoint(3) {
            // A folder stands where the second worker would put each of its next files.
            for number in 4..20 {
                std::fs::create_dir(site.job_folder().join(format!("0-1-{number}.rows"))).unwrap();
            }
        } else if moment == Moment::Unsaved {
            site.replace(0);
        }
    });
    assert_ranks(&run);
    assert_eq!(run.counts(), (9, 1));
    assert!(run.notes().contains("from checkpoint 3"), "{}", run.notes());
}

#[test]
fn old_checkpoints_are_removed_and_a_pass_without_one_takes_no_more_rounds() {
    // A marker for each worker, and files that hold the last three passes at most.
    Run::new(pagerank, |site, _| assert!(entries(&site.job_folder()).len() <= 3 * 5)).report();

    let site = Site::start(2);
    let [without, with] =
        [Options::default(), Options::default().with_checkpoint(site.location.path())].map(|options| {
            let mut engine = site.workers.engine(options);
            engine.read_graph(KARATE, &Default::default()).unwrap();
            pagerank(&mut engine).unwrap().stats.traffic.rounds
        });
    assert_eq!(with, without + 2, "to find that the location is shared");
}

#[test]
fn a_location_must_be_allowed_and_shared() {
    let error = |workers: &Workers, location| {
        workers.run(KEY, &workers.addresses, &["pagerank", "--checkpoint", location]).finish().unwrap_err()
    };
    assert!(error(&Workers::start(1), "saved").contains("--allow"));

    // Each of these workers has a folder of its own under the one name.
    let (mut workers, folders) = (Workers::start(0), [(); 2].map(|()| TempDir::new().unwrap()));
    (workers.processes, workers.addresses) = (folders.iter())
        .map(|own| {
            start_worker(graphq(KEY).current_dir(own).args([
                "worker",
                "--listen",
                "127.0.0.1:0",
                "--allow",
                ".",
            ]))
        })
        .unzip();
    assert!(error(&workers, "/proc/self/cwd").contains("a folder that all workers share"));

    let alone = Process::start(graphq("").args(["run", "pagerank", KARATE, "--checkpoint", "saved"]));
    assert!(alone.finish().unwrap_err().contains("--nodes"));
    assert!(Engine::with_options(Options::default().with_checkpoint("saved")).is_err());
}

#[test]
fn the_command_starts_its_own_workers_again() {
    let folder = TempDir::new().unwrap();
    let mut command = graphq("");
    command.current_dir(&folder).args(["run", FOR_EVER[0], KARATE]).args(&FOR_EVER[1..]);
    let client =
        Process::start(command.args("--nodes 2 --checkpoint saved --checkpoint-every 0s".split(' ')));

    let saved = folder.path().join("saved");
    let wait_for_attempt = |attempt: &str| {
        let is_its = |file: &PathBuf| file.file_name().unwrap().to_str().unwrap().starts_with(attempt);
        // Each of the two workers has a marker, and then files of rows.
        let has_rows = |job: &PathBuf| entries(job).into_iter().filter(is_its).count() > 2;
        wait_until(|| saved.exists() && entries(&saved).iter().any(has_rows));
    };
    wait_for_attempt("0-");
    let tasks = entries(format!("/proc/{}/task", client.0.id()).as_ref()).into_iter();
    let children =
        String::from_iter(tasks.filter_map(|task| std::fs::read_to_string(task.join("children")).ok()));
    let kill = format!("kill -KILL {}", children.split(' ').next().unwrap());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    wait_for_attempt("1-");

    client.signal("INT");
    assert!(client.finish().unwrap_err().contains("on 2 nodes"));
    assert!(entries(&saved).is_empty(), "an interrupted run removes its checkpoints");
}
