//! The selects and reductions of a region, for one origin, as passes over vertex arrays.

use std::sync::Arc;

use super::part::Part;
use crate::attempt::{Attempt, OrDecline, decline, require, speculate};
use crate::exec::vertex::{VertexQuery, VertexTable};
use crate::exec::{Environment, Relation, reduce};
use crate::kernel::{Ran, VertexMap, Vertices};
use crate::limits::Limits;
use crate::plan::{Expr, Fold, Member, Reduction, Select};
use crate::storage::{Batch, Column, Dictionary, sorted_set};

pub(super) const NOT_ON_ARRAYS: &str = "its rows for one origin do not fit vertex arrays";

pub(super) struct Steps<'a> {
    pub ids: &'a Arc<Dictionary>,
    /// One value.
    pub origin: Column,
    pub environment: &'a Environment,
    pub limits: &'a Limits,
}

/// What a select reads.
pub(super) enum Input<'a> {
    Member(&'a Part),
    Fixed(&'a Relation),
}

impl Steps<'_> {
    /// The origin becomes a table of one row, and each member's atom takes the order of its part.
    pub fn select(&self, member: &Member, select: &Select, inputs: &[Input]) -> Attempt<Ran<Part>> {
        let (mut query, mut tables, mut origins) = (select.clone(), Vec::new(), Vec::new());
        for (at, input) in inputs.iter().enumerate() {
            match (input, select.atoms.get(at)) {
                (&Input::Fixed(table), _) => tables.push(table.clone()),
                (Input::Member(part), Some(atom)) => {
                    let lacked = (0..atom.len()).filter(|&column| !part.places.contains(&Some(column)));
                    origins.extend(lacked.map(|column| atom[column]));
                    let variables = part.places.iter().zip(part.rows.schema()).map(|(place, ty)| {
                        place.map_or_else(|| query.new_variable(ty.clone()), |place| atom[place])
                    });
                    query.atoms[at] = variables.collect();
                    tables.push(part.rows.clone());
                }
                (Input::Member(..), None) => return decline(NOT_ON_ARRAYS),
            }
        }
        for origin in sorted_set(origins) {
            tables.insert(query.atoms.len(), Batch::new(vec![self.origin.clone()]).into());
            query.atoms.push(vec![origin]);
        }
        let mut places = Vec::from_iter((0..select.output.len()).filter(|&place| Some(place) != member.key));
        query.output = places.iter().map(|&place| select.output[place].clone()).collect();
        require(query.may_be_vertex_join(), NOT_ON_ARRAYS)?;
        let VertexQuery { mut map, others } =
            VertexQuery::over(&query, &tables, self.ids, self.environment, self.limits)?;
        require(others.rows == 0 && map.output.iter().all(Expr::fits_an_array), NOT_ON_ARRAYS)?;
        let vertex = map.output.iter().position(|value| value.as_variable() == Some(0)).map(|at| {
            map.output.remove(at);
            places.remove(at)
        });
        let schema = std::iter::once(map.id_type.clone()).chain(map.output.iter().map(Expr::ty)).collect();
        let places = std::iter::once(vertex).chain(places.into_iter().map(Some)).collect();
        let ran = speculate(self.environment.kernels()?.vertex_map(&map))?;
        Ok(ran.map(|table| Part { rows: Relation::vertices(table, schema), places }))
    }

    /// Besides the origin, the reduction may group by the vertex. `None` if there is no part.
    pub fn reduce(
        &self,
        member: &Member,
        reduction: &Reduction,
        parts: &[Part],
    ) -> Attempt<Option<Ran<Part>>> {
        let (schema, folds) = (&member.plan.schema, &reduction.folds);
        let are_numbers = schema[reduction.keys..].iter().all(|ty| ty.is_number());
        require(are_numbers && folds.iter().all(Fold::is_elementary), NOT_ON_ARRAYS)?;
        let columns = Vec::from_iter((0..schema.len()).filter(|&column| Some(column) != member.key));
        let reduced = match columns.len() - folds.len() {
            _ if parts.is_empty() => return Ok(None),
            0 if !folds.is_empty() => self.fold(member, &columns, folds, parts)?,
            1 => self.merge(member, &columns, folds, parts)?,
            _ => return decline(NOT_ON_ARRAYS),
        };
        Ok(Some(reduced.map(|rows| Part::in_order(rows, member.key))))
    }

    /// To one row at most.
    fn fold(
        &self,
        member: &Member,
        columns: &[usize],
        folds: &[Fold],
        parts: &[Part],
    ) -> Attempt<Ran<Relation>> {
        let schema = Vec::from_iter(columns.iter().map(|&column| member.plan.schema[column].clone()));
        let (mut totals, mut last) = (Vec::new(), Ran::on_cpu(()));
        for part in parts {
            let Some(table) = part.arrays() else {
                totals.push(part.project(member, columns, &self.origin)?.batch()?);
                continue;
            };
            let arrays = columns.iter().map(|&column| part.array(table, column)).collect::<Option<_>>();
            let map = VertexMap {
                tables: vec![Vertices { columns: arrays.or_decline(NOT_ON_ARRAYS)?, ..table.clone() }],
                absent: Vec::new(),
                id_type: part.rows.schema()[0].clone(),
                filter: None,
                output: (1..)
                    .zip(&schema)
                    .map(|(variable, ty)| Expr::Variable(variable, ty.clone()))
                    .collect(),
            };
            let ran = speculate(self.environment.kernels()?.vertex_fold(&map, folds))?;
            let row = |values: &Vec<_>| Batch::new(values.iter().map(|it| Column::repeat(it, 1)).collect());
            totals.extend(ran.value.as_ref().map(row));
            last = ran.giving(());
        }
        let (rows, reduction) =
            (Batch::concat(&schema, &totals)?, Reduction { keys: 0, folds: folds.to_vec() });
        let rows =
            if rows.rows < 2 { rows } else { speculate(reduce::run(&reduction, &rows, self.environment))? };
        Ok(last.giving(rows.into()))
    }

    /// To a row for each vertex, which is the first of `columns`.
    fn merge(
        &self,
        member: &Member,
        columns: &[usize],
        folds: &[Fold],
        parts: &[Part],
    ) -> Attempt<Ran<Relation>> {
        let mut merged: Option<Ran<Vertices>> = None;
        for part in parts {
            require(part.arrays().is_none() || part.places[0] == Some(columns[0]), NOT_ON_ARRAYS)?;
            let VertexTable { known, others } =
                VertexTable::of(&part.project(member, columns, &self.origin)?, self.ids)?;
            require(others.rows == 0, NOT_ON_ARRAYS)?;
            merged = Some(match merged {
                Some(earlier) => {
                    speculate(self.environment.kernels()?.vertex_merge(&earlier.value, &known, folds))?
                }
                None => Ran::on_cpu(known),
            });
        }
        let schema = columns.iter().map(|&column| member.plan.schema[column].clone()).collect();
        Ok(merged.or_decline(NOT_ON_ARRAYS)?.map(|table| Relation::vertices(table, schema)))
    }
}
