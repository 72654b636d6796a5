//! `def`, `const`, `uda` and `apply`. Names are checked where one is defined, and types at each call.

use std::collections::HashMap;
use std::sync::Arc;

use super::body::Stage;
use super::builtin;
use super::foreign::is_foreign;
use super::scalar::{Place, Scalars};
use super::term::{spell, substitute};
use crate::error::{Error, Result, Span, counted};
use crate::myrial::Catalog;
use crate::myrial::syntax::ast::{self, Definition, Form, Name, State};
use crate::plan::{Accumulation, Expr, Over};
use crate::syntax::{Operands, nearest, refuse, require_distinct};

#[derive(Clone, Default)]
pub(in crate::myrial) struct Definitions {
    all: HashMap<Arc<str>, Arc<Definition>>,
    /// For a `uda*`, the udas of the partial and the final aggregation.
    pub(super) decompositions: HashMap<Arc<str>, [Arc<Definition>; 2]>,
}

/// The state machine of a `uda` or an `apply`, typed for one call.
pub(super) struct Machine {
    pub accumulation: Accumulation,
    /// Their variables are the items of the state.
    pub results: Vec<Expr>,
}

impl Definitions {
    pub(super) fn is_constant(&self, name: &Name) -> bool {
        self.all.get(&name.text).is_some_and(|known| known.parameters.is_empty() && known.state.is_none())
    }

    /// Whether `name` is this word, which is not reserved, and no definition has taken it.
    pub(super) fn is_free_word(&self, name: &Name, word: &str) -> bool {
        name.text.eq_ignore_ascii_case(word) && !self.all.contains_key(&name.text)
    }

    /// Whether a call is of a function from outside the program, whose name no definition has taken.
    pub(super) fn is_foreign(&self, name: &Name, catalog: &dyn Catalog) -> bool {
        !self.all.contains_key(&name.text) && is_foreign(&name.text, catalog)
    }

    fn find(&self, Name { text, span }: &Name) -> Result<&Arc<Definition>> {
        self.all.get(text).ok_or_else(|| {
            let help = nearest(text, self.all.keys().map(|known| &**known)).unwrap_or_else(|| {
                "define it above, with `def`, `uda` or `apply`, or register it with the engine".into()
            });
            refuse(span, format!("there is no function `{text}`"), help)
        })
    }

    fn callee(&self, name: &Name, arguments: usize, span: &Span) -> Result<&Arc<Definition>> {
        let definition = self.find(name)?;
        if definition.parameters.len() != arguments {
            let (name, wanted) = (&name.text, counted(definition.parameters.len(), "argument"));
            let parameters: Vec<&str> =
                definition.parameters.iter().map(|parameter| &*parameter.text).collect();
            let help = format!("call it like `{name}({})`", parameters.join(", "));
            return Err(refuse(span, format!("`{name}` takes {wanted}, but is given {arguments}"), help));
        }
        Ok(definition)
    }

    pub(super) fn define(
        &mut self,
        name: &Name,
        definition: &Arc<Definition>,
        catalog: &dyn Catalog,
    ) -> Result<()> {
        let Definition { parameters, state, results } = &**definition;
        let check = |exprs: &[ast::Expr], locals: &[Name]| {
            exprs.iter().try_for_each(|expr| self.check(expr, locals, catalog))
        };
        require_distinct(
            parameters.iter().chain(state.iter().flat_map(|state| &state.names)),
            "parameter or item",
        )?;
        match state {
            None => check(results, parameters)?,
            Some(State { names, initial, update, .. }) => {
                check(initial, &[])?;
                check(update, &[&parameters[..], names].concat())?;
                check(results, names)?;
            }
        }
        self.decompositions.remove(&name.text);
        self.all.insert(name.text.clone(), definition.clone());
        Ok(())
    }

    /// The only free names are `locals` and earlier definitions.
    fn check(&self, expr: &ast::Expr, locals: &[Name], catalog: &dyn Catalog) -> Result<()> {
        match &expr.form {
            Form::Constant(_) | Form::Unbox(..) | Form::IsNull(..) => {}
            Form::Column(None, name) if self.is_free_word(name, "null") => {}
            Form::Call(name, _) if self.is_free_word(name, "coalesce") || self.is_foreign(name, catalog) => {}
            Form::Column(None, name)
                if self.is_constant(name) || locals.iter().any(|local| local.text == name.text) => {}
            Form::Column(alias, column) => {
                let Name { text, span } = alias.as_ref().unwrap_or(column);
                let help = "a definition sees its parameters and earlier constants; an initial state sees only \
                    constants, and a result also the state";
                return Err(refuse(span, format!("`{text}` means nothing here"), help));
            }
            Form::Builtin(name, arguments) => _ = builtin::resolve(name, arguments.len(), &expr.span)?,
            Form::Call(name, arguments) => _ = self.callee(name, arguments.len(), &expr.span)?,
        }
        expr.form.operands().iter().try_for_each(|operand| self.check(operand, locals, catalog))
    }

    pub(super) fn decompose(&mut self, names: &[Name; 3]) -> Result<()> {
        let uda = |name: &Name| match self.find(name)? {
            found if found.state.as_ref().is_some_and(|state| state.is_aggregate) => Ok(found.clone()),
            _ => Err(refuse(&name.span, format!("`{}` is not a uda", name.text), "all three must be")),
        };
        let (whole, part, merge) = (uda(&names[0])?, uda(&names[1])?, uda(&names[2])?);
        let require = |Name { text, span }: &Name, holds: bool, demand: String| {
            let help = "the order is `uda* whole {part, merge};`";
            if holds { Ok(()) } else { Err(refuse(span, format!("`{text}` must {demand}"), help)) }
        };
        let (arguments, between, results) = (whole.parameters.len(), part.results.len(), whole.results.len());
        let demand = format!("take {}, as the whole does", counted(arguments, "argument"));
        require(&names[1], part.parameters.len() == arguments, demand)?;
        let demand = format!("take {}, one for each result of the part", counted(between, "argument"));
        require(&names[2], merge.parameters.len() == between, demand)?;
        let demand = format!("give {}, as the whole does", counted(results, "result"));
        require(&names[2], merge.results.len() == results, demand)?;
        self.decompositions.insert(names[0].text.clone(), [part, merge]);
        Ok(())
    }
}

impl Scalars<'_> {
    pub(super) fn call(&mut self, name: &Name, arguments: Vec<Expr>, span: &Span) -> Result<Vec<Expr>> {
        let definition = self.lowering.session.definitions.callee(name, arguments.len(), span)?;
        let Some(state) = &definition.state else {
            let locals = bind(&definition.parameters, arguments);
            return match &definition.results[..] {
                [only] => self.values(only, &locals),
                several => self.each(several, &locals),
            };
        };
        self.require_rows(&arguments, &format!("`{}`", name.text), span)?;
        if state.is_aggregate {
            return self.skipping_nulls(arguments, |this, values| {
                let machine = this.machine(definition, &values)?;
                this.user_aggregate(name, machine, values)
            });
        }
        let Machine { accumulation, results } = self.machine(definition, &arguments)?;
        let state = self.body.new_variables(accumulation.initial.iter().map(Expr::ty));
        let items = self.body.values(state.clone());
        let machine = Accumulation { over: Over::Rows, ..accumulation };
        self.body.stages.push(Stage::Apply { machine, arguments, state });
        Ok(results.iter().map(|result| substitute(result, &items)).collect())
    }

    /// Types a `uda` or an `apply` for arguments like these.
    pub(super) fn machine(&mut self, definition: &Definition, arguments: &[Expr]) -> Result<Machine> {
        let state = definition.state.as_ref().ok_or_else(|| Error::internal("a def has no state"))?;
        let place = std::mem::replace(&mut self.place, Place::Machine);
        let numbered =
            |values: &[Expr]| (0..).zip(values).map(|(at, value)| Expr::Variable(at, value.ty())).collect();
        let names = [&definition.parameters[..], &state.names].concat();
        let mut initial = self.each(&state.initial, &[])?;
        // An int item that is given a float or a decimal becomes one, which may widen other updates too.
        let update = loop {
            let update =
                self.each(&state.update, &bind(&names, numbered(&[arguments, &initial].concat())))?;
            let widens = |&item: &usize| {
                let (held, given) = (initial[item].ty(), update[item].ty());
                held != given && held.is_numeric() && held.widens_to(&given)
            };
            let Some(item) = (0..update.len()).find(widens) else { break update };
            initial[item] = initial[item].clone().cast(&update[item].ty(), None);
        };
        let fitted = |(item, update): (usize, Expr)| match (initial[item].ty(), update.ty()) {
            (held, given) if given.widens_to(&held) => Ok(update.cast(&held, None)),
            (held, given) => {
                let message = format!(
                    "`{}` is {}, but is given {}",
                    state.names[item].text,
                    spell(&held),
                    spell(&given)
                );
                Err(refuse(&state.update[item].span, message, "an item has the type of its initial value"))
            }
        };
        let update = update.into_iter().enumerate().map(fitted).collect::<Result<_>>()?;
        let results = self.each(&definition.results, &bind(&state.names, numbered(&initial)))?;
        self.place = place;
        Ok(Machine { accumulation: Accumulation { keys: 0, over: Over::Groups, initial, update }, results })
    }
}

fn bind(names: &[Name], values: Vec<Expr>) -> Vec<(Arc<str>, Expr)> {
    names.iter().map(|name| name.text.clone()).zip(values).collect()
}
