//! Evaluates the nodes of a plan, on demand.

use std::time::Instant;

use hashbrown::HashMap;

use super::memo::Memo;
use super::source::Source;
use super::stats::Stats;
use super::tasks::in_pieces;
use super::{
    Company, Environment, OperatorStats, Relation, Shape, accumulate, blame, check, coding, cycles, fixpoint,
    growing, one_row, passes, random, reduce, select, sort, specialized, window, with_stack,
};
use crate::error::{Error, Result};
use crate::kernel::{Vertices, eval};
use crate::limits::Limits;
use crate::plan::{Op, Plan, Scope};
use crate::storage::{Batch, Graph};

pub(crate) struct Executor<'a> {
    environment: &'a Environment,
    pub(super) company: Company<'a>,
    limits: Limits,
    memo: Memo,
    /// The current values of the running loops.
    variables: HashMap<Scope, Vec<Relation>>,
    stats: Stats,
}

impl<'a> Executor<'a> {
    pub fn new(roots: &[Plan], environment: &'a Environment, company: Company<'a>) -> Self {
        let (limits, memo) = (environment.limits(), Memo::new(roots));
        Self { environment, company, limits, memo, variables: HashMap::new(), stats: Stats::default() }
    }

    pub fn environment(&self) -> &'a Environment {
        self.environment
    }

    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    /// Whether a node is computed anew for each pass of a loop or fixpoint around it. In a loop of
    /// the caller's, all but the lasting tables are.
    pub fn varies(&self, plan: &Plan) -> bool {
        let lasting = &self.environment.lasting;
        match &plan.op {
            Op::Scan { name, .. } if lasting.contains(name) => false,
            _ if self.variables.is_empty() && !lasting.is_empty() => true,
            _ => !self.memo.free_scopes(plan).is_empty(),
        }
    }

    /// Whether a node reads the variables of a loop or fixpoint around it.
    pub(super) fn reads_scope(&self, plan: &Plan, scope: Scope) -> bool {
        self.memo.free_scopes(plan).contains(&scope)
    }

    /// Whether nothing is lost if `input` is never held, and is computed as `user` consumes it.
    pub fn can_stream(&self, input: &Plan, user: &Plan) -> bool {
        self.memo.can_stream(input, user)
    }

    /// Whether each of `below` has one user, and `plan` is only a result or a loop's next value.
    pub(super) fn only_passes_on(&self, below: &[&Plan], plan: &Plan) -> bool {
        self.memo.only_passes_on(below, plan)
    }

    pub fn record(&mut self, name: String, backend: &'static str, rows: usize, seconds: f64) {
        self.stats.record(name, backend, rows, seconds);
    }

    pub(super) fn record_operator(&mut self, plan: &Plan, operator: &str, rows: usize, start: Instant) {
        let name = plan
            .origin
            .as_ref()
            .map_or_else(|| operator.into(), |origin| [operator, &origin.table].join(" "));
        self.record(name, "cpu", rows, start.elapsed().as_secs_f64());
    }

    pub fn into_stats(self) -> Vec<OperatorStats> {
        self.stats.entries
    }

    pub fn evaluate(&mut self, plan: &Plan) -> Result<Relation> {
        match plan.op {
            Op::Variable { scope, index } => {
                self.variables.get(&scope).and_then(|values| values.get(index)).cloned()
            }
            _ => self.result(plan, 0)?,
        }
        .ok_or_else(|| Error::internal(format!("{:?} has no value", plan.op)))
    }

    /// One of a node's relations. Only a fixpoint or a loop has several.
    fn result(&mut self, plan: &Plan, index: usize) -> Result<Option<Relation>> {
        if let Some(known) = self.memo.get(plan) {
            return Ok(known.get(index).cloned());
        }
        let relations = with_stack(|| self.compute(plan)).map_err(blame(&plan.origin))?;
        let is_new = matches!(plan.op, Op::Select(_) | Op::Union | Op::Reduce(_) | Op::Fixpoint { .. });
        let bytes = relations.iter().filter(|_| is_new).map(Relation::own_bytes);
        let lease = self.limits.lease(bytes.sum()).map_err(blame(&plan.origin))?;
        let result = relations.get(index).cloned();
        self.memo.insert(plan, relations, lease);
        Ok(result)
    }

    fn try_kernels(&mut self, plan: &Plan) -> Result<Option<Relation>> {
        if self.environment.kernels.is_some() { specialized::try_evaluate(self, plan) } else { Ok(None) }
    }

    /// The node's value, unless it is left to the vector operators.
    fn try_special_ways(&mut self, plan: &Plan) -> Result<Option<Relation>> {
        if let Some(peers) = self.company.peers {
            return peers.evaluate(self, plan);
        }
        if let Some(row) = one_row::try_evaluate(self, plan)? {
            return Ok(Some(row));
        }
        let extended = if self.company.is_fragment { None } else { growing::try_extend(self, plan)? };
        extended.map_or_else(|| self.try_kernels(plan), |extended| Ok(Some(extended)))
    }

    fn compute(&mut self, plan: &Plan) -> Result<Vec<Relation>> {
        self.limits.check()?;
        if let Some(relation) = self.try_special_ways(plan)? {
            return Ok(vec![relation]);
        }
        Ok(vec![match &plan.op {
            Op::Scan { name, .. } => {
                let table = self.environment.tables.get(name).cloned();
                table.ok_or_else(|| Error::program(format!("there is no table `{name}`")))?
            }
            Op::Nodes => Relation::vertices(Vertices::all(self.graph()?.ids.clone()), plan.schema.clone()),
            Op::Edges => Relation::edges(self.graph()?, plan.schema.clone())?,
            Op::Select(select) => {
                let (mut select, mut inputs) = (self.bind_select(select)?, self.operands(plan)?);
                self.timed(plan, "select", |limits| {
                    select::narrow(&mut select, &mut inputs, limits)?;
                    select::collect(&select, &inputs, limits)
                })?
            }
            Op::Union => self.union(plan)?,
            Op::Reduce(reduction) => {
                let mut sources = Vec::new();
                self.add_sources(&plan.inputs[0], plan, &mut sources)?;
                self.timed(plan, "reduce", |limits| {
                    reduce::reduce(reduction, &plan.schema, &sources, limits)
                })?
            }
            Op::Check { condition, message } => {
                let (condition, input) = (self.bind(condition)?, self.evaluate(&plan.inputs[0])?);
                let batch = input.batch()?;
                let check = |rows| Ok(check(&condition, message, &batch.slice(rows)));
                in_pieces(batch.rows, eval::BATCH, &self.limits, check)?
                    .into_iter()
                    .collect::<Result<()>>()?;
                input
            }
            Op::Top { order, limit } => {
                self.of_rows(plan, "top", |rows, limits| sort::top(&rows, order, *limit, limits))?
            }
            Op::Window(frame) => {
                self.of_rows(plan, "window", |rows, limits| window::run(frame, &rows, limits))?
            }
            Op::Accumulate(machine) => {
                self.of_rows(plan, "accumulate", |rows, limits| accumulate::run(machine, &rows, limits))?
            }
            Op::Random(chance) => {
                self.of_rows(plan, "random", |rows, limits| random::run(&chance.draw, rows, limits))?
            }
            Op::Cycles => {
                let edges = self.evaluate(&plan.inputs[0])?;
                self.timed(plan, "cycles", |limits| cycles::run(&edges, limits))?
            }
            Op::Fixpoint { scope, reductions } => return fixpoint::evaluate(self, plan, *scope, reductions),
            Op::Loop { scope } => return self.repeat(plan, *scope),
            Op::Variable { .. } => self.evaluate(plan)?,
            Op::Output(index) => return Ok(self.result(&plan.inputs[0], *index)?.into_iter().collect()),
            Op::ReadPass => passes::read(
                &self.evaluate(&plan.inputs[0])?,
                &self.evaluate(&plan.inputs[1])?,
                &self.limits,
            )?,
            Op::WritePass => {
                let inputs = self.evaluate_all(&plan.inputs)?;
                passes::write(&inputs[0], &inputs[1], inputs[2].clone(), &self.limits)?
            }
            Op::Kernel(_) => self.evaluate(&plan.inputs[0])?,
        }])
    }

    fn evaluate_all(&mut self, plans: &[Plan]) -> Result<Vec<Relation>> {
        plans.iter().map(|plan| self.evaluate(plan)).collect()
    }

    fn operands(&mut self, select: &Plan) -> Result<Vec<Relation>> {
        select.inputs.iter().map(|input| self.operand(input, select)).collect()
    }

    pub(super) fn operand(&mut self, input: &Plan, select: &Plan) -> Result<Relation> {
        let relation = self.evaluate(input)?;
        let is_read_again = self.varies(select) && !self.varies(input) && self.company.peers.is_none();
        if is_read_again { coding::with_coded_texts(relation) } else { Ok(relation) }
    }

    fn graph(&self) -> Result<&'a Graph> {
        self.environment
            .graph
            .as_ref()
            .ok_or_else(|| Error::program("the program reads a graph, and none was given"))
    }

    /// Runs an operator that gives one relation, and records it.
    pub(super) fn timed(
        &mut self,
        plan: &Plan,
        operator: &str,
        run: impl FnOnce(&Limits) -> Result<Batch>,
    ) -> Result<Relation> {
        Ok(self.timed_all(plan, operator, |limits| Ok(vec![run(limits)?.into()]))?.remove(0))
    }

    pub(super) fn timed_all(
        &mut self,
        plan: &Plan,
        operator: &str,
        run: impl FnOnce(&Limits) -> Result<Vec<Relation>>,
    ) -> Result<Vec<Relation>> {
        let start = Instant::now();
        let relations = run(&self.limits)?;
        self.record_operator(plan, operator, relations.iter().map(Relation::len).sum::<Result<_>>()?, start);
        Ok(relations)
    }

    /// Runs an operator on all rows of the node's first input.
    fn of_rows(
        &mut self,
        plan: &Plan,
        operator: &str,
        run: impl FnOnce(Batch, &Limits) -> Result<Batch>,
    ) -> Result<Relation> {
        let rows = self.evaluate(&plan.inputs[0])?.batch()?;
        self.timed(plan, operator, |limits| run(rows, limits))
    }

    fn union(&mut self, plan: &Plan) -> Result<Relation> {
        let mut parts = self.evaluate_all(&plan.inputs)?;
        parts.retain(|part| !matches!(part.shape(), Shape::Rows(batch) if batch.rows == 0));
        if let [only] = &parts[..] {
            return Ok(only.clone());
        }
        let sources = parts.iter().map(|part| part.batch().map(Source::Rows)).collect::<Result<Vec<_>>>()?;
        Ok(Source::collect_all(&sources, &plan.schema, &self.limits)?.into())
    }

    /// Adds the rows of `plan`, leaving the joins that only `user` reads to run as it does.
    pub(super) fn add_sources(&mut self, plan: &Plan, user: &Plan, sources: &mut Vec<Source>) -> Result<()> {
        let streams = self.can_stream(plan, user);
        match &plan.op {
            Op::Union if streams => {
                return plan
                    .inputs
                    .iter()
                    .try_for_each(|part| with_stack(|| self.add_sources(part, user, sources)));
            }
            Op::Select(select) if streams => {
                sources.push(match self.try_kernels(plan).map_err(blame(&plan.origin))? {
                    Some(relation) => Source::Rows(relation.batch()?),
                    None => {
                        let (mut select, mut inputs) = (self.bind_select(select)?, self.operands(plan)?);
                        select::narrow(&mut select, &mut inputs, &self.limits)
                            .map_err(blame(&plan.origin))?;
                        Source::Query { select, inputs, origin: plan.origin.clone() }
                    }
                });
            }
            _ => sources.push(Source::Rows(self.evaluate(plan)?.batch()?)),
        }
        Ok(())
    }

    fn repeat(&mut self, plan: &Plan, scope: Scope) -> Result<Vec<Relation>> {
        let (first, next) = plan.inputs.split_at(plan.inputs.len() / 2);
        let mut values = self.evaluate_all(first)?;
        let peers = self.company.peers;
        let total = |rows| peers.map_or(Ok(rows), |peers| peers.total(rows));
        while total(values.first().map_or(Ok(0), Relation::len)?)? > 0 {
            self.limits.check()?;
            self.variables.insert(scope, values);
            let outcome = self.evaluate_all(next);
            self.memo.end_pass(scope);
            self.variables.remove(&scope);
            values = outcome?;
        }
        let settled = |value: Relation| match value.shape() {
            Shape::Growing(_) => value.batch().map(Relation::from),
            _ => Ok(value),
        };
        values.into_iter().map(settled).collect()
    }
}
