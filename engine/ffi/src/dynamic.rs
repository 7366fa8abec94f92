//! Meshes that change in every frame.

use sastrugi::Error;

use crate::handles::Handle;
use crate::model::SastrugiMeshDesc;
use crate::pointers::*;
use crate::scene::{SastrugiModelId, SastrugiScene, about};
use crate::status::{SastrugiStatus, call};

/// Adds a model that is not cooked, and whose mesh may be replaced in every frame. It has from 0 to
/// 65,536 triangles, which are all drawn at any distance.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_add_dynamic_model(
    scene: SastrugiScene,
    mesh: *const SastrugiMeshDesc,
    out: *mut SastrugiModelId,
) -> SastrugiStatus {
    give(out, || {
        let (mesh, materials) = read(mesh)?.mesh()?;
        Ok(scene.edit(|scene| scene.add_dynamic_model(mesh, &materials))?.into())
    })
}

/// Replaces a dynamic model's mesh. The model keeps its materials, so `materials` is not read.
/// While triangles are only added or removed at the end of the list, each vertex gets the motion
/// from where that vertex was in the last frame.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_set_mesh(
    scene: SastrugiScene,
    model: SastrugiModelId,
    mesh: *const SastrugiMeshDesc,
) -> SastrugiStatus {
    call(|| {
        let (mesh, _) = SastrugiMeshDesc { material_count: 0, ..read(mesh)? }.mesh()?;
        scene.edit(|scene| scene.set_mesh(model.into(), mesh))
    })
}

/// A dynamic model's mesh, without `materials`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_get_mesh(
    scene: SastrugiScene,
    model: SastrugiModelId,
    out: *mut SastrugiMeshDesc,
) -> SastrugiStatus {
    let exists = move |scene: &sastrugi::Scene| scene.model_materials(model.into()).is_some();
    fill(out, || {
        scene.lend(about(format!("mesh {}", model.id), exists), |file, loan| {
            let refusal = || match exists(&file.scene) {
                true => Error::invalid("the model is not dynamic; read its triangles"),
                false => crate::handles::stale("model"),
            };
            let mesh = file.scene.mesh(model.into()).ok_or_else(refusal)?;
            let mut uv_sets = [std::ptr::null(); 4];
            for (pointer, set) in uv_sets.iter_mut().zip(mesh.uv_sets) {
                *pointer = loan.all(set).first.cast();
            }
            Ok(SastrugiMeshDesc {
                name: loan.text(&mesh.name),
                origin: mesh.origin.into(),
                vertex_count: mesh.positions.len(),
                positions: loan.all(mesh.positions).first.cast(),
                normals: loan.all(mesh.normals).first.cast(),
                tangents: loan.all(mesh.tangents).first.cast(),
                colors: loan.all(mesh.colors).first.cast(),
                uv_sets,
                triangle_count: mesh.triangles.len(),
                triangles: loan.all(mesh.triangles).first.cast(),
                triangle_materials: loan.all(mesh.triangle_materials).first,
                ..SastrugiMeshDesc::default()
            })
        })
    })
}
