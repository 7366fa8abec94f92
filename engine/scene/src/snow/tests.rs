//! The host's part of snow. `tests/tests/gpu/snow` has what needs a device.

use std::collections::HashMap;

use glam::{DVec2, DVec3, I64Vec2, dvec3};
use sastrugi_geometry::cluster::Cluster;
use sastrugi_geometry::vertex::unpack_position;

use super::*;
use crate::Camera;

const VERSION_1: &[u8] = include_bytes!("version-1.trails");

/// A ramp across the first 8 columns of rows 4 to 9, in three tiles.
fn ramps() -> Trails {
    let mut trails = Trails::new(0.02);
    let texel = |i: usize| {
        if i % 32 < 8 && (4..10).contains(&(i / 32)) { (i % 32 * 30) as u16 } else { UNTOUCHED }
    };
    for tile in [[0, 0], [-1, -2], [3_000_000_000, 7]] {
        trails.press(tile.into(), std::array::from_fn(texel), 0);
    }
    trails
}

fn prepare(scene: &mut Scene, time: f64, size: [u32; 2]) {
    let views = scene.place_views(size, &Default::default(), crate::DebugView::Lit).unwrap();
    scene.prepare_snow(time, &views).unwrap();
}

#[test]
fn a_file_of_version_1_opens_whole() {
    let trails = Trails::from_bytes(VERSION_1).unwrap();
    assert_eq!(trails, ramps());
    assert_eq!(trails.clearance_at(0.05, 0.09), Some(0.06));
    assert_eq!(trails.clearance_at(-0.63, -1.19), Some(0.0));
    assert_eq!(trails.clearance_at(0.17, 0.09), None);
    assert_eq!(Trails::from_bytes(&ramps().to_bytes()).unwrap(), trails);
    assert_ne!(trails, Trails::new(0.02));
}

#[test]
fn any_texels_survive_compression() {
    let noise: Texels =
        std::array::from_fn(|i| ((i as u32).wrapping_mul(2_654_435_769) >> 13) as u16);
    for texels in [noise, [0; _], [UNTOUCHED; _]] {
        assert_eq!(tile::unpack(&tile::pack(&texels)), Some(texels));
    }
}

#[test]
fn a_cut_damaged_or_newer_file_is_refused_with_its_cause() {
    for len in 0..VERSION_1.len() {
        assert!(Trails::from_bytes(&VERSION_1[..len]).is_err(), "cut to {len}");
        let mut bytes = VERSION_1.to_vec();
        bytes[len] ^= 0x10;
        assert!(Trails::from_bytes(&bytes).is_err(), "damaged at {len}");
    }
    let refusal = |bytes: &[u8]| Trails::from_bytes(bytes).unwrap_err().to_string();
    assert_eq!(refusal(b"version = 1"), "not a trail file");
    assert_eq!(refusal(&VERSION_1[..60]), "the file ends early");
    assert!(refusal(&[VERSION_1, &[0]].concat()).contains("goes on after"));
    assert!(refusal(&[&VERSION_1[..8], &[2, 0, 0, 0]].concat()).contains("has version 2"));
}

#[test]
fn a_refused_edit_names_its_cause_and_keeps_the_trails() {
    let mut scene = Scene::default();
    scene.set_snow(Some(Snow::default())).unwrap();
    scene.set_trails(ramps()).unwrap();
    let base = Snow::default;
    let white = Texture::from_rgba8("white", [1; 3], vec![255; 4], Default::default()).ok();
    for (snow, cause) in [
        (Snow { depth: f32::NAN, ..base() }, "`depth`"),
        (Snow { extent: 100.0, ..base() }, "`extent`"),
        (Snow { contact_height: Some(0.0), ..base() }, "`contact_height`"),
        (Snow { area: Some([DVec2::ONE, DVec2::ZERO]), ..base() }, "`area`"),
        (Snow { mask: white, ..base() }, "needs an `area`"),
        (Snow { texel_size: 0.04, ..base() }, "texels of 0.02 m"),
    ] {
        let message = scene.set_snow(Some(snow)).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    assert_eq!(scene.set_snow_foci(&[DVec3::ZERO; 65]).unwrap_err().kind(), ErrorKind::Limit);
    assert_eq!((scene.snow(), &scene.shared_trails().lock().trails), (Some(&base()), &ramps()));
}

#[test]
fn trails_that_have_filled_in_take_no_memory() {
    let mut scene = Scene::default();
    scene.set_snow(Some(Snow { fill_rate: 0.1, ..Snow::default() })).unwrap();
    scene.set_trails(ramps()).unwrap();
    let mut depth_after = |time| {
        prepare(&mut scene, time, [64, 64]);
        scene.snow_depth_at(0.05, 0.09)
    };
    assert_eq!([0.0, 0.5, 0.25, 0.75, 3.0].map(&mut depth_after), [0.06, 0.11, 0.11, 0.16, 0.25]);
    assert_eq!(scene.shared_trails().lock().trails.keys().count(), 0);
}

/// The snow's triangles that face up, with corners in whole texels.
fn upward_triangles(scene: &Scene) -> Vec<[I64Vec2; 3]> {
    let mut triangles = Vec::new();
    for (_, instance) in scene.instances() {
        let mesh = &scene.model(instance.model).unwrap().cooked.meshes[0];
        let words = mesh.decode_page(0).unwrap();
        for index in 0..mesh.cluster_count {
            let cluster = Cluster::in_page(&words, index);
            let data = &words[index as usize * 16 + cluster.data as usize..];
            let (vertices, count) =
                ((cluster.counts & 0xff) as usize, (cluster.counts >> 8 & 0xff) as usize);
            let corner = |vertex: u8| {
                let [low, high] =
                    [0, 1].map(|half| u64::from(data[2 * usize::from(vertex) + half]));
                let local = unpack_position(low | high << 32).as_dvec3() * mesh.grid_step;
                let world = instance.transform.world_from_model().transform_point3(local);
                (world.xz() / f64::from(0.02_f32) - 0.5).round().as_i64vec2()
            };
            let corners = |word: &u32| [0, 1, 2].map(|byte| corner(word.to_le_bytes()[byte]));
            triangles.extend(data[6 * vertices..][..count].iter().map(corners));
        }
    }
    triangles.retain(|&[a, b, c]| (b - a).perp_dot(c - a) != 0);
    triangles
}

#[test]
fn patches_of_all_levels_share_every_edge() {
    let mut scene = Scene::default();
    let area = Some([DVec2::splat(0.01 - 20.48), DVec2::splat(0.01 + 20.48)]);
    scene.set_snow(Some(Snow { area, ..Snow::default() })).unwrap();
    scene.set_trails(ramps()).unwrap();
    scene
        .set_camera(None, Camera::look_at(dvec3(0.3, 1.0, 0.9), DVec3::ZERO, glam::Vec3::Y))
        .unwrap();
    prepare(&mut scene, 0.0, [1280, 720]);

    let triangles = upward_triangles(&scene);
    let areas: Vec<i64> = triangles.iter().map(|&[a, b, c]| (c - a).perp_dot(b - a)).collect();
    assert_eq!(areas.iter().min(), Some(&1), "all face up, and the finest span a texel");
    assert!(areas.iter().max() >= Some(&256));
    assert_eq!(areas.iter().sum::<i64>(), 2 * 2048 * 2048);
    let mut edges = HashMap::<_, u32>::new();
    for [a, b, c] in triangles {
        [(a, b), (b, c), (c, a)].into_iter().for_each(|edge| *edges.entry(edge).or_default() += 1);
    }
    let on_border = |at: I64Vec2| at.abs().max_element() == 1024;
    for (&(from, to), &count) in &edges {
        assert!(
            count == 1 && (edges.contains_key(&(to, from)) || on_border(from) && on_border(to)),
            "{from} {to}"
        );
    }

    scene.set_snow(None).unwrap();
    assert_eq!(
        (scene.instances().count(), scene.models().count(), scene.materials().count()),
        (0, 0, 0)
    );
}

#[test]
fn snow_ends_at_the_edge_of_the_world() {
    for side in [-1.0, 1.0] {
        let mut scene = crate::Scene::default();
        let position = glam::DVec3::splat(side * (crate::MAX_POSITION - 100.0)).with_y(2.0);
        scene.set_camera(None, Camera { position, ..scene.camera() }).unwrap();
        scene.set_snow(Some(crate::Snow::default())).unwrap();
        prepare(&mut scene, 0.0, [64, 36]);
        assert!(scene.instance_count() > 0);
    }
}
