//! SQL's patterns, in which `%` is any text and `_` any character.

use memchr::memmem::Finder;

use crate::storage::Strings;

/// Whether each text fits the pattern in its row, or the only one.
pub(super) fn like(texts: &Strings, patterns: &Strings, rows: usize) -> Vec<bool> {
    if patterns.len() == 1
        && let Some(pieces) = Pieces::of(patterns.text(0))
    {
        return texts.iter().map(|text| pieces.fit(text)).collect();
    }
    let at = |strings: &Strings, row: usize| row.min(strings.len() - 1);
    (0..rows).map(|row| is_like(texts.text(at(texts, row)), patterns.text(at(patterns, row)))).collect()
}

/// A pattern with `%` and no `_`. Finding each inner piece as early as can be loses no match.
struct Pieces<'a> {
    first: &'a [u8],
    inner: Vec<Finder<'a>>,
    last: &'a [u8],
}

impl<'a> Pieces<'a> {
    fn of(pattern: &'a str) -> Option<Self> {
        let mut pieces =
            Some(pattern).filter(|pattern| !pattern.contains('_'))?.split('%').map(str::as_bytes);
        let (first, last) = (pieces.next()?, pieces.next_back()?);
        Some(Self { first, inner: pieces.map(Finder::new).collect(), last })
    }

    fn fit(&self, text: &[u8]) -> bool {
        let inside = text.strip_prefix(self.first).and_then(|rest| rest.strip_suffix(self.last));
        let after = |rest: &'_ [u8], from: usize, piece: &Finder| {
            Some(from + piece.find(&rest[from..])? + piece.needle().len())
        };
        inside.is_some_and(|inside| {
            self.inner.iter().try_fold(0, |from, piece| after(inside, from, piece)).is_some()
        })
    }
}

/// Backtracks only to the latest `%`, since no earlier one ever needs to match more of the text.
fn is_like(text: &str, pattern: &str) -> bool {
    let (mut text, mut pattern) = (text.chars(), pattern.chars());
    let mut retry = None;
    loop {
        match pattern.next() {
            Some('%') => retry = Some((text.clone(), pattern.clone())),
            wanted => match (wanted, text.next()) {
                (None, None) => return true,
                (Some(wanted), Some(found)) if wanted == '_' || wanted == found => {}
                _ => {
                    let Some((rest, after_wildcard)) = &mut retry else { return false };
                    if rest.next().is_none() {
                        return false;
                    }
                    (text, pattern) = (rest.clone(), after_wildcard.clone());
                }
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fits(text: &str, pattern: &str) -> bool {
        let alone = like(&[text].iter().collect(), &[pattern].iter().collect(), 1)[0];
        assert_eq!(alone, is_like(text, pattern), "{text} {pattern}");
        alone
    }

    #[test]
    fn wildcards_match_as_in_sql() {
        for (text, pattern) in [("", "%"), ("abab", "%ab"), ("añb", "a_b"), ("mississippi", "m%ss%%pi%")] {
            assert!(fits(text, pattern), "{text} {pattern}");
        }
        let misfits =
            [("", "_"), ("aba", "ab%ba"), ("ab", "a"), ("Ab", "a%"), ("ab", "a%b_"), ("aba", "%ab%ba%")];
        for (text, pattern) in misfits {
            assert!(!fits(text, pattern), "{text} {pattern}");
        }
    }
}
