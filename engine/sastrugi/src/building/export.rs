//! A zone as instanced glTF.

use std::collections::HashMap;
use std::path::PathBuf;

use serde_json::json;

use super::Zone;
use crate::glb::Glb;
use crate::{Loader, Result};

/// A binary glTF file, and what making it involved.
pub struct Exported {
    /// The file.
    pub bytes: Vec<u8>,
    /// The models' files.
    pub files: Vec<PathBuf>,
    /// What was repaired or left out.
    pub warnings: Vec<String>,
}

/// A node for each prop, named after its piece. Each model's meshes are stored once.
pub fn zone_to_glb(loader: &Loader, zone: &Zone) -> Result<Exported> {
    let loader = loader.for_zone(zone);
    let (mut glb, mut files, mut warnings) = (Glb::default(), Vec::new(), Vec::new());
    let (mut models, mut props, mut without_model) = (HashMap::new(), Vec::new(), Vec::new());
    for prop in zone.props() {
        let piece = &zone.pieces()[prop.piece];
        let transform = zone.transform(&prop);
        let mut node = json!({
            "name": piece.name,
            "translation": (transform.position - zone.origin()).to_array(),
            "rotation": transform.rotation.to_array(),
            "scale": transform.scale.to_array(),
        });
        if let Some(path) = &piece.model {
            if !models.contains_key(path) {
                let imported = loader.import_still(path).map_err(|e| e.at(&piece.place))?;
                models.insert(path, glb.add_model(&imported.model));
                files.extend(imported.files);
                warnings.extend(imported.warnings);
            }
            glb.attach(&mut node, &models[path]);
        } else if !without_model.contains(&piece.name) {
            without_model.push(piece.name.clone());
        }
        props.push(glb.add("nodes", node));
    }
    if !without_model.is_empty() {
        warnings
            .push(format!("these pieces name no model, and are empty nodes: {without_model:?}"));
    }

    // Far from the world's origin, only the root's position is large.
    let mut root = json!({ "name": "zone", "translation": zone.origin().to_array() });
    if !props.is_empty() {
        root["children"] = props.into();
    }
    let root = glb.add("nodes", root);
    Ok(Exported { bytes: glb.finish(root)?, files, warnings })
}
