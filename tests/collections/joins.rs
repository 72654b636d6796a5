//! Joins are found in comprehensions, and give what nested loops give.

use std::collections::BTreeSet;

use graphq::collections::{List, Scalar};

use crate::collections::support::{check, engine, explain, numbers};

type Pairs = Vec<(i64, i64)>;

/// Keys that repeat, one that is very frequent, and some that the other side lacks.
fn pairs(seed: u64, count: usize) -> Pairs {
    numbers(seed, count, 16)
        .into_iter()
        .map(|key| if key > 10 { 5 } else { key + seed as i64 })
        .zip(0..)
        .collect()
}

fn values_of(pairs: &Pairs, key: i64) -> Vec<i64> {
    pairs.iter().filter(|pair| pair.0 == key).map(|pair| pair.1).collect()
}

#[test]
fn check_08_each_join_is_named_and_none_is_a_product() {
    for right in [pairs(3, 20), vec![]] {
        let left = pairs(0, 25);
        let (xs, ys) = (List::from(&left[..]), List::from(&right[..]));
        let matches = |key: &Scalar<i64>| ys.filter(|(other, _)| other.eq(key)).values();
        let matched = |key| values_of(&right, key);

        let theta =
            xs.flat_map(|(key, x)| ys.map(|(other, y)| (key, other, x, y))).filter(|(a, b, ..)| a.eq(b));
        explain(&theta).assert_joins_by("hash join");
        check(
            theta,
            left.iter().flat_map(|&(k, x)| matched(k).into_iter().map(move |y| (k, k, x, y))).collect(),
        );

        let semi = xs.filter(|(key, _)| ys.any(|(other, _)| other.eq(key)));
        explain(&semi).assert_joins_by("semi join");
        check(semi, left.iter().copied().filter(|pair| !matched(pair.0).is_empty()).collect());

        let anti = xs.filter(|(key, _)| ys.all(|(other, _)| other.ne(key)));
        explain(&anti).assert_joins_by("anti join");
        check(anti, left.iter().copied().filter(|pair| matched(pair.0).is_empty()).collect());

        let nest = xs.map(|(key, x)| (x, matches(&key)));
        explain(&nest).assert_joins_by("nest join");
        check(nest, left.iter().map(|&(key, x)| (x, matched(key))).collect());

        let group = xs.map(|(key, _)| matches(&key).sum());
        let plan = explain(&group);
        plan.assert_joins_by("group join");
        assert!(!plan.text.contains("nest join"), "{}", plan.text);
        check(group, left.iter().map(|pair| matched(pair.0).iter().sum()).collect());
    }
    let xs = List::from(vec![1_i64, 2]);
    assert!(explain(xs.flat_map(|x| xs.map(|y| x + y))).text.contains("product"));
}

#[test]
fn aggregates_of_groups_are_one_reduction() {
    let totals = List::from(pairs(0, 9))
        .group_by_key()
        .map(|(key, group)| (key, group.len(), group.sum(), group.max()));
    let plan = explain(totals);
    assert!(plan.rewrites.iter().any(|name| name == "fuse_groupings"), "{}", plan.text);
    assert_eq!(plan.count("reduce"), 1, "{}", plan.text);
}

#[test]
fn a_running_minimum_is_a_group_join_and_is_not_quadratic() {
    let values = numbers(1, 30_000, 1 << 40);
    let numbered = List::from(&values[..]).enumerate();
    let so_far = |i: &Scalar<i64>| numbered.filter(|(j, _)| j.le(i)).values();
    let minimums = numbered.map(|(i, _)| so_far(&i).min().or_fail("empty"));
    let records = numbered.map(|(i, x)| so_far(&i).all(|y| y.le(x)));
    for plan in [explain(&minimums), explain(&records)] {
        plan.assert_joins_by("group join");
        assert_eq!(plan.count("window"), 1, "{}", plan.text);
    }
    let scan = |pick: fn(i64, i64) -> i64| {
        values.iter().scan(values[0], move |best, &x| {
            *best = pick(*best, x);
            Some(*best)
        })
    };
    let (minimums, records) = engine().collect((minimums, records)).unwrap();
    assert!(minimums.into_iter().eq(scan(i64::min)));
    assert!(records.into_iter().eq(scan(i64::max).zip(&values).map(|(most, &x)| most == x)));
}

#[test]
fn a_list_joined_with_itself_is_swept_alone() {
    let rows: Vec<(i64, i64, i64)> =
        numbers(2, 60, 1000).into_iter().map(|n| (n % 3, n / 3 % 7, n / 21 - 20)).collect();
    let list = List::from(&rows[..]);
    for is_strict in [false, true] {
        let later = |(group, time, _): &(Scalar<i64>, Scalar<i64>, Scalar<i64>)| {
            let is_later = |other: Scalar<i64>| if is_strict { other.gt(time) } else { other.ge(time) };
            list.filter(|(g, t, _)| g.eq(group) & is_later(t)).map(|(.., x)| x)
        };
        let expected = |&(group, time, _): &(i64, i64, i64)| {
            let is_later = move |other: i64| other > time || (other == time && !is_strict);
            rows.iter().filter(move |row| row.0 == group && is_later(row.1)).map(|row| row.2)
        };
        check(list.map(|row| later(&row).sum()), rows.iter().map(|row| expected(row).sum()).collect());
        check(list.map(|row| later(&row).max()), rows.iter().map(|row| expected(row).max()).collect());
    }

    let numbered = list.map(|(.., x)| x).enumerate();
    let so_far = |i: &Scalar<i64>| numbered.filter(|(j, _)| j.le(i)).values();
    let sums = numbered.map(|(i, _)| so_far(&i).sum());
    for plan in [explain(&sums), explain(numbered.map(|(i, _)| so_far(&i).min().unwrap_or(0)))] {
        assert_eq!(["window", "union", "reduce"].map(|name| plan.count(name)), [1, 0, 0], "{}", plan.text);
    }
    check(sums, (1..=rows.len()).map(|end| rows[..end].iter().map(|row| row.2).sum()).collect());
}

#[test]
fn a_sweep_computes_only_the_terms_that_the_join_would() {
    let (bounds, divisors) =
        (List::from(vec![1_i64, 2, 0]), List::from(vec![(0_i64, 4_i64), (1, 2), (2, 0)]));
    let sums =
        bounds.map(|bound| divisors.filter(|(at, _)| at.lt(bound)).map(|(_, divisor)| 8 / divisor).sum());
    assert_eq!(explain(&sums).count("window"), 1);
    check(sums, vec![2, 6, 0]);

    let (asks, offers) =
        (List::from(vec![(1_i64, 2_i64), (2, 0), (1, 8)]), List::from(vec![(1_i64, 3_i64), (1, 0)]));
    let counts = asks.map(|(key, divisor)| offers.values_of(key).filter(|x| x.lt(8 / divisor)).len());
    assert_eq!(explain(&counts).count("window"), 1);
    check(counts, vec![2, 0, 1]);
}

#[test]
fn a_join_on_keys_that_could_overflow_is_not_quadratic() {
    let xs = List::from_iter(0..50_000_i64);
    let pairs = xs.flat_map(|x| xs.filter(|y| y.ne(4) & (&y * 2).eq(x * 4) & y.ne(6)));
    assert!(
        engine()
            .collect(pairs)
            .unwrap()
            .into_iter()
            .eq((0..50_000).step_by(2).filter(|y| ![4, 6].contains(y)))
    );
}

#[test]
fn an_aggregate_over_a_join_on_inequality_is_not_quadratic() {
    let xs = List::from_iter((0..30_000_i64).map(|x| x / 2));
    let others = xs.map(|x| xs.filter(|y| y.ne(x)).len());
    assert_eq!(explain(&others).count("window"), 2);
    assert_eq!(engine().collect(others).unwrap(), [29_998; 30_000]);
    let sevens = List::from(vec![7_i64, 7]);
    let differ = xs.filter(|x| sevens.any(|y| y.ne(x))).len();
    assert_eq!((explain(&differ).count("window"), engine().collect(differ).unwrap()), (2, 29_998));
}

#[test]
fn check_09_the_log_names_each_rewrite() {
    let (left, right) = (pairs(0, 25), pairs(3, 20));
    let (xs, ys) = (List::from(&left[..]), List::from(&right[..]));
    let total = ys.values().sum();
    let query = xs
        .filter(|(_, x)| x.gt(graphq::collections::lazy(2_i64) * 3))
        .flat_map(|(key, x)| ys.values_of(key).map(|y| x + y + total))
        .filter(|sum| (sum % 2).eq(0));
    let plan = explain(&query);
    for rewrite in
        ["fold_constants", "hoist_invariant", "unnest_comprehension", "merge_selects", "simplify_select"]
    {
        assert!(plan.rewrites.iter().any(|name| name == rewrite), "{rewrite} in {:?}", plan.rewrites);
    }
    let total: i64 = right.iter().map(|pair| pair.1).sum();
    let sums = left
        .iter()
        .filter(|pair| pair.1 > 6)
        .flat_map(|&(key, x)| values_of(&right, key).into_iter().map(move |y| x + y + total));
    check(query, sums.filter(|sum| sum % 2 == 0).collect());
}

#[test]
fn check_13_keyed_joins_equal_nested_loops() {
    let (left, right) = (pairs(0, 40), pairs(4, 30));
    let (xs, ys) = (List::from(&left[..]), List::from(&right[..]));
    let outer = |kept: &Pairs, other: &Pairs| -> Vec<(i64, (i64, Option<i64>))> {
        let matches = |key| match values_of(other, key) {
            none if none.is_empty() => vec![None],
            some => some.into_iter().map(Some).collect(),
        };
        kept.iter().flat_map(|&(key, x)| matches(key).into_iter().map(move |y| (key, (x, y)))).collect()
    };
    let (from_left, from_right) = (outer(&left, &right), outer(&right, &left));
    let inner: Vec<_> = from_left.iter().filter_map(|&(key, (x, y))| Some((key, (x, y?)))).collect();
    check(xs.join(&ys), inner.clone());
    check(xs.block_join(&ys, 3), inner);
    check(xs.left_join(&ys), from_left.clone());
    check(xs.right_join(&ys), from_right.iter().map(|&(key, (y, x))| (key, (x, y))).collect());
    let unmatched =
        from_right.iter().filter(|row| row.1.1.is_none()).map(|&(key, (y, _))| (key, (None, Some(y))));
    check(
        xs.full_join(&ys),
        from_left.iter().map(|&(key, (x, y))| (key, (Some(x), y))).chain(unmatched).collect(),
    );

    let keys: BTreeSet<i64> = left.iter().chain(&right).map(|pair| pair.0).collect();
    check(
        xs.cogroup(&ys),
        keys.iter().map(|&key| (key, (values_of(&left, key), values_of(&right, key)))).collect(),
    );
    let newest_first = xs.group_by_key().lookup(5).map(|values| values.sort_by(|value| -value));
    check(newest_first, Some(values_of(&left, 5).into_iter().rev().collect()));
    for plan in [explain(xs.full_join(&ys)), explain(xs.block_join(&ys, 3)), explain(xs.cogroup(&ys))] {
        plan.assert_joins_by("join");
    }
}
