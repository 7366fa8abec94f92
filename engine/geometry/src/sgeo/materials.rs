//! The record of a material, and the fields that are stored by key beside it.

use glam::Affine2;

use super::fields::{Read, Reader, Writer, check};
use crate::{AlphaMode, Filter, MAX_UV_SETS, ModelMaterial, Sampler, TextureRef, Wrap};
use crate::{FACTORS, TEXTURE_SLOTS, Variant, factor_index, slot_index};

/// The record is fixed, and holds the first so many rows of the material table.
const FACTORS_IN_RECORD: usize = 10;
const TEXTURES_IN_RECORD: usize = 5;

// A mode is stored as its index here: add to the end only.
const WRAPS: [Wrap; 3] = [Wrap::Repeat, Wrap::Clamp, Wrap::Mirror];
const FILTERS: [Filter; 2] = [Filter::Nearest, Filter::Linear];
const MIP_FILTERS: [Option<Filter>; 3] = [None, Some(Filter::Nearest), Some(Filter::Linear)];

fn index<T: PartialEq>(choices: &[T], value: T) -> u32 {
    choices.iter().position(|choice| *choice == value).expect("every mode is listed") as u32
}

pub(super) fn write(out: &mut Writer, material: &ModelMaterial) {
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
        ..
    } = *material;
    out.blob(name.as_bytes());
    out.f32s(&base_color.to_array());
    out.f32s(&emissive.to_array());
    out.f32s(&[metallic, roughness, normal_scale, occlusion_strength, alpha_cutoff, translucency]);
    out.u32(index(&AlphaMode::ALL, alpha_mode));
    out.u32(two_sided.into());
    let textures = material.standard_textures().into_iter().take(TEXTURES_IN_RECORD);
    textures.for_each(|texture| write_texture(out, texture.copied()));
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
        alpha_mode: input.choice(&AlphaMode::ALL)?,
        two_sided: input.choice(&[false, true])?,
        base_color_texture: read_texture(input, images)?,
        metallic_roughness_texture: read_texture(input, images)?,
        normal_texture: read_texture(input, images)?,
        occlusion_texture: read_texture(input, images)?,
        emissive_texture: read_texture(input, images)?,
        ..ModelMaterial::default()
    })
}

/// The fields that the records have no room for, where they differ from their defaults. `None` if
/// there are none.
pub(super) fn write_keyed(materials: &[ModelMaterial]) -> Option<Writer> {
    let (mut out, mut is_needed) = (Writer::default(), false);
    let defaults = ModelMaterial::default().factors();
    for material in materials {
        let values = material.factors();
        let factors = (FACTORS_IN_RECORD..FACTORS.len()).filter(|&at| values[at] != defaults[at]);
        let factors: Vec<_> = factors.collect();
        let slots = TEXTURE_SLOTS.iter().zip(material.standard_textures()).skip(TEXTURES_IN_RECORD);
        let slots: Vec<_> = slots.filter(|(_, texture)| texture.is_some()).collect();
        is_needed |= !(factors.is_empty() && slots.is_empty());
        out.list(factors, |out, at| {
            out.blob(FACTORS[at].key.as_bytes());
            out.f32s(&values[at].to_array());
        });
        out.list(slots, |out, (slot, texture)| {
            out.blob(slot.key.as_bytes());
            write_texture(out, texture.copied());
        });
    }
    is_needed.then_some(out)
}

/// One material's part of that. A key from a later release is skipped.
pub(super) fn read_keyed(input: &mut Reader, to: &mut ModelMaterial, images: usize) -> Read<()> {
    let mut values = to.factors();
    for (key, value) in input.list(|input| Ok((input.text()?, input.f32s::<4>()?)))? {
        factor_index(&key).inspect(|&at| values[at] = value.into());
    }
    to.set_factors(values);
    for (key, texture) in input.list(|input| Ok((input.text()?, read_texture(input, images)?)))? {
        slot_index(&key).inspect(|&at| *to.standard_textures_mut()[at] = texture);
    }
    Ok(())
}

pub(super) fn write_variant(out: &mut Writer, variant: &Variant) {
    out.blob(variant.name.as_bytes());
    out.list(&variant.materials, |out, (&slot, &material)| {
        out.u32(slot);
        out.u32(material);
    });
}

pub(super) fn read_variant(input: &mut Reader, materials: usize) -> Read<Variant> {
    let name = input.text()?;
    let pairs = input.list(|input| Ok((input.u32()?, input.u32()?)))?;
    let exist = pairs.iter().all(|&(slot, material)| (slot.max(material) as usize) < materials);
    check(exist, "a variant's material does not exist")?;
    Ok(Variant { name, materials: pairs.into_iter().collect() })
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
