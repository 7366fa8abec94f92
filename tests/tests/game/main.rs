//! What a game asks of a scene with no frame drawn: rays, triangles, names and parents.

mod animation;
mod decals;
mod keys;
mod nodes;
mod outline;
mod parents;
mod rays;
mod saving;

use glam::{DVec3, Quat, Vec3};
use sastrugi::{Instance, InstanceId, Loader, Mesh, Model, Result, Scene, SceneFile, Transform};

fn point(random: &mut fastrand::Rng) -> DVec3 {
    DVec3::from([(); 3].map(|()| random.f64() * 2.0 - 1.0))
}

/// Turned, stretched and often mirrored.
fn pose(random: &mut fastrand::Rng, spread: f64) -> Transform {
    let signs = point(random).signum();
    Transform {
        position: point(random) * spread,
        rotation: Quat::from_scaled_axis(point(random).as_vec3() * 3.0),
        scale: (signs * (1.0 + point(random) * 0.5)).as_vec3(),
    }
}

fn at(x: f64, y: f64, z: f64) -> Transform {
    Transform::at(DVec3::new(x, y, z))
}

/// It faces +Z, and covers the origin.
fn triangle() -> Model {
    let corners = vec![Vec3::new(-1.0, -1.0, 0.0), Vec3::new(1.0, -1.0, 0.0), Vec3::Y];
    let (loader, mesh) = (Loader::new().with_cache_dir(None), Mesh::new(corners, vec![[0, 1, 2]]));
    loader.mesh(mesh, &[], &Default::default()).unwrap()
}

fn scene_of<const N: usize>() -> (Scene, [InstanceId; N]) {
    let mut scene = Scene::new();
    let model = scene.add_model(&triangle()).unwrap();
    let ids = [(); N].map(|()| scene.add_instance(Instance::new(model)).unwrap());
    (scene, ids)
}

/// A scene file that has the model `flag`.
fn load(text: &str) -> Result<SceneFile> {
    let folder = tempfile::tempdir().unwrap();
    triangle().save(folder.path().join("flag.sgeo")).unwrap();
    let text = format!("models.flag.path = 'flag.sgeo'\n{text}");
    Loader::new().scene_from_text(&text, folder.path().join("scene.toml"))
}

fn position(scene: &Scene, id: InstanceId) -> DVec3 {
    scene.instance(id).unwrap().transform.position
}

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(result: Result<T>, words: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(words), "{message}");
}
