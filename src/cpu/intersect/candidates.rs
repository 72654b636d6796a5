//! The vertices that one variable of a join may take, given those bound before it.
//!
//! The set is narrowed in stages, earliest variable first. A stage keeps its result until its
//! variable moves on, so inner loops redo only the last stage.

use std::cmp::Ordering;
use std::sync::OnceLock;

use super::marks::Marks;
use crate::kernel::intersect::{Test, Variable};
use crate::kernel::simd::{Simd, vectorize};
use crate::storage::Csr;

/// One binary search costs about as much as probing or marking this many vertices in a bitmap.
const PROBES_PER_SEARCH: usize = 32;

/// What all the searches of a join read.
pub(super) struct Context<'a> {
    pub simd: Simd,
    pub sides: Vec<&'a Csr>,
    pub ranks: &'a [u32],
    /// The candidates of a variable that has no edge to an earlier one.
    pub all_vertices: OnceLock<Vec<u32>>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Binding {
    pub vertex: u32,
    /// Changes with every new binding at this depth, and is never zero.
    pub stamp: u64,
}

pub(super) struct Candidates<'a> {
    context: &'a Context<'a>,
    stages: Vec<Stage<'a>>,
}

struct Stage<'a> {
    /// The deepest variable that this stage or an earlier one reads.
    depth: usize,
    restriction: Restriction<'a>,
    /// The stamp of the binding at `depth` for which `set` was computed.
    stamp: u64,
    set: Set<'a>,
}

enum Restriction<'a> {
    AllVertices,
    /// Intersects with a row, trimmed by the tests that compare stored numbers.
    Row(&'a Csr, Vec<(usize, Test)>),
    Filter(usize, Test),
    /// Filters by a test of the candidate against itself.
    Reflexive(Test),
}

/// Sorted vertices. They get a bitmap once they have been searched often enough to pay for it.
#[derive(Default)]
struct Set<'a> {
    borrowed: Option<&'a [u32]>,
    owned: Vec<u32>,
    marks: Option<Box<Marks>>,
    is_marked: bool,
    spent_searching: usize,
}

impl Context<'_> {
    /// Whether `candidate` passes a test against the vertex `other`.
    #[inline(always)]
    pub fn passes(&self, candidate: u32, test: Test, other: u32) -> bool {
        let ids = || self.ranks[candidate as usize].cmp(&self.ranks[other as usize]);
        match test {
            Test::InRow(side) => self.sides[side].row(other as usize).binary_search(&candidate).is_ok(),
            Test::Differs => candidate != other,
            Test::IdBelow => ids() == Ordering::Less,
            Test::IdAbove => ids() == Ordering::Greater,
            Test::StoredBelow { or_equal } => candidate < other || (or_equal && candidate == other),
            Test::StoredAbove { or_equal } => candidate > other || (or_equal && candidate == other),
        }
    }

    /// The slice of the sorted `vertices` that passes the comparisons of stored numbers.
    #[inline(always)]
    fn cut<'v>(&self, mut vertices: &'v [u32], bounds: &[(usize, Test)], bound: &[Binding]) -> &'v [u32] {
        for &(depth, test) in bounds {
            let passes = |&vertex: &u32| self.passes(vertex, test, bound[depth].vertex);
            vertices = match test {
                Test::StoredBelow { .. } if vertices.last().is_none_or(passes) => vertices,
                Test::StoredBelow { .. } => &vertices[..vertices.partition_point(passes)],
                _ => &vertices[vertices.partition_point(|vertex| !passes(vertex))..],
            };
        }
        vertices
    }
}

impl<'a> Candidates<'a> {
    /// The candidates for the variable at `depth`, which is at least 1.
    pub fn new(context: &'a Context<'a>, variable: &Variable, depth: usize) -> Self {
        let is_bound = |test| matches!(test, Test::StoredBelow { .. } | Test::StoredAbove { .. });
        let mut stages: Vec<(usize, Restriction)> = (variable.rows(depth))
            .map(|(earlier, side)| {
                let bounds =
                    variable.tests.iter().filter(|&&(other, test)| other <= earlier && is_bound(test));
                (earlier, Restriction::Row(context.sides[side], bounds.copied().collect()))
            })
            .collect();
        if stages.is_empty() {
            stages.push((0, Restriction::AllVertices));
        }
        // Filtering a whole row in an inner loop could cost more than the join's optimal bound.
        let filters_from = if stages[0].0 == 0 { 0 } else { stages[stages.len().min(2) - 1].0 };
        for &(other, test) in &variable.tests {
            if other == depth {
                stages.push((filters_from, Restriction::Reflexive(test)));
            } else if !is_bound(test) && !matches!(test, Test::InRow(_)) {
                stages.push((other.max(filters_from), Restriction::Filter(other, test)));
            }
        }
        stages.sort_by_key(|&(depth, _)| depth);
        let stage = |(depth, restriction)| Stage { depth, restriction, stamp: 0, set: Set::default() };
        Self { context, stages: stages.into_iter().map(stage).collect() }
    }

    /// Brings the set up to date with the bindings before this variable.
    pub fn update(&mut self, bound: &[Binding]) {
        let context = self.context;
        let mut previous: Option<&mut Set> = None;
        for Stage { depth, restriction, stamp, set } in &mut self.stages {
            if std::mem::replace(stamp, bound[*depth].stamp) != *stamp {
                set.clear();
                vectorize!(context.simd, || set.restrict(context, restriction, *depth, previous, bound));
            }
            previous = Some(set);
        }
    }

    #[inline(always)]
    pub fn members(&self) -> &[u32] {
        self.stages.last().map_or(&[], |stage| stage.set.members())
    }
}

impl<'a> Set<'a> {
    #[inline(always)]
    fn members(&self) -> &[u32] {
        self.borrowed.unwrap_or(&self.owned)
    }

    fn clear(&mut self) {
        if let Some(marks) = self.marks.as_mut().filter(|_| self.is_marked) {
            marks.empty(self.borrowed.unwrap_or(&self.owned));
        }
        self.owned.clear();
        (self.borrowed, self.is_marked, self.spent_searching) = (None, false, 0);
    }

    #[inline(always)]
    fn restrict(
        &mut self,
        context: &'a Context<'a>,
        restriction: &Restriction<'a>,
        depth: usize,
        previous: Option<&mut Set>,
        bound: &[Binding],
    ) {
        match (restriction, previous) {
            (Restriction::Row(..), Some(previous)) if previous.members().is_empty() => {}
            (Restriction::Row(csr, bounds), previous) => {
                let row = context.cut(csr.row(bound[depth].vertex as usize), bounds, bound);
                match previous {
                    Some(previous) => previous.intersect(context, row, &mut self.owned),
                    None => self.borrowed = Some(row),
                }
            }
            (&Restriction::Filter(other, test), Some(previous)) => {
                self.keep(previous.members(), |candidate| {
                    context.passes(candidate, test, bound[other].vertex)
                });
            }
            (&Restriction::Reflexive(test), Some(previous)) => {
                self.keep(previous.members(), |candidate| context.passes(candidate, test, candidate));
            }
            _ => {
                let list = || (0..context.ranks.len() as u32).collect();
                self.borrowed = Some(context.all_vertices.get_or_init(list));
            }
        }
    }

    /// Branch-free, as a comparison of ids is unpredictable.
    #[inline(always)]
    fn keep(&mut self, candidates: &[u32], passes: impl Fn(u32) -> bool) {
        self.owned.resize(candidates.len(), 0);
        let mut kept = 0;
        for &candidate in candidates {
            self.owned[kept] = candidate;
            kept += usize::from(passes(candidate));
        }
        self.owned.truncate(kept);
    }

    /// Its cost follows the shorter input, which is what makes the join worst-case optimal.
    #[inline(always)]
    fn intersect(&mut self, context: &Context, row: &[u32], common: &mut Vec<u32>) {
        let members = self.borrowed.unwrap_or(&self.owned);
        if row.len() > members.len() * PROBES_PER_SEARCH {
            return search_each(members, row, common);
        }
        self.spent_searching += row.len() * PROBES_PER_SEARCH;
        if !self.is_marked && self.spent_searching < members.len() {
            return search_each(row, members, common);
        }
        let marks = self.marks.get_or_insert_with(|| Box::new(Marks::new(context.ranks.len())));
        if !std::mem::replace(&mut self.is_marked, true) {
            marks.fill(members);
        }
        marks.for_each_in(context.simd, row, |vertex| common.push(vertex));
    }
}

/// The searches do not depend on each other, so the CPU overlaps their cache misses.
fn search_each(short: &[u32], long: &[u32], common: &mut Vec<u32>) {
    common.extend(short.iter().filter(|vertex| long.binary_search(vertex).is_ok()));
}
