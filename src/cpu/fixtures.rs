//! Seeded graphs and tables for testing the steps against plain loops.

use std::collections::BTreeMap;
use std::sync::Arc;

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::kernel::simd::Simd;
use crate::kernel::{Kernels, Presence, Vertices};
use crate::monitor::Monitor;
use crate::plan::{Expr, Extreme, Fold, Function};
use crate::storage::{Bitmap, Coded, Codes, Column, Dictionary, Graph, Type, Value};

pub(crate) const NUMBERS: [Type; 4] = [Type::Int, Type::Long, Type::Float, Type::Double];

/// A vertex table's rows.
pub(crate) type Rows = BTreeMap<u32, Vec<Value>>;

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

pub(crate) fn number(ty: &Type, value: i32) -> Value {
    match ty {
        Type::Int => value.into(),
        Type::Long => i64::from(value).into(),
        Type::Float => (value as f32).into(),
        _ => f64::from(value).into(),
    }
}

pub(crate) fn call<const N: usize>(function: Function, arguments: [&Expr; N]) -> Expr {
    let compares = matches!(function, Function::Less | Function::NotEqual);
    let ty = if compares { Type::Bool } else { arguments[0].ty() };
    Expr::call(function, arguments.map(Expr::clone).into(), ty, None)
}

/// Exact, as the fixtures hold only small whole numbers.
pub(crate) fn combine(fold: &Fold, a: Value, b: Value) -> Value {
    match fold {
        Fold::Best { extreme: Extreme::Min, .. } => a.min(b),
        Fold::Best { extreme: Extreme::Max, .. } => a.max(b),
        _ => number(&a.ty(), (a.as_f64().unwrap() + b.as_f64().unwrap()) as i32),
    }
}

pub(crate) fn rows(table: &Vertices) -> Rows {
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
        let weights = self.column(&Type::Int, edges);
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
        Vertices {
            ids: self.ids.clone(),
            present,
            columns: vec![Column::from_values(ty, values.iter()).into()],
        }
    }

    /// A column of the first few vertices. Absent vertices hold a code that is no vertex.
    pub fn labels(&mut self, distinct: usize, density: f64) -> Vertices {
        let (present, flags) = self.presence(density);
        let code =
            |&is_present| if is_present { self.random.random_range(0..distinct as u32) } else { u32::MAX };
        let codes = Codes::Listed(flags.iter().map(code).collect());
        let labels = Column::Coded(Coded { codes, dictionary: self.ids.clone(), ty: self.ids.ty() });
        Vertices { ids: self.ids.clone(), present, columns: vec![labels.into()] }
    }

    fn presence(&mut self, density: f64) -> (Presence, Vec<bool>) {
        let flags: Vec<bool> = (0..self.ids.len()).map(|_| self.random.random_bool(density)).collect();
        let members = (0..flags.len() as u32).filter(|&vertex| flags[vertex as usize]);
        (if density == 1.0 { Presence::All } else { Bitmap::of(flags.len(), members).into() }, flags)
    }

    fn codes(&mut self, count: usize) -> Vec<u32> {
        (0..count).map(|_| self.random.random_range(0..self.ids.len() as u32)).collect()
    }

    fn column(&mut self, ty: &Type, rows: usize) -> Column {
        let values: Vec<Value> = (0..rows).map(|_| number(ty, self.random.random_range(0..5))).collect();
        Column::from_values(ty, values.iter())
    }
}
