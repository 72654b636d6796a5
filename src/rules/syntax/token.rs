//! The lexer, and the values of literals.

use logos::Logos;

use crate::storage::Value;
use crate::syntax::{Fault, Lexeme, block_comment, line_comment, rest_of_string};

/// A count that no loop reaches, as the default of a cap that the user need not set.
pub(super) const UNLIMITED: &str = "$unlimited";
/// Its value. A loop's last pass can then still write `$t+1`, even if it counts from 1.
pub(super) const MOST_PASSES: i32 = i32::MAX - 1;

/// Most keywords are names here, so that `in` or `range` can also name a column.
#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(error = Fault, skip r"[\s\u{feff}]")]
pub(super) enum Token {
    #[regex(r"[A-Za-z_][A-Za-z0-9_]*")]
    Name,
    #[regex(r"\$[A-Za-z_][A-Za-z0-9_]*")]
    DollarName,
    #[regex(r"\.[A-Za-z_][A-Za-z0-9_]*")]
    Field,
    #[regex(r"[0-9]+[lL]")]
    #[regex(r"[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?[fFdD]?")]
    Number,
    #[regex(r#"u?""#, rest_of_string)]
    String,
    #[token("not")]
    #[token("mod")]
    #[regex(r"[=!<>]=|[:?]-|\.\.")]
    #[regex(r"<<|>>>?")]
    #[regex(r"[<>=!+\-*/.,;:()\[\]{}&|^~?]")]
    #[regex(r"&&|\|\|", |_| false)]
    Symbol,
    /// Never given to the parser, except as the end of the text.
    #[token("//", line_comment)]
    #[token("#", line_comment)]
    #[token("/*", block_comment)]
    End,
}

impl Lexeme for Token {
    const END: Self = Self::End;
    const NAME: Self = Self::Name;
    const IGNORES_CASE: bool = false;

    fn advice(stray: &str) -> Option<&'static str> {
        Some(match stray {
            "%" => "write `a mod b` for a remainder, and `//` for a comment",
            "'" | "“" | "”" => "strings go between straight double quotes",
            "&&" => "separate conditions with commas",
            "||" => "write `or` between alternatives",
            "$" => "a name must follow `$` directly",
            _ => return None,
        })
    }
}

/// The value of a numeric literal, perhaps with a minus sign, if it is one and fits its type.
pub(in crate::rules) fn number(text: &str) -> Option<Value> {
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    let mut lexer = Token::lexer(unsigned);
    if lexer.next() != Some(Ok(Token::Number)) || lexer.slice() != unsigned {
        return None;
    }
    if let Some(digits) = text.strip_suffix(['l', 'L']) {
        digits.parse().ok().map(Value::Long)
    } else if let Some(digits) = text.strip_suffix(['f', 'F']) {
        digits.parse().ok().filter(|value: &f32| value.is_finite()).map(Value::Float)
    } else if unsigned.bytes().all(|byte| byte.is_ascii_digit()) {
        text.parse().map(Value::Int).or_else(|_| text.parse().map(Value::Long)).ok()
    } else {
        let digits = text.trim_end_matches(['d', 'D']);
        digits.parse().ok().filter(|value: &f64| value.is_finite()).map(Value::Double)
    }
}

/// The text of a string literal, if its escapes are Java's.
pub(super) fn unquote(literal: &str) -> Option<String> {
    let mut characters = literal.split_once('"')?.1.strip_suffix('"')?.chars();
    // Java spells a character beyond U+FFFF as two `\u` escapes, so decoding goes through UTF-16.
    let mut units = Vec::new();
    while let Some(character) = characters.next() {
        if character != '\\' {
            units.extend_from_slice(character.encode_utf16(&mut [0; 2]));
            continue;
        }
        units.push(match characters.next()? {
            'u' => (0..4).try_fold(0, |unit, _| Some(unit * 16 + characters.next()?.to_digit(16)? as u16))?,
            'b' => 0x08,
            't' => 0x09,
            'n' => 0x0a,
            'f' => 0x0c,
            'r' => 0x0d,
            quoted @ ('"' | '\'' | '\\') => quoted as u16,
            _ => return None,
        });
    }
    String::from_utf16(&units).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spelled(text: &str) -> Vec<&str> {
        Token::lexer(text).spanned().map(|(token, bytes)| token.map(|_| &text[bytes]).unwrap()).collect()
    }

    #[test]
    fn a_dot_is_a_fraction_a_range_a_field_or_an_end() {
        assert_eq!(spelled("0.5 0..9 c.value 0. "), ["0.5", "0", "..", "9", "c", ".value", "0", "."]);
    }

    #[test]
    fn comments_do_not_start_inside_strings() {
        assert_eq!(spelled(r#""a\"//" /* "b */ c # d"#), [r#""a\"//""#, "c"]);
    }

    #[test]
    fn numbers_take_the_narrowest_type_their_spelling_allows() {
        let values = ["-2147483648", "2147483648", "7L", "1e3", "0.5f"].map(|text| number(text).unwrap());
        assert_eq!(values, [i32::MIN.into(), (1_i64 << 31).into(), 7_i64.into(), 1e3.into(), 0.5_f32.into()]);
        for text in ["", "5.", ".5", " 5", "5 ", "1e999", "9223372036854775808", "NaN", "--1"] {
            assert_eq!(number(text), None, "{text}");
        }
    }

    #[test]
    fn escapes_are_decoded() {
        assert_eq!(unquote(r#"u"a\t\"\u00e9\ud83d\ude00""#).unwrap(), "a\t\"é😀");
        assert_eq!([r#""\q""#, r#""\u12""#, r#""\ud83d""#].map(unquote), [None, None, None]);
    }
}
