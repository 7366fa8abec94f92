//! Copies a view's finished picture into the textures in which materials show it.

use std::sync::Arc;

use sastrugi_gpu::{DeviceImage, ImageDesc};
use sastrugi_graph::{Graph, Image};

pub fn fill_textures(graph: &mut Graph, display: &Image, textures: &[&Arc<DeviceImage>]) {
    const NAME: &str = "post/to-texture";
    for texture in textures {
        let size = texture.desc().size;
        // A view may have been resized since its texture was made.
        let stretched = (size != display.desc().size).then(|| {
            let mut stretched = graph.image(NAME, ImageDesc { size, ..display.desc() });
            graph.convert_image(NAME, display, &mut stretched);
            stretched
        });
        let mut texture = graph.import_image(texture);
        graph.copy_image_with_mips(NAME, stretched.as_ref().unwrap_or(display), &mut texture);
    }
}
