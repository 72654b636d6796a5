//! Seeded graphs, and a fixpoint that takes whole rounds over a list of edges.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, LazyLock};

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::attempt::Attempt;
use crate::cpu::fixtures::{every_cpu, stored_as};
use crate::kernel::propagate::Seeds;
use crate::kernel::{Array, Edges, Vertices, eval};
use crate::plan::{EdgeInput, EdgeTerm, Expr, Extreme, Function, Parent, Propagate};
use crate::storage::{Column, Dictionary, Graph, Type, Value};

pub const STATE: usize = 0;
pub const WEIGHT: usize = 1;
pub const SOURCE: usize = 2;
pub const TARGET: usize = 3;
pub const TOLL: usize = 4;
const INPUTS: [EdgeInput; 5] =
    [EdgeInput::State, EdgeInput::Weight, EdgeInput::SourceId, EdgeInput::TargetId, EdgeInput::Target(0)];

/// A well-connected vertex of every graph.
pub const HUB: i64 = 14;

pub type Edge = (i64, i64, f64);
/// Each reached id's value and parent.
type RowsById = BTreeMap<i64, (Option<Value>, Option<i64>)>;

#[derive(Clone, Debug)]
pub struct Case {
    pub value: Option<Expr>,
    pub filter: Option<Expr>,
    pub extreme: Extreme,
    pub both_ways: bool,
    pub parent: Option<Parent>,
    /// Seeds whose ids are not in the graph are left out.
    pub seeds: Vec<(i64, Option<Value>)>,
    /// Instead, every vertex starts with its own id.
    pub seeds_are_ids: bool,
    /// Whether the source and the target must have a toll.
    pub tables: (bool, bool),
}

impl Default for Case {
    fn default() -> Self {
        Self {
            value: None,
            filter: None,
            extreme: Extreme::Min,
            both_ways: false,
            parent: None,
            seeds: Vec::new(),
            seeds_are_ids: false,
            tables: (false, false),
        }
    }
}

fn toll(id: i64) -> Option<i64> {
    (id % 5 != 2).then_some(id % 13)
}

#[derive(Clone, Copy)]
pub enum Shape {
    Skewed,
    Uniform,
    Grid,
    /// Its transpose is not built until a kernel needs it.
    Directed,
}

impl Shape {
    pub const ALL: [Self; 4] = [Self::Skewed, Self::Uniform, Self::Grid, Self::Directed];

    /// `weight` turns a draw from [0, 1) into a weight.
    pub fn graph(self, weight: fn(f64) -> f64) -> TestGraph {
        const SIDE: i64 = 30;
        let mut random = Xoshiro256PlusPlus::seed_from_u64(self as u64);
        let mut id = |skew: i32| (random.random::<f64>().powi(skew) * 500.0) as i64;
        let mut pairs: Vec<(i64, i64)> = match self {
            Self::Skewed => (0..1500).map(|_| (id(4), id(3))).collect(),
            Self::Uniform => (0..2000).map(|_| (id(1), id(1))).collect(),
            Self::Directed => (0..3000).map(|_| (id(2), id(1))).collect(),
            Self::Grid => (0..SIDE * SIDE)
                .flat_map(|at| [(at, at + 1), (at, at + SIDE)])
                .filter(|_| id(1) < 350)
                .collect(),
        };
        pairs.extend([(HUB, HUB + 1), (HUB, HUB + SIDE), (900, 901), (902, 902)]);
        let mut edges: Vec<Edge> = pairs.into_iter().map(|(a, b)| (a, b, weight(random.random()))).collect();
        if !matches!(self, Self::Directed) {
            edges.extend(reversed(&edges));
        }
        TestGraph::new(edges)
    }
}

fn reversed(edges: &[Edge]) -> Vec<Edge> {
    edges.iter().map(|&(source, target, weight)| (target, source, weight)).collect()
}

pub struct TestGraph {
    edges: Vec<Edge>,
    ids: Arc<Dictionary>,
    graph: Graph,
    /// Successive runs cycle through the instruction sets.
    runs: Cell<usize>,
}

impl TestGraph {
    pub fn new(edges: Vec<Edge>) -> Self {
        // Stored numbers must not be in the order of the ids.
        let ends: BTreeSet<i64> = edges.iter().flat_map(|&(source, target, _)| [source, target]).collect();
        let mut ids: Vec<i64> = ends.into_iter().collect();
        ids.sort_by_key(|id| id % 3);
        let ids = stored_as(ids);
        let codes = |end: fn(&Edge) -> i64| ids.find(&Column::Long(edges.iter().map(end).collect()));
        let weights = Column::Double(edges.iter().map(|edge| edge.2).collect());
        let graph =
            Graph::from_codes(ids.clone(), &codes(|edge| edge.0), &codes(|edge| edge.1), Some(&weights));
        Self { graph: graph.unwrap(), edges, ids, runs: Cell::new(0) }
    }

    fn all_ids(&self) -> impl Iterator<Item = i64> {
        (0..self.ids.len()).map(|code| self.ids.ids().value(code).as_i64().unwrap())
    }

    fn code(&self, id: i64) -> Option<u32> {
        self.ids.code_of(&id.into())
    }

    /// The kernel's rows and its method.
    pub fn run(&self, case: &Case) -> Attempt<(RowsById, &'static str)> {
        static POOL: LazyLock<rayon::ThreadPool> =
            LazyLock::new(|| rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap());
        let tolled: Vec<i64> = self.all_ids().filter(|&id| toll(id).is_some()).collect();
        let codes: Vec<u32> = tolled.iter().filter_map(|&id| self.code(id)).collect();
        let tolls = Column::Long(tolled.into_iter().filter_map(toll).collect());
        let tolls = &Vertices::scatter(self.ids.clone(), &codes, &[tolls]).unwrap();
        let term = EdgeTerm { inputs: INPUTS.into(), filter: case.filter.clone(), value: case.value.clone() };
        let (source, target) = (case.tables.0.then_some(tolls), case.tables.1.then_some(tolls));
        let edges = Edges { graph: &self.graph, source, target, term: &term };
        let Case { extreme, both_ways, parent, .. } = *case;
        let propagate =
            Propagate { term: term.clone(), extreme, both_ways, parent, carried: Default::default() };

        let kernels = every_cpu().nth(self.runs.replace(self.runs.get() + 1) % every_cpu().count()).unwrap();
        let seeds = self.seeds(case);
        let ran = POOL.install(|| kernels.propagate(&edges, &propagate, seeds, None))?;
        let (codes, columns) = ran.value.gather()?;
        let ids = self.ids.ids().take(&codes.listed());
        let row = |row: usize| {
            let value = case.value.as_ref().map(|_| columns[0].value(row));
            let parent = case.parent.and_then(|_| columns.last()?.value(row).as_i64());
            (ids.value(row).as_i64().unwrap(), (value, parent))
        };
        Ok(((0..ids.len()).map(row).collect(), ran.method))
    }

    fn seeds(&self, case: &Case) -> Seeds {
        if case.seeds_are_ids {
            return Seeds::Table(Vertices::of_all(&self.ids, Array::of_ids(&self.ids, Type::Long)));
        }
        let seeds = || case.seeds.iter().filter_map(|(id, value)| Some((self.code(*id)?, value)));
        let values = |value: &Expr| Column::from_values(&value.ty(), seeds().flat_map(|seed| seed.1));
        Seeds::Listed {
            vertices: seeds().map(|seed| seed.0).collect(),
            values: case.value.as_ref().map(values),
        }
    }

    /// Checks the kernel's answer, and gives its method.
    pub fn check(&self, case: &Case) -> &'static str {
        let (rows, method) = self.run(case).unwrap();
        let naive = Naive::new(self, case);
        let expected = naive.fixpoint();
        if case.parent != Some(Parent::Any) {
            assert!(rows == expected, "{case:?}");
            return method;
        }
        let values = |rows: &RowsById| rows.iter().map(|(id, row)| (*id, row.0.clone())).collect::<Vec<_>>();
        assert!(values(&rows) == values(&expected), "{case:?}");
        let relaxations: BTreeSet<_> = naive.relaxations(&rows).into_iter().collect();
        for (&id, (value, parent)) in &rows {
            let is_root = naive.seeds.get(&id).is_some_and(|seed| seed.0 == *value);
            assert!(if is_root {
                *parent == Some(id)
            } else {
                relaxations.contains(&(id, value.clone(), parent.unwrap()))
            });
            let ancestors = std::iter::successors(Some(id), |id| rows[id].1.filter(|parent| parent != id));
            assert!(ancestors.take(rows.len() + 1).count() <= rows.len(), "a cycle of parents: {case:?}");
        }
        method
    }
}

struct Naive<'a> {
    case: &'a Case,
    seeds: RowsById,
    edges: BTreeMap<i64, Vec<Edge>>,
}

impl<'a> Naive<'a> {
    fn new(graph: &TestGraph, case: &'a Case) -> Self {
        let own_ids = graph.all_ids().filter(|_| case.seeds_are_ids).map(|id| (id, Some(id.into())));
        let seeds = case.seeds.iter().filter(|seed| graph.code(seed.0).is_some()).cloned().chain(own_ids);
        let backwards = if case.both_ways { reversed(&graph.edges) } else { Vec::new() };
        let mut edges: BTreeMap<i64, Vec<Edge>> = BTreeMap::new();
        for &edge in graph.edges.iter().chain(&backwards) {
            if (!case.tables.0 || toll(edge.0).is_some()) && (!case.tables.1 || toll(edge.1).is_some()) {
                edges.entry(edge.0).or_default().push(edge);
            }
        }
        Self { case, seeds: seeds.map(|(id, value)| (id, (value, case.parent.map(|_| id)))).collect(), edges }
    }

    fn fixpoint(&self) -> RowsById {
        let (mut rows, mut changed) = (self.seeds.clone(), self.seeds.clone());
        while !changed.is_empty() {
            for (target, value, source) in self.relaxations(&std::mem::take(&mut changed)) {
                let candidate = (value, self.case.parent.map(|_| source));
                let order =
                    rows.get(&target).map_or(std::cmp::Ordering::Less, |old| match self.case.extreme {
                        Extreme::Min => candidate.0.cmp(&old.0),
                        Extreme::Max => old.0.cmp(&candidate.0),
                    });
                if order.is_lt() {
                    changed.insert(target, candidate.clone());
                }
                if order.is_lt() || order.is_eq() && candidate.1 < rows[&target].1 {
                    rows.insert(target, candidate);
                }
            }
        }
        rows
    }

    /// The target, value and source of each edge from `rows` that passes the filter.
    fn relaxations(&self, rows: &RowsById) -> Vec<(i64, Option<Value>, i64)> {
        let edges: Vec<&Edge> = rows.keys().flat_map(|id| self.edges.get(id)).flatten().collect();
        let longs = |of: fn(&Edge) -> i64| Column::Long(edges.iter().copied().map(of).collect());
        let ty = self.case.value.as_ref().map_or(Type::Bool, Expr::ty);
        let variables = [
            Column::from_values(&ty, edges.iter().flat_map(|edge| &rows[&edge.0].0)),
            Column::Double(edges.iter().map(|edge| edge.2).collect()),
            longs(|edge| edge.0),
            longs(|edge| edge.1),
            longs(|edge| toll(edge.1).unwrap_or(0)),
        ];
        let evaluate = |expr: &Expr| {
            let weight =
                |ty| Expr::call(Function::Cast, vec![Expr::Variable(WEIGHT, Type::Double)], ty, None);
            let expr =
                expr.replace(&mut |part| (part.as_variable() == Some(WEIGHT)).then(|| weight(part.ty())));
            eval::evaluate(&expr, &variables, edges.len()).unwrap()
        };
        let (passes, values) =
            (self.case.filter.as_ref().map(evaluate), self.case.value.as_ref().map(evaluate));
        let passed =
            (0..edges.len()).filter(|&at| passes.iter().all(|passes| passes.value(at) == true.into()));
        passed.map(|at| (edges[at].1, values.as_ref().map(|values| values.value(at)), edges[at].0)).collect()
    }
}
