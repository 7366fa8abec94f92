//! Two rooms with a door between them, and their furniture. The camera's room lies along +Z.

use sastrugi::glam::{Quat, Vec3, vec3};
use sastrugi::{CookOptions, Instance, InstanceId, Loader, Material, MaterialId, ModelId};
use sastrugi::{Result, Scene, Transform};

use crate::content::{hooks, noise, rock, shapes};

const HEIGHT: f32 = 2.9;
/// The openings in the wall toward the sun, along Z, and their sill and head.
const WINDOWS: [[f32; 2]; 3] = [[-3.4, -1.4], [0.8, 2.2], [3.0, 4.4]];
const GLAZED: [f32; 2] = [0.7, 2.5];
/// The doorway's sides along X, and its height.
pub const DOORWAY: [f32; 3] = [-0.2, 1.4, 2.25];

pub struct Builder<'a> {
    scene: &'a mut Scene,
    loader: &'a Loader,
    cube: ModelId,
}

impl<'a> Builder<'a> {
    pub fn new(scene: &'a mut Scene, loader: &'a Loader) -> Result<Self> {
        let (points, triangles) = shapes::cube(1);
        let mesh = sastrugi::Mesh::new(points, triangles);
        let cube = scene.add_model(&loader.mesh(mesh, &[], &CookOptions::default())?)?;
        Ok(Self { scene, loader, cube })
    }

    fn paint(
        &mut self,
        name: &str,
        color: Vec3,
        [metallic, roughness]: [f32; 2],
    ) -> Result<MaterialId> {
        let mut material = Material::new(name);
        (material.base_color, material.metallic) = (color.extend(1.0), metallic);
        material.roughness = roughness;
        self.scene.add_material(material)
    }

    fn add(
        &mut self,
        model: ModelId,
        material: MaterialId,
        place: Transform,
    ) -> Result<InstanceId> {
        self.scene.add_instance(Instance::new(model).with_material(material).with_transform(place))
    }

    /// Boxes with sharp edges, each between two corners.
    fn slabs(&mut self, material: MaterialId, corners: &[[[f32; 3]; 2]]) -> Result<()> {
        corners.iter().try_for_each(|corners| {
            let [low, high] = corners.map(Vec3::from);
            let place = Transform::at(low.midpoint(high).as_dvec3());
            self.add(self.cube, material, Transform { scale: (high - low) / 2.0, ..place })
                .map(drop)
        })
    }

    /// A box whose edges have this radius.
    fn rounded(
        &mut self,
        material: MaterialId,
        corners: [[f32; 3]; 2],
        radius: f32,
    ) -> Result<InstanceId> {
        let [low, high] = corners.map(Vec3::from);
        let mesh = shapes::block("furniture", high - low, radius, 16, |_| 0.0);
        let model =
            self.scene.add_model(&self.loader.mesh(mesh, &[], &CookOptions::default())?)?;
        self.add(model, material, Transform::at(low.midpoint(high).as_dvec3()))
    }

    pub fn add_shell(&mut self) -> Result<()> {
        let boards = Material::new("boards").with_shader(hooks!("boards.glsl"));
        let boards = self.scene.add_material(boards.with_texture("noise", noise::volume()?))?;
        let plaster = self.paint("plaster", vec3(0.8, 0.78, 0.73), [0.0, 0.9])?;
        let teal = self.paint("teal wall", vec3(0.12, 0.4, 0.42), [0.0, 0.8])?;
        let ochre = self.paint("ochre wall", vec3(0.85, 0.42, 0.1), [0.0, 0.8])?;
        let trim = self.paint("trim", Vec3::splat(0.85), [0.0, 0.5])?;
        let lawn = self.paint("lawn", vec3(0.06, 0.08, 0.035), [0.0, 1.0])?;
        let ([left, right, top], [sill, head]) = (DOORWAY, GLAZED);
        self.slabs(lawn, &[[[-200.0, -0.6, -200.0], [200.0, -0.3, 200.0]]])?;
        self.slabs(boards, &[[[-2.9, -0.3, -4.2], [2.9, 0.0, 6.2]]])?;
        self.slabs(teal, &[[[2.7, 0.0, 0.0], [2.9, HEIGHT, 6.0]]])?;
        self.slabs(
            ochre,
            &[[[2.7, 0.0, -4.0], [2.9, HEIGHT, 0.0]], [[-2.9, 0.0, -4.2], [2.9, HEIGHT, -4.0]]],
        )?;
        self.slabs(
            plaster,
            &[
                [[-2.9, HEIGHT, -4.2], [2.9, HEIGHT + 0.2, 6.2]],
                [[-2.9, 0.0, 6.0], [2.9, HEIGHT, 6.2]],
                [[-2.9, 0.0, -4.0], [-2.7, sill, 6.0]],
                [[-2.9, head, -4.0], [-2.7, HEIGHT, 6.0]],
                [[-2.7, 0.0, -0.15], [left, HEIGHT, 0.0]],
                [[right, 0.0, -0.15], [2.7, HEIGHT, 0.0]],
                [[left, top, -0.15], [right, HEIGHT, 0.0]],
            ],
        )?;
        let edges = [&[-4.0], WINDOWS.as_flattened(), &[6.0]].concat();
        for pier in edges.chunks(2) {
            self.slabs(plaster, &[[[-2.9, sill, pier[0]], [-2.7, head, pier[1]]]])?;
        }
        for [from, to] in WINDOWS {
            let middle = from.midpoint(to);
            self.slabs(
                trim,
                &[
                    [[-2.84, sill, middle - 0.025], [-2.78, head, middle + 0.025]],
                    [[-2.835, 1.85, from], [-2.785, 1.9, to]],
                    [[-2.9, sill - 0.03, from - 0.05], [-2.62, sill + 0.01, to + 0.05]],
                ],
            )?;
        }
        self.slabs(
            trim,
            &[
                [[left - 0.09, 0.0, 0.0], [left, top, 0.025]],
                [[right, 0.0, 0.0], [right + 0.09, top, 0.025]],
                [[left - 0.09, top, 0.0], [right + 0.09, top + 0.09, 0.025]],
                [[-2.7, 0.0, 0.0], [left - 0.09, 0.11, 0.015]],
                [[right + 0.09, 0.0, 0.0], [2.7, 0.11, 0.015]],
                [[2.685, 0.0, 0.015], [2.7, 0.11, 6.0]],
            ],
        )
    }

    pub fn add_furniture(&mut self) -> Result<()> {
        let cloth = self.paint("cloth", vec3(0.6, 0.09, 0.05), [0.0, 1.0])?;
        let wool = self.paint("wool", vec3(0.72, 0.68, 0.58), [0.0, 1.0])?;
        let walnut = self.paint("walnut", vec3(0.13, 0.06, 0.03), [0.0, 0.45])?;
        let mirror = self.paint("mirror", Vec3::splat(0.92), [1.0, 0.0])?;
        self.rounded(wool, [[-1.2, -0.02, 1.4], [1.5, 0.02, 3.7]], 0.02)?;
        self.rounded(cloth, [[1.75, 0.08, 1.2], [2.65, 0.3, 3.5]], 0.04)?;
        for z in [1.4, 2.36] {
            self.rounded(cloth, [[1.7, 0.3, z], [2.45, 0.47, z + 0.94]], 0.07)?;
            self.rounded(cloth, [[2.38, 0.4, z], [2.65, 0.9, z + 0.94]], 0.1)?;
        }
        for z in [1.2, 3.3] {
            self.rounded(cloth, [[1.75, 0.25, z], [2.65, 0.64, z + 0.2]], 0.07)?;
        }
        self.rounded(walnut, [[-0.3, 0.38, 1.9], [0.6, 0.42, 3.1]], 0.015)?;
        let legs = [[-0.24, 1.96], [0.5, 1.96], [-0.24, 3.0], [0.5, 3.0]];
        self.slabs(walnut, &legs.map(|[x, z]| [[x, 0.0, z], [x + 0.04, 0.38, z + 0.04]]))?;
        self.rounded(walnut, [[-2.35, 0.12, 0.02], [-0.65, 0.72, 0.45]], 0.015)?;
        self.slabs(
            walnut,
            &[[[-2.25, 0.95, 0.0], [-0.75, 2.25, 0.03]], [[-2.25, 0.0, 0.06], [-0.75, 0.12, 0.38]]],
        )?;
        self.slabs(mirror, &[[[-2.2, 1.0, 0.03], [-0.8, 2.2, 0.035]]])?;

        // From a mirror to rough.
        for (z, roughness) in [(2.15, 0.02), (2.5, 0.18), (2.85, 0.35)] {
            let brass = self.paint("brass", vec3(0.95, 0.76, 0.42), [1.0, roughness])?;
            self.rounded(brass, [[0.03, 0.42, z - 0.12], [0.27, 0.66, z + 0.12]], 0.119)?;
        }
        let marble = self.paint("marble", Vec3::splat(0.8), [0.0, 0.6])?;
        self.slabs(marble, &[[[0.1, 0.0, -3.0], [0.6, 0.8, -2.5]]])?;
        let mut stone = rock::mesh(3, 96);
        stone.colors.clear();
        let stone = self.loader.mesh(stone, &[], &CookOptions::default())?;
        let (stone, place) =
            (self.scene.add_model(&stone)?, Transform::at([0.35, 1.25, -2.75].into()));
        let (rotation, scale) = (Quat::from_rotation_z(0.2), vec3(0.35, 0.7, 0.35));
        self.add(stone, marble, Transform { rotation, scale, ..place }).map(drop)
    }

    /// The left and the right leaf, shut.
    pub fn add_doors(&mut self) -> Result<[InstanceId; 2]> {
        let (paint, [left, right, top]) =
            (self.paint("door", Vec3::splat(0.82), [0.0, 0.5])?, DOORWAY);
        let middle = left.midpoint(right);
        let mut leaf =
            |from, to| self.rounded(paint, [[from, -0.01, -0.15], [to, top + 0.01, -0.11]], 0.002);
        Ok([leaf(left, middle)?, leaf(middle, right)?])
    }
}
