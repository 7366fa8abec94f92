//! The Stanford dragon, as each renderer gets it.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::{Context, Result};
use glam::{DVec3, Vec3};
use sastrugi::{Model, Transform};
use sastrugi_geometry::Mesh;

pub struct Dragon {
    pub path: PathBuf,
    /// Makes the file 1 m long, centred, and standing on y = 0.
    pub placement: Transform,
    /// As Sastrugi imports it, with `placement` applied.
    pub mesh: Mesh,
    /// The same triangles with one vertex at each position: the peers' best case.
    pub welded: Mesh,
}

impl Dragon {
    pub fn load() -> Result<Self> {
        let path: PathBuf = std::env::var_os("SASTRUGI_DRAGON")
            .context(
                "SASTRUGI_DRAGON is not set; `tools/dev bench` downloads the model and sets it",
            )?
            .into();
        let mut model = sastrugi_import::import(&path)?.model;
        let (min, max) = (model.bounds.min, model.bounds.max);
        let scale = 1.0 / (max - min).max_element();
        let position = -min.midpoint(max).with_y(min.y) * scale;

        let mut mesh = model.meshes.pop().context("the dragon has no triangles")?;
        let origin = std::mem::take(&mut mesh.origin);
        for point in &mut mesh.positions {
            *point = ((origin + point.as_dvec3()) * scale + position).as_vec3();
        }
        let placement = Transform { scale: Vec3::splat(scale as f32), ..Transform::at(position) };
        Ok(Self { path, placement, welded: weld(&mesh), mesh })
    }

    /// The file as it is, which is what Sastrugi gets.
    pub fn model(&self) -> Result<PlacedModel> {
        Ok(PlacedModel { model: Model::load(&self.path)?, placement: self.placement })
    }

    /// With UVs that run from 0 to 1 over a metre of its side.
    pub fn model_with_uvs(&self) -> Result<PlacedModel> {
        let mut mesh =
            sastrugi::Mesh::new(self.mesh.positions.clone(), self.mesh.triangles.clone());
        mesh.normals.clone_from(&self.mesh.normals);
        mesh.uv_sets = vec![mesh.positions.iter().map(|p| p.truncate()).collect()];
        Ok(PlacedModel { model: Model::from_mesh(mesh)?, placement: Transform::at(DVec3::ZERO) })
    }
}

fn weld(mesh: &Mesh) -> Mesh {
    let (mut welded, mut by_position) = (Mesh::default(), HashMap::new());
    let mut new_indices = Vec::new();
    for (&position, &normal) in mesh.positions.iter().zip(&mesh.normals) {
        let index =
            *by_position.entry(position.to_array().map(f32::to_bits)).or_insert_with(|| {
                welded.positions.push(position);
                welded.normals.push(Vec3::ZERO);
                welded.positions.len() - 1
            });
        welded.normals[index] += normal;
        new_indices.push(index as u32);
    }
    welded.normals.iter_mut().for_each(|normal| *normal = normal.normalize_or(Vec3::Y));
    welded.triangles = mesh.triangles.iter().map(|t| t.map(|v| new_indices[v as usize])).collect();
    welded
}

/// A cooked dragon, and the transform that stands it at the origin.
pub struct PlacedModel {
    pub model: Model,
    pub placement: Transform,
}
