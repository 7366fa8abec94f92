//! 2D triangles, lines, outlines and picks in a rectangle. Truth is where each must fall, in pixels.

use glam::{DVec3, Vec3, Vec4, dvec3};
use sastrugi::{
    Camera, ColorSpace, Filter, Frame, FrameOptions, InstanceId, Line, Outline, Overlay,
    Projection, ShaderPack, Texture, View,
};
use sastrugi_tests::meshes;

use crate::rig::{Rig, at, scaled};

const SIZE: [u32; 2] = [80, 40];
const RED: Vec4 = Vec4::new(1.0, 0.0, 0.0, 1.0);

/// Ten pixels to a metre. One square covers the columns 10 to 29 and the rows 10 to 29, another the
/// columns 50 to 69, and the first hides a third.
fn squares(mut rig: Rig) -> (Rig, [InstanceId; 3]) {
    let sheet = rig.model(meshes::sheet(1));
    let places = [at([-2.0, 0.0, 0.0]), at([2.0, 0.0, 0.0]), scaled([-2.0, 0.0, -1.0], 0.5)];
    let ids = places.map(|place| rig.add(sheet, place));
    let mut camera = Camera::look_at(dvec3(0.0, 0.0, 5.0), DVec3::ZERO, Vec3::Y);
    camera.projection = Projection::Orthographic { height: 4.0 };
    rig.scene.set_camera(camera).unwrap();
    (rig, ids)
}

fn draw(rig: &mut Rig, change: impl FnOnce(&mut FrameOptions)) -> Frame {
    let mut options = FrameOptions::new(SIZE);
    change(&mut options);
    rig.engine.render(&mut rig.scene, &options).unwrap()
}

fn pixel(frame: &Frame, x: u32, y: u32) -> [u8; 4] {
    frame.srgb().unwrap()[(y * SIZE[0] + x) as usize]
}

fn is_red(frame: &Frame, x: u32, y: u32) -> bool {
    pixel(frame, x, y) == [255, 0, 0, 255]
}

fn red_columns(frame: &Frame, y: u32) -> Vec<u32> {
    (0..SIZE[0]).filter(|&x| is_red(frame, x, y)).collect()
}

#[test]
fn triangles_are_textured_clipped_and_blended_in_order_as_srgb() {
    let (mut rig, _) = squares(Rig::new());
    let plain = draw(&mut rig, |_| {});
    let texture = |space| {
        let texels = vec![10, 100, 200, 255, 60, 30, 0, 255];
        Some(
            Texture::from_rgba8("two", [2, 1, 1], texels, space)
                .unwrap()
                .with_filter(Filter::Nearest),
        )
    };
    let (mut first, mut second) = (Overlay::new(), Overlay::new());
    first.add_rectangle([0.0, 0.0, 8.0, 2.0], [255; 4]).texture = texture(ColorSpace::Srgb);
    // Mirrored, so that it is seen from behind.
    first.add_rectangle([8.0, 2.0, -8.0, 2.0], [255; 4]).texture = texture(ColorSpace::Linear);
    first.add_rectangle([0.0, 10.0, 80.0, 5.0], [255, 0, 0, 255]).clip =
        Some([33.0, -5.0, 4.0, 17.0]);
    first.add_rectangle([70.0, 30.0, 10.0, 10.0], [0, 200, 100, 255]);
    first.add_rectangle([70.0, 30.0, 5.0, 10.0], [200, 0, 0, 51]);
    (second.size, second.premultiplied) = (Some([8.0, 4.0]), true);
    second.add_rectangle([7.5, 3.0, 0.5, 1.0], [200, 0, 0, 51]);
    let frame = draw(&mut rig, |options| options.overlays = vec![first, second]);
    for (x, y, expected) in [
        (1, 0, [10, 100, 200, 255]),
        (6, 1, [60, 30, 0, 255]),
        (6, 2, [10, 100, 200, 255]),
        (72, 35, [40, 160, 80, 255]),
        (77, 35, [200, 160, 80, 255]),
        (8, 0, pixel(&plain, 8, 0)),
        (34, 12, pixel(&plain, 34, 12)),
    ] {
        assert_eq!(pixel(&frame, x, y), expected, "at {x}, {y}");
    }
    assert_eq!(red_columns(&frame, 11), [33, 34, 35, 36]);
    assert_eq!(draw(&mut rig, |_| {}).srgb(), plain.srgb());
}

#[test]
fn a_hud_shows_a_view_and_what_is_written_into_a_texture() {
    let (mut rig, _) = squares(Rig::new());
    let map = rig.scene.add_view(View::in_image(rig.scene.camera(), [8, 4])).unwrap();
    let black = Texture::from_rgba8("atlas", [1; 3], vec![0, 0, 0, 255], ColorSpace::Srgb).unwrap();
    let (atlas, mut hud) = (black.to_editable().unwrap(), Overlay::new());
    hud.add_rectangle([0.0, 0.0, 8.0, 4.0], [255; 4]).texture = rig.scene.view_texture(map).ok();
    hud.add_rectangle([8.0, 0.0, 1.0, 1.0], [255; 4]).texture = Some(atlas.clone());
    for color in [[9, 99, 199, 255], [255, 0, 0, 255]] {
        atlas.write_rgba8([0; 3], [1; 3], &color).unwrap();
        let frame = draw(&mut rig, |options| options.overlays.push(hud.clone()));
        let shown = Vec::from_iter((0..32).map(|at| pixel(&frame, at % 8, at / 8)));
        assert_eq!(
            (frame.view(map).unwrap().srgb(), pixel(&frame, 8, 0)),
            (Some(&shown[..]), color)
        );
    }
}

#[test]
fn surfaces_hide_a_line_behind_them_and_not_one_that_lies_on_them() {
    let (mut rig, _) = squares(Rig::new());
    let across = |y: f64, z| Line::new(dvec3(-1e9, y, z), dvec3(1e9, y, z), RED);
    let lines = [across(0.55, -0.5), across(0.05, -0.5).on_top(), across(-0.45, 0.0)];
    let frame = draw(&mut rig, |options| options.lines = lines.into());
    let is_open = |x: u32| !(10..30).contains(&x) && !(50..70).contains(&x);
    // A surface's last pixel may go either way.
    for x in (0..80).filter(|x| ![29, 69].contains(x)) {
        assert_eq!(is_red(&frame, x, 14), is_open(x), "{x}");
    }
    assert_eq!([19, 20, 24].map(|y| red_columns(&frame, y).len()), [80, 0, 80]);

    // Along a floor, from behind the eye, at a grazing angle.
    let sheet = rig.scene.models().next().unwrap();
    let rotation = glam::Quat::from_rotation_x(-std::f32::consts::FRAC_PI_2);
    rig.add(sheet, sastrugi::Transform { rotation, ..scaled([0.0, -0.3, 0.0], 100.0) });
    rig.scene.set_camera(Camera::look_at(dvec3(0.0, 0.0, 5.0), DVec3::ZERO, Vec3::Y)).unwrap();
    let mut line = Line::new(dvec3(0.0, -0.3, 50.0), dvec3(0.0, -0.3, -50.0), RED);
    line.width = 2.0;
    let frame = draw(&mut rig, |options| options.lines.push(line));
    assert!((21..40).all(|y| red_columns(&frame, y) == [39, 40]));
    assert!((0..19).all(|y| red_columns(&frame, y).is_empty()));
}

#[test]
fn an_outline_goes_round_what_is_seen_and_stands_still_under_taa() {
    let (mut rig, [left, _, hidden]) = squares(Rig::new());
    let mut outline = Outline::new([left, hidden]);
    (outline.color, outline.width) = (RED, 3.0);
    let frame = draw(&mut rig, |options| options.outlines.push(outline.clone()));
    assert_eq!(red_columns(&frame, 20), [7, 8, 9, 30, 31, 32]);
    assert_eq!(red_columns(&frame, 7), Vec::from_iter(10..30));
    assert!(red_columns(&frame, 6).is_empty());

    // The square's edges now cross the centres of pixels, so the jitter moves them by whole ones.
    rig.scene.set_transforms(&[(left, at([-1.95, 0.0, 0.0]))]).unwrap();
    rig.engine.settings_mut().set("aa", "taa").unwrap();
    let mut green = || pixel(&draw(&mut rig, |it| it.outlines.push(outline.clone())), 7, 20)[1];
    let greens = Vec::from_iter((0..24).map(|_| green()));
    assert!(greens[8..].array_windows().all(|[a, b]| a.abs_diff(*b) < 25), "{greens:?}");
}

#[test]
fn a_rectangle_picks_what_the_topmost_view_shows_in_it() {
    let (mut rig, [left, right, _]) = squares(Rig::new());
    let pick = |rig: &mut Rig, rectangle| {
        draw(rig, |options| options.pick_rectangle = Some(rectangle)).picked_instances().to_vec()
    };
    assert_eq!(pick(&mut rig, [0, 0, u32::MAX, u32::MAX]), [left, right]);
    assert_eq!(pick(&mut rig, [29, 29, 21, 5]), [left]);
    assert_eq!(pick(&mut rig, [30, 0, 21, 11]), [right]);
    assert_eq!(pick(&mut rig, [900, 0, 5, 5]), []);

    let camera = rig.scene.camera();
    rig.scene.add_view(View::in_viewport(camera, [0.0, 0.0, 1.0, 1.0])).unwrap();
    let away = Camera::look_at(DVec3::Z, DVec3::Z * 2.0, Vec3::Y);
    rig.scene.add_view(View::in_viewport(away, [0.5, 0.0, 0.5, 1.0])).unwrap();
    assert_eq!(pick(&mut rig, [0, 0, 80, 40]), [left]);
}

#[test]
fn nothing_compiles_at_first_use_and_bad_lists_name_their_element() {
    let pack = ShaderPack::new();
    let rig = Rig::with_options(|options| options.shader_pack = Some(pack.clone()));
    let (mut rig, [left, right, _]) = squares(rig);
    let mut good = FrameOptions::new(SIZE);
    rig.engine.compile_materials(&mut rig.scene, &good).unwrap();
    let compiled = pack.misses();
    good.overlays.push_mut(Overlay::new()).add_rectangle([0.0, 0.0, 1.0, 1.0], [255; 4]);
    good.lines.push(Line::new(DVec3::ZERO, DVec3::X, RED));
    good.outlines.push(Outline::new([left]));
    (good.pick, good.pick_rectangle) = (Some([20, 20]), Some([0, 0, 9, 9]));
    rig.engine.render(&mut rig.scene, &good).unwrap();
    assert_eq!(pack.misses(), compiled);

    rig.scene.remove_instance(right).unwrap();
    type Spoil<'a> = &'a dyn Fn(&mut FrameOptions);
    let faults: [(Spoil, &str); _] = [
        (&|it| it.overlays[0].vertices[2].uv[1] = f32::NAN, "overlay 0: vertex 2 is not finite"),
        (&|it| it.overlays[0].draws[0].vertex_offset = u32::MAX, "draw 0: it uses vertex"),
        (&|it| it.overlays[0].draws[0].indices = 3..9, "3..9 are not whole triangles of 6"),
        (&|it| it.lines[0].to.x = f64::NAN, "line 0: `to` must be"),
        (&|it| it.outlines[0].width = 13.0, "outline 0: `width` must be"),
        (&|it| it.outlines[0].instances.push(right), "instance 1: the instance was removed"),
    ];
    for (spoil, words) in faults {
        let mut options = good.clone();
        spoil(&mut options);
        let message = rig.engine.render(&mut rig.scene, &options).unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
}
