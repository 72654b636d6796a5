//! Updates of any form, compiled to run a row at a time.
//!
//! Every value has a lane of words, one for each row. What reads no state fills its lane in a
//! batch beforehand. A state's lane is read at one row and written at the next, so it ends up as
//! the column of results, and nothing is copied between rows.

use std::cmp::Ordering;

use super::operations::{self, Operation};
use crate::kernel::eval;
use crate::parallel::Pool;
use crate::plan::{Expr, Function, MathCode};
use crate::storage::{Column, Strings, Type};

/// The most rows in one run. Its lanes stay in cache, and do not share cache sets.
pub(super) const ROWS: usize = 4093;
const LANE: usize = ROWS + 1;

pub(super) struct Tape {
    instructions: Vec<Instruction>,
    /// What reads no state, and its lane's place. The first lanes are those of the state.
    inputs: Vec<(Expr, usize)>,
    arguments: usize,
    words: usize,
    memory: Pool<Vec<u64>>,
}

/// An operand is the place of a word, counted from the current row.
enum Instruction {
    Apply {
        operation: Operation,
        from: [usize; 2],
        to: usize,
    },
    Math {
        code: fn(f64) -> f64,
        from: usize,
        to: usize,
    },
    /// A text is held as its number among all those of the run. Gives -1, 0 or 1.
    CompareTexts {
        from: [usize; 2],
        to: usize,
    },
    Copy {
        from: usize,
        to: usize,
    },
    SkipUnless {
        condition: usize,
        skipped: usize,
    },
    Skip(usize),
}

impl Tape {
    /// `None` if the update does more with its state than compute on numbers, and compare and keep texts.
    pub fn new(update: &[Expr], arguments: usize) -> Option<Self> {
        let (words, memory) = (update.len() * LANE, Pool::new());
        let mut tape = Self { instructions: Vec::new(), inputs: Vec::new(), arguments, words, memory };
        for (item, value) in update.iter().enumerate() {
            tape.assign(item * LANE + 1, value, false)?;
        }
        Some(tape)
    }

    fn new_lane(&mut self) -> usize {
        self.words += LANE;
        self.words - LANE
    }

    /// Where a value is without an instruction. What may fail under a condition must wait for that.
    fn ready(&mut self, expr: &Expr, is_guarded: bool) -> Option<usize> {
        if let Some(item) = expr.as_variable().and_then(|variable| variable.checked_sub(self.arguments)) {
            return Some(item * LANE);
        } else if expr.variables().last() >= Some(&self.arguments) || (is_guarded && expr.can_fail()) {
            return None;
        }
        let known = self.inputs.iter().find(|(known, _)| known == expr && expr.as_variable().is_some());
        Some(known.map(|&(_, lane)| lane).unwrap_or_else(|| {
            let lane = self.new_lane();
            self.inputs.push((expr.clone(), lane));
            lane
        }))
    }

    fn operand(&mut self, expr: &Expr, is_guarded: bool) -> Option<usize> {
        self.ready(expr, is_guarded).filter(|_| fits_a_word(expr)).or_else(|| {
            let lane = self.new_lane();
            self.assign(lane, expr, is_guarded).map(|()| lane)
        })
    }

    fn assign(&mut self, to: usize, expr: &Expr, is_guarded: bool) -> Option<()> {
        use Function::*;
        fits_a_word(expr).then_some(())?;
        if let Some(from) = self.ready(expr, is_guarded) {
            self.instructions.push(Instruction::Copy { from, to });
            return Some(());
        }
        let instruction = match expr.as_call()? {
            (If, [condition, yes, no]) => return self.choose(to, [condition, yes, no], is_guarded),
            (And, [a, b]) => return self.choose(to, [a, b, &Expr::Constant(false.into())], is_guarded),
            (Or, [a, b]) => return self.choose(to, [a, &Expr::Constant(true.into()), b], is_guarded),
            (Math(math), [a]) => {
                let MathCode::Unary(code) = math.code() else { return None };
                Instruction::Math { code, from: self.operand(a, is_guarded)?, to }
            }
            (function @ (Equal | NotEqual | Less | LessOrEqual), [a, b]) if a.ty() == Type::String => {
                let (from, order) =
                    ([self.operand(a, is_guarded)?, self.operand(b, is_guarded)?], self.new_lane());
                self.instructions.push(Instruction::CompareTexts { from, to: order });
                let operation = operations::find(function, &Type::Long, &Type::Bool)?;
                // A lane that nothing writes holds zeros.
                Instruction::Apply { operation, from: [order, self.new_lane()], to }
            }
            (function, [first, rest @ ..]) => {
                let operation = operations::find(function, &first.ty(), &expr.ty())?;
                let mut from = [self.operand(first, is_guarded)?; 2];
                for (position, next) in rest.iter().enumerate() {
                    if position > 0 {
                        self.instructions.push(Instruction::Apply { operation, from, to });
                        from[0] = to;
                    }
                    from[1] = self.operand(next, is_guarded)?;
                }
                Instruction::Apply { operation, from, to }
            }
            _ => return None,
        };
        self.instructions.push(instruction);
        Some(())
    }

    fn choose(&mut self, to: usize, [condition, yes, no]: [&Expr; 3], is_guarded: bool) -> Option<()> {
        let (condition, test) = (self.operand(condition, is_guarded)?, self.instructions.len());
        self.assign(to, yes, true)?;
        let middle = self.instructions.len();
        self.assign(to, no, true)?;
        self.instructions.insert(middle, Instruction::Skip(self.instructions.len() - middle));
        self.instructions.insert(test, Instruction::SkipUnless { condition, skipped: middle + 1 - test });
        Some(())
    }

    /// Each item before each of at most [`ROWS`] rows and after the last, or `None` if a row fails.
    pub fn histories(&self, first: &[Column], arguments: &[Column], rows: usize) -> Option<Vec<Column>> {
        let run = |memory: &mut Vec<u64>| {
            let mut texts = Vec::new();
            for (column, lane) in first.iter().zip(memory.chunks_mut(LANE)) {
                fill(lane, column, &mut texts);
            }
            for (input, lane) in &self.inputs {
                fill(&mut memory[*lane..], &eval::evaluate(input, arguments, rows).ok()?, &mut texts);
            }
            let Ok(Column::String(texts)) = Column::concat(&Type::String, &Vec::from_iter(&texts)) else {
                return None;
            };
            (0..rows).try_for_each(|row| self.step(&mut memory[row..], &texts))?;
            let lanes = first.iter().zip(memory.chunks(LANE));
            Some(lanes.map(|(column, lane)| column_of(&column.ty(), &lane[..=rows], &texts)).collect())
        };
        self.memory.lend(|| vec![0; self.words], run)
    }

    #[inline(always)]
    fn step(&self, words: &mut [u64], texts: &Strings) -> Option<()> {
        let mut next = 0;
        while let Some(instruction) = self.instructions.get(next) {
            next += 1;
            match *instruction {
                Instruction::Apply { operation, from: [a, b], to } => {
                    words[to] = operation(words[a], words[b])?
                }
                Instruction::Math { code, from, to } => {
                    words[to] = code(f64::from_bits(words[from])).to_bits()
                }
                Instruction::CompareTexts { from: [a, b], to } => {
                    let order: Ordering = texts.bytes(words[a] as usize).cmp(texts.bytes(words[b] as usize));
                    words[to] = order as i64 as u64;
                }
                Instruction::Copy { from, to } => words[to] = words[from],
                Instruction::SkipUnless { condition, skipped } if words[condition] == 0 => next += skipped,
                Instruction::SkipUnless { .. } => {}
                Instruction::Skip(skipped) => next += skipped,
            }
        }
        Some(())
    }
}

fn fits_a_word(expr: &Expr) -> bool {
    matches!(expr.ty(), Type::Bool | Type::Long | Type::Double | Type::String)
}

fn fill(lane: &mut [u64], column: &Column, texts: &mut Vec<Column>) {
    match column.decoded() {
        Column::Bool(items) => lane.iter_mut().zip(&*items).for_each(|(word, &item)| *word = item.into()),
        Column::Long(items) => lane[..items.len()].copy_from_slice(bytemuck::cast_slice(&items)),
        Column::Double(items) => lane[..items.len()].copy_from_slice(bytemuck::cast_slice(&items)),
        text => {
            let numbers = texts.iter().map(Column::len).sum::<usize>() as u64..;
            lane[..text.len()].iter_mut().zip(numbers).for_each(|(word, number)| *word = number);
            texts.push(text);
        }
    }
}

fn column_of(ty: &Type, words: &[u64], texts: &Strings) -> Column {
    match ty {
        Type::Bool => Column::Bool(words.iter().map(|&word| word != 0).collect()),
        Type::Long => Column::Long(bytemuck::cast_slice(words).to_vec().into()),
        Type::Double => Column::Double(bytemuck::cast_slice(words).to_vec().into()),
        _ => Column::String(words.iter().map(|&word| texts.bytes(word as usize)).collect()),
    }
}
