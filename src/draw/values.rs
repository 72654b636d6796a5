//! A value for the vertices of the whole graph, and the part of them that a scene shows.

use std::collections::BTreeSet;

use super::scene::{Datum, Scale, Variable};
use super::text::rounded;
use crate::error::{Error, Result};
use crate::storage::graph::Dictionary;
use crate::storage::{Buffer, Series, Type, Value};

/// Whole numbers in a column of such a name tell groups apart, and measure nothing.
const GROUPS: [&str; 8] = ["community", "component", "label", "color", "cluster", "group", "class", "block"];

/// Whole numbers with so few values are told apart better by colours of their own than by a gradient.
const FEW_VALUES: usize = 8;

const NO_ROW: u32 = u32::MAX;

#[derive(Clone)]
pub struct Values {
    pub name: String,
    /// What the table that they come from calls them.
    pub column: String,
    series: Series,
    /// Each vertex's row of `series`.
    rows: Buffer<u32>,
}

impl Values {
    /// Ids that the graph lacks are passed over, so that a part of a graph can be drawn with the results of the whole.
    pub fn new(name: &str, ids: &Dictionary, vertices: &Series, series: Series) -> Result<Self> {
        if vertices.len() != series.len() {
            return Err(Error::data(format!(
                "`{name}` has {} vertices and {} values",
                vertices.len(),
                series.len()
            )));
        }
        let is_id = matches!(vertices.ty(), Type::Int | Type::Long | Type::String);
        let codes = if is_id { ids.find(&vertices.0) } else { Vec::new().into() };
        let mut rows = vec![NO_ROW; ids.len()];
        for (row, &code) in codes.iter().enumerate().filter(|&(_, &code)| code != Dictionary::MISSING) {
            let earlier = std::mem::replace(&mut rows[code as usize], row as u32);
            if earlier != NO_ROW && series.value(earlier as usize) != series.value(row) {
                return Err(Error::data(format!(
                    "`{name}` has several values for the vertex {}",
                    vertices.value(row)
                )));
            }
        }
        if !vertices.is_empty() && !rows.is_empty() && rows.iter().all(|&row| row == NO_ROW) {
            let error = Error::data(format!("`{name}` has no value for any vertex of the graph"));
            let (first, ty) = (vertices.value(0), vertices.ty());
            return Err(error.with_help(format!(
                "its first is for the {ty} {first}, and the ids are of type {}",
                ids.ty()
            )));
        }
        Ok(Self { name: name.into(), column: name.into(), series, rows: rows.into() })
    }

    /// From a value for each vertex, in the order of their ids.
    pub fn of_all(name: String, ids: &Dictionary, series: Series) -> Self {
        Self { column: name.clone(), name, series, rows: ids.ranks().clone() }
    }

    /// Whether each vertex is one of `vertices`.
    pub fn of_members(name: &str, ids: &Dictionary, vertices: &Series) -> Result<Self> {
        let listed = Self::new(name, ids, vertices, vec![true; vertices.len()].into())?;
        let rows = listed.rows.iter().map(|&row| u32::from(row != NO_ROW)).collect();
        Ok(Self { series: vec![false, true].into(), rows, ..listed })
    }

    pub fn get(&self, vertex: u32) -> Option<Value> {
        let row = Some(self.rows[vertex as usize]).filter(|&row| row != NO_ROW)?;
        Some(self.series.value(row as usize)).filter(|value| !matches!(value, Value::Null(_)))
    }

    /// Fails unless the values can be added up and compared. The picture wants that for `purpose`.
    pub fn require_amounts(&self, purpose: &str) -> Result<()> {
        match self.series.ty().required() {
            Type::Bool | Type::Int | Type::Long | Type::Float | Type::Double | Type::Decimal(_) => Ok(()),
            _ if self.series.is_empty() => Ok(()),
            ty => Err(Error::data(format!("{purpose} needs numbers, and `{}` is of type {ty}", self.name))),
        }
    }

    /// [`Scale::Categories`], or `None` for a gradient.
    pub fn scale(&self, ids: &Dictionary) -> Option<Scale> {
        let is_categories = match self.series.ty().required() {
            Type::Int | Type::Long => {
                let mut seen = BTreeSet::new();
                let mut values = (0..self.rows.len() as u32).filter_map(|vertex| self.get(vertex));
                GROUPS.contains(&&*self.column.to_lowercase())
                    || values.all(|value| !seen.insert(value) || seen.len() <= FEW_VALUES)
                    || self.is_named_by_member(ids)
            }
            Type::Bool | Type::String | Type::Bytes | Type::List(_) => true,
            _ => false,
        };
        is_categories.then_some(Scale::Categories)
    }

    pub fn has_order(&self) -> bool {
        !matches!(self.series.ty().required(), Type::String | Type::Bytes | Type::List(_))
    }

    /// Whether each value is the id of a vertex that has that value.
    pub fn is_named_by_member(&self, ids: &Dictionary) -> bool {
        let is_own = |(row, &code): (usize, &u32)| {
            code != Dictionary::MISSING && self.get(code).is_some_and(|own| own == self.series.value(row))
        };
        self.series.ty() == ids.ty() && ids.find(&self.series.0).iter().enumerate().all(is_own)
    }

    /// Of these vertices, in full.
    pub fn variable(&self, vertices: &[u32]) -> Variable {
        let data = vertices.iter().map(|&vertex| self.get(vertex).map(|value| datum(&value))).collect();
        Variable { name: self.name.clone(), data, ..Variable::default() }
    }

    /// The same with floats cut to the digits that a legend has room for.
    pub fn measure(&self, vertices: &[u32]) -> Variable {
        let mut variable = self.variable(vertices);
        if matches!(self.series.ty().required(), Type::Float | Type::Double) {
            for Datum { text, number } in variable.data.iter_mut().flatten() {
                number.iter().for_each(|&number| *text = rounded(number));
            }
        }
        variable
    }
}

fn datum(value: &Value) -> Datum {
    Datum { text: value.to_string(), number: number(value) }
}

pub fn number(value: &Value) -> Option<f64> {
    let number = match *value {
        Value::Bool(is_true) => Some(is_true.into()),
        Value::Decimal(units, scale) => Some(units as f64 / 10_f64.powi(scale.into())),
        _ => value.erased().as_f64(),
    };
    number.filter(|number| number.is_finite())
}
