//! What keeps an engine's memory bounded: the device's room for instances, and frames that nobody takes.

use sastrugi_gpu::Caps;
use sastrugi_scene::DeviceRoom;

use crate::{Engine, FrameOptions};

/// A frame that has been shown is kept for so many more, if it holds a picture and if it does not.
const KEPT_FOR_FRAMES: [u64; 2] = [64, 1024];

pub(super) fn room(caps: &Caps) -> DeviceRoom {
    DeviceRoom { device: caps.name.clone(), instances: sastrugi_render::max_instances(caps) }
}

/// Has every scene of this process refuse more instances than any of the machine's devices draws.
pub fn limit_scenes_to_devices() {
    sastrugi_scene::limit_scenes_to_device(|| {
        let fit = sastrugi_gpu::survey().ok()?.into_iter().filter(|it| it.lacks.is_empty());
        fit.map(|it| room(&it.caps)).max_by_key(|room| room.instances)
    });
}

impl Engine {
    /// The most instances that this device draws, counting each mesh that a model places.
    pub fn max_instances(&self) -> usize {
        room(self.device.caps()).instances
    }

    /// Notes a frame whose picture went to a window or to the program's images. A program need not
    /// take those, so they do not wait for it for ever.
    pub(crate) fn note_shown(&mut self, index: u64, options: &FrameOptions) {
        let has_picture = options.read_srgb || options.read_linear || options.read_depth;
        self.shown.insert((index + KEPT_FOR_FRAMES[usize::from(!has_picture)], index));
        while let Some(&(_, old)) = self.shown.first().filter(|&&(due, _)| due <= index) {
            self.shown.pop_first();
            self.ready.retain(|frame| frame.index != old);
        }
    }
}
