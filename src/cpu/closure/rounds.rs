//! Semi-naive evaluation of a [`System`].
//!
//! A step finds the rows that can grow, and each of those then pulls from the rows that it depends on. So
//! every row has one writer, and a round costs nothing for the rows that do not change.

use super::block::Block;
use super::row::Row;
use super::set::Set;
use super::sparse_rows::SparseRows;
use super::system::{Equation, System, Term};
use super::union::Union;
use super::{Matrices, Pairs, pairs, split};
use crate::cpu::Cpu;
use crate::error::Result;
use crate::kernel::simd::vectorize;
use crate::limits::{Lease, Limits};
use crate::parallel::{self, Pool};
use crate::plan::Matrix;
use crate::storage::{Csr, large_vec};

/// How many rows ahead a set is prefetched.
const LOOKAHEAD: usize = 4;

struct Solver<'a> {
    cpu: &'a Cpu,
    system: &'a System,
    limits: &'a Limits,
    vertices: usize,
    given: &'a [Csr],
    relations: Vec<Relation>,
    unions: Pool<Union>,
    /// For the sets, and the arrays with an entry for each vertex.
    lease: Lease,
}

struct Relation {
    /// A set for each row. Empty if only the relation's delta is read.
    sets: Vec<Set>,
    /// The pairs that its latest step added, by ascending row.
    delta: SparseRows,
}

/// The pairs of each of the system's results.
pub(super) fn solve(cpu: &Cpu, system: &System, matrices: &Matrices, limits: &Limits) -> Result<Vec<Pairs>> {
    let (vertices, given, lease) = (matrices.vertices, &matrices.given[..], limits.empty_lease());
    let relation = |equation: &Equation| {
        let sets = if matches!(equation, Equation::Union { keeps_pairs: false, .. }) { 0 } else { vertices };
        lease.grow(sets * size_of::<Set>() + vertices * SparseRows::BYTES_PER_KEY)?;
        let mut empty = large_vec(sets);
        empty.resize_with(sets, || Set::EMPTY);
        Ok(Relation { sets: empty, delta: SparseRows::new(vertices) })
    };
    let relations = system.equations.iter().map(relation).collect::<Result<_>>()?;
    let mut solver = Solver { cpu, system, limits, vertices, given, relations, unions: Pool::new(), lease };
    let mut idle_steps = 0;
    for (step, &relation) in system.order.iter().cycle().enumerate() {
        limits.check()?;
        idle_steps = if solver.step(relation, step < system.order.len())? { 0 } else { idle_steps + 1 };
        if idle_steps == system.order.len() {
            break;
        }
    }
    let pairs = |Relation { sets, .. }: &Relation| pairs(cpu, vertices, |vertex| sets[vertex].row(), limits);
    solver.relations[..system.results].iter().map(pairs).collect()
}

impl Solver<'_> {
    /// Derives a relation's next delta from its operands' deltas, and tells whether it has any pairs.
    /// Each relation must step once between two steps of any other, as only the latest delta is kept.
    fn step(&mut self, relation: usize, is_first: bool) -> Result<bool> {
        let mut blocks = match &self.system.equations[relation] {
            Equation::Union { terms, distinct_ends, .. } => {
                self.candidates(terms, *distinct_ends, is_first)?
            }
            Equation::Transpose(original) => self.relations[*original].delta.transposed(self.limits)?,
        };
        if !self.relations[relation].sets.is_empty() {
            blocks = self.insert_new(relation, blocks)?;
        }
        let delta = &mut self.relations[relation].delta;
        delta.clear();
        blocks.into_iter().for_each(|block| delta.push(block));
        Ok(!delta.keys.is_empty())
    }

    fn with_union<R>(&self, task: impl FnOnce(&mut Union) -> R) -> R {
        self.unions.lend(|| Union::new(self.vertices), task)
    }

    #[inline(always)]
    fn row(&self, matrix: Matrix, vertex: u32) -> Row<'_> {
        match matrix {
            Matrix::Given(index) => Row::List(self.given[index].row(vertex as usize)),
            Matrix::Derived(relation) => self.relations[relation].sets[vertex as usize].row(),
        }
    }

    /// The delta of a derived matrix, unless it is empty.
    #[inline(always)]
    fn delta(&self, matrix: Matrix) -> Option<&SparseRows> {
        let Matrix::Derived(relation) = matrix else { return None };
        Some(&self.relations[relation].delta).filter(|delta| !delta.keys.is_empty())
    }

    /// The pairs that the terms derive from their operands' deltas. The relation may have some already.
    fn candidates(&self, terms: &[Term], distinct_ends: bool, is_first: bool) -> Result<Vec<Block>> {
        let mut pulls = Vec::new();
        let mut entries = 0;
        for term in terms {
            let left_delta = self.delta(term.left);
            let right_delta = term.right.and_then(|right| self.delta(right));
            pulls.extend(left_delta.map(|delta| Pull::LeftDelta(delta, term.right)));
            pulls.extend(right_delta.map(|delta| Pull::RightDelta(term, delta)));
            entries += left_delta.into_iter().chain(right_delta).map(SparseRows::pairs).sum::<usize>();
            if let (true, Matrix::Given(left), None | Some(Matrix::Given(_))) =
                (is_first, term.left, term.right)
            {
                pulls.push(Pull::Seed(&self.given[left], term.right));
                entries += self.given[left].neighbors.len();
            }
        }
        let rows = self.with_union(|union| self.affected_rows(&pulls, union));
        parallel::try_map(split(rows.len(), entries + rows.len()), |part| {
            let mut block = Block::new(self.vertices, part.len(), self.limits);
            self.with_union(|union| {
                vectorize!(self.cpu.simd, || -> Result<()> {
                    for &vertex in &rows[part] {
                        self.limits.check()?;
                        for pull in &pulls {
                            self.pull(pull, vertex, union);
                        }
                        if distinct_ends {
                            union.remove(vertex);
                        }
                        union.take(
                            #[inline(always)]
                            |row| block.push(vertex, row),
                        )?;
                    }
                    Ok(())
                })
            })?;
            Ok(block)
        })
    }

    /// The rows that may grow, in ascending order.
    fn affected_rows(&self, pulls: &[Pull], union: &mut Union) -> Vec<u32> {
        let mut image = |vertices: Vec<u32>, &matrix: &Matrix| {
            vectorize!(self.cpu.simd, || {
                for vertex in vertices {
                    union.add(self.row(matrix, vertex));
                }
                union.take_list()
            })
        };
        let affected = |pull: &Pull| match pull {
            Pull::Seed(left, _) => {
                (0..left.rows.len() as u32).filter(|&row| !left.row(row as usize).is_empty()).collect()
            }
            Pull::LeftDelta(delta, _) => delta.keys.clone(),
            Pull::RightDelta(term, delta) => term.reverse_path.iter().fold(delta.keys.clone(), &mut image),
        };
        let mut lists: Vec<Vec<u32>> = pulls.iter().map(affected).collect();
        if lists.len() > 1 {
            lists.drain(..).for_each(|list| union.add(Row::List(&list)));
        }
        let mut rows = lists.pop().unwrap_or_else(|| union.take_list());
        rows.sort_unstable();
        rows
    }

    #[inline(always)]
    fn pull(&self, pull: &Pull, vertex: u32, union: &mut Union) {
        let (middles, right) = match *pull {
            Pull::Seed(left, right) => (Row::List(left.row(vertex as usize)), right),
            Pull::LeftDelta(delta, right) => (delta.row(vertex), right),
            Pull::RightDelta(term, delta) => {
                return self.row(term.left, vertex).for_each_in(
                    &delta.bitmap,
                    #[inline(always)]
                    |middle| union.add(delta.row(middle)),
                );
            }
        };
        match right {
            Some(right) => middles.for_each(
                #[inline(always)]
                |middle| union.add(self.row(right, middle)),
            ),
            None => union.add(middles),
        }
    }

    /// Adds the candidates to the relation's sets, and gives those that are new.
    fn insert_new(&mut self, relation: usize, candidates: Vec<Block>) -> Result<Vec<Block>> {
        let mut sets = std::mem::take(&mut self.relations[relation].sets);
        let (mut rest, mut first) = (&mut sets[..], 0);
        let share = |block: Block| {
            let end = block.key(block.len().checked_sub(1)?) as usize + 1;
            let sets = rest.split_off_mut(..end - first)?;
            Some((block, std::mem::replace(&mut first, end), sets))
        };
        let shares: Vec<_> = candidates.into_iter().filter_map(share).collect();
        let insert_new =
            |(block, first, sets)| self.with_union(|union| self.insert_block(&block, first, sets, union));
        let delta: Vec<Block> = parallel::try_map(shares, insert_new)?;
        self.relations[relation].sets = sets;
        Ok(delta)
    }

    /// `sets` start at the row `first`.
    fn insert_block(
        &self,
        candidates: &Block,
        first: usize,
        sets: &mut [Set],
        union: &mut Union,
    ) -> Result<Block> {
        self.limits.check()?;
        let mut delta = Block::new(self.vertices, candidates.len(), self.limits);
        let (mut new, mut grown) = (Vec::new(), 0);
        vectorize!(self.cpu.simd, || {
            for (entry, key) in candidates.keys().enumerate() {
                if entry + LOOKAHEAD < candidates.len() {
                    sets[candidates.key(entry + LOOKAHEAD) as usize - first].prefetch();
                }
                let set = &mut sets[key as usize - first];
                let bytes = set.bytes();
                delta.push(key, set.insert_new(candidates.row(entry), union.scratch(), &mut new))?;
                grown += set.bytes().saturating_sub(bytes);
            }
            self.lease.grow(grown)
        })?;
        Ok(delta)
    }
}

/// One summand of a term's delta rule.
enum Pull<'a> {
    /// A term of given matrices has all its pairs at the first step.
    Seed(&'a Csr, Option<Matrix>),
    /// The left operand's delta, joined with the whole right operand.
    LeftDelta(&'a SparseRows, Option<Matrix>),
    /// The whole left operand, joined with the right operand's delta.
    RightDelta(&'a Term, &'a SparseRows),
}
