//! An expression of a body, evaluated for all the lanes of a batch of matches.

use std::ops::Range;

use super::cells;
use crate::error::{Error, Result};
use crate::kernel::eval;
use crate::kernel::lanes::{Formula, Grouped, Operand, Rows};
use crate::limits::{Lease, Limits, column_bytes};
use crate::plan::{Expr, Function};
use crate::storage::{Buffer, Column, Type, position_or_push};

/// A body's matches, and the lanes of each.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    pub body: &'a Formula,
    pub matches: &'a Grouped,
    pub width: usize,
}

pub(super) struct Term<'a> {
    scope: Scope<'a>,
    /// Its variables are the parts.
    expr: Expr,
    parts: Vec<Part>,
}

enum Part {
    /// A matrix, with a row for each term.
    Wide(Column, Rows),
    /// An expression of these operands, which is the same in all the lanes of a term.
    Narrow(Expr, Vec<(Column, Rows)>),
}

impl Scope<'_> {
    pub fn operand(&self, variable: usize) -> Option<&Operand> {
        self.body.operands[variable].as_ref()
    }

    pub fn is_wide(&self, expr: &Expr) -> bool {
        expr.variables().into_iter().any(|variable| self.operand(variable).is_some_and(|it| it.is_wide))
    }

    /// `value` in the cells that count, and `otherwise` in the rest.
    pub fn masked(&self, value: &Expr, otherwise: Expr) -> Expr {
        let Some(mask) = &self.body.mask else { return value.clone() };
        let matrix =
            |expr: &Expr| self.operand(expr.as_variable()?).filter(|it| it.is_wide).map(|it| &it.rows);
        // A matrix has zeros where its own cells are absent. The labels are no such matrix.
        let is_own = matrix(mask).is_some_and(|rows| *rows != Rows::First && matrix(value) == Some(rows));
        match is_own && otherwise == Expr::blank(&value.ty()) {
            true => value.clone(),
            false => Expr::call(Function::If, vec![mask.clone(), value.clone(), otherwise], value.ty(), None),
        }
    }

    /// An operand's row for each term of some matches.
    pub fn rows(&self, rows: &Rows, matches: Range<usize>) -> Buffer<u32> {
        let (inner, lists) = (self.body.terms_per_match, &self.matches.rows);
        match rows {
            Rows::First => vec![0; matches.len() * inner].into(),
            Rows::Joined(list) if inner == 1 => lists[*list].slice(matches),
            Rows::Joined(list) => cells::spread(&lists[*list][matches], inner).into(),
            Rows::Inner(rows) => rows.repeat(matches.len()).into(),
            Rows::Cell(list) => {
                let (mut cells, inner) = (Vec::with_capacity(matches.len() * inner), inner as u32);
                lists[*list][matches].iter().for_each(|row| cells.extend(row * inner..(row + 1) * inner));
                cells.into()
            }
        }
    }

    /// The expression on just the operands that it reads, and those, on the host.
    fn apart(&self, expr: &Expr) -> Result<(Expr, Vec<(Column, Rows)>)> {
        let variables = expr.variables();
        let fetched = |&variable: &usize| match self.operand(variable) {
            Some(Operand { cells, rows, .. }) => Ok((cells.host()?.clone(), rows.clone())),
            None => Err(Error::internal("a variable on lanes has no value")),
        };
        let operands = variables.iter().map(fetched).collect::<Result<_>>()?;
        Ok((expr.renumber(|variable| variables.partition_point(|&other| other < variable)), operands))
    }
}

impl<'a> Term<'a> {
    /// With a lease to hold the result, what reads only one matrix is computed on that, if it has fewer rows.
    pub fn new(scope: Scope<'a>, expr: &Expr, hoist: Option<(&Lease, &Limits)>) -> Result<Self> {
        let terms = scope.matches.offsets.last().map_or(0, |&end| end as usize) * scope.body.terms_per_match;
        let is_hoisted = |part: &Expr| {
            let operands = Vec::from_iter(part.variables().into_iter().filter_map(|it| scope.operand(it)));
            let is_alike = |it: &&Operand| it.is_wide && it.rows == operands[0].rows;
            hoist.is_some()
                && (part.ty().is_number() || part.ty() == Type::Bool)
                && operands.iter().all(is_alike)
                && 2 * operands[0].cells.len <= terms * scope.width
        };
        let mut found: Vec<Expr> = Vec::new();
        let expr = expr.replace(&mut |part| {
            let is_part = !part.variables().is_empty()
                && (part.as_variable().is_some() || !scope.is_wide(part) || is_hoisted(part));
            is_part.then(|| Expr::Variable(position_or_push(&mut found, part.clone()), part.ty()))
        });
        let part = |part: &Expr| {
            let (own, operands) = scope.apart(part)?;
            let (column, rows) = operands[0].clone();
            Ok(match hoist.filter(|_| part.as_variable().is_none()) {
                _ if !scope.is_wide(part) => Part::Narrow(own, operands),
                None => Part::Wide(column, rows),
                Some((lease, limits)) => {
                    lease.grow(column_bytes(&column).max(4 * column.len()))?;
                    Part::Wide(
                        cells::compute(&own, operands.into_iter().map(|it| it.0).collect(), limits)?,
                        rows,
                    )
                }
            })
        };
        Ok(Self { scope, expr, parts: found.iter().map(part).collect::<Result<_>>()? })
    }

    /// The matrix, if the term is just its rows, which then need no copy.
    pub fn as_matrix(&self) -> Option<(&Column, &Rows)> {
        match &self.parts[..] {
            [Part::Wide(matrix, rows)] if self.expr.as_variable().is_some() => Some((matrix, rows)),
            _ => None,
        }
    }

    /// A row of lanes for each term of some matches.
    pub fn evaluate(&self, matches: Range<usize>) -> Result<Column> {
        let Self { scope, expr, parts } = self;
        let terms = matches.len() * scope.body.terms_per_match;
        let part = |part: &Part| match part {
            Part::Wide(matrix, rows) => {
                Ok(cells::gather(matrix, scope.width, &scope.rows(rows, matches.clone())))
            }
            Part::Narrow(expr, operands) => {
                let values = |(column, rows): &(Column, Rows)| match rows {
                    Rows::First => column.clone(),
                    _ => cells::gather(column, 1, &scope.rows(rows, matches.clone())),
                };
                let values = Vec::from_iter(operands.iter().map(values));
                let rows = if operands.iter().all(|(_, rows)| *rows == Rows::First) { 1 } else { terms };
                Ok(cells::broadcast(eval::evaluate(expr, &values, rows)?.decoded(), scope.width))
            }
        };
        let parts = parts.iter().map(part).collect::<Result<Vec<_>>>()?;
        Ok(eval::evaluate(expr, &parts, terms * scope.width)?.decoded())
    }
}
