//! Bakes how a tree moves in wind.
//!
//! In: a model, and what its file or its generator knows of its branches. Out: the model with its
//! meshes placed and joined, each vertex's branch in a new last UV set, and the [`WindTexture`].

mod find;
mod flatten;
mod rig;
mod simulate;

use glam::{DVec3, Vec2, Vec3};
use sastrugi_geometry::wind::{BranchPose, MAX_BRANCHES, Skeleton, WindTexture};
use sastrugi_geometry::{MAX_UV_SETS, Mesh, Model};
use sastrugi_scene::{BranchSource, Error, Result, WindBake};

pub(crate) use self::rig::{Branch, Rig};

/// The model's meshes must have passed the cook's checks.
pub fn bake(
    model: &mut Model,
    skeleton: Option<Skeleton>,
    options: &WindBake,
) -> Result<WindTexture> {
    options.check()?;
    let (origin, vertex_joints) = flatten::flatten(model, skeleton.as_ref())?;
    if model.meshes.iter().any(|mesh| mesh.uv_sets.len() >= MAX_UV_SETS) {
        let message = format!("baked wind needs a UV set, and all {MAX_UV_SETS} are taken");
        return Err(Error::invalid(message));
    }
    let surface = Surface::of(&model.meshes);
    let skeleton = choose(skeleton, options.source)?;
    let mut rig = match &skeleton {
        Some(skeleton) => Rig::of_joints(&skeleton.joints, origin, vertex_joints),
        None => find::rig(&surface),
    };
    let (seconds, poses) = match skeleton.filter(|skeleton| !skeleton.frames.is_empty()) {
        Some(skeleton) => (skeleton.seconds, replay(&skeleton, origin, &mut rig, &surface)?),
        None => {
            rig.prune(&surface, options.max_branches as usize);
            (options.seconds, simulate::poses(&rig, &surface, options))
        }
    };
    if !poses.iter().all(|pose| pose.position.is_finite() && pose.rotation.is_normalized()) {
        return Err(Error::invalid("a branch's motion is not finite"));
    }
    let mut branches = rig.vertex_branches.iter().map(|&branch| Vec2::new(branch as f32, 0.0));
    for mesh in &mut model.meshes {
        mesh.uv_sets.push(branches.by_ref().take(mesh.positions.len()).collect());
    }
    Ok(WindTexture { origin, seconds, branches: rig.branches.len() as u32, poses })
}

/// The skeleton, if the branches are to come from it.
fn choose(skeleton: Option<Skeleton>, source: BranchSource) -> Result<Option<Skeleton>> {
    let has_skin = skeleton.as_ref().is_some_and(|skeleton| skeleton.has_skin);
    match source {
        BranchSource::Skin if !has_skin => Err(Error::invalid("it has no glTF skin")),
        BranchSource::Nodes if skeleton.is_none() => Err(Error::invalid("it has no glTF nodes")),
        BranchSource::Skin | BranchSource::Nodes => Ok(skeleton),
        BranchSource::Auto => {
            Ok(skeleton.filter(|it| has_skin || !it.frames.is_empty() || nests_meshes(it)))
        }
        _ => Ok(None),
    }
}

/// Whether a mesh's node lies below another's, and elsewhere. Bark and leaves that are merely two
/// objects say nothing of branches.
fn nests_meshes(skeleton: &Skeleton) -> bool {
    let mut has_mesh = vec![false; skeleton.joints.len()];
    skeleton.bindings.iter().flatten().for_each(|&joint| has_mesh[joint as usize] = true);
    let mut mesh_pivots: Vec<Option<DVec3>> = Vec::new();
    skeleton.joints.iter().zip(has_mesh).any(|(joint, has_mesh)| {
        let above = joint.parent.and_then(|parent| mesh_pivots[parent as usize]);
        mesh_pivots.push(if has_mesh { Some(joint.pivot) } else { above });
        has_mesh && above.is_some_and(|pivot| pivot != joint.pivot)
    })
}

/// The file's own animation, for the joints that carry vertices.
fn replay(
    skeleton: &Skeleton,
    origin: DVec3,
    rig: &mut Rig,
    surface: &Surface,
) -> Result<Vec<BranchPose>> {
    let joints = rig.prune(surface, usize::MAX);
    if joints.len() > MAX_BRANCHES as usize {
        let count = joints.len();
        let message = format!("{count} animated branches are over the limit of {MAX_BRANCHES}");
        return Err(Error::invalid(message));
    }
    let poses = skeleton.frames.iter().flat_map(|frame| {
        joints.iter().map(|&joint| {
            // Without its scale, a branch still has its pivot in the right place.
            let (motion, pivot) = (frame[joint], skeleton.joints[joint].pivot);
            let rotation = motion.to_scale_rotation_translation().1.normalize();
            let position = motion.transform_point3(pivot) - origin - rotation * (pivot - origin);
            BranchPose { position: position.as_vec3(), rotation: rotation.as_quat() }
        })
    });
    Ok(poses.collect())
}

/// The triangles of all meshes, with one mesh's vertices after another's.
struct Surface {
    positions: Vec<Vec3>,
    triangles: Vec<[u32; 3]>,
    /// Each vertex's third of the triangles around it.
    areas: Vec<f32>,
    /// The longest side of its box.
    size: f32,
}

impl Surface {
    fn of(meshes: &[Mesh]) -> Self {
        let (mut positions, mut triangles) = (Vec::new(), Vec::new());
        for mesh in meshes {
            let first = positions.len() as u32;
            triangles.extend(mesh.triangles.iter().map(|corners| corners.map(|at| first + at)));
            positions.extend_from_slice(&mesh.positions);
        }
        let (mut areas, mut min, mut max) = (vec![0.0; positions.len()], Vec3::MAX, Vec3::MIN);
        for corners in &triangles {
            let [a, b, c] = corners.map(|vertex| positions[vertex as usize]);
            // Even a mesh without area has some branch that carries it.
            let third = ((b - a).cross(c - a).length() / 6.0).max(f32::MIN_POSITIVE);
            corners.iter().for_each(|&vertex| areas[vertex as usize] += third);
            (min, max) = (min.min(a.min(b).min(c)), max.max(a.max(b).max(c)));
        }
        Self { positions, triangles, areas, size: (max - min).max_element().max(1e-6) }
    }
}
