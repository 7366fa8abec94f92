//! The sun, the sky, wind, lights, fog and decals.

use glam::{DVec3, Vec3};

use super::Saver;
use super::instances::Entries;
use super::text::{Fields, put_changed};
use crate::animation::Owner;
use crate::{ColorSpace, Decal, HeightFog, Light, LightKind, Result, Sky, Sun, Volume, Wind};

impl Saver<'_> {
    pub(super) fn write_weather(&mut self, out: &mut String) -> Result<()> {
        let scene = self.scene;
        // Without the table, a model's directional lights would take the sun's place.
        let has_own_sun =
            scene.tables.models().any(|(_, it)| Sun::of_model(&it.cooked).next().is_some());
        if scene.stated_sun.is_some() || has_own_sun {
            let (sun, usual, mut fields) = (scene.shining_sun(), Sun::default(), Fields::default());
            put_changed!(fields, sun, usual, [direction, intensity, angle, mask]);
            fields.put_color("color", sun.color, usual.color);
            self.put_property_keys(Owner::Sun, &mut fields);
            fields.write("[sun]", out);
        }
        let (sky, mut fields) = (scene.sky(), Fields::default());
        put_changed!(fields, sky, Sky::default(), [intensity, rotation, lowest_sun]);
        let image =
            sky.environment.map(|image| self.texture(&image, ColorSpace::Srgb, Fields::default()));
        fields.put_some("environment", image.transpose()?.flatten());
        self.put_property_keys(Owner::Sky, &mut fields);
        fields.write_any("[sky]", out);

        let mut fields = Fields::default();
        put_changed!(fields, scene.wind(), Wind::default(), [direction, strength]);
        fields.write_any("[wind]", out);
        if let Some(fog) = scene.height_fog() {
            let (usual, mut fields) = (HeightFog::default(), Fields::default());
            put_changed!(fields, fog, usual, [extinction, height, falloff, anisotropy]);
            fields.put_color("albedo", fog.albedo, usual.albedo);
            self.put_property_keys(Owner::HeightFog, &mut fields);
            fields.write("[height_fog]", out);
        }
        super::materials::params(scene.params(), &Default::default()).write_any("[params]", out);
        Ok(())
    }

    pub(super) fn write_volumes(&mut self) -> Result<()> {
        for (id, volume) in self.scene.volumes() {
            // A voxel grid brings its own place, so that is always stated.
            let (usual, mut fields) =
                (Volume::new(DVec3::ZERO, Vec3::ONE), Fields::of("position", volume.position));
            fields.put("rotation", volume.rotation);
            fields.put("size", volume.size);
            put_changed!(
                fields,
                volume,
                usual,
                [extinction, emissive, anisotropy, self_shadow, multiple_scattering]
            );
            fields.put_color("albedo", volume.albedo, usual.albedo);
            if let Some(texture) = &volume.texture {
                fields.put_some(
                    "texture",
                    self.texture(texture, ColorSpace::Linear, Fields::default())?,
                );
            }
            fields.put_some("material", volume.material.map(|id| self.material(id)));
            self.put_property_keys(Owner::Volume(id), &mut fields);
            fields.write("[[volumes]]", &mut self.out);
        }
        Ok(())
    }

    pub(super) fn light(&mut self, light: &Light) -> Result<Fields> {
        let usual = Light::point(DVec3::ZERO, 0.0);
        let (kind, direction, cone) = match light.kind {
            LightKind::Point => ("point", None, None),
            LightKind::Spot { direction, inner_cone, outer_cone } => {
                ("spot", Some(direction), Some([inner_cone, outer_cone]))
            }
            LightKind::Directional { direction } => ("directional", Some(direction), None),
            other => unreachable!("{other:?} has no key"),
        };
        let mut fields = Fields::of("type", kind);
        if kind != "directional" {
            put_changed!(
                fields,
                light,
                usual,
                [position, range, radius, fog_self_shadow, ies_rotation]
            );
        }
        fields.put_some("direction", direction);
        fields.put_some("cone", cone);
        fields.put("intensity", light.intensity);
        fields.put_color("color", light.color, usual.color);
        put_changed!(fields, light, usual, [casts_shadow, mask]);
        if let Some((path, bytes)) = light.ies.as_ref().map(|profile| profile.file()) {
            fields.put("ies", self.assets.name_or_add(path, "ies", bytes)?);
        }
        Ok(fields)
    }

    /// Those that came with an instance's model are written with that instance.
    pub(super) fn write_lights(&mut self, entries: &Entries) -> Result<()> {
        let scene = self.scene;
        for (id, _) in scene.lights() {
            let parent = scene.light_parent(id);
            if parent.is_none_or(|parent| !scene.instance_lights(parent).contains(&id)) {
                let mut fields =
                    self.light(&scene.tables.local_light(id).expect("it is listed"))?;
                fields.put_some("parent", parent.map(|parent| entries.reference(parent)));
                self.put_property_keys(Owner::Light(id), &mut fields);
                fields.write("[[lights]]", &mut self.out);
            }
        }
        Ok(())
    }

    pub(super) fn write_decals(&mut self, entries: &Entries) {
        let tables = &self.scene.tables;
        for (id, decal) in tables.decals() {
            let (pose, usual) = (
                tables.local_decal_pose(id).expect("it is listed"),
                Decal::new(decal.material, DVec3::ZERO, Vec3::ONE),
            );
            let mut fields = Fields::of("material", self.material(decal.material));
            fields.put_some(
                "parent",
                tables.decal_parent(id).map(|parent| entries.reference(parent)),
            );
            put_changed!(fields, pose, usual, [position, rotation]);
            put_changed!(fields, decal, usual, [size, opacity, color_weight, normal_weight]);
            put_changed!(
                fields,
                decal,
                usual,
                [roughness_weight, emissive_weight, max_angle, mask, order]
            );
            fields.write("[[decals]]", &mut self.out);
        }
    }
}
