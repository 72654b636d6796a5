use super::{Folder, assert_refused};
use crate::error::ErrorKind;
use crate::formats::graphs::Listing;
use crate::formats::{Family, Generator, Kronecker, ReadOptions, convert};
use crate::limits::batch_bytes;
use crate::monitor::{Monitor, Observer};

/// Little more than the buffers of one thread.
const TIGHT: u64 = (24 << 20) + 600_000;

fn skewed_edges(id: impl Fn(u32) -> String) -> String {
    let kronecker = Kronecker::new(13, 1);
    (0..60_000)
        .map(|index| (kronecker.edge(index), index % 3))
        .map(|((a, b), weight)| format!("{} {} {weight}.5\n", id(a), id(b)))
        .collect()
}

fn within(memory: Option<u64>) -> ReadOptions {
    ReadOptions { memory, ..ReadOptions::default() }
}

#[test]
fn a_bounded_conversion_writes_the_same_bytes() {
    let folder = Folder::new();
    let input = folder.file("edges", skewed_edges(|id| id.to_string()));
    let bytes = |memory| {
        convert(&input, folder.path("a.csr"), &within(memory), &Monitor::default()).unwrap();
        std::fs::read(folder.path("a.csr")).unwrap()
    };
    assert!(bytes(Some(TIGHT)) == bytes(None));
    assert_eq!(folder.files(), 2);
}

#[test]
fn a_budget_too_small_is_refused_with_one_that_is_enough() {
    let (folder, monitor) = (Folder::new(), Monitor::default());
    let ids: [fn(u32) -> String; 3] =
        [|id| id.to_string(), |id| format!("{id}000000007"), |id| format!("v{id}")];
    for id in ids {
        let input = folder.file(
            "edges",
            (0..20_000).map(|at| format!("{} {} 1\n", id(2 * at + 1), id(2 * at + 2))).collect::<String>(),
        );
        let refusal = convert(&input, folder.path("a.csr"), &within(Some(TIGHT)), &monitor).unwrap_err();
        assert_eq!(refusal.kind(), ErrorKind::Memory);
        let enough: u64 = refusal
            .to_string()
            .rsplit("with_memory(")
            .next()
            .unwrap()
            .trim_end_matches(" << 20)`")
            .parse()
            .unwrap();
        assert_eq!(
            convert(&input, folder.path("a.csr"), &within(Some(enough << 20)), &monitor).unwrap().vertices,
            40_000
        );
    }
    assert_refused(
        Generator::new(Family::Grid, 30).write(folder.path("a.csr"), Some(1 << 30), &monitor),
        &["--memory"],
    );
    let huge = Generator { edge_factor: u32::MAX, ..Generator::new(Family::Uniform, 20) };
    assert_refused(huge.write(folder.path("a.csr"), None, &monitor), &["disk"]);
}

#[test]
fn a_long_id_with_many_edges_is_listed_in_small_batches() {
    let (hub, monitor) = ("h".repeat(10_000), Monitor::default());
    let leaves = (0..2000).map(|leaf| format!(" v{leaf}")).collect::<String>();
    let graph = super::read("a.adjlist", format!("{hub}{leaves}\n"), &within(None)).unwrap();
    let listing = Listing::new(&graph, false, &monitor).unwrap();
    let batches = Vec::from_iter(listing.parts().map(|part| listing.with_ids(part.unwrap())));
    assert!(batches.iter().all(|batch| batch_bytes(batch) < 2 << 20));
    let targets =
        Vec::from_iter(batches.iter().flat_map(|it| (0..it.rows).map(|row| it.columns[1].value(row))));
    assert!(targets.len() == 2000 && targets.is_sorted_by(|a, b| a < b));
}

/// Cancels the work when it reaches a task.
struct Saboteur(&'static str, std::sync::Arc<std::sync::OnceLock<Monitor>>);

impl Observer for Saboteur {
    fn progress(&self, task: &str, _: u64, _: u64) {
        self.1.get().filter(|_| task == self.0).inspect(|monitor| monitor.cancel());
    }
}

#[test]
fn an_interrupted_conversion_leaves_the_old_output_and_nothing_else() {
    for (task, output) in [("reading", "a.csr"), ("sorting edges", "a.csr"), ("writing", "a.tsv")] {
        let (folder, handle) = (Folder::new(), std::sync::Arc::default());
        let (input, output) = (folder.file("edges", "1 2\n"), folder.file(output, "old"));
        let monitor = Monitor::new(Saboteur(task, std::sync::Arc::clone(&handle)));
        let error = convert(input, &output, &within(None), handle.get_or_init(|| monitor)).unwrap_err();
        assert_eq!((error.kind(), folder.files()), (ErrorKind::Cancelled, 2));
        assert_eq!(std::fs::read(output).unwrap(), b"old");
    }
}
