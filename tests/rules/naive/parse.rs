//! A parser for the part of the language that the differential tests use. It trusts its input.

use super::Datum;

#[derive(Clone, Debug)]
pub enum Expr {
    Constant(Datum),
    /// A variable, `_`, or `$name`.
    Name(String),
    /// A variable that also matches a null.
    Passing(String),
    /// An operator, a cast or a function.
    Apply(String, Vec<Expr>),
    If(Box<(Literal, Expr, Expr)>),
    Call(Box<Call>),
}

/// An aggregate or a rank, with its own body.
#[derive(Clone, Debug, Default)]
pub struct Call {
    pub name: String,
    pub values: Vec<Expr>,
    /// Each with whether it descends.
    pub order: Vec<(Expr, bool)>,
    pub groups: Vec<Expr>,
    pub body: Vec<Literal>,
}

#[derive(Clone, Debug)]
pub struct Atom {
    pub table: String,
    pub arguments: Vec<Expr>,
}

#[derive(Clone, Debug)]
pub enum Literal {
    Present(Atom),
    Absent(Atom),
    Relation(Expr, String, Expr),
    Or(Vec<Vec<Literal>>),
}

impl Literal {
    pub fn atoms(&self) -> Vec<&Atom> {
        match self {
            Self::Present(atom) | Self::Absent(atom) => vec![atom],
            Self::Relation(..) => {
                self.call().iter().flat_map(|it| &it.1.body).flat_map(Self::atoms).collect()
            }
            Self::Or(alternatives) => alternatives.iter().flatten().flat_map(Self::atoms).collect(),
        }
    }

    /// Whether it gives the variable a value, if that has none yet.
    pub fn binds(&self, variable: &str) -> bool {
        let is_it = |expr: &Expr| matches!(expr, Expr::Name(name) if name == variable);
        match self {
            Self::Present(atom) => atom.arguments.iter().any(is_it),
            Self::Absent(_) => false,
            Self::Relation(left, ..) => is_it(left),
            Self::Or(alternatives) => alternatives.iter().all(|all| all.iter().any(|it| it.binds(variable))),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Rule {
    pub head: Atom,
    pub body: Vec<Literal>,
}

#[derive(Clone, Debug, Default)]
pub struct Declaration {
    pub types: Vec<String>,
    pub pass: Option<usize>,
    pub multiset: bool,
    /// Of the first column.
    pub range: Option<[i64; 2]>,
}

#[derive(Debug)]
pub enum Statement {
    Declare(String, Declaration),
    Default(String, Expr),
    Rule(Rule),
    Loop { counter: String, bounds: Vec<Expr>, body: Vec<Statement>, until: Option<Vec<Literal>> },
    Rows { counter: String, rows: Call, body: Vec<Statement> },
    Then,
    Use { program: String, edges: String, alias: String },
}

/// The words that are left, last first.
struct Words(Vec<String>);

pub fn parse(text: &str) -> Vec<Statement> {
    let mut words = Vec::new();
    for line in text.lines() {
        let mut rest = line.split("//").next().unwrap().trim_start();
        while !rest.is_empty() {
            let (word, after) = rest.split_at(word_length(rest.as_bytes()));
            words.push(word.to_owned());
            rest = after.trim_start();
        }
    }
    words.reverse();
    Words(words).statements()
}

fn word_length(text: &[u8]) -> usize {
    let is_word =
        |at: usize| text.get(at).is_some_and(|byte| byte.is_ascii_alphanumeric() || b"_$".contains(byte));
    let is_exponent_sign = |at: usize| text[0].is_ascii_digit() && text[at - 1] == b'e' && text[at] == b'-';
    let goes_on = |at: usize| is_word(at) || text[at] == b'.' && is_word(at + 1) || is_exponent_sign(at);
    match text {
        _ if is_word(0) => (1..text.len()).find(|&at| !goes_on(at)).unwrap_or(text.len()),
        [b'"', rest @ ..] => rest.iter().position(|&byte| byte == b'"').unwrap() + 2,
        [b'>', b'>', b'>', ..] => 3,
        [b'<', b'<', ..] | [b'>', b'>', ..] | [b':', b'-', ..] | [b'<' | b'>' | b'=' | b'!', b'=', ..] => 2,
        _ => 1,
    }
}

const TYPES: [&str; 12] = [
    "date",
    "timestamp",
    "decimal",
    "int",
    "long",
    "float",
    "double",
    "String",
    "vertex",
    "Avg",
    "Count",
    "ArgMin",
];

impl Words {
    fn peek(&self, ahead: usize) -> &str {
        self.0.iter().rev().nth(ahead).map_or("", |word| word)
    }

    fn next(&mut self) -> String {
        self.0.pop().unwrap()
    }

    fn accept(&mut self, word: &str) -> bool {
        self.0.pop_if(|next| next == word).is_some()
    }

    fn expect(&mut self, word: &str) {
        assert_eq!(self.next(), word);
    }

    fn separated<T>(&mut self, mut item: impl FnMut(&mut Self) -> T) -> Vec<T> {
        let mut items = vec![item(self)];
        while self.accept(",") {
            items.push(item(self));
        }
        items
    }

    fn parenthesized<T>(&mut self, item: impl FnMut(&mut Self) -> T) -> Vec<T> {
        self.expect("(");
        let items = self.separated(item);
        self.expect(")");
        items
    }

    fn statements(&mut self) -> Vec<Statement> {
        let mut statements = Vec::new();
        while !self.0.is_empty() && !self.accept("}") {
            if self.accept("param") {
                let (name, _equals) = (self.next(), self.next());
                statements.push(Statement::Default(name, self.sum()));
            } else if self.accept("error") || self.accept("note") {
                while self.next() != "." {}
            } else if self.accept("then") {
                statements.push(Statement::Then);
            } else if self.accept("use") {
                let [program, _, _, _, edges, _, _, alias] = [(); 8].map(|()| self.next());
                statements.push(Statement::Use { program, edges, alias });
            } else if self.peek(0) == "for"
                && self.peek(3).starts_with(char::is_uppercase)
                && self.peek(2) == "in"
            {
                let ([_, counter, _], body) = ([(); 3].map(|()| self.next()), self.separated(Self::literal));
                let order = if self.accept("sortby") { self.separated(Self::key) } else { Vec::new() };
                self.expect("{");
                let rows = Call { order, body, ..Call::default() };
                statements.push(Statement::Rows { counter, rows, body: self.statements() });
            } else if self.accept("for") {
                let counter = self.next();
                let is_bounded = self.accept("in") && self.accept("range");
                let bounds = if is_bounded {
                    self.parenthesized(Self::sum)
                } else {
                    vec![Expr::Name("$unlimited".into())]
                };
                self.expect("{");
                let body = self.statements();
                let until = self.accept("until").then(|| self.separated(Self::literal));
                statements.push(Statement::Loop { counter, bounds, body, until });
            } else if TYPES.contains(&self.peek(2)) {
                statements.push(Statement::Declare(self.next(), self.declaration()));
            } else {
                let head = self.atom();
                while self.accept(":-") {
                    statements.push(Statement::Rule(Rule {
                        head: head.clone(),
                        body: self.separated(Self::literal),
                    }));
                    self.accept(";");
                }
            }
            self.accept(".");
        }
        statements
    }

    fn declaration(&mut self) -> Declaration {
        let mut range = None;
        let columns = self.parenthesized(|words| {
            let ty = words.next();
            if ty == "decimal" {
                words.parenthesized(Self::next);
            }
            let ty = ty + if words.accept("[") && words.accept("]") { "[]" } else { "" };
            let ty = ty + if words.accept("?") { "?" } else { "" };
            let (name, option) = (words.next(), words.accept(":").then(|| words.next()));
            if words.accept(".") && words.accept(".") {
                range = Some([option.as_ref().unwrap(), &words.next()].map(|end| end.parse().unwrap()));
            }
            (ty, name, option.is_some_and(|option| option == "iter"))
        });
        let pass = columns.iter().position(|(_, _, is_pass)| *is_pass);
        Declaration {
            types: columns.into_iter().map(|(ty, ..)| ty).collect(),
            pass,
            range,
            multiset: self.accept("multiset"),
        }
    }

    fn atom(&mut self) -> Atom {
        Atom { table: self.next(), arguments: self.parenthesized(Self::sum) }
    }

    /// Alternatives are read only in the form `((a, b) or (c))`.
    fn literal(&mut self) -> Literal {
        if self.is_enclosed("or") {
            self.expect("(");
            let mut alternatives = vec![self.parenthesized(Self::literal)];
            while self.next() == "or" {
                alternatives.push(self.parenthesized(Self::literal));
            }
            Literal::Or(alternatives)
        } else if self.accept("!") {
            Literal::Absent(self.atom())
        } else if self.peek(0).starts_with(char::is_uppercase) {
            Literal::Present(self.atom())
        } else {
            Literal::Relation(self.sum(), self.next(), self.sum())
        }
    }

    /// Whether a parenthesis starts here that holds this word, outside any other.
    fn is_enclosed(&self, wanted: &str) -> bool {
        let mut depth = 0;
        let mut inside = self.0.iter().rev().map_while(|word| {
            depth += i32::from(word == "(") - i32::from(word == ")");
            (depth > 0).then_some((depth, word))
        });
        inside.any(|(depth, word)| depth == 1 && word == wanted)
    }

    /// Whether a call's parenthesis starts with an atom, or holds a colon.
    fn is_at_body(&self) -> bool {
        self.peek(1).starts_with(char::is_uppercase) || self.is_enclosed(":")
    }

    fn call(&mut self, name: String) -> Call {
        let (mut call, has_colon) = (Call { name, ..Call::default() }, self.is_enclosed(":"));
        self.expect("(");
        if has_colon && call.name != "$rank" {
            call.values = self.separated(Self::sum);
        }
        if call.name == "$rank" || self.accept("sortby") {
            call.order = self.separated(Self::key);
        }
        if self.accept("per") {
            call.groups = self.separated(Self::sum);
        }
        self.accept(":");
        call.body = self.separated(Self::literal);
        self.expect(")");
        call
    }

    fn key(&mut self) -> (Expr, bool) {
        (self.sum(), self.accept("desc"))
    }

    fn chain(&mut self, operators: &[&str], operand: fn(&mut Self) -> Expr) -> Expr {
        let mut left = operand(self);
        while operators.contains(&self.peek(0)) {
            left = Expr::Apply(self.next(), vec![left, operand(self)]);
        }
        left
    }

    /// Bit operators need parentheses around them.
    fn sum(&mut self) -> Expr {
        self.chain(&["+", "-", "&", "|", "^", "<<", ">>", ">>>"], |words| {
            words.chain(&["*", "/", "mod"], Self::factor)
        })
    }

    fn factor(&mut self) -> Expr {
        if self.peek(0) == "(" && TYPES.contains(&self.peek(1)) {
            return Expr::Apply(self.parenthesized(Self::next).remove(0), vec![self.factor()]);
        }
        if self.peek(0) == "(" {
            return self.parenthesized(Self::sum).remove(0);
        }
        let word = self.next();
        if word == "if" {
            let (condition, _then, yes, _else) = (self.literal(), self.next(), self.sum(), self.next());
            Expr::If(Box::new((condition, yes, self.sum())))
        } else if word == "null" {
            Expr::Constant(Datum::Null)
        } else if word == "~" {
            Expr::Apply(word, vec![self.factor()])
        } else if word == "-" {
            Expr::Apply(word, vec![Expr::Constant(Datum::Whole(0)), self.factor()])
        } else if word.starts_with(|first: char| first.is_ascii_digit()) {
            let whole = word.trim_end_matches('L').parse().map(Datum::Whole);
            Expr::Constant(whole.unwrap_or_else(|_| Datum::Real(word.trim_end_matches('f').parse().unwrap())))
        } else if word.starts_with('"') {
            Expr::Constant(Datum::Text(word.trim_matches('"').into()))
        } else if word.starts_with('$') && self.peek(0) == "(" && self.is_at_body() {
            Expr::Call(self.call(word).into())
        } else if word.starts_with('$') && self.peek(0) == "(" {
            Expr::Apply(word, self.parenthesized(Self::sum))
        } else {
            Expr::Name(word.trim_end_matches(".value").into())
        }
    }
}
