//! Pictures that take many frames: a settled one, and a frame of film.

use sastrugi_render::{BOUNCING_FRAMES, FilmStep, SETTLED_SAMPLES, frames_for};

use crate::{Engine, Error, Frame, FrameOptions, Result, Scene};

/// The first frame of a view has no last frame to cull against, and may build pipelines.
const MIN_FRAMES: u32 = 2;
/// A picture may take so many frames beside those of its samples.
const SPARE_FRAMES: u32 = 32 + BOUNCING_FRAMES[1];
/// Geometry and textures that arrive start that count again, in so many frames at most.
const MAX_STREAMING_FRAMES: u32 = 256;

/// How a frame of film is exposed.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Film {
    /// The samples in each pixel, from 1 to [`Self::MAX_SAMPLES`]; 16 by default.
    pub samples: u32,
    /// How long the shutter stays open after the frame's time, in seconds; 0 by default.
    pub shutter_seconds: f64,
}

impl Film {
    /// The most samples in a pixel.
    pub const MAX_SAMPLES: u32 = 1024;
}

impl Default for Film {
    fn default() -> Self {
        Self { samples: SETTLED_SAMPLES, shutter_seconds: 0.0 }
    }
}

impl FrameOptions {
    fn waiting(&self) -> Self {
        Self { wait_for_shaders: true, wait_for_streaming: true, keeps_scale: true, ..self.clone() }
    }

    fn unread(&self) -> Self {
        Self { read_srgb: false, read_linear: false, read_depth: false, ..self.clone() }
    }
}

impl Engine {
    /// Draws with time standing still until the picture no longer changes, and returns the last
    /// frame. This is the way to a single picture.
    pub fn render_settled(&mut self, scene: &mut Scene, options: &FrameOptions) -> Result<Frame> {
        Ok(self.settle(scene, options.waiting())?.0)
    }

    /// Draws a frame of film: the mean of samples that are spread over the time in which the shutter
    /// is open, which blurs what moves. It owes nothing to the frames that were drawn before it.
    ///
    /// `update` brings the scene to each sample's time. Keys and clips need no help from it.
    pub fn render_film(
        &mut self,
        scene: &mut Scene,
        options: &FrameOptions,
        film: Film,
        mut update: impl FnMut(&mut Scene, f64) -> Result<()>,
    ) -> Result<Frame> {
        let Film { samples, shutter_seconds } = film;
        if !(1..=Film::MAX_SAMPLES).contains(&samples) {
            let most = Film::MAX_SAMPLES;
            return Err(Error::invalid(format!("`samples` must be 1 to {most}, not {samples}")));
        }
        if !(shutter_seconds >= 0.0 && shutter_seconds.is_finite()) {
            let message = format!("`shutter_seconds` must be 0 or more, not {shutter_seconds}");
            return Err(Error::invalid(message));
        }
        let (options, frames) = (options.waiting(), self.frames_for(samples, scene, options)?);
        let step = |frame| Some(FilmStep { frame, frames });
        update(scene, options.time)?;
        let opening = FrameOptions { camera_cut: true, film: step(0), ..options.unread() };
        // Light must settle from the same start, whatever was on the device before.
        if self.settle(scene, opening.clone())?.1 {
            self.settle(scene, opening)?;
        }
        let mut expose = |frame: u32, options: &FrameOptions| {
            let time =
                options.time + shutter_seconds * (f64::from(frame) - 0.5) / f64::from(frames);
            update(scene, time)?;
            let options =
                FrameOptions { time, camera_cut: false, film: step(frame), ..options.clone() };
            self.render(scene, &options)
        };
        let unread = options.unread();
        (1..frames).try_for_each(|frame| expose(frame, &unread).map(drop))?;
        expose(frames, &options)
    }

    /// The frames that put so many samples into each pixel of every view.
    fn frames_for(&self, samples: u32, scene: &Scene, options: &FrameOptions) -> Result<u32> {
        self.settings.check()?;
        let views = options.place_views(scene, &self.settings)?;
        Ok(views.iter().map(|view| frames_for(samples, view)).fold(samples, u32::max))
    }

    /// Also returns whether anything was loaded.
    fn settle(&mut self, scene: &mut Scene, mut options: FrameOptions) -> Result<(Frame, bool)> {
        let most = SPARE_FRAMES + self.frames_for(SETTLED_SAMPLES, scene, &options)?;
        let (mut count, mut limit, mut has_loaded) = (0, most, false);
        loop {
            let mut frame = self.render(scene, &options)?;
            options.camera_cut = false;
            count += 1;
            let counters = &frame.report.counters;
            let loads = [
                counters.geometry_bytes_loaded,
                counters.texture_bytes_loaded,
                counters.terrain_pages_drawn,
            ];
            if loads != [0; 3] && count < MAX_STREAMING_FRAMES {
                (limit, has_loaded) = (count - 1 + most, true);
            }
            if frame.settled && count >= MIN_FRAMES {
                return Ok((frame, has_loaded));
            } else if count == limit {
                let warning = format!("the picture had not settled after {count} frames");
                frame.report.warnings.push(warning);
                return Ok((frame, has_loaded));
            }
        }
    }
}
