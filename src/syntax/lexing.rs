//! From text to tokens, and the comments and strings that the languages spell alike.

use std::ops::Range;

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

    /// The quote that `text` ends in, if it opens a string.
    fn opening_quote(text: &str) -> Option<char>;
}

/// Why some text is no token.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Fault {
    /// A character that starts no token, or the quote of a string that does not end on its line.
    #[default]
    Stray,
    OpenComment,
}

/// The tokens of a text and their bytes, or the first fault and its bytes.
pub(super) fn tokens<T: Lexeme>(text: &str) -> Result<Vec<(T, Range<usize>)>, (Fault, Range<usize>)> {
    let mut tokens = Vec::new();
    for (token, bytes) in T::lexer(text).spanned() {
        tokens.push((token.map_err(|fault| (fault, bytes.clone()))?, bytes));
    }
    let end = tokens.last().map_or(0, |(_, bytes)| bytes.end);
    tokens.push((T::END, end..end));
    Ok(tokens)
}

pub(super) fn refusal<T: Lexeme>(fault: &Fault, span: &Span) -> Error {
    if *fault == Fault::OpenComment {
        return refuse(span, "this comment never ends", "close it with `*/`");
    }
    let text = &span.source.text[span.bytes.clone()];
    if let Some(quote) = T::opening_quote(text) {
        return refuse(span, "this string never ends", format!("close it with `{quote}` on the same line"));
    }
    let help = T::advice(text).unwrap_or("remove it; names are made of ASCII letters, digits and `_`");
    refuse(span, format!("unexpected `{}`", text.escape_debug()), help)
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
pub(crate) fn rest_of_string<T: Lexeme>(lexer: &mut Lexer<T>) -> bool {
    let (quote, mut escaped) = (lexer.slice().bytes().next_back(), false);
    let end = lexer.remainder().bytes().take_while(|&byte| byte != b'\n').position(|byte| {
        let closes = Some(byte) == quote && !escaped;
        escaped = byte == b'\\' && !escaped;
        closes
    });
    end.inspect(|end| lexer.bump(end + 1)).is_some()
}
