//! What can be known of the shaders without an adapter.

use naga::Literal::{self, F32, U32};
use naga::back::pipeline_constants::process_overrides;
use naga::back::{hlsl, msl, spv};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use naga::{Module, ShaderStage, TypeInner};

use super::StructLayout;
use crate::gpu::certificate::{self, GatherJob, VerificationResult};
use crate::gpu::control::Header;
use crate::gpu::runtime::passes::ItemRange;
use crate::gpu::runtime::pipeline_cache::{Kernel, Shader};
use crate::gpu::runtime::tuning::Tuning;
use crate::gpu::scheduler::Step;
use crate::gpu::{backtrace, costs, list_all_kernels, wavefronts};
use crate::rules::tolerance::{FLOAT_ERROR, MOVE_ERROR};

const BINDINGS: usize = 8;

fn parse_shader(shader: &Shader) -> Module {
    naga::front::wgsl::parse_str(shader.source)
        .unwrap_or_else(|error| panic!("{}", error.emit_to_string(shader.source)))
}

/// Immediates are the only capability allowed, since no other is portable.
fn validate_kernel(kernel: Kernel) -> (Module, ModuleInfo) {
    let module = parse_shader(kernel.shader);
    let info = Validator::new(ValidationFlags::all(), Capabilities::IMMEDIATES).validate(&module).unwrap();
    let constants = kernel.list_constants().into_iter().map(|(name, value)| (name.to_owned(), value));
    let entry = Some((ShaderStage::Compute, kernel.shader.entry_point));
    let (module, info) = process_overrides(&module, &info, entry, &constants.collect()).unwrap();
    (module.into_owned(), info.into_owned())
}

fn list_bindings() -> impl Iterator<Item = naga::ResourceBinding> {
    (0..BINDINGS as u32).map(|binding| naga::ResourceBinding { group: 0, binding })
}

/// If `KERNEL_FOLDER` is set, writes a translation there for other compilers to look at.
fn save_translation(Kernel { shader, overrides: [a, b, c], .. }: Kernel, extension: &str, code: &[u8]) {
    if let Ok(directory) = std::env::var("KERNEL_FOLDER") {
        std::fs::write(
            format!("{directory}/{}_{}_{a}{b}{c}.{extension}", shader.entry_point, shader.label),
            code,
        )
        .unwrap();
    }
}

#[test]
fn every_kernel_translates_to_spirv() {
    for kernel in list_all_kernels(&Tuning::HARDWARE) {
        let (module, info) = validate_kernel(kernel);
        let words = spv::write_vec(&module, &info, &spv::Options::default(), None).unwrap();
        assert_eq!(words[0], 0x0723_0203);
        save_translation(kernel, "spv", bytemuck::cast_slice(&words));
        save_translation(kernel, "wgsl", kernel.shader.source.as_bytes());
    }
}

#[test]
fn every_kernel_translates_to_msl() {
    for kernel in list_all_kernels(&Tuning::HARDWARE) {
        let (module, info) = validate_kernel(kernel);
        let target = |at: naga::ResourceBinding| {
            (at, msl::BindTarget { buffer: Some(at.binding as u8), mutable: true, ..Default::default() })
        };
        let resources = msl::EntryPointResources {
            resources: list_bindings().map(target).collect(),
            immediates_buffer: Some(BINDINGS as u8),
            sizes_buffer: Some(BINDINGS as u8 + 1),
        };
        let options = msl::Options {
            lang_version: (2, 1),
            per_entry_point_map: [(kernel.shader.entry_point.to_owned(), resources)].into(),
            fake_missing_bindings: false,
            ..Default::default()
        };
        let (text, translation) = msl::write_string(&module, &info, &options, &Default::default()).unwrap();
        let name = translation.entry_point_names[0].as_ref().unwrap();
        assert!(text.contains(&format!("void {name}(")), "{}", kernel.shader.label);
    }
}

#[test]
fn every_kernel_translates_to_hlsl() {
    for kernel in list_all_kernels(&Tuning::HARDWARE) {
        let (module, info) = validate_kernel(kernel);
        let immediates_target = Some(hlsl::BindTarget { space: 1, ..Default::default() });
        let options = hlsl::Options { immediates_target, ..Default::default() };
        let pipeline = Default::default();
        let mut text = String::new();
        let reflection =
            hlsl::Writer::new(&mut text, &options, &pipeline).write(&module, &info, None).unwrap();
        let name = reflection.entry_point_names[0].as_ref().unwrap();
        assert!(text.contains(&format!("void {name}(")));
        save_translation(kernel, "hlsl", text.as_bytes());
    }
}

fn assert_structs(shader: &Shader, structs: &[(&str, StructLayout)]) {
    let module = parse_shader(shader);
    for &(name, (size, offsets)) in structs {
        let (_, found) = module.types.iter().find(|(_, it)| it.name.as_deref() == Some(name)).unwrap();
        let TypeInner::Struct { members, span } = &found.inner else { panic!("{name} is no struct") };
        let members: Vec<_> =
            members.iter().map(|it| (it.name.as_deref().unwrap(), it.offset as usize)).collect();
        assert_eq!((&members[..], *span as usize), (offsets, size), "{name} of {}", shader.label);
    }
}

fn assert_constants(shader: &Shader, constants: &[(&str, Literal)]) {
    let module = parse_shader(shader);
    for &(name, value) in constants {
        let (_, found) = module.constants.iter().find(|(_, it)| it.name.as_deref() == Some(name)).unwrap();
        assert_eq!(module.global_expressions[found.init], naga::Expression::Literal(value), "{name}");
    }
}

#[test]
fn host_and_shared_shaders_agree() {
    let result = ("VerificationResult", VerificationResult::LAYOUT);
    assert_structs(
        &certificate::GATHER,
        &[("ItemRange", ItemRange::LAYOUT), result, ("Job", GatherJob::LAYOUT)],
    );
    assert_structs(&costs::kernels::BACKTRACE, &[("DispatchParams", backtrace::DispatchParams::LAYOUT)]);
    let stay = crate::Step::STAY.number() as u32;
    assert_constants(
        &costs::kernels::BACKTRACE,
        &[("STAY", U32(stay)), ("LEFT_PARTITION", U32(backtrace::LEFT_PARTITION))],
    );
}

/// Returns the name and the layout of each struct.
macro_rules! list_layouts {
    ($($name:ident)*) => { &[$((stringify!($name), $name::LAYOUT)),*] };
}

#[test]
fn host_and_wavefront_shaders_agree() {
    use wavefronts::kernels::*;
    assert_structs(
        &RECEIVE,
        list_layouts!(Geometry SearchState Partition Header Step HaloMessage DispatchParams),
    );
    assert_structs(&CERTIFICATE, &[("Job", CertificateJob::LAYOUT)]);
    assert_structs(&BACKTRACE, list_layouts!(LabelLayout Cursor));
    assert_constants(&RECEIVE, &[("TARGET_FLAG", U32(TARGET_FLAG))]);
}

#[test]
fn host_and_cost_shaders_agree() {
    use costs::kernels::*;
    assert_structs(
        &RELAX,
        list_layouts!(Geometry SearchState Partition Header Rules HaloMessage DispatchParams),
    );
    assert_structs(&CERTIFICATE, &[("Job", CertificateJob::LAYOUT), ("Indexing", Indexing::LAYOUT)]);
    assert_structs(&BACKTRACE, list_layouts!(Cursor));
    assert_constants(&RELAX, &[("FLAG_MASK", U32(FLAG_MASK)), ("NON_TARGET_BIT", U32(NON_TARGET_BIT))]);
    assert_constants(
        &RELAX,
        &[("MOVE_ERROR", F32(MOVE_ERROR as f32)), ("FLOAT_ERROR", F32(FLOAT_ERROR as f32))],
    );
    assert_constants(&RELAX, &[("FLOAT_ERROR_ULPS", U32((FLOAT_ERROR as f32 / f32::EPSILON) as u32))]);
}
