//! What a term evaluates to: expressions and comprehensions over numbered variables.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

use super::clause::Clause;
use crate::collections::columns::Shape;
use crate::collections::nest::Nested;
use crate::plan::{Expr, Plan};
use crate::storage::Type;

pub(super) type Value = Nested<Expr, Rc<Comprehension>>;

/// A list with an item for each way to satisfy the clauses.
#[derive(Clone)]
pub(super) struct Comprehension {
    pub clauses: Vec<Clause>,
    /// Keys, each with whether it descends. No two items agree on all of them.
    pub order: Vec<(Expr, bool)>,
    pub item: Value,
    /// The only key is the item's position.
    pub is_numbered: bool,
    /// There is surely an item.
    pub is_nonempty: bool,
}

/// New numbers for some variables.
pub(super) type Renaming = HashMap<usize, usize>;

#[derive(Default)]
pub(super) struct Variables {
    types: Vec<Type>,
    /// The field or column that a variable stands for, if it has a name.
    pub names: HashMap<usize, Arc<str>>,
    /// Those with one value for the whole query, each with its place among the global definitions.
    pub globals: HashMap<usize, usize>,
}

impl Variables {
    pub fn fresh(&mut self, ty: Type) -> usize {
        self.types.push(ty);
        self.types.len() - 1
    }

    pub fn fresh_for(&mut self, types: &[Type]) -> Vec<usize> {
        types.iter().map(|ty| self.fresh(ty.clone())).collect()
    }

    /// A variable for `value`, which keeps its name if that is a variable too.
    pub fn fresh_like(&mut self, value: &Expr) -> usize {
        let name = value.as_variable().and_then(|original| self.names.get(&original).cloned());
        self.named(value.ty(), name)
    }

    /// A variable for each column of `rows` from `first` on, named as that column is.
    pub fn fresh_columns(&mut self, rows: &Plan, first: usize) -> Vec<usize> {
        let name = |column| rows.origin.as_ref()?.columns.get(column).cloned();
        (first..rows.schema.len()).map(|at| self.named(rows.schema[at].clone(), name(at))).collect()
    }

    fn named(&mut self, ty: Type, name: Option<Arc<str>>) -> usize {
        let variable = self.fresh(ty);
        self.names.extend(name.map(|name| (variable, name)));
        variable
    }

    pub fn ty(&self, variable: usize) -> Type {
        self.types[variable].clone()
    }

    pub fn expr(&self, variable: usize) -> Expr {
        Expr::Variable(variable, self.ty(variable))
    }

    pub fn exprs(&self, variables: &[usize]) -> Vec<Expr> {
        variables.iter().map(|&variable| self.expr(variable)).collect()
    }
}

pub(super) fn rename(expr: &Expr, renaming: &Renaming) -> Expr {
    expr.renumber(|variable| renaming.get(&variable).copied().unwrap_or(variable))
}

impl From<Comprehension> for Value {
    fn from(list: Comprehension) -> Self {
        Self::List(Rc::new(list))
    }
}

impl Value {
    /// A value of some shape. `leaf` makes each scalar and each list, in order.
    pub fn of_shape(shape: Shape, leaf: &mut dyn FnMut(Shape) -> Self) -> Self {
        match shape {
            Shape::Record(fields) | Shape::Optional(fields) => {
                Self::Record(fields.iter().map(|&(_, field)| Self::of_shape(field, leaf)).collect())
            }
            other => leaf(other),
        }
    }

    pub fn blank(shape: Shape) -> Self {
        match shape {
            Shape::Scalar(ty) => Self::Scalar(Expr::blank(&ty())),
            Shape::Record(_) | Shape::Optional(_) => Self::of_shape(shape, &mut Self::blank),
            Shape::List(item) => Comprehension::once(Self::blank(*item)).behind(vec![Clause::never()]).into(),
        }
    }

    pub fn into_list(self) -> Option<Comprehension> {
        if let Self::List(list) = self { Some(Rc::unwrap_or_clone(list)) } else { None }
    }

    pub fn into_field(self, index: usize) -> Option<Self> {
        if let Self::Record(fields) = self { fields.into_iter().nth(index) } else { None }
    }

    /// Changes each of the [`scalars`](Self::scalars).
    pub fn map_scalars(&self, change: &mut dyn FnMut(&Expr) -> Expr) -> Self {
        match self {
            Self::Scalar(value) => Self::Scalar(change(value)),
            Self::Record(fields) => {
                Self::Record(fields.iter().map(|field| field.map_scalars(change)).collect())
            }
            Self::List(_) => self.clone(),
        }
    }

    /// Changes each of the [`lists`](Self::lists).
    pub fn map_lists(&self, change: &mut dyn FnMut(&Comprehension) -> Comprehension) -> Self {
        match self {
            Self::Scalar(_) => self.clone(),
            Self::Record(fields) => {
                Self::Record(fields.iter().map(|field| field.map_lists(change)).collect())
            }
            Self::List(list) => change(list).into(),
        }
    }

    /// Replaces the [`scalars`](Self::scalars) by others, in order.
    pub fn with_scalars(&self, scalars: Vec<Expr>) -> Self {
        let mut scalars = scalars.into_iter();
        self.map_scalars(&mut |old| scalars.next().unwrap_or_else(|| old.clone()))
    }
}

impl Comprehension {
    pub fn new(clauses: Vec<Clause>, order: Vec<(Expr, bool)>, item: Value) -> Self {
        Self { clauses, order, item, is_numbered: false, is_nonempty: false }
    }

    pub fn once(item: Value) -> Self {
        Self { is_nonempty: true, ..Self::new(Vec::new(), Vec::new(), item) }
    }

    /// This list where some clauses hold, and an empty one elsewhere.
    pub fn behind(&self, mut guards: Vec<Clause>) -> Self {
        let is_nonempty = self.is_nonempty && guards.is_empty();
        guards.extend(self.clauses.iter().cloned());
        Self { clauses: guards, is_nonempty, ..self.clone() }
    }

    pub fn is_surely_empty(&self) -> bool {
        self.clauses.iter().any(Clause::is_never)
    }

    pub fn keys(&self) -> impl Iterator<Item = &Expr> {
        self.order.iter().map(|(key, _)| key)
    }

    pub fn locals(&self) -> HashSet<usize> {
        self.clauses.iter().flat_map(Clause::binds).copied().collect()
    }

    /// The variables that it, or a list inside it, takes from outside.
    pub fn free_variables(&self) -> BTreeSet<usize> {
        let mut read: BTreeSet<usize> = self.clauses.iter().flat_map(Clause::reads).collect();
        read.extend(self.keys().chain(&self.item.scalars()).flat_map(Expr::variables));
        read.extend(self.item.lists().into_iter().flat_map(|inner| inner.free_variables()));
        self.locals().iter().for_each(|local| _ = read.remove(local));
        read
    }

    pub fn renamed(&self, renaming: &Renaming) -> Self {
        let item = self.item.map_scalars(&mut |value| rename(value, renaming));
        Self {
            clauses: self.clauses.iter().map(|clause| clause.renamed(renaming)).collect(),
            order: self.order.iter().map(|(key, descends)| (rename(key, renaming), *descends)).collect(),
            item: item.map_lists(&mut |list| list.renamed(renaming)),
            ..*self
        }
    }

    /// The same list with fresh variables, so that it can be joined with itself.
    pub fn instance(&self, variables: &mut Variables) -> Self {
        let locals = self.clauses.iter().flat_map(Clause::binds);
        self.renamed(&locals.map(|&local| (local, variables.fresh_like(&variables.expr(local)))).collect())
    }
}
