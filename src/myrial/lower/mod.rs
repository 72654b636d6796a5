//! Checks statements, and gives each variable its plan.

mod aggregate;
mod body;
mod branches;
mod columns;
mod convergence;
mod definition;
mod foreign;
mod grouping;
mod loops;
mod operator;
mod query;
mod scalar;
mod source;

use std::collections::HashMap;
use std::sync::Arc;

pub(super) use definition::Definitions;

use super::syntax::ast::{Assignment, Name, Statement};
use super::{Action, Catalog, Effect, Relation, Session, builtin, null, term};
use crate::error::{Result, counted};
use crate::plan::{Origin, Plan};
use crate::syntax::{nearest, refuse, require_distinct};

struct Lowering<'a> {
    session: Session,
    catalog: &'a dyn Catalog,
    /// The stored relations that have been read, so that each is read once.
    scanned: HashMap<Arc<str>, Relation>,
    effects: Vec<Effect>,
    /// The variable being assigned.
    origin: Option<Origin>,
    /// Inside a `do .. while`, a loop variable for random draws to depend on, so that they are not hoisted.
    pass: Option<Plan>,
}

pub(super) fn lower(
    statements: &[Statement],
    session: Session,
    catalog: &dyn Catalog,
) -> Result<(Vec<Effect>, Session)> {
    let defined = statements.iter().filter_map(|statement| match statement {
        Statement::Define(name, _) => Some(name),
        _ => None,
    });
    require_distinct(defined, "definition")?;
    let mut lowering =
        Lowering { session, catalog, scanned: HashMap::new(), effects: Vec::new(), origin: None, pass: None };
    statements.iter().try_for_each(|statement| lowering.statement(statement))?;
    Ok((lowering.effects, lowering.session))
}

impl Lowering<'_> {
    fn statement(&mut self, statement: &Statement) -> Result<()> {
        match statement {
            Statement::Assign(assignment) => self.assign(assignment),
            Statement::Define(name, definition) => {
                self.session.definitions.define(name, definition, self.catalog)
            }
            Statement::Decompose(names) => self.session.definitions.decompose(names),
            Statement::While(syntax) => self.do_while(syntax),
            Statement::Converge(keyword, rules) => self.converge(keyword, rules),
            Statement::Effect { action, variable, name, placement } => {
                let (relation, Name { text: name, span }) = (self.variable(variable)?.clone(), name.clone());
                placement
                    .iter()
                    .try_for_each(|column| columns::position(&relation.names, column).map(drop))?;
                if *action == Action::Store {
                    self.effects.retain(|earlier| !earlier.stores(&name));
                }
                self.effects.push(Effect { action: action.clone(), name, span, relation });
                Ok(())
            }
        }
    }

    fn assign(&mut self, Assignment { variable, value }: &Assignment) -> Result<()> {
        self.origin = Some(origin(variable));
        let relation = self.relation(value)?;
        if let Some(earlier) = self.session.variables.get(&variable.text)
            && earlier.names.len() != relation.names.len()
        {
            let (name, had) = (&variable.text, counted(earlier.names.len(), "column"));
            let message = format!("`{name}` has {had}, but is given {}", relation.names.len());
            return Err(refuse(&variable.span, message, "use another variable"));
        }
        self.session.variables.insert(variable.text.clone(), relation);
        Ok(())
    }

    fn variable(&self, Name { text, span }: &Name) -> Result<&Relation> {
        self.session.variables.get(text).ok_or_else(|| {
            let help = nearest(text, self.session.variables.keys().map(|known| &**known))
                .unwrap_or_else(|| format!("assign it above; a stored relation is read by `scan({text})`"));
            refuse(span, format!("there is no variable `{text}`"), help)
        })
    }
}

fn origin(variable: &Name) -> Origin {
    Origin::new(variable.text.clone(), Some(variable.span.clone()))
}
