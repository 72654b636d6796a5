//! Parses statements.

use std::sync::Arc;

use super::Parser;
use super::ast::{Atom, Expr, Form, Loop, Name, ROW_COUNT, ROW_NUMBER, Rule, Severity, Statement, Use};
use super::token::{MOST_PASSES, Token, UNLIMITED};
use crate::error::{Result, Source};
use crate::syntax::refuse;

pub(super) const RULE_EXAMPLE: &str = "a rule looks like `Two(a, c) :- Edge(a, b), Edge(b, c), a != c.`";
const LOOP_EXAMPLE: &str = "a loop looks like `for t in range(10) { .. }` or `for Job(id, cost) { .. }`";

pub(in crate::rules) fn parse(source: &Arc<Source>) -> Result<Vec<Statement>> {
    Parser::new(source)?.program()
}

/// Whether the text stops inside a statement or a comment, so that more could complete it.
pub(crate) fn is_unfinished(text: &str) -> bool {
    Parser::runs_out(text, Parser::program)
}

impl Parser {
    /// Takes the dot that ends a statement, or points to where it is missing.
    pub(super) fn end_of_statement(&mut self, expected: &str) -> Result<()> {
        match self.token(0) {
            _ if self.accept(".") => Ok(()),
            Token::Field => Err(self.missing(expected, "put a space after the dot that ends a statement")),
            _ => Err(self.missing(expected, "a statement ends with a dot")),
        }
    }

    fn program(&mut self) -> Result<Vec<Statement>> {
        let mut statements = Vec::new();
        while !self.is_at_end() {
            self.statement(&mut statements)?;
        }
        Ok(statements)
    }

    fn statement(&mut self, statements: &mut Vec<Statement>) -> Result<()> {
        if self.is_at_atom() && self.is_at_declaration() {
            statements.push(Statement::Declaration(self.declaration()?));
        } else if self.is_at_atom() {
            let head = self.atom()?;
            statements.extend(self.rules(head)?.into_iter().map(Statement::Rule));
        } else if self.accept("clear") {
            let tables =
                self.separated(|this| this.name("a table's name", "`clear T.` empties the table T"))?;
            statements.extend(tables.into_iter().map(Statement::Clear));
            self.end_of_statement("`.`")?;
        } else {
            statements.push(match self.text(0) {
                "error" => self.message(Severity::Error)?,
                "note" => self.message(Severity::Note)?,
                "then" if !matches!(self.text(1), "" | "}") => {
                    self.position += 1;
                    Statement::Then
                }
                "for" => self.nested(Self::for_loop)?,
                _ => self.command()?,
            });
        }
        Ok(())
    }

    fn message(&mut self, severity: Severity) -> Result<Statement> {
        let start = self.position;
        let keyword = self.take();
        let text = self.expression()?;
        let least = Form::Call(Name { text: "min".into(), span: text.span.clone() }, vec![text]);
        // No declaration can have a name with a space in it.
        let table = Name { text: format!("{} message", keyword.text).into(), ..keyword };
        let head = Atom { span: self.span_from(start), ..Atom::made(&table, vec![self.node(start, least)?]) };
        Ok(Statement::Message(severity, self.rules(head)?))
    }

    fn command(&mut self) -> Result<Statement> {
        let statement = if self.accept("?-") {
            Statement::Query(self.atom()?)
        } else if self.accept("drop") {
            Statement::Drop(self.name("a table's name", "`drop T.` forgets the table T")?)
        } else if self.accept("param") {
            let help = "a default looks like `param limit = 10.`";
            let name = self.name("a parameter's name", help)?;
            if *name.text == UNLIMITED[1..] {
                return Err(refuse(
                    &name.span,
                    "`$unlimited` is built in",
                    "give the parameter another name",
                ));
            }
            self.expect("=", help)?;
            Statement::Parameter(name, self.constant("a constant")?)
        } else if self.accept("use") {
            self.used_program()?
        } else {
            return Err(self.unexpected("a declaration or a rule", RULE_EXAMPLE));
        };
        self.end_of_statement("`.`")?;
        Ok(statement)
    }

    fn used_program(&mut self) -> Result<Statement> {
        let (start, is_file) = (self.position, self.token(0) == Token::String);
        let help = "write `use components.` or `use \"file.dl\" as Result.`";
        let mut words = Vec::new();
        if is_file {
            words.push(self.constant("a path")?.to_string());
        }
        while words.is_empty() || !is_file && self.accept("-") {
            words.push(self.name("a program", help)?.text.to_string());
        }
        let program = Name { text: words.join("-").into(), span: self.span_from(start) };
        let argument = |parser: &mut Self| {
            let help = "arguments look like `use pagerank(Edge = Flights, damping = 0.9).`";
            let name = parser.name("a table or a parameter", help)?;
            parser.expect("=", help)?;
            Ok((name, parser.expression()?))
        };
        let arguments = if self.accept("(") { self.list(")", argument)? } else { Vec::new() };
        let alias = self.accept("as").then(|| self.name("a table's name", help)).transpose()?;
        Ok(Statement::Use(Use { program, is_file, arguments, alias }))
    }

    fn for_loop(&mut self) -> Result<Statement> {
        let mut counter = Name { text: ROW_NUMBER.into(), ..self.take() };
        if !self.is_at_atom() {
            counter = self.name("a counter's name", LOOP_EXAMPLE)?;
            if self.text(0) != "{" {
                self.expect("in", LOOP_EXAMPLE)?;
                self.is_at_atom()
                    .then_some(())
                    .ok_or_else(|| self.unexpected("a range or an atom", LOOP_EXAMPLE))?;
            }
        }
        let is_unbounded = self.text(0) == "{";
        let rows = (!is_unbounded && self.text(0) != "range").then(|| self.rows()).transpose()?;
        let from_zero = |end| [Form::Constant(0.into()), end].map(|form| Expr::made(form, &counter.span));
        let bounds = match rows {
            Some(_) => from_zero(Form::Dollar(ROW_COUNT.into())),
            None if is_unbounded => from_zero(Form::Constant(MOST_PASSES.into())),
            None => self.range()?,
        };
        self.expect("{", LOOP_EXAMPLE)?;
        let mut body = Vec::new();
        while !self.accept("}") {
            if self.is_at_end() {
                return Err(refuse(&counter.span, "this loop never ends", "close it with `}`"));
            }
            if matches!(self.text(0), "?-" | "drop" | "param" | "use") && !self.is_at_atom() {
                let message = format!("`{}` cannot be inside a loop", self.text(0));
                return Err(refuse(&self.span(), message, "move it before or after the loop"));
            }
            self.statement(&mut body)?;
        }
        let until = self.accept("until").then(|| self.body()).transpose()?;
        if is_unbounded && until.is_none() {
            return Err(
                self.missing("`until`", "a loop without a range looks like `for t { .. } until Done(_).`")
            );
        }
        if !self.accept(".") && until.is_some() {
            self.end_of_statement("`,` or `.`")?;
        }
        Ok(Statement::Loop(Box::new(Loop { counter, bounds, rows, body, until })))
    }

    /// A loop's first pass, and the one after its last.
    fn range(&mut self) -> Result<[Expr; 2]> {
        ["range", "("].into_iter().try_for_each(|word| self.expect(word, LOOP_EXAMPLE))?;
        let bound = self.expression()?;
        let zero = Expr::made(Form::Constant(0.into()), &bound.span);
        let bounds = if self.accept(",") { [bound, self.expression()?] } else { [zero, bound] };
        self.expect(")", LOOP_EXAMPLE).map(|()| bounds)
    }

    fn rules(&mut self, head: Atom) -> Result<Vec<Rule>> {
        let (span, head) = (head.span.clone(), Arc::new(head));
        if !self.accept(":-") {
            self.end_of_statement("`:-` or `.`")?;
            return Ok(vec![Rule { head, body: Vec::new(), span }]);
        }
        let mut rules = vec![Rule { head: head.clone(), body: self.body()?, span }];
        while self.accept(";") {
            let span = self.span();
            self.expect(":-", "another body for the same head starts with `; :-`")?;
            rules.push(Rule { head: head.clone(), body: self.body()?, span });
        }
        self.end_of_statement("`,`, `;` or `.`")?;
        Ok(rules)
    }

    pub(super) fn is_at_atom(&self) -> bool {
        self.token(0) == Token::Name && matches!(self.text(1), "(" | "[")
    }

    pub(super) fn atom(&mut self) -> Result<Atom> {
        let start = self.position;
        let help = "an atom looks like `Edge(a, b)`";
        let table = self.name("a table's name", help)?;
        let mut arguments = Vec::new();
        if self.accept("[") {
            arguments.push(self.expression()?);
            self.expect("]", "only the first argument goes in brackets")?;
        }
        if arguments.is_empty() || self.text(0) == "(" {
            self.expect("(", help)?;
            arguments.extend(self.list(")", Self::expression)?);
        }
        Ok(Atom { table, arguments, carried: Vec::new(), span: self.span_from(start) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_unfinished_only_if_more_could_complete_it() {
        for text in [
            "T(int a",
            "T(a) :- U(a),",
            "T(a) :- U(a)",
            "for t in range(3) { T(1).",
            "/* a",
            "T(a) :- (U(a) or",
        ] {
            assert!(is_unfinished(text), "{text}");
        }
        for text in ["", "// a", "T(int a).", "T(a) :- , U(a)", "T(\"a", "for t in range(3) { }"] {
            assert!(!is_unfinished(text), "{text}");
        }
    }
}
