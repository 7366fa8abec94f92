//! The record of a material.

use glam::Affine2;

use super::fields::{Read, Reader, Writer, check};
use crate::{AlphaMode, Filter, MAX_UV_SETS, ModelMaterial, Sampler, TextureRef, Wrap};

// A mode is stored as its index here: add to the end only.
const ALPHA_MODES: [AlphaMode; 3] = [AlphaMode::Opaque, AlphaMode::Mask, AlphaMode::Blend];
const WRAPS: [Wrap; 3] = [Wrap::Repeat, Wrap::Clamp, Wrap::Mirror];
const FILTERS: [Filter; 2] = [Filter::Nearest, Filter::Linear];
const MIP_FILTERS: [Option<Filter>; 3] = [None, Some(Filter::Nearest), Some(Filter::Linear)];

fn index<T: PartialEq>(choices: &[T], value: T) -> u32 {
    choices.iter().position(|choice| *choice == value).expect("every mode is listed") as u32
}

pub(super) fn write(out: &mut Writer, material: &ModelMaterial) {
    // No `..`: a new field must not compile until it has a place in the file.
    let ModelMaterial {
        ref name,
        base_color,
        metallic,
        roughness,
        emissive,
        normal_scale,
        occlusion_strength,
        alpha_mode,
        alpha_cutoff,
        two_sided,
        translucency,
        base_color_texture,
        metallic_roughness_texture,
        normal_texture,
        occlusion_texture,
        emissive_texture,
    } = *material;
    out.blob(name.as_bytes());
    out.f32s(&base_color.to_array());
    out.f32s(&emissive.to_array());
    out.f32s(&[metallic, roughness, normal_scale, occlusion_strength, alpha_cutoff, translucency]);
    out.u32(index(&ALPHA_MODES, alpha_mode));
    out.u32(two_sided.into());
    write_texture(out, base_color_texture);
    write_texture(out, metallic_roughness_texture);
    write_texture(out, normal_texture);
    write_texture(out, occlusion_texture);
    write_texture(out, emissive_texture);
}

pub(super) fn read(input: &mut Reader, images: usize) -> Read<ModelMaterial> {
    Ok(ModelMaterial {
        name: input.text()?,
        base_color: input.f32s::<4>()?.into(),
        emissive: input.f32s::<3>()?.into(),
        metallic: input.f32()?,
        roughness: input.f32()?,
        normal_scale: input.f32()?,
        occlusion_strength: input.f32()?,
        alpha_cutoff: input.f32()?,
        translucency: input.f32()?,
        alpha_mode: input.choice(&ALPHA_MODES)?,
        two_sided: input.choice(&[false, true])?,
        base_color_texture: read_texture(input, images)?,
        metallic_roughness_texture: read_texture(input, images)?,
        normal_texture: read_texture(input, images)?,
        occlusion_texture: read_texture(input, images)?,
        emissive_texture: read_texture(input, images)?,
    })
}

fn write_texture(out: &mut Writer, texture: Option<TextureRef>) {
    out.u32(texture.is_some().into());
    let Some(TextureRef { image, sampler, uv_set, texture_from_uv }) = texture else { return };
    let Sampler { wrap, mag, min, mip } = sampler;
    out.u32(image);
    out.u32(uv_set);
    wrap.into_iter().for_each(|wrap| out.u32(index(&WRAPS, wrap)));
    out.u32(index(&FILTERS, mag));
    out.u32(index(&FILTERS, min));
    out.u32(index(&MIP_FILTERS, mip));
    out.f32s(&texture_from_uv.to_cols_array());
}

fn read_texture(input: &mut Reader, images: usize) -> Read<Option<TextureRef>> {
    if !input.choice(&[false, true])? {
        return Ok(None);
    }
    let texture = TextureRef {
        image: input.u32()?,
        uv_set: input.u32()?,
        sampler: Sampler {
            wrap: [input.choice(&WRAPS)?, input.choice(&WRAPS)?],
            mag: input.choice(&FILTERS)?,
            min: input.choice(&FILTERS)?,
            mip: input.choice(&MIP_FILTERS)?,
        },
        texture_from_uv: Affine2::from_cols_array(&input.f32s()?),
    };
    check((texture.image as usize) < images, "a texture's image does not exist")?;
    check((texture.uv_set as usize) < MAX_UV_SETS, "a texture's UV set does not exist")?;
    Ok(Some(texture))
}
