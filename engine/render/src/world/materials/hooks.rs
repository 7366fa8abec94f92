//! Turns a material's GLSL into the code of its raster and its shading programs.
//!
//! The raster code holds only the declarations and parameters that the raster hooks reach.
//! Materials that differ elsewhere thus get the same text, and share a bin.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::sync::{Arc, LazyLock};

use sastrugi_geometry::AlphaMode;
use sastrugi_gpu::Compiler;
use sastrugi_scene::Material;

use super::animation;
use super::dependence::{Dependence, SNOW_OFFSET};
use super::glsl::{self, Declaration};
use super::layout::*;
use super::lobes::{Lobes, members_named};
use super::optional::OptionalFields;
use super::params::{self, Block, Member};
use crate::core::programs::Code;
use crate::{Error, Result};

/// What the compiler calls the user's file. The real name never enters GLSL.
pub const USER_FILE: &str = "generated/hooks.glsl";
/// Goes before the user's names, so that they cannot clash with the engine's, now or later.
const USER_PREFIX: &str = "user_scope_";

/// The hook of fog volumes, which is compiled apart from those of surfaces.
const MEDIUM: &str = "medium";

struct Hook {
    name: &'static str,
    prototype: &'static str,
    macro_name: &'static str,
    /// Its flag if it runs during raster.
    raster_flag: u32,
}

const fn hook(
    name: &'static str,
    prototype: &'static str,
    macro_name: &'static str,
    raster_flag: u32,
) -> Hook {
    Hook { name, prototype, macro_name, raster_flag }
}

/// The first three run during raster, in the order of their flags.
const HOOKS: [Hook; 6] = [
    hook(
        "world_position_offset",
        "vec3 world_position_offset(Vertex v)",
        "HAS_OFFSET",
        MATERIAL_OFFSET,
    ),
    hook("opacity_mask", "float opacity_mask(Fragment f)", "HAS_MASK", MATERIAL_MASKED),
    hook(
        "pixel_depth_offset",
        "float pixel_depth_offset(Fragment f)",
        "HAS_DEPTH_OFFSET",
        MATERIAL_DEPTH_OFFSET,
    ),
    hook("custom_uv", "vec2 custom_uv(Vertex v)", "HAS_CUSTOM_UV", 0),
    hook("surface", "void surface(Fragment f, inout Surface s)", "HAS_SURFACE", 0),
    hook(MEDIUM, "void medium(Froxel f, inout Medium m)", "HAS_MEDIUM", 0),
];

/// All of a material that decides its programs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Recipe {
    source: Option<Arc<str>>,
    members: Vec<Member>,
    optional: OptionalFields,
    alpha_mode: AlphaMode,
    transmits: bool,
    two_sided: bool,
    /// Whether the shading code is to hold the `medium` hook, in place of the others.
    is_medium: bool,
    /// Whether it is that of a terrain with a virtual texture.
    has_pages: bool,
}

impl Recipe {
    pub fn of(material: &Material, scene_members: &[Member]) -> Self {
        let source = material.shader.as_ref().map(|shader| shader.source.clone());
        let mentioned =
            |member: &Member| source.as_ref().is_some_and(|source| source.contains(&member.name));
        Self {
            members: params::members_of(material)
                .chain(scene_members.iter().cloned())
                .filter(mentioned)
                .collect(),
            optional: OptionalFields::of(material),
            alpha_mode: material.alpha_mode,
            transmits: material.transmission > 0.0,
            source,
            ..Self::plain(material.two_sided)
        }
    }

    /// Without preprocessing its GLSL, so a comment counts too.
    pub fn may_be_transparent(material: &Material) -> bool {
        let source = material.shader.as_ref().map_or("", |shader| &shader.source);
        matches!(material.alpha_mode, AlphaMode::Blend | AlphaMode::Add)
            || material.transmission > 0.0
            || members_named(source).contains(&"transmission")
    }

    pub fn of_medium(material: &Material, scene_members: &[Member]) -> Self {
        Self { is_medium: true, ..Self::of(material, scene_members) }
    }

    pub fn with_pages(self, has_pages: bool) -> Self {
        Self { has_pages, ..self }
    }

    pub fn plain(two_sided: bool) -> Self {
        Self { two_sided, ..Self::default() }
    }

    pub fn source(&self) -> Option<&Arc<str>> {
        self.source.as_ref()
    }

    pub fn has_source(&self) -> bool {
        self.source.is_some()
    }

    pub fn analyse(&self, compiler: &Compiler) -> Result<Analysis> {
        let Some(source) = &self.source else { return Ok(self.analyse_without_source()) };
        // Macros are expanded here, so that they stay out of the engine's code.
        let text = preprocess(compiler, source)?;
        let all = glsl::declarations(&text);
        all.iter().try_for_each(|declaration| check(&text, declaration))?;
        let text = self.without_other_hooks(&text, &all);
        Ok(self.split(&text, &glsl::declarations(&text)))
    }

    /// A medium and a surface can call different functions, so each leaves out the other's part of a
    /// file that they share. Lines stay where they are.
    fn without_other_hooks(&self, text: &str, all: &[Declaration]) -> String {
        let needs = |is_medium: bool| {
            let names = HOOKS.iter().map(|hook| hook.name);
            let roots: Vec<&str> = names.filter(|&name| (name == MEDIUM) == is_medium).collect();
            glsl::reachable(all, &roots)
        };
        let (own, others) = (needs(self.is_medium), needs(!self.is_medium));
        let is_own = |d: &Declaration| own.iter().any(|own| own.start == d.start);
        let mut text = text.to_owned();
        for unused in all.iter().rev().filter(|d| !others.is_empty() && !is_own(d)) {
            let lines = unused.text.split('\n');
            let kept: Vec<&str> = lines.map(|l| if l.starts_with('#') { l } else { "" }).collect();
            text.replace_range(unused.start..unused.start + unused.text.len(), &kept.join("\n"));
        }
        text
    }

    pub fn analyse_without_source(&self) -> Analysis {
        self.split("", &[])
    }

    /// `for_surface` are the declarations that the `surface` hook reaches.
    fn opacity_flags(&self, for_surface: &[&Declaration]) -> u32 {
        let uses_alpha = MATERIAL_MASKED | MATERIAL_ALPHA;
        let mut flags = match self.alpha_mode {
            AlphaMode::Opaque => 0,
            AlphaMode::Blend => uses_alpha | MATERIAL_BLENDS,
            AlphaMode::Add => uses_alpha | MATERIAL_ADDS,
            AlphaMode::Dither => uses_alpha | MATERIAL_DITHERED,
            _ => uses_alpha,
        };
        let sets = |member| for_surface.iter().any(|it| members_named(it.text).contains(&member));
        if flags & MATERIAL_TRANSPARENT != 0 && sets("alpha") {
            flags |= MATERIAL_HOOKED_OPACITY;
        }
        if sets("transmission") {
            flags |= MATERIAL_TRANSMITS | MATERIAL_HOOKED_OPACITY;
        }
        if self.transmits {
            flags |= MATERIAL_TRANSMITS;
        }
        let is_all_glass =
            self.transmits && self.optional.keys().all(|key| key != "transmission_texture");
        if is_all_glass || flags & (MATERIAL_ADDS | MATERIAL_HOOKED_OPACITY) != 0 {
            flags |= MATERIAL_NEVER_OPAQUE;
        }
        flags
    }

    fn split(&self, text: &str, all: &[Declaration]) -> Analysis {
        let everything: Vec<&Declaration> = all.iter().collect();
        let for_surface = reached_from(all, &["surface"]);
        let opacity = self.opacity_flags(&for_surface);
        let mut raster_hooks = [0, 1, 2].map(|index| vec![HOOKS[index].name]);
        if filters_light(opacity, &for_surface) {
            raster_hooks[1].push("surface");
        }
        let for_raster = reached_from(all, &raster_hooks.concat());

        // What raster reads comes first, so that its offsets do not depend on the rest.
        let mut members: Vec<Member> =
            self.members.iter().filter(|member| reads(&everything, member)).cloned().collect();
        members.sort_by_key(|member| !reads(&for_raster, member));
        let mut words = 0;
        for member in members.iter_mut().filter(|member| member.block != Block::SceneParams) {
            member.offset = words;
            words += member.kind.words();
        }

        let hook_flags =
            HOOKS.iter().filter(|hook| defines(&everything, hook)).map(|hook| hook.raster_flag);
        let flags = hook_flags.fold(opacity, |all, flag| all | flag);
        let dependences = raster_hooks.map(|hooks| {
            let reached = reached_from(all, &hooks);
            let read = members.iter().filter(|member| reads(&reached, member));
            Dependence::new(&reached, read.cloned().collect())
        });
        let directives = text.lines().filter(|line| line.trim_start().starts_with("#extension"));
        let lines =
            for_raster.iter().flat_map(|declaration| declaration.text.lines()).map(str::trim);
        let lines = lines.filter(|line| !line.is_empty() && !line.starts_with('#'));
        let raster_text: String = directives.chain(lines).flat_map(|line| [line, "\n"]).collect();
        let mut shade_files = files(&everything, &members, text.to_owned(), flags);
        let read = members.iter().filter(|member| reads(&for_surface, member));
        shade_files[0].1 += &animation::define_condition(&for_surface, read);
        let lobes = Lobes::of(&self.optional, for_surface.iter().map(|it| it.text));
        let flags = flags | if lobes.any() { MATERIAL_LOBES } else { 0 };
        if !self.is_medium {
            if lobes.any() && flags & MATERIAL_NEVER_OPAQUE != 0 {
                shade_files[0].1 += "#define NEVER_OPAQUE\n";
            }
            shade_files[0].1 += lobes.define();
            let is_plain = flags == 0 && self.optional.keys().next().is_none();
            if self.has_pages && is_plain && follows_from_place(&for_surface) {
                shade_files[0].1 += "#define READS_OWN_PAGES\n";
            }
            shade_files[0].1 += &self.optional.declare(words as usize);
        }
        let mut raster_files = files(&for_raster, &members, raster_text, flags);
        if flags & MATERIAL_TRANSPARENT != 0 {
            // Only glass reads any of these there, and other materials then share their programs.
            let none = OptionalFields::default();
            let read = if flags & MATERIAL_TRANSMITS != 0 { &self.optional } else { &none };
            raster_files[0].1 += &read.declare(words as usize);
        }
        Analysis {
            raster: Code {
                files: raster_files,
                two_sided: self.two_sided,
                gives_feedback: flags & !MATERIAL_LOBES != 0,
            },
            shade: Code { files: shade_files, two_sided: false, gives_feedback: !self.is_medium },
            flags: flags | if self.two_sided { MATERIAL_TWO_SIDED } else { 0 },
            members,
            words,
            optional: self.optional.clone(),
            dependences,
        }
    }
}

/// Whether a `surface` hook decides what light passes, so that shadows must run it too.
fn filters_light(flags: u32, for_surface: &[&Declaration]) -> bool {
    let tints = |member: &str| {
        ["base_color", "metallic", "thickness"].contains(&member)
            || member.starts_with("attenuation")
    };
    let mut members = for_surface.iter().flat_map(|it| members_named(it.text));
    flags & MATERIAL_ADDS == 0
        && (flags & MATERIAL_HOOKED_OPACITY != 0
            || flags & MATERIAL_TRANSMITS != 0 && members.any(tints))
}

/// Whether a `surface` hook sets only what a page of a virtual texture holds, from the place alone.
fn follows_from_place(for_surface: &[&Declaration]) -> bool {
    const OTHERS: [&str; 8] = [
        "pixel",
        "instance_id",
        "custom_uv",
        "custom_uv_dx",
        "custom_uv_dy",
        "world_from_local",
        "emissive",
        "translucency",
    ];
    let mut members = for_surface.iter().flat_map(|it| members_named(it.text));
    Dependence::new(for_surface, Vec::new()).reads_only_terrain()
        && !members.any(|it| OTHERS.contains(&it))
}

/// The declarations that some hooks need. `custom_uv` runs for any that reads its result.
fn reached_from<'d, 'a>(all: &'d [Declaration<'a>], hooks: &[&'a str]) -> Vec<&'d Declaration<'a>> {
    let direct = glsl::reachable(all, hooks);
    let members = direct.iter().flat_map(|declaration| &declaration.members);
    match members.copied().any(|member| member.starts_with("custom_uv")) {
        true => glsl::reachable(all, &[hooks, &["custom_uv"]].concat()),
        false => direct,
    }
}

/// What a recipe comes to.
#[derive(Clone, Debug)]
pub struct Analysis {
    pub raster: Code,
    pub shade: Code,
    /// `MATERIAL_` flags.
    pub flags: u32,
    /// The values that the hooks read, and how many words the material's own take.
    pub members: Vec<Member>,
    pub words: u32,
    /// Their values follow those words.
    pub optional: OptionalFields,
    pub dependences: [Dependence; 3],
}

fn reads(declarations: &[&Declaration], member: &Member) -> bool {
    declarations.iter().any(|declaration| declaration.members.contains(member.name.as_str()))
}

fn defines(declarations: &[&Declaration], hook: &Hook) -> bool {
    declarations
        .iter()
        .any(|declaration| declaration.is_function_definition && declaration.names == [hook.name])
}

/// Keeps the lines where they are. The engine sets the version, whatever the file says.
fn preprocess(compiler: &Compiler, source: &str) -> Result<String> {
    const HEAD: &str = "#version 460\n#line 1\n";
    let lines = source
        .lines()
        .map(|line| if line.trim_start().starts_with("#version") { "" } else { line });
    let source: String = [HEAD].into_iter().chain(lines.flat_map(|line| [line, "\n"])).collect();
    let text = compiler.preprocess(USER_FILE, &source)?;
    Ok(text.split_once("#line 1\n").map_or("", |(_, rest)| rest).to_owned())
}

/// Refuses what would compile and then break a frame, or fail with a message about the engine's code.
fn check(text: &str, declaration: &Declaration) -> Result<()> {
    let fail = |problem: String| {
        let line = 1 + text[..declaration.start].matches('\n').count();
        Err(Error::ShaderCompile {
            program: USER_FILE.into(),
            message: format!("{USER_FILE}:{line}: error: {problem}"),
        })
    };
    let storage = ["layout", "uniform", "buffer", "in", "out", "shared"];
    if let Some(word) = declaration.outer_words.iter().find(|word| storage.contains(word)) {
        return fail(format!(
            "a material cannot declare `{word}`; give it `params` and `textures` instead"
        ));
    }
    let Some(hook) = HOOKS.iter().find(|hook| defines(&[declaration], hook)) else { return Ok(()) };
    // Types, qualifiers and commas; parameters may have any name.
    let signature = |text: &str| -> Vec<String> {
        let tokens: Vec<&str> = glsl::tokens(text)
            .into_iter()
            .map(|(_, token)| token)
            .take_while(|&token| token != "{")
            .collect();
        let is_name = |pair: &[&str]| {
            matches!(pair[1], "," | ")")
                && !["Vertex", "Fragment", "Surface", "Froxel", "Medium"].contains(&pair[0])
        };
        let kept = tokens.windows(2).filter(|pair| {
            !is_name(pair) && !["in", "const", "precise", "highp"].contains(&pair[0])
        });
        kept.map(|pair| pair[0].to_owned()).collect()
    };
    if signature(declaration.text) == signature(hook.prototype) {
        return Ok(());
    }
    fail(format!("this hook must be declared as `{}`", hook.prototype))
}

/// A name that the user may also mean as a member or as a hook, and that must therefore stay.
fn keeps_its_name(name: &str) -> bool {
    static API_NAMES: LazyLock<BTreeSet<String>> = LazyLock::new(|| {
        let api = sastrugi_shaders::source("world/materials/hook_api.glsl").unwrap_or_default();
        let code: String = api
            .lines()
            .filter(|line| !line.trim_start().starts_with("//"))
            .flat_map(|line| [line, "\n"])
            .collect();
        glsl::tokens(&code).into_iter().map(|(_, token)| token.to_owned()).collect()
    });
    let is_swizzle = name.len() <= 4
        && ["xyzw", "rgba", "stpq"].iter().any(|set| name.chars().all(|c| set.contains(c)));
    let is_ours = ["params", "textures", "scene_params"].contains(&name)
        || HOOKS.iter().any(|hook| hook.name == name);
    is_swizzle || is_ours || API_NAMES.contains(name)
}

fn files(
    declarations: &[&Declaration],
    members: &[Member],
    user_text: String,
    flags: u32,
) -> Vec<(String, String)> {
    let names = declarations.iter().flat_map(|declaration| &declaration.names).copied();
    let renamed: BTreeSet<&str> = names.filter(|name| !keeps_its_name(name)).collect();
    let members: Vec<Member> =
        members.iter().filter(|member| reads(declarations, member)).cloned().collect();

    let mut text = String::new();
    for name in &renamed {
        let _ = writeln!(text, "#define {name} {USER_PREFIX}{name}");
    }
    let _ = writeln!(text, "{}#include \"{USER_FILE}\"", params::declare(&members));
    for name in &renamed {
        let _ = writeln!(text, "#undef {name}");
    }
    let hooks = HOOKS.iter().filter(|hook| defines(declarations, hook)).map(|hook| hook.macro_name);
    let is_snow = declarations.iter().any(|d| d.references.contains(SNOW_OFFSET));
    let switches = [
        ("HAS_ALPHA", flags & (MATERIAL_ALPHA | MATERIAL_BLENDS | MATERIAL_ADDS) == MATERIAL_ALPHA),
        ("IS_TRANSPARENT", flags & MATERIAL_TRANSPARENT != 0),
        ("TRANSMITS", flags & MATERIAL_TRANSMITS != 0),
        ("IS_SNOW", is_snow),
    ];
    for name in hooks.chain(switches.into_iter().filter_map(|(name, is_on)| is_on.then_some(name)))
    {
        let _ = writeln!(text, "#define {name}");
    }
    vec![("generated/material.glsl".into(), text), (USER_FILE.into(), user_text)]
}

/// The compiler's message in the user's own terms.
pub fn explain(error: &Error, file_name: &str) -> String {
    let Error::ShaderCompile { message, .. } = error else {
        return format!("{file_name}: {error}");
    };
    let message = message.replace(USER_PREFIX, "");
    // What the engine's code then stumbles over is only a consequence.
    let own: Vec<&str> = message.lines().filter_map(|line| line.strip_prefix(USER_FILE)).collect();
    if own.is_empty() {
        return format!("{file_name}: {message}");
    }
    own.iter().map(|rest| format!("{file_name}{rest}")).collect::<Vec<_>>().join("\n")
}
