//! A select that remembers its join orders, so that a loop does not plan it in every pass.

use std::sync::{Arc, Mutex};

use super::{Input, Pipeline, Threads, estimate, keeps_its_rows};
use crate::error::Result;
use crate::exec::Relation;
use crate::limits::Limits;
use crate::parallel::lock;
use crate::plan::Select;
use crate::storage::Batch;

/// The first orders are not kept, since they still avoid indexes that a loop will come to want.
const TRIAL_ORDERS: usize = 4;
/// Planning takes no time beside a join of this cost.
const COST_WORTH_PLANNING: f64 = 1e6;

/// A select with its parameters bound. Clones share its orders.
#[derive(Clone)]
pub(crate) struct Prepared(Arc<(Select, Mutex<Orders>)>);

#[derive(Default)]
struct Orders {
    planned: usize,
    kept: Vec<(Situation, Arc<Pipeline>)>,
}

/// Whether repeats may be left out, and the logarithm of each atom's size.
type Situation = (bool, Vec<u32>);

impl Prepared {
    /// As [`Pipeline::plan`], or an earlier order if its inputs were about as large.
    pub(in crate::exec) fn pipeline(
        &self,
        inputs: &[Input],
        as_set: bool,
        limits: &Limits,
    ) -> Result<Arc<Pipeline>> {
        let size = |&input: &Input| Ok((estimate::rows(input)? as u64).max(1).ilog2().div_ceil(2));
        let key = (as_set, inputs[..self.atoms.len()].iter().map(size).collect::<Result<_>>()?);
        if let Some((_, kept)) = lock(&self.0.1).kept.iter().find(|(own, _)| *own == key) {
            return Ok(kept.clone());
        }
        let pipeline = Arc::new(Pipeline::plan(self, inputs, as_set, limits)?);
        let mut orders = lock(&self.0.1);
        orders.planned += 1;
        if orders.planned > TRIAL_ORDERS && pipeline.cost < COST_WORTH_PLANNING {
            orders.kept.push((key, pipeline.clone()));
        }
        Ok(pipeline)
    }

    /// As [`collect`](super::collect).
    pub(in crate::exec) fn collect(&self, inputs: &[Relation], limits: &Limits) -> Result<Batch> {
        if keeps_its_rows(self) {
            return super::collect(self, inputs, limits);
        }
        let inputs: Vec<Input> = inputs.iter().map(Input::fixed).collect();
        self.pipeline(&inputs, false, limits)?.collect(&inputs, Threads::All, limits)
    }
}

impl From<Select> for Prepared {
    fn from(select: Select) -> Self {
        Self(Arc::new((select, Mutex::default())))
    }
}

impl std::ops::Deref for Prepared {
    type Target = Select;

    fn deref(&self) -> &Select {
        &self.0.0
    }
}
