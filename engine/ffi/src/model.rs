//! Models from files and from memory.

use std::ffi::{c_char, c_void};

use sastrugi::{Material, Mesh, Model, Result};

use crate::handles::{Handle, handle};
use crate::loading::{SastrugiLoadDesc, load};
use crate::material_desc::SastrugiMaterialDesc;
use crate::pointers::*;
use crate::status::{SastrugiBool, SastrugiStatus, call};

/// Geometry that is ready to draw, with its own materials. A scene keeps what it needs of it.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct SastrugiModel {
    pub id: u64,
}
handle!(SastrugiModel, Model, "model");

/// Indexed triangles. Every array but `positions` and `triangles` may be null.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct SastrugiMeshDesc {
    pub struct_size: usize,
    /// For messages and captures; may be null.
    pub name: *const c_char,
    /// Added to every position, so that large coordinates keep their precision.
    pub origin: [f64; 3],
    pub vertex_count: usize,
    /// Three floats for each vertex.
    pub positions: *const f32,
    /// Three each, of unit length. Without them the mesh is shaded flat.
    pub normals: *const f32,
    /// Four each, the last of which is the bitangent's sign.
    pub tangents: *const f32,
    /// Four each: linear RGBA from 0 to 1.
    pub colors: *const f32,
    /// Two each, with (0, 0) at an image's top left. The first null ends the sets.
    pub uv_sets: [*const f32; 4],
    pub triangle_count: usize,
    /// Three indices for each triangle, counter-clockwise seen from the front.
    pub triangles: *const u32,
    /// Each triangle's index into `materials`.
    pub triangle_materials: *const u32,
    /// The model's own materials. Give them hooks and textures once the model is in a scene.
    pub materials: *const SastrugiMaterialDesc,
    pub material_count: usize,
}

impl SastrugiMeshDesc {
    pub(crate) unsafe fn mesh(self) -> Result<(Mesh, Vec<Material>)> {
        let count_of = |values: *const f32| if values.is_null() { 0 } else { self.vertex_count };
        let mut mesh = Mesh::new(
            vectors::<_, 3, _>(self.positions, self.vertex_count, "positions")?,
            vectors::<_, 3, _>(self.triangles, self.triangle_count, "triangles")?,
        );
        mesh.name = optional_text(self.name, "name")?.map_or(mesh.name, Into::into);
        mesh.origin = self.origin.into();
        mesh.normals = vectors::<_, 3, _>(self.normals, count_of(self.normals), "normals")?;
        mesh.tangents = vectors::<_, 4, _>(self.tangents, count_of(self.tangents), "tangents")?;
        mesh.colors = vectors::<_, 4, _>(self.colors, count_of(self.colors), "colors")?;
        for uvs in self.uv_sets.into_iter().take_while(|uvs| !uvs.is_null()) {
            mesh.uv_sets.push(vectors::<_, 2, _>(uvs, self.vertex_count, "uv_sets")?);
        }
        if !self.triangle_materials.is_null() {
            mesh.triangle_materials =
                slice(self.triangle_materials, self.triangle_count, "triangle_materials")?.into();
        }
        let materials = read_many(self.materials, self.material_count)?.into_iter();
        let materials = materials.map(|desc| desc.laid_over(Material::default()));
        Ok((mesh, materials.collect::<Result<_>>()?))
    }
}

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct SastrugiModelInfo {
    pub struct_size: usize,
    /// Source triangles, counted once for each use of a mesh.
    pub triangles: u64,
    /// The corners of a box around it, in its own space.
    pub bounds_min: [f64; 3],
    pub bounds_max: [f64; 3],
    pub meshes: usize,
    pub materials: usize,
    pub lights: usize,
    pub cameras: usize,
    pub clusters: u64,
    pub levels: u64,
    pub root_triangles: u64,
    /// What was repaired or left out, a line for each.
    pub warnings: *const c_char,
}
growable!(SastrugiMeshDesc, SastrugiModelInfo);

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_mesh_desc_init(
    desc: *mut SastrugiMeshDesc,
    size: usize,
) -> SastrugiStatus {
    init(desc, size)
}

/// Loads a .gltf, .glb, .fbx, .obj, .ply, .stl or .sgeo file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_model_load(
    path: *const c_char,
    how: *const SastrugiLoadDesc,
    out: *mut SastrugiModel,
) -> SastrugiStatus {
    give(out, || {
        let path = text(path, "path")?.to_owned();
        load(how, |loader, options| loader.model(path, options))
    })
}

/// Reads `bytes` as if they were the file at `path`, which need not exist. Its extension chooses
/// the format, and files that the model refers to are looked for beside it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_model_from_bytes(
    bytes: *const c_void,
    size: usize,
    path: *const c_char,
    how: *const SastrugiLoadDesc,
    out: *mut SastrugiModel,
) -> SastrugiStatus {
    give(out, || {
        let path = text(path, "path")?.to_owned();
        let bytes = slice(bytes.cast::<u8>(), size, "bytes")?.to_vec();
        load(how, move |loader, options| loader.model_from_bytes(&bytes, path, options))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_model_from_mesh(
    mesh: *const SastrugiMeshDesc,
    how: *const SastrugiLoadDesc,
    out: *mut SastrugiModel,
) -> SastrugiStatus {
    give(out, || {
        let (mesh, materials) = read(mesh)?.mesh()?;
        load(how, move |loader, options| loader.mesh(mesh, &materials, options))
    })
}

/// Whether a loading has ended, without waiting. `progress`, from 0 to 1, may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_model_poll(
    model: SastrugiModel,
    is_done: *mut SastrugiBool,
    progress: *mut f32,
) -> SastrugiStatus {
    model.poll(is_done, progress)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_model_get_info(
    model: SastrugiModel,
    out: *mut SastrugiModelInfo,
) -> SastrugiStatus {
    fill(out, || {
        model.lend("info", |model, loan| {
            let info = model.info();
            Ok(SastrugiModelInfo {
                struct_size: 0,
                triangles: info.triangles,
                bounds_min: info.bounds[0].into(),
                bounds_max: info.bounds[1].into(),
                meshes: info.meshes,
                materials: info.materials.len(),
                lights: info.lights,
                cameras: model.cameras().len(),
                clusters: info.clusters.unwrap_or(0),
                levels: info.levels.unwrap_or(0),
                root_triangles: info.root_triangles.unwrap_or(0),
                warnings: loan.lines(&info.warnings),
            })
        })
    })
}

/// Writes it as a .sgeo file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_model_save(
    model: SastrugiModel,
    path: *const c_char,
) -> SastrugiStatus {
    call(|| model.cloned()?.save(text(path, "path")?))
}

#[unsafe(no_mangle)]
pub extern "C" fn sastrugi_model_destroy(model: SastrugiModel) -> SastrugiStatus {
    model.destroy()
}
