//! The types of values in a shader.

use std::fmt;

use crate::attempt::{Attempt, decline};
use crate::storage::{Type, Value};

/// What an array holds. It is displayed as WGSL names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::gpu) enum Scalar {
    U32,
    I32,
    F32,
    U64,
    I64,
    F64,
}

/// How a shader holds a rule's value. It is displayed as the WGSL type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::gpu) enum Kind {
    Bool,
    Int,
    Long,
    Float,
    Double,
    /// An id of any type, as its stored number.
    Vertex,
}

impl Scalar {
    pub fn bytes(self) -> usize {
        match self {
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 => 8,
        }
    }

    /// The unsigned integer of the same size.
    pub fn bits(self) -> Self {
        if self.bytes() == 4 { Self::U32 } else { Self::U64 }
    }

    /// Spells a value of [`bits`](Self::bits).
    pub fn bits_literal(self, bits: u64) -> String {
        format!("{bits:#x}{}", if self.bytes() == 4 { "u" } else { "lu" })
    }

    pub fn all_ones(self) -> u64 {
        u64::MAX >> (64 - 8 * self.bytes())
    }
}

impl Kind {
    /// The kind of plain values of a type.
    pub fn of(ty: &Type) -> Attempt<Self> {
        match ty {
            Type::Bool => Ok(Self::Bool),
            Type::Int => Ok(Self::Int),
            Type::Long => Ok(Self::Long),
            Type::Float => Ok(Self::Float),
            Type::Double => Ok(Self::Double),
            _ => decline(format!("shaders have no type {ty}")),
        }
    }

    /// The kind that can hold values of all these kinds, all of type `ty`.
    pub fn common(kinds: impl IntoIterator<Item = Self>, ty: &Type) -> Attempt<Self> {
        if kinds.into_iter().all(|kind| kind == Self::Vertex) { Ok(Self::Vertex) } else { Self::of(ty) }
    }

    pub fn stored(self) -> Scalar {
        match self {
            Self::Bool | Self::Vertex => Scalar::U32,
            Self::Int => Scalar::I32,
            Self::Long => Scalar::I64,
            Self::Float => Scalar::F32,
            Self::Double => Scalar::F64,
        }
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Self::Int | Self::Long)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Float | Self::Double)
    }

    /// The number whose bits these are, low word first.
    pub fn number(self, words: &[u32]) -> Attempt<Value> {
        let bits = words.iter().rev().fold(0u64, |bits, &word| bits << 32 | u64::from(word));
        match self {
            Self::Int => Ok(Value::Int(bits as i32)),
            Self::Long => Ok(Value::Long(bits as i64)),
            Self::Float => Ok(Value::Float(f32::from_bits(bits as u32))),
            Self::Double => Ok(Value::Double(f64::from_bits(bits))),
            Self::Bool | Self::Vertex => decline("only numbers are folded to one value"),
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if *self == Self::Bool { f.write_str("bool") } else { self.stored().fmt(f) }
    }
}
