//! A scene or model for each feature. They use only what the release can read too.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::benchmarks::growth::meshes::{Soup, numbered};

enum Input {
    /// A small and a large file of the corpus.
    Corpus([&'static str; 2]),
    /// A small and a large size, and a function that writes the files that its scene needs into a
    /// folder, and returns the scene's text.
    Scene([usize; 2], fn(&Path, usize) -> Result<String>),
}

pub struct Feature {
    pub name: &'static str,
    input: Input,
}

const fn scene(
    name: &'static str,
    sizes: [usize; 2],
    text: fn(&Path, usize) -> Result<String>,
) -> Feature {
    Feature { name, input: Input::Scene(sizes, text) }
}

const fn corpus(name: &'static str, files: [&'static str; 2]) -> Feature {
    Feature { name, input: Input::Corpus(files) }
}

pub const FEATURES: &[Feature] = &[
    scene("cubes", [1, 300], |_, side| Ok(cubes(side, ""))),
    corpus("gltf", ["gltf/models/chess-board.glb", "gltf/models/FlightHelmet/FlightHelmet.gltf"]),
    corpus(
        "interior",
        ["gltf/khronos/GlamVelvetSofa/GlamVelvetSofa.glb", "gltf/models/apartment.glb"],
    ),
    corpus("obj", ["meshes/sword-quad-dominant.obj", "meshes/koala.obj"]),
    scene("dense-mesh", [100_000, 3_000_000], |folder, triangles| {
        model(folder, "a.ply", Soup::hills(triangles).binary_ply(), "")
    }),
    scene("many-meshes", [500, 20_000], |folder, meshes| {
        model(folder, "a.glb", Soup::hills(50).glb(meshes, meshes), "")
    }),
    scene("textures", [1024, 8192], textures),
    scene("lamps", [6, 40], |_, side| Ok(room_with_lamps(side))),
    scene("hooks", [4, 100], |folder, side| {
        std::fs::write(folder.join("a.glsl"), HOOKS)?;
        Ok(cubes(side, "material = 'a'") + "[materials.a]\nshader = 'a.glsl'\nmax_offset = 0.1")
    }),
    scene("fog", [2, 12], |_, side| {
        let volume = |at| format!("[[volumes]]\nposition = {}", place(at, side, 1.0));
        Ok(cubes(side, "") + "[height_fog]\n" + &numbered(side * side, volume))
    }),
    scene("terrain", [129, 2049], |folder, side| {
        Ok(terrain(folder, side)? + "[[scatter]]\nmodel = 'cube'\ndensity = 0.02\n[[grass]]")
    }),
    scene("wind", [5000, 200_000], |folder, leaves| {
        model(
            folder,
            "a.obj",
            Soup::leaves(leaves).obj().into(),
            "preserve_area = true\nwind = true",
        )
    }),
    scene("snow", [2, 15], |_, side| {
        let keys =
            "keys = [{ time = 0, position = [0, 0, 0] }, { time = 9, position = [9, 0, 9] }]";
        Ok(cubes(side, &format!("deforms_snow = true\n{keys}")) + "[snow]")
    }),
    scene("building", [16, 256], zone),
];

const CUBE: &str = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nv 0 0 1\nv 1 0 1\nv 1 1 1\nv 0 1 1
vt 0 0\nvt 1 0\nvt 1 1\nvt 0 1
f 4/1 3/2 2/3 1/4\nf 5/1 6/2 7/3 8/4\nf 1/1 2/2 6/3 5/4
f 3/1 4/2 8/3 7/4\nf 2/1 3/2 7/3 6/4\nf 4/1 1/2 5/3 8/4
";

const HOOKS: &str = "
vec3 world_position_offset(Vertex v) { return vec3(0.1 * sin(v.time + v.position.y), 0, 0); }
float opacity_mask(Fragment f) { return fract(4.0 * f.uv[0].x) + 0.25; }";

impl Feature {
    /// Returns the file to open, or `None` without the corpus. Any scene may use the model `cube`.
    pub fn write(&self, folder: &Path, is_large: bool) -> Result<Option<PathBuf>> {
        match self.input {
            Input::Corpus(files) => {
                let corpus = std::env::var_os("SASTRUGI_CORPUS");
                Ok(corpus.map(|corpus| Path::new(&corpus).join(files[usize::from(is_large)])))
            }
            Input::Scene(sizes, text) => {
                let text = text(folder, sizes[usize::from(is_large)])?;
                let path = folder.join("scene.toml");
                std::fs::write(folder.join("cube.obj"), CUBE)?;
                std::fs::write(&path, text + "\n[models.cube]\npath = 'cube.obj'")?;
                Ok(Some(path))
            }
        }
    }
}

/// A place in a square grid whose cells are 2 m wide.
fn place(at: usize, side: usize, height: f32) -> String {
    format!("[{}, {height}, {}]", 2 * (at % side), 2 * (at / side))
}

fn cubes(side: usize, keys: &str) -> String {
    let grid = format!("grid = {{ count = [{side}, 1, {side}], spacing = [2, 0, 2] }}");
    format!("[[instances]]\nmodel = 'cube'\n{grid}\n{keys}\n")
}

fn model(folder: &Path, name: &str, bytes: Vec<u8>, options: &str) -> Result<String> {
    std::fs::write(folder.join(name), bytes)?;
    Ok(format!("[[instances]]\nmodel = 'a'\n[models.a]\npath = '{name}'\n{options}"))
}

/// A model's own colour map, which is compressed, and a scene's normal map, which is not.
fn textures(folder: &Path, side: usize) -> Result<String> {
    let texel = |x: u32, y: u32| [(x ^ y) as u8, (x * y / 64) as u8, (192 + x % 61) as u8].into();
    image::RgbImage::from_fn(side as u32, side as u32, texel).save(folder.join("a.png"))?;
    std::fs::write(folder.join("a.mtl"), "newmtl own\nmap_Kd a.png")?;
    let options = "materials.own = 'a'\n[materials.a]\nnormal_texture = 'a.png'";
    model(folder, "a.obj", format!("mtllib a.mtl\nusemtl own\n{CUBE}").into(), options)
}

/// A closed hall of cubes, with a lamp above each.
fn room_with_lamps(side: usize) -> String {
    let width = 2 * side + 4;
    let lamp =
        |at| format!("[[lights]]\nposition = {}\nrange = 5\nintensity = 2", place(at, side, 2.5));
    format!(
        "camera = {{ position = [-1.5, 2, -1.5], target = [{side}, 0, {side}] }}
        sun.intensity = 0
        materials.wall.two_sided = true
        [[instances]]
        model = 'cube'
        material = 'wall'
        position = [-2, 0, -2]
        scale = [{width}, 3, {width}]\n"
    ) + &cubes(side, "")
        + &numbered(side * side, lamp)
}

fn terrain(folder: &Path, side: usize) -> Result<String> {
    let height = |at| {
        let (x, z) = ((at % side) as f32, (at / side) as f32);
        (500.0 + 300.0 * (0.05 * x).sin() * (0.04 * z).cos() + 9.0 * (x * z).sin()) as u16
    };
    let bytes = (0..side * side).flat_map(|at| height(at).to_le_bytes());
    std::fs::write(folder.join("a.r16"), Vec::from_iter(bytes))?;
    Ok(format!(
        "camera = {{ position = [8, 12, 8], target = [{side}, 0, {side}] }}
        terrain = {{ heightmap = 'a.r16', height_scale = 0.01 }}\n"
    ))
}

fn zone(folder: &Path, side: usize) -> Result<String> {
    let last = side - 1;
    let zone = format!(
        "size = [{side}, 8, {side}]
        categories.house.grammar = 'house.toml'
        fills = [{{ generate = 1, min = [0, 0, 0], max = [{last}, 7, {last}] }}]"
    );
    std::fs::write(folder.join("zone.toml"), zone)?;
    std::fs::write(folder.join("house.toml"), "start = 'block'\npieces.block.model = 'cube.obj'")?;
    Ok("[[zones]]\npath = 'zone.toml'".into())
}
