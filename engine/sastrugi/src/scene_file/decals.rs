//! `[[decals]]`.

use glam::{DVec3, Vec3};

use super::materials::MaterialReader;
use super::node::Node;
use super::{SceneFile, instances, tracks};
use crate::{Decal, Result};

const KEYS: &[&str] = &[
    "material",
    "parent",
    "position",
    "rotation",
    "normal",
    "size",
    "opacity",
    "color_weight",
    "normal_weight",
    "roughness_weight",
    "emissive_weight",
    "max_angle",
    "mask",
    "order",
];

pub(super) fn read(node: Node, materials: &MaterialReader, file: &mut SceneFile) -> Result<()> {
    for node in node.items("written as [[decals]]")? {
        let table = node.table(KEYS)?;
        if let Some(normal) = table.get("rotation").and(table.get("normal")) {
            return Err(normal.invalid("a decal has a `rotation` or a `normal`, not both"));
        }
        let material = file.materials[materials.find(table.require("material")?)?.key][0];
        let mut decal = Decal::new(material, DVec3::ZERO, Vec3::ONE);
        for &entry in &table.entries {
            match entry.key {
                "position" => decal.position = tracks::position(entry)?,
                "rotation" => decal.rotation = instances::rotation(entry)?.quat(),
                "normal" => {
                    let normal = entry.vec3()?.try_normalize();
                    decal = decal
                        .facing(normal.ok_or_else(|| entry.must_be("a vector with a length"))?);
                }
                "size" => decal.size = instances::scale(entry)?.as_vec3(),
                "opacity" => decal.opacity = entry.float()?,
                "color_weight" => decal.color_weight = entry.float()?,
                "normal_weight" => decal.normal_weight = entry.float()?,
                "roughness_weight" => decal.roughness_weight = entry.float()?,
                "emissive_weight" => decal.emissive_weight = entry.float()?,
                "max_angle" => decal.max_angle = entry.float()?,
                "mask" => decal.mask = instances::mask(entry)?,
                "order" => decal.order = entry.whole(i32::MIN.into(), i32::MAX.into())? as i32,
                _ => {}
            }
        }
        let id = file.scene.add_decal(decal).map_err(|error| table.place(error))?;
        if let Some(node) = table.get("parent")
            && let Some(parent) = instances::parent(node, file)?
        {
            file.scene.tables.move_decal_into(id, parent).map_err(|error| node.place(error))?;
        }
        file.decals.push(id);
    }
    Ok(())
}
