//! Each operation means what it means on a `Vec`, at any depth.

use std::collections::BTreeMap;
use std::fmt::Debug;

use graphq::ErrorKind;
use graphq::collections::{Data, List, Maybe, Q, Query, lazy, record};

use crate::collections::support::{check, failure, lists, numbers};

/// At the top level, inside one map and inside two.
#[track_caller]
fn agrees<T: Data + PartialEq + Debug, R: Query<T>>(
    query: impl Fn(List<i64>) -> R,
    model: impl Fn(Vec<i64>) -> T,
) {
    let (flat, deep) = (numbers(1, 12, 6), vec![lists(2, 7), vec![], lists(3, 4)]);
    let middle = deep.concat();
    let expected = (
        model(flat.clone()),
        middle.iter().cloned().map(&model).collect(),
        deep.iter().map(|lists| lists.iter().cloned().map(&model).collect()).collect(),
    );
    let (flat, middle, deep) = (List::from(flat), List::from(middle), List::from(deep));
    check::<(T, Vec<T>, Vec<Vec<T>>)>(
        (query(flat), middle.map(&query), deep.map(|lists| lists.map(&query))),
        expected,
    );
}

fn all<T>(items: impl Iterator<Item = T>) -> Vec<T> {
    items.collect()
}

#[test]
fn check_01_operations_equal_those_of_iterators() {
    agrees(|xs| xs.map(|x| x * 2 + 1), |xs| all(xs.iter().map(|x| x * 2 + 1)));
    agrees(|xs| xs.filter(|x| x.gt(2)), |xs| all(xs.into_iter().filter(|&x| x > 2)));
    agrees(|xs| xs.flat_map(|x| List::range(1, x)), |xs| all(xs.into_iter().flat_map(|x| 1..x)));
    agrees(|xs| xs.map(|_| &xs).flatten(), |xs| xs.repeat(xs.len()));
    agrees(
        |xs| xs.chain(xs.rev()).prepend(9),
        |xs| all([9].iter().chain(&xs).chain(xs.iter().rev()).copied()),
    );
    agrees(|xs| xs.zip(xs.skip(1)), |xs| all(xs.iter().copied().zip(xs.iter().copied().skip(1))));
    agrees(|xs| xs.enumerate().unzip(), |xs| (all(0..xs.len() as i64), xs));
    agrees(|xs| xs.split_at(2), |xs| (all(xs.iter().copied().take(2)), all(xs.into_iter().skip(2))));
    agrees(|xs| xs.take_while(|x| x.lt(4)), |xs| all(xs.into_iter().take_while(|&x| x < 4)));
    agrees(|xs| xs.skip_while(|x| x.lt(4)), |xs| all(xs.into_iter().skip_while(|&x| x < 4)));
    agrees(
        |xs| (xs.first(), xs.last(), xs.get(2)),
        |xs| (xs.first().copied(), xs.last().copied(), xs.get(2).copied()),
    );
    agrees(|xs| xs.contains(3), |xs| xs.contains(&3));
    agrees(|xs| xs.number().lookup(3), |xs| xs.iter().position(|&x| x == 3).map(|at| at as i64 + 1));
    agrees(
        |xs| xs.filter_map(|x| x.ne(0).then_some(12 / x)),
        |xs| all(xs.into_iter().filter_map(|x| 12_i64.checked_div(x))),
    );
    agrees(
        |xs| xs.is_empty().if_else((-1, vec![7], vec![]), (xs.head(), xs.tail(), xs.init())),
        |xs| {
            if xs.is_empty() {
                (-1, vec![7], vec![])
            } else {
                (xs[0], xs[1..].to_vec(), xs[..xs.len() - 1].to_vec())
            }
        },
    );
}

#[test]
fn check_02_order_is_defined_among_ties() {
    let by_third = |mut xs: Vec<i64>| {
        xs.sort_by_key(|x| x % 3);
        xs
    };
    agrees(|xs| xs.sort_by(|x| x % 3), by_third);
    agrees(|xs| xs.top_k(2, |x| x % 3), |xs| all(by_third(xs).into_iter().take(2)));
    agrees(|xs| xs.sort_by_descending(|x| -(x % 3)), by_third);
    agrees(
        |xs| xs.group_by(|x| x % 3),
        |xs| {
            let mut groups: BTreeMap<i64, Vec<i64>> = BTreeMap::new();
            xs.into_iter().for_each(|x| groups.entry(x % 3).or_default().push(x));
            all(groups.into_iter())
        },
    );
    let firsts = |xs: Vec<i64>| all((0..xs.len()).filter(|&at| !xs[..at].contains(&xs[at])).map(|at| xs[at]));
    agrees(|xs| xs.distinct(), firsts);
    agrees(|xs| xs.rev().distinct(), |xs| firsts(all(xs.into_iter().rev())));
    agrees(|xs| xs.number(), |xs| all(xs.into_iter().zip(1..)));
    agrees(|xs| xs.take(xs.len() / 2).chain(xs.skip(xs.len() / 2)), |xs| xs);
    agrees(|xs| xs.rev().rev(), |xs| xs);
}

#[test]
fn check_03_aggregates_keep_the_place_of_an_empty_list() {
    agrees(
        |xs| (xs.len(), xs.sum(), xs.product()),
        |xs| (xs.len() as i64, xs.iter().sum(), xs.iter().product()),
    );
    agrees(|xs| (xs.min(), xs.max()), |xs| (xs.iter().min().copied(), xs.iter().max().copied()));
    agrees(|xs| xs.mean(), |xs| (!xs.is_empty()).then(|| xs.iter().sum::<i64>() as f64 / xs.len() as f64));
    agrees(
        |xs| (xs.all(|x| x.gt(0)), xs.any(|x| x.gt(4))),
        |xs| (xs.iter().all(|&x| x > 0), xs.iter().any(|&x| x > 4)),
    );
}

#[test]
fn long_lists_and_many_lists_sort_and_cut_alike() {
    let values = numbers(4, 90_000, 5000);
    let mut expected = all((0..).zip(values.iter().copied()));
    expected.sort_by_key(|&(_, value)| -value);
    let sorted = List::from(values).enumerate().sort_by_descending(|(_, value)| value);
    let firsts = sorted.group_by(|(position, _)| position % 3000).map(|(_, group)| group.take(1)).take(2);
    let first_of = |key| all(expected.iter().copied().filter(|pair| pair.0 % 3000 == key).take(1));
    let found = crate::collections::support::engine().collect((sorted.take(5), firsts)).unwrap();
    assert_eq!(found, (expected[..5].to_vec(), vec![first_of(0), first_of(1)]));
}

record! {
    #[derive(Clone, Debug, PartialEq)]
    struct Place { name: String, height: Option<f32> }

    #[derive(Clone, Debug, PartialEq)]
    struct Trip { number: i32, stops: Vec<Place>, guests: Option<Vec<String>> }
}

#[test]
fn records_and_options_hold_lists() {
    let place = |name: &str, height| Place { name: name.into(), height };
    let trips = vec![
        Trip { number: 2, stops: vec![place("é\t", Some(1.5)), place("", None)], guests: None },
        Trip { number: 1, stops: vec![], guests: Some(vec!["ann".into()]) },
    ];
    let list = List::from(&trips[..]);
    check(&list, trips.clone());
    check(list.chain(list.rev()).get(2), Some(trips[1].clone()));
    check(lazy(trips[1].clone()).guests.map(|guests| guests.len()), Some(1));
    check(list.flat_map(|trip| trip.stops).sorted(), vec![place("", None), place("é\t", Some(1.5))]);
    let emptied = list.map(|trip| Q::<Trip> { stops: List::empty(), guests: Maybe::none(), ..trip });
    check(emptied.min_by(|trip| trip.number), Some(Trip { guests: None, ..trips[1].clone() }));
}

#[test]
fn scalars_have_arithmetic_and_text() {
    let (text, number) = (List::from(vec!["4,25,".to_owned()]).head(), List::from(vec![9.0_f64]).head());
    check(text.split(",").map(|piece| piece.parse::<i32>()).rev(), vec![25, 4]);
    check((text.char_count(), text.slice(2, 4) + "!", text.like("4%")), (5, "25!".to_owned(), true));
    check((number.sqrt(), number.powf(2.0).max(1.0), (1.0 - number.clone()).abs()), (3.0, 81.0, 8.0));
    check((number.min(1.0).ln().exp(), number.cast::<i32>().to_text()), (1.0, "9".to_owned()));
}

#[test]
fn a_missing_item_is_an_error_that_names_its_line() {
    let (empty, rows) = (List::<i64>::from(vec![]), List::from(vec![vec![1_i64], vec![]]));
    let errors = [
        (failure(empty.head()), "no head"),
        (failure(rows.map(|row| row.head())), "no head"),
        (failure(rows.at(2)), "out of range"),
        (failure(rows.at(0).at(-1)), "out of range"),
        (failure(rows.flat_map(|row| row.tail()).len()), "no tail"),
        (failure(empty.init()), "no last item"),
        (failure(empty.max().or_fail("no bids")), "no bids"),
    ];
    for (error, words) in errors {
        assert_eq!(error.kind(), ErrorKind::Evaluation);
        assert!(error.message().contains(words) && error.message().contains(file!()), "{error}");
    }
    assert_eq!(failure(List::from(vec![i64::MAX, 1]).sum()).kind(), ErrorKind::Evaluation);
}

#[test]
fn nothing_fails_where_plain_rust_would_not() {
    let (none, divisors) = (List::<i64>::from(vec![]), List::from(vec![0_i64, 4]));
    let inverses = || divisors.map(|divisor| 8 / divisor).sum();
    check(none.map(|x| x + inverses()), vec![]);
    check(divisors.contains(0).if_else(0, inverses()), 0);
    check(divisors.filter(|d| d.ne(0) & divisors.any(|x| (x / d).eq(1))), vec![4]);
    check(
        divisors.map(|d| d.eq(0).if_else(vec![], divisors.map(|x| x / d).sorted().take(1))),
        vec![vec![], vec![0]],
    );
}

#[test]
fn an_argument_cannot_leave_its_closure() {
    let mut escaped = None;
    let list = List::from(vec![1_i64]).map(|x| escaped.insert(x).clone());
    assert!(failure((list, escaped.unwrap())).message().contains("outside that closure"));
}

#[test]
fn long_chains_run_and_deep_nesting_is_refused() {
    let list = List::from(vec![2_i64, 1]);
    check((0..2000).fold(list.sum(), |total, _| total + 1), 2003);
    check((0..600).fold(list.clone(), |list, _| list.map(|x| x + 1)), vec![602, 601]);
    check((0..40).fold(list.sum(), |x, _| x.gt(0).if_else(&x + 1, &x - 1)), 43);
    drop((0..100_000).fold(list.clone(), |list, _| list.rev()));
    fn nested(depth: usize, one: &List<i64>) -> List<i64> {
        if depth == 0 { one.clone() } else { one.flat_map(|x| nested(depth - 1, one).filter(|y| y.eq(x))) }
    }
    check(nested(30, &list), vec![2, 1]);
    assert!(failure(nested(201, &list)).message().contains("nested more than"));
}

#[test]
fn nan_is_neither_less_nor_greater() {
    let list = List::from(vec![1.0, f64::NAN, 3.0]);
    check(list.map(|x| x.gt(2.0)), vec![false, false, true]);
    check(list.map(|x| x.ge(3.0)), vec![false, false, true]);
    check(list.map(|x| !x.lt(2.0)), vec![false, true, true]);
    check(list.map(|x| x.max(2.0)), vec![2.0, 2.0, 3.0]);
    check((list.min(), list.max()), (Some(1.0), Some(3.0)));
    check(list.map(|x| list.filter(|y| y.le(&x)).sum()), vec![1.0, 0.0, 4.0]);
}
