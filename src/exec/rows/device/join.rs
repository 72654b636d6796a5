//! Relations and selects on the device. What is made from a relation lasts as long as that does, so a table that a
//! loop does not change is uploaded and indexed once.

use std::sync::Arc;

use crate::attempt::{Attempt, OrDecline, settle};
use crate::error::Result;
use crate::exec::rows::order::{self, Lookup, Operand, Stage, Stages};
use crate::exec::{Relation, Shape};
use crate::kernel::Array;
use crate::kernel::relational::{self, Probe, RowIndex, RowSteps, Rows, StagedJoin};
use crate::limits::Limits;
use crate::plan::{Expr, Select};
use crate::storage::{Batch, Dictionary, Value};

/// An accelerator, and the dictionary by which it holds vertices.
#[derive(Clone, Copy)]
pub(super) struct Device<'a> {
    pub steps: &'a dyn RowSteps,
    pub ids: &'a Arc<Dictionary>,
    pub limits: &'a Limits,
}

pub(super) struct Join {
    select: Select,
    operands: Vec<Operand>,
    driver: usize,
    stages: Stages,
}

/// A cache key for the rows of a relation, or for an index of them.
struct Form {
    ids: Arc<Dictionary>,
    /// Its columns, and how many of them are keys.
    index: Option<(Vec<Expr>, usize)>,
}

#[derive(PartialEq)]
struct AsRows;

impl PartialEq for Form {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.ids, &other.ids) && self.index == other.index
    }
}

impl Device<'_> {
    /// Whether the relation is a graph or vertex arrays that the device can read as they are.
    pub fn has_by_vertex(self, relation: &Relation) -> bool {
        match relation.shape() {
            Shape::Graph(graph) => Arc::ptr_eq(&graph.ids, self.ids),
            Shape::Vertices { table, others } => Arc::ptr_eq(&table.ids, self.ids) && others.rows == 0,
            _ => false,
        }
    }

    pub fn rows(self, relation: &Relation) -> Attempt<Rows> {
        match relation.shape() {
            Shape::Resident(rows) if Arc::ptr_eq(rows.ids(), self.ids) => Ok(rows.clone()),
            _ if self.has_by_vertex(relation) => self.project(relation, Select::identity(relation.schema())),
            _ => self.cached(relation, None, || self.steps.upload(&relation.batch()?, self.ids)),
        }
    }

    fn cached(
        self,
        relation: &Relation,
        index: Option<(Vec<Expr>, usize)>,
        make: impl FnOnce() -> Attempt<Rows>,
    ) -> Attempt<Rows> {
        Ok(relation.cached(Form { ids: self.ids.clone(), index }, || settle(make()))??)
    }

    fn project(self, relation: &Relation, select: Select) -> Attempt<Rows> {
        Join::new(self, &select, &[Operand::Fixed(relation.clone())], 0)?.run(self, &[], self.limits)
    }

    /// The index for a look-up, and where it has each column of `binds`.
    fn index(
        self,
        table: &Relation,
        lookup: &Lookup,
        binds: &[(usize, usize)],
    ) -> Attempt<(Probe, Vec<(usize, usize)>)> {
        let probe = |index| Probe { index, variables: lookup.probes.clone() };
        let plain = lookup.keys.iter().map(Expr::as_variable).collect::<Option<Vec<_>>>();
        match (table.shape(), plain.as_deref()) {
            (Shape::Graph(graph), Some(ends @ ([0] | [1] | [0, 1]))) if self.has_by_vertex(table) => {
                let side = [&graph.outgoing, &graph.incoming][ends[0]].clone();
                let binds = binds.iter().map(|&(column, variable)| (column.max(1), variable));
                return Ok((probe(RowIndex::Adjacency(side)), binds.collect()));
            }
            (Shape::Vertices { table: known, .. }, Some([0]))
                if binds.is_empty() && self.has_by_vertex(table) =>
            {
                return Ok((probe(RowIndex::Vertices(known.clone())), Vec::new()));
            }
            _ => {}
        }
        let (schema, keys) = (table.schema(), lookup.keys.len());
        let read = binds.iter().map(|&(column, _)| Expr::Variable(column, schema[column].clone()));
        let columns = Vec::from_iter(lookup.keys.iter().cloned().chain(read));
        let build = || {
            self.steps.index(&self.project(table, Select::over(schema, Vec::new(), columns.clone()))?, keys)
        };
        let index = self.cached(table, Some((columns.clone(), keys)), build)?;
        Ok((
            probe(RowIndex::Sorted(index)),
            (keys..).zip(binds.iter().map(|&(_, variable)| variable)).collect(),
        ))
    }

    /// Arrays over other vertices become plain rows, whose keys can then be looked up among the device's.
    fn readable(self, operand: &Operand) -> Result<Operand> {
        match operand {
            Operand::Fixed(table)
                if matches!(table.shape(), Shape::Vertices { .. }) && !self.has_by_vertex(table) =>
            {
                table.cached(AsRows, || table.batch().map(Relation::from)).map(Operand::Fixed)
            }
            _ => Ok(operand.clone()),
        }
    }
}

impl Join {
    /// It scans the atom `driver`. For a graph or vertex arrays, that is a look-up of each vertex.
    pub fn new(device: Device, select: &Select, operands: &[Operand], mut driver: usize) -> Attempt<Self> {
        let mut operands =
            operands.iter().map(|operand| device.readable(operand)).collect::<Result<Vec<_>>>()?;
        let mut select = select.clone();
        if matches!(&operands[driver], Operand::Fixed(table) if device.has_by_vertex(table)) {
            let vertex = select.atoms[driver][0];
            let vertices =
                Array::of_ids(device.ids, select.variables[vertex].clone()).slice(0..device.ids.len())?;
            select.atoms.insert(0, vec![vertex]);
            operands.insert(0, Operand::Fixed(Batch::new(vec![vertices]).into()));
            driver = 0;
        }
        let ordered = order::stages(&select, &operands, driver, device.ids)?;
        let (select, stages) = ordered.or_decline("its join needs more than look-ups")?;
        Ok(Self { select, operands, driver, stages })
    }

    /// Whether the first thing that it tests never holds, as when a parameter rules a body out.
    pub fn is_ruled_out(&self) -> bool {
        let conditions = self.stages.iter().map_while(|(stage, _)| match stage {
            Stage::Filter(condition) if !condition.can_fail() => Some(condition),
            _ => None,
        });
        conditions.into_iter().any(|condition| *condition == Expr::Constant(Value::Bool(false)))
    }

    /// `values` are those of the block, if it reads any.
    pub fn run(&self, device: Device, values: &[Relation], limits: &Limits) -> Attempt<Rows> {
        let table = |input: usize| match &self.operands[input] {
            Operand::Block(value) => &values[*value],
            Operand::Fixed(relation) => relation,
        };
        let mut stages = Vec::new();
        for (stage, live) in &self.stages {
            use relational::Stage::*;
            let stage = match stage {
                Constants(values) => Constants(values.clone()),
                Filter(condition) => Filter(condition.clone()),
                Bind(variable, value) => Bind(*variable, value.clone()),
                Gather(arrays, probe, variables) => Gather(arrays.clone(), *probe, variables.clone()),
                Expand(lookup, binds) => {
                    let (probe, binds) = device.index(table(lookup.input), lookup, binds)?;
                    Expand(probe, binds)
                }
                Absent(lookup) => Absent(device.index(table(lookup.input), lookup, &[])?.0),
            };
            stages.push((stage, &live[..]));
        }
        let (scanned, variables) = (device.rows(table(self.driver))?, &self.select.atoms[self.driver]);
        if stages.is_empty()
            && self.select.output.iter().map(Expr::as_variable).eq(variables.iter().copied().map(Some))
        {
            return Ok(scanned);
        }
        device.steps.join(&StagedJoin { select: &self.select, scanned, variables, stages }, limits)
    }
}
