//! One engine's share of a device: its memory, and the graphs that are there.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};

use super::device::{DeviceArray, Memory, Program};
use super::wgsl::{Scalar, Shader};
use crate::attempt::{Attempt, decline, require};
use crate::parallel::lock;
use crate::storage::{Buffer, Column, Csr, Dictionary, Graph, Segments, Side, Weights};

/// Shaders index with 32 bits, and may step a little past the last vertex or edge.
const MOST_VERTICES: usize = 1 << 30;
const MOST_EDGES: usize = u32::MAX as usize - (1 << 20);

pub(super) struct Context {
    pub memory: Arc<Memory>,
    cached: Mutex<HashMap<Key, Cached>>,
}

/// A host array's address and size, and the type of what was made from it.
type Key = (usize, usize, TypeId);

struct Cached {
    /// While this lives, no other array has the key's address.
    owner: Weak<dyn Send + Sync>,
    value: Arc<dyn Any + Send + Sync>,
}

impl Context {
    pub fn new(memory: Memory) -> Self {
        Self { memory: Arc::new(memory), cached: Mutex::default() }
    }

    /// Frees all that no table refers to.
    pub fn release(&self) {
        lock(&self.cached).clear();
        self.memory.release_spares();
    }

    /// What `make` derives from a host array, made once for as long as that array lives.
    pub fn cached<T, V: Any + Send + Sync>(
        &self,
        host: &Buffer<T>,
        make: impl FnOnce() -> Attempt<V>,
    ) -> Attempt<Arc<V>> {
        if let Some(value) = self.find(host) {
            return Ok(value);
        }
        let value = Arc::new(make()?);
        lock(&self.cached).insert(key::<T, V>(host), Cached { owner: host.owner(), value: value.clone() });
        Ok(value)
    }

    fn find<T, V: Any + Send + Sync>(&self, host: &Buffer<T>) -> Option<Arc<V>> {
        let mut cached = lock(&self.cached);
        cached.retain(|_, cached| cached.owner.strong_count() > 0);
        cached.get(&key::<T, V>(host))?.value.clone().downcast().ok()
    }

    pub fn copy_of<T: bytemuck::Pod>(&self, host: &Buffer<T>, scalar: Scalar) -> Attempt<Arc<DeviceArray>> {
        self.cached(host, || Ok(self.memory.upload(scalar, host)?))
    }

    /// Whether either side of the graph has been uploaded.
    pub fn holds(&self, graph: &Graph) -> bool {
        let sides = [&graph.outgoing, &graph.incoming].into_iter().filter(|side| side.is_at_hand());
        sides
            .filter_map(|side| side.csr.get().ok())
            .any(|csr| self.find::<_, DeviceArray>(&csr.neighbors).is_some())
    }

    /// Gives the shader `{prefix}offsets` and `{prefix}neighbors`.
    pub fn bind_rows(&self, shader: &mut Shader, prefix: &str, csr: &Csr) -> Attempt<()> {
        self.bind_offsets(shader, prefix, csr)?;
        self.bind_neighbors(shader, prefix, csr)
    }

    pub fn bind_neighbors(&self, shader: &mut Shader, prefix: &str, csr: &Csr) -> Attempt<()> {
        shader.reads(&format!("{prefix}neighbors"), &self.copy_of(&csr.neighbors, Scalar::U32)?);
        Ok(())
    }

    pub fn bind_offsets(&self, shader: &mut Shader, prefix: &str, csr: &Csr) -> Attempt<()> {
        require(csr.neighbors.len() <= MOST_EDGES, "the graph has too many edges for 32-bit positions")?;
        let offsets = match &csr.rows {
            Segments::Narrow(offsets) => self.copy_of(offsets, Scalar::U32)?,
            Segments::Wide(offsets) => self.cached(offsets, || {
                let narrow: Vec<u32> = offsets.iter().map(|&offset| offset as u32).collect();
                Ok(self.memory.upload(Scalar::U32, &narrow)?)
            })?,
        };
        shader.reads(&format!("{prefix}offsets"), &offsets);
        Ok(())
    }

    /// Gives the shader `weight(edge)` and `double_weight(edge)`, if it calls them. Narrow weights
    /// stay packed in words.
    pub fn bind_weights(&self, shader: &mut Shader, side: &Side) -> Attempt<()> {
        if shader.calls("double_weight") {
            let widen = if let Weights::F32(_) = side.weights.get()? { "widen_f32" } else { "f64" };
            shader.code(&format!("fn double_weight(edge: u32) -> f64 {{ return {widen}(weight(edge)); }}"));
        }
        if !shader.calls("weight") {
            return Ok(());
        }
        let packed = |bits: u32| {
            let each = u32::BITS / bits;
            format!("extractBits(weights(edge / {each}u), edge % {each}u * {bits}u, {bits}u)")
        };
        let plain = || "weights(edge)".to_owned();
        let (array, weight) = match side.weights.get()? {
            Weights::Unit => {
                shader.code("fn weight(edge: u32) -> u32 { return 1u; }");
                return Ok(());
            }
            Weights::U8(weights) => (self.copy_of(weights, Scalar::U32)?, packed(u8::BITS)),
            Weights::U16(weights) => (self.copy_of(weights, Scalar::U32)?, packed(u16::BITS)),
            Weights::I32(weights) => (self.copy_of(weights, Scalar::I32)?, plain()),
            Weights::I64(weights) => (self.copy_of(weights, Scalar::I64)?, plain()),
            Weights::F32(weights) => (self.copy_of(weights, Scalar::F32)?, plain()),
            Weights::F64(weights) => (self.copy_of(weights, Scalar::F64)?, plain()),
        };
        shader.code(&format!("fn weight(edge: u32) -> {} {{ return {weight}; }}", array.scalar));
        shader.reads("weights", &array);
        Ok(())
    }

    /// Compiles the shader and runs its entry points in turn, each over the given number of items. Declines
    /// if an `ensure` fails.
    pub fn run(&self, shader: Shader, ids: &Dictionary, entries: &[(&'static str, usize)]) -> Attempt<()> {
        let program = self.compile(shader, ids)?;
        self.memory.run(&Vec::from_iter(entries.iter().map(|&(entry, items)| program.each(entry, items))))?;
        program.check()
    }

    /// Runs an entry point that uses `resumable.wgsl` to its end, on as many threads as
    /// [`Memory::resumable_threads`] gave. Declines if an `ensure` fails.
    pub fn run_resumable(
        &self,
        shader: Shader,
        entry: &'static str,
        threads: usize,
        ids: &Dictionary,
    ) -> Attempt<()> {
        self.memory.run_resumable(shader, entry, threads, |shader| self.compile(shader, ids))
    }

    /// Gives the shader `uniforms.vertices` and the parts of the dictionary that it calls for.
    pub fn compile(&self, mut shader: Shader, ids: &Dictionary) -> Attempt<Program> {
        require(ids.len() <= MOST_VERTICES, "the graph has too many vertices for 32-bit positions")?;
        shader.size("vertices", ids.len());
        for (name, codes) in [("ranks", ids.ranks()), ("ascending", ids.ascending())] {
            if shader.calls(name) {
                shader.reads(name, &self.copy_of(codes, Scalar::U32)?);
            }
        }
        if shader.calls("ids") {
            let Column::Long(numbers) = ids.ids() else { return decline("the rule computes on text") };
            shader.reads("ids", &self.copy_of(numbers, Scalar::I64)?);
        }
        Program::new(&self.memory, shader)
    }
}

fn key<T, V: Any>(host: &[T]) -> Key {
    (host.as_ptr().addr(), size_of_val(host), TypeId::of::<V>())
}
