use sastrugi::{ColorSpace, Loader, Texture};

use crate::Folder;

const RECIPE: &str = "version = 1
size = [16, 8, 4]
seed = 5
[[channels]]
type = 'perlin-worley'
frequency = 2
octaves = 2
[[channels]]
type = 'curl'
frequency = 2
";

#[test]
fn baked_noise_reads_back_whole_and_linear() {
    let folder = Folder::new();
    folder.write("noise.toml", RECIPE);
    folder.ok("bake noise noise.toml -o noise.ktx2");
    folder.fails("bake noise scene.toml -o a.ktx2", 1, "scene.toml:2: unknown key `settings`");
    let read = Texture::load(folder.path("noise.ktx2"), ColorSpace::Srgb).unwrap();
    let baked = Loader::new().noise(folder.path("noise.toml")).unwrap();
    assert_eq!((read.size(), read.data().levels.len()), ([16, 8, 4], 5));
    assert_eq!(read.data().levels, baked.data().levels);
    // What the first release wrote.
    assert!(folder.read("noise.ktx2") == include_bytes!("noise-1.ktx2"));

    let bytes = folder.read("noise.ktx2");
    for length in (0..bytes.len()).step_by(13) {
        assert!(Texture::decode("cut", &bytes[..length], ColorSpace::Linear).is_err());
    }
    for at in 0..200 {
        let mut damaged = bytes.clone();
        damaged[at] = 0xff;
        let size = Texture::decode("damaged", &damaged, ColorSpace::Linear).map(|it| it.size());
        assert!(size.ok().is_none_or(|size| size == [16, 8, 4]));
    }
}
