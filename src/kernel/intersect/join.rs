//! Plans a worst-case optimal join: the order of the variables, and what each must satisfy.

use std::cmp::Reverse;
use std::sync::Arc;

use super::is_complete;
use crate::plan::{Constraint, Intersect};
use crate::storage::{Dictionary, Graph, Side, sorted_set};

/// Beyond this many variables, there are too many stored orders to search one by one.
const MOST_SPLIT: usize = 4;

/// Searches that together find each match of a pattern once.
pub(crate) struct Join {
    pub ids: Arc<Dictionary>,
    /// The distinct matrices, each in one direction, that the searches read.
    pub sides: Vec<Arc<Side>>,
    pub searches: Vec<Search>,
    /// The number of columns in a key. If there are several, no two searches find the same key,
    /// and each search has its first variable in the key.
    pub key_width: usize,
}

/// Binds the variables one after another. A variable is named by its depth, its position in that order.
#[derive(PartialEq)]
pub(crate) struct Search {
    pub variables: Vec<Variable>,
    /// The depth of each column of the key.
    pub key: Vec<usize>,
    /// How many matches of the pattern each match of the search stands for.
    pub weight: u64,
}

/// What a vertex must satisfy to be bound at one depth.
#[derive(PartialEq)]
pub(crate) struct Variable {
    /// Each compares it with the vertex at this or an earlier depth. Sorted, without repeats.
    pub tests: Vec<(usize, Test)>,
}

/// How a candidate must relate to another vertex.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Test {
    /// It is in the other vertex's row of the matrix with this index in [`Join::sides`].
    InRow(usize),
    Differs,
    IdBelow,
    IdAbove,
    /// These two compare stored numbers, and always come with an [`InRow`](Self::InRow).
    StoredBelow {
        or_equal: bool,
    },
    StoredAbove {
        or_equal: bool,
    },
}

impl Join {
    pub(super) fn new(pattern: &Intersect, graphs: &[Graph]) -> Self {
        let mut join = Self::empty(pattern, graphs);
        let lists_matches = (0..pattern.variables).all(|variable| pattern.group_by.contains(&variable));
        if (3..=MOST_SPLIT).contains(&pattern.variables)
            && is_complete(pattern)
            && (join.key_width < 2 || lists_matches)
        {
            for descending in permutations(pattern.variables) {
                join.add_descending(pattern, graphs, &descending);
            }
        } else {
            join.add_search(pattern, graphs, &binding_order(pattern), None);
        }
        join
    }

    pub(super) fn empty(pattern: &Intersect, graphs: &[Graph]) -> Self {
        Self {
            ids: graphs[0].ids.clone(),
            sides: Vec::new(),
            searches: Vec::new(),
            key_width: pattern.group_by.len(),
        }
    }

    /// Hubs have the lowest stored numbers. With the stored order of its vertices fixed, a search
    /// reads only the short part of each row that lies below some vertex. That part is shortest if
    /// the row is the highest vertex's, which therefore is bound second.
    pub(super) fn add_descending(&mut self, pattern: &Intersect, graphs: &[Graph], descending: &[usize]) {
        let mut order = descending.to_vec();
        order.swap(0, 1);
        self.add_search(pattern, graphs, &order, Some(descending));
    }

    /// `descending` keeps only the matches with that order of stored numbers. Among equal
    /// numbers the greater variable counts as higher, so that each match has just one order.
    pub(super) fn add_search(
        &mut self,
        pattern: &Intersect,
        graphs: &[Graph],
        order: &[usize],
        descending: Option<&[usize]>,
    ) {
        let depth = places(order);
        let mut tests = vec![Vec::new(); order.len()];
        // A test goes to the later of its two variables.
        let mut require =
            |a: usize, b: usize, test| tests[depth[a].max(depth[b])].push((depth[a].min(depth[b]), test));
        let is_later = |a: usize, b: usize| depth[a] > depth[b];
        for (&[source, target], graph) in pattern.edges.iter().zip(graphs) {
            let side = if is_later(source, target) { &graph.incoming } else { &graph.outgoing };
            require(source, target, Test::InRow(side.number_among(&mut self.sides)));
            if let Some(height) = descending.filter(|_| source != target).map(places) {
                let (high, low) =
                    if height[source] < height[target] { (source, target) } else { (target, source) };
                let or_equal = graph.facts.self_loops && low < high;
                let (below, above) = (Test::StoredBelow { or_equal }, Test::StoredAbove { or_equal });
                require(low, high, if is_later(low, high) { below } else { above });
            }
        }
        for constraint in &pattern.constraints {
            match *constraint {
                Constraint::NotEqual(a, b) => require(a, b, Test::Differs),
                Constraint::Less(low, high) if is_later(low, high) => require(low, high, Test::IdBelow),
                Constraint::Less(low, high) => require(low, high, Test::IdAbove),
            }
        }
        let variables: Vec<Variable> = tests.into_iter().map(Variable::new).collect();
        let key: Vec<usize> = pattern.group_by.iter().map(|&variable| depth[variable]).collect();
        match self.searches.iter_mut().find(|known| known.variables == variables && known.key == key) {
            Some(known) => known.weight += 1,
            None => self.searches.push(Search { variables, key, weight: 1 }),
        }
    }
}

impl Side {
    /// Its position in a list of distinct sides, which it joins if it is new.
    pub(crate) fn number_among(self: &Arc<Self>, known: &mut Vec<Arc<Self>>) -> usize {
        known.iter().position(|other| Arc::ptr_eq(other, self)).unwrap_or_else(|| {
            known.push(self.clone());
            known.len() - 1
        })
    }
}

impl Variable {
    fn new(tests: Vec<(usize, Test)>) -> Self {
        Self { tests: sorted_set(tests) }
    }

    /// The depth and matrix of each earlier vertex whose row must hold this variable, which is at `depth`.
    pub fn rows(&self, depth: usize) -> impl Iterator<Item = (usize, usize)> {
        self.tests.iter().filter_map(move |&(other, test)| match test {
            Test::InRow(side) if other < depth => Some((other, side)),
            _ => None,
        })
    }
}

/// Starts with a key variable, and then always takes the one with the most edges to those before it.
fn binding_order(pattern: &Intersect) -> Vec<usize> {
    let mut order = Vec::new();
    let merit = |variable: usize, order: &[usize]| {
        let neighbors = || {
            let ends = pattern.edges.iter().flat_map(|&[a, b]| [(a, b), (b, a)]);
            ends.filter(move |&(end, _)| end == variable).map(|(_, other)| other)
        };
        let ties = neighbors().filter(|other| order.contains(other)).count();
        (ties > 0, pattern.group_by.contains(&variable), ties, neighbors().count(), Reverse(variable))
    };
    while let Some(next) = (0..pattern.variables)
        .filter(|variable| !order.contains(variable))
        .max_by_key(|&variable| merit(variable, &order))
    {
        order.push(next);
    }
    order
}

/// The inverse of a permutation.
fn places(order: &[usize]) -> Vec<usize> {
    let mut places = vec![0; order.len()];
    for (place, &item) in order.iter().enumerate() {
        places[item] = place;
    }
    places
}

fn permutations(count: usize) -> Vec<Vec<usize>> {
    (0..count).fold(vec![Vec::new()], |shorter, item| {
        let with_item = |order: &Vec<usize>, at| [&order[..at], &[item], &order[at..]].concat();
        shorter.iter().flat_map(|order| (0..=item).map(move |at| with_item(order, at))).collect()
    })
}
