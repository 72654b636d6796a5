//! The scalar functions, and the properties that rewrites rely on.

use std::sync::Arc;

use super::{Calendar, Call, Expr, Math, NamedFunction};
use crate::storage::Type;

/// A function of one row. Unless a variant says otherwise, its arguments share one type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Function {
    /// On integers, overflow is an error here and in the other arithmetic. Lists of one length
    /// combine item by item, and a number on either side applies to every item.
    Add,
    Subtract,
    Multiply,
    /// Integers round toward zero and fail on a zero divisor; floats follow IEEE 754.
    Divide,
    /// Has the dividend's sign.
    Remainder,
    /// Of integers, rounding down.
    FloorDivide,
    /// Has the divisor's sign.
    FloorRemainder,
    /// Of longs, by a positive one, rounding half away from zero.
    RoundDivide,
    Negate,
    Abs,
    /// Of integers, as are the other bit operations. None of them fails.
    BitAnd,
    BitOr,
    BitXor,
    /// Bits that leave the type are lost, however far a shift goes. A negative count shifts the other way.
    ShiftLeft,
    /// Fills with the sign.
    ShiftRight,
    /// Fills with zeros.
    ShiftRightUnsigned,
    /// The number of ones, as an int.
    BitCount,
    /// It passes over NaN where there is a number, as `Greatest` does.
    Least,
    Greatest,
    /// Between numbers, or lists of them, to the call's type. Cuts toward zero, and fails if the
    /// value does not fit. Erasure lowers one that has a time or a decimal on either side.
    Cast,
    /// A [`Cast`](Self::Cast) that also fails if it would round.
    CastExactly,
    /// The stored value as it is, in another logical type. Erasure removes it.
    Retype,
    /// A double to the units of the nearest decimal with so many places.
    RoundToScale(u8),
    Calendar(Calendar),
    /// As for [`Value`](crate::Value), NaN equals itself.
    Equal,
    NotEqual,
    /// False if either side is NaN, as is `LessOrEqual`.
    Less,
    LessOrEqual,
    /// The second argument is evaluated only where it decides, as for `Or` and `If`.
    And,
    Or,
    Not,
    /// A condition, the value if it holds, and the value if not.
    If,
    /// Double to double, as are `Exp`, `Log` and `Pow`. None of them fails.
    Sqrt,
    Exp,
    Log,
    Pow,
    Math(Math),
    /// A double as it is, or a failure if it lies outside the domain.
    Require(Domain),
    /// Of no argument. Fails with this message on any row that reaches it.
    Fail(Arc<str>),
    /// A string to a condition that never holds: the program's own `error`, with that message.
    Refuse,
    /// Any number of strings, end to end.
    Concatenate,
    /// A string, a delimiter, and perhaps an int. Without the int, an empty last piece is dropped.
    /// With it there are just that many: the last takes the rest, and missing ones are empty.
    Split,
    /// A string to the call's number type.
    Parse,
    /// A string to a time or a decimal, which a pattern of `strftime` may describe.
    ParseAs(Type, Option<Arc<str>>),
    /// A time of this type to a string, by such a pattern.
    FormatWith(Type, Arc<str>),
    /// Any value to a string, spelled as in output files.
    Format,
    /// The same for a value of this logical type, once it is erased.
    FormatAs(Type),
    /// A double to a string, with twelve significant digits.
    FormatRounded,
    /// A string or bytes and two longs, to the characters or bytes from one up to the other.
    /// Positions count from 0, and are clipped.
    Slice,
    /// Whether a string fits a pattern, in which `%` is any text and `_` any character.
    Like,
    /// Whether the first string starts with the second.
    StartsWith,
    EndsWith,
    /// Where the second string first occurs in the first, as an int that counts characters, or -1.
    Find,
    /// The first string, with the third in place of each occurrence of the second.
    Replace,
    /// A string without the white space at its ends.
    Trim,
    Lowercase,
    Uppercase,
    /// A string or bytes, to the first 64 bits of its MD5 digest, as a long.
    Md5,
    /// Longs, doubles and strings to a long that is not negative. Users rely on its values never changing.
    Hash,
    /// A path to the list of that file's lines.
    ReadLines,
    /// The list of its arguments.
    List,
    /// An int and a value, to a list of that many copies.
    Repeat,
    /// The list of integers from the first argument up to, but without, the second.
    Range,
    /// A list to one of bytes, each of which packs two [`Field`](Self::Field)s: a long position and an item.
    Enumerate,
    /// A list with one more item at its end.
    Append,
    /// Whether a list has an item that equals a value.
    Contains,
    /// A list and an int position, counted from 0.
    Item,
    /// The items of a list, or the characters of a string, as an int.
    Length,
    /// Whether an optional value is not null. [`List`](Self::List) makes one.
    IsPresent,
    /// An optional's value. It never fails, and for a null is any value of the type.
    Unwrap,
    /// Any value to a sketch, in bytes, of the set that holds only that value.
    SketchOf(Sketch),
    /// A [`Sketch::Members`] and a value: false only if the value was never added.
    SketchContains,
    /// About how many distinct values a sketch was made from, as a long.
    SketchEstimate(Sketch),
    /// Its arguments have any types, and its own is [`NamedFunction::result_type`].
    User(NamedFunction),
    /// One of several values, such as a user function's results, from the bytes that pack them.
    Field(usize),
}

/// The doubles that an operation is defined for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Domain {
    Divisor,
    Root,
    Logarithm,
}

/// The question that an approximate set can answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Sketch {
    Members,
    Count,
}

impl Call {
    pub fn can_fail(&self) -> bool {
        use Function::*;
        match self.function {
            Divide | Remainder | FloorDivide | FloorRemainder if self.has_safe_divisor() => false,
            Add | Subtract | Multiply | Divide | Remainder | Negate | Abs => !self.ty.is_float(),
            Cast if matches!(self.ty, Type::Decimal(_)) => true,
            Cast => self
                .arguments
                .iter()
                .any(|argument| argument.ty() != Type::Bool && !argument.ty().widens_to(&self.ty)),
            CastExactly => self.arguments.iter().any(|argument| !holds_all(&self.ty, &argument.ty())),
            FloorDivide | FloorRemainder | Split | Parse | ReadLines | Repeat | Range | Item | User(_) => {
                true
            }
            Require(_) | Fail(_) | Refuse | RoundToScale(_) | ParseAs(..) | FormatWith(..) => true,
            Calendar(ref function) => {
                !matches!(function, super::Calendar::ClockIn(_) | super::Calendar::FloorIn(..))
            }
            _ => false,
        }
    }

    fn has_safe_divisor(&self) -> bool {
        matches!(&self.arguments[..], [_, Expr::Constant(divisor)] if divisor.as_i64() > Some(0))
    }
}

fn holds_all(wide: &Type, narrow: &Type) -> bool {
    wide == narrow
        || matches!((wide, narrow), (Type::Long, Type::Int) | (Type::Double, Type::Int | Type::Float))
}
