//! When the scene is drawn, and how large.
//!
//! A still scene is drawn until it has settled, and then no more. Where a frame is slow, a moving
//! scene is drawn smaller, and is refined once it and the user have come to rest.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use sastrugi::{
    Camera, DebugView, Frame, HeightFog, Light, Param, Scene, Settings, Sky, Sun, Volume, Wind,
};

/// A moving picture shrinks until a frame takes no longer.
const MOVING_MS: f64 = 120.0;
const MAX_DIVISOR: u32 = 4;
/// A full-size frame that takes longer would be felt in the interface.
const SLOW_MS: f64 = 50.0;
/// How long a slow device waits for more input before it refines the picture.
const REST: Duration = Duration::from_millis(350);
/// Frames would only slow the compiler down, but it takes one to see that it has finished.
const COMPILER_POLL: Duration = Duration::from_millis(300);
/// The first frames of a view build pipelines and caches, so the quickest of so many counts.
const TIMED_FRAMES: usize = 4;

/// Everything that a picture depends on, except for the edits that [`Scene::has_changes`] reports.
#[derive(PartialEq)]
pub struct Look {
    camera: Camera,
    sun: Sun,
    sky: Sky,
    wind: Wind,
    lights: Vec<Light>,
    height_fog: Option<HeightFog>,
    volumes: Vec<Volume>,
    params: BTreeMap<String, Param>,
    settings: Settings,
    view: DebugView,
    size: [u32; 2],
    /// `None` when no hook reads it, nothing sways and no trails fill in.
    time: Option<f64>,
}

impl Look {
    pub fn of(
        scene: &Scene,
        settings: &Settings,
        view: DebugView,
        size: [u32; 2],
        time: f64,
    ) -> Self {
        let mut hooks = scene.materials().filter_map(|(_, material)| material.shader.as_ref());
        // The noise functions of a `medium` hook read it too.
        let reads_time =
            hooks.any(|shader| ["time", "Froxel"].iter().any(|word| shader.source.contains(word)));
        let fills_in = scene.snow().is_some_and(|snow| snow.fill_rate > 0.0);
        Self {
            camera: scene.camera(),
            sun: scene.shining_sun(),
            sky: scene.sky(),
            wind: scene.wind(),
            lights: scene.lights().map(|(_, light)| light.clone()).collect(),
            height_fog: scene.height_fog(),
            volumes: scene.volumes().map(|(_, volume)| volume.clone()).collect(),
            params: scene.params().clone(),
            settings: settings.clone(),
            view,
            size,
            time: (reads_time || fills_in || scene.sways()).then_some(time),
        }
    }
}

struct Sent {
    index: u64,
    divisor: u32,
}

pub struct Pacing {
    /// What the picture's sides are divided by; `None` lets the device's speed decide.
    pub fixed_divisor: Option<u32>,
    /// Draws even a settled scene, to time it.
    pub continuous: bool,
    /// Whether the last frame found materials compiling.
    pub is_compiling: bool,
    look: Option<Look>,
    is_stale: bool,
    is_settled: bool,
    /// The time of the last change. The engine gets no other, so that it can settle.
    time: f64,
    /// The first frame that shows the present state at the present size.
    first_index: u64,
    divisor: u32,
    moving_divisor: u32,
    last_activity: Instant,
    last_sent: Instant,
    in_flight: VecDeque<Sent>,
    /// A frame in flight that runs new programs, and is not shown.
    rehearsal: Option<u64>,
    /// What recent frames would have taken at full size.
    full_size_ms: VecDeque<f64>,
}

impl Pacing {
    pub fn new(is_software: bool) -> Self {
        Self {
            fixed_divisor: None,
            continuous: false,
            is_compiling: false,
            look: None,
            is_stale: true,
            is_settled: false,
            time: 0.0,
            first_index: 0,
            divisor: 1,
            moving_divisor: if is_software { MAX_DIVISOR } else { 1 },
            last_activity: Instant::now(),
            last_sent: Instant::now(),
            in_flight: VecDeque::new(),
            rehearsal: None,
            full_size_ms: VecDeque::from_iter(is_software.then_some(1000.0)),
        }
    }

    /// Takes note of what there is to draw now.
    pub fn observe(&mut self, look: Look, scene_has_changes: bool, time: f64) {
        if scene_has_changes || self.look.as_ref() != Some(&look) {
            (self.look, self.time) = (Some(look), time);
            self.invalidate();
        }
    }

    pub fn invalidate(&mut self) {
        (self.is_stale, self.is_settled) = (true, false);
        self.note_activity();
    }

    /// For a new engine, which numbers its frames from 0.
    pub fn restart(&mut self) {
        self.in_flight.clear();
        self.rehearsal = None;
        self.invalidate();
    }

    pub fn note_activity(&mut self) {
        self.last_activity = Instant::now();
    }

    pub fn time(&self) -> f64 {
        self.time
    }

    fn full_size_ms(&self) -> f64 {
        self.full_size_ms.iter().copied().reduce(f64::min).unwrap_or(0.0)
    }

    fn is_slow(&self) -> bool {
        self.full_size_ms() > SLOW_MS
    }

    pub fn has_frames_in_flight(&self) -> bool {
        !self.in_flight.is_empty() || self.rehearsal.is_some()
    }

    /// Whether another frame would only queue up behind a slow one, and be late.
    pub fn is_busy(&self) -> bool {
        self.rehearsal.is_some() || (self.is_slow() && self.has_frames_in_flight())
    }

    /// Whether the picture is final.
    pub fn is_settled(&self) -> bool {
        self.has_settled_at(self.fixed_divisor.unwrap_or(1))
    }

    pub fn has_settled_at(&self, divisor: u32) -> bool {
        self.is_settled && self.divisor == divisor
    }

    /// Whether there is a change that no frame has shown.
    pub fn is_stale(&self) -> bool {
        self.is_stale
    }

    /// After a frame that failed, no other is due until something changes.
    pub fn give_up(&mut self) {
        (self.is_stale, self.is_settled, self.continuous) = (false, true, false);
        self.divisor = self.fixed_divisor.unwrap_or(1);
        (self.is_compiling, self.rehearsal) = (false, None);
        self.in_flight.clear();
    }

    /// The divisor of the frame that is due, if one is.
    pub fn due(&self) -> Option<u32> {
        if self.is_stale {
            // The engine holds a frame time by upscaling, which a smaller picture would forestall.
            let is_held = |look: &Look| look.settings.dynamic_scale.target_ms > 0.0;
            let held = self.look.as_ref().is_some_and(is_held).then_some(1);
            return Some(self.fixed_divisor.or(held).unwrap_or(self.moving_divisor));
        }
        if self.is_compiling {
            return (self.last_sent.elapsed() > COMPILER_POLL).then_some(self.divisor);
        }
        let may_refine = !self.is_slow() || self.last_activity.elapsed() > REST;
        let wanted = self.continuous || !self.is_settled();
        (wanted && may_refine).then_some(self.fixed_divisor.unwrap_or(1))
    }

    /// The divisor of the last frame.
    pub fn divisor(&self) -> u32 {
        self.divisor
    }

    pub fn sent(&mut self, index: u64, divisor: u32) {
        if std::mem::take(&mut self.is_stale) || divisor != self.divisor {
            (self.first_index, self.divisor, self.is_settled) = (index, divisor, false);
        }
        self.in_flight.push_back(Sent { index, divisor });
        self.last_sent = Instant::now();
    }

    /// Notes a frame that is not shown, so that another must follow it.
    pub fn rehearsed(&mut self, index: u64) {
        self.rehearsal = Some(index);
        self.invalidate();
    }

    pub fn finished(&mut self, frame: &Frame) {
        self.learn(frame.index(), frame.report().frame_ms.gpu, frame.is_settled());
    }

    fn learn(&mut self, index: u64, ms: f64, is_settled: bool) {
        self.rehearsal.take_if(|rehearsal| *rehearsal <= index);
        // The first frame after a change culls against the old view's HZB, so it never counts as
        // settled.
        self.is_settled = is_settled && !self.is_stale && index > self.first_index;
        while let Some(sent) = self.in_flight.pop_front_if(|sent| sent.index <= index) {
            self.full_size_ms.push_front(ms * f64::from(sent.divisor.pow(2)));
            self.full_size_ms.truncate(TIMED_FRAMES);
        }
        // Changing the size drops the engine's history, so keep the size while it is nearly right.
        let ideal = (self.full_size_ms() / MOVING_MS).sqrt();
        if !(-1.2..=0.2).contains(&(ideal - f64::from(self.moving_divisor))) || ideal < 0.9 {
            self.moving_divisor = (ideal.ceil() as u32).clamp(1, MAX_DIVISOR);
        }
    }
}

#[cfg(test)]
mod tests {
    use sastrugi::{Material, Shader};

    use super::*;

    /// The divisors of the frames that follow a look at `time`, where a full-size one takes `ms`.
    fn frames(pacing: &mut Pacing, scene: &Scene, time: f64, ms: f64) -> Vec<u32> {
        pacing.observe(
            Look::of(scene, &Settings::default(), DebugView::Lit, [8, 8], time),
            false,
            time,
        );
        pacing.last_activity -= 2 * REST;
        let (mut divisors, first) = (Vec::new(), pacing.first_index + 100);
        while let Some(divisor) = pacing.due() {
            let index = first + divisors.len() as u64;
            pacing.sent(index, divisor);
            pacing.learn(index, ms / f64::from(divisor.pow(2)), true);
            divisors.push(divisor);
            assert!(divisors.len() < 9);
        }
        divisors
    }

    #[test]
    fn time_alone_redraws_only_hooks_that_read_it() {
        let (mut pacing, mut scene) = (Pacing::new(false), Scene::new());
        assert_eq!(frames(&mut pacing, &scene, 0.0, 5.0), [1, 1]);
        assert_eq!(frames(&mut pacing, &scene, 1.0, 5.0), [0; 0]);
        scene
            .add_material(Material::new("m").with_shader(Shader::new("m.glsl", "v.time")))
            .unwrap();
        assert_eq!(frames(&mut pacing, &scene, 2.0, 5.0), [1, 1]);
        assert_eq!(frames(&mut pacing, &scene, 3.0, 5.0), [1, 1]);
        assert_eq!(frames(&mut pacing, &scene, 3.0, 5.0), [0; 0]);
    }

    #[test]
    fn trees_are_redrawn_while_the_wind_blows() {
        let (mut pacing, mut scene) = (Pacing::new(false), Scene::new());
        let mut tree = sastrugi::Tree::new(sastrugi::TreeKind::Palm);
        tree.detail = 0.001;
        scene.add_model(&sastrugi::Loader::new().tree(&tree).unwrap()).unwrap();
        frames(&mut pacing, &scene, 0.0, 5.0);
        assert_eq!(frames(&mut pacing, &scene, 1.0, 5.0), [1, 1]);
        scene.set_wind(Wind::new(scene.wind().direction, 0.0)).unwrap();
        assert_eq!(frames(&mut pacing, &scene, 1.0, 5.0), [1, 1]);
        assert_eq!(frames(&mut pacing, &scene, 2.0, 5.0), [0; 0]);
    }

    #[test]
    fn a_rehearsal_is_waited_for_and_neither_timed_nor_taken_for_the_picture() {
        let (mut pacing, scene) = (Pacing::new(false), Scene::new());
        frames(&mut pacing, &scene, 0.0, 5.0);
        pacing.rehearsed(150);
        assert!(pacing.is_busy() && pacing.has_frames_in_flight());
        pacing.learn(150, 9000.0, true);
        assert!(!pacing.is_busy() && !pacing.is_settled());
        assert_eq!(frames(&mut pacing, &scene, 0.0, 5.0), [1, 1]);
    }

    #[test]
    fn a_slow_device_draws_a_change_small_and_then_whole() {
        let (mut pacing, mut scene) = (Pacing::new(false), Scene::new());
        frames(&mut pacing, &scene, 0.0, 900.0);
        scene.set_param("wind", 1.0).unwrap();
        assert_eq!(frames(&mut pacing, &scene, 0.0, 900.0), [3, 1, 1]);
        assert!(pacing.is_settled());
    }

    #[test]
    fn a_frame_time_to_hold_leaves_the_size_to_the_engine() {
        let (mut pacing, mut settings) = (Pacing::new(true), Settings::default());
        for (target_ms, divisor) in [(0.0, MAX_DIVISOR), (250.0, 1)] {
            settings.dynamic_scale.target_ms = target_ms;
            let look = Look::of(&Scene::new(), &settings, DebugView::Lit, [8, 8], 0.0);
            pacing.observe(look, false, 0.0);
            assert_eq!(pacing.due(), Some(divisor));
        }
    }
}
