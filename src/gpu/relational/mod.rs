//! Joins, reductions and rankings of plain rows.
//!
//! Each step gives a thread to a row or to a match, never to a key, so a hub needs no care. Where the size of
//! a result is not known, the threads count, a prefix sum places their rows, and the host reads only the total.

mod admit;
mod compare;
mod copy;
mod group;
mod join;
mod lookup;
mod sort;
mod table;

use std::any::Any;
use std::sync::Arc;

use self::table::Table;
use super::device::{DeviceArray, Program};
use super::wgsl::{Scalar, Shader, template};
use super::{Context, Gpu, Work};
use crate::attempt::{Attempt, OrDecline, require, settle};
use crate::kernel::Vertices;
use crate::kernel::relational::{RowSteps, Rows, StagedJoin, TOO_MANY_ROWS};
use crate::limits::Limits;
use crate::plan::{Op, Reduction, Window};
use crate::storage::{Batch, Dictionary, Type};

/// Shaders index with 32 bits, and may step a little past the last word.
const MOST_WORDS: usize = 1 << 31;

impl RowSteps for Gpu {
    fn admit(&self, op: &Op, schema: &[Type]) -> Attempt<()> {
        admit::admit(op, schema)
    }

    fn upload(&self, rows: &Batch, ids: &Arc<Dictionary>) -> Attempt<Rows> {
        self.make_rows(|context| Table::upload(context, rows, ids))
    }

    fn concat(&self, parts: &[Rows]) -> Attempt<Rows> {
        self.make_rows(|context| {
            context.concat(&parts.iter().map(|part| context.table(part)).collect::<Attempt<Vec<_>>>()?)
        })
    }

    fn index(&self, rows: &Rows, keys: usize) -> Attempt<Rows> {
        self.make_rows(|context| context.index(context.table(rows)?, keys))
    }

    fn join(&self, join: &StagedJoin, limits: &Limits) -> Attempt<Rows> {
        self.make_rows(|context| join::run(context, join, limits))
    }

    fn reduce(&self, rows: &Rows, reduction: &Reduction) -> Attempt<Rows> {
        self.make_rows(|context| group::reduce(context, context.table(rows)?, reduction))
    }

    fn number(&self, rows: &Rows, window: &Window) -> Attempt<Rows> {
        self.make_rows(|context| context.number(context.table(rows)?, window))
    }

    fn arrays(&self, rows: &Rows) -> Attempt<Vertices> {
        self.attempt(Work::Unknown, |context| context.arrays(context.table(rows)?))
    }
}

impl Gpu {
    fn make_rows(&self, make: impl FnOnce(&Context) -> Attempt<Table>) -> Attempt<Rows> {
        Ok(Arc::new(self.attempt(Work::Unknown, make)?))
    }
}

impl Context {
    fn table<'a>(&self, rows: &'a Rows) -> Attempt<&'a Table> {
        let table = (&**rows as &dyn Any).downcast_ref::<Table>();
        table.filter(|table| table.is_in(self)).or_decline("a table is on another device")
    }

    /// At least this many words, of any contents. Sizes are rounded up, so that a later block can reuse them.
    fn words(&self, len: usize) -> Attempt<Arc<DeviceArray>> {
        const SIZES_PER_DOUBLING: usize = 8;
        require(len <= MOST_WORDS, TOO_MANY_ROWS)?;
        let step = (len.next_power_of_two() / (2 * SIZES_PER_DOUBLING)).max(1);
        Ok(self.memory.scratch(Scalar::U32, len.next_multiple_of(step))?)
    }

    fn cleared_words(&self, len: usize) -> Attempt<Arc<DeviceArray>> {
        let words = self.words(len)?;
        self.memory.clear(&[&words])?;
        Ok(words)
    }

    /// Queues the shader's `visit(at)` for each of some items, which takes about so many random reads.
    fn visit(&self, mut shader: Shader, ids: &Dictionary, items: usize, reads: usize) -> Attempt<Program> {
        shader.code(template!("rows_each"));
        shader.size("items", items);
        let program = self.compile(shader, ids)?;
        self.memory.run(&[program.each("each_item", items).costing((items * reads) as u64)])?;
        Ok(program)
    }

    /// Turns the counts that `program` wrote into places, and gives their total. The same round trip checks it.
    fn place(&self, counts: &Arc<DeviceArray>, len: usize, program: &Program) -> Attempt<usize> {
        let total = self.prefix_sums(counts, len)?;
        let words = self.memory.peek(&Vec::from_iter([&total].into_iter().chain(&program.failure)))?;
        if words[1..].iter().any(|&failed| failed != 0) {
            program.check()?;
        }
        Ok(words[0] as usize)
    }
}

/// Declines for `reason` if one of the program's own `ensure`s has failed.
fn check(program: &Program, reason: &'static str) -> Attempt<()> {
    require(settle(program.check())?.is_ok(), reason)
}
