//! Random expressions over the columns of a query's sources.

use std::rc::Rc;

use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::rules::graphs::Random;
use crate::rules::naive::Datum::{self, Real, Text, Whole};

#[derive(Clone, Copy, PartialEq)]
pub enum Type {
    Int,
    Float,
    String,
}

/// Some text, and what it gives for its input. `None` if that might be rounded, or takes too long.
pub struct Code<In: ?Sized, Out> {
    pub text: String,
    pub meaning: Rc<Meaning<In, Out>>,
}

type Meaning<In, Out> = dyn Fn(&In) -> Option<Out>;
pub type Term = Code<[Datum], Datum>;
pub type Condition = Code<[Datum], bool>;

impl<In: ?Sized, Out> Code<In, Out> {
    pub fn new(text: impl Into<String>, meaning: impl Fn(&In) -> Option<Out> + 'static) -> Self {
        Self { text: text.into(), meaning: Rc::new(meaning) }
    }

    pub fn of(&self, input: &In) -> Option<Out> {
        (self.meaning)(input)
    }
}

/// The number, if sums of a few such are the same in any order.
pub fn exact(number: Datum) -> Option<Datum> {
    (number.digits() < f64::MANTISSA_DIGITS - 1).then_some(number)
}

pub fn constant(ty: Type, random: &mut Random) -> Term {
    let number = random.random_range(-2..9);
    let (text, value) = match ty {
        Type::Int => (format!("({number})"), Whole(number)),
        Type::Float => (format!("({:?})", number as f64 / 2.0), Real(number as f64 / 2.0)),
        Type::String => (format!("'v{number}'"), Text(format!("v{number}"))),
    };
    Term::new(text, move |_| Some(value.clone()))
}

/// `spelling` has `A` and `B` for the operands, and `function` is as [`Datum::apply`] names it.
pub fn binary(spelling: &str, function: &'static str, a: Term, b: Term) -> Term {
    Term::new(spelling.replace('A', &a.text).replace('B', &b.text), move |row| {
        exact(Datum::apply(function, &[exact(a.of(row)?)?, exact(b.of(row)?)?]))
    })
}

fn unary(function: &str, a: Term, meaning: fn(Datum) -> Datum) -> Term {
    Term::new(format!("{function}({})", a.text), move |row| a.of(row).map(meaning))
}

pub fn compare(a: Term, sign: &'static str, b: Term) -> Condition {
    Condition::new(format!("{} {sign} {}", a.text, b.text), move |row| {
        Some(a.of(row)?.satisfies(sign, &b.of(row)?))
    })
}

/// It divides only where its guard lets it.
fn quotient(a: Term, b: Term, is_remainder: bool) -> Term {
    let sign = if is_remainder { "%" } else { "//" };
    let text = format!("(case when {1} != 0 then {0} {sign} {1} else 0 end)", a.text, b.text);
    Term::new(text, move |row| match (a.of(row)?, b.of(row)?) {
        (Whole(a), Whole(b)) if b != 0 => {
            let floor = (a * b.signum()).div_euclid(b.abs());
            Some(Whole(if is_remainder { a - floor * b } else { floor }))
        }
        _ => Some(Whole(0)),
    })
}

/// How each column of a match is spelled, and its type.
#[derive(Default)]
pub struct Columns(pub Vec<(String, Type)>);

impl Columns {
    pub fn column(&self, at: usize) -> Term {
        Term::new(&self.0[at].0, move |row| Some(row[at].clone()))
    }

    /// A column of that type among `places`, if there is one.
    pub fn any(&self, ty: Type, places: std::ops::Range<usize>, random: &mut Random) -> Option<Term> {
        Vec::from_iter(places.filter(|&at| self.0[at].1 == ty)).choose(random).map(|&at| self.column(at))
    }

    pub fn term(&self, ty: Type, depth: u32, random: &mut Random) -> Term {
        if depth == 0 || random.random_bool(0.5) {
            let column = self.any(ty, 0..self.0.len(), random).filter(|_| random.random_bool(0.85));
            return column.unwrap_or_else(|| constant(ty, random));
        }
        let (a, b) = (self.term(ty, depth - 1, random), self.term(ty, depth - 1, random));
        match (random.random_range(0..10), ty) {
            (0, _) => {
                let test = self.condition(depth - 1, random);
                let text = format!("(case when {} then {} else {} end)", test.text, a.text, b.text);
                Term::new(text, move |row| if test.of(row)? { a.of(row) } else { b.of(row) })
            }
            (1, _) => binary("least(A, B)", "$min", a, b),
            (2, _) => binary("greatest(A, B)", "$max", a, b),
            (3..7, Type::String) => binary("concat(A, B)", "+", a, b),
            (_, Type::String) => unary("string", self.term(Type::Int, 0, random), |a| Text(a.to_string())),
            (3 | 4, _) => binary("(A + B)", "+", a, b),
            (5, _) => binary("(A - B)", "-", a, b),
            (6, _) => binary("(A * B)", "*", a, b),
            (7, Type::Int) => quotient(a, b, random.random()),
            (8, Type::Int) => unary("int", self.term(Type::Float, 1, random), |a| a.converted("long")),
            (_, Type::Int) => {
                unary("len", self.term(Type::String, 0, random), |a| Whole(a.to_string().len() as i64))
            }
            (7, _) => binary("(A * B)", "*", a, self.term(Type::Int, 0, random)),
            (8, _) => unary("abs", a, |a| Real(a.real().abs())),
            _ => unary("float", self.term(Type::Int, depth - 1, random), |a| Real(a.real())),
        }
    }

    pub fn condition(&self, depth: u32, random: &mut Random) -> Condition {
        if depth == 0 || random.random_bool(0.7) {
            let ty = self.0.choose(random).map_or(Type::Int, |column| column.1);
            let sign = *["=", "!=", "!=", "<", "<=", ">", ">="].choose(random).unwrap();
            return compare(self.term(ty, depth, random), sign, self.term(ty, depth, random));
        }
        let (a, b) = (self.condition(depth - 1, random), self.condition(depth - 1, random));
        if random.random() {
            Condition::new(format!("({} or {})", a.text, b.text), move |row| Some(a.of(row)? || b.of(row)?))
        } else {
            let text = format!("(not ({} and {}))", a.text, b.text);
            Condition::new(text, move |row| Some(!(a.of(row)? && b.of(row)?)))
        }
    }
}
