//! The archive for Windows, under Wine. `tools/dev test-windows` makes the archive, a fresh Wine
//! prefix and a display.

use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use sastrugi_tests::corpus;
use tempfile::TempDir;
use x11rb::connection::Connection;
use x11rb::protocol::xproto::{ConnectionExt, ImageFormat};

use crate::{package, run};

/// Neither in ASCII nor in any one code page.
const FOLDER: &str = "Modèles 模型";
const SQUARE: &str = "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nvt 0 0\n";

fn drive_c() -> PathBuf {
    Path::new(&std::env::var_os("WINEPREFIX").unwrap()).join("drive_c")
}

/// A new folder on drive C, and its name there.
fn folder_on_c() -> (TempDir, String) {
    let folder = tempfile::Builder::new().prefix(FOLDER).tempdir_in(drive_c()).unwrap();
    let name = format!("C:\\{}", folder.path().file_name().unwrap().display());
    (folder, name)
}

fn wine(program: impl AsRef<Path>, folder: &Path) -> Command {
    let mut command = Command::new("wine");
    command.arg(program.as_ref()).current_dir(folder).env("LC_ALL", "C.UTF-8");
    command.env_remove("SASTRUGI_CACHE");
    command
}

fn sastrugi(folder: &Path) -> Command {
    wine(package("bin/sastrugi.exe"), folder)
}

/// Builds a CMake project with MinGW against the package.
fn build(source: &Path, folder: &Path) {
    let options = "-G Ninja -DCMAKE_SYSTEM_NAME=Windows -DCMAKE_EXE_LINKER_FLAGS=-static \
        -DCMAKE_C_COMPILER=x86_64-w64-mingw32-gcc-posix \
        -DCMAKE_CXX_COMPILER=x86_64-w64-mingw32-g++-posix";
    let mut cmake = Command::new("cmake");
    cmake.args(options.split_whitespace()).arg("-S").arg(source).arg("-B").arg(folder);
    run(cmake.env("sastrugi_ROOT", package("")));
    run(Command::new("cmake").arg("--build").arg(folder));
}

/// A square that glows in `color`, through a texture that its library names with a backslash.
fn write_model(folder: &Path, color: [u8; 3]) {
    std::fs::create_dir_all(folder.join("maps")).unwrap();
    image::RgbImage::from_pixel(8, 8, color.into()).save(folder.join("maps/雪.png")).unwrap();
    let library = "newmtl glow\nKd 0 0 0\nKe 1 1 1\nmap_Ke maps\\雪.png\n";
    std::fs::write(folder.join("café.mtl"), library).unwrap();
    let model = format!("mtllib café.mtl\n{SQUARE}usemtl glow\nf 1/1 2/1 3/1 4/1\n");
    std::fs::write(folder.join("café.obj"), model).unwrap();
}

#[test]
#[ignore = "run by tools/dev test-windows"]
fn the_command_draws_what_it_does_on_linux_and_keeps_its_cache_for_the_user() {
    let (folder, on_c) = folder_on_c();
    let folder = folder.path();
    write_model(folder, [255, 0, 0]);
    let mut models = vec!["café.obj"];
    if let Some(house) = corpus::path("gltf/models/house.glb") {
        std::fs::copy(house, folder.join("house.glb")).unwrap();
        models.push("house.glb");
    }
    for model in models {
        let options = ["--size", "320x180", "--set", "aa=off", "-o"];
        let (input, output) = (format!("{on_c}\\{model}"), format!("{on_c}/图.png"));
        run(sastrugi(&drive_c()).args(["render", &input]).args(options).arg(output));
        let mut linux = Command::new(std::env::var_os("SASTRUGI_LINUX_COMMAND").unwrap());
        run(linux.args(["render", model]).args(options).arg("linux.png").current_dir(folder));
        let [ours, theirs] =
            ["图.png", "linux.png"].map(|name| image::open(folder.join(name)).unwrap().into_rgb8());
        // The two C libraries round their sines differently.
        let differing = ours.iter().zip(theirs.iter()).filter(|(a, b)| a.abs_diff(**b) > 1).count();
        assert!(differing * 1000 < ours.len(), "{model}: {differing} values differ");
        assert!(model != "café.obj" || ours[(160, 90)][0] > 2 * ours[(160, 90)][1].min(100));
    }
    let users = drive_c().join("users").read_dir().unwrap();
    let mut caches = users.map(|user| user.unwrap().path().join("AppData/Local/sastrugi/shaders"));
    assert!(caches.any(|cache| cache.read_dir().is_ok_and(|files| files.count() > 10)));
}

/// Ends with the test, however that ends.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Waits until much of the screen glows in one channel.
fn see_channel(channel: usize, viewer: &mut Running) {
    let (x, _) = x11rb::connect(None).unwrap();
    let (screen, began) = (&x.setup().roots[0], Instant::now());
    loop {
        let (width, height) = (screen.width_in_pixels, screen.height_in_pixels);
        let image = x.get_image(ImageFormat::Z_PIXMAP, screen.root, 0, 0, width, height, !0);
        let bgrx = image.unwrap().reply().unwrap().data;
        let glows = |pixel: &&[u8]| (0..3).all(|it| (pixel[2 - it] > 150) == (it == channel));
        if bgrx.chunks(4).filter(glows).count() > 20_000 {
            return;
        }
        assert!(viewer.0.try_wait().unwrap().is_none(), "the viewer has ended");
        assert!(began.elapsed() < Duration::from_secs(400), "channel {channel} never shows");
        std::thread::sleep(Duration::from_millis(500));
    }
}

#[test]
#[ignore = "run by tools/dev test-windows"]
fn the_viewer_shows_a_cooked_model_and_follows_when_it_is_replaced_while_open() {
    let (folder, on_c) = folder_on_c();
    let folder = folder.path();
    let cook = |color| {
        write_model(folder, color);
        run(sastrugi(folder).args(["cook", ".\\café.obj", "-o", "café.sgeo"]));
    };
    cook([0, 255, 0]);
    let view = ["view", &format!("{on_c}\\café.sgeo"), "--set", "aa=off"];
    let mut viewer = Running(sastrugi(folder).args(view).spawn().unwrap());
    see_channel(1, &mut viewer);
    cook([255, 0, 0]);
    see_channel(0, &mut viewer);
}

#[test]
#[ignore = "run by tools/dev test-windows"]
fn the_c_test_passes_against_the_import_library() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/package");
    let project = format!(
        "cmake_minimum_required(VERSION 3.21)
        project(c_test C)
        find_package(sastrugi REQUIRED)
        add_executable(c-test \"{0}/c_api.c\" \"{0}/landscape.c\" \"{0}/game.c\"
            \"{0}/levels.c\" \"{0}/changing.c\"
            \"{0}/overlay.c\" \"{0}/variety.c\" \"{0}/animation.c\" \"{0}/bad_calls.c\")
        target_include_directories(c-test PRIVATE .)
        target_link_libraries(c-test PRIVATE sastrugi::sastrugi)",
        sources.display()
    );
    std::fs::write(folder.join("CMakeLists.txt"), project).unwrap();
    std::fs::write(folder.join("every_call.inc"), crate::c_api::every_call()).unwrap();
    sastrugi_tests::Limb::new(2).write(folder);
    build(folder, folder);
    run(wine("c-test.exe", folder).env("WINEPATH", package("bin")));
}

#[test]
#[ignore = "run by tools/dev test-windows"]
fn the_sample_draws_into_its_own_win32_window() {
    let (folder, source) = (tempfile::tempdir().unwrap(), package("share/sastrugi/cpp-host"));
    build(&source, folder.path());
    let mut sample = wine("native-window.exe", folder.path());
    let counts = run(sample.arg(source.join("scene.toml")).arg("2"));
    assert!(counts.lines().last().is_some_and(|last| !last.starts_with("0 ")), "{counts}");
}
