//! The state of a run between two passes of a loop, from which another run can go on.
//!
//! The executor has no program counter to save. A resumed run walks the plan from its roots again: it finds
//! finished nodes in the memo, and starts each interrupted loop from its saved variables. What else operators
//! keep between passes, such as indexes, only saves time, and is built again.

use hashbrown::HashMap;

use super::Relation;
use super::memo::{Memo, new_bytes};
use crate::error::Result;
use crate::limits::Limits;
use crate::plan::{PhysicalPlan, Plan, Scope};

#[derive(Default)]
pub(crate) struct Snapshot {
    /// The variables of each running loop, as its current pass found them.
    pub loops: HashMap<Plan, Vec<Relation>>,
    /// The relations of finished nodes.
    pub values: HashMap<Plan, Vec<Relation>>,
}

/// Where snapshots are kept. All machines make the same calls, and get the same answers.
pub(crate) trait Checkpoints {
    /// The latest snapshot. It has every value that could not be computed again cheaply and exactly.
    fn restore(&self) -> Result<Snapshot>;

    fn is_due(&self) -> bool;

    fn save(&self, snapshot: Snapshot) -> Result<()>;
}

/// Follows the loops of one run.
pub(super) struct Resumption<'a> {
    checkpoints: &'a dyn Checkpoints,
    physical: &'a PhysicalPlan,
    started: HashMap<Scope, Plan>,
    /// The loops of the restored snapshot that this run has yet to reach.
    interrupted: HashMap<Plan, Vec<Relation>>,
    /// Whether a pass has ended since the last snapshot.
    has_advanced: bool,
}

impl<'a> Resumption<'a> {
    /// Fills `memo` from the latest snapshot.
    pub fn start(
        checkpoints: &'a dyn Checkpoints,
        physical: &'a PhysicalPlan,
        memo: &mut Memo,
        limits: &Limits,
    ) -> Result<Self> {
        let Snapshot { loops, values } = checkpoints.restore()?;
        for (plan, relations) in values {
            let lease = limits.lease(new_bytes(&plan, &relations))?;
            memo.insert(&plan, relations, lease);
        }
        Ok(Self { checkpoints, physical, started: HashMap::new(), interrupted: loops, has_advanced: false })
    }

    /// The variables that the loop `plan` had, if it was interrupted.
    pub fn begin_loop(&mut self, plan: &Plan) -> Option<Vec<Relation>> {
        self.started.extend(plan.op.binds().map(|scope| (scope, plan.clone())));
        self.interrupted.remove(plan)
    }

    /// Saves a snapshot if one is due. `variables` are those of all running loops.
    pub fn begin_pass(&mut self, variables: &HashMap<Scope, Vec<Relation>>, memo: &Memo) -> Result<()> {
        if !(self.has_advanced && self.checkpoints.is_due()) {
            return Ok(());
        }
        self.has_advanced = false;
        let mut loops = self.interrupted.clone();
        loops.extend(variables.iter().map(|(scope, values)| (self.started[scope].clone(), values.clone())));
        let values = memo.values().map(|(plan, relations)| (plan.clone(), relations.to_vec())).collect();
        self.checkpoints.save(Snapshot { loops, values })
    }

    /// An interrupted loop inside this pass that was not needed after all starts afresh in the next.
    pub fn end_pass(&mut self, scope: Scope, memo: &mut Memo) {
        self.has_advanced = true;
        let mut ended = vec![scope];
        while let Some(scope) = ended.pop() {
            let inside = self.interrupted.extract_if(|plan, _| self.physical[plan].scopes.contains(&scope));
            ended.extend(inside.filter_map(|(plan, _)| plan.op.binds()).inspect(|&it| memo.end_pass(it)));
        }
    }
}
