//! A property as a program declares it.

use std::sync::Arc;

use super::field::truths;
use super::{EDGE_ROLES, Named};
use crate::error::{Error, Result};
use crate::formats::{DateOrder, Graph};
use crate::storage::graph::{EdgeTable, Property, RepeatRun};
use crate::storage::{self, Column, Csr, Deferred, Series, Type, Value, Workspace};

impl Graph {
    /// The distinct (source, target) pairs, an undirected edge counting twice.
    pub(crate) fn pairs(&self) -> u64 {
        self.provenance.pairs
    }

    /// Every row of the input. A graph without properties has them in its matrix and its counts of repeats.
    pub(crate) fn input_rows(&self) -> Result<Arc<EdgeTable>> {
        if let Some(table) = &self.matrix.properties.edges {
            return Ok(table.clone());
        }
        let (runs, len) = (self.require_counted_repeats()?, self.matrix.facts.entries);
        if len.saturating_add(RepeatRun::total(runs)) > EdgeTable::MOST_ENTRIES {
            return Err(Error::data(
                "a graph of 2^31 edges or more has only a weight, which is a plain number",
            ));
        }
        let columns = vec![Property::new(EDGE_ROLES[2], self.matrix.weights()?)];
        let rows = self.matrix.outgoing.csr.clone();
        let table = EdgeTable { rows, columns, weight: Some(0), is_merged: runs.is_empty() };
        if runs.is_empty() {
            return Ok(table.into());
        }
        let again =
            RepeatRun::among(runs, 0..len as usize).flat_map(|(entry, repeats)| vec![entry as u32; repeats]);
        let mut entries = Vec::from_iter((0..len as u32).chain(again));
        entries.sort();
        table.filtered(&entries, &Workspace::unbounded()).map(Arc::new)
    }

    /// The values as type `ty`, if none changes. They are those of the vertices, or else of the entries of `edges`.
    pub(crate) fn read_property(
        &self,
        property: &Property,
        ty: &Type,
        edges: Option<&Csr>,
    ) -> Result<Column> {
        let (values, name) = (property.series()?, &property.name);
        let first_null =
            values.presence().0.and_then(|lists| lists.ranges().position(|list| list.is_empty()));
        let Some(row) = first_null.filter(|_| !ty.is_optional()) else {
            let typed = convert(&values, ty, self.provenance.date_order);
            return Ok(typed.map_err(|error| error.in_context(format_args!("property `{name}`")))?.0);
        };
        let id = |vertex: usize| self.matrix.ids.ids().value(vertex);
        let owner = match edges {
            Some(csr) => {
                format!("the edge from {} to {}", id(csr.rows.list_at(row)), id(csr.neighbors[row] as usize))
            }
            None => format!("the vertex {}", id(row)),
        };
        Err(Error::data(format!("{owner} has no `{name}`"))
            .with_help(format!("declare the column as `{ty}?`")))
    }
}

/// A cast that also undoes what typing a column of text has done, where nothing was lost by that.
fn convert(values: &Series, ty: &Type, order: Option<DateOrder>) -> Result<Series> {
    let typed = match (values.ty().required(), ty.required()) {
        (Type::String, Type::Date | Type::Timestamp(_)) if order.is_some() => values.settled(ty, order)?,
        (Type::Int | Type::Long, Type::Bool) => {
            let numbers = values.cast(&Type::Long.optional())?;
            truths(&numbers).ok_or_else(|| Error::data("only 0 and 1 are of type bool"))?
        }
        _ => values.clone(),
    };
    let typed = typed.cast(ty)?;
    if let (Type::Double, Type::Decimal(_), Column::Long(units)) =
        (values.ty().required(), ty.required(), typed.presence().1)
        && let Some(&units) = units.iter().find(|&&units| significant_digits(units) > f64::DIGITS)
    {
        let number = Value::Long(units).typed(ty.required());
        return Err(Error::data(format!(
            "{number} was held as a double, which may have rounded so many digits"
        ))
        .with_help("declare a `double`, or give the graph a column of decimals"));
    }
    Ok(typed)
}

fn significant_digits(number: i64) -> u32 {
    let zeros = (1..19).take_while(|&zeros| number % 10_i64.pow(zeros) == 0).count() as u32;
    number.unsigned_abs().checked_ilog10().map_or(0, |last| last + 1 - zeros)
}

impl storage::Graph {
    /// What a `bare` decimal or timestamp becomes, to hold the values of the weight or of a property.
    pub(crate) fn settled_type(&self, named: Named, bare: &Type) -> Result<Type> {
        let table = self.properties.edges.as_deref();
        let property = match named {
            Named::Property(property) => Some(property),
            Named::Weight => table.and_then(|table| table.columns.get(table.weight?)),
        };
        match property {
            Some(property) if !property.ty.required().is_physical() => Ok(property.ty.clone()),
            _ => Ok(property
                .map_or_else(|| self.weights(), Property::series)?
                .settled(&bare.clone().optional(), None)?
                .ty()),
        }
    }
}

impl EdgeTable {
    /// The weight of each row, which is 1 if the input gave none.
    pub(crate) fn weights(&self) -> Result<Property> {
        let (len, name) = (self.rows.get()?.neighbors.len(), EDGE_ROLES[2].into());
        let ones = Deferred::new(move || Ok(Column::Long(vec![1; len].into())));
        Ok(self.weight.map_or(Property { name, ty: Type::Long, values: ones }, |at| self.columns[at].clone()))
    }
}
