//! Plain rows on the device.
//!
//! A table is one array of words, a row after another. So it takes one binding however many columns it has, and
//! a look-up reads one cache line.

use std::sync::Arc;

use crate::attempt::{Attempt, decline, require};
use crate::error::Result;
use crate::gpu::Context;
use crate::gpu::device::DeviceArray;
use crate::gpu::tables::kind_of;
use crate::gpu::wgsl::{Kind, Operand, Scalar};
use crate::kernel::coded;
use crate::kernel::relational::{DeviceRows, TOO_MANY_ROWS};
use crate::parallel::{self, ROWS_PER_TASK};
use crate::storage::{Batch, Buffer, Column, Dictionary, Type, zeroed_vec};

#[derive(Clone)]
pub(super) struct Table {
    pub layout: Layout,
    pub len: usize,
    pub words: Arc<DeviceArray>,
    pub ids: Arc<Dictionary>,
    /// If it is sorted by a vertex, perhaps where the rows of each start, and then where they all end.
    pub starts: Option<Arc<DeviceArray>>,
    /// The address of the memory that it is in.
    pub(super) context: usize,
}

/// Where each column lies in a row.
#[derive(Clone, Default)]
pub(super) struct Layout {
    pub fields: Vec<Field>,
    /// In words.
    pub width: usize,
}

#[derive(Clone)]
pub(super) struct Field {
    pub kind: Kind,
    pub ty: Type,
    first_word: usize,
}

impl Field {
    fn is_wide(&self) -> bool {
        self.kind.stored().bytes() > size_of::<u32>()
    }
}

impl FromIterator<(Kind, Type)> for Layout {
    fn from_iter<I: IntoIterator<Item = (Kind, Type)>>(columns: I) -> Self {
        let mut layout = Self::default();
        for (kind, ty) in columns {
            layout.fields.push(Field { kind, ty, first_word: layout.width });
            layout.width += kind.stored().bytes() / size_of::<u32>();
        }
        layout
    }
}

impl Layout {
    pub fn columns(&self) -> impl Iterator<Item = (Kind, Type)> {
        self.fields.iter().map(|field| (field.kind, field.ty.clone()))
    }

    fn address(&self, column: usize, row: &str) -> String {
        format!("{row} * {}u + {}u", self.width, self.fields[column].first_word)
    }

    /// Code for a value of the table that is bound as `name`.
    pub fn read(&self, name: &str, column: usize, row: &str) -> String {
        let (field, at) = (&self.fields[column], self.address(column, row));
        match field.kind {
            Kind::Vertex => format!("{name}({at})"),
            Kind::Bool => format!("({name}({at}) != 0u)"),
            kind if field.is_wide() => {
                format!("bitcast<{kind}>(u64({name}({at})) | (u64({name}({at} + 1u)) << 32u))")
            }
            kind => format!("bitcast<{kind}>({name}({at}))"),
        }
    }

    pub fn operand(&self, name: &str, column: usize, row: &str) -> Operand {
        Operand::Code(self.read(name, column, row), self.fields[column].kind)
    }

    /// A statement that stores a value in the table that is bound as `result`.
    pub fn write(&self, column: usize, row: &str, value: &str) -> String {
        let (field, at) = (&self.fields[column], self.address(column, row));
        match field.kind {
            Kind::Vertex | Kind::Bool => format!("set_result({at}, u32({value}));"),
            _ if field.is_wide() => format!(
                "{{ let bits = bitcast<u64>({value}); set_result({at}, u32(bits)); set_result({at} + 1u, u32(bits >> 32u)); }}"
            ),
            _ => format!("set_result({at}, bitcast<u32>({value}));"),
        }
    }
}

impl Table {
    /// Room for rows that a shader is to write.
    pub fn new(context: &Context, layout: Layout, len: usize, ids: &Arc<Dictionary>) -> Attempt<Self> {
        Ok(Self::of(context, context.words(len * layout.width)?, layout, len, ids))
    }

    fn of(
        context: &Context,
        words: Arc<DeviceArray>,
        layout: Layout,
        len: usize,
        ids: &Arc<Dictionary>,
    ) -> Self {
        Self {
            layout,
            len,
            words,
            ids: ids.clone(),
            starts: None,
            context: Arc::as_ptr(&context.memory).addr(),
        }
    }

    /// Its words keep that memory alive, so no other has the address.
    pub fn is_in(&self, context: &Context) -> bool {
        self.context == Arc::as_ptr(&context.memory).addr()
    }

    pub fn upload(context: &Context, rows: &Batch, ids: &Arc<Dictionary>) -> Attempt<Self> {
        let columns = rows.columns.iter().map(|column| plain_or_coded(column, ids));
        let columns = columns.collect::<Attempt<Vec<_>>>()?;
        let layout: Layout =
            columns.iter().map(|column| Ok((kind_of(column)?, column.ty()))).collect::<Attempt<_>>()?;
        let width = layout.width.max(1);
        require(rows.rows * width <= super::MOST_WORDS, TOO_MANY_ROWS)?;
        let mut words = zeroed_vec::<u32>(rows.rows * width);
        parallel::for_each(words.chunks_mut(ROWS_PER_TASK * width).enumerate(), |(task, words)| {
            let rows = task * ROWS_PER_TASK..task * ROWS_PER_TASK + words.len() / width;
            for (column, field) in columns.iter().zip(&layout.fields) {
                let words = &mut words[field.first_word..];
                match column.slice(rows.clone()) {
                    Column::Int(items) => spread(&items, words, width),
                    Column::Long(items) => spread(&items, words, width),
                    Column::Float(items) => spread(&items, words, width),
                    Column::Double(items) => spread(&items, words, width),
                    Column::Dictionary(coded) => spread(&coded.codes.listed(), words, width),
                    Column::Bool(items) => {
                        spread(&Vec::from_iter(items.iter().map(|&item| u32::from(item))), words, width)
                    }
                    _ => {}
                }
            }
        });
        Ok(Self::of(context, context.memory.upload(Scalar::U32, &words)?.into(), layout, rows.rows, ids))
    }
}

impl DeviceRows for Table {
    fn len(&self) -> usize {
        self.len
    }

    fn ids(&self) -> &Arc<Dictionary> {
        &self.ids
    }

    fn is_coded(&self, column: usize) -> bool {
        self.layout.fields[column].kind == Kind::Vertex
    }

    fn read_back(&self) -> Result<Batch> {
        let (len, width) = (self.len, self.layout.width);
        let words = if len * width == 0 { Vec::new() } else { self.words.read_back::<u32>()? };
        let column = |field: &Field| {
            let words = words.get(field.first_word..).unwrap_or_default();
            match field.kind {
                Kind::Bool => {
                    Column::Bool(pick::<u32>(words, width, len).iter().map(|&it| it != 0).collect())
                }
                Kind::Int => Column::Int(pick(words, width, len)),
                Kind::Long => Column::Long(pick(words, width, len)),
                Kind::Float => Column::Float(pick(words, width, len)),
                Kind::Double => Column::Double(pick(words, width, len)),
                Kind::Vertex => coded(pick::<u32>(words, width, len), &self.ids, field.ty.clone()),
            }
        };
        Ok(Batch { rows: len, columns: self.layout.fields.iter().map(column).collect() })
    }
}

/// The column as numbers or booleans, or else as vertices of `ids`.
fn plain_or_coded(column: &Column, ids: &Arc<Dictionary>) -> Attempt<Column> {
    match (column, column.ty()) {
        (Column::Dictionary(own), _) if Arc::ptr_eq(&own.dictionary, ids) => Ok(column.clone()),
        (_, Type::String) => match ids.find(column) {
            codes if codes.contains(&Dictionary::MISSING) => decline("a column holds text that is no vertex"),
            codes => Ok(coded(codes, ids, Type::String)),
        },
        _ => Ok(column.decoded()),
    }
}

/// Puts each item at the start of a row.
fn spread<T: bytemuck::Pod>(items: &[T], words: &mut [u32], width: usize) {
    for (item, row) in items.iter().zip(words.chunks_mut(width)) {
        bytemuck::cast_slice_mut(row)[..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(item));
    }
}

/// The item at the start of each of `len` rows.
fn pick<T: bytemuck::Pod + Send + Sync>(words: &[u32], width: usize, len: usize) -> Buffer<T> {
    let mut items = zeroed_vec::<T>(len);
    parallel::for_each(
        items.chunks_mut(ROWS_PER_TASK).zip(words.chunks(ROWS_PER_TASK * width)),
        |(items, words)| {
            for (item, row) in items.iter_mut().zip(words.chunks(width)) {
                *item = bytemuck::pod_read_unaligned(&bytemuck::cast_slice(row)[..size_of::<T>()]);
            }
        },
    );
    items.into()
}
