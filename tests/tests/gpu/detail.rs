//! Random scenes of thin, close and touching parts look the same at the default error as their source
//! triangles do.

use fastrand::Rng;
use glam::{DVec3, Quat, Vec2, Vec3, Vec4};
use sastrugi::{ColorSpace, CookOptions, DebugView, Filter, Material, Texture, Transform};
use sastrugi_geometry::Mesh;
use sastrugi_tests::{Camera, Picture, compare, meshes};

use crate::rig::{Rig, Shot, at, scaled};
use crate::shadows::{edit_sun, lying, shadowed_rig};

const SEEDS: u64 = 3;
const COLORS: [Vec3; 3] =
    [Vec3::new(0.9, 0.1, 0.1), Vec3::new(0.1, 0.9, 0.1), Vec3::new(0.1, 0.1, 0.9)];

fn between(rng: &mut Rng, low: f32, high: f32) -> f32 {
    low + (high - low) * rng.f32()
}

fn append(mesh: &mut Mesh, part: &Mesh, material: u32) {
    let first = mesh.positions.len() as u32;
    mesh.positions.extend(&part.positions);
    mesh.triangles.extend(part.triangles.iter().map(|it| it.map(|vertex| first + vertex)));
    mesh.triangle_materials.resize(mesh.triangles.len(), material);
}

fn block(center: Vec3, half_size: Vec3) -> Mesh {
    meshes::moved(&meshes::cube(1), |at| center + at * half_size)
}

fn wavy_sheet(rng: &mut Rng, cells: u32) -> Mesh {
    let (height, phase) = (between(rng, 0.02, 0.1), between(rng, 0.0, 6.0));
    let wave =
        |at: Vec3| (at.truncate() * std::f32::consts::PI + phase).map(f32::sin).element_sum();
    meshes::with_smooth_normals(meshes::moved(&meshes::sheet(cells), |at| {
        at.with_z(height * wave(at))
    }))
}

/// A rock with a label on it, and a sticker on that.
fn labelled(rng: &mut Rng) -> Mesh {
    let (rock, gap) = (meshes::rock(rng.u32(12..20), rng.u32(..100)), between(rng, 5e-4, 2e-3));
    let mut mesh = Mesh::default();
    for (layer, rim) in [-1.0, 0.5, 0.85].into_iter().enumerate() {
        let mut part = meshes::moved(&rock, |at| at * (0.9 + gap * layer as f32));
        part.triangles.retain(|it| rock.positions[it[0] as usize].normalize().z >= rim);
        append(&mut mesh, &part, layer as u32);
    }
    meshes::with_smooth_normals(mesh)
}

/// Cloth with a lining that faces the other way.
fn lined(rng: &mut Rng) -> Mesh {
    let (cloth, gap) = (wavy_sheet(rng, 24), between(rng, 5e-4, 2e-3));
    let mut lining = meshes::moved(&cloth, |at| at - gap * Vec3::Z);
    lining.triangles.iter_mut().for_each(|triangle| triangle.reverse());
    let mut mesh = Mesh::default();
    append(&mut mesh, &cloth, 0);
    append(&mut mesh, &lining, 1);
    meshes::with_smooth_normals(mesh)
}

/// Bars that are far thinner than a pixel.
fn fence(rng: &mut Rng) -> Mesh {
    let mut mesh = Mesh::default();
    for _ in 0..rng.u32(80..120) {
        let (x, width) = (between(rng, -1.0, 1.0), between(rng, 0.001, 0.003));
        append(&mut mesh, &block(Vec3::X * x, Vec3::new(width, 1.0, width)), 2);
    }
    mesh
}

/// Stripes of another material, as thin.
fn striped(rng: &mut Rng) -> Mesh {
    let width = between(rng, 0.05, 0.2);
    let mut mesh = meshes::sheet(24);
    let column = |at: &Vec3| ((at.x + 1.0) * 12.0).round();
    let material = |it: &[u32; 3]| column(&mesh.positions[it[1] as usize]) as u32 % 2;
    mesh.triangle_materials =
        mesh.triangles.chunks(2).flat_map(|it| [material(&it[0]); 2]).collect();
    meshes::moved(&mesh, |at| at.with_x(at.x + column(&at) % 2.0 * (1.0 - width) / 12.0))
}

/// Two materials that meet along winding lines.
fn bordered(rng: &mut Rng) -> Mesh {
    let (mut mesh, waves) = (meshes::sheet(48), between(rng, 5.0, 11.0));
    let field =
        |it: &[u32; 3]| (mesh.positions[it[0] as usize] * waves).map(f32::sin).element_sum();
    mesh.triangle_materials = mesh.triangles.iter().map(|it| u32::from(field(it) > 0.5)).collect();
    mesh
}

/// A chequer in vertex colours.
fn painted(rng: &mut Rng) -> Mesh {
    let (mut mesh, squares) = (meshes::sheet(32), between(rng, 3.0, 6.0));
    let is_odd = |uv: &Vec2| (uv * squares).as_uvec2().element_sum() % 2 == 1;
    let color = |uv| if is_odd(uv) { Vec4::ONE } else { Vec4::W };
    mesh.colors = mesh.uv_sets[0].iter().map(color).collect();
    mesh
}

/// A chequer in a texture, whose UVs run unevenly.
fn textured(rng: &mut Rng) -> Mesh {
    let (mut mesh, waves) = (meshes::sheet(32), between(rng, 6.0, 14.0));
    mesh.uv_sets[0]
        .iter_mut()
        .for_each(|uv| *uv += 0.06 * (Vec2::new(uv.y, uv.x) * waves).map(f32::sin));
    mesh.triangle_materials = vec![3; mesh.triangles.len()];
    mesh
}

/// A piece of wall from -1 to 1, with a post at each end and a rough face between them.
fn wall_piece(rng: &mut Rng) -> Mesh {
    let (depth, roughness) = (between(rng, 0.03, 0.06), between(rng, 0.0, 0.02));
    let mut mesh = meshes::moved(&meshes::cube(8), |at| {
        let x = at.x.signum() * [0.0, 0.4, 0.8, 0.8, 1.0][(at.x.abs() * 4.0) as usize];
        let rough = roughness * (at.x * 9.0).sin() * (at.y * std::f32::consts::TAU).sin();
        Vec3::new(x, at.y, at.z * if at.x.abs() > 0.6 { 0.12 } else { 0.12 - depth + rough })
    });
    let is_post = |it: &[u32; 3]| it.iter().all(|&v| mesh.positions[v as usize].x.abs() > 0.7);
    mesh.triangle_materials = mesh.triangles.iter().map(|it| u32::from(is_post(it))).collect();
    mesh
}

fn materials() -> Vec<Material> {
    let mut all = vec![Material::default(); 4];
    for (material, color) in all.iter_mut().zip(COLORS.into_iter().chain([Vec3::ONE])) {
        (material.base_color, material.roughness, material.two_sided) =
            (color.extend(1.0), 1.0, true);
    }
    let texels = (0..16).flat_map(|at| [255 * ((at + at / 4) % 2); 4]).collect();
    let chequer = Texture::from_rgba8("chequer", [4, 4, 1], texels, ColorSpace::Srgb).unwrap();
    all[3].base_color_texture = Some(chequer.with_filter(Filter::Nearest).into());
    all
}

/// How many pixels have a colour outside the range of the other picture's within a pixel.
fn strays(picture: &Picture<Vec3>, other: &Picture<Vec3>, tolerance: f32) -> usize {
    let is_stray = |&(x, y): &(i32, i32)| {
        let near = || (0..9).filter_map(|at| other.get(x + at % 3 - 1, y + at / 3 - 1).copied());
        let (low, high) = (near().reduce(Vec3::min).unwrap(), near().reduce(Vec3::max).unwrap());
        let own = *picture.get(x, y).unwrap();
        !own.abs_diff_eq(own.clamp(low, high), tolerance)
    };
    picture.places().filter(is_stray).count()
}

/// At the default error, and from the source triangles.
fn both(rig: &mut Rig, view: DebugView) -> [Shot; 2] {
    [1.0, 0.0].map(|pixel_error| {
        rig.settings.lod.pixel_error = pixel_error;
        rig.shoot(view)
    })
}

#[test]
fn thin_close_and_touching_parts_look_as_their_source_triangles_do() {
    type Kind = (&'static str, fn(&mut Rng) -> Mesh, bool);
    // The last says whether its lines are so thin that only their sum can be compared.
    let kinds: [Kind; 8] = [
        ("label", labelled, false),
        ("lining", lined, false),
        ("fence", fence, true),
        ("border", bordered, false),
        ("stripes", striped, true),
        ("vertex colours", painted, false),
        ("texture", textured, false),
        ("wall", wall_piece, false),
    ];
    let mut rig = shadowed_rig([0.0, -1.0, 0.0]);
    (rig.size, rig.settings.shadows.cache) = ([161, 161], false);
    let (mut faults, mut triangles) = (Vec::new(), [0; 2]);
    for (seed, (name, make, is_thin)) in (0..SEEDS).flat_map(|seed| kinds.map(|it| (seed, it))) {
        let mut rng = Rng::with_seed(seed);
        let model = rig.model_with(make(&mut rng), &materials(), &CookOptions::default());
        // They touch, and each is about 14 to 60 pixels wide.
        let side = [2, 4, 8][seed as usize % 3];
        let place = |at: u32| f64::from(2 * at + 1) - f64::from(side);
        let places = (0..side * side).map(|index| [place(index % side), place(index / side), 0.0]);
        let instances: Vec<_> = places.map(|place| rig.add(model, at(place))).collect();
        let mut direction =
            || Vec3::new(between(&mut rng, -0.6, 0.6), between(&mut rng, -0.6, 0.6), 1.0);
        let (eye, sun) = (direction().normalize().as_dvec3(), -direction());
        rig.camera = Camera::looking(eye * f64::from(side) * 3.0, DVec3::ZERO);
        edit_sun(&mut rig, |light| light.direction = sun);

        for view in [DebugView::Albedo, DebugView::Lit] {
            let [drawn, source] = both(&mut rig, view);
            let brightest = source.surface().reduce(Vec3::max).unwrap().max_element();
            let [a, b] = [&drawn, &source].map(|shot| shot.surface().sum::<Vec3>());
            let miss = ((a - b) / b).abs().max_element();
            let strays = strays(&drawn.color, &source.color, 0.2 * brightest)
                + strays(&source.color, &drawn.color, 0.2 * brightest);
            let share = strays as f32 / source.depth.covered() as f32;
            let counts = [&drawn, &source].map(|shot| shot.counters().triangles);
            let line = format!(
                "{name}, seed {seed}, {view}: {share:.4} stray, the sum is {miss:.3} off, {counts:?} triangles"
            );
            println!("{line}");
            let is_alike = if is_thin { miss <= 0.15 } else { share <= 0.03 };
            if !is_alike {
                faults.push(line);
            }
            triangles = [0, 1].map(|at| triangles[at] + counts[at]);
        }
        instances.into_iter().for_each(|it| rig.scene.remove_instance(it).unwrap());
    }
    assert!(faults.is_empty(), "{faults:#?}");
    assert!(2 * triangles[0] < triangles[1], "{triangles:?}");
}

#[test]
fn a_room_that_is_sealed_by_modular_pieces_is_black_inside() {
    let mut rig = shadowed_rig([0.0, -1.0, 0.0]);
    (rig.size, rig.settings.shadows.cache) = ([161, 101], false);
    let ground = rig.model(meshes::sheet(1));
    rig.add(ground, lying([0.0, -3.9, 0.0], 6.0));
    for seed in 0..3 * SEEDS {
        let mut rng = Rng::with_seed(seed);
        let piece = rig.model_with(wall_piece(&mut rng), &materials(), &CookOptions::default());
        // Each side's pieces only touch, and the sides cross.
        let sides = [Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::Z, Vec3::NEG_Z];
        let mut instances = Vec::new();
        for (side, index) in sides.into_iter().flat_map(|side| (0..16).map(move |at| (side, at))) {
            let rotation = Quat::from_rotation_arc(Vec3::Z, side);
            let place = Vec2::new((index % 4) as f32, (index / 4) as f32) * 2.0 - 3.0;
            let position = (rotation * place.extend(3.8)).as_dvec3().to_array();
            instances.push(rig.add(piece, Transform { rotation, ..scaled(position, 1.0) }));
        }
        let sun = Vec3::new(between(&mut rng, -1.0, 1.0), -0.7, between(&mut rng, 0.3, 1.0));
        edit_sun(&mut rig, |light| light.direction = sun);
        for target in [sun, -sun] {
            rig.camera = Camera::looking(target.as_dvec3() * -2.5, DVec3::ZERO);
            let shot = rig.shoot(DebugView::Lit);
            let lit = shot.color.pixels.iter().filter(|color| color.max_element() > 1e-3).count();
            assert_eq!((lit, shot.depth.covered()), (0, shot.depth.pixels.len()), "seed {seed}");
        }
        instances.into_iter().for_each(|it| rig.scene.remove_instance(it).unwrap());
    }
}

#[test]
fn tiles_with_straight_open_borders_show_no_pinhole_where_they_meet() {
    let mut rig = Rig::new();
    rig.size = [401, 401];
    // Each has detail beside some of its borders, so that they would keep different vertices.
    let weight = |at: Vec3| (1.0 - at.x.abs().max(at.y.abs())).min(0.1) * (at.x + at.y).max(0.0);
    let wave = |at: Vec3| weight(at) * (at.x * 23.0).sin() * (at.y * 19.0).sin();
    let bumpy = meshes::moved(&meshes::sheet(40), |at| at.with_z(0.2 * wave(at)));
    let mut flat = meshes::sheet(40);
    flat.colors =
        Vec::from_iter(flat.positions.iter().map(|&at| Vec4::splat(0.5 + 2.0 * wave(at))));
    for tile in [bumpy, flat] {
        let tile = rig.model(tile);
        let place = |index: u32| [index % 8, index / 8].map(|at| f64::from(2 * at) - 7.0);
        let tiles = Vec::from_iter((0..64).map(place).map(|[x, y]| rig.add(tile, at([x, y, 0.0]))));
        for step in 0..12 {
            let (sin, cos) = f64::from(step).sin_cos();
            rig.camera = Camera::looking([4.0 * sin, 4.0 * cos, 9.0 + sin], [0.0; 3]);
            assert_eq!(compare::pinholes(&rig.depth()), [], "step {step}");
        }
        tiles.into_iter().for_each(|it| rig.scene.remove_instance(it).unwrap());
    }
}

#[test]
fn walls_thinner_than_a_pixel_let_next_to_no_light_into_a_settled_picture() {
    let mut rig = shadowed_rig([-0.3, -0.8, -0.5]);
    (rig.settings.aa, rig.size) = (sastrugi::AntiAliasing::Taa, [160, 90]);
    rig.camera = Camera::looking([-2.0, 0.0, -2.0], [3.0, 0.0, 3.0]);
    let (cube, half) = (rig.model(meshes::cube(1)), Vec3::new(3.0, 1.5, 3.0));
    for outward in Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]) {
        let scale = half * (1.0 - outward.abs()) + 0.015;
        rig.add(cube, Transform { scale, ..Transform::at((outward * half).as_dvec3()) });
    }
    (0..16).for_each(|_| rig.submit(DebugView::Lit));
    let picture = rig.shoot(DebugView::Lit).color;
    let lit = picture.pixels.iter().filter(|color| color.max_element() > 1e-3).count();
    assert!(lit <= 2, "{lit} pixels");
}

#[test]
fn a_label_with_a_file_of_its_own_stays_on_what_a_scene_lays_it_on() {
    let (rock, folder) = (meshes::rock(20, 2), tempfile::tempdir().unwrap());
    let mut label = meshes::moved(&rock, |at| at * Vec3::new(-4.0, 4.0, 4.0) - Vec3::Z);
    label.triangles.retain(|it| rock.positions[it[0] as usize].normalize().z > 0.55);
    label.triangles.iter_mut().for_each(|triangle| triangle.reverse());
    for (name, mesh) in [("rock.obj", &rock), ("label.obj", &label)] {
        let points = mesh.positions.iter().map(|at| format!("v {} {} {}\n", at.x, at.y, at.z));
        let faces =
            mesh.triangles.iter().map(|[a, b, c]| format!("f {} {} {}\n", a + 1, b + 1, c + 1));
        std::fs::write(folder.path().join(name), String::from_iter(points.chain(faces))).unwrap();
    }
    // It is a thousandth larger than the rock, and was modelled mirrored, elsewhere and at another size.
    let text = "models = { rock.path = 'rock.obj', label.path = 'label.obj' }
        materials.red.base_color = [1, 0, 0]
        [[instances]]
        model = 'rock'
        position = [5, 0, 0]
        [[instances]]
        model = 'label'
        material = 'red'
        position = [5, 0, 0.25025]
        scale = [-0.25025, 0.25025, 0.25025]";
    let (mut rig, loader) = (Rig::new(), sastrugi::Loader::new().with_cache_dir(None));
    rig.scene = loader.scene_from_text(text, folder.path().join("a.toml")).unwrap().scene;
    for side in [31, 61, 121] {
        rig.size = [side; 2];
        rig.camera = Camera::looking([5.0, 0.0, 9.0], [5.0, 0.0, 0.0]).orthographic(2.4);
        let [drawn, source] = both(&mut rig, DebugView::Albedo);
        let [red, wanted] =
            [&drawn, &source].map(|shot| shot.surface().filter(|it| it.y < 0.1).count());
        assert!(wanted > 200 && red * 100 > wanted * 97, "{red} of {wanted} at {side} pixels");
    }
    // Where the label is too small to matter, or has gone, the rock is as coarse as ever.
    let triangles = |rig: &mut Rig, side| {
        rig.size = [side; 2];
        both(rig, DebugView::Albedo).map(|shot| shot.counters().triangles)
    };
    let [drawn, source] = triangles(&mut rig, 13);
    assert!(drawn < source / 2, "{drawn} of {source}");
    let label = rig.scene.placed_instances().last().unwrap().0;
    rig.scene.remove_instance(label).unwrap();
    let [drawn, source] = triangles(&mut rig, 31);
    assert!(drawn < source / 2, "{drawn} of {source}");
}

#[test]
fn a_road_that_a_program_lays_on_terrain_stays_on_top_whichever_comes_first() {
    let height = |x: f32, z: f32| (0.9 * x).sin() * (0.7 * z).cos() * 0.3;
    let heights = (0..65 * 65).map(|at| height((at % 65) as f32 / 2.0, (at / 65) as f32 / 2.0));
    let mut options = sastrugi::TerrainOptions::default();
    (options.spacing, options.tile_size) = (0.5, Some(32));
    let map = sastrugi::Heightmap::new([65, 65], heights.collect()).unwrap();
    let terrain = sastrugi::Terrain::new(&map, &options).unwrap();
    // It crosses the corner of four tiles, 3 cm above them, and is finer than they are.
    let road = meshes::moved(&meshes::sheet(80), |at| {
        let (x, z) = (16.0 + 15.0 * at.x, 16.0 - 4.0 * at.y);
        Vec3::new(x, terrain.height(x.into(), z.into()).unwrap() as f32 + 0.03, z)
    });
    let mut rig = Rig::new();
    rig.size = [81, 81];
    rig.camera = Camera::looking([16.0, 60.0, 17.0], [16.0, 0.0, 16.0]).orthographic(40.0);
    let road = rig.model_with(road, &materials()[..1], &CookOptions::default());
    let check = |rig: &mut Rig, when: &str| {
        let shots = both(rig, DebugView::Albedo);
        let [red, wanted] = shots.map(|shot| shot.surface().filter(|it| it.x > 4.0 * it.y).count());
        assert!(wanted > 800 && red * 100 > wanted * 97, "{when}: {red} of {wanted}");
    };
    let first = rig.add(road, at([0.0; 3]));
    rig.shoot(DebugView::Albedo);
    rig.scene.set_terrain(Some(terrain)).unwrap();
    check(&mut rig, "the ground came later");
    rig.scene.remove_instance(first).unwrap();
    let second = rig.add(road, at([0.0, 9.0, 0.0]));
    rig.shoot(DebugView::Albedo);
    rig.scene.set_transforms(&[(second, at([0.0; 3]))]).unwrap();
    check(&mut rig, "it was moved there");
}
