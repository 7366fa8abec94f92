//! The archive, used from outside the checkout as C and C++ programs would. `tools/dev test-package`
//! makes it, unpacks it where `SASTRUGI_PACKAGE` says, and starts a display.

mod c_api;
mod cpp_game;
mod cpp_host;
mod windows;

use std::path::{Path, PathBuf};
use std::process::Command;

fn package(path: &str) -> PathBuf {
    Path::new(&std::env::var_os("SASTRUGI_PACKAGE").expect("run tools/dev test-package")).join(path)
}

/// A command that runs in `folder`, and whose environment has nothing but a driver and a home. The
/// tests share that home, and so compile each shader once.
fn clean(program: impl AsRef<Path>, folder: &Path) -> Command {
    let mut command = Command::new(program.as_ref());
    command.current_dir(folder).env_clear().env("HOME", package("home"));
    std::fs::create_dir_all(package("home")).unwrap();
    command.envs(std::env::vars_os().filter(|(name, _)| name == "VK_DRIVER_FILES"));
    command
}

/// What a command that must succeed prints.
fn run(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let [out, errors] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success(), "{command:?}: {}\n{out}{errors}", output.status);
    out.into()
}

fn pkg_config() -> Vec<String> {
    let flags = run(Command::new("pkg-config")
        .args(["--cflags", "--libs", "sastrugi"])
        .env("PKG_CONFIG_PATH", package("lib/pkgconfig")));
    flags.split_whitespace().map(Into::into).collect()
}

#[test]
#[ignore = "run by tools/dev test-package"]
fn the_manuals_program_draws_what_the_command_does() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let manual = std::fs::read_to_string(package("share/doc/sastrugi/docs/embedding.md")).unwrap();
    let program = manual.split("```").find_map(|block| block.strip_prefix("cpp\n")).unwrap();
    std::fs::write(folder.join("main.cpp"), program).unwrap();
    let flags = ["-std=c++17", "-Wall", "-Wextra", "-Werror", "-fno-exceptions", "main.cpp"];
    run(Command::new("c++").args(flags).args(pkg_config()).current_dir(folder));

    let scene = package("share/sastrugi/cpp-host/scene.toml");
    run(clean(folder.join("a.out"), folder).arg(&scene));
    let options = ["-o", "command.png", "--size", "64x64"];
    run(clean(package("bin/sastrugi"), folder).arg("render").arg(&scene).args(options));
    let [ours, theirs] = ["picture.png", "command.png"].map(|it| image::open(folder.join(it)));
    assert!(ours.unwrap().into_rgb8() == theirs.unwrap().into_rgb8());
}

#[test]
#[ignore = "run by tools/dev test-package"]
fn the_command_draws_a_model_and_the_showcase_with_nothing_but_the_archive() {
    let folder = tempfile::tempdir().unwrap();
    for binary in ["bin/sastrugi", "lib/libsastrugi.so"] {
        let libraries = run(clean("/usr/bin/ldd", folder.path()).arg(package(binary)));
        let own = package("");
        let is_fine = |path: &Path| {
            [&own, Path::new("/lib"), Path::new("/lib64"), Path::new("/usr")]
                .iter()
                .any(|it| path.starts_with(it))
        };
        let mut found = libraries.lines().filter_map(|line| line.split_once(" => "));
        assert!(found.all(|(_, path)| is_fine(Path::new(path))), "{libraries}");
    }
    for input in [package("share/sastrugi/cpp-host/box.obj"), "sample:showcase".into()] {
        let options = ["-o", "out.png", "--size", "160x90", "--set", "aa=off"];
        run(clean(package("bin/sastrugi"), folder.path()).arg("render").arg(input).args(options));
        let picture = image::open(folder.path().join("out.png")).unwrap().into_luma8();
        let (darkest, brightest) = (picture.iter().min().unwrap(), picture.iter().max().unwrap());
        assert!(brightest - darkest > 50, "{darkest} to {brightest}");
    }
}
