//! Compiles each variant of a shader once, when a frame first needs it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Once, PoisonError};

use sastrugi_gpu::{Caps, Compiler, Device, Format, Program, ProgramDesc, RasterState};
use sastrugi_graph::{LazyProgram, ProgramRef};

use super::limits::chunk_bytes;
use super::tuning::{TargetKind, Tuning};
use super::workers::{Queue, Task, Workers};
use crate::Result;

/// The files of a program's stages, and the macros that pick among what they can do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shader {
    pub stages: &'static [&'static str],
    options: [Option<&'static str>; 6],
    is_blended: bool,
}

impl Shader {
    pub const fn new(stages: &'static [&'static str]) -> Self {
        Self { stages, options: [None; _], is_blended: false }
    }

    /// It draws both sides of its triangles over a picture for a display, with premultiplied alpha.
    pub const fn blended(self) -> Self {
        Self { is_blended: true, ..self }
    }

    pub const fn with(mut self, option: &'static str) -> Self {
        let mut free = 0;
        while self.options[free].is_some() {
            free += 1;
        }
        self.options[free] = Some(option);
        self
    }

    pub const fn with_if(self, is_on: bool, option: &'static str) -> Self {
        if is_on { self.with(option) } else { self }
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
    /// Whether any has a skin or morph targets.
    pub has_skins: bool,
    /// Whether materials note the levels of the textures that they sample.
    pub streams_textures: bool,
    /// Whether the terrain has a virtual texture.
    pub has_terrain_pages: bool,
}

impl Variant {
    /// For a world with nothing in it.
    pub const PLAIN: Self = Self {
        target: TargetKind::Buffer,
        many_views: false,
        geometry_chunks: 1,
        terrain_chunks: 1,
        count_overdraw: false,
        has_wind: false,
        has_skins: false,
        streams_textures: false,
        has_terrain_pages: false,
    };

    /// The same for a program that reads no geometry, terrain or wind.
    pub fn without_world(self) -> Self {
        Self { target: self.target, ..Self::PLAIN }
    }

    /// The same for drawing into depth pages.
    pub fn paged(self) -> Self {
        Self { target: TargetKind::Pages, many_views: true, count_overdraw: false, ..self }
    }
}

/// What a material compiles into the shaders that run its hooks.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Code {
    /// Generated includes: path and text.
    pub files: Vec<(String, String)>,
    pub two_sided: bool,
    /// Whether it may sample surfaces' textures or the terrain's pages.
    pub gives_feedback: bool,
}

/// One program, from before it is compiled.
pub struct Compilation {
    pub task: Task<Result<Arc<Program>>>,
    queue: Queue,
    started: Once,
}

impl LazyProgram for Compilation {
    fn start(&self) {
        self.started.call_once(|| self.queue.push(&self.task));
    }

    fn is_done(&self) -> bool {
        self.task.poll(false).is_some()
    }

    fn wait(&self) -> Result<Arc<Program>> {
        self.task.wait().clone()
    }
}

/// The programs made from one [`Code`]. They go when it does.
#[derive(Default)]
pub struct ProgramSet {
    pub code: Code,
    compilations: Mutex<HashMap<(Shader, Variant), Arc<Compilation>>>,
}

impl ProgramSet {
    pub fn new(code: Code) -> Self {
        Self { code, compilations: Mutex::default() }
    }
}

/// The macros that follow from the device.
pub fn device_defines(caps: &Caps, tuning: &Tuning) -> Vec<(&'static str, u32)> {
    vec![
        ("SUBPIXEL_BITS", caps.sub_pixel_bits.min(8)),
        ("BUFFER_CHUNK_BITS", (chunk_bytes(caps) / 4).ilog2()),
        ("DEVICE_HAS_SUBGROUPS", caps.subgroups.into()),
        (
            "ANISOTROPY_IN_SHADER",
            if caps.anisotropy { 0 } else { sastrugi_gpu::MAX_ANISOTROPY as u32 },
        ),
        ("SOFTWARE_IDIOMS", tuning.software_idioms.into()),
        ("RASTER_GROUP_SIZE", tuning.raster_group_size),
        ("RASTER_IN_LOCKSTEP", tuning.lockstep.into()),
        ("MESH_GROUP_SIZE", tuning.mesh_group_size),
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
        variant.has_skins.then_some("HAS_SKINS"),
        variant.streams_textures.then_some("STREAMS_TEXTURES"),
        variant.has_terrain_pages.then_some("HAS_TERRAIN_PAGES"),
    ];
    let switches = switches.into_iter().chain(shader.options).flatten().map(|name| (name, 1));
    let defines = device_defines.iter().copied().chain(values).chain(switches);
    ProgramDesc {
        name: shader.stages[0].into(),
        stages: shader.stages.iter().map(|&stage| stage.into()).collect(),
        defines: defines.map(|(name, value)| (name.into(), value.to_string())).collect(),
        files: code.files.clone(),
        raster: RasterState {
            color: shader.is_blended.then_some(Format::R8G8B8A8_UNORM),
            blend: shader.is_blended,
            cull_back_faces: !two_sided && !shader.is_blended,
            ..RasterState::default()
        },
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

    /// Nothing is compiled until it is started or waited for.
    pub fn compilation(
        &self,
        set: &ProgramSet,
        shader: Shader,
        variant: Variant,
    ) -> Arc<Compilation> {
        let variant = match set.code.gives_feedback {
            true => variant,
            false => Variant { streams_textures: false, has_terrain_pages: false, ..variant },
        };
        let new = || {
            let desc = describe(&self.device_defines, &set.code, shader, variant);
            let (device, compiler) = (self.device.clone(), self.compiler.clone());
            let task = Task::new(move || Program::new(&device, &compiler.compile(&desc)?));
            Arc::new(Compilation { task, queue: self.workers.queue(), started: Once::new() })
        };
        let mut compilations = set.compilations.lock().unwrap_or_else(PoisonError::into_inner);
        compilations.entry((shader, variant)).or_insert_with(new).clone()
    }

    /// A program that runs a material's hooks. The graph compiles it if it keeps its pass.
    pub fn of_material(&self, set: &ProgramSet, shader: Shader, variant: Variant) -> ProgramRef {
        let compilation = self.compilation(set, shader, variant);
        match compilation.task.poll(false) {
            Some(Ok(program)) => program.into(),
            _ => ProgramRef::Lazy(compilation),
        }
    }

    /// As [`Self::compilation`], for a program that runs no material.
    pub fn fixed(&self, shader: Shader, variant: Variant) -> Arc<Compilation> {
        self.compilation(&self.fixed, shader, variant)
    }

    /// As [`Self::of_material`], for one that runs none.
    pub fn get(&self, shader: Shader, variant: Variant) -> ProgramRef {
        self.of_material(&self.fixed, shader, variant)
    }
}
