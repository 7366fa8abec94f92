//! Clips, joints and morph targets. A batch succeeds whole or changes nothing.

use std::ffi::c_char;

use sastrugi::glam::Mat4;
use sastrugi::{Animation, InstanceId, Scene};

use crate::handles::{Handle, stale};
use crate::instance::{SastrugiInstanceId, SastrugiTransform};
use crate::pointers::*;
use crate::scene::{SastrugiModelId, SastrugiScene, about};
use crate::status::{SastrugiBool, SastrugiStatus, call};

/// One of a model's animations.
#[repr(C)]
#[derive(Clone, Copy, PartialEq)]
pub struct SastrugiClip {
    /// May be empty, and several may share one.
    pub name: *const c_char,
    pub seconds: f64,
}

/// A node of a model that a skin follows, that a clip moves, or that is a named socket on a bone.
#[repr(C)]
#[derive(Clone, Copy, PartialEq)]
pub struct SastrugiJoint {
    pub name: *const c_char,
    /// The index of its nearest ancestor among the joints, which comes before it, or -1.
    pub parent: i64,
    /// From its own space into the model's at rest, column by column.
    pub rest: [f32; 16],
}

/// How an instance plays a clip, whose time is the frame's times `speed`, plus `offset`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SastrugiAnimationDesc {
    pub struct_size: usize,
    pub instance: SastrugiInstanceId,
    /// A place in sastrugi_scene_list_model_clips; 0 by default. With -1 it rests.
    pub clip: i64,
    /// 1 by default.
    pub speed: f64,
    pub offset: f64,
    /// On by default. Without it, the first and the last pose hold.
    pub looping: SastrugiBool,
}
growable!(SastrugiAnimationDesc);

impl SastrugiAnimationDesc {
    fn new(instance: SastrugiInstanceId, animation: Option<Animation>) -> Self {
        let Animation { speed, offset, looping, .. } = animation.unwrap_or(Animation::new(0));
        let clip = animation.map_or(-1, |it| it.clip as i64);
        Self {
            struct_size: size_of::<Self>(),
            instance,
            clip,
            speed,
            offset,
            looping: looping.into(),
        }
    }

    fn animation(&self) -> Option<Animation> {
        let mut animation = Animation::new(usize::try_from(self.clip).ok()?);
        (animation.speed, animation.offset, animation.looping) =
            (self.speed, self.offset, self.looping != 0);
        Some(animation)
    }
}

impl Default for SastrugiAnimationDesc {
    fn default() -> Self {
        Self::new(SastrugiInstanceId::default(), Some(Animation::new(0)))
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_animation_desc_init(
    desc: *mut SastrugiAnimationDesc,
    size: usize,
) -> SastrugiStatus {
    init(desc, size)
}

fn has_model(model: SastrugiModelId) -> impl Fn(&Scene) -> bool + Send + Sync + 'static {
    move |scene| scene.model_materials(model.into()).is_some()
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_list_model_clips(
    scene: SastrugiScene,
    model: SastrugiModelId,
    out: *mut *const SastrugiClip,
    count: *mut usize,
) -> SastrugiStatus {
    give_all(out, count, || {
        scene.lend(about(format!("clips of {}", model.id), has_model(model)), |file, loan| {
            let clips = file.scene.model_clips(model.into()).ok_or_else(|| stale("model"))?;
            let clips = Vec::from_iter(
                clips
                    .iter()
                    .map(|it| SastrugiClip { name: loan.text(&it.name), seconds: it.seconds }),
            );
            Ok(loan.all(clips))
        })
    })
}

/// Parents come first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_list_model_joints(
    scene: SastrugiScene,
    model: SastrugiModelId,
    out: *mut *const SastrugiJoint,
    count: *mut usize,
) -> SastrugiStatus {
    give_all(out, count, || {
        scene.lend(about(format!("joints of {}", model.id), has_model(model)), |file, loan| {
            let joints = file.scene.model_joints(model.into()).ok_or_else(|| stale("model"))?;
            let joints = Vec::from_iter(joints.iter().map(|joint| SastrugiJoint {
                name: loan.text(&joint.name),
                parent: joint.parent.map_or(-1, |parent| parent as i64),
                rest: joint.rest.to_cols_array(),
            }));
            Ok(loan.all(joints))
        })
    })
}

/// The names of the morph targets of all its meshes, which may be empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_list_model_morph_targets(
    scene: SastrugiScene,
    model: SastrugiModelId,
    out: *mut *const *const c_char,
    count: *mut usize,
) -> SastrugiStatus {
    give_all(out, count, || {
        scene.lend(about(format!("targets of {}", model.id), has_model(model)), |file, loan| {
            let names =
                file.scene.model_morph_targets(model.into()).ok_or_else(|| stale("model"))?;
            Ok(loan.texts(names.iter()))
        })
    })
}

/// Has instances play clips. They blend over from what they play now within `fade_seconds`, from the
/// time of the last frame on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_play(
    scene: SastrugiScene,
    animations: *const SastrugiAnimationDesc,
    count: usize,
    fade_seconds: f64,
) -> SastrugiStatus {
    call(|| {
        let all = read_many(animations, count)?;
        let batch = Vec::from_iter(all.iter().map(|desc| (desc.instance.into(), desc.animation())));
        scene.edit(|scene| scene.play_or_stop(&batch, fade_seconds))
    })
}

/// What an instance plays, or is fading to.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_get_animation(
    scene: SastrugiScene,
    instance: SastrugiInstanceId,
    out: *mut SastrugiAnimationDesc,
) -> SastrugiStatus {
    fill(out, || {
        scene.edit(|scene| {
            scene.instance(instance.into()).ok_or_else(|| stale("instance"))?;
            Ok(SastrugiAnimationDesc::new(instance, scene.animation(instance.into())))
        })
    })
}

/// Pairs each instance with its `each` values.
fn rows<'a, T>(
    instances: &[SastrugiInstanceId],
    values: &'a [T],
    each: usize,
) -> Vec<(InstanceId, &'a [T])> {
    instances
        .iter()
        .enumerate()
        .map(|(row, &id)| (id.into(), &values[row * each..][..each]))
        .collect()
}

/// Poses instances from the program's own animation system. `matrices` holds `joint_count` for each, of
/// 16 numbers column by column, from the joint's space into the model's. That must be all of the model's
/// joints, or 0 to leave them to the clip again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_set_joint_matrices(
    scene: SastrugiScene,
    instances: *const SastrugiInstanceId,
    count: usize,
    matrices: *const f32,
    joint_count: usize,
) -> SastrugiStatus {
    call(|| {
        let matrices =
            slice(matrices.cast::<[f32; 16]>(), count.saturating_mul(joint_count), "matrices")?;
        let matrices = Vec::from_iter(matrices.iter().map(Mat4::from_cols_array));
        let batch = rows(slice(instances, count, "instances")?, &matrices, joint_count);
        scene.edit(|scene| scene.set_joint_matrices(&batch))
    })
}

/// The same with a weight for each of the model's morph targets.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_set_morph_weights(
    scene: SastrugiScene,
    instances: *const SastrugiInstanceId,
    count: usize,
    weights: *const f32,
    target_count: usize,
) -> SastrugiStatus {
    call(|| {
        let weights = slice(weights, count.saturating_mul(target_count), "weights")?;
        let batch = rows(slice(instances, count, "instances")?, weights, target_count);
        scene.edit(|scene| scene.set_morph_weights(&batch))
    })
}

/// Fills `out` with an instance's joints as they stand now, in the same form. `joint_count` is its model's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_get_joint_matrices(
    scene: SastrugiScene,
    instance: SastrugiInstanceId,
    out: *mut f32,
    joint_count: usize,
) -> SastrugiStatus {
    call(|| {
        let all = scene
            .edit(|scene| scene.joint_matrices(instance.into()).ok_or_else(|| stale("instance")))?;
        if all.len() != joint_count {
            return Err(sastrugi::Error::invalid(format!(
                "`joint_count` must be {}, not {joint_count}",
                all.len()
            )));
        }
        let out = out.cast::<[f32; 16]>();
        all.iter().enumerate().try_for_each(|(at, it)| {
            check(out, "out").and_then(|()| put(out.add(at), "out", it.to_cols_array()))
        })
    })
}

/// Has `child` follow one of `parent`'s joints, and stand at `local` in that joint's space, or with null
/// at its origin. sastrugi_scene_set_parent takes it off again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_attach_to_joint(
    scene: SastrugiScene,
    child: SastrugiInstanceId,
    parent: SastrugiInstanceId,
    joint: usize,
    local: *const SastrugiTransform,
) -> SastrugiStatus {
    call(|| {
        let local = slice(local, usize::from(!local.is_null()), "local")?.first();
        let local = local.map(|&it| it.into()).unwrap_or_default();
        scene.edit(|scene| scene.attach_to_joint(child.into(), parent.into(), joint, local))
    })
}
