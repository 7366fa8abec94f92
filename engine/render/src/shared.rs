//! Gathers the structs and constants that Rust defines for the shaders.

use std::sync::LazyLock;

use sastrugi_geometry::cluster;
use sastrugi_layout::Layout;

use crate::{distance_field, fog, lighting, materials, post, scene, shadows, snow, visibility};

/// The path under which shaders include [`GLSL`].
pub const PATH: &str = "generated/shared.glsl";

pub static GLSL: LazyLock<String> = LazyLock::new(|| {
    let constants = [
        cluster::glsl_constants(),
        scene::layout::glsl_constants(),
        visibility::layout::glsl_constants(),
        materials::layout::glsl_constants(),
        shadows::layout::glsl_constants(),
        lighting::layout::glsl_constants(),
        post::layout::glsl_constants(),
        distance_field::layout::glsl_constants(),
        fog::layout::glsl_constants(),
        snow::layout::glsl_constants(),
    ];
    constants.into_iter().chain(layouts().iter().map(Layout::glsl)).collect()
});

/// Every shared struct, each after those that it contains.
pub fn layouts() -> Vec<Layout> {
    [
        cluster::layouts(),
        scene::layout::layouts(),
        visibility::layout::layouts(),
        materials::layout::layouts(),
        shadows::layout::layouts(),
        lighting::layout::layouts(),
        post::layout::layouts(),
        distance_field::layout::layouts(),
        fog::layout::layouts(),
        snow::layout::layouts(),
    ]
    .concat()
}
