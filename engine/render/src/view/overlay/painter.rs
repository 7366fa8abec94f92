//! Draws overlays with no scene, for a viewer whose interface goes on while its picture stands still.

use std::sync::Arc;

use sastrugi_gpu::{Device, DeviceImage, Format, ImageDesc, Program, SamplerDesc};
use sastrugi_graph::{Graph, Image};
use sastrugi_scene::Overlay;

use super::{HeldTextures, Triangles};
use crate::Result;
use crate::world::materials::Textures;

/// Fills a window with overlays, which may show the last picture of a scene.
pub struct Painter {
    device: Arc<Device>,
    program: Arc<Program>,
    textures: Textures,
    held: HeldTextures,
    /// With its index in the table.
    picture: Option<(Arc<DeviceImage>, u32)>,
    /// Whether only the latest graph has filled it.
    picture_is_new: bool,
}

impl Painter {
    pub(crate) fn new(device: &Arc<Device>, program: Arc<Program>) -> Result<Self> {
        let (textures, held) = (Textures::new(device)?, HeldTextures::default());
        let device = device.clone();
        Ok(Self { device, program, textures, held, picture: None, picture_is_new: false })
    }

    /// The whole window, from overlays that have been checked. A new `picture` is kept for later frames.
    pub fn paint(
        &mut self,
        graph: &mut Graph,
        overlays: &[Overlay],
        size: [u32; 2],
        picture: Option<&Image>,
    ) -> Result<Image> {
        self.picture_is_new = false;
        picture.map_or(Ok(()), |picture| self.keep_picture(graph, picture))?;
        let index = self.picture.as_ref().map(|&(_, index)| index);
        let textures = (&mut self.textures, &mut self.held);
        let triangles =
            Triangles::gather((&self.device, graph), textures, overlays, size.into(), index)?;
        let desc = ImageDesc::new_2d(Format::R8G8B8A8_UNORM, size);
        let mut window = graph.image("viewer/window", desc);
        graph.clear("viewer/clear", &mut window);
        triangles.draw(graph, (&self.program).into(), &self.textures.table, &mut window);
        Ok(window)
    }

    fn keep_picture(&mut self, graph: &mut Graph, picture: &Image) -> Result<()> {
        if let Some((_, index)) = self.picture.take_if(|(kept, _)| kept.desc() != picture.desc()) {
            self.textures.table.remove(index);
        }
        let (kept, _) = match &mut self.picture {
            Some(kept) => kept,
            None => {
                let image = self.device.create_image("viewer/picture", picture.desc())?;
                let index = self.textures.table.add(image.clone(), SamplerDesc::LINEAR_CLAMP)?;
                self.picture_is_new = true;
                self.picture.insert((image, index))
            }
        };
        let mut kept = graph.import_image(kept);
        graph.copy_image("viewer/keep", picture, &mut kept);
        Ok(())
    }

    /// To be called when the latest graph was not submitted, so that its uploads never arrived.
    pub fn forget_uploads(&mut self) {
        self.held.release_all(&mut self.textures);
        if let Some((_, index)) = self.picture.take_if(|_| self.picture_is_new) {
            self.textures.table.remove(index);
        }
    }
}
