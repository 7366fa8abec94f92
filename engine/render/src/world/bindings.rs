//! The world's tables in one frame's graph, and how passes bind them.

use std::ops::Deref;

use sastrugi_graph::{Buffer, Pass};

use super::counts::Totals;
use super::materials::{MaterialBuffers, MaterialLibrary};
use super::streaming::GeometryBuffers;
use super::terrain::{PageBuffers, TerrainBuffers};
use super::trails::TrailBuffers;
use crate::core::context::With;

/// What all views share.
pub struct WorldBuffers {
    pub geometry: GeometryBuffers,
    pub materials: MaterialBuffers,
    pub transforms: [Buffer; 2],
    pub infos: [Buffer; 2],
    pub palettes: Buffer,
    pub poses: Buffer,
    pub cells: Buffer,
    pub cell_members: Buffer,
    pub terrain: TerrainBuffers,
    /// There while the terrain has a virtual texture.
    pub terrain_pages: Option<PageBuffers>,
    pub label_zones: Buffer,
    pub cell_count: u32,
    /// The length of the instances' tables.
    pub slot_count: u32,
    /// One more than the highest index that an instance has had in the scene.
    pub instance_indices: u32,
    /// Whether any mesh or material is not what it was a frame ago.
    pub assets_changed: bool,
    pub instances_changed: bool,
    /// Whether wind or a hook may move a surface while its instance stays.
    pub may_deform: bool,
    /// The most nodes below a level's root on the way to a group, in any mesh.
    pub hierarchy_depth: u32,
    pub has_impostors: bool,
    pub totals: Totals,
    pub deformer_totals: Totals,
}

/// The same as one view sees it: hooks fade with the distance from that view's camera.
#[derive(Clone, Copy)]
pub struct WorldBindings<'a> {
    pub buffers: &'a WorldBuffers,
    pub library: &'a MaterialLibrary,
    pub globals: &'a Buffer,
    pub trails: &'a TrailBuffers,
}

impl Deref for WorldBindings<'_> {
    type Target = WorldBuffers;

    fn deref(&self) -> &WorldBuffers {
        self.buffers
    }
}

impl WorldBindings<'_> {
    /// Declares all that `world/scene.glsl` and `world/geometry.glsl` can read.
    pub fn read<'g>(&self, pass: Pass<'g>) -> Pass<'g> {
        self.read_tables(pass).read_array("geometry", &self.geometry.pool)
    }

    fn read_tables<'g>(&self, pass: Pass<'g>) -> Pass<'g> {
        pass.read("globals", self.globals)
            .read("transforms", &self.transforms[0])
            .read("previous_transforms", &self.transforms[1])
            .read("instances", &self.infos[0])
            .read("previous_instances", &self.infos[1])
            .read("palettes", &self.palettes)
            .read("poses", &self.poses)
            .read("meshes", &self.geometry.meshes)
            .read("mesh_materials", &self.geometry.mesh_materials)
            .read("wind_poses", &self.geometry.wind_poses)
            .read("materials", &self.materials.materials)
    }

    /// The same, the cluster hierarchies, and where to ask for their pages.
    pub fn read_to_cull<'g>(&self, pass: Pass<'g>) -> Pass<'g> {
        self.read(self.geometry.needs.declare(pass))
            .read("cells", &self.cells)
            .read("cell_members", &self.cell_members)
            .read("label_zones", &self.label_zones)
            .read("levels", &self.geometry.levels)
            .read("nodes", &self.geometry.nodes)
            .read("shares", &self.geometry.shares)
            .read("page_addresses", &self.geometry.page_addresses)
    }

    /// The same as [`Self::read`], and what hooks read.
    pub fn read_with_hooks<'g>(&self, pass: Pass<'g>) -> Pass<'g> {
        self.read_with_geometry(pass, &self.geometry.pool)
    }

    /// The same with other clusters than the pool's.
    pub fn read_with_geometry<'g>(&self, pass: Pass<'g>, clusters: &[Buffer]) -> Pass<'g> {
        self.read_tables(self.trails.read(self.terrain.read(pass)))
            .read_array("geometry", clusters)
            .read("param_words", &self.materials.param_words)
            .with_some(self.materials.texture_needs.as_ref(), |pass, needs| {
                pass.atomic_max("texture_needs", &mut *needs.borrow_mut())
            })
            .with_some(self.terrain_pages.as_ref(), |pass, pages| pages.read(pass))
            .textures(self.library.textures())
    }
}
