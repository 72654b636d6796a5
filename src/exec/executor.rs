//! Evaluates the nodes of a plan on demand, each with the operator that the physical plan chose.

use std::any::Any;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hashbrown::{HashMap, HashSet};

use super::checkpoints::{Checkpoints, Resumption};
use super::distributed::{Distributed, SharedOut};
use super::lanes::KeptMatches;
use super::memo::{Memo, new_bytes};
use super::rows::Report;
use super::select::Prepared;
use super::source::Source;
use super::{
    Context, Destination, Environment, Event, Peers, Profile, Record, Recovery, Relation, Shape, Traffic,
    accumulate, append, check, cycles, fixpoint, kernels, lanes, loops, origins, passes, random, reduce,
    remove, rows, scalars, select, single_row, sort, vertex, window,
};
use crate::attempt::{Attempt, OrDecline, settle};
use crate::error::{Error, Result};
use crate::kernel::{Ran, Vertices};
use crate::limits::{Limits, with_stack};
use crate::optimize::Site;
use crate::plan::{Member, Op, Operator, PhysicalPlan, Plan, Reduction, Scope, Select, blame};
use crate::storage::{Batch, Dictionary};

/// What a run gives, and how it came by it.
#[derive(Default)]
pub(crate) struct Outcome {
    pub relations: Vec<Relation>,
    pub profile: Profile,
    pub traffic: Traffic,
    pub recovery: Recovery,
}

/// The value of each of `roots`.
pub(crate) fn execute(roots: &[Plan], environment: &Environment) -> Result<Outcome> {
    execute_at(Site::OneMachine, roots, environment, None)
}

/// The same at any site. With a `cluster`, it gives this worker's partition of each.
pub(crate) fn execute_at(
    site: Site,
    roots: &[Plan],
    environment: &Environment,
    cluster: Option<&dyn Distributed>,
) -> Result<Outcome> {
    resume_at(site, roots, environment, cluster, None)
}

/// The same from the latest of any `checkpoints`, to which its loops add.
pub(crate) fn resume_at(
    site: Site,
    roots: &[Plan],
    environment: &Environment,
    cluster: Option<&dyn Distributed>,
    checkpoints: Option<&dyn Checkpoints>,
) -> Result<Outcome> {
    let (physical, limits) = (&environment.physical_plan(roots, site), &environment.limits());
    let (mut memo, (variables, states, profile, nested)) = (Memo::new(physical), Default::default());
    let resumption = checkpoints.map(|it| Resumption::start(it, physical, &mut memo, limits)).transpose()?;
    let mut executor = Executor {
        matches: KeptMatches::default(),
        declined: HashSet::new(),
        environment,
        limits,
        physical,
        cluster,
        memo,
        resumption,
        variables,
        states,
        profile,
        nested,
    };
    let relations = executor.evaluate_all(roots)?;
    Ok(Outcome { relations, profile: executor.profile, ..Outcome::default() })
}

struct Executor<'a> {
    environment: &'a Environment,
    limits: &'a Limits,
    physical: &'a PhysicalPlan,
    cluster: Option<&'a dyn Distributed>,
    memo: Memo<'a>,
    resumption: Option<Resumption<'a>>,
    /// The current values of the running loops.
    variables: HashMap<Scope, Vec<Relation>>,
    states: HashMap<Plan, Option<Box<dyn Any>>>,
    matches: KeptMatches,
    /// The producers of the regions that have declined in this pass.
    declined: HashSet<Plan>,
    profile: Profile,
    /// The time that the running operator has spent on its inputs.
    nested: Duration,
}

/// An operator's relations, of which only a fixpoint or a loop has several, and how it made them.
type Made = (Vec<Relation>, Event);

/// The inputs of a reduction. They are prepared once, for its operator and that one's fallbacks.
type Pipelined = Option<Vec<Source>>;

impl<'a> Context<'a> for Executor<'a> {
    fn environment(&self) -> &'a Environment {
        self.environment
    }

    fn limits(&self) -> &'a Limits {
        self.limits
    }

    fn physical(&self) -> &'a PhysicalPlan {
        self.physical
    }

    fn peers(&self) -> Option<&'a dyn Peers> {
        self.cluster.map(|cluster| cluster as _)
    }

    fn evaluate_at(&mut self, plan: &Plan, to: Destination) -> Result<Relation> {
        let rows = match plan.op {
            Op::Variable { scope, index } => {
                self.variables.get(&scope).and_then(|values| values.get(index)).cloned()
            }
            _ => self.result(plan, 0)?,
        }
        .ok_or_else(|| Error::internal(format!("{:?} has no value", plan.op)))?;
        match self.cluster {
            Some(cluster) => cluster.relocate(&rows, cluster.place_of(plan, 0), to),
            None => Ok(rows),
        }
    }

    fn evaluate_over(&mut self, plan: &Plan, ids: &Arc<Dictionary>) -> Result<Relation> {
        let node = &self.physical[plan];
        let operator =
            [Operator::VertexMap, Operator::VertexMerge].into_iter().find(|&it| node.choice.has(it));
        if let Some(operator) = operator.filter(|_| node.varies && node.region.is_none())
            && self.memo.get(plan).is_none()
            && let Some(relations) = self.attempt(plan, operator, Some(ids), &mut None)?
        {
            self.memo.insert(plan, relations, self.limits.empty_lease());
        }
        self.evaluate(plan)
    }

    fn begin_loop(&mut self, plan: &Plan) -> Result<Vec<Relation>> {
        let restored = self.resumption.as_mut().and_then(|resumption| resumption.begin_loop(plan));
        restored.map_or_else(|| self.evaluate_variables(plan, &plan.inputs[..plan.inputs.len() / 2]), Ok)
    }

    fn evaluate_pass(&mut self, plan: &Plan, scope: Scope, values: Vec<Relation>) -> Result<Vec<Relation>> {
        self.variables.insert(scope, values);
        let begun = self.resumption.as_mut().map_or(Ok(()), |it| it.begin_pass(&self.variables, &self.memo));
        let outcome =
            begun.and_then(|()| self.evaluate_variables(plan, &plan.inputs[plan.inputs.len() / 2..]));
        self.memo.end_pass(scope);
        self.resumption.iter_mut().for_each(|resumption| resumption.end_pass(scope, &mut self.memo));
        self.declined.retain(|producer| !self.physical[producer].scopes.contains(&scope));
        self.variables.remove(&scope);
        outcome
    }

    fn state(&mut self, plan: &Plan) -> &mut Option<Box<dyn Any>> {
        self.states.entry_ref(plan).or_default()
    }

    fn sources(&mut self, plan: &Plan, user: &Plan) -> Result<Vec<Source>> {
        match &plan.op {
            Op::Union if self.can_pipeline(plan, user) && !self.may_run_in_region(plan) => {
                let parts = plan.inputs.iter().map(|part| with_stack(|| self.sources(part, user)));
                Ok(parts.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
            }
            Op::Select(select) if self.can_pipeline(plan, user) => {
                self.pipeline(plan, select).map(|source| vec![source]).map_err(blame(&plan.origin))
            }
            _ => Ok(vec![Source::Rows(self.evaluate(plan)?.batch()?)]),
        }
    }

    fn sources_to_reduce(&mut self, plan: &Plan, user: &Plan, reduction: &Reduction) -> Result<Vec<Source>> {
        match self.cluster {
            Some(cluster) => Ok(vec![Source::Rows(cluster.combine(self, plan, user, reduction)?.batch()?)]),
            None => self.sources(plan, user),
        }
    }

    fn can_pipeline(&self, input: &Plan, user: &Plan) -> bool {
        let is_shared_out = self.cluster.is_some() && self.may_run_in_region(input);
        self.physical.can_pipeline(input, user) && self.memo.get(input).is_none() && !is_shared_out
    }
}

impl Executor<'_> {
    /// One of a node's relations, which are computed at most once for each pass.
    fn result(&mut self, plan: &Plan, index: usize) -> Result<Option<Relation>> {
        if let Some(known) = self.memo.get(plan) {
            return Ok(known.get(index).cloned());
        }
        let relations = with_stack(|| self.compute(plan)).map_err(blame(&plan.origin))?;
        let lease = self.limits.lease(new_bytes(plan, &relations)).map_err(blame(&plan.origin))?;
        let result = relations.get(index).cloned();
        self.memo.insert(plan, relations, lease);
        Ok(result)
    }

    fn compute(&mut self, plan: &Plan) -> Result<Vec<Relation>> {
        self.limits.check()?;
        let mut pipelined = None;
        if let Some(relations) = self.run_guarded(plan, &mut pipelined)? {
            return Ok(relations);
        }
        let name = if let Op::Kernel(..) = plan.op { "fallback" } else { plan.op.name() };
        let made = self.recorded(plan, name, |this| Ok(this.run_vector(plan, &mut pipelined)?))?;
        Ok(made.unwrap_or_default())
    }

    /// Tries the node's guarded operators in turn. `None` if they all decline.
    fn run_guarded(&mut self, plan: &Plan, pipelined: &mut Pipelined) -> Result<Option<Vec<Relation>>> {
        for operator in self.physical[plan].choice.operators() {
            if (!matches!(operator, Operator::RowByRow | Operator::SharedOut) || self.may_run_in_region(plan))
                && let Some(relations) = self.attempt(plan, operator, None, pipelined)?
            {
                return Ok(Some(relations));
            }
        }
        Ok(None)
    }

    /// Runs one guarded operator, and records its reason if it declines.
    fn attempt(
        &mut self,
        plan: &Plan,
        operator: Operator,
        ids: Option<&Arc<Dictionary>>,
        pipelined: &mut Pipelined,
    ) -> Result<Option<Vec<Relation>>> {
        self.recorded(plan, operator.name(&plan.op), |this| this.run_operator(plan, operator, ids, pipelined))
    }

    fn run_operator(
        &mut self,
        plan: &Plan,
        operator: Operator,
        ids: Option<&Arc<Dictionary>>,
        pipelined: &mut Pipelined,
    ) -> Attempt<Made> {
        let limits = self.limits;
        Ok(match (operator, &plan.op, self.cluster) {
            (Operator::Kernel, Op::Kernel(kernel, _), Some(cluster)) => {
                on_kernel(cluster.kernel(self, plan, kernel)?)
            }
            (Operator::Kernel, Op::Kernel(kernel, _), None) => {
                on_kernel(kernels::evaluate(self, plan, kernel)?)
            }
            (Operator::Distributed, _, Some(cluster)) => forwarded(cluster.evaluate(self, plan)?),
            (Operator::SharedOut, _, Some(cluster)) => forwarded(self.share_out(plan, cluster)?),
            (Operator::SingleRow, ..) => on_cpu(single_row::evaluate(self, plan)?),
            (Operator::Append { table }, ..) => on_cpu(append::evaluate(self, plan, table)?),
            (Operator::Remove, ..) => on_cpu(remove::evaluate(self, plan)?),
            (Operator::GraphView, ..) => forwarded(kernels::matrix::view(self, plan)?),
            (Operator::GraphDistinct, ..) => on_cpu(kernels::matrix::distinct(self, plan)?),
            (Operator::VertexMap, ..) => on_arrays(vertex::map(self, plan, ids)?),
            (Operator::VertexFold, Op::Reduce(reduction), _) => {
                on_arrays(vertex::fold(self, plan, reduction)?)
            }
            (Operator::VertexMerge, Op::Reduce(reduction), _) => {
                on_arrays(vertex::merge(self, plan, reduction, ids)?)
            }
            (Operator::VertexScatter, Op::Reduce(reduction), _) => {
                let (environment, rows) = (self.environment, self.reduced_rows(plan, pipelined)?);
                on_cpu(vertex::scatter(reduction, &plan.schema, rows, environment, limits)?)
            }
            (Operator::RowByRow, ..) => self.run_region(plan)?,
            (Operator::OnDevice, ..) => on_arrays(rows::device::whole(self, plan)?),
            (Operator::Incremental, ..) => on_arrays(kernels::incremental::count(self, plan)?),
            (Operator::Lanes, ..) => {
                let (branches, repeats) = (lanes::branches(self, plan)?, self.physical[plan].varies);
                let kernels = self.environment.kernels()?;
                on_arrays(lanes::evaluate(plan, &branches, &mut self.matches, repeats, kernels, limits)?)
            }
            (Operator::PartitionedReduce, Op::Reduce(reduction), _) => {
                let rows = self.reduced_rows(plan, pipelined)?;
                on_cpu(reduce::partitioned(reduction, &plan.schema, rows, limits)?)
            }
            _ => return Err(Error::internal(format!("{operator:?} cannot run a {}", plan.op.name())).into()),
        })
    }

    /// Whether `plan` is an output of a region that has not declined.
    fn may_run_in_region(&self, plan: &Plan) -> bool {
        self.physical[plan].region.as_ref().is_some_and(|region| {
            let is_output = region.place_of(plan).is_some_and(|place| region.members[place].is_output);
            is_output && !self.declined.contains(&region.members[0].plan)
        })
    }

    /// Runs the region of `plan`, and keeps its other outputs.
    fn run_region(&mut self, plan: &Plan) -> Attempt<Made> {
        let region = self.physical[plan].region.as_ref().or_decline("it is in no region")?;
        let reports = settle(origins::run(self, region))?
            .or_else(|_| rows::run(self, region))
            .inspect_err(|_| self.declined.extend([region.members[0].plan.clone()]))?;
        let mut own = None;
        for (Member { plan: member, .. }, Report { relation, rows, seconds, ran }) in
            region.members.iter().zip(reports)
        {
            let event = ran.map_or(ON_CPU, kernel_event);
            if member == plan {
                own = Some((Vec::from_iter(relation), event));
                continue;
            }
            let operator = Operator::RowByRow.name(&member.op).into();
            self.profile.add(member, Record { operator, event, calls: 1, rows: rows as u64, seconds });
            self.nested += Duration::from_secs_f64(seconds);
            if let Some(relation) = relation {
                let lease = self.limits.lease(relation.own_bytes())?;
                self.memo.insert(member, vec![relation], lease);
            }
        }
        own.or_decline("it is in no region")
    }

    /// The same for this worker's keys of the region.
    fn share_out(&mut self, plan: &Plan, cluster: &dyn Distributed) -> Attempt<Relation> {
        let region = self.physical[plan].region.as_ref().or_decline("it is in no region")?;
        let SharedOut { outputs, records } = cluster
            .region(self, region)
            .inspect_err(|_| self.declined.extend([region.members[0].plan.clone()]))?;
        for (node, record) in records {
            self.nested += Duration::from_secs_f64(record.seconds);
            self.profile.add(&node, record);
        }
        let mut own = None;
        for (member, rows) in region.members.iter().filter(|member| member.is_output).zip(outputs) {
            if member.plan == *plan {
                own = Some(rows);
            } else {
                let lease = self.limits.lease(rows.own_bytes())?;
                self.memo.insert(&member.plan, vec![rows], lease);
            }
        }
        own.or_decline("it is in no region")
    }

    fn run_vector(&mut self, plan: &Plan, pipelined: &mut Pipelined) -> Result<Made> {
        let (environment, limits) = (self.environment, self.limits);
        Ok(match &plan.op {
            Op::Scan { name, .. } => forwarded(environment.table(name)?.clone()),
            Op::Nodes => forwarded(Relation::vertices(
                Vertices::all(environment.graph()?.ids.clone()),
                plan.schema.clone(),
            )),
            Op::Edges => forwarded(Relation::edges(environment.graph()?, plan.schema.clone())?),
            Op::Select(select) => {
                let (select, inputs) = self.bind_join(plan, select)?;
                on_cpu(select.collect(&inputs, limits)?)
            }
            Op::Union => forwarded(self.union(plan)?),
            Op::Reduce(reduction) => {
                on_cpu(reduce::hashed(reduction, &plan.schema, self.reduced_rows(plan, pipelined)?, limits)?)
            }
            Op::Check { condition, message } => {
                let input = self.evaluate(&plan.inputs[0])?;
                check::run(
                    &environment.bind(condition)?,
                    message,
                    &input.batch()?,
                    plan.shown_types(),
                    limits,
                )?;
                forwarded(input)
            }
            Op::Top { order, limit } => on_cpu(sort::top(&self.input_rows(plan)?, order, *limit, limits)?),
            Op::Window(frame) => on_cpu(window::run(frame, &self.input_rows(plan)?, limits)?),
            Op::Accumulate(machine) => on_cpu(accumulate::run(machine, &self.input_rows(plan)?, limits)?),
            Op::Random(chance) => on_cpu(random::run(&chance.draw, self.input_rows(plan)?, limits)?),
            Op::Cycles => on_kernel(cycles::run(&self.evaluate(&plan.inputs[0])?, environment, limits)?),
            Op::Fixpoint { scope, reductions } => {
                (fixpoint::evaluate(self, plan, *scope, reductions)?, ON_CPU)
            }
            Op::Recursion { scope, reductions, tables, growth } => {
                let (relations, method) =
                    fixpoint::evaluate_recursion(self, plan, (*scope, reductions), tables, *growth)?;
                (relations, Event::Ran { method: Some(method.into()), on_gpu: false, gpu_declined: None })
            }
            Op::Loop { scope } => (loops::evaluate(self, plan, *scope)?, Event::Forwarded),
            Op::Variable { .. } => forwarded(self.evaluate(plan)?),
            Op::Output(index) => (Vec::from_iter(self.result(&plan.inputs[0], *index)?), Event::Forwarded),
            Op::ReadPass => {
                let inputs = self.evaluate_all(&plan.inputs)?;
                forwarded(passes::read(&inputs[0], &inputs[1], limits)?)
            }
            Op::WritePass => {
                let inputs = self.evaluate_all(&plan.inputs)?;
                forwarded(passes::write(&inputs[0], &inputs[1], inputs[2].clone(), limits)?)
            }
            Op::Kernel(..) => forwarded(self.evaluate_at(&plan.inputs[0], self.place_of(plan, 0))?),
        })
    }

    /// Runs an operator, and adds its rows and its own time to the profile. `None` if it declines.
    fn recorded(
        &mut self,
        plan: &Plan,
        operator: &'static str,
        run: impl FnOnce(&mut Self) -> Attempt<Made>,
    ) -> Result<Option<Vec<Relation>>> {
        let enclosing = self.cluster.map(|cluster| (cluster, cluster.swap_records(Vec::new())));
        let (started, nested) = (Instant::now(), std::mem::take(&mut self.nested));
        let outcome = settle(run(self));
        let elapsed = started.elapsed();
        let mut seconds = elapsed.saturating_sub(self.nested).as_secs_f64();
        self.nested = nested + elapsed;
        for local in enclosing.map(|(cluster, records)| cluster.swap_records(records)).unwrap_or_default() {
            seconds = (seconds - local.seconds).max(0.0);
            self.profile.add(plan, local);
        }
        let (relations, event) = match outcome? {
            Ok((relations, event)) => (Some(relations), event),
            Err(decline) => (None, Event::Declined(decline)),
        };
        let rows = relations.iter().flatten().map(Relation::len_estimate).sum::<usize>() as u64;
        self.profile.add(plan, Record { operator: operator.into(), event, calls: 1, rows, seconds });
        Ok(relations)
    }

    fn input_rows(&mut self, plan: &Plan) -> Result<Batch> {
        self.evaluate(&plan.inputs[0])?.batch()
    }

    fn reduced_rows<'s>(&mut self, reduce: &Plan, pipelined: &'s mut Pipelined) -> Result<&'s [Source]> {
        let sources = pipelined.take().map_or_else(|| self.sources(&reduce.inputs[0], reduce), Ok)?;
        Ok(pipelined.insert(sources))
    }

    /// A select with its parameters bound and its predicates pushed down, and its inputs.
    fn bind_join(&mut self, plan: &Plan, select: &Select) -> Result<(Prepared, Vec<Relation>)> {
        let mut select = self.prepared(plan, select)?;
        let inputs = plan.inputs.iter().map(|input| self.join_input(input, plan));
        let mut inputs = inputs.collect::<Result<Vec<_>>>()?;
        scalars::narrow(self, plan, &mut inputs)?;
        select::push_down_predicates(&mut select, &mut inputs, self.limits)?;
        Ok((select, inputs))
    }

    /// A select that its user runs, unless a guarded operator takes it.
    fn pipeline(&mut self, plan: &Plan, select: &Select) -> Result<Source> {
        if let Some(relations) = self.run_guarded(plan, &mut None)? {
            return relations[0].batch().map(Source::Rows);
        }
        let (select, inputs) = self.bind_join(plan, select)?;
        Ok(Source::Query { select, inputs, origin: plan.origin.clone() })
    }

    fn union(&mut self, plan: &Plan) -> Result<Relation> {
        let place = self.place_of(plan, 0);
        let parts = plan.inputs.iter().map(|part| self.evaluate_at(part, place));
        let mut parts = parts.collect::<Result<Vec<_>>>()?;
        parts.retain(|part| !matches!(part.shape(), Shape::Rows(batch) if batch.rows == 0));
        if let [only] = &parts[..] {
            return Ok(only.clone());
        }
        let sources = parts.iter().map(|part| part.batch().map(Source::Rows)).collect::<Result<Vec<_>>>()?;
        Ok(Source::collect_all(&sources, &plan.schema, self.limits)?.into())
    }
}

const ON_CPU: Event = Event::Ran { method: None, on_gpu: false, gpu_declined: None };

fn on_cpu(rows: impl Into<Relation>) -> Made {
    (vec![rows.into()], ON_CPU)
}

fn forwarded(rows: Relation) -> Made {
    (vec![rows], Event::Forwarded)
}

/// An operator on vertex arrays has its method in its name.
fn on_arrays(Ran { value, backend, declined, .. }: Ran<Relation>) -> Made {
    (vec![value], Event::Ran { method: None, on_gpu: backend == "gpu", gpu_declined: declined })
}

fn on_kernel(ran: Ran<Relation>) -> Made {
    (vec![ran.value.clone()], kernel_event(ran.giving(())))
}

fn kernel_event(Ran { method, backend, declined, .. }: Ran<()>) -> Event {
    let method = (!method.is_empty()).then_some(method.into());
    Event::Ran { method, on_gpu: backend == "gpu", gpu_declined: declined }
}
