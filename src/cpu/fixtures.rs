//! Seeded graphs and tables for testing the steps against plain loops.

use std::collections::BTreeMap;
use std::sync::Arc;

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::kernel::simd::Simd;
use crate::kernel::{Kernels, Presence, VertexMap, Vertices, coded};
use crate::limits::Limits;
use crate::monitor::Monitor;
use crate::plan::Function::{self, Equal, Less, LessOrEqual, NotEqual};
use crate::plan::{Constraint, Expr, Extreme, Fold, Intersect};
use crate::storage::{Bitmap, Column, Dictionary, Graph, Type, Value, with_number};

pub(crate) const NUMBERS: [Type; 4] = [Type::Int, Type::Long, Type::Float, Type::Double];

/// A vertex table's rows.
pub(crate) type RowsByVertex = BTreeMap<u32, Vec<Value>>;

pub(crate) fn folds() -> [Fold; 3] {
    [Fold::Sum, Fold::best(Extreme::Min), Fold::best(Extreme::Max)]
}

/// The CPU, once for each instruction set that it has.
pub(crate) fn every_cpu() -> impl Iterator<Item = Kernels> {
    Simd::supported().map(|simd| Kernels::with_simd(simd, Monitor::default()))
}

pub(crate) fn cpu() -> Kernels {
    Kernels::cpu(Monitor::default())
}

pub(crate) fn no_limits() -> Limits {
    Limits::new(Monitor::default(), None)
}

pub(crate) fn number(ty: &Type, value: impl Into<f64>) -> Value {
    with_number!(ty, T => (value.into() as T).into(), _ => panic!("{ty} is not a number"))
}

/// A comparison, or else a call of its first argument's type.
pub(crate) fn call<const N: usize>(function: Function, arguments: [&Expr; N]) -> Expr {
    let compares = matches!(function, Less | LessOrEqual | Equal | NotEqual);
    typed(function, arguments, if compares { Type::Bool } else { arguments[0].ty() })
}

pub(crate) fn typed<const N: usize>(function: Function, arguments: [&Expr; N], ty: Type) -> Expr {
    Expr::call(function, arguments.map(Expr::clone).into(), ty, None)
}

pub(crate) fn map_of(tables: Vec<Vertices>, filter: Option<Expr>, output: Vec<Expr>) -> VertexMap {
    VertexMap { id_type: tables[0].ids.ty(), tables, absent: Vec::new(), filter, output }
}

pub(crate) fn clique(variables: usize, constraints: &[Constraint], group_by: &[usize]) -> Intersect {
    let edges = (0..variables).flat_map(|b| (0..b).map(move |a| [a, b])).collect();
    Intersect {
        variables,
        edges,
        constraints: constraints.to_vec(),
        group_by: group_by.to_vec(),
        ..Intersect::default()
    }
}

/// A dictionary that stores the ids in the given order.
pub(crate) fn stored_as(ids: Vec<i64>) -> Arc<Dictionary> {
    let order_by = |key: &dyn Fn(usize) -> i64| {
        let mut order = Vec::from_iter(0..ids.len() as u32);
        order.sort_by_key(|&at| key(at as usize));
        order
    };
    let ascending = order_by(&|code| ids[code]);
    let ranks = order_by(&|rank| ascending[rank].into());
    Arc::new(Dictionary::from_parts(Column::Long(ids.into()), ascending.into(), ranks.into()).unwrap())
}

/// An unweighted graph, from pairs of stored numbers.
pub(crate) fn graph_of(ids: &Arc<Dictionary>, edges: impl IntoIterator<Item = (u32, u32)>) -> Graph {
    let (sources, targets): (Vec<u32>, Vec<u32>) = edges.into_iter().unzip();
    Graph::from_codes(ids.clone(), &sources, &targets, None).unwrap()
}

/// Exact, as the fixtures hold only small whole numbers.
pub(crate) fn combine(fold: &Fold, a: Value, b: Value) -> Value {
    match fold {
        Fold::Best { extreme: Extreme::Min, .. } => a.min(b),
        Fold::Best { extreme: Extreme::Max, .. } => a.max(b),
        _ => number(&a.ty(), a.as_f64().unwrap() + b.as_f64().unwrap()),
    }
}

pub(crate) fn rows(table: &Vertices) -> RowsByVertex {
    let (codes, columns) = table.gather().unwrap();
    let columns: Vec<Column> = columns.iter().map(Column::decoded).collect();
    let row = |(row, &code)| (code, columns.iter().map(|column| column.value(row)).collect());
    codes.listed().iter().enumerate().map(row).collect()
}

/// A source of random data over one set of vertices.
pub(crate) struct World {
    pub ids: Arc<Dictionary>,
    random: Xoshiro256PlusPlus,
}

impl World {
    /// Vertices with ids of type `long` or `String`.
    pub fn new(vertices: usize, id_type: &Type) -> Self {
        let id = |vertex: usize| {
            let id = vertex as i64 * 7919 % 1_000_003 - 5000;
            if *id_type == Type::String { id.to_string().into() } else { id.into() }
        };
        let ids: Vec<Value> = (0..vertices).map(id).collect();
        let (ids, _) = Dictionary::encode(&[Column::from_values(id_type, ids.iter())]).unwrap();
        Self { ids, random: Xoshiro256PlusPlus::seed_from_u64(vertices as u64) }
    }

    /// Weighted edges with repeats and loops, `into_hub` of which share one target.
    pub fn graph(&mut self, edges: usize, into_hub: usize) -> Graph {
        let (sources, mut targets) = (self.codes(edges), self.codes(edges));
        targets[..into_hub].fill(self.ids.len() as u32 / 2);
        let weights = Column::Int((0..edges).map(|_| self.random.random_range(0..5)).collect());
        Graph::from_codes(self.ids.clone(), &sources, &targets, Some(&weights)).unwrap()
    }

    /// A column of small numbers. Absent vertices hold the type's extreme.
    pub fn numbers(&mut self, ty: &Type, density: f64) -> Vertices {
        let junk = match ty {
            Type::Int => i32::MAX.into(),
            Type::Long => i64::MIN.into(),
            Type::Float => f32::NAN.into(),
            _ => f64::NEG_INFINITY.into(),
        };
        let (present, flags) = self.presence(density);
        let value = |&is_present| {
            if is_present { number(ty, self.random.random_range(-3..6)) } else { Value::clone(&junk) }
        };
        let values: Vec<Value> = flags.iter().map(value).collect();
        Vertices { present, ..Vertices::of_all(&self.ids, Column::from_values(ty, values.iter())) }
    }

    /// A column of labels among the first few vertices. Absent vertices hold an invalid code.
    pub fn labels(&mut self, distinct: usize, density: f64) -> Vertices {
        let (present, flags) = self.presence(density);
        let code =
            |&is_present| if is_present { self.random.random_range(0..distinct as u32) } else { u32::MAX };
        let labels = coded(Vec::from_iter(flags.iter().map(code)), &self.ids, self.ids.ty());
        Vertices { present, ..Vertices::of_all(&self.ids, labels) }
    }

    fn presence(&mut self, density: f64) -> (Presence, Vec<bool>) {
        let flags: Vec<bool> = (0..self.ids.len()).map(|_| self.random.random_bool(density)).collect();
        let members = (0..flags.len() as u32).filter(|&vertex| flags[vertex as usize]);
        (if density == 1.0 { Presence::All } else { Bitmap::of(flags.len(), members).into() }, flags)
    }

    fn codes(&mut self, count: usize) -> Vec<u32> {
        (0..count).map(|_| self.random.random_range(0..self.ids.len() as u32)).collect()
    }
}
