//! Relations that come from outside: `scan`, `samplescan` and `load`.

use std::path::Path;
use std::sync::Arc;

use super::{Lowering, columns, origin};
use crate::error::{Error, Result};
use crate::formats::{BoundGraph, DateOrder, Delimited, Location};
use crate::message::message;
use crate::myrial::syntax::ast::{Name, Schema};
use crate::myrial::syntax::names_in;
use crate::myrial::{Content, Found, Input, Relation};
use crate::plan::{Draw, GraphColumn, GraphRows, Op, Plan, PropertyScan, Random, Scope};
use crate::storage::graph::Property;
use crate::storage::{Type, Value};
use crate::syntax::{refuse, suggestion};

impl Lowering<'_> {
    pub(super) fn scan(&mut self, name: &Name) -> Result<Relation> {
        if !self.scanned.contains_key(&name.text) {
            let relation = match self.catalog.find(&name.text).map_err(|error| error.at(&name.span))? {
                Some(Found::Table(input)) => self.widened(name, input)?,
                Some(Found::Edges(graph)) => edges(name, graph),
                Some(Found::Nodes(graph)) => vertices(name, graph),
                None => return Err(self.not_stored(name)),
            };
            self.scanned.insert(name.text.clone(), relation);
        }
        let stored = self.effects.iter().find(|effect| effect.stores(&name.text));
        Ok(stored.map_or(&self.scanned[&name.text], |effect| &effect.relation).clone())
    }

    fn not_stored(&self, Name { text, span }: &Name) -> Error {
        let known = self.catalog.names();
        let help = if self.effects.iter().any(|effect| effect.stores(text)) {
            "it must exist before the program starts; use the variable that was stored".into()
        } else if matches!(&**text, "Edge" | "Node") {
            message!("name a graph, as in {}", Graph)
        } else if known.is_empty() {
            message!("store it first, or give it rows with {}", Input = text)
        } else {
            suggestion(text, known.iter().map(String::as_str), "the stored relations are").into()
        };
        refuse(span, format!("there is no stored relation `{text}`"), help)
    }

    /// A stored relation, with its numbers widened to 64 bits.
    fn widened(&mut self, stored: &Name, input: Input) -> Result<Relation> {
        if input.names.is_empty() {
            let message = format!("`{}` has no columns", stored.text);
            return Err(refuse(&stored.span, message, "give its file a header"));
        }
        let Relation { mut plan, names, .. } = self.input(stored, input);
        let widened = |(column, ty): (usize, &Type)| match ty.required() {
            Type::Int => Ok(plan.column(column).cast_values(&Type::Long)),
            Type::Float => Ok(plan.column(column).cast_values(&Type::Double)),
            Type::List(_) => {
                let message = format!("the column `{}` of `{}` holds lists", names[column], stored.text);
                Err(refuse(&stored.span, message, "MyriaL has no lists; flatten them with a rule first"))
            }
            _ => Ok(plan.column(column)),
        };
        let columns = plan.schema.iter().enumerate().map(widened).collect::<Result<_>>()?;
        plan = plan.map(columns).with_origin(plan.origin.clone());
        Ok(Relation { plan, names, is_single: false })
    }

    fn input(&mut self, label: &Name, input: Input) -> Relation {
        self.session.inputs_named += 1;
        let name: Arc<str> = format!("{}@{}", label.text, self.session.inputs_named).into();
        let (names, schema) = (columns::unique(input.names.iter().cloned().map(Some)), input.types.clone());
        self.session.inputs.insert(name.clone(), input);
        leaf(label, Op::Scan { name, key: None }, names, schema)
    }

    pub(super) fn load(
        &mut self,
        location: &Name,
        schema: &Schema,
        options: &[(Name, Value)],
    ) -> Result<Relation> {
        let path = Path::new(&*location.text);
        Location::of(path).map_err(|error| error.at(&location.span))?;
        let Relation { plan, names, .. } = empty(schema);
        let mut format = Delimited::new(names.clone(), plan.schema.clone());
        for (Name { text, span }, value) in options {
            let character = || match value {
                Value::String(text) if text.len() == 1 && !text.contains(['\r', '\n']) => {
                    Ok(text.as_bytes()[0])
                }
                _ => Err(refuse(
                    span,
                    format!("`{text}` must be one ASCII character"),
                    "write it like `\"\\t\"`",
                )),
            };
            match &**text {
                "delimiter" => format.delimiter = character()?,
                "quote" => format.quote = character()?,
                "escape" => format.escape = Some(character()?),
                "date_order" => {
                    let orders = [("dmy", DateOrder::Dmy), ("mdy", DateOrder::Mdy), ("ymd", DateOrder::Ymd)];
                    let found = orders.into_iter().find(|(name, _)| *value == Value::from(*name));
                    let unknown =
                        || refuse(span, "this is no order of dates", "write \"dmy\", \"mdy\" or \"ymd\"");
                    format.date_order = Some(found.ok_or_else(unknown)?.1);
                }
                "skip" => {
                    let lines = value.as_i64().and_then(|lines| lines.try_into().ok());
                    format.skip =
                        lines.ok_or_else(|| refuse(span, "`skip` must count lines", "write `skip=1`"))?;
                }
                _ => {
                    let help = suggestion(
                        text,
                        ["skip", "delimiter", "quote", "escape", "date_order"],
                        "the options are",
                    );
                    return Err(refuse(span, format!("there is no option `{text}`"), help));
                }
            }
        }
        let types = format.settle(path)?;
        Ok(self.input(location, Input { names, types, content: Content::Text(path.into(), format) }))
    }

    pub(super) fn draw(&self, draw: Draw, rows: Plan) -> Plan {
        let mut schema = rows.schema.clone();
        schema.extend((draw == Draw::Column).then_some(Type::Double));
        let inputs = [rows].into_iter().chain(self.pass.clone()).collect();
        Plan::new(Op::Random(Random { identity: Scope::fresh(), draw }), inputs, schema)
    }
}

pub(super) fn empty(schema: &Schema) -> Relation {
    let (names, types) = schema.iter().map(|(name, ty)| (name.text.to_string(), ty.clone())).unzip();
    Relation { plan: Plan::union(types, Vec::new()), names, is_single: false }
}

fn edges(name: &Name, graph: &dyn BoundGraph) -> Relation {
    let weighted = graph.provenance().weighted;
    let mut columns = vec![(GraphColumn::Id, graph.id_type()); 2];
    columns.extend(weighted.then(|| (GraphColumn::Weight, graph.facts().weight_type())));
    let properties = graph.properties().edges.iter().flat_map(|table| &table.columns);
    let mut edges = view(name, Op::Edges, columns, properties);
    if edges.plan.op == Op::Edges && weighted && graph.had_repeats() {
        edges.plan =
            Plan::edges_with_repeats(edges.plan.schema.clone(), origin(name).with_columns(&edges.names));
    }
    edges
}

fn vertices(name: &Name, graph: &dyn BoundGraph) -> Relation {
    view(name, Op::Nodes, vec![(GraphColumn::Id, graph.id_type())], graph.properties().vertices.iter())
}

/// The `columns`, and those of the `properties` that the program mentions. So one that names none sees the
/// plain graph, and gets its kernels.
fn view<'a>(
    name: &Name,
    op: Op,
    mut columns: Vec<(GraphColumn, Type)>,
    properties: impl Iterator<Item = &'a Property>,
) -> Relation {
    let mut names = Vec::from_iter(op.view_columns()[..columns.len()].iter().map(ToString::to_string));
    let (plain, words) = (columns.len(), Vec::from_iter(names_in(&name.span.source.text)));
    for property in properties {
        if let Some(word) = words.iter().copied().find(|word| property.is_called(word))
            && !op.view_columns().contains(&word)
            && let Some(ty) = widened(&property.ty)
        {
            names.push(word.into());
            columns.push((GraphColumn::Property(property.name.to_string()), ty));
        }
    }
    let names = columns::unique(names.into_iter().map(Some));
    let origin = origin(name).with_columns(&names);
    let plan = match op {
        _ if columns.len() == plain => {
            Plan::leaf(op, columns.into_iter().map(|(_, ty)| ty).collect(), origin)
        }
        Op::Nodes => PropertyScan::new(GraphRows::Vertices, columns).plan(origin),
        _ => PropertyScan::new(GraphRows::EveryEdge, columns).plan(origin),
    };
    Relation { plan, names, is_single: false }
}

/// MyriaL's numbers have 64 bits, and it has no lists.
fn widened(ty: &Type) -> Option<Type> {
    match ty {
        Type::Optional(item) => widened(item).map(Type::optional),
        Type::Int => Some(Type::Long),
        Type::Float => Some(Type::Double),
        Type::List(_) => None,
        _ => Some(ty.clone()),
    }
}

fn leaf(name: &Name, op: Op, names: Vec<String>, schema: Vec<Type>) -> Relation {
    Relation { plan: Plan::leaf(op, schema, origin(name).with_columns(&names)), names, is_single: false }
}
