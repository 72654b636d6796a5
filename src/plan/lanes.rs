//! The ways to read a query as one on tables with a vector for each key, by its shape alone.

use super::{Expr, Fold, Function, Reduction, Select, Sketch, Step};
use crate::storage::{Axes, Type, sorted_set};

/// Writing out assignments can double an expression with each.
const LARGEST_EXPRESSION: usize = 200;

/// What is made of a query's matches, and so what its lanes are.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum LaneWork {
    /// Each match gives a row. A variable names the lanes, and it is among the output.
    Map,
    /// Numbers are folded by this many keys. A variable names the lanes.
    Fold(usize),
    /// Arrays or sketches are folded by this many keys. Each is a row of lanes in itself.
    FoldVectors(usize),
}

impl LaneWork {
    /// A reduction that only picks among its rows starts as a map.
    pub fn of(reduction: &Reduction, schema: &[Type]) -> Option<Self> {
        let folds = || reduction.placed_folds().map(|(fold, column)| (fold, &schema[column]));
        let is_of_numbers = |(fold, ty): (&Fold, &Type)| fold.is_elementary() && ty.is_number();
        let is_of_vectors = |(fold, ty): (&Fold, &Type)| match ty {
            Type::List(item) => *fold == Fold::Sum && item.is_number(),
            _ => *fold == Fold::Sketch(Sketch::Count),
        };
        if reduction.folds.is_empty() {
            Some(Self::Map)
        } else if folds().all(is_of_numbers) {
            Some(Self::Fold(reduction.keys))
        } else if folds().all(|fold| is_of_numbers(fold) || is_of_vectors(fold)) {
            Some(Self::FoldVectors(reduction.keys))
        } else {
            reduction.extreme().map(|_| Self::Map)
        }
    }

    fn keys(self) -> usize {
        if let Self::Fold(keys) | Self::FoldVectors(keys) = self { keys } else { 0 }
    }
}

/// A select with its assignments written out, and with no generator but perhaps one of lanes.
pub(crate) struct LaneQuery {
    pub select: Select,
    pub work: LaneWork,
    /// A variable, and the fixed range of numbers that it takes.
    pub generator: Option<(usize, Expr)>,
}

impl LaneQuery {
    pub fn of(written: &Select, work: LaneWork) -> Option<Self> {
        let (mut select, mut generator) = (written.clone(), None);
        while let Some(at) = select.steps.iter().position(|step| step.binds().is_some()) {
            match select.steps.remove(at) {
                Step::Bind(variable, value) if value.size() <= LARGEST_EXPRESSION => {
                    let is_absent = |step: &Step| step.expr().is_none() && step.reads().contains(&variable);
                    if value.calls_user() || select.steps.iter().any(is_absent) {
                        return None;
                    }
                    let spelled =
                        &mut |part: &Expr| (part.as_variable() == Some(variable)).then(|| value.clone());
                    select = select.map_exprs(|expr| expr.replace(spelled));
                }
                Step::Unnest(variable, range)
                    if matches!(range.as_call(), Some((Function::Range, _)) | None)
                        && range.variables().is_empty()
                        && generator.is_none() =>
                {
                    generator = Some((variable, range));
                }
                _ => return None,
            }
        }
        let mut exprs = select.steps.iter().filter_map(Step::expr).chain(&select.output);
        let is_plain = !exprs.any(Expr::calls_user) && !select.atoms.is_empty();
        is_plain.then_some(Self { select, work, generator })
    }

    /// The variables that may name the lanes.
    pub fn lanes(&self) -> Vec<usize> {
        let Self { select, work, generator } = self;
        let can_name = |&lane: &usize| {
            let once = |atom: &Vec<usize>| atom.iter().filter(|&&variable| variable == lane).count() <= 1;
            let in_keys = self.keys().iter().filter(|key| key.variables().contains(&lane)).count();
            let is_placed = self.place(lane).is_some();
            (select.variables[lane].is_integer() || select.variables[lane] == Type::String)
                && select.atoms.iter().all(once)
                && !self.is_negated(lane)
                && if *work == LaneWork::Map { is_placed } else { in_keys == usize::from(is_placed) }
        };
        let variables = generator.as_ref().map_or_else(|| select.atoms.concat(), |(lane, _)| vec![*lane]);
        sorted_set(variables).into_iter().filter(can_name).collect()
    }

    /// The output column that is the lanes' variable. With none, the lanes are folded together.
    pub fn place(&self, lane: usize) -> Option<usize> {
        let output = if self.work == LaneWork::Map { &self.select.output } else { self.keys() };
        output.iter().position(|column| column.as_variable() == Some(lane))
    }

    pub fn keys(&self) -> &[Expr] {
        &self.select.output[..self.work.keys()]
    }

    /// The atoms that have a variable, each with its column.
    pub fn atoms_with(&self, variable: usize) -> impl Iterator<Item = (usize, usize)> {
        let atoms = self.select.atoms.iter().enumerate();
        atoms.filter_map(move |(atom, own)| Some((atom, own.iter().position(|&it| it == variable)?)))
    }

    /// Whether rows are joined or grouped by a variable.
    pub fn is_key(&self, variable: usize) -> bool {
        self.select.atoms.iter().flatten().filter(|&&other| other == variable).count() > 1
            || self.keys().iter().any(|key| key.variables().contains(&variable))
            || self.is_negated(variable)
    }

    fn is_negated(&self, variable: usize) -> bool {
        self.select.steps.iter().any(|step| step.expr().is_none() && step.reads().contains(&variable))
    }

    /// How an atom's table would be laid out. Values are floats or come last, as tables are usually written.
    pub fn axes(&self, atom: usize, lane: usize) -> Axes {
        let variables = &self.select.atoms[atom];
        let is_value = |&column: &usize| {
            let ty = &self.select.variables[variables[column]];
            !self.is_key(variables[column])
                && (ty.is_float() || (ty.is_number() && column + 1 == variables.len()))
        };
        let (values, keys) = (0..variables.len()).filter(|&column| column != lane).partition(is_value);
        Axes { keys, lane, values }
    }

    /// Whether a table of labels meets every match of the other atoms, so that each has all its lanes.
    pub fn is_product(&self, lane: usize) -> bool {
        let is_alone = match Vec::from_iter(self.atoms_with(lane))[..] {
            [(atom, column)] => self.axes(atom, column).keys.is_empty(),
            _ => false,
        };
        is_alone
            && self.select.atoms.len() > 1
            && self.select.output.len() > 2
            && self.place(lane).is_some()
            && !self.select.steps.iter().any(|step| step.reads().contains(&lane))
    }

    /// Whether a join folds what may be a vector for each key, though no input is held as lanes.
    pub fn joins_vectors(&self, is_graph: impl Fn(usize) -> bool) -> bool {
        let Self { select, work, .. } = self;
        let terms = Vec::from_iter(select.output[work.keys()..].iter().flat_map(Expr::variables));
        let is_matrix = |(atom, lane)| {
            let (Axes { keys, values, .. }, variables) = (self.axes(atom, lane), &select.atoms[atom]);
            keys.iter().any(|&key| self.is_key(variables[key]))
                && values.iter().any(|&value| terms.contains(&variables[value]))
        };
        let names_lanes = |lane: usize| {
            self.is_key(lane)
                && self.atoms_with(lane).any(is_matrix)
                && !self.atoms_with(lane).any(|(atom, _)| is_graph(atom))
        };
        let is_vector = |&variable: &usize| matches!(select.variables[variable], Type::List(_) | Type::Bytes);
        select.atoms.len() > 1
            && match work {
                LaneWork::Map => false,
                LaneWork::Fold(_) => self.lanes().into_iter().any(names_lanes),
                LaneWork::FoldVectors(_) => terms.iter().any(is_vector),
            }
    }
}
