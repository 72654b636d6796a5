//! Cuts a join in two: the matches of some inputs are found first, and then joined with the rest.

use std::collections::BTreeSet;

use super::sizes::Sizes;
use super::sketch::Sketches;
use super::{Join, Repeats};
use crate::cluster::node::{Destination, Node, Partition};
use crate::error::Result;
use crate::exec::LocalJoin;
use crate::plan::{Expr, Function, Op, Plan, Select, Step};

/// The first join's matches are stored as well as sent.
const COST_OF_A_MATCH: f64 = 2.0;

/// The atoms, and the number of steps, that make up the first of two joins.
pub(super) struct Cut {
    atoms: Vec<usize>,
    steps: usize,
}

impl Cut {
    /// A large atom with an equality of its own, which is likely to leave few rows.
    pub fn after_a_filter(sizes: &Sizes) -> Option<Self> {
        let Join { select, parts } = sizes.join;
        let is_filtered = |&atom: &usize| {
            let is_equality =
                |step: &Step| matches!(step.expr().and_then(Expr::as_call), Some((Function::Equal, _)));
            select.steps.iter().any(|step| is_equality(step) && may_run_early(step, &select.atoms[atom]))
        };
        let mut atoms =
            (0..select.atoms.len()).filter(|&atom| sizes.is_large(atom) && !parts[atom].is_invariant);
        atoms.find(is_filtered).map(|atom| Self { atoms: vec![atom], steps: 0 })
    }

    /// A small atom that changes in a loop, and the smallest that it is linked to. So it moves to each large
    /// table in turn.
    pub fn after_a_change(sizes: &Sizes) -> Option<Self> {
        let is_small_change = |atom: usize| !sizes.join.parts[atom].is_invariant && !sizes.is_large(atom);
        let pairs = links(sizes.join).filter(|&[(first, _), _]| is_small_change(first));
        let pair = pairs.min_by_key(|pair| pair.map(|(atom, _)| sizes.rows[atom]))?;
        Some(Self::of_pair(pair))
    }

    /// The two linked atoms whose matches cost least to pass on, with a guess at the cost of the whole join.
    pub fn cheapest(sizes: &Sizes, sketches: &Sketches) -> Option<(f64, Self)> {
        let (join, nodes) = (sizes.join, sizes.nodes as f64);
        let least_move = |input: usize| {
            let keys = join.keys().into_iter().filter(|key| key.0 == input);
            let shuffles = keys.map(|(_, column, _)| sizes.cost(input, Destination::OwnerOf(column)));
            shuffles.fold(sizes.cost(input, Destination::Everywhere), f64::min)
        };
        let moves: f64 = (0..join.parts.len()).map(least_move).sum();
        let priced = |pair @ [(a, of_a), (b, of_b)]: [(usize, usize); 2]| {
            let (cut, matches) = (Self::of_pair(pair), sketches.of(a, of_a).matches(sketches.of(b, of_b)));
            let width = cut.halves(join.select).0.output.len().max(1) as f64;
            (moves + COST_OF_A_MATCH * matches * width * (nodes - 1.0) / nodes, cut)
        };
        links(join).map(priced).min_by(|a, b| a.0.total_cmp(&b.0))
    }

    /// All that comes before the last large negation, which can then be shuffled with those matches.
    pub fn before_a_negation(sizes: &Sizes) -> Option<Self> {
        let select = sizes.join.select;
        let negations = select.negations().zip(select.atoms.len()..);
        let ((steps, _), _) = negations.filter(|&(_, input)| sizes.is_large(input)).last()?;
        Some(Self { atoms: (0..select.atoms.len()).collect(), steps })
    }

    fn of_pair(pair: [(usize, usize); 2]) -> Self {
        Self { atoms: pair.map(|(atom, _)| atom).into(), steps: 0 }
    }

    /// Whether the first join reads an input.
    fn takes(&self, select: &Select, input: usize) -> bool {
        match input.checked_sub(select.atoms.len()) {
            Some(negation) => select.negations().nth(negation).is_some_and(|(place, _)| place < self.steps),
            None => self.atoms.contains(&input),
        }
    }

    /// The second join's first atom reads the rows of the first.
    fn halves(&self, select: &Select) -> (Select, Select) {
        let atoms = |early: bool| {
            let atoms =
                select.atoms.iter().enumerate().filter(|&(atom, _)| self.takes(select, atom) == early);
            Vec::from_iter(atoms.map(|(_, variables)| variables.clone()))
        };
        let (early_atoms, mut atoms) = (atoms(true), atoms(false));
        let (mut before, mut after) =
            (select.steps[..self.steps].to_vec(), select.steps[self.steps..].to_vec());
        let known =
            Vec::from_iter(early_atoms.concat().into_iter().chain(before.iter().filter_map(Step::binds)));
        before.extend(after.extract_if(.., |step| may_run_early(step, &known)));

        let read = after.iter().flat_map(Step::reads).chain(select.output.iter().flat_map(Expr::variables));
        let carried =
            BTreeSet::from_iter(read.chain(atoms.concat()).filter(|variable| known.contains(variable)));
        let output = carried.iter().map(|&variable| select.variable(variable)).collect();
        atoms.insert(0, carried.into_iter().collect());
        let first = Select { atoms: early_atoms, steps: before, output, ..select.clone() };
        (first, Select { atoms, steps: after, ..select.clone() })
    }
}

/// Each atom and column that is linked with another, both ways round. None if that would be the whole join.
fn links(join: Join) -> impl Iterator<Item = [(usize, usize); 2]> {
    let mut keys = join.keys();
    keys.retain(|&(input, ..)| input < join.select.atoms.len() && join.parts.len() > 2);
    let pairs = keys.clone().into_iter().flat_map(move |a| keys.clone().into_iter().map(move |b| (a, b)));
    pairs.filter(|(a, b)| a.0 != b.0 && a.2 == b.2).map(|(a, b)| [(a.0, a.1), (b.0, b.1)])
}

/// Whether a step is a filter that cannot fail, and reads only some `known` variables.
fn may_run_early(step: &Step, known: &[usize]) -> bool {
    matches!(step, Step::Filter(condition) if !condition.can_fail())
        && step.reads().iter().all(|variable| known.contains(variable))
}

impl Node<'_> {
    pub(super) fn join_in_two(
        &self,
        Join { select, parts }: Join,
        cut: &Cut,
        repeats: Repeats,
        local_join: &mut LocalJoin,
    ) -> Result<()> {
        let half = |early: bool| {
            let inputs = (0..parts.len()).filter(|&input| cut.takes(select, input) == early);
            Vec::from_iter(inputs.map(|input| parts[input].clone()))
        };
        let (first, second) = cut.halves(select);
        let like = Plan::new(Op::Union, Vec::new(), first.output.iter().map(Expr::ty).collect());
        let matches = Partition::new(self.collect(&like, &first, &half(true), repeats)?, false);
        self.run_join(&second, &[vec![matches], half(false)].concat(), repeats, local_join)
    }
}
