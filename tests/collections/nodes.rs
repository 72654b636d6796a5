//! Queries on two worker processes.
#![cfg(all(feature = "cli", feature = "cluster"))]

use graphq::collections::List;
use graphq::{Backend, Cluster, Engine, Options};

use crate::collections::random::agree_on;
use crate::collections::support::{engine, explain_on, lists};

fn two_nodes() -> Engine {
    let cluster =
        Cluster::Local { nodes: 2.try_into().unwrap(), command: vec![env!("CARGO_BIN_EXE_graphq").into()] };
    Engine::with_options(Options::default().with_backend(Backend::Cpu).with_cluster(cluster)).unwrap()
}

#[test]
fn random_queries_agree_on_two_nodes() {
    agree_on(&two_nodes(), 500..530, 4);
}

#[test]
fn keyed_and_nested_work_stays_on_the_workers() {
    let cluster = two_nodes();
    let words = List::from(vec!["to be or not to be".to_owned(); 2000]).flat_map(|line| line.split(" "));
    let (counts, stats) =
        cluster.prepare(words.group_by(|word| word).map(|(_, all)| all.len())).unwrap().run().unwrap();
    assert_eq!(counts, [4000, 2000, 2000, 4000]);
    assert!((1..12_000).contains(&stats.traffic.bytes), "fewer bytes move than there are words: {stats:?}");

    let nested = List::from(lists(1, 200)).map(|row| (row.sum(), row.sorted().take(2)));
    assert_eq!(cluster.collect(&nested).unwrap(), engine().collect(&nested).unwrap());
    let plan = explain_on(&cluster, nested).text;
    assert!(plan.contains("2 nodes") && !plan.contains("client"), "{plan}");
}
