//! FBX materials. ufbx maps Lambert, Phong and each vendor's physical material onto one model.

use glam::{Affine2, DVec3, Vec2, Vec3, Vec4};
use rustc_hash::FxHashMap;
use sastrugi_geometry::{EncodedImage, MAX_UV_SETS, ModelMaterial, TextureRef, Wrap};
use ufbx::{Material, MaterialMap, Ref, ShaderType, Texture, TextureType, WrapMode};

use crate::Read;
use crate::files::{self, Files};
use crate::maps::{Maps, Scalar, Slots, or_warn};

/// Converts materials and loads images as they are first used.
#[derive(Default)]
pub struct Materials {
    /// By the material's element; `None` for the plain one.
    indices: FxHashMap<Option<u32>, u32>,
    /// By the index of the file that they were embedded from.
    embedded: FxHashMap<u32, Read<u32>>,
    converted: Vec<(ModelMaterial, Slots)>,
    maps: Maps,
}

fn number(map: &MaterialMap) -> Option<f32> {
    Some(map.value_vec4.x.clamp(0.0, 1e8) as f32).filter(|it| map.has_value && it.is_finite())
}

fn color(map: &MaterialMap) -> Option<Vec3> {
    let (value, is_grey) = (map.value_vec4, map.value_components == 1);
    let color = if is_grey { DVec3::splat(value.x) } else { DVec3::new(value.x, value.y, value.z) };
    (map.has_value && color.is_finite())
        .then(|| color.clamp(DVec3::ZERO, DVec3::splat(1e8)).as_vec3())
}

fn share(value: f32) -> f32 {
    value.min(1.0)
}

fn mean(color: Vec3) -> f32 {
    color.element_sum() / 3.0
}

impl Materials {
    /// The model's index for a material, or for none. `mesh` gives the names of UV sets.
    pub fn index(
        &mut self,
        source: Option<&Ref<Material>>,
        mesh: &ufbx::Mesh,
        files: &mut Files,
    ) -> u32 {
        let key = source.map(|it| it.element.element_id);
        if let Some(&index) = self.indices.get(&key) {
            return index;
        }
        let (material, slots) = match source {
            Some(source) => {
                let mut material = factors(source, files);
                self.set_specular(&mut material, source, mesh, files);
                if source.features.pbr.enabled {
                    self.set_layers(&mut material, source, mesh, files);
                }
                (material, self.slots(source, mesh, files))
            }
            None => Default::default(),
        };
        // Modelling programs show both sides, and FBX has no reliable way to say otherwise.
        self.converted.push((ModelMaterial { two_sided: true, ..material }, slots));
        *self.indices.entry(key).or_insert(self.converted.len() as u32 - 1)
    }

    pub fn finish(self, files: &mut Files) -> (Vec<ModelMaterial>, Vec<EncodedImage>) {
        self.maps.finish(self.converted, files)
    }

    /// The texture of the first of `maps` that has one.
    fn first_of(
        &mut self,
        maps: &[&MaterialMap],
        mesh: &ufbx::Mesh,
        files: &mut Files,
    ) -> Option<TextureRef> {
        let mut enabled = maps.iter().filter(|map| map.texture_enabled);
        let texture = enabled.find_map(|map| map.texture.as_ref())?;
        or_warn(self.texture(texture, mesh, files), files)
    }

    fn set_specular(
        &mut self,
        material: &mut ModelMaterial,
        source: &Material,
        mesh: &ufbx::Mesh,
        files: &mut Files,
    ) {
        let pbr = &source.pbr;
        let texture = self.first_of(&[&pbr.specular_color, &pbr.specular_factor], mesh, files);
        let tint = color(&pbr.specular_color).filter(|_| texture.is_none()).unwrap_or(Vec3::ONE);
        let weight = number(&pbr.specular_factor).filter(|_| pbr.specular_factor.texture.is_none());
        let weight = weight.map_or(1.0, share);
        material.specular_color_texture = texture;
        if source.shader_type == ShaderType::E3DsMaxPbrSpecGloss {
            (material.ior, material.specular_color) = (0.0, tint.min(Vec3::ONE));
        } else if source.features.pbr.enabled && source.shader_type != ShaderType::BlenderPhong {
            (material.specular, material.specular_color) = (weight, tint);
            material.ior = number(&pbr.specular_ior).map_or(material.ior, |it| it.clamp(1.0, 10.0));
        } else if source.shader_type == ShaderType::FbxLambert || weight * tint == Vec3::ZERO {
            material.specular = 0.0;
        } else if tint.max_element() - tint.min_element() >= 0.05 {
            // Phong's colour has no physical scale, so only its hue counts.
            material.specular_color = tint / tint.max_element();
        }
    }

    /// What a physical material has besides its base.
    fn set_layers(
        &mut self,
        material: &mut ModelMaterial,
        source: &Material,
        mesh: &ufbx::Mesh,
        files: &mut Files,
    ) {
        let pbr = &source.pbr;
        let weight = |map| number(map).map_or(0.0, share);
        let mut texture = |map: &MaterialMap| self.first_of(&[map], mesh, files);
        let mapped =
            |map, texture: Option<TextureRef>| (texture.map_or(weight(map), |_| 1.0), texture);
        material.unlit = source.features.unlit.enabled;

        (material.transmission, material.transmission_texture) =
            mapped(&pbr.transmission_factor, texture(&pbr.transmission_factor));
        // Here the base colour tints what passes.
        let tint =
            color(&pbr.transmission_color).filter(|_| material.transmission_texture.is_none());
        if let Some(tint) = tint {
            let tint = tint.min(Vec3::ONE).extend(material.base_color.w);
            material.base_color = material.base_color.lerp(tint, material.transmission);
        }

        (material.clearcoat, material.clearcoat_texture) =
            mapped(&pbr.coat_factor, texture(&pbr.coat_factor));
        if material.clearcoat > 0.0 {
            (material.clearcoat_roughness, material.clearcoat_roughness_texture) =
                mapped(&pbr.coat_roughness, texture(&pbr.coat_roughness));
        }

        let sheen = number(&pbr.sheen_factor).map_or(1.0, share);
        let sheen_texture = (sheen > 0.0).then(|| texture(&pbr.sheen_color)).flatten();
        let sheen_color = sheen_texture.map(|_| Vec3::ONE).or(color(&pbr.sheen_color));
        material.sheen_color = sheen * sheen_color.unwrap_or_default().min(Vec3::ONE);
        if material.sheen_color != Vec3::ZERO {
            material.sheen_color_texture = sheen_texture;
            material.sheen_roughness = weight(&pbr.sheen_roughness);
        }

        // 3ds Max states the ratio of the two roughnesses, which is 1 without anisotropy.
        if source.shader_type != ShaderType::E3DsMaxPhysicalMaterial {
            material.anisotropy = weight(&pbr.specular_anisotropy);
        }
        if material.anisotropy > 0.0 {
            material.anisotropy_rotation = 360.0 * weight(&pbr.specular_rotation);
        }

        // OpenPBR has a weight and micrometres, and the others only nanometres.
        let film = number(&pbr.thin_film_factor).map(share);
        let thickness = number(&pbr.thin_film_thickness).unwrap_or(0.0);
        if thickness > 0.0 && film != Some(0.0) {
            material.iridescence = film.unwrap_or(1.0);
            material.iridescence_thickness_max = thickness * film.map_or(1.0, |_| 1000.0);
            material.iridescence_ior = number(&pbr.thin_film_ior)
                .map_or(material.iridescence_ior, |it| it.clamp(1.0, 10.0));
        }
    }

    fn slots(&mut self, source: &Material, mesh: &ufbx::Mesh, files: &mut Files) -> Slots {
        let (pbr, fbx) = (&source.pbr, &source.fbx);
        let mut first_of = |maps: &[&MaterialMap]| self.first_of(maps, mesh, files);
        // Phong's shininess rises with gloss; Blender puts roughness in its place.
        let is_gloss = source.shader_type == ShaderType::FbxPhong;
        let roughness =
            first_of(&[&pbr.roughness]).map(|it| Scalar { is_inverted: is_gloss, ..it.into() });
        let gloss =
            first_of(&[&pbr.glossiness]).map(|it| Scalar { is_inverted: true, ..it.into() });
        let opacity = [&pbr.opacity, &fbx.transparency_color, &fbx.transparency_factor];
        let slots = Slots {
            color: first_of(&[&pbr.base_color, &fbx.diffuse_color]),
            opacity: first_of(&opacity).map(Scalar::from),
            roughness: roughness.or(gloss),
            metallic: first_of(&[&pbr.metalness]).map(Scalar::from),
            normal: None,
            bump: first_of(&[&pbr.normal_map, &fbx.normal_map, &fbx.bump]),
            occlusion: first_of(&[&pbr.ambient_occlusion]),
            emissive: first_of(&[&pbr.emission_color, &fbx.emission_color]),
        };
        for (what, maps) in [
            ("displacement", [&pbr.displacement_map, &fbx.displacement]),
            ("reflection", [&fbx.reflection_color, &fbx.reflection_color]),
        ] {
            if maps.iter().any(|map| map.texture.is_some()) {
                files.warn(format!("{what} maps are left out"));
            }
        }
        slots
    }

    fn texture(
        &mut self,
        source: &Texture,
        mesh: &ufbx::Mesh,
        files: &mut Files,
    ) -> Read<TextureRef> {
        let name = files::quoted(&source.element.name);
        let file = source.file_textures.first().ok_or(format!("{name} is procedural"))?;
        if source.type_ != TextureType::File && source.file_textures.len() > 1 {
            files.warn(format!("of the images that the texture {name} blends, the first is used"));
        }
        let uv_set = mesh.uv_sets.iter().position(|set| *set.name == *file.uv_set);
        let uv_set = uv_set.filter(|&set| set < MAX_UV_SETS).unwrap_or(0) as u32;
        let mut texture =
            TextureRef { image: self.image(file, files)?, uv_set, ..Default::default() };
        let wrap = |mode| if mode == WrapMode::Clamp { Wrap::Clamp } else { Wrap::Repeat };
        texture.sampler.wrap = [file.wrap_u, file.wrap_v].map(wrap);
        // Programs write a texture's repeats as its scale, with V upwards.
        let m = &file.texture_to_uv;
        let own = Affine2::from_cols_array(
            &[m.m00, m.m10, m.m01, m.m11, m.m03, m.m13].map(|it| it as f32),
        );
        let flip = Affine2::from_scale_angle_translation(Vec2::new(1.0, -1.0), 0.0, Vec2::Y);
        if file.has_uv_transform && (flip * own * flip).is_finite() {
            texture.texture_from_uv = flip * own * flip;
        }
        Ok(texture)
    }

    fn image(&mut self, texture: &Texture, files: &mut Files) -> Read<u32> {
        let stated = [&texture.relative_filename, &texture.absolute_filename];
        let name: &str =
            stated.into_iter().find(|name| !name.is_empty()).map_or("an image", |it| it);
        if !texture.content.is_empty() {
            let key =
                if texture.has_file { texture.file_index } else { !texture.element.element_id };
            let add = || self.maps.add(name, texture.content.to_vec(), files);
            return self.embedded.entry(key).or_insert_with(add).clone();
        }
        // The path in the file is from the author's machine, so also try the folders where exporters
        // usually put images.
        let file_name = name.rsplit(['/', '\\']).next().unwrap_or_default();
        let folder = files.folder();
        let usual =
            ["textures".into(), format!("{}.fbm", files.model_name()), "../textures".into()];
        self.maps.load(&folder, name.as_bytes(), files).or_else(|error| {
            let mut load = |it: &String| {
                self.maps.load(&folder, format!("{it}/{file_name}").as_bytes(), files)
            };
            usual.iter().find_map(|it| load(it).ok()).ok_or(error)
        })
    }
}

fn factors(source: &Material, files: &mut Files) -> ModelMaterial {
    let (pbr, plain) = (&source.pbr, ModelMaterial::default());
    let diffuse = color(&pbr.base_color).map(|it| it * number(&pbr.base_factor).unwrap_or(1.0));
    let glow =
        color(&pbr.emission_color).map(|it| it * number(&pbr.emission_factor).unwrap_or(1.0));
    if number(&pbr.subsurface_factor).is_some_and(|weight| weight > 0.0) {
        files.warn("a material's subsurface scattering is not honoured");
    }
    let is_matte = source.shader_type == ShaderType::FbxLambert;
    let gloss = number(&pbr.glossiness).map(|gloss| 1.0 - share(gloss));
    let roughness = if is_matte { Some(1.0) } else { number(&pbr.roughness).or(gloss) };
    ModelMaterial {
        name: source.element.name.to_string(),
        base_color: Vec4::from((diffuse.unwrap_or(plain.base_color.truncate()), opacity(source)))
            .min(Vec4::ONE),
        metallic: number(&pbr.metalness).map_or(0.0, share),
        roughness: roughness.map_or(plain.roughness, share),
        emissive: glow.unwrap_or(Vec3::ZERO),
        ..plain
    }
}

fn opacity(source: &Material) -> f32 {
    let (pbr, fbx) = (&source.pbr, &source.fbx);
    if [&pbr.opacity, &fbx.transparency_color, &fbx.transparency_factor]
        .iter()
        .any(|it| it.texture.is_some())
    {
        return 1.0;
    }
    // Exporters disagree on how the transparency factor and colour combine, but most also write the
    // result as `Opacity`.
    let stated = source.element.props.find_prop("Opacity").map(|it| it.value_vec4.x as f32);
    let transparency = number(&fbx.transparency_factor).unwrap_or(0.0)
        * color(&fbx.transparency_color).map_or(1.0, mean);
    let physical =
        color(&pbr.opacity).map(mean).filter(|_| source.shader_type != ShaderType::BlenderPhong);
    // An opacity of 0 almost always comes from an exporter that swaps opacity and transparency.
    let opacity = physical.or(stated).unwrap_or(1.0 - transparency);
    if opacity > 0.0 { opacity } else { 1.0 }
}
