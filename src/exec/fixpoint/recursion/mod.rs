//! A recursion through sums or negation: as growing sums where those have a meaning, and otherwise in dependency order.

mod distributed;

use std::sync::Arc;

use super::ordered::{self, Wording};
use super::{Member, Rule, growing};
use crate::error::Result;
use crate::exec::{Peers, Relation};
use crate::limits::Limits;
use crate::plan::Extreme;
use crate::storage::Batch;

const GROWING: &str = "growing sums";
const ORDERED: &str = "dependency order";
const HELP: &str = "break the cycle with a condition on keys, or repeat the rules in a `for` loop; a sum may \
                    lie on a cycle if it is read only through a bound, such as `total >= 3`";

pub(super) struct Recursion<'a> {
    pub members: &'a [Member<'a>],
    pub rules: Vec<Rule>,
    /// Not reduced.
    pub seeds: Vec<Batch>,
    /// These two are as in [`Op::Recursion`](crate::plan::Op::Recursion).
    pub tables: &'a [Arc<str>],
    pub growth: Option<Extreme>,
    pub limits: &'a Limits,
}

impl Recursion<'_> {
    /// The rows of each member, and the name of the method.
    pub fn solve(&self) -> Result<(Vec<Relation>, &'static str)> {
        match self.grow(None)? {
            Ok(results) => Ok((results, GROWING)),
            Err(help) => Ok((self.order(&help)?, ORDERED)),
        }
    }

    /// If the sums do not grow, what to say of a cycle.
    fn grow(&self, peers: Option<&dyn Peers>) -> Result<Result<Vec<Relation>, String>> {
        let grow = |toward| growing::run(self.members, &self.rules, &self.seeds, toward, peers, self.limits);
        self.growth.map_or_else(|| Ok(Err(HELP.into())), grow)
    }

    fn order(&self, help: &str) -> Result<Vec<Relation>> {
        ordered::run(
            self.members,
            &self.rules,
            &self.seeds,
            Wording { tables: self.tables, help },
            self.limits,
        )
    }
}
