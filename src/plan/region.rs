//! A part of a plan that can run for a few keys at a time.

use super::{Op, PhysicalPlan, Plan};

/// Nodes whose rows for one key depend only on their inputs' rows for that key. They run together, for a
/// *block* of keys at a time, and only the outputs are stored.
pub(crate) struct Region {
    /// Each after its inputs. The first, the *producer*, reads no other, and makes many rows for a key.
    pub members: Vec<Member>,
}

pub(crate) struct Member {
    pub plan: Plan,
    /// The column that holds the key. Without one, each block still gives its own share of the rows.
    pub key: Option<usize>,
    /// Whether a node outside the region reads it.
    pub is_output: bool,
    /// Whether it is stored as a matrix, if its first two columns turn out to be vertices.
    pub is_matrix: bool,
}

impl Region {
    pub fn place_of(&self, plan: &Plan) -> Option<usize> {
        self.members.iter().position(|member| member.plan == *plan)
    }

    /// Whether its keys are the sources of searches.
    #[cfg(feature = "cluster")]
    pub fn is_by_source(&self) -> bool {
        matches!(self.members[0].plan.op, Op::Kernel(..))
    }
}

impl Member {
    /// How plans and statistics tell of [`is_matrix`](Self::is_matrix).
    pub const AS_MATRIX: &str = "stored as a matrix";

    pub fn new(plan: &Plan, key: Option<usize>) -> Self {
        Self { plan: plan.clone(), key, is_output: false, is_matrix: false }
    }

    pub fn has_a_row_for_each_key(&self) -> bool {
        self.key.is_some() && matches!(&self.plan.op, Op::Reduce(reduction) if reduction.keys == 1)
    }

    /// Whether it folds the rows of all blocks together, and so ends only when they have.
    pub fn is_sink(&self) -> bool {
        self.key.is_none() && matches!(self.plan.op, Op::Reduce(_) | Op::Top { .. })
    }
}

impl PhysicalPlan {
    /// Whether `body`, a branch of the input of `user`, is a select that nothing else reads.
    pub fn is_own_body(&self, body: &Plan, user: &Plan) -> bool {
        let input = &user.inputs[0];
        let uses = input.branches().iter().filter(|branch| *branch == body).count();
        body.as_select().is_some_and(|select| !select.has_draws())
            && self.can_pipeline(input, user)
            && (self[body].users, &self[body].scopes) == (uses, &self[user].scopes)
    }
}
