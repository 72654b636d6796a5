//! `If`, `And` and `Or`: what can fail is evaluated only on the rows that reach it.

use std::sync::Arc;

use super::{Evaluator, spread, vectorized};
use crate::error::Result;
use crate::plan::Expr;
use crate::storage::{Codes, Column, Number, with_number};

impl Evaluator<'_> {
    pub(super) fn choose(self, condition: &Expr, yes: &Expr, no: &Expr) -> Result<Column> {
        let condition = self.compact(condition)?;
        let flags = vectorized::flags(&condition)?;
        if !flags.contains(&!flags[0]) {
            self.compact(if flags[0] { yes } else { no })
        } else if yes.can_fail() || no.can_fail() {
            interleave(flags, &self.only_where(flags, true, yes)?, &self.only_where(flags, false, no)?)
        } else {
            blend(flags, &self.compact(yes)?, &self.compact(no)?)
        }
    }

    /// A value for each row whose flag is `wanted`.
    fn only_where(self, flags: &[bool], wanted: bool, expr: &Expr) -> Result<Column> {
        let rows = vectorized::selection(flags, wanted);
        let mut variables = self.variables.to_vec();
        for variable in expr.variables() {
            if let Some(column) = variables.get_mut(variable).filter(|column| column.len() > 1) {
                *column = column.take(&rows);
            }
        }
        Evaluator { variables: &variables, count: rows.len() }.column(expr)
    }
}

/// `yes` where the flag is set, and `no` elsewhere.
pub(super) fn blend(flags: &[bool], yes: &Column, no: &Column) -> Result<Column> {
    let blended = match (yes, no) {
        (Column::Dictionary(yes), Column::Dictionary(no)) if Arc::ptr_eq(&yes.dictionary, &no.dictionary) => {
            Some(yes.with_codes(Codes::Listed(
                vectorized::blend(flags, &yes.codes.listed(), &no.codes.listed()).into(),
            )))
        }
        (Column::Bool(yes), Column::Bool(no)) => Some(Column::Bool(vectorized::blend(flags, yes, no).into())),
        _ => with_number!(yes.ty(), T => {
            let (yes, no) = (yes.decoded(), no.decoded());
            T::items(&yes).zip(T::items(&no)).map(|(yes, no)| T::column(vectorized::blend(flags, yes, no)))
        }, _ => None),
    };
    let chosen = |column: &Column, wanted| {
        spread(column.clone(), flags.len()).map(|column| column.take(&vectorized::selection(flags, wanted)))
    };
    blended.map_or_else(|| interleave(flags, &chosen(yes, true)?, &chosen(no, false)?), Ok)
}

/// The next of `yes` for each set flag, and the next of `no` for each other.
fn interleave(flags: &[bool], yes: &Column, no: &Column) -> Result<Column> {
    let mut next = [yes.len() as u32, 0];
    let advance = |&flag: &bool| {
        next[usize::from(flag)] += 1;
        next[usize::from(flag)] - 1
    };
    Ok(Column::concat(&yes.ty(), &[yes, no])?.take(&flags.iter().map(advance).collect::<Vec<_>>()))
}
