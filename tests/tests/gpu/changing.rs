//! Textures that are written or drawn by a view, and meshes that change in every frame.

use glam::{DVec3, Vec2, Vec3, Vec4};
use sastrugi::{
    AlphaMode, AntiAliasing, ColorSpace, DebugView, ErrorKind, FrameOptions, Loader, Material,
    Mesh, Ray, RayFilter, Texture, Transform,
};
use sastrugi_tests::{Camera, meshes};

use crate::rig::{Rig, Shot, at, hooks};
use crate::shadows::shadowed_rig;

fn canvas(size: [u32; 2], texel: [u8; 4]) -> Texture {
    let texels = texel.repeat((size[0] * size[1]) as usize);
    let texture = Texture::from_rgba8("canvas", [size[0], size[1], 1], texels, ColorSpace::Linear);
    texture.unwrap().to_editable().unwrap()
}

fn fill(texture: &Texture, [x, y]: [u32; 2], [width, height]: [u32; 2], texel: [u8; 4]) {
    let texels = texel.repeat((width * height) as usize);
    texture.write_rgba8([x, y, 0], [width, height, 1], &texels).unwrap();
}

/// Shows one level of a texture, with each texel on a pixel.
const SHOW_LEVEL: &str = "void surface(Fragment f, inout Surface s) {
    vec2 size = vec2(max(texture_size(textures.shown) >> params.level, 1));
    s.base_color = sample_texture_lod(textures.shown, f.pixel / size, float(params.level)).rgb;
}";

#[test]
fn written_texels_and_their_mips_are_those_of_a_new_texture() {
    let mut rig = Rig::exact();
    (rig.size, rig.camera) =
        ([45, 37], Camera::looking([0.0, 0.0, 5.0], [0.0; 3]).orthographic(1.0));
    let (paint, sheet) = (canvas([45, 37], [0, 0, 0, 255]), rig.model(meshes::sheet(1)));
    let material = hooks(SHOW_LEVEL).with_param("level", 0);
    let ids = [(); 2].map(|()| rig.material(material.clone().with_texture("shown", paint.clone())));
    let instance = rig.add_with(sheet, ids[0], at([0.0; 3]));
    rig.shoot(DebugView::Albedo);
    // The last round has more writes than a texture remembers.
    for (round, (writes, level)) in (0..).zip([(1, 0), (3, 1), (9, 2), (1, 5), (300, 0)]) {
        for write in 7 * round..7 * round + writes {
            let texel = [(write * 97 + 90) as u8, (write * 57 + 200) as u8, round as u8, 255];
            fill(&paint, [write * 11 % 38, write * 5 % 32], [1 + (write + 3) % 8, 6], texel);
        }
        let texels = paint.read_rgba8([0; 3], paint.size()).unwrap();
        let new = Texture::from_rgba8("new", paint.size(), texels, ColorSpace::Linear).unwrap();
        assert_eq!(paint.data().levels, new.data().levels);
        rig.scene
            .edit_material(ids[1], |it| drop(it.textures.insert("shown".into(), new)))
            .unwrap();
        let [written, made] = ids.map(|id| {
            rig.set_param(id, "level", level);
            rig.scene.edit_instance(instance, |it| it.material = Some(id)).unwrap();
            rig.shoot(DebugView::Albedo).color.pixels
        });
        assert!(written == made && made.iter().any(|color| color.y > 0.05), "round {round}");
    }

    let before = paint.data();
    let floats = Texture::from_rgba32f("floats", [1; 3], &[0.5; 4]).unwrap();
    for (result, words) in [
        (paint.write_rgba8([44, 0, 0], [2, 1, 1], &[0; 8]), "no part of"),
        (paint.write_rgba8([u32::MAX; 3], [1; 3], &[0; 4]), "no part of"),
        (paint.write_rgba8([0; 3], [2, 1, 1], &[0; 4]), "take 8 values, not 4"),
        (paint.write_rgba32f([0; 3], [1; 3], &[0.0; 4]), "holds bytes"),
        (floats.write_rgba32f([0; 3], [1; 3], &[0.0; 4]), "to_editable"),
        (floats.to_editable().unwrap().write_rgba32f([0; 3], [1; 3], &[f32::NAN; 4]), "not finite"),
    ] {
        assert!(result.unwrap_err().to_string().contains(words), "{words}");
    }
    assert_eq!(paint.data().levels, before.levels);
}

/// Looks at a wall 2 m behind the origin, on which the sun throws shadows 1 m to the right.
fn before_a_wall() -> Rig {
    let mut rig = shadowed_rig([0.5, 0.0, -1.0]);
    (rig.size, rig.camera) =
        ([65, 65], Camera::looking([0.0, 0.0, 5.0], [0.0; 3]).orthographic(6.5));
    let wall = rig.model(meshes::sheet(1));
    rig.add(wall, crate::rig::scaled([0.0, 0.0, -2.0], 4.0));
    rig
}

/// The pixel of [`before_a_wall`] that shows a point.
fn seen_at(shot: &Shot, x: f32, y: f32) -> Vec3 {
    *shot.color.get(32 + (10.0 * x) as i32, 32 - (10.0 * y) as i32).unwrap()
}

#[test]
fn a_write_reaches_cached_shadows_and_a_settled_picture() {
    let mut rig = before_a_wall();
    rig.settings.aa = AntiAliasing::Taa;
    let (paint, mut material) = (canvas([8, 8], [255; 4]), Material::new("masked"));
    (material.alpha_mode, material.base_color) = (AlphaMode::Mask, Vec4::ONE);
    material.base_color_texture = Some(paint.clone().into());
    let (sheet, material) = (rig.model(meshes::sheet(1)), rig.material(material));
    rig.add_with(sheet, material, at([0.0; 3]));
    let still = (0..12).map(|_| rig.shoot(DebugView::Lit)).last().unwrap();
    let lit = seen_at(&still, -2.0, 0.0).x;
    assert!(seen_at(&still, 1.5, 0.0).x < 0.5 * lit);
    fill(&paint, [0, 0], [8, 8], [0; 4]);
    let after = rig.shoot(DebugView::Lit);
    for x in [0.0, 1.5] {
        assert!((seen_at(&after, x, 0.0).x / lit - 1.0).abs() < 0.1, "{}", seen_at(&after, x, 0.0));
    }
}

#[test]
fn a_material_shows_this_frames_picture_of_a_view_with_its_mips() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("show.glsl"), SHOW_LEVEL).unwrap();
    let text = "
        materials.screen = { shader = 'show.glsl', params.level = 0, textures.shown.view = 1 }
        [[views]]
        size = [32, 16]
        view = 'albedo'
        camera = { position = [50, 0, 5], target = [50, 0, 0], ortho_height = 2 }";
    let load = |text: &str| Loader::new().scene_from_text(text, folder.path().join("a.toml"));
    for (from, to, words) in
        [("view = 1", "view = 2", "1 to 1"), ("size = [32, 16]", "", "image of its own")]
    {
        let message = load(&text.replace(from, to)).unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
    let (file, mut rig) = (load(text).unwrap(), Rig::exact());
    (rig.scene, rig.size) = (file.scene, [33, 17]);
    rig.camera = Camera::looking([0.0, 0.0, 5.0], [0.0; 3]).orthographic(1.0);
    let (sheet, screen, view) =
        (rig.model(meshes::sheet(1)), file.materials["screen"][0], file.views[0]);
    assert_eq!(
        rig.scene.material(screen).unwrap().textures["shown"],
        rig.scene.view_texture(view).unwrap()
    );
    rig.add_with(sheet, screen, at([0.0; 3]));
    let mut paint = Material::new("paint");
    paint.base_color = Vec4::new(0.8, 0.2, 0.0, 1.0);
    let paint = rig.material(paint);
    let prop = rig.add_with(sheet, paint, at([49.0, 0.0, 0.0]));

    let assert_halves = |rig: &mut Rig, level: i32, shares: [f32; 2]| {
        rig.set_param(screen, "level", level);
        let shot = rig.shoot(DebugView::Albedo);
        for (x, share) in [8, 24].into_iter().zip(shares) {
            let seen = *shot.color.get(x, 8).unwrap();
            assert!(seen.abs_diff_eq(Vec3::new(0.8, 0.2, 0.0) * share, 0.015), "{seen} at {x}");
        }
    };
    assert_halves(&mut rig, 0, [1.0, 0.0]);
    rig.scene.set_transforms(&[(prop, at([51.0, 0.0, 0.0]))]).unwrap();
    assert_halves(&mut rig, 0, [0.0, 1.0]);
    assert_halves(&mut rig, 5, [0.5; 2]);
    rig.scene.edit_view(view, |it| it.target = sastrugi::ViewTarget::Image([20, 10])).unwrap();
    assert_halves(&mut rig, 0, [0.0, 1.0]);
    rig.scene.remove_view(view).unwrap();
    assert_halves(&mut rig, 0, [0.0, 1.0]);
    assert_eq!(rig.scene.view_texture(view).unwrap_err().kind(), ErrorKind::StaleHandle);
}

/// A band 1 m wide that runs up from y = -1, with `cells` to 2 m. `sway` gives its X at a height.
fn band(cells: u32, length: u32, sway: impl Fn(f32) -> f32) -> Mesh {
    let row = |at: u32| {
        let y = 2.0 * at as f32 / cells as f32 - 1.0;
        [-0.5, 0.5].map(|x| Vec3::new(x + sway(y), y, 0.0))
    };
    let quad = |at: u32| [[0, 1, 2], [1, 3, 2]].map(|it| it.map(|corner| 2 * at + corner));
    let mut mesh =
        Mesh::new((0..=length).flat_map(row).collect(), (0..length).flat_map(quad).collect());
    mesh.normals = vec![Vec3::Z; mesh.positions.len()];
    mesh.uv_sets = vec![mesh.positions.iter().map(|it| it.truncate()).collect()];
    mesh
}

#[test]
fn a_dynamic_mesh_is_drawn_and_hit_and_casts_its_shadow_where_it_is() {
    let mut rig = before_a_wall();
    let model = rig.scene.add_dynamic_model(Mesh::default(), &[]).unwrap();
    let instance = rig.add(model, at([0.0; 3]));
    // The largest takes several pages. Two forms with the same bounds follow each other.
    for (cells, x, lean) in
        [(1, -2.0, 0.0), (1500, 0.0, 0.0), (8, 0.0, 1.0), (8, 0.0, -1.0), (0, 0.0, 0.0)]
    {
        let mesh = band(cells.max(1), cells, |y| x + lean * y);
        rig.scene.set_mesh(model, mesh.clone()).unwrap();
        assert_eq!(rig.scene.mesh(model), Some(mesh));
        let shot = rig.shoot(DebugView::Shadow);
        assert_eq!(shot.counters().source_triangles, u64::from(2 + 2 * cells));
        for probe in [-2.0, -0.8, 0.0, 0.8] {
            let is_there = cells > 0 && (probe - x - lean * 0.8_f32).abs() < 0.4;
            let depth = shot.depth.get(32 + (10.0 * probe) as i32, 24).unwrap();
            assert!((depth - if is_there { 5.0 } else { 7.0 }).abs() < 1e-3, "{depth} at {probe}");
            let ray = Ray::new(DVec3::new(probe.into(), 0.8, 5.0), DVec3::NEG_Z);
            let hit = rig.scene.cast_ray(&ray, &RayFilter::default()).unwrap().unwrap();
            assert_eq!(hit.instance == Some(instance), is_there);
            assert_eq!(
                seen_at(&shot, probe + 1.0, 0.8).x < 0.5,
                is_there,
                "{cells} cells at {probe}"
            );
        }
    }

    let (mut not_finite, mut out_of_range) = (band(1, 1, |_| 0.0), band(1, 1, |_| 0.0));
    (not_finite.uv_sets[0][2], out_of_range.triangles[1][0]) = (Vec2::NAN, 9);
    let wall = rig.scene.models().next().unwrap();
    for (model, mesh, words) in [
        (model, not_finite, "UV of vertex 2 is not finite"),
        (model, out_of_range, "vertex 9"),
        (model, band(1, 1, |_| 1e30), "past the limit"),
        (model, band(40_000, 40_000, |_| 0.0), "65536"),
        (wall, band(1, 1, |_| 0.0), "add_dynamic_model"),
    ] {
        assert!(
            rig.scene.set_mesh(model, mesh).unwrap_err().to_string().contains(words),
            "{words}"
        );
    }
    assert!(rig.scene.mesh(model).unwrap().triangles.is_empty());
    rig.scene.remove_instance(instance).unwrap();
    rig.scene.remove_model(model).unwrap();
    let stale = rig.scene.set_mesh(model, Mesh::default()).unwrap_err();
    assert_eq!(stale.kind(), ErrorKind::StaleHandle);
}

#[test]
fn a_dynamic_mesh_has_the_motion_of_its_vertices_and_of_its_instance() {
    let mut rig = Rig::exact();
    (rig.size, rig.camera) =
        ([65, 65], Camera::looking([0.0, 0.0, 5.0], [0.0; 3]).orthographic(6.5));
    let model = rig.scene.add_dynamic_model(band(8, 8, |_| 0.0), &[]).unwrap();
    let instance = rig.add(model, at([0.0; 3]));
    rig.shoot(DebugView::Motion);
    // Pixels to the right, at points of the band.
    let assert_motion = |rig: &mut Rig, points: &[([f32; 2], f32)]| {
        let shot = rig.shoot(DebugView::Motion);
        for &([x, y], pixels) in points {
            assert!(
                shot.depth.get(32 + (10.0 * x) as i32, 32 - (10.0 * y) as i32).unwrap().is_finite()
            );
            let seen = seen_at(&shot, x, y);
            assert!(seen.abs_diff_eq(Vec3::X * pixels, 0.05), "{seen} at {x}, {y}");
        }
    };
    // Only the form that was last drawn counts.
    rig.scene.set_mesh(model, band(8, 8, |_| 9.0)).unwrap();
    rig.scene.set_mesh(model, band(8, 8, |y| 0.5 * y)).unwrap();
    assert_motion(&mut rig, &[([0.4, 0.8], 4.0), ([0.0, 0.0], 0.0), ([-0.2, -0.4], -2.0)]);
    assert_motion(&mut rig, &[([0.4, 0.8], 0.0)]);
    // It grows onto a coarser grid. The new part has only the instance's motion.
    rig.scene.set_mesh(model, band(8, 12, |_| 0.0)).unwrap();
    rig.scene.set_transforms(&[(instance, at([0.1, 0.0, 0.0]))]).unwrap();
    assert_motion(&mut rig, &[([0.1, 0.8], -3.0), ([0.1, 1.8], 1.0)]);
    // An instance that has just come has no motion, and nor has a mesh that has nothing of the last.
    rig.scene.set_mesh(model, band(8, 12, |_| 0.2)).unwrap();
    rig.add(model, Transform::at(DVec3::X * -2.0));
    assert_motion(&mut rig, &[([0.3, 0.0], 2.0), ([-1.8, 0.0], 0.0)]);
    let mut other = band(8, 12, |_| 0.0);
    other.triangles.reverse();
    rig.scene.set_mesh(model, other).unwrap();
    assert_motion(&mut rig, &[([0.1, 0.0], 0.0)]);
}

#[test]
fn a_mesh_and_a_texture_that_change_in_every_frame_take_no_more_memory() {
    let mut rig = Rig::exact();
    let (paint, mut material) = (canvas([16, 16], [0; 4]), Material::new("painted"));
    material.base_color_texture = Some(paint.clone().into());
    let model = rig.scene.add_dynamic_model(Mesh::default(), &[material]).unwrap();
    rig.add(model, at([0.0; 3]));
    let mut options = FrameOptions::new([8, 8]);
    options.view = DebugView::Albedo;

    let memory = Vec::from_iter((0..160).map(|frame: u32| {
        rig.scene.set_mesh(model, band(900, frame * 17 % 40 * 37, |y| y * y)).unwrap();
        fill(&paint, [frame % 9, 0], [4, 4], [frame as u8; 4]);
        rig.engine.render(&mut rig.scene, &options).unwrap().report().memory.clone()
    }));
    assert_eq!(memory[159], memory[79]);
}
