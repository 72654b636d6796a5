//! Vertex tables on the device: as inputs of a shader, and as its results.

use std::sync::Arc;

use super::Context;
use super::device::DeviceArray;
use super::wgsl::{Kind, Operand, Scalar, Shader, Term, Words, presence_test, template};
use crate::attempt::{Attempt, decline};
use crate::error::{Error, Result};
use crate::kernel::lanes::Cells;
use crate::kernel::{Array, DeviceCopy, Presence, Resident, Vertices, coded};
use crate::storage::{Bitmap, Column, Dictionary, Type};

struct DeviceColumn {
    array: Arc<DeviceArray>,
    kind: Kind,
    ty: Type,
    /// Only a vertex table has one.
    ids: Option<Arc<Dictionary>>,
}

impl DeviceCopy<Column> for DeviceColumn {
    fn read_back(&self) -> Result<Column> {
        let array = &self.array;
        Ok(match self.kind {
            Kind::Bool => {
                Column::Bool(array.read_back_numbers(|whole| whole)?.iter().map(|&word| word != 0).collect())
            }
            Kind::Int => Column::Int(array.read_back_numbers(|whole| whole as i32)?.into()),
            Kind::Long => Column::Long(array.read_back_numbers(i64::from)?.into()),
            Kind::Float => Column::Float(array.read_back_numbers(|whole| whole as i32 as f32)?.into()),
            Kind::Double => Column::Double(array.read_back_numbers(|whole| f64::from(whole as i32))?.into()),
            Kind::Vertex => {
                let ids = self.ids.as_ref().ok_or_else(|| Error::internal("vertices have no dictionary"))?;
                coded(array.read_back::<u32>()?, ids, self.ty.clone())
            }
        })
    }
}

impl DeviceCopy<Bitmap> for DeviceArray {
    fn read_back(&self) -> Result<Bitmap> {
        Ok(Bitmap { words: Self::read_back(self)?.into() })
    }
}

/// A result column that stays on the device until the host asks for it.
pub(super) fn device_column(array: Arc<DeviceArray>, kind: Kind, ty: Type, ids: &Arc<Dictionary>) -> Array {
    let column = DeviceColumn { array, kind, ty: ty.clone(), ids: Some(ids.clone()) };
    Array::Stored(ty, Resident::from_device(Arc::new(column)))
}

/// The same for the cells of a matrix.
pub(super) fn device_cells(array: Arc<DeviceArray>, ty: Type) -> Attempt<Cells> {
    let (len, column) = (array.len, DeviceColumn { array, kind: Kind::of(&ty)?, ty: ty.clone(), ids: None });
    Ok(Cells { len, ty, column: Resident::from_device(Arc::new(column)) })
}

pub(super) fn device_presence(bitmap: Arc<DeviceArray>) -> Presence {
    Presence::Marked(Resident::from_device(bitmap))
}

/// The table with these vertices and values. It has a column if `words` has values.
pub(super) fn table_of(
    ids: &Arc<Dictionary>,
    (present, values): (Presence, Arc<DeviceArray>),
    words: Words,
    ty: Option<Type>,
) -> Vertices {
    let column = words.kind().zip(ty).map(|(kind, ty)| device_column(values, kind, ty, ids));
    Vertices { ids: ids.clone(), present, columns: Vec::from_iter(column) }
}

/// The 32-bit words of a [`Bitmap`] over the vertices.
pub(super) fn bitmap_words(ids: &Dictionary) -> usize {
    2 * ids.len().div_ceil(64)
}

pub(super) fn is_on_device(table: &Vertices) -> bool {
    let is_there = |array: &Array| matches!(array, Array::Stored(_, column) if column.device::<DeviceColumn>().is_some());
    table.columns.iter().any(is_there)
        || matches!(&table.present, Presence::Marked(bitmap) if bitmap.device::<DeviceArray>().is_some())
}

pub(super) fn are_on_device(cells: &Cells) -> bool {
    cells.column.device::<DeviceColumn>().is_some()
}

pub(super) fn kind_of(column: &Column) -> Attempt<Kind> {
    if let Column::Dictionary(_) = column { Ok(Kind::Vertex) } else { Kind::of(&column.ty()) }
}

/// Code for one vertex's entry in a column of the table bound as `name`.
pub(super) fn column_operand(name: &str, table: &Vertices, column: usize, vertex: &str) -> Attempt<Operand> {
    let kind = match &table.columns[column] {
        Array::Constant(value) => return Ok(Operand::Constant(value.clone())),
        Array::Stored(_, stored) => match stored.device::<DeviceColumn>() {
            Some(copy) => copy.kind,
            None => kind_of(stored.host()?)?,
        },
    };
    let entry = format!("{name}_{column}({vertex})");
    Ok(Operand::Code(if kind == Kind::Bool { format!("bool({entry})") } else { entry }, kind))
}

/// Adds `function(vertex)`: whether the table bound as `name`, if there is one, has a row for it.
pub(super) fn print_has_row(shader: &mut Shader, function: &str, name: &str, table: Option<&Vertices>) {
    let test = table.and_then(|table| presence_test(name, table, "vertex"));
    shader.code(&format!(
        "fn {function}(vertex: u32) -> bool {{ return {}; }}",
        test.as_deref().unwrap_or("true")
    ));
}

/// Adds `{name}_word(vertex)`: the word of one column, or `NOTHING` if the table has no such row.
pub(super) fn print_table_word(
    shader: &mut Shader,
    name: &str,
    table: &Vertices,
    column: usize,
    words: Words,
) -> Attempt<()> {
    let value = match words.kind() {
        Some(kind) => column_operand(name, table, column, "vertex")?.print_as(kind, shader)?,
        None => "0u".to_owned(),
    };
    let present = presence_test(name, table, "vertex").unwrap_or_else(|| "true".to_owned());
    shader.code(&format!(
        "fn {name}_word(vertex: u32) -> Word {{
    if !{present} {{ return NOTHING; }}
    return encode({value});
}}"
    ));
    Ok(())
}

impl Context {
    /// Lets a template call `mark_presence`, which does something if `is_needed`.
    pub(super) fn bind_presence(
        &self,
        shader: &mut Shader,
        ids: &Dictionary,
        is_needed: bool,
    ) -> Attempt<Option<Presence>> {
        let bitmap = self.memory.scratch(Scalar::U32, if is_needed { bitmap_words(ids) } else { 0 })?;
        shader.code(template!("presence"));
        shader.code(template!("pack_bits"));
        shader.define("MARKS_PRESENCE", is_needed);
        shader.writes("presence", &bitmap);
        Ok(is_needed.then(|| device_presence(bitmap)))
    }

    /// Runs `word`, an expression of `vertex`. Gives the vertices that have a word, and their values.
    pub(super) fn store_words(
        &self,
        mut shader: Shader,
        words: Words,
        word: &str,
        ids: &Dictionary,
        has_every_row: bool,
    ) -> Attempt<(Presence, Arc<DeviceArray>)> {
        let present = self.bind_presence(&mut shader, ids, !has_every_row)?.unwrap_or(Presence::All);
        shader.code(&format!("fn vertex_word(vertex: u32) -> Word {{ return {word}; }}"));
        shader.code(template!("store"));
        let values = self.memory.scratch(words.item(), ids.len())?;
        shader.writes("values", &values);
        self.run(shader, ids, &[("store_words", ids.len())])?;
        Ok((present, values))
    }

    /// The same for an array of words, which have passed their checks.
    pub(super) fn store_checked(
        &self,
        array: &Arc<DeviceArray>,
        words: Words,
        ids: &Dictionary,
        has_every_row: bool,
    ) -> Attempt<(Presence, Arc<DeviceArray>)> {
        let mut shader = words.shader();
        shader.may_fail = false;
        shader.reads("words", array);
        self.store_words(shader, words, "words(vertex)", ids, has_every_row)
    }

    /// Gives the shader those of `{name}_present`, `{name}_0`, `{name}_1`... that it calls.
    pub(super) fn bind_table(&self, shader: &mut Shader, name: &str, table: &Vertices) -> Attempt<()> {
        let present = format!("{name}_present");
        if let Presence::Marked(bitmap) = &table.present
            && shader.calls(&present)
        {
            let upload = |host: &Bitmap| Ok(self.memory.upload(Scalar::U32, &host.words)?);
            shader.reads(&present, &on_device(bitmap, upload)?);
        }
        for (index, array) in table.columns.iter().enumerate() {
            let name = format!("{name}_{index}");
            if let Array::Stored(ty, column) = array
                && shader.calls(&name)
            {
                let upload = |host: &Column| {
                    let (array, kind) = (self.upload_column(host)?, kind_of(host)?);
                    Ok(DeviceColumn { array, kind, ty: ty.clone(), ids: Some(table.ids.clone()) })
                };
                shader.reads(&name, &on_device(column, upload)?.array);
            }
        }
        Ok(())
    }

    /// Gives the shader the tables at both ends of an edge.
    pub(super) fn bind_ends(&self, shader: &mut Shader, term: &Term) -> Attempt<()> {
        let ends = [("src", term.source), ("dst", term.target)];
        ends.into_iter()
            .try_for_each(|(name, table)| table.map_or(Ok(()), |table| self.bind_table(shader, name, table)))
    }

    /// The cells as plain numbers or flags. The host's are uploaded once.
    pub(super) fn cells(&self, cells: &Cells) -> Attempt<Arc<DeviceArray>> {
        let kind = Kind::of(&cells.ty)?;
        // A table's column outlives the cells that borrow it for one pass.
        let upload = |host: &Column| {
            let array = match host {
                Column::Int(items) => self.copy_of(items, kind.stored())?,
                Column::Long(items) => self.copy_of(items, kind.stored())?,
                Column::Float(items) => self.copy_of(items, kind.stored())?,
                Column::Double(items) => self.copy_of(items, kind.stored())?,
                _ => self.upload_column(&host.decoded())?,
            };
            Ok(DeviceColumn { array, kind, ty: cells.ty.clone(), ids: None })
        };
        Ok(on_device(&cells.column, upload)?.array.clone())
    }

    pub(super) fn upload_column(&self, column: &Column) -> Attempt<Arc<DeviceArray>> {
        let (memory, scalar) = (&self.memory, kind_of(column)?.stored());
        Ok(Arc::new(match column {
            Column::Bool(items) => {
                memory.upload(scalar, &Vec::from_iter(items.iter().map(|&item| u32::from(item))))?
            }
            Column::Int(items) => memory.upload(scalar, items)?,
            Column::Long(items) => memory.upload(scalar, items)?,
            Column::Float(items) => memory.upload(scalar, items)?,
            Column::Double(items) => memory.upload(scalar, items)?,
            Column::Dictionary(coded) => memory.upload(scalar, &coded.codes.listed())?,
            _ => return decline("only numbers, booleans and ids can be uploaded"),
        }))
    }
}

fn on_device<T: 'static, D: DeviceCopy<T>>(
    resident: &Resident<T>,
    upload: impl FnOnce(&T) -> Attempt<D>,
) -> Attempt<Arc<D>> {
    if let Some(copy) = resident.device() {
        return Ok(copy);
    }
    let copy = Arc::new(upload(resident.host()?)?);
    resident.remember(copy.clone());
    Ok(copy)
}
