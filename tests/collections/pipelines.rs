//! Laziness, reductions, fusion, checkpoints and stages.

use std::fmt::Debug;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use graphq::collections::{Checkpoint, Flat, List, apply};
use graphq::{ErrorKind, ReadOptions};

use crate::collections::support::{check, engine, engine_with, explain, failure, numbers};

/// The same list, and how many items have passed through it.
fn counting(list: &List<i64>) -> (List<i64>, impl Fn() -> usize + use<>) {
    let calls = Arc::new(AtomicUsize::new(0));
    let counter = calls.clone();
    let counted = list.map_with(move |x| {
        counter.fetch_add(1, Ordering::Relaxed);
        x
    });
    (counted, move || calls.load(Ordering::Relaxed))
}

#[test]
fn check_10_a_pipeline_reads_nothing_until_it_runs() {
    let engine = engine();
    let missing = engine.prepare(List::lines("no such file").distinct().len()).unwrap();
    assert_eq!(missing.run().unwrap_err().kind(), ErrorKind::Io);

    let values = numbers(1, 50, 10);
    let xs = List::from(&values[..]);
    let those = |keep: &dyn Fn(i64) -> bool| values.iter().copied().filter(|&x| keep(x)).collect::<Vec<_>>();
    check(xs.partition(|x| x.lt(3)), (those(&|x| x < 3), those(&|x| x >= 3)));
    check(&xs.stratify(3, |x| x % 3)[2], those(&|x| x % 3 == 2));
    check(
        xs.filter_with(|x| x > 7).flat_map_with(|x| vec![(x, true), (x, false)]).keys(),
        those(&|x| x > 7).iter().flat_map(|&x| [x, x]).collect(),
    );
    check(List::from(vec![1, 2, 1, 3, 1]).diff(vec![1, 4, 3, 1]), vec![2, 1]);
    check(xs.shuffle(7).enumerate().keys(), (0..50).collect());
    let (mut shuffled, mut sorted) = (engine.collect(xs.shuffle(7)).unwrap(), values.clone());
    assert_ne!(shuffled, values);
    shuffled.sort_unstable();
    sorted.sort_unstable();
    assert_eq!(shuffled, sorted);
}

#[test]
fn check_11_reductions_do_not_depend_on_the_partitions() {
    let values = numbers(2, 9000, 1000);
    let (xs, modulus) = (List::from(&values[..]), List::from(vec![1009_i64]).sum());
    let reductions = (
        xs.map(|x| x + 1).reduce(|a, b| a * b % modulus),
        xs.fold(5, |a, b| apply((a, b), |(a, b): (i64, i64)| a ^ b)),
        xs.map(|x| (x.clone(), x)).reduce(|(low, high), (a, b)| (low.min(a), high.max(b))),
        xs.enumerate().max_by(|(_, x)| x),
    );
    let (least, most) = (*values.iter().min().unwrap(), *values.iter().max().unwrap());
    let expected = (
        values.iter().map(|x| x + 1).reduce(|a, b| a * b % 1009),
        values.iter().fold(5, |a, b| a ^ b),
        Some((least, most)),
        values.iter().position(|&x| x == most).map(|at| (at as i64, most)),
    );
    for threads in [1, 2, 5] {
        assert_eq!(engine_with(threads).collect(reductions.clone()).unwrap(), expected);
    }
    let of_nothing = List::<i64>::from(vec![]).reduce(|a, b| a + b);
    check(&of_nothing, None);
    assert_eq!(failure(of_nothing.or_fail("no items")).kind(), ErrorKind::Evaluation);
    assert_eq!(failure(xs.reduce(|a, _| xs.filter(|x| x.lt(a)).len())).kind(), ErrorKind::Program);
}

#[test]
fn check_12_a_deferred_value_is_computed_once() {
    let xs = List::from(vec![1.0_f64, 3.0]);
    let total = xs.sum();
    let shares = (xs.map(|x| x / &total), List::once(&total * 2.0), total);
    let plan = explain(shares.clone());
    assert!(plan.count("reduce") == 1 && !plan.text.contains("product"), "{}", plan.text);
    check(shares, (vec![0.25, 0.75], vec![8.0], 4.0));
}

#[test]
fn check_14_steps_fuse_unless_they_have_two_users() {
    let xs = List::from(numbers(3, 100, 10));
    let chain = explain(xs.map(|x| x + 1).filter(|x| x.gt(3)).map(|x| x * 2));
    assert_eq!(chain.count("select"), 1, "{}", chain.text);

    let (shared, calls) = counting(&xs);
    let users = (shared.map(|x| x + 1), shared.filter(|x| x.gt(3)).map(|x| xs.filter(|y| y.eq(x)).len()));
    assert_eq!(explain(users.clone()).text.matches("$closure").count(), 1);
    engine().collect(users).unwrap();
    assert_eq!(calls(), 100);
}

#[test]
fn check_15_a_checkpoint_stands_for_its_inputs_until_it_expires() {
    let (folder, engine) = (tempfile::tempdir().unwrap(), engine());
    let (counted, calls) = counting(&List::from(vec![3, 1, 2]));
    let saved = Checkpoint::new(folder.path().join("saved"));
    assert!(failure(counted.checkpoint(saved.clone())).message().contains("captures"));
    for (version, lifetime, total_calls) in [("1", 3600, 3), ("1", 3600, 3), ("1", 0, 6), ("2", 3600, 9)] {
        let checkpoint = saved.clone().version(version).expiring_after(Duration::from_secs(lifetime));
        assert_eq!(engine.collect(counted.checkpoint(checkpoint).rev()).unwrap(), [2, 1, 3]);
        assert_eq!(calls(), total_calls);
    }

    let finished = engine.persist(&counted).unwrap();
    assert_eq!(
        (engine.collect(finished.sum()).unwrap(), engine.collect(finished.len()).unwrap(), calls()),
        (6, 3, 12)
    );

    let file = || List::<(i64, i64)>::file("pairs.csv", ReadOptions::default());
    assert_eq!(explain(file().join(file())).count("scan"), 1);
}

/// Collects a list twice, and gives its items if they were computed and then read back unchanged.
fn saved_anew<T: Flat + Debug>(list: List<T>, folder: &Path) -> Vec<T> {
    let engine = engine();
    let [first, second] = [false, true].map(|is_saved| {
        let prepared = engine.prepare(list.checkpoint(Checkpoint::new(folder))).unwrap();
        assert_eq!(prepared.rewrites().iter().any(|name| name == "load_checkpoint"), is_saved);
        prepared.run().unwrap().0
    });
    assert_eq!(format!("{first:?}"), format!("{second:?}"));
    second
}

#[test]
fn a_checkpoint_serves_only_the_query_and_data_that_wrote_it() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, file) = (folder.path(), folder.path().join("lines.txt"));
    for (data, step) in [(1_i64, 1), (1, 2), (5, 2)] {
        assert_eq!(saved_anew(List::from(vec![data]).map(|x| x + step), folder), [data + step]);
    }
    for text in ["one", "another"] {
        std::fs::write(&file, text).unwrap();
        assert_eq!(saved_anew(List::lines(&file).map_with(|line| line + "!"), folder), [format!("{text}!")]);
    }
    for (name, parts) in [("a.part", 1), ("b.part", 2)] {
        std::fs::write(folder.join(name), "one").unwrap();
        assert_eq!(
            saved_anew(List::lines(folder.join("*.part")).map_with(|line| line + "!"), folder).len(),
            parts
        );
    }
}

#[test]
#[cfg(feature = "parquet")]
fn a_checkpoint_keeps_any_value() {
    let folder = tempfile::tempdir().unwrap();
    let texts = ["# a", "", " b, c ", "\t\"\n", "NA", "% d", "\u{feff}", "\r", "", "total"].map(String::from);
    let numbers = [f64::NAN, f64::NEG_INFINITY, -0.0, 1.234, 5e-324];
    saved_anew(List::from(&texts[..]), folder.path());
    saved_anew(List::from(&numbers[..]), folder.path());
    saved_anew(List::from(&texts[..]).zip(List::from_iter([None, Some(0.1_f32)].repeat(5))), folder.path());
    assert!(saved_anew(List::<i32>::empty(), folder.path()).is_empty());
}

#[test]
fn check_16_a_stage_ends_at_a_grouping() {
    let words = List::from(vec!["a b a".to_owned(); 50]).flat_map(|line| line.split(" "));
    let counts = words.group_by(|word| word).map(|(word, copies)| (word, copies.len()));
    let plan = explain(&counts);
    assert_eq!((plan.stages(), plan.count("reduce")), (1, 1), "{}", plan.text);
    assert!(!plan.text.contains("enumerate"), "{}", plan.text);
    let (_, stats) = engine().prepare(&counts).unwrap().run().unwrap();
    assert!(
        stats.operators.iter().all(|operator| operator.rows <= 50),
        "the words are never held: {stats:?}"
    );

    let xs = List::from(numbers(4, 20, 10));
    let sizes = |list: &List<i64>, modulus: i64| list.group_by(|x| x % modulus).map(|(_, group)| group.len());
    let side_by_side = explain((sizes(&xs, 2), sizes(&xs, 3)));
    assert_eq!((side_by_side.stages(), side_by_side.count("scan")), (1, 1), "{}", side_by_side.text);
    assert_eq!(explain(sizes(&sizes(&xs, 4), 3)).stages(), 2);
}
