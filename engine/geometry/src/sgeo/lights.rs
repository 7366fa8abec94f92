//! The record of a light.

use super::fields::{Read, Reader, Writer, check};
use crate::{ModelLight, ModelLightKind};

pub(super) fn write(out: &mut Writer, light: &ModelLight) {
    let ModelLight { kind, position, direction, color, intensity, range } = *light;
    let (kind, cone) = match kind {
        ModelLightKind::Point => (0, [0.0; 2]),
        ModelLightKind::Spot { inner_cone, outer_cone } => (1, [inner_cone, outer_cone]),
        ModelLightKind::Directional => (2, [0.0; 2]),
    };
    out.f32s(&cone);
    out.u32(kind);
    out.f64s(&position.to_array());
    out.f32s(&direction.to_array());
    out.f32s(&color.to_array());
    out.f32s(&[intensity, range.unwrap_or(0.0)]);
}

pub(super) fn read(input: &mut Reader) -> Read<ModelLight> {
    let [inner_cone, outer_cone] = input.f32s()?;
    let spot = ModelLightKind::Spot { inner_cone, outer_cone };
    let light = ModelLight {
        kind: input.choice(&[ModelLightKind::Point, spot, ModelLightKind::Directional])?,
        position: input.f64s::<3>()?.into(),
        direction: input.f32s::<3>()?.into(),
        color: input.f32s::<3>()?.into(),
        intensity: input.f32()?,
        range: Some(input.f32()?).filter(|&range| range != 0.0),
    };
    check(light.is_sound(), "a light is out of range")?;
    Ok(light)
}
