//! Compiles each variant of a shader once, when it is first asked for.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use sastrugi_gpu::{Caps, Compiler, Device, Program, ProgramDesc, RasterState};

use crate::tuning::Tuning;
use crate::visibility::TargetKind;
use crate::workers::{Task, Workers};
use crate::{Result, shared, streaming};

/// The files of a program's stages, and a macro that picks among what they can do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shader {
    pub stages: &'static [&'static str],
    pub option: Option<&'static str>,
}

impl Shader {
    pub const fn new(stages: &'static [&'static str]) -> Self {
        Self { stages, option: None }
    }

    pub const fn with(self, option: &'static str) -> Self {
        Self { option: Some(option), ..self }
    }
}

/// What a set of views compiles into the shaders that serve it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variant {
    pub target: TargetKind,
    pub many_views: bool,
    /// The length of the geometry pool's descriptor array.
    pub geometry_chunks: u32,
    /// The length of the terrain's.
    pub terrain_chunks: u32,
    pub count_overdraw: bool,
    /// Whether any model has baked wind.
    pub has_wind: bool,
}

/// What a material compiles into the shaders that run its hooks.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Code {
    /// Generated includes: path and text.
    pub files: Vec<(String, String)>,
    pub two_sided: bool,
}

type Compilation = Task<Result<Arc<Program>>>;

/// The programs made from one [`Code`]. They go when it does.
#[derive(Default)]
pub struct ProgramSet {
    pub code: Code,
    compilations: Mutex<HashMap<(Shader, Variant), Compilation>>,
}

impl ProgramSet {
    pub fn new(code: Code) -> Self {
        Self { code, compilations: Mutex::default() }
    }
}

pub fn compiler(cache: Option<PathBuf>, debug_info: bool) -> Compiler {
    let source = |path: &str| match path {
        shared::PATH => Some(Cow::from(shared::GLSL.as_str())),
        _ => sastrugi_shaders::source(path),
    };
    Compiler::new(cache, debug_info, Arc::new(source))
}

/// The macros that follow from the device.
pub fn device_defines(caps: &Caps, tuning: &Tuning) -> Vec<(&'static str, u32)> {
    vec![
        ("SUBPIXEL_BITS", caps.sub_pixel_bits.min(8)),
        ("BUFFER_CHUNK_BITS", (streaming::chunk_bytes(caps) / 4).ilog2()),
        ("DEVICE_HAS_SUBGROUPS", caps.subgroups.into()),
        (
            "ANISOTROPY_IN_SHADER",
            if caps.anisotropy { 0 } else { sastrugi_gpu::MAX_ANISOTROPY as u32 },
        ),
        ("SOFTWARE_IDIOMS", tuning.software_idioms.into()),
        ("RASTER_GROUP_SIZE", tuning.raster_group_size),
        ("RASTER_IN_LOCKSTEP", tuning.lockstep.into()),
        ("MESH_GROUP_SIZE", tuning.mesh_group_size),
        ("SHADE_GROUP_SIZE", tuning.shade_group_size),
    ]
}

pub fn describe(
    device_defines: &[(&str, u32)],
    code: &Code,
    shader: Shader,
    variant: Variant,
) -> ProgramDesc {
    // A surface stops light whichever way it faces.
    let two_sided = code.two_sided || variant.target == TargetKind::Pages;
    let values = [
        ("MANY_VIEWS", variant.many_views.into()),
        ("GEOMETRY_CHUNKS", variant.geometry_chunks),
        ("TERRAIN_CHUNKS", variant.terrain_chunks),
        ("TWO_SIDED", two_sided.into()),
    ];
    let switches = [
        Some(variant.target.macro_name()),
        variant.count_overdraw.then_some("COUNT_OVERDRAW"),
        variant.has_wind.then_some("HAS_WIND"),
        shader.option,
    ];
    let switches = switches.into_iter().flatten().map(|name| (name, 1));
    let defines = device_defines.iter().copied().chain(values).chain(switches);
    ProgramDesc {
        name: shader.stages[0].into(),
        stages: shader.stages.iter().map(|&stage| stage.into()).collect(),
        defines: defines.map(|(name, value)| (name.into(), value.to_string())).collect(),
        files: code.files.clone(),
        raster: RasterState { cull_back_faces: !two_sided, ..RasterState::default() },
    }
}

pub struct Programs {
    device: Arc<Device>,
    pub compiler: Arc<Compiler>,
    device_defines: Vec<(&'static str, u32)>,
    /// The programs that run no material. Declared before `workers`, so that dropping cancels them.
    fixed: ProgramSet,
    pub workers: Workers,
}

impl Drop for Programs {
    fn drop(&mut self) {
        if self.device.is_hung() {
            self.workers.abandon();
        }
    }
}

impl Programs {
    pub fn new(device: Arc<Device>, compiler: Arc<Compiler>, tuning: &Tuning) -> Self {
        Self {
            device_defines: device_defines(device.caps(), tuning),
            device,
            compiler,
            fixed: ProgramSet::default(),
            workers: Workers::new(),
        }
    }

    /// Starts compiling in the background, unless that has happened.
    pub fn request(&self, set: &ProgramSet, shader: Shader, variant: Variant) -> Compilation {
        let start = || {
            let desc = describe(&self.device_defines, &set.code, shader, variant);
            let (device, compiler) = (self.device.clone(), self.compiler.clone());
            self.workers.start(move || Program::new(&device, &compiler.compile(&desc)?))
        };
        let mut compilations = set.compilations.lock().unwrap_or_else(PoisonError::into_inner);
        compilations.entry((shader, variant)).or_insert_with(start).clone()
    }

    pub fn of_material(
        &self,
        set: &ProgramSet,
        shader: Shader,
        variant: Variant,
    ) -> Result<Arc<Program>> {
        self.request(set, shader, variant).wait().clone()
    }

    pub fn get(&self, shader: Shader, variant: Variant) -> Result<Arc<Program>> {
        self.of_material(&self.fixed, shader, variant)
    }

    /// Lets the workers start on shaders that a frame is about to need.
    pub fn prefetch(&self, shaders: &[Shader], variant: Variant) {
        for &shader in shaders {
            self.request(&self.fixed, shader, variant);
        }
    }
}
