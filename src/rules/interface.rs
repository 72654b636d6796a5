//! What a program takes and gives, read from its rules so that it is written only there.

use std::sync::Arc;

use super::syntax::ast::{self, Literal, Statement, Use};
use super::syntax::{outline, parse, words};
use super::{OF_GRAPH, VIEWS};
use crate::error::{Result, Source};

/// What a program takes and gives. That includes what it shares with the programs that it uses.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Synopsis {
    /// Whether it reads `Edge` or `Node`.
    pub needs_graph: bool,
    /// The vertices by name, then those with a default as they are declared.
    pub parameters: Vec<Parameter>,
    /// The other tables that it reads and never writes.
    pub inputs: Vec<Declaration>,
    /// The table of its last rule.
    pub result: Declaration,
}

/// A `$name` that the caller can set.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Parameter {
    /// Without the `$`.
    pub name: String,
    /// As the rules spell it. A parameter without one is a vertex.
    pub default: Option<String>,
    /// The comment beside the default, if there is one.
    pub meaning: String,
    /// Whether a list of vertices will do too.
    pub takes_list: bool,
}

/// A table.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Declaration {
    /// What rules call it.
    pub name: String,
    /// The type and the name of each column.
    pub columns: Vec<(String, String)>,
    /// Whether it is an input that may be left out, since a rule provides for its being empty.
    pub is_optional: bool,
}

impl std::fmt::Display for Declaration {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let names = Vec::from_iter(self.columns.iter().map(|(_, name)| name.as_str()));
        write!(formatter, "{}({})", self.name, names.join(", "))
    }
}

/// Finds the text of the program that a `use` names.
type Bundled = fn(&str) -> Option<&'static str>;

impl Synopsis {
    pub(crate) fn of(text: &str, bundled: Bundled) -> Result<Self> {
        let statements = parse(&Arc::new(Source { name: String::new(), text: text.into() }))?;
        let mut reader = Reader { own: Self::default(), written: Vec::new(), bundled };
        reader.own.parameters = parameters(text, &statements);
        reader.read(&statements)?;
        let Reader { mut own, written, .. } = reader;
        own.needs_graph |= own.inputs.iter().any(|table| VIEWS.contains(&&*table.name));
        own.inputs.retain(|table| !VIEWS.contains(&&*table.name) && !written.contains(&table.name));
        own.parameters
            .sort_by_key(|it| (it.default.is_some(), it.default.is_none().then(|| it.name.clone())));
        Ok(own)
    }

    /// The columns of `Edge` and `Node` that a program may read as properties. `None` if its text does not tell.
    pub(crate) fn properties(text: &str, bundled: Bundled) -> Option<Vec<String>> {
        properties_in(&parse(&Arc::new(Source { name: String::new(), text: text.into() })).ok()?, bundled)
    }

    fn table(&mut self, name: &str) -> Option<&mut Declaration> {
        self.inputs.iter_mut().find(|table| table.name == name)
    }

    fn declare(&mut self, table: Declaration) {
        if self.table(&table.name).is_none() {
            self.inputs.push(table);
        }
    }
}

fn properties_in(statements: &[Statement], bundled: Bundled) -> Option<Vec<String>> {
    let is_plain_weight =
        |column: &ast::Column| &*column.name.text == "weight" && &*column.ty.name.text != "decimal";
    let named = statements.iter().map(|statement| match statement {
        Statement::Declaration(ast::Declaration { name, columns, .. }) if VIEWS.contains(&&*name.text) => {
            let ids = if &*name.text == "Edge" { 2 } else { 1 };
            let others = columns.iter().skip(ids).filter(|column| ids == 1 || !is_plain_weight(column));
            Some(others.map(|column| column.name.text.to_string()).collect())
        }
        Statement::Use(Use { is_file: true, .. }) => None,
        Statement::Use(used) => Synopsis::properties(bundled(&used.program.text)?, bundled),
        Statement::Loop(inner) => properties_in(&inner.body, bundled),
        _ => Some(Vec::new()),
    });
    named.collect::<Option<Vec<_>>>().map(|names| names.concat())
}

struct Reader {
    /// Its inputs are as yet all the tables.
    own: Synopsis,
    written: Vec<String>,
    bundled: Bundled,
}

impl Reader {
    fn read(&mut self, statements: &[Statement]) -> Result<()> {
        for statement in statements {
            match statement {
                Statement::Declaration(ast::Declaration { name, columns, .. }) => {
                    let columns = columns.iter().map(|it| (it.ty.to_string(), it.name.text.to_string()));
                    let (name, columns) = (name.text.to_string(), columns.collect());
                    self.own.declare(Declaration { name, columns, is_optional: false });
                }
                Statement::Rule(rule) => {
                    for literal in ast::branches(&rule.body).into_iter().flatten() {
                        if let Literal::Negated(atom) = literal
                            && let Some(table) = self.own.table(&atom.table.text)
                        {
                            table.is_optional |= atom.arguments.iter().all(ast::Expr::is_wildcard);
                        }
                    }
                    let table = self.own.table(&rule.head.table.text).cloned();
                    self.write(table.unwrap_or_default());
                }
                Statement::Use(used) => self.share(used)?,
                Statement::Loop(inner) => self.read(&inner.body)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn write(&mut self, table: Declaration) {
        self.written.push(table.name.clone());
        self.own.result = Declaration { is_optional: false, ..table };
    }

    /// Takes on all of a used program that the `use` does not give it.
    fn share(&mut self, Use { program, arguments, alias, .. }: &Use) -> Result<()> {
        let Some(text) = (self.bundled)(&program.text) else { return Ok(()) };
        let Synopsis { needs_graph, parameters, inputs, mut result } = Synopsis::of(text, self.bundled)?;
        let is_given = |name: &str| arguments.iter().any(|(given, _)| *given.text == *name);
        self.own.needs_graph |= needs_graph && !is_given("Edge");
        for parameter in parameters.into_iter().filter(|it| !is_given(&it.name)) {
            match self.own.parameters.iter_mut().find(|known| known.name == parameter.name) {
                Some(known) if known.default.is_none() && parameter.default.is_some() => *known = parameter,
                Some(known) => known.takes_list &= parameter.takes_list,
                None => self.own.parameters.push(parameter),
            }
        }
        inputs.into_iter().filter(|table| !is_given(&table.name)).for_each(|table| self.own.declare(table));
        result.name = alias.as_ref().map_or(result.name, |alias| alias.text.to_string());
        self.own.declare(result.clone());
        self.write(result);
        Ok(())
    }
}

fn parameters(text: &str, statements: &[Statement]) -> Vec<Parameter> {
    // The syntax tree keeps neither a default's spelling nor the comment beside it.
    let with_default = |(name, _): (&ast::Name, _)| {
        let line = text[name.span.bytes.end..].lines().next().unwrap_or_default();
        let (default, meaning) = line.split_once("//").unwrap_or((line, ""));
        let default = Some(default.trim_start_matches([' ', '=']).trim_end_matches([' ', '.']).to_owned());
        Parameter {
            name: name.text.to_string(),
            default,
            meaning: meaning.trim().to_owned(),
            takes_list: false,
        }
    };
    let mut all = Vec::from_iter(statements.iter().filter_map(Statement::as_default).map(with_default));
    let words = words(text);
    for name in outline(text).parameters {
        if !OF_GRAPH.contains(&&*name) && all.iter().all(|known| known.name != name) {
            let [mentions, iterated] =
                ["", "$iterate ( "].map(|start| words.matches(&format!("{start}${name} ")).count());
            all.push(Parameter { name, takes_list: mentions == iterated, ..Parameter::default() });
        }
    }
    all
}
