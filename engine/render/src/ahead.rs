//! Compiles ahead of time all that a scene's frames may run, whatever instances, lights and volumes
//! come and go. A new pass that an edit can bring into a frame belongs in [`possible_programs`].

use sastrugi_graph::LazyProgram;
use sastrugi_scene::Scene;

use crate::Result;
use crate::core::context::Context;
use crate::core::frame_view::FrameView;
use crate::core::input::FrameInput;
use crate::core::programs::{Shader, Variant};
use crate::raster::shaders as raster;
use crate::shadows::{reader, shaders as shadows};
use crate::snow::shaders as snow;
use crate::view::fog::shaders as fog;
use crate::view::gbuffer::shaders as gbuffer;
use crate::view::indirect::{self, shaders as gathering};
use crate::view::{self, decals, lighting, lights, output, overlay, post, taa, transparency};
use crate::world::materials::Recipe;
use crate::world::{self, World, distance_field, rays, sky, tables};

/// What culls and bins for any target.
const CULLING: &[Shader] = &[
    raster::CULL_CELLS,
    raster::CULL_INSTANCES,
    raster::CULL_NODES,
    raster::CULL_CLUSTERS,
    raster::CULL_ROOTS,
    raster::BIN_SCATTER,
    raster::HZB_FINE,
    raster::CLEAR,
    raster::RASTER_IMPOSTORS,
];
const OF_CAMERA: &[Shader] = &[
    raster::COUNT_SLICES,
    raster::ALLOCATE_SLICES,
    raster::SCATTER_TO_SLICES,
    raster::HZB_COARSE,
    gbuffer::COUNT_PIXELS,
    gbuffer::LIST_PIXELS,
    lights::CLUSTER,
];
const OF_WORLD: &[Shader] =
    &[tables::UPDATE_INSTANCES, sky::ATMOSPHERE, sky::HARMONICS, sky::REFLECTIONS];
const OF_SHADOWS: &[Shader] = &[
    shadows::CASTERS,
    shadows::WINDOWS,
    shadows::INVALIDATE,
    shadows::KEEP,
    shadows::ALLOCATE,
    shadows::BLOCKS,
];
const OF_FOG: &[Shader] = &[fog::SHADOW_MARCH, fog::SURFACES, fog::INTEGRATE];

const OF_LAYERS: &[Shader] = &[
    raster::ALLOCATE_LAYERS,
    raster::ORDER_LAYERS,
    gbuffer::SORT_LAYERS,
    transparency::shaders::BLUR,
    transparency::shaders::COMMIT,
    overlay::MARK_WITH_LAYERS,
];

/// Those that run no material. `of_world` is the variant of the passes that serve all views, and
/// `has_queries` whether the hardware traces their rays.
fn possible_programs(
    scene: &Scene,
    (of_world, has_queries): (Variant, bool),
    view: &FrameView,
) -> Vec<(Shader, Variant)> {
    let (own, paged) = (view.variant, of_world.paged());
    let (has_shadows, has_fog) = (view.draws_shadows(), view.settings.fog.enabled);
    let has_snow = scene.snow().is_some();
    let has_layers = view.has_layers();
    let fogs = [false, has_fog];
    let of_layers = |fog, lobes| {
        let [light, composite] = transparency::layer_shaders(fog, lobes);
        [indirect::reader(view, reader(view, light)), composite]
    };
    let lit_layers = fogs.map(|fog| [false, true].map(|lobes| of_layers(fog, lobes)));
    let cut_outs = fogs.map(|fog| transparency::shaders::CUT_OUT.with_if(fog, "WITH_FOG"));
    let tracers = [gathering::TRACE, gathering::TRACE_SHADOWS, rays::PLACE]
        .map(|it| it.with_if(has_queries, "RAY_QUERIES"));
    let gathers = view.gathers_light();
    let groups: [(bool, &[Shader], Variant); _] = [
        (true, &[world::REBIND, gbuffer::ALLOCATE], Variant::PLAIN),
        (true, OF_WORLD, of_world),
        (true, CULLING, own),
        (true, OF_CAMERA, own),
        (true, output::SHADERS, own),
        (true, output::PICKS, own.without_world()),
        (true, decals::SHADERS, own.without_world()),
        (true, overlay::SHADERS, own.without_world()),
        (true, &[overlay::TRIANGLES], of_world.without_world()),
        (true, &Vec::from_iter(lighting::possible_shaders(scene, view)), own),
        (!post::only_tone_maps(view), post::SHADERS, own),
        (view.has_taa(), &[taa::ACCUMULATE, taa::REPROJECT], own),
        (gathers, gathering::PLAIN, Variant::PLAIN),
        (gathers, &tracers, Variant::PLAIN),
        (gathers, &[gathering::CAST.with_if(has_layers, "WITH_LAYERS")], own.without_world()),
        (has_layers, OF_LAYERS, own.without_world()),
        (has_layers, output::PICKS_WITH_LAYERS, own.without_world()),
        (has_layers, lit_layers.as_flattened().as_flattened(), own),
        (has_layers && view.has_taa(), &[taa::REPROJECT_WITH_LAYERS], own),
        (has_layers && has_shadows, &[shadows::MARK_LAYERS], own),
        (view.has_coverage(), &[cut_outs[0], cut_outs[1], post::DISPLAY_WITH_COVERAGE], own),
        (view.filters_light(), &[shadows::CLEAR_FILTERS], of_world),
        (has_shadows, OF_SHADOWS, of_world),
        (has_shadows, &[shadows::MARK_SURFACES], own),
        (has_shadows && has_fog, &[shadows::MARK_AIR], own),
        (has_shadows || has_snow, CULLING, paged),
        (has_shadows || has_snow, &[raster::PAGE_MASK], paged),
        (has_fog, OF_FOG, own),
        (has_fog, &[reader(view, fog::LIGHT.with_if(view.has_gi(), "WITH_RAYS"))], own),
        (has_fog, distance_field::SHADERS, of_world),
        (has_snow, &[snow::LOAD, snow::SHAPE], of_world),
        (has_snow, &[snow::PRESS], paged),
    ];
    let wanted = groups.into_iter().filter(|(is_wanted, ..)| *is_wanted);
    wanted.flat_map(|(_, shaders, variant)| shaders.iter().map(move |&it| (it, variant))).collect()
}

/// Compiles all but the surfaces' materials, and returns whether that has ended. It waits if the
/// views' frame waits for shaders.
pub fn compile(
    cx: &Context,
    world: &mut World,
    scene: &Scene,
    views: &[FrameView],
) -> Result<bool> {
    let may_be_transparent = scene.materials().any(|(_, it)| Recipe::may_be_transparent(it));
    let gathers = views.iter().any(FrameView::gathers_light);
    let shared =
        (cx.variant, gathers && rays::uses_queries(cx, views[0].frame.settings.gi.tracer)?);
    let programs = views.iter().flat_map(|view| {
        let mut transparent = view.clone();
        transparent.has_transparency = may_be_transparent;
        [view, &transparent].map(|view| possible_programs(scene, shared, view)).concat()
    });
    let all = Vec::from_iter(programs.map(|(shader, variant)| cx.programs.fixed(shader, variant)));
    all.iter().for_each(|program| program.start());
    let mut needs = view::media_needs(cx, views);
    needs.shade.push((fog::SHADOW_DENSITY, cx.variant));
    let has_media = views.iter().all(|view| !view.settings.fog.enabled)
        || world.media(cx.device)?.prepare(cx.programs, scene, &needs);
    for program in all.iter().filter(|_| needs.wait) {
        cx.programs.workers.help_with(&program.task).clone()?;
    }
    Ok(has_media && all.iter().all(|program| program.is_done()))
}

/// Moves on the loading and compiling of a scene that is not being drawn, and returns whether that
/// has ended. `input` is that of its first frame, and does not wait.
pub fn prepare(
    cx: &mut Context,
    world: &mut World,
    scene: &Scene,
    input: &FrameInput,
) -> Result<bool> {
    // These go first, so that the workers read textures before they turn to shaders.
    let has_assets = world.prepare_assets(cx, scene, &input.settings.streaming)?;
    let mut meshes = scene.models().flat_map(|(_, model)| model.cooked.meshes.first());
    let has_wind = meshes.any(|mesh| mesh.wind.is_some());
    let has_skins = scene.models().any(|(_, model)| model.cooked.deforms());
    let streams_textures = world.tables.materials.will_stream(scene, &input.settings.streaming);
    cx.variant = Variant {
        has_wind,
        has_skins,
        streams_textures,
        ..world.variant(cx.device, cx.tuning, scene)
    };
    let views = view::of_frame(cx, scene, input);
    let needs = view::surface_needs(cx, &views, scene.snow().is_some())?;
    let has_materials = world.tables.materials.prepare(cx.programs, scene, &needs);
    Ok(compile(cx, world, scene, &views)? && has_materials && has_assets)
}
