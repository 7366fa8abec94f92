//! `KHR_texture_basisu`. Basis Universal's encoder made the two files, of 16x8 texels with mipmaps.

use serde_json::{Value, json};

use crate::*;

const FILES: [&[u8]; 2] =
    [include_bytes!("quarters-etc1s.ktx2"), include_bytes!("quarters-uastc.ktx2")];
/// In reading order.
const QUARTERS: [[u8; 4]; 4] =
    [[220, 30, 30, 255], [30, 200, 40, 255], [40, 60, 230, 255], [240, 220, 60, 64]];

fn textured(image: &[u8], fallback: Value) -> Imported {
    let texture =
        json!({ "source": fallback, "extensions": { "KHR_texture_basisu": { "source": 0 } } });
    let text = gltf::with(&[
        ("/extensionsRequired", json!(["KHR_texture_basisu"])),
        ("/meshes/0/primitives/0/material", json!(0)),
        ("/materials", json!([{ "emissiveTexture": { "index": 0 } }])),
        ("/textures", json!([texture])),
        ("/images", json!([{ "uri": "a.ktx2" }, { "uri": "gone.png" }])),
    ]);
    try_files(&[("a.gltf", text.as_bytes()), ("a.ktx2", image)]).unwrap()
}

#[test]
fn both_codecs_give_the_encoded_colours_also_when_the_fallback_is_missing() {
    for (file, fallback) in FILES.into_iter().zip([Value::Null, json!(1)]) {
        let imported = textured(file, fallback);
        assert_eq!(imported.warnings, [""; 0]);
        let image = image::load_from_memory(&imported.model.images[0].bytes).unwrap().into_rgba8();
        assert_eq!(image.dimensions(), (16, 8));
        for (x, y, texel) in image.enumerate_pixels() {
            let wanted = QUARTERS[(x / 8 + y / 4 * 2) as usize];
            assert!((0..4).all(|c| texel[c].abs_diff(wanted[c]) <= 8), "{texel:?} at {x}, {y}");
        }
    }
}

#[test]
fn a_damaged_image_is_left_out_with_a_warning() {
    for file in FILES {
        assert_warned(
            &textured(&file[..file.len() - 9], Value::Null),
            "a.ktx2: not a readable KTX2",
        );
        for (at, flip) in (0..file.len()).flat_map(|at| [(at, 0x01), (at, 0xff)]) {
            let mut damaged = file.to_vec();
            damaged[at] ^= flip;
            let imported = textured(&damaged, Value::Null);
            let left_out = imported.warnings.iter().filter(|it| it.contains("is left out"));
            assert_eq!(left_out.count() + imported.model.images.len(), 1, "byte {at}");
        }
    }
}
