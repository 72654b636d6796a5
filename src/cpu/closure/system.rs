//! A closure's rules as equations over products of two matrices. Longer joins get helper relations.

use super::Operands;
use crate::plan::{Chain, Closure, Link, Matrix};

pub(super) struct System {
    /// One for each relation. The first `results` are the closure's own, and the rest are helpers.
    pub equations: Vec<Equation>,
    pub results: usize,
    /// The relations in the order that they step. A transpose comes right after its original, so
    /// that no other step sees the two differ.
    pub order: Vec<usize>,
}

pub(super) enum Equation {
    Union {
        terms: Vec<Term>,
        /// Leaves out the pairs `(a, a)`.
        distinct_ends: bool,
        /// If not, only the latest delta is ever read, and it may repeat earlier ones.
        keeps_pairs: bool,
    },
    /// The transpose of a relation. Both keep all their pairs.
    Transpose(usize),
}

/// The matrix `left`, or its product with `right`.
pub(super) struct Term {
    pub left: Matrix,
    pub right: Option<Matrix>,
    /// If `right` is derived, matrices whose product contains the transpose of `left`. They map the rows of
    /// `right`'s delta to the rows of the term that may grow.
    pub reverse_path: Vec<Matrix>,
}

struct Builder<'a, 'g> {
    operands: &'a mut Operands<'g>,
    system: System,
    transposes: Vec<Option<usize>>,
}

impl System {
    pub(super) fn new(closure: &Closure, operands: &mut Operands) -> Self {
        let results = closure.relations.len();
        let union = |terms| Equation::Union { terms, distinct_ends: false, keeps_pairs: true };
        let equations = (0..results).map(|_| union(Vec::new())).collect();
        let system = Self { equations, results, order: Vec::new() };
        let mut builder = Builder { operands, system, transposes: vec![None; results] };
        for (relation, chains) in closure.relations.iter().enumerate() {
            let terms = chains.iter().map(|chain| builder.term(chain)).collect();
            builder.system.equations[relation] = union(terms);
            builder.system.order.push(relation);
        }
        let Builder { mut system, transposes, .. } = builder;
        let with_transpose =
            |&relation: &usize| [Some(relation), transposes.get(relation).copied().flatten()];
        system.order = system.order.iter().flat_map(with_transpose).flatten().collect();
        system
    }
}

impl Builder<'_, '_> {
    fn term(&mut self, chain: &Chain) -> Term {
        let links = &chain.links;
        let is_derived = |link: &Link| matches!(link.matrix, Matrix::Derived(_));
        // A product is cheap where its right side has the long rows. So given links on the left
        // come last, unless that would multiply two derived relations out in full.
        let start = match links.iter().filter(|link| is_derived(link)).count() {
            1 => links.iter().position(is_derived).unwrap_or(0),
            _ => 0,
        };
        let mut term = Term::of(self.matrix(links[start]));
        for (index, link) in links.iter().enumerate().skip(start + 1) {
            let left = self.name(term, false, is_derived(link));
            let passed = if is_derived(link) { &links[start..index] } else { &[] };
            let reverse_path = passed.iter().rev().map(|&link| self.matrix(link.reversed())).collect();
            term = Term { left, right: Some(self.matrix(*link)), reverse_path };
        }
        for &link in links[..start].iter().rev() {
            let right = Some(self.name(term, false, false));
            term = Term { left: self.matrix(link), right, reverse_path: vec![self.matrix(link.reversed())] };
        }
        if chain.distinct_ends { Term::of(self.name(term, true, false)) } else { term }
    }

    /// A matrix equal to the term: a new helper relation, unless the term is one matrix already.
    fn name(&mut self, term: Term, distinct_ends: bool, keeps_pairs: bool) -> Matrix {
        if term.right.is_none() && !distinct_ends {
            return term.left;
        }
        let System { equations, order, .. } = &mut self.system;
        order.push(equations.len());
        equations.push(Equation::Union { terms: vec![term], distinct_ends, keeps_pairs });
        Matrix::Derived(equations.len() - 1)
    }

    fn matrix(&mut self, link: Link) -> Matrix {
        let equations = &mut self.system.equations;
        match link.matrix {
            Matrix::Given(matrix) => Matrix::Given(self.operands.number(matrix, link.transposed)),
            Matrix::Derived(relation) if link.transposed => {
                Matrix::Derived(*self.transposes[relation].get_or_insert_with(|| {
                    equations.push(Equation::Transpose(relation));
                    equations.len() - 1
                }))
            }
            derived => derived,
        }
    }
}

impl Term {
    fn of(left: Matrix) -> Self {
        Self { left, right: None, reverse_path: Vec::new() }
    }
}
