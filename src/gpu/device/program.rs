//! Compiling shaders, and binding them to their arrays.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex};

use twox_hash::XxHash64;
use wgpu::{BufferBindingType, BufferUsages};

use super::{Device, DeviceArray, Memory};
use crate::attempt::{Attempt, require};
use crate::error::{Error, Result};
use crate::formats::write_file;
use crate::gpu::wgsl::{Access, Scalar, Shader, soft};
use crate::parallel::lock;

/// Names a folder in which to save the text of each shader.
pub(in crate::gpu) const SHADER_DIR: &str = "GRAPHQ_SHADER_DIR";

/// A compiled source text. Constants are uniforms, so every pass of a loop shares one.
pub(super) struct Module {
    raw: wgpu::ShaderModule,
    bindings: wgpu::BindGroupLayout,
    pipelines: Mutex<HashMap<&'static str, wgpu::ComputePipeline>>,
}

/// A shader bound to its arrays and uniforms.
pub(in crate::gpu) struct Program {
    module: Arc<Module>,
    pub(super) bind_group: wgpu::BindGroup,
    uniforms: wgpu::Buffer,
    /// A word that is set if an `ensure` fails, unless none can.
    pub failure: Option<Arc<DeviceArray>>,
    /// Keeps the arrays from being reused.
    _shader: Shader,
}

impl Program {
    pub fn new(memory: &Arc<Memory>, mut shader: Shader) -> Attempt<Self> {
        let device = &memory.device;
        let failure = shader.may_fail.then(|| memory.zeros(Scalar::U32, 1)).transpose()?;
        if let Some(failure) = &failure {
            shader.updates("failure", failure);
        }
        refuse_aliases(&shader)?;
        let module = device.module(&shader)?;
        let uniform_bytes = shader.uniform_bytes();
        let uniforms =
            memory.fresh(uniform_bytes.len() as u64, BufferUsages::UNIFORM | BufferUsages::COPY_DST)?;
        let parts = shader.bindings.iter().flat_map(|binding| &binding.array.parts);
        let entries: Vec<_> = (std::iter::once(&uniforms).chain(parts).zip(0..))
            .map(|(buffer, binding)| wgpu::BindGroupEntry { binding, resource: buffer.as_entire_binding() })
            .collect();
        let descriptor =
            wgpu::BindGroupDescriptor { label: None, layout: &module.bindings, entries: &entries };
        let bind_group = device.guard(|| {
            device.queue.write_buffer(&uniforms, 0, &uniform_bytes);
            device.raw.create_bind_group(&descriptor)
        })?;
        Ok(Self { module, bind_group, uniforms, failure, _shader: shader })
    }

    /// Declines if an `ensure` has failed. It waits for the device only if one could.
    pub fn check(&self) -> Attempt<()> {
        let Some(failure) = &self.failure else { return Ok(()) };
        require(failure.memory.peek(&[failure])? == [0], "a value is out of range")
    }

    pub(super) fn pipeline(&self, device: &Device, entry: &'static str) -> Result<wgpu::ComputePipeline> {
        device.pipeline(&self.module, entry)
    }

    /// It holds from the next submission on.
    pub(super) fn set_turn(&self, device: &Device, turn: usize, turns: usize) -> Result<()> {
        device.guard(|| device.queue.write_buffer(&self.uniforms, 0, &Shader::turn_bytes(turn, turns)))
    }
}

impl Device {
    fn module(&self, shader: &Shader) -> Attempt<Arc<Module>> {
        let source = shader.source(self.abilities)?;
        if let Some(module) = lock(&self.modules).get(&source) {
            return Ok(module.clone());
        }
        let storage = shader.bindings.iter().flat_map(|binding| {
            let ty = BufferBindingType::Storage { read_only: binding.access == Access::Read };
            std::iter::repeat_n(ty, binding.array.part_count())
        });
        let entries: Vec<_> = (std::iter::once(BufferBindingType::Uniform).chain(storage).zip(0..))
            .map(|(ty, binding)| wgpu::BindGroupLayoutEntry {
                binding,
                visibility: wgpu::ShaderStages::COMPUTE,
                ty: wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None },
                count: None,
            })
            .collect();
        require(entries.len() <= self.most_bindings(), "the arrays need more bindings than the device has")?;
        let layout = wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries };
        let bindings = self.guard(|| self.raw.create_bind_group_layout(&layout))?;
        let module = Arc::new(Module { raw: self.parse(&source)?, bindings, pipelines: Mutex::default() });
        lock(&self.modules).insert(source, module.clone());
        Ok(module)
    }

    fn parse(&self, source: &str) -> Result<wgpu::ShaderModule> {
        save(source)?;
        let source = if self.abilities.lacks_types_of(source) {
            wgpu::ShaderSource::Naga(Cow::Owned(soft::without_wide_types(source)?))
        } else {
            wgpu::ShaderSource::Wgsl(source.into())
        };
        let descriptor = wgpu::ShaderModuleDescriptor { label: None, source };
        let checks =
            wgpu::ShaderRuntimeChecks { int_div_checks: true, ..wgpu::ShaderRuntimeChecks::unchecked() };
        // SAFETY: the templates index only with the offsets and vertices of a verified graph, and
        // their loops end. A rule's expressions neither index nor loop.
        let create = || unsafe { self.raw.create_shader_module_trusted(descriptor, checks) };
        let mut module = None;
        let outcome = self.guard(|| module.insert(create()).clone());
        // The error itself says only that the shader is bad.
        outcome.map_err(|error| {
            let messages = module.map(|module| pollster::block_on(module.get_compilation_info()).messages);
            messages.into_iter().flatten().next().map_or(error, |first| Error::internal(first.message))
        })
    }

    fn pipeline(&self, module: &Module, entry: &'static str) -> Result<wgpu::ComputePipeline> {
        if let Some(pipeline) = lock(&module.pipelines).get(entry) {
            return Ok(pipeline.clone());
        }
        let pipeline = self.guard(|| {
            let bind_group_layouts = &[Some(&module.bindings)];
            let layout = wgpu::PipelineLayoutDescriptor { bind_group_layouts, ..Default::default() };
            self.raw.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: Some(entry),
                layout: Some(&self.raw.create_pipeline_layout(&layout)),
                module: &module.raw,
                entry_point: Some(entry),
                compilation_options: wgpu::PipelineCompilationOptions {
                    zero_initialize_workgroup_memory: false,
                    ..Default::default()
                },
                cache: None,
            })
        })?;
        lock(&module.pipelines).insert(entry, pipeline.clone());
        Ok(pipeline)
    }
}

fn save(source: &str) -> Result<()> {
    let Some(folder) = std::env::var_os(SHADER_DIR) else { return Ok(()) };
    let name = format!("{:016x}.wgsl", XxHash64::oneshot(0, source.as_bytes()));
    write_file(Path::new(&folder).join(name), source)
}

/// WebGPU forbids binding an array twice if either binding writes. wgpu lets two writers through.
fn refuse_aliases(shader: &Shader) -> Result<()> {
    for (at, first) in shader.bindings.iter().enumerate() {
        for second in shader.bindings[at + 1..].iter().filter(|it| Arc::ptr_eq(&it.array, &first.array)) {
            if (first.access, second.access) != (Access::Read, Access::Read) {
                let (first, second) = (&first.name, &second.name);
                return Err(Error::internal(format_args!(
                    "`{first}` and `{second}` are one array, which a shader writes"
                )));
            }
        }
    }
    Ok(())
}
