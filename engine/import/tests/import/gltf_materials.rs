//! glTF's material extensions, and morph targets at their default weights.

use glam::{Vec2, Vec4};
use image::ImageFormat::Png;
use sastrugi_geometry::{ModelMaterial, Variant};
use serde_json::{Value, json};

use crate::gltf::{triangle, with};
use crate::*;

/// The triangle's material. It may use texture 0, whose texels are all `texel`.
fn material_with(texel: [u8; 4], material: Value) -> (Imported, ModelMaterial) {
    let text = with(&[
        ("/materials", json!([material])),
        ("/textures", json!([{ "source": 0 }])),
        ("/images", json!([{ "uri": "a.png" }])),
        ("/meshes/0/primitives/0/material", json!(0)),
    ]);
    let imported = try_files(&[("a.gltf", text.as_bytes()), ("a.png", &picture(texel, Png))]);
    let imported = imported.unwrap();
    let material = imported.model.materials[0].clone();
    (imported, material)
}

fn extended(name: &str, content: Value) -> ModelMaterial {
    let extensions = json!({ format!("KHR_materials_{name}"): content });
    let (imported, material) = material_with([255; 4], json!({ "extensions": extensions }));
    assert_eq!(imported.warnings, [""; 0]);
    material
}

#[test]
fn units_and_defaults_are_the_specifications() {
    let turned = extended("anisotropy", json!({ "anisotropyRotation": 0.5 }));
    assert!((turned.anisotropy_rotation - 28.648).abs() < 1e-3);
    assert_eq!(extended("sheen", json!({ "sheenRoughnessFactor": 7 })).sheen_roughness, 1.0);

    let red = [1.0, 0.0, 0.0];
    let endless = extended("volume", json!({ "attenuationColor": red }));
    let finite = extended("volume", json!({ "attenuationColor": red, "attenuationDistance": 1 }));
    assert_eq!((endless.attenuation_color, finite.attenuation_color), (Vec3::ONE, Vec3::X));

    let mut thin = json!({ "diffuseTransmissionFactor": 0.25 });
    let white = extended("diffuse_transmission", thin.clone());
    assert_eq!((white.translucency, white.translucency_color), (0.25, Vec3::ONE));
    thin["diffuseTransmissionColorFactor"] = json!([0, 0, 0]);
    let black = extended("diffuse_transmission", thin).translucency_color;
    assert!(black != Vec3::ZERO && black.max_element() < 1e-4);

    let unlit = json!({ "extensions": { "KHR_materials_unlit": {} }, "emissiveFactor": red });
    let unlit = material_with([0; 4], unlit).1;
    assert_eq!((unlit.unlit, unlit.emissive), (true, Vec3::ZERO));
}

#[test]
fn an_extensions_texture_has_its_own_place_and_scale() {
    let moved = json!({ "KHR_texture_transform": { "offset": [0.5, 0], "texCoord": 2 } });
    let normals = json!({ "index": 0, "scale": 0.25, "extensions": moved });
    let coat = extended("clearcoat", json!({ "clearcoatNormalTexture": normals }));
    let texture = coat.clearcoat_normal_texture.unwrap();
    assert_eq!((texture.uv_set, texture.texture_from_uv.translation), (2, Vec2::X / 2.0));
    assert_eq!(coat.clearcoat_normal_scale, 0.25);
}

#[test]
fn specular_glossiness_keeps_its_reflectance_and_its_gloss_per_texel() {
    let older = json!({ "extensions": { "KHR_materials_pbrSpecularGlossiness": {
        "diffuseFactor": [0.5, 0, 0, 1],
        "specularFactor": [1, 0.5, 0.25],
        "glossinessFactor": 0.75,
        "specularGlossinessTexture": { "index": 0 },
    } } });
    let (imported, it) = material_with([9, 9, 9, 200], older.clone());
    assert_eq!(imported.warnings, [""; 0]);
    assert_eq!((it.base_color, it.metallic, it.ior), (Vec4::new(0.5, 0.0, 0.0, 1.0), 0.0, 0.0));
    assert_eq!(it.specular_color, Vec3::new(1.0, 0.5, 0.25));
    assert_eq!(first_texel(&imported, it.specular_color_texture), [9, 9, 9, 200]);
    assert_eq!(
        (it.roughness, first_texel(&imported, it.metallic_roughness_texture)[1]),
        (1.0, 105)
    );
    let it = material_with([9, 9, 9, 255], older).1;
    assert_eq!((it.roughness, it.metallic_roughness_texture), (0.25, None));
}

#[test]
fn primitives_that_share_a_material_vary_apart() {
    let primitive = |mappings: Value| {
        let mut primitive = triangle()["meshes"][0]["primitives"][0].clone();
        primitive["material"] = 0.into();
        primitive["extensions"] = json!({ "KHR_materials_variants": { "mappings": mappings } });
        primitive
    };
    let primitives = [
        json!([{ "material": 1, "variants": [0, 1] }]),
        json!([{ "material": 2, "variants": [1, 7] }]),
        json!([]),
    ];
    let variants = json!({ "variants": [{ "name": "dusk" }, { "name": "dusk" }, {}] });
    let imported = load(
        "a.gltf",
        with(&[
            ("/extensions", json!({ "KHR_materials_variants": variants })),
            ("/materials", json!([{ "name": "a" }, { "name": "b" }, { "name": "c" }])),
            ("/meshes/0/primitives", json!(primitives.map(primitive))),
        ]),
    );
    let model = &imported.model;
    let looks = |variant| {
        let filled = Variant::filling(&model.variants, variant).unwrap();
        let slots = model.meshes[0].triangle_materials.iter();
        let name = |slot| &*model.materials[*filled.get(slot).unwrap_or(slot) as usize].name;
        String::from_iter(slots.map(name))
    };
    assert_eq!(["", "dusk", "dusk 1", "2"].map(looks), ["aaa", "baa", "bca", "aaa"]);
    assert_warned(&imported, "variants[7] does not exist");
}

#[test]
fn a_nodes_morph_weights_win_over_its_meshs() {
    // The target is the positions themselves, so a weight of 1 doubles the triangle.
    let own = |weights: Value| json!({ "mesh": 0, "weights": weights });
    let mut model = load(
        "a.gltf",
        with(&[
            ("/meshes/0/primitives/0/targets", json!([{ "POSITION": 0 }])),
            ("/meshes/0/weights", json!([1])),
            ("/nodes", json!([{ "mesh": 0 }, own(json!([0])), own(json!([2])), own(json!([1]))])),
            ("/scenes/0/nodes", json!([0, 1, 2, 3])),
        ]),
    )
    .model;
    assert!(model.meshes.len() == 1 && model.freeze());
    let sizes = model.placements.iter().map(|it| model.meshes[it.mesh as usize].positions[1].x);
    assert_eq!(Vec::from_iter(sizes), [2.0, 1.0, 3.0, 2.0]);
    assert_eq!(model.bounds.max.y, 3.0);
}
