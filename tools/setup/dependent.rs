//! A program that has `sastrugi` as a git dependency, for `tools/dev test-install`.

use sastrugi::{Engine, FrameOptions, SceneFile};

fn main() -> sastrugi::Result<()> {
    let mut file = SceneFile::load(std::env::args().nth(1).expect("a model's path"))?;
    let mut options = FrameOptions::new([160, 90]);
    options.pick = Some([80, 45]);
    let frame = Engine::new(&file.settings)?.render(&mut file.scene, &options)?;
    assert_eq!(frame.pick().map(|pick| pick.instance), Some(file.instances[0][0]));
    Ok(())
}
