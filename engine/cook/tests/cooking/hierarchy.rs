//! The structure of a hierarchy, on any kind of mesh.

use std::collections::HashMap;
use std::sync::Mutex;

use glam::{Vec3, Vec4};
use sastrugi_cook::{CookOptions, build_hierarchy, cook, cook_with_progress};
use sastrugi_geometry::cluster::{Cluster, MAX_PAGE_BYTES, NO_PAGE, Node, ROOT_ERROR};
use sastrugi_geometry::{CookedMesh, CookedModel, Mesh};
use sastrugi_tests::meshes;

use crate::{cooked, corpus_model, model, shapes};

fn encloses(outer: Vec4, inner: Vec4) -> bool {
    outer == inner || outer.truncate().distance(inner.truncate()) + inner.w <= outer.w
}

fn holds_box(node: &Node, center: Vec3, extent: Vec3) -> bool {
    ((center - node.center).abs() + extent).cmple(node.extent).all()
}

/// Checks what the culling shaders rely on.
fn check_structure(mesh: &CookedMesh) {
    let pages = 0..mesh.page_bytes.len() as u32;
    let pages: Vec<_> = pages.map(|page| mesh.decode_page(page).unwrap()).collect();
    for (words, &bytes) in pages.iter().zip(&mesh.page_bytes) {
        assert!(words.len() * 4 == bytes as usize && bytes as usize <= MAX_PAGE_BYTES);
    }
    let mut finer_error = 0.0;
    for level in &mesh.levels {
        let mut stack = vec![mesh.nodes[level.root as usize]];
        assert!(level.max_error >= stack[0].error.max(finer_error));
        finer_error = level.max_error;
        assert!(encloses(mesh.lod_sphere, stack[0].lod_sphere));
        while let Some(node) = stack.pop() {
            for index in node.first..node.first + node.count {
                if node.page == NO_PAGE {
                    let child = mesh.nodes[index as usize];
                    assert!(
                        child.error <= node.error && encloses(node.lod_sphere, child.lod_sphere)
                    );
                    assert!(holds_box(&node, child.center, child.extent));
                    stack.push(child);
                    continue;
                }
                let cluster = Cluster::in_page(&pages[node.page as usize], index);
                assert!((level.min_cluster_error..=node.error).contains(&cluster.error));
                assert!(encloses(node.lod_sphere, cluster.lod_sphere));
                assert!(holds_box(&node, cluster.center, cluster.extent));
                assert_eq!(cluster.data % 2, 0);
                let is_source = |group: &Node| {
                    (group.page, group.error, group.lod_sphere)
                        == (cluster.finer_page, cluster.error, cluster.lod_sphere)
                };
                assert!(cluster.error == 0.0 || mesh.nodes.iter().any(is_source));
                assert!(cluster.finer_page >= node.page);
                assert!(node.error < ROOT_ERROR || node.page < mesh.root_pages);
            }
        }
    }
    assert_eq!(mesh.cut(|_, _| true).unwrap().triangles.len(), mesh.root_triangles as usize);
}

/// Edges, by position, that no edge in the other direction answers.
pub fn open_edges(mesh: &Mesh) -> usize {
    let mut balance = HashMap::new();
    for triangle in &mesh.triangles {
        let [a, b, c] = triangle.map(|v| mesh.positions[v as usize].to_array().map(f32::to_bits));
        for (from, to) in [(a, b), (b, c), (c, a)] {
            *balance.entry((from.min(to), from.max(to))).or_insert(0) += from.cmp(&to) as i32;
        }
    }
    balance.values().filter(|&&count| count != 0).count()
}

#[test]
fn every_kind_of_closed_mesh_has_closed_cuts_and_a_small_root() {
    for (name, source) in shapes::closed() {
        let mesh = cooked(&source);
        check_structure(&mesh);
        assert!((4..=12).contains(&mesh.root_triangles), "{name}: {}", mesh.root_triangles);
        let mut sizes = Vec::new();
        for step in 0..20 {
            let eye = mesh.center + mesh.extent * Vec3::new(1.0, shapes::noise(step), 0.2);
            let pixels_per_unit = 1000.0 * 0.65f32.powi(step as i32);
            let cut = mesh.cut(|error, sphere| {
                let distance = eye.distance(sphere.truncate()) - sphere.w;
                error * pixels_per_unit <= distance.max(0.05 * mesh.extent.x)
            });
            let cut = cut.unwrap();
            assert_eq!(open_edges(&cut), 0, "{name} at {pixels_per_unit}");
            sizes.push(cut.triangles.len());
        }
        // The eye moves, so the first cut need not be the finest.
        let finest = sizes[0].max(sizes[1]);
        assert!(sizes[19] > 0 && 4 * sizes[19] < finest, "{name}: {sizes:?}");
    }
}

#[test]
fn real_files_reach_a_small_root() {
    for path in [
        "meshes/angel.ply",
        "meshes/Vase.stl",
        "meshes/moebius-160-10.ply",
        "meshes/tree_palmDetailedTall.obj",
        "gltf/models/FlightHelmet/FlightHelmet.gltf",
        "gltf/models/house.glb",
        "gltf/models/flower_bushes.glb",
        "gltf/models/portal.glb",
    ] {
        let Some(model) = corpus_model(path) else { return };
        for mesh in cook(&model, &CookOptions::default()).unwrap().meshes {
            check_structure(&mesh);
            assert!((1..=12).contains(&mesh.root_triangles), "{path}: {}", mesh.root_triangles);
        }
    }
}

#[test]
fn clusters_are_full_and_share_their_vertices() {
    let source = meshes::rock(64, 5);
    let hierarchy = build_hierarchy(&source, &CookOptions::default()).unwrap();
    assert!(hierarchy.triangle_count() >= 120 * hierarchy.cluster_count());
    assert!(hierarchy.triangle_count() < source.triangles.len() * 21 / 10);
    let finest = cooked(&source).cut_at_error(0.0).unwrap();
    assert!(finest.positions.len() * 128 < finest.triangles.len() * 88);
}

#[test]
fn bytes_do_not_depend_on_the_thread_count() {
    let mut model = model(&shapes::painted(&meshes::rock(64, 6), |_, at| at.x + 1.5));
    model.meshes.extend([shapes::crown(), shapes::all_seams(&meshes::rock(16, 7))]);
    let options = CookOptions { preserve_area: true, ..CookOptions::default() };
    let [one, two, seven] = [1, 2, 7].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| cook(&model, &options).unwrap().to_bytes())
    });
    assert!(one == two && one == seven);
}

#[test]
fn a_file_gives_back_what_was_cooked() {
    let cooked = cook(&model(&meshes::rock(64, 8)), &CookOptions::default()).unwrap();
    let opened = CookedModel::from_bytes(cooked.to_bytes()).unwrap();
    assert_eq!(format!("{opened:?}"), format!("{cooked:?}"));
    assert!(cooked.meshes[0].depth >= 3);
}

#[test]
fn progress_rises_to_one() {
    let shares = Mutex::new(Vec::new());
    let report = |share| shares.lock().unwrap().push(share);
    cook_with_progress(&model(&meshes::rock(32, 9)), &CookOptions::default(), &report).unwrap();
    let shares = shares.into_inner().unwrap();
    assert!(shares.len() > 10 && shares.is_sorted() && shares[0] < 0.5);
    assert_eq!(shares.last(), Some(&1.0));
}

#[test]
fn degenerate_meshes_cook() {
    let point = cooked(&meshes::moved(&meshes::sheet(4), |_| Vec3::splat(3.0)));
    assert!(point.levels.is_empty() && point.source_triangles == 32);
    check_structure(&cooked(&meshes::moved(&meshes::sheet(30), |at| {
        Vec3::X * (at.x + at.y * 0.01)
    })));

    let mut fan = Mesh { positions: vec![Vec3::Y], ..Mesh::default() };
    for index in 0..6000 {
        fan.positions.push(glam::Vec2::from_angle(index as f32 * 0.001).extend(0.0));
        fan.triangles.push([0, index + 1, (index + 1) % 6000 + 1]);
    }
    let fan = cooked(&shapes::flat_shaded(&fan));
    check_structure(&fan);
    assert!(fan.root_triangles <= 12);
}
