//! The command, run as a user would.

mod asset_roots;
mod bake;
mod build;
mod displace;
mod faults;
mod film;
mod light;
mod limits;
mod models;
mod outputs;
mod profiling;
mod render;
mod terrain;
mod wind;

use std::path::PathBuf;
use std::process::{Command, Output};

use serde_json::Value;

/// A 2 m square in the XY plane that faces +Z.
const SQUARE: &str = "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nf 1 2 3 4\n";

/// The square fills the top left quarter of a square picture, from 5 m. It glows red.
const SCENE: &str = r#"
[settings]
aa = "off"
bloom.intensity = 0
gi.enabled = false
reflections.enabled = false
gpu.validation = true
[camera]
position = [1, -1, 5]
target = [1, -1, 0]
ortho_height = 4
[sun]
intensity = 0
[sky]
intensity = 0
[materials.glow]
emissive = [0.5, 0, 0]
[models.square]
path = "square.obj"
[[instances]]
model = "square"
material = "glow"
"#;

/// A scratch folder in which the command runs. It holds `square.obj` and `scene.toml`.
struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("square.obj", SQUARE);
        folder.write("scene.toml", SCENE);
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    fn json(&self, name: &str) -> Value {
        serde_json::from_slice(&self.read(name)).unwrap()
    }

    fn names(&self) -> Vec<String> {
        let entries = std::fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    fn command(&self, line: &str) -> Command {
        let program = std::env::var_os("CARGO_BIN_EXE_sastrugi");
        let mut command = Command::new(program.unwrap_or(env!("CARGO_BIN_EXE_sastrugi").into()));
        command.args(line.split_whitespace()).current_dir(self.0.path());
        command
    }

    /// Runs a command that must exit with `status`. Returns its standard output and error.
    fn run(&self, line: &str, status: i32) -> (String, String) {
        let Output { status: got, stdout, stderr } = self.command(line).output().unwrap();
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(got.code(), Some(status), "sastrugi {line}\n{stderr}");
        (stdout, stderr)
    }

    /// Runs a command that must succeed without a word on standard error, from validation or else.
    fn ok(&self, line: &str) -> String {
        let (stdout, stderr) = self.run(line, 0);
        assert_eq!(stderr, "", "sastrugi {line}");
        stdout
    }

    /// Runs a command that must fail, say `cause`, and leave no file behind.
    fn fails(&self, line: &str, status: i32, cause: &str) {
        let before = self.names();
        let (stdout, stderr) = self.run(line, status);
        assert!(stderr.contains(cause) && stdout.is_empty(), "sastrugi {line}\n{stderr}");
        assert_eq!(self.names(), before, "sastrugi {line}");
    }
}
