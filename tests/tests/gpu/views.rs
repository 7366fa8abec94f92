//! Several views of one world. Truth is each camera drawn alone.

use glam::{DVec3, Vec3};
use sastrugi::{
    Camera, DebugView, Engine, Frame, FrameOptions, Loader, Scene, Settings, View, ViewId,
    ViewTarget,
};

const CUBE: &str =
    "v -.5 0 -.5\nv .5 0 -.5\nv .5 1 -.5\nv -.5 1 -.5\nv -.5 0 .5\nv .5 0 .5\nv .5 1 .5\nv -.5 1 .5
f 1 4 3 2\nf 5 6 7 8\nf 1 2 6 5\nf 4 8 7 3\nf 1 5 8 4\nf 2 3 7 6\n";

/// Two yards 600 m apart, each with a lamp. Only one lamp may cast shadows in a view.
const YARDS: &str = "
settings = { gpu.validation = true, aa = 'off', auto_exposure = false, shadows.max_lights = 1 }
models.cube.path = 'cube.obj'
sun = { direction = [1, -1.2, -0.4], angle = 2 }
instances = [
  { model = 'cube', position = [300, -1, 0], scale = [2000, 1, 2000] },
  { model = 'cube', position = [-6, 0, -20], grid = { count = [5, 1, 8], spacing = [3, 0, 3] } },
  { model = 'cube', position = [594, 0, -20], grid = { count = [5, 1, 8], spacing = [3, 0, 3] } },
]
lights = [
  { position = [1.5, 2, -1], intensity = 30 },
  { position = [601.5, 2, -1], intensity = 30 },
]
";

/// All that follows the camera: scatter, faded casters, fog with its distance field, and trails.
const SNOWFIELD: &str = "
settings = { gpu.validation = true, auto_exposure = false, fog.grid_size_z = 16, fog.grid_pixel_size = 16 }
models.cube.path = 'cube.obj'
height_fog.extinction = 0.03
snow.depth = 0.3
scatter = [{ model = 'cube', density = 0.02, cull_distance = 14, area = { min = [-100, -100], max = [700, 100] } }]
instances = [
  { model = 'cube', position = [0, 0.02, 1], scale = 1.5, deforms_snow = true, visible = false, casts_shadow = false },
  { model = 'cube', position = [600, 0.02, 1], scale = 1.5, deforms_snow = true, visible = false, casts_shadow = false },
]
";

const SIZE: [u32; 2] = [96, 64];
const HALVES: [[f32; 4]; 2] = [[0.0, 0.0, 0.5, 1.0], [0.5, 0.0, 0.5, 1.0]];

fn load(text: &str) -> (Scene, Settings) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("cube.obj"), CUBE).unwrap();
    let file = Loader::new().scene_from_text(text, folder.path().join("scene.toml")).unwrap();
    (file.scene, file.settings)
}

fn camera(x: f64) -> Camera {
    Camera::look_at(DVec3::new(x, 2.5, 5.0), DVec3::new(x, 0.0, 0.0), Vec3::Y)
}

fn options(size: [u32; 2]) -> FrameOptions {
    let mut options = FrameOptions::new(size);
    (options.read_linear, options.read_depth) = (true, true);
    options
}

fn side_by_side(scene: &mut Scene, cameras: [Camera; 2]) -> [ViewId; 2] {
    [0, 1].map(|half| scene.add_view(View::in_viewport(cameras[half], HALVES[half])).unwrap())
}

/// The share of `alone`'s pixels that differ by over 2% in `frame`, where they start at `corner`.
fn share_wrong(frame: &Frame, corner: [u32; 2], alone: &Frame) -> f32 {
    let [width, height] = alone.size();
    let differs = |&index: &u32| {
        let there =
            ((corner[1] + index / width) * frame.size()[0] + corner[0] + index % width) as usize;
        let [a, b] = [frame.linear().unwrap()[there], alone.linear().unwrap()[index as usize]]
            .map(|it| Vec3::from_slice(&it));
        let [near, far] = [frame.depth().unwrap()[there], alone.depth().unwrap()[index as usize]];
        let brightness = |frame: &Frame, at: usize| i32::from(frame.srgb().unwrap()[at][1]);
        a.distance(b) > 0.02 * b.length() + 1e-3
            || (near.recip() - far.recip()).abs() > 0.01 * far.recip()
            || (brightness(frame, there) - brightness(alone, index as usize)).abs() > 4
    };
    (0..width * height).filter(differs).count() as f32 / (width * height) as f32
}

fn draw_alone(engine: &mut Engine, text: &str, camera: Camera, options: &FrameOptions) -> Frame {
    let (mut scene, _) = load(text);
    scene.set_camera(camera).unwrap();
    engine.render_settled(&mut scene, options).unwrap()
}

#[test]
fn each_view_equals_its_camera_alone_and_near_ones_share_shadow_pages() {
    let mut engine = Engine::new(&load(YARDS).1).unwrap();
    let left = draw_alone(&mut engine, YARDS, camera(0.0), &options(SIZE));
    let pages = |frame: &Frame| frame.report().counters.shadow_pages_used as f32;
    // The other eye, a friend nearby, and one in the other yard.
    for (x, most_pages) in [(0.064, 1.15), (2.0, 1.6), (600.0, 2.3)] {
        let right = draw_alone(&mut engine, YARDS, camera(x), &options(SIZE));
        let (mut scene, _) = load(YARDS);
        side_by_side(&mut scene, [camera(0.0), camera(x)]);
        let both = engine.render_settled(&mut scene, &options([2 * SIZE[0], SIZE[1]])).unwrap();
        let wrong = [share_wrong(&both, [0, 0], &left), share_wrong(&both, [SIZE[0], 0], &right)];
        assert!(wrong[0].max(wrong[1]) < 0.002, "{wrong:?} at {x} m");
        assert!(pages(&both) <= most_pages * pages(&left), "{} for {}", pages(&both), pages(&left));
        assert_eq!(
            both.report().counters.geometry_bytes_resident,
            left.report().counters.geometry_bytes_resident
        );
    }
    assert_eq!(engine.validation_messages(), [""; 0]);
}

#[test]
fn views_far_apart_each_have_their_own_scatter_fog_and_trails() {
    let (mut scene, settings) = load(SNOWFIELD);
    let mut engine = Engine::new(&settings).unwrap();
    side_by_side(&mut scene, [camera(0.0), camera(600.0)]);
    let both = engine.render_settled(&mut scene, &options([2 * SIZE[0], SIZE[1]])).unwrap();
    for (x, corner) in [(0.0, [0, 0]), (600.0, [SIZE[0], 0])] {
        let alone = draw_alone(&mut engine, SNOWFIELD, camera(x), &options(SIZE));
        let wrong = share_wrong(&both, corner, &alone);
        assert!(wrong < 0.01, "{wrong} at {x} m");
    }
    assert_eq!(engine.validation_messages(), [""; 0]);
}

#[test]
fn a_view_has_its_own_settings_target_and_history() {
    let (mut scene, settings) = load(YARDS);
    let mut engine = Engine::new(&settings).unwrap();
    let main = View::in_viewport(camera(0.0), [0.0, 0.0, 0.75, 1.0]).with_setting("aa", "taa");
    let mut inset = View::in_viewport(camera(2.0), [0.5, 0.0, 0.5, 0.5]);
    inset.debug_view = Some(DebugView::Normals);
    let own = View::in_image(camera(600.0), SIZE)
        .with_setting("exposure", 4)
        .with_setting("shadows.enabled", false);
    let [_, inset, own] = [main, inset, own].map(|view| scene.add_view(view).unwrap());
    let mut asked = options([128, 64]);
    asked.pick = Some([80, 30]);
    let frame = engine.render_settled(&mut scene, &asked).unwrap();
    assert_eq!(frame.pick().unwrap().depth, frame.depth().unwrap()[30 * 128 + 80]);
    let uncovered = 63 * 128 + 127;
    assert_eq!(
        (frame.srgb().unwrap()[uncovered], frame.depth().unwrap()[uncovered]),
        ([0, 0, 0, 255], f32::INFINITY)
    );
    assert!(frame.view(inset).is_none());

    // Another view's jump, and its end, leave this one settled.
    scene.edit_view(inset, |view| view.camera = camera(300.0)).unwrap();
    scene.edit_view(own, |view| view.target = ViewTarget::Image([8, 8])).unwrap();
    engine.render(&mut scene, &asked).unwrap();
    scene.remove_view(inset).and(scene.remove_view(own)).unwrap();
    assert!(engine.render(&mut scene, &asked).unwrap().is_settled());

    let mut normals = options([64, 32]);
    normals.view = DebugView::Normals;
    assert_eq!(
        share_wrong(&frame, [64, 0], &draw_alone(&mut engine, YARDS, camera(2.0), &normals)),
        0.0
    );
    (engine.settings_mut().exposure, engine.settings_mut().shadows.enabled) = (4.0, false);
    let alone = draw_alone(&mut engine, YARDS, camera(600.0), &options(SIZE));
    assert_eq!(share_wrong(frame.view(own).unwrap(), [0, 0], &alone), 0.0);
    assert_eq!(engine.validation_messages(), [""; 0]);
}

#[test]
fn bad_views_are_refused_by_name_and_change_nothing() {
    let mut scene = Scene::new();
    let whole = || View::in_viewport(camera(0.0), [0.0, 0.0, 1.0, 1.0]);
    let id = scene.add_view(whole()).unwrap();
    for (view, words) in [
        (View::in_viewport(camera(0.0), [0.5, 0.0, 0.6, 1.0]), "`viewport`"),
        (View::in_viewport(camera(0.0), [0.0, 0.0, f32::NAN, 1.0]), "`viewport`"),
        (View::in_image(camera(0.0), [0, 4]), "`size`"),
        (whole().with_setting("exposur", 2), "exposure"),
        (whole().with_setting("streaming.budget_mb", 2), "all views share"),
        (whole().with_setting("dynamic_scale.target_ms", 8), "all views share"),
    ] {
        let refusal = scene.edit_view(id, |old| *old = view).unwrap_err().to_string();
        assert!(refusal.contains(words) && scene.view(id) == Some(&whole()), "{refusal}");
    }
    scene.set_camera(camera(3.0)).unwrap();
    assert_eq!(scene.view(id).unwrap().camera.position, camera(3.0).position);
    (1..16).for_each(|_| _ = scene.add_view(whole()).unwrap());
    assert!(scene.add_view(whole()).unwrap_err().to_string().contains("at most 16"));
    scene.remove_view(id).unwrap();
    assert!(scene.remove_view(id).is_err());
}
