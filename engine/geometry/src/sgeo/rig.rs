//! The sections of a model's rig, and of what its meshes need to deform.

use glam::{Affine3A, DAffine3, Quat};

use super::SgeoError;
use super::fields::{Read, Reader, Writer, check};
use crate::animation::*;
use crate::{CookedMesh, FACTORS, TEXTURE_SLOTS, factor_index, slot_index};

const INTERPOLATIONS: [Interpolation; 3] =
    [Interpolation::Step, Interpolation::Linear, Interpolation::Cubic];

fn write_mount(out: &mut Writer, mount: &Option<Mount>) {
    out.list(mount, |out, (joint, matrix)| {
        out.u32(*joint);
        out.f64s(&matrix.to_cols_array());
    });
}

fn read_mount(input: &mut Reader) -> Read<Option<Mount>> {
    input.optional(|input| Ok((input.u32()?, DAffine3::from_cols_array(&input.f64s()?))))
}

fn write_numbers(out: &mut Writer, numbers: &[f32]) {
    out.list(numbers, |out, &number| out.f32s(&[number]));
}

impl Rig {
    /// As a file stores it.
    pub fn to_bytes(&self) -> Vec<u8> {
        write(self).0
    }
}

pub(super) fn write(rig: &Rig) -> Writer {
    let mut out = Writer::default();
    out.f64s(&rig.model_from_rig.to_cols_array());
    out.list(&rig.joints, |out, joint| {
        out.blob(joint.name.as_bytes());
        out.list(joint.parent, Writer::u32);
        out.list(joint.parent_from_base, |out, base| out.f32s(&base.to_cols_array()));
        out.f32s(&joint.rest.translation.to_array());
        out.f32s(&joint.rest.rotation.to_array());
        out.f32s(&joint.rest.scale.to_array());
    });
    out.list(&rig.skins, |out, skin| {
        out.list(skin, |out, (joint, inverse_bind)| {
            out.u32(*joint);
            out.f32s(&inverse_bind.to_cols_array());
        });
    });
    out.list(&rig.bindings, |out, binding| {
        write_mount(out, &binding.mount);
        out.list(binding.skin, Writer::u32);
        out.u32(binding.first_weight);
    });
    out.list(&rig.light_mounts, write_mount);
    out.list(&rig.camera_mounts, write_mount);
    write_numbers(&mut out, &rig.values);
    out.list(&rig.weight_names, |out, name| out.blob(name.as_bytes()));
    out.list(&rig.properties, |out, property| {
        let (kind, of, key) = match property.kind {
            PropertyKind::Factor(of, row) => (0, of, FACTORS[row as usize].key),
            PropertyKind::TextureTransform(of, row) => (1, of, TEXTURE_SLOTS[row as usize].key),
            PropertyKind::Light(of) => (2, of, ""),
            PropertyKind::Camera(of) => (3, of, ""),
        };
        [kind, of, property.first].into_iter().for_each(|word| out.u32(word));
        out.blob(key.as_bytes());
    });
    out.list(&rig.clips, |out, clip| {
        out.blob(clip.name.as_bytes());
        out.f32s(&[clip.seconds]);
        out.list(&clip.channels, write_channel);
    });
    out
}

fn write_channel(out: &mut Writer, Channel { target, keys }: &Channel) {
    let words = match *target {
        Target::Translation(joint) => [0, joint, 0],
        Target::Rotation(joint) => [1, joint, 0],
        Target::Scale(joint) => [2, joint, 0],
        Target::Values(first, count) => [3, first, count],
    };
    words.into_iter().for_each(|word| out.u32(word));
    out.u32(INTERPOLATIONS.iter().take_while(|&&it| it != keys.interpolation).count() as u32);
    write_numbers(out, &keys.times);
    write_numbers(out, &keys.values);
}

/// For a model with so many materials, lights and cameras.
pub(super) fn read(input: &mut Reader, counts: [usize; 3]) -> Read<Rig> {
    let matrix = |input: &mut Reader| Ok(Affine3A::from_cols_array(&input.f32s()?));
    let rig = Rig {
        model_from_rig: DAffine3::from_cols_array(&input.f64s()?),
        joints: input.list(|input| {
            Ok(RigJoint {
                name: input.text()?,
                parent: input.optional(Reader::u32)?,
                parent_from_base: input.optional(matrix)?,
                rest: Trs {
                    translation: input.f32s::<3>()?.into(),
                    rotation: Quat::from_array(input.f32s()?),
                    scale: input.f32s::<3>()?.into(),
                },
            })
        })?,
        skins: input.list(|input| input.list(|input| Ok((input.u32()?, matrix(input)?))))?,
        bindings: input.list(|input| {
            let (mount, skin) = (read_mount(input)?, input.optional(Reader::u32)?);
            Ok(Binding { mount, skin, first_weight: input.u32()? })
        })?,
        light_mounts: input.list(read_mount)?,
        camera_mounts: input.list(read_mount)?,
        values: input.list(Reader::f32)?,
        weight_names: input.list(Reader::text)?,
        // One that a later release has added stays still.
        properties: input.list(read_property)?.into_iter().flatten().collect(),
        clips: input.list(|input| {
            let (name, seconds) = (input.text()?, input.f32()?.max(0.0));
            Ok(Clip { name, seconds, channels: input.list(read_channel)? })
        })?,
    };
    rig.check(counts).map_err(SgeoError::Damaged)?;
    Ok(rig)
}

fn read_property(input: &mut Reader) -> Read<Option<Property>> {
    let (kind, of, first, key) = (input.u32()?, input.u32()?, input.u32()?, input.text()?);
    let kind = match kind {
        0 => factor_index(&key).map(|row| PropertyKind::Factor(of, row as u32)),
        1 => slot_index(&key).map(|row| PropertyKind::TextureTransform(of, row as u32)),
        2 => Some(PropertyKind::Light(of)),
        3 => Some(PropertyKind::Camera(of)),
        _ => None,
    };
    Ok(kind.map(|kind| Property { kind, first }))
}

fn read_channel(input: &mut Reader) -> Read<Channel> {
    let (kind, at, count) = (input.choice(&[0, 1, 2, 3])?, input.u32()?, input.u32()?);
    let targets = [
        Target::Translation(at),
        Target::Rotation(at),
        Target::Scale(at),
        Target::Values(at, count),
    ];
    let interpolation = input.choice(&INTERPOLATIONS)?;
    let (times, values) = (input.list(Reader::f32)?, input.list(Reader::f32)?);
    Ok(Channel { target: targets[kind], keys: Keys { interpolation, times, values } })
}

pub(super) fn write_shares(out: &mut Writer, shares: &[Share]) {
    out.list(shares, |out, share| {
        out.0.extend(share.corners.as_flattened());
        out.0.extend(share.joint.to_le_bytes());
    });
}

pub(super) fn read_shares(input: &mut Reader) -> Read<Vec<Share>> {
    input.list(|input| {
        let [a, b, c, d, e, f, joint @ ..] = input.array::<8>()?;
        Ok(Share { corners: [[a, b, c], [d, e, f]], joint: u16::from_le_bytes(joint) })
    })
}

/// `None` if no mesh deforms.
pub(super) fn write_deformations(meshes: &[CookedMesh]) -> Option<Writer> {
    meshes.iter().find(|mesh| mesh.deformation.is_some())?;
    let mut out = Writer::default();
    out.list(meshes, |out, mesh| {
        out.list(&mesh.deformation, |out, own| {
            write_shares(out, &own.shares);
            out.list(&own.node_shares, |out, shares| write_shares(out, shares));
            write_numbers(out, &own.target_reaches);
            out.f32s(&[own.morph_step]);
        });
    });
    Some(out)
}

pub(super) fn read_deformation(input: &mut Reader) -> Read<Option<MeshDeformation>> {
    input.optional(|input| {
        let own = MeshDeformation {
            shares: read_shares(input)?,
            node_shares: input.list(read_shares)?,
            target_reaches: input.list(Reader::f32)?,
            morph_step: input.f32()?,
        };
        let exists = |share: &Share| usize::from(share.joint) < own.shares.len();
        let fits = own.shares.len() <= MAX_JOINTS
            && own
                .node_shares
                .iter()
                .all(|it| it.len() <= own.shares.len() && it.iter().all(exists))
            && own.target_reaches.len() <= MAX_MORPH_TARGETS
            && own.target_reaches.iter().all(|&reach| reach >= 0.0);
        check(fits && own.morph_step > 0.0, "a mesh's joints or morph targets are out of range")?;
        Ok(own)
    })
}
