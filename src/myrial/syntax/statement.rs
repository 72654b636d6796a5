//! Parses statements and definitions.

use std::path::Path;
use std::sync::Arc;

use super::Parser;
use super::ast::{Assignment, Definition, Expr, Form, Loop, Name, Operator, Output, Rule, State, Statement};
use super::token::Token;
use crate::error::{Result, Source, counted};
use crate::formats::Location;
use crate::myrial::Action;
use crate::syntax::refuse;

const DEF_EXAMPLE: &str = "a definition looks like `def half(x): x / 2;` or `const LIMIT: 10;`";
const STATE_EXAMPLE: &str = "write it like `uda total(x) { [0 as s]; [s + x]; s; };`";
const LOOP_EXAMPLE: &str = "a loop's body holds only assignments: `do x = ..; while [*x < 5];`";
const RULE_EXAMPLE: &str = "write it like `do R = [key, min(v) as v] <- seeds + steps; until convergence;`";

pub(in crate::myrial) fn parse(source: &Arc<Source>) -> Result<Vec<Statement>> {
    Parser::new(source)?.program()
}

/// Whether the text stops inside a statement or a comment, so that more could complete it.
pub(crate) fn is_unfinished(text: &str) -> bool {
    Parser::runs_out(text, Parser::program)
}

impl Parser {
    fn program(&mut self) -> Result<Vec<Statement>> {
        let mut statements = Vec::new();
        while !self.is_at_end() {
            if !self.accept(";") {
                statements.push(self.statement()?);
                self.semicolon()?;
            }
        }
        Ok(statements)
    }

    fn semicolon(&mut self) -> Result<()> {
        if self.accept(";") { Ok(()) } else { Err(self.missing("`;`", "a statement ends with `;`")) }
    }

    fn statement(&mut self) -> Result<Statement> {
        let keywords = ["def", "const", "uda", "apply", "do", "store", "sink", "dump", "export"];
        match keywords.into_iter().find(|keyword| !self.is(1, "=") && self.accept(keyword)) {
            None => self.assignment().map(Statement::Assign),
            Some("do") => self.do_loop(),
            Some("uda") if self.accept("*") => self.decomposition(),
            Some(keyword @ ("def" | "const" | "uda" | "apply")) => self.definition(keyword),
            Some(keyword) => self.effect(keyword),
        }
    }

    fn assignment(&mut self) -> Result<Assignment> {
        if self.is(0, "select") {
            return Err(
                self.unexpected("a statement", "assign the query, then show it: `x = select ..; dump(x);`")
            );
        }
        let variable = self.identifier("a statement")?;
        self.expect("=", "an assignment looks like `x = scan(Name);`")?;
        Ok(Assignment { variable, value: self.relation()? })
    }

    fn effect(&mut self, keyword: &str) -> Result<Statement> {
        let help = "write `store(x, Name);`, `export(x, \"file.csv\");`, `dump(x);` or `sink(x);`";
        self.expect("(", help)?;
        let variable = self.name("a variable", "assign the relation to a variable first")?;
        if matches!(keyword, "store" | "export") {
            self.expect(",", help)?;
        }
        let (action, name, placement) = match keyword {
            "store" => (Action::Store, self.stored_name()?, self.placement()?),
            "export" => {
                let Name { text, span } = self.string("a file")?;
                let path = Location::of(Path::new(&*text)).and_then(Location::writable);
                (Action::Export(path.map_err(|error| error.at(&span))?.into()), variable.clone(), Vec::new())
            }
            _ => (if keyword == "dump" { Action::Dump } else { Action::Sink }, variable.clone(), Vec::new()),
        };
        self.expect(")", help).map(|()| Statement::Effect { action, variable, name, placement })
    }

    /// The columns that a store's partitioning names.
    fn placement(&mut self) -> Result<Vec<Name>> {
        let help = "a partitioning is `[a, b]`, `hash(a, b)`, `broadcast()` or `round_robin()`";
        if !self.accept(",") {
            Ok(Vec::new())
        } else if self.accept("[") {
            self.separated_until("]", Self::column)
        } else if self.accept("hash") {
            self.expect("(", help)?;
            self.separated_until(")", Self::column)
        } else if self.accept("broadcast") || self.accept("round_robin") {
            ["(", ")"].iter().try_for_each(|symbol| self.expect(symbol, help)).map(|()| Vec::new())
        } else {
            Err(self.unexpected("a partitioning", help))
        }
    }

    fn do_loop(&mut self) -> Result<Statement> {
        let keyword = Name { text: "do".into(), span: self.span_from(self.position - 1) };
        let (mut body, mut rules) = (Vec::new(), Vec::new());
        loop {
            if !self.is(1, "=") && self.token(0) != Token::Name {
                return Err(self.unexpected("an assignment", LOOP_EXAMPLE));
            }
            let Assignment { variable, value } = self.assignment()?;
            match value.operator {
                Operator::Literal(head) if body.is_empty() && self.accept("<-") => {
                    rules.push(Rule { variable, head, body: self.relation()? });
                }
                _ if !rules.is_empty() => return Err(refuse(&value.span, "expected a rule", RULE_EXAMPLE)),
                _ => body.push(Assignment { variable, value }),
            }
            self.semicolon()?;
            if self.is(0, "while") || self.is(0, "until") {
                break;
            }
        }
        if rules.is_empty() {
            self.expect("while", "`until convergence` is for rules, which have a `<-`")?;
            return Ok(Statement::While(Loop { keyword, body, condition: self.relation()? }));
        }
        ["until", "convergence"].iter().try_for_each(|word| self.expect(word, RULE_EXAMPLE))?;
        // These words choose a schedule, which does not change the result.
        for hints in [&["sync", "async"][..], &["alternate", "pull_idb", "pull_edb", "build_edb"]] {
            self.position += usize::from(hints.iter().any(|hint| self.is(0, hint)));
        }
        Ok(Statement::Converge(keyword, rules))
    }

    fn decomposition(&mut self) -> Result<Statement> {
        let mut name_before = |symbol| {
            let name = self.identifier("the name of a uda")?;
            self.expect(symbol, "write it like `uda* whole {part, merge};`").map(|()| name)
        };
        Ok(Statement::Decompose([name_before("{")?, name_before(",")?, name_before("}")?]))
    }

    fn definition(&mut self, keyword: &str) -> Result<Statement> {
        let name = self.identifier("a name to define")?;
        let mut parameters = Vec::new();
        if keyword != "const" {
            self.expect("(", "list the parameters, even if there are none")?;
            parameters = self.list(")", |parser| parser.identifier("a parameter"))?;
        }
        let (state, results) = if matches!(keyword, "def" | "const") {
            self.expect(":", DEF_EXAMPLE)?;
            (None, self.results()?)
        } else {
            self.expect("{", STATE_EXAMPLE)?;
            let state = self.state(keyword == "uda")?;
            let results = if self.is(0, "}") { whole_state(&state) } else { self.last_results()? };
            self.expect("}", STATE_EXAMPLE)?;
            (Some(state), results)
        };
        Ok(Statement::Define(name, Arc::new(Definition { parameters, state, results })))
    }

    fn state(&mut self, is_aggregate: bool) -> Result<State> {
        self.expect("[", STATE_EXAMPLE)?;
        let item = |parser: &mut Self| {
            let value = parser.expression()?;
            parser.expect("as", "name each item of the state")?;
            Ok((parser.identifier("a name")?, value))
        };
        let (names, initial): (Vec<_>, _) = self.separated_until("]", item)?.into_iter().unzip();
        self.semicolon()?;
        if !self.is(0, "[") {
            return Err(self.unexpected("`[`", STATE_EXAMPLE));
        }
        let start = self.position;
        let update = self.last_results()?;
        if update.len() != names.len() {
            let message =
                format!("{} for {}", counted(update.len(), "update"), counted(names.len(), "state item"));
            return Err(refuse(&self.span_from(start), message, "give one for each, in order"));
        }
        Ok(State { is_aggregate, names, initial, update })
    }

    fn last_results(&mut self) -> Result<Vec<Expr>> {
        let results = self.results()?;
        self.semicolon().map(|()| results)
    }

    /// One value, or several in brackets. Only a call can name them, so names here are ignored.
    fn results(&mut self) -> Result<Vec<Expr>> {
        if !self.accept("[") {
            return Ok(vec![self.expression()?]);
        }
        self.separated_until("]", |parser| match parser.output()? {
            Output::Value(value, _) => Ok(value),
            Output::All(_, span) => {
                Err(refuse(&span, "a definition has no columns for `*`", "list the values"))
            }
        })
    }
}

fn whole_state(state: &State) -> Vec<Expr> {
    let item =
        |name: &Name| Expr { form: Form::Column(None, name.clone()), span: name.span.clone(), height: 1 };
    state.names.iter().map(item).collect()
}
