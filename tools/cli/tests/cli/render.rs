use crate::{Folder, SCENE};

/// One channel of an OpenEXR file, which must have exactly `channels`.
pub fn channel(folder: &Folder, file: &str, channels: &str, name: char) -> Vec<f32> {
    let image = exr::prelude::read_first_flat_layer_from_file(folder.path(file)).unwrap();
    let list = image.layer_data.channel_data.list;
    assert_eq!(list.iter().map(|channel| channel.name.to_string()).collect::<String>(), channels);
    list[channels.find(name).unwrap()].sample_data.values_as_f32().collect()
}

fn on_square(pixel: usize) -> bool {
    pixel % 16 < 8 && pixel / 16 < 8
}

#[test]
fn pictures_depth_and_report_show_the_scene() {
    let folder = Folder::new();
    folder.ok("render scene.toml -o a.png --size 16x16 --depth z.exr --report r.json");
    folder.ok("render scene.toml -o a.EXR --size 16x16 --set exposure=4 --set raster.path=vertex");
    let png = image::open(folder.path("a.png")).unwrap().into_rgb8();
    let (depth, red) = (channel(&folder, "z.exr", "Z", 'Z'), channel(&folder, "a.EXR", "BGR", 'R'));
    assert_eq!((png.dimensions(), depth.len(), red.len()), ((16, 16), 256, 256));
    for (at, pixel) in png.pixels().enumerate() {
        if on_square(at) {
            assert!(
                (depth[at] - 5.0).abs() < 1e-3 && (red[at] - 0.5).abs() < 1e-3 && pixel[0] > 150
            );
        } else {
            assert!(depth[at] == f32::INFINITY && red[at] == 0.0 && pixel[0] < 3);
        }
    }

    let report = folder.json("r.json");
    assert_eq!((&report["version"], &report["validation_messages"]), (&1.into(), &0.into()));
    assert!(
        ["discrete", "integrated", "cpu"].contains(&report["device"]["type"].as_str().unwrap())
    );
    assert!(["wall", "cpu", "gpu"].iter().all(|key| report["frame_ms"][key].as_f64() > Some(0.0)));
    for (counter, count) in [
        ("instances", 1),
        ("source_triangles", 2),
        ("clusters", 1),
        ("triangles", 2),
        ("raster_bins", 1),
    ] {
        assert_eq!(report["counters"][counter], count, "{counter}");
    }
    assert!(report["counters"]["geometry_bytes_resident"].as_u64() > Some(0));
    assert!(report["memory"]["graph"].as_u64() > Some(0));
}

#[test]
fn transparent_writes_coverage_as_alpha() {
    let folder = Folder::new();
    folder.ok("render scene.toml -o a.png --size 16x16 --transparent");
    folder.ok("render scene.toml -o a.exr --size 16x16 --transparent");
    let png = image::open(folder.path("a.png")).unwrap().into_rgba8();
    for (at, (pixel, alpha)) in png.pixels().zip(channel(&folder, "a.exr", "ABGR", 'A')).enumerate()
    {
        assert_eq!((pixel[3], alpha), if on_square(at) { (255, 1.0) } else { (0, 0.0) });
    }
}

#[test]
fn frames_step_through_time_and_are_numbered() {
    let folder = Folder::new();
    let keys = "keys = [{ time = -1, position = [0, 0, 0] }, { time = 1, position = [0, 0, -8] }]";
    folder.write("moving.toml", format!("{SCENE}{keys}"));
    folder.ok("render moving.toml -o last.png --depth 5%-%04d.exr --size 16x16 --time -0.5 --frames 3 --fps 4");
    for (frame, expected) in [7.0, 8.0, 9.0].into_iter().enumerate() {
        let depth = channel(&folder, &format!("5%-000{frame}.exr"), "Z", 'Z')[0];
        assert!((depth - expected).abs() < 1e-3, "frame {frame}: {depth}");
    }
    assert_eq!(folder.names()[3..], ["last.png", "moving.toml", "scene.toml", "square.obj"]);
}

#[test]
fn a_view_gives_raw_values_and_set_wins_over_the_scene() {
    let folder = Folder::new();
    folder.write("slow.toml", SCENE.replace("[settings]", "[settings]\nlod.pixel_error = 8"));
    folder.ok("render slow.toml -o n.exr --size 16x16 --view normals --set lod.pixel_error=0.5 --report r.json");
    assert!((channel(&folder, "n.exr", "BGR", 'B')[0] - 1.0).abs() < 1e-2);
    assert!(channel(&folder, "n.exr", "BGR", 'R')[0].abs() < 1e-2);
    assert_eq!(folder.json("r.json")["pixel_error"], 0.5);
}

#[test]
fn a_scene_saved_on_windows_gives_the_same_picture() {
    let folder = Folder::new();
    folder.write("windows.toml", format!("\u{feff}{}", SCENE.replace('\n', "\r\n")));
    folder.ok("render scene.toml -o a.png --size 16x16");
    folder.ok("render windows.toml -o b.png --size 16x16");
    assert_eq!(folder.read("a.png"), folder.read("b.png"));
    folder.write("typo.toml", "\u{feff}[sun]\r\n\r\nintensty = 1\r\n");
    folder.fails(
        "render typo.toml -o c.png",
        1,
        "typo.toml:3: unknown key `intensty`; the nearest is `intensity`",
    );
}

#[test]
fn hooks_fail_with_the_users_line_and_warn_when_clamped() {
    let folder = Folder::new();
    folder.write(
        "hook.toml",
        SCENE.replace("[materials.glow]", "[materials.glow]\nshader = 'up.glsl'\nmax_offset = 0.1"),
    );
    folder.write(
        "up.glsl",
        "vec3 world_position_offset(Vertex v) {\n  return vec3(0, 0, oops);\n}\n",
    );
    folder.fails("render hook.toml -o a.png --size 16x16 --report r.json", 1, "up.glsl:2");

    folder.write("up.glsl", "vec3 world_position_offset(Vertex v) { return vec3(0, 0, 1); }");
    let (_, stderr) =
        folder.run("render hook.toml -o a.png --size 16x16 --frames 3 --report r.json", 0);
    assert!(
        stderr.starts_with("warning: material `glow`") && stderr.lines().count() == 1,
        "{stderr}"
    );
    assert_eq!(folder.json("r.json")["clamped_materials"][0], "glow");
}

#[test]
fn an_overflow_is_told() {
    let folder = Folder::new();
    let scene = SCENE.replace("path = \"square.obj\"", "path = \"square.obj\"\nmax_edge = 0.01");
    folder.write("dense.toml", scene);
    let line = "render dense.toml -o a.png --size 16x16 --set lod.pixel_error=0 --set cull.max_clusters=256";
    let (_, stderr) = folder.run(line, 0);
    assert!(stderr.starts_with("warning: ") && stderr.contains("cull.max_clusters"), "{stderr}");
}

#[test]
fn outputs_that_cannot_be_written_are_refused_before_any_is() {
    let folder = Folder::new();
    folder.fails(
        "render scene.toml -o a.png --report no/r.json",
        1,
        "no/r.json: cannot be written",
    );
    folder.fails("render scene.toml -o a.png --report square.obj", 1, "one of the inputs");
    folder.fails("render scene.toml -o a.exr --depth ./a.exr", 1, "two outputs");
    folder.fails("render scene.toml -o a.png --size 100000x100000", 1, "cannot be drawn");
}

#[test]
fn another_vector_width_of_the_software_driver_gives_the_same_picture() {
    let folder = Folder::new();
    let line = "render scene.toml --size 16x16 --view albedo -o";
    folder.ok(&format!("{line} a.png"));
    let mut narrow = folder.command(&format!("{line} b.png"));
    assert!(narrow.env("LP_NATIVE_VECTOR_WIDTH", "128").status().unwrap().success());
    assert_eq!(folder.read("a.png"), folder.read("b.png"));
}

#[test]
fn a_files_views_fill_their_viewports_and_their_own_images() {
    let folder = Folder::new();
    let camera = "camera = { position = [0, 0, 5], target = [0, 0, 0], ortho_height = 2 }";
    let scene = |views: &str| {
        let text = format!("{views}\n[models.m]\npath = 'flat.obj'\n[[instances]]\nmodel = 'm'\n");
        std::fs::write(folder.path("views.toml"), text).unwrap();
    };
    std::fs::write(folder.path("flat.obj"), "v -9 -9 0\nv 9 -9 0\nv 0 9 0\nf 1 2 3\n").unwrap();
    scene(&format!(
        "[[views]]\nviewport = [0, 0, 0.5, 1]\n{camera}\n\
         [[views]]\nviewport = [0.5, 0, 0.5, 1]\nview = 'normals'\n\
         camera = {{ target = [0, 0, 0], keys = [{{ time = 0, position = [0, 0, 1] }}, {{ time = 2, position = [0, 0, 3] }}] }}\n\
         [[views]]\nsize = [5, 3]\nsettings = {{ bloom.intensity = 0 }}\n{camera}"
    ));
    folder.ok("render views.toml -o a.exr --size 16x8 --depth z.exr --time 1 --set aa=off");
    let (depth, blue) =
        (channel(&folder, "z.exr", "Z", 'Z'), channel(&folder, "a.exr", "BGR", 'B'));
    assert!((depth[7] - 5.0).abs() < 1e-3 && (depth[8] - 2.0).abs() < 1e-3 && blue[8] == 1.0);
    assert_eq!(channel(&folder, "a-view3.exr", "BGR", 'B').len(), 15);

    scene(&format!("{camera}\n[[views]]\n{camera}"));
    let refusal = sastrugi::SceneFile::load(folder.path("views.toml")).unwrap_err().to_string();
    assert!(refusal.contains("views.toml:1") && refusal.contains("take the place of"), "{refusal}");
}
