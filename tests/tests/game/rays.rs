//! Rays and read-back triangles, against the reference caster and closed forms.

use std::collections::HashMap;

use glam::{DAffine3, DVec3, Vec3, dvec3};
use sastrugi::*;
use sastrugi_geometry::cluster::Cluster;
use sastrugi_geometry::{CookedModel, Placement};
use sastrugi_tests::{Shape, Solid, World, meshes};

use crate::{assert_fails, at, point, pose, scene_of};

/// A rock of two materials that is placed twice, once sheared and mirrored.
fn rocks(cells: u32) -> (Model, sastrugi_geometry::Model) {
    let mut rock = meshes::rock(cells, 1);
    let is_high = |corners: &[u32; 3]| u32::from(rock.positions[corners[0] as usize].y > 0.0);
    rock.triangle_materials = rock.triangles.iter().map(is_high).collect();
    let mut mesh = Mesh::new(rock.positions.clone(), rock.triangles.clone());
    mesh.triangle_materials.clone_from(&rock.triangle_materials);
    let mut options = CookOptions::default();
    options.grid_step = Some(2f64.powi(-18));
    let materials = [Material::new("low"), Material::new("high")];
    let one = Loader::new().with_cache_dir(None).mesh(mesh, &materials, &options).unwrap();

    rock.normals.clear();
    let mut source = meshes::model(rock);
    let skew =
        DAffine3::from_cols(dvec3(-2.0, 0.0, 0.0), dvec3(0.5, 1.0, 0.0), DVec3::Z, DVec3::X * 4.0);
    source.placements.push(Placement { mesh: 0, model_from_mesh: skew });
    let placements = source.placements.clone();
    (Model::from_cooked(CookedModel { placements, ..(**one.cooked()).clone() }), source)
}

#[test]
fn rays_meet_the_source_triangles_through_any_edits_and_far_from_the_origin() {
    let (model, source) = rocks(48);
    assert!(model.cooked().meshes[0].page_bytes.len() > 2);
    let shape = Shape::new(source.meshes[0].clone());
    for center in [DVec3::ZERO, dvec3(1.9e9, -4e6, 7e8)] {
        let (mut scene, random) = (Scene::new(), &mut fastrand::Rng::with_seed(1));
        let model = scene.add_model(&model).unwrap();
        let pose = |random: &mut _| {
            let near = pose(random, 12.0);
            Transform { position: center + near.position, ..near }
        };
        let add =
            |scene: &mut Scene, to| scene.add_instance(Instance::new(model).with_transform(to));
        let mut ids = Vec::from_iter((0..40).map(|_| add(&mut scene, pose(random)).unwrap()));
        let mut hits = 0;
        // Few edits are made in the tree, and many build it anew.
        for edits in [0, 1, 2, 1, 30, 1, 2, 2] {
            for _ in 0..edits {
                let gone = ids.swap_remove(random.usize(..ids.len()));
                scene.remove_instance(gone).unwrap();
                ids.push(add(&mut scene, pose(random)).unwrap());
                let [moved, edited] = [(); 2].map(|()| ids[random.usize(..ids.len())]);
                scene.set_transforms(&[(moved, pose(random))]).unwrap();
                scene.edit_instance(edited, |it| it.transform = pose(random)).unwrap();
            }
            let solids = ids.iter().flat_map(|&id| {
                let mut near = scene.instance(id).unwrap().transform;
                near.position -= center;
                source.placements.iter().map(move |it| near.world_from_model() * it.model_from_mesh)
            });
            let solid = |to| Solid { two_sided: [true; 2].into(), ..Solid::new(&shape, to) };
            let world = World::new(solids.map(solid).collect());
            let ray = |_| Ray::new(center + point(random) * 12.0, point(random) * 5.0);
            let rays = Vec::from_iter((0..600).map(ray));
            // The batch comes second, since it leaves a tree that single rays would use too.
            let singly = rays.iter().map(|ray| scene.cast_ray(ray, &RayFilter::default()).unwrap());
            let found = Vec::from_iter(singly);
            assert_eq!(scene.cast_rays(&rays, &RayFilter::default()).unwrap(), found);
            let mut strays = 0;
            for (ray, hit) in rays.iter().zip(found) {
                let (origin, direction) = (ray.origin - center, ray.direction.normalize());
                let truth = world.cast(&sastrugi_tests::Ray { origin, direction }, 0.0, &|_| true);
                assert_eq!(hit.is_some(), truth.is_some());
                let Some((hit, truth)) = hit.zip(truth) else { continue };
                hits += 1;
                assert_eq!(hit.instance, Some(ids[truth.index / 2]));
                assert_eq!(hit.is_back_face, !truth.front);
                // The grid's step is 4e-6, and nothing is enlarged more than three times.
                let off = (hit.position - center - truth.position).dot(truth.normal());
                assert!(off.abs() < 1.2e-5, "{off}");
                assert!((hit.position.distance(ray.origin) - hit.distance).abs() < 1e-6);
                let facing = truth.normal() * if truth.front { 1.0 } else { -1.0 };
                let material = scene.model_materials(model).unwrap()[truth.material()];
                let is_same = hit.material == material && facing.distance(hit.normal.into()) < 2e-3;
                strays += usize::from(!is_same);
            }
            // The grid may move an edge across a ray.
            assert!(strays <= 1, "{strays}");
        }
        assert!(hits > 1000, "{hits}");
    }
}

#[test]
fn no_ray_slips_through_a_terrains_edges_or_seams_before_or_after_an_edit() {
    let random = &mut fastrand::Rng::with_seed(2);
    let map = Heightmap::new([33, 33], (0..33 * 33).map(|_| random.f32() * 3.0).collect()).unwrap();
    let mut options = TerrainOptions::default();
    (options.tile_size, options.spacing) = (Some(8), 0.7);
    let (mut scene, mut terrain) = (Scene::new(), Terrain::new(&map, &options).unwrap());
    terrain.position = dvec3(-1000.0, 5.0, 64.0);
    scene.set_terrain(Some(terrain)).unwrap();
    for peak in [9.0, 1.0] {
        let terrain = scene.terrain().unwrap();
        let spots = (0..65 * 65).map(|it| dvec3(f64::from(it % 65), 200.0, f64::from(it / 65)));
        let rays =
            Vec::from_iter(spots.map(|it| Ray::new(terrain.position + it * 0.35, DVec3::NEG_Y)));
        for (ray, hit) in rays.iter().zip(scene.cast_rays(&rays, &RayFilter::default()).unwrap()) {
            let (hit, height) = (hit.unwrap(), terrain.height(ray.origin.x, ray.origin.z).unwrap());
            assert!((hit.position.y - height).abs() < 1e-3 && hit.normal.y > 0.0, "{hit:?}");
            assert_eq!(scene.instance_kind(hit.instance.unwrap()), Some(InstanceKind::Terrain));
        }
        let peak = Heightmap::new([1, 1], vec![peak]).unwrap();
        scene.edit_terrain(|terrain| terrain.replace_heights([3, 3], &peak)).unwrap();
    }
}

#[test]
fn a_ray_that_is_aimed_at_a_corner_or_an_edge_from_any_side_meets_it() {
    let (model, random) = (rocks(12).0, &mut fastrand::Rng::with_seed(3));
    let Triangles { positions, triangles, .. } = model.read_triangles(0.0).unwrap();
    let mut scene = Scene::new();
    let filter = RayTarget::Model(scene.add_model(&model).unwrap()).into();
    for corners in triangles {
        let [a, b, _] = corners.map(|corner| positions[corner as usize]);
        for (target, distance) in [(a, 3.0), (a.lerp(b, random.f64()), 1e4)] {
            let from = target + point(random).normalize() * distance;
            let hit = scene.cast_ray(&Ray::new(from, target - from), &filter).unwrap();
            assert!(hit.is_some_and(|hit| hit.distance < distance + 1e-4), "{from} to {target}");
        }
    }
}

#[test]
fn a_mesh_of_many_pages_is_hit_all_over() {
    // Attributes fill pages sooner than triangles do.
    let sheet = meshes::sheet(300);
    let mut mesh = Mesh::new(sheet.positions, sheet.triangles);
    (mesh.normals, mesh.uv_sets) = (sheet.normals, vec![sheet.uv_sets[0].clone(); 4]);
    mesh.colors = vec![glam::Vec4::ONE; mesh.positions.len()];
    let model = Loader::new().with_cache_dir(None).mesh(mesh, &[], &Default::default()).unwrap();
    let cooked = &model.cooked().meshes[0];
    let finest = cooked.nodes.iter().filter(|group| {
        let first = |words: Vec<u32>| Cluster::in_page(&words, group.first).error;
        cooked.decode_page(group.page).is_ok_and(|words| first(words) == 0.0)
    });
    let pages = std::collections::HashSet::<u32>::from_iter(finest.map(|group| group.page)).len();
    assert!(pages > 64, "{pages}");
    let (mut scene, random) = (Scene::new(), &mut fastrand::Rng::with_seed(4));
    let target = RayTarget::Model(scene.add_model(&model).unwrap()).into();
    for _ in 0..3000 {
        let (eye, spot) = (DVec3::Z + point(random) / 2.0, (point(random) * 0.999).with_z(0.0));
        let hit = scene.cast_ray(&Ray::new(eye, spot - eye), &target).unwrap().unwrap();
        assert!(hit.position.abs_diff_eq(spot, 1e-9));
    }
}

#[test]
fn a_filter_and_a_reach_choose_what_is_hit() {
    let (mut scene, [near, hidden, far, flat]) = scene_of();
    let crushed = Transform { scale: Vec3::ZERO, ..at(0.0, 0.0, 4.0) };
    let moves = [(near, at(0.0, 0.0, 2.0)), (hidden, at(0.0, 0.0, 3.0)), (flat, crushed)];
    scene.set_transforms(&moves).unwrap();
    scene.edit_instance(hidden, |it| it.visible = false).unwrap();
    let paint = scene.add_material(Material::new("paint")).unwrap();
    scene.edit_instance(far, |it| it.material = Some(paint)).unwrap();
    let ray = Ray::new(DVec3::Z * 5.0, DVec3::NEG_Z * 1e-200);
    let cast = |edit: &dyn Fn(&mut RayFilter)| {
        let mut filter = RayFilter::default();
        edit(&mut filter);
        scene.cast_ray(&ray, &filter).unwrap().map(|hit| (hit.instance, hit.distance, hit.material))
    };
    let model = scene.instance(near).unwrap().model;
    let own = scene.model_materials(model).unwrap()[0];
    assert_eq!(cast(&|_| ()), Some((Some(near), 3.0, own)));
    assert_eq!(cast(&|it| it.hidden = true), Some((Some(hidden), 2.0, own)));
    assert_eq!(cast(&|it| it.ignored = vec![near]), Some((Some(far), 5.0, paint)));
    assert_eq!(cast(&|it| it.placed = false), None);
    assert_eq!(cast(&|it| it.target = RayTarget::Instance(hidden)), Some((Some(hidden), 2.0, own)));
    assert_eq!(cast(&|it| it.target = RayTarget::Model(model)), Some((None, 5.0, own)));

    let all = RayFilter::default();
    let reaches = |z| scene.cast_ray(&Ray::between(ray.origin, DVec3::Z * z), &all).unwrap();
    assert_eq!([2.001, 1.999].map(|z| reaches(z).is_some()), [false, true]);
    let mut rays = vec![ray; 1000];
    rays[900].origin.x = f64::NAN;
    assert_fails(scene.cast_rays(&rays, &all), "ray 900: `origin`");
    rays[300].direction = DVec3::ZERO;
    assert_fails(scene.cast_rays(&rays, &all), "ray 300: `direction`");
    rays[2].max_distance = f64::NAN;
    assert_fails(scene.cast_rays(&rays, &all), "ray 2: `max_distance`");
    scene.remove_instance(near).unwrap();
    assert_fails(scene.cast_ray(&ray, &RayTarget::Instance(near).into()), "was removed");
    assert_eq!(Scene::new().cast_ray(&ray, &all).unwrap(), None);
}

#[test]
fn many_threads_cast_the_first_rays_into_a_pile_of_equal_instances() {
    let (mut scene, [first]) = scene_of();
    let copy = scene.instance(first).unwrap().clone();
    (0..30_000).for_each(|_| drop(scene.add_instance(copy.clone())));
    for z in [1.0, 2.0] {
        scene.set_transforms(&[(first, at(0.0, 0.0, z))]).unwrap();
        let cast = || {
            let hit =
                scene.cast_ray(&Ray::new(DVec3::Z * 5.0, DVec3::NEG_Z), &RayFilter::default());
            assert_eq!(
                hit.unwrap().map(|it| (it.instance, it.distance)),
                Some((Some(first), 5.0 - z))
            );
        };
        std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(cast))));
    }
}

#[test]
fn triangles_come_back_closed_facing_outward_and_within_the_error() {
    let (model, source) = rocks(24);
    let world = World::new(Solid::of_model(&source, &[DAffine3::IDENTITY]));
    let mut counts = Vec::new();
    let rock = &source.meshes[0];
    let cone = |[a, b, c]: [DVec3; 3]| a.cross(b).dot(c) / 6.0;
    let corners = |it: &[u32; 3]| it.map(|vertex| rock.positions[vertex as usize].as_dvec3());
    let volume = 3.0 * rock.triangles.iter().map(corners).map(cone).sum::<f64>();
    for max_error in [0.0, 0.05] {
        let Triangles { positions, triangles, materials, .. } =
            model.read_triangles(max_error).unwrap();
        assert!(
            materials.len() == triangles.len() && materials.contains(&0) && materials.contains(&1)
        );
        let (mut edges, mut enclosed) = (HashMap::new(), 0.0);
        for &[a, b, c] in &triangles {
            for (from, to) in [(a, b), (b, c), (c, a)] {
                *edges.entry([from.min(to), from.max(to)]).or_insert(0) +=
                    if from < to { 1 } else { -1 };
            }
            let [a, b, c] = [a, b, c].map(|vertex| positions[vertex as usize]);
            enclosed += cone([a, b, c]);
            let center = (a + b + c) / 3.0;
            let outward = center - DVec3::X * if center.x > 1.5 { 4.0 } else { 0.0 };
            let ray = sastrugi_tests::Ray { origin: center + outward * 0.2, direction: -outward };
            let hit = world.cast(&ray, 0.0, &|_| true).unwrap();
            let off = (hit.position - center).dot(hit.normal()).abs();
            assert!(off <= f64::from(max_error) + 1.2e-5, "{off}");
        }
        assert!(edges.values().all(|&sum| sum == 0));
        assert!((enclosed / volume - 1.0).abs() < 1e-4 + f64::from(max_error), "{enclosed}");
        counts.push(triangles.len() as u64);
    }
    assert!(counts[0] == source.triangle_count() && counts[1] * 2 < counts[0], "{counts:?}");
    assert_fails(model.read_triangles(f32::NAN), "`max_error`");
}
