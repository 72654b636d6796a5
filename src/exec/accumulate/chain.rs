//! An update that passes its item through a few operations, each with an operand from the row.
//!
//! Totals, counters that reset, extremes, moving means and "the value at the last row where" all
//! have this form. The operands are computed as columns, and the item stays in a register.

use bytemuck::cast_slice_mut;

use super::loops::{Action, Loaded, ManyGroups, OneGroup, follow};
use crate::kernel::eval;
use crate::limits::taken_bytes;
use crate::plan::{Expr, Function};
use crate::storage::{Buffer, Column, Number, Type};

/// Each link has its conditions evaluated, so a `case` with many branches is better on a tape.
const MOST_LINKS: usize = 8;
const MOST_HISTORY_BYTES: usize = 4 << 20;

pub(super) struct Chain {
    links: Vec<Link>,
}

struct Link {
    action: Action,
    operand: Expr,
    /// In other rows the item passes unchanged.
    when: Option<Expr>,
}

impl Chain {
    /// `own` is the variable of the item that `update` gives the next value of.
    pub fn of(update: &Expr, own: usize) -> Option<Self> {
        let mut chain = Self { links: Vec::new() };
        chain.add(update, own, None).map(|()| chain)
    }

    fn add(&mut self, expr: &Expr, own: usize, when: Option<Expr>) -> Option<()> {
        use Function::*;
        let reads = |part: &Expr| part.variables().contains(&own);
        if expr.as_variable() == Some(own) {
            return Some(());
        } else if !reads(expr) {
            return self.push(Action::Set, expr, when);
        }
        match expr.as_call()? {
            (If, [condition, yes, no]) if !reads(condition) => {
                let and = |condition| Expr::all(when.iter().cloned().chain([condition]));
                self.add(yes, own, and(condition.clone()))?;
                self.add(no, own, and(Expr::condition(Not, [condition.clone()])))
            }
            _ if !is_word(&expr.ty()) => None,
            (If, [condition, yes, no]) => self.add(&as_extreme(condition, yes, no)?, own, when),
            (function @ (Least | Greatest), [first @ .., last]) if first.len() > 1 => {
                let extreme = |operands| Expr::call(function.clone(), operands, expr.ty(), None);
                self.add(&extreme(vec![extreme(first.to_vec()), last.clone()]), own, when)
            }
            (function, [a, b]) if reads(a) != reads(b) => {
                let action = action_of(function, reads(a))?;
                let (inner, operand) = if reads(a) { (a, b) } else { (b, a) };
                self.add(inner, own, when.clone())?;
                self.push(action, operand, when)
            }
            _ => None,
        }
    }

    fn push(&mut self, action: Action, operand: &Expr, when: Option<Expr>) -> Option<()> {
        let operand = match when.clone().filter(|_| operand.can_fail()) {
            Some(when) => {
                let guarded = vec![when, operand.clone(), Expr::blank(&operand.ty())];
                Expr::call(Function::If, guarded, operand.ty(), None)
            }
            None => operand.clone(),
        };
        self.links.push(Link { action, operand, when });
        (self.links.len() <= MOST_LINKS).then_some(())
    }

    /// The item before each row and after the last, given its `first`. `None` if a row fails, or that is too much.
    pub fn history(&self, first: &Column, variables: &[Column], rows: usize) -> Option<Column> {
        let links = self.load(variables, rows)?;
        match first.decoded() {
            Column::Long(first) => {
                follow(&typed(links)?, OneGroup { first: first[0], rows }).map(i64::column)
            }
            Column::Double(first) => {
                follow(&typed(links)?, OneGroup { first: first[0], rows }).map(f64::column)
            }
            // Such an item is only ever set, so its place among all the operands stands for it.
            first => {
                let operands = [&first].into_iter().chain(links.iter().map(|link| &link.operands));
                let values = Column::concat(&first.ty(), &Vec::from_iter(operands)).ok()?;
                let by_place = |(link, start): (Loaded<Column>, usize)| {
                    link.with((start as i64..).take(rows).collect::<Buffer<i64>>())
                };
                let links: Vec<_> = links.into_iter().zip((1..).step_by(rows)).map(by_place).collect();
                let places = follow(&links, OneGroup { first: 0, rows })?;
                let places = Vec::from_iter(places.into_iter().map(|place| place as u32));
                // A long text that stays would be copied for each row.
                (taken_bytes(&values, &places) <= MOST_HISTORY_BYTES).then(|| values.take(&places))
            }
        }
    }

    /// Takes a [word](is_word) for each group through rows of these `groups`, and gives what each row met.
    pub fn advance(
        &self,
        ty: &Type,
        words: &mut [u64],
        groups: &[u32],
        variables: &[Column],
    ) -> Option<Column> {
        let links = self.load(variables, groups.len())?;
        match ty {
            Type::Long => {
                follow(&typed(links)?, ManyGroups { items: cast_slice_mut(words), groups }).map(i64::column)
            }
            _ => follow(&typed(links)?, ManyGroups { items: cast_slice_mut(words), groups }).map(f64::column),
        }
    }

    /// Leaves out the links that apply to none of the rows.
    fn load(&self, variables: &[Column], rows: usize) -> Option<Vec<Loaded<Column>>> {
        let mut loaded = Vec::new();
        for Link { action, operand, when } in &self.links {
            let applies = when.as_ref().map(|when| eval::flags(when, variables, rows)).transpose().ok()?;
            // With no early exit, these are done on whole vectors.
            let (some, all) = applies.as_ref().map_or((true, true), |flags| {
                flags.iter().fold((false, true), |(some, all), &flag| (some | flag, all & flag))
            });
            if some {
                let operands = eval::evaluate(operand, variables, rows).ok()?.decoded();
                loaded.push(Loaded { action: *action, operands, applies: applies.filter(|_| !all) });
            }
        }
        Some(loaded)
    }
}

/// Whether a chain can compute on the type.
pub(super) fn is_word(ty: &Type) -> bool {
    matches!(ty, Type::Long | Type::Double)
}

/// A choice between the two sides of a comparison, as their `Least` or `Greatest`.
/// Not for floats, where the choice may fall on NaN.
fn as_extreme(condition: &Expr, yes: &Expr, no: &Expr) -> Option<Expr> {
    let (comparison, [low, high]) = condition.as_call().filter(|_| !yes.ty().is_float())? else {
        return None;
    };
    let function = match (yes, no) {
        sides if sides == (low, high) => Function::Least,
        sides if sides == (high, low) => Function::Greatest,
        _ => return None,
    };
    // The first operand wins a tie.
    let operands = match comparison {
        Function::Less => [no, yes],
        Function::LessOrEqual => [yes, no],
        _ => return None,
    };
    Some(Expr::call(function, operands.map(Expr::clone).into(), yes.ty(), None))
}

fn action_of(function: &Function, item_is_first: bool) -> Option<Action> {
    Some(match (function, item_is_first) {
        (Function::Add, _) => Action::Add,
        (Function::Subtract, true) => Action::Subtract,
        (Function::Subtract, false) => Action::SubtractFrom,
        (Function::Multiply, _) => Action::Multiply,
        (Function::Divide, true) => Action::Divide,
        (Function::Greatest, true) => Action::Raise,
        (Function::Greatest, false) => Action::RaiseOrTie,
        (Function::Least, true) => Action::Lower,
        (Function::Least, false) => Action::LowerOrTie,
        _ => return None,
    })
}

impl<T> Loaded<T> {
    fn with<U>(self, operands: U) -> Loaded<U> {
        Loaded { action: self.action, operands, applies: self.applies }
    }
}

fn typed<T: Number>(links: Vec<Loaded<Column>>) -> Option<Vec<Loaded<Buffer<T>>>> {
    links.into_iter().map(|link| T::items(&link.operands).cloned().map(|items| link.with(items))).collect()
}
