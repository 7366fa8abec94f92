//! The programs of one version of Sastrugi: this one, or the release.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::piped::Piped;

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    Rust,
    C,
}

pub struct Version {
    pub name: &'static str,
    /// Holds the command and the C library.
    folder: PathBuf,
    rust_driver: PathBuf,
    /// Holds the C driver, once that is built.
    scratch: TempDir,
}

pub fn has_release() -> bool {
    std::env::var_os("SASTRUGI_RELEASE").is_some()
}

impl Version {
    /// Ours, and then the release unless `alone` is set.
    pub fn all(alone: bool) -> Result<Vec<Self>> {
        let new = |name, rust_driver: PathBuf| {
            let folder = rust_driver.parent().context("a program lies in a folder")?.into();
            Ok(Self { name, folder, rust_driver, scratch: tempfile::tempdir()? })
        };
        let release = || {
            let folder = std::env::var_os("SASTRUGI_RELEASE").context(
                "SASTRUGI_RELEASE is not set; `tools/dev bench` builds the release and sets it",
            )?;
            new("release", Path::new(&folder).join("driver"))
        };
        [new("sastrugi", std::env::current_exe()?)]
            .into_iter()
            .chain((!alone).then(release))
            .collect()
    }

    /// A folder for its cooked models and shaders, which lasts from run to run.
    pub fn lasting_caches(&self, purpose: &str) -> Result<Caches> {
        let base = dirs::cache_dir().context("there is no cache folder")?;
        Ok(Caches::Lasting(base.join("sastrugi/bench").join(format!("{purpose}-{}", self.name))))
    }

    pub fn command(&self, caches: &Caches) -> Command {
        caches.command(&self.folder.join("sastrugi"))
    }

    /// The program in `driver/`, ready to start.
    pub fn driver(&self, language: Language, caches: &Caches) -> Result<Command> {
        let mut command = caches.command(&match language {
            Language::Rust => self.rust_driver.clone(),
            Language::C => self.c_driver()?,
        });
        command.arg("--drive");
        Ok(command)
    }

    fn c_driver(&self) -> Result<PathBuf> {
        let scratch = self.scratch.path();
        let program = scratch.join("driver");
        if !program.exists() {
            let header = include_str!("../../tests/tests/package/released/sastrugi.h");
            std::fs::write(scratch.join("sastrugi.h"), header)?;
            std::fs::write(scratch.join("driver.c"), include_str!("driver/driver.c"))?;
            let mut cc = Command::new("cc");
            // The library has no soname, so the program loads it by this very path.
            cc.args(["-O2", "-I.", "-o", "driver", "driver.c"]).current_dir(scratch);
            cc.arg(self.folder.join("libsastrugi_ffi.so")).arg("-lm");
            ensure!(cc.status().context("cannot run cc")?.success(), "{cc:?} failed");
        }
        Ok(program)
    }
}

/// Starts a driver, and returns it once it has a first picture.
pub fn open(mut driver: Command, [width, height]: [u32; 2], input: &str) -> Result<Piped> {
    let mut program = Piped::start(&mut driver)?;
    program.ask(&format!("open {width} {height} {input}"))?;
    Ok(program)
}

pub enum Caches {
    /// Sastrugi's are in this folder, and the driver's in their usual place.
    Lasting(PathBuf),
    /// All start empty, the driver's too.
    Empty(TempDir),
}

impl Caches {
    pub fn empty() -> Result<Self> {
        Ok(Self::Empty(tempfile::tempdir()?))
    }

    pub fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        match self {
            Self::Lasting(folder) => command.env("SASTRUGI_CACHE", folder),
            Self::Empty(it) => {
                command.env("XDG_CACHE_HOME", it.path()).env_remove("SASTRUGI_CACHE")
            }
        };
        command
    }

    pub fn forget_models(&self) -> Result<()> {
        match self {
            Self::Lasting(folder) if folder.join("models").exists() => {
                Ok(std::fs::remove_dir_all(folder.join("models"))?)
            }
            _ => Ok(()),
        }
    }
}
