//! The sun and the sky in the public face of a scene.

use sastrugi_geometry::ModelLightKind;

use crate::animation::Follower;
use crate::{InstanceId, Light, LightId, Result, Scene, Sky, Sun};

/// A model's light is aimed at the model and tells no time of day, so the sky stays that of day.
const LOWEST_SUN_OF_A_MODEL: f32 = 45.0;

impl Scene {
    /// The sun. Until it is set this is the default one, which does not shine under an environment
    /// image.
    pub fn sun(&self) -> Sun {
        self.stated_sun.unwrap_or_default()
    }

    /// The same, with an intensity of 0 where it does not shine.
    #[doc(hidden)]
    pub fn shining_sun(&self) -> Sun {
        self.tables.sun
    }

    /// Sets the sun, which then shines under any sky.
    pub fn set_sun(&mut self, sun: Sun) -> Result<()> {
        self.tables.sun = sun.checked()?;
        self.stated_sun = Some(self.tables.sun);
        Ok(())
    }

    /// The background and its light.
    pub fn sky(&self) -> Sky {
        self.tables.sky.clone()
    }

    /// Sets the background and its light. An environment image takes the place of the default sun too.
    pub fn set_sky(&mut self, sky: Sky) -> Result<()> {
        self.tables.sky = sky.checked()?;
        self.tables.sun = self.sun();
        if self.stated_sun.is_none() && self.tables.sky.environment.is_some() {
            self.tables.sun.intensity = 0.0;
        }
        Ok(())
    }

    /// Lights the scene by the directional lights of these instances' models, as the instances turn
    /// them now, each times its factor. The brightest becomes the sun, under a sky of day. The others
    /// are added as lights, and returned. All follow their instance's clips.
    /// Without any, nothing changes.
    pub fn light_by_models(&mut self, instances: &[(InstanceId, f32)]) -> Result<Vec<LightId>> {
        let mut suns = Vec::new();
        for &(id, factor) in instances {
            let stale = || crate::Error::invalid("an instance to light the scene by has gone");
            let instance = self.instance(id).ok_or_else(stale)?;
            let model = self.tables.model(instance.model).ok_or_else(stale)?;
            let world_from_model = instance.transform.world_from_model();
            let own = model.cooked.lights.iter().enumerate();
            let own = own.filter(|(_, light)| light.kind == ModelLightKind::Directional);
            for (mut sun, (index, &last)) in Sun::of_model(&model.cooked).zip(own) {
                let turned = world_from_model.transform_vector3(sun.direction.as_dvec3());
                sun.direction = turned.try_normalize().map_or(sun.direction, |it| it.as_vec3());
                sun.intensity *= factor;
                suns.push((sun.checked()?, ((id, index), last, factor)));
            }
        }
        suns.sort_by(|a, b| b.0.power().total_cmp(&a.0.power()));
        let mut added = Vec::new();
        for (rank, (sun, (of, last, factor))) in suns.into_iter().enumerate() {
            if rank == 0 {
                self.set_sun(sun)?;
                self.tables.sky.lowest_sun = LOWEST_SUN_OF_A_MODEL;
                self.animation
                    .followers
                    .retain(|it| !matches!(it, Follower::Light { light: None, .. }));
            } else {
                let mut light = Light::directional(sun.direction, sun.intensity);
                light.color = sun.color;
                added.push(self.add_light(light)?);
            }
            let light = added.last().copied();
            self.animation.followers.push(Follower::Light { of, last, factor, light });
        }
        Ok(added)
    }
}
