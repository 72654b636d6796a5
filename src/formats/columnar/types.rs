//! The types of a dataset's columns. Its footers tell most, and the rest takes a pass over the values.

use arrow_schema::DataType;

use super::EXACT_TYPES;
use super::dataset::{Dataset, Member, Origin};
use crate::error::{Error, Result};
use crate::formats::arrow::{self, Survey};
use crate::formats::cast::wider;
use crate::formats::text::{Guess, NumberStyle};
use crate::storage::Type;

impl Dataset {
    /// For each position, the type that holds the column's values in every file. It is optional if one is null.
    pub fn types_of(&self, positions: &[usize]) -> Result<Vec<Result<Type>>> {
        let is_unknown = |at: &usize| self.is_padded(*at) || self.has_nulls(*at).is_none();
        let unknown = Vec::from_iter(
            positions.iter().copied().filter(is_unknown).filter(|&at| self.stated_type(at).is_ok()),
        );
        let mut surveys = unknown.iter().zip(self.survey(&unknown)?).peekable();
        let type_of = |at: &usize| {
            let mut survey =
                surveys.next_if(|(surveyed, _)| *surveyed == at).map(|(_, it)| it).unwrap_or_default();
            survey.has_nulls |= self.has_nulls(*at) == Some(true);
            Ok(survey.applied_to(self.stated_type(*at)?, None))
        };
        Ok(positions.iter().map(type_of).collect())
    }

    /// The type in which to read a column, on its way to the `wanted` one.
    pub(super) fn type_towards(&self, position: usize, wanted: &Type) -> Result<Type> {
        let Some(own) = self.stated_type(position).ok().filter(|own| arrow::needs_whole(own, wanted)) else {
            return Ok(wanted.clone());
        };
        let survey = if self.is_padded(position) { self.survey(&[position])?[0] } else { Survey::default() };
        Ok(survey.applied_to(own, Some(wanted)))
    }

    fn is_padded(&self, position: usize) -> bool {
        let is_padded = |member: &Member| matches!(member.origin(position), Ok(Origin::Stored(_, found)) if arrow::is_padded(found));
        self.members.iter().any(|member| is_padded(member) && !member.has_exact_types())
    }

    fn has_nulls(&self, position: usize) -> Option<bool> {
        let of_member = |member: &Member| match member.origin(position) {
            Ok(Origin::Stored(_, DataType::Null) | Origin::Partition(None)) => Some(true),
            Ok(&Origin::Stored(at, _)) if member.schema.field(at).is_nullable() => {
                member.has_nulls[at].map(|has_nulls| has_nulls || member.has_exact_types())
            }
            _ => Some(false),
        };
        let all = Vec::from_iter(self.members.iter().map(of_member));
        if all.contains(&Some(true)) { Some(true) } else { all.iter().all(Option::is_some).then_some(false) }
    }

    /// By the files' schemas, and never optional.
    pub fn stated_type(&self, position: usize) -> Result<Type> {
        let mut widest: Option<Type> = None;
        let name = self.names.get(position).ok_or_else(|| Error::data("this file has no columns"))?;
        for member in &self.members {
            let ty = match member.origin(position) {
                Ok(Origin::Stored(_, DataType::Null)) => continue,
                Ok(Origin::Stored(_, DataType::Decimal128(_, 0))) if member.has_exact_types() => {
                    Ok(Type::Decimal(0))
                }
                Ok(Origin::Stored(_, found)) => arrow::type_of(found).ok_or_else(|| arrow::lacking(found)),
                Ok(Origin::Range(_)) => Ok(Type::Long),
                Ok(Origin::Partition(_)) => return Ok(self.partition_type(position)),
                Err(error) => Err(error),
            };
            let widened = ty.and_then(|ty| match widest {
                Some(before) if !are_alike(&before, &ty) => {
                    Err(Error::data(format!("its type is {ty} here, and {before} in the files before")))
                }
                before => Ok(wider(before.unwrap_or(ty.clone()), ty)),
            });
            widest = Some(widened.map_err(|error| error.in_column(name).in_file(&member.part.name))?);
        }
        Ok(widest.unwrap_or(Type::String))
    }

    /// The narrowest that holds the values in the names of folders, as for a column of text.
    fn partition_type(&self, position: usize) -> Type {
        let guess = |member: &Member| match member.origin(position) {
            Ok(Origin::Partition(Some(value))) => Guess::of(value.as_bytes(), NumberStyle::PLAIN),
            _ => Guess::default(),
        };
        self.members.iter().map(guess).fold(Guess::default(), Guess::and).ty().required().clone()
    }
}

impl Member {
    fn has_exact_types(&self) -> bool {
        self.schema.metadata().contains_key(EXACT_TYPES)
    }
}

fn are_alike(one: &Type, other: &Type) -> bool {
    let is_numeric = |ty: &Type| ty.is_number() || matches!(ty, Type::Decimal(_));
    let is_zoned = |ty: &Type| matches!(ty, Type::Timestamp(Some(_)));
    one == other || is_numeric(one) && is_numeric(other) || is_zoned(one) && is_zoned(other)
}
