//! From text to tokens, and the comments and strings that the languages spell alike.

use std::ops::Range;
use std::sync::Arc;

use logos::{FilterResult, Lexer, Logos};

use super::refuse;
use crate::error::{Error, Result, Source, Span};
use crate::limits::check_program_size;

pub(super) const OPEN_COMMENT: &str = "this comment never ends";

/// The kinds of token of one language.
pub(crate) trait Lexeme:
    for<'a> Logos<'a, Source = str, Extras = (), Error = ()> + Copy + PartialEq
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

pub(super) fn tokens<T: Lexeme>(source: &Arc<Source>) -> Result<Vec<(T, Range<usize>)>> {
    check_program_size(source.text.len())?;
    let mut tokens = Vec::new();
    for (token, bytes) in T::lexer(&source.text).spanned() {
        match token {
            Ok(token) => tokens.push((token, bytes)),
            Err(()) => return Err(stray::<T>(&Span { source: source.clone(), bytes })),
        }
    }
    let end = tokens.last().map_or(0, |(_, bytes)| bytes.end);
    tokens.push((T::END, end..end));
    Ok(tokens)
}

fn stray<T: Lexeme>(span: &Span) -> Error {
    let text = &span.source.text[span.bytes.clone()];
    if text == "/*" {
        return refuse(span, OPEN_COMMENT, "close it with `*/`");
    }
    if let Some(quote) = T::opening_quote(text) {
        return refuse(span, "this string never ends", format!("close it with `{quote}` on the same line"));
    }
    let help = T::advice(text).unwrap_or("remove it; names are made of ASCII letters, digits and `_`");
    refuse(span, format!("unexpected `{}`", text.escape_debug()), help)
}

pub(crate) fn line_comment<T: Lexeme>(lexer: &mut Lexer<T>) -> FilterResult<(), ()> {
    let rest = lexer.remainder();
    lexer.bump(rest.find(['\n', '\r']).unwrap_or(rest.len()));
    FilterResult::Skip
}

pub(crate) fn block_comment<T: Lexeme>(lexer: &mut Lexer<T>) -> FilterResult<(), ()> {
    let Some(end) = lexer.remainder().find("*/") else { return FilterResult::Error(()) };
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
