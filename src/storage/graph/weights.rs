//! Edge weights, in each of their types.

use std::ops::Range;

use crate::error::{Error, Result};
use crate::storage::{Buffer, Column, Type};

/// Edge weights, in the narrowest type that holds them exactly. None is NaN.
#[derive(Clone, Debug)]
pub(crate) enum Weights {
    /// Every weight is 1.
    Unit,
    U8(Buffer<u8>),
    U16(Buffer<u16>),
    I32(Buffer<i32>),
    I64(Buffer<i64>),
    F32(Buffer<f32>),
    F64(Buffer<f64>),
}

/// The variants of [`Weights`]. A `.csr` file stores their numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WeightKind {
    Unit = 0,
    U8 = 1,
    U16 = 2,
    I32 = 3,
    I64 = 4,
    F32 = 5,
    F64 = 6,
}

impl WeightKind {
    pub const ALL: [Self; 7] = [Self::Unit, Self::U8, Self::U16, Self::I32, Self::I64, Self::F32, Self::F64];

    /// The bytes of one weight.
    pub fn width(self) -> usize {
        match self {
            Self::Unit => 0,
            Self::U8 => 1,
            Self::U16 => 2,
            Self::I32 | Self::F32 => 4,
            Self::I64 | Self::F64 => 8,
        }
    }

    pub fn is_integer(self) -> bool {
        !matches!(self, Self::F32 | Self::F64)
    }
}

/// Evaluates `$body` with `$items` bound to the weights' buffer, whatever its type.
macro_rules! each_kind {
    ($weights:expr, $items:ident => $body:expr, Unit => $unit:expr) => {
        match $weights {
            Weights::Unit => $unit,
            Weights::U8($items) => $body,
            Weights::U16($items) => $body,
            Weights::I32($items) => $body,
            Weights::I64($items) => $body,
            Weights::F32($items) => $body,
            Weights::F64($items) => $body,
        }
    };
}

pub(crate) use each_kind;

/// Weights of the same kind, whose buffer `$body` makes from `$items`.
macro_rules! map_weights {
    ($weights:expr, $items:ident => $body:expr) => {
        match $weights {
            Weights::Unit => Weights::Unit,
            Weights::U8($items) => Weights::U8($body),
            Weights::U16($items) => Weights::U16($body),
            Weights::I32($items) => Weights::I32($body),
            Weights::I64($items) => Weights::I64($body),
            Weights::F32($items) => Weights::F32($body),
            Weights::F64($items) => Weights::F64($body),
        }
    };
}

pub(crate) use map_weights;

/// The `$len` weights as a buffer of `$native`.
macro_rules! cast {
    ($weights:expr, $len:expr, $native:ty) => {
        each_kind!($weights, items => items.iter().map(|&item| item as $native).collect(),
            Unit => vec![1 as $native; $len].into())
    };
}

impl Weights {
    /// A numeric column as it is, without narrowing.
    pub fn of(column: &Column) -> Result<Self> {
        match column.decoded() {
            Column::Int(items) => Ok(Self::I32(items)),
            Column::Long(items) => Ok(Self::I64(items)),
            Column::Float(items) => Ok(Self::F32(items)),
            Column::Double(items) => Ok(Self::F64(items)),
            other => Err(Error::data(format!("weights must be numbers, not of type {}", other.ty()))),
        }
    }

    /// `None` if the bytes do not line up as weights of that kind.
    pub fn from_bytes(kind: WeightKind, bytes: &Buffer<u8>) -> Option<Self> {
        Some(match kind {
            WeightKind::Unit => Self::Unit,
            WeightKind::U8 => Self::U8(bytes.clone()),
            WeightKind::U16 => Self::U16(bytes.regroup()?),
            WeightKind::I32 => Self::I32(bytes.regroup()?),
            WeightKind::I64 => Self::I64(bytes.regroup()?),
            WeightKind::F32 => Self::F32(bytes.regroup()?),
            WeightKind::F64 => Self::F64(bytes.regroup()?),
        })
    }

    pub fn bytes(&self) -> &[u8] {
        each_kind!(self, items => bytemuck::cast_slice(items), Unit => &[])
    }

    pub fn kind(&self) -> WeightKind {
        match self {
            Self::Unit => WeightKind::Unit,
            Self::U8(_) => WeightKind::U8,
            Self::U16(_) => WeightKind::U16,
            Self::I32(_) => WeightKind::I32,
            Self::I64(_) => WeightKind::I64,
            Self::F32(_) => WeightKind::F32,
            Self::F64(_) => WeightKind::F64,
        }
    }

    /// One weight, rounded if it is a long beyond 2^53.
    #[inline]
    pub fn get_f64(&self, entry: usize) -> f64 {
        each_kind!(self, items => items[entry] as _, Unit => 1.0)
    }

    pub fn slice(&self, range: Range<usize>) -> Self {
        map_weights!(self, items => items.slice(range))
    }

    pub fn take(&self, entries: &[u32]) -> Self {
        map_weights!(self, items => entries.iter().map(|&entry| items[entry as usize]).collect())
    }

    /// The weights in these ranges, end to end.
    pub fn gather(&self, ranges: &[Range<usize>]) -> Self {
        map_weights!(self, items => Vec::from_iter(ranges.iter().map(|range| &items[range.clone()])).concat().into())
    }

    /// Some of the weights as a column of the numeric type `ty`, which should hold them exactly.
    pub fn column(&self, range: Range<usize>, ty: &Type) -> Column {
        let len = range.len();
        match (self.slice(range), ty) {
            (Self::I32(items), Type::Int) => Column::Int(items),
            (Self::I64(items), Type::Long) => Column::Long(items),
            (Self::F32(items), Type::Float) => Column::Float(items),
            (Self::F64(items), Type::Double) => Column::Double(items),
            (part, Type::Int) => Column::Int(cast!(part, len, i32)),
            (part, Type::Long) => Column::Long(cast!(part, len, i64)),
            (part, Type::Float) => Column::Float(cast!(part, len, f32)),
            (part, _) => Column::Double(cast!(part, len, f64)),
        }
    }

    /// All `len` weights in another type.
    pub(super) fn convert(&self, len: usize, kind: WeightKind) -> Self {
        match kind {
            _ if kind == self.kind() => self.clone(),
            WeightKind::Unit => Self::Unit,
            WeightKind::U8 => Self::U8(cast!(self, len, u8)),
            WeightKind::U16 => Self::U16(cast!(self, len, u16)),
            WeightKind::I32 => Self::I32(cast!(self, len, i32)),
            WeightKind::I64 => Self::I64(cast!(self, len, i64)),
            WeightKind::F32 => Self::F32(cast!(self, len, f32)),
            WeightKind::F64 => Self::F64(cast!(self, len, f64)),
        }
    }
}
