//! From a `propagate` node to its kernel.

use hashbrown::HashMap;

use super::demand::Wanted;
use super::operands::{EdgeOperands, Operands};
use crate::attempt::{Attempt, OrDecline, require, settle};
use crate::error::Result;
use crate::exec::vertex::{VertexRows, VertexTable, are_few};
use crate::exec::{Relation, Shape};
use crate::kernel::propagate::{Demand, Job, Seeds, with_job};
use crate::kernel::{Array, Ran, Vertices};
use crate::plan::{Carried, Extreme, Fold, Parent, Propagate, Role};
use crate::storage::{Batch, Column, Dictionary, Graph, Number, Type, Value, positions, with_number};

/// With fewer rows than one for so many vertices, ids are decoded. Readers then set up nothing for each vertex.
const VERTICES_PER_CODED_ROW: usize = 64;

pub(super) fn run(operands: &Operands, kernel: &Propagate) -> Attempt<Ran<Relation>> {
    let seeds = operands.table(Role::Seeds).or_decline("it has no seeds")?;
    from_seeds(operands, &operands.along_edges(&kernel.term)?, kernel, seeds)
}

#[cfg(feature = "cluster")]
impl Operands<'_> {
    /// On a cluster, the components, if all machines find that each just takes the value of its best seed.
    pub fn components(&self, kernel: &Propagate) -> Attempt<Option<Ran<crate::cpu::Groups>>> {
        let is_state = |variable: usize| kernel.term.inputs[variable] == crate::plan::EdgeInput::State;
        let copies = kernel.term.value.as_ref().and_then(|value| value.as_variable()).is_some_and(is_state);
        let Some(peers) = self.exchange.filter(|_| copies) else { return Ok(None) };
        let edges = self.along_edges(&kernel.term)?;
        let bound = Propagate { term: edges.term.clone(), ..kernel.clone() };
        let no_seeds = Seeds::Listed { vertices: Default::default(), values: None };
        with_job(&edges.edges(), &bound, no_seeds, Some(peers), |job| {
            if *job.method != crate::kernel::propagate::Method::UnionFind {
                return Ok(None);
            }
            require(!job.bounds.may_fail(), "the filter may fail on an edge that no worker tries")?;
            Ok(Some(self.environment.kernels()?.shared_components(job, peers)?))
        })
    }
}

/// The result has the columns of the seeds.
pub(super) fn from_seeds(
    operands: &Operands,
    edges: &EdgeOperands,
    kernel: &Propagate,
    seed_rows: &Relation,
) -> Attempt<Ran<Relation>> {
    let (ids, schema, all_seeds) = (operands.ids(), seed_rows.schema(), seed_rows);
    let carries = !kernel.carried.columns.is_empty();
    let seed_rows = if carries { &Relation::from(seed_rows.batch()?.project(0..2)) } else { seed_rows };
    let mut foreign = Vec::new();
    let (seeds, others) = match seed_rows.shape() {
        Shape::Vertices { table, others }
            if std::sync::Arc::ptr_eq(&table.ids, ids) && kernel.parent.is_none() =>
        {
            (Seeds::Table(table.clone()), others.clone())
        }
        _ => {
            let rows = VertexRows::of(seed_rows, ids)?;
            foreign = ForeignParent::among(&rows, kernel, ids, schema)
                .or_decline("a seed has a parent other than itself")?;
            (Seeds::Listed { vertices: rows.vertices, values: rows.columns.into_iter().next() }, rows.others)
        }
    };
    let columns = kernel.carried.columns.iter().map(|column| operands.environment.bind(column));
    let carried = Carried { columns: columns.collect::<Result<_>>()?, ..kernel.carried };
    let (bound, kernels) =
        (Propagate { term: edges.term.clone(), carried, ..*kernel }, operands.environment.kernels()?);
    let mut wanted = operands.wanted.clone();
    if let Some(Wanted { vertices, .. }) = wanted.as_mut().filter(|_| kernel.parent.is_some()) {
        // A reader that follows parents may go on from a seed to any vertex.
        vertices.extend(foreign.iter().filter_map(|seed| ids.code_of(&seed.parent)));
        vertices.extend(ids.find(&others.columns[2]).iter().filter(|&&parent| parent != Dictionary::MISSING));
    }
    with_job(&edges.edges(), &bound, seeds, operands.exchange, |job| {
        let job = Job { demand: wanted.as_ref().map_or(Ok(None), |wanted| demand(wanted, job))?, ..job };
        if !carries && let Some(near) = kernels.propagate_locally(job)? {
            let mut rows = near.value.clone();
            if !foreign.is_empty() {
                rows.columns[2] = ForeignParent::restore_in_rows(&foreign, &rows, kernel, ids, &schema[2]);
            }
            return Ok(near.giving(with_others(rows, others, ids, schema)?));
        }
        if let Ok(ran) = settle(if_acyclic(operands, job, all_seeds))? {
            return Ok(ran.map(|known| VertexTable { known, others }.into_relation(schema)));
        }
        let ran = kernels.solve(job, operands.exchange)?;
        let mut known = ran.value.clone();
        if carries {
            let (seeds, width) = (all_seeds.batch()?, schema.len());
            let vertices = ids.find(&seeds.columns[0]);
            let [inside, outside] =
                [true, false].map(|is| positions(vertices.iter(), |&it| (it != Dictionary::MISSING) == is));
            let vertices = Vec::from_iter(inside.iter().map(|&row| vertices[row as usize]));
            let rows = kernels.carry(
                job,
                &known,
                (&vertices, seeds.project(1..width).take(&inside)),
                operands.limits,
            )?;
            return Ok(ran.giving(with_others(rows, seeds.take(&outside), ids, schema)?));
        }
        if !foreign.is_empty() {
            known.columns[1] = ForeignParent::restore_in_arrays(&foreign, &known, kernel, &schema[2])?;
        }
        Ok(ran.giving(VertexTable { known, others }.into_relation(schema)))
    })
}

/// Bellman-Ford, or a search from all over a tree, may take a vertex once for each level.
/// Where the edges have no cycle, once is enough.
fn if_acyclic(operands: &Operands, job: Job, seeds: &Relation) -> Attempt<Ran<Vertices>> {
    let (Propagate { extreme, both_ways, .. }, kernels) = (job.propagate, operands.environment.kernels()?);
    let may_be_acyclic = !both_ways && !job.edges.graph.facts.symmetric;
    let is_alone = operands.exchange.is_none();
    let Graph { facts, ids, .. } = job.edges.graph;
    let floods_a_forest = facts.entries < ids.len() as u64 && !are_few(seeds.len_estimate(), ids);
    let is_plain = seeds.schema().len() == 2 && (job.method.seeks_cycles() || floods_a_forest);
    require(may_be_acyclic && is_alone && is_plain, "another method suits it")?;
    kernels.topological(&job.edges, &Fold::best(*extreme), job.seeds, operands.limits)
}

/// `None` if a row could improve after the search has passed it, or an edge further on could fail.
fn demand<'a>(wanted: &'a Wanted, job: Job) -> Result<Option<Demand<'a>>> {
    let is_least = job.propagate.extreme == Extreme::Min;
    let limits = wanted.limits.iter().map(|range| if is_least { range.high } else { -range.low });
    let demand = Demand { vertices: &wanted.vertices, limit: limits.fold(f64::NEG_INFINITY, f64::max) };
    Ok(job.steps()?.never_improve.then_some(demand))
}

/// The kernel's rows, and the seeds that are no vertices.
fn with_others(rows: Batch, others: Batch, ids: &Dictionary, schema: &[Type]) -> Result<Relation> {
    let mut rows = rows.with_types(schema);
    if rows.rows < ids.len() / VERTICES_PER_CODED_ROW {
        rows.columns = rows.columns.iter().map(Column::decoded).collect();
    }
    Ok(Batch::concat(schema, &[rows, others])?.into())
}

/// A seed whose rule gives it a parent other than itself, such as -1. The kernel knows only vertices.
struct ForeignParent {
    vertex: u32,
    value: Value,
    parent: Value,
}

impl ForeignParent {
    /// `None` if the kernel's answer could not be put right afterwards.
    fn among(seeds: &VertexRows, kernel: &Propagate, ids: &Dictionary, schema: &[Type]) -> Option<Vec<Self>> {
        let Some(parents) = seeds.columns.get(1) else { return Some(Vec::new()) };
        let mut foreign = Vec::new();
        for (row, &vertex) in seeds.vertices.iter().enumerate() {
            let (id, parent) = (ids.ids().value(vertex as usize), parents.value(row));
            match id.as_i64().zip(parent.as_i64()) {
                Some((id, parent)) if id == parent => continue,
                None if id == parent => continue,
                // The kernel would let the seed's own id hide a parent between the two.
                Some((id, parent)) if parent < id || kernel.parent == Some(Parent::Any) => {}
                _ => return None,
            }
            foreign.push(Self { vertex, value: seeds.columns[0].value(row), parent });
        }
        (foreign.is_empty() || schema[2].is_integer()).then_some(foreign)
    }

    fn restore_in_arrays(seeds: &[Self], result: &Vertices, kernel: &Propagate, ty: &Type) -> Result<Array> {
        let present = result.present.bitmap()?;
        // The entries of absent vertices may not be decoded, so they borrow a seed's.
        let is_present = |vertex: &u32| present.is_none_or(|present| present.contains(*vertex as usize));
        let rows: Vec<u32> = (0..result.ids.len() as u32)
            .map(|vertex| Some(vertex).filter(is_present).unwrap_or(seeds[0].vertex))
            .collect();
        let (values, parents) = (result.columns[0].slice(0..rows.len())?, result.columns[1].take(&rows)?);
        let seeds = seeds.iter().map(|seed| (seed, seed.vertex as usize));
        Ok(Self::restore(seeds, &values, parents.with_type(ty), kernel).into())
    }

    fn restore_in_rows(
        seeds: &[Self],
        rows: &Batch,
        kernel: &Propagate,
        ids: &Dictionary,
        ty: &Type,
    ) -> Column {
        let places: HashMap<u32, usize> = ids.find(&rows.columns[0]).iter().copied().zip(0..).collect();
        let seeds = seeds.iter().filter_map(|seed| Some((seed, *places.get(&seed.vertex)?)));
        Self::restore(seeds, &rows.columns[1], rows.columns[2].clone().with_type(ty), kernel)
    }

    /// The kernel's parents, with those of the seeds that nothing improved. Each seed comes with its row.
    fn restore<'a>(
        seeds: impl Iterator<Item = (&'a Self, usize)>,
        values: &Column,
        parents: Column,
        kernel: &Propagate,
    ) -> Column {
        let (parents, unimproved) =
            (parents.decoded(), seeds.filter(|(seed, row)| values.value(*row) == seed.value));
        with_number!(parents.ty(), T => {
            let mut parents = T::items(&parents).map(|parents| parents.to_vec()).unwrap_or_default();
            for (row, given) in unimproved.filter_map(|(seed, row)| Some((row, T::of(&seed.parent)?))) {
                if kernel.parent == Some(Parent::Any) || given < parents[row] {
                    parents[row] = given;
                }
            }
            T::column(parents)
        }, _ => parents)
    }
}
