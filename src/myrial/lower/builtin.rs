//! The operators and the built-in functions of one row.

use std::ops::RangeInclusive;

use super::term::{choose, constant, require_boolean, spell, spell_all};
use crate::error::{Error, Result, Span, counted};
use crate::plan::{Domain, Expr, Function, Math};
use crate::storage::{Type, Value};
use crate::syntax::{Name, refuse};

pub(super) fn check_arity(Name { text, .. }: &Name, given: usize, span: &Span) -> Result<()> {
    let arity: RangeInclusive<usize> = match &**text {
        "year" | "month" | "day" | "sequence" | "ngram" | "bitset" | "blob" => {
            return Err(refuse(
                span,
                format!("the function `{text}` is not supported"),
                "compute it outside graphq",
            ));
        }
        "lexmin" => return Err(refuse(span, "`lexmin` cannot stand here", "it is for the head of a rule")),
        "random" | "worker_id" | "countall" | "theanswertolifetheuniverseandeverything" => 0..=0,
        "count" => 0..=1,
        "pow" | "greater" | "lesser" | "concat" | "head" | "tail" | "split" => 2..=2,
        "safediv" => 2..=3,
        "substr" | "byterange" => 3..=3,
        "greatest" | "least" => 2..=usize::MAX,
        "case" | "and" | "or" | "like" => return Ok(()),
        word if word.starts_with(|first: char| first.is_ascii_alphabetic()) => 1..=1,
        _ => return Ok(()),
    };
    if arity.contains(&given) {
        return Ok(());
    }
    let wanted = match (*arity.start(), *arity.end()) {
        (least, usize::MAX) => format!("{least} or more"),
        (least, most) if least < most => format!("{least} or {most}"),
        (exactly, _) => exactly.to_string(),
    };
    Err(refuse(
        span,
        format!("`{text}` is given {}", counted(given, "argument")),
        format!("it takes {wanted}"),
    ))
}

pub(super) fn require_numbers(name: &Name, arguments: &[Expr], span: &Span) -> Result<()> {
    let are_numbers = arguments.iter().all(|argument| argument.ty().is_number());
    if are_numbers { Ok(()) } else { Err(Call { name: &name.text, arguments, span }.mistyped("numbers")) }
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
        choices.map(|(_, choice)| choice).partition(|choice| choice.ty() == Type::Long);
    if others.iter().any(|choice| choice.ty() == Type::Double) {
        ints.into_iter().for_each(|int| *int = int.clone().cast(&Type::Double, None));
    }
}

/// The number of arguments has been checked.
pub(super) fn call(name: &Name, arguments: Vec<Expr>, span: &Span) -> Result<Expr> {
    let call = Call { name: &name.text, arguments: &arguments, span };
    match call.name {
        "worker_id" => Ok(constant(0_i64)),
        "theanswertolifetheuniverseandeverything" => Ok(constant(42_i64)),
        "case" => call.case(),
        "and" | "or" | "not" => call.logic(),
        "=" | "==" | "!=" | "<>" | "≠" | "<" | "<=" | "≤" | ">" | ">=" | "≥" => call.comparison(),
        "greatest" | "greater" => call.extreme(Function::Greatest),
        "least" | "lesser" => call.extreme(Function::Least),
        "int" | "float" | "string" | "boolean" | "md5" => call.conversion(),
        "len" | "concat" | "substr" | "head" | "tail" | "byterange" | "like" | "split" => call.text(),
        _ => require_numbers(name, &arguments, span).and_then(|()| call.arithmetic()),
    }
}

struct Call<'a> {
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

    /// The type in which the arguments meet, if they are numbers.
    fn widest(&self) -> Type {
        self.types().into_iter().reduce(|a, b| a.widest(&b).unwrap_or(a)).unwrap_or(Type::Long)
    }

    fn within(&self, domain: Domain, value: &Expr) -> Expr {
        match value {
            Expr::Constant(Value::Double(known)) if *known > 0.0 => value.clone(),
            _ => self.make(Function::Require(domain), [value.clone()], Type::Double),
        }
    }

    fn arithmetic(&self) -> Result<Expr> {
        let (ty, floats) = (self.widest(), self.all_as(&Type::Double));
        let in_kind = |function| self.make(function, self.all_as(&ty), ty.clone());
        let of_floats = |function, arguments: &[Expr]| self.make(function, arguments, Type::Double);
        let divided =
            |function| of_floats(function, &[floats[0].clone(), self.within(Domain::Divisor, &floats[1])]);
        Ok(match (self.name, &floats[..]) {
            ("-", [_]) => in_kind(Function::Negate),
            ("abs", _) => in_kind(Function::Abs),
            ("+", _) => in_kind(Function::Add),
            ("-", _) => in_kind(Function::Subtract),
            ("*", _) => in_kind(Function::Multiply),
            ("/", _) => divided(Function::Divide),
            ("//", _) if ty == Type::Long => in_kind(Function::FloorDivide),
            ("%", _) if ty == Type::Long => in_kind(Function::FloorRemainder),
            ("//", _) => divided(Function::Divide).cast(&Type::Long, Some(self.span)),
            ("%", _) => divided(Function::FloorRemainder).cast(&Type::Long, Some(self.span)),
            ("sqrt", [x]) => of_floats(Function::Sqrt, &[self.within(Domain::Root, x)]),
            ("log", [x]) => of_floats(Function::Log, &[self.within(Domain::Logarithm, x)]),
            ("pow", _) => of_floats(Function::Pow, &floats),
            ("safediv", [_, divisor, rest @ ..]) => choose(
                Expr::condition(Function::Equal, [divisor.clone(), constant(0.0)]),
                rest.first().cloned().unwrap_or_else(|| constant(0.0)),
                of_floats(Function::Divide, &floats[..2]),
            ),
            (name, _) => {
                of_floats(Function::Math(Math::named(name).ok_or_else(|| Error::internal(name))?), &floats)
            }
        })
    }

    fn logic(&self) -> Result<Expr> {
        if self.types().iter().any(|ty| *ty != Type::Bool) {
            return Err(self.mistyped("booleans"));
        }
        let function = match self.name {
            "and" => Function::And,
            "or" => Function::Or,
            _ => Function::Not,
        };
        Ok(Expr::condition(function, self.arguments))
    }

    fn comparison(&self) -> Result<Expr> {
        let types = self.types();
        if types[0] != types[1] && !types.iter().all(Type::is_number) {
            return Err(self.mistyped("two numbers, or two values of one type"));
        }
        let mut sides = self.all_as(&self.widest());
        if matches!(self.name, ">" | ">=" | "≥") {
            sides.reverse();
        }
        let function = match self.name {
            "=" | "==" => Function::Equal,
            "<" | ">" => Function::Less,
            "<=" | "≤" | ">=" | "≥" => Function::LessOrEqual,
            _ => Function::NotEqual,
        };
        Ok(Expr::condition(function, sides))
    }

    fn extreme(&self, function: Function) -> Result<Expr> {
        let ty = self.widest();
        if self.types().iter().any(|other| *other != ty) {
            return Err(self.mistyped("values of exactly one type"));
        }
        Ok(self.make(function, self.arguments, ty))
    }

    fn case(&self) -> Result<Expr> {
        let (branches, otherwise) = self.arguments.as_chunks::<2>();
        branches.iter().rev().try_fold(otherwise[0].clone(), |otherwise, [condition, value]| {
            require_boolean(&condition.ty(), "what follows `when`", self.span)?;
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
        let number = if self.name == "int" { Type::Long } else { Type::Double };
        Ok(match (self.name, value.ty()) {
            ("md5", _) => self.make(Function::Md5, [spelled(value)], Type::Long),
            (_, Type::Bytes) => return Err(self.mistyped("a number, a string or a boolean")),
            ("string", _) => spelled(value),
            ("boolean", Type::Bool) => value,
            ("boolean", Type::String) => Expr::condition(Function::NotEqual, [value, constant("")]),
            ("boolean", ty) => Expr::condition(Function::NotEqual, [value, Expr::blank(&ty)]),
            (_, Type::String) => self.make(Function::Parse, [value], number),
            _ => value.cast(&number, Some(self.span)),
        })
    }

    fn text(&self) -> Result<Expr> {
        use Type::{Bytes, Long, String};
        let wanted: &[Type] = match self.name {
            "len" => &[String],
            "substr" => &[String, Long, Long],
            "byterange" => &[Bytes, Long, Long],
            "head" | "tail" => &[String, Long],
            _ => &[String, String],
        };
        if self.types() != wanted {
            return Err(self.mistyped(&spell_all(wanted)));
        }
        let length = |text: &Expr| self.make(Function::Length, [text.clone()], Type::Int).cast(&Long, None);
        Ok(match (self.name, self.arguments) {
            ("len", [text]) => length(text),
            ("head", [text, count]) => {
                self.make(Function::Slice, [text.clone(), Expr::blank(&Long), count.clone()], String)
            }
            ("tail", [text, count]) => {
                let from = self.make(Function::Subtract, [length(text), count.clone()], Long);
                self.make(Function::Slice, [text.clone(), from, constant(i64::MAX)], String)
            }
            ("concat", both) => self.make(Function::Concatenate, both, String),
            ("like", both) => self.make(Function::Like, both, Type::Bool),
            ("split", both) => self.make(Function::Split, both, String.list()),
            (_, all) => self.make(Function::Slice, all, wanted[0].clone()),
        })
    }
}

/// A value as text. A blob stays as it is.
fn spelled(value: Expr) -> Expr {
    match value.ty() {
        Type::Bool => choose(value, constant("True"), constant("False")),
        Type::Long => Expr::call(Function::Format, vec![value], Type::String, None),
        Type::Double => Expr::call(Function::FormatRounded, vec![value], Type::String, None),
        _ => value,
    }
}
