//! Finds a recursion over pairs whose every body is a path from one end of its head to the other.

use super::attributes::Attributes;
use super::edge_body::{inlined, is_id_type};
use super::query::{Atom, Clause, Query};
use super::symmetry::{is_symmetric, mirrored};
use super::{Miss, Recognized, as_matrices, kernel_node};
use crate::plan::{Chain, Closure, Expr, Function, Kernel, Link, Matrix, Node, Op, Plan, Reduction, Scope};
use crate::storage::{Type, Value, sorted_set};

const NOT_A_CHAIN: Miss = "a body is not a chain of pairs from one column of its head to the other; join its other atoms into a table of pairs first";

/// If there are several relations, the kernel computes them
/// as the passes of one table, and `plan` becomes the reading of its pass.
pub(super) fn recognize_closure(plan: &Plan, attributes: &Attributes) -> Recognized {
    let (&Op::Output(index), [fixpoint]) = (&plan.op, &plan.inputs[..]) else { return None };
    let Op::Fixpoint { scope, reductions } = &fixpoint.op else { return None };
    if reductions.iter().any(|reduction| *reduction != Reduction::distinct(2)) {
        return None;
    }
    let mut reader = Reader { scope: *scope, attributes, given: Vec::new() };
    Some(reader.closure(fixpoint).map(|closure| {
        let origin = plan.origin.clone().or_else(|| fixpoint.origin.clone());
        if reductions.len() == 1 {
            return kernel_node(Kernel::Closure(closure), plan, as_matrices(reader.given))
                .with_origin(origin);
        }
        let number = |index: usize| Expr::Constant(Value::Int(index as i32));
        let numbered = |index: usize| {
            let rows = Plan::new(Op::Output(index), vec![fixpoint.clone()], plan.schema.clone());
            rows.map(vec![number(index), rows.column(0), rows.column(1)])
        };
        let schema = [&[Type::Int][..], &plan.schema].concat();
        let all = Plan::union(schema, (0..reductions.len()).map(numbered).collect());
        let all = kernel_node(Kernel::Closure(closure), &all, as_matrices(reader.given))
            .with_origin(fixpoint.origin.clone());
        Node {
            op: Op::ReadPass,
            inputs: vec![all, Plan::row(vec![number(index)])],
            schema: plan.schema.clone(),
            origin,
        }
        .into()
    }))
}

struct Reader<'a> {
    scope: Scope,
    attributes: &'a Attributes<'a>,
    given: Vec<Plan>,
}

/// Atoms and clauses that become one given matrix.
#[derive(Default)]
struct Piece {
    atoms: Vec<Atom>,
    clauses: Vec<Clause>,
    variables: Vec<usize>,
}

impl Reader<'_> {
    fn closure(&mut self, fixpoint: &Plan) -> Result<Closure, Miss> {
        let (seeds, steps) = fixpoint.inputs.split_at(fixpoint.inputs.len() / 2);
        let mut types = seeds.iter().flat_map(|seed| &seed.schema);
        if !types.next().is_some_and(|first| is_id_type(first) && types.all(|ty| ty == first)) {
            return Err(
                "the two columns are not ids of one type; if one is a distance, put it second and under `$min`",
            );
        }
        let mut relations = Vec::new();
        for (seed, step) in seeds.iter().zip(steps) {
            let chain =
                |seed| Chain { links: vec![self.given(Query::of(seed), false)], distinct_ends: false };
            let mut chains: Vec<Chain> = seed.branches().iter().map(chain).collect();
            for body in step.branches() {
                let known = self.given.len();
                // Cutting at every join spares the product of two given tables, where that leaves a chain.
                let chain = self.chain(inlined(body), true).or_else(|_| {
                    self.given.truncate(known);
                    self.chain(inlined(body), false)
                });
                chains.push(chain?);
            }
            chains.iter_mut().flat_map(|chain| &mut chain.links).for_each(|link| self.straighten(link));
            relations.push(chains);
        }
        if self.given.is_empty() {
            Err("the recursion has no seed; add a body that does not read it")
        } else {
            Ok(Closure { relations })
        }
    }

    fn chain(&mut self, mut query: Query, cuts_at_joins: bool) -> Result<Chain, Miss> {
        let [Expr::Variable(start, _), Expr::Variable(end, _)] = query.output[..] else {
            return Err(NOT_A_CHAIN);
        };
        if query.exprs().any(Expr::can_fail) {
            return Err(
                "a body computes something that can fail; compute it in a table before the recursion",
            );
        }
        let parts_ends = |clause: &mut Clause| matches!(clause.as_comparison(), Some((Function::NotEqual, a, b)) if [a, b] == [start, end] || [b, a] == [start, end]);
        let distinct_ends = query.clauses.extract_if(.., parts_ends).count() > 0;
        let is_recursive = |atom: &mut Atom| self.attributes.of(&atom.input).scopes.contains(&self.scope);
        let mut edges = Vec::new();
        for atom in query.atoms.extract_if(.., is_recursive).collect::<Vec<_>>() {
            let (Op::Variable { index, .. }, &[a, b]) = (&atom.input.op, &atom.variables[..]) else {
                return Err(NOT_A_CHAIN);
            };
            edges.push(([a, b], Link { matrix: Matrix::Derived(*index), transposed: false }));
        }
        let mut joints: Vec<usize> = edges.iter().flat_map(|(ends, _)| *ends).chain([start, end]).collect();
        let is_join = |&variable: &usize| {
            cuts_at_joins
                && query.matches_of(variable) == 2
                && query.variables[variable] == query.variables[start]
        };
        joints.extend((0..query.variables.len()).filter(is_join));
        for piece in pieces(&query, &joints) {
            let ends = match piece.joints(&joints)[..] {
                [only] => [only, only],
                [a, b] => [a, b],
                _ => return Err(NOT_A_CHAIN),
            };
            let output = ends.map(|end| query.variable(end)).into();
            let matrix = Query { atoms: piece.atoms, clauses: piece.clauses, output, ..query.emptied() };
            let is_bound = |variable: &usize| {
                matrix.matches_of(*variable) > 0
                    || matrix.clauses.iter().any(|clause| clause.step.binds() == Some(*variable))
            };
            if !piece.variables.iter().all(is_bound) {
                return Err(
                    "a condition reads a column that only the recursion gives; test it on the edges, or after the recursion",
                );
            }
            let is_join = matrix.atoms.len() > 1;
            edges.push((ends, self.given(matrix, is_join)));
        }
        Ok(Chain { links: path(edges, start, end).ok_or(NOT_A_CHAIN)?, distinct_ends })
    }

    /// A symmetric matrix is its own transpose, whichever way round its atom happens to be.
    fn straighten(&self, link: &mut Link) {
        if let Matrix::Given(index) = link.matrix {
            link.transposed &= !is_symmetric(&self.given[index], self.attributes);
        }
    }

    /// A table and its transpose are one matrix, so that the kernel can tell that they are.
    /// Repeated pairs are harmless, but a step would pay for them in every round.
    fn given(&mut self, mut pairs: Query, drops_repeats: bool) -> Link {
        let transposed = pairs.as_projection().is_some_and(|(_, columns)| columns[0] > columns[1]);
        if transposed {
            pairs.output.swap(0, 1);
        }
        let find = |pairs: Query| {
            let plan = pairs.into_plan(self.attributes);
            self.given.iter().position(|known| known.op == plan.op && known.inputs == plan.inputs)
        };
        let (index, transposed) = match (find(pairs.clone()), find(mirrored(&pairs))) {
            (Some(index), _) => (index, transposed),
            (None, Some(index)) => (index, !transposed),
            (None, None) => {
                let plan = pairs.into_plan(self.attributes);
                self.given.push(if drops_repeats { plan.distinct() } else { plan });
                (self.given.len() - 1, transposed)
            }
        };
        Link { matrix: Matrix::Given(index), transposed }
    }
}

/// Groups the atoms and clauses of a query, so that groups share only the variables `joints`, on the path.
fn pieces(query: &Query, joints: &[usize]) -> Vec<Piece> {
    let of_atom = |atom: &Atom| Piece {
        atoms: vec![atom.clone()],
        variables: atom.variables.clone(),
        ..Piece::default()
    };
    let of_clause = |clause: &Clause| {
        let variables = clause.step.reads().into_iter().chain(clause.step.binds()).collect();
        Piece { clauses: vec![clause.clone()], variables, ..Piece::default() }
    };
    let mut pieces: Vec<Piece> =
        query.atoms.iter().map(of_atom).chain(query.clauses.iter().map(of_clause)).collect();
    let share_inner: &dyn Fn(&Piece, &Piece) -> bool = &|a, b| {
        a.variables.iter().any(|variable| !joints.contains(variable) && b.variables.contains(variable))
    };
    let only_filters: &dyn Fn(&Piece, &Piece) -> bool =
        &|a, b| !b.atoms.is_empty() && a.joints(joints).iter().all(|joint| b.variables.contains(joint));
    for belongs_with in [share_inner, only_filters] {
        let find = |pieces: &[Piece]| {
            let mut pairs = (0..pieces.len()).flat_map(|a| (0..pieces.len()).map(move |b| (a, b)));
            pairs.find(|&(a, b)| a != b && belongs_with(&pieces[a], &pieces[b]))
        };
        while let Some((a, b)) = find(&pieces) {
            let Piece { atoms, variables, clauses } = pieces.remove(a.max(b));
            let kept = &mut pieces[a.min(b)];
            kept.atoms.extend(atoms);
            kept.variables.extend(variables);
            kept.clauses.extend(clauses);
            kept.clauses.sort_by_key(|clause| query.clauses.iter().position(|other| other == clause));
        }
    }
    pieces
}

impl Piece {
    /// The joints that it touches, ascending.
    fn joints(&self, joints: &[usize]) -> Vec<usize> {
        sorted_set(joints.iter().copied().filter(|joint| self.variables.contains(joint)))
    }
}

/// The links in order, if they make one path that never forks or returns to a variable.
/// A given link from a variable to itself is a filter on the way.
fn path(mut edges: Vec<([usize; 2], Link)>, start: usize, end: usize) -> Option<Vec<Link>> {
    let (mut links, mut at) = (Vec::new(), start);
    loop {
        let is_filter = |(ends, link): &mut ([usize; 2], Link)| {
            *ends == [at, at] && matches!(link.matrix, Matrix::Given(_))
        };
        links.extend(edges.extract_if(.., is_filter).map(|(_, link)| link));
        match edges.extract_if(.., |(ends, _)| ends.contains(&at)).collect::<Vec<_>>()[..] {
            [] => return (at == end && edges.is_empty() && !links.is_empty()).then_some(links),
            [([a, b], link)] if a != b => {
                links.push(Link { transposed: link.transposed != (b == at), ..link });
                at = if a == at { b } else { a };
            }
            _ => return None,
        }
    }
}
