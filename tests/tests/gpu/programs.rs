//! Materials' parameters, and programs that change or do not compile.

use glam::{Vec2, Vec3, Vec4};
use sastrugi::{
    ColorSpace, CurveKey, DebugView, Filter, MaterialId, Param, RasterPath, Shader, Texture,
};
use sastrugi_tests::meshes;

use crate::rig::{Rig, at, hooks};

fn sheet_with(material: sastrugi::Material) -> (Rig, MaterialId) {
    let mut rig = Rig::exact();
    rig.face_the_sheet();
    let (sheet, material) = (rig.model(meshes::sheet(1)), rig.material(material));
    rig.add_with(sheet, material, at([0.0; 3]));
    (rig, material)
}

fn set_source(rig: &mut Rig, material: MaterialId, glsl: &str) {
    let shader = Shader::new("my materials/flag.glsl", glsl);
    rig.scene.edit_material(material, |material| material.shader = Some(shader)).unwrap();
}

fn lift(metres: &str) -> String {
    format!(
        "// Lifts.\r\nvec3 world_position_offset(Vertex v) {{\r\n    return vec3(0, 0, {metres});\r\n}}\r\n"
    )
}

#[test]
fn a_compile_error_names_the_users_line_and_the_last_good_program_runs_on() {
    let (mut rig, material) = sheet_with(hooks(&lift("0.25")));
    assert!((rig.shoot(DebugView::Lit).center_depth() - 4.75).abs() < 1e-3);
    let bad_surface =
        lift("0.5") + "void surface(Fragment f, inout Surface s) {\n s.shine = 1.0;\n}";
    for (glsl, place, word) in [
        (lift("heigth"), ":3", "heigth"),
        (bad_surface, ":6", "shine"),
        (lift("params.gone"), ":3", "gone"),
    ] {
        set_source(&mut rig, material, &glsl);
        for path in [RasterPath::Compute, RasterPath::Vertex, RasterPath::Auto] {
            rig.settings.raster.path = path;
            let shot = rig.shoot_despite_errors(DebugView::Lit);
            let errors = shot.material_errors.join("\n");
            assert!(
                errors.contains(&format!("my materials/flag.glsl{place}")) && errors.contains(word),
                "{errors}"
            );
            assert!((shot.center_depth() - 4.75).abs() < 1e-3, "{word}: {}", shot.center_depth());
        }
    }
    set_source(&mut rig, material, &lift("0.75"));
    assert!((rig.shoot(DebugView::Lit).center_depth() - 4.25).abs() < 1e-3);
}

#[test]
fn a_material_that_never_compiled_is_drawn_without_its_hooks() {
    let (mut rig, _) = sheet_with(hooks("float opacity_mask(Fragment f) {"));
    let shot = rig.shoot_despite_errors(DebugView::Lit);
    assert!(
        shot.material_errors.len() == 1 && shot.material_errors[0].contains("hooks.glsl"),
        "{:?}",
        shot.material_errors
    );
    assert!((shot.center_depth() - 5.0).abs() < 1e-3);
}

#[test]
fn hooks_in_comments_do_not_count() {
    let glsl = "// vec3 world_position_offset(Vertex v) {}\n/* float opacity_mask(Fragment f) {} */\n\
        #if 0\nfloat pixel_depth_offset(Fragment f) { return 1.0; }\n#endif\n";
    let shot = sheet_with(hooks(glsl)).0.shoot(DebugView::Lit);
    assert!(
        shot.report.bins.iter().all(|bin| bin.name == "fixed function")
            && (shot.center_depth() - 5.0).abs() < 1e-3
    );
}

#[test]
fn parameters_and_textures_of_every_type_arrive_and_change() {
    let glsl = "
        void surface(Fragment f, inout Surface s) {
            vec3 values[] = vec3[](
                vec3(params.amount, params.count, params.on),
                vec3(params.pair, params.quad.w),
                params.triple,
                sample_curve(params.ramp, 0.25).rgb,
                sample_texture_lod(textures.volume, vec3(0.5, 0.5, 0.75), 0.0).rgb,
                frame.camera_position - frame.sun_direction,
                vec3(f.time, f.instance_data.w, f.world_from_local[1].y));
            s.base_color = values[scene_params.shown];
        }";
    let key = |at, color: Vec3| CurveKey { at, color: color.extend(1.0) };
    let volume = Texture::from_rgba8(
        "volume",
        [1, 1, 2],
        vec![255, 0, 0, 255, 0, 255, 255, 255],
        ColorSpace::Linear,
    );
    let material = hooks(glsl)
        .with_param("amount", 0.25)
        .with_param("count", 3)
        .with_param("on", true)
        .with_param("pair", Vec2::new(0.5, 0.75))
        .with_param("triple", Vec3::new(0.1, 0.2, 0.3))
        .with_param("quad", Vec4::new(1.0, 2.0, 3.0, 4.0))
        .with_param("ramp", Param::Curve(vec![key(0.0, Vec3::X), key(1.0, Vec3::Z)]))
        .with_texture("volume", volume.unwrap().with_filter(Filter::Nearest));
    let (mut rig, material) = sheet_with(material);
    let id = rig.scene.instances().next().unwrap().0;
    rig.scene.set_instance_data(&[(id, Vec4::W * 0.5)]).unwrap();
    rig.time = 2.0;
    let from_sun = Vec3::Z * 5.0 - rig.scene.sun().direction;
    let assert_shown = |rig: &mut Rig, shown: i32, expected: [f32; 3]| {
        rig.scene.set_param("shown", shown).unwrap();
        let color = rig.shoot(DebugView::Albedo).center();
        assert!(color.abs_diff_eq(expected.into(), 0.01), "value {shown} is {color}");
    };
    let expected = [
        [0.25, 3.0, 1.0],
        [0.5, 0.75, 4.0],
        [0.1, 0.2, 0.3],
        [0.75, 0.0, 0.25],
        [0.0, 1.0, 1.0],
        from_sun.into(),
        [2.0, 0.5, 1.0],
    ];
    (0..).zip(expected).for_each(|(shown, expected)| assert_shown(&mut rig, shown, expected));

    rig.set_param(material, "on", false);
    // A new type, and new names before the others, move every parameter.
    rig.set_param(material, "count", 0.5);
    rig.set_param(material, "a", Vec4::ONE);
    rig.scene.set_param("a", Vec3::ONE).unwrap();
    assert_shown(&mut rig, 0, [0.25, 0.5, 0.0]);
    let white = Texture::from_rgba8("white", [1, 1, 2], vec![255; 8], ColorSpace::Linear).unwrap();
    rig.scene
        .edit_material(material, |material| drop(material.textures.insert("volume".into(), white)))
        .unwrap();
    assert_shown(&mut rig, 4, [1.0; 3]);
}

#[test]
fn an_interactive_program_keeps_drawing_while_a_material_compiles() {
    let (mut rig, material) = sheet_with(hooks(&lift("0.25")));
    rig.shoot(DebugView::Lit);
    // A program that no cache has seen.
    let unique =
        std::time::SystemTime::now().duration_since(std::time::UNIX_EPOCH).unwrap().as_micros()
            % 1_000_000_000;
    set_source(&mut rig, material, &lift(&format!("v.instance_id == {unique}u ? 0.0 : 0.75")));
    rig.wait_for_materials = false;
    assert!((rig.shoot(DebugView::Lit).center_depth() - 4.75).abs() < 1e-3, "the frame waited");
    let mut depths = (0..100_000).map(|_| rig.shoot(DebugView::Lit).center_depth());
    let changed = depths.find(|depth| (depth - 4.75).abs() > 1e-3).expect("it never arrives");
    assert!((changed - 4.25).abs() < 1e-3, "{changed}");
}
