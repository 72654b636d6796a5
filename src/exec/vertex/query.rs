//! A select that joins its inputs on one vertex, or on those that its rows name, as a pass over their arrays.

use std::sync::Arc;

use super::links::{Link, links};
use super::table::{VertexTable, are_few, ids_of};
use crate::attempt::{Attempt, OrDecline, require, speculate};
use crate::exec::{Context, Environment, Relation, scalars, select};
use crate::kernel::{Ran, VertexMap, Vertices};
use crate::limits::Limits;
use crate::plan::{Expr, Function, Plan, Select, Step};
use crate::storage::{Batch, Dictionary};

const NOT_ON_ONE_VERTEX: &str = "its inputs are not all joined on one vertex";

pub(in crate::exec) struct VertexQuery {
    /// Its output is the select's whole output.
    pub map: VertexMap,
    /// The select's rows for keys that are not vertices.
    pub others: Batch,
}

/// Works over `ids` if given, and otherwise only if an input is held as arrays already.
pub(in crate::exec) fn map(
    context: &mut dyn Context,
    plan: &Plan,
    ids: Option<&Arc<Dictionary>>,
) -> Attempt<Ran<Relation>> {
    let VertexQuery { mut map, others } = VertexQuery::of(context, plan, ids)?;
    require(map.output.remove(0).as_variable() == Some(0), NOT_ON_ONE_VERTEX)?;
    require(map.output.iter().all(Expr::fits_an_array), "it computes text or lists")?;
    let ran = speculate(context.environment().kernels()?.vertex_map(&map))?;
    Ok(ran.map(|known| VertexTable { known, others }.into_relation(&plan.schema)))
}

impl VertexQuery {
    pub fn of(context: &mut dyn Context, plan: &Plan, ids: Option<&Arc<Dictionary>>) -> Attempt<Self> {
        let select =
            plan.as_select().filter(|select| select.may_be_vertex_join()).or_decline(NOT_ON_ONE_VERTEX)?;
        let inputs = context.evaluate_all(&plan.inputs)?;
        let joined = &inputs[..select.atoms.len()];
        let may_be_sparse = ids.is_none() && context.physical()[plan].varies;
        let ids =
            ids.or_else(|| joined.iter().find_map(ids_of)).or_decline("no input is held as vertex arrays")?;
        if may_be_sparse {
            let (vertex, _) = links(select, joined).or_decline(NOT_ON_ONE_VERTEX)?;
            let mut narrowed = inputs.clone();
            scalars::narrow(context, plan, &mut narrowed)?;
            let is_sparse = |(atom, input): (&Vec<usize>, &Relation)| {
                atom.first() == Some(&vertex) && ids_of(input).is_none() && are_few(input.len_estimate(), ids)
            };
            require(
                !select.atoms.iter().zip(&narrowed).any(is_sparse),
                "an input has few rows, so a join is quicker",
            )?;
        }
        Self::over(select, &inputs, ids, context.environment(), context.limits())
    }

    /// `select` has to be one that [may be a vertex join](Select::may_be_vertex_join).
    pub fn over(
        select: &Select,
        inputs: &[Relation],
        ids: &Arc<Dictionary>,
        environment: &Environment,
        limits: &Limits,
    ) -> Attempt<Self> {
        let (vertex, links) = links(select, &inputs[..select.atoms.len()]).or_decline(NOT_ON_ONE_VERTEX)?;
        for (_, link) in &links {
            // Other numbers would be looked up for nothing.
            if let Link::Through { input, .. } = link {
                require(select::dictionary(&inputs[*input], 0)?.is_some(), NOT_ON_ONE_VERTEX)?;
            }
        }
        let mut terms = Terms { meanings: vec![None; select.variables.len()], filters: Vec::new() };
        let id_type = select.variables[vertex].clone();
        terms.meanings[vertex] = Some(Expr::Variable(0, id_type.clone()));
        let mut map =
            VertexMap { tables: Vec::new(), absent: Vec::new(), id_type, filter: None, output: Vec::new() };

        let mut other_inputs = inputs.to_vec();
        let mut has_others = true;
        let mut columns = 1..;
        let mut tables: Vec<Option<Vertices>> = vec![None; inputs.len()];
        for (index, link) in links {
            let (input, atom) = (&inputs[index], select.atoms.get(index));
            let known = match link {
                Link::Row => {
                    let row = atom.into_iter().flatten().zip(input.single_row().into_iter().flatten());
                    row.for_each(|(&variable, value)| terms.define(variable, Expr::Constant(value)));
                    continue;
                }
                Link::Own => {
                    let VertexTable { known, others } = VertexTable::of(input, ids)?;
                    has_others &= atom.is_none() || others.rows > 0;
                    other_inputs[index] = others.into();
                    known
                }
                Link::Through { input: pointers, column } => {
                    let pointers = tables[pointers].as_ref().or_decline(NOT_ON_ONE_VERTEX)?;
                    let is_sparse = pointers.count_if_on_host().is_some_and(|rows| are_few(rows, ids));
                    require(!is_sparse, "an input has few rows, so a join is quicker")?;
                    let table = VertexTable::of(input, ids)?.known;
                    environment.kernels()?.vertex_lookup(&table, pointers, column)?.value
                }
            };
            tables[index] = Some(known.clone());
            if let Some(atom) = atom {
                for (&variable, column) in atom[1..].iter().zip(&mut columns) {
                    terms.define(variable, Expr::Variable(column, select.variables[variable].clone()));
                }
                map.tables.push(known);
            } else {
                map.absent.push(known);
            }
        }
        for step in &select.steps {
            match step {
                Step::Filter(condition) => terms.filters.push(terms.expand(condition)),
                Step::Bind(variable, value) => terms.define(*variable, terms.expand(value)),
                Step::Unnest(..) | Step::Absent(_) => {}
            }
        }
        map.output = select
            .output
            .iter()
            .map(|value| environment.bind(&terms.expand(value)))
            .collect::<Result<_, _>>()?;
        map.filter = Expr::all(terms.filters).map(|filter| environment.bind(&filter)).transpose()?;
        let others = if has_others {
            select::collect(&environment.bind_select(select)?, &other_inputs, limits)?
        } else {
            Batch::empty(&Vec::from_iter(select.output.iter().map(Expr::ty)))
        };
        Ok(Self { map, others })
    }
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
