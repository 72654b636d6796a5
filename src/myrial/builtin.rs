//! The operators and the built-in functions. A new one is a row of [`BUILT_IN`], which also reserves its name.
//! Those of times and decimals are [`LogicalFunction`]s, whose names a program may take for its own.

use std::ops::RangeInclusive;

use self::Meaning::{Aggregate, OfRow, Random, Unsupported};
use super::syntax::ast;
use super::term::{choose, constant, require_boolean, spell, spell_all};
use crate::error::{Error, Result, Span, counted};
use crate::plan::Function::{self, *};
use crate::plan::{self, Domain, Expr, LogicalFunction};
use crate::storage::Type::{self, Bool, Bytes, Double, Long};
use crate::storage::Value;
use crate::syntax::{Name, comparison, refuse};

const TEXT: Type = Type::String;
const ANY: usize = usize::MAX;

pub(super) enum Meaning {
    /// Checks the arguments' types, and gives the value. A list stands for a row for each item.
    OfRow(fn(&Call) -> Result<Expr>),
    Aggregate,
    /// A number from 0 up to 1, or whether that is below the argument.
    Random,
    Unsupported,
}

/// Names that mean the same, how many arguments they take, and what they mean.
const BUILT_IN: &[(&str, RangeInclusive<usize>, Meaning)] = &[
    ("or", 2..=2, OfRow(|call| call.fixed(Or, &[Bool, Bool], Bool))),
    ("and", 2..=2, OfRow(|call| call.fixed(And, &[Bool, Bool], Bool))),
    ("not", 1..=1, OfRow(|call| call.fixed(Not, &[Bool], Bool))),
    ("= == != <> ≠ < <= ≤ > >= ≥", 2..=2, OfRow(|call| call.comparison())),
    ("case", 3..=ANY, OfRow(|call| call.case())),
    ("greatest", 2..=ANY, OfRow(|call| call.extreme(Greatest))),
    ("greater", 2..=2, OfRow(|call| call.extreme(Greatest))),
    ("least", 2..=ANY, OfRow(|call| call.extreme(Least))),
    ("lesser", 2..=2, OfRow(|call| call.extreme(Least))),
    ("+", 2..=2, OfRow(|call| call.arithmetic(Add))),
    ("-", 1..=2, OfRow(|call| call.arithmetic(if call.arguments.len() == 1 { Negate } else { Subtract }))),
    ("*", 2..=2, OfRow(|call| call.arithmetic(Multiply))),
    (
        "/",
        2..=2,
        OfRow(|call| call.logical(&Divide).unwrap_or_else(|| call.of_floats(Divide, Some(Domain::Divisor)))),
    ),
    ("//", 2..=2, OfRow(|call| call.whole(FloorDivide, Divide))),
    ("%", 2..=2, OfRow(|call| call.whole(FloorRemainder, FloorRemainder))),
    ("abs", 1..=1, OfRow(|call| call.arithmetic(Abs))),
    ("sqrt", 1..=1, OfRow(|call| call.of_floats(Sqrt, Some(Domain::Root)))),
    ("log", 1..=1, OfRow(|call| call.of_floats(Log, Some(Domain::Logarithm)))),
    ("pow", 2..=2, OfRow(|call| call.of_floats(Pow, None))),
    ("ceil floor sin cos tan", 1..=1, OfRow(|call| call.math())),
    ("safediv", 2..=3, OfRow(|call| call.safe_division())),
    ("int float string boolean md5", 1..=1, OfRow(|call| call.conversion())),
    ("year month day", 1..=1, OfRow(|call| call.date_part())),
    ("like", 2..=2, OfRow(|call| call.fixed(Like, &[TEXT, TEXT], Bool))),
    ("len", 1..=1, OfRow(|call| Ok(call.fixed(Length, &[TEXT], Type::Int)?.cast(&Long, None)))),
    ("concat", 2..=2, OfRow(|call| call.fixed(Concatenate, &[TEXT, TEXT], TEXT))),
    ("substr", 3..=3, OfRow(|call| call.fixed(Slice, &[TEXT, Long, Long], TEXT))),
    ("byterange", 3..=3, OfRow(|call| call.fixed(Slice, &[Bytes, Long, Long], Bytes))),
    ("head tail", 2..=2, OfRow(|call| call.end_of_text())),
    ("split", 2..=2, OfRow(|call| call.fixed(Split, &[TEXT, TEXT], TEXT.list()))),
    ("worker_id", 0..=0, OfRow(|_| Ok(constant(0_i64)))),
    ("theanswertolifetheuniverseandeverything", 0..=0, OfRow(|_| Ok(constant(42_i64)))),
    ("random", 0..=0, Random),
    ("flip", 1..=1, Random),
    ("countall", 0..=0, Aggregate),
    ("count", 0..=1, Aggregate),
    ("sum min max avg stdev", 1..=1, Aggregate),
    ("lexmin sequence ngram bitset blob", 0..=ANY, Unsupported),
];

fn find(name: &str) -> Option<(&'static RangeInclusive<usize>, &'static Meaning)> {
    let is_among = |names: &str| names.split(' ').any(|known| known.eq_ignore_ascii_case(name));
    BUILT_IN.iter().find(|(names, ..)| is_among(names)).map(|(_, arity, meaning)| (arity, meaning))
}

pub(super) fn is_built_in(name: &str) -> bool {
    find(name).is_some()
}

/// The function of times or decimals of this name, in any letter case. `date` is short for `toDate`, and so on.
pub(super) fn logical_function(name: &str) -> Option<LogicalFunction> {
    let is_named = |known: &str| {
        known.strip_prefix("to").into_iter().chain([known]).any(|it| it.eq_ignore_ascii_case(name))
    };
    LogicalFunction::all().find(|function| is_named(function.name()))
}

/// Reads each literal among an operator's arguments like a time or a decimal that stands beside it.
pub(super) fn read_literals(arguments: &mut [Expr], syntax: &[ast::Expr]) -> Result<()> {
    let Some(like) = arguments.iter().map(|it| it.ty().required().clone()).find(Type::is_counted) else {
        return Ok(());
    };
    for (argument, syntax) in arguments.iter_mut().zip(syntax) {
        *argument = match argument.clone().read_like(&like, &syntax.span)? {
            // The value of a `const` is not spelled here.
            Expr::Constant(value) => Expr::Constant(value.given_like(&like).unwrap_or(value)),
            other => other,
        };
    }
    Ok(())
}

/// Values in the type that holds them all, if one is a time or a decimal.
pub(super) fn alike(values: Vec<Expr>, span: &Span) -> Vec<Expr> {
    let present = Vec::from_iter(values.iter().map(Expr::unwrapped));
    let widest = Expr::widest(&present).filter(|_| present.iter().any(|value| value.ty().is_counted()));
    let Some(ty) = widest else { return values };
    let widened = |value: Expr| {
        if value.ty().is_optional() { value.cast_values(&ty) } else { value.cast(&ty, Some(span)) }
    };
    values.into_iter().map(widened).collect()
}

/// What a call means, if it has the right number of arguments.
pub(super) fn resolve(Name { text, .. }: &Name, given: usize, span: &Span) -> Result<&'static Meaning> {
    let (arity, meaning) = match find(text) {
        Some(found @ (_, OfRow(_) | Aggregate | Random)) => found,
        _ if &**text == "lexmin" => {
            return Err(refuse(span, "`lexmin` cannot stand here", "it is for the head of a rule"));
        }
        _ => {
            let message = format!("the function `{text}` is not supported");
            return Err(refuse(span, message, "compute it outside graphq"));
        }
    };
    let help = match (*arity.start(), *arity.end()) {
        _ if arity.contains(&given) => return Ok(meaning),
        (least, ANY) => format!("it takes {least} or more"),
        (least, most) if least < most => format!("it takes {least} or {most}"),
        (exactly, _) => format!("it takes {exactly}"),
    };
    Err(refuse(span, format!("`{text}` is given {}", counted(given, "argument")), help))
}

pub(super) fn require_numbers(name: &Name, arguments: &[Expr], span: &Span) -> Result<()> {
    Call { name: &name.text, arguments, span }.numbers().map(drop)
}

/// Makes floats of the ints among the values that `case`, `least` or `greatest` chooses from, if one is a float.
pub(super) fn widen_choices(name: &Name, arguments: &mut [Expr]) {
    let last = arguments.len().saturating_sub(1);
    let is_choice = |at: usize| match &*name.text {
        "case" => at % 2 == 1 || at == last,
        other => matches!(other, "greatest" | "greater" | "least" | "lesser"),
    };
    let choices = arguments.iter_mut().enumerate().filter(|(at, _)| is_choice(*at));
    let (ints, others): (Vec<_>, Vec<_>) =
        choices.map(|(_, choice)| choice).partition(|choice| choice.ty() == Long);
    if others.iter().any(|choice| choice.ty() == Double) {
        ints.into_iter().for_each(|int| *int = int.clone().cast(&Double, None));
    }
}

/// The value of a function of one row, once its number of arguments has been checked.
pub(super) fn call(name: &str, arguments: &[Expr], span: &Span) -> Result<Expr> {
    let call = Call { name, arguments, span };
    if let Some((_, OfRow(value))) = find(name) { value(&call) } else { call.named_logical(arguments) }
}

pub(super) struct Call<'a> {
    name: &'a str,
    arguments: &'a [Expr],
    span: &'a Span,
}

impl Call<'_> {
    fn types(&self) -> Vec<Type> {
        self.arguments.iter().map(Expr::ty).collect()
    }

    fn mistyped(&self, wanted: &str) -> Error {
        let message = format!("`{}` takes {wanted}, not {}", self.name, spell_all(&self.types()));
        refuse(self.span, message, "convert with `int(x)`, `float(x)`, `string(x)` or `boolean(x)`")
    }

    fn make(&self, function: Function, arguments: impl Into<Vec<Expr>>, ty: Type) -> Expr {
        Expr::call(function, arguments.into(), ty, Some(self.span.clone()))
    }

    fn all_as(&self, ty: &Type) -> Vec<Expr> {
        self.arguments.iter().map(|argument| argument.clone().cast(ty, None)).collect()
    }

    fn numbers(&self) -> Result<&Self> {
        if self.types().iter().all(Type::is_numeric) { Ok(self) } else { Err(self.mistyped("numbers")) }
    }

    fn exactly(&self, types: &[Type]) -> Result<&[Expr]> {
        if self.types() == types { Ok(self.arguments) } else { Err(self.mistyped(&spell_all(types))) }
    }

    /// A function with one signature.
    fn fixed(&self, function: Function, parameters: &[Type], result: Type) -> Result<Expr> {
        Ok(self.make(function, self.exactly(parameters)?, result))
    }

    fn arithmetic(&self, function: Function) -> Result<Expr> {
        self.logical(&function)
            .unwrap_or_else(|| Ok(Expr::widening(function, self.numbers()?.arguments, self.span)))
    }

    fn logical(&self, function: &Function) -> Option<Result<Expr>> {
        Expr::logical_arithmetic(function, self.arguments, Some(self.span))
    }

    fn named_logical(&self, arguments: &[Expr]) -> Result<Expr> {
        let function = logical_function(self.name).ok_or_else(|| Error::internal(self.name))?;
        let value = function.call(arguments, "", Some(self.span))?;
        Ok(if value.ty() == Type::Int { value.cast(&Long, None) } else { value })
    }

    /// It also takes text that starts with a date, as a scan of a text file gives.
    fn date_part(&self) -> Result<Expr> {
        const DATE_LENGTH: i64 = "2024-03-01".len() as i64;
        let mut time = self.arguments[0].clone();
        if time.ty() == TEXT {
            time = self
                .make(Slice, [time, constant(0_i64), constant(DATE_LENGTH)], TEXT)
                .converted(&Type::Date, Some(self.span))?;
        }
        self.named_logical(&[time])
    }

    /// It fails unless the last argument lies in the `domain`.
    fn of_floats(&self, function: Function, domain: Option<Domain>) -> Result<Expr> {
        let mut floats = self.numbers()?.all_as(&Double);
        if let Some((last, domain)) = floats.last_mut().zip(domain)
            && !matches!(last, Expr::Constant(Value::Double(known)) if *known > 0.0)
        {
            *last = self.make(Require(domain), [last.clone()], Double);
        }
        Ok(self.make(function, floats, Double))
    }

    fn math(&self) -> Result<Expr> {
        self.of_floats(Math(plan::Math::named(self.name).ok_or_else(|| Error::internal(self.name))?), None)
    }

    /// A division that gives an int.
    fn whole(&self, of_ints: Function, of_floats: Function) -> Result<Expr> {
        if self.types() == [Long, Long] {
            return self.arithmetic(of_ints);
        }
        Ok(self.of_floats(of_floats, Some(Domain::Divisor))?.cast(&Long, Some(self.span)))
    }

    fn safe_division(&self) -> Result<Expr> {
        let floats = self.numbers()?.all_as(&Double);
        let is_zero = Expr::condition(Equal, [floats[1].clone(), constant(0.0)]);
        let instead = floats.get(2).cloned().unwrap_or_else(|| constant(0.0));
        Ok(choose(is_zero, instead, self.make(Divide, &floats[..2], Double)))
    }

    fn comparison(&self) -> Result<Expr> {
        let (function, is_reversed) = comparison(self.name).ok_or_else(|| Error::internal(self.name))?;
        let ty = Expr::widest(self.arguments).ok_or_else(|| {
            let error = self.mistyped("two numbers, or two values of one type");
            self.arguments[1].ty().advice(&self.arguments[0].ty()).into_iter().fold(error, Error::with_help)
        })?;
        let mut sides = self.all_as(&ty);
        if is_reversed {
            sides.reverse();
        }
        Ok(Expr::condition(function, sides))
    }

    fn extreme(&self, function: Function) -> Result<Expr> {
        let values = alike(self.arguments.into(), self.span);
        let ty = values[0].ty();
        if values.iter().any(|other| other.ty() != ty) {
            return Err(self.mistyped("values of exactly one type"));
        }
        Ok(self.make(function, values, ty))
    }

    fn case(&self) -> Result<Expr> {
        let (branches, otherwise) = self.arguments.as_chunks::<2>();
        branches.iter().rev().try_fold(otherwise[0].clone(), |otherwise, [condition, value]| {
            require_boolean(&condition.ty(), "what follows `when`", self.span)?;
            let sides = alike(vec![value.clone(), otherwise], self.span);
            let (value, otherwise) = (&sides[0], sides[1].clone());
            if value.ty() != otherwise.ty() {
                let message =
                    format!("this gives both {} and {}", spell(&value.ty()), spell(&otherwise.ty()));
                return Err(refuse(self.span, message, "give all branches one type; `1` is not `1.0`"));
            }
            Ok(choose(condition.clone(), value.clone(), otherwise))
        })
    }

    fn conversion(&self) -> Result<Expr> {
        let value = self.arguments[0].clone();
        let number = if self.name == "int" { Long } else { Double };
        Ok(match (self.name, value.ty()) {
            ("md5", _) => self.make(Md5, [spelled(value)], Long),
            (_, Bytes) => return Err(self.mistyped("a number, a string or a boolean")),
            ("string", _) => spelled(value),
            (_, ty) if ty.is_counted() && !ty.is_numeric() => {
                return Err(self.mistyped("a number, a string or a boolean"));
            }
            ("boolean", Bool) => value,
            ("boolean", TEXT) => Expr::condition(NotEqual, [value, constant("")]),
            ("boolean", ty) => Expr::condition(NotEqual, [value, Expr::blank(&ty)]),
            (_, TEXT) => self.make(Parse, [value], number),
            _ => value.cast(&number, Some(self.span)),
        })
    }

    fn end_of_text(&self) -> Result<Expr> {
        let [text, count] = [0, 1].map(|at| self.arguments[at].clone());
        self.exactly(&[TEXT, Long])?;
        if self.name == "head" {
            return Ok(self.make(Slice, [text, constant(0_i64), count], TEXT));
        }
        let length = self.make(Length, [text.clone()], Type::Int).cast(&Long, None);
        Ok(self.make(Slice, [text, self.make(Subtract, [length, count], Long), constant(i64::MAX)], TEXT))
    }
}

/// A value as text. A blob stays as it is.
fn spelled(value: Expr) -> Expr {
    match value.ty() {
        Bool => choose(value, constant("True"), constant("False")),
        Long => Expr::call(Format, vec![value], TEXT, None),
        ty if ty.is_counted() => Expr::call(Format, vec![value], TEXT, None),
        Double => Expr::call(FormatRounded, vec![value], TEXT, None),
        _ => value,
    }
}
