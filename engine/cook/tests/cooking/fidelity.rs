//! How cuts look beside the source, by the ray caster.

use glam::{DVec3, Vec2, Vec3, Vec4, dvec3};
use sastrugi_geometry::{CookedMesh, Mesh};
use sastrugi_tests::{Camera, World, compare, meshes};

use crate::{cooked, corpus_model, model, shapes, world};

const VIEWS: [DVec3; 6] = [
    dvec3(0.1, 0.1, 1.0),
    dvec3(1.0, 0.3, 0.2),
    dvec3(0.2, 1.0, -0.3),
    dvec3(-0.6, 0.5, -0.7),
    dvec3(0.7, -0.6, -0.5),
    dvec3(-0.6, -0.5, 0.6),
];

/// Orthographic views of a mesh, in which its longest side spans some number of pixels.
pub struct Views {
    center: DVec3,
    size: f64,
}

impl Views {
    pub fn of(mesh: &Mesh) -> Self {
        let bounds = model(mesh).bounds;
        Self {
            center: (bounds.min + bounds.max) / 2.0,
            size: (bounds.max - bounds.min).max_element(),
        }
    }

    /// What is drawn at an error of one pixel.
    pub fn cut(&self, mesh: &CookedMesh, pixels: u32) -> Mesh {
        mesh.cut_at_error(self.size as f32 / pixels as f32).unwrap()
    }

    fn pictures(&self, world: &World, pixels: u32) -> [compare::Picture<f32>; 6] {
        VIEWS.map(|view| {
            let camera = Camera::looking(self.center + view * self.size * 3.0, self.center);
            world.depth(&camera.orthographic(1.5 * self.size), [pixels * 3 / 2; 2])
        })
    }

    /// Covered samples, summed over the views.
    pub fn coverage(&self, mesh: &Mesh) -> f64 {
        self.pictures(&world(mesh), 100).iter().map(|picture| picture.covered() as f64).sum()
    }
}

fn check_silhouettes(source: &Mesh) {
    let (mesh, views, reference) = (cooked(source), Views::of(source), world(source));
    for pixels in [240, 160, 100, 64, 40, 24, 16, 10] {
        let cut = views.cut(&mesh, pixels);
        assert!(cut.triangles.len() < source.triangles.len() / 2);
        let pairs = views.pictures(&world(&cut), pixels).into_iter();
        let pairs = pairs.zip(views.pictures(&reference, pixels));
        let all: Vec<f32> =
            pairs.flat_map(|(a, b)| compare::silhouette_distances(&a, &b)).collect();
        let beyond = |limit| all.iter().filter(|&&distance| distance > limit).count();
        assert!(100 * beyond(1.5) <= all.len(), "{pixels} px: {} of {}", beyond(1.5), all.len());
        assert_eq!(beyond(3.0), 0, "{pixels} px");
    }
}

fn check_far_levels(source: &Mesh) {
    let (mesh, views) = (cooked(source), Views::of(source));
    assert!((4..=16).contains(&views.cut(&mesh, 2).triangles.len()));
    let reference = views.coverage(source);
    for pixels in [32, 16, 8, 4, 2, 1] {
        let ratio = views.coverage(&views.cut(&mesh, pixels)) / reference;
        assert!((ratio - 1.0).abs() < 0.05, "{pixels} px: {ratio}");
    }
}

#[test]
fn a_rock_keeps_its_silhouette_and_coverage() {
    let rock = meshes::rock(64, 11);
    check_silhouettes(&rock);
    check_far_levels(&rock);
}

#[test]
fn a_scan_keeps_its_silhouette_and_coverage() {
    let Some(koala) = corpus_model("meshes/koala.obj") else { return };
    check_silhouettes(&koala.meshes[0]);
    check_far_levels(&koala.meshes[0]);
}

#[test]
fn the_sword_keeps_its_blade_while_that_is_two_pixels_wide() {
    let Some(sword) = corpus_model("meshes/sword-quad-dominant.obj") else { return };
    let source = &sword.meshes[0];
    let mesh = cooked(source);
    // It lies along Z with its flat side facing X. Each column is a slice across the blade.
    let camera = Camera::looking([2.0, 0.0, 0.0], [0.0; 3]).orthographic(0.25);
    let slices = |mesh: &Mesh| -> Vec<f32> {
        let depth = world(mesh).depth(&camera, [1000, 250]);
        let width = |x| (0..250).filter(|&y| depth.get(x, y).unwrap().is_finite()).count();
        (0..1000).map(|x| width(x) as f32 / 1000.0).collect()
    };
    let reference = slices(source);
    let mut widths: Vec<f32> = reference.iter().copied().filter(|&width| width > 0.0).collect();
    widths.sort_by(f32::total_cmp);
    let blade = widths[widths.len() / 2];
    for blade_px in [8.0, 5.0, 3.0, 2.5, 2.0] {
        let pixel = blade / blade_px;
        let cut = slices(&mesh.cut_at_error(pixel).unwrap());
        let is_lost = |&(&now, &was): &(&f32, &f32)| was >= pixel && now < was / 3.0;
        let lost = cut.iter().zip(&reference).filter(is_lost).count() as f32 / 1000.0;
        assert!(lost <= 1.5 * pixel, "{blade_px} px: {lost} m of it is gone");
    }
}

#[test]
fn the_finest_cut_is_the_source_with_all_its_attributes() {
    let mut source = shapes::painted(&meshes::rock(12, 12), |index, _| (index % 3) as f32);
    source.origin = dvec3(4_500_000.25, -120.0, 700_000.5);
    let at = |scale: f32| source.positions.iter().map(move |&position| position * scale);
    source.tangents = at(1.0).map(|p| p.normalize().extend(1f32.copysign(p.x))).collect();
    source.colors = at(0.3).map(|p| (p + 0.5).extend(p.x.abs())).collect();
    source.uv_sets =
        [1.0, 1e-3, 5e4, -7.0].map(|scale| at(scale).map(Vec3::truncate).collect()).into();
    let mesh = cooked(&source);
    let cut = mesh.cut_at_error(0.0).unwrap();

    let key = |uv: Vec2| uv.to_array().map(f32::to_bits);
    let faces = |mesh: &Mesh| {
        let face = |(triangle, material): (&[u32; 3], &u32)| {
            let mut corners = triangle.map(|v| (key(mesh.uv_sets[1][v as usize]), v as usize));
            let first = (0..3).min_by_key(|&corner| corners[corner].0).unwrap();
            corners.rotate_left(first);
            (corners.map(|corner| corner.0), *material, corners.map(|corner| corner.1))
        };
        let mut faces: Vec<_> =
            mesh.triangles.iter().zip(&mesh.triangle_materials).map(face).collect();
        faces.sort();
        faces
    };
    assert_eq!(cut.triangles.len(), source.triangles.len());
    for (got, wanted) in faces(&cut).into_iter().zip(faces(&source)) {
        assert_eq!((got.0, got.1), (wanted.0, wanted.1));
        for (a, b) in got.2.into_iter().zip(wanted.2) {
            let position = cut.origin - source.origin + cut.positions[a].as_dvec3();
            assert!(position.abs_diff_eq(source.positions[b].as_dvec3(), mesh.grid_step * 0.501));
            assert!(cut.normals[a].abs_diff_eq(source.normals[b], 5e-4));
            assert!(Vec4::abs_diff_eq(cut.tangents[a], source.tangents[b], 5e-4));
            assert!(cut.colors[a].abs_diff_eq(source.colors[b], 1e-5));
            assert!(cut.uv_sets[0][a].abs_diff_eq(source.uv_sets[0][b], 1e-6));
            assert!((2..4).all(|set| key(cut.uv_sets[set][a]) == key(source.uv_sets[set][b])));
        }
    }
}

#[test]
fn materials_and_textures_stay_in_place_on_a_plane() {
    let mut source = shapes::painted(&meshes::sheet(96), |_, at| f32::from(at.length() < 0.6));
    source.uv_sets[0].iter_mut().for_each(|uv| uv.x += 0.05 * (uv.y * 12.0).sin());
    let cut = cooked(&source).cut_at_error(0.02).unwrap();
    assert!(cut.triangles.len() < 1500, "{}", cut.triangles.len());
    let camera = Camera::looking([0.0, 0.0, 1.0], [0.0; 3]).orthographic(1.9);
    let look = |mesh| {
        let shade =
            |hit: Option<sastrugi_tests::Hit>| hit.map(|h| (h.position, h.material(), h.uv(0)));
        world(mesh)
            .render(&camera, [128; 2], |_| true, shade)
            .pixels
            .into_iter()
            .map(Option::unwrap)
    };
    for ((at, material, uv), wanted) in look(&cut).zip(look(&source)) {
        // Three pixels, each 0.02 wide, which is 0.01 in UV.
        assert!(material == wanted.1 || (at.length() - 0.6).abs() < 0.06, "{at}");
        assert!(uv.distance(wanted.2) < 0.03, "{at}: {uv} for {}", wanted.2);
    }
}

#[test]
fn shading_keeps_triangles_where_the_shape_needs_none() {
    let mut source = meshes::sheet(96);
    assert!(cooked(&source).cut_at_error(0.004).unwrap().triangles.len() <= 12);
    let bumpy = |at: &Vec3| Vec3::new((at.x * 9.0).sin(), (at.y * 9.0).sin(), 2.0).normalize();
    source.normals = source.positions.iter().map(bumpy).collect();
    let cut = cooked(&source).cut_at_error(0.004).unwrap();
    let camera = Camera::looking([0.0, 0.0, 1.0], [0.0; 3]).orthographic(1.9);
    let miss =
        |hit: sastrugi_tests::Hit| hit.normal().as_vec3().distance(bumpy(&hit.position.as_vec3()));
    let misses = world(&cut).render(&camera, [64; 2], |_| true, |hit| miss(hit.unwrap())).pixels;
    let mean = misses.iter().sum::<f32>() / misses.len() as f32;
    assert!(mean < 0.03 && cut.triangles.len() < source.triangles.len() / 2, "{mean}");
}

#[test]
fn a_fence_of_thin_bars_keeps_its_coverage_at_every_level() {
    let mut fence = Mesh::default();
    for index in 0..100 {
        let (x, width) =
            (shapes::noise(index) * 2.0 - 1.0, 0.001 + 0.002 * shapes::noise(index + 500));
        let bar =
            meshes::moved(&meshes::cube(1), |at| Vec3::X * x + at * Vec3::new(width, 1.0, width));
        let first = fence.positions.len() as u32;
        fence.positions.extend(&bar.positions);
        fence.triangles.extend(bar.triangles.iter().map(|it| it.map(|vertex| first + vertex)));
    }
    let coverage = |mesh: &Mesh| {
        let camera = |x: f64| Camera::looking([x, 0.3, 5.0], [0.0; 3]).orthographic(2.5);
        let world = world(mesh);
        let covered = [0.0, 1.5, 3.0, 5.0].map(|x| world.depth(&camera(x), [400; 2]).covered());
        covered.iter().sum::<usize>() as f32
    };
    let (mesh, reference) = (cooked(&fence), coverage(&fence));
    for error in [0.07, 0.14, 0.2, 0.4, 0.8] {
        let ratio = coverage(&mesh.cut_at_error(error).unwrap()) / reference;
        assert!((ratio - 1.0).abs() < 0.1, "{ratio} at {error}");
    }
}
