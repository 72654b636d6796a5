//! The vector operators against a model that works a row at a time.

mod fixpoint;
mod model;
mod plans;
mod reduce;
mod select;

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;

use super::{Environment, Relation, Shape, execute};
use crate::error::Result;
use crate::plan::{Expr, Function, Op, Plan, Select, Step};
use crate::storage::{Batch, Codes, Column, Dictionary, DictionaryColumn, Graph, Type, Value};

type Row = Vec<Value>;

/// How a test holds its tables of ints.
#[derive(Clone, Copy, Debug)]
enum Encoding {
    Plain,
    /// By a dictionary of the table's own, so that codes mean nothing elsewhere.
    DictionaryColumn,
    Graph,
}

const ENCODINGS: [Encoding; 3] = [Encoding::Plain, Encoding::DictionaryColumn, Encoding::Graph];

/// Adds a table, and gives the plan that reads it.
fn table(environment: &mut Environment, relation: impl Into<Relation>) -> Plan {
    let (name, relation) = (format!("T{}", environment.tables.len()), relation.into());
    let plan =
        Plan::new(Op::Scan { name: name.as_str().into(), key: None }, Vec::new(), relation.schema().to_vec());
    environment.tables.insert(name.into(), relation);
    plan
}

fn ints(values: impl IntoIterator<Item = i32>) -> Column {
    Column::Int(values.into_iter().collect())
}

fn random_ints(random: &mut Random, rows: usize, columns: usize, below: i32) -> Batch {
    Batch::new((0..columns).map(|_| ints((0..rows).map(|_| random.random_range(0..below)))).collect())
}

/// Codes the first two columns. A graph takes a third as its weight.
fn encoded(mut batch: Batch, encoding: Encoding) -> Relation {
    let (ids, codes) = Dictionary::encode(&batch.columns[..2]).unwrap();
    match encoding {
        Encoding::Plain => batch.into(),
        Encoding::DictionaryColumn => {
            for (column, codes) in batch.columns.iter_mut().zip(codes) {
                *column = Column::Dictionary(DictionaryColumn {
                    codes: Codes::Listed(codes),
                    dictionary: ids.clone(),
                    ty: Type::Int,
                });
            }
            batch.into()
        }
        Encoding::Graph => {
            let graph = Graph::from_codes(ids, &codes[0], &codes[1], batch.columns.get(2)).unwrap();
            Relation::new(Shape::Graph(graph), batch.types())
        }
    }
}

fn v(variable: usize) -> Expr {
    Expr::Variable(variable, Type::Int)
}

fn int(value: i32) -> Expr {
    Expr::Constant(value.into())
}

fn call(function: Function, a: Expr, b: Expr) -> Expr {
    use Function::*;
    let ty = match function {
        Equal | NotEqual | Less | LessOrEqual | And => Type::Bool,
        Range => Type::Int.list(),
        _ => a.ty(),
    };
    Expr::call(function, vec![a, b], ty, None)
}

/// A query whose variables are all ints. The inputs of its negations come last, with no variables.
fn query(body: &[(&Plan, &[usize])], steps: Vec<Step>, output: Vec<Expr>) -> Plan {
    let atoms = body.iter().map(|(_, variables)| variables.to_vec()).filter(|atom| !atom.is_empty());
    let select =
        Select { variables: vec![Type::Int; 12], atoms: atoms.collect(), steps, output, ..Select::default() };
    Plan::select(select, body.iter().map(|&(input, _)| input.clone()).collect())
}

fn sorted_rows(batch: &Batch) -> Vec<Row> {
    let mut rows: Vec<Row> = (0..batch.rows).map(|row| batch.row(row)).collect();
    rows.sort();
    rows
}

fn run(plan: &Plan, environment: &Environment) -> Result<Batch> {
    execute(std::slice::from_ref(plan), environment)?.relations[0].batch()
}

/// For results too large to box.
fn sorted_ints<const COLUMNS: usize>(plan: &Plan, environment: &Environment) -> Vec<[i32; COLUMNS]> {
    let batch = run(plan, environment).unwrap();
    let mut rows = vec![[0; COLUMNS]; batch.rows];
    for (at, column) in batch.columns.iter().enumerate() {
        let Column::Int(values) = column.decoded() else { panic!("not a column of ints") };
        rows.iter_mut().zip(values.iter()).for_each(|(row, &value)| row[at] = value);
    }
    rows.sort_unstable();
    rows
}

#[track_caller]
fn assert_agrees(plan: &Plan, environment: &Environment) {
    let mut expected = model::evaluate(plan, environment, &[]);
    expected.sort();
    assert_eq!(sorted_rows(&run(plan, environment).unwrap()), expected, "{:?}", plan.op);
}
