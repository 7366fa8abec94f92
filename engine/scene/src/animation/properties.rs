//! Has materials and lights follow a pose. Only what the pose has changed is written, so a program's
//! other edits stay.

use std::sync::Arc;

use sastrugi_geometry::animation::{Pose, Property, PropertyKind};

use crate::{InstanceId, Light, Result, Scene};

impl Scene {
    /// `before` is the instance's own pose until now.
    pub(super) fn follow_properties(
        &mut self,
        id: InstanceId,
        before: Option<Arc<Pose>>,
    ) -> Result<()> {
        let instance = self.instances.live(id)?;
        let model = self.model(instance.model).expect("it has an instance");
        let Some((poser, rest)) = &model.poses else { return Ok(()) };
        if poser.rig.properties.is_empty() && model.lights.is_empty() {
            return Ok(());
        }
        let [before, now] = [before, instance.pose.clone()]
            .map(|pose| pose.filter(|it| it.poser == poser.id).unwrap_or_else(|| rest.clone()));
        let (rig, model) = (poser.rig.clone(), model.clone());
        for property in &rig.properties {
            let values = &now.values[property.range()];
            match property.kind {
                _ if *values == before.values[property.range()] => {}
                PropertyKind::Factor(of, row) => {
                    self.edit_material(model.materials[of as usize], |material| {
                        let mut factors = material.factors();
                        factors[row as usize] = Property::factor(row, values);
                        material.set_factors(factors);
                    })?;
                }
                PropertyKind::TextureTransform(of, row) => {
                    self.edit_material(model.materials[of as usize], |material| {
                        let texture =
                            material.standard_textures_mut().into_iter().nth(row as usize);
                        if let Some(Some(texture)) = texture {
                            texture.texture_from_uv = Property::texture_from_uv(values);
                        }
                    })?;
                }
                PropertyKind::Light(_) | PropertyKind::Camera(_) => {}
            }
        }

        let lamps = (0..model.cooked.lights.len()).filter_map(|index| {
            let [before, now] =
                [&before, &now].map(|pose| Light::of_lamp(&pose.light(&model.cooked, index)));
            before.zip(now)
        });
        // Once a program has removed one of them, they cannot be told apart.
        let (lamps, own) = (Vec::from_iter(lamps), self.instance_lights(id).to_vec());
        for (&light, (before, now)) in own.iter().zip(&lamps).filter(|_| own.len() == lamps.len()) {
            self.follow_lamp(light, [before, now], model.light_scale)?;
        }
        Ok(())
    }
}
