//! `[height_fog]` and `[[volumes]]`.

use super::colors::{self, Role};
use super::materials::MaterialReader;
use super::node::Node;
use super::{SceneFile, instances, properties, tracks};
use crate::animation::Owner;
use crate::{HeightFog, Result, Volume};

const VOLUME_KEYS: [&str; 13] = [
    "keys",
    "interpolation",
    "position",
    "rotation",
    "size",
    "extinction",
    "albedo",
    "emissive",
    "anisotropy",
    "texture",
    "material",
    "self_shadow",
    "multiple_scattering",
];

pub(super) fn read_height_fog(node: Node, file: &mut SceneFile) -> Result<()> {
    let table = node.table(&[
        "extinction",
        "height",
        "falloff",
        "albedo",
        "anisotropy",
        "keys",
        "interpolation",
    ])?;
    let mut fog = HeightFog::default();
    fog.extinction = table.read("extinction", Node::float)?.unwrap_or(fog.extinction);
    fog.height = table.read("height", Node::number)?.unwrap_or(fog.height);
    fog.falloff = table.read("falloff", Node::float)?.unwrap_or(fog.falloff);
    fog.albedo = table
        .read("albedo", |node| colors::rgb(node, Role::Reflectance, &mut file.warnings))?
        .unwrap_or(fog.albedo);
    fog.anisotropy = table.read("anisotropy", Node::float)?.unwrap_or(fog.anisotropy);
    file.scene.set_height_fog(Some(fog)).map_err(|error| table.place(error))?;
    properties::read(&table, Owner::HeightFog, file)
}

pub(super) fn read_volumes(
    node: Node,
    materials: &mut MaterialReader,
    file: &mut SceneFile,
) -> Result<()> {
    for node in node.items("written as [[volumes]]")? {
        let table = node.table(&VOLUME_KEYS)?;
        let mut volume = Volume::new(glam::DVec3::ZERO, glam::Vec3::ONE);
        if let Some(node) = table.get("texture") {
            let (texture, grid) = materials.volume_texture(node, &mut file.files)?;
            volume.texture = Some(texture);
            if let Some(grid) = grid {
                (volume.position, volume.rotation, volume.size) =
                    (grid.position, grid.rotation, grid.size);
            }
        }
        for &entry in &table.entries {
            match entry.key {
                "position" => volume.position = tracks::position(entry)?,
                "rotation" => volume.rotation = instances::rotation(entry)?.quat(),
                "size" => volume.size = instances::scale(entry)?.as_vec3(),
                "extinction" => volume.extinction = entry.float()?,
                "albedo" => {
                    volume.albedo = colors::rgb(entry, Role::Reflectance, &mut file.warnings)?
                }
                "emissive" => volume.emissive = entry.vec3()?,
                "anisotropy" => volume.anisotropy = entry.float()?,
                "material" => volume.material = Some(file.materials[materials.find(entry)?.key][0]),
                "self_shadow" => volume.self_shadow = entry.flag()?,
                "multiple_scattering" => volume.multiple_scattering = entry.float()?,
                _ => {}
            }
        }
        let id = file.scene.add_volume(volume).map_err(|error| table.place(error))?;
        file.volumes.push(id);
        properties::read(&table, Owner::Volume(id), file)?;
    }
    Ok(())
}
