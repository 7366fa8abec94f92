//! Supersampled pictures of a field's source triangles, from the CPU ray caster.

use std::hash::{DefaultHasher, Hash, Hasher};

use anyhow::Result;
use glam::{DAffine3, Mat3, Vec3, uvec2};
use rayon::prelude::*;
use sastrugi_geometry::Mesh;
use sastrugi_tests::{Camera, Hit, Lens, Shape, Solid, World};

use crate::dragon::Dragon;
use crate::field::{self, Field, SIZE};
use crate::quality::{Shaded, resolve};

/// A pixel averages a square grid of this many rays on a side.
const RAYS_PER_SIDE: u32 = 4;
const RAYS: usize = RAYS_PER_SIDE.pow(2) as usize;

/// The reference for Sastrugi's normals, and the one for the welded mesh's. Both are cached.
pub fn references(dragon: &Dragon, field: Field) -> Result<[Shaded; 2]> {
    let mut key = DefaultHasher::new();
    [include_str!("reference.rs"), include_str!("quality.rs"), include_str!("field.rs")]
        .hash(&mut key);
    for mesh in [&dragon.mesh, &dragon.welded] {
        mesh.triangles.hash(&mut key);
        bytemuck::cast_slice::<_, u8>(&mesh.positions).hash(&mut key);
        bytemuck::cast_slice::<_, u8>(&mesh.normals).hash(&mut key);
    }
    let folder = dirs::cache_dir().unwrap_or_else(std::env::temp_dir).join("sastrugi/references");
    let paths = ["imported", "welded"]
        .map(|mesh| folder.join(format!("{}-{mesh}-{:016x}.png", field.name(), key.finish())));
    if let [Ok(imported), Ok(welded)] = paths.each_ref().map(image::open) {
        return Ok([imported, welded].map(|picture| Shaded(picture.into_luma_alpha8())));
    }

    eprintln!("casting rays for the references of {}, once", field.name());
    let pictures = cast(dragon, field);
    std::fs::create_dir_all(folder)?;
    for (picture, path) in pictures.iter().zip(paths) {
        picture.0.save(path)?;
    }
    Ok(pictures)
}

/// The two meshes have the same triangles, so one ray serves both.
fn cast(dragon: &Dragon, field: Field) -> [Shaded; 2] {
    let shape = Shape::new(dragon.mesh.clone());
    let place = |position: Vec3| Solid::new(&shape, DAffine3::from_translation(position.into()));
    let world = World::new(field.positions().map(place).collect());
    let (eye, target) = field.eye_and_target();
    let lens = Lens::Perspective(field::FOV_Y_DEGREES.into());
    let camera = Camera { lens, ..Camera::looking(eye, target) };

    let pixel = |index: u32| {
        let corner = uvec2(index % SIZE.x, index / SIZE.x).as_dvec2();
        let hits: [_; RAYS] = std::array::from_fn(|ray| {
            let cell = uvec2(ray as u32 % RAYS_PER_SIDE, ray as u32 / RAYS_PER_SIDE).as_dvec2();
            let point = corner + (cell + 0.5) / f64::from(RAYS_PER_SIDE);
            world.cast(&camera.ray(point, SIZE.into()), camera.near, &|_| true)
        });
        let shade = |mesh| resolve(&hits.map(|hit| hit.map(|hit| normal(mesh, &hit))));
        (shade(&dragon.mesh), shade(&dragon.welded))
    };
    let (imported, welded) = (0..SIZE.element_product()).into_par_iter().map(pixel).unzip();
    [imported, welded].map(Shaded::new)
}

/// Instances are only moved, so the mesh's normal is the world's.
fn normal(mesh: &Mesh, hit: &Hit) -> Vec3 {
    let [a, b, c] = mesh.triangles[hit.triangle].map(|vertex| mesh.normals[vertex as usize]);
    (Mat3::from_cols(a, b, c) * hit.weights).normalize_or_zero()
}
