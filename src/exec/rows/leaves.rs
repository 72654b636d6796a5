//! Where rows enter a region, and so which keys it has.

use std::sync::Arc;

use super::block::Block;
use super::order::Operand;
use crate::attempt::{Attempt, require, settle};
use crate::error::Result;
use crate::exec::kernels::matrix;
use crate::exec::partition::ROWS_PER_PART;
use crate::exec::select::{Input, Pipeline, dictionary};
use crate::exec::vertex::are_few;
use crate::exec::{Context, Environment, Relation, Shape};
use crate::plan::{Expr, Function, Member, Plan, Select, Step};
use crate::storage::{Dictionary, Type};

/// A pass over all vertices is worth making for one in this many.
const SPARSEST: usize = 16;
/// Numbering the ids of a table pays if the join gives this many rows for each of its own.
const LEAST_FAN_OUT: f64 = 4.0;
/// Starting from the key may cost this many times the best order.
const MOST_EXTRA_COST: f64 = 4.0;

/// A select over whole tables, which is run for a block of values of one variable at a time.
pub(super) struct Leaf {
    pub select: Select,
    pub inputs: Vec<Relation>,
    key: usize,
    /// The rows that its join is expected to handle, or 0 if that was not estimated.
    rows: usize,
}

/// A dictionary that has every key of a region, and one for the vertex arrays that it reads.
pub(super) struct Dictionaries {
    pub keys: Arc<Dictionary>,
    pub vertices: Arc<Dictionary>,
}

impl Leaf {
    /// The rows of a table, by one of its columns.
    pub fn of_table(table: Relation, key: usize) -> Self {
        Self { select: Select::identity(table.schema()), inputs: vec![table], key, rows: 0 }
    }

    /// The rows of `body`, a branch of the input of `user`, by one of its columns.
    pub fn of_body(context: &mut dyn Context, body: &Plan, user: &Plan, column: usize) -> Attempt<Self> {
        let own = body.as_select().filter(|_| context.physical().is_own_body(body, user));
        let Some((select, key)) = own.and_then(|select| Some((select, select.key_at(column)?))) else {
            return Ok(Self::of_table(context.evaluate(body)?, column));
        };
        let select = context.environment().bind_select(select)?;
        let mut leaf = Self { select, inputs: context.evaluate_all(&body.inputs)?, key, rows: 0 };
        let largest = (0..leaf.select.atoms.len()).max_by_key(|&atom| leaf.inputs[atom].len_estimate());
        let (table, plan) =
            largest.map_or((leaf.inputs[0].clone(), body), |at| (leaf.inputs[at].clone(), &body.inputs[at]));
        let ids = first_dictionary(&table)?;
        // Edges that other nodes read too, or other passes, are worth arranging once.
        let is_reused = context.is_invariant(plan, body) || context.physical()[plan].users > 1;
        let has_many = |ids: &Arc<Dictionary>| table.len_estimate() > ids.len();
        if is_reused
            && matches!(table.shape(), Shape::Rows(_) | Shape::Resident(_))
            && ids.as_ref().is_some_and(has_many)
            && dictionary(&table, table.schema().len().min(2) - 1)?.is_some()
        {
            leaf.read_as_matrix(context, body, plan)?;
        }
        if leaf.reads_all_vertices()? {
            return Ok(leaf);
        }
        let (inputs, limits) = (Vec::from_iter(leaf.inputs.iter().map(Input::fixed)), context.limits());
        let best = Pipeline::plan(&leaf.select, &inputs, false, limits)?;
        let rows = best.rows.max(best.cost / leaf.select.atoms.len() as f64);
        require(rows >= ROWS_PER_PART as f64, "the join is small")?;
        leaf.rows = rows as usize;
        let own = Pipeline::plan_from(leaf.start().0, &leaf.select, &inputs, false, limits)?;
        require(own.cost <= MOST_EXTRA_COST * best.cost, "the join is quicker from another table")?;
        if ids.is_none() {
            let fans_out = best.rows >= LEAST_FAN_OUT * table.len()? as f64;
            require(fans_out || context.is_invariant(plan, body), "the join does not fan out")?;
            leaf.read_as_matrix(context, body, plan)?;
        }
        Ok(leaf)
    }

    /// Holds the input `plan` of `body` as a graph, if it has the columns of one.
    fn read_as_matrix(&mut self, context: &mut dyn Context, body: &Plan, plan: &Plan) -> Result<()> {
        let is_matrix = match &plan.schema[..] {
            [a, b] | [a, b, Type::Int | Type::Long | Type::Double] => {
                a == b && (a.is_integer() || *a == Type::String)
            }
            _ => false,
        };
        if is_matrix && let Ok(graph) = settle(matrix::of(context, plan))? {
            let graph = Relation::new(Shape::Graph(graph), plan.schema.clone());
            let same = self.inputs.iter_mut().zip(&body.inputs).filter(|(_, input)| *input == plan);
            same.for_each(|(table, _)| *table = graph.clone());
        }
        Ok(())
    }

    /// Whether it does more than copy a table.
    pub fn is_join(&self) -> bool {
        self.inputs.len() > 1 || matches!(self.inputs[0].shape(), Shape::Graph(_))
    }

    /// Whether no order of the join could skip most of the graph.
    fn reads_all_vertices(&self) -> Result<bool> {
        let pins = |step: &Step| matches!(step.expr().and_then(Expr::as_call), Some((Function::Equal, sides)) if sides.iter().any(|side| side.as_variable().is_some()));
        for (atom, table) in self.select.atoms.iter().zip(&self.inputs) {
            let is_joined = |variable: &usize| {
                self.select.atoms.concat().iter().filter(|&other| other == variable).count() > 1
            };
            let is_whole = match (table.shape(), table.len()?) {
                (Shape::Graph(_), _) => true,
                (_, 1) if !atom.iter().any(is_joined) => true,
                (_, rows) => first_dictionary(table)?
                    .is_some_and(|ids| (ids.len() / SPARSEST..=ids.len()).contains(&rows)),
            };
            if !is_whole {
                return Ok(false);
            }
        }
        Ok(!self.select.steps.iter().any(pins))
    }

    /// Each atom that has the key, and its column.
    fn keyed_atoms(&self) -> impl Iterator<Item = (usize, usize)> {
        let atoms = self.select.atoms.iter().enumerate();
        atoms.filter_map(|(atom, variables)| Some((atom, variables.iter().position(|&it| it == self.key)?)))
    }

    /// The smallest of those.
    fn start(&self) -> (usize, usize) {
        self.keyed_atoms().min_by_key(|&(atom, _)| self.inputs[atom].len_estimate()).unwrap_or_default()
    }

    /// Its select with the block's keys as a first atom, and what each input reads.
    pub fn on_block(&self) -> (Select, Vec<Operand>) {
        let (mut select, tables) = (self.select.clone(), self.inputs.iter().cloned().map(Operand::Fixed));
        select.atoms.insert(0, vec![self.key]);
        (select, [Operand::Block(Block::KEYS)].into_iter().chain(tables).collect())
    }
}

impl Dictionaries {
    /// The graph's own for both, if the keys, or the rows that they bring, are a good share of its vertices.
    pub fn of(leaves: &[&Leaf]) -> Result<Self> {
        let tables =
            leaves.iter().flat_map(|leaf| leaf.keyed_atoms().map(|(atom, at)| (&leaf.inputs[atom], at)));
        let largest = tables.max_by_key(|(table, _)| table.len_estimate());
        let starts = Vec::from_iter(leaves.iter().map(|leaf| (&leaf.inputs[leaf.start().0], leaf.start().1)));
        let rows: usize = starts.iter().map(|(table, _)| table.len_estimate()).sum();
        let ids = largest.map(|(table, column)| dictionary(table, column)).transpose()?.flatten();
        let joined = leaves.iter().map(|leaf| leaf.rows).max().unwrap_or(0);
        let ids = ids.filter(|ids| ids.len() <= SPARSEST.saturating_mul(rows.max(joined)));
        if let Some(ids) = &ids
            && starts
                .iter()
                .try_fold(true, |all, &(table, at)| has_all(ids, table, at).map(|has| all && has))?
        {
            return Ok(Self { keys: ids.clone(), vertices: ids.clone() });
        }
        let columns = starts.iter().map(|(table, at)| Ok(table.batch()?.columns[*at].decoded()));
        let (keys, _) = Dictionary::encode(&columns.collect::<Result<Vec<_>>>()?)?;
        Ok(Self { vertices: ids.unwrap_or_else(|| keys.clone()), keys })
    }

    /// Whether an output of so many rows has one for each vertex of the graph, whose readers then expect arrays.
    pub fn suit_arrays(&self, environment: &Environment, member: &Member, rows: usize) -> bool {
        member.has_a_row_for_each_key()
            && !are_few(rows, &self.vertices)
            && environment.graph.as_ref().is_some_and(|graph| Arc::ptr_eq(&graph.ids, &self.keys))
            && Arc::ptr_eq(&self.keys, &self.vertices)
    }
}

fn first_dictionary(table: &Relation) -> Result<Option<Arc<Dictionary>>> {
    if table.schema().is_empty() { Ok(None) } else { dictionary(table, 0) }
}

fn has_all(ids: &Arc<Dictionary>, table: &Relation, column: usize) -> Result<bool> {
    Ok(dictionary(table, column)?.is_some_and(|own| Arc::ptr_eq(&own, ids))
        || !ids.find(&table.batch()?.columns[column]).contains(&Dictionary::MISSING))
}
