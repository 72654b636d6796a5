//! An update split into stages, each of which runs through a whole batch before the next starts.
//!
//! Once an item's value before each row is known, it is an ordinary column to the items that read
//! it. So only an item's dependence on itself is computed a row at a time.

use bytemuck::{cast, cast_slice};

use super::closures::{Code, Compiler, Frame, States};
use crate::kernel::eval;
use crate::limits::taken_bytes;
use crate::plan::Expr;
use crate::storage::{Batch, Column, Type};

/// A long text that stays in the state is copied for each row. Past this, rows go one by one.
const MOST_HISTORY_BYTES: usize = 4 << 20;

/// Each stage reads only its own items and those of earlier stages.
pub(super) struct Scan {
    stages: Vec<Stage>,
}

/// One item of the state, or several that read one another.
struct Stage {
    /// Their variables, ascending.
    state: Vec<usize>,
    inputs: Vec<Expr>,
    updates: Vec<Update>,
}

enum Update {
    Long(Code<i64>),
    Double(Code<f64>),
}

impl Scan {
    /// `None` if an update does more with its own item than compute on numbers, and compare and keep texts.
    pub fn new(update: &[Expr], arguments: usize) -> Option<Self> {
        let stage = |items: Vec<usize>| {
            let state = Vec::from_iter(items.iter().map(|item| arguments + item));
            let mut compiler = Compiler { state: &state, inputs: Vec::new(), is_in_branch: false };
            let compile = |&item: &usize| match update[item].ty() {
                Type::Double => compiler.compile(&update[item]).map(Update::Double),
                _ => compiler.compile(&update[item]).map(Update::Long),
            };
            let updates = items.iter().map(compile).collect::<Option<_>>()?;
            Some(Stage { inputs: compiler.inputs, state, updates })
        };
        Some(Self { stages: by_dependency(update, arguments).into_iter().map(stage).collect::<Option<_>>()? })
    }

    /// The state after each row, or `None` if a row fails.
    pub fn run(&self, arguments: &Batch, first: &Batch) -> Option<Batch> {
        let (rows, mut after) = (arguments.rows, first.clone());
        let mut variables = [&arguments.columns[..], &first.columns].concat();
        for stage in &self.stages {
            for (&variable, history) in
                stage.state.iter().zip(stage.run(&variables, rows, States::Running)?)
            {
                variables[variable] = history.slice(0..rows);
                after.columns[variable - arguments.columns.len()] = history.slice(1..rows + 1);
            }
        }
        Some(Batch { rows, ..after })
    }

    /// Updates the state of each row's group. Each of `items`, none of them a text, has a word for each group.
    pub fn run_grouped(
        &self,
        arguments: &Batch,
        groups: &[u32],
        first: &Batch,
        items: &mut [Vec<u64>],
    ) -> Option<()> {
        let mut variables = [&arguments.columns[..], &first.columns].concat();
        let mut items = Vec::from_iter(items.iter_mut().map(Vec::as_mut_slice));
        for stage in &self.stages {
            let own = |variable: &usize| std::mem::take(&mut items[variable - arguments.columns.len()]);
            let states = States::Grouped(groups, stage.state.iter().map(own).collect());
            for (&variable, history) in stage.state.iter().zip(stage.run(&variables, groups.len(), states)?) {
                variables[variable] = history.slice(0..groups.len());
            }
        }
        Some(())
    }
}

impl Stage {
    /// Each item's value before each row and, if the state is running, after the last.
    fn run(&self, variables: &[Column], rows: usize, states: States) -> Option<Vec<Column>> {
        let (stride, mut texts) = (rows + 1, Vec::new());
        let mut words = Vec::with_capacity(stride * (self.state.len() + self.inputs.len()));
        let first = self.state.iter().map(|&variable| Some(variables[variable].clone()));
        for column in first.chain(self.inputs.iter().map(|input| eval::evaluate(input, variables, rows).ok()))
        {
            append_words(&mut words, &column?, &mut texts);
            words.resize(words.len().next_multiple_of(stride), 0);
        }
        let Ok(Column::Bytes(texts)) = Column::concat(&Type::Bytes, &Vec::from_iter(&texts)) else {
            return None;
        };
        let mut frame = Frame { words, stride, texts };
        match &self.updates[..] {
            [Update::Long(Code::Call(closure))] => closure.advance(&mut frame, states),
            [Update::Double(Code::Call(closure))] => closure.advance(&mut frame, states),
            updates => frame.advance(states, updates.len(), |item, frame, row| match &updates[item] {
                Update::Long(code) => code.run(frame, row).map(cast),
                Update::Double(code) => code.run(frame, row).map(cast),
            }),
        }?;
        let history = |(&variable, words): (&usize, &[u64])| {
            let texts = match variables[variable].ty() {
                Type::String => Column::String(frame.texts.clone()),
                Type::Bytes => Column::Bytes(frame.texts.clone()),
                ty => return Some(column_of(&ty, words)),
            };
            let places = Vec::from_iter(words.iter().map(|&word| word as u32));
            (taken_bytes(&texts, &places) <= MOST_HISTORY_BYTES).then(|| texts.take(&places))
        };
        self.state.iter().zip(frame.words.chunks(stride)).map(history).collect()
    }
}

/// Appends a word for each value. A text is added to `texts`, and its word is its position there.
pub(super) fn append_words(words: &mut Vec<u64>, column: &Column, texts: &mut Vec<Column>) {
    match column.decoded() {
        Column::Bool(items) => words.extend(items.iter().map(|&item| u64::from(item))),
        Column::Long(items) => words.extend_from_slice(cast_slice(&items)),
        Column::Double(items) => words.extend_from_slice(cast_slice(&items)),
        Column::String(items) | Column::Bytes(items) => {
            words.extend((texts.iter().map(Column::len).sum::<usize>() as u64..).take(items.len()));
            texts.push(Column::Bytes(items));
        }
        _ => {}
    }
}

/// The values of words that are not texts.
pub(super) fn column_of(ty: &Type, words: &[u64]) -> Column {
    match ty {
        Type::Bool => Column::Bool(words.iter().map(|&word| word != 0).collect()),
        Type::Long => Column::Long(cast_slice(words).to_vec().into()),
        _ => Column::Double(cast_slice(words).to_vec().into()),
    }
}

/// The items in topological order, one to a stage. Those on or behind a cycle share the last stage.
fn by_dependency(update: &[Expr], arguments: usize) -> Vec<Vec<usize>> {
    let (mut readers, mut waits) = (vec![Vec::new(); update.len()], vec![0; update.len()]);
    for (item, value) in update.iter().enumerate() {
        let read = value.variables().into_iter().filter_map(|variable| variable.checked_sub(arguments));
        for other in read.filter(|&other| other != item) {
            readers[other].push(item);
            waits[item] += 1;
        }
    }
    let mut ready: Vec<usize> = (0..update.len()).filter(|&item| waits[item] == 0).collect();
    let mut stages = Vec::new();
    while let Some(item) = ready.pop() {
        stages.push(vec![item]);
        for &reader in &readers[item] {
            waits[reader] -= 1;
            ready.extend((waits[reader] == 0).then_some(reader));
        }
    }
    let cyclic = Vec::from_iter((0..update.len()).filter(|&item| waits[item] > 0));
    stages.extend((!cyclic.is_empty()).then_some(cyclic));
    stages
}
