//! Reading a table from rows of text, in declared types or inferred ones.

use std::path::Path;

use hashbrown::HashSet;

use super::columns::Wanted;
use super::gather::{gather_cells, gather_chunks};
use super::text::{Chunk, Guess, Kind, Layout, NumberStyle, Settlement, Text, lines, utf8};
use super::{TableReader, TypedRows};
use crate::error::{Error, ErrorKind, Result};
use crate::limits::{Lease, check_width};
use crate::monitor::Monitor;
use crate::parallel;
use crate::storage::{Batch, Column, StringsBuilder, Type, Value};

/// The rows, and notes on how they were read.
type Read = (TypedRows, Vec<String>);

pub(super) fn read(mut text: Text, reader: TableReader) -> Result<TypedRows> {
    let (wanted, TableReader { types, options, .. }) = (reader.wanted(), reader);
    let layout = Layout::detect(&mut text, wanted, types, options)?;
    let (table, notes) = match types {
        Some(types) => {
            read_as(&mut text.chunks(Some(layout.dialect)), &layout, &Kind::all_typed(types), types, reader)?
        }
        None => read_inferred(&mut text, &layout, reader)?,
    };
    let rows = &table.rows;
    if let Some(refusal) =
        layout.unclear(&text).filter(|_| matches!(wanted, Wanted::Everything) || !first_row_recurs(rows))
    {
        return Err(refusal);
    }
    notes.iter().for_each(|note| text.note(note));
    for (name, column) in table.names.iter().zip(&rows.columns).filter(|_| types.is_none()) {
        if let Some(odd) = stray_text(column) {
            text.note(format_args!("column `{name}` is read as text, as `{odd}` is not a number"));
        }
    }
    if layout.may_have_skipped_null() {
        text.note("skipping blank rows, which in a file of one column may be missing values");
    }
    if ends_in_total(rows) {
        text.note("the last row looks like a spreadsheet's total, and is read as data like the others");
    }
    Ok(table)
}

fn read_as(
    chunks: &mut (dyn Iterator<Item = Result<Chunk>> + Send),
    layout: &Layout,
    kinds: &[Kind],
    types: &[Type],
    reader: TableReader,
) -> Result<Read> {
    let mut settlements =
        Vec::from_iter(types.iter().map(|ty| Settlement::new(ty, reader.options.date_order).within(layout)));
    let parse = |chunk: &Chunk| layout.parse_cells(chunk, kinds, reader.missing);
    let locate = |chunk: &Chunk, cell, error: Error| layout.locate_cell(chunk, kinds, cell, error);
    let rows = gather_cells(chunks, &parse, &locate, &mut settlements)?;
    let table = TypedRows::settled(layout.names(), &rows, &mut settlements)?;
    let note =
        |(name, settlement): (&String, Settlement)| Some(format!("column `{name}`: {}", settlement.note?));
    let notes = table.names.iter().zip(settlements).filter_map(note).collect();
    Ok((table, notes))
}

/// Each column gets the narrowest type that holds all its rows. The first rows nearly always show it.
fn read_inferred(text: &mut Text, layout: &Layout, reader: TableReader) -> Result<Read> {
    check_width(layout.positions.len())?;
    if text.can_restart() {
        let lines_above = text.line() - 1;
        if let Some(rows) = read_as_it_starts(text, layout, reader)? {
            return Ok(rows);
        }
        text.restart()?;
        text.skip_lines(lines_above)?;
    }
    let lease = Lease::apart();
    let hold = |chunk: Chunk| lease.grow(chunk.text.len()).map(|()| chunk);
    let all: Vec<Chunk> =
        text.chunks(Some(layout.dialect)).map(|chunk| hold(chunk?)).collect::<Result<_>>()?;
    // Every chunk is looked at, so that the error is the file's first.
    let guesses: Vec<_> =
        parallel::map(&all, |chunk| layout.guess(chunk, usize::MAX)).into_iter().collect::<Result<_>>()?;
    let widest = |column: usize| guesses.iter().map(|guess| guess[column]).fold(Guess::default(), Guess::and);
    let (kinds, types): (Vec<Kind>, Vec<Type>) =
        (0..layout.positions.len()).map(widest).map(|it| (it.kind(), it.ty())).unzip();
    read_as(&mut all.into_iter().map(Ok), layout, &kinds, &types, reader)
}

/// The rows in one pass, if they all fit the types of the first.
fn read_as_it_starts(text: &mut Text, layout: &Layout, reader: TableReader) -> Result<Option<Read>> {
    const SAMPLED_ROWS: usize = 2048;
    let mut chunks = text.chunks(Some(layout.dialect));
    let Some(first) = chunks.next().transpose()? else { return Ok(None) };
    let guesses = layout.guess(&first, SAMPLED_ROWS)?;
    let Some(kinds) = guesses.iter().map(|guess| guess.strict_kind()).collect::<Option<Vec<_>>>() else {
        return Ok(None);
    };
    let types: Vec<Type> = guesses.into_iter().map(Guess::ty).collect();
    let mut chunks = [Ok(first)].into_iter().chain(chunks);
    match read_as(&mut chunks, layout, &kinds, &types, TableReader { missing: None, ..reader }) {
        Err(error) if error.kind() == ErrorKind::Data => Ok(None),
        outcome => outcome.map(Some),
    }
}

/// Whether a text of the first row occurs in another, which shows that it is no header.
fn first_row_recurs(rows: &Batch) -> bool {
    let texts = || {
        rows.columns.iter().filter_map(|column| match column {
            Column::String(texts) => Some(texts),
            Column::List(rows, values) if let Column::String(texts) = &**values => {
                (rows.len() > 0 && !rows.range(0).is_empty()).then_some(texts)
            }
            _ => None,
        })
    };
    let first: HashSet<&[u8]> =
        texts().filter_map(|texts| texts.iter().next()).filter(|it| !it.is_empty()).collect();
    texts().any(|texts| texts.iter().skip(1).any(|text| first.contains(text)))
}

/// What keeps a column that starts mostly with numbers from being numeric, and from sorting as one.
fn stray_text(column: &Column) -> Option<&str> {
    const SAMPLE: usize = 100;
    let Column::String(fields) = column else { return None };
    let numbers = fields.iter().take(SAMPLE).filter(|field| NumberStyle::any_reads(field)).count();
    let is_odd = |field: &&str| !field.is_empty() && !NumberStyle::any_reads(field.as_bytes());
    let mut all = (0..fields.len()).map(|row| fields.text(row));
    (2 * numbers > fields.len().min(SAMPLE)).then(|| all.find(is_odd))?
}

fn ends_in_total(rows: &Batch) -> bool {
    let is_total = |value: &Value| matches!(value, Value::String(text) if text.eq_ignore_ascii_case("total"));
    rows.rows > 1 && rows.types().iter().any(Type::is_number) && rows.row(rows.rows - 1).iter().any(is_total)
}

/// Every line of a text file, which may be compressed.
pub(crate) fn read_lines(path: &Path) -> Result<Column> {
    let parse = |chunk: &Chunk| {
        let is_utf8 = utf8(&chunk.text).is_ok();
        let mut all = StringsBuilder::with_capacity(0, chunk.text.len());
        for (line, number) in lines(&chunk.text).zip(chunk.first_line..) {
            let checked = if is_utf8 { Ok(line) } else { utf8(line) };
            all.push(checked.map_err(|error| error.at_line(&chunk.name, number))?);
        }
        Ok(vec![Column::String(all.finish())])
    };
    let mut text = Text::open(path, &Monitor::default())?;
    Ok(gather_chunks(&mut text.chunks(None), &parse, &[Type::String])?.columns.remove(0))
}
