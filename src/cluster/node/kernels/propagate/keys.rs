//! Propagated values as unsigned words, of which the lesser is always the better.

use std::sync::Arc;

use crate::cluster::node::kernels::misfit;
use crate::error::Result;
use crate::plan::Extreme;
use crate::storage::{Coded, Codes, Column, Dictionary, Type, large_vec};

/// The key of a vertex that has no value.
pub(super) const UNREACHED: u64 = u64::MAX;
const SIGN: u64 = 1 << 63;

pub(super) struct Keys {
    /// `None` if there are no values, and every key is zero.
    pub ty: Option<Type>,
    /// The values are vertices of this dictionary, and go by their ranks.
    ranked_by: Option<Arc<Dictionary>>,
    flip: u64,
}

impl Keys {
    pub fn new(ty: Option<Type>, ranked_by: Option<Arc<Dictionary>>, extreme: Extreme) -> Self {
        Self { ty, ranked_by, flip: if extreme == Extreme::Min { 0 } else { u64::MAX } }
    }

    pub fn encode(&self, values: Option<&Column>, rows: usize) -> Result<Vec<u64>> {
        let Some(values) = values else { return Ok(vec![0; rows]) };
        let flip = self.flip;
        let keys: Vec<u64> = if let Some(ids) = &self.ranked_by {
            let ranks: &[u32] = ids.ranks();
            let key = |&code: &u32| {
                ranks.get(code as usize).map_or(UNREACHED, |&rank| (u64::from(rank) + 1) ^ flip)
            };
            ids.find(values).iter().map(key).collect()
        } else {
            match values.decoded() {
                Column::Int(items) => items.iter().map(|&item| item as u64 ^ SIGN ^ flip).collect(),
                Column::Long(items) => items.iter().map(|&item| item as u64 ^ SIGN ^ flip).collect(),
                Column::Float(items) => items.iter().map(|&item| ordered(item.into()) ^ flip).collect(),
                Column::Double(items) => items.iter().map(|&item| ordered(item) ^ flip).collect(),
                _ => return Err(misfit()),
            }
        };
        if keys.iter().fold(false, |found, &key| found | (key == UNREACHED)) {
            Err(misfit())
        } else {
            Ok(keys)
        }
    }

    /// [`UNREACHED`] gives some value too.
    pub fn decode(&self, keys: &[u64]) -> Option<Column> {
        let (ty, flip) = (self.ty.clone()?, self.flip);
        Some(match (&self.ranked_by, ty) {
            (Some(ids), ty) => {
                let ascending: &[u32] = ids.ascending();
                let code =
                    |key: u64| ascending.get((key ^ flip).wrapping_sub(1) as usize).map_or(0, |&code| code);
                Column::Coded(Coded {
                    codes: Codes::Listed(mapped(keys, code).into()),
                    dictionary: ids.clone(),
                    ty,
                })
            }
            (None, Type::Int) => Column::Int(mapped(keys, |key| (key ^ flip) as i32).into()),
            (None, Type::Long) => Column::Long(mapped(keys, |key| (key ^ flip ^ SIGN) as i64).into()),
            (None, Type::Float) => Column::Float(mapped(keys, |key| float(key ^ flip) as f32).into()),
            (None, _) => Column::Double(mapped(keys, |key| float(key ^ flip)).into()),
        })
    }

    /// The value or its rank, roughly, after `scale`, and negated under a maximum.
    #[inline]
    pub fn measure(&self, key: u64, scale: impl Fn(f64) -> f64) -> f64 {
        let size = scale(match (&self.ranked_by, &self.ty) {
            (Some(_), _) => (key ^ self.flip) as f64,
            (None, Some(Type::Int | Type::Long)) => (key ^ self.flip ^ SIGN) as i64 as f64,
            _ => float(key ^ self.flip),
        });
        if self.flip == 0 { size } else { -size }
    }
}

fn mapped<T>(keys: &[u64], item: impl Fn(u64) -> T) -> Vec<T> {
    let mut items = large_vec(keys.len());
    items.extend(keys.iter().map(|&key| item(key)));
    items
}

/// In the order of [`Value`](crate::Value): the zeros are equal, and NaN is greatest.
#[inline(always)]
fn ordered(value: f64) -> u64 {
    let bits = if value.is_nan() { f64::NAN.abs() } else { value + 0.0 }.to_bits();
    bits ^ ((bits as i64 >> 63) as u64 | SIGN)
}

#[inline(always)]
fn float(word: u64) -> f64 {
    f64::from_bits(word ^ (!(word as i64 >> 63) as u64 | SIGN))
}
