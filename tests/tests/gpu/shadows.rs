//! Shadows against the ray caster's shadow rays.

use glam::{DVec3, Quat, Vec3};
use sastrugi::{DebugView, Light, Transform};
use sastrugi_tests::{Camera, Hit, Lens, Picture, Ray, World, corpus, meshes};

use crate::rig::{Rig, at, hooks, scaled};

#[derive(Clone, Copy, Debug)]
enum Source {
    Sun,
    Point(DVec3),
    Spot(DVec3),
}

/// Shadows on, the sky off, and a sun without size.
pub fn shadowed_rig(sun: [f32; 3]) -> Rig {
    let mut rig = Rig::new();
    rig.settings.shadows.enabled = true;
    let mut sky = rig.scene.sky();
    sky.intensity = 0.0;
    rig.scene.set_sky(sky).unwrap();
    edit_sun(&mut rig, |light| (light.direction, light.angle) = (sun.into(), 0.0));
    rig
}

pub fn edit_sun(rig: &mut Rig, edit: impl FnOnce(&mut sastrugi::Sun)) {
    let mut sun = rig.scene.sun();
    edit(&mut sun);
    rig.scene.set_sun(sun).unwrap();
}

/// A sheet that faces up.
pub fn lying(position: [f64; 3], scale: f32) -> Transform {
    Transform { rotation: Quat::from_rotation_x(-90_f32.to_radians()), ..scaled(position, scale) }
}

/// A floor with rocks and a table on it.
fn yard(rig: &mut Rig) {
    let [sheet, rock, cube] =
        [meshes::sheet(1), meshes::rock(24, 1), meshes::cube(1)].map(|mesh| rig.model(mesh));
    rig.add(sheet, lying([0.0; 3], 5.0));
    rig.add(rock, at([-1.7, 0.8, -0.6]));
    rig.add(rock, scaled([1.9, 0.5, 1.2], -0.7));
    rig.add(cube, Transform { scale: Vec3::new(1.3, 0.05, 1.0), ..at([0.9, 1.7, -0.9]) });
    rig.add(cube, Transform { scale: Vec3::new(0.3, 0.85, 0.3), ..at([0.9, 0.85, -0.9]) });
    rig.camera = Camera::looking([0.6, 3.7, 5.2], [0.0, 0.2, 0.0]);
    rig.size = [481, 301];
}

/// Whether each pixel is lit, with `source` as the only light.
fn lit_pixels(rig: &mut Rig, source: Source) -> Picture<bool> {
    let mut light = match source {
        Source::Sun => return rig.shoot(DebugView::Shadow).color.map(|value| value.x > 0.5),
        Source::Point(position) => Light::point(position, 500.0),
        Source::Spot(position) => Light::spot(position, -position.as_vec3(), 45.0, 500.0),
    };
    light.radius = 0.0;
    edit_sun(rig, |sun| sun.intensity = 0.0);
    let id = rig.scene.add_light(light).unwrap();
    let shot = rig.shoot(DebugView::Lit);
    rig.scene.remove_light(id).unwrap();
    shot.color.map(|value| value.x > 0.0)
}

/// Whether a ray finds the light, for the pixels that face it.
fn reached_pixels(
    rig: &Rig,
    world: &World,
    source: Source,
    casts: impl Fn(&Hit) -> bool + Sync,
) -> Picture<Option<bool>> {
    let sun = rig.scene.sun().direction.as_dvec3();
    let reached = |hit: Hit| {
        let origin = match source {
            Source::Sun => hit.position - sun * 1e3,
            Source::Point(position) | Source::Spot(position) => position,
        };
        let ray = Ray { origin, direction: (hit.position - origin).normalize() };
        let in_cone = !matches!(source, Source::Spot(_))
            || ray.direction.angle_between(-origin) < 44_f64.to_radians();
        let first = world.cast(&ray, 0.0, &casts).map_or(f64::INFINITY, |first| first.depth);
        (hit.normal().dot(ray.direction) < 0.0 && in_cone)
            .then(|| first > origin.distance(hit.position) - 1e-6)
    };
    world.render(&rig.camera, rig.size, &casts, |hit| reached(hit?))
}

/// 99% of the pixels that face the light agree, and 20 to 80% of them are shadowed.
#[track_caller]
fn assert_agrees(lit: &Picture<bool>, reached: &Picture<Option<bool>>, case: &str) {
    let pairs = || reached.pixels.iter().zip(&lit.pixels).filter_map(|(r, &l)| Some(((*r)?, l)));
    let share = |wanted: fn((bool, bool)) -> bool| {
        pairs().filter(|&pair| wanted(pair)).count() as f64 / pairs().count() as f64
    };
    let (shadowed, dark, leaks) = (share(|p| !p.0), share(|p| p.0 && !p.1), share(|p| !p.0 && p.1));
    println!("{case}: {shadowed:.3} shadowed, {dark:.4} too dark, {leaks:.4} too light");
    assert!((0.2..=0.8).contains(&shadowed), "{case}: {shadowed} of the scene is shadowed");
    assert!(dark + leaks <= 0.01, "{case}: {dark} is too dark and {leaks} too light");
}

#[test]
fn hard_shadows_agree_with_rays_near_and_1_km_away() {
    let mut rig = shadowed_rig([0.5, -0.55, 1.0]);
    yard(&mut rig);
    let (near, world) = (rig.camera, rig.world());
    let far = Camera {
        position: near.position.normalize() * 1000.0,
        lens: Lens::Perspective(0.22),
        ..near
    };
    let lamp = DVec3::new(-0.3, 3.2, -3.0);
    for (name, camera) in [("near", near), ("far", far), ("orthographic", near.orthographic(3.9))] {
        rig.camera = camera;
        for source in [Source::Sun, Source::Point(lamp), Source::Spot(lamp)] {
            let reached = reached_pixels(&rig, &world, source, |_| true);
            assert_agrees(&lit_pixels(&mut rig, source), &reached, &format!("{source:?}, {name}"));
        }
    }
}

#[test]
fn a_lamp_among_casters_shadows_in_every_direction() {
    let mut rig = shadowed_rig([0.0, -1.0, 0.0]);
    let (mut room, cube) = (meshes::cube(1), rig.model(meshes::cube(1)));
    room.triangles.iter_mut().for_each(|triangle| triangle.swap(0, 1));
    let room = rig.model(room);
    rig.add(room, scaled([0.0; 3], 4.0));
    let lamp = DVec3::new(0.1, -0.2, 0.3);
    for side in DVec3::AXES.into_iter().flat_map(|axis| [axis, -axis]) {
        let aside = DVec3::new(side.y, side.z, side.x);
        rig.add(cube, scaled((lamp + side * 0.7 + aside * 0.2).into(), 0.24));
    }
    let world = rig.world();
    rig.size = [481, 301];
    for corner in [[3.6, 3.5, 3.7], [-3.6, -3.4, -3.5]] {
        rig.camera = Camera { lens: Lens::Perspective(70.0), ..Camera::looking(corner, [0.0; 3]) };
        let reached = reached_pixels(&rig, &world, Source::Point(lamp), |_| true);
        assert_agrees(&lit_pixels(&mut rig, Source::Point(lamp)), &reached, "in a room");
    }
}

#[test]
fn a_dense_scan_has_no_acne_and_touches_its_shadow() {
    let Some(path) = corpus::path("meshes/angel.ply") else { return };
    let mut rig = shadowed_rig([-0.2, -0.5, -1.0]);
    rig.size = [401, 401];
    rig.show_file(&path);
    let [min, max] = rig.scene.bounds().unwrap();
    let (sheet, middle) = (rig.model(meshes::sheet(1)), min.midpoint(max));
    rig.add(sheet, lying([middle.x, min.y, middle.z], min.distance(max) as f32));
    let reached = reached_pixels(&rig, &rig.world(), Source::Sun, |_| true);
    let lit = lit_pixels(&mut rig, Source::Sun);
    // Acne and a gap at the contact are errors away from any shadow's edge.
    let is_inside = |(x, y): (i32, i32), kind: bool| {
        (-2..=2).all(|v| (-2..=2).all(|u| reached.get(x + u, y + v) == Some(&Some(kind))))
    };
    for kind in [true, false] {
        let inside: Vec<_> = lit.places().filter(|&place| is_inside(place, kind)).collect();
        let wrong = inside.iter().filter(|&&(x, y)| lit.get(x, y) != Some(&kind)).count();
        assert!(
            inside.len() > 2000 && wrong * 1000 <= inside.len(),
            "{wrong} of {} with light {kind}",
            inside.len()
        );
    }
}

#[test]
fn hooks_shape_shadows_on_each_path() {
    let mut rig = shadowed_rig([0.2, -1.0, 0.7]);
    (rig.settings.lod.pixel_error, rig.size) = (0.0, [401, 301]);
    rig.camera = Camera::looking([0.3, 3.0, 4.2], [0.0, 0.0, 0.6]);
    let (floor, sheet) = (rig.model(meshes::sheet(1)), rig.model(meshes::sheet(30)));
    rig.add(floor, lying([0.0; 3], 2.6));
    let mut material = hooks(
        "vec3 world_position_offset(Vertex v) { return vec3(0, 2, 0); }
         float opacity_mask(Fragment f) { return distance(f.uv[0], vec2(0.5)) * 2.0; }",
    );
    material.max_offset = 2.0;
    let material = rig.material(material);
    let id = rig.add_with(sheet, material, lying([0.0, 1.0, -0.5], 1.6));
    let world = rig.world();
    rig.scene.set_transforms(&[(id, lying([0.0, -1.0, -0.5], 1.6))]).unwrap();
    let kept = |hit: &Hit| hit.index == 0 || hit.uv(0).distance(glam::Vec2::splat(0.5)) >= 0.25;
    rig.settings.shadows.cache = false;
    for source in [Source::Sun, Source::Point(DVec3::new(-0.4, 4.0, -2.0))] {
        let reached = reached_pixels(&rig, &world, source, kept);
        rig.on_each_path(|rig| assert_agrees(&lit_pixels(rig, source), &reached, "hooks"));
    }
}

#[test]
fn casting_and_being_seen_are_separate() {
    let mut rig = shadowed_rig([0.0, -1.0, 0.0]);
    let (sheet, cube) = (rig.model(meshes::sheet(1)), rig.model(meshes::cube(1)));
    rig.add(sheet, lying([0.0; 3], 5.0));
    let id = rig.add(cube, scaled([0.0, 2.0, 0.0], 0.5));
    rig.camera = Camera::looking([0.0, 3.0, 8.0], [0.0; 3]);
    let mut covered = Vec::new();
    for (visible, casts) in [(true, true), (false, true), (true, false)] {
        rig.scene.edit_instance(id, |it| (it.visible, it.casts_shadow) = (visible, casts)).unwrap();
        let shot = rig.shoot(DebugView::Shadow);
        assert_eq!(shot.center().x, f32::from(!casts));
        covered.push(shot.depth.covered());
    }
    assert!(covered[1] < covered[0] && covered[2] == covered[0], "{covered:?}");
}

/// Looks down on the shadow of an edge 2 m above the floor, and returns the metres over which it
/// goes from a tenth to nine tenths of the light.
#[test]
fn one_sided_surfaces_cast_from_both_sides() {
    let mut rig = shadowed_rig([0.2, -1.0, 0.1]);
    let mut room = meshes::cube(1);
    room.triangles.iter_mut().for_each(|triangle| triangle.reverse());
    let room = rig.model(room);
    rig.add(room, scaled([0.0; 3], 3.0));
    rig.camera = Camera::looking([0.0, 1.0, 0.5], [0.2, -3.0, 0.0]);
    rig.size = [63, 63];
    rig.on_each_path(|rig| {
        rig.settings.shadows.cache = false;
        assert!(rig.shoot(DebugView::Lit).surface().all(|color| color == Vec3::ZERO));
    });
}

#[test]
fn walls_that_are_never_simplified_let_no_light_through() {
    let mut rig = shadowed_rig([1.0, -0.62, -0.25]);
    let (slab, half) = (rig.model(meshes::cube(1)), Vec3::new(3.0, 1.5, 4.0));
    for side in Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]) {
        let scale = Vec3::select(side.cmpeq(Vec3::ZERO), half + 0.2, Vec3::splat(0.1));
        rig.add(slab, Transform { scale, ..Transform::at((side * (half + 0.1)).as_dvec3()) });
    }
    (rig.camera, rig.size) = (Camera::looking([2.4, 0.0, 3.6], [-0.8, -0.4, -2.0]), [481, 271]);
    assert!(rig.shoot(DebugView::Lit).surface().all(|color| color == Vec3::ZERO));
}

#[test]
fn smoothing_edges_carries_little_light_over_the_rim_of_a_closed_room() {
    let mut rig = shadowed_rig([0.0, -1.0, 0.0]);
    edit_sun(&mut rig, |sun| sun.intensity = 0.0);
    rig.scene.add_light(Light::point(DVec3::new(3.3, 0.0, 1.0), 50.0)).unwrap();
    // Its walls are less than a pixel thick.
    let (slab, half) = (rig.model(meshes::cube(1)), Vec3::new(3.0, 1.5, 3.0));
    for side in Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]) {
        let scale = Vec3::select(side.cmpeq(Vec3::ZERO), half, Vec3::splat(0.01));
        rig.add(slab, Transform { scale, ..Transform::at((side * (half - 0.01)).as_dvec3()) });
    }
    rig.camera = Camera::looking([-2.0, 0.0, -2.0], [3.0, 0.0, 3.0]);
    rig.settings.aa = sastrugi::AntiAliasing::Taa;
    let settled = (0..16).map(|_| rig.shoot(DebugView::Lit)).last().unwrap();
    let leaked: f32 = settled.surface().map(|color| color.x).sum();
    assert!(leaked < 12.0, "{leaked}");
}

#[test]
fn a_settled_edge_has_no_teeth_where_the_light_grazes() {
    let mut rig = shadowed_rig([-1.0, -0.45, -0.35]);
    (rig.settings.aa, rig.size) = (sastrugi::AntiAliasing::Taa, [161, 161]);
    rig.face_the_sheet();
    let sheet = rig.model(meshes::sheet(1));
    rig.add(sheet, scaled([0.0; 3], 5.0));
    // Its edge's shadow is a diagonal of the picture.
    let rotation = Quat::from_rotation_z(45_f32.to_radians());
    let position = DVec3::new(1.0, 0.45, 0.35) + (rotation * Vec3::X * 5.0).as_dvec3();
    let eave = rig.add(sheet, Transform { position, rotation, scale: Vec3::splat(5.0) });
    rig.scene.edit_instance(eave, |eave| eave.visible = false).unwrap();
    let picture = (0..20).map(|_| rig.shoot(DebugView::Lit).color).last().unwrap();

    // A row's light says where the edge crosses it.
    let lit = picture.pixels.iter().map(|color| color.x).fold(0.0, f32::max);
    let rows = picture.pixels.chunks(161).map(|row| row.iter().map(|it| it.x / lit).sum::<f32>());
    let strays: Vec<f32> = (0..).zip(rows).map(|(y, x)| x - y as f32).skip(20).take(120).collect();
    let mean = strays.iter().sum::<f32>() / 120.0;
    let roughness = (strays.iter().map(|it| (it - mean).powi(2)).sum::<f32>() / 120.0).sqrt();
    assert!(mean.abs() < 2.0 && roughness < 0.4, "{mean} off, and {roughness} px rough");
}

fn penumbra_width(rig: &mut Rig, view: DebugView) -> f32 {
    let picture = rig.shoot(view).color;
    let [width, height] = picture.size.map(|side| side as usize);
    let mean = |x: usize| (0..height).map(|y| picture.pixels[y * width + x].x).sum::<f32>();
    let columns: Vec<f32> = (0..width).map(mean).collect();
    let full = columns[width - 1];
    assert!(columns[0] == 0.0 && full > 0.0);
    let between = columns.iter().filter(|&&column| (0.1..0.9).contains(&(column / full)));
    between.count() as f32 / height as f32
}

#[test]
fn penumbrae_follow_the_lights_size() {
    let mut rig = shadowed_rig([0.0, -1.0, 0.0]);
    let sheet = rig.model(meshes::sheet(1));
    rig.add(sheet, lying([0.0; 3], 5.0));
    rig.add(sheet, lying([-3.0, 2.0, 0.0], 3.0));
    let above = Camera { up: DVec3::NEG_Z, ..Camera::looking([0.0, 1.0, 0.0], [0.0; 3]) };
    (rig.camera, rig.size) = (above.orthographic(1.0), [201, 201]);
    // A straight edge uncovers a tenth of a disc at 0.687 radii from its centre.
    let expected = |radius: f32| 2.0 * 0.687 * radius;
    for angle in [0.0_f32, 2.0, 5.0, 12.0] {
        edit_sun(&mut rig, |sun| sun.angle = angle);
        let wanted = expected(2.0 * (angle / 2.0).to_radians().tan());
        let width = penumbra_width(&mut rig, DebugView::Shadow);
        assert!((width - wanted).abs() <= 0.15 * wanted + 0.005, "{angle}°: {width}, not {wanted}");
    }
    edit_sun(&mut rig, |sun| sun.intensity = 0.0);
    let lamp = rig.scene.add_light(Light::point(DVec3::new(0.0, 8.0, 0.0), 500.0)).unwrap();
    for radius in [0.15, 0.5] {
        rig.scene.edit_light(lamp, |light| light.radius = radius).unwrap();
        let (width, wanted) =
            (penumbra_width(&mut rig, DebugView::Lit), expected(radius * 2.0 / 6.0));
        assert!(
            (width - wanted).abs() <= 0.15 * wanted + 0.005,
            "{radius} m: {width}, not {wanted}"
        );
    }
}

#[test]
fn a_full_pool_or_list_coarsens_and_says_so() {
    let mut rig = shadowed_rig([0.5, -0.55, 1.0]);
    yard(&mut rig);
    let fine = rig.shoot(DebugView::Shadow);
    assert!(fine.report.warnings.is_empty());
    let assert_coarse = |rig: &mut Rig, cause: &str| {
        let coarse = rig.shoot(DebugView::Shadow);
        assert!(coarse.report.warnings.iter().any(|text| text.contains(cause)), "{cause}");
        let pairs = fine.color.pixels.iter().zip(&coarse.color.pixels);
        let unlike = pairs.filter(|(a, b)| a != b).count();
        assert!(unlike > 0 && unlike * 10 < fine.depth.covered(), "{cause}: {unlike} differ");
        coarse.counters()
    };
    rig.settings.shadows.budget_mb = 1;
    let counters = assert_coarse(&mut rig, "shadows.budget_mb");
    // A page has 64 KiB of texels.
    assert!(counters.shadow_pages_used <= 16 && counters.shadow_coarsening > 0);

    rig.settings.shadows.budget_mb = 64;
    rig.settings.cull.max_clusters = 256;
    // Copies in one place cast the same shadow, and only the light's lists hold them.
    let mut copy = rig.scene.instances().nth(1).unwrap().1.clone();
    copy.visible = false;
    (0..40).for_each(|_| _ = rig.scene.add_instance(copy.clone()).unwrap());
    (0..6).for_each(|_| drop(rig.shoot(DebugView::Shadow)));
    assert_eq!(assert_coarse(&mut rig, "shadows are drawn coarser").shadow_pages_drawn, 0);
}

#[test]
fn lamps_beyond_the_limit_shine_without_shadows_and_are_counted() {
    let mut rig = shadowed_rig([0.0, -1.0, 0.0]);
    edit_sun(&mut rig, |sun| sun.intensity = 0.0);
    let sheet = rig.model(meshes::sheet(1));
    rig.add(sheet, lying([0.0; 3], 5.0));
    rig.add(sheet, lying([0.0, 2.0, 0.0], 1.0));
    rig.camera = Camera::looking([0.0, 1.0, 4.0], [0.0; 3]);
    for (color, intensity) in [(Vec3::X, 50.0), (Vec3::Y, 10.0), (Vec3::Z, 30.0)] {
        let mut light = Light::point(DVec3::new(0.0, 4.0, 0.0), intensity);
        light.color = color;
        rig.scene.add_light(light).unwrap();
    }
    assert_eq!(rig.shoot(DebugView::Lit).center(), Vec3::ZERO);
    rig.settings.shadows.max_lights = 2;
    let shot = rig.shoot(DebugView::Lit);
    assert_eq!(shot.center().cmpgt(Vec3::ZERO).bitmask(), 0b010);
    assert!(shot.report.warnings.iter().any(|text| text.contains("shadows.max_lights")));
}
