//! Parameters: typed when a program is compiled, and given values each time it runs.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::Environment;
use super::kind::Kind;
use super::program::{Names, TableId};
use super::syntax::number;
use super::term::Term;
use crate::error::{Error, Result, Span};
use crate::formats::BoundGraph;
use crate::message::message;
use crate::plan::Expr;
use crate::storage::{Type, Value};
use crate::syntax::refuse;

/// The parameters whose defaults come from the graph.
pub(crate) const OF_GRAPH: [&str; 2] = ["N", "directed"];

/// What the caller gave for a parameter.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Argument {
    /// A word from a command line. It is typed as a literal would be, and is otherwise a string.
    Text(String),
    Value(Value),
}

pub(crate) type Arguments = HashMap<Arc<str>, Argument>;

/// The parameters of a compiled program.
#[derive(Clone, Debug, Default)]
pub(crate) struct Parameters(BTreeMap<Arc<str>, Vec<Slot>>);

/// How a `use` sets a parameter. Any value that it knows is among the defaults.
#[derive(Clone)]
pub(super) struct Passed {
    /// The parameter whose value it takes, unless it is a constant.
    pub from: Option<Arc<str>>,
    /// Whether that has no default, so that the used program's must not stand in.
    pub is_required: bool,
    pub span: Span,
}

/// One way in which a parameter is read. Two used programs may give one name two defaults.
#[derive(Clone, Debug)]
pub(super) struct Slot {
    name: Arc<str>,
    /// Its name in the plan.
    key: Arc<str>,
    kind: Kind,
    default: Option<Value>,
    expected: Option<Kind>,
    /// Its value at compile time, if it ends a column's range or bounds a rank.
    fixed: Option<Value>,
    /// Whether a `use` gave its value, so that the caller cannot.
    is_constant: bool,
    is_required: bool,
    /// The table that must hold it, if it is a vertex of a graph that a `use` gave.
    vertices: Option<TableId>,
    span: Span,
}

impl Argument {
    fn as_literal(&self) -> Value {
        match self {
            Self::Text(text) => number(text).unwrap_or_else(|| text.as_str().into()),
            Self::Value(value) => value.clone(),
        }
    }

    fn spelling(&self) -> String {
        match self {
            Self::Text(text) => text.clone(),
            Self::Value(value) => value.to_string(),
        }
    }

    /// The ids that it lists, unless it is one. Commas separate those of a word that is no vertex.
    fn ids(&self, graph: Option<&dyn BoundGraph>) -> Option<Vec<Self>> {
        // A graph that cannot be asked fails when the ids are looked up.
        let is_vertex =
            |text: &str| graph.is_some_and(|it| it.has_vertices(&[text.into()]).is_ok_and(|found| found[0]));
        match self {
            Self::Value(Value::List(_, items)) => Some(items.iter().cloned().map(Self::Value).collect()),
            Self::Text(text) if text.contains(',') && !is_vertex(text) => {
                Some(text.split(',').map(|id| Self::Text(id.into())).collect())
            }
            _ => None,
        }
    }

    /// As it is read beside a time, a decimal or a bool, if it can be.
    fn like(&self, ty: &Type) -> Option<Value> {
        match self {
            Self::Text(text) => Value::read_like(text, ty),
            Self::Value(value) => value.given_like(ty),
        }
    }

    fn as_kind(&self, kind: &Kind) -> Option<Value> {
        match (kind, self) {
            (Kind::Vertex(Type::String), _) | (Kind::Plain(Type::String), Self::Text(_)) => {
                Some(self.spelling().into())
            }
            (Kind::Vertex(ty), _) => {
                let spelling = self.spelling();
                Value::Long(spelling.parse().ok().filter(|id: &i64| id.to_string() == spelling)?)
                    .converted(ty)
            }
            (Kind::Plain(ty), _) if let Some(value) = self.like(ty) => value.converted(ty),
            // People also write `.5`, which is no literal of the language.
            (Kind::Plain(ty), Self::Text(text)) if ty.is_float() && number(text).is_none() => {
                Value::Double(text.parse().ok().filter(|real: &f64| real.is_finite())?).converted(ty)
            }
            _ => self.as_literal().converted(kind.simple()?),
        }
    }
}

impl Parameters {
    /// The names that the program reads or gives a default.
    pub fn names(&self) -> Vec<Arc<str>> {
        let can_be_set = |slots: &[Slot]| slots.is_empty() || slots.iter().any(|slot| !slot.is_constant);
        self.0.iter().filter(|(_, slots)| can_be_set(slots)).map(|(name, _)| name.clone()).collect()
    }

    /// Each value that must be in a table of vertices, with that table and its place.
    pub(super) fn given_vertices(&self) -> Vec<(Expr, TableId, Span)> {
        self.0
            .values()
            .flatten()
            .filter_map(|it| Some((it.term().expr(), it.vertices?, it.span.clone())))
            .collect()
    }

    /// The value of each [`Expr::Parameter`] in the plans.
    pub fn bind(
        &self,
        arguments: &Arguments,
        graph: Option<&dyn BoundGraph>,
    ) -> Result<HashMap<Arc<str>, Value>> {
        self.0
            .values()
            .flatten()
            .map(|slot| Ok((slot.key.clone(), slot.value(arguments, graph)?.erased())))
            .collect()
    }

    /// Whether compiling with these arguments would give the same plans.
    pub fn fits(&self, arguments: &Arguments, graph: Option<&dyn BoundGraph>) -> bool {
        self.0.values().flatten().all(|slot| {
            let kind = kind(slot.expected.as_ref(), slot.default.as_ref(), slot.argument(arguments), graph);
            kind.as_ref() == Some(&slot.kind)
                && (slot.fixed.is_none() || slot.value(arguments, graph).is_ok())
        })
    }

    pub(super) fn declare(&mut self, name: &Arc<str>) {
        self.0.entry(name.clone()).or_default();
    }

    /// The slot for a mention of a parameter. `expected` is what its place calls for, of which a
    /// number changes nothing. Where a list of vertices is expected, one will do too.
    pub(super) fn slot(
        &mut self,
        name: &Arc<str>,
        names: &Names,
        expected: Option<&Kind>,
        span: &Span,
        environment: Environment,
    ) -> Result<&mut Slot> {
        let (default, passed) = (default(name, names, environment), names.passed.get(name));
        let (is_constant, is_required) =
            passed.map_or((false, false), |it| (it.from.is_none(), it.is_required));
        let (name, span) = passed.map_or((name, span), |it| (it.from.as_ref().unwrap_or(name), &it.span));
        let matters = |kind: &&Kind| match kind {
            Kind::Plain(ty) => matches!(ty, Type::String | Type::Bool) || ty.is_counted(),
            other => matches!(other, Kind::Vertex(_)),
        };
        let expected = expected.filter(matters).cloned();
        let kind = kind(
            expected.as_ref(),
            default.as_ref(),
            environment.arguments.get(name).filter(|_| !is_constant),
            environment.graph,
        );
        let kind = kind.ok_or_else(|| missing(name, span))?;
        if kind.is_optional() {
            let help = "a variable never holds a null: give it a value, or write `null` in the atom";
            return Err(refuse(span, format!("the parameter `{name}` is null"), help));
        }
        let slots = self.0.entry(name.clone()).or_default();
        let vertices = names.vertices.filter(|_| matches!(kind, Kind::Vertex(_)));
        let same = |slot: &Slot| {
            (&slot.expected, &slot.default, slot.vertices) == (&expected, &default, vertices)
                && (slot.is_constant, slot.is_required) == (is_constant, is_required)
        };
        let index = slots.iter().position(same).unwrap_or(slots.len());
        if index == slots.len() {
            let key = format!("{name}{}", "'".repeat(index)).into();
            slots.push(Slot {
                name: name.clone(),
                key,
                kind,
                default,
                expected,
                fixed: None,
                is_constant,
                is_required,
                vertices,
                span: span.clone(),
            });
        }
        Ok(&mut slots[index])
    }
}

impl Slot {
    /// For a value that is needed when the program runs.
    pub fn term(&self) -> Term {
        let parts = self.kind.layout().into_iter().map(|ty| Expr::Parameter(self.key.clone(), ty)).collect();
        Term { kind: self.kind.clone(), parts }
    }

    /// For a value that is needed now, and so cannot change between runs.
    pub fn fix(&mut self, environment: Environment) -> Result<Value> {
        let value = self.value(environment.arguments, environment.graph)?;
        Ok(self.fixed.insert(value).clone())
    }

    fn argument<'a>(&self, arguments: &'a Arguments) -> Option<&'a Argument> {
        arguments.get(&self.name).filter(|_| !self.is_constant)
    }

    /// The `ids` in the type `ty`, if each is a vertex.
    fn look_up(&self, ids: &[Argument], ty: &Type, graph: Option<&dyn BoundGraph>) -> Result<Vec<Value>> {
        let values = Vec::from_iter(ids.iter().map_while(|id| id.as_kind(&Kind::Vertex(ty.clone()))));
        let known = match graph {
            _ if self.vertices.is_some() => values.len(),
            Some(graph) => graph.has_vertices(&values)?.into_iter().take_while(|&found| found).count(),
            None => 0,
        };
        let Some(unknown) = ids.get(known) else { return Ok(values) };
        let help = format!("set `{}` to an id as the graph's file spells it", self.name);
        Err(refuse(&self.span, format!("the graph has no vertex `{}`", unknown.spelling()), help))
    }

    fn value(&self, arguments: &Arguments, graph: Option<&dyn BoundGraph>) -> Result<Value> {
        let Self { name, kind, span, .. } = self;
        let default = || self.default.clone().filter(|_| !self.is_required).map(Argument::Value);
        let argument =
            self.argument(arguments).cloned().or_else(default).ok_or_else(|| missing(name, span))?;
        match kind {
            Kind::Vertex(Type::List(ty)) => {
                let ids = argument.ids(graph).unwrap_or_else(|| vec![argument]);
                return Ok(Value::List((**ty).clone(), self.look_up(&ids, ty, graph)?.into()));
            }
            Kind::Vertex(ty) => return Ok(self.look_up(&[argument], ty, graph)?.remove(0)),
            _ => {}
        }
        let (value, spelling) = (argument.as_kind(kind), argument.spelling());
        // NaN would pass every test of a parameter's range.
        let Some(value) = value.filter(|value| !value.as_f64().is_some_and(f64::is_nan)) else {
            let message = format!("the parameter `{name}` has type {kind}, which cannot hold `{spelling}`");
            let help = match kind {
                Kind::Plain(ty) if ty.is_counted() || *ty == Type::Bool => ty.example(&spelling).into(),
                _ => format!("set `{name}` to a value of type {kind}"),
            };
            return Err(refuse(span, message, help));
        };
        if self.fixed.as_ref().is_some_and(|fixed| *fixed != value) {
            let message = format!("the parameter `{name}` bounds a column or a rank, and has changed");
            return Err(refuse(span, message, "compile the program again"));
        }
        Ok(value)
    }
}

/// The value of a parameter that the caller does not set.
pub(super) fn default(name: &str, names: &Names, environment: Environment) -> Option<Value> {
    let of_graph = match name {
        "N" => environment.graph.map(|graph| graph.vertices() as i64),
        "directed" => {
            Some((names.has_own_edges || environment.graph.is_none_or(|it| it.provenance().directed)).into())
        }
        _ => None,
    };
    let of_graph = of_graph.map(|number| i32::try_from(number).map_or(Value::Long(number), Value::Int));
    names.defaults.get(name).cloned().or(of_graph)
}

fn kind(
    expected: Option<&Kind>,
    default: Option<&Value>,
    argument: Option<&Argument>,
    graph: Option<&dyn BoundGraph>,
) -> Option<Kind> {
    Some(match (expected, default, argument) {
        (_, None, None) => return None,
        (Some(Kind::Vertex(Type::List(ty))), ..) if argument.is_none_or(|it| it.ids(graph).is_none()) => {
            Kind::Vertex((**ty).clone())
        }
        (Some(vertex @ Kind::Vertex(_)), ..) => vertex.clone(),
        (Some(Kind::Plain(like)), ..) if let Some(ty) = read_like(like, default, argument) => Kind::Plain(ty),
        (_, Some(default), _) => Kind::Plain(default.ty()),
        (Some(string @ Kind::Plain(Type::String)), _, Some(Argument::Text(_))) => string.clone(),
        (_, _, Some(argument)) => Kind::Plain(argument.as_literal().ty()),
    })
}

/// The type of a parameter that stands beside a time, a decimal or a bool, if that decides it.
fn read_like(like: &Type, default: Option<&Value>, argument: Option<&Argument>) -> Option<Type> {
    let default = default.cloned().map(Argument::Value);
    let own = |given: &Argument| match given {
        Argument::Value(value) if like.is_counted() && value.ty().is_counted() => Some(value.ty()),
        _ => given.like(like).as_ref().map(Value::ty),
    };
    // With the default's type, an argument that cannot be read is refused by name.
    argument.and_then(own).or_else(|| default.as_ref().and_then(own))
}

fn missing(name: &str, span: &Span) -> Error {
    let help =
        message!("set it with {}, or give it a default with `param {name} = VALUE.`", Parameter = name);
    refuse(span, format!("the parameter `{name}` has no value"), help)
}
