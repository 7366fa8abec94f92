//! The exhibits that need no logic: each is a mesh and a material with hooks.

use std::f32::consts::TAU;

use sastrugi::glam::{Vec2, Vec3, Vec4, vec2, vec3, vec4};
use sastrugi::{ColorSpace, CookOptions, CurveKey, Instance, Loader, Material, Mesh, ModelId};
use sastrugi::{Param, Result, Scene, Texture, Transform};

use crate::content::ground::{Footprint, Ground};
use crate::content::{self, hooks, rock, scatter, shapes, with_slider};

/// The scene while it is built.
pub struct Yard<'a> {
    pub scene: &'a mut Scene,
    pub noise: Texture,
    pub footprints: Vec<Footprint>,
    loader: &'a Loader,
    ground: Ground,
}

impl<'a> Yard<'a> {
    pub fn new(scene: &'a mut Scene, loader: &'a Loader, noise: Texture) -> Self {
        Self { scene, noise, footprints: Vec::new(), loader, ground: Ground::new(12.0) }
    }

    pub fn model(&mut self, mesh: Mesh, materials: &[Material]) -> Result<ModelId> {
        self.scene.add_model(&self.loader.mesh(mesh, materials, &CookOptions::default())?)
    }

    fn place(&mut self, model: ModelId, position: Vec3) -> Result<()> {
        let transform = Transform::at(position.as_dvec3());
        self.scene.add_instance(Instance::new(model).with_transform(transform)).map(drop)
    }

    fn post(&mut self, height: f32, radius: f32) -> Result<ModelId> {
        let mut steel = Material::new("steel");
        (steel.base_color, steel.metallic, steel.roughness) = (vec4(0.6, 0.6, 0.6, 1.0), 1.0, 0.45);
        let size = vec3(2.01 * radius, height, 2.01 * radius);
        self.model(shapes::block("post", size, radius, 24, |_| 0.0), &[steel])
    }

    /// `world_position_offset` on a two-sided sheet.
    pub fn flag(&mut self) -> Result<()> {
        let cloth = Material::new("flag")
            .with_shader(hooks!("flag.glsl"))
            .with_texture("noise", self.noise.clone())
            .with_param("field", Param::Color(vec3(0.55, 0.025, 0.02)))
            .with_param("emblem", Param::Color(vec3(0.85, 0.83, 0.78)));
        let mut cloth = with_slider(cloth, "speed", 5.0, [0.0, 15.0]);
        (cloth.two_sided, cloth.translucency, cloth.max_offset) = (true, 0.25, 0.7);
        // Two triangles would do for the shape. `max_edge` gives the offset vertices to move.
        let sheet = shapes::sheet("flag", [1, 1], |uv| vec3(uv.x * 2.1, -uv.y * 1.3, 0.0));
        let mut options = CookOptions::default();
        options.max_edge = Some(0.03);
        let flag = self.scene.add_model(&self.loader.mesh(sheet, &[cloth], &options)?)?;
        self.place(flag, vec3(-3.9, 4.1, -0.8))?;
        let pole = self.post(4.4, 0.035)?;
        self.place(pole, vec3(-3.92, 2.05, -0.8))
    }

    /// An animated `opacity_mask`, whose edge glows through a colour curve.
    pub fn dissolving_knot(&mut self) -> Result<()> {
        let key = |at, color: Vec3| CurveKey { at, color: color.extend(1.0) };
        let embers = vec![
            key(0.0, vec3(6.0, 3.0, 0.3)),
            key(0.2, vec3(1.6, 0.3, 0.0)),
            key(0.55, vec3(0.25, 0.01, 0.0)),
            key(1.0, Vec3::ZERO),
        ];
        let metal = Material::new("dissolve")
            .with_shader(hooks!("dissolve.glsl"))
            .with_texture("noise", self.noise.clone())
            .with_param("embers", Param::Curve(embers));
        let metal = with_slider(metal, "period", 8.0, [1.0, 30.0]);
        let mut metal = with_slider(metal, "edge_width", 0.22, [0.01, 1.0]);
        metal.base_color = vec4(0.04, 0.34, 0.38, 1.0);
        (metal.two_sided, metal.roughness) = (true, 0.2);
        let knot = self.model(shapes::sheet("knot", [768, 64], trefoil), &[metal])?;
        self.place(knot, vec3(-0.9, 1.5, 1.0))?;

        let stone = content::stone("plinth", content::rock_hooks(), &self.noise);
        let plinth = self.model(super::wall::hewn_block(9, vec3(1.1, 0.7, 0.9), 64), &[stone])?;
        let mut plinth = Instance::new(plinth);
        (plinth.transform.position, plinth.data) =
            ([-0.9, 0.3, 1.0].into(), vec4(0.0, 0.7, 0.2, 0.0));
        self.footprints.push(Footprint { center: vec2(-0.9, 1.0), radius: 0.7 });
        self.scene.add_instance(plinth).map(drop)
    }

    /// A texture as `opacity_mask`: each panel is two triangles.
    pub fn fence(&mut self) -> Result<()> {
        const PANEL: Vec2 = vec2(2.4, 1.9);
        let mut wire = Material::new("fence")
            .with_shader(hooks!("fence.glsl"))
            .with_texture("noise", self.noise.clone())
            .with_texture("lattice", lattice()?);
        wire = with_slider(wire, "cells_per_metre", 3.75, [1.0, 12.0]);
        wire.two_sided = true;
        let corner = |uv: Vec2| (vec2(uv.x, 1.0 - uv.y) * PANEL).extend(0.0);
        let mut panel = shapes::sheet("fence", [1, 1], corner);
        panel.uv_sets[0].iter_mut().for_each(|uv| *uv *= PANEL);
        let (panel, post) = (self.model(panel, &[wire])?, self.post(PANEL.y + 0.3, 0.04)?);
        for index in -4..=4 {
            let foot = vec3(index as f32 * PANEL.x, 0.0, -2.4);
            self.place(post, foot + Vec3::Y * PANEL.y / 2.0)?;
            if index < 4 {
                self.place(panel, foot)?;
            }
        }
        Ok(())
    }

    /// `pixel_depth_offset` lets the ground show through the foot of each rock.
    pub fn blended_rocks(&mut self) -> Result<()> {
        let hooks = hooks!("../content/stone.glsl", "../content/rock.glsl", "blend.glsl");
        let blended = content::stone("blended rock", hooks, &self.noise);
        let blended = self.scene.add_material(with_slider(blended, "blend", 0.3, [0.0, 0.6]))?;
        let plain = content::stone("rock", content::rock_hooks(), &self.noise);
        let plain = self.scene.add_material(plain)?;
        let models = [self.model(rock::mesh(2, 96), &[])?, self.model(rock::mesh(5, 96), &[])?];

        let mut random = fastrand::Rng::with_seed(4);
        let near = [[-2.7, 1.7, 0.75], [-1.85, 2.45, 0.33], [0.55, 2.3, 0.45], [-4.3, 0.3, 0.6]];
        let near = near.map(|[x, z, radius]| (Footprint { center: vec2(x, z), radius }, blended));
        let mut others = scatter::places(&mut random, 900, Vec2::ZERO, 150.0, [0.4, 3.0]);
        others.retain(|place| place.center.length() > 9.0 + 6.0 * place.radius);
        others.extend(scatter::places(&mut random, 700, Vec2::ZERO, 9.0, [0.02, 0.09]));
        for (place, material) in near.into_iter().chain(others.into_iter().map(|p| (p, plain))) {
            let mut rock = scatter::rock(&models, &self.ground, &place, &mut random);
            rock.depth_offset_distance = 40.0;
            self.scene.add_instance(rock.with_material(material))?;
            self.footprints.push(place);
        }
        Ok(())
    }

    /// Comes last, to be darker around all that stands on it.
    pub fn ground(mut self) -> Result<()> {
        let (mesh, soil) = (self.ground.mesh(384, &self.footprints), content::soil(&self.noise));
        let ground = self.model(mesh, &[soil])?;
        self.place(ground, Vec3::ZERO)
    }
}

/// A tube along a trefoil knot.
fn trefoil(uv: Vec2) -> Vec3 {
    let path = |t: f32| {
        let flat = vec2(t.sin() + 2.0 * (2.0 * t).sin(), t.cos() - 2.0 * (2.0 * t).cos());
        flat.extend(-1.2 * (3.0 * t).sin()) * 0.26
    };
    // Wrapping makes both sides of each seam the same points.
    let Vec2 { x: along, y: around } = uv.fract() * TAU;
    let forward = (path(along + 0.01) - path(along - 0.01)).normalize();
    let side = forward.cross(Vec3::Z).normalize();
    path(along) + 0.16 * (side * around.cos() + side.cross(forward) * around.sin())
}

/// One cell of an ironwork pattern. Its alpha is a distance field, which crosses 0.5 at the edge of
/// the metal and so stays sharp when it is magnified.
fn lattice() -> Result<Texture> {
    const SIDE: u32 = 128;
    let texel = |index: u32| {
        let at = (vec2((index % SIDE) as f32, (index / SIDE) as f32) + 0.5) / SIDE as f32 - 0.5;
        let rings = [Vec2::ZERO, at.signum() / 2.0].map(|center| at - center);
        let [inner, outer] = rings.map(|from| (from.length() - 0.5, from.normalize()));
        let (away, direction) = if inner.0.abs() < outer.0.abs() { inner } else { outer };
        let across = away / 0.045;
        let slope = (direction * across).clamp_length_max(1.0) * 0.5 + 0.5;
        let texel = Vec4::new(slope.x, slope.y, 0.0, 0.75 - 0.25 * across.abs());
        texel.to_array().map(|value| (value * 255.0) as u8)
    };
    let bytes = (0..SIDE * SIDE).flat_map(texel).collect();
    Texture::from_rgba8("lattice", [SIDE, SIDE, 1], bytes, ColorSpace::Linear)
}
