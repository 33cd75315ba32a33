//! Kernels, compiled when first needed and kept. Their binding layouts are reflected from their source.

use std::collections::HashMap;
use std::hash::{Hash, Hasher};

use wgpu::naga::{AddressSpace, StorageAccess};
use wgpu::{BindGroup, BindGroupLayout, Buffer, ComputePipeline};

use super::Result;
use super::handle::DeviceHandle;
use crate::GpuError;
use crate::pool::Pool;

/// An entry point, with all the source that it needs.
pub(crate) struct Shader {
    /// Identifies it, in profiles too.
    pub label: &'static str,
    pub entry_point: &'static str,
    /// The names of its `override` constants other than `WORKGROUP_SIZE`.
    pub overrides: &'static [&'static str],
    pub source: &'static str,
}

/// A variant of a shader.
#[derive(Clone, Copy)]
pub(crate) struct Kernel {
    pub shader: &'static Shader,
    pub workgroup_size: u32,
    /// The values of the shader's `overrides`, followed by zeros.
    pub overrides: [u32; 3],
}

impl Shader {
    pub fn specialize(&'static self, workgroup_size: u32, values: &[u32]) -> Kernel {
        let overrides = std::array::from_fn(|index| values.get(index).copied().unwrap_or(0));
        Kernel { shader: self, workgroup_size, overrides }
    }
}

impl Kernel {
    pub fn list_constants(self) -> Vec<(&'static str, f64)> {
        let overrides = self.shader.overrides.iter().copied().zip(self.overrides);
        let constants = overrides.chain([("WORKGROUP_SIZE", self.workgroup_size)]);
        constants.map(|(name, value)| (name, value.into())).collect()
    }

    fn get_key(&self) -> (&'static str, u32, [u32; 3]) {
        (self.shader.label, self.workgroup_size, self.overrides)
    }
}

impl PartialEq for Kernel {
    fn eq(&self, other: &Self) -> bool {
        self.get_key() == other.get_key()
    }
}

impl Eq for Kernel {}

impl Hash for Kernel {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.get_key().hash(state);
    }
}

impl std::fmt::Debug for Kernel {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {:?}", self.shader.label, self.list_constants())
    }
}

pub(super) struct Pipeline {
    pub raw: ComputePipeline,
    /// wgpu deduplicates layouts, so kernels with the same bindings can share bind groups.
    layout: BindGroupLayout,
    pub is_dispatched: bool,
}

pub(crate) struct PipelineCache {
    handle: DeviceHandle,
    pipelines: HashMap<Kernel, Pipeline, foldhash::fast::RandomState>,
    /// Text in the shaders, and its replacement.
    #[cfg(test)]
    pub edits: Vec<[&'static str; 2]>,
}

impl PipelineCache {
    pub(super) fn new(handle: DeviceHandle) -> Self {
        Self {
            handle,
            pipelines: HashMap::default(),
            #[cfg(test)]
            edits: Vec::new(),
        }
    }

    pub fn is_compiled(&self, kernel: Kernel) -> bool {
        self.pipelines.contains_key(&kernel)
    }

    pub fn is_dispatched(&self, kernel: Kernel) -> bool {
        self.pipelines.get(&kernel).is_some_and(|pipeline| pipeline.is_dispatched)
    }

    /// Compiles those of `kernels` that are missing, in parallel.
    pub(super) fn compile_kernels(&mut self, kernels: &[Kernel], threads: &Pool) -> Result<()> {
        let missing = kernels.iter().filter(|&&kernel| !self.is_compiled(kernel));
        let mut compiled: Vec<_> = missing.map(|&kernel| (kernel, None)).collect();
        threads.try_for_each(compiled.iter_mut(), |(kernel, pipeline)| {
            *pipeline = Some(self.compile_kernel(*kernel)?);
            Ok(())
        })?;
        self.handle.check_errors()?;
        self.pipelines
            .extend(compiled.into_iter().filter_map(|(kernel, pipeline)| Some((kernel, pipeline?))));
        Ok(())
    }

    /// The kernel has been compiled.
    pub(super) fn get_pipeline(&mut self, kernel: Kernel) -> &mut Pipeline {
        self.pipelines.get_mut(&kernel).expect("the device compiles a kernel before it uses it")
    }

    /// `buffers` are in the order of the kernel's binding numbers.
    pub(super) fn create_bind_group(&self, kernel: Kernel, buffers: &[&Buffer]) -> BindGroup {
        let entries = buffers.iter().zip(0..);
        let entries: Vec<_> = entries
            .map(|(buffer, binding)| wgpu::BindGroupEntry { binding, resource: buffer.as_entire_binding() })
            .collect();
        let layout = &self.pipelines[&kernel].layout;
        let label = Some(kernel.shader.label);
        self.handle.raw.create_bind_group(&wgpu::BindGroupDescriptor { label, layout, entries: &entries })
    }

    fn compile_kernel(&self, kernel: Kernel) -> Result<Pipeline, GpuError> {
        let device = &self.handle.raw;
        let label = Some(kernel.shader.label);
        let source = kernel.shader.source;
        #[cfg(test)]
        let source =
            &self.edits.iter().fold(source.to_owned(), |source, [old, new]| source.replace(old, new))[..];
        let (entries, immediate_size) = reflect_layout(source)?;
        let layout =
            device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label, entries: &entries });
        let pipeline_layout =
            wgpu::PipelineLayoutDescriptor { label, bind_group_layouts: &[Some(&layout)], immediate_size };
        let module = wgpu::ShaderModuleDescriptor { label, source: wgpu::ShaderSource::Wgsl(source.into()) };
        let constants = &kernel.list_constants();
        let raw = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label,
            layout: Some(&device.create_pipeline_layout(&pipeline_layout)),
            module: &device.create_shader_module(module),
            entry_point: Some(kernel.shader.entry_point),
            compilation_options: wgpu::PipelineCompilationOptions { constants, ..Default::default() },
            cache: None,
        });
        Ok(Pipeline { raw, layout, is_dispatched: false })
    }
}

/// Returns the bindings that `source` declares, used or not, and the size of its immediates.
fn reflect_layout(source: &str) -> Result<(Vec<wgpu::BindGroupLayoutEntry>, u32), GpuError> {
    let module =
        wgpu::naga::front::wgsl::parse_str(source).map_err(|error| GpuError::Driver(error.to_string()))?;
    let mut entries = Vec::new();
    let mut immediate_size = 0;
    for (_, variable) in module.global_variables.iter() {
        match (variable.space, &variable.binding) {
            (AddressSpace::Storage { access }, Some(resource)) => entries.push(wgpu::BindGroupLayoutEntry {
                binding: resource.binding,
                visibility: wgpu::ShaderStages::COMPUTE,
                ty: wgpu::BindingType::Buffer {
                    ty: wgpu::BufferBindingType::Storage {
                        read_only: !access.contains(StorageAccess::STORE),
                    },
                    has_dynamic_offset: false,
                    min_binding_size: None,
                },
                count: None,
            }),
            (AddressSpace::Immediate, _) => {
                immediate_size = module.types[variable.ty].inner.size(module.to_ctx())
            }
            _ => {}
        }
    }
    entries.sort_by_key(|entry| entry.binding);
    Ok((entries, immediate_size))
}
