//! What a host language must know of a text before it is compiled.

use std::collections::BTreeSet;

use logos::Logos;

use super::token::{Token, UNLIMITED};

/// The names that a text leaves to its caller. It may still be a wrong program.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outline {
    /// Each `$name` that is neither called nor the counter of a loop.
    pub parameters: Vec<String>,
    /// Each `$name` that is called, built in or not.
    pub functions: Vec<String>,
    /// Whether the text is just an atom, such as `Path(1, d)`, rather than statements.
    pub is_atom: bool,
}

pub(crate) fn outline(text: &str) -> Outline {
    let tokens = Token::lexer(text).spanned().filter_map(|(token, bytes)| Some((token.ok()?, &text[bytes])));
    let (kinds, words): (Vec<Token>, Vec<&str>) = tokens.unzip();
    let (mut parameters, mut functions, mut counters) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    for (at, kind) in kinds.iter().enumerate() {
        match (kind, &words[at..]) {
            (Token::Name, ["for", counter, "in" | "{", ..]) => counters.insert(*counter),
            (Token::DollarName, [UNLIMITED, ..]) => continue,
            (Token::DollarName, [_, _, "(", ..]) if kinds[at + 1] == Token::Field => continue,
            (Token::DollarName, [name, "(", ..]) => functions.insert(&name[1..]),
            (Token::DollarName, [name, ..]) => parameters.insert(&name[1..]),
            _ => continue,
        };
    }
    let is_statement = words.iter().any(|&word| matches!(word, ":-" | "?-" | "."));
    Outline {
        parameters: parameters.difference(&counters).map(|&name| name.to_owned()).collect(),
        functions: functions.into_iter().map(str::to_owned).collect(),
        is_atom: !is_statement && matches!(words[..], [_, "(" | "[", .., ")"]),
    }
}

/// A text without its comments and layout.
pub(crate) fn words(text: &str) -> String {
    Token::lexer(text).spanned().flat_map(|(_, bytes)| [&text[bytes], " "]).collect()
}

/// Whether the text has this name, outside its strings and comments.
pub(crate) fn mentions(text: &str, name: &str) -> bool {
    Token::lexer(text).spanned().any(|(token, bytes)| token == Ok(Token::Name) && text[bytes] == *name)
}

/// Each name that stands before a `=`, and nowhere else.
pub(crate) fn idle_assignments(text: &str) -> Vec<&str> {
    let words = Vec::from_iter(Token::lexer(text).spanned().map(|(_, bytes)| &text[bytes]));
    let assigned = words.array_windows().filter(|[_, next]| *next == "=").map(|[name, _]| *name);
    assigned.filter(|name| words.iter().filter(|word| *word == name).count() == 1).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_the_caller_can_give_is_listed() {
        let found = outline(r#"for t in range($n) { T($t, "$a") :- x = $f($Math.abs($b)). } // $c"#);
        assert_eq!((found.parameters, found.functions), (vec!["b".into(), "n".into()], vec!["f".into()]));
        let atoms = ["T(1, \":-\") // .", "T[a](b)", "T(1).", "T(a) :- U(a)", "?- T(a)"];
        assert_eq!(atoms.map(|text| outline(text).is_atom), [true, true, false, false, false]);
    }
}
