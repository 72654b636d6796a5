//! The built-in functions of a body. A new one is a row of [`BUILT_IN`].

use super::body::Body;
use super::expression::{as_number, widening};
use crate::error::{Error, Result, Span};
use crate::plan::Function::{self, *};
use crate::plan::{self, Expr, LogicalFunction};
use crate::rules::kind::Kind;
use crate::rules::syntax::ast;
use crate::rules::term::{Term, spell};
use crate::storage::Type::{self, Bool, Double, Float, Int, Long};
use crate::syntax::refuse;

const TEXT: Type = Type::String;

/// Checks the arguments of a call, and gives its value.
type Typing = fn(&mut Call) -> Result<Term>;

/// Each function, by how it is called. The rest of `$Math` is the table of [`plan::Math`], and those of times
/// and decimals are [`LogicalFunction`]s.
const BUILT_IN: &[(&str, Typing)] = &[
    ("read(path)", |call| call.fixed(ReadLines, &[TEXT], TEXT.list()).and_then(|lines| call.each(&lines))),
    ("range(start, end)", |call| call.range()),
    ("iterate(array)", |call| call.terms().and_then(|[array]| call.each(&array))),
    ("splitIter(text[, delimiter])", |call| call.split().and_then(|pieces| call.each(&pieces))),
    ("split(text[, delimiter][, pieces])", |call| call.split()),
    ("toInt(text)", |call| call.fixed(Parse, &[TEXT], Int)),
    ("toLong(text)", |call| call.fixed(Parse, &[TEXT], Long)),
    ("toFloat(text)", |call| call.fixed(Parse, &[TEXT], Float)),
    ("toDouble(text)", |call| call.fixed(Parse, &[TEXT], Double)),
    ("toUtf8(text)", |call| Ok(Term::plain(call.typed(&[TEXT])?.remove(0)))),
    ("toStr(value)", |call| call.terms().map(|[value]| Term::plain(spell(value.shown())))),
    ("concat(a, b)", |call| {
        let [left, right] = call.terms()?.map(|term| spell(term.shown()));
        Ok(call.make(Concatenate, [left, Expr::Constant(" ".into()), right], TEXT))
    }),
    ("iarray(int, ..)", |call| call.array(Int)),
    ("larray(long, ..)", |call| call.array(Long)),
    ("farray(float, ..)", |call| call.array(Float)),
    ("darray(double, ..)", |call| call.array(Double)),
    ("sarray(text, ..)", |call| call.array(TEXT)),
    ("array(value, ..)", |call| {
        let items = call.arguments.iter().map(|it| call.body.term(it, None)).collect::<Result<Vec<_>>>()?;
        let kind = items.iter().map(|item| Some(item.kind.clone())).reduce(|a, b| a?.widest(&b?)).flatten();
        let ty = kind.as_ref().and_then(Kind::simple).filter(|it| it.is_orderable());
        let ty = ty.ok_or_else(|| call.misuse())?.clone();
        Ok(call.make(List, Vec::from_iter(items.iter().map(|it| it.expr().cast(&ty, None))), ty.list()))
    }),
    ("arraynew(length, value)", |call| {
        let [length, value] = call.arguments()?;
        let (length, value) = (call.body.typed(length, &Int)?, call.body.term(value, None)?);
        let item = value.kind.simple().ok_or_else(|| call.misuse())?;
        Ok(call.make(Repeat, [length, value.expr()], item.clone().list()))
    }),
    ("itemAt(array, position)", |call| {
        let [array, position] = call.arguments()?;
        let array = call.body.term(array, None)?;
        array.item(call.body.typed(position, &Int)?, call.span).ok_or_else(|| call.misuse())
    }),
    ("append(array, value)", |call| {
        let [array, value] = call.arguments()?;
        let array = call.body.term(array, None)?;
        let item = call.item_for(&array, value)?;
        Ok(call.make(Append, [array.expr(), item], array.expr().ty()))
    }),
    ("len(array)", |call| {
        let [list] = call.terms()?;
        call.require(list.item_type().is_some() || list.expr().ty() == TEXT)?;
        Ok(call.make(Length, [list.expr()], Int))
    }),
    ("unpack(array)", |call| {
        let [array] = call.terms()?;
        call.require(array.item_type().is_some()).map(|()| array)
    }),
    ("min(a, b)", |call| call.extreme(Least)),
    ("max(a, b)", |call| call.extreme(Greatest)),
    ("sum(a, b)", |call| {
        let [a, b] = call.terms()?;
        call.require(a.kind.is_summable() && b.kind.is_summable() && a.kind.widest(&b.kind).is_some())?;
        Ok(widening(Add, &[a.expr(), b.expr()], call.span))
    }),
    ("contains(array or set, value)", |call| {
        let [set, value] = call.arguments()?;
        let set = call.body.term(set, None)?;
        if matches!(set.kind, Kind::Sketch(plan::Sketch::Members, _)) {
            return call.body.contains(&set, value).map(Term::plain);
        }
        let item = call.item_for(&set, value)?;
        Ok(call.make(Contains, [set.expr(), item], Bool))
    }),
    ("bitCount(integer)", |call| {
        let [bits] = call.checked(|body, argument| body.integer(argument))?;
        Ok(call.make(BitCount, [bits], Int))
    }),
    ("hash(value, ..)", |call| call.hash()),
    ("random(seed, key, ..)", |call| call.random()),
    ("Str.split(text[, delimiter][, pieces])", |call| call.split()),
    ("Str.splitIter(text[, delimiter])", |call| call.split().and_then(|pieces| call.each(&pieces))),
    ("Str.length(text)", |call| call.fixed(Length, &[TEXT], Int)),
    ("Str.substring(text, start[, end])", |call| {
        let mut arguments = call.typed(&[TEXT, Long, Long][..call.arguments.len().clamp(2, 3)])?;
        arguments.resize(3, Expr::Constant(i64::MAX.into()));
        Ok(call.make(Slice, arguments, TEXT))
    }),
    ("Str.indexOf(text, part)", |call| call.fixed(Find, &[TEXT, TEXT], Int)),
    ("Str.contains(text, part)", |call| {
        let position = call.fixed(Find, &[TEXT, TEXT], Int)?.expr();
        Ok(call.make(LessOrEqual, [Expr::blank(&Int), position], Bool))
    }),
    ("Str.startsWith(text, part)", |call| call.fixed(StartsWith, &[TEXT, TEXT], Bool)),
    ("Str.endsWith(text, part)", |call| call.fixed(EndsWith, &[TEXT, TEXT], Bool)),
    ("Str.like(text, pattern)", |call| call.fixed(Like, &[TEXT, TEXT], Bool)),
    ("Str.replace(text, old, new)", |call| call.fixed(Replace, &[TEXT, TEXT, TEXT], TEXT)),
    ("Str.trim(text)", |call| call.fixed(Trim, &[TEXT], TEXT)),
    ("Str.toLowerCase(text)", |call| call.fixed(Lowercase, &[TEXT], TEXT)),
    ("Str.toUpperCase(text)", |call| call.fixed(Uppercase, &[TEXT], TEXT)),
    ("Math.abs(x)", |call| {
        let [value] = call.terms()?;
        call.require(matches!(&value.kind, Kind::Plain(ty) if ty.is_additive()))?;
        Ok(widening(Abs, &[value.expr()], call.span))
    }),
    ("Math.min(a, b)", |call| call.extreme_number(Least)),
    ("Math.max(a, b)", |call| call.extreme_number(Greatest)),
    ("Math.floorDiv(a, b)", |call| Ok(widening(FloorDivide, &call.integers()?, call.span))),
    ("Math.floorMod(a, b)", |call| Ok(widening(FloorRemainder, &call.integers()?, call.span))),
    ("Math.sqrt(x)", |call| call.fixed(Sqrt, &[Double], Double)),
    ("Math.exp(x)", |call| call.fixed(Exp, &[Double], Double)),
    ("Math.log(x)", |call| call.fixed(Log, &[Double], Double)),
    ("Math.pow(x, y)", |call| call.fixed(Pow, &[Double, Double], Double)),
];

pub(super) fn names() -> impl Iterator<Item = String> {
    let math = plan::Math::all().map(|math| format!("Math.{}", math.name()));
    let logical = LogicalFunction::all().map(LogicalFunction::name);
    BUILT_IN.iter().map(|(usage, _)| name_in(usage)).chain(logical).map(String::from).chain(math)
}

fn name_in(usage: &str) -> &str {
    usage.split_once('(').map_or(usage, |(name, _)| name)
}

/// The value of a call, or `None` if no built-in function has that name.
pub(super) fn call(
    body: &mut Body,
    name: &str,
    arguments: &[ast::Expr],
    span: &Span,
) -> Option<Result<Term>> {
    if let Some(&(usage, typing)) = BUILT_IN.iter().find(|(usage, _)| name_in(usage) == name) {
        return Some(typing(&mut Call { body, usage, arguments, span }));
    }
    if let Some(function) = LogicalFunction::named(name) {
        return Some(logical(body, function, arguments, span));
    }
    let math = plan::Math::named(name.strip_prefix("Math.")?)?;
    let usage = &format!("{name}({})", ["x", "y", "z"][..math.arity()].join(", "));
    Some(Call { body, usage, arguments, span }.math(math))
}

fn logical(body: &mut Body, function: LogicalFunction, arguments: &[ast::Expr], span: &Span) -> Result<Term> {
    let mut like = function.reads().map(Kind::Plain);
    let values = arguments.iter().map(|argument| match body.term(argument, like.take().as_ref())? {
        Term { kind: Kind::Plain(_), mut parts } => Ok(parts.remove(0)),
        other => other.as_type(&Double, &argument.span),
    });
    function.call(&values.collect::<Result<Vec<_>>>()?, "$", Some(span)).map(Term::plain)
}

struct Call<'s, 'a, 'c> {
    body: &'s mut Body<'a, 'c>,
    usage: &'s str,
    arguments: &'s [ast::Expr],
    span: &'s Span,
}

impl<'s> Call<'s, '_, '_> {
    fn misuse(&self) -> Error {
        let message = format!("`${}` cannot take these arguments", name_in(self.usage));
        refuse(self.span, message, format!("call it like `${}`", self.usage))
    }

    fn require(&self, holds: bool) -> Result<()> {
        if holds { Ok(()) } else { Err(self.misuse()) }
    }

    fn arguments<const N: usize>(&self) -> Result<&'s [ast::Expr; N]> {
        self.arguments.try_into().map_err(|_| self.misuse())
    }

    fn checked<T, const N: usize>(
        &mut self,
        check: fn(&mut Body, &ast::Expr) -> Result<T>,
    ) -> Result<[T; N]> {
        let values = self.arguments.iter().map(|it| check(self.body, it)).collect::<Result<Vec<_>>>()?;
        values.try_into().map_err(|_| self.misuse())
    }

    fn terms<const N: usize>(&mut self) -> Result<[Term; N]> {
        self.checked(|body, argument| body.term(argument, None))
    }

    fn numbers<const N: usize>(&mut self) -> Result<[Expr; N]> {
        self.checked(|body, argument| body.number(argument))
    }

    fn integers(&mut self) -> Result<[Expr; 2]> {
        let numbers = self.numbers()?;
        self.require(numbers.iter().all(|number| number.ty().is_integer())).map(|()| numbers)
    }

    /// The arguments, widened to these types.
    fn typed(&mut self, types: &[Type]) -> Result<Vec<Expr>> {
        self.require(self.arguments.len() == types.len())?;
        self.arguments.iter().zip(types).map(|(argument, ty)| self.body.typed(argument, ty)).collect()
    }

    fn make(&self, function: Function, arguments: impl Into<Vec<Expr>>, ty: Type) -> Term {
        Term::plain(Expr::call(function, arguments.into(), ty, Some(self.span.clone())))
    }

    /// A function with one signature.
    fn fixed(&mut self, function: Function, parameters: &[Type], result: Type) -> Result<Term> {
        self.typed(parameters).map(|arguments| self.make(function, arguments, result))
    }

    /// One match for each item of an array.
    fn each(&mut self, array: &Term) -> Result<Term> {
        let item = array.item_type().ok_or_else(|| self.misuse())?;
        Ok(array.with_item(self.body.each(array.expr(), &item)))
    }

    /// A value in the type of an array's items.
    fn item_for(&mut self, array: &Term, value: &ast::Expr) -> Result<Expr> {
        let Kind::Plain(Type::List(item)) = &array.kind else { return Err(self.misuse()) };
        self.body.typed(value, item)
    }

    fn array(&mut self, item: Type) -> Result<Term> {
        self.fixed(List, &vec![item.clone(); self.arguments.len()], item.list())
    }

    fn range(&mut self) -> Result<Term> {
        let bounds = self.integers()?;
        let ty = Expr::widest(&bounds).unwrap_or(Long);
        self.each(&self.make(Range, bounds.map(|bound| bound.cast(&ty, None)), ty.list()))
    }

    /// The delimiter is a tab unless one is given.
    fn split(&mut self) -> Result<Term> {
        let (text, options) = self.arguments.split_first().ok_or_else(|| self.misuse())?;
        let mut arguments = vec![self.body.typed(text, &TEXT)?];
        for option in options {
            arguments.push(self.body.term(option, None)?.shown());
        }
        if arguments.get(1).is_none_or(|second| second.ty() != TEXT) {
            arguments.insert(1, Expr::Constant("\t".into()));
        }
        self.require(arguments.len() <= 3 && arguments.get(2).is_none_or(|pieces| pieces.ty() == Int))?;
        Ok(self.make(Split, arguments, TEXT.list()))
    }

    /// Numbers are widened first, so that their width does not matter, nor does a decimal's scale.
    fn hash(&mut self) -> Result<Term> {
        let mut values = Vec::new();
        for argument in self.arguments {
            let value = self.body.term(argument, None)?;
            values.push(match value.kind.simple() {
                Some(Int | Long | Bool) => value.expr().cast(&Long, None),
                Some(Type::Date | Type::Timestamp(_) | Type::Duration) => {
                    value.expr().count().cast(&Long, None)
                }
                Some(Float | Double | Type::Decimal(_)) => value.expr().cast(&Double, None),
                Some(Type::String) => value.expr(),
                _ => return Err(self.misuse()),
            });
        }
        self.require(!values.is_empty()).map(|()| self.make(Hash, values, Long))
    }

    /// As many of a hash's 63 bits as a double holds, as a fraction.
    fn random(&mut self) -> Result<Term> {
        const DIGITS: i64 = f64::MANTISSA_DIGITS as i64;
        let hash = self.hash()?.expr();
        let top = self.make(ShiftRight, [hash, Expr::Constant((63 - DIGITS).into())], Long).expr();
        Ok(widening(Divide, &[top, Expr::Constant(((1_i64 << DIGITS) as f64).into())], self.span))
    }

    /// Unlike `$Math.min`, this takes text and vertices too.
    fn extreme(&mut self, function: Function) -> Result<Term> {
        let [left, right] = self.arguments()?;
        let [left, right] = self.body.pair(left, right)?;
        let (kind, operands) = Term::comparable(&left, &right, self.span)?;
        Ok(Term { kind, ..widening(function, &operands, self.span) })
    }

    fn extreme_number(&mut self, function: Function) -> Result<Term> {
        let [left, right] = self.arguments()?;
        let terms = self.body.operands(&function, self.arguments, None)?;
        if !terms.iter().all(|term| matches!(&term.kind, Kind::Plain(ty) if ty.is_counted())) {
            as_number(&terms[0], &left.span).and_then(|_| as_number(&terms[1], &right.span))?;
        }
        Ok(widening(function, &Term::comparable(&terms[0], &terms[1], self.span)?.1, self.span))
    }

    fn math(&mut self, math: plan::Math) -> Result<Term> {
        if math.name() != "round" {
            return self.fixed(Math(math), &vec![Double; math.arity()], Double);
        }
        let [value] = self.numbers()?;
        let whole = match value.ty() {
            Float => Int,
            Double => Long,
            Type::Decimal(_) => {
                return Ok(Term::plain(value.cast(&Type::Decimal(0), Some(self.span)).count()));
            }
            // A double would lose digits of a long.
            _ => return Ok(Term::plain(value)),
        };
        let rounded = self.make(Math(math), [value.cast(&Double, None)], Double);
        Ok(Term::plain(rounded.expr().cast(&whole, Some(self.span))))
    }
}
