//! The lists that a query starts from.

use std::rc::Rc;
use std::sync::Arc;

use super::clause::{Atom, Clause};
use super::scalars::field;
use super::value::{Comprehension, Value};
use super::{Flattener, mistyped};
use crate::collections::columns::Shape;
use crate::collections::source::Source;
use crate::collections::term::Term;
use crate::error::{Error, Result};
use crate::formats::{BoundGraph, Named};
use crate::plan::{Expr, Function, GraphColumn, GraphRows, Op, Origin, Plan, PropertyScan};
use crate::storage::Type;

/// A source, and the name under which the plan scans each of its tables.
pub(super) struct Input {
    pub source: Arc<Source>,
    pub item: Shape,
    pub tables: Vec<Arc<str>>,
}

impl Flattener<'_> {
    pub(super) fn source(&mut self, source: &Arc<Source>, item: Shape) -> Comprehension {
        let is_same = |known: &Input| {
            known.source.is_same_file(source) && known.item.table_columns() == item.table_columns()
        };
        let known = self.inputs.iter().position(is_same);
        let mut tables = Vec::new();
        let list =
            self.scan(&format!("input{}", known.unwrap_or(self.inputs.len()) + 1), &mut tables, item, None);
        match known {
            Some(_) => self.log.record("merge_sources", None),
            None => self.inputs.push(Input { source: source.clone(), item, tables }),
        }
        list
    }

    /// `owner` has the position of the outer item, and the generators down to it.
    fn scan(
        &mut self,
        source: &str,
        tables: &mut Vec<Arc<str>>,
        item: Shape,
        owner: Option<(usize, &Rc<[Plan]>)>,
    ) -> Comprehension {
        let name: Arc<str> =
            if owner.is_none() { source.into() } else { format!("{source}.{}", tables.len()).into() };
        tables.push(name.clone());
        let given = Vec::from_iter(owner.map(|(position, _)| position));
        let (fields, types) = item.fields();
        let schema = [vec![Type::Long; 1 + given.len()], types].concat();
        let origin = |keys: &[&str]| {
            Origin::new(name.clone(), None)
                .with_columns(keys.iter().copied().chain(fields.iter().map(|it| &**it)))
        };
        let scan = Op::Scan { name: name.clone(), key: Some(1) };
        let mut rows = Plan::leaf(scan, schema, origin(&["position", "owner"][..=given.len()]));
        if owner.is_some() {
            let by_owner = rows.project([1, 0].into_iter().chain(2..rows.schema.len()));
            rows = by_owner.with_origin(Some(origin(&["owner", "position"])));
        }
        let binds = self.variables.fresh_columns(&rows, given.len());
        let reached_by = owner.map_or(Rc::default(), |(_, generators)| generators.clone());
        let generators = reached_by.iter().chain([&rows]).cloned().collect();
        let item = Value::of_shape(item, &mut |leaf| match leaf {
            Shape::List(inner) => self.scan(source, tables, *inner, Some((binds[0], &generators))).into(),
            scalar => Value::blank(scalar),
        });
        let (item, position) =
            (item.with_scalars(self.variables.exprs(&binds[1..])), self.variables.expr(binds[0]));
        let atom = Atom { rows, given, binds, reached_by: Some(reached_by) };
        let list = Comprehension::new(vec![Clause::Each(atom)], vec![(position, false)], item);
        Comprehension { is_numbered: owner.is_none(), ..list }
    }

    pub(super) fn checkpoint(&mut self, term: &Term, item: Shape) -> Result<Value> {
        let (file, is_saved) = self.scopes.checkpoints.get(&term.serial).cloned().ok_or_else(mistyped)?;
        if is_saved {
            return Ok(self.source(&Arc::new(Source::Saved(file)), item).into());
        }
        let list = self.list(term, 0)?;
        let list = Value::from(self.materialize(list));
        self.checkpoints.push((file, item, list.clone()));
        Ok(list)
    }

    pub(super) fn vertices(&mut self, id: &Type) -> Result<Comprehension> {
        self.graph_with(id)?;
        let origin = Origin::new("Node", None).with_columns(Op::Nodes.view_columns());
        let list = self.ascending(Plan::leaf(Op::Nodes, vec![id.clone()], origin));
        Ok(Comprehension { item: Value::Scalar(list.order[0].0.clone()), ..list })
    }

    pub(super) fn edges(&mut self, id: &Type, weighted: bool) -> Result<Comprehension> {
        let graph = self.graph_with(id)?;
        if weighted && !graph.holds_weights_as(&Type::Double)? {
            return Err(Error::program("`f64` cannot hold every weight of the graph")
                .with_help("read the edges into a table with a `long` weight, by a rule"));
        }
        let schema = [id.clone(), id.clone()].into_iter().chain(weighted.then_some(Type::Double));
        let origin = Origin::new("Edge", None).with_columns(Op::Edges.view_columns());
        if !weighted || !graph.had_repeats() {
            return Ok(self.ascending(Plan::leaf(Op::Edges, schema.collect(), origin)));
        }
        // The number that tells an edge's repeats apart orders them, and is no part of the item.
        let list = self.ascending(Plan::edges_with_repeats(schema.chain([Type::Long]).collect(), origin));
        let fields = list.keys().take(Op::WEIGHT_COLUMN + 1).cloned().map(Value::Scalar).collect();
        Ok(Comprehension { item: Value::Record(fields), ..list })
    }

    pub(super) fn properties(
        &mut self,
        of_edges: bool,
        id: &Type,
        names: &[String],
        item: Shape,
    ) -> Result<Comprehension> {
        let (graph, types, ids) = (self.graph_with(id)?, item.table_columns().1, 1 + usize::from(of_edges));
        if names.len() != types.len() {
            return Err(Error::program(format!(
                "{} names are given for {} fields",
                names.len(),
                types.len()
            )));
        }
        let column = |(name, ty): (&String, Type)| match graph.properties().find(of_edges, name) {
            Some(Named::Weight) => Ok((GraphColumn::Weight, ty)),
            Some(Named::Property(property)) => Ok((GraphColumn::Property(property.name.to_string()), ty)),
            None => Err(Error::program(format!("the graph has no property `{name}`"))
                .with_help(graph.properties().listed(of_edges))),
        };
        let mut columns = vec![(GraphColumn::Id, id.clone()); ids];
        columns.extend(names.iter().zip(types).map(column).collect::<Result<Vec<_>>>()?);
        // The number that tells equal edges apart orders them, and is no part of the item.
        columns.extend(of_edges.then_some((GraphColumn::Position, Type::Long)));
        let (rows, name) =
            if of_edges { (GraphRows::EveryEdge, "Edge") } else { (GraphRows::Vertices, "Node") };
        let scan = PropertyScan::new(rows, columns).plan(Origin::new(name, None));
        let (all, fields) = (scan.columns(), item.fields_of_table(ids));
        let list = self.ascending(scan.map([&all[..ids], &fields, &all[ids + names.len()..]].concat()));
        let mut keys = Vec::from_iter(list.keys().cloned());
        let properties = Value::blank(item).with_scalars(keys.split_off(ids));
        let fields = keys.into_iter().map(Value::Scalar).chain([properties]).collect();
        Ok(Comprehension { item: Value::Record(fields), ..list })
    }

    fn graph_with(&self, id: &Type) -> Result<&dyn BoundGraph> {
        let graph = self.graph.ok_or_else(|| Error::program("the query reads a graph, and none is bound"))?;
        let [wanted, found] =
            [id.clone(), graph.id_type()].map(|ty| if ty == Type::String { "String" } else { "i64" });
        let refusal = || Error::program(format!("the graph's ids are `{found}`, not `{wanted}`"));
        if wanted == found { Ok(graph) } else { Err(refusal()) }
    }

    /// Distinct rows as records, in their own order.
    fn ascending(&mut self, rows: Plan) -> Comprehension {
        let binds = self.variables.fresh_columns(&rows, 0);
        let columns = self.variables.exprs(&binds);
        let order = columns.iter().map(|column| (column.clone(), false)).collect();
        let item = Value::Record(columns.into_iter().map(Value::Scalar).collect());
        Comprehension::new(vec![Clause::Each(Atom::new(rows, Vec::new(), binds))], order, item)
    }

    /// The items, of type `ty`, of a scalar that is an array.
    pub(super) fn items(&mut self, array: Expr, ty: &Type) -> Comprehension {
        let ascends = matches!(array.as_call(), Some((Function::Range, _)));
        let variable = self.variables.fresh(if ascends { ty.clone() } else { Type::Bytes });
        let each = self.variables.expr(variable);
        let (array, key, item) = if ascends {
            (array, each.clone(), each)
        } else {
            let pairs = Expr::call(Function::Enumerate, vec![array], Type::Bytes.list(), None);
            (pairs, field(&each, 0, &Type::Long), field(&each, 1, ty))
        };
        Comprehension::new(vec![Clause::Unnest(variable, array)], vec![(key, false)], Value::Scalar(item))
    }
}
