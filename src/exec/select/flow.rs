//! Running a pipeline.

use std::sync::Arc;

use rayon::prelude::*;

use super::Input;
use super::expand::Expansion;
use super::frame::Frame;
use super::index::{Index, Keys};
use super::matches::{Matches, Selection, Values};
use super::output::Output;
use super::sorted::Sorted;
use super::stage::{Action, Binding, Join, Lookup, Pipeline, Stage};
use crate::error::{Error, ErrorKind, Result};
use crate::exec::Relation;
use crate::kernel::eval;
use crate::limits::{Limits, batch_bytes, with_stack};
use crate::plan::Expr;
use crate::storage::{Batch, Column, positions};

/// Fewer batches than this are done before another thread would have woken.
const PIECES_WORTH_SHARING: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Threads {
    One,
    All,
}

/// What comes after some stages. It adds any rows that are kept to the output, in order.
type Next<'a> = &'a (dyn Fn(Frame, &mut Output) -> Result<()> + Sync);

#[derive(Clone, Copy)]
struct Flow<'a> {
    /// All the stages, whose indexes must exist before threads share them.
    stages: &'a [Stage],
    inputs: &'a [Input<'a>],
    threads: Threads,
    limits: &'a Limits,
}

impl Pipeline {
    /// Passes each batch of output to `consume`, from any thread.
    pub(in crate::exec) fn stream(
        &self,
        inputs: &[Input],
        threads: Threads,
        limits: &Limits,
        consume: &(dyn Fn(Batch) -> Result<()> + Sync),
    ) -> Result<()> {
        self.run(inputs, threads, limits, &mut Output::default(), &|batch, _| consume(batch))
    }

    /// All of the output.
    pub(in crate::exec) fn collect(
        &self,
        inputs: &[Input],
        threads: Threads,
        limits: &Limits,
    ) -> Result<Batch> {
        let lease = limits.empty_lease();
        // Joining the pieces may copy them all at once, and each also costs memory of its own.
        let bytes =
            |piece: &Batch| 2 * batch_bytes(piece) + size_of::<Batch>() + size_of_val(&piece.columns[..]);
        let mut output = Output::whole(self.output.iter().map(Expr::ty).collect());
        self.run(inputs, threads, limits, &mut output, &|piece, output| {
            lease.grow(bytes(&piece)).map(|()| output.pieces.push(piece))
        })?;
        output.finish()
    }

    /// `keep` may add each batch to an output. Those end up in `kept`, in an order that no thread affects.
    fn run(
        &self,
        inputs: &[Input],
        threads: Threads,
        limits: &Limits,
        kept: &mut Output,
        keep: &(dyn Fn(Batch, &mut Output) -> Result<()> + Sync),
    ) -> Result<()> {
        let emit = |frame: Frame, kept: &mut Output| {
            let columns = self.output.iter().map(|output| frame.evaluate(output)).collect::<Result<_>>()?;
            keep(Batch { rows: frame.rows, columns }, kept)
        };
        let flow = Flow { stages: &self.stages, inputs, threads, limits };
        flow.run(&self.stages, Frame::unbound(self.variables, 1), &emit, kept)
    }

    /// Builds the indexes of the inputs that have runs, so that threads do not race to.
    pub(in crate::exec) fn prepare(&self, inputs: &[Input], limits: &Limits) -> Result<()> {
        Flow { stages: &self.stages, inputs, threads: Threads::All, limits }.prepare(&self.stages)
    }
}

impl Flow<'_> {
    fn run(self, stages: &[Stage], mut frame: Frame, next: Next, kept: &mut Output) -> Result<()> {
        for (index, Stage { action, live }) in stages.iter().enumerate() {
            let rest =
                |frame, kept: &mut Output| with_stack(|| self.run(&stages[index + 1..], frame, next, kept));
            match action {
                _ if frame.rows == 0 => break,
                Action::Filter(condition) => {
                    let rows = eval::matching(condition, &frame.variables, frame.rows)?;
                    frame = frame.take(live, &rows)?;
                }
                Action::Exists { lookup, wanted } => {
                    let rows = positions(self.match_counts(lookup, &frame)?, |count| (count > 0) == *wanted);
                    frame = frame.take(live, &rows)?;
                }
                Action::Bind(binding) => match frame.evaluate(&binding.value) {
                    Ok(column) => frame.variables[binding.variable] = column,
                    Err(error) => return self.recover(binding, error, frame, next, kept),
                },
                Action::Unnest(binding) => {
                    return match Matches::of_list(binding, &frame) {
                        Ok(items) => self.expand(&frame, &items, live, &rest, kept),
                        Err(error) => self.recover(binding, error, frame, next, kept),
                    };
                }
                Action::Join(join) => return self.join(join, &stages[index..], &frame, next, kept),
                Action::Choose(orders) => return self.choose(orders, &frame, &rest, kept),
            }
        }
        if frame.rows == 0 { Ok(()) } else { next(frame, kept) }
    }

    fn recover(
        self,
        binding: &Binding,
        error: Error,
        frame: Frame,
        next: Next,
        kept: &mut Output,
    ) -> Result<()> {
        match &binding.on_failure {
            Some(stages) if error.kind() == ErrorKind::Evaluation => {
                Flow { stages, ..self }.run(stages, frame, next, kept)
            }
            _ => Err(error),
        }
    }

    /// Runs `stages`, of which `join` is the first.
    fn join(self, join: &Join, stages: &[Stage], frame: &Frame, next: Next, kept: &mut Output) -> Result<()> {
        let Join { lookup, bounds, binds } = join;
        let Input { runs, key } = self.inputs[lookup.input];
        for (age, run) in runs.iter().enumerate() {
            let sorted = Sorted::of(run, &lookup.keys, bounds, self.limits)?;
            let rows = &self.index(run, lookup, sorted.as_deref())?;
            let mut spans = rows.locate(frame.probes(lookup), frame.rows)?;
            sorted.iter().try_for_each(|sorted| sorted.restrict(&mut spans, bounds, frame))?;
            let column = |&(column, variable): &(usize, usize)| Ok((variable, rows.column(column)?.clone()));
            let values = Values::Columns(binds.iter().map(column).collect::<Result<_>>()?);
            let newer = key.map(|key| (key, &runs[age + 1..])).filter(|(_, newer)| !newer.is_empty());
            let current = newer.map(|(key, newer)| move |at: &[u32]| self.unreplaced(rows, at, key, newer));
            let (mut matches, mut last) = (Matches { spans, values, selection: Selection::All }, 0);
            match (&current, stages.get(1).map(|stage| &stage.action)) {
                _ if let Some(listed) = rows.listed() => matches.selection = Selection::Listed(listed),
                (Some(current), _) => matches.selection = Selection::Picked(current),
                (None, Some(Action::Filter(condition))) if matches.are_long_for(condition, frame) => {
                    (matches.selection, last) = (Selection::Passing(condition), 1);
                }
                _ => {}
            }
            let rest =
                |frame, kept: &mut Output| with_stack(|| self.run(&stages[last + 1..], frame, next, kept));
            self.expand(frame, &matches, &stages[last].live, &rest, kept)?;
        }
        Ok(())
    }

    fn index(self, run: &Relation, lookup: &Lookup, sorted: Option<&Sorted>) -> Result<Arc<Index>> {
        sorted.map_or_else(|| Index::of(run, &lookup.keys, self.limits), |sorted| Ok(sorted.rows.clone()))
    }

    /// Which of the rows at some positions have a key that no `newer` run has.
    fn unreplaced(self, rows: &Index, at: &[u32], key: usize, newer: &[Relation]) -> Result<Vec<u32>> {
        let columns = (0..key).map(|column| Ok(rows.column(column)?.take(at))).collect::<Result<Vec<_>>>()?;
        let counts = self.count(newer, &leading_columns(&newer[0], key), || columns.iter(), at.len())?;
        Ok(positions(counts, |count| count == 0))
    }

    fn match_counts(self, lookup: &Lookup, frame: &Frame) -> Result<Vec<u32>> {
        self.count(self.inputs[lookup.input].runs, &lookup.keys, || frame.probes(lookup), frame.rows)
    }

    fn count<'c, I: Iterator<Item = &'c Column>>(
        self,
        runs: &[Relation],
        keys: &Keys,
        probes: impl Fn() -> I,
        rows: usize,
    ) -> Result<Vec<u32>> {
        let mut counts = vec![0u32; rows];
        for run in runs {
            let spans = Index::of(run, keys, self.limits)?.locate(probes(), rows)?;
            counts
                .iter_mut()
                .zip(spans)
                .for_each(|(count, span)| *count = count.saturating_add(span.end - span.start));
        }
        Ok(counts)
    }

    fn choose(self, orders: &[Vec<Stage>], frame: &Frame, next: Next, kept: &mut Output) -> Result<()> {
        let mut fewest = vec![(u32::MAX, 0); frame.rows];
        for (order, lookup) in orders.iter().filter_map(|stages| stages.first()?.lookup()).enumerate() {
            let counts = self.match_counts(lookup, frame)?;
            fewest.iter_mut().zip(counts).for_each(|(fewest, count)| *fewest = (count, order).min(*fewest));
        }
        let all: Vec<usize> = (0..frame.variables.len()).collect();
        for (order, stages) in orders.iter().enumerate() {
            let rows = positions(fewest.iter(), |&(count, chosen)| count > 0 && chosen == order);
            self.run(stages, frame.take(&all, &rows)?, next, kept)?;
        }
        Ok(())
    }

    /// Passes on a row for each match.
    fn expand(
        self,
        frame: &Frame,
        matches: &Matches,
        live: &[usize],
        next: Next,
        kept: &mut Output,
    ) -> Result<()> {
        let expansion = Expansion::new(&matches.spans, matches.batch_size(frame, live));
        let extended = |piece| matches.extend(frame, live, &expansion, piece);
        let pass_on =
            |piece, kept: &mut Output| self.limits.check().and_then(|()| next(extended(piece)?, kept));
        if self.threads == Threads::One || expansion.pieces() < PIECES_WORTH_SHARING {
            return (0..expansion.pieces()).try_for_each(|piece| pass_on(piece, kept));
        }
        self.prepare(self.stages)?;
        kept.add_in_waves(expansion.pieces(), &|pieces| {
            let add = |mut share, piece| pass_on(piece, &mut share).map(|()| share);
            pieces.into_par_iter().try_fold(Output::default, add).collect()
        })
    }

    fn prepare(self, stages: &[Stage]) -> Result<()> {
        for stage in stages {
            if let Action::Choose(orders) = &stage.action {
                orders.iter().try_for_each(|stages| self.prepare(stages))?;
            }
            let Some(lookup) = stage.lookup() else { continue };
            let (bounds, binds) = match &stage.action {
                Action::Join(Join { bounds, binds, .. }) => (&bounds[..], &binds[..]),
                _ => Default::default(),
            };
            let Input { runs, key } = self.inputs[lookup.input];
            for run in runs {
                let rows =
                    self.index(run, lookup, Sorted::of(run, &lookup.keys, bounds, self.limits)?.as_deref())?;
                let read = binds.iter().map(|&(column, _)| column).chain(0..key.unwrap_or(0));
                read.into_iter().try_for_each(|column| rows.column(column).map(drop))?;
            }
            if let (Some(key), [_, newer @ ..]) = (key, runs) {
                newer
                    .iter()
                    .try_for_each(|run| Index::of(run, &leading_columns(run, key), self.limits).map(drop))?;
            }
        }
        Ok(())
    }
}

fn leading_columns(relation: &Relation, count: usize) -> Keys {
    relation.schema()[..count]
        .iter()
        .cloned()
        .enumerate()
        .map(|(column, ty)| Expr::Variable(column, ty))
        .collect()
}
