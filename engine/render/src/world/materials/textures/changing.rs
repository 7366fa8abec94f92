//! Follows the textures that change in place.

use std::sync::Arc;

use sastrugi_gpu::DeviceImage;
use sastrugi_graph::{Graph, ImagePart};
use sastrugi_scene::{TexelPatch, Texture, ViewId};

use super::{Shared, Textures};
use crate::world::streaming::TextureForm;

/// A texture that changes, and how far the device has followed it.
pub struct Followed {
    texture: Texture,
    /// A view's counts frames.
    revision: u64,
}

impl Followed {
    /// To be called before its texels are read, so that no write is missed.
    pub fn of(texture: &Texture) -> Option<Self> {
        texture.changes().then(|| Self { texture: texture.clone(), revision: texture.revision() })
    }
}

impl Shared {
    /// Uploads what has been written, and returns whether it changes in this frame.
    pub(super) fn catch_up(&mut self, graph: &mut Graph, form: TextureForm) -> bool {
        let Some(Followed { texture, revision }) = &mut self.followed else { return false };
        if texture.view().is_some() {
            *revision += 1;
            return true;
        }
        let patches = texture.patches_since(revision, form.first_level);
        let parts =
            Vec::from_iter(patches.iter().map(|TexelPatch { level, place, bytes }| ImagePart {
                level: level - form.first_level,
                origin: place.start.into(),
                size: place.size(),
                bytes,
            }));
        if !parts.is_empty() {
            let mut image = graph.import_image(&self.image);
            graph.write_image_parts("materials/write-texels", &mut image, &parts);
        }
        !parts.is_empty()
    }
}

impl Textures {
    fn followed(&self) -> impl Iterator<Item = (&Followed, &Arc<DeviceImage>)> {
        let all = self.changing.iter().map(|form| &self.shared[form]);
        all.filter_map(|shared| Some((shared.followed.as_ref()?, &shared.image)))
    }

    /// Adds the passes that upload what has been written. Returns whether any texture changes.
    pub fn catch_up(&mut self, graph: &mut Graph) -> bool {
        let mut any = false;
        for &form in &self.changing {
            any |= self.shared.get_mut(&form).is_some_and(|shared| shared.catch_up(graph, form));
        }
        any
    }

    /// Changes whenever a texture in use is written. What views draw does not count, since it
    /// stands still when all else does.
    pub fn writes(&self) -> u64 {
        self.followed().map(|(it, _)| it.texture.revision()).sum()
    }

    /// Changes with a texture's texels on the device.
    pub fn revision_of(&self, texture: &Texture) -> u64 {
        let shared = texture.changes().then(|| self.shared.get(&self.budget.form_of(texture)));
        shared.flatten().and_then(|shared| shared.followed.as_ref()).map_or(0, |it| it.revision)
    }

    /// The images that show a view.
    pub fn images_of(&self, view: ViewId) -> impl Iterator<Item = &Arc<DeviceImage>> {
        self.followed()
            .filter(move |(it, _)| it.texture.view() == Some(view))
            .map(|(_, image)| image)
    }
}
