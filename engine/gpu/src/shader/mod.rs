//! From GLSL to SPIR-V and what it uses. Nothing here needs a device.
//!
//! A shader numbers none of its bindings in set 0. Each stage is compiled and cached alone, and
//! linking numbers the resources by name across the stages.

mod cache;
mod compiled;
mod pack;
mod patch;
mod reflect;
mod spirv;

use std::borrow::Cow;
use std::cell::RefCell;
use std::path::PathBuf;
use std::sync::{Arc, Once, OnceLock};

use ash::vk;
use serde::{Deserialize, Serialize};

pub use compiled::{Binding, BindingKind, Compiled, Effect, Interface};
pub use pack::Pack;
pub use patch::{BOUNDS_FAULTS, bounds_fault_code};

use crate::{Error, RasterState, Result};

/// The most push constants that every device takes.
pub const MAX_CONSTANT_BYTES: u32 = 128;
/// Deeper nesting than this is taken for a file that includes itself.
const MAX_INCLUDE_DEPTH: usize = 32;
const BOM: char = '\u{feff}';

/// Gives the text of a path below the shader root.
pub type Sources = Arc<dyn Fn(&str) -> Option<Cow<'static, str>> + Send + Sync>;

/// What a program is made from.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ProgramDesc {
    /// Its name in errors and debuggers.
    pub name: String,
    /// The paths of its stages: a `.comp`, or a `.vert` or `.mesh` with an optional `.frag`.
    pub stages: Vec<String>,
    /// Macros and their values.
    pub defines: Vec<(String, String)>,
    /// Generated files as path and text, which are looked up before the compiler's sources.
    pub files: Vec<(String, String)>,
    /// The fixed-function state of a program that draws.
    pub raster: RasterState,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Stage {
    Compute,
    Vertex,
    Mesh,
    Fragment,
}

impl Stage {
    fn of(path: &str) -> Result<Self, String> {
        match path.rsplit('.').next() {
            Some("comp") => Ok(Self::Compute),
            Some("vert") => Ok(Self::Vertex),
            Some("mesh") => Ok(Self::Mesh),
            Some("frag") => Ok(Self::Fragment),
            _ => Err(format!("{path}: a stage's name must end in .comp, .vert, .mesh or .frag")),
        }
    }

    fn flags(self) -> vk::ShaderStageFlags {
        match self {
            Self::Compute => vk::ShaderStageFlags::COMPUTE,
            Self::Vertex => vk::ShaderStageFlags::VERTEX,
            Self::Mesh => vk::ShaderStageFlags::MESH_EXT,
            Self::Fragment => vk::ShaderStageFlags::FRAGMENT,
        }
    }

    fn kind_and_macro(self) -> (shaderc::ShaderKind, &'static str) {
        match self {
            Self::Compute => (shaderc::ShaderKind::Compute, "STAGE_COMPUTE"),
            Self::Vertex => (shaderc::ShaderKind::Vertex, "STAGE_VERTEX"),
            Self::Mesh => (shaderc::ShaderKind::Mesh, "STAGE_MESH"),
            Self::Fragment => (shaderc::ShaderKind::Fragment, "STAGE_FRAGMENT"),
        }
    }
}

/// One compiled stage, as the cache stores it.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Module {
    stage: Stage,
    path: String,
    words: Vec<u32>,
    reflection: reflect::Reflection,
    /// Every file that went in, with the hash of its text.
    inputs: Vec<(String, u128)>,
}

/// Compiles programs. Any number of threads may share one.
pub struct Compiler {
    cache_dir: Option<PathBuf>,
    debug_info: bool,
    checks_bounds: bool,
    sources: Sources,
    pack: Option<Arc<Pack>>,
    /// Started on the first miss, so that a warm cache never pays for it.
    shaderc: OnceLock<Result<shaderc::Compiler, String>>,
    /// A cache that cannot be written is so for every shader.
    cache_warning: Once,
}

impl Compiler {
    /// A compiler that keeps its results in `cache_dir`. With `debug_info`, SPIR-V carries its source.
    pub fn new(cache_dir: Option<PathBuf>, debug_info: bool, sources: Sources) -> Self {
        Self {
            cache_dir,
            debug_info,
            checks_bounds: false,
            sources,
            pack: None,
            shaderc: OnceLock::new(),
            cache_warning: Once::new(),
        }
    }

    /// Has programs report in [`BOUNDS_FAULTS`] any index beyond a storage buffer's end.
    #[must_use]
    pub fn with_bounds_checks(self, checks_bounds: bool) -> Self {
        Self { checks_bounds, ..self }
    }

    /// With a pack that it looks in first, and adds to.
    #[must_use]
    pub fn with_pack(self, pack: Option<Arc<Pack>>) -> Self {
        Self { pack, ..self }
    }

    /// Compiles, validates and optimizes a program for Vulkan 1.2, or takes it from the cache.
    pub fn compile(&self, desc: &ProgramDesc) -> Result<Compiled> {
        let modules: Result<Vec<Module>, String> =
            desc.stages.iter().map(|path| self.module(desc, path)).collect();
        (modules.and_then(|modules| Compiled::link(desc, modules)))
            .map_err(|message| Error::ShaderCompile { program: desc.name.clone(), message })
    }

    /// Expands the macros and conditionals of one text that includes nothing, and drops its comments.
    /// It needs no `#version`.
    pub fn preprocess(&self, file_name: &str, text: &str) -> Result<String> {
        let Some(pack) = &self.pack else { return self.expand(file_name, text) };
        let key = cache::key(&(file_name, text));
        if let Some(packed) = pack.entries.lock().preprocessed.get(&key) {
            return Ok(packed.clone());
        }
        let expanded = self.expand(file_name, text)?;
        pack.add(|entries| drop(entries.preprocessed.insert(key, expanded.clone())));
        Ok(expanded)
    }

    fn expand(&self, file_name: &str, text: &str) -> Result<String> {
        let expand = || {
            check_text(file_name, text)?;
            let mut options = options()?;
            options.set_forced_version_profile(460, shaderc::GlslProfile::None);
            let artifact = self.shaderc()?.preprocess(
                text.trim_start_matches(BOM),
                file_name,
                "main",
                Some(&options),
            );
            Ok(artifact.map_err(|error| message(file_name, error))?.as_text())
        };
        expand().map_err(|message| Error::ShaderCompile { program: file_name.into(), message })
    }

    fn shaderc(&self) -> Result<&shaderc::Compiler, String> {
        let compiler = self
            .shaderc
            .get_or_init(|| shaderc::Compiler::new().map_err(|error| error.to_string()));
        compiler.as_ref().map_err(String::clone)
    }

    fn module(&self, desc: &ProgramDesc, path: &str) -> Result<Module, String> {
        let key =
            cache::key(&(self.debug_info, self.checks_bounds, path, &desc.defines, &desc.files));
        let Some(pack) = &self.pack else { return self.cached(key, desc, path) };
        let packed = pack.entries.lock().modules.get(&key).cloned();
        if let Some(module) = packed.filter(|module| self.is_fresh(module, desc)) {
            return Ok(module);
        }
        let module = self.cached(key, desc, path)?;
        pack.add(|entries| drop(entries.modules.insert(key, module.clone())));
        Ok(module)
    }

    /// Whether the files that went into a module are still the same.
    fn is_fresh(&self, module: &Module, desc: &ProgramDesc) -> bool {
        (module.inputs.iter())
            .all(|(path, hash)| self.text(desc, path).is_ok_and(|text| cache::hash(&text) == *hash))
    }

    fn cached(&self, key: u128, desc: &ProgramDesc, path: &str) -> Result<Module, String> {
        let Some(dir) = &self.cache_dir else { return self.build(desc, path) };
        let entry = cache::entry(dir, key);
        if let Some(module) = cache::load(&entry).filter(|module| self.is_fresh(module, desc)) {
            return Ok(module);
        }
        let module = self.build(desc, path)?;
        if let Err(error) = cache::store(dir, &entry, &module) {
            self.cache_warning.call_once(|| {
                log::warn!("the shader cache in {} cannot be written: {error}", dir.display());
            });
        }
        Ok(module)
    }

    fn text<'a>(&self, desc: &'a ProgramDesc, path: &str) -> Result<Cow<'a, str>, String> {
        let generated =
            desc.files.iter().find(|(name, _)| name == path).map(|(_, text)| Cow::from(text));
        let text = generated
            .or_else(|| (self.sources)(path))
            .ok_or_else(|| format!("{path}: no such shader file"))?;
        check_text(path, &text)?;
        Ok(text)
    }

    fn build(&self, desc: &ProgramDesc, path: &str) -> Result<Module, String> {
        let stage = Stage::of(path)?;
        let inputs = RefCell::new(Vec::new());
        let read = |path: &str| -> Result<String, String> {
            let text = self.text(desc, path)?;
            inputs.borrow_mut().push((path.to_owned(), cache::hash(&text)));
            Ok(text.trim_start_matches(BOM).to_owned())
        };
        let source = read(path)?;

        let (kind, stage_macro) = stage.kind_and_macro();
        let mut options = options()?;
        // The optimizer validates its input. Debug information keeps it from stripping the names that we bind by.
        options.set_optimization_level(shaderc::OptimizationLevel::Performance);
        options.set_generate_debug_info();
        options.set_auto_bind_uniforms(true);
        options.set_suppress_warnings();
        options.add_macro_definition(stage_macro, Some("1"));
        for (name, value) in &desc.defines {
            if [name, value].iter().any(|text| text.contains(['\0', '\n', '\r'])) {
                return Err(format!("the macro {name:?} must be one line of text"));
            }
            options.add_macro_definition(name, Some(value));
        }
        options.set_include_callback(|path, _, _, depth| {
            if depth > MAX_INCLUDE_DEPTH {
                return Err(format!(
                    "{path} is nested over {MAX_INCLUDE_DEPTH} deep; does it include itself?"
                ));
            }
            Ok(shaderc::ResolvedInclude { content: read(path)?, resolved_name: path.to_owned() })
        });
        let artifact =
            self.shaderc()?.compile_into_spirv(&source, kind, path, "main", Some(&options));
        let artifact = artifact.map_err(|error| message(path, error))?;
        drop(options);

        let words = if self.debug_info {
            artifact.as_binary().to_vec()
        } else {
            spirv::strip_source(artifact.as_binary())
        };
        let words = patch::apply(&words, self.checks_bounds)
            .map_err(|problem| format!("{path}: its SPIR-V cannot be read: {problem}"))?;
        let reflection =
            reflect::reflect(&words).map_err(|problem| format!("{path}: {problem}"))?;
        let mut inputs = inputs.into_inner();
        inputs.sort();
        inputs.dedup();
        Ok(Module { stage, path: path.into(), words, reflection, inputs })
    }
}

fn options<'a>() -> Result<shaderc::CompileOptions<'a>, String> {
    let mut options = shaderc::CompileOptions::new().map_err(|error| error.to_string())?;
    options.set_target_env(shaderc::TargetEnv::Vulkan, shaderc::EnvVersion::Vulkan1_2 as u32);
    Ok(options)
}

/// shaderc's wrapper panics on a zero.
fn check_text(path: &str, text: &str) -> Result<(), String> {
    if text.contains('\0') || path.contains('\0') {
        return Err(format!("{path}: the file holds a zero byte; save it as UTF-8 text"));
    }
    Ok(())
}

fn message(path: &str, error: shaderc::Error) -> String {
    match error {
        shaderc::Error::CompilationError(_, text) => text.trim_end().to_owned(),
        other => format!("{path}: {other}"),
    }
}
