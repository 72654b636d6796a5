//! Seeded random queries, each made together with the plain Rust that it should agree with.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;

use graphq::collections::{Data, List, Q, Query, lazy};
use graphq::{Engine, Format};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::collections::support::{engine, lists, numbers};

/// Evaluates eagerly. `None` is a failure.
type Model<T> = Rc<dyn Fn() -> Option<T>>;
type Both<T> = (Q<T>, Model<T>);
/// Each item with what a closure gives for it.
type Applied<T, U> = Model<Vec<(T, U)>>;

fn model<A: 'static, T>(input: Model<A>, then: impl Fn(A) -> Option<T> + 'static) -> Model<T> {
    Rc::new(move || then(input()?))
}

fn both<A: 'static, B: 'static>(a: Model<A>, b: Model<B>) -> Model<(A, B)> {
    Rc::new(move || a().zip(b()))
}

fn constant<T: Data + Clone + Query<T>>(value: T) -> Both<T> {
    (lazy(value.clone()), Rc::new(move || Some(value.clone())))
}

fn firsts<T, U>(pairs: impl IntoIterator<Item = (T, U)>) -> Option<Vec<T>> {
    Some(pairs.into_iter().map(|pair| pair.0).collect())
}

fn seconds<T, U>(pairs: impl IntoIterator<Item = (T, U)>) -> Option<Vec<U>> {
    Some(pairs.into_iter().map(|pair| pair.1).collect())
}

pub struct Generator {
    random: Xoshiro256PlusPlus,
    ints: Vec<Both<i64>>,
    lists: Vec<Both<Vec<i64>>>,
    table: Both<Vec<Vec<i64>>>,
}

/// A type that closures take.
trait Item: Data + Clone + Default {
    fn in_scope(generator: &mut Generator) -> &mut Vec<Both<Self>>;
    fn list(generator: &mut Generator, depth: u32) -> Both<Vec<Self>>;
}

impl Item for i64 {
    fn in_scope(generator: &mut Generator) -> &mut Vec<Both<Self>> {
        &mut generator.ints
    }

    fn list(generator: &mut Generator, depth: u32) -> Both<Vec<Self>> {
        generator.list(depth)
    }
}

impl Item for Vec<i64> {
    fn in_scope(generator: &mut Generator) -> &mut Vec<Both<Self>> {
        &mut generator.lists
    }

    fn list(generator: &mut Generator, depth: u32) -> Both<Vec<Self>> {
        generator.nested(depth)
    }
}

type Body<'a, T, U> = Box<dyn FnOnce(Q<T>) -> Q<U> + 'a>;

impl Generator {
    pub fn new(seed: u64) -> Self {
        Self {
            random: Xoshiro256PlusPlus::seed_from_u64(seed),
            ints: Vec::new(),
            lists: [0, 4, 6].map(|count| constant(numbers(seed + count, count as usize, 5))).into(),
            table: constant(lists(seed, 4)),
        }
    }

    /// Which of `count` forms to make. At depth 0 it is the first, a leaf.
    fn form(&mut self, depth: u32, count: usize) -> (usize, u32) {
        depth.checked_sub(1).map_or((0, 0), |below| (self.random.random_range(0..count), below))
    }

    /// Most often the innermost variable.
    fn in_scope<T: Item>(&mut self) -> Option<Both<T>> {
        let back = self.random.random_range(0..6_usize).saturating_sub(2);
        T::in_scope(self).iter().rev().nth(back).cloned()
    }

    /// Calls a method of a random list with a random closure.
    fn each<T: Item, U: Data, R>(
        &mut self,
        depth: u32,
        body: fn(&mut Self, u32) -> Both<U>,
        method: impl FnOnce(List<T>, Body<T, U>) -> R,
    ) -> (R, Applied<T, U>) {
        let ((list, items), slot) = (T::list(self, depth), Rc::new(RefCell::new(T::default())));
        let (mut result, argument): (Model<U>, _) = (Rc::new(|| None), slot.clone());
        let closure = |item| {
            T::in_scope(self).push((item, Rc::new(move || Some(argument.borrow().clone()))));
            let query;
            (query, result) = body(self, depth);
            T::in_scope(self).pop();
            query
        };
        let query = method(list, Box::new(closure));
        let apply = move |item: T| {
            slot.replace(item.clone());
            Some((item, result()?))
        };
        (query, model(items, move |items| items.into_iter().map(&apply).collect()))
    }

    fn choice<T: Data>(&mut self, depth: u32, branch: fn(&mut Self, u32) -> Both<T>) -> Both<T> {
        let ((test, holds), yes, no) = (self.bool(depth), branch(self, depth), branch(self, depth));
        (test.if_else(yes.0, no.0), model(holds, move |holds| if holds { yes.1() } else { no.1() }))
    }

    fn int(&mut self, depth: u32) -> Both<i64> {
        let (form, depth) = self.form(depth, 12);
        if form < 2 {
            return self.in_scope().unwrap_or_else(|| constant(self.random.random_range(0..4)));
        } else if form < 4 {
            let ((a, left), (b, right)) = (self.int(depth), self.int(depth));
            return match self.random.random_range(0..5) {
                0 => (a / b, model(both(left, right), |(a, b)| a.checked_div(b))),
                1 => (a * b % 5, model(both(left, right), |(a, b)| Some(a * b % 5))),
                _ => (a - b, model(both(left, right), |(a, b)| Some(a - b))),
            };
        } else if form == 4 {
            return self.choice(depth, Self::int);
        }
        let (list, items) = self.list(depth);
        match form {
            5 => (list.len(), model(items, |items| Some(items.len() as i64))),
            6 => (list.sum(), model(items, |items| Some(items.iter().sum()))),
            7 => (list.min().unwrap_or(-1), model(items, |items| items.into_iter().min().or(Some(-1)))),
            8 => (list.last().unwrap_or(-1), model(items, |mut items| items.pop().or(Some(-1)))),
            9 => (
                list.fold(1, |a, b| a.max(b)),
                model(items, |items| Some(items.into_iter().fold(1, i64::max))),
            ),
            10 => (list.head(), model(items, |items| items.first().copied())),
            _ => {
                let (at, place) = self.int(depth);
                let get = |(items, at): (Vec<i64>, i64)| Some(*items.get(at as usize).unwrap_or(&-1));
                (list.get(at).unwrap_or(-1), model(both(items, place), get))
            }
        }
    }

    fn bool(&mut self, depth: u32) -> Both<bool> {
        let (form, below) = self.form(depth, 8);
        match form {
            0..=3 => {
                let ((a, left), (b, right)) = (self.int(below), self.int(0));
                let tests = [a.eq(&b), a.ne(&b), a.lt(&b), a.ge(&b)];
                let at = self.random.random_range(0..tests.len());
                (
                    tests[at].clone(),
                    model(both(left, right), move |(a, b)| Some([a == b, a != b, a < b, a >= b][at])),
                )
            }
            4 | 5 => {
                let ((a, left), (b, right), is_or) = (self.bool(below), self.bool(below), form == 4);
                (
                    if is_or { a | b } else { a & b },
                    model(left, move |a| if a == is_or { Some(a) } else { right() }),
                )
            }
            6 => {
                let (any, tested) = self.each::<i64, _, _>(below, Self::bool, |list, test| list.any(test));
                (any, model(tested, |tested| Some(tested.iter().any(|pair| pair.1))))
            }
            _ => {
                let (all, tested) = self.each::<i64, _, _>(below, Self::bool, |list, test| list.all(test));
                (all, model(tested, |tested| Some(tested.iter().all(|pair| pair.1))))
            }
        }
    }

    /// The forms that suit items of any type.
    fn rearranged<T: Item>(&mut self, depth: u32) -> Both<Vec<T>> {
        match self.random.random_range(0..11) {
            0..=2 => {
                let (kept, tested) = self.each::<T, _, _>(depth, Self::bool, |list, test| list.filter(test));
                (kept, model(tested, |tested| firsts(tested.into_iter().filter(|pair| pair.1))))
            }
            3 => {
                let (kept, tested) =
                    self.each::<T, _, _>(depth, Self::bool, |list, test| list.take_while(test));
                (kept, model(tested, |tested| firsts(tested.into_iter().take_while(|pair| pair.1))))
            }
            4 => {
                let (sorted, keyed) = self.each::<T, _, _>(depth, Self::int, |list, key| list.sort_by(key));
                let sort = |mut keyed: Vec<(T, i64)>| {
                    keyed.sort_by_key(|pair| pair.1);
                    firsts(keyed)
                };
                (sorted, model(keyed, sort))
            }
            5 => {
                let (kept, keyed) = self.each::<T, _, _>(depth, Self::int, |list, key| list.distinct_by(key));
                let unique = |keyed: Vec<(T, i64)>| {
                    let mut seen = HashSet::new();
                    firsts(keyed.into_iter().filter(|pair| seen.insert(pair.1)))
                };
                (kept, model(keyed, unique))
            }
            6 => {
                let ((a, left), (b, right)) = (T::list(self, depth), T::list(self, depth));
                (lazy::<Vec<T>>(a).chain(b), model(both(left, right), |(a, b)| Some([a, b].concat())))
            }
            7 => {
                let (list, items) = T::list(self, depth);
                (list.rev(), model(items, |items| Some(items.into_iter().rev().collect())))
            }
            8 | 9 => {
                let ((list, items), (count, number)) = (T::list(self, depth), self.int(depth));
                let takes = self.random.random();
                let cut = move |(items, count): (Vec<T>, i64)| {
                    let (front, back) = items.split_at(items.len().min(count.max(0) as usize));
                    Some(if takes { front } else { back }.to_vec())
                };
                (if takes { list.take(count) } else { list.skip(count) }, model(both(items, number), cut))
            }
            _ => self.choice(depth, T::list),
        }
    }

    fn mapped<T: Item, U: Data>(&mut self, depth: u32, body: fn(&mut Self, u32) -> Both<U>) -> Both<Vec<U>> {
        let (mapped, applied) = self.each::<T, U, _>(depth, body, |list, change| list.map(change));
        (mapped, model(applied, seconds))
    }

    fn list(&mut self, depth: u32) -> Both<Vec<i64>> {
        match self.form(depth, 14) {
            (0, _) => self.in_scope().unwrap_or_else(|| self.lists[2].clone()),
            (1..=6, depth) => self.rearranged(depth),
            (7, depth) => self.mapped::<i64, _>(depth, Self::int),
            (8, depth) => self.mapped::<Vec<i64>, _>(depth, Self::int),
            (9, depth) => {
                let (lists, items) = self.nested(depth);
                (lists.flatten(), model(items, |lists| Some(lists.concat())))
            }
            (10, depth) => {
                let (lists, items) = self.nested(depth);
                (lists.head(), model(items, |lists| lists.into_iter().next()))
            }
            (11, depth) => {
                let ((a, left), (b, right)) = (self.list(depth), self.list(depth));
                let sums = |(a, b): (Vec<i64>, Vec<i64>)| Some(a.iter().zip(b).map(|(a, b)| a + b).collect());
                (a.zip(b).map(|(a, b)| a + b), model(both(left, right), sums))
            }
            (12, depth) => {
                let (end, number) = self.int(depth);
                (List::range(0, end % 4), model(number, |end| Some((0..end % 4).collect())))
            }
            (_, depth) => {
                let shared = self.list(depth);
                self.lists.push(shared.clone());
                let (body, items) = self.list(depth);
                self.lists.pop();
                (body, model(shared.1, move |_| items()))
            }
        }
    }

    pub fn nested(&mut self, depth: u32) -> (List<Vec<i64>>, Model<Vec<Vec<i64>>>) {
        match self.form(depth, 8) {
            (0, _) => self.table.clone(),
            (1 | 2, depth) => self.mapped::<i64, _>(depth, Self::list),
            (3 | 4, depth) => self.mapped::<Vec<i64>, _>(depth, Self::list),
            (5, depth) => {
                let (groups, keyed) =
                    self.each::<i64, _, _>(depth, Self::int, |list, key| list.group_by(key));
                let group = |keyed: Vec<(i64, i64)>| {
                    let mut groups: BTreeMap<i64, Vec<i64>> = BTreeMap::new();
                    keyed.into_iter().for_each(|(item, key)| groups.entry(key).or_default().push(item));
                    seconds(groups)
                };
                (groups.values(), model(keyed, group))
            }
            (_, depth) => self.rearranged(depth),
        }
    }
}

/// Where plain Rust fails, a query may fail too, or never compute the failing part.
pub fn agree_on(engine: &Engine, seeds: std::ops::Range<u64>, depth: u32) {
    let (count, mut filled) = (seeds.end - seeds.start, 0);
    for seed in seeds {
        let (query, model) = Generator::new(seed).nested(depth);
        let expected = model();
        for prepared in [engine.prepare_unoptimized(&query).unwrap(), engine.prepare(&query).unwrap()] {
            match (prepared.run(), &expected) {
                (Err(error), None) => {
                    assert_eq!(error.kind(), graphq::ErrorKind::Evaluation, "seed {seed}: {error}")
                }
                (found, expected) => assert!(
                    expected.is_none() || found.as_ref().ok().map(|found| &found.0) == expected.as_ref(),
                    "seed {seed}: {:?}, not {expected:?}\n{}",
                    found.map(|found| found.0),
                    prepared.explain(Format::Text).unwrap()
                ),
            }
        }
        filled += u64::from(expected.is_some_and(|lists| lists.iter().any(|list| !list.is_empty())));
    }
    assert!(filled * 4 >= count, "only {filled} of {count} queries have items");
}

#[test]
fn shallow_queries_agree_with_iterators() {
    agree_on(&engine(), 0..200, 3);
}

#[test]
fn deep_queries_agree_with_iterators() {
    let count = std::env::var("GRAPHQ_RANDOM_QUERIES").map_or(60, |count| count.parse().unwrap());
    agree_on(&engine(), 200..200 + count, 5);
}
