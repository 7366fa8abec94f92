//! Real files, against figures from other tools.

use glam::{DVec3, Vec2};
use sastrugi_geometry::{AlphaMode, Model};
use sastrugi_import::import;
use sastrugi_tests::{Camera, Solid, World, compare, corpus};

use crate::{assert_sound, assert_warned};

#[test]
fn every_file_has_its_expected_triangles_and_bounds() {
    let Some(folder) = corpus::path("") else { return };
    let table = std::fs::read_to_string(folder.join("expected.tsv")).unwrap();
    assert!(table.lines().count() > 100);
    for row in table.lines().skip(1) {
        let cells: Vec<&str> = row.split('\t').collect();
        let numbers: Vec<f64> = cells[1..8].iter().map(|cell| cell.parse().unwrap()).collect();
        let (min, max) = (DVec3::from_slice(&numbers[1..]), DVec3::from_slice(&numbers[4..]));
        let imported = import(folder.join(cells[0])).unwrap();
        assert_sound(&imported);
        let (bounds, slack) = (imported.model.bounds, (max - min).max_element() * 1e-4);
        assert_eq!(imported.model.triangle_count(), numbers[0] as u64, "{row}");
        assert!(
            bounds.min.abs_diff_eq(min, slack) && bounds.max.abs_diff_eq(max, slack),
            "{row}: {bounds:?}"
        );
        if cells[0].starts_with("kit/") {
            assert_warned(&imported, "has a parent");
        } else if numbers[0] == 0.0 {
            assert_warned(&imported, "points and lines are not drawn");
        } else {
            assert!(
                imported.warnings.iter().all(|w| w.contains("unit length")),
                "{:?}",
                imported.warnings
            );
        }
    }
}

#[test]
fn the_helmet_lists_its_files_and_materials() {
    let Some(path) = corpus::path("gltf/models/FlightHelmet/FlightHelmet.gltf") else { return };
    let imported = import(&path).unwrap();
    assert_eq!((imported.files.len(), &imported.files[0]), (17, &path));
    assert_eq!(imported.model.images.len(), 15);
    assert_eq!(
        imported.model.materials.iter().filter(|m| m.alpha_mode == AlphaMode::Blend).count(),
        1
    );
}

#[test]
fn the_packed_portal_has_the_plain_ones_normals_and_texture_coordinates() {
    let Some(folder) = corpus::path("gltf/models") else { return };
    let camera = Camera::looking([150.0, 250.0, 500.0], [0.0, 190.0, 0.0]);
    let look = |name: &str| {
        let model: Model = import(folder.join(name)).unwrap().model;
        let world = World::new(Solid::of_model(&model, &[glam::DAffine3::IDENTITY]));
        let surface = world.render(
            &camera,
            [150, 150],
            |_| true,
            |hit| {
                let hit = hit?;
                let texture = model.materials[hit.material()].base_color_texture;
                let uv =
                    texture.map_or(Vec2::ZERO, |t| t.texture_from_uv.transform_point2(hit.uv(0)));
                Some((hit.normal(), uv))
            },
        );
        (world.depth(&camera, [150, 150]), surface)
    };
    let (plain, packed) = (look("portal.glb"), look("portal-meshopt.glb"));
    assert!(compare::depths(&packed.0, &plain.0, 1e-3).share() > 0.99);
    let pairs = plain.1.pixels.iter().zip(&packed.1.pixels).filter_map(|(a, b)| a.zip(*b));
    let alike = pairs.filter(|(a, b)| a.0.dot(b.0) > 0.999 && a.1.distance(b.1) < 2e-3).count();
    assert!(alike * 100 > plain.0.covered() * 98, "{alike} of {}", plain.0.covered());
}

#[test]
fn scans_keep_one_vertex_for_each_position() {
    for (name, positions) in [("meshes/angel.ply", 18412), ("meshes/koala.obj", 49999)] {
        let Some(path) = corpus::path(name) else { return };
        // The koala says `s off`, as Blender writes for any scan.
        let mesh = import(path).unwrap().model.meshes.remove(0);
        let vertices = mesh.positions.len();
        assert_eq!(mesh.normals.len(), vertices);
        assert!(vertices * 1000 <= positions * 1005, "{name} has {vertices}");
    }
}
