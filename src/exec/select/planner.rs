//! Choosing the order of a query's atoms and steps.
//!
//! Each likely first atom is tried. From there the atom that adds the fewest rows comes next,
//! and every step that cannot fail runs as soon as it can.

use hashbrown::HashSet;

use super::Input;
use super::access::{Access, Candidate};
use super::estimate::{self, FEW_ROWS};
use super::index::Keys;
use super::query::Query;
use super::stage::{Action, Binding, Join, Liveness, Lookup, Pipeline, Stage};
use crate::error::Result;
use crate::limits::Limits;
use crate::plan::{Expr, Select, Step};
use crate::storage::sorted_set;

/// Only the smallest atoms are tried first, so that a long body is still planned quickly.
const MOST_STARTS: usize = 8;
/// The orders of a [`Action::Choose`] take space that is quadratic in their number.
const MOST_CANDIDATES: usize = 8;
/// The share of rows that a filter is taken to keep.
const SELECTIVITY: f64 = 0.5;

impl Pipeline {
    /// With `as_set`, the pipeline may leave out repeats of a row.
    pub(in crate::exec) fn plan(
        select: &Select,
        inputs: &[Input],
        as_set: bool,
        limits: &Limits,
    ) -> Result<Self> {
        let query = Query::new(select);
        let sizes = inputs[..query.atoms.len()].iter().map(|&input| estimate::rows(input));
        let sizes = sizes.collect::<Result<Vec<f64>>>()?;
        let mut best = Planner::new(&query, inputs, limits).finish(sizes.first().map(|_| 0))?;
        if sizes.iter().any(|&rows| rows > FEW_ROWS as f64) {
            let mut atoms: Vec<usize> = (1..sizes.len()).collect();
            atoms.sort_by(|&a, &b| sizes[a].total_cmp(&sizes[b]));
            let mut wanted: HashSet<_> = best.lookups().collect();
            // Starting with no scan lets a constant be looked up in an index.
            for start in atoms.into_iter().take(MOST_STARTS).map(Some).chain([None]) {
                let other = Planner::new(&query, inputs, limits).finish(start)?;
                wanted.extend(other.lookups());
                best = if other.cost < best.cost { other } else { best };
            }
            for (input, keys) in wanted.into_iter().filter(|(_, keys)| !keys.is_empty()) {
                inputs[input]
                    .runs
                    .iter()
                    .try_for_each(|run| estimate::request_index(run, &keys).map(drop))?;
            }
        }
        Ok(Self::new(select, &query, best, inputs, as_set))
    }

    /// A pipeline that scans the atom `first`.
    /// An input with no run stands for one whose size is not known yet.
    pub(in crate::exec) fn plan_from(
        first: usize,
        select: &Select,
        inputs: &[Input],
        as_set: bool,
        limits: &Limits,
    ) -> Result<Self> {
        let query = Query::new(select);
        let order = Planner::new(&query, inputs, limits).finish(Some(first))?;
        Ok(Self::new(select, &query, order, inputs, as_set))
    }

    fn new(select: &Select, query: &Query, order: Order, inputs: &[Input], as_set: bool) -> Self {
        let Order { mut stages, cost, rows } = order;
        let output = sorted_set(select.output.iter().flat_map(Expr::variables));
        Liveness { inputs, output: output.clone(), as_set }.trim(&mut stages, output);
        Self { variables: query.variables, stages, output: select.output.clone(), cost, rows }
    }
}

struct Order {
    stages: Vec<Stage>,
    cost: f64,
    rows: f64,
}

impl Order {
    fn lookups(&self) -> impl Iterator<Item = (usize, Keys)> {
        self.stages.iter().filter_map(Stage::lookup).map(|lookup| (lookup.input, lookup.keys.clone()))
    }
}

/// How far an order has got.
#[derive(Clone)]
struct Planner<'a> {
    query: &'a Query,
    inputs: &'a [Input<'a>],
    limits: &'a Limits,
    bound: Vec<bool>,
    atoms: Vec<usize>,
    /// Those not placed yet, in their written order.
    steps: Vec<usize>,
    /// Whether a join key that can fail may be computed before the filters written ahead of it.
    may_run_ahead: bool,
    rows: f64,
    cost: f64,
}

/// An equality between something of one atom and something that can be computed before it.
struct ComputedKey<'a> {
    step: usize,
    /// Of the relation's columns.
    key: Expr,
    variable: usize,
    value: &'a Expr,
    /// The steps that `value` waits for.
    needs: Vec<usize>,
}

impl<'a> Planner<'a> {
    fn new(query: &'a Query, inputs: &'a [Input<'a>], limits: &'a Limits) -> Self {
        Self {
            query,
            inputs,
            limits,
            bound: vec![false; query.variables],
            atoms: (0..query.atoms.len()).collect(),
            steps: (0..query.steps.len()).collect(),
            may_run_ahead: true,
            rows: 1.0,
            cost: 0.0,
        }
    }

    fn finish(mut self, scanned: Option<usize>) -> Result<Order> {
        let mut stages = Vec::new();
        if let Some(atom) = scanned {
            self.place_ready_steps(&mut stages);
            stages.push(self.join(atom, &[])?);
        }
        self.place_ready_steps(&mut stages);
        while let Some(atom) = self.cheapest_atom()? {
            let computed = self.computed_keys(atom);
            for key in &computed {
                self.place_key(key, &mut stages)?;
            }
            let candidates = if computed.is_empty() { self.candidates(atom) } else { Vec::new() };
            stages.push(if candidates.len() > 1 {
                self.choose(&candidates)?
            } else {
                self.join(atom, &computed)?
            });
            self.place_ready_steps(&mut stages);
        }
        while let Some(&step) = self.steps.first() {
            stages.push(self.place(step, None));
        }
        Ok(Order { stages, cost: self.cost, rows: self.rows })
    }

    fn place_ready_steps(&mut self, stages: &mut Vec<Stage>) {
        for step in self.steps.clone() {
            let clause = &self.query.steps[step];
            let waits = clause.can_fail || matches!(clause.step, Step::Unnest(..));
            if !waits && clause.reads.iter().all(|&variable| self.bound[variable]) {
                stages.push(self.place(step, None));
            }
        }
    }

    fn place(&mut self, step: usize, on_failure: Option<Vec<Stage>>) -> Stage {
        self.steps.retain(|&other| other != step);
        let clause = &self.query.steps[step];
        match clause.step.binds() {
            Some(variable) => self.bound[variable] = true,
            None => self.rows *= SELECTIVITY,
        }
        let binding = |&variable, value: &Expr| Binding { variable, value: value.clone(), on_failure };
        Stage::from(match &clause.step {
            Step::Filter(condition) => Action::Filter(condition.clone()),
            Step::Bind(variable, value) => Action::Bind(binding(variable, value)),
            Step::Unnest(variable, list) => Action::Unnest(binding(variable, list)),
            Step::Absent(terms) => {
                let given = terms.iter().enumerate().filter_map(|(column, term)| Some((column, (*term)?)));
                let keys = given.map(|(column, variable)| (self.query.column(column, variable), variable));
                Action::Exists { lookup: lookup(clause.input, keys.collect()), wanted: false }
            }
        })
    }

    fn place_key(&mut self, key: &ComputedKey, stages: &mut Vec<Stage>) -> Result<()> {
        for &step in &key.needs {
            if self.steps.contains(&step) {
                let on_failure = self.fallback(self.query.steps[step].can_fail)?;
                stages.push(self.place(step, on_failure));
            }
        }
        let on_failure = self.fallback(key.value.can_fail())?;
        stages.push(
            Action::Bind(Binding { variable: key.variable, value: key.value.clone(), on_failure }).into(),
        );
        self.bound[key.variable] = true;
        // A key in a variable of its own binds nothing of the atom's, so a fallback still needs the filter.
        if key.key.as_variable().is_some() {
            self.steps.retain(|&step| step != key.step);
        }
        Ok(())
    }

    fn fallback(&self, is_needed: bool) -> Result<Option<Vec<Stage>>> {
        let strict = || Self { may_run_ahead: false, ..self.clone() }.finish(None).map(|order| order.stages);
        is_needed.then(strict).transpose()
    }

    fn cheapest_atom(&self) -> Result<Option<usize>> {
        if self.atoms.len() <= 1 {
            return Ok(self.atoms.first().copied());
        }
        let mut best = (f64::INFINITY, self.atoms[0]);
        for &atom in &self.atoms {
            let keys = self.lookup(atom, &self.computed_keys(atom)).keys;
            let fan_out = self.access(atom, &keys)?.fan_out;
            best = if fan_out < best.0 { (fan_out, atom) } else { best };
        }
        Ok(Some(best.1))
    }

    fn computed_keys(&self, atom: usize) -> Vec<ComputedKey<'a>> {
        let variables = &self.query.atoms[atom];
        let column = |variable| variables.iter().position(|&other| other == variable);
        let is_linked = variables.iter().any(|&variable| self.bound[variable]);
        let mut keys: Vec<ComputedKey> = Vec::new();
        for &step in &self.steps {
            for (own, value) in self.query.steps[step].equated() {
                let reads = own.variables();
                let is_own = |&variable: &usize| column(variable).is_some() && !self.bound[variable];
                let variable = own.as_variable().unwrap_or(self.query.key_variable(step));
                if reads.is_empty() || !reads.iter().all(is_own) || own.can_fail() {
                    continue;
                }
                if let Some(needs) = self.prerequisites(value, is_linked)
                    && keys.iter().all(|key| key.variable != variable)
                {
                    let key = own.renumber(|variable| column(variable).unwrap_or_default());
                    keys.push(ComputedKey { step, key, variable, value, needs });
                }
            }
        }
        keys
    }

    /// The steps that would let `value` be computed now, in order, if there are such.
    /// An atom that is linked already is not worth multiplying the rows for.
    fn prerequisites(&self, value: &Expr, is_linked: bool) -> Option<Vec<usize>> {
        let (mut needs, mut wanted, mut can_fail) = (Vec::new(), value.variables(), value.can_fail());
        while let Some(variable) = wanted.pop() {
            if self.bound[variable] {
                continue;
            }
            let step = self.query.binders[variable]?;
            let clause = &self.query.steps[step];
            let waits_for_atoms = match &clause.step {
                Step::Unnest(..) => is_linked,
                step => step.expr().is_some_and(Expr::is_draw),
            };
            if waits_for_atoms {
                return None;
            } else if !needs.contains(&step) {
                needs.push(step);
                wanted.extend(&clause.reads);
                can_fail |= clause.can_fail;
            }
        }
        needs.sort_unstable();
        (self.may_run_ahead || !can_fail).then_some(needs)
    }

    fn lookup(&self, atom: usize, computed: &[ComputedKey]) -> Lookup {
        let columns = self.query.atoms[atom].iter().copied().enumerate();
        let shared = columns.filter(|&(_, variable)| self.bound[variable]);
        let mut keys: Vec<_> =
            shared.map(|(column, variable)| (self.query.column(column, variable), variable)).collect();
        for ComputedKey { key, variable, .. } in computed {
            if keys.iter().all(|(_, other)| other != variable) {
                keys.push((key.clone(), *variable));
            }
        }
        lookup(atom, keys)
    }

    fn access(&self, atom: usize, keys: &Keys) -> Result<Access> {
        let Self { query, rows: probes, bound: known, steps, .. } = self;
        Candidate { query, atom, input: self.inputs[atom], keys, probes: *probes, known, steps }
            .cheapest(self.limits)
    }

    fn join(&mut self, atom: usize, computed: &[ComputedKey]) -> Result<Stage> {
        let lookup = self.lookup(atom, computed);
        let Access { bounds, fan_out, cost } = self.access(atom, &lookup.keys)?;
        let mut binds = Vec::new();
        for (column, &variable) in self.query.atoms[atom].iter().enumerate() {
            if !std::mem::replace(&mut self.bound[variable], true) {
                binds.push((column, variable));
            }
        }
        self.atoms.retain(|&other| other != atom);
        self.rows *= fan_out;
        self.cost += cost;
        Ok(Action::Join(Join { lookup, bounds, binds }).into())
    }

    /// The linked atoms that could each supply a variable which `atom` would, `atom` among them.
    fn candidates(&self, atom: usize) -> Vec<usize> {
        let variables = |atom: usize| self.query.atoms[atom].iter().copied();
        let suppliers = |wanted: usize| {
            let supplies = |&other: &usize| {
                variables(other).any(|variable| variable == wanted)
                    && variables(other).any(|own| self.bound[own])
            };
            self.atoms.iter().copied().filter(supplies).take(MOST_CANDIDATES).collect::<Vec<_>>()
        };
        let unbound = variables(atom).filter(|&variable| !self.bound[variable]);
        unbound
            .map(suppliers)
            .filter(|candidates| candidates.contains(&atom))
            .max_by_key(Vec::len)
            .unwrap_or_default()
    }

    fn choose(&mut self, candidates: &[usize]) -> Result<Stage> {
        let (before, mut orders) = (self.clone(), Vec::new());
        self.cost = f64::INFINITY;
        for first in 0..candidates.len() {
            let mut planner = before.clone();
            let order =
                candidates[first..].iter().chain(&candidates[..first]).map(|&atom| planner.join(atom, &[]));
            orders.push(order.collect::<Result<_>>()?);
            if planner.cost <= self.cost {
                *self = planner;
            }
        }
        Ok(Action::Choose(orders).into())
    }
}

fn lookup(input: usize, keys: Vec<(Expr, usize)>) -> Lookup {
    let (keys, probes): (Vec<Expr>, _) = keys.into_iter().unzip();
    Lookup { input, keys: keys.into(), probes }
}
