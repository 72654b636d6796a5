//! On a cluster, sends pending vertices to their owners between the rounds of a traversal.

use std::sync::Arc;

use super::{Output, Rounds};
use crate::attempt::Attempt;
use crate::gpu::device::{DeviceArray, Program};
use crate::gpu::wgsl::{Scalar, template};
use crate::kernel::propagate::{Exchange, Message, Progress, Status, VertexSet};
use crate::storage::Bitmap;

const OF_WORDS: &str = "fn word_of(vertex: u32) -> Word { return words(vertex); }
fn parent_of(vertex: u32) -> u32 { return 0u; }
fn apply_message(src: u32, dst: u32, word: Word) { relax(dst, word); }";

const OF_LEVELS: &str = "fn word_of(vertex: u32) -> Word { return encode(values(vertex)); }
fn parent_of(vertex: u32) -> u32 { return parents(select(0u, vertex, KEEPS_PARENTS)); }
fn apply_message(src: u32, dst: u32, word: Word) { if !is_reached(dst) { claim(src, dst, word); } }";

impl Rounds<'_> {
    /// Settled if no machine has a vertex pending.
    pub(super) fn exchange(&self, peers: &dyn Exchange) -> Attempt<Progress> {
        let (messages, is_pending) = self.problem.gpu.recover(self.collect_messages(peers.own()))?;
        let status = Status { bucket: is_pending.then_some(0), ..Status::default() };
        let (messages, status) = peers.send_to_owners(messages, status)?;
        self.problem.gpu.recover(self.apply_messages(&messages, peers.own()))?;
        Ok(if status.bucket.is_some() { Progress::Pending } else { Progress::Settled })
    }

    /// The pending vertices of other machines, and whether any vertex at all was pending.
    fn collect_messages(&self, own: &Bitmap) -> Attempt<(Vec<Message>, bool)> {
        let pending: Vec<u64> = self.traversal.pending.read_back()?;
        let is_pending = pending.iter().any(|&word| word != 0);
        let foreign = pending.iter().zip(own.words.iter()).map(|(pending, own)| pending & !own);
        let foreign = VertexSet::Bitmap(foreign.collect()).into_list();
        let messages: Vec<Message> =
            foreign.into_iter().map(|target| Message { key: 0, target, source: 0 }).collect();
        if messages.is_empty() {
            return Ok((messages, is_pending));
        }
        let (program, array) = self.compile(&messages, own)?;
        let steps = [
            program.each("collect_messages", messages.len()),
            program.each("pass_over_foreign", 2 * pending.len()),
        ];
        self.problem.context.memory.run(&steps)?;
        Ok((array.read_back()?, is_pending))
    }

    fn apply_messages(&self, messages: &[Message], own: &Bitmap) -> Attempt<()> {
        if messages.is_empty() {
            return Ok(());
        }
        let (program, _) = self.compile(messages, own)?;
        let steps = self.traversal.relaxation(&program, program.each("apply_messages", messages.len()));
        Ok(self.problem.context.memory.run(&steps)?)
    }

    /// The traversal's own shader, with `messages.wgsl` on a copy of `messages`.
    fn compile(&self, messages: &[Message], own: &Bitmap) -> Attempt<(Program, Arc<DeviceArray>)> {
        let (context, mut shader) = (self.problem.context, self.traversal.shader.clone());
        let array = Arc::new(context.memory.upload(Scalar::U32, messages)?);
        shader.code(if let Output::Words(_) = self.output { OF_WORDS } else { OF_LEVELS });
        shader.code(template!("messages"));
        shader.size("messages", messages.len());
        shader.writes("messages", &array);
        shader.reads("own", &context.copy_of(&own.words, Scalar::U32)?);
        Ok((context.compile(shader, &self.problem.graph.ids)?, array))
    }
}
