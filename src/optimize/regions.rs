//! Finds the regions of a plan that can run for a block of keys at a time.
//!
//! A region starts at a node that makes many rows for each key, and takes in the nodes that read it for as
//! long as they keep the keys apart.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

use super::edge_body::is_id_type;
use crate::plan::{Expr, Fold, Kernel, Measure, Member, Op, Operator, PhysicalPlan, Plan, Region, Select};

/// Makes [`Operator::RowByRow`] the first choice of each member. `nodes` has each after its inputs.
pub(super) fn add_regions(physical: &mut PhysicalPlan, roots: &[Plan], nodes: &[Plan], on_cluster: bool) {
    // A kernel's fallback seldom runs, and computes what it reads if it does.
    let mut users: HashMap<&Plan, Vec<&Plan>> = roots.iter().map(|root| (root, Vec::new())).collect();
    for node in nodes.iter().rev() {
        if users.contains_key(node) {
            for input in &node.inputs[usize::from(matches!(node.op, Op::Kernel(..)))..] {
                users.entry(input).or_default().push(node);
            }
        }
    }
    let is_loop = |node: &&Plan| matches!(node.op, Op::Loop { .. });
    let loops: HashSet<_> = nodes.iter().filter(is_loop).filter_map(|node| node.op.binds()).collect();
    for (place, node) in nodes.iter().enumerate() {
        let finder = Finder { physical, roots, nodes, users: &users, on_cluster };
        let runs = users.contains_key(node) && physical[node].scopes.iter().all(|it| loops.contains(it));
        let keys = if runs && finder.is_free(node) { finder.producer_keys(node) } else { Vec::new() };
        let regions = keys.into_iter().rev().map(|key| finder.grow(place, key));
        let Some(region) =
            regions.filter(|it| pays(it, on_cluster)).max_by_key(|region| finder.merit(region))
        else {
            continue;
        };
        let region = Arc::new(region);
        for member in &region.members {
            physical.nodes.entry_ref(&member.plan).and_modify(|node| {
                node.choice = std::mem::take(&mut node.choice).after(Operator::RowByRow);
                node.region = Some(region.clone());
            });
        }
    }
}

/// Whether the producer's rows need not be stored, or else come sooner from an accumulator. A cluster has no
/// other way to run searches from many sources on their kernels.
fn pays(region: &Region, on_cluster: bool) -> bool {
    let Member { plan, is_output, .. } = &region.members[0];
    match &plan.op {
        Op::Reduce(reduction) => !is_output || reduction.keys == 1 || reduction.is_plain_sum(&plan.schema),
        Op::Window(_) => true,
        Op::Kernel(..) if on_cluster => true,
        _ => !is_output,
    }
}

struct Finder<'a> {
    physical: &'a PhysicalPlan,
    roots: &'a [Plan],
    nodes: &'a [Plan],
    users: &'a HashMap<&'a Plan, Vec<&'a Plan>>,
    /// Then the client finds the first rows in an order.
    on_cluster: bool,
}

impl Finder<'_> {
    /// Whether it has no operator that a region would do worse than.
    fn is_free(&self, node: &Plan) -> bool {
        use Operator::{Kernel, Lanes, PartitionedReduce, VertexMap, VertexMerge, VertexScatter};
        let mut operators = self.physical[node].choice.operators();
        operators.all(|it| {
            matches!(it, VertexMap | VertexMerge | VertexScatter | Lanes | PartitionedReduce | Kernel)
        })
    }

    /// The columns that could be the key of a region that starts at `node`.
    fn producer_keys(&self, node: &Plan) -> Vec<usize> {
        let keys = match &node.op {
            Op::Kernel(kernel, _) => kernel.origins().first().map_or(0..0, |&(_, origin)| origin..origin + 1),
            Op::Reduce(reduction) if reduction.keys > 1 || reduction.as_argmin().is_some() => {
                0..reduction.keys
            }
            Op::Window(window) if matches!(window.measure, Measure::Position { .. }) => {
                0..window.segment.min(1)
            }
            _ => 0..0,
        };
        let fits = |&key: &usize| match &node.op {
            Op::Kernel(..) => true,
            _ if keys.len() == 1 => self.follows_edges(node, key),
            // If one atom has all the keys, there are no more groups than it has rows.
            _ => self.bodies(node).any(|(_, select)| {
                let read = Vec::from_iter(select.output[keys.clone()].iter().flat_map(Expr::variables));
                let has_all = |atom: &Vec<usize>| read.iter().all(|variable| atom.contains(variable));
                select.atoms.len() > 1 && !select.atoms.iter().any(has_all) && select.key_at(key).is_some()
            }),
        };
        keys.clone().filter(|&key| is_id_type(&node.schema[key])).filter(fits).collect()
    }

    fn bodies<'p>(&self, node: &'p Plan) -> impl Iterator<Item = (&'p Plan, &'p Select)> {
        let own = node.inputs[0].branches().iter().filter(|body| self.physical.is_own_body(body, node));
        own.filter_map(|body| Some((body, body.as_select()?)))
    }

    /// Whether a body takes the key from an end of a graph's edge.
    fn follows_edges(&self, node: &Plan, key: usize) -> bool {
        let is_graph = |input: &Plan| {
            let mut operators = self.physical[input].choice.operators();
            matches!(input.op, Op::Edges | Op::Kernel(Kernel::Relabel, _))
                || operators.any(|it| matches!(it, Operator::GraphView | Operator::GraphDistinct))
        };
        self.bodies(node).any(|(body, select)| {
            let has_key = |atom: &[usize]| select.key_at(key).is_some_and(|key| atom[..2].contains(&key));
            // A loop may start from the graph, and go on with smaller ones.
            let may_be_graph = |atom: &[usize], input: &Plan| {
                let is_joined =
                    |end: &usize| select.atoms.iter().filter(|it| it.first() == Some(end)).count() > 1;
                input.op == Op::ReadPass && atom.len() > 1 && is_joined(&atom[0]) && is_joined(&atom[1])
            };
            let mut atoms = select.atoms.iter().zip(&body.inputs);
            atoms.any(|(atom, input)| (is_graph(input) || may_be_graph(atom, input)) && has_key(atom))
        })
    }

    fn merit(&self, region: &Region) -> impl Ord + use<> {
        let Member { plan, key, is_output, .. } = &region.members[0];
        let keyed = region.members.iter().filter(|member| member.key.is_some()).count();
        (!is_output, keyed, key.is_some_and(|key| self.follows_edges(plan, key)))
    }

    fn grow(&self, first: usize, key: usize) -> Region {
        let (producer, scopes) = (&self.nodes[first], |node: &Plan| &self.physical[node].scopes);
        let mut region = Region { members: vec![Member::new(producer, Some(key))] };
        let users = |node: &Plan| self.users.get(node).into_iter().flatten().copied();
        let mut waiting: HashSet<&Plan> = users(producer).collect();
        // The nodes that need the whole of some member, and so come after the region.
        let mut later: HashSet<&Plan> = HashSet::new();
        for node in &self.nodes[first + 1..] {
            let follows = node.inputs.iter().any(|input| later.contains(input));
            if waiting.is_empty() {
                break;
            } else if !waiting.remove(node) && !follows {
                continue;
            }
            let may_join = !follows && scopes(node) == scopes(producer) && self.is_free(node);
            let may_join = may_join && !(self.on_cluster && matches!(node.op, Op::Top { .. }));
            let found = may_join.then(|| member(node, &region)).flatten();
            later.extend(found.as_ref().is_none_or(Member::is_sink).then_some(node));
            waiting.extend(found.iter().flat_map(|_| users(node)));
            region.members.extend(found);
        }
        // A union gains nothing by being stored, and its reader may do better with its parts.
        while let Some(at) = region.members.iter().position(|Member { plan, .. }| {
            plan.op == Op::Union && users(plan).all(|user| region.place_of(user).is_none())
        }) {
            region.members.remove(at);
        }
        for at in 0..region.members.len() {
            let is_outside = |user: &Plan| region.place_of(user).is_none();
            let plan = &region.members[at].plan;
            region.members[at].is_output = self.roots.contains(plan) || users(plan).any(is_outside);
        }
        // Totals by pair that the next pass reads, as of a contracted graph, take less room and need no index so.
        let is_carried = users(producer).any(|user| user.op == Op::WritePass);
        let by_pair =
            matches!(&producer.op, Op::Reduce(it) if it.keys == 2 && it.is_plain_sum(&producer.schema));
        region.members[0].is_matrix =
            key == 0 && is_carried && by_pair && producer.schema[0] == producer.schema[1];
        region
    }
}

/// `node` as a member, if it can be computed from one block of those that it reads.
fn member(node: &Plan, region: &Region) -> Option<Member> {
    let read = |input: &Plan| Some(&region.members[region.place_of(input)?]);
    if let Op::Kernel(kernel, _) = &node.op {
        let origins = kernel.origins();
        let is_by_origin = |(role, operand)| {
            read(operand).is_none_or(|it| it.key.is_some_and(|key| origins.contains(&(role, key))))
        };
        let key = Some(origins.first()?.1);
        return node.operands().all(is_by_origin).then(|| Member::new(node, key));
    }
    let inputs = Vec::from_iter(node.inputs.iter().filter_map(read));
    // One row for each key is little to store, and has operators of its own.
    let is_narrow = |input: &&Member| matches!(&input.plan.op, Op::Reduce(reduction) if reduction.keys == 1);
    (!inputs.iter().all(is_narrow)).then_some(())?;
    let first = inputs.first()?.key;
    let key = match &node.op {
        Op::Select(select) if !select.has_draws() => {
            node.inputs[..select.atoms.len()].iter().find_map(read)?;
            let matched = select.input_variables().zip(&node.inputs);
            let keys = Vec::from_iter(
                matched.filter_map(|(terms, input)| Some(read(input)?.key.and_then(|key| terms[key]))),
            );
            (keys.len() == 1 || keys.iter().all(|key| key.is_some() && *key == keys[0])).then_some(())?;
            keys[0].and_then(|key| select.output.iter().position(|value| value.as_variable() == Some(key)))
        }
        Op::Union => first.filter(|_| inputs.iter().all(|input| input.key == first)),
        Op::Reduce(reduction) => match first.filter(|&key| key < reduction.keys) {
            None if !reduction.folds.iter().all(|fold| *fold == Fold::Sum || fold.extreme().is_some()) => {
                return None;
            }
            key => key,
        },
        Op::Window(window) => Some(first.filter(|&key| key < window.segment)?),
        Op::Top { .. } => None,
        _ => return None,
    };
    Some(Member::new(node, key))
}
