//! The seeds of a propagation or a solve, as a list that shaders read.

use std::sync::Arc;

use crate::attempt::Attempt;
use crate::gpu::Context;
use crate::gpu::device::DeviceArray;
use crate::gpu::tables::kind_of;
use crate::gpu::wgsl::{Kind, Operand, Scalar, Shader, Words};
use crate::kernel::propagate::Seeds;
use crate::storage::{Codes, Column, DictionaryColumn};

pub(super) struct DeviceSeeds {
    pub len: usize,
    vertices: List,
    values: Option<(List, Kind)>,
}

enum List {
    /// Consecutive vertices from this one, which need no upload.
    From(u32),
    Stored(Arc<DeviceArray>),
}

impl DeviceSeeds {
    pub fn upload(context: &Context, seeds: &Seeds) -> Attempt<Self> {
        let (codes, values) = seeds.rows()?;
        let vertices = match &codes {
            Codes::Run(run) => List::From(run.start),
            Codes::Listed(codes) => List::Stored(context.memory.upload(Scalar::U32, codes)?.into()),
        };
        let list = |values: &Column| match values {
            Column::Dictionary(DictionaryColumn { codes: Codes::Run(run), .. }) => {
                Ok((List::From(run.start), Kind::Vertex))
            }
            _ => Attempt::Ok((List::Stored(context.upload_column(values)?), kind_of(values)?)),
        };
        Ok(Self { len: codes.len(), vertices, values: values.as_ref().map(list).transpose()? })
    }

    /// Gives the shader `uniforms.seeds`, `seed_vertex(seed)` and `seed_word(seed)`.
    pub fn bind(&self, shader: &mut Shader, words: Words) -> Attempt<()> {
        let vertex = self.vertices.bind(shader, "seed_vertices");
        let value = match self.values.as_ref().zip(words.kind()) {
            Some(((values, kind), wanted)) => {
                Operand::Code(values.bind(shader, "seed_values"), *kind).print_as(wanted, shader)?
            }
            None => "Item()".to_owned(),
        };
        shader.size("seeds", self.len);
        shader.code(&format!("fn seed_vertex(seed: u32) -> u32 {{ return {vertex}; }}"));
        shader.code(&format!("fn seed_word(seed: u32) -> Word {{ return encode({value}); }}"));
        Ok(())
    }
}

impl List {
    /// Code for the item at position `seed`.
    fn bind(&self, shader: &mut Shader, name: &str) -> String {
        match self {
            Self::From(first) => {
                shader.size(name, *first as usize);
                format!("(uniforms.{name} + seed)")
            }
            Self::Stored(array) => {
                shader.reads(name, array);
                format!("{name}(seed)")
            }
        }
    }
}
