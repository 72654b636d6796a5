//! Evaluates expressions a batch of rows at a time, on the calling thread.
//!
//! Inside this module a column of one row stands for that value in every row. So a constant is
//! never spread out, and a function of constants, other than a draw, is computed once for the batch.

mod arithmetic;
mod bits;
mod branch;
mod calendar;
mod cast;
mod compare;
mod hash;
mod like;
mod lists;
mod spelling;
#[cfg(test)]
mod tests;
mod text;
mod user;
mod vectorized;

use super::sketch;
use crate::error::{Error, Result};
use crate::limits::take_affordably;
use crate::plan::{Call, Expr, Function};
use crate::storage::{Buffer, Column, Value};

/// Enough rows to outweigh the cost of each call, and few enough to stay in cache.
pub(crate) const BATCH: usize = 4096;

/// The value for each of `rows` rows. Only the variables that `expr` reads need have that many,
/// or else one value for all.
pub(crate) fn evaluate(expr: &Expr, variables: &[Column], rows: usize) -> Result<Column> {
    Evaluator { variables, count: rows }.column(expr)
}

/// Whether `condition` holds in each row.
pub(crate) fn flags(condition: &Expr, variables: &[Column], rows: usize) -> Result<Buffer<bool>> {
    vectorized::flags(&evaluate(condition, variables, rows)?).cloned()
}

/// The selection vector of the rows where `condition` holds, ascending.
pub(crate) fn matching(condition: &Expr, variables: &[Column], rows: usize) -> Result<Vec<u32>> {
    Ok(vectorized::selection(&flags(condition, variables, rows)?, true))
}

/// The value of an expression that reads no variable.
pub(crate) fn constant(expr: &Expr) -> Result<Value> {
    match expr {
        Expr::Constant(value) => Ok(value.clone()),
        _ => Ok(evaluate(expr, &[], 1)?.value(0)),
    }
}

/// The batch that expressions read: a column for each variable, and the number of rows.
#[derive(Clone, Copy)]
struct Evaluator<'a> {
    variables: &'a [Column],
    count: usize,
}

impl Evaluator<'_> {
    fn column(self, expr: &Expr) -> Result<Column> {
        if self.count == 0 {
            return Ok(Column::empty(&expr.ty()));
        }
        spread(self.compact(expr)?, self.count)
    }

    /// A value for each row, or one for all.
    fn compact(self, expr: &Expr) -> Result<Column> {
        let unbound = || Error::internal(format!("{expr:?} has no value"));
        match expr {
            Expr::Variable(variable, _) => self.variables.get(*variable).cloned().ok_or_else(unbound),
            Expr::Constant(value) => Ok(Column::repeat(value, 1)),
            Expr::Parameter(..) => Err(unbound()),
            Expr::Call(call) => self.call(call).map_err(|error| match &call.span {
                Some(span) => error.at(span),
                None => error,
            }),
        }
    }

    fn call(self, call: &Call) -> Result<Column> {
        match (&call.function, &call.arguments[..]) {
            (Function::If, [condition, yes, no]) => self.choose(condition, yes, no),
            (Function::And, [a, b]) => self.choose(a, b, &Expr::Constant(Value::Bool(false))),
            (Function::Or, [a, b]) => self.choose(a, &Expr::Constant(Value::Bool(true)), b),
            // A square is often spelled as a product.
            (Function::Multiply, [a, b]) if a == b => {
                self.compact(a).and_then(|a| apply(call, &[a.clone(), a]))
            }
            (Function::User(function), arguments) if function.is_draw => {
                let arguments = arguments.iter().map(|a| Ok(self.column(a)?.decoded()));
                user::call(function, &arguments.collect::<Result<Vec<_>>>()?, self.count)
            }
            (_, arguments) => {
                let arguments: Vec<Column> =
                    arguments.iter().map(|a| self.compact(a)).collect::<Result<_>>()?;
                apply(call, &arguments)
            }
        }
    }
}

fn apply(call: &Call, arguments: &[Column]) -> Result<Column> {
    use Function::*;
    let Call { function, ty, .. } = call;
    let rows = arguments.iter().map(Column::len).max().unwrap_or(1);
    let full =
        || arguments.iter().map(|argument| spread(argument.decoded(), rows)).collect::<Result<Vec<_>>>();
    match (function, arguments) {
        (
            Add | Subtract | Multiply | Divide | Remainder | FloorDivide | FloorRemainder | RoundDivide,
            [a, b],
        ) => arithmetic::binary(call, a, b),
        (BitAnd | BitOr | BitXor | ShiftLeft | ShiftRight | ShiftRightUnsigned | BitCount, _) => {
            bits::apply(function, &Vec::from_iter(arguments.iter().map(Column::decoded)))
        }
        (Negate | Abs, [a]) => arithmetic::sign(call, a),
        (Sqrt | Exp | Log | Pow | Math(_), _) => arithmetic::math(function, arguments),
        (Least | Greatest, [first, rest @ ..]) => {
            rest.iter().try_fold(first.clone(), |best, next| compare::extreme(function, &best, next))
        }
        (Equal | NotEqual | Less | LessOrEqual, [a, b]) => compare::compare(function, a, b),
        (Not, [a]) => Ok(Column::Bool(vectorized::map(vectorized::flags(a)?, |flag| !flag).into())),
        (Cast, [a]) => cast::cast(a, ty),
        (CastExactly, [a]) => cast::cast_exactly(a, ty),
        (&RoundToScale(scale), [Column::Double(numbers)]) => cast::round_to_scale(numbers, scale),
        (Calendar(function), [a]) => calendar::apply(function, a),
        (FormatWith(ty, pattern), [times]) => calendar::format(times, ty, pattern),
        (ParseAs(ty, pattern), [texts]) if let Column::String(texts) = texts.decoded() => {
            calendar::parse(&texts, ty, pattern.as_deref())
        }
        (Concatenate | Split | Parse | Format | FormatAs(_) | ReadLines, _) => {
            text::apply(call, &full()?, rows)
        }
        (Like, [texts, patterns]) => match (texts.decoded(), patterns.decoded()) {
            (Column::String(texts), Column::String(patterns)) => {
                Ok(Column::Bool(like::like(&texts, &patterns, rows).into()))
            }
            _ => Err(mistyped(function, arguments)),
        },
        (
            FormatRounded | Slice | Md5 | StartsWith | EndsWith | Find | Replace | Trim | Lowercase
            | Uppercase,
            _,
        ) => spelling::apply(function, &full()?),
        (Hash, _) => hash::hash(arguments),
        (Require(domain), [a @ Column::Double(items)]) => {
            arithmetic::require(*domain, items).map(|()| a.clone())
        }
        (Fail(message), []) => Err(Error::evaluation(&**message)),
        (Refuse, [messages]) => Err(Error::refusal(messages.value(0).to_string())),
        (List | Repeat | Range | Append | Contains | Item | Length | IsPresent | Unwrap, _) => {
            lists::apply(call, &full()?, rows)
        }
        (SketchOf(_), [value]) => Ok(Column::Bytes(sketch::of(&value.decoded()))),
        (SketchContains, [Column::Bytes(sketches), values]) => {
            Ok(Column::Bool(sketch::contains(sketches, &spread(values.decoded(), rows)?)?.into()))
        }
        (SketchEstimate(kind), [Column::Bytes(sketches)]) => {
            Ok(Column::Long(sketch::estimate(*kind, sketches)?.into()))
        }
        (User(function), _) => user::call(function, &full()?, rows),
        (Enumerate, [arrays @ Column::List(lists, _)]) => user::enumerate(arrays, lists),
        (Field(index), [Column::Bytes(tuples)]) => Ok(user::field(tuples, *index, ty)),
        _ => Err(mistyped(function, arguments)),
    }
}

/// A value for each of `rows` rows.
fn spread(column: Column, rows: usize) -> Result<Column> {
    match column {
        _ if column.len() == rows => Ok(column),
        Column::Bool(_) | Column::Int(_) | Column::Long(_) | Column::Float(_) | Column::Double(_) => {
            Ok(Column::repeat(&column.value(0), rows))
        }
        _ => take_affordably(&column, &vec![0; rows]),
    }
}

/// The value at `row`, for a message.
fn value_at(column: &Column, row: usize) -> Value {
    column.value(row.min(column.len() - 1))
}

fn mistyped<'a>(function: &Function, arguments: impl IntoIterator<Item = &'a Column>) -> Error {
    let types: Vec<_> = arguments.into_iter().map(Column::ty).collect();
    Error::internal(format!("{function:?} does not apply to {types:?}"))
}
