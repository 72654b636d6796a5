//! A kernel that runs once for each origin, given a few origins at a time.

use std::sync::{Arc, Mutex};

use super::{Operands, matrix, propagate, propagate_each, topological};
use crate::attempt::{Attempt, decline, speculate};
use crate::exec::{Context, Environment, Relation};
use crate::kernel::{Kernels, Ran};
use crate::limits::Limits;
use crate::parallel::lock;
use crate::plan::{Kernel, Plan, Role};
use crate::storage::{Batch, Dictionary, Graph, Type};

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
        if keyed[0].rows == 0 {
            return Ok(Batch::empty(self.schema));
        }
        let operands = self.operands(keyed.into_iter().map(Relation::from).collect(), limits);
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

    /// The same for one origin, which neither the seeds nor the result have a column for.
    pub fn run_one(&self, keyed: Vec<Relation>, limits: &Limits) -> Attempt<Ran<Relation>> {
        let (seeds, operands) = (keyed[0].clone(), self.operands(keyed, limits));
        match self.kernel {
            Kernel::PropagateEach(rule, _) => {
                propagate::from_seeds(&operands, &operands.along_edges(&rule.term)?, rule, &seeds)
            }
            Kernel::Topological(solve) => topological::run(&operands, solve),
            _ => decline("its searches run together"),
        }
    }

    pub fn ids(&self) -> &Arc<Dictionary> {
        &self.matrices[0].ids
    }

    fn operands<'b>(&'b self, keyed: Vec<Relation>, limits: &'b Limits) -> Operands<'b> {
        let Self { schema, environment, .. } = *self;
        let keyed = self.kernel.origins().into_iter().map(|(role, _)| role).zip(keyed);
        let (matrices, tables) = (self.matrices.clone(), self.tables.iter().cloned().chain(keyed).collect());
        Operands { matrices, tables, wanted: None, schema, environment, limits, exchange: None }
    }

    pub fn last_run(&self) -> Option<Ran<()>> {
        lock(&self.history).1.take()
    }
}
