//! Orders a select into stages that each look something up by the variables so far.

use std::sync::Arc;

use super::block::Block;
use crate::attempt::settle;
use crate::error::Result;
use crate::exec::select::Keys;
use crate::exec::vertex::VertexTable;
use crate::exec::{Relation, Shape};
use crate::kernel::Vertices;
use crate::plan::{Expr, Function, Select, Step};
use crate::storage::{Column, Dictionary};

/// What an input of a select reads.
#[derive(Clone)]
pub(super) enum Operand {
    /// One of the values of the block.
    Block(usize),
    Fixed(Relation),
}

pub(super) enum Stage {
    /// The only row of a table.
    Constants(Vec<(usize, Column)>),
    Filter(Expr),
    Bind(usize, Expr),
    /// A look-up in vertex arrays by a variable, and the variable of each array.
    Gather(Vertices, usize, Vec<usize>),
    /// Extends a row by each match, with a variable for some of the columns.
    Expand(Lookup, Vec<(usize, usize)>),
    Absent(Lookup),
}

/// The rows of an input whose `keys` equal the variables `probes`.
pub(super) struct Lookup {
    pub input: usize,
    pub keys: Keys,
    pub probes: Vec<usize>,
}

impl Operand {
    pub fn relation(&self, block: &Block) -> Result<Relation> {
        match self {
            Self::Block(value) => block.rows(*value).map(Relation::from),
            Self::Fixed(relation) => Ok(relation.clone()),
        }
    }
}

impl Stage {
    pub fn reads(&self) -> Vec<usize> {
        match self {
            Self::Constants(_) => Vec::new(),
            Self::Filter(expr) | Self::Bind(_, expr) => expr.variables(),
            Self::Gather(_, probe, _) => vec![*probe],
            Self::Expand(lookup, _) | Self::Absent(lookup) => lookup.probes.clone(),
        }
    }
}

/// How far an order has got.
pub(super) struct Order<'a> {
    /// With the steps that are yet to be placed.
    pub select: Select,
    pub stages: Vec<Stage>,
    operands: &'a [Operand],
    atoms: Vec<usize>,
    /// The input of each negation that is yet to be placed.
    negated: Vec<usize>,
    bound: Vec<usize>,
}

impl<'a> Order<'a> {
    pub fn new(select: &Select, operands: &'a [Operand], driver: usize) -> Self {
        Self {
            select: select.clone(),
            stages: Vec::new(),
            operands,
            atoms: (0..select.atoms.len()).filter(|&atom| atom != driver).collect(),
            negated: (select.atoms.len()..operands.len()).collect(),
            bound: select.atoms[driver].clone(),
        }
    }

    /// Tells whether look-ups are all that the select needs.
    pub fn finish(&mut self, ids: &Arc<Dictionary>) -> Result<bool> {
        let repeats = |atom: &Vec<usize>| (1..atom.len()).any(|at| atom[..at].contains(&atom[at]));
        if self.select.atoms.iter().any(repeats) {
            return Ok(false);
        }
        loop {
            self.place_ready_steps();
            let mut candidates = Vec::new();
            for &atom in &self.atoms {
                candidates.extend(self.stage_for(atom, ids)?.map(|(cost, stage)| (cost, atom, stage)));
            }
            let Some((_, atom, mut stage)) = candidates.into_iter().min_by_key(|(cost, ..)| *cost) else {
                return Ok(self.atoms.is_empty() && self.select.steps.is_empty());
            };
            // An array is compared with a variable that is bound already.
            if let Stage::Gather(_, _, variables) = &mut stage {
                for variable in variables.iter_mut().filter(|variable| self.bound.contains(variable)) {
                    let known = self.select.variable(*variable);
                    *variable = self.select.new_variable(known.ty());
                    let same = Expr::condition(Function::Equal, [known, self.select.variable(*variable)]);
                    self.select.steps.insert(0, Step::Filter(same));
                }
                self.bound.extend(&*variables);
            }
            self.atoms.retain(|&other| other != atom);
            self.bound.extend(&self.select.atoms[atom]);
            self.stages.push(stage);
        }
    }

    /// Steps that can fail keep their order, so that none hides the failure of an earlier one.
    fn place_ready_steps(&mut self) {
        let (mut negation, mut must_wait) = (0, false);
        for step in std::mem::take(&mut self.select.steps) {
            let can_fail = step.expr().is_some_and(Expr::can_fail);
            let is_ready =
                !(can_fail && must_wait) && step.reads().iter().all(|read| self.bound.contains(read));
            let stage = match &step {
                Step::Filter(condition) if is_ready => Stage::Filter(condition.clone()),
                Step::Bind(variable, value) if is_ready => Stage::Bind(*variable, value.clone()),
                Step::Absent(terms) if is_ready => {
                    let input = self.negated.remove(negation);
                    Stage::Absent(self.lookup(input, terms.iter().copied()))
                }
                _ => {
                    negation += usize::from(matches!(step, Step::Absent(_)));
                    must_wait |= can_fail;
                    self.select.steps.push(step);
                    continue;
                }
            };
            self.bound.extend(step.binds());
            self.stages.push(stage);
        }
    }

    fn lookup(&self, input: usize, terms: impl Iterator<Item = Option<usize>>) -> Lookup {
        let known = terms
            .enumerate()
            .filter_map(|(column, term)| Some((column, term.filter(|it| self.bound.contains(it))?)));
        let (keys, probes): (Vec<_>, _) = known
            .map(|(column, probe)| (Expr::Variable(column, self.select.variables[probe].clone()), probe))
            .unzip();
        Lookup { input, keys: keys.into(), probes }
    }

    /// The stage that would join an atom next, after a cost by which the least goes first.
    fn stage_for(&self, atom: usize, ids: &Arc<Dictionary>) -> Result<Option<((u8, usize), Stage)>> {
        let variables = &self.select.atoms[atom];
        let lookup = self.lookup(atom, variables.iter().copied().map(Some));
        let is_new = |variable: &usize| !self.bound.contains(variable);
        // The filters that would be ready afterwards.
        let filters = self.select.steps.iter().filter(|step| step.binds().is_none());
        let filters = Vec::from_iter(
            filters.filter(|step| step.reads().iter().all(|it| !is_new(it) || variables.contains(it))),
        );
        let binds = variables.iter().copied().enumerate().filter(|(_, variable)| is_new(variable)).collect();
        let Operand::Fixed(relation) = &self.operands[atom] else {
            return Ok(Some(((3, 0), Stage::Expand(lookup, binds))));
        };
        let rows = relation.len()?;
        if lookup.probes.is_empty() {
            let constants = || Ok(variables.iter().copied().zip(relation.batch()?.columns).collect());
            return (rows == 1)
                .then(|| constants().map(|values| ((0, 0), Stage::Constants(values))))
                .transpose();
        }
        if !is_new(&variables[0])
            && let Some(table) = arrays(relation, ids)?
        {
            let drops_rows = !filters.is_empty() || lookup.probes.len() > 1;
            let stage = Stage::Gather(table, variables[0], variables[1..].to_vec());
            return Ok(Some(((2 - u8::from(drops_rows), rows), stage)));
        }
        // A pipeline does better with a cycle, and searches for the rows that meet an inequality.
        let closes_a_cycle =
            lookup.probes.len() > 1 && self.stages.iter().any(|it| matches!(it, Stage::Expand(..)));
        let is_theta = |step: &&Step| {
            let is_bound = step
                .expr()
                .and_then(Expr::as_call)
                .is_some_and(|(function, _)| *function != Function::NotEqual);
            is_bound && !step.reads().iter().all(|read| variables.contains(read))
        };
        // A table with a row for each vertex is better read by its key, if another atom can give that.
        let gives_key = |&other: &usize| {
            let others = &self.select.atoms[other];
            other != atom && others.contains(&variables[0]) && !others.iter().all(is_new)
        };
        let can_wait = self.atoms.iter().any(gives_key) && arrays(relation, ids)?.is_some();
        let searches = !matches!(relation.shape(), Shape::Graph(_)) && filters.iter().any(is_theta);
        Ok((!closes_a_cycle && !searches)
            .then(|| ((3 + u8::from(can_wait), rows), Stage::Expand(lookup, binds))))
    }
}

/// A table as vertex arrays, if it is held so or has at most one row for each vertex of `ids`.
pub(super) fn arrays(relation: &Relation, ids: &Arc<Dictionary>) -> Result<Option<Vertices>> {
    let ids = if let Shape::Vertices { table, .. } = relation.shape() { &table.ids } else { ids };
    let table = (relation.len()? <= ids.len()).then(|| settle(VertexTable::of(relation, ids))).transpose()?;
    let table = table.and_then(Result::ok).filter(|table| table.others.rows == 0).map(|table| table.known);
    table.iter().try_for_each(Vertices::fetch)?;
    Ok(table)
}
