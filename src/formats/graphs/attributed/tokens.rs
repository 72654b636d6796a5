//! The tokens of GML and DOT.

use memchr::{memchr, memchr2, memmem};

use super::cursor::Cursor;
use crate::error::{Error, Result};
use crate::formats::messages::unexpected;
use crate::formats::text::Text;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Language {
    Gml,
    Dot,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Token {
    /// A name or a number.
    Word,
    Quoted,
    /// DOT's `<...>`.
    Html,
    /// `->`
    Arrow,
    /// `--`
    Dashes,
    Symbol(u8),
    /// Blanks or a comment, which no parser sees.
    Blank,
    /// A string or comment without its end.
    Unclosed,
    End,
}

/// A stream of tokens, of which one is at hand.
pub(super) struct Tokens {
    pub cursor: Cursor,
    language: Language,
    pub token: Token,
    len: usize,
}

impl Tokens {
    pub fn new(text: Text, language: Language) -> Result<Self> {
        let mut tokens = Self { cursor: Cursor::new(text), language, token: Token::Blank, len: 0 };
        tokens.advance()?;
        Ok(tokens)
    }

    pub fn advance(&mut self) -> Result<()> {
        /// A token may depend on the bytes after it, as `1` does in `1e-5`.
        const LOOKAHEAD: usize = 3;
        loop {
            self.cursor.advance(self.len);
            loop {
                let rest = self.cursor.rest();
                (self.token, self.len) = scan(rest, self.language);
                if self.len + LOOKAHEAD <= rest.len() || !self.cursor.grow()? {
                    break;
                }
            }
            match self.token {
                Token::Blank => (),
                Token::Unclosed => {
                    return Err(self.cursor.locate(Error::data("what starts here is never closed")));
                }
                _ => return Ok(()),
            }
        }
    }

    /// Moves past the token, if it is this symbol.
    pub fn eat(&mut self, symbol: u8) -> Result<bool> {
        self.advance_if(self.token == Token::Symbol(symbol))
    }

    /// The same for a keyword, in any letter case.
    pub fn eat_keyword(&mut self, keyword: &str) -> Result<bool> {
        self.advance_if(self.is_keyword(keyword))
    }

    fn advance_if(&mut self, is_it: bool) -> Result<bool> {
        if is_it { self.advance().map(|()| true) } else { Ok(false) }
    }

    pub fn expect(&mut self, symbol: u8) -> Result<()> {
        if self.eat(symbol)? { Ok(()) } else { Err(self.unexpected(&format!("`{}`", char::from(symbol)))) }
    }

    /// The token's text, less any quotes.
    #[inline]
    pub fn text(&self) -> &[u8] {
        let quotes = usize::from(matches!(self.token, Token::Quoted | Token::Html));
        &self.cursor.rest()[quotes..self.len - quotes]
    }

    pub fn is_keyword(&self, keyword: &str) -> bool {
        self.token == Token::Word && self.text().eq_ignore_ascii_case(keyword.as_bytes())
    }

    pub fn unexpected(&self, wanted: &str) -> Error {
        unexpected(wanted, (self.token != Token::End).then(|| self.text()))
    }
}

/// The tokens of the start of a text, each with its bytes.
pub(super) fn tokens_of(mut head: &[u8], language: Language) -> impl Iterator<Item = (Token, &[u8])> {
    let next = move || {
        let (token, len) = scan(head, language);
        Some((token, head.split_off(..len)?)).filter(|_| token != Token::End)
    };
    std::iter::from_fn(next).filter(|&(token, _)| token != Token::Blank)
}

/// The first token, and its length.
#[inline]
fn scan(text: &[u8], language: Language) -> (Token, usize) {
    let run = |is_part: fn(&u8) -> bool| text.iter().take_while(|byte| is_part(byte)).count();
    let closed = |token, len: Option<usize>| len.map_or((Token::Unclosed, text.len()), |len| (token, len));
    match (text, language) {
        ([], _) => (Token::End, 0),
        ([first, ..], _) if first.is_ascii_whitespace() => (Token::Blank, run(u8::is_ascii_whitespace)),
        ([b'#', ..], _) | ([b'/', b'/', ..], Language::Dot) => {
            (Token::Blank, memchr2(b'\n', b'\r', text).unwrap_or(text.len()))
        }
        ([symbol @ (b'[' | b']'), ..], _) => (Token::Symbol(*symbol), 1),
        ([b'"', rest @ ..], Language::Gml) => closed(Token::Quoted, memchr(b'"', rest).map(|end| end + 2)),
        (_, Language::Gml) => {
            (Token::Word, run(|byte| !byte.is_ascii_whitespace() && !matches!(byte, b'[' | b']' | b'"')))
        }
        ([b'"', ..], _) => closed(Token::Quoted, escaped_string(text)),
        ([b'<', ..], _) => closed(Token::Html, html_string(text)),
        ([b'/', b'*', rest @ ..], _) => closed(Token::Blank, memmem::find(rest, b"*/").map(|end| end + 4)),
        ([b'-', b'>', ..], _) => (Token::Arrow, 2),
        ([b'-', b'-', ..], _) => (Token::Dashes, 2),
        ([first, ..], _) => match dot_word(text) {
            0 => (Token::Symbol(*first), 1),
            len => (Token::Word, len),
        },
    }
}

/// Besides DOT's names and numerals this takes `1e-5` and `-inf`, which some writers leave bare.
fn dot_word(text: &[u8]) -> usize {
    let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | 0x80..);
    let run_from = |at: usize| at + text[at..].iter().take_while(|byte| is_part(byte)).count();
    let end = run_from(usize::from(matches!(text, [b'-', next, ..] if is_part(next))));
    match (&text[..end], &text[end..]) {
        ([b'-' | b'.' | b'0'..=b'9', .., b'e' | b'E'], [b'-' | b'+', b'0'..=b'9', ..]) => run_from(end + 1),
        _ => end,
    }
}

fn escaped_string(text: &[u8]) -> Option<usize> {
    let mut at = 1;
    loop {
        at += memchr2(b'"', b'\\', text.get(at..)?)?;
        if text[at] == b'"' {
            return Some(at + 1);
        }
        at += 2;
    }
}

fn html_string(text: &[u8]) -> Option<usize> {
    let mut depth = 0usize;
    let closes = |&byte: &u8| {
        depth = depth + usize::from(byte == b'<') - usize::from(byte == b'>');
        depth == 0
    };
    text.iter().position(closes).map(|end| end + 1)
}
