//! The join of a body's keys. It reads no values, and tells which row of each table a match has.

use std::sync::Arc;

use crate::error::{Error, Result};
use crate::exec::{Relation, Shape, select};
use crate::limits::{Limits, check_addressable};
use crate::plan::{Select, Step};
use crate::storage::{Batch, Buffer, Column, Type};

#[derive(Clone)]
pub(super) struct KeyJoin {
    /// Its output is the keys of the result.
    pub select: Select,
    pub inputs: Vec<Relation>,
    /// The atoms whose rows are wanted for each match.
    pub listed: Vec<usize>,
}

/// The matches of one join, in runs that each have one key.
pub(super) struct Runs {
    pub keys: Batch,
    /// Where each run starts, and then where the last ends. `None` if each has one match.
    pub offsets: Option<Vec<u32>>,
    /// For each listed atom, its row in each match.
    pub rows: Vec<Buffer<u32>>,
}

impl KeyJoin {
    pub fn new(select: Select) -> Self {
        Self { select, inputs: Vec::new(), listed: Vec::new() }
    }

    /// Whether a step or a key of the result reads a variable.
    pub fn reads(&self, variable: usize) -> bool {
        let keys = self.select.output.iter().flat_map(|key| key.variables());
        self.select.steps.iter().flat_map(Step::reads).chain(keys).any(|read| read == variable)
    }

    /// The same table, but a graph is turned so that its rows are those of the result's key.
    pub fn by_key(&self, table: Relation, variables: &mut [usize]) -> Result<Relation> {
        match (table.shape(), &self.select.output[..]) {
            (Shape::Graph(graph), [key]) if key.variables() == [variables[1]] => {
                variables.swap(0, 1);
                let mut schema = table.schema().to_vec();
                schema.swap(0, 1);
                table.cached("transposed", || Ok(Relation::new(Shape::Graph(graph.transposed()), schema)))
            }
            _ => Ok(table),
        }
    }

    /// Adds an atom for some columns of a table. If it `is_listed`, the result tells which list has its rows.
    pub fn add(
        &mut self,
        table: &Relation,
        variables: &[usize],
        columns: Vec<usize>,
        is_listed: bool,
    ) -> Result<usize> {
        self.listed.extend(is_listed.then_some(self.inputs.len()));
        if matches!(table.shape(), Shape::Graph(_)) {
            self.select.atoms.push(variables.to_vec());
            self.inputs.push(table.clone());
        } else {
            self.select.atoms.push(columns.iter().map(|&column| variables[column]).collect());
            let projected = || Ok(Relation::from(table.batch()?.project(columns.clone())));
            self.inputs.push(table.cached(("projected", columns.clone()), projected)?);
        }
        Ok(self.listed.len().saturating_sub(1))
    }

    pub fn is_same(&self, other: &Self) -> bool {
        let has_same_rows = |(a, b): (&Relation, &Relation)| match (a.shape(), b.shape()) {
            _ if a.identity().ptr_eq(&b.identity()) => true,
            (Shape::Rows(a), Shape::Rows(b)) => {
                a.rows == b.rows && a.columns.iter().zip(&b.columns).all(is_same)
            }
            _ => false,
        };
        (&self.select, &self.listed) == (&other.select, &other.listed)
            && self.inputs.iter().zip(&other.inputs).all(has_same_rows)
    }

    /// Any join, by the vector operators. A listed table gets a column of row numbers.
    pub fn run(&self, limits: &Limits) -> Result<Runs> {
        let Self { mut select, mut inputs, listed } = self.clone();
        let keys = select.output.len();
        for atom in listed {
            let (row, table) = (select.new_variable(Type::Int), &inputs[atom]);
            select.atoms[atom].push(row);
            select.output.push(select.variable(row));
            inputs[atom] = table.cached("numbered", || {
                let mut rows = table.batch()?;
                check_addressable(rows.rows)?;
                rows.columns.push(Column::Int((0..rows.rows).map(|row| row as i32).collect()));
                Ok(Relation::from(rows))
            })?;
        }
        let mut matches = select::collect(&select, &inputs, limits)?;
        let rows = |column: Column| {
            let rows = if let Column::Int(rows) = column { rows.regroup() } else { None };
            rows.ok_or_else(|| Error::internal("a row number is not an int"))
        };
        let rows = matches.columns.drain(keys..).map(rows).collect::<Result<_>>()?;
        Ok(Runs { keys: matches, offsets: None, rows })
    }
}

/// Whether two columns surely have the same values.
fn is_same(pair: (&Column, &Column)) -> bool {
    match pair {
        (Column::Int(a), Column::Int(b)) => a[..] == b[..],
        (Column::Long(a), Column::Long(b)) => a[..] == b[..],
        (Column::String(a), Column::String(b)) => a.iter().eq(b.iter()),
        (Column::Dictionary(a), Column::Dictionary(b)) => {
            Arc::ptr_eq(&a.dictionary, &b.dictionary) && a.codes.listed()[..] == b.codes.listed()[..]
        }
        _ => false,
    }
}
