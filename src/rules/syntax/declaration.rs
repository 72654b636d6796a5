//! Parses table declarations.

use super::ast::{Column, Declaration};
use super::token::Token;
use super::{Parser, words};
use crate::error::{Result, Span};
use crate::limits::check_width;
use crate::syntax::{refuse, require_distinct, suggestion};

const EXAMPLE: &str = "a declaration looks like `Road(int from, int to, double km).`";
const OPTIONS: [&str; 7] =
    ["indexby", "sortby", "orderby", "groupby", "multiset", "predefined", "concurrent"];

impl Parser {
    /// Whether a type and a name follow the table's name, where a head would have an expression.
    pub(super) fn is_at_declaration(&self) -> bool {
        let first = (2..).find(|&ahead| self.text(ahead) != "(").unwrap_or_default();
        self.token(first) == Token::Name && self.text(first) != "if" && self.is_at_column(first)
    }

    pub(super) fn declaration(&mut self) -> Result<Declaration> {
        let start = self.position;
        let name = self.take();
        let mut columns = Vec::new();
        let sharded = self.accept("[");
        if sharded {
            columns.push(self.column(true, false)?);
            self.expect("]", "only the first column goes in brackets")?;
        }
        if !sharded || self.text(0) == "(" {
            self.level(&mut columns, false)?;
        }
        require_distinct(columns.iter().map(|column| &column.name), "column")?;
        let mut declaration =
            Declaration { name, columns, multiset: false, sort_by: None, spelling: String::new() };
        // A name before a parenthesis starts the next statement, so it is the dot that is missing.
        if self.token(0) == Token::Name && (self.text(1) != "(" || self.text(0) == "groupby") {
            self.separated(|parser| parser.option(&mut declaration))?;
        }
        let Span { source, bytes } = self.span_from(start);
        declaration.spelling = words(&source.text[bytes]);
        self.end_of_statement("`.`")?;
        Ok(declaration)
    }

    fn level(&mut self, columns: &mut Vec<Column>, is_nested: bool) -> Result<()> {
        self.expect("(", EXAMPLE)?;
        let first = columns.len();
        loop {
            if self.text(0) == "(" {
                self.nested(|parser| parser.level(columns, true))?;
                return self.expect(")", "a nested group must come last: `T(int a, (int b, int c))`");
            }
            columns.push(self.column(columns.len() == first, is_nested)?);
            check_width(columns.len()).map_err(|error| error.at(&self.span()))?;
            if !self.accept(",") {
                return self.expect(")", EXAMPLE);
            }
        }
    }

    fn column(&mut self, starts_level: bool, is_nested: bool) -> Result<Column> {
        let ty = self.column_type(EXAMPLE)?;
        let name = self.name("a column's name", EXAMPLE)?;
        let mut column = Column { ty, name, range: None, is_pass: false };
        while self.accept(":") {
            let span = self.span();
            if self.accept("iter") || self.accept("iterator") {
                if is_nested {
                    return Err(refuse(
                        &span,
                        "an `iter` column cannot be nested",
                        "move it to the outer level",
                    ));
                }
                column.is_pass = true;
            } else if self.token(0) == Token::Number && self.text(1) == "bit" {
                self.position += 2;
            } else if self.text(0).parse::<u64>().is_ok() && matches!(self.text(1), "," | ")" | "]" | ":") {
                // A size hint.
                self.position += 1;
            } else if starts_level {
                let low = self.expression()?;
                self.expect(
                    "..",
                    "a column's option is `:iter`, a range such as `:0..99`, or a size such as `:128`",
                )?;
                column.range = Some([low, self.expression()?]);
            } else {
                let message = "only the first column of a nesting level can have a range";
                return Err(refuse(&span, message, "start a level here: `T(int a, (int b:0..9))`"));
            }
        }
        Ok(column)
    }

    /// All but `multiset` are hints, which are checked and mostly forgotten.
    fn option(&mut self, declaration: &mut Declaration) -> Result<()> {
        let option = self.name("a table option", "options look like `indexby a, sortby b`")?;
        match &*option.text {
            "multiset" => declaration.multiset = true,
            "predefined" | "concurrent" => {}
            "indexby" => _ = self.column_named(declaration)?,
            "sortby" | "orderby" => {
                let column = self.column_named(declaration)?;
                let descends = !self.accept("asc") && self.accept("desc");
                declaration.sort_by.get_or_insert((column, descends));
            }
            "groupby" => {
                let help = "`groupby(k)` says that the first k columns are the key";
                self.expect("(", help)?;
                if !self.text(0).parse().is_ok_and(|keys: usize| keys <= declaration.columns.len()) {
                    return Err(self.unexpected("a number of columns", help));
                }
                self.position += 1;
                self.expect(")", help)?;
            }
            other => {
                let help = suggestion(other, OPTIONS, "the options are");
                return Err(refuse(&option.span, format!("`{other}` is not a table option"), help));
            }
        }
        Ok(())
    }

    fn column_named(&mut self, declaration: &Declaration) -> Result<usize> {
        let name = self.name("a column's name", "this option names one of the table's columns")?;
        let names = || declaration.columns.iter().map(|column| &*column.name.text);
        names().position(|column| column == &*name.text).ok_or_else(|| {
            let message = format!("`{}` has no column `{}`", declaration.name.text, name.text);
            refuse(&name.span, message, suggestion(&name.text, names(), "its columns are"))
        })
    }
}
