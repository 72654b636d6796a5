//! A column that a reader keeps as a property, and the type that it ends up with.

use crate::error::{ErrorKind, Result};
use crate::formats::DateOrder;
use crate::formats::batches::batch_ranges;
use crate::formats::text::{NumberStyle, infer};
use crate::parallel::pieces;
use crate::storage::graph::Property;
use crate::storage::{Column, ColumnWriter, Segments, Series, Strings, Type, Workspace};

/// Text is typed so many rows at a time, to stay within a budget.
const WINDOW_ROWS: usize = 1 << 18;

#[derive(Clone)]
pub(in crate::formats) struct Field {
    pub name: String,
    /// What the reader gives.
    pub ty: Type,
    spelling: Option<Spelling>,
}

/// How to read a column of text as what it spells. An empty field is a missing value.
#[derive(Clone)]
pub(in crate::formats) struct Spelling {
    pub numbers: NumberStyle,
    pub order: Option<DateOrder>,
    /// What the file says that the values are. If they are not, they decide.
    pub declared: Option<Type>,
}

impl Field {
    pub fn typed(name: &str, ty: &Type) -> Self {
        Self { name: name.into(), ty: ty.clone(), spelling: None }
    }

    pub fn of(property: &Property) -> Self {
        Self::typed(&property.name, &property.ty)
    }

    /// The reader gives a `String` column, which need not be UTF-8.
    pub fn spelled(name: &str, spelling: Spelling) -> Self {
        Self { name: name.into(), ty: Type::String, spelling: Some(spelling) }
    }

    /// The same, where the reader also gives nulls, so that an empty text can be a value.
    pub fn with_nulls(self) -> Self {
        Self { ty: self.ty.optional(), ..self }
    }

    pub fn is_spelled(&self) -> bool {
        self.spelling.is_some()
    }

    /// All that the reader gave, in its final type. That type can be named, and no value is refused.
    pub(super) fn settle(&self, values: Series, workspace: &Workspace) -> Result<Series> {
        let each = |ty: &Type, change: &(dyn Fn(Series) -> Series + Sync)| {
            Series::of_parts(ty, batch_ranges(values.len()), |rows| Ok(change(values.slice(rows))), workspace)
        };
        let Some(spelling) = &self.spelling else {
            return match values.ty() {
                ty if ty.required().is_float() => each(&ty, &|part| part.without_nan()),
                ty if ty.to_string().parse::<Type>().is_ok() => Ok(values),
                _ => each(&Type::String, &|part| map_present(&part, Type::String, Column::formatted)),
            };
        };
        let is_empty =
            |column: &Column, at| matches!(column, Column::String(texts) if texts.bytes(at).is_empty());
        let with_gaps = |part: Series| if self.ty.is_optional() { part } else { part.with_nulls(is_empty) };
        if let Column::String(texts) = values.presence().1
            && texts.iter().any(|text| !text.is_ascii() && str::from_utf8(text).is_err())
        {
            workspace.monitor.note(format!("the column `{}` is not UTF-8, and is kept as bytes", self.name));
            let bytes = |texts: &Column, _: &Type| {
                if let Column::String(it) = texts { Column::Bytes(it.clone()) } else { texts.clone() }
            };
            return each(&Type::Bytes, &|part| map_present(&with_gaps(part), Type::Bytes, bytes));
        }
        spelling.read(&values, workspace)?.map_or_else(|| each(&Type::String, &with_gaps), Ok)
    }
}

impl Spelling {
    /// `None` if the values stay text.
    fn read(&self, texts: &Series, workspace: &Workspace) -> Result<Option<Series>> {
        let mut ty = self.declared.clone();
        // A window that needs a wider type starts the column again.
        'column: while ty != Some(Type::String) {
            let mut writer = ty.as_ref().map(|ty| ColumnWriter::new(ty, workspace)).transpose()?;
            for rows in pieces(0..texts.len(), WINDOW_ROWS) {
                workspace.monitor.check()?;
                let (start, window) = (rows.start, texts.slice(rows));
                let slices =
                    Vec::from_iter(batch_ranges(window.len()).map(|rows| fields(&window.slice(rows))));
                let found = infer(&slices, self.numbers, self.order)?;
                let own = found.ty().required().clone();
                if ty.is_none() && found.presence().1.len() > 0 {
                    ty = Some(own.clone());
                    if start > 0 || own == Type::String {
                        continue 'column;
                    }
                    writer = Some(ColumnWriter::new(&own, workspace)?);
                }
                let (Some(wanted), Some(writer)) = (&ty, &mut writer) else { continue };
                match fitted(&found, wanted)? {
                    Some(part) => writer.append(&part, workspace)?,
                    None => {
                        ty = Some(wider(wanted, &own));
                        continue 'column;
                    }
                }
            }
            return writer.map(ColumnWriter::finish).transpose();
        }
        Ok(None)
    }
}

/// The values in the type `ty`, if they are of its kind and none changes.
fn fitted(found: &Series, ty: &Type) -> Result<Option<Series>> {
    let own = found.ty().required().clone();
    let is_alike = match (&own, ty) {
        _ if found.presence().1.len() == 0 => true,
        (Type::Long, Type::Bool) => return Ok(truths(found)),
        (Type::Decimal(_), Type::Double) => false,
        (Type::Double, Type::Decimal(_)) => true,
        _ => own.widens_to(ty),
    };
    let wanted = if found.ty().is_optional() { ty.clone().optional() } else { ty.clone() };
    match is_alike.then(|| found.cast(&wanted)).transpose() {
        Err(error) if error.kind() == ErrorKind::Data => Ok(None),
        outcome => outcome,
    }
}

/// The booleans that are written as 0 and 1, if these are all such.
pub(super) fn truths(found: &Series) -> Option<Series> {
    let Column::Long(numbers) = found.presence().1 else { return None };
    let truths = |_: &Column, _: &Type| Column::Bool(numbers.iter().map(|&number| number == 1).collect());
    numbers.iter().all(|number| matches!(number, 0 | 1)).then(|| map_present(found, Type::Bool, truths))
}

/// The next type to try, once values of type `found` have not fitted `tried`. Each step leads towards text.
fn wider(tried: &Type, found: &Type) -> Type {
    match (tried, found) {
        (Type::Double, Type::Decimal(_)) => found.clone(),
        (Type::Decimal(_), Type::Double) => Type::String,
        _ if tried != found && tried.widens_to(found) && !found.widens_to(tried) => found.clone(),
        _ => Type::String,
    }
}

/// Changes the values that are not null, which then have the type `ty`.
fn map_present(values: &Series, ty: Type, change: impl Fn(&Column, &Type) -> Column) -> Series {
    let (presence, present) = values.presence();
    let changed = change(&present, values.ty().required());
    match presence {
        Some(lists) => Series::stored(Column::List(lists.rebased(), changed.into()), ty.optional()),
        None => Series::stored(changed, ty),
    }
}

/// With an empty field for each null.
fn fields(texts: &Series) -> Column {
    let Column::List(lists, items) = &texts.0 else { return texts.0.clone() };
    let Column::String(Strings { segments, bytes }) = &**items else { return texts.0.clone() };
    let offsets = (0..=lists.len()).map(|row| segments.offset(lists.offset(row)) as u64);
    Column::String(Strings { segments: Segments::Wide(offsets.collect()), bytes: bytes.clone() })
}
