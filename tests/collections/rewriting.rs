//! The optimizer's strategies and attributes.

use graphq::Format;
use graphq::collections::List;

use crate::collections::random::Generator;
use crate::collections::support::{check, engine, explain, explain_on};

#[test]
fn check_17_optimizing_again_changes_nothing() {
    let engine = engine();
    for seed in 1000..1040 {
        let once = engine.prepare(Generator::new(seed).nested(3).0).unwrap();
        let (plan, fired) = (once.explain(Format::Text).unwrap(), once.rewrites().len());
        let twice = once.optimize().unwrap();
        assert_eq!(twice.rewrites()[fired..], [""; 0], "seed {seed}");
        assert_eq!(twice.explain(Format::Text).unwrap(), plan, "seed {seed}");
    }
}

#[test]
fn check_18_stacked_diamonds_stay_linear() {
    let diamond =
        |list: List<i64>, _| list.filter(|x| x.lt(2)).chain(list.filter(|x| x.ge(2)).map(|x| x + 1));
    let stacked = |count| (0..count).fold(List::from(vec![5, 1]), diamond);
    let [one, ten, thirty] = [1, 10, 30].map(|count| explain(stacked(count)));
    assert_eq!((one.count("scan"), thirty.count("scan")), (1, 1));
    assert!(thirty.operators.len() <= 4 * ten.operators.len(), "{}", thirty.text);
    check(stacked(30), vec![1, 35]);
}

#[test]
fn check_19_attributes_follow_the_rewrites() {
    // The filter has two users, the groups and their sums, until those become one reduction.
    let kept = List::from(vec![(1_i64, 2.0_f64), (1, 3.0), (2, 0.0)]).filter(|(_, x)| x.gt(1.0));
    let plan = explain(kept.group_by_key().map(|(key, group)| (key, group.sum())));
    let after_fusing = plan.rewrites.iter().skip_while(|name| *name != "fuse_groupings");
    assert!(after_fusing.count() > 0 && plan.count("select") == 1, "{}", plan.text);

    let engine = engine();
    for seed in 2000..2020 {
        let operators = explain_on(&engine, Generator::new(seed).nested(3).0).operators;
        let stages: Vec<u64> = operators.iter().map(|operator| operator["stage"].as_u64().unwrap()).collect();
        assert!(stages.is_sorted());
        for operator in &operators {
            let mut inputs = operator["inputs"].as_array().unwrap().iter();
            assert!(inputs.all(|input| input.as_u64() < operator["id"].as_u64()), "seed {seed}");
        }
    }
}

#[test]
fn order_is_dropped_where_nothing_observes_it() {
    let ranked = List::from(vec![3_i64, 1, 2]).sorted().enumerate();
    assert_eq!(explain(&ranked).count("window"), 1);
    let plan = explain(ranked.values().distinct().sum());
    assert!(
        plan.count("window") == 0 && plan.rewrites.iter().any(|name| name == "drop_order"),
        "{}",
        plan.text
    );
}
