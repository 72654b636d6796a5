//! Takes a rule body apart into a matrix, a table at each end, and a term for each edge.

use super::Miss;
use super::attributes::Attributes;
use super::query::{Atom, Clause, Query};
use crate::plan::{EdgeInput, EdgeTerm, Expr, Function, Op, Plan, Role, Step};
use crate::storage::{Type, position_or_push};

/// A body whose first output column is the target of an edge.
#[derive(Clone, PartialEq)]
pub(super) struct EdgeBody {
    pub matrix: Part,
    pub source: Part,
    pub target: Part,
    /// The variables of the matrix that the term reads, other than its ends.
    columns: Vec<usize>,
    /// Conditions that no one part can decide.
    pub filters: Vec<Expr>,
}

/// The atoms and clauses that belong together. The output starts with the part's vertices.
type Part = Query;

/// The inputs of an edge kernel, and its term.
#[derive(Clone)]
pub(super) struct EdgeOperands {
    pub matrix: Plan,
    pub source: Option<Plan>,
    pub target: Option<Plan>,
    pub term: EdgeTerm,
}

impl EdgeOperands {
    pub fn with_roles(&self, seeds: Option<Plan>) -> impl Iterator<Item = (Role, Plan)> + use<> {
        let Self { matrix, source, target, .. } = self.clone();
        [(Role::Matrix, Some(matrix)), (Role::Sources, source), (Role::Targets, target), (Role::Seeds, seeds)]
            .into_iter()
            .filter_map(|(role, operand)| Some((role, operand?)))
    }
}

pub(super) fn is_id_type(ty: &Type) -> bool {
    ty.is_integer() || *ty == Type::String
}

/// The query of a body, with every assignment written out.
pub(super) fn inlined(body: &Plan) -> Query {
    let mut query = Query::of(body);
    query.inline_binds(|_, _| true);
    query
}

/// Where tables at the two ends share a variable, gives each its own, and tests each edge for their being equal.
fn with_ends_apart(query: &Query, source: usize, target: usize) -> Query {
    let is_at = |atom: &Atom, own, other| atom.variables.contains(&own) && !atom.variables.contains(&other);
    let mut apart = query.clone();
    for shared in (0..query.variables.len()).filter(|&it| it != source && it != target) {
        let has =
            |own, other| query.atoms.iter().any(|it| is_at(it, own, other) && it.variables.contains(&shared));
        if has(source, target) && has(target, source) {
            let copy = apart.new_variable(query.variables[shared].clone());
            let at_target = apart.atoms.iter_mut().filter(|atom| is_at(atom, target, source));
            at_target
                .flat_map(|atom| &mut atom.variables)
                .filter(|it| **it == shared)
                .for_each(|it| *it = copy);
            let agree = Expr::condition(Function::Equal, [apart.variable(shared), apart.variable(copy)]);
            apart.clauses.insert(0, Step::Filter(agree).into());
        }
    }
    apart
}

impl EdgeBody {
    /// Finds the edge from a variable that `is_source` accepts to the first output column.
    pub fn split(
        query: &Query,
        is_source: impl Fn(usize) -> bool,
        attributes: &Attributes,
    ) -> Result<Self, Miss> {
        let target =
            query.output.first().and_then(Expr::as_variable).ok_or(
                "the key is computed; put each step from key to key in a table of edges, and join that",
            )?;
        if query.clauses.iter().any(|clause| clause.step.binds().is_some()) {
            return Err(
                "the body generates values, or its expression is very large; compute them in a table before this rule",
            );
        }
        let mut atoms: Vec<&Atom> =
            query.atoms.iter().filter(|atom| atom.variables.contains(&target)).collect();
        atoms.sort_by_key(|atom| {
            let properties = attributes.of(&atom.input);
            (!properties.graph_edges, properties.scopes.len())
        });
        let ty = &query.variables[target];
        let can_be_source =
            |&variable: &usize| variable != target && query.variables[variable] == *ty && is_source(variable);
        let source = atoms.iter().find_map(|atom| {
            let columns = if attributes.of(&atom.input).graph_edges {
                &atom.variables[..2]
            } else {
                &atom.variables[..]
            };
            let sources = columns.iter().copied().filter(can_be_source);
            sources
                .min_by_key(|&variable| query.matches_of(variable) == 1)
                .filter(|_| columns.contains(&target))
        });
        let source = source.filter(|_| is_id_type(ty)).ok_or("no one atom of a body leads to the key from another id; join its steps into a table of edges first")?;
        let query = &with_ends_apart(query, source, target);
        let mut body = Self::share_atoms(query, source, target, attributes)?;
        body.share_clauses(query, attributes)?;
        Ok(body)
    }

    fn share_atoms(
        query: &Query,
        source: usize,
        target: usize,
        attributes: &Attributes,
    ) -> Result<Self, Miss> {
        let part = |ends: &[usize]| Query {
            output: ends.iter().map(|&end| query.variable(end)).collect(),
            ..query.emptied()
        };
        let mut parts = [part(&[source, target]), part(&[source]), part(&[target])];
        let mut loose = Vec::new();
        for atom in &query.atoms {
            match [source, target].map(|end| atom.variables.contains(&end)) {
                [true, true] => parts[0].atoms.push(atom.clone()),
                _ if attributes.of(&atom.input).graph_edges => {
                    return Err(
                        "the body follows more than one edge; give each edge a rule of its own, or join them into one table first",
                    );
                }
                [true, false] => parts[1].atoms.push(atom.clone()),
                [false, true] => parts[2].atoms.push(atom.clone()),
                [false, false] => loose.push(atom),
            }
        }
        // A lookup goes with the part that has its key, and a one-row table with either end.
        for atom in loose {
            let touches = |part: &Part| atom.variables.iter().any(|&variable| part.matches_of(variable) > 0);
            let owner = parts
                .iter()
                .position(touches)
                .or_else(|| [1, 2].into_iter().find(|&end| !parts[end].atoms.is_empty()));
            parts[owner.ok_or("a table is joined to neither end of the edge; make its value a parameter, or a column of a table by vertex")?].atoms.push(atom.clone());
        }
        let is_shared =
            |variable: usize| parts.iter().filter(|part| part.matches_of(variable) > 0).count() > 1;
        if (0..query.variables.len())
            .any(|variable| variable != source && variable != target && is_shared(variable))
        {
            return Err(
                "a table at an end shares a variable with the edge; select the edges that agree into a table first",
            );
        }
        let [matrix, source, target] = parts;
        Ok(Self { matrix, source, target, columns: Vec::new(), filters: Vec::new() })
    }

    fn share_clauses(&mut self, query: &Query, attributes: &Attributes) -> Result<(), Miss> {
        let is_graph = self.is_graph(attributes);
        let mut rest: Vec<&Clause> = Vec::new();
        for clause in &query.clauses {
            let reads = clause.step.reads();
            let is_guarded = clause.can_fail();
            let end = [&mut self.source, &mut self.target].into_iter().find(|end| {
                let has_table = !end.atoms.is_empty() || (is_graph && clause.input.is_some());
                has_table && !is_guarded && reads.iter().all(|&variable| end.binds(variable))
            });
            match end {
                Some(end) => end.filter_vertices(clause),
                None => rest.push(clause),
            }
        }
        // A stored graph is filtered edge by edge. Any other matrix is built, and so built filtered.
        for clause in rest {
            let reads = clause.step.reads();
            let is_local = reads.iter().all(|&variable| self.matrix.binds(variable)) && !clause.can_fail();
            match clause.as_filter() {
                Some(condition) if is_graph || !is_local => self.filters.push(condition.clone()),
                _ if is_local => self.matrix.clauses.push(clause.clone()),
                _ => {
                    return Err(
                        "a negation reads the tables at both ends of the edge; select the edges that pass into a table first",
                    );
                }
            }
        }
        Ok(())
    }

    /// Whether the matrix is the bound graph, so that nothing has to be built.
    pub fn is_graph(&self, attributes: &Attributes) -> bool {
        matches!(&self.matrix.atoms[..], [only] if attributes.of(&only.input).graph_edges)
            && self.matrix.clauses.is_empty()
    }

    /// Turns `value` and the filters into a term, moving what depends on one end into its table.
    /// `state` is the variable that a propagation supplies.
    pub fn into_operands(
        self,
        value: Option<&Expr>,
        state: Option<usize>,
        attributes: &Attributes,
    ) -> Result<EdgeOperands, Miss> {
        let (operands, _) =
            self.into_wide_operands(value.map_or(&[], std::slice::from_ref), state.as_slice(), attributes);
        let has_columns = operands.term.inputs.iter().any(|input| matches!(input, EdgeInput::Column(_)));
        if has_columns {
            Err(
                "the body reads more of the edge than one number; compute that number in a table of edges first",
            )
        } else {
            Ok(operands)
        }
    }

    /// The same for a value and the columns after it, which are given back. `states` has a variable for each.
    pub fn into_wide_operands(
        mut self,
        outputs: &[Expr],
        states: &[usize],
        attributes: &Attributes,
    ) -> (EdgeOperands, Vec<Expr>) {
        let filter = Expr::all(std::mem::take(&mut self.filters));
        let mut inputs = Vec::new();
        let mut over_inputs = |expr: &Expr| {
            expr.replace(&mut |part| {
                Some(Expr::Variable(position_or_push(&mut inputs, self.input_for(part, states)?), part.ty()))
            })
        };
        let filter = filter.as_ref().map(&mut over_inputs);
        let mut outputs = outputs.iter().map(over_inputs);
        let (value, carried) = (outputs.next(), outputs.collect());
        if matches!(self.columns[..], [only] if self.matrix.variables[only].is_number()) {
            inputs
                .iter_mut()
                .filter(|it| **it == EdgeInput::Column(0))
                .for_each(|it| *it = EdgeInput::Weight);
        }
        let columns = Vec::from_iter(self.columns.iter().map(|&column| self.matrix.variable(column)));
        self.matrix.output.extend(columns);
        let table = |end: Part| (!end.atoms.is_empty()).then(|| end.into_plan(attributes));
        let operands = EdgeOperands {
            matrix: self.matrix.into_plan(attributes),
            source: table(self.source),
            target: table(self.target),
            term: EdgeTerm { inputs, filter, value },
        };
        (operands, carried)
    }

    /// The kernel input that stands for the whole of `expr`, if one can.
    fn input_for(&mut self, expr: &Expr, states: &[usize]) -> Option<EdgeInput> {
        let reads = expr.variables();
        let single = expr.as_variable();
        if reads.is_empty() {
            return None;
        }
        if let Some(column) = states.iter().position(|&state| Some(state) == single) {
            return Some(column.checked_sub(1).map_or(EdgeInput::State, EdgeInput::Carried));
        }
        // A propagation reaches only some vertices, and the others must raise no error.
        let can_hoist =
            single.is_some() || (expr.ty().is_fixed_width() && (states.is_empty() || !expr.can_fail()));
        let ends = [
            (&mut self.source, EdgeInput::SourceId, EdgeInput::Source as fn(_) -> _),
            (&mut self.target, EdgeInput::TargetId, EdgeInput::Target),
        ];
        for (end, id, column) in ends {
            if end.output[0] == *expr {
                return Some(id);
            }
            if can_hoist && !end.atoms.is_empty() && reads.iter().all(|&variable| end.binds(variable)) {
                return Some(column(position_or_push(&mut end.output, expr.clone()) - 1));
            }
        }
        Some(EdgeInput::Column(position_or_push(&mut self.columns, single?)))
    }
}

impl Query {
    pub(super) fn binds(&self, variable: usize) -> bool {
        self.matches_of(variable) > 0 || self.output.iter().any(|end| end.as_variable() == Some(variable))
    }

    /// Adds a clause to the table at one end, which starts as all vertices.
    fn filter_vertices(&mut self, clause: &Clause) {
        if self.atoms.is_empty() {
            let input = Plan::new(Op::Nodes, Vec::new(), vec![self.output[0].ty()]);
            self.atoms.push(Atom { input, variables: self.output[0].variables() });
        }
        self.clauses.push(clause.clone());
    }
}
