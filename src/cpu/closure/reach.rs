//! Reachability in one pass.
//!
//! The vertices of a strong component reach the same set: their own seeds, and the sets of the
//! components below them. So each edge costs at most one union, and nothing is ever revisited.

use rayon::prelude::*;

use super::block::Block;
use super::row::Row;
use super::sparse_rows::SparseRows;
use super::union::Union;
use super::{Matrices, Operands, Pairs, pairs, split};
use crate::cpu::{Cpu, StrongComponents};
use crate::error::Result;
use crate::kernel::simd::vectorize;
use crate::limits::Limits;
use crate::parallel::{self, Pool};
use crate::plan::{Closure, Link, Matrix};
use crate::storage::Csr;

/// A block that has grown this large is closed, so that no reallocation copies much.
const BLOCK_BYTES: usize = 1 << 20;

struct Sets<'a> {
    cpu: &'a Cpu,
    limits: &'a Limits,
    steps: Vec<&'a Csr>,
    seeds: Vec<&'a Csr>,
    components: StrongComponents,
    /// The set of each finished component.
    reached: SparseRows,
    /// One to gather a component's set, and one to gather its successors.
    unions: Pool<[Union; 2]>,
}

/// The pairs `(a, c)` where `a` reaches some `b` by zero or more `steps`, and `(b, c)` is in `seeds`.
pub(super) struct Reach {
    steps: Vec<usize>,
    seeds: Vec<usize>,
    /// These pairs are the transpose of the relation.
    transposed: bool,
}

impl Reach {
    /// `None` unless the closure is plain reachability, in any spelling.
    pub fn recognize(closure: &Closure, operands: &mut Operands) -> Option<Self> {
        let paths = closure.as_paths()?;
        let (steps, transposed) = if paths.closes_seeds() {
            (paths.seeds.clone(), false)
        } else if !paths.is_one_sided() || operands.has_few_seeds(closure) {
            return None;
        } else if paths.after.is_empty() {
            (paths.before, false)
        } else {
            (paths.after, true)
        };
        let mut number = |link: Link| match link.matrix {
            Matrix::Given(matrix) => Some(operands.number(matrix, link.transposed != transposed)),
            Matrix::Derived(_) => None,
        };
        let [steps, seeds] =
            [steps, paths.seeds].map(|links| links.into_iter().filter_map(&mut number).collect());
        Some(Self { steps, seeds, transposed })
    }

    pub fn solve(&self, cpu: &Cpu, matrices: &Matrices, limits: &Limits) -> Result<Pairs> {
        let [steps, seeds]: [Vec<&Csr>; 2] = [&self.steps, &self.seeds]
            .map(|given| given.iter().map(|&matrix| &matrices.given[matrix]).collect());
        let _lease = limits.lease(matrices.vertices * StrongComponents::BYTES_PER_VERTEX)?;
        let components = StrongComponents::new(matrices.vertices, &steps, limits)?;
        let mut by_height: Vec<(u32, u32)> = components.heights.iter().copied().zip(0..).collect();
        by_height.par_sort_by_key(|&(height, _)| height);
        let reached = SparseRows::new(by_height.len());
        let mut sets = Sets { cpu, limits, steps, seeds, components, reached, unions: Pool::new() };
        // Components of one height are independent. The previous height's mean set size estimates their cost.
        let mut mean_size = 0;
        for level in by_height.chunk_by(|a, b| a.0 == b.0) {
            let compute = |part| sets.compute(&level[part]);
            let blocks = parallel::try_map(split(level.len(), level.len() * (1 + mean_size / 16)), compute)?;
            mean_size = blocks.iter().flatten().map(Block::pairs).sum::<usize>() / level.len();
            blocks.into_iter().flatten().for_each(|block| sets.reached.push(block));
        }
        let row = |vertex: usize| sets.reached.row(sets.components.of_vertex[vertex]);
        let [sources, targets] = pairs(cpu, matrices.vertices, row, limits)?;
        Ok(if self.transposed { [targets, sources] } else { [sources, targets] })
    }
}

impl Sets<'_> {
    /// The sets of some components, given as `(height, component)`. Empty blocks are left out.
    fn compute(&self, components: &[(u32, u32)]) -> Result<Vec<Block>> {
        let vertices = self.components.of_vertex.len();
        let (mut blocks, mut block) = (Vec::new(), Block::new(vertices, 0, self.limits));
        let work = |[set, below]: &mut [Union; 2]| {
            vectorize!(self.cpu.simd, || -> Result<()> {
                for &(_, component) in components {
                    self.limits.check()?;
                    self.gather(component, set, below);
                    set.take(
                        #[inline(always)]
                        |set| block.push(component, set),
                    )?;
                    if block.bytes() > BLOCK_BYTES {
                        blocks.push(std::mem::replace(&mut block, Block::new(vertices, 0, self.limits)));
                    }
                }
                Ok(())
            })
        };
        self.unions.lend(|| [(); 2].map(|()| Union::new(vertices)), work)?;
        blocks.extend(Some(block).filter(|block| block.len() > 0));
        Ok(blocks)
    }

    /// The component's own set is still empty, so its inner edges add nothing.
    #[inline(always)]
    fn gather(&self, component: u32, set: &mut Union, below: &mut Union) {
        for &member in self.components.members(component) {
            for seeds in &self.seeds {
                set.add(Row::List(seeds.row(member as usize)));
            }
            for &neighbor in self.steps.iter().flat_map(|steps| steps.row(member as usize)) {
                below.add(Row::List(&[self.components.of_vertex[neighbor as usize]]));
            }
        }
        below.take(
            #[inline(always)]
            |below| {
                below.for_each(
                    #[inline(always)]
                    |other| set.add(self.reached.row(other)),
                )
            },
        );
    }
}
