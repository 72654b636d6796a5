//! Order-preserving encoding of values as unsigned keys. The least key is the best, for any type and extreme.

use std::sync::Arc;

use crate::error::{Error, Result};
use crate::kernel::coded;
use crate::kernel::propagate::{Buckets, Domain, Interval, Job, Method};
use crate::plan::Extreme;
use crate::storage::{Column, Dictionary, Number, Type, with_number};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// There are no values, and every key is 0.
    Nothing,
    /// A non-negative whole number of any type is its own key.
    Whole,
    Int,
    Long,
    Float,
    Double,
    /// A vertex id, by its rank.
    Rank,
}

#[derive(Clone)]
pub(super) struct KeyCodec {
    pub kind: Kind,
    pub ty: Type,
    pub ids: Arc<Dictionary>,
    /// The bits to invert, so that a maximum is a minimum.
    flip: u64,
}

impl KeyCodec {
    pub fn of(job: Job) -> Self {
        let (kind, ty) = match (job.domain, job.method) {
            (Domain::Reached, _) => (Kind::Nothing, &Type::Bool),
            (Domain::Ids(ty), _) => (Kind::Rank, ty),
            (Domain::Numbers(ty), Method::Buckets(Buckets { whole_sums: Some(_), .. })) => (Kind::Whole, ty),
            (Domain::Numbers(ty @ Type::Int), _) => (Kind::Int, ty),
            (Domain::Numbers(ty @ Type::Long), _) => (Kind::Long, ty),
            (Domain::Numbers(ty @ Type::Float), _) => (Kind::Float, ty),
            (Domain::Numbers(ty), _) => (Kind::Double, ty),
        };
        let codec = Self { kind, ty: ty.clone(), ids: job.edges.graph.ids.clone(), flip: 0 };
        let is_flipped = job.propagate.extreme == Extreme::Max && kind != Kind::Nothing;
        Self { flip: if is_flipped { codec.worst() } else { 0 }, ..codec }
    }

    pub fn is_wide(&self) -> bool {
        matches!(self.kind, Kind::Long | Kind::Double)
    }

    pub fn worst(&self) -> u64 {
        if self.is_wide() { u64::MAX } else { u32::MAX.into() }
    }

    #[inline(always)]
    pub fn key_of<T: Number>(&self, value: T) -> u64 {
        value.directed_key(self.flip)
    }

    /// The keys of `rows` values.
    pub fn encode(&self, values: Option<&Column>, rows: usize) -> Result<Vec<u64>> {
        let Some(values) = values.filter(|_| self.kind != Kind::Nothing && rows > 0) else {
            return Ok(vec![0; rows]);
        };
        let keys = match (self.kind, values) {
            (Kind::Rank, Column::Dictionary(values)) if Arc::ptr_eq(&values.dictionary, &self.ids) => {
                let ranks = &self.ids.ranks()[..];
                let key = |&code: &u32| u64::from(ranks[code as usize]) ^ self.flip;
                Some(values.codes.listed().iter().map(key).collect())
            }
            (Kind::Rank, _) => None,
            (Kind::Whole, _) => with_number!(&self.ty, T => keys(values, |value: T| value as u64), _ => None),
            _ => with_number!(&self.ty, T => keys(values, |value: T| self.key_of(value)), _ => None),
        };
        keys.ok_or_else(|| Error::internal("a propagated value is not of its declared type"))
    }

    pub fn decode(&self, keys: impl Iterator<Item = u64>) -> Column {
        match self.kind {
            Kind::Nothing => Column::empty(&self.ty),
            Kind::Whole => {
                with_number!(&self.ty, T => T::column(keys.map(|key| key as u32 as T).collect::<Vec<_>>()), _ => Column::empty(&self.ty))
            }
            Kind::Int => Column::Int(keys.map(|key| self.int(key)).collect()),
            Kind::Long => Column::Long(keys.map(|key| self.long(key)).collect()),
            Kind::Float => Column::Float(keys.map(|key| self.float(key)).collect()),
            Kind::Double => Column::Double(keys.map(|key| self.double(key)).collect()),
            Kind::Rank => {
                coded(keys.map(|key| self.vertex(key)).collect::<Vec<_>>(), &self.ids, self.ty.clone())
            }
        }
    }

    #[inline(always)]
    pub fn int(&self, key: u64) -> i32 {
        (key ^ self.flip) as i32 ^ i32::MIN
    }

    #[inline(always)]
    pub fn long(&self, key: u64) -> i64 {
        (key ^ self.flip) as i64 ^ i64::MIN
    }

    #[inline(always)]
    pub fn float(&self, key: u64) -> f32 {
        let bits = self.int(key);
        f32::from_bits((bits ^ (bits >> 31 & i32::MAX)) as u32)
    }

    #[inline(always)]
    pub fn double(&self, key: u64) -> f64 {
        let bits = self.long(key);
        f64::from_bits((bits ^ (bits >> 63 & i64::MAX)) as u64)
    }

    /// The vertex with this rank. The key of an unreached vertex gives an arbitrary valid one.
    #[inline(always)]
    pub fn vertex(&self, key: u64) -> u32 {
        self.ids.ascending().get((key ^ self.flip) as usize).copied().unwrap_or(0)
    }

    /// The value, or the rank, as near as a double has it.
    #[inline(always)]
    pub fn approximate(&self, key: u64) -> f64 {
        match self.kind {
            Kind::Nothing | Kind::Whole | Kind::Rank => ((key ^ self.flip) as u32).into(),
            Kind::Int => self.int(key).into(),
            Kind::Long => self.long(key) as f64,
            Kind::Float => self.float(key).into(),
            Kind::Double => self.double(key),
        }
    }

    pub fn is_flipped(&self) -> bool {
        self.flip != 0
    }

    /// A range around the value.
    pub fn interval(&self, key: u64) -> Interval {
        match self.kind {
            Kind::Long => Interval::of_value(&self.long(key).into()),
            _ => Interval::point(self.approximate(key)),
        }
    }

    /// No value in `range` has a key below this.
    pub fn floor(&self, range: Interval) -> u64 {
        let best = if self.is_flipped() { range.high } else { range.low };
        let key = match self.kind {
            _ if best == f64::INFINITY && self.is_flipped() => return 0,
            Kind::Nothing => 0,
            Kind::Whole | Kind::Rank => (best as u32).into(),
            _ => with_number!(&self.ty, T => (best as T).sort_key(), _ => best.sort_key()),
        };
        key ^ self.flip
    }
}

/// The [cost](Job::cost) of each number.
#[allow(clippy::unnecessary_cast, reason = "one of the types is a double already")]
pub(super) fn costs(job: Job, values: &Column) -> Vec<f64> {
    let values = values.decoded();
    with_number!(values.ty(), T => {
        T::items(&values).map_or_else(Vec::new, |items| items.iter().map(|&item| job.cost(item as f64)).collect())
    }, _ => Vec::new())
}

/// The job's values that have these costs.
pub(super) fn values(job: Job, costs: impl Iterator<Item = f64>) -> Column {
    let ty = job.domain.ty().unwrap_or(&Type::Bool);
    with_number!(ty, T => T::column(Vec::from_iter(costs.map(|cost| (job.cost(cost) + 0.0) as T))), _ => Column::empty(ty))
}

fn keys<T: Number>(values: &Column, key: impl Fn(T) -> u64) -> Option<Vec<u64>> {
    Some(T::items(&values.decoded())?.iter().copied().map(key).collect())
}
