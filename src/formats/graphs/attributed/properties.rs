//! The attributes of edges or of vertices as a file spells them, on their way to being properties.

use super::edges::check_attributes;
use crate::error::Result;
use crate::formats::properties::{Field, Fields, Spelling};
use crate::formats::text::NumberStyle;
use crate::formats::{ReadContext, ReadOptions};
use crate::storage::{Column, Dictionary, Series, StringsBuilder, Type};

/// How a file writes a value.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    /// Its letters show its type.
    Bare,
    /// It is text, whatever it spells.
    Quoted,
    /// It stands for no value.
    Null,
}

/// The values that some consecutive edges or vertices have.
#[derive(Default)]
pub(super) struct Values(Vec<Sparse>);

struct Sparse {
    declaration: Declaration,
    rows: Vec<i32>,
    texts: StringsBuilder,
}

/// What is known of all the attributes of the edges, or of the vertices.
#[derive(Default)]
pub(super) struct Declarations(Vec<Declaration>);

#[derive(Default)]
pub(super) struct Declaration {
    name: Vec<u8>,
    pub ty: Option<Type>,
    pub default: Option<String>,
    is_used: bool,
    has_several_values: bool,
}

impl Values {
    /// Rows come in order. Of several values for one, the first is kept.
    #[inline]
    pub fn set(&mut self, row: usize, name: &[u8], value: &[u8], form: Form) -> Result<()> {
        if form == Form::Null {
            return Ok(());
        }
        let at = self.0.iter().position(|it| it.declaration.name == name).unwrap_or(self.0.len());
        if at == self.0.len() {
            check_attributes(at + 1)?;
            let declaration = Declaration { name: name.into(), ..Declaration::default() };
            self.0.push(Sparse { declaration, rows: Vec::new(), texts: StringsBuilder::default() });
        }
        let Sparse { declaration, rows, texts } = &mut self.0[at];
        if form == Form::Quoted {
            declaration.ty = Some(Type::String);
        }
        if rows.last() == Some(&(row as i32)) {
            declaration.has_several_values = true;
        } else {
            rows.push(row as i32);
            texts.push(value);
        }
        Ok(())
    }
}

impl Declarations {
    /// The position of an attribute, which is added if it is new.
    fn position_of(&mut self, name: &[u8]) -> Result<usize> {
        let at = self.0.iter().position(|it| it.name == name).unwrap_or(self.0.len());
        if at == self.0.len() {
            check_attributes(at + 1)?;
            self.0.push(Declaration { name: name.into(), ..Declaration::default() });
        }
        Ok(at)
    }

    pub fn named(&mut self, name: &str) -> Result<&mut Declaration> {
        self.position_of(name.as_bytes()).map(|at| &mut self.0[at])
    }

    /// Takes in a batch. Gives the position of each of its attributes, the rows that have it, and their texts.
    pub fn add(&mut self, Values(all): Values) -> Result<Vec<(usize, [Column; 2])>> {
        let add = |Sparse { declaration, rows, texts }: Sparse| {
            let at = self.position_of(&declaration.name)?;
            let known = &mut self.0[at];
            known.ty = declaration.ty.or(known.ty.take());
            known.is_used = true;
            known.has_several_values |= declaration.has_several_values;
            Ok((at, [Column::Int(rows.into()), Column::String(texts.finish())]))
        };
        all.into_iter().map(add).collect()
    }

    pub fn is_kept(&self, at: usize, options: &ReadOptions) -> bool {
        options.keeps(&String::from_utf8_lossy(&self.0[at].name))
    }

    /// The attributes that have some value, less those that have another use or that the options leave out.
    pub fn fields(&self, context: ReadContext, is_taken: impl Fn(usize, &str) -> bool) -> Result<Fields> {
        let used = self.0.iter().enumerate().filter(|(_, it)| it.is_used || it.default.is_some());
        let named = used.map(|(at, it)| (at, String::from_utf8_lossy(&it.name).into_owned()));
        Fields::choose(
            context.options,
            named.filter(|(at, name)| !name.is_empty() && !is_taken(*at, name)),
            |at, name| {
                if self.0[at].has_several_values {
                    context.monitor().note(format!("where `{name}` has several values, the first is kept"));
                }
                let (order, declared) = (context.options.date_order, self.0[at].ty.clone());
                Ok(Some(
                    Field::spelled(name, Spelling { numbers: NumberStyle::PLAIN, order, declared })
                        .with_nulls(),
                ))
            },
        )
    }

    /// An attribute for each of `len` rows, as optional text, from what [`add`](Self::add) gave for them.
    pub fn column(&self, at: usize, len: usize, sparse: Option<&[Column; 2]>) -> Result<Column> {
        let default = Column::String(self.0[at].default.iter().collect());
        let (rows, texts) = match sparse {
            Some([Column::Int(rows), texts]) => {
                (&rows[..], Column::concat(&Type::String, &[texts, &default])?)
            }
            _ => (&[][..], default),
        };
        let mut picks =
            vec![if texts.len() > rows.len() { rows.len() as u32 } else { Dictionary::MISSING }; len];
        rows.iter().zip(0..).for_each(|(&row, at)| picks[row as usize] = at);
        Ok(Series::of(&texts).take(&picks).cast(&Type::String.optional())?.0)
    }
}

impl Declaration {
    /// Takes the word that GraphML or GEXF has for a type.
    pub fn declare(&mut self, word: Option<&str>) {
        self.ty = match word {
            Some("boolean") => Some(Type::Bool),
            Some("float" | "double") => Some(Type::Double),
            Some("int" | "integer" | "long" | "short" | "byte" | "bigdecimal" | "biginteger" | "date")
            | None => None,
            Some(_) => Some(Type::String),
        };
    }
}
