//! Keeps an output of a region, as its blocks arrive in any order.

use std::sync::{Arc, Mutex, OnceLock};

use crate::attempt::{Attempt, require};
use crate::error::Result;
use crate::exec::keys::Codec;
use crate::exec::vertex::are_few;
use crate::exec::{Relation, Shape};
use crate::limits::{Lease, batch_bytes};
use crate::parallel::lock;
use crate::plan::Member;
use crate::storage::graph::RowBlock;
use crate::storage::{Batch, Dictionary, Graph};

pub(super) struct Store<'a> {
    member: &'a Member,
    keys: &'a Arc<Dictionary>,
    /// The first rows tell whether the second column names keys too, as a matrix needs.
    is_matrix: OnceLock<bool>,
    /// Each after the first key of its block.
    parts: Mutex<Vec<(u32, Batch)>>,
    matrix: Mutex<Vec<RowBlock>>,
    lease: Lease,
}

impl<'a> Store<'a> {
    pub fn new(member: &'a Member, keys: &'a Arc<Dictionary>, lease: Lease) -> Self {
        Self {
            member,
            keys,
            is_matrix: OnceLock::new(),
            parts: Mutex::default(),
            matrix: Mutex::default(),
            lease,
        }
    }

    /// Twice the memory is set aside, since joining the parts will copy them.
    pub fn add(&self, first_key: u32, part: Batch) -> Attempt<()> {
        let names_keys =
            || Codec::dictionary_of(&part.columns[1]).is_some_and(|ids| Arc::ptr_eq(&ids, self.keys));
        if !self.is_matrix.get_or_init(|| self.member.is_matrix && names_keys()) {
            self.lease.grow(2 * batch_bytes(&part))?;
            lock(&self.parts).push((first_key, part));
            return Ok(());
        }
        let [sources, targets] = [0, 1].map(|end| self.keys.find(&part.columns[end]));
        require(sources.is_sorted() && !targets.contains(&Dictionary::MISSING), "its rows are not a matrix")?;
        let blocks = RowBlock::of(self.keys.len(), &sources, &targets, part.columns.get(2))?;
        self.lease.grow(2 * blocks.iter().map(RowBlock::bytes).sum::<usize>())?;
        lock(&self.matrix).extend(blocks);
        Ok(())
    }

    pub fn finish(self) -> Result<Relation> {
        let schema = &self.member.plan.schema;
        if self.is_matrix.get() != Some(&true) {
            let mut parts = std::mem::take(&mut *lock(&self.parts));
            parts.sort_by_key(|(first_key, _)| *first_key);
            return Ok(
                Batch::concat(schema, &Vec::from_iter(parts.into_iter().map(|(_, part)| part)))?.into()
            );
        }
        let graph = Graph::from_row_blocks(self.keys.clone(), std::mem::take(&mut *lock(&self.matrix)))?;
        let matrix = Relation::new(Shape::Graph(graph), schema.clone());
        // The readers of a matrix visit every vertex.
        if are_few(matrix.len_estimate(), self.keys) {
            matrix.batch().map(Relation::from)
        } else {
            Ok(matrix)
        }
    }
}
