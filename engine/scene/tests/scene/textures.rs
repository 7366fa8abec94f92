use std::sync::Arc;

use sastrugi_geometry::{CookedModel, EncodedImage, ModelMaterial, TextureRef};
use sastrugi_scene::*;

fn png(image: impl Into<image::DynamicImage>) -> Vec<u8> {
    let mut bytes = std::io::Cursor::new(Vec::new());
    image.into().write_to(&mut bytes, image::ImageFormat::Png).unwrap();
    bytes.into_inner()
}

#[test]
fn mips_average_light_and_not_codes() {
    let texels = vec![0, 0, 0, 0, 255, 255, 255, 255];
    let coarse = |space| {
        Texture::from_rgba8("t", [2, 1, 1], texels.clone(), space).unwrap().data().levels[1].clone()
    };
    assert_eq!(coarse(ColorSpace::Srgb), [188, 188, 188, 128]);
    assert_eq!(coarse(ColorSpace::Linear), [128; 4]);
    for code in 0..=255 {
        let flat = Texture::from_rgba8("t", [3, 3, 1], vec![code; 36], ColorSpace::Srgb).unwrap();
        assert_eq!(flat.data().levels[1], [code; 4]);
    }
}

#[test]
fn every_level_of_an_odd_volume_keeps_the_mean() {
    let texels: Vec<f32> = (0..13 * 7 * 5 * 4).map(|at| (at * at % 97) as f32).collect();
    let texture = Texture::from_rgba32f("t", [13, 7, 5], &texels).unwrap();
    let levels: Vec<Vec<f32>> =
        texture.data().levels.iter().map(|level| bytemuck::pod_collect_to_vec(level)).collect();
    assert_eq!(
        levels.iter().map(|level| level.len() / 4).collect::<Vec<_>>(),
        [13 * 7 * 5, 6 * 3 * 2, 3, 1]
    );
    let mean = |values: &[f32]| values.iter().sum::<f32>() / values.len() as f32;
    levels.iter().for_each(|level| assert!((mean(level) - mean(&texels)).abs() < 1e-3));
}

#[test]
fn a_sheet_becomes_slices_in_reading_order() {
    let sheet = image::GrayImage::from_fn(4, 4, |x, y| [(y * 4 + x) as u8].into());
    let sheet = Texture::decode("sheet", &png(sheet), ColorSpace::Linear).unwrap();
    let volume = sheet.to_volume(2, 2).unwrap();
    assert_eq!(volume.size(), [2, 2, 4]);
    let reds: Vec<_> = volume.data().levels[0].iter().step_by(4).copied().collect();
    assert_eq!(reds, [0, 1, 4, 5, 2, 3, 6, 7, 8, 9, 12, 13, 10, 11, 14, 15]);
    assert!(sheet.to_volume(3, 1).is_err() && sheet.to_volume(0, 1).is_err());
}

#[test]
fn sixteen_bit_data_keeps_more_than_eight_bits() {
    let image = image::ImageBuffer::<image::Luma<u16>, _>::from_pixel(1, 1, [100].into());
    let texture = Texture::decode("height", &png(image), ColorSpace::Linear).unwrap();
    let red = half::f16::from_ne_bytes(texture.data().levels[0].as_chunks().0[0]).to_f32();
    assert!((red * 65_535.0 - 100.0).abs() < 0.1);
}

#[test]
fn wrong_sizes_are_refused() {
    for size in [[0, 1, 1], [2, 1, 1], [16_385, 1, 1], [u32::MAX; 3]] {
        assert!(Texture::from_rgba8("t", size, vec![0; 4], ColorSpace::Srgb).is_err());
    }
}

#[test]
fn a_models_images_are_shared_and_a_broken_one_is_a_warning() {
    let bytes = png(image::RgbImage::new(2, 2));
    let image = |name: &str, bytes: &[u8]| EncodedImage { name: name.into(), bytes: bytes.into() };
    let of = |image| Some(TextureRef { image, ..TextureRef::default() });
    let material = ModelMaterial {
        base_color_texture: of(0),
        normal_texture: of(0),
        emissive_texture: of(1),
        occlusion_texture: of(1),
        ..ModelMaterial::default()
    };
    let model = CookedModel {
        images: vec![image("good", &bytes).into(), image("cut.png", &bytes[..30]).into()],
        materials: vec![material; 2].into(),
        ..CookedModel::default()
    };
    let mut warnings = Vec::new();
    let materials = Material::of_model(&model, &mut warnings);
    let data = |material: usize, slot: usize| {
        materials[material].standard_textures()[slot].unwrap().texture.data()
    };
    assert!(Arc::ptr_eq(&data(0, 0), &data(1, 0)));
    assert_eq!(
        (data(0, 0).format, data(0, 2).format),
        (TexelFormat::Rgba8Srgb, TexelFormat::Rgba8)
    );
    assert!(materials[0].emissive_texture.is_none());
    assert!(warnings.len() == 1 && warnings[0].starts_with("cut.png"), "{warnings:?}");
}
