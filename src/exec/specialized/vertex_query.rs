//! A select that joins its inputs on one vertex, as a pass over their arrays.

use std::sync::Arc;

use super::vertex_table::{VertexTable, ids_of};
use super::{call, unless_it_fails};
use crate::error::Result;
use crate::exec::{Executor, Relation, select};
use crate::kernel::VertexMap;
use crate::plan::{Expr, Function, Plan, Select, Step};
use crate::storage::{Batch, Dictionary, Type};

/// Assignments are written out, and each can double the size of an expression.
const MOST_ASSIGNMENTS: usize = 10;

pub(super) struct VertexQuery {
    /// Its output is the select's whole output.
    pub map: VertexMap,
    /// The select's rows for keys that are not vertices.
    pub others: Batch,
}

/// Works over `ids` if given, and otherwise only if an input is held as arrays already.
pub(super) fn select(
    executor: &mut Executor,
    plan: &Plan,
    ids: Option<&Arc<Dictionary>>,
) -> Result<Option<Relation>> {
    if !is_keyed_by_vertex(plan) {
        return Ok(None);
    }
    let Some(VertexQuery { mut map, others }) = VertexQuery::of(executor, plan, ids)? else {
        return Ok(None);
    };
    if map.output.remove(0).as_variable() != Some(0) || !map.output.iter().all(fits_an_array) {
        return Ok(None);
    }
    let known = unless_it_fails(call(executor, plan, "vertex", |kernels| kernels.vertex_map(&map)))?;
    Ok(known.map(|known| VertexTable { known, others }.into_relation(&plan.schema)))
}

/// Whether the node is a select whose first column is the first column of an atom.
pub(super) fn is_keyed_by_vertex(plan: &Plan) -> bool {
    plan.as_select().is_some_and(|select| {
        let key = select.output.first().and_then(Expr::as_variable);
        key.is_some() && select.atoms.iter().any(|atom| atom.first().copied() == key)
    })
}

/// Text that comes straight from an array is a vertex id.
fn fits_an_array(value: &Expr) -> bool {
    value.ty() == Type::Bool || value.ty().is_number() || value.as_variable().is_some()
}

impl VertexQuery {
    pub fn of(executor: &mut Executor, plan: &Plan, ids: Option<&Arc<Dictionary>>) -> Result<Option<Self>> {
        let Some(select) = plan.as_select().filter(|select| !select.has_draws()) else { return Ok(None) };
        let inputs = plan.inputs.iter().map(|input| executor.evaluate(input)).collect::<Result<Vec<_>>>()?;
        let (joined, negated) = inputs.split_at(select.atoms.len());
        let Some(ids) = ids.or_else(|| joined.iter().find_map(ids_of)) else { return Ok(None) };
        let Some(vertex) = joined_vertex(select, joined, negated) else { return Ok(None) };
        let mut terms = Terms { meanings: vec![None; select.variables.len()], filters: Vec::new() };
        let id_type = select.variables[vertex].clone();
        terms.meanings[vertex] = Some(Expr::Variable(0, id_type.clone()));
        let mut map =
            VertexMap { tables: Vec::new(), absent: Vec::new(), id_type, filter: None, output: Vec::new() };

        let mut other_inputs = inputs.clone();
        let mut has_others = true;
        let mut columns = 1..;
        for (index, input) in inputs.iter().enumerate() {
            let atom = select.atoms.get(index);
            if let Some(atom) = atom.filter(|atom| atom.first() != Some(&vertex)) {
                let row = input.single_row().into_iter().flatten();
                atom.iter()
                    .zip(row)
                    .for_each(|(&variable, value)| terms.define(variable, Expr::Constant(value)));
                continue;
            }
            let Some(VertexTable { known, others }) = VertexTable::of(input, ids)? else { return Ok(None) };
            if let Some(atom) = atom {
                for (&variable, column) in atom[1..].iter().zip(&mut columns) {
                    terms.define(variable, Expr::Variable(column, select.variables[variable].clone()));
                }
                has_others &= others.rows > 0;
                map.tables.push(known);
            } else {
                map.absent.push(known);
            }
            other_inputs[index] = others.into();
        }
        for step in &select.steps {
            match step {
                Step::Filter(condition) => terms.filters.push(terms.expand(condition)),
                Step::Bind(variable, value) => terms.define(*variable, terms.expand(value)),
                Step::Unnest(..) | Step::Absent(_) => {}
            }
        }
        map.output =
            select.output.iter().map(|value| executor.bind(&terms.expand(value))).collect::<Result<_>>()?;
        map.filter = Expr::all(terms.filters).map(|filter| executor.bind(&filter)).transpose()?;
        let others = if has_others {
            select::run(&executor.bind_select(select)?, &other_inputs, executor.environment())?
        } else {
            Batch::empty(&plan.schema)
        };
        Ok(Some(Self { map, others }))
    }
}

/// The variable that keys every input, apart from one-row tables that do not have it.
fn joined_vertex(select: &Select, joined: &[Relation], negated: &[Relation]) -> Option<usize> {
    let atoms = || select.atoms.iter().zip(joined);
    let vertex = *atoms().find(|(_, input)| input.single_row().is_none())?.0.first()?;
    let atoms_fit = atoms().all(|(atom, input)| {
        atom.first() == Some(&vertex) || (input.single_row().is_some() && !atom.contains(&vertex))
    });
    let steps_fit = select.steps.iter().all(|step| match step {
        Step::Absent(terms) => terms.first() == Some(&Some(vertex)) && terms[1..].iter().all(Option::is_none),
        Step::Unnest(..) => false,
        Step::Filter(_) | Step::Bind(..) => true,
    });
    let assignments = select.steps.len()
        - negated.len()
        - select.steps.iter().filter(|step| matches!(step, Step::Filter(_))).count();
    (atoms_fit && steps_fit && assignments <= MOST_ASSIGNMENTS).then_some(vertex)
}

/// What each of a select's variables means in a [`VertexMap`].
struct Terms {
    meanings: Vec<Option<Expr>>,
    filters: Vec<Expr>,
}

impl Terms {
    /// A second meaning must equal the first.
    fn define(&mut self, variable: usize, meaning: Expr) {
        match self.meanings[variable].clone() {
            Some(first) => self.filters.push(Expr::condition(Function::Equal, [first, meaning])),
            None => self.meanings[variable] = Some(meaning),
        }
    }

    fn expand(&self, expr: &Expr) -> Expr {
        expr.replace(&mut |part| self.meanings[part.as_variable()?].clone())
    }
}
