//! One member of a region, made ready to run on any block.

use std::time::Instant;

use super::accumulator::Accumulator;
use super::best::{leaders, winners};
use super::block::{Block, joined};
use super::join::Join;
use super::leaves::{Dictionaries, Leaf};
use super::order::Operand;
use super::product::{Inner, Product};
use super::run::{Members, Pace, Report};
use crate::attempt::{Attempt, decline, settle, speculate};
use crate::error::Result;
use crate::exec::kernels::Searches;
use crate::exec::source::Source;
use crate::exec::{Context, reduce, sort, window};
use crate::plan::{Expr, Measure, Member, Op, Plan, Region, Window};
use crate::storage::Batch;

/// The rows that a block aims at: a few columns of them fit the second-level cache.
const ROWS_PER_BLOCK: usize = 1 << 13;
/// The same for searches, which share out the work of a block themselves.
const ROWS_PER_BLOCK_OF_SEARCHES: usize = 1 << 20;

pub(super) struct Task<'a> {
    member: &'a Member,
    /// Its rows, or those that it works on.
    shares: Vec<Share>,
    method: Method<'a>,
}

/// Where a block's share of some rows comes from.
enum Share {
    /// A value of the block.
    Value(usize),
    Join(Box<Join>),
    /// Rows with no key, which all go to the first block.
    First(Batch),
}

enum Method<'a> {
    /// The vector operator of the node, if it needs one beyond its shares.
    Vector,
    Searches(Box<Searches<'a>>),
    Product(Product<'a>, Option<Box<Inner>>),
    /// Of a window of positions, with whether anything reads their order.
    Leaders {
        limit: usize,
        is_ordered: bool,
    },
}

/// What a member reads from outside its region by key. It is needed before the keys are known.
pub(super) struct Entry<'a> {
    pub leaves: Vec<Leaf>,
    searches: Option<Searches<'a>>,
    /// If every row adds the same whole number, that. The leaves then give no term.
    pub count: Option<usize>,
}

impl<'a> Entry<'a> {
    pub fn of<'c: 'a>(context: &mut dyn Context<'c>, region: &'a Region, place: usize) -> Attempt<Self> {
        let Member { plan, key, .. } = &region.members[place];
        let mut entry = Self { leaves: Vec::new(), searches: None, count: None };
        match (&plan.op, *key) {
            (Op::Kernel(kernel, _), _) => {
                for (table, column) in by_origin(plan).filter(|(table, _)| region.place_of(table).is_none()) {
                    entry.leaves.push(Leaf::of_table(speculate(context.evaluate(table))?, column));
                }
                entry.searches = Some(Searches::bind(context, plan, kernel)?);
            }
            (_, Some(key)) if place == 0 => {
                let mut bodies = plan.inputs[0].branches();
                let adds_one = |body: &Plan| {
                    let term = body.as_select().and_then(|select| select.output.last());
                    matches!(term, Some(Expr::Constant(term)) if term.ty().is_integer() && term.as_i64() == Some(1))
                };
                // An undirected graph makes one body of two that follow its edges either way.
                if product(&region.members[0]).is_some_and(|it| it.count.is_none())
                    && bodies.iter().all(adds_one)
                {
                    let copies = if bodies.iter().all(|body| *body == bodies[0]) { bodies.len() } else { 1 };
                    (bodies, entry.count) = (&bodies[..bodies.len() / copies], Some(copies));
                }
                let leaves = bodies.iter().map(|body| settle(Leaf::of_body(context, body, plan, key)));
                let leaves = leaves.collect::<Result<Vec<_>>>()?;
                // One body that suits a region is enough. The others are then computed whole.
                if !leaves.iter().flatten().any(Leaf::is_join) {
                    let reason = leaves.into_iter().find_map(Result::err);
                    return reason
                        .map_or_else(|| decline("its rows are stored already"), |it| Err(it.into()));
                }
                let width = plan.inputs[0].schema.len() - usize::from(entry.count.is_some());
                for (leaf, body) in leaves.into_iter().zip(bodies) {
                    let mut leaf =
                        leaf.or_else(|_| context.evaluate(body).map(|rows| Leaf::of_table(rows, key)))?;
                    leaf.select.output.truncate(width);
                    entry.leaves.push(leaf);
                }
            }
            (Op::Union, Some(key)) => {
                for input in plan.inputs.iter().filter(|input| region.place_of(input).is_none()) {
                    entry.leaves.push(Leaf::of_table(context.evaluate(input)?, key));
                }
            }
            _ => {}
        }
        Ok(entry)
    }
}

/// What each input of a member reads.
pub(super) fn operands(context: &mut dyn Context, region: &Region, member: &Plan) -> Result<Vec<Operand>> {
    let operand = |input: &Plan| match Block::value_of(region, input) {
        Some(value) => Ok(Operand::Block(value)),
        None => context.evaluate(input).map(Operand::Fixed),
    };
    member.inputs.iter().map(operand).collect()
}

/// The operands of a kernel that have its origin, each with that column.
fn by_origin(plan: &Plan) -> impl Iterator<Item = (&Plan, usize)> {
    let origins = if let Op::Kernel(kernel, _) = &plan.op { kernel.origins() } else { Vec::new() };
    origins.into_iter().filter_map(|(role, column)| Some((plan.operands_as(role).next()?, column)))
}

fn product(Member { plan, key, .. }: &Member) -> Option<Product<'_>> {
    let Op::Reduce(reduction) = &plan.op else { return None };
    let count = reduction.folds.is_empty().then_some(1);
    (reduction.keys > 1 && reduction.is_plain_sum(&plan.schema)).then_some(Product {
        reduction,
        schema: &plan.schema,
        key: (*key)?,
        count,
    })
}

/// What the only reader of a window wants of its positions, now that its parameters have values.
pub(super) fn bound_on(
    window: &Plan,
    region: &Region,
    context: &dyn Context,
) -> Result<Option<(usize, bool)>> {
    let users =
        region.members.iter().map(|user| &user.plan).filter(|_| context.physical()[window].users == 1);
    let mut readers = users.filter_map(|user| {
        let (select, place) = (user.as_select()?, user.inputs.iter().position(|input| input == window)?);
        Some((select, *select.atoms.get(place)?.last()?))
    });
    readers
        .next()
        .map(|(select, position)| Ok(context.environment().bind_select(select)?.limit_on(position)))
        .transpose()
}

impl<'a> Task<'a> {
    pub fn new(
        context: &mut dyn Context,
        region: &'a Region,
        member: &'a Member,
        Entry { mut leaves, searches, count }: Entry<'a>,
        dictionaries: &Dictionaries,
    ) -> Result<Self> {
        let (plan, ids, limits) = (&member.plan, &dictionaries.vertices, context.limits());
        let value = |input: &Plan| Block::value_of(region, input);
        let method = match (searches, product(member), &plan.op) {
            (Some(searches), ..) => Method::Searches(searches.into()),
            (_, Some(product), _) => {
                let product = Product { count: count.or(product.count), ..product };
                let inner = if let [only] = &mut leaves[..] {
                    product.split(only, dictionaries, limits)?
                } else {
                    None
                };
                Method::Product(product, inner.map(Box::new))
            }
            (.., Op::Window(Window { segment: 1, measure: Measure::Position { limit }, .. })) => {
                let (bound, is_ordered) = bound_on(plan, region, context)?.unwrap_or((usize::MAX, true));
                Method::Leaders { limit: bound.min(limit.unwrap_or(usize::MAX)), is_ordered }
            }
            _ => Method::Vector,
        };
        let leaves = leaves
            .iter()
            .map(Leaf::on_block)
            .map(|(select, operands)| Ok(Share::Join(Join::new(select, operands, ids, limits)?.into())));
        let mut shares = leaves.collect::<Result<Vec<_>>>()?;
        if let Op::Select(select) = &plan.op {
            let operands = operands(context, region, plan)?;
            let join = Join::new(context.environment().bind_select(select)?, operands, ids, limits)?;
            shares.push(Share::Join(join.into()));
        } else if let Op::Kernel(..) = plan.op {
            let mut leaves = shares.into_iter();
            shares = by_origin(plan)
                .filter_map(|(table, _)| value(table).map(Share::Value).or_else(|| leaves.next()))
                .collect();
        } else {
            for input in &plan.inputs {
                match value(input) {
                    Some(value) => shares.push(Share::Value(value)),
                    None if member.key.is_none() => {
                        shares.push(Share::First(context.evaluate(input)?.batch()?))
                    }
                    None => {}
                }
            }
        }
        Ok(Self { member, shares, method })
    }

    pub fn searches(&self) -> Option<&Searches<'a>> {
        if let Method::Searches(searches) = &self.method { Some(searches) } else { None }
    }

    /// The member's rows for a block, in parts. A reduction that is a sink gives those that it is to fold.
    fn run(&self, block: &mut Block, accumulator: &mut Accumulator) -> Attempt<Vec<Batch>> {
        let mut parts = Vec::new();
        for share in &self.shares {
            match share {
                Share::Value(value) if self.searches().is_some() => parts.push(block.rows(*value)?),
                Share::Value(value) => parts.extend_from_slice(&block.values[*value]),
                Share::Join(join) => parts.push(join.run(block)?),
                Share::First(rows) => parts.extend((block.keys.start == 0).then(|| rows.clone())),
            }
        }
        let Member { plan, key, .. } = self.member;
        let rows = match (&self.method, &plan.op) {
            (Method::Searches(searches), _) => searches.run(parts, &block.limits)?,
            (Method::Product(product, Some(inner)), _) => {
                product.of_join(joined(&parts)?, inner, block, accumulator)?
            }
            (Method::Product(product, None), _) => product.of_rows(&parts, block, accumulator)?,
            (&Method::Leaders { limit, is_ordered }, Op::Window(window)) => {
                leaders(joined(&parts)?, &window.order, limit, is_ordered, block)
            }
            (_, Op::Window(frame)) => window::run(frame, &joined(&parts)?, &block.limits)?,
            (_, Op::Top { order, limit }) => sort::top(&joined(&parts)?, order, *limit, &block.limits)?,
            (_, Op::Reduce(reduction)) if key.is_some() => {
                let best =
                    reduction.folds.first().filter(|_| reduction.keys == 1 && reduction.extreme().is_some());
                match best.map(|fold| winners(&joined(&parts)?, fold, block)).transpose()?.flatten() {
                    Some(winners) => winners,
                    None => {
                        let sources = Vec::from_iter(parts.into_iter().map(Source::Rows));
                        reduce::hashed(reduction, &plan.schema, &sources, &block.limits)?
                    }
                }
            }
            _ => return Ok(parts),
        };
        block.held(rows.rows);
        Ok(vec![rows])
    }
}

impl Members for Vec<Task<'_>> {
    fn pace(&self) -> Pace {
        let (threads, keys, rows) = match self[0].searches() {
            Some(searches) => (1, searches.at_once(), ROWS_PER_BLOCK_OF_SEARCHES),
            None => (rayon::current_num_threads(), 1, ROWS_PER_BLOCK),
        };
        Pace { threads, first_keys: keys, least_keys: keys, rows }
    }

    fn compute(
        &self,
        block: &mut Block,
        accumulator: &mut Accumulator,
        reports: &mut [Report],
    ) -> Attempt<()> {
        for (task, report) in self.iter().zip(reports) {
            let started = Instant::now();
            let parts = task.run(block, accumulator)?;
            block.values.push(parts);
            report.seconds += started.elapsed().as_secs_f64();
        }
        Ok(())
    }
}
