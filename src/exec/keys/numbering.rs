//! Dictionary encoding of keys that are not numbers: vertices, strings and lists.

use std::cmp::Ordering;
use std::ops::Range;
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard};

use super::codec::{convert, ordered_column, ordered_words};
use crate::error::Result;
use crate::limits::{Lease, check_addressable};
use crate::storage::{
    Buffer, Codes, Column, Dictionary, DictionaryColumn, KeyTable, Segments, Strings, StringsBuilder, Type,
};

/// A value in the dictionary has its code. Others are numbered after those, as they are met.
pub(crate) struct Numbering {
    ty: Type,
    dictionary: Option<Arc<Dictionary>>,
    others: RwLock<Interner>,
    lease: Lease,
}

/// What to do with a value that has no number yet.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Unknown {
    Add,
    Mark,
}

const UNKNOWN: i64 = -1;
/// The bytes that spell a number.
const WORD: usize = size_of::<i64>();

/// Distinct values, each spelled as bytes.
struct Interner {
    numbers: KeyTable,
    /// Where the table has the spelling of each number.
    places: Vec<usize>,
}

impl Numbering {
    pub(super) fn new(ty: Type, dictionary: Option<Arc<Dictionary>>, lease: Lease) -> Self {
        Self {
            ty,
            dictionary,
            others: Interner { numbers: KeyTable::new(), places: Vec::new() }.into(),
            lease,
        }
    }

    pub(super) fn encode(&self, column: &Column, unknown: Unknown) -> Result<Vec<i64>> {
        let codes = match (&self.dictionary, column) {
            (None, _) => return self.number_others(column, unknown),
            (Some(own), Column::Dictionary(coded)) if Arc::ptr_eq(own, &coded.dictionary) => {
                return Ok(convert(&coded.codes.listed(), i64::from));
            }
            (Some(own), _) => own.find(column),
        };
        let mut words = convert(&codes, i64::from);
        let missing: Vec<u32> = (0..)
            .zip(codes.iter())
            .filter(|&(_, &code)| code == Dictionary::MISSING)
            .map(|(row, _)| row)
            .collect();
        if !missing.is_empty() {
            for (&row, word) in missing.iter().zip(self.number_others(&column.take(&missing), unknown)?) {
                words[row as usize] = word;
            }
        }
        Ok(words)
    }

    fn number_others(&self, column: &Column, unknown: Unknown) -> Result<Vec<i64>> {
        spell(column)?.numbered_by_run(|spellings| self.number_spellings(spellings, unknown))
    }

    fn number_spellings(&self, spellings: &Strings, unknown: Unknown) -> Result<Vec<i64>> {
        let first = self.coded() as i64;
        let (mut words, word) = (Vec::with_capacity(spellings.len()), |number| first + i64::from(number));
        self.others().numbers.find(spellings, |number| words.push(number.map_or(UNKNOWN, word)));
        if unknown == Unknown::Add && words.contains(&UNKNOWN) {
            let rows: Vec<usize> = (0..words.len()).filter(|&row| words[row] == UNKNOWN).collect();
            let mut others = self.others.write().unwrap_or_else(PoisonError::into_inner);
            let Interner { numbers, places } = &mut *others;
            check_addressable(places.len() + rows.len())?;
            let mut next = places.len() as u32;
            let spelling = |at: usize| spellings.bytes(rows[at]);
            numbers.intern(rows.len(), spelling, &mut next, |at, number| words[rows[at]] = word(number));
            places.extend(numbers.places_after(places.last().copied()));
            // All of it grows by doubling.
            self.lease.cover(2 * (numbers.bytes() + size_of_val(&places[..])))?;
        }
        Ok(words)
    }

    pub(super) fn decode(&self, words: &[i64]) -> Result<Column> {
        let coded = self.coded() as i64;
        let others = |words: &mut dyn Iterator<Item = &i64>| {
            let others = self.others();
            unspell(
                &self.ty,
                others.numbers.keys_at(words.map(|word| others.places[(word - coded) as usize])),
            )
        };
        let Some(dictionary) = &self.dictionary else { return Ok(others(&mut words.iter())) };
        let vertices = |codes: Buffer<u32>| {
            Column::Dictionary(DictionaryColumn {
                codes: Codes::Listed(codes),
                dictionary: dictionary.clone(),
                ty: self.ty.clone(),
            })
        };
        if self.others().places.is_empty() || words.iter().all(|&word| word < coded) {
            return Ok(vertices(convert(words, |word| word as u32).into()));
        }
        let known = vertices(words.iter().filter(|&&word| word < coded).map(|&word| word as u32).collect());
        let both = [&known, &others(&mut words.iter().filter(|&&word| word >= coded))];
        let mut next = [0, known.len() as u32];
        let place = |&word: &i64| {
            let next = &mut next[usize::from(word >= coded)];
            std::mem::replace(next, *next + 1)
        };
        Ok(Column::concat(&self.ty, &both)?.take(&words.iter().map(place).collect::<Vec<_>>()))
    }

    /// Compares the values behind numbers. No value can be added while it lives.
    pub(super) fn order(&self) -> impl Fn(usize, usize) -> Ordering {
        let is_text = self.dictionary.is_none() && matches!(self.ty, Type::String | Type::Bytes);
        let texts = is_text.then(|| self.others());
        move |a, b| match (&self.dictionary, &texts) {
            (Some(dictionary), _) if a.max(b) < dictionary.len() => {
                dictionary.ranks()[a].cmp(&dictionary.ranks()[b])
            }
            (_, Some(texts)) => texts.spelling(a).cmp(texts.spelling(b)),
            _ => {
                let value = |word| self.decode(&[word as i64]).map(|column| column.value(0)).ok();
                value(a).cmp(&value(b))
            }
        }
    }

    fn coded(&self) -> usize {
        self.dictionary.as_ref().map_or(0, |dictionary| dictionary.len())
    }

    fn others(&self) -> RwLockReadGuard<'_, Interner> {
        self.others.read().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Interner {
    fn spelling(&self, number: usize) -> &[u8] {
        self.numbers.entry(self.places[number]).1
    }
}

/// Each value as bytes that are equal only for equal values. In a list, only text and lists need a length.
fn spell(column: &Column) -> Result<Strings> {
    Ok(match column.decoded() {
        Column::String(items) | Column::Bytes(items) => items,
        Column::List(lists, items) if items.ty().is_fixed_width() => {
            let segments = Segments::from_lengths(lists.ranges().map(|list| WORD * list.len()));
            Strings { segments, ..spell(&items.slice(lists.extent()))? }
        }
        Column::List(lists, items) => {
            let (first, items) = (lists.offset(0), spell(&items.slice(lists.extent()))?);
            let mut bytes = Vec::with_capacity(items.all_bytes().len() + items.len());
            let write_list = |list: Range<usize>| {
                let start = bytes.len();
                list.for_each(|at| write_item(items.bytes(at - first), &mut bytes));
                bytes.len() - start
            };
            Strings { segments: Segments::from_lengths(lists.ranges().map(write_list)), bytes: bytes.into() }
        }
        numbers => {
            let words = convert(&ordered_words(&numbers)?, i64::to_le_bytes);
            Strings { segments: Segments::even(words.len(), WORD), bytes: words.into_flattened().into() }
        }
    })
}

fn unspell(ty: &Type, spellings: Strings) -> Column {
    match ty {
        Type::String => Column::String(spellings),
        Type::Bytes => Column::Bytes(spellings),
        Type::List(item) if item.is_fixed_width() => {
            let lists = Segments::from_lengths(spellings.iter().map(|list| list.len() / WORD));
            Column::List(lists, Arc::new(unspell(item, spellings)))
        }
        Type::List(item) => {
            let mut items = StringsBuilder::default();
            let read_list = |mut rest: &[u8]| {
                let before = items.len();
                while let Some((item, after)) = read_item(rest) {
                    items.push(item);
                    rest = after;
                }
                items.len() - before
            };
            let lists = Segments::from_lengths(spellings.iter().map(read_list));
            Column::List(lists, Arc::new(unspell(item, items.finish())))
        }
        _ => {
            let words = spellings.bytes.as_chunks().0.iter().copied().map(i64::from_le_bytes);
            ordered_column(ty, &words.collect::<Vec<_>>())
        }
    }
}

/// An item follows its length: one byte, or else [`u8::MAX`] and a word.
fn write_item(item: &[u8], bytes: &mut Vec<u8>) {
    let short = u8::try_from(item.len()).unwrap_or(u8::MAX);
    bytes.push(short);
    if short == u8::MAX {
        bytes.extend(item.len().to_le_bytes());
    }
    bytes.extend_from_slice(item);
}

/// The first item, and the rest.
fn read_item(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    match bytes.split_first()? {
        (&u8::MAX, rest) => {
            rest.split_first_chunk().map(|(long, rest)| rest.split_at(usize::from_le_bytes(*long)))
        }
        (&short, rest) => Some(rest.split_at(short.into())),
    }
}
