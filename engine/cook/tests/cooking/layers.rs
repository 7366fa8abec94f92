//! Meshes that lie on or against each other, each at a level of its own.

use glam::{DAffine3, DVec3, Vec3};
use sastrugi_cook::{CookOptions, cook};
use sastrugi_geometry::{Mesh, Placement};
use sastrugi_tests::{Camera, Hit, Shape, Solid, World, meshes};

use crate::{cooked, model, shapes};

/// Which of `meshes` each pixel of a view along -Z shows, within `height` of the axis.
fn nearest(meshes: Vec<Mesh>, height: f64) -> Vec<Option<usize>> {
    let solid = |mesh| Solid::new(&Shape::new(mesh), DAffine3::IDENTITY);
    let camera = Camera::looking([0.0, 0.0, 5.0], [0.0; 3]).orthographic(2.0 * height);
    let index = |hit: Option<Hit>| hit.map(|hit| hit.index);
    World::new(meshes.into_iter().map(solid).collect())
        .render(&camera, [64; 2], |_| true, index)
        .pixels
}

#[test]
fn a_label_of_its_own_mesh_stays_on_top_at_any_pair_of_levels() {
    let rock = meshes::rock(40, 2);
    let mut label = meshes::moved(&rock, |at| at * 1.001);
    label.triangles.retain(|it| rock.positions[it[0] as usize].normalize().z > 0.55);
    label.triangle_materials = vec![1; label.triangles.len()];
    // It is modelled mirrored and at another size.
    let scale = Vec3::new(-4.0, 4.0, 4.0);
    let mut stored = meshes::moved(&label, |at| at / scale);
    stored.triangles.iter_mut().for_each(|triangle| triangle.reverse());
    let mut both = model(&label);
    both.meshes = vec![rock, stored];
    let model_from_mesh = DAffine3::from_scale(scale.as_dvec3());
    both.placements.push(Placement { mesh: 1, model_from_mesh });
    let cooked = cook(&both, &CookOptions::default()).unwrap();

    let errors = [0.0, 0.002, 0.006, 0.02, 0.06];
    for (below, above) in errors.into_iter().flat_map(|a| errors.map(|b| (a, b))) {
        let label = cooked.meshes[1].cut_at_error(above / 4.0).unwrap();
        assert!(above < 0.06 || 5 * label.triangles.len() < both.meshes[1].triangles.len());
        let mut label = meshes::moved(&label, |at| (at + label.origin.as_vec3()) * scale);
        label.origin = DVec3::ZERO;
        label.triangles.iter_mut().for_each(|triangle| triangle.reverse());
        let seen = nearest(vec![cooked.meshes[0].cut_at_error(below).unwrap(), label], 0.4);
        let wrong = seen.iter().filter(|&&index| index != Some(1)).count();
        assert!(wrong * 200 <= seen.len(), "{wrong} pixels at errors of {below} and {above}");
    }
}

fn append(mesh: &mut Mesh, part: &Mesh, material: u32) {
    let first = mesh.positions.len() as u32;
    mesh.positions.extend(&part.positions);
    mesh.triangles.extend(part.triangles.iter().map(|it| it.map(|vertex| first + vertex)));
    mesh.triangle_materials.resize(mesh.triangles.len(), material);
}

#[test]
fn a_label_on_a_trunk_stays_on_top_with_preserve_area() {
    let rock = meshes::rock(24, 2);
    let mut label = meshes::moved(&rock, |at| at * 1.001);
    label.triangles.retain(|it| rock.positions[it[0] as usize].normalize().z > 0.55);
    let crown = shapes::scattered(&meshes::sheet(1), 2000, 0.03);
    let mut tree = Mesh::default();
    append(&mut tree, &rock, 0);
    append(&mut tree, &label, 1);
    append(&mut tree, &meshes::moved(&crown, |at| at + 2.2 * Vec3::Y), 2);
    let cooked =
        crate::cooked_with(&tree, &CookOptions { preserve_area: true, ..Default::default() });
    let camera = Camera::looking([0.0, 0.0, 5.0], [0.0; 3]).orthographic(0.8);
    for error in [0.02, 0.04, 0.08] {
        let cut = cooked.cut_at_error(error).unwrap();
        assert!(error < 0.08 || 2 * cut.triangles.len() < tree.triangles.len());
        let material = |hit: Option<Hit>| hit.map(|hit| hit.material());
        let seen = crate::world(&cut).render(&camera, [64; 2], |_| true, material).pixels;
        let wrong = seen.iter().filter(|&&material| material != Some(1)).count();
        assert!(wrong * 200 <= seen.len(), "{wrong} pixels at an error of {error}");
    }
}

#[test]
fn a_few_large_walls_do_not_hold_back_the_furniture() {
    let Some(flat) = crate::corpus_model("gltf/models/apartment.glb") else { return };
    let source = &flat.meshes[0];
    let [min, max] =
        [Vec3::min, Vec3::max].map(|of| source.positions.iter().copied().reduce(of).unwrap());
    let parts = cook(&flat, &CookOptions::default()).unwrap().meshes;
    let cuts =
        parts.iter().map(|part| part.cut_at_error((max - min).max_element() / 32.0).unwrap());
    let left: usize = cuts.map(|cut| cut.triangles.len()).sum();
    assert!(left < 5000, "{left} of {} at 32 pixels", source.triangles.len());
}

#[test]
fn tiles_with_open_borders_meet_without_an_option() {
    let height = |at: Vec3| 0.1 * (at.x * 6.3).sin() + 0.08 * (at.y * std::f32::consts::TAU).cos();
    let tile = meshes::moved(&meshes::sheet(48), |at| at.with_z(height(at)));
    let mesh = cooked(&tile);
    let border = |error: f32| {
        let cut = mesh.cut_at_error(error).unwrap();
        assert!(error < 0.03 || cut.triangles.len() < 600, "{}", cut.triangles.len());
        let places = cut.positions.iter().map(|&at| cut.origin.as_vec3() + at);
        let mut border: Vec<_> = places.filter(|at| at.x == 1.0).map(|at| [at.y, at.z]).collect();
        border.sort_by(|a, b| a[0].total_cmp(&b[0]));
        border.dedup();
        border
    };
    for error in [0.003, 0.01, 0.03, 0.1] {
        let coarse = border(error);
        for [y, z] in border(0.0) {
            let pair = coarse.windows(2).find(|pair| (pair[0][0]..=pair[1][0]).contains(&y));
            let [[y0, z0], [y1, z1]] = pair.expect("the border is whole") else { unreachable!() };
            assert!((z0 + (z1 - z0) * (y - y0) / (y1 - y0) - z).abs() < 1e-4, "{y} at {error}");
        }
    }
}
