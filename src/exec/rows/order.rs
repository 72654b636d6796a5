//! Orders a select into stages that each look something up by the variables so far.

use std::sync::Arc;

use super::block::Block;
use crate::attempt::settle;
use crate::error::Result;
use crate::exec::select::Keys;
use crate::exec::vertex::VertexTable;
use crate::exec::{Relation, Shape};
use crate::kernel::{Vertices, relational};
use crate::plan::{Expr, Function, Select, Step};
use crate::storage::Dictionary;

/// What an input of a select reads.
#[derive(Clone)]
pub(super) enum Operand {
    /// One of the values of the block.
    Block(usize),
    Fixed(Relation),
}

pub(super) type Stage = relational::Stage<Lookup>;

/// Each with the variables that are read after it.
pub(super) type Stages = Vec<(Stage, Vec<usize>)>;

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
    fn reads(&self) -> Vec<usize> {
        match self {
            Self::Constants(_) => Vec::new(),
            Self::Filter(expr) | Self::Bind(_, expr) => expr.variables(),
            Self::Gather(_, probe, _) => vec![*probe],
            Self::Expand(lookup, _) | Self::Absent(lookup) => lookup.probes.clone(),
        }
    }
}

/// The atom that a select of a region scans: the widest that reads the block.
pub(super) fn driver(select: &Select, operands: &[Operand]) -> usize {
    let in_block = (0..select.atoms.len()).filter(|&atom| matches!(operands[atom], Operand::Block(_)));
    in_block.max_by_key(|&atom| select.atoms[atom].len()).unwrap_or_default()
}

/// The stages that follow a scan of the atom `driver`, if look-ups are all that the select needs. They come with the
/// select, which may have gained variables. Tables keyed by vertices of `ids` are read as arrays.
pub(super) fn stages(
    select: &Select,
    operands: &[Operand],
    driver: usize,
    ids: &Arc<Dictionary>,
) -> Result<Option<(Select, Stages)>> {
    let mut order = Order::new(select, operands, driver);
    if !order.finish(ids)? {
        return Ok(None);
    }
    let mut live = Vec::from_iter(order.select.output.iter().flat_map(Expr::variables));
    let mut trimmed = Vec::new();
    for mut stage in order.stages.into_iter().rev() {
        live.sort_unstable();
        live.dedup();
        if let Stage::Expand(_, binds) = &mut stage {
            binds.retain(|(_, variable)| live.contains(variable));
        }
        let reads = stage.reads();
        trimmed.insert(0, (stage, live.clone()));
        live.extend(reads);
    }
    Ok(Some((order.select, trimmed)))
}

/// How far an order has got.
struct Order<'a> {
    /// With the steps that are yet to be placed.
    select: Select,
    stages: Vec<Stage>,
    operands: &'a [Operand],
    atoms: Vec<usize>,
    /// The input of each negation that is yet to be placed.
    negated: Vec<usize>,
    bound: Vec<usize>,
}

impl<'a> Order<'a> {
    fn new(select: &Select, operands: &'a [Operand], driver: usize) -> Self {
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
    fn finish(&mut self, ids: &Arc<Dictionary>) -> Result<bool> {
        let repeats = |atom: &Vec<usize>| (1..atom.len()).any(|at| atom[..at].contains(&atom[at]));
        if self.select.atoms.iter().any(repeats) {
            return Ok(false);
        }
        loop {
            self.place_ready_steps();
            if self.name_a_probe() {
                continue;
            }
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
            if let Stage::Expand(..) = stage {
                for (step, ..) in self.computed_keys(atom).into_iter().rev() {
                    self.select.steps.remove(step);
                }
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

    /// If a step equates a known value with one that `atom` alone gives, those two. A graph has its own index.
    fn equation<'s>(&self, step: &'s Step, atom: usize) -> Option<(&'s Expr, &'s Expr)> {
        let (Step::Filter(condition), Operand::Fixed(table)) = (step, &self.operands[atom]) else {
            return None;
        };
        let (Function::Equal, [a, b]) = condition.as_call()? else { return None };
        let is_known = |value: &Expr| value.variables().iter().all(|it| self.bound.contains(it));
        let is_key = |key: &Expr| {
            let is_own = |it: &usize| self.select.atoms[atom].contains(it) && !self.bound.contains(it);
            !is_known(key) && !key.can_fail() && key.variables().iter().all(is_own)
        };
        let sides = [(a, b), (b, a)].into_iter().find(|(value, key)| is_known(value) && is_key(key));
        sides.filter(|_| !matches!(table.shape(), Shape::Graph(_) | Shape::Vertices { .. }))
    }

    /// Gives the known side of one such equation a variable, by which to probe. Tells whether there was one.
    fn name_a_probe(&mut self) -> bool {
        let unnamed = self.select.steps.iter().enumerate().find_map(|(at, step)| {
            let (value, key) = self.atoms.iter().find_map(|&atom| self.equation(step, atom))?;
            value.as_variable().is_none().then(|| (at, value.clone(), key.clone()))
        });
        let Some((at, value, key)) = unnamed else { return false };
        let probe = self.select.new_variable(value.ty());
        let same = Expr::condition(Function::Equal, [self.select.variable(probe), key]);
        self.select.steps.splice(at..=at, [Step::Bind(probe, value), Step::Filter(same)]);
        true
    }

    /// Each step that an index of `atom` can do, with the key in terms of its columns, and the probe.
    fn computed_keys(&self, atom: usize) -> Vec<(usize, Expr, usize)> {
        let column = |variable| self.select.atoms[atom].iter().position(|&own| own == variable);
        let key = |(at, step)| {
            let (probe, key) = self.equation(step, atom)?;
            Some((at, key.renumber(|variable| column(variable).unwrap_or_default()), probe.as_variable()?))
        };
        self.select.steps.iter().enumerate().filter_map(key).collect()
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
        let mut lookup = self.lookup(atom, variables.iter().copied().map(Some));
        let is_new = |variable: &usize| !self.bound.contains(variable);
        // The filters that would be ready afterwards.
        let filters = self.select.steps.iter().filter(|step| step.binds().is_none());
        let mut filters = Vec::from_iter(
            filters.filter(|step| step.reads().iter().all(|it| !is_new(it) || variables.contains(it))),
        );
        let binds = variables.iter().copied().enumerate().filter(|(_, variable)| is_new(variable)).collect();
        let Operand::Fixed(relation) = &self.operands[atom] else {
            return Ok(Some(((3, 0), Stage::Expand(lookup, binds))));
        };
        let rows = relation.len()?;
        let computed_keys = self.computed_keys(atom);
        if lookup.probes.is_empty() && (rows == 1 || computed_keys.is_empty()) {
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
        for (step, key, probe) in computed_keys {
            filters.retain(|&filter| *filter != self.select.steps[step]);
            lookup.keys = lookup.keys.iter().cloned().chain([key]).collect();
            lookup.probes.push(probe);
        }
        let searches = !matches!(relation.shape(), Shape::Graph(_)) && filters.iter().any(is_theta);
        Ok((!closes_a_cycle && !searches)
            .then(|| ((3 + u8::from(can_wait), rows), Stage::Expand(lookup, binds))))
    }
}

/// A table as vertex arrays, if it is held so or has at most one row for each vertex of `ids`.
pub(super) fn arrays(relation: &Relation, ids: &Arc<Dictionary>) -> Result<Option<Vertices>> {
    let ids = if let Shape::Vertices { table, .. } = relation.shape() { &table.ids } else { ids };
    let may_fit = relation.len()? <= ids.len() && !matches!(relation.shape(), Shape::Resident(_));
    let table = may_fit.then(|| settle(VertexTable::of(relation, ids))).transpose()?;
    Ok(table.and_then(Result::ok).filter(|table| table.others.rows == 0).map(|table| table.known))
}
