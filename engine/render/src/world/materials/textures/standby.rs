//! Textures of scenes that are not being drawn: one that has been left, and one that is to come.
//!
//! They stay for as long as their scene lives, in the part of the budget that the drawn one leaves.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use sastrugi_gpu::Device;
use sastrugi_graph::Graph;
use sastrugi_scene::{Scene, StreamingSettings, WeakScene};

use super::reading::{MAX_READING_BYTES, Reading};
use super::{Shared, Textures, textures_of};
use crate::Result;
use crate::core::workers::Workers;
use crate::world::streaming::TextureForm;

#[derive(Default)]
pub struct Standby {
    images: HashMap<TextureForm, Shared>,
    readings: HashMap<TextureForm, Reading>,
    /// The scene that is being made ready, and those of its textures that have been seen to.
    next: (WeakScene, HashSet<TextureForm>),
}

impl Shared {
    fn bytes(&self) -> u64 {
        let desc = self.image.desc();
        (0..desc.mip_levels).filter_map(|level| desc.level_bytes(level)).sum()
    }
}

impl Standby {
    /// Keeps a texture that no material uses any more, if another scene may.
    pub(super) fn offer(&mut self, form: TextureForm, unused: Shared) {
        if unused.is_whole && !unused.keepers.is_empty() {
            self.images.insert(form, unused);
        }
    }

    pub(super) fn has(&self, form: TextureForm) -> bool {
        self.images.contains_key(&form) || self.readings.contains_key(&form)
    }

    pub(super) fn take(
        &mut self,
        device: &Arc<Device>,
        graph: &mut Graph,
        form: TextureForm,
    ) -> Result<Option<Shared>> {
        match self.readings.remove(&form) {
            Some(reading) => reading.upload(device, graph),
            None => Ok(self.images.remove(&form)),
        }
    }

    fn bytes(&self) -> u64 {
        self.images.values().map(Shared::bytes).sum::<u64>() + self.reading_bytes()
    }

    fn reading_bytes(&self) -> u64 {
        self.readings.values().map(|reading| reading.bytes).sum()
    }

    /// Frees textures that `may_go` until they make up `excess` bytes, and returns how many they did.
    fn free(&mut self, excess: u64, may_go: impl Fn(&Shared) -> bool) -> u64 {
        let mut freed = 0;
        self.images.retain(|_, image| {
            let goes = freed < excess && may_go(image);
            freed += if goes { image.bytes() } else { 0 };
            !goes
        });
        freed
    }
}

impl Textures {
    /// To be called before a scene's materials give way to another's.
    pub fn leave(&mut self, scene: &WeakScene) {
        self.shared.values_mut().for_each(|shared| shared.keepers.add(scene));
        self.standby.next.1.clear();
    }

    /// Frees what no other scene than `drawn` wants, and what is past the budget. To be called once
    /// the frame's materials have their textures.
    pub fn sweep_standby(&mut self, drawn: &WeakScene) {
        let room = self.budget.spare_bytes();
        let standby = &mut self.standby;
        if standby.next.0 == *drawn || !standby.next.0.is_alive() {
            standby.readings.clear();
        }
        standby.images.retain(|_, image| image.keepers.remove(drawn));
        standby.free(standby.bytes().saturating_sub(room), |_| true);
    }

    /// Moves on the reading of a scene's textures, without waiting. Returns whether all that have
    /// room have been uploaded.
    pub fn prepare(
        &mut self,
        workers: &Workers,
        scene: &Scene,
        settings: &StreamingSettings,
    ) -> bool {
        let room =
            (u64::from(settings.texture_budget_mb) << 20).saturating_sub(self.budget.bytes()[0]);
        let (next, standby) = (scene.downgrade(), &mut self.standby);
        if standby.next.0 != next {
            standby.next = (next.clone(), HashSet::new());
            standby.readings.clear();
        }
        let mut missing = Vec::new();
        let textures = scene.materials().flat_map(|(_, material)| textures_of(material));
        let (forms, _) = self.budget.foresee(settings, textures);
        for (form, bytes, texture) in forms.into_iter().filter(|it| !it.2.changes()) {
            match self.shared.get_mut(&form).or(standby.images.get_mut(&form)) {
                Some(shared) => shared.keepers.add(&next),
                None => missing.push((form, bytes, texture)),
            }
        }
        let mut used = standby.bytes();
        for (form, bytes, texture) in missing {
            if standby.reading_bytes() >= MAX_READING_BYTES {
                break;
            } else if !standby.next.1.insert(form) {
                continue;
            }
            used -=
                standby.free((used + bytes).saturating_sub(room), |it| !it.keepers.contains(&next));
            if used + bytes <= room {
                used += bytes;
                standby.readings.insert(form, Reading::start(workers, &texture, form, bytes));
            }
        }
        standby.readings.is_empty()
    }

    /// Adds the passes that upload the textures which have been read for the next scene.
    pub fn send_prepared(&mut self, device: &Arc<Device>, graph: &mut Graph) -> Result<()> {
        let Standby { images, readings, next } = &mut self.standby;
        for (form, reading) in readings.extract_if(|_, it| it.has_ended()) {
            if let Some(mut shared) = reading.upload(device, graph)? {
                shared.keepers.add(&next.0);
                images.insert(form, shared);
            }
        }
        Ok(())
    }
}
