//! The one declaration of a material's fields. `docs/development.md` says how to add one.

/// Calls the macro `$then` with every factor and every texture of a material.
///
/// `ModelMaterial`, the public `Material`, the C descriptor and the shaders' record are declared
/// through it. Scene files, `.sgeo`, glTF extensions and the viewer loop over [`FACTORS`](crate::FACTORS)
/// and [`TEXTURE_SLOTS`](crate::TEXTURE_SLOTS), which hold the expressions at the ends of its rows.
///
/// Add rows only at the end of each list: the order is the layout of the C descriptor, and the
/// numbering of the C interface's texture slots.
#[macro_export]
macro_rules! with_material_fields {
    ($then:ident) => {
        $then! {
            factors {
                /// Linear RGBA.
                base_color: Vec4 = [0.6, 0.6, 0.6, 1.0], Factor::of(Reflectance);
                /// 0 for a dielectric, 1 for a metal.
                metallic: f32 = 0.0, Factor::of(SHARE);
                /// Perceptual roughness, 0 to 1.
                roughness: f32 = 0.6, Factor::of(SHARE);
                /// Linear RGB, in nits.
                emissive: Vec3 = [0.0; 3], Factor::of(Radiance);
                /// Scales the normal texture's X and Y.
                normal_scale: f32 = 1.0,
                    Factor::of(FINITE).slider(0.0, 2.0).needs("normal_texture");
                /// How much of the occlusion texture applies, 0 to 1.
                occlusion_strength: f32 = 1.0, Factor::of(SHARE).needs("occlusion_texture");
                /// What the base colour's alpha does.
                alpha_mode: AlphaMode = AlphaMode::Opaque, Factor::of(Choice(AlphaMode::WORDS));
                /// Pixels whose alpha or `opacity_mask` is below this are dropped.
                alpha_cutoff: f32 = 0.5, Factor::of(FINITE);
                /// Whether back faces are drawn.
                two_sided: bool = false, Factor::of(Flag);
                /// The share of diffuse light that passes through a thin surface, 0 to 1.
                translucency: f32 = 0.0, Factor::of(SHARE)
                    .gltf("KHR_materials_diffuse_transmission", "diffuseTransmissionFactor");
                /// An offset's length is clamped to this many metres, which culling relies on.
                max_offset: f32 = 1.0, Factor::of(AMOUNT).slider(0.0, 2.0);
                /// Whether the base colour is shown as it is, without lighting.
                unlit: bool = false, Factor::of(Flag).gltf("KHR_materials_unlit", "");
                /// The index of refraction. With 0, `specular_color` is the reflectance head on.
                ior: f32 = 1.5, Factor::of(Number(0.0, 1000.0)).slider(1.0, 3.0)
                    .gltf("KHR_materials_ior", "ior");
                /// The strength of a dielectric's reflection, 0 to 1.
                specular: f32 = 1.0,
                    Factor::of(SHARE).gltf("KHR_materials_specular", "specularFactor");
                /// Linear RGB that multiplies a dielectric's reflectance head on.
                specular_color: Vec3 = [1.0; 3], Factor::of(Reflectance)
                    .gltf("KHR_materials_specular", "specularColorFactor");
                /// The strength of the clear coat, 0 to 1.
                clearcoat: f32 = 0.0,
                    Factor::of(SHARE).gltf("KHR_materials_clearcoat", "clearcoatFactor");
                /// The clear coat's perceptual roughness, 0 to 1.
                clearcoat_roughness: f32 = 0.0, Factor::of(SHARE).needs("clearcoat")
                    .gltf("KHR_materials_clearcoat", "clearcoatRoughnessFactor");
                /// Scales the X and Y of the clear coat's normal texture.
                clearcoat_normal_scale: f32 = 1.0,
                    Factor::of(FINITE).slider(0.0, 2.0).needs("clearcoat_normal_texture")
                    .gltf("KHR_materials_clearcoat", "clearcoatNormalTexture/scale");
                /// Linear RGB of the sheen of cloth. Black is none.
                sheen_color: Vec3 = [0.0; 3],
                    Factor::of(Reflectance).gltf("KHR_materials_sheen", "sheenColorFactor");
                /// The sheen's perceptual roughness, 0 to 1.
                sheen_roughness: f32 = 0.0, Factor::of(SHARE).needs("sheen_color")
                    .gltf("KHR_materials_sheen", "sheenRoughnessFactor");
                /// How far highlights stretch along the tangent, 0 to 1.
                anisotropy: f32 = 0.0,
                    Factor::of(SHARE).gltf("KHR_materials_anisotropy", "anisotropyStrength");
                /// Turns that direction from the tangent towards the bitangent, in degrees.
                anisotropy_rotation: f32 = 0.0,
                    Factor::of(FINITE).slider(0.0, 180.0).needs("anisotropy")
                    .gltf("KHR_materials_anisotropy", "anisotropyRotation").radians_in_gltf();
                /// The strength of a thin film's colours, 0 to 1.
                iridescence: f32 = 0.0,
                    Factor::of(SHARE).gltf("KHR_materials_iridescence", "iridescenceFactor");
                /// The film's index of refraction.
                iridescence_ior: f32 = 1.3,
                    Factor::of(Number(1.0, 1000.0)).slider(1.0, 3.0).needs("iridescence")
                    .gltf("KHR_materials_iridescence", "iridescenceIor");
                /// The film's thickness where its texture is 0, in nanometres.
                iridescence_thickness_min: f32 = 100.0,
                    Factor::of(AMOUNT).slider(0.0, 1200.0).needs("iridescence_thickness_texture")
                    .gltf("KHR_materials_iridescence", "iridescenceThicknessMinimum");
                /// The film's thickness where its texture is 1 or absent, in nanometres.
                iridescence_thickness_max: f32 = 400.0,
                    Factor::of(AMOUNT).slider(0.0, 1200.0).needs("iridescence")
                    .gltf("KHR_materials_iridescence", "iridescenceThicknessMaximum");
                /// Linear RGB of the diffuse light that passes through. Black takes the base colour.
                translucency_color: Vec3 = [0.0; 3], Factor::of(Reflectance).needs("translucency")
                    .gltf("KHR_materials_diffuse_transmission", "diffuseTransmissionColorFactor");
                /// The share of the light entering a dielectric that passes as through glass, 0 to 1.
                transmission: f32 = 0.0,
                    Factor::of(SHARE).gltf("KHR_materials_transmission", "transmissionFactor");
                /// How deep the body behind the surface is, in the mesh's units. 0 is a thin wall.
                thickness: f32 = 0.0, Factor::of(AMOUNT).needs("transmission")
                    .gltf("KHR_materials_volume", "thicknessFactor");
                /// Linear RGB that white light has after `attenuation_distance` in that body.
                attenuation_color: Vec3 = [1.0; 3], Factor::of(Reflectance).needs("thickness")
                    .gltf("KHR_materials_volume", "attenuationColor");
                /// That distance, in metres.
                attenuation_distance: f32 = 1.0,
                    Factor::of(Number(1e-6, f32::MAX)).slider(0.01, 2.0).needs("attenuation_color")
                    .gltf("KHR_materials_volume", "attenuationDistance");
                /// How far refraction parts the colours: 20 divided by the Abbe number.
                dispersion: f32 = 0.0, Factor::of(AMOUNT).slider(0.0, 2.0).needs("thickness")
                    .gltf("KHR_materials_dispersion", "dispersion");
            }
            textures {
                /// sRGB colour and linear alpha.
                base_color_texture: TextureSlot::color().multiplies(&["base_color"]);
                /// Roughness in green, metallic in blue.
                metallic_roughness_texture:
                    TextureSlot::data().multiplies(&["metallic", "roughness"]);
                /// Tangent-space normals, green pointing to the image's top.
                normal_texture: TextureSlot::data();
                /// Ambient occlusion in red.
                occlusion_texture: TextureSlot::data();
                /// sRGB colour.
                emissive_texture: TextureSlot::color().multiplies(&["emissive"]);
                /// Multiplies `specular` by its alpha.
                specular_texture: TextureSlot::data().multiplies(&["specular"])
                    .gltf("KHR_materials_specular", "specularTexture");
                /// sRGB colour.
                specular_color_texture: TextureSlot::color().multiplies(&["specular_color"])
                    .gltf("KHR_materials_specular", "specularColorTexture");
                /// Multiplies `clearcoat` by its red.
                clearcoat_texture: TextureSlot::data().multiplies(&["clearcoat"])
                    .gltf("KHR_materials_clearcoat", "clearcoatTexture");
                /// Multiplies `clearcoat_roughness` by its green.
                clearcoat_roughness_texture: TextureSlot::data().multiplies(&["clearcoat_roughness"])
                    .gltf("KHR_materials_clearcoat", "clearcoatRoughnessTexture");
                /// The clear coat's tangent-space normals. Without it the coat has the mesh's.
                clearcoat_normal_texture: TextureSlot::data()
                    .gltf("KHR_materials_clearcoat", "clearcoatNormalTexture");
                /// sRGB colour.
                sheen_color_texture: TextureSlot::color().multiplies(&["sheen_color"])
                    .gltf("KHR_materials_sheen", "sheenColorTexture");
                /// Multiplies `sheen_roughness` by its alpha.
                sheen_roughness_texture: TextureSlot::data().multiplies(&["sheen_roughness"])
                    .gltf("KHR_materials_sheen", "sheenRoughnessTexture");
                /// The direction in tangent space in red and green, and the strength in blue.
                anisotropy_texture: TextureSlot::data().multiplies(&["anisotropy"])
                    .gltf("KHR_materials_anisotropy", "anisotropyTexture");
                /// Multiplies `iridescence` by its red.
                iridescence_texture: TextureSlot::data().multiplies(&["iridescence"])
                    .gltf("KHR_materials_iridescence", "iridescenceTexture");
                /// Its green goes from the film's least thickness to its greatest.
                iridescence_thickness_texture: TextureSlot::data()
                    .gltf("KHR_materials_iridescence", "iridescenceThicknessTexture");
                /// Multiplies `translucency` by its alpha.
                translucency_texture: TextureSlot::data().multiplies(&["translucency"])
                    .gltf("KHR_materials_diffuse_transmission", "diffuseTransmissionTexture");
                /// sRGB colour.
                translucency_color_texture: TextureSlot::color().multiplies(&["translucency_color"])
                    .gltf("KHR_materials_diffuse_transmission", "diffuseTransmissionColorTexture");
                /// Multiplies `transmission` by its red.
                transmission_texture: TextureSlot::data().multiplies(&["transmission"])
                    .gltf("KHR_materials_transmission", "transmissionTexture");
                /// Multiplies `thickness` by its green.
                thickness_texture: TextureSlot::data().multiplies(&["thickness"])
                    .gltf("KHR_materials_volume", "thicknessTexture");
            }
        }
    };
}
