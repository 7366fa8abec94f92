//! What cooking promises, checked on cuts that are selected on the CPU.

mod displace;
mod fidelity;
mod hierarchy;
mod layers;
mod options;
mod refusals;
mod scales;
mod shapes;

use glam::DAffine3;
use sastrugi_cook::{CookOptions, cook};
use sastrugi_geometry::{CookedMesh, CookedModel, Mesh, Model, ModelMaterial};
use sastrugi_tests::{Solid, World, corpus, meshes};

fn model(mesh: &Mesh) -> Model {
    let count = mesh.triangle_materials.iter().max().map_or(1, |&last| last as usize + 1);
    let material = ModelMaterial::default();
    Model { materials: vec![material; count], ..meshes::model(mesh.clone()) }
}

/// Goes through the file format, whose reader checks much on its own.
fn cooked_with(mesh: &Mesh, options: &CookOptions) -> CookedMesh {
    let bytes = cook(&model(mesh), options).unwrap().to_bytes();
    CookedModel::from_bytes(bytes).unwrap().meshes.remove(0)
}

fn cooked(mesh: &Mesh) -> CookedMesh {
    cooked_with(mesh, &CookOptions::default())
}

fn world(mesh: &Mesh) -> World {
    World::new(Solid::of_model(&model(mesh), &[DAffine3::IDENTITY]))
}

fn corpus_model(path: &str) -> Option<Model> {
    Some(sastrugi_import::import(corpus::path(path)?).unwrap().model)
}
