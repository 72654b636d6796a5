//! One flat result for each list in a query's type, and the way back from those to its value.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexSet;

use super::Flattener;
use super::sources::Input;
use super::value::{Comprehension, Value};
use crate::collections::columns::{Columns, Shape};
use crate::collections::nest::{Layout, Level};
use crate::error::Result;
use crate::exec::Relation;
use crate::formats::{ReadFiles, Transaction, write_table};
use crate::limits::Limits;
use crate::monitor::Monitor;
use crate::optimize::Root;
use crate::plan::{Expr, Merges};
use crate::storage::Batch;

/// A query as flat plans.
pub(crate) struct Flattened {
    pub roots: Vec<Root>,
    inputs: Vec<Input>,
    /// The root with the one row of the scalars that are in no list, if there are any.
    scalars: Option<usize>,
    value: Layout,
    checkpoints: Vec<(PathBuf, Shape, Layout)>,
}

impl Flattened {
    /// The tables that the plans scan.
    pub fn read_inputs(&self, monitor: &Monitor) -> Result<HashMap<Arc<str>, Relation>> {
        let mut all = HashMap::new();
        for Input { source, item, tables } in &self.inputs {
            all.extend(
                tables.iter().cloned().zip(source.read(*item, monitor)?.into_iter().map(Relation::from)),
            );
        }
        Ok(all)
    }

    /// For each scanned table, the columns that hold weights of merged repeated edges.
    pub fn input_merges(&self) -> HashMap<Arc<str>, Merges> {
        let of_input = |input: &Input| {
            Vec::from_iter((0..).zip(&input.tables).map(|(at, name)| (name.clone(), input.source.merges(at))))
        };
        self.inputs.iter().flat_map(of_input).collect()
    }

    /// From the merges of each root, those of the items of each list in the value, depth first.
    pub fn item_merges(&self, roots: &[Merges]) -> Vec<Merges> {
        self.value.item_merges(roots)
    }

    /// The query's value, from those of the roots.
    pub fn nest(&self, results: &[Relation], limits: &Limits) -> Result<Columns> {
        self.value.nest(&self.outermost_row(results)?, &[1], results, limits)
    }

    /// What its sources read, or were read from.
    pub fn files(&self) -> ReadFiles {
        Vec::from_iter(self.inputs.iter().map(|input| input.source.files())).iter().collect()
    }

    pub fn checkpoint_files(&self) -> Vec<PathBuf> {
        self.checkpoints.iter().map(|(file, ..)| file.clone()).collect()
    }

    pub fn save_checkpoints(
        &self,
        results: &[Relation],
        limits: &Limits,
        transaction: &mut Transaction,
        monitor: &Monitor,
    ) -> Result<()> {
        self.checkpoints.iter().try_for_each(|(file, item, list)| {
            let rows = list.nest(&self.outermost_row(results)?, &[1], results, limits)?.into_items();
            file.parent().map_or(Ok(()), |folder| transaction.make_folder(folder))?;
            let (names, types) = item.fields();
            transaction.store(file, |path| write_table(path, (&names, &types), &rows, monitor))
        })
    }

    fn outermost_row(&self, results: &[Relation]) -> Result<Batch> {
        self.scalars.map_or(Ok(Batch { rows: 1, columns: Vec::new() }), |root| results[root].batch())
    }
}

/// The columns of one result, after its segment.
type Outputs = IndexSet<Expr>;

impl Flattener<'_> {
    pub(super) fn finish(mut self, value: &Value) -> Flattened {
        let (mut roots, mut outputs) = (Vec::new(), Outputs::default());
        let value = self.lay_out("result", value, &mut outputs, &mut roots);
        let checkpoints =
            (1..).zip(std::mem::take(&mut self.checkpoints)).map(|(number, (file, item, list))| {
                (file, item, self.lay_out(&format!("checkpoint{number}"), &list, &mut outputs, &mut roots))
            });
        let checkpoints = checkpoints.collect();
        let scalars = (!outputs.is_empty()).then(|| {
            roots.push(Root::new("result", self.select(&[], &Vec::from_iter(outputs))));
            roots.len() - 1
        });
        Flattened { roots, inputs: self.inputs, scalars, value, checkpoints }
    }

    fn lay_out(&mut self, name: &str, value: &Value, outputs: &mut Outputs, roots: &mut Vec<Root>) -> Layout {
        match value {
            Value::Scalar(value) => Layout::Scalar(outputs.insert_full(value.clone()).0),
            Value::Record(fields) => {
                let field = |(at, field)| self.lay_out(&format!("{name}.{at}"), field, outputs, roots);
                Layout::Record(fields.iter().enumerate().map(field).collect())
            }
            Value::List(list) => {
                Layout::List(Box::new(self.level(&format!("{name}[]"), list, outputs, roots)))
            }
        }
    }

    /// The result has a segment for each distinct list, however many outer items share it.
    fn level(
        &mut self,
        name: &str,
        list: &Comprehension,
        outer: &mut Outputs,
        roots: &mut Vec<Root>,
    ) -> Level {
        let mut list = list.instance(&mut self.variables);
        if !list.item.lists().is_empty() {
            list = self.materialize(list);
        }
        let mut outputs = Outputs::default();
        let order =
            list.order.into_iter().map(|(key, descends)| (outputs.insert_full(key).0, descends)).collect();
        self.context.enter(list.clauses);
        let item = self.lay_out(name, &list.item, &mut outputs, roots);
        let (clauses, outputs) = (self.context.leave(), Vec::from_iter(outputs));
        let segment = self.segment(&clauses, &outputs);
        let rows = self.rows(&segment, &clauses, &outputs, false);
        roots.push(Root { is_nested: !segment.is_empty(), ..Root::new(name, rows) });
        let link =
            segment.iter().map(|&variable| outer.insert_full(self.variables.expr(variable)).0).collect();
        Level { link, result: roots.len() - 1, order, item }
    }
}
