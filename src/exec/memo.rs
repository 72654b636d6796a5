//! The values of the nodes computed so far, each kept for as long as it can be of use.
//!
//! A node that reads the variables of a loop lasts for one pass of it. Any other is computed
//! once, however deep inside loops it is used, and dropped when its last user is done.

use hashbrown::{HashMap, HashSet};

use super::Relation;
use crate::limits::Lease;
use crate::plan::{Op, PhysicalPlan, Plan, Scope};

pub(super) struct Memo<'a> {
    physical: &'a PhysicalPlan,
    values: HashMap<Plan, (Vec<Relation>, Lease)>,
    /// The nodes that no longer need their inputs.
    finished: HashSet<Plan>,
    finished_users: HashMap<Plan, usize>,
    /// For each running loop, the values that its current pass has computed from its variables.
    passes: HashMap<Scope, Vec<Plan>>,
}

/// What the value of `plan` adds to the memory in use. Some nodes only pass on their inputs' rows.
pub(super) fn new_bytes(plan: &Plan, value: &[Relation]) -> usize {
    let is_new =
        matches!(plan.op, Op::Select(_) | Op::Union | Op::Reduce(_)) || plan.op.recursion().is_some();
    value.iter().filter(|_| is_new).map(Relation::own_bytes).sum()
}

impl<'a> Memo<'a> {
    pub fn new(physical: &'a PhysicalPlan) -> Self {
        let (values, finished, finished_users, passes) = Default::default();
        Self { physical, values, finished, finished_users, passes }
    }

    pub fn get(&self, plan: &Plan) -> Option<&[Relation]> {
        Some(&self.values.get(plan)?.0)
    }

    pub fn values(&self) -> impl Iterator<Item = (&Plan, &[Relation])> {
        self.values.iter().map(|(plan, (relations, _))| (plan, &relations[..]))
    }

    pub fn insert(&mut self, plan: &Plan, value: Vec<Relation>, lease: Lease) {
        self.values.insert(plan.clone(), (value, lease));
        let scopes = &self.physical[plan].scopes;
        scopes.iter().for_each(|scope| self.passes.entry(*scope).or_default().push(plan.clone()));
        if scopes.is_empty() && !self.physical[plan].is_hoisted {
            self.finish(plan);
        }
    }

    /// An input left with no user is finished too, since it may have been skipped or pipelined.
    fn finish(&mut self, plan: &Plan) {
        let mut pending = vec![plan];
        while let Some(plan) = pending.pop() {
            if !self.finished.insert(plan.clone()) {
                continue;
            }
            for input in &plan.inputs {
                let users = self.finished_users.entry_ref(input).or_default();
                *users += 1;
                if *users == self.physical[input].users {
                    self.values.remove(input);
                    pending.push(input);
                }
            }
        }
    }

    pub fn end_pass(&mut self, scope: Scope) {
        for plan in self.passes.get_mut(&scope).into_iter().flat_map(|values| values.drain(..)) {
            self.values.remove(&plan);
        }
    }
}
