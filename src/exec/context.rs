//! What an operator may ask of the executor that runs it.

use std::any::Any;
use std::sync::Arc;

use super::select::Prepared;
use super::source::Source;
use super::{Destination, Environment, Peers, Relation, encoding};
use crate::error::Result;
use crate::limits::Limits;
use crate::plan::{PhysicalPlan, Plan, Reduction, Scope, Select};
use crate::storage::Dictionary;

pub(crate) trait Context<'a> {
    fn environment(&self) -> &'a Environment;

    fn limits(&self) -> &'a Limits;

    fn physical(&self) -> &'a PhysicalPlan;

    /// The other machines that run the same plan, if there are any.
    fn peers(&self) -> Option<&'a dyn Peers>;

    /// On a cluster, this machine's partition.
    fn evaluate(&mut self, plan: &Plan) -> Result<Relation> {
        self.evaluate_at(plan, Destination::Here)
    }

    /// The same, with the rows moved to `to` if there are other machines.
    fn evaluate_at(&mut self, plan: &Plan, to: Destination) -> Result<Relation>;

    /// The same for an operator on vertex arrays over `ids`, which the result may then be already.
    fn evaluate_over(&mut self, plan: &Plan, ids: &Arc<Dictionary>) -> Result<Relation>;

    /// What the variables of the loop `plan` start from: their first values, or those of a checkpoint.
    fn begin_loop(&mut self, plan: &Plan) -> Result<Vec<Relation>>;

    /// One pass of the loop `plan`: the next values of its variables, given their `values`.
    fn evaluate_pass(&mut self, plan: &Plan, scope: Scope, values: Vec<Relation>) -> Result<Vec<Relation>>;

    /// What the operator of `plan` keeps from one pass to the next.
    fn state(&mut self, plan: &Plan) -> &mut Option<Box<dyn Any>>;

    /// The rows of `plan`, with the joins that only `user` reads left to run as it consumes them.
    fn sources(&mut self, plan: &Plan, user: &Plan) -> Result<Vec<Source>>;

    /// The same for a `user` that reduces them. On a cluster, each machine's rows are reduced first.
    fn sources_to_reduce(&mut self, plan: &Plan, user: &Plan, reduction: &Reduction) -> Result<Vec<Source>>;

    /// Whether `input` has no value yet, and can be computed as `user` consumes it.
    fn can_pipeline(&self, input: &Plan, user: &Plan) -> bool;

    fn evaluate_all(&mut self, plans: &[Plan]) -> Result<Vec<Relation>> {
        plans.iter().map(|plan| self.evaluate(plan)).collect()
    }

    /// As [`Peers::place_of`].
    fn place_of(&self, plan: &Plan, index: usize) -> Destination {
        self.peers().map_or(Destination::Here, |peers| peers.place_of(plan, index))
    }

    /// A value for each variable of the loop `plan`, at that variable's place.
    fn evaluate_variables(&mut self, plan: &Plan, values: &[Plan]) -> Result<Vec<Relation>> {
        let value = |(index, value)| self.evaluate_at(value, self.place_of(plan, index));
        values.iter().enumerate().map(value).collect()
    }

    /// The `select` of `plan`, with its parameters bound.
    fn prepared(&mut self, plan: &Plan, select: &Select) -> Result<Prepared> {
        if let Some(known) = self.state(plan).as_ref().and_then(|state| state.downcast_ref::<Prepared>()) {
            return Ok(known.clone());
        }
        let prepared = Prepared::from(self.environment().bind_select(select)?);
        *self.state(plan) = Some(Box::new(prepared.clone()));
        Ok(prepared)
    }

    /// Whether `user` is in a loop that does not change its `input`.
    fn is_invariant(&self, input: &Plan, user: &Plan) -> bool {
        self.physical()[user].varies && !self.physical()[input].varies
    }

    /// An input of a join. If every pass reads it, or several atoms do, its text is dictionary-encoded once.
    fn join_input(&mut self, input: &Plan, join: &Plan) -> Result<Relation> {
        let rows = self.evaluate(input)?;
        let atoms = join.inputs.iter().filter(|other| *other == input).count();
        let is_worth_encoding = (atoms > 2 || self.is_invariant(input, join)) && self.peers().is_none();
        if is_worth_encoding { encoding::with_encoded_text(rows) } else { Ok(rows) }
    }
}
