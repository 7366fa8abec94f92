//! An arcade of old brick, a stone tower and a paved court in raking light. Each piece starts as a
//! few flat triangles, and a heightmap gives it every brick.

mod bond;
mod pieces;
mod trim;

use std::f32::consts::TAU;

use rayon::prelude::*;
use sastrugi::glam::{Quat, Vec3, Vec4, dvec3, vec3};
use sastrugi::{
    CookOptions, Displacement, Instance, InstanceId, Loader, Material, Mesh, Model, ModelId,
    Result, Scene, SceneFile, Transform,
};
use sastrugi_viewer::{Behavior, Content, egui};

use self::bond::{BRICK, Bond, RUBBLE, SETTS};
use self::pieces::{BAY, DRUM_HEIGHT, PIER_HEIGHT, PIER_SIDE, TILE, WALL_HEIGHT, WALL_THICKNESS};
use crate::content::ground::Ground;
use crate::content::noise::{self, Fractal};

const BAYS: u32 = 5;
const STOREYS: u32 = 3;
const TOWER: Vec3 = vec3(-(BAYS as f32) * BAY - 1.5, 0.0, 0.0);
/// In degrees: above the horizon, and from +Z towards -X.
const SUN: [f32; 2] = [21.0, 62.0];

pub fn build(loader: &Loader) -> Result<Content> {
    let mut file = SceneFile::default();
    let scene = &mut file.scene;
    let mut court = Court { pieces: Vec::new(), is_displaced: true, sun: SUN };

    let along = |x: f32| at(Vec3::NEG_X * x * BAY);
    let bays: Vec<_> = (0..BAYS).map(|bay| along(bay as f32 + 0.5)).collect();
    let piers: Vec<_> = (0..BAYS).map(|pier| along(pier as f32)).collect();
    let drums = (0..STOREYS).map(|storey| Transform {
        rotation: Quat::from_rotation_y(storey as f32 * 3.0 / 40.0 * TAU),
        ..at(TOWER + Vec3::Y * DRUM_HEIGHT * storey as f32)
    });
    let tiles = (0..84).map(|n| at(vec3((n % 12 - 9) as f32, 0.0, (n / 12 - 2) as f32) * TILE));
    let bonds = [
        (&BRICK, 0.002, vec![(pieces::bay(), bays.clone()), (pieces::pier(), piers.clone())]),
        (&RUBBLE, 0.006, vec![(pieces::drum(), drums.collect())]),
        (&SETTS, 0.002, vec![(pieces::tile(), tiles.collect())]),
    ];
    for (bond, max_error, pieces) in bonds {
        let (meshes, places): (Vec<_>, Vec<_>) = pieces.into_iter().unzip();
        for (forms, places) in cook(loader, bond, max_error, meshes)?.iter().zip(places) {
            let forms = [scene.add_model(&forms[0])?, scene.add_model(&forms[1])?];
            for place in places {
                let instance = Instance::new(forms[1]).with_transform(place);
                court.pieces.push((scene.add_instance(instance)?, forms));
            }
        }
    }
    add_trim(loader, scene, &bays, &piers)?;

    place_sun(scene, SUN)?;
    let target = dvec3(-2.6, 1.85, 0.0);
    scene.look_at(dvec3(2.1, 1.25, 2.75), target)?;
    file.camera_target = Some(target);
    Ok(Content::from(file).with_behavior(court))
}

fn at(position: Vec3) -> Transform {
    Transform::at(position.as_dvec3())
}

/// Each mesh as it is, and displaced.
fn cook(
    loader: &Loader,
    bond: &Bond,
    max_error: f32,
    meshes: Vec<Mesh>,
) -> Result<Vec<[Model; 2]>> {
    let (material, rule) = bond.generate()?;
    let (materials, rules) = ([material], Displacement::new(max_error).with_rule(bond.name, rule));
    let mut options = CookOptions::default();
    (options.lock_borders, options.grid_step) = (true, Some(1.0 / 16_384.0));
    let stains = Fractal::new(8, 0.7, 3);
    // Damp rises from the ground, and rain streaks the rest.
    let stain = |at: &Vec3| {
        let streaks = stains.at(*at * vec3(2.0, 0.5, 2.0));
        let damp = (1.0 - at.y / 0.7 + 0.5 * streaks).clamp(0.0, 1.0);
        (Vec3::ONE.lerp(vec3(0.45, 0.58, 0.42), damp) * (0.82 + 0.18 * streaks)).extend(1.0)
    };
    let cook = |mut coarse: Mesh| {
        coarse.name = bond.name.into();
        coarse.uv_sets[0].iter_mut().for_each(|uv| *uv /= bond.side);
        let mut displaced = rules.apply(&coarse, &materials)?;
        if bond.name == BRICK.name {
            displaced.colors = displaced.positions.iter().map(stain).collect();
        }
        let displaced = loader.mesh(displaced, &materials, &options)?;
        Ok([loader.mesh(coarse, &materials, &options)?, displaced])
    };
    meshes.into_par_iter().map(cook).collect()
}

fn add_trim(
    loader: &Loader,
    scene: &mut Scene,
    bays: &[Transform],
    piers: &[Transform],
) -> Result<()> {
    let mut add = |mesh: Mesh, material: &Material, places: &[Transform], shift: Vec3| {
        let mut options = CookOptions::default();
        options.preserve_area = material.two_sided;
        let model =
            scene.add_model(&loader.mesh(mesh, std::slice::from_ref(material), &options)?)?;
        places.iter().try_for_each(|&place| {
            let place = Transform { position: place.position + shift.as_dvec3(), ..place };
            scene.add_instance(Instance::new(model).with_transform(place)).map(drop)
        })
    };
    let (mut stone, mut leaves) = (Material::new("stone"), Material::new("ivy"));
    (stone.base_color, stone.roughness) = (Vec4::ONE, 0.8);
    (leaves.base_color, leaves.roughness) = (Vec4::ONE, 0.45);
    (leaves.two_sided, leaves.translucency) = (true, 0.3);

    let copings = bays.iter().flat_map(|bay| {
        [-0.75, 0.0, 0.75].map(|x| Transform::at(bay.position + dvec3(x, 0.0, 0.0)))
    });
    let coping = trim::slab(vec3(0.745, 0.11, WALL_THICKNESS + 0.16));
    add(coping, &stone, &copings.collect::<Vec<_>>(), Vec3::Y * (WALL_HEIGHT + 0.045))?;
    let cap = trim::slab(vec3(PIER_SIDE + 0.2, 0.13, PIER_SIDE + 0.2));
    add(cap, &stone, piers, Vec3::Y * (PIER_HEIGHT + 0.055))?;
    add(trim::finial(), &stone, piers, Vec3::Y * (PIER_HEIGHT + 0.11))?;
    add(trim::roof(), &stone, &[at(TOWER)], Vec3::Y * DRUM_HEIGHT * STOREYS as f32)?;
    add(trim::ivy(1), &leaves, &[piers[1], piers[4]], Vec3::ZERO)?;

    let soil = crate::content::soil(&noise::volume()?);
    add(Ground::new(30.0).mesh(128, &[]), &soil, &[at(Vec3::ZERO)], Vec3::Y * -0.03)
}

fn place_sun(scene: &mut Scene, angles: [f32; 2]) -> Result<()> {
    let [height, bearing] = angles.map(f32::to_radians);
    let mut sun = scene.sun();
    sun.direction = Quat::from_rotation_y(-bearing) * Quat::from_rotation_x(-height) * Vec3::NEG_Z;
    (sun.color, sun.intensity) = (vec3(1.0, 0.82, 0.6), 7.0);
    scene.set_sun(sun)
}

struct Court {
    /// With their coarse and their displaced model.
    pieces: Vec<(InstanceId, [ModelId; 2])>,
    is_displaced: bool,
    sun: [f32; 2],
}

impl Behavior for Court {
    fn panel(&mut self, ui: &mut egui::Ui, scene: &mut Scene, _time: f64) -> Result<()> {
        if ui.checkbox(&mut self.is_displaced, "displaced").changed() {
            for &(id, forms) in &self.pieces {
                scene.edit_instance(id, |piece| {
                    piece.model = forms[usize::from(self.is_displaced)]
                })?;
            }
        }
        let height = ui.add(egui::Slider::new(&mut self.sun[0], 2.0..=90.0).text("sun height"));
        let bearing = ui.add(egui::Slider::new(&mut self.sun[1], -180.0..=180.0).text("bearing"));
        if height.changed() || bearing.changed() {
            place_sun(scene, self.sun)?;
        }
        Ok(())
    }
}
