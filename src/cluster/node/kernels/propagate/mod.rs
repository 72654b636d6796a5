//! Propagation, in which each vertex's value is settled by its owner.

mod components;
mod keys;
mod offers;
mod rounds;

use std::time::Instant;

use self::keys::{Keys, UNREACHED};
use self::offers::{Offer, Step};
use self::rounds::Rounds;
use super::misfit;
use crate::cluster::net::Mesh;
use crate::cluster::node::{Destination, Node};
use crate::cluster::ranges::Ranges;
use crate::cluster::shard::{OwnRows, Shard};
use crate::error::Result;
use crate::exec::{Executor, Relation, Shape, VertexRows, VertexTable};
use crate::kernel::propagate::{self, Method};
use crate::kernel::{Array, Vertices};
use crate::monitor::Monitor;
use crate::plan::{EdgeInput, EdgeTerm, Expr, Parent, Plan, Propagate};
use crate::storage::{Bitmap, Coded, Codes, Column, Dictionary, Type, large_vec, zeroed_vec};

struct Job<'a> {
    mesh: &'a Mesh,
    ranges: &'a Ranges,
    shard: &'a Shard,
    monitor: &'a Monitor,
    both_ways: bool,
    parent: Option<Parent>,
    method: Method,
    step: Step,
    keys: Keys,
}

/// For every vertex, the best that this worker knows of.
struct State {
    keys: Vec<u64>,
    /// Empty if no parents are wanted.
    parents: Vec<u32>,
}

impl Node<'_> {
    pub(super) fn propagate(
        &self,
        executor: &mut Executor,
        plan: &Plan,
        kernel: &Propagate,
        ranges: &Ranges,
    ) -> Result<Option<Relation>> {
        let Some(shard) = self.matrix(executor, &plan.inputs[1])? else { return Ok(None) };
        let mut ends = [None, None];
        for (end, table) in
            ends.iter_mut().zip(&plan.inputs[2..]).filter(|(_, table)| !table.schema.is_empty())
        {
            let Some(rows) = self.end_table(executor, table, Destination::Everywhere, plan)? else {
                return Ok(None);
            };
            *end = Some(rows);
        }
        let seeds = self.fetch(executor, &plan.inputs[4], Destination::OwnerOf(0), plan)?;
        let bind = |expr: &Option<Expr>| expr.as_ref().map(|expr| executor.bind(expr)).transpose();
        let term = EdgeTerm {
            filter: bind(&kernel.term.filter)?,
            value: bind(&kernel.term.value)?,
            ..kernel.term.clone()
        };
        self.attempt(self.settle(
            plan,
            &Propagate { term, ..kernel.clone() },
            (ranges, &shard),
            &ends,
            &seeds,
        ))
    }

    fn settle(
        &self,
        plan: &Plan,
        kernel: &Propagate,
        (ranges, shard): (&Ranges, &Shard),
        ends: &[Option<Relation>; 2],
        seeds: &Relation,
    ) -> Result<Relation> {
        let (started, ids, term) = (Instant::now(), &ranges.ids, &kernel.term);
        let arrays =
            |rows: &Relation| Ok::<_, crate::Error>(VertexTable::of(rows, ids)?.ok_or_else(misfit)?.known);
        let step = Step::new(
            term.clone(),
            [ends[0].as_ref().map(arrays).transpose()?, ends[1].as_ref().map(arrays).transpose()?],
        );
        let VertexRows { vertices, columns, others } = VertexRows::of(seeds, ids)?.ok_or_else(misfit)?;
        let values = columns.first();

        let are_ids = vertices.is_empty() || matches!(values, Some(Column::Coded(_)));
        let reports = self.mesh.all_gather((are_ids, propagate::median_weight(&shard.outgoing.graph)?))?;
        let median_weight = reports.iter().map(|(_, median)| median).sum::<f64>() / reports.len() as f64;
        let is_ranked = term.value.as_ref().is_some_and(|value| {
            let passes_on =
                value.as_variable().is_some_and(|variable| term.inputs[variable] == EdgeInput::State);
            value.ty() == Type::String
                || (passes_on && value.ty().is_integer() && reports.iter().all(|(are_ids, _)| *are_ids))
        });
        let job = Job {
            mesh: self.mesh,
            ranges,
            shard,
            monitor: &self.local.monitor,
            both_ways: kernel.both_ways && !shard.facts.symmetric,
            parent: kernel.parent,
            method: propagate::method_on(kernel, &shard.facts, ids.len(), median_weight),
            step,
            keys: Keys::new(
                term.value.as_ref().map(Expr::ty),
                is_ranked.then(|| ids.clone()),
                kernel.extreme,
            ),
        };
        let parents = columns.get(1).map_or_else(|| vertices.clone(), |parents| ids.find(parents));
        if parents.contains(&Dictionary::MISSING) {
            return Err(misfit());
        }
        let seeds =
            job.keys.encode(values, vertices.len())?.into_iter().zip(vertices.iter().zip(parents.iter()));
        let seeds = seeds.map(|(key, (&target, &source))| Offer { key, target, source });
        let state = match job.method {
            Method::UnionFind if job.step.is_uniform() => components::run(&job, State::new(&job), seeds)?,
            _ => Rounds::run(&job, State::new(&job), seeds)?,
        };
        let table = state.finish(&job, &plan.schema);
        self.record(plan, &format!("propagate ({})", job.method.name()), "cpu", table.count()?, started);
        Ok(Relation::new(Shape::Vertices { table, others }, plan.schema.clone()))
    }
}

impl Job<'_> {
    /// The rows along which a vertex passes its value on.
    fn ways(&self) -> Vec<&OwnRows> {
        std::iter::once(&self.shard.outgoing).chain(self.both_ways.then_some(&self.shard.incoming)).collect()
    }
}

impl State {
    fn new(job: &Job) -> Self {
        let vertices = job.ranges.ids.len();
        let mut keys = large_vec(vertices);
        keys.resize(vertices, UNREACHED);
        Self { keys, parents: zeroed_vec(if job.parent.is_some() { vertices } else { 0 }) }
    }

    /// The rows of this worker's own vertices.
    fn finish(self, job: &Job, schema: &[Type]) -> Vertices {
        let ids = &job.ranges.ids;
        let reached = |(keys, &own): (&[u64], &u64)| match own {
            0 => 0,
            _ => own & keys.iter().rfold(0, |word, &key| word << 1 | u64::from(key != UNREACHED)),
        };
        let present =
            Bitmap { words: self.keys.chunks(64).zip(job.ranges.own.words.iter()).map(reached).collect() };
        let parents = job.parent.zip(schema.last()).map(|(_, ty)| {
            Column::Coded(Coded {
                codes: Codes::Listed(self.parents.into()),
                dictionary: ids.clone(),
                ty: ty.clone(),
            })
        });
        let columns = job.keys.decode(&self.keys).into_iter().chain(parents).map(Array::from).collect();
        Vertices { ids: ids.clone(), present: present.into(), columns }
    }
}
