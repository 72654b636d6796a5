//! Deciding from the data which variable of a query names its lanes.

use std::cmp::Reverse;
use std::sync::Arc;

use super::body::{Body, Table};
use super::pivot::{Matrix, SPARSEST, WIDTHS, values_of};
use crate::error::Result;
use crate::exec::select::{Input, Pipeline};
use crate::exec::{Relation, Shape};
use crate::kernel::eval;
use crate::kernel::lanes::on_items;
use crate::limits::Limits;
use crate::plan::{LaneQuery, LaneWork};
use crate::storage::{Axes, Column, Type};

/// A smaller table is joined before it would have been looked at.
pub(super) const LEAST_ROWS: usize = 512;
/// Where lanes are folded together, or a sparse kernel is at hand, a matrix has to be this full.
const SPARSEST_FOLDED: usize = 2;
/// A row of more lanes than this spans many cache lines, so its empty cells cost as much as its full ones.
const WIDEST_SPARSE: usize = 64;
const SPARSEST_WIDE: usize = 3;
/// Making lanes of a row costs about as much as passing this many through a stage of a join.
const PIVOT_COST: f64 = 3.0;
/// Each candidate that is tried costs a sample of a table.
const MOST_TRIED: usize = 4;

/// A query with its inputs.
pub(super) struct Bound<'a> {
    pub query: LaneQuery,
    pub inputs: &'a [Relation],
    /// For each input, whether later passes of a loop will read it again.
    pub is_reused: &'a [bool],
    /// Whether `spmv` would run otherwise.
    pub has_kernel: bool,
    pub limits: &'a Limits,
}

impl Bound<'_> {
    /// The query on lanes, if its tables suit that.
    pub fn body(&self) -> Result<Option<Body>> {
        if let LaneWork::FoldVectors(_) = self.query.work {
            return self.of_vectors();
        }
        if let Some((lane, range)) = &self.query.generator {
            let Column::List(lists, items) = eval::evaluate(range, &[], 1)? else { return Ok(None) };
            let labels = items.slice(lists.extent());
            let ascends = || values_of(&labels).is_sorted_by(|a, b| a < b);
            let suits = WIDTHS.contains(&labels.len()) && self.largest() * labels.len() >= LEAST_ROWS;
            return match suits && ascends() && self.query.lanes().contains(lane) {
                true => Body::new(&self.query, self.plain_tables(), Some(*lane), labels, None, self.limits),
                false => Ok(None),
            };
        }
        let size = |&(atom, _): &(usize, usize)| self.inputs[atom].len_estimate();
        let main = |lane| Some((lane, self.query.atoms_with(lane).max_by_key(size)?));
        let mut lanes: Vec<_> = self.query.lanes().into_iter().filter_map(main).collect();
        lanes.retain(|(lane, main)| {
            let is_graph = |(atom, _): (usize, _)| matches!(self.inputs[atom].shape(), Shape::Graph(_));
            let rows = size(main) * if self.query.is_product(*lane) { self.largest() } else { 1 };
            rows >= LEAST_ROWS && !self.query.atoms_with(*lane).any(is_graph)
        });
        lanes.sort_by_key(|&(lane, (atom, column))| {
            let (is_held, atoms) =
                (Matrix::held(&self.inputs[atom], column).is_some(), self.query.atoms_with(lane).count());
            (Reverse((is_held, atoms)), self.query.is_product(lane).then(|| size(&(atom, column))))
        });
        for (lane, (atom, column)) in lanes.into_iter().take(MOST_TRIED) {
            let Some(main) = self.main_matrix(lane, atom, column)? else { continue };
            if let Some(body) = self.contraction(lane, atom, &main)? {
                return Ok(Some(body));
            }
            if let Some(body) = self.along(lane, &main)? {
                return Ok(Some(body));
            }
        }
        Ok(None)
    }

    /// The query on the lanes that an output column names, beside another body that has `spare` cells.
    pub fn body_beside(&self, place: usize, spare: usize) -> Result<Option<Body>> {
        let lane = self.query.lanes().into_iter().find(|&lane| self.query.place(lane) == Some(place));
        let size = |&(atom, _): &(usize, usize)| self.inputs[atom].len_estimate();
        let main = lane.and_then(|lane| Some((lane, self.query.atoms_with(lane).max_by_key(size)?)));
        let Some((lane, (atom, column))) = main.filter(|(_, main)| size(main) <= spare) else {
            return Ok(None);
        };
        let main = Matrix::of(&self.inputs[atom], &self.query.axes(atom, column), None, spare, self.limits)?;
        main.map_or(Ok(None), |main| self.along(lane, &main))
    }

    /// Every table that has the variable `lane` gets the lanes of `main`.
    fn along(&self, lane: usize, main: &Matrix) -> Result<Option<Body>> {
        let mut tables = self.plain_tables();
        match self.lay_out(&mut tables, self.query.atoms_with(lane), main, Table::Along)? {
            true => Body::new(&self.query, tables, Some(lane), main.lanes.labels.clone(), None, self.limits),
            false => Ok(None),
        }
    }

    /// The rows of the largest input.
    fn largest(&self) -> usize {
        self.inputs.iter().map(Relation::len_estimate).max().unwrap_or_default()
    }

    fn plain_tables(&self) -> Vec<Table> {
        self.inputs.iter().cloned().map(Table::Plain).collect()
    }

    /// The largest table that has the lanes, if it is full enough and worth laying out.
    fn main_matrix(&self, lane: usize, atom: usize, column: usize) -> Result<Option<Matrix>> {
        let (table, axes) = (&self.inputs[atom], self.query.axes(atom, column));
        let is_kept = self.query.place(lane).is_some() && !self.has_kernel;
        let sparsest = if is_kept { SPARSEST } else { SPARSEST_FOLDED };
        let is_product = self.query.is_product(lane) && WIDTHS.contains(&table.len_estimate());
        let matrix = match Matrix::held(table, column) {
            None if is_product || self.is_worth_pivoting(atom, &axes, sparsest)? => {
                Matrix::of(table, &axes, None, 0, self.limits)?
            }
            held => held,
        };
        let suits = |Matrix { lanes, .. }: &Matrix| {
            let sparsest = if lanes.width() > WIDEST_SPARSE { sparsest.min(SPARSEST_WIDE) } else { sparsest };
            WIDTHS.contains(&lanes.width()) && lanes.matrices.len * sparsest >= lanes.cells()
        };
        Ok(matrix.filter(suits))
    }

    fn is_worth_pivoting(&self, atom: usize, axes: &Axes, sparsest: usize) -> Result<bool> {
        let (Self { query, inputs, limits, .. }, table) = (self, &self.inputs[atom]);
        let is_at_hand = self.is_reused[atom] || matches!(table.shape(), Shape::Rows(_) | Shape::Resident(_));
        if !(is_at_hand
            && query.joins_vectors(|_| false)
            && Matrix::is_likely(table, axes, sparsest, limits)?)
        {
            return Ok(false);
        }
        // Rows would hash their text again to be grouped, and planning them would flatten an input that has lanes.
        let has_text = query.keys().iter().filter(|key| key.ty() == Type::String).count() > 1;
        if self.is_reused[atom]
            || has_text
            || inputs.iter().any(|input| matches!(input.shape(), Shape::Lanes(_)))
        {
            return Ok(true);
        }
        let plain =
            Pipeline::plan(&query.select, &Vec::from_iter(inputs.iter().map(Input::fixed)), false, limits)?;
        Ok(plain.cost >= PIVOT_COST * table.len()? as f64)
    }

    /// Gives the tables of some atoms the lanes of `like`. Tells whether all could take them.
    fn lay_out(
        &self,
        tables: &mut [Table],
        atoms: impl Iterator<Item = (usize, usize)>,
        like: &Matrix,
        role: fn(Matrix) -> Table,
    ) -> Result<bool> {
        for (atom, column) in atoms {
            let axes = self.query.axes(atom, column);
            match Matrix::of(
                &self.inputs[atom],
                &axes,
                Some(&like.lanes.labels),
                like.lanes.cells(),
                self.limits,
            )? {
                Some(matrix) => tables[atom] = role(matrix),
                None => return Ok(false),
            }
        }
        Ok(true)
    }

    /// A product with a small matrix, which has a row for each lane of `main`. The result has its lanes.
    fn contraction(&self, inner: usize, main_atom: usize, main: &Matrix) -> Result<Option<Body>> {
        let Self { query, inputs, limits, .. } = self;
        let small_matrix = |lane| {
            let mut keyed = query.atoms_with(lane).map(|(atom, column)| (atom, query.axes(atom, column)));
            let (atom, axes) = keyed.find(|(_, axes)| !axes.keys.is_empty())?;
            let is_by_inner = matches!(axes.keys[..], [key] if query.select.atoms[atom][key] == inner);
            let is_alone = keyed.all(|(_, axes)| axes.keys.is_empty()) && atom != main_atom;
            (is_by_inner && is_alone && query.place(lane).is_some()).then_some((lane, atom, axes))
        };
        let found = query.lanes().into_iter().find_map(small_matrix).filter(|_| query.place(inner).is_none());
        let Some((lane, small, axes)) = found else { return Ok(None) };
        let Some(matrix) = Matrix::of(&inputs[small], &axes, None, 0, limits)? else {
            return Ok(None);
        };
        let keys = &matrix.lanes.keys;
        let (labels, mut rows) = (values_of(&main.lanes.labels), vec![None; main.lanes.width()]);
        let mut is_matrix = keys.columns.len() == 1;
        for row in 0..keys.rows * usize::from(is_matrix) {
            let place = labels.binary_search(&keys.columns[0].value(row)).ok();
            is_matrix &= place.is_none_or(|place| rows[place].replace(row as u32).is_none());
        }
        let Some(rows) = rows.into_iter().collect::<Option<Arc<[u32]>>>().filter(|_| is_matrix) else {
            return Ok(None);
        };
        let (mut tables, others) = (self.plain_tables(), |variable| {
            query.atoms_with(variable).filter(move |&(atom, _)| atom != small)
        });
        if !(self.lay_out(&mut tables, others(inner), main, Table::Across)?
            && self.lay_out(&mut tables, others(lane), &matrix, Table::Along)?)
        {
            return Ok(None);
        }
        let labels = matrix.lanes.labels.clone();
        tables[small] = Table::Both(matrix, rows);
        Body::new(query, tables, Some(lane), labels, Some((inner, main.lanes.labels.clone())), limits)
    }

    /// The lanes are the items of the arrays that are folded, which must all have one length.
    fn of_vectors(&self) -> Result<Option<Body>> {
        let (query, mut lengths) = (&self.query, Vec::new());
        let terms = &query.select.output[query.keys().len()..];
        for variable in terms.iter().flat_map(|term| term.variables()) {
            if let (Type::List(_), Some((atom, column))) =
                (&query.select.variables[variable], query.atoms_with(variable).next())
                && let Column::List(lists, _) = &self.inputs[atom].batch()?.columns[column]
            {
                lengths.extend(lists.ranges().map(|list| list.len()));
                lengths.dedup();
            }
        }
        let width = lengths.first().copied().unwrap_or(1);
        if lengths.len() > 1
            || width == 0
            || query.generator.is_some()
            || terms.iter().any(|it| on_items(it).is_none())
        {
            return Ok(None);
        }
        Body::new(
            query,
            self.plain_tables(),
            None,
            Column::Int((0..width as i32).collect()),
            None,
            self.limits,
        )
    }
}
