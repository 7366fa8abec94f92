//! FBX, binary and text, through ufbx. Models arrive in metres, with Y up.

mod materials;
mod meshes;
mod rig;

use glam::{DAffine3, DVec3};
use rustc_hash::{FxHashMap, FxHashSet};
use sastrugi_geometry::{Model, ModelCamera, NamedNode, Placement};
use ufbx::{CoordinateAxes, ErrorType, Node, Scene, WarningType};

use self::materials::Materials;
use crate::faults::Faults;
use crate::files::{self, Files};
use crate::limits::{
    MAX_ELEMENTS, MAX_LIGHTS, MAX_NODE_DEPTH, MAX_PLACEMENTS, at_most, fbx_memory,
};
use crate::vertices::{self, NO_BOUNDS};
use crate::{Read, cameras};

/// Unreal's names for shapes that only physics sees.
const COLLISION_PREFIXES: [&str; 4] = ["UCX_", "UBX_", "USP_", "UCP_"];

pub fn read(bytes: Vec<u8>, files: &mut Files) -> Read<Model> {
    let scene = load(&bytes)?;
    drop(bytes);
    warn_of_the_rest(&scene, files);
    let mut model = Model { bounds: NO_BOUNDS, ..Model::default() };
    let (mut materials, mut faults) = (Materials::default(), Faults::default());
    let (mut elements, mut placed_nodes) = (0, Vec::new());
    for Use { mesh: source, nodes, transforms, holders } in uses(&scene, &mut model.nodes, files) {
        let (node, points) = (nodes[0], rig::deformation(source, files)?);
        let mut own = |slot: u32| materials.index(node.materials.get(slot as usize), source, files);
        let Some(mesh) = meshes::convert(source, &points, &mut own, &mut faults) else { continue };
        elements += mesh.triangles.len().max(mesh.positions.len());
        at_most(elements, MAX_ELEMENTS, "triangles or vertices")?;
        at_most(model.placements.len() + transforms.len(), MAX_PLACEMENTS, "instances")?;
        let from_origin = DAffine3::from_translation(mesh.origin);
        let placed: Vec<_> = transforms.iter().map(|&transform| transform * from_origin).collect();
        if mesh.deformation.is_empty() {
            vertices::grow(&mut model.bounds, &mesh.positions, &placed);
        }
        placed_nodes.extend(nodes);
        let index = model.meshes.len() as u32;
        let place = |model_from_mesh| Placement { mesh: index, model_from_mesh };
        for (placement, holder) in (model.placements.len() as u32..).zip(holders) {
            holder.into_iter().for_each(|it| model.nodes[it as usize].placements.push(placement));
        }
        model.placements.extend(transforms.into_iter().map(place));
        model.meshes.push(mesh);
    }
    faults.settle(files)?;
    if model.meshes.is_empty() {
        return Err("the file holds no visible polygons".into());
    }
    let camera_nodes;
    (model.cameras, camera_nodes) = read_cameras(&scene, files)?.into_iter().unzip();
    if !scene.anim_curves.is_empty() || scene.meshes.iter().any(|mesh| rig::deforms(mesh)) {
        rig::add_rig(&mut model, &scene, [placed_nodes, camera_nodes], files)?;
    }
    vertices::check_size(model.bounds)?;
    (model.materials, model.images) = materials.finish(files);
    for mesh in &mut model.meshes {
        vertices::prefer_textures(mesh, &model.materials, files);
    }
    Ok(model)
}

fn load(bytes: &[u8]) -> Read<ufbx::SceneRoot> {
    let memory_limit = fbx_memory(bytes.len());
    let allocator = || ufbx::AllocatorOpts { memory_limit, ..Default::default() };
    // Other files, such as geometry caches, are not opened unless that is asked for.
    let options = ufbx::LoadOpts {
        temp_allocator: allocator(),
        result_allocator: allocator(),
        file_format: ufbx::FileFormat::Fbx,
        target_axes: CoordinateAxes::right_handed_y_up(),
        target_unit_meters: 1.0,
        target_camera_axes: CoordinateAxes::right_handed_y_up(),
        handedness_conversion_axis: ufbx::MirrorAxis::Z,
        // With these, every node's transform is its parent's times its own.
        inherit_mode_handling: ufbx::InheritModeHandling::HelperNodes,
        generate_missing_normals: true,
        use_blender_pbr_material: true,
        skip_mesh_parts: true,
        index_error_handling: ufbx::IndexErrorHandling::NoIndex,
        node_depth_limit: MAX_NODE_DEPTH as u32,
        ..Default::default()
    };
    ufbx::load_memory(bytes, options).map_err(|error| match error.type_ {
        ErrorType::UnrecognizedFileFormat => "this is no FBX file".into(),
        ErrorType::TruncatedFile => "the file is cut off".into(),
        ErrorType::MemoryLimit => {
            format!(
                "it needs more than the limit of {} MiB for a file of its size",
                memory_limit >> 20
            )
        }
        ErrorType::NodeDepthLimit => {
            format!("its nodes lie deeper than the limit of {MAX_NODE_DEPTH}")
        }
        _ => format!("it is damaged, or is no FBX file ({})", error.description),
    })
}

fn warn_of_the_rest(scene: &Scene, files: &mut Files) {
    for warning in &scene.metadata.warnings {
        if !matches!(warning.type_, WarningType::BadUnicode | WarningType::DuplicateConnection) {
            files.warn(format!("it is repaired: {}", files::quoted(&warning.description)));
        }
    }
    let curved = scene.nurbs_surfaces.len() + scene.nurbs_trim_surfaces.len();
    let any_mesh = |test: fn(&ufbx::Mesh) -> bool| scene.meshes.iter().any(|mesh| test(mesh));
    let has_lines = scene.line_curves.len() + scene.nurbs_curves.len() > 0
        || any_mesh(|mesh| mesh.num_point_faces + mesh.num_line_faces > 0);
    for (applies, warning) in [
        (!scene.cache_deformers.is_empty(), "geometry caches are not read"),
        (!scene.lights.is_empty(), "lights are left out, since FBX gives their intensity no unit"),
        (curved > 0, "NURBS surfaces are left out; export them as polygons"),
        (has_lines, "points and lines are not drawn"),
        (any_mesh(|it| it.uv_sets.len() > 4), "UV sets after the first 4 are left out"),
        (any_mesh(meshes::is_subdivided), "subdivision surfaces are drawn as their control meshes"),
    ] {
        if applies {
            files.warn(warning);
        }
    }
}

/// A mesh with one set of materials, which are those of all its `nodes`, and where it stands.
struct Use<'a> {
    mesh: &'a ufbx::Mesh,
    nodes: Vec<&'a Node>,
    transforms: Vec<DAffine3>,
    /// For each of those, the nearest named node.
    holders: Vec<Option<u32>>,
}

/// Adds the shown nodes that have a name to `named`.
fn uses<'a>(scene: &'a Scene, named: &mut Vec<NamedNode>, files: &mut Files) -> Vec<Use<'a>> {
    let id = |node: &Node| node.element.element_id;
    let hidden_layers = scene.display_layers.iter().filter(|layer| !layer.visible);
    let mut hidden: FxHashSet<u32> =
        hidden_layers.flat_map(|it| it.nodes.iter()).map(|it| id(it)).collect();
    // The engine makes its own levels of detail, from the finest.
    for group in scene.lod_groups.iter().flat_map(|group| group.element.instances.iter()) {
        hidden.extend(group.children.iter().skip(1).map(|level| id(level)));
    }
    let (mut uses, mut indices) = (Vec::<Use>::new(), FxHashMap::default());
    let mut nearest = FxHashMap::default();
    // Parents come before their children.
    for node in &scene.nodes {
        let inherits = node.element.props.find_prop("Visibility Inheritance");
        let is_in_hidden = inherits.is_none_or(|it| it.value_int != 0)
            && node.parent.as_ref().is_some_and(|parent| hidden.contains(&id(parent)));
        if !node.visible || is_in_hidden || hidden.contains(&id(node)) {
            hidden.insert(id(node));
            continue;
        }
        let (name, model_from_node) = (&*node.element.name, affine(&node.node_to_world));
        let mut holder = node.parent.as_ref().and_then(|parent| *nearest.get(&id(parent))?);
        if !node.is_root && !name.is_empty() && model_from_node.is_finite() {
            let parent = holder.replace(named.len() as u32);
            named.push(NamedNode {
                name: name.into(),
                parent,
                model_from_node,
                ..Default::default()
            });
        }
        nearest.insert(id(node), holder);
        let Some(mesh) = node.mesh.as_deref() else { continue };
        if COLLISION_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) {
            files.warn("collision shapes, such as UCX_, are left out");
            continue;
        }
        let transform = affine(&node.geometry_to_world);
        if !transform.is_finite() || !transform.matrix3.as_mat3().is_finite() {
            let name = files::quoted(&node.element.name);
            files.warn(format!("the node {name} is left out: its transform is not finite"));
            continue;
        }
        let materials: Vec<u32> = node.materials.iter().map(|it| it.element.element_id).collect();
        let index = *indices.entry((mesh.element.element_id, materials)).or_insert_with(|| {
            uses.push(Use { mesh, nodes: Vec::new(), transforms: Vec::new(), holders: Vec::new() });
            uses.len() - 1
        });
        uses[index].nodes.push(node);
        uses[index].transforms.push(transform);
        uses[index].holders.push(holder);
    }
    uses
}

/// Each with its node.
fn read_cameras<'a>(scene: &'a Scene, files: &mut Files) -> Read<Vec<(ModelCamera, &'a Node)>> {
    let mut placed = Vec::new();
    for node in &scene.nodes {
        let Some(camera) = &node.camera else { continue };
        let is_orthographic = camera.projection_mode == ufbx::ProjectionMode::Orthographic;
        let metres = scene.settings.original_unit_meters;
        let height = match is_orthographic {
            true => camera.orthographic_size.y * metres,
            false => camera.field_of_view_deg.y,
        };
        let near = (camera.near_plane * metres) as f32;
        match cameras::place(&affine(&node.node_to_world), is_orthographic, height as f32, near) {
            Ok(camera) => placed.push((camera, node)),
            Err(cause) => files.warn(format!("a camera is left out: {cause}")),
        }
    }
    at_most(placed.len(), MAX_LIGHTS, "cameras").map(|()| placed)
}

fn affine(m: &ufbx::Matrix) -> DAffine3 {
    DAffine3::from_cols_array(&[
        m.m00, m.m10, m.m20, m.m01, m.m11, m.m21, m.m02, m.m12, m.m22, m.m03, m.m13, m.m23,
    ])
}

fn vector(v: &ufbx::Vec3) -> DVec3 {
    DVec3::new(v.x, v.y, v.z)
}
