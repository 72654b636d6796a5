//! What a lexer must provide, its faults, and the comments and strings that the languages spell alike.

use logos::{FilterResult, Lexer, Logos};

use super::refuse;
use crate::error::{Error, Result, Span};

/// The kinds of token of one language.
pub(crate) trait Lexeme:
    for<'a> Logos<'a, Source = str, Extras = (), Error = Fault> + Copy + PartialEq
{
    /// Stands just after the last token.
    const END: Self;
    const NAME: Self;
    /// Whether keywords may be in any letter case.
    const IGNORES_CASE: bool;

    /// What to do about a character that starts no token.
    fn advice(stray: &str) -> Option<&'static str>;
}

/// Why some text is no token.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Fault {
    /// A character that starts no token.
    #[default]
    Stray,
    OpenComment,
    /// With its quote.
    OpenString(char),
}

pub(super) fn refusal<T: Lexeme>(fault: &Fault, span: &Span) -> Error {
    match fault {
        Fault::OpenComment => refuse(span, "this comment never ends", "close it with `*/`"),
        Fault::OpenString(quote) => {
            refuse(span, "this string never ends", format!("close it with `{quote}` on the same line"))
        }
        Fault::Stray => {
            let text = &span.source.text[span.bytes.clone()];
            let help =
                T::advice(text).unwrap_or("remove it; names are made of ASCII letters, digits and `_`");
            refuse(span, format!("unexpected `{}`", text.escape_debug()), help)
        }
    }
}

pub(crate) fn line_comment<T: Lexeme>(lexer: &mut Lexer<T>) -> FilterResult<(), Fault> {
    let rest = lexer.remainder();
    lexer.bump(rest.find(['\n', '\r']).unwrap_or(rest.len()));
    FilterResult::Skip
}

pub(crate) fn block_comment<T: Lexeme>(lexer: &mut Lexer<T>) -> FilterResult<(), Fault> {
    let Some(end) = lexer.remainder().find("*/") else { return FilterResult::Error(Fault::OpenComment) };
    lexer.bump(end + "*/".len());
    FilterResult::Skip
}

/// Goes on from an opening quote to the next like it that is not escaped, on the same line.
pub(crate) fn rest_of_string<T: Lexeme>(lexer: &mut Lexer<T>) -> Result<(), Fault> {
    let (quote, mut escaped) = (lexer.slice().bytes().next_back().unwrap_or(b'"'), false);
    let end = lexer.remainder().bytes().take_while(|&byte| byte != b'\n').position(|byte| {
        let closes = byte == quote && !escaped;
        escaped = byte == b'\\' && !escaped;
        closes
    });
    end.map(|end| lexer.bump(end + 1)).ok_or(Fault::OpenString(quote.into()))
}
