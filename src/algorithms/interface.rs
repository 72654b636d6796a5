//! What a bundled program takes and gives, read from its rules so that it is written only there.

use super::{Algorithm, find};
use crate::rules::{self, OF_GRAPH, VIEWS};

/// What a program takes and gives. That includes what it shares with the programs that it uses.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Interface {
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

impl Algorithm {
    /// Its parameters, inputs and result.
    pub fn interface(&self) -> Interface {
        let words = rules::words(self.text);
        let words = Vec::from_iter(words.split_whitespace());
        let mut reader = Reader::default();
        reader.own.parameters = parameters(self.text, &words);
        words.split(|&word| matches!(word, "." | "{" | "}")).for_each(|statement| reader.read(statement));
        let Reader { own: mut interface, written, .. } = reader;
        interface.needs_graph |= interface.inputs.iter().any(|table| VIEWS.contains(&&*table.name));
        let is_unused = |name: &str| words.iter().filter(|&&word| word == name).count() == 1;
        let is_input =
            |name: &String| !VIEWS.contains(&&**name) && !written.contains(name) && !is_unused(name);
        interface.inputs.retain(|table| is_input(&table.name));
        interface
            .parameters
            .sort_by_key(|it| (it.default.is_some(), it.default.is_none().then(|| it.name.clone())));
        interface
    }
}

#[derive(Default)]
struct Reader {
    /// Its inputs are as yet every declared table.
    own: Interface,
    /// The results of the programs that it uses.
    brought: Vec<Declaration>,
    written: Vec<String>,
}

impl Reader {
    fn read(&mut self, statement: &[&str]) {
        match statement {
            ["then", rest @ ..] => self.read(rest),
            ["use", rest @ ..] => self.share(rest),
            ["error" | "note" | "until", ..] => {}
            [name, "(", rest @ ..] if is_declaration(rest) => self.declare(declaration(name, rest)),
            [name, "(", rest @ ..] => {
                for table in &mut self.own.inputs {
                    let absent = ["!", &table.name, "(", "_", ")"];
                    table.is_optional |= rest.windows(absent.len()).any(|words| words == absent);
                }
                let mut known = self.own.inputs.iter().chain(&self.brought);
                if let Some(table) = known.find(|table| table.name == *name) {
                    self.own.result = Declaration { is_optional: false, ..table.clone() };
                }
                self.written.push((*name).to_owned());
            }
            _ => {}
        }
    }

    fn declare(&mut self, table: Declaration) {
        if self.own.inputs.iter().all(|known| known.name != table.name) {
            self.own.inputs.push(table);
        }
    }

    /// Takes on all of a used program that the `use` does not give it.
    fn share(&mut self, words: &[&str]) {
        let name = String::from_iter(words.iter().copied().take_while(|&word| !matches!(word, "(" | "as")));
        let Some(used) = find(&name).map(|used| used.interface()) else { return };
        let is_given = |name: &str| words.windows(2).any(|pair| pair == [name, "="]);
        self.own.needs_graph |= used.needs_graph && !is_given("Edge");
        for parameter in used.parameters.into_iter().filter(|it| !is_given(&it.name)) {
            match self.own.parameters.iter_mut().find(|known| known.name == parameter.name) {
                Some(known) if known.default.is_none() && parameter.default.is_some() => *known = parameter,
                Some(known) => known.takes_list &= parameter.takes_list,
                None => self.own.parameters.push(parameter),
            }
        }
        used.inputs.into_iter().filter(|table| !is_given(&table.name)).for_each(|table| self.declare(table));
        self.own.result = used.result;
        if let [.., "as", alias] = words {
            self.own.result.name = (*alias).to_owned();
        }
        self.written.push(self.own.result.name.clone());
        self.brought.push(self.own.result.clone());
    }
}

/// A declaration starts with a type and a name, and a head never with two words.
fn is_declaration(columns: &[&str]) -> bool {
    matches!(columns, [ty, name, ..] if *ty != "if" && *name != "mod" && is_word(ty) && is_word(name))
}

fn is_word(word: &str) -> bool {
    word.starts_with(|letter: char| letter.is_ascii_alphabetic())
}

fn declaration(name: &str, words: &[&str]) -> Declaration {
    let column = |words: &[&str]| {
        let mut parts = words.iter().skip_while(|&&word| word == "(").peekable();
        let ty = String::from_iter(parts.next().into_iter().copied());
        let suffix = String::from_iter(std::iter::from_fn(|| parts.next_if(|word| !is_word(word)).copied()));
        Some((ty + &suffix, (*parts.next()?).to_owned()))
    };
    let end = words.iter().position(|&word| word == ")").unwrap_or(words.len());
    let columns = words[..end].split(|&word| word == ",").filter_map(column).collect();
    Declaration { name: name.to_owned(), columns, is_optional: false }
}

fn parameters(text: &str, words: &[&str]) -> Vec<Parameter> {
    let with_default = |line: &str| {
        let (statement, meaning) = line.split_once("//").unwrap_or((line, ""));
        let (name, default) = statement.trim_end().strip_prefix("param ")?.split_once(" = ")?;
        let (default, meaning) = (Some(default.strip_suffix('.')?.to_owned()), meaning.trim().to_owned());
        Some(Parameter { name: name.to_owned(), default, meaning, takes_list: false })
    };
    let mut all = Vec::from_iter(text.lines().filter_map(with_default));
    let free = rules::outline(text).parameters;
    for (at, word) in words.iter().enumerate() {
        let is_free = |name: &&str| !OF_GRAPH.contains(name) && free.iter().any(|free| free == name);
        let Some(name) = word.strip_prefix('$').filter(is_free) else { continue };
        let takes_list = words[..at].ends_with(&["$iterate", "("]);
        match all.iter_mut().find(|known| known.name == name) {
            Some(known) => known.takes_list &= takes_list,
            None => all.push(Parameter { name: name.to_owned(), takes_list, ..Parameter::default() }),
        }
    }
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    fn interface(text: &'static str) -> Interface {
        Algorithm { name: "mine", text }.interface()
    }

    fn names(interface: &Interface) -> Vec<&str> {
        interface.parameters.iter().map(|parameter| parameter.name.as_str()).collect()
    }

    #[test]
    fn inputs_are_the_tables_that_no_rule_writes() {
        let found = interface(
            "param k = 2.5.  // how many\n\
             Must(String id, (int[] all)). May(vertex v). Out(vertex v, double[] x) sortby v. Step(int n).\n\
             error \"none\" :- !Must(_, _).  Unused(int n).\n\
             for t in range(3) { Step($t). } until Step(2).\n\
             then Out(v, x) :- v = $iterate($from), !May(_), x = $darray($k, $N), v != $to.",
        );
        let inputs = Vec::from_iter(found.inputs.iter().map(|table| (table.to_string(), table.is_optional)));
        assert_eq!(inputs, [("Must(id, all)".into(), false), ("May(v)".into(), true)]);
        assert_eq!(found.result.columns, [("vertex".into(), "v".into()), ("double[]".into(), "x".into())]);
        assert_eq!((names(&found), found.needs_graph), (vec!["from", "to", "k"], false));
        let [from, to, k] = &found.parameters[..] else { panic!() };
        assert_eq!((from.takes_list, to.takes_list), (true, false));
        assert_eq!((k.default.as_deref(), &*k.meaning), (Some("2.5"), "how many"));
    }

    #[test]
    fn a_used_program_shares_what_it_is_not_given() {
        let found = interface("param tolerance = 0.5.\nuse personalized-pagerank(damping = 0.9) as Near.");
        assert_eq!(names(&found), ["source", "tolerance", "iterations"]);
        assert_eq!(found.parameters[1].default.as_deref(), Some("0.5"));
        assert_eq!((found.result.to_string(), found.needs_graph), ("Near(vertex, rank)".into(), true));
        assert_eq!(interface("use kmeans.").inputs[0].name, "Point");
    }
}
