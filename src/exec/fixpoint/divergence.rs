//! Detecting that a recursive minimum or maximum will improve for ever, as on a negative cycle.

use std::collections::VecDeque;

use crate::error::{Error, Result};
use crate::exec::Peers;
use crate::exec::keys::Words;
use crate::exec::reduce::Shards;

const FIRST_CHECKPOINT: usize = 8;
/// Checkpoints are a quarter further apart each time, so the oldest spans most of the rounds.
const KEPT_CHECKPOINTS: usize = 8;

/// Without a proof that it is endless a recursion runs on. The user is told once it has had a round
/// for each key and this many more.
const SPARE_ROUNDS: usize = 1 << 20;

/// Every later improvement stems from the delta of a given round. If rules only shift values
/// and all those rows have since improved, the same derivations will improve them all again.
pub(super) struct Watch {
    only_shifts_values: bool,
    /// The delta of each member at some past rounds, less the rows seen to have improved.
    checkpoints: VecDeque<Vec<Vec<Words>>>,
    next_checkpoint: usize,
}

impl Watch {
    pub fn new(only_shifts_values: bool) -> Self {
        Self { only_shifts_values, checkpoints: VecDeque::new(), next_checkpoint: FIRST_CHECKPOINT }
    }

    /// Whether this is the round at which to say that the recursion may be endless.
    pub fn is_overdue(round: usize, rows: impl Iterator<Item = usize>) -> bool {
        round > SPARE_ROUNDS && round - SPARE_ROUNDS == rows.sum::<usize>()
    }

    pub fn is_due(&self, round: usize) -> bool {
        self.only_shifts_values && round >= self.next_checkpoint
    }

    /// Takes the delta of each member, before a round that [is due](Self::is_due).
    pub fn observe(
        &mut self,
        round: usize,
        changes: Vec<Vec<Words>>,
        members: &[&Shards],
        peers: Option<&dyn Peers>,
    ) -> Result<()> {
        for checkpoint in &mut self.checkpoints {
            let unimproved =
                checkpoint.iter_mut().zip(members).any(|(parts, member)| !have_improved(parts, member));
            if peers.map_or(Ok(unimproved.into()), |peers| peers.total(unimproved.into()))? == 0 {
                return Err(endless());
            }
        }
        if self.checkpoints.len() == KEPT_CHECKPOINTS {
            self.checkpoints.pop_front();
        }
        self.checkpoints.push_back(changes);
        self.next_checkpoint = round + round / 4;
        Ok(())
    }
}

pub(super) fn endless() -> Error {
    Error::evaluation("the recursion never ends: a cycle improves its values for ever")
        .with_help("look for a cycle of negative length under a minimum, or a positive one under a maximum")
}

/// Drops rows that have improved until it meets one that has not, which is usually at once.
fn have_improved(parts: &mut Vec<Words>, member: &Shards) -> bool {
    const ROWS_AT_A_TIME: usize = 64;
    while let Some(part) = parts.last_mut() {
        let rest = part.rows.saturating_sub(ROWS_AT_A_TIME);
        if !member.has_improved_on(&part.take(&(rest as u32..part.rows as u32).collect::<Vec<_>>())) {
            return false;
        }
        part.rows = rest;
        parts.pop_if(|part| part.rows == 0);
    }
    true
}
