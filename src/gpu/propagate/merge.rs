//! On a cluster, sends pending vertices to their owners between the rounds of a traversal.

use std::sync::Arc;

use super::{Output, Rounds};
use crate::attempt::Attempt;
use crate::gpu::device::{DeviceArray, Program};
use crate::gpu::wgsl::{Scalar, template};
use crate::kernel::propagate::{Bid, Level, Merge, Outlook, Progress};
use crate::storage::Bitmap;

const OF_WORDS: &str = "fn word_of(vertex: u32) -> Word { return cached_words(vertex); }
fn parent_of(vertex: u32) -> u32 { return 0u; }
fn take_bid(src: u32, dst: u32, word: Word) { relax(dst, word); }";

const OF_LEVELS: &str = "fn word_of(vertex: u32) -> Word { return encode(values(vertex)); }
fn parent_of(vertex: u32) -> u32 { return parents(select(0u, vertex, KEEPS_PARENTS)); }
fn take_bid(src: u32, dst: u32, word: Word) { if !is_reached(dst) { claim(src, dst, word); } }";

impl Rounds<'_> {
    /// Settled if no machine has a vertex pending.
    pub(super) fn merge(&self, merge: &dyn Merge) -> Attempt<Progress> {
        let (bids, is_pending) = self.gpu.recover(self.give_bids(merge.own()))?;
        let outlook = Outlook { bucket: is_pending.then_some(0), ..Outlook::default() };
        let (bids, outlook) = merge.deliver(bids, outlook)?;
        self.gpu.recover(self.take_bids(&bids, merge.own()))?;
        Ok(if outlook.bucket.is_some() { Progress::Pending } else { Progress::Settled })
    }

    /// The pending vertices of other machines, and whether any vertex at all was pending.
    fn give_bids(&self, own: &Bitmap) -> Attempt<(Vec<Bid>, bool)> {
        let pending: Vec<u64> = self.traversal.pending.read_back()?;
        let is_pending = pending.iter().any(|&word| word != 0);
        let foreign = pending.iter().zip(own.words.iter()).map(|(pending, own)| pending & !own);
        let foreign = Level::Marked(foreign.collect()).into_list();
        let bids: Vec<Bid> = foreign.into_iter().map(|target| Bid { key: 0, target, source: 0 }).collect();
        if bids.is_empty() {
            return Ok((bids, is_pending));
        }
        let (program, array) = self.compile(&bids, own)?;
        let steps =
            [program.each("give_bids", bids.len()), program.each("pass_over_foreign", 2 * pending.len())];
        self.problem.context.memory.run(&steps)?;
        Ok((array.read_back()?, is_pending))
    }

    fn take_bids(&self, bids: &[Bid], own: &Bitmap) -> Attempt<()> {
        if bids.is_empty() {
            return Ok(());
        }
        Ok(self.problem.context.memory.run(&[self.compile(bids, own)?.0.each("take_bids", bids.len())])?)
    }

    /// The traversal's own shader, with `bids.wgsl` on a copy of `bids`.
    fn compile(&self, bids: &[Bid], own: &Bitmap) -> Attempt<(Program, Arc<DeviceArray>)> {
        let (context, mut shader) = (self.problem.context, self.traversal.shader.clone());
        let array = Arc::new(context.memory.upload(Scalar::U32, bids)?);
        shader.code(if let Output::Words(_) = self.output { OF_WORDS } else { OF_LEVELS });
        shader.code(template!("bids"));
        shader.size("bids", bids.len());
        shader.writes("bids", &array);
        shader.reads("own", &context.copy_of(&own.words, Scalar::U32)?);
        Ok((context.compile(shader, &self.problem.graph.ids)?, array))
    }
}
