//! The snow's surface, its shadows, and other materials that read trails.

use glam::{DVec2, DVec3, Vec3, Vec3Swizzles, Vec4, dvec2};
use sastrugi::{ColorSpace, DebugView, FrameOptions, Grass, Material, Texture};
use sastrugi_tests::{Camera, meshes};

use super::{DEPTH, Field, TEXEL, assert_near};
use crate::rig::{Shot, hooks, scaled};
use crate::shadows::{edit_sun, lying};

#[test]
fn a_print_has_the_spheres_normals_a_rim_and_colours_from_fresh_to_bare() {
    let mut field = Field::new();
    field.edit_snow(|snow| snow.rim_height = 0.05);
    let center = DVec3::new(0.0, 0.49, 0.0);
    field.add(field.sphere, center.into(), 0.5);
    let heights = field.heights();
    let ring = |from: f64, to: f64| {
        heights.iter().filter(move |(at, _)| (from..to).contains(&at.length())).map(|it| it.1)
    };
    assert!(ring(0.46, 0.5).all(|height| height > DEPTH));
    assert_near(ring(0.44, 0.6).fold(0.0, f64::max), DEPTH + 0.035, 0.016);
    ring(0.65, 2.0).for_each(|height| assert_near(height, DEPTH, 1e-4));

    let normals = field.rig.shoot(DebugView::Normals).color.pixels;
    let colors = field.rig.shoot(DebugView::Albedo).color.pixels;
    for (index, &(at, height)) in heights.iter().enumerate() {
        let (to_center, color) = (center - DVec3::new(at.x, height, at.y), colors[index]);
        match at.length() {
            ..0.06 => assert!(color.abs_diff_eq(Vec3::new(0.13, 0.1, 0.075), 0.01), "{color}"),
            0.22..0.38 => {
                assert!(normals[index].dot(to_center.normalize().as_vec3()) > 0.985, "at {at}");
                assert!((0.6..0.83).contains(&color.x) && color.z > color.x + 0.08, "{color}");
            }
            0.65.. => assert!(color.abs_diff_eq(Vec3::new(0.86, 0.88, 0.92), 0.01), "{color}"),
            _ => {}
        }
    }
}

#[test]
fn masked_snow_with_a_users_material_covers_hills_to_the_horizon_without_a_gap() {
    let mut field = Field::new();
    let hills =
        |at: DVec2| 9.0 * (at.x / 31.0).sin() * (at.y / 47.0).sin() + 0.4 * (at.y / 3.0).sin();
    let mut terrain = field.set_ground(96, 8.0, hills);
    let mut paint = |color: Vec3| {
        let mut material = Material::new("paint");
        material.base_color = color.extend(1.0);
        field.rig.material(material)
    };
    let (red, green) = (paint(Vec3::X), paint(Vec3::Y));
    terrain.material = Some(red);
    field.rig.scene.set_terrain(Some(terrain.clone())).unwrap();
    field.edit_snow(|snow| (snow.material, snow.rim_height) = (Some(green), 0.04));
    let step = |step: i32| {
        let at = dvec2(0.6 * f64::from(step % 2), -0.5 * f64::from(step));
        Field::hidden(
            field.sphere,
            scaled([at.x, terrain.height(at.x, at.y).unwrap() + 0.45, at.y], 0.35),
        )
    };
    field.rig.scene.stamp_trails(&(0..120).map(step).collect::<Vec<_>>()).unwrap();

    (field.rig.size, field.rig.settings.lod.pixel_error) = ([401, 227], 1.0);
    for eye in [[0.3, 1.7, 2.0], [-2.0, 4.0, -9.0], [40.0, 60.0, 150.0]] {
        field.rig.camera = Camera::looking(eye, [0.0, 0.0, -20.0]);
        let shot = field.rig.shoot(DebugView::Albedo);
        let bare = shot.color.pixels.iter().filter(|color| color.x > 0.9 && color.y < 0.1).count();
        assert!(bare == 0 && shot.depth.covered() > 40_000, "{bare} pixels are bare from {eye:?}");
        assert!(shot.surface().filter(|&color| color == Vec3::Y).count() > 30_000);
    }

    let mut options = FrameOptions::new([9; 2]);
    (options.view, options.pick) = (DebugView::Albedo, Some([4, 8]));
    let picked = field.rig.engine.render(&mut field.rig.scene, &options).unwrap().pick();
    assert_eq!(picked.unwrap().material, green);

    let mask = [255, 255, 128, 128, 0, 0].into_iter().flat_map(|share| [share; 4]).collect();
    let mask = Texture::from_rgba8("mask", [6, 1, 1], mask, ColorSpace::Linear).unwrap();
    let area = [dvec2(9.1, -0.5), dvec2(10.9, 5.0)];
    field.edit_snow(|snow| (snow.mask, snow.area) = (Some(mask), Some(area)));
    field.rig.settings.lod.pixel_error = 0.0;
    field.look_down(dvec2(10.0, 0.0));
    for (at, height) in field.heights() {
        let expected = match at.x {
            _ if (at.y + 0.5).abs() < TEXEL => continue,
            9.12..9.5 if at.y > -0.5 => DEPTH,
            9.9..10.1 if at.y > -0.5 => DEPTH * 128.0 / 255.0,
            ..9.08 | 10.5.. => 0.0,
            _ if at.y < -0.5 => 0.0,
            _ => continue,
        };
        assert_near(field.left_at(at.x, at.y), expected, 1e-6);
        assert_near(height - terrain.height(at.x, at.y).unwrap(), expected, 0.008);
    }
}

/// Draws a frame from cached shadows, and holds it against one without.
#[track_caller]
fn fresh_shadows(field: &mut Field) -> Shot {
    let cached = field.rig.shoot(DebugView::Shadow);
    field.rig.settings.shadows.cache = false;
    let fresh = field.rig.shoot(DebugView::Shadow);
    field.rig.settings.shadows.cache = true;
    assert!(cached.color.pixels == fresh.color.pixels, "the cache is stale");
    cached
}

fn shaded(shot: &Shot) -> usize {
    shot.surface().filter(|value| value.x < 0.5).count()
}

#[test]
fn prints_cast_shadows_and_only_their_pages_are_redrawn() {
    let mut field = Field::new();
    (field.rig.settings.shadows.enabled, field.rig.settings.lod.pixel_error) = (true, 1.0);
    edit_sun(&mut field.rig, |sun| (sun.direction, sun.angle) = (Vec3::new(1.0, -0.6, 0.2), 0.0));
    (field.rig.size, field.rig.camera) = ([317, 203], Camera::looking([0.0, 2.2, 2.5], [0.0; 3]));
    let block = field.add(field.cube, [0.0, 0.52, 0.0], 0.3);
    let shallow = shaded(&fresh_shadows(&mut field));
    assert_eq!(field.rig.shoot(DebugView::Shadow).counters().shadow_pages_drawn, 0);

    // The patches stay as they are, so only the trail map can tell.
    field.rig.scene.edit_instance(block, |it| it.transform.position.y = 0.33).unwrap();
    let deep = fresh_shadows(&mut field);
    assert!(shaded(&deep) > shallow + 300, "{} and {shallow}", shaded(&deep));
    let counters = deep.counters();
    assert!(counters.shadow_pages_drawn < counters.shadow_pages_used, "{counters:?}");
    assert_eq!(field.rig.shoot(DebugView::Shadow).counters().shadow_pages_drawn, 0);

    field.rig.scene.remove_instance(block).unwrap();
    field.rig.scene.clear_trails();
    assert_eq!(shaded(&fresh_shadows(&mut field)), 0);
}

#[test]
fn any_material_reads_the_trail_map_without_snow_and_its_shadow_follows() {
    let mut field = Field::new();
    field.edit_snow(|snow| (snow.depth, snow.contact_height) = (0.0, Some(0.5)));
    let grass = hooks(
        "vec3 world_position_offset(Vertex v) { return vec3(0, min(trail_at(v.position.xz).clearance - v.position.y, 0.0), 0); }
         void surface(Fragment f, inout Surface s) {
             Trail trail = trail_at(f.position.xz);
             s.base_color = vec3(trail.pressed, 0.5 + 0.5 * trail.away);
         }",
    );
    let (grass, sheet) = (field.rig.material(grass), field.rig.model(meshes::sheet(50)));
    field.rig.add_with(sheet, grass, lying([0.0, 0.4, 0.0], 1.0));
    let block = field.add(field.cube, [0.0, 0.75, 0.0], 0.4);
    let colors = field.rig.shoot(DebugView::Albedo).color.pixels;
    for ((at, height), color) in field.heights().into_iter().zip(colors) {
        match at.abs().max_element() {
            ..0.34 => assert!(
                (height - 0.35).abs() < 1e-3 && color.abs_diff_eq(Vec3::new(0.3, 0.5, 0.5), 0.01)
            ),
            0.46.. => assert!(
                (height - 0.4).abs() < 1e-3 && color.abs_diff_eq(Vec3::new(0.0, 0.5, 0.5), 0.01)
            ),
            _ => assert!(
                (color.yz() - 0.5).dot(at.as_vec2()) > -1e-3,
                "{color} points inward at {at}"
            ),
        }
    }
    assert_near(field.left_at(0.0, 0.0), 0.0, 0.0);

    field.rig.settings.shadows.enabled = true;
    edit_sun(&mut field.rig, |sun| (sun.direction, sun.angle) = (Vec3::new(1.0, -0.6, 0.2), 0.0));
    let shallow = shaded(&fresh_shadows(&mut field));
    field.rig.scene.set_instance_data(&[(block, Vec4::ONE)]).unwrap();
    assert_eq!(
        field.rig.shoot(DebugView::Shadow).counters().shadow_pages_drawn,
        0,
        "the same print again"
    );
    field.rig.scene.edit_instance(block, |it| it.transform.position.y = 0.45).unwrap();
    assert!(shaded(&fresh_shadows(&mut field)) > shallow + 300);

    field.rig.scene.set_snow(None).unwrap();
    assert_eq!(shaded(&fresh_shadows(&mut field)), 0);
}

#[test]
fn grass_lies_down_in_a_trail_and_stands_beside_it() {
    let mut field = Field::new();
    field.edit_snow(|snow| (snow.depth, snow.contact_height) = (0.0, Some(0.5)));
    field.set_ground(2, 2.0, |_| 0.0);
    let mut grass = Grass::default();
    (grass.blades_per_m2, grass.cull_distance) = (500.0, 40.0);
    let scatter = grass.scatter(&mut field.rig.scene).unwrap();
    field.rig.scene.add_scatter(scatter).unwrap();
    let tallest = |field: &mut Field| {
        let heights = field.heights();
        [0.0..0.2, 0.7..1.0].map(|ring| {
            let within = heights.iter().filter(|(at, _)| ring.contains(&at.abs().max_element()));
            within.fold(0.0, |most: f64, (_, height)| most.max(*height))
        })
    };
    let before = tallest(&mut field);
    field.add(field.cube, [0.0, 0.52, 0.0], 0.5);
    let after = tallest(&mut field);
    assert!(before[0] > 0.25 && after[0] < 0.08 && after[1] == before[1], "{before:?} {after:?}");
}
