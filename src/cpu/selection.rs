//! Evaluating expressions on the selected rows of a batch. The other rows may hold anything.

use crate::error::{Error, Result};
use crate::kernel::eval;
use crate::plan::Expr;
use crate::storage::{Buffer, Column, positions};

/// Which rows of a batch are selected.
#[derive(Clone)]
pub(super) enum Selection {
    All,
    /// A flag for each row, and how many are set: neither all nor none.
    Some(Buffer<bool>, usize),
    None,
}

/// Below one selected row in this many, gathering them is cheaper than computing the others too.
const SPARSE: usize = 8;

impl Selection {
    pub fn flagged(flags: Buffer<bool>) -> Self {
        // Byte sums of short runs vectorise far better than a count.
        let ones = |run: &[bool]| usize::from(run.iter().map(|&flag| u8::from(flag)).sum::<u8>());
        match flags.chunks(128).map(ones).sum() {
            0 => Self::None,
            count if count == flags.len() => Self::All,
            count => Self::Some(flags, count),
        }
    }

    /// The first `rows` bits of `words`.
    pub fn from_bits(words: &[u64], rows: usize) -> Self {
        match words.iter().map(|word| word.count_ones() as usize).sum() {
            0 => Self::None,
            count if count == rows => Self::All,
            count => {
                let mut flags = vec![false; rows.next_multiple_of(8)];
                let bytes = words.iter().flat_map(|word| word.to_le_bytes());
                for (eight, byte) in flags.as_chunks_mut::<8>().0.iter_mut().zip(bytes) {
                    *eight = std::array::from_fn(|bit| byte >> bit & 1 == 1);
                }
                flags.truncate(rows);
                Self::Some(flags.into(), count)
            }
        }
    }

    /// Sets the bits of the selected rows, among `rows`.
    pub fn set_bits(&self, words: &mut [u64], rows: usize) {
        match self {
            Self::All => (0..rows).step_by(64).zip(words).for_each(|(first, word)| {
                *word |= u64::MAX >> 64usize.saturating_sub(rows - first);
            }),
            Self::Some(flags, _) => flags.chunks(64).zip(words).for_each(|(flags, word)| {
                *word |= flags.iter().enumerate().fold(0, |word, (bit, &flag)| word | u64::from(flag) << bit);
            }),
            Self::None => {}
        }
    }

    /// The selection vector, or `None` if all rows are selected.
    pub fn positions(&self) -> Option<Vec<u32>> {
        match self {
            Self::All => None,
            Self::Some(flags, _) => Some(positions(flags.iter(), |&flag| flag)),
            Self::None => Some(Vec::new()),
        }
    }

    /// The selected rows in which `condition` holds.
    pub fn filter(self, condition: &Expr, variables: &[Column], rows: usize) -> Result<Self> {
        match (self.evaluate(condition, variables, rows)?, self) {
            (None, _) => Ok(Self::None),
            (Some(Column::Bool(holds)), Self::Some(flags, _)) => {
                Ok(Self::flagged(holds.iter().zip(flags.iter()).map(|(a, b)| a & b).collect()))
            }
            (Some(Column::Bool(holds)), _) => Ok(Self::flagged(holds)),
            (Some(other), _) => Err(Error::internal(format!("a filter gave a {}", other.ty()))),
        }
    }

    /// A value for each of `rows` rows, or `None` if no row is selected. The other rows get arbitrary values
    /// that are safe to decode, and never cause an error.
    pub fn evaluate(&self, expr: &Expr, variables: &[Column], rows: usize) -> Result<Option<Column>> {
        let (flags, count) = match self {
            Self::All => return eval::evaluate(expr, variables, rows).map(Some),
            Self::Some(flags, count) => (flags, *count),
            Self::None => return Ok(None),
        };
        let read = expr.variables();
        let reads_codes = read.iter().any(|&variable| matches!(variables[variable], Column::Dictionary(_)));
        if count * SPARSE >= rows && !reads_codes && !expr.can_fail() {
            return eval::evaluate(expr, variables, rows).map(Some);
        }

        let positions = self.positions().unwrap_or_default();
        let mut picked = variables.to_vec();
        read.iter().for_each(|&variable| picked[variable] = variables[variable].take(&positions));
        let mut seen = 0u32;
        let latest = |&flag: &bool| {
            seen += u32::from(flag);
            seen.saturating_sub(1)
        };
        let spread: Vec<u32> = flags.iter().map(latest).collect();
        Ok(Some(eval::evaluate(expr, &picked, count)?.take(&spread)))
    }
}
