//! The pieces that the sample's grammars and tile set name, made in metres for cells of 3 m.

mod brick;
mod garden;
mod lawn;
mod masonry;
mod part;
mod roof;
mod stone;

use std::collections::HashMap;

use rayon::prelude::*;
use sastrugi::building::{Zone, ZoneInstances};
use sastrugi::glam::{Affine3A, Vec3, Vec4, vec2, vec3};
use sastrugi::{CookOptions, Instance, Loader, Material, ModelId, Result, Scene, Shader};

use self::masonry::{ASHLAR, BRICKWORK, COBBLES, Masonry};
use self::part::{Finish, Part};
use crate::content::shapes;

/// Half of a cell.
const HALF: f32 = 1.5;
/// How far a hit is felt, in metres, and for how long.
pub const WOBBLE_RADIUS: f32 = 4.5;
pub const WOBBLE_SECONDS: f32 = 1.3;
/// Half the side of the island that the zone stands on.
const SHORE: f32 = 28.5;

type Make = fn() -> Part;

/// The models that are no pieces.
const EXTRAS: &[(&str, Make)] = &[("highlight", highlight), ("island", island), ("sea", sea)];

fn makers() -> impl Iterator<Item = &'static (&'static str, Make)> {
    [brick::PIECES, stone::PIECES, roof::PIECES, lawn::PIECES, garden::PIECES].into_iter().flatten()
}

/// Adds a model for every piece that is wanted, and returns them by name.
pub fn pieces(
    loader: &Loader,
    scene: &mut Scene,
    is_wanted: impl Fn(&str) -> bool,
) -> Result<HashMap<&'static str, ModelId>> {
    add_models(makers().filter(|(name, _)| is_wanted(name)).collect(), loader, scene)
}

fn add_models(
    makers: Vec<&(&'static str, Make)>,
    loader: &Loader,
    scene: &mut Scene,
) -> Result<HashMap<&'static str, ModelId>> {
    let materials = materials()?;
    let cook = |&(name, make): &(&'static str, Make)| {
        let mut options = CookOptions::default();
        options.preserve_area = garden::PIECES.iter().any(|piece| piece.0 == name);
        if ["brick_", "stone_"].iter().any(|wall| name.starts_with(wall)) {
            // Walls meet at any distance, and are slow to displace.
            (options.lock_borders, options.grid_step) = (true, Some(1.0 / 16_384.0));
            let wall = || {
                let (mut mesh, finishes) = make().into_mesh(name);
                mesh.triangle_materials
                    .iter_mut()
                    .for_each(|it| *it = finishes[*it as usize] as u32);
                Ok(mesh)
            };
            return Ok((name, loader.generated_mesh(name, &materials, &options, wall)?));
        }
        let (mesh, finishes) = make().into_mesh(name);
        let own: Vec<_> = finishes.iter().map(|&f| materials[f as usize].clone()).collect();
        Ok((name, loader.mesh(mesh, &own, &options)?))
    };
    let models = makers.into_par_iter().map(cook).collect::<Result<Vec<_>>>()?;
    models.iter().map(|(name, model)| Ok((*name, scene.add_model(model)?))).collect()
}

pub struct Kit {
    models: HashMap<&'static str, ModelId>,
    /// Frames the +Z face of a unit cube.
    pub highlight: ModelId,
}

impl Kit {
    /// Adds the models, and the island that the town stands on.
    pub fn generate(loader: &Loader, scene: &mut Scene) -> Result<Self> {
        let mut models = pieces(loader, scene, |_| true)?;
        models.extend(add_models(EXTRAS.iter().collect(), loader, scene)?);
        for name in ["island", "sea"] {
            scene.add_instance(still(models[name]))?;
        }
        Ok(Self { highlight: models["highlight"], models })
    }

    pub fn show(&self, zone: &Zone, scene: &mut Scene) -> Result<ZoneInstances> {
        let template = |name: &str| self.models.get(name).copied().map(still);
        ZoneInstances::new(zone, scene, |piece, _| Ok(template(&piece.name)))
    }

    /// Has every piece's name, and takes no time to cook.
    #[cfg(test)]
    pub fn of_triangles(scene: &mut Scene) -> Self {
        let mesh = sastrugi::Mesh::new(Vec3::AXES.into(), vec![[0, 1, 2]]);
        let model = Loader::new().with_cache_dir(None).mesh(mesh, &[], &CookOptions::default());
        let model = scene.add_model(&model.unwrap()).unwrap();
        Self { models: makers().map(|piece| (piece.0, model)).collect(), highlight: model }
    }
}

fn still(model: ModelId) -> Instance {
    let mut instance = Instance::new(model);
    instance.evaluate_offset = false;
    instance
}

/// In the order of [`Finish`]. Vertex colours do the rest.
fn materials() -> Result<[Material; 10]> {
    let shader = Shader::new("wobble.glsl", include_str!("../wobble.glsl"));
    let plain = |name: &str, roughness: f32| {
        let mut material = Material::new(name)
            .with_shader(shader.clone())
            .with_param("radius", WOBBLE_RADIUS)
            .with_param("duration", WOBBLE_SECONDS);
        (material.base_color, material.roughness, material.max_offset) =
            (Vec4::ONE, roughness, 0.4);
        material
    };
    let masonry = |name: &str, masonry: &Masonry| -> Result<Material> {
        let mut material = plain(name, 0.9);
        material.base_color_texture = Some(masonry.texture(name)?.into());
        Ok(material)
    };
    let (mut leaves, mut glow) = (plain("leaves", 0.7), plain("glow", 0.5));
    (leaves.two_sided, leaves.translucency) = (true, 0.35);
    glow.emissive = vec3(2.4, 0.85, 0.1);
    let mut glass = plain("glass", 0.04);
    glass.transmission = 1.0;
    Ok([
        plain("matte", 0.8),
        plain("gloss", 0.08),
        plain("slate", 0.5),
        leaves,
        glow,
        masonry("brickwork", &BRICKWORK)?,
        masonry("ashlar", &ASHLAR)?,
        masonry("cobbles", &COBBLES)?,
        glass,
        plain("room", 0.9),
    ])
}

/// A frame that stands out far enough to show above lawns and roofs.
fn highlight() -> Part {
    let mut side = Part::default();
    side.bar(Finish::Glow, Vec3::ONE, vec3(-0.5, 0.46, 0.5), vec3(0.5, 0.5, 0.58));
    side.bar(Finish::Glow, Vec3::ONE, vec3(0.488, 0.488, 0.5), vec3(0.5, 0.5, 1.5));
    side.bar(Finish::Glow, Vec3::ONE, vec3(-0.5, 0.488, 1.488), vec3(0.5, 0.5, 1.5));
    Part::default().with_turns(&side, Vec3::Z)
}

/// A paved square within quay walls.
fn island() -> Part {
    let mut top =
        shapes::sheet("top", [1, 1], |uv| vec3(uv.x - 0.5, 0.0, uv.y - 0.5) * 2.0 * SHORE);
    top.uv_sets[0].iter_mut().for_each(|uv| *uv *= SHORE / HALF);
    let mut wall =
        shapes::sheet("quay", [1, 1], |uv| vec3((uv.x * 2.0 - 1.0) * SHORE, -3.0 * uv.y, SHORE));
    wall.uv_sets[0].iter_mut().for_each(|uv| *uv *= vec2(SHORE / HALF, 1.0));

    let mut quay = Part::default();
    quay.add(wall, Finish::Ashlar, Vec3::splat(0.55), Affine3A::IDENTITY);
    for stone in 0..38 {
        let x = stone as f32 * HALF - SHORE;
        quay.block(
            stone::TRIM * 0.7,
            vec3(x, -0.2, SHORE - 0.5),
            vec3(x + HALF, 0.15, SHORE + 0.15),
        );
    }
    let mut part = Part::default().with_turns(&quay, Vec3::Y);
    part.add(top, Finish::Cobbles, Vec3::ONE, Affine3A::IDENTITY);
    part
}

fn sea() -> Part {
    let mut part = Part::default();
    let sheet = shapes::sheet("sea", [8, 8], |uv| vec3(uv.x - 0.5, 0.0, uv.y - 0.5) * 4000.0);
    part.add(sheet, Finish::Gloss, lawn::WATER, Affine3A::from_translation(Vec3::Y * -1.6));
    part
}
