//! Cameras.

use glam::DAffine3;
use sastrugi_geometry::ModelCamera;
use serde::Deserialize;

use super::document::{Document, typed};
use super::nodes::Visit;
use crate::Read;
use crate::files::Files;
use crate::limits::{MAX_LIGHTS, at_most};

#[derive(Deserialize)]
struct Camera {
    perspective: Option<Perspective>,
    orthographic: Option<Orthographic>,
}

#[derive(Deserialize)]
struct Perspective {
    yfov: f32,
    znear: f32,
}

#[derive(Deserialize)]
struct Orthographic {
    ymag: f32,
    znear: f32,
}

/// A camera for each visit to a node that has one, with that visit. What makes no sense is left out
/// with a warning.
pub fn read(
    document: &Document,
    visits: &[Visit],
    files: &mut Files,
) -> Read<Vec<(ModelCamera, usize)>> {
    let mut placed = Vec::new();
    for (visit, (node, model_from_node)) in visits.iter().enumerate() {
        let Some(index) = document.tree.nodes[*node].camera else { continue };
        let camera = document.cameras.get(index).ok_or(format!("cameras[{index}] does not exist"));
        match camera.and_then(typed).and_then(|camera| place(camera, model_from_node)) {
            Ok(camera) => placed.push((camera, visit)),
            Err(cause) => files.warn(format!("the camera of nodes[{node}] is left out: {cause}")),
        }
        at_most(placed.len(), MAX_LIGHTS, "cameras")?;
    }
    Ok(placed)
}

fn place(camera: Camera, model_from_node: &DAffine3) -> Read<ModelCamera> {
    let (is_orthographic, height, near) = match (camera.perspective, camera.orthographic) {
        (Some(lens), _) => (false, lens.yfov.to_degrees(), lens.znear),
        (_, Some(lens)) => (true, 2.0 * lens.ymag.abs(), lens.znear),
        _ => return Err("it is neither perspective nor orthographic".into()),
    };
    crate::cameras::place(model_from_node, is_orthographic, height, near)
}
