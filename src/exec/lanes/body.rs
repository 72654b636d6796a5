//! A query cut in two: a join of keys, and the arithmetic on each match's rows of lanes.

use std::sync::Arc;

use super::key_join::KeyJoin;
use super::pivot::{Matrix, values_of};
use crate::error::Result;
use crate::exec::{Relation, Shape, select};
use crate::kernel::lanes::{Cells, Formula, Operand, Rows};
use crate::limits::Limits;
use crate::plan::{Expr, Function, LaneQuery, LaneWork, Select, Step};
use crate::storage::{Axes, Column, Type};

/// What an input is to a [`Body`].
pub(super) enum Table {
    Plain(Relation),
    /// It has the body's lanes.
    Along(Matrix),
    /// It has the inner lanes of a matrix product, each of which makes a term of its own.
    Across(Matrix),
    /// It has the body's lanes, and these are its rows for the inner ones.
    Both(Matrix, Arc<[u32]>),
}

pub(super) struct Body {
    pub join: KeyJoin,
    pub labels: Column,
    /// The parts of the output. `None` if no column names the lanes.
    pub axes: Option<Axes>,
    pub formula: Formula,
}

impl Body {
    /// `lane` is the variable that `labels` are the values of, unless the lanes are the items of arrays.
    /// `None` if rows are joined or grouped by what differs from cell to cell.
    pub fn new(
        query: &LaneQuery,
        tables: Vec<Table>,
        lane: Option<usize>,
        labels: Column,
        inner: Option<(usize, Column)>,
        limits: &Limits,
    ) -> Result<Option<Self>> {
        let select = &query.select;
        let (mut varying, mut is_joinable) = (Vec::new(), true);
        for (table, variables) in tables.iter().zip(&select.atoms) {
            let (Table::Along(matrix) | Table::Across(matrix) | Table::Both(matrix, _)) = table else {
                continue;
            };
            varying.extend(matrix.lanes.axes.values.iter().map(|&column| variables[column]));
        }
        if lane.is_none() {
            let terms = select.output[query.keys().len()..].iter().flat_map(Expr::variables);
            varying.extend(terms.filter(|&it| matches!(select.variables[it], Type::List(_) | Type::Bytes)));
        }
        is_joinable &= !varying.iter().any(|&variable| query.is_key(variable));
        varying.extend(lane.into_iter().chain(inner.as_ref().map(|(variable, _)| *variable)));
        let varies = |expr: &Expr| expr.variables().iter().any(|variable| varying.contains(variable));

        let (mut steps, mut conditions) = (Vec::new(), Vec::new());
        for step in &select.steps {
            let Step::Filter(condition) = step else {
                steps.push(step.clone());
                continue;
            };
            for part in condition.operands_of(&Function::And).into_iter().cloned() {
                if varies(&part) { conditions.push(part) } else { steps.push(Step::Filter(part)) }
            }
        }
        let place = lane.and_then(|lane| query.place(lane));
        let is_key = |&column: &usize| match query.work {
            LaneWork::Map => !varies(&select.output[column]),
            LaneWork::Fold(keys) | LaneWork::FoldVectors(keys) => column < keys,
        };
        let (keys, values): (Vec<_>, Vec<_>) =
            (0..select.output.len()).filter(|&column| Some(column) != place).partition(is_key);
        let picked = |columns: &[usize]| Vec::from_iter(columns.iter().map(|&at| select.output[at].clone()));
        let (output, terms) = (picked(&keys), picked(&values));
        is_joinable &= match lane {
            Some(_) => terms.iter().all(|term| term.ty().is_number()),
            None => conditions.is_empty(),
        };
        if !is_joinable {
            return Ok(None);
        }

        let terms_per_match = inner.as_ref().map_or(1, |(_, labels)| labels.len());
        let mut body = Self {
            join: KeyJoin::new(Select { atoms: Vec::new(), steps, output, ..select.clone() }),
            labels: labels.clone(),
            axes: place.map(|lane| Axes { keys, lane, values }),
            formula: Formula {
                operands: vec![None; select.variables.len()],
                terms_per_match,
                values: terms,
                mask: None,
            },
        };
        if let Some(lane) = lane {
            body.formula.operands[lane] =
                Some(Operand { cells: labels.into(), is_wide: true, rows: Rows::First });
        }
        if let Some((inner, column)) = inner {
            let rows = Rows::Inner((0..terms_per_match as u32).collect());
            body.formula.operands[inner] = Some(Operand { cells: column.into(), is_wide: false, rows });
        }
        let read = Vec::from_iter(body.formula.values.iter().chain(&conditions).flat_map(Expr::variables));
        let mut flags = Vec::new();
        // A graph comes last, since reading its ends takes a list of all its edges.
        let is_graph =
            |table: &Table| matches!(table, Table::Plain(rows) if matches!(rows.shape(), Shape::Graph(_)));
        let mut atoms = Vec::from_iter(tables.iter().zip(&select.atoms));
        atoms.sort_by_key(|(table, _)| is_graph(table));
        for (table, variables) in atoms {
            flags.extend(body.add(table, variables, query, &read, limits)?);
        }
        for table in tables.into_iter().skip(select.atoms.len()) {
            body.join.inputs.extend(if let Table::Plain(negated) = table { Some(negated) } else { None });
        }
        body.formula.mask = Expr::all(flags.into_iter().chain(conditions));
        Ok(Some(body))
    }

    /// The body that gives a matrix as it is.
    pub fn copying(matrix: Matrix, work: LaneWork, limits: &Limits) -> Result<Option<Self>> {
        let query = LaneQuery { select: Select::identity(matrix.relation.schema()), work, generator: None };
        let (lane, labels) = (Some(matrix.lanes.axes.lane), matrix.lanes.labels.clone());
        Self::new(&query, vec![Table::Along(matrix)], lane, labels, None, limits)
    }

    pub fn width(&self) -> usize {
        self.labels.len()
    }

    /// The cells of its largest operand.
    pub fn cells(&self) -> usize {
        self.formula.operands.iter().flatten().map(|operand| operand.cells.len).max().unwrap_or_default()
    }

    /// Gives it more lanes, in which no cell counts. `labels` ascend, and have all its own.
    pub fn widen(&mut self, labels: &Column) -> Result<()> {
        let (own, width) = (values_of(&self.labels), self.width() as u32);
        let lanes = Vec::from_iter(values_of(labels).iter().map(|label| own.binary_search(label).ok()));
        for operand in self.formula.operands.iter_mut().flatten().filter(|operand| operand.is_wide) {
            let cells = |row: u32| lanes.iter().map(move |lane| row * width + lane.unwrap_or(0) as u32);
            let rows = 0..operand.cells.len as u32 / width;
            operand.cells = operand.cells.host()?.take(&Vec::from_iter(rows.flat_map(cells))).into();
        }
        let cells = Column::Bool(lanes.iter().map(Option::is_some).collect()).into();
        let is_own = self.formula.flags(Operand { cells, is_wide: true, rows: Rows::First });
        self.formula.mask = Expr::all([is_own].into_iter().chain(self.formula.mask.take()));
        self.labels = labels.clone();
        Ok(())
    }

    /// Joins an atom's keys, and notes where the variables that are `read` lie. Gives the flags of its cells.
    fn add(
        &mut self,
        table: &Table,
        variables: &[usize],
        query: &LaneQuery,
        read: &[usize],
        limits: &Limits,
    ) -> Result<Option<Expr>> {
        let (keys, mut own, matrix) = match table {
            Table::Plain(rows) => (self.filtered(rows, variables, limits)?, variables.to_vec(), None),
            Table::Along(matrix) | Table::Across(matrix) | Table::Both(matrix, _) => {
                let keys =
                    matrix.relation.cached("keys", || Ok(Relation::from(matrix.lanes.keys.clone())))?;
                (
                    keys,
                    matrix.lanes.axes.keys.iter().map(|&key| variables[key]).collect(),
                    Some(&matrix.lanes),
                )
            }
        };
        let keys = self.join.by_key(keys, &mut own)?;
        let is_joined = |&column: &usize| query.is_key(own[column]) || self.join.reads(own[column]);
        let joined = Vec::from_iter((0..own.len()).filter(is_joined));
        let is_wanted =
            |&column: &usize| read.contains(&own[column]) && self.formula.operands[own[column]].is_none();
        let wanted = Vec::from_iter((0..own.len()).filter(is_wanted));
        let rows = match table {
            Table::Both(_, rows) => Rows::Inner(rows.clone()),
            Table::Plain(_) | Table::Along(_) if joined.is_empty() && keys.len()? == 1 => Rows::First,
            _ => Rows::Joined(self.join.add(&keys, &own, joined, matrix.is_some() || !wanted.is_empty())?),
        };
        for at in wanted {
            let (column, is_wide) = match keys.batch()?.columns.swap_remove(at) {
                Column::List(lists, items) if matches!(query.work, LaneWork::FoldVectors(_)) => {
                    (items.slice(lists.extent()).decoded(), true)
                }
                column @ Column::Bytes(_) if matches!(query.work, LaneWork::FoldVectors(_)) => (column, true),
                column => (column, false),
            };
            self.formula.operands[own[at]] =
                Some(Operand { cells: column.into(), is_wide, rows: rows.clone() });
        }
        let Some(lanes) = matrix else { return Ok(None) };
        let operand = |cells: Cells| match (table, &rows) {
            (Table::Across(_), &Rows::Joined(list)) => {
                Operand { cells, is_wide: false, rows: Rows::Cell(list) }
            }
            _ => Operand { cells, is_wide: true, rows: rows.clone() },
        };
        for (&place, cells) in lanes.axes.values.iter().zip(&lanes.matrices.values) {
            self.formula.operands[variables[place]] = Some(operand(cells.clone()));
        }
        Ok(lanes.matrices.present.clone().map(|present| self.formula.flags(operand(present))))
    }

    /// Applies a table's own conditions to it, so that the join need not read values that change with each pass.
    fn filtered(&mut self, table: &Relation, variables: &[usize], limits: &Limits) -> Result<Relation> {
        let column = |variable| variables.iter().position(|&own| own == variable);
        let is_own = |step: &mut Step| {
            step.expr().is_some_and(|condition| !condition.can_fail())
                && step.reads().into_iter().all(|variable| column(variable).is_some())
                && !matches!(table.shape(), Shape::Graph(_))
        };
        let own = self.join.select.steps.extract_if(.., is_own);
        let steps =
            Vec::from_iter(own.map(|step| step.map_expr(|it| it.renumber(|it| column(it).unwrap_or(0)))));
        if steps.is_empty() {
            return Ok(table.clone());
        }
        let filter = Select { steps, ..Select::identity(table.schema()) };
        table.cached(filter.clone(), || {
            Ok(select::collect(&filter, std::slice::from_ref(table), limits)?.into())
        })
    }
}
