//! The lexer, and the values of literals.

use logos::Logos;

use crate::myrial::builtin::is_built_in;
use crate::syntax::{Fault, Lexeme, block_comment, line_comment, rest_of_string};

const KEYWORDS: &str = "alternate and apply as asc async broadcast build_edb case const convergence cross csv \
    def desc diff distinct do dump else emit empty end export false from hash intersect join like limit load \
    not opp or orderby pull_edb pull_idb round_robin samplescan scan schema select sink store sync then tipsy \
    true uda union unionall until when where while";

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(error = Fault, skip r"[\s\u{feff}]")]
pub(super) enum Token {
    #[regex(r"[A-Za-z_][A-Za-z0-9_]*", |lexer| word(lexer.slice()))]
    Name,
    Keyword,
    /// The name of a built-in function or type.
    Function,
    #[regex(r"\$[0-9]+")]
    Position,
    #[regex(r"[0-9]+")]
    Int,
    #[regex(r"[0-9]*\.[0-9]+([eE][+-]?[0-9]+)?")]
    #[regex(r"[0-9]+[eE][+-]?[0-9]+")]
    Float,
    #[regex(r#"["']"#, rest_of_string)]
    String,
    #[regex(r#"b["']"#, rest_of_string)]
    Blob,
    #[regex(r"[=!<>]=|<>|<-|//|≤|≥|≠")]
    #[regex(r"[<>=+\-*/%,;:.()\[\]{}?]")]
    Symbol,
    /// Never given to the parser, except as the end of the text.
    #[token("--", line_comment)]
    #[token("/*", block_comment)]
    End,
}

fn word(text: &str) -> Token {
    if KEYWORDS.split(' ').any(|keyword| keyword.eq_ignore_ascii_case(text)) {
        Token::Keyword
    } else if is_built_in(text) {
        Token::Function
    } else {
        Token::Name
    }
}

impl Lexeme for Token {
    const END: Self = Self::End;
    const NAME: Self = Self::Name;
    const IGNORES_CASE: bool = true;

    fn advice(stray: &str) -> Option<&'static str> {
        Some(match stray {
            "#" => "a comment starts with `--`",
            "“" | "”" => "strings go between straight quotes",
            "&" | "|" | "!" => "write `and`, `or` and `not`",
            "$" => "a column's position must follow `$` directly, as in `$0`",
            _ => return None,
        })
    }
}

/// The words of a text that may name columns.
pub(in crate::myrial) fn names_in(text: &str) -> impl Iterator<Item = &str> {
    let words =
        Token::lexer(text).spanned().filter(|(token, _)| matches!(token, Ok(Token::Name | Token::Function)));
    words.filter(|(_, bytes)| !text[bytes.end..].trim_start().starts_with('(')).map(|(_, bytes)| &text[bytes])
}

/// Whether text starts as MyriaL does, and as rules cannot.
pub(crate) fn is_myrial(text: &str) -> bool {
    let tokens = Token::lexer(text).spanned().map_while(|(token, bytes)| Some((token.ok()?, &text[bytes])));
    let (kinds, words): (Vec<Token>, Vec<&str>) = tokens.unzip();
    match (&kinds[..], &words[..]) {
        _ if text.trim_start().starts_with("--") => true,
        ([Token::Name | Token::Keyword | Token::Function, ..], [_, "=", ..]) => true,
        // A table of the rules may be called `Store`, but no `;` follows its parentheses.
        ([Token::Keyword, ..], [_, "(" | "[", ..]) => {
            words.iter().find(|word| matches!(**word, ";" | "." | "-")) == Some(&";")
        }
        ([Token::Keyword, ..], _) => true,
        _ => false,
    }
}

/// The bytes of a string or blob literal. An unknown escape keeps its backslash.
/// In a string, an escaped number is that character.
pub(super) fn unquote(literal: &str) -> Vec<u8> {
    let is_blob = literal.starts_with('b');
    let mut rest = &literal.as_bytes()[1 + usize::from(is_blob)..literal.len() - 1];
    let mut bytes = Vec::new();
    while let Some((&first, after)) = rest.split_first() {
        let (code, escape_length) = escape(after).filter(|_| first == b'\\').unwrap_or((first, 0));
        match is_blob || escape_length == 0 {
            true => bytes.push(code),
            false => bytes.extend(char::from(code).encode_utf8(&mut [0; 2]).bytes()),
        }
        rest = &after[escape_length..];
    }
    bytes
}

/// What the text after a backslash stands for, and how much of it does.
fn escape(text: &[u8]) -> Option<(u8, usize)> {
    let number = |digits: &[u8], radix| {
        digits.iter().try_fold(0, |number, &digit| Some(number * radix + char::from(digit).to_digit(radix)?))
    };
    let code = match *text.first()? {
        b'x' => return Some((number(text.get(1..3)?, 16)? as u8, 3)),
        b'0'..=b'7' => {
            let length = text.iter().take(3).take_while(|digit| matches!(digit, b'0'..=b'7')).count();
            return Some((number(&text[..length], 8)? as u8, length));
        }
        b'a' => 0x07,
        b'b' => 0x08,
        b't' => b'\t',
        b'n' => b'\n',
        b'v' => 0x0b,
        b'f' => 0x0c,
        b'r' => b'\r',
        quoted @ (b'"' | b'\'' | b'\\') => quoted,
        _ => return None,
    };
    Some((code, 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_are_decoded() {
        assert_eq!(unquote(r#""a\t\"\101\xe9\q\x4é""#), "a\t\"Aé\\q\\x4é".as_bytes());
        assert_eq!(unquote(r"b'\x01\xff\\'"), [1, 255, b'\\']);
    }

    #[test]
    fn the_languages_are_told_apart_by_their_start() {
        for text in
            ["x = scan(", "do", "store(x, a:b:c, hash(v));", "DUMP(x);", "const N", "-- a note", "uda* a"]
        {
            assert!(is_myrial(text), "{text}");
        }
        for text in [
            "Store(int a).",
            "Join[int a](int b).",
            "Load(a) :- B(a);",
            "?- A(x).",
            "param x = 1.",
            "for t",
            "// x = 1",
            "",
        ] {
            assert!(!is_myrial(text), "{text}");
        }
    }
}
