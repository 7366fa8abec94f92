//! Nothing smears from one frame into the next.

use glam::{DVec3, Vec3, Vec4};
use sastrugi::{AntiAliasing, DebugView};
use sastrugi_tests::{Camera, meshes};

use crate::rig::{Rig, hooks, scaled};
use crate::studio::dark_rig;

/// Cells of 0 and 1 about eight pixels wide, with soft edges.
const CELLS: &str = "
    float cells(vec2 at) { return smoothstep(-0.5, 0.5, sin(15.0 * at.x) * sin(14.0 * at.y + 3.0 * sin(7.0 * at.x))); }";

/// The mean of those over a pixel of a picture of the sheet, 129x97 and 2.5 m high.
fn cells_in(pixel: usize, shift: f32) -> f32 {
    let sample = |index: usize| {
        let place = |whole: usize, part: usize| whole as f32 + (part as f32 + 0.5) / 4.0;
        let x = (place(pixel % 129, index % 4) - 64.5) * 2.5 / 97.0 + shift;
        let y = (48.5 - place(pixel / 129, index / 4)) * 2.5 / 97.0;
        let wave = (15.0 * x).sin() * (14.0 * y + 3.0 * (7.0 * x).sin()).sin();
        let share = (wave + 0.5).clamp(0.0, 1.0);
        share * share * (3.0 - 2.0 * share)
    };
    (0..16).map(sample).sum::<f32>() / 16.0
}

/// The same frame without any history.
fn afresh(rig: &mut Rig) -> Vec<Vec3> {
    rig.shoot(DebugView::Clusters);
    rig.shoot(DebugView::Lit).color.pixels
}

#[test]
fn a_pattern_stays_sharp_whichever_input_of_its_hook_scrolls_it() {
    let mut rig = dark_rig();
    rig.settings.aa = AntiAliasing::Taa;
    rig.face_the_sheet();
    let glsl = format!(
        "{CELLS} vec2 custom_uv(Vertex v) {{ return vec2(v.time, 0); }}
        void surface(Fragment f, inout Surface s) {{
            float shift = f.custom_uv.x + params.shift + scene_params.drift + f.instance_data.x;
            s.emissive = vec3(cells(f.position.xy + vec2(shift, 0)));
        }}"
    );
    rig.scene.set_param("drift", 0.0).unwrap();
    let (sheet, belt) =
        (rig.model(meshes::sheet(1)), rig.material(hooks(&glsl).with_param("shift", 0.0)));
    let id = rig.add_with(sheet, belt, scaled([0.0; 3], 2.0));
    type Scroll<'a> = &'a dyn Fn(&mut Rig, f32);
    let inputs: [Scroll; 4] = [
        &|rig, shift| rig.time = shift.into(),
        &|rig, shift| rig.set_param(belt, "shift", shift),
        &|rig, shift| rig.scene.set_param("drift", shift).unwrap(),
        &|rig, shift| rig.scene.set_instance_data(&[(id, Vec4::X * shift)]).unwrap(),
    ];
    for scroll in inputs {
        let frame = |index: u8| {
            scroll(&mut rig, 0.025 * f32::from(index));
            rig.shoot(DebugView::Lit).color.pixels
        };
        let scrolled = (0..7).map(frame).reduce(|_, last| last).unwrap();
        let errors =
            (0..).zip(&scrolled).map(|(pixel, color)| (color.x - cells_in(pixel, 0.15)).abs());
        let error = errors.sum::<f32>() / scrolled.len() as f32;
        scroll(&mut rig, 0.0);
        println!("{error}");
        assert!(error < 0.05, "{error}");
    }
}

#[test]
fn a_camera_that_jumps_starts_afresh_and_one_that_moves_does_not() {
    let mut rig = dark_rig();
    rig.settings.aa = AntiAliasing::Taa;
    let glsl = format!(
        "{CELLS} void surface(Fragment f, inout Surface s) {{ s.emissive = vec3(cells(f.position.xy)); }}"
    );
    let (sheet, wall) = (rig.model(meshes::sheet(1)), rig.material(hooks(&glsl)));
    rig.add_with(sheet, wall, scaled([0.0; 3], 30.0));
    let start = Camera::looking([0.0, 0.0, 5.0], [0.0; 3]);
    for (camera, is_jump) in [
        (Camera::looking([1.9, 0.0, 4.6], [0.0; 3]), true),
        (start.shifted(DVec3::Z * 3.0), true),
        (start.orthographic(4.0), true),
        (start.shifted(DVec3::X * 0.05), false),
    ] {
        rig.camera = start;
        (0..3).for_each(|_| rig.submit(DebugView::Lit));
        rig.camera = camera;
        let next = rig.shoot(DebugView::Lit).color.pixels;
        assert_eq!(next == afresh(&mut rig), is_jump, "{camera:?}");
    }
}
