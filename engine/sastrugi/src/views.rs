//! Several views of one scene.

use crate::{Result, Scene, Texture, View, ViewId};

impl Scene {
    /// Adds a view, of which a scene holds 16 at most. Each frame draws them all.
    ///
    /// Views with a viewport make up the frame's picture in place of the scene's own camera, and later
    /// ones lie over earlier ones. One with an image of its own comes back as [`Frame::view`](crate::Frame::view).
    pub fn add_view(&mut self, view: View) -> Result<ViewId> {
        self.tables.add_view(view)
    }

    /// `None` when the handle is stale.
    pub fn view(&self, id: ViewId) -> Option<&View> {
        self.tables.view(id)
    }

    /// Every view, as they were added.
    pub fn views(&self) -> impl Iterator<Item = (ViewId, &View)> {
        self.tables.views()
    }

    /// Changes a view, which keeps its history. Moving its camera drops the keys that a scene file
    /// gave that.
    pub fn edit_view(&mut self, id: ViewId, edit: impl FnOnce(&mut View)) -> Result<()> {
        let camera = self.view(id).map(|view| view.camera);
        self.tables.edit_view(id, edit)?;
        if self.view(id).map(|view| view.camera) != camera {
            self.animation.cameras.remove(&Some(id));
        }
        Ok(())
    }

    /// A texture that shows a view with an image of its own, in any material of this scene. It holds
    /// the finished sRGB picture, with mips, and keeps the size that the view has now.
    ///
    /// Views with a viewport see this frame's picture in it. Once the view is removed, it keeps the last.
    pub fn view_texture(&self, id: ViewId) -> Result<Texture> {
        self.tables.view_texture(id)
    }

    /// Removes a view.
    pub fn remove_view(&mut self, id: ViewId) -> Result<()> {
        self.animation.cameras.remove(&Some(id));
        self.tables.remove_view(id)
    }
}
