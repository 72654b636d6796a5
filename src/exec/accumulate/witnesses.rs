//! Items that only remember an argument of some row, such as the name beside a maximum.
//!
//! The row's number can stand for such a text until the end, and is a word that any chain can carry.

use super::chain::is_word;
use crate::error::Result;
use crate::kernel::eval;
use crate::limits::take_affordably;
use crate::plan::{Accumulation, Expr, Function};
use crate::storage::{Batch, Column, Type, large_vec};

const NO_ROW: i64 = -1;

pub(super) struct Witnesses {
    /// The accumulation with row numbers in their place. It has one more argument, the row's number.
    pub numbered: Accumulation,
    /// Each item, the argument that it remembers, and its initial value.
    items: Vec<(usize, usize, Expr)>,
}

impl Witnesses {
    /// `None` if there is none.
    pub fn of(accumulation: &Accumulation, arguments: usize) -> Option<Self> {
        let shifted =
            |update: &Expr| update.renumber(|variable| variable + usize::from(variable >= arguments));
        let update: Vec<Expr> = accumulation.update.iter().map(shifted).collect();
        let mut readers = vec![0; arguments + 1 + update.len()];
        update.iter().flat_map(Expr::variables).for_each(|variable| readers[variable] += 1);
        let (mut numbered, mut items) = (Accumulation { update, ..accumulation.clone() }, Vec::new());
        for (item, (update, initial)) in numbered.update.iter_mut().zip(&mut numbered.initial).enumerate() {
            let (own, mut remembered) = (arguments + 1 + item, None);
            let is_private = readers[own] == usize::from(update.variables().contains(&own));
            if is_private
                && !is_word(&update.ty())
                && !initial.can_fail()
                && let Some(by_row) = by_row(update, own, arguments, &mut remembered)
                && let Some(argument) = remembered
            {
                *update = by_row;
                items.push((item, argument, std::mem::replace(initial, Expr::Constant(NO_ROW.into()))));
            }
        }
        (!items.is_empty()).then_some(Self { numbered, items })
    }

    pub fn with_row_numbers(arguments: &Batch) -> Batch {
        let mut numbers = large_vec(arguments.rows);
        numbers.extend(0..arguments.rows as i64);
        Batch::new([&arguments.columns[..], &[Column::Long(numbers.into())]].concat())
    }

    /// Puts the values in place of the row numbers.
    pub fn look_up(&self, states: &mut Batch, arguments: &Batch) -> Result<()> {
        for (item, argument, initial) in &self.items {
            let Column::Long(numbers) = &states.columns[*item] else { continue };
            let rows = Vec::from_iter(numbers.iter().map(|&row| row.max(0) as u32));
            let is_unset = Expr::condition(
                Function::Equal,
                [Expr::Variable(0, Type::Long), Expr::Constant(NO_ROW.into())],
            );
            let choices = vec![is_unset, initial.clone(), Expr::Variable(1, initial.ty())];
            let variables =
                [states.columns[*item].clone(), take_affordably(&arguments.columns[*argument], &rows)?];
            states.columns[*item] = eval::evaluate(
                &Expr::call(Function::If, choices, initial.ty(), None),
                &variables,
                states.rows,
            )?;
        }
        Ok(())
    }
}

/// `update` on row numbers, if it only chooses between its own item and one argument.
fn by_row(update: &Expr, own: usize, arguments: usize, remembered: &mut Option<usize>) -> Option<Expr> {
    match (update.as_variable(), update.as_call()) {
        (Some(variable), _) if variable == own => Some(Expr::Variable(own, Type::Long)),
        (Some(variable), _) if variable < arguments && *remembered.get_or_insert(variable) == variable => {
            Some(Expr::Variable(arguments, Type::Long))
        }
        (_, Some((Function::If, [condition, yes, no]))) if !condition.variables().contains(&own) => {
            let (yes, no) =
                (by_row(yes, own, arguments, remembered)?, by_row(no, own, arguments, remembered)?);
            Some(Expr::call(Function::If, vec![condition.clone(), yes, no], Type::Long, None))
        }
        _ => None,
    }
}
