//! Views: further cameras on one scene, each drawn into a viewport or an image of its own.

use std::collections::BTreeMap;

use glam::{DVec2, DVec3, UVec2};
use sastrugi_geometry::Wrap;

use crate::error::require;
use crate::slots::Slots;
use crate::{Camera, DebugView, Error, ErrorKind, Result, Scene, Settings, Texture, ViewId};

/// The most views in a scene.
pub const MAX_VIEWS: usize = 16;

/// The starts of the keys of the settings that all views share.
const SHARED_SETTINGS: [&str; 9] = [
    "gi.tracer",
    "dynamic_scale.",
    "gpu.",
    "streaming.",
    "snow.",
    "distance_field.",
    "shadows.budget_mb",
    "shadows.cache",
    "shadows.max_lights",
];

/// Where a view is drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum ViewTarget {
    /// A part of the frame's picture: its left, top, width and height, as shares of that.
    Viewport([f32; 4]),
    /// A picture of its own, with this width and height in pixels.
    Image([u32; 2]),
}

impl ViewTarget {
    /// What shows the view that has this target.
    #[doc(hidden)]
    pub fn texture(self, id: ViewId) -> Result<Texture> {
        match self {
            Self::Image(size) => Ok(Texture::of_view(id, size)?.with_wrap(Wrap::Clamp)),
            Self::Viewport(_) => {
                Err(Error::invalid("only a view with an image of its own has a texture"))
            }
        }
    }
}

/// A camera with its own target, settings and history. All views of a scene are drawn in one frame.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct View {
    /// What it looks at.
    pub camera: Camera,
    /// Where it is drawn.
    pub target: ViewTarget,
    /// The settings in which it differs from the engine, by key and as text. The budgets, `gpu`,
    /// `gi.tracer`, `dynamic_scale`, `distance_field`, `shadows.cache` and `shadows.max_lights` are the
    /// same for all views.
    pub settings: BTreeMap<String, String>,
    /// What it shows. `None`, the default, follows the frame's options.
    pub debug_view: Option<DebugView>,
}

impl View {
    /// A view that fills a part of the frame's picture: see [`ViewTarget::Viewport`].
    pub fn in_viewport(camera: Camera, viewport: [f32; 4]) -> Self {
        let target = ViewTarget::Viewport(viewport);
        Self { camera, target, settings: BTreeMap::new(), debug_view: None }
    }

    /// A view with a picture of its own, of this width and height.
    pub fn in_image(camera: Camera, size: [u32; 2]) -> Self {
        Self { target: ViewTarget::Image(size), ..Self::in_viewport(camera, [0.0; 4]) }
    }

    /// With one more of [`Self::settings`], such as `("exposure", 2.0)`.
    #[must_use]
    pub fn with_setting(mut self, key: &str, value: impl ToString) -> Self {
        self.settings.insert(key.into(), value.to_string());
        self
    }

    fn settings_over(&self, engine: &Settings) -> Result<Settings> {
        let mut settings = engine.clone();
        for (key, value) in &self.settings {
            settings.set(key, value)?;
            if SHARED_SETTINGS.iter().any(|start| key.trim().starts_with(start)) {
                return Err(Error::invalid(format!(
                    "all views share `{key}`, so one cannot set it"
                )));
            }
        }
        Ok(settings)
    }

    fn checked(self) -> Result<Self> {
        match self.target {
            ViewTarget::Viewport(viewport @ [left, top, width, height]) => {
                // Thirds that are typed to a few digits add up to a little over 1.
                let fits = |from: f32, size: f32| from >= 0.0 && size > 0.0 && from + size <= 1.001;
                let rule =
                    "a left, top, width and height that lie within 0 to 1, and are not empty";
                let text = format_args!("{viewport:?}");
                require(fits(left, width) && fits(top, height), "viewport", rule, text)?;
            }
            ViewTarget::Image(size) => {
                require(!size.contains(&0), "size", "at least 1 pixel", format_args!("{size:?}"))?;
            }
        }
        self.settings_over(&Settings::default())?;
        Ok(Self { camera: self.camera.checked()?, ..self })
    }
}

/// A view as one frame draws it.
#[derive(Clone, Debug, PartialEq)]
pub struct PlacedView {
    /// `None` for the scene's own camera.
    pub id: Option<ViewId>,
    /// The view's camera.
    pub camera: Camera,
    /// Whether it has a picture of its own, in place of a part of the frame's.
    pub has_image: bool,
    /// Its top left pixel in that picture.
    pub origin: UVec2,
    /// In pixels.
    pub size: UVec2,
    /// The size that its detail is chosen for: `size`, or what a host's upscaler makes of that.
    pub detail_size: UVec2,
    /// The engine's, with the view's own laid over them.
    pub settings: Settings,
    /// What it shows.
    pub debug_view: DebugView,
}

impl PlacedView {
    /// The pixels that are drawn, and then upscaled to `size`. A debug view draws all of those.
    pub fn drawn_size(&self) -> UVec2 {
        if self.debug_view == DebugView::Lit {
            self.settings.drawn_size(self.size)
        } else {
            self.size
        }
    }
}

impl Settings {
    /// What `render_scale` makes of a picture's size.
    #[doc(hidden)]
    pub fn drawn_size(&self, size: UVec2) -> UVec2 {
        (size.as_vec2() * self.render_scale).round().as_uvec2().max(UVec2::ONE).min(size)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Views {
    pub all: Slots<ViewId, View>,
    /// As they were added, which is how viewports lie over each other.
    order: Vec<ViewId>,
    /// Fills the frame's picture while no view has a viewport.
    own_camera: Camera,
}

impl Scene {
    /// `None` when the handle is stale.
    pub fn view(&self, id: ViewId) -> Option<&View> {
        self.views.all.get(id)
    }

    /// Every view, as they were added.
    pub fn views(&self) -> impl Iterator<Item = (ViewId, &View)> {
        self.views.order.iter().filter_map(|&id| Some((id, self.view(id)?)))
    }

    /// Adds a view.
    pub fn add_view(&mut self, view: View) -> Result<ViewId> {
        if self.views.order.len() == MAX_VIEWS {
            let message = format!("a scene holds at most {MAX_VIEWS} views");
            return Err(Error::new(ErrorKind::Limit, message));
        }
        let id = self.views.all.insert(view.checked()?);
        self.views.order.push(id);
        Ok(id)
    }

    /// Changes a copy of a view, and keeps it if it is valid.
    pub fn edit_view(&mut self, id: ViewId, edit: impl FnOnce(&mut View)) -> Result<()> {
        let mut view = self.views.all.live(id)?.clone();
        edit(&mut view);
        *self.views.all.get_mut_quietly(id)? = view.checked()?;
        Ok(())
    }

    /// Removes a view.
    pub fn remove_view(&mut self, id: ViewId) -> Result<()> {
        self.views.all.remove(id)?;
        self.views.order.retain(|&other| other != id);
        Ok(())
    }

    /// A texture that shows a view with an image of its own, at the size that it has now.
    pub fn view_texture(&self, id: ViewId) -> Result<Texture> {
        self.views.all.live(id)?.target.texture(id)
    }

    /// The first view with a viewport, which stands in for the scene's own camera.
    pub fn main_view(&self) -> Option<ViewId> {
        let mut views = self.views();
        views.find(|(_, view)| matches!(view.target, ViewTarget::Viewport(_))).map(|(id, _)| id)
    }

    /// That of the main view, or else the scene's own.
    pub fn camera(&self) -> Camera {
        let main = self.main_view().and_then(|id| self.view(id));
        main.map_or(self.views.own_camera, |view| view.camera)
    }

    /// Sets the camera of a view, or with `None` the one that [`Self::camera`] returns.
    pub fn set_camera(&mut self, view: Option<ViewId>, camera: Camera) -> Result<()> {
        let camera = camera.checked()?;
        match view.or(self.main_view()) {
            Some(id) => self.views.all.get_mut_quietly(id)?.camera = camera,
            None => self.views.own_camera = camera,
        }
        Ok(())
    }

    /// Where each camera stands that a frame draws from.
    pub fn camera_positions(&self) -> Vec<DVec3> {
        let own = self.main_view().is_none().then_some(self.views.own_camera.position);
        own.into_iter().chain(self.views().map(|(_, view)| view.camera.position)).collect()
    }

    /// The views of a frame whose picture has this size, in the order of [`Self::camera_positions`].
    pub fn place_views(
        &self,
        size: [u32; 2],
        settings: &Settings,
        debug_view: DebugView,
    ) -> Result<Vec<PlacedView>> {
        let picture = UVec2::from(size);
        let place = |id, view: &View| {
            let (origin, size) = match view.target {
                ViewTarget::Image(size) => (UVec2::ZERO, size.into()),
                ViewTarget::Viewport([left, top, width, height]) => {
                    // Both edges are rounded alike, so viewports that touch leave no gap.
                    let pixel = |x: f32, y: f32| {
                        (DVec2::new(x.into(), y.into()) * picture.as_dvec2() + 0.501).as_uvec2()
                    };
                    let origin = pixel(left, top).min(picture.saturating_sub(UVec2::ONE));
                    let end = pixel(left + width, top + height).max(origin + 1).min(picture);
                    (origin, end - origin)
                }
            };
            Ok(PlacedView {
                id,
                camera: view.camera,
                has_image: matches!(view.target, ViewTarget::Image(_)),
                origin,
                size,
                detail_size: size,
                settings: view.settings_over(settings)?,
                debug_view: view.debug_view.unwrap_or(debug_view),
            })
        };
        let own = View::in_viewport(self.views.own_camera, [0.0, 0.0, 1.0, 1.0]);
        let own = self.main_view().is_none().then(|| place(None, &own));
        own.into_iter().chain(self.views().map(|(id, view)| place(Some(id), view))).collect()
    }
}
