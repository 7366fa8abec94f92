//! Reads one form of a texture on a worker thread.

use std::sync::Arc;

use sastrugi_gpu::{Device, Format};
use sastrugi_graph::Graph;
use sastrugi_scene::Texture;

use super::{Shared, create, read_form};
use crate::Result;
use crate::core::workers::{Task, Workers};
use crate::world::streaming::TextureForm;

/// No further texture is read while so much waits to be uploaded.
pub const MAX_READING_BYTES: u64 = 8 << 20;

/// A texture's format, size and levels; `None` if it is damaged.
type Texels = Option<(Format, [u32; 3], Vec<Vec<u8>>)>;

pub struct Reading {
    texture: Texture,
    pub bytes: u64,
    task: Task<Texels>,
}

impl Reading {
    pub fn start(workers: &Workers, texture: &Texture, form: TextureForm, bytes: u64) -> Self {
        let source = texture.clone();
        let task = workers.start(move || {
            let (texels, flaw) = read_form(&source, form, |format, size, levels| {
                (format, size, levels.iter().map(|level| level.to_vec()).collect())
            });
            flaw.is_none().then_some(texels)
        });
        Self { texture: texture.clone(), bytes, task }
    }

    pub fn has_ended(&self) -> bool {
        self.task.poll(false).is_some()
    }

    /// Waits until it has been read. `None` if it is damaged.
    pub(super) fn upload(&self, device: &Arc<Device>, graph: &mut Graph) -> Result<Option<Shared>> {
        let Some((format, size, levels)) = self.task.wait() else { return Ok(None) };
        let name = ("materials", self.texture.name());
        Ok(Some(Shared::new(create(device, graph, name, *format, *size, levels)?, true)))
    }
}
