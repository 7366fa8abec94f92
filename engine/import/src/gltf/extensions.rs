//! Which extensions are read, which make no difference, and which are named in a warning.

use std::collections::BTreeSet;

use sastrugi_geometry::{FACTORS, TEXTURE_SLOTS};
use serde_json::Value;

use crate::Read;
use crate::files::{self, Files};

/// The material table names more.
const READ: [&str; 15] = [
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_animation_pointer",
    "KHR_draco_mesh_compression",
    "KHR_lights_punctual",
    "KHR_materials_emissive_strength",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_variants",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_node_visibility",
    "KHR_texture_basisu",
    "KHR_texture_transform",
    "MSFT_texture_dds",
];

/// Extensions that start like this leave the picture as it is: they hold metadata, sound, physics
/// or alternatives to what is shown.
const INVISIBLE: [&str; 15] = [
    "EXT_instance_features",
    "EXT_mesh_features",
    "EXT_mesh_manifold",
    "EXT_structural_metadata",
    "KHR_audio",
    "KHR_collision_",
    "KHR_implicit_shapes",
    "KHR_node_hoverability",
    "KHR_node_selectability",
    "KHR_physics_",
    "KHR_xmp",
    "MSFT_audio_",
    "MSFT_lod",
    "MSFT_packing_",
    "OMI_",
];

/// Without extensions that start like this, the geometry is still right.
const COSMETIC: [&str; 13] = [
    "ADOBE_materials_",
    "CESIUM_",
    "EXT_lights_",
    "EXT_materials_",
    "EXT_texture_",
    "KHR_animation_",
    "KHR_blend",
    "KHR_interactivity",
    "KHR_lights_",
    "KHR_materials_",
    "KHR_technique",
    "KHR_texture_",
    "VRM",
];

/// `used` are those that some object has. Exporters list others too.
pub fn check(used: &BTreeSet<String>, required: &Value, files: &mut Files) -> Read<()> {
    let is_among = |starts: &[&str], name: &str| starts.iter().any(|start| name.starts_with(start));
    let of_table = FACTORS.iter().map(|it| it.gltf).chain(TEXTURE_SLOTS.iter().map(|it| it.gltf));
    let read: Vec<_> = of_table.flatten().map(|place| place.extension).chain(READ).collect();
    let is_missed = |name: &&str| !read.contains(name) && !is_among(&INVISIBLE, name);
    let required = required.as_array().into_iter().flatten().filter_map(Value::as_str);
    if let Some(name) = required.filter(is_missed).find(|name| !is_among(&COSMETIC, name)) {
        return Err(format!("the required extension {} is not supported", files::quoted(name)));
    }
    for name in used.iter().map(String::as_str).filter(is_missed) {
        files.warn(format!(
            "the extension {} is not supported; looks may differ",
            files::quoted(name)
        ));
    }
    Ok(())
}
