//! Calls of the functions that no statement defines: registered ones, and those of times and decimals.

use super::body::Stage;
use super::builtin::logical_function;
use super::null;
use super::scalar::{Locals, Place, Scalars};
use super::term::{choose, spell_all};
use crate::error::{Result, Span};
use crate::myrial::Catalog;
use crate::myrial::syntax::ast::{self, Name};
use crate::plan::{Expr, Function, NamedFunction, Step};
use crate::storage::Type;
use crate::syntax::refuse;

pub(super) fn is_foreign(name: &str, catalog: &dyn Catalog) -> bool {
    catalog.function(name).is_some() || logical_function(name).is_some()
}

impl Scalars<'_> {
    pub(super) fn foreign(
        &mut self,
        name: &Name,
        syntax: &[ast::Expr],
        locals: &Locals,
        span: &Span,
    ) -> Result<Vec<Expr>> {
        let mut arguments = self.each(syntax, locals)?;
        let function = self.lowering.catalog.function(&name.text);
        let types = match &function {
            Some(function) => function.signature.arguments.clone().unwrap_or_default(),
            None => Vec::from_iter(logical_function(&name.text).and_then(|function| function.reads())),
        };
        for ((argument, syntax), like) in arguments.iter_mut().zip(syntax).zip(&types) {
            *argument = argument.clone().read_like(like, &syntax.span)?;
        }
        match function {
            Some(function) => self.registered(&function, &arguments, span),
            None => Ok(vec![null::call(&name.text, &arguments, span)?]),
        }
    }

    /// A value for each of the function's results. As in SQL, they are null where an argument is.
    fn registered(&mut self, function: &NamedFunction, arguments: &[Expr], span: &Span) -> Result<Vec<Expr>> {
        let name = format!("`{}`", function.name);
        // Such a function may draw random numbers, and the optimizer would call it once for all rows.
        if self.place != Place::Literal && arguments.iter().all(|argument| argument.variables().is_empty()) {
            let help =
                format!("give it one, or call it once in a literal row, like `[{}(..)]`", function.name);
            return Err(refuse(span, format!("this call of {name} reads no column"), help));
        }
        let values = passed(function, arguments, span)?;
        let mut packed =
            Expr::call(Function::User(function.clone()), values, function.result_type(), Some(span.clone()));
        let mut optional = arguments;
        if let (Type::List(item), true) = (packed.ty(), function.signature.generator) {
            self.require_rows(arguments, &name, span)?;
            if let Some(present) = Expr::all(Expr::presence(arguments)) {
                packed = choose(present, packed.clone(), Expr::blank(&packed.ty()));
            }
            let each = self.body.new_variables([Type::clone(&item)]).start;
            self.body.stages.push(Stage::Step(Step::Unnest(each, packed)));
            (packed, optional) = (self.body.variable(each), &[]);
        }
        let results = &function.signature.results;
        let result = |(at, ty): (usize, &Type)| {
            let value = match results.len() {
                1 => packed.clone(),
                _ => Expr::call(Function::Field(at), vec![packed.clone()], ty.clone(), None),
            };
            match ty.required() {
                Type::Int => Ok(value.cast_values(&Type::Long)),
                Type::Float => Ok(value.cast_values(&Type::Double)),
                Type::List(_) => Err(refuse(
                    span,
                    format!("{name} gives a list"),
                    "register it as a generator, which gives rows",
                )),
                _ => Ok(value),
            }
            .map(|value| value.unless_null(optional))
        };
        results.iter().enumerate().map(result).collect()
    }
}

/// The arguments in the function's own types. MyriaL has only the wider integer and float, so those may narrow.
fn passed(function: &NamedFunction, arguments: &[Expr], span: &Span) -> Result<Vec<Expr>> {
    let values = Vec::from_iter(arguments.iter().map(Expr::unwrapped));
    let Some(types) = &function.signature.arguments else { return Ok(values) };
    let found = Vec::from_iter(values.iter().map(Expr::ty));
    let fits = |(found, ty): (&Type, &Type)| {
        found.widens_to(ty.required())
            || matches!((found, ty.required()), (Type::Long, Type::Int) | (Type::Double, Type::Float))
    };
    if found.len() != types.len() || !found.iter().zip(types).all(fits) {
        let message = format!("`{}` takes {}, not {}", function.name, spell_all(types), spell_all(&found));
        return Err(refuse(span, message, "convert with `int(x)`, `float(x)`, `string(x)` or `boolean(x)`"));
    }
    let converted = |(value, ty): (Expr, &Type)| match value.cast(ty.required(), Some(span)) {
        value if ty.is_optional() => value.wrapped(),
        value => value,
    };
    Ok(values.into_iter().zip(types).map(converted).collect())
}
