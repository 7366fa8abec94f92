//! The record of a camera.

use glam::Quat;

use super::fields::{Read, Reader, Writer, check};
use crate::ModelCamera;

pub(super) fn write(out: &mut Writer, camera: &ModelCamera) {
    out.f64s(&camera.position.to_array());
    out.f32s(&camera.rotation.to_array());
    out.u32(camera.is_orthographic.into());
    out.f32s(&[camera.height, camera.near]);
}

pub(super) fn read(input: &mut Reader) -> Read<ModelCamera> {
    let camera = ModelCamera {
        position: input.f64s::<3>()?.into(),
        rotation: Quat::from_array(input.f32s()?),
        is_orthographic: input.choice(&[false, true])?,
        height: input.f32()?,
        near: input.f32()?,
    };
    check(camera.is_sound(), "a camera is out of range")?;
    Ok(camera)
}
