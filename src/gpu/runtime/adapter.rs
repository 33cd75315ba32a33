//! Finds the adapters and chooses one.

use std::fmt;

use wgpu::{Backends, DeviceType, PowerPreference};

use crate::GpuError;

/// A GPU, or a driver that imitates one, as seen through one graphics API.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Adapter {
    /// The name that `WGPU_ADAPTER_NAME` is matched against.
    pub name: String,
    /// Hardware of some kind, or software.
    pub kind: AdapterKind,
    /// The graphics API: `vulkan`, `metal`, `dx12` or `gl`.
    pub backend: String,
    /// The driver's name and version, where it tells them.
    pub driver: String,
    /// The most bytes that a kernel sees of one buffer. Bigger grids are cut into partitions.
    pub binding_limit: u64,
    /// The most bytes in one buffer.
    pub buffer_limit: u64,
    /// Whether it can time its kernels, for [`Gpu::with_timestamps`](crate::Gpu::with_timestamps).
    pub has_timestamps: bool,
    /// Whether it has what the kernels need.
    pub is_usable: bool,
    /// Whether it is usable, and `WGPU_ADAPTER_NAME` allows it.
    pub is_allowed: bool,
    /// Whether [`Gpu::new`](crate::Gpu::new) picks it.
    pub is_default: bool,
    /// Tells two cards of one model apart: its index among the adapters that were listed with it.
    position: usize,
}

/// What stands behind an [`Adapter`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum AdapterKind {
    /// A card with its own memory.
    Discrete,
    /// A GPU that shares the processor's memory.
    Integrated,
    /// A virtual machine's GPU, or one whose driver does not tell.
    Other,
    /// No GPU: the kernels run on the processor, slowly.
    Software,
}

impl fmt::Display for AdapterKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Discrete => "discrete",
            Self::Integrated => "integrated",
            Self::Other => "other",
            Self::Software => "software",
        })
    }
}

impl fmt::Display for Adapter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({}, {} adapter)", self.name, self.backend, self.kind)
    }
}

impl Adapter {
    /// Every adapter of the backends that `WGPU_BACKEND` allows.
    pub fn all() -> Vec<Self> {
        let mut adapters: Vec<Self> =
            TIERS.into_iter().flat_map(enumerate).map(|(adapter, _)| adapter).collect();
        if let Some(index) = Preference::from_env().best(&adapters) {
            adapters[index].is_default = true;
        }
        adapters
    }
}

/// Returns the minimum that the kernels need.
pub(crate) fn get_min_limits() -> wgpu::Limits {
    wgpu::Limits {
        max_storage_buffers_per_shader_stage: 8,
        max_immediate_size: 128,
        ..wgpu::Limits::downlevel_defaults()
    }
}

/// OpenGL is slow to start, so it is asked only if the others have no hardware.
const TIERS: [Backends; 2] = [Backends::PRIMARY, Backends::SECONDARY];

fn enumerate(tier: Backends) -> Vec<(Adapter, wgpu::Adapter)> {
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle_from_env();
    descriptor.backends &= tier;
    // No dispatch is indirect, and wgpu would compile two pipelines to validate those.
    descriptor.flags.remove(wgpu::InstanceFlags::VALIDATION_INDIRECT_CALL);
    // Near the card's budget an allocation is refused, which costs one query and not the device. That holds
    // because `staging.rs` makes its own staging buffers.
    descriptor.memory_budget_thresholds.for_resource_creation = Some(95);
    let found = pollster::block_on(wgpu::Instance::new(descriptor).enumerate_adapters(tier));
    found.into_iter().enumerate().map(|(position, handle)| (describe(&handle, position), handle)).collect()
}

fn describe(handle: &wgpu::Adapter, position: usize) -> Adapter {
    let info = handle.get_info();
    let limits = handle.limits();
    let is_usable =
        handle.features().contains(wgpu::Features::IMMEDIATES) && get_min_limits().check_limits(&limits);
    Adapter {
        is_allowed: is_usable && Preference::from_env().allows(&info.name),
        kind: match info.device_type {
            DeviceType::DiscreteGpu => AdapterKind::Discrete,
            DeviceType::IntegratedGpu => AdapterKind::Integrated,
            DeviceType::VirtualGpu | DeviceType::Other => AdapterKind::Other,
            DeviceType::Cpu => AdapterKind::Software,
        },
        name: info.name,
        backend: info.backend.to_string(),
        driver: format!("{} {}", info.driver, info.driver_info).trim().into(),
        binding_limit: limits.max_storage_buffer_binding_size,
        buffer_limit: limits.max_buffer_size,
        has_timestamps: handle.features().contains(wgpu::Features::TIMESTAMP_QUERY),
        is_usable,
        position,
        is_default: false,
    }
}

/// What the environment asks of the adapter.
struct Preference {
    name: Option<String>,
    saves_power: bool,
}

impl Preference {
    fn from_env() -> Self {
        let saves_power = PowerPreference::from_env() == Some(PowerPreference::LowPower);
        Self { name: std::env::var("WGPU_ADAPTER_NAME").ok(), saves_power }
    }

    fn allows(&self, name: &str) -> bool {
        name.to_lowercase().contains(&self.name.as_deref().unwrap_or_default().to_lowercase())
    }

    fn best<'a>(&self, adapters: impl IntoIterator<Item = &'a Adapter>) -> Option<usize> {
        let rank = |kind: AdapterKind| match kind {
            AdapterKind::Integrated if self.saves_power => 0,
            other => other as u8 + 1,
        };
        let fitting = |adapter: &Adapter| adapter.is_usable && self.allows(&adapter.name);
        let ranked = adapters.into_iter().enumerate().filter(|(_, adapter)| fitting(adapter));
        ranked.min_by_key(|(_, adapter)| rank(adapter.kind)).map(|(index, _)| index)
    }
}

/// The handle of an adapter that was listed.
pub(crate) fn find_adapter(expected: &Adapter) -> Result<(Adapter, wgpu::Adapter), GpuError> {
    let is_expected =
        |adapter: &Adapter| Adapter { is_default: expected.is_default, ..adapter.clone() } == *expected;
    let found =
        TIERS.into_iter().flat_map(enumerate).find(|(adapter, _)| adapter.is_usable && is_expected(adapter));
    found.ok_or_else(|| GpuError::NoAdapter(format!("{expected} is gone, or cannot run the kernels")))
}

pub(crate) fn select_adapter() -> Result<(Adapter, wgpu::Adapter), GpuError> {
    let preference = Preference::from_env();
    let mut found = Vec::new();
    let mut best = None;
    for tier in TIERS {
        found.extend(enumerate(tier));
        best = preference.best(found.iter().map(|(adapter, _)| adapter));
        if best.is_some_and(|index| found[index].0.kind != AdapterKind::Software) {
            break;
        }
    }
    if let Some(index) = best {
        let (adapter, handle) = found.swap_remove(index);
        return Ok((Adapter { is_default: true, ..adapter }, handle));
    }
    let names = found.iter().map(|(adapter, _)| adapter.to_string()).collect::<Vec<_>>().join(", ");
    Err(GpuError::NoAdapter(match preference.name {
        _ if found.is_empty() => "no GPU adapter was found".into(),
        Some(name) => format!(
            "no GPU adapter that can run the kernels matches WGPU_ADAPTER_NAME={name:?}; found {names}"
        ),
        None => format!("no GPU adapter can run the kernels; found {names}"),
    }))
}

#[cfg(test)]
mod tests {
    use super::AdapterKind::{Discrete, Integrated, Software};
    use super::*;

    #[test]
    fn hardware_comes_first_unless_the_environment_says_otherwise() {
        let listed = [
            ("llvmpipe", Software, true),
            ("Old", Discrete, false),
            ("Iris", Integrated, true),
            ("Radeon", Discrete, true),
        ];
        let adapters = listed.map(|(name, kind, is_usable)| Adapter {
            name: name.into(),
            kind,
            backend: String::new(),
            driver: String::new(),
            binding_limit: 0,
            buffer_limit: 0,
            has_timestamps: false,
            is_usable,
            is_allowed: is_usable,
            is_default: false,
            position: 0,
        });
        let best = |name: Option<&str>, saves_power| {
            Preference { name: name.map(Into::into), saves_power }.best(&adapters)
        };
        assert_eq!(best(None, false), Some(3));
        assert_eq!(best(None, true), Some(2));
        assert_eq!(best(Some("LLVM"), false), Some(0));
        assert_eq!(best(Some("old"), false), None);
    }
}
