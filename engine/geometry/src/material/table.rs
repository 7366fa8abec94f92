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
                /// The share of diffuse light that passes through a two-sided surface, 0 to 1.
                translucency: f32 = 0.0, Factor::of(SHARE).needs("two_sided")
                    .gltf("KHR_materials_diffuse_transmission", "diffuseTransmissionFactor");
                /// An offset's length is clamped to this many metres, which culling relies on.
                max_offset: f32 = 1.0, Factor::of(AMOUNT).slider(0.0, 2.0);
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
            }
        }
    };
}
