//! The inputs, each as a function of its size.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::meshes::{Soup, numbered};

/// Names and contents. The first is the one that is loaded.
type Files = Vec<(String, Vec<u8>)>;

pub struct Case {
    pub name: &'static str,
    /// The usual one, in triangles, entries or copies.
    pub size: usize,
    files: fn(usize) -> Files,
}

impl Case {
    /// Returns the file to load. Any case may use `triangle.obj`, and `image.png` of 256x256.
    pub fn write(&self, folder: &Path, size: usize) -> Result<PathBuf> {
        std::fs::write(folder.join("triangle.obj"), TRIANGLE)?;
        let texel = |x: u32, y: u32| [(x ^ y) as u8].into();
        image::GrayImage::from_fn(256, 256, texel).save(folder.join("image.png"))?;
        let files = (self.files)(size);
        files.iter().try_for_each(|(name, bytes)| std::fs::write(folder.join(name), bytes))?;
        Ok(folder.join(&files[0].0))
    }
}

const TRIANGLE: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";

fn file(name: &str, bytes: impl Into<Vec<u8>>) -> Files {
    vec![(name.into(), bytes.into())]
}

/// With the model `a`.
fn scene(text: String) -> Files {
    file("scene.toml", "[models.a]\npath = 'triangle.obj'\n".to_owned() + &text)
}

fn entries(count: usize, entry: impl Fn(usize) -> String) -> Files {
    scene(numbered(count, entry))
}

fn cook(obj: String, options: &str) -> Files {
    [file("scene.toml", format!("[models.a]\npath = 'a.obj'\n{options}")), file("a.obj", obj)]
        .concat()
}

fn with_materials(count: usize) -> Files {
    let faces = numbered(count, |at| format!("usemtl m{at}\nf 1 2 3"));
    let library = numbered(count, |at| format!("newmtl m{at}\nmap_Kd image.png"));
    [file("a.obj", format!("mtllib a.mtl\n{TRIANGLE}{faces}")), file("a.mtl", library)].concat()
}

/// Models that share one image.
fn kit(count: usize) -> Files {
    let piece = |at| {
        file(&format!("{at}.obj"), format!("mtllib a.mtl\nusemtl a\n{TRIANGLE}v {at} 0 1\nf 1 2 4"))
    };
    let mut files = entries(count, |at| format!("[models.m{at}]\npath = '{at}.obj'"));
    files.extend((0..count).flat_map(piece).chain(file("a.mtl", "newmtl a\nmap_Kd image.png")));
    files
}

fn heights(samples: usize) -> Files {
    let side = samples.isqrt();
    let height =
        |at| 500.0 + 40.0 * (0.3 * (at % side) as f32).sin() * (0.2 * (at / side) as f32).cos();
    let bytes = (0..side * side).flat_map(|at| (height(at) as u16).to_le_bytes());
    file("heights.r16", Vec::from_iter(bytes))
}

fn terrain(samples: usize, options: &str) -> Files {
    let table = format!("[terrain]\nheightmap = 'heights.r16'\nheight_scale = 0.02\n{options}");
    [scene(table), heights(samples)].concat()
}

/// About `count` places on a small terrain.
fn scatter(count: usize, rule: &str) -> Files {
    let density = count as f64 / (63.0 * 63.0);
    terrain(
        64 * 64,
        &format!("types = 'image.png'\n[[scatter]]\nmodel = 'a'\ndensity = {density}\n{rule}"),
    )
}

/// Scatters with a clearance, each `step` metres from the last.
fn clearings(count: usize, step: usize) -> Files {
    entries(count, |at| {
        let [x, z] = [at % count.isqrt(), at / count.isqrt()].map(|place| place * step);
        let area = format!("{{ min = [{x}, {z}], max = [{}, {}] }}", x + 20, z + 20);
        format!(
            "[[scatter]]\nmodel = 'a'\ndensity = 0.2\nclearance = 1\nseed = {at}\narea = {area}"
        )
    })
}

fn zone(pieces: usize, cells: usize) -> Files {
    let side = cells.isqrt();
    let fill = format!("{{ category = 'a', min = [0, 0, 0], max = [{0}, 0, {0}] }}", side - 1);
    let zone =
        format!("size = [{side}, 1, {side}]\nfills = [{fill}]\ncategories.a.grammar = 'g.toml'");
    let pieces = numbered(pieces, |at| format!("pieces.p{at}.model = 'triangle.obj'"));
    let grammar = file("g.toml", format!("start = 'p0'\n{pieces}"));
    [scene("[[zones]]\npath = 'zone.toml'".into()), file("zone.toml", zone), grammar].concat()
}

fn lamp_profile(values: usize) -> Files {
    let side = values.isqrt();
    let angles =
        |last: f64| numbered(side, |at| (last * at as f64 / (side - 1) as f64).to_string());
    let head = format!("IESNA:LM-63-2002\nTILT=NONE\n1 -1 1 {side} {side} 1 2 0 0 0\n1 1 50\n");
    let text = head + &angles(180.0) + &angles(360.0) + &"100\n".repeat(side * side);
    [scene("[[lights]]\nies = 'a.ies'".into()), file("a.ies", text)].concat()
}

const fn case(name: &'static str, size: usize, files: fn(usize) -> Files) -> Case {
    Case { name, size, files }
}

pub const CASES: &[Case] = &[
    case("import/obj-hills", 100_000, |n| file("a.obj", Soup::hills(n).obj())),
    case("import/obj-repeated", 20_000, |n| file("a.obj", Soup::repeated(n).obj())),
    case("import/obj-fan", 20_000, |n| file("a.obj", Soup::fan(n).obj())),
    case("import/obj-book", 20_000, |n| file("a.obj", Soup::book(n).obj())),
    case("import/obj-materials", 3000, with_materials),
    case("import/ply-text", 100_000, |n| file("a.ply", Soup::hills(n).text_ply())),
    case("import/ply-binary", 100_000, |n| file("a.ply", Soup::hills(n).binary_ply())),
    case("import/stl-text", 50_000, |n| file("a.stl", Soup::hills(n).text_stl())),
    case("import/stl-binary", 100_000, |n| file("a.stl", Soup::hills(n).binary_stl())),
    case("import/gltf-hills", 300_000, |n| file("a.glb", Soup::hills(n).glb(1, 1))),
    case("import/gltf-nodes", 10_000, |n| file("a.glb", Soup::hills(2).glb(n, 1))),
    case("import/gltf-meshes", 3000, |n| file("a.glb", Soup::hills(2).glb(n, n))),
    case("import/fbx", 100_000, |n| file("a.fbx", Soup::hills(n).text_fbx())),
    case("import/ies", 50_000, lamp_profile),
    case("cook/plain", 30_000, |n| cook(Soup::hills(n).obj(), "")),
    case("cook/preserve-area", 20_000, |n| cook(Soup::leaves(n).obj(), "preserve_area = true")),
    case("cook/max-edge", 5000, |n| cook(Soup::hills(n).obj(), "max_edge = 0.7")),
    case("cook/grid-step", 30_000, |n| cook(Soup::hills(n).obj(), "grid_step = 0.0078125")),
    case("cook/lock-borders", 30_000, |n| cook(Soup::hills(n).obj(), "lock_borders = true")),
    case("cook/locked-leaves", 20_000, |n| cook(Soup::leaves(n).obj(), "lock_borders = true")),
    case("cook/z-up", 30_000, |n| cook(Soup::hills(n).obj(), "z_up = true")),
    case("cook/exact-uv-sets", 20_000, |n| {
        cook(Soup::hills(n).obj_with_seams(), "exact_uv_sets = [0]")
    }),
    case("cook/wind", 10_000, |n| cook(Soup::leaves(n).obj(), "wind = true")),
    case("cook/repeated-exactly", 20_000, |n| cook(Soup::repeated(n).obj(), "")),
    case("cook/repeated-with-seams", 5000, |n| cook(Soup::repeated(n).obj_with_seams(), "")),
    case("cook/collinear", 20_000, |n| cook(Soup::collinear(n).obj(), "")),
    case("cook/fan", 5000, |n| cook(Soup::fan(n).obj(), "")),
    case("cook/book", 5000, |n| cook(Soup::book(n).obj(), "")),
    case("cook/specks", 20_000, |n| cook(Soup::specks(n).obj(), "")),
    case("scatter/plain", 100_000, |n| scatter(n, "")),
    case("scatter/density-map", 100_000, |n| scatter(n, "density_map = 'image.png'")),
    case("scatter/layers", 100_000, |n| scatter(n, "layers = [0, 1, 2, 3, 4, 5, 6, 7]")),
    case("scatter/slope", 100_000, |n| scatter(n, "slope = [0, 8]\nslope_fade = 3\nalign = 1")),
    case("scatter/height", 100_000, |n| scatter(n, "height = [0, 10]\nheight_fade = 0.5")),
    case("scatter/cull-distance", 100_000, |n| scatter(n, "cull_distance = 30")),
    case("scatter/clearance-apart", 1000, |n| clearings(n, 20)),
    case("scatter/clearance-overlapping", 300, |n| clearings(n, 0)),
    case("scene/instances", 10_000, |n| {
        entries(n, |at| format!("[[instances]]\nmodel = 'a'\nposition = [{at}, 0, 0]"))
    }),
    case("scene/grid", 200_000, |n| {
        scene(format!("[[instances]]\nmodel = 'a'\ngrid.count = [{n}, 1, 1]"))
    }),
    case("scene/keys", 10_000, |n| {
        let keys = numbered(n, |at| format!("[[instances.keys]]\ntime = {at}\nscale = 2"));
        scene(format!("[[instances]]\nmodel = 'a'\n{keys}"))
    }),
    case("scene/models", 1000, |n| {
        entries(n, |at| {
            format!("[models.m{at}]\npath = 'triangle.obj'\n[[instances]]\nmodel = 'm{at}'")
        })
    }),
    case("scene/kit", 200, kit),
    case("scene/materials", 5000, |n| {
        entries(n, |at| format!("[materials.m{at}]\nbase_color_texture = 'image.png'"))
    }),
    case("scene/params", 5000, |n| {
        scene(format!("[params]\n{}", numbered(n, |at| format!("p{at} = 1"))))
    }),
    case("scene/lights", 10_000, |n| {
        entries(n, |at| format!("[[lights]]\nposition = [{at}, 0, 0]"))
    }),
    case("scene/volumes", 400, |n| {
        entries(n, |at| format!("[[volumes]]\nposition = [{at}, 0, 0]"))
    }),
    case("scene/grass", 3, |n| {
        entries(n, |at| format!("[[grass]]\nseed = {at}\narea = {{ min = [0, 0], max = [9, 9] }}"))
    }),
    case("scene/terrain-exact", 100_000, |n| terrain(n, "tile_size = 64")),
    case("scene/terrain-max-error", 100_000, |n| terrain(n, "tile_size = 64\nmax_error = 0.1")),
    case("scene/zone-cells", 20_000, |n| zone(1, n)),
    case("scene/zone-pieces", 2000, |n| zone(n, 1)),
];
