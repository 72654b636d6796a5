//! The values of the nodes computed so far, each kept for as long as it can be of use.
//!
//! A node that reads the variables of a loop lasts for one pass of it. Any other is computed
//! once, however deep inside loops it is used, and dropped when its last user is done.

use hashbrown::HashMap;

use super::Relation;
use crate::limits::Lease;
use crate::plan::{Op, Plan, Scope};

#[derive(Default)]
pub(super) struct Memo {
    nodes: HashMap<Plan, Entry>,
    /// For each running loop, the values that its current pass has computed from its variables.
    passes: HashMap<Scope, Vec<Plan>>,
}

struct Entry {
    /// The loops and fixpoints outside the node whose variables it reads.
    free_scopes: Vec<Scope>,
    users: usize,
    unfinished_users: usize,
    /// Whether it is a result of the plan, or an input of a loop.
    is_kept: bool,
    /// Whether its inputs have been told that it no longer needs them.
    is_finished: bool,
    value: Option<(Vec<Relation>, Lease)>,
}

impl Memo {
    pub fn new(roots: &[Plan]) -> Self {
        let mut memo = Self::default();
        for plan in Plan::post_order(roots) {
            let mut free_scopes: Vec<Scope> = plan
                .inputs
                .iter()
                .flat_map(|input| memo.add_user(input, matches!(plan.op, Op::Loop { .. })))
                .collect();
            match &plan.op {
                Op::Variable { scope, .. } => free_scopes.push(*scope),
                Op::Fixpoint { scope, .. } | Op::Loop { scope } => free_scopes.retain(|free| free != scope),
                _ => {}
            }
            free_scopes.sort_unstable();
            free_scopes.dedup();
            let entry = Entry {
                free_scopes,
                users: 0,
                unfinished_users: 0,
                is_kept: false,
                is_finished: false,
                value: None,
            };
            memo.nodes.insert(plan, entry);
        }
        for root in roots {
            memo.add_user(root, true);
        }
        memo
    }

    fn add_user(&mut self, plan: &Plan, keeps: bool) -> Vec<Scope> {
        let Some(entry) = self.nodes.get_mut(plan) else { return Vec::new() };
        entry.is_kept |= keeps;
        entry.users += 1;
        entry.unfinished_users += 1;
        entry.free_scopes.clone()
    }

    pub fn free_scopes(&self, plan: &Plan) -> &[Scope] {
        self.nodes.get(plan).map_or(&[], |entry| &entry.free_scopes)
    }

    pub fn get(&self, plan: &Plan) -> Option<&[Relation]> {
        Some(&self.nodes.get(plan)?.value.as_ref()?.0)
    }

    /// Whether nothing is lost if `input` is never held, and is computed as `user` consumes it.
    pub fn can_stream(&self, input: &Plan, user: &Plan) -> bool {
        let is_private = |entry: &Entry| entry.users == 1 && entry.value.is_none();
        self.nodes.get(input).is_some_and(is_private) && self.free_scopes(input) == self.free_scopes(user)
    }

    pub fn only_passes_on(&self, below: &[&Plan], plan: &Plan) -> bool {
        let entry = |plan: &Plan| self.nodes.get(plan).filter(|entry| entry.users == 1);
        below.iter().all(|plan| entry(plan).is_some()) && entry(plan).is_some_and(|entry| entry.is_kept)
    }

    pub fn insert(&mut self, plan: &Plan, value: Vec<Relation>, lease: Lease) {
        let Some(entry) = self.nodes.get_mut(plan) else { return };
        entry.value = Some((value, lease));
        for scope in &entry.free_scopes {
            self.passes.entry(*scope).or_default().push(plan.clone());
        }
        if entry.free_scopes.is_empty() {
            self.finish(plan);
        }
    }

    /// An input left with no user is finished too, since it may have been skipped or streamed.
    fn finish(&mut self, plan: &Plan) {
        let mut finished = vec![plan];
        while let Some(plan) = finished.pop() {
            if self.nodes.get_mut(plan).is_none_or(|entry| std::mem::replace(&mut entry.is_finished, true)) {
                continue;
            }
            for input in &plan.inputs {
                let Some(entry) = self.nodes.get_mut(input) else { continue };
                entry.unfinished_users -= 1;
                if entry.unfinished_users == 0 {
                    entry.value = None;
                    finished.push(input);
                }
            }
        }
    }

    pub fn end_pass(&mut self, scope: Scope) {
        for plan in self.passes.get_mut(&scope).into_iter().flat_map(|values| values.drain(..)) {
            self.nodes.entry(plan).and_modify(|entry| entry.value = None);
        }
    }
}
