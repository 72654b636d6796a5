//! A kernel that runs once for each origin, given a few origins at a time.

use std::sync::Mutex;

use super::{Operands, matrix, propagate_each};
use crate::attempt::{Attempt, speculate};
use crate::exec::{Context, Environment, Relation};
use crate::kernel::{Kernels, Ran};
use crate::limits::Limits;
use crate::parallel::lock;
use crate::plan::{Kernel, Plan, Role};
use crate::storage::{Batch, Graph, Type};

pub(in crate::exec) struct Searches<'a> {
    kernel: &'a Kernel,
    matrices: Vec<Graph>,
    /// Those that have no origin.
    tables: Vec<(Role, Relation)>,
    schema: &'a [Type],
    environment: &'a Environment,
    /// What [`propagate_each::run`] carries from one call to the next, and how the last one ran.
    history: Mutex<(Option<usize>, Option<Ran<()>>)>,
}

impl<'a> Searches<'a> {
    pub fn bind<'c: 'a>(context: &mut dyn Context<'c>, plan: &'a Plan, kernel: &'a Kernel) -> Attempt<Self> {
        let (matrices, origins) = (matrix::operands(context, plan, kernel)?, kernel.origins());
        let is_shared = |role| role != Role::Matrix && origins.iter().all(|(own, _)| *own != role);
        let shared = plan.operands().filter(|&(role, _)| is_shared(role));
        let tables = shared.map(|(role, table)| Ok((role, speculate(context.evaluate(table))?)));
        let (tables, environment) = (tables.collect::<Attempt<_>>()?, context.environment());
        Ok(Self { kernel, matrices, tables, schema: &plan.schema, environment, history: Mutex::default() })
    }

    /// The fewest origins that keep all threads busy.
    pub fn at_once(&self) -> usize {
        let each = if let Kernel::Levels(_) = self.kernel { Kernels::SEARCHES_AT_ONCE } else { 1 };
        each * rayon::current_num_threads()
    }

    /// `keyed` has some origins' rows of each table of [`Kernel::origins`].
    pub fn run(&self, keyed: Vec<Batch>, limits: &Limits) -> Attempt<Batch> {
        let Self { schema, environment, .. } = *self;
        if keyed[0].rows == 0 {
            return Ok(Batch::empty(schema));
        }
        let keyed = self.kernel.origins().into_iter().zip(keyed).map(|((role, _), rows)| (role, rows.into()));
        let (matrices, tables) = (self.matrices.clone(), self.tables.iter().cloned().chain(keyed).collect());
        let operands =
            Operands { matrices, tables, wanted: None, schema, environment, limits, exchange: None };
        let mut credit = lock(&self.history).0;
        let ran = match self.kernel {
            Kernel::PropagateEach(rule, origin) => {
                propagate_each::run(&operands, rule, *origin, &mut credit)?
            }
            kernel => operands.run(kernel)?,
        };
        let rows = ran.value.batch()?;
        *lock(&self.history) = (credit, Some(ran.giving(())));
        Ok(rows)
    }

    pub fn last_run(&self) -> Option<Ran<()>> {
        lock(&self.history).1.take()
    }
}
