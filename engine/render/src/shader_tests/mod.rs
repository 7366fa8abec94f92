//! Compiles and validates every shader in every variant, and checks the shared structs. No device.

mod spirv;

use std::collections::BTreeSet;
use std::sync::LazyLock;

use rayon::prelude::*;
use sastrugi_geometry::AlphaMode;
use sastrugi_gpu::{Compiled, Compiler};
use sastrugi_scene::{Material, Param};

use crate::core::programs::{Code, Shader, Variant, describe};
use crate::core::tuning::TargetKind;
use crate::raster::shaders as raster;
use crate::shadows::shaders as shadows;
use crate::shared::{self, compiler};
use crate::snow::shaders as snow;
use crate::view::fog::shaders as fog;
use crate::view::gbuffer::shaders as gbuffer;
use crate::view::indirect::shaders as indirect;
use crate::view::{debug, decals, lighting, lights, output, overlay, post, taa, transparency};
use crate::world::materials::Recipe;
use crate::world::{REBIND, distance_field, rays, sky, tables, terrain};

/// The macros that follow from a device.
fn device(subgroups: bool) -> [(&'static str, u32); 8] {
    [
        ("SUBPIXEL_BITS", 8),
        ("BUFFER_CHUNK_BITS", 25),
        ("DEVICE_HAS_SUBGROUPS", subgroups.into()),
        ("ANISOTROPY_IN_SHADER", 0),
        ("SOFTWARE_IDIOMS", 0),
        ("RASTER_GROUP_SIZE", 64),
        ("RASTER_IN_LOCKSTEP", 0),
        ("MESH_GROUP_SIZE", 64),
    ]
}

const EVERY_HOOK: &str = "
    #define PI 3.0
    struct Node { float depth; };
    float target(Node node) { return node.depth * PI + 1.2345; }
    vec3 world_position_offset(Vertex v) { return v.normal * target(Node(v.time)) * params.size + snow_surface_offset(v); }
    vec2 custom_uv(Vertex v) { return v.uv[3] + v.instance_data.xy; }
    float opacity_mask(Fragment f) { return f.custom_uv.x + f.normal.y + f.uv_dx[1].x; }
    float pixel_depth_offset(Fragment f) { return trail_at(f.position.xz).pressed * frame.sun_direction.x; }
    void surface(Fragment f, inout Surface s) { s.emissive = params.glow + 5.4321; s.anisotropy = terrain_surface(f.position.xz).roughness; }
    const vec3 TINTS[] = vec3[](vec3(1), vec3(0.5), vec3(0.2));
    void medium(Froxel f, inout Medium m) {
        m.albedo = direction_from_surface(f) * params.size * TINTS[frame.index % 3];
    }";

fn hooked(source: &str) -> Material {
    let mut material =
        Material::new("test").with_shader(sastrugi_scene::Shader::new("test.glsl", source));
    material.alpha_mode = AlphaMode::Mask;
    material.with_param("size", 1.0).with_param("glow", Param::Color(glam::Vec3::ONE))
}

fn every_program(compiler: &Compiler) -> Vec<(Shader, Variant, Code)> {
    let buffer = Variant::PLAIN;
    let image = Variant {
        target: TargetKind::Image,
        geometry_chunks: 4,
        terrain_chunks: 3,
        count_overdraw: true,
        has_wind: true,
        has_skins: true,
        streams_textures: true,
        has_terrain_pages: true,
        ..buffer
    };
    let pages = buffer.paged();
    let plain = Recipe::plain(false).analyse_without_source();
    let paged = Recipe::plain(false).with_pages(true).analyse_without_source();
    let mut two_sided = hooked(EVERY_HOOK);
    two_sided.two_sided = true;
    let hooks = Recipe::of(&two_sided, &[]).analyse(compiler).unwrap();

    let rasterizers =
        [raster::RASTER_SMALL, raster::RASTER_LARGE, raster::RASTER_VERTEX, raster::RASTER_MESH];
    let of_camera = [
        raster::HZB_COARSE,
        raster::COUNT_SLICES,
        raster::ALLOCATE_SLICES,
        raster::SCATTER_TO_SLICES,
        gbuffer::COUNT_PIXELS,
        gbuffer::LIST_PIXELS,
        taa::ACCUMULATE,
        taa::REPROJECT,
    ];
    let shade = [gbuffer::SHADE, gbuffer::SHADE_WITH_MOTION, gbuffer::SHOW_SURFACE];
    let medium = Recipe::of_medium(&two_sided, &[]).analyse(compiler).unwrap();
    let mut glass = two_sided.clone();
    (glass.alpha_mode, glass.transmission) = (AlphaMode::Blend, 1.0);
    let glass = Recipe::of(&glass, &[]).analyse(compiler).unwrap();
    let of_layers = [
        raster::ALLOCATE_LAYERS,
        raster::ORDER_LAYERS,
        shadows::MARK_LAYERS,
        shadows::CLEAR_FILTERS,
        fog::LIGHT.with("WITH_FILTER").with("WITH_RAYS"),
        transparency::shaders::LIGHT.with("WITH_RAYS"),
        indirect::CAST.with("WITH_LAYERS"),
        gbuffer::SORT_LAYERS,
        transparency::shaders::CUT_OUT.with("WITH_FOG"),
        transparency::shaders::BLUR,
        transparency::shaders::COMMIT,
        taa::REPROJECT_WITH_LAYERS,
        post::DISPLAY_WITH_COVERAGE,
        overlay::MARK_WITH_LAYERS,
    ];
    let tracers = [indirect::TRACE, indirect::TRACE_SHADOWS, rays::PLACE];
    let none = Code::default();
    let groups: [(&[Shader], &[Variant], &Code); _] = [
        (&[tables::UPDATE_INSTANCES, REBIND, gbuffer::ALLOCATE], &[buffer], &none),
        (
            &[
                raster::HZB_FINE,
                raster::BIN_SCATTER,
                raster::CULL_CLUSTERS,
                raster::CULL_NODES,
                raster::CULL_INSTANCES,
                raster::CULL_CELLS,
            ],
            &[buffer, image, pages],
            &none,
        ),
        (
            &[raster::RASTER_IMPOSTORS, raster::CULL_ROOTS, raster::CLEAR],
            &[buffer, image, pages],
            &none,
        ),
        (&[raster::PAGE_MASK], &[pages], &none),
        (
            &[
                shadows::BLOCKS,
                shadows::ALLOCATE,
                shadows::KEEP,
                shadows::INVALIDATE,
                shadows::WINDOWS,
                shadows::CASTERS,
            ],
            &[buffer, Variant { has_wind: true, ..buffer }, Variant { has_skins: true, ..buffer }],
            &none,
        ),
        (&[shadows::MARK_SURFACES, shadows::MARK_AIR], &[buffer, image], &none),
        (lighting::SHADERS, &[buffer, image], &none),
        (post::SHADERS, &[buffer, image], &none),
        (debug::SHADERS, &[buffer, image], &none),
        (output::SHADERS, &[buffer, image], &none),
        (decals::SHADERS, &[buffer, image], &none),
        (&[decals::SHOW], &[image], &none),
        (output::PICKS, &[buffer, image], &none),
        (overlay::SHADERS, &[buffer, image], &none),
        (distance_field::SHADERS, &[buffer], &none),
        (&[fog::SHADOW_MARCH, fog::LIGHT, fog::INTEGRATE], &[buffer], &none),
        (&[fog::SURFACES, lights::CLUSTER], &[image], &none),
        (&[fog::INJECT, fog::SHADOW_DENSITY], &[buffer], &medium.shade),
        (
            &[snow::LOAD, snow::SHAPE, sky::ATMOSPHERE, sky::HARMONICS, sky::REFLECTIONS],
            &[image],
            &none,
        ),
        (&[snow::PRESS], &[pages], &none),
        (indirect::PLAIN, &[buffer], &none),
        (&tracers, &[buffer], &none),
        (&tracers.map(|it| it.with("RAY_QUERIES")), &[buffer], &none),
        (&[indirect::CAST], &[buffer], &none),
        (&[indirect::SHADE], &[buffer], &plain.shade),
        (&[indirect::SHADE], &[buffer], &glass.shade),
        (&of_camera, &[buffer, image], &none),
        (&rasterizers, &[buffer, image, pages], &plain.raster),
        (&rasterizers, &[buffer, image, pages], &hooks.raster),
        (&rasterizers, &[image, pages], &glass.raster),
        (&[gbuffer::SHADE_WITH_MOTION], &[image], &glass.shade),
        (&of_layers, &[image], &none),
        (output::PICKS_WITH_LAYERS, &[image], &none),
        (&transparency::layer_shaders(false, false), &[buffer], &none),
        (&transparency::layer_shaders(true, true), &[image], &none),
        (&shade, &[buffer], &plain.shade),
        (&shade[1..], &[image], &paged.shade),
        (&[terrain::DRAW_PAGES], &[buffer], &hooks.shade),
        (&shade, &[image], &hooks.shade),
        (&[gbuffer::SHADE_WITH_MOTION.with("DYNAMIC_MESHES")], &[image], &hooks.shade),
    ];
    let mut all = Vec::new();
    for (shaders, variants, code) in groups {
        all.extend(shaders.iter().flat_map(|&shader| {
            variants.iter().map(move |&variant| (shader, variant, code.clone()))
        }));
    }
    all
}

/// Compiles the programs that `wanted` chooses.
fn compile(device: &[(&str, u32)], wanted: impl Fn(usize) -> bool + Sync) -> Vec<Compiled> {
    let compiler = compiler(Some(std::env::temp_dir().join("sastrugi-shader-tests")), false);
    let programs = every_program(&compiler);
    let chosen = programs.par_iter().enumerate().filter(|(index, _)| wanted(*index));
    let compile = |(_, (shader, variant, code)): (usize, &(Shader, Variant, Code))| {
        compiler.compile(&describe(device, code, *shader, *variant))
    };
    let results: Vec<_> = chosen.map(compile).collect();
    let errors: BTreeSet<String> =
        results.iter().filter_map(|result| Some(result.as_ref().err()?.to_string())).collect();
    assert!(errors.is_empty(), "{}", errors.into_iter().collect::<Vec<_>>().join("\n"));
    results.into_iter().flatten().collect()
}

static FOR_A_GPU: LazyLock<Vec<Compiled>> = LazyLock::new(|| compile(&device(true), |_| true));

#[test]
fn every_shader_compiles_and_agrees_with_rust_on_layouts() {
    let programs = every_program(&compiler(None, false));
    let covered: BTreeSet<&str> =
        programs.iter().flat_map(|(shader, ..)| shader.stages).copied().collect();
    let stages = sastrugi_shaders::FILES
        .iter()
        .map(|(path, _)| *path)
        .filter(|path| !path.ends_with(".glsl"));
    assert_eq!(
        stages.filter(|path| !covered.contains(path)).collect::<Vec<_>>(),
        [""; 0],
        "stages left out"
    );

    let compiled = &*FOR_A_GPU;
    for layout in shared::layouts() {
        let expected: Vec<(String, u32)> =
            layout.fields.iter().map(|field| (field.name.into(), field.offset as u32)).collect();
        let reflected: Vec<_> =
            compiled.iter().filter_map(|program| program.struct_offsets(layout.name)).collect();
        assert!(!reflected.is_empty(), "no shader uses {}", layout.name);
        reflected.iter().for_each(|offsets| assert_eq!(*offsets, expected, "{}", layout.name));
        for stride in compiled.iter().filter_map(|program| program.struct_stride(layout.name)) {
            assert_eq!(stride as usize, layout.size, "the stride of {}", layout.name);
        }
    }
}

#[test]
fn only_what_raster_reaches_decides_its_code() {
    let compiler = compiler(None, false);
    let raster = |material: &Material| Recipe::of(material, &[]).analyse(&compiler).unwrap().raster;
    let other_surface = EVERY_HOOK
        .replace("s.emissive = params.glow + 5.4321;", "s.roughness = params.a; // note\n\n");
    assert_eq!(raster(&hooked(EVERY_HOOK)), raster(&hooked(&other_surface).with_param("a", 0.5)));
    assert_ne!(
        raster(&hooked(EVERY_HOOK)),
        raster(&hooked(&EVERY_HOOK.replace("PI 3.0", "PI 4.0")))
    );
}

#[test]
fn bindings_and_wrong_signatures_are_refused_at_their_line() {
    let compiler = compiler(None, false);
    let refusal =
        |source: &str| Recipe::of(&hooked(source), &[]).analyse(&compiler).unwrap_err().to_string();
    assert!(
        refusal("\n\nuniform sampler2D mine;")
            .contains(":3: error: a material cannot declare `uniform`")
    );
    assert!(
        refusal("\nvoid surface(Fragment f, Surface s) {}")
            .contains(":2: error: this hook must be declared as")
    );
}
