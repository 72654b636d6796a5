//! Calls of aggregates, built in or defined, as the folds and machines that compute them.

use super::body::Stage;
use super::builtin::require_numbers;
use super::definition::Machine;
use super::scalar::Scalars;
use super::term::{constant, failure, substitute};
use crate::error::{Result, Span};
use crate::plan::{Expr, Extreme, Fold, Function, Mean, Over, Step};
use crate::storage::Type;
use crate::syntax::Name;

pub(super) struct Aggregate {
    pub method: Method,
    pub arguments: Vec<Expr>,
    /// The results where there is no key and no row.
    pub if_empty: Vec<Expr>,
    /// If it takes only some rows, the condition on them. A key with none of those has blank results.
    pub only_where: Option<Expr>,
}

pub(super) enum Method {
    Fold(Fold),
    /// The mean squared distance from the mean.
    Variance,
    /// Each takes the results of the one before.
    Machines(Vec<Machine>),
}

impl Scalars<'_> {
    pub(super) fn aggregate(&mut self, name: &Name, arguments: Vec<Expr>, span: &Span) -> Result<Expr> {
        self.require_rows(&arguments, &format!("`{}`", name.text), span)?;
        if let [value] = &arguments[..]
            && value.ty().is_optional()
        {
            if &*name.text == "count" {
                return Ok(self.total(Fold::COUNT, value.is_present().cast(&Type::Long, None)));
            }
            let of_values = |this: &mut Self, values| Ok(vec![this.aggregate(name, values, span)?]);
            return Ok(self.skipping_nulls(arguments, of_values)?.remove(0));
        }
        let (Some(value), "sum" | "min" | "max" | "avg" | "stdev") = (arguments.first(), &*name.text) else {
            // Naming a column makes it one that the program uses, which must then be readable.
            for column in arguments.iter().flat_map(Expr::variables) {
                let value = self.body.variable(column);
                let copy = self.body.new_variables([value.ty()]).start;
                self.body.stages.push(Stage::Step(Step::Bind(copy, value)));
            }
            return Ok(self.total(Fold::COUNT, Fold::ONE));
        };
        let undefined = |ty| failure(&format!("the `{}` of no rows has no value", name.text), ty, span);
        let mut extremes = [Extreme::Min, Extreme::Max].map(Fold::best).into_iter();
        if let Some(fold) = extremes.find(|fold| fold.properties().name == &*name.text) {
            return Ok(self.fold(fold, value.clone(), undefined(value.ty())));
        }
        let (ty, if_empty) = (value.ty(), undefined(Type::Double));
        if !matches!(
            (&*name.text, &ty),
            ("sum" | "avg", Type::Duration) | ("avg", Type::Date | Type::Timestamp(_))
        ) {
            require_numbers(name, &arguments, span)?;
        }
        Ok(match &*name.text {
            "sum" => self.total(Fold::Sum, value.clone()),
            "avg" => {
                let sum = self.fold(Fold::Sum, Mean::summand(value.clone()), if_empty);
                Mean::of_type(&ty, sum, self.total(Fold::COUNT, Fold::ONE))
            }
            _ => {
                let float = value.clone().cast(&Type::Double, None);
                let variance = self.add(Method::Variance, vec![float], vec![if_empty]);
                Expr::call(Function::Sqrt, variance, Type::Double, None)
            }
        })
    }

    /// An aggregate of the rows in which no argument is null. Its results are null where there is no such row.
    pub(super) fn skipping_nulls(
        &mut self,
        arguments: Vec<Expr>,
        aggregate: impl FnOnce(&mut Self, Vec<Expr>) -> Result<Vec<Expr>>,
    ) -> Result<Vec<Expr>> {
        self.body.only_where = Expr::all(Expr::presence(&arguments));
        let results = aggregate(self, arguments.iter().map(Expr::unwrapped).collect())?;
        if self.body.only_where.is_none() {
            return Ok(results);
        }
        let has_rows = Expr::condition(Function::Less, [constant(0_i64), self.total(Fold::COUNT, Fold::ONE)]);
        self.body.only_where = None;
        Ok(results.into_iter().map(|result| result.only_if(has_rows.clone())).collect())
    }

    /// A sum or a count, which is 0 for no rows.
    fn total(&mut self, fold: Fold, value: Expr) -> Expr {
        let if_empty = Expr::blank(&value.ty());
        self.fold(fold, value, if_empty)
    }

    fn fold(&mut self, fold: Fold, value: Expr, if_empty: Expr) -> Expr {
        let (arguments, if_empty) = (vec![value], vec![if_empty]);
        let same = self.body.aggregates.iter().find(|(known, _)| {
            matches!(&known.method, Method::Fold(known) if *known == fold)
                && (&known.arguments, &known.if_empty) == (&arguments, &if_empty)
                && known.only_where == self.body.only_where
        });
        match same {
            Some((_, results)) => self.body.variable(results.start),
            None => self.add(Method::Fold(fold), arguments, if_empty).remove(0),
        }
    }

    fn add(&mut self, method: Method, arguments: Vec<Expr>, if_empty: Vec<Expr>) -> Vec<Expr> {
        let results = self.body.new_variables(if_empty.iter().map(Expr::ty));
        let only_where = self.body.only_where.clone();
        self.body.aggregates.push((Aggregate { method, arguments, if_empty, only_where }, results.clone()));
        self.body.values(results)
    }

    pub(super) fn user_aggregate(
        &mut self,
        name: &Name,
        whole: Machine,
        arguments: Vec<Expr>,
    ) -> Result<Vec<Expr>> {
        let results_of =
            |state: &[Expr]| whole.results.iter().map(|result| substitute(result, state)).collect();
        let (initial, update) = (&whole.accumulation.initial, &whole.accumulation.update);
        let as_fold = |(item, update)| as_fold(update, arguments.len() + item, arguments.len());
        if let Some(folds) = update.iter().enumerate().map(as_fold).collect::<Option<Vec<_>>>() {
            let item = |((function, fold, value), first): ((&Function, Fold, &Expr), &Expr)| {
                let if_empty = fold
                    .properties()
                    .identity
                    .map_or_else(|| first.clone(), |of| Expr::Constant(of(&first.ty())));
                let folded = self.fold(fold, substitute(value, &arguments), if_empty);
                Expr::call(function.clone(), vec![first.clone(), folded], first.ty(), Some(name.span.clone()))
            };
            return Ok(results_of(&folds.into_iter().zip(initial).map(item).collect::<Vec<_>>()));
        }
        let if_empty: Vec<Expr> = results_of(initial);
        let mut machines = vec![whole];
        if let Some([part, merge]) = self.lowering.session.definitions.decompositions.get(&name.text) {
            let mut part = self.machine(part, &arguments)?;
            let merge = self.machine(merge, &part.results)?;
            part.accumulation.over = Over::Pieces;
            // The declaration is only a hint, so it may not change a type.
            if merge.results.iter().map(Expr::ty).eq(if_empty.iter().map(Expr::ty)) {
                machines = vec![part, merge];
            }
        }
        Ok(self.add(Method::Machines(machines), arguments, if_empty))
    }
}

/// An update that adds to its own item, or keeps its least or greatest, and reads no state
/// otherwise. The order of rows then does not matter, and it runs as a built-in aggregate.
fn as_fold(update: &Expr, item: usize, first_item: usize) -> Option<(&Function, Fold, &Expr)> {
    let (function, [left, right]) = update.as_call()? else { return None };
    let mut folds = [Fold::Sum, Fold::best(Extreme::Min), Fold::best(Extreme::Max)].into_iter();
    let fold = folds.find(|fold| fold.properties().operator.as_ref() == Some(function))?;
    let (_, value) =
        [(left, right), (right, left)].into_iter().find(|(own, _)| own.as_variable() == Some(item))?;
    value.variables().iter().all(|&variable| variable < first_item).then_some((function, fold, value))
}
