//! Running a pipeline.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::Input;
use super::expand::{Expansion, Pairs};
use super::index::{Index, Keys};
use super::stage::{Action, Binding, Lookup, Pipeline, Stage};
use crate::error::{Error, ErrorKind, Result};
use crate::exec::{Relation, with_stack};
use crate::kernel::eval::{self, BATCH};
use crate::limits::{Limits, check_addressable, column_bytes};
use crate::plan::{Expr, Function};
use crate::storage::{Batch, Column, Type};

/// Fewer batches than this are done before another thread would have woken.
const PIECES_WORTH_SHARING: usize = 4;
/// Long strings and lists travel in smaller batches.
const BATCH_BYTES: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Threads {
    One,
    All,
}

/// Partial matches: a column for each variable that is bound and still needed.
struct Frame {
    rows: usize,
    variables: Vec<Column>,
}

/// What comes after some stages. It adds any rows that are kept to the vector, in order.
type Next<'a> = &'a (dyn Fn(Frame, &mut Vec<Batch>) -> Result<()> + Sync);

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
        self.run(inputs, threads, limits, &|batch| consume(batch).map(|()| None)).map(drop)
    }

    /// What `keep` gives back for each batch of output, in an order that no thread affects.
    pub(super) fn run(
        &self,
        inputs: &[Input],
        threads: Threads,
        limits: &Limits,
        keep: &(dyn Fn(Batch) -> Result<Option<Batch>> + Sync),
    ) -> Result<Vec<Batch>> {
        let emit = |frame: Frame, kept: &mut Vec<Batch>| {
            let columns = self.output.iter().map(|output| frame.evaluate(output)).collect::<Result<_>>()?;
            kept.extend(keep(Batch { rows: frame.rows, columns })?);
            Ok(())
        };
        let (flow, mut kept) = (Flow { stages: &self.stages, inputs, threads, limits }, Vec::new());
        flow.run(&self.stages, Frame::unbound(self.variables, 1), &emit, &mut kept)?;
        Ok(kept)
    }

    /// Builds the indexes of the inputs that have runs, so that threads do not race to.
    pub(in crate::exec) fn prepare(&self, inputs: &[Input], limits: &Limits) -> Result<()> {
        Flow { stages: &self.stages, inputs, threads: Threads::All, limits }.prepare(&self.stages)
    }
}

impl Frame {
    fn unbound(variables: usize, rows: usize) -> Self {
        thread_local!(static UNBOUND: Column = Column::empty(&Type::Bool));
        Self { rows, variables: vec![UNBOUND.with(Column::clone); variables] }
    }

    fn evaluate(&self, expr: &Expr) -> Result<Column> {
        eval::evaluate(expr, &self.variables, self.rows)
    }

    fn probes<'a>(&'a self, lookup: &'a Lookup) -> impl Iterator<Item = &'a Column> {
        lookup.probes.iter().map(|&variable| &self.variables[variable])
    }

    /// The variables that are bound. No frame is empty, so they are those with rows.
    fn carried(&self, live: &[usize], rows: usize, carry: impl Fn(&Column) -> Column) -> Self {
        let mut frame = Self::unbound(self.variables.len(), rows);
        for &variable in live.iter().filter(|&&variable| self.variables[variable].len() > 0) {
            frame.variables[variable] = carry(&self.variables[variable]);
        }
        frame
    }

    fn take(&self, live: &[usize], rows: &[u32]) -> Self {
        self.carried(live, rows.len(), |column| column.take(rows))
    }

    /// Given rows that ascend without repeats.
    fn keep(self, live: &[usize], rows: &[u32]) -> Self {
        if rows.len() == self.rows { self } else { self.take(live, rows) }
    }
}

/// Where an expansion finds the values of its new variables.
enum Values<'a> {
    /// Each variable, and a column to read at the positions.
    Columns(Vec<(usize, &'a Column)>),
    /// A variable that counts up from its value in this column.
    Counting(usize, &'a Column),
}

/// Tells which positions of a run still hold.
type Current<'a> = Option<&'a (dyn Fn(&[u32]) -> Result<Vec<u32>> + Sync)>;

impl Flow<'_> {
    fn run(self, stages: &[Stage], mut frame: Frame, next: Next, kept: &mut Vec<Batch>) -> Result<()> {
        for (index, Stage { action, live }) in stages.iter().enumerate() {
            let rest = |frame, kept: &mut Vec<Batch>| {
                with_stack(|| self.run(&stages[index + 1..], frame, next, kept))
            };
            match action {
                _ if frame.rows == 0 => break,
                Action::Filter(condition) => {
                    let rows = eval::matching(condition, &frame.variables, frame.rows)?;
                    frame = frame.keep(live, &rows);
                }
                Action::Exists { lookup, wanted } => {
                    let rows = positions(self.match_counts(lookup, &frame)?, |count| (count > 0) == *wanted);
                    frame = frame.keep(live, &rows);
                }
                Action::Bind(binding) => match frame.evaluate(&binding.value) {
                    Ok(column) => frame.variables[binding.variable] = column,
                    Err(error) => return self.recover(binding, error, frame, next, kept),
                },
                Action::Unnest(binding) => {
                    return match Lists::evaluate(&binding.value, &frame) {
                        Ok(lists) => self.expand(
                            &frame,
                            &lists.spans,
                            lists.values(binding.variable),
                            None,
                            live,
                            &rest,
                            kept,
                        ),
                        Err(error) => self.recover(binding, error, frame, next, kept),
                    };
                }
                Action::Join { lookup, binds } => return self.join(lookup, binds, &frame, live, &rest, kept),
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
        kept: &mut Vec<Batch>,
    ) -> Result<()> {
        match &binding.on_failure {
            Some(stages) if error.kind() != ErrorKind::Cancelled => {
                Flow { stages, ..self }.run(stages, frame, next, kept)
            }
            _ => Err(error),
        }
    }

    fn join(
        self,
        lookup: &Lookup,
        binds: &[(usize, usize)],
        frame: &Frame,
        live: &[usize],
        next: Next,
        kept: &mut Vec<Batch>,
    ) -> Result<()> {
        let Input { runs, key } = self.inputs[lookup.input];
        for (age, run) in runs.iter().enumerate() {
            let rows = Rows::of(run, &lookup.keys, self.limits)?;
            let columns = binds.iter().map(|&(column, variable)| Ok((variable, rows.column(column)?)));
            let values = Values::Columns(columns.collect::<Result<_>>()?);
            let newer = key.map(|key| (key, &runs[age + 1..])).filter(|(_, newer)| !newer.is_empty());
            let rows = &rows;
            let current = newer.map(|(key, newer)| move |at: &[u32]| self.unreplaced(rows, at, key, newer));
            let current = current.as_ref().map(|current| current as _);
            self.expand(
                frame,
                &rows.locate(frame.probes(lookup), frame.rows)?,
                values,
                current,
                live,
                next,
                kept,
            )?;
        }
        Ok(())
    }

    /// Which of the rows at some positions have a key that no `newer` run has.
    fn unreplaced(self, rows: &Rows, at: &[u32], key: usize, newer: &[Relation]) -> Result<Vec<u32>> {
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
            let spans = Rows::of(run, keys, self.limits)?.locate(probes(), rows)?;
            counts
                .iter_mut()
                .zip(spans)
                .for_each(|(count, span)| *count = count.saturating_add(span.end - span.start));
        }
        Ok(counts)
    }

    fn choose(self, orders: &[Vec<Stage>], frame: &Frame, next: Next, kept: &mut Vec<Batch>) -> Result<()> {
        let mut fewest = vec![(u32::MAX, 0); frame.rows];
        for (order, lookup) in orders.iter().filter_map(|stages| stages.first()?.lookup()).enumerate() {
            let counts = self.match_counts(lookup, frame)?;
            fewest.iter_mut().zip(counts).for_each(|(fewest, count)| *fewest = (count, order).min(*fewest));
        }
        let all: Vec<usize> = (0..frame.variables.len()).collect();
        for (order, stages) in orders.iter().enumerate() {
            let rows = positions(fewest.iter(), |&(count, chosen)| count > 0 && chosen == order);
            self.run(stages, frame.take(&all, &rows), next, kept)?;
        }
        Ok(())
    }

    /// Passes on a row for each position in each row's span.
    #[expect(clippy::too_many_arguments)]
    fn expand(
        self,
        frame: &Frame,
        spans: &[Range<u32>],
        values: Values,
        current: Current,
        live: &[usize],
        next: Next,
        kept: &mut Vec<Batch>,
    ) -> Result<()> {
        let new_columns = if let Values::Columns(columns) = &values { &columns[..] } else { &[] };
        let columns = live
            .iter()
            .map(|&variable| &frame.variables[variable])
            .chain(new_columns.iter().map(|new| new.1));
        let row_bytes: usize = columns.map(|column| column_bytes(column) / column.len().max(1)).sum();
        let expansion = Expansion::new(spans, (BATCH_BYTES / row_bytes.max(1)).clamp(1, BATCH));
        let extended = |piece| {
            if let (Some(stretch), Values::Columns(columns), None) =
                (expansion.stretch(piece), &values, current)
            {
                let mut frame =
                    frame.carried(live, stretch.len(), |column| column.take(&vec![0; stretch.len()]));
                columns.iter().for_each(|&(variable, column)| {
                    frame.variables[variable] = column.slice(stretch.clone())
                });
                return Ok(frame);
            }
            let mut pairs = expansion.pairs(piece);
            if let Some(current) = current {
                let held = current(&pairs.positions)?;
                let pick = |items: &[u32]| held.iter().map(|&at| items[at as usize]).collect();
                pairs = Pairs { rows: pick(&pairs.rows), positions: pick(&pairs.positions) };
            }
            let mut extended = match current.is_none() && expansion.is_one_to_one() {
                true => frame.carried(live, frame.rows, Column::clone),
                false => frame.take(live, &pairs.rows),
            };
            values.bind(&pairs, &mut extended);
            Ok::<_, Error>(extended)
        };
        let pass_on =
            |piece, kept: &mut Vec<Batch>| self.limits.check().and_then(|()| next(extended(piece)?, kept));
        if self.threads == Threads::One || expansion.pieces() < PIECES_WORTH_SHARING {
            return (0..expansion.pieces()).try_for_each(|piece| pass_on(piece, kept));
        }
        self.prepare(self.stages)?;
        let pieces = (0..expansion.pieces()).into_par_iter();
        let shares = pieces.try_fold(Vec::new, |mut kept, piece| pass_on(piece, &mut kept).map(|()| kept));
        kept.extend(shares.collect::<Result<Vec<_>>>()?.into_iter().flatten());
        Ok(())
    }

    fn prepare(self, stages: &[Stage]) -> Result<()> {
        for stage in stages {
            if let Action::Choose(orders) = &stage.action {
                orders.iter().try_for_each(|stages| self.prepare(stages))?;
            }
            let Some(lookup) = stage.lookup() else { continue };
            let binds = if let Action::Join { binds, .. } = &stage.action { &binds[..] } else { &[] };
            let Input { runs, key } = self.inputs[lookup.input];
            for run in runs {
                let rows = Rows::of(run, &lookup.keys, self.limits)?;
                let read = binds.iter().map(|&(column, _)| column).chain(0..key.unwrap_or(0));
                read.into_iter().try_for_each(|column| rows.column(column).map(drop))?;
            }
            if let (Some(key), [_, newer @ ..]) = (key, runs) {
                newer
                    .iter()
                    .try_for_each(|run| Rows::of(run, &leading_columns(run, key), self.limits).map(drop))?;
            }
        }
        Ok(())
    }
}

impl Values<'_> {
    fn bind(&self, pairs: &Pairs, frame: &mut Frame) {
        match *self {
            Self::Columns(ref columns) => {
                columns.iter().for_each(|&(variable, column)| {
                    frame.variables[variable] = column.take(&pairs.positions)
                });
            }
            Self::Counting(variable, firsts) => {
                let pairs = pairs.rows.iter().map(|&row| row as usize).zip(&pairs.positions);
                frame.variables[variable] = match firsts {
                    Column::Int(firsts) => {
                        Column::Int(pairs.map(|(row, &n)| firsts[row].wrapping_add_unsigned(n)).collect())
                    }
                    Column::Long(firsts) => {
                        Column::Long(pairs.map(|(row, &n)| firsts[row] + i64::from(n)).collect())
                    }
                    other => other.clone(),
                };
            }
        }
    }
}

/// A relation, ready for lookups by some keys.
enum Rows {
    /// With no key, every row matches.
    All(Batch),
    Indexed(Arc<Index>),
}

impl Rows {
    fn of(relation: &Relation, keys: &Keys, limits: &Limits) -> Result<Self> {
        if !keys.is_empty() {
            return Ok(Self::Indexed(Index::of(relation, keys, limits)?));
        }
        let batch = relation.batch()?;
        check_addressable(batch.rows)?;
        Ok(Self::All(batch))
    }

    fn column(&self, column: usize) -> Result<&Column> {
        match self {
            Self::All(batch) => Ok(&batch.columns[column]),
            Self::Indexed(index) => index.column(column),
        }
    }

    fn locate<'a>(&self, probes: impl Iterator<Item = &'a Column>, rows: usize) -> Result<Vec<Range<u32>>> {
        match self {
            Self::All(batch) => Ok(vec![0..batch.rows as u32; rows]),
            Self::Indexed(index) => index.locate(probes, rows),
        }
    }
}

/// A list for each row. A range of integers is counted out, and never built.
struct Lists {
    spans: Vec<Range<u32>>,
    /// The items, or else the first integer of each range.
    column: Column,
    is_range: bool,
}

impl Lists {
    fn evaluate(list: &Expr, frame: &Frame) -> Result<Self> {
        if let Some((Function::Range, [first, end])) = list.as_call() {
            let (column, ends) = (frame.evaluate(first)?.decoded(), frame.evaluate(end)?.decoded());
            let span = |first: i64, end: i64| Some(0..u32::try_from(end.max(first).abs_diff(first)).ok()?);
            let spans = match (&column, &ends) {
                (Column::Int(firsts), Column::Int(ends)) => firsts
                    .iter()
                    .zip(ends.iter())
                    .map(|(&first, &end)| span(first.into(), end.into()))
                    .collect(),
                (Column::Long(firsts), Column::Long(ends)) => {
                    firsts.iter().zip(ends.iter()).map(|(&first, &end)| span(first, end)).collect()
                }
                _ => None,
            };
            if let Some(spans) = spans {
                return Ok(Self { spans, column, is_range: true });
            }
        }
        let Column::List(lists, items) = frame.evaluate(list)? else {
            return Err(Error::internal(format!("{list} is not a list")));
        };
        check_addressable(lists.extent().end)?;
        let spans = lists.ranges().map(|list| list.start as u32..list.end as u32).collect();
        Ok(Self { spans, column: Column::clone(&items), is_range: false })
    }

    fn values(&self, variable: usize) -> Values<'_> {
        match self.is_range {
            true => Values::Counting(variable, &self.column),
            false => Values::Columns(vec![(variable, &self.column)]),
        }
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

/// The positions of the items that pass, found without a branch on each.
fn positions<T>(
    items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
    passes: impl Fn(T) -> bool,
) -> Vec<u32> {
    let items = items.into_iter();
    let (mut positions, mut count) = (vec![0; items.len()], 0);
    for (position, item) in items.enumerate() {
        positions[count] = position as u32;
        count += usize::from(passes(item));
    }
    positions.truncate(count);
    positions
}
