//! What a model may read, and what outputs tell of the machine.

use crate::{Folder, SQUARE};

const SECRET: &str = "a private note of the user's, which is long enough for three positions";

/// With `models/a.obj`, whose texture is called `name`, and `textures/a.png`.
fn with_texture_called(name: impl Fn(&Folder) -> String) -> Folder {
    let folder = Folder::new();
    ["models", "textures"].iter().for_each(|it| std::fs::create_dir(folder.path(it)).unwrap());
    let texels = image::RgbImage::from_fn(3, 3, |x, y| [x as u8 * 90, y as u8 * 70, 9].into());
    texels.save(folder.path("textures/a.png")).unwrap();
    folder.write("models/a.obj", format!("mtllib a.mtl\nusemtl a\n{SQUARE}"));
    folder.write("models/a.mtl", format!("newmtl a\nmap_Kd {}\n", name(&folder)));
    folder
}

fn holds(folder: &Folder, name: &str, bytes: &[u8]) -> bool {
    folder.read(name).windows(bytes.len()).any(|window| window == bytes)
}

fn write_zone(folder: &Folder, model: &str) {
    folder.write("hut.toml", format!("start = 'w'\npieces.w.model = '{model}'\n"));
    let fills = "fills = [{ category = 'h', min = [0, 0, 0], max = [0, 0, 0] }]";
    folder.write(
        "zone.toml",
        format!("size = [1, 1, 1]\n{fills}\ncategories.h.grammar = 'hut.toml'"),
    );
}

#[test]
fn a_texture_outside_the_models_folder_needs_an_asset_root() {
    let absolute = |folder: &Folder| folder.path("textures/a.png").display().to_string();
    let mut folders = vec![with_texture_called(absolute)];
    for name in ["../textures/a.png", r"..\TEXTURES\A.png"] {
        folders.push(with_texture_called(|_| name.into()));
    }
    #[cfg(unix)]
    for (name, link, target) in
        [("b.png", "models/b.png", "../textures/a.png"), ("t/a.png", "models/t", "../textures")]
    {
        let folder = with_texture_called(|_| name.into());
        std::os::unix::fs::symlink(target, folder.path(link)).unwrap();
        folders.push(folder);
    }
    for folder in folders {
        let texture = folder.read("textures/a.png");
        let (_, warning) = folder.run("cook models/a.obj -o a.sgeo", 0);
        assert!(warning.contains(r#"--asset-root "textures""#), "{warning}");
        assert!(!holds(&folder, "a.sgeo", &texture));

        folder.ok("cook models/a.obj -o a.sgeo --asset-root models --asset-root textures");
        folder.ok("info models/a.obj --asset-root .");
        assert!(holds(&folder, "a.sgeo", &texture));
        let own_name = folder.0.path().file_name().unwrap().as_encoded_bytes();
        assert!(!holds(&folder, "a.sgeo", own_name));
    }
}

#[test]
fn a_scene_or_zone_lets_its_models_read_their_parts_under_its_folder() {
    let folder = with_texture_called(|_| "../textures/a.png".into());
    write_zone(&folder, "models/a.obj");
    folder.ok("build zone.toml -o zone.glb");
    assert!(holds(&folder, "zone.glb", &folder.read("textures/a.png")));

    let warnings = |name: &str, text: &str| {
        let loaded = sastrugi::Loader::new().scene_from_text(text, folder.path(name));
        loaded.unwrap().warnings.len()
    };
    assert_eq!(warnings("scene.toml", "models.a.path = 'models/a.obj'"), 0);
    assert_eq!(warnings("models/scene.toml", "zones = [{ path = '../zone.toml' }]"), 0);
    assert_eq!(warnings("models/scene.toml", "models.a.path = 'a.obj'"), 1);
}

#[test]
fn a_buffer_cannot_be_another_file_of_the_users() {
    let folder = with_texture_called(|_| "a.png".into());
    folder.write("notes.txt", SECRET);
    let gltf = r#"{"asset":{"version":"2.0"},"scenes":[{"nodes":[0]}],"nodes":[{"mesh":0}],
        "meshes":[{"primitives":[{"attributes":{"POSITION":0}}]}],
        "buffers":[{"byteLength":36,"uri":"%2E%2E/notes.txt"}],
        "bufferViews":[{"buffer":0,"byteLength":36}],
        "accessors":[{"bufferView":0,"componentType":5126,"count":3,"type":"VEC3"}]}"#;
    folder.write("models/b.gltf", gltf);
    write_zone(&folder, "models/b.gltf");
    folder
        .write("rules.toml", "materials.'*' = { heightmap = 'textures/a.png', height_scale = 0 }");
    for line in [
        "cook models/b.gltf -o b.sgeo",
        "info models/b.gltf",
        "render models/b.gltf -o b.png",
        "build zone.toml -o zone.glb",
        "displace models/b.gltf --rules rules.toml -o b.glb",
    ] {
        folder.fails(line, 1, r#"--asset-root ".""#);
    }
    folder.ok("info models/b.gltf --asset-root .");
    folder.fails("info models/b.gltf --asset-root missing", 2, "no such folder");
}
