//! Gathers the structs and constants that Rust defines for the shaders.

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use sastrugi_geometry::cluster;
use sastrugi_gpu::Compiler;
use sastrugi_layout::Layout;

use crate::view::{
    debug, decals, fog, gbuffer, indirect, lights, output, overlay, post, taa, transparency,
};
use crate::world::{distance_field, materials, rays, sky, trails};
use crate::{core, raster, shadows, snow, world};

static GLSL: LazyLock<String> = LazyLock::new(|| {
    let constants = [
        cluster::glsl_constants(),
        core::layout::glsl_constants(),
        world::layout::glsl_constants(),
        materials::layout::glsl_constants(),
        sky::layout::glsl_constants(),
        trails::layout::glsl_constants(),
        distance_field::layout::glsl_constants(),
        rays::layout::glsl_constants(),
        raster::layout::glsl_constants(),
        shadows::layout::glsl_constants(),
        gbuffer::layout::glsl_constants(),
        decals::layout::glsl_constants(),
        lights::layout::glsl_constants(),
        indirect::layout::glsl_constants(),
        fog::layout::glsl_constants(),
        transparency::layout::glsl_constants(),
        post::layout::glsl_constants(),
    ];
    constants.into_iter().chain(layouts().iter().map(Layout::glsl)).collect()
});

/// Every shared struct, each after those that it contains.
pub fn layouts() -> Vec<Layout> {
    [
        cluster::layouts(),
        core::layout::layouts(),
        world::layout::layouts(),
        materials::layout::layouts(),
        sky::layout::layouts(),
        trails::layout::layouts(),
        distance_field::layout::layouts(),
        rays::layout::layouts(),
        raster::layout::layouts(),
        shadows::layout::layouts(),
        gbuffer::layout::layouts(),
        decals::layout::layouts(),
        lights::layout::layouts(),
        indirect::layout::layouts(),
        fog::layout::layouts(),
        transparency::layout::layouts(),
        taa::layout::layouts(),
        post::layout::layouts(),
        debug::layout::layouts(),
        output::layout::layouts(),
        overlay::layout::layouts(),
        snow::layout::layouts(),
    ]
    .concat()
}

/// A compiler for the engine's shaders, which include all this as `generated/shared.glsl`.
pub fn compiler(cache: Option<PathBuf>, debug_info: bool) -> Compiler {
    let source = |path: &str| match path {
        "generated/shared.glsl" => Some(Cow::from(GLSL.as_str())),
        _ => sastrugi_shaders::source(path),
    };
    Compiler::new(cache, debug_info, Arc::new(source))
}
