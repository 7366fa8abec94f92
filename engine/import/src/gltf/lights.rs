//! `KHR_lights_punctual`.

use glam::{DAffine3, DVec3, Vec3};
use sastrugi_geometry::{ModelLight, ModelLightKind};
use serde::Deserialize;

use super::document::{Document, cosmetic};
use super::item;
use super::nodes::Visit;
use crate::Read;
use crate::files::{self, Files};
use crate::limits::{MAX_LIGHTS, at_most};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Lights {
    lights: Vec<Light>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Light {
    r#type: String,
    color: Option<[f32; 3]>,
    intensity: Option<f32>,
    range: Option<f32>,
    spot: Spot,
}

/// In radians.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spot {
    inner_cone_angle: f32,
    outer_cone_angle: Option<f32>,
}

/// A light for each visit to a node that has one, with that visit. What makes no sense is left
/// out with a warning.
pub fn read(
    document: &Document,
    visits: &[Visit],
    shown: &[bool],
    files: &mut Files,
) -> Read<Vec<(ModelLight, usize)>> {
    let all = document.root.extensions.as_ref().map(|extensions| &extensions.others);
    let Lights { lights } = cosmetic(all, "KHR_lights_punctual", files).unwrap_or_default();
    let mut placed = Vec::new();
    for (visit, (node, model_from_node)) in visits.iter().enumerate().filter(|it| shown[it.0]) {
        let Some(used) = &document.tree.nodes[*node].extensions.light else { continue };
        match item(&lights, used.light, "lights").and_then(|light| place(light, model_from_node)) {
            Ok(light) => placed.push((light, visit)),
            Err(cause) => files.warn(format!("the light of nodes[{node}] is left out: {cause}")),
        }
        at_most(placed.len(), MAX_LIGHTS, "lights")?;
    }
    Ok(placed)
}

fn place(light: &Light, model_from_node: &DAffine3) -> Read<ModelLight> {
    let kind = match light.r#type.as_str() {
        "point" => ModelLightKind::Point,
        "directional" => ModelLightKind::Directional,
        "spot" => {
            // Exporters round a right angle up, and write equal angles in either order.
            let outer_cone = light.spot.outer_cone_angle.map_or(45.0, f32::to_degrees).min(90.0);
            let inner_cone = light.spot.inner_cone_angle.to_degrees().min(outer_cone);
            ModelLightKind::Spot { inner_cone, outer_cone }
        }
        other => return Err(format!("its type {} is unknown", files::quoted(other))),
    };
    let light = ModelLight {
        kind,
        position: model_from_node.translation,
        direction: (-model_from_node.z_axis).normalize_or(DVec3::NEG_Z).as_vec3(),
        color: light.color.map_or(Vec3::ONE, Vec3::from),
        intensity: light.intensity.unwrap_or(1.0),
        // Some exporters write 0 for no limit.
        range: light.range.filter(|&range| range != 0.0 && range != f32::INFINITY),
    };
    light.is_sound().then_some(light).ok_or_else(|| "one of its numbers is out of range".into())
}
