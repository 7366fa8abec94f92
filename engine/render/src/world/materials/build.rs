//! Compiles a material's programs while its last good ones keep running.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use sastrugi_graph::LazyProgram;

use super::dependence::Dependence;
use super::hooks::{Analysis, Recipe};
use super::optional::OptionalFields;
use super::params::Member;
use crate::Result;
use crate::core::programs::{Code, ProgramSet, Programs, Shader, Variant};
use crate::core::workers::Task;
use crate::world::counts::Users;

/// A material's programs, and what they expect of its record.
pub struct Build {
    pub raster: Arc<ProgramSet>,
    pub shade: Arc<ProgramSet>,
    /// `MATERIAL_` flags.
    pub flags: u32,
    pub members: Vec<Member>,
    pub words: u32,
    pub optional: OptionalFields,
    pub dependences: [Dependence; 3],
}

/// The programs that a frame runs for each material.
pub struct Needs {
    pub shade: Vec<(Shader, Variant)>,
    pub raster: Vec<(Shader, Variant)>,
    /// Whether the frame waits for them.
    pub wait: bool,
}

impl Needs {
    /// Those of a material with these users.
    pub fn of(&self, users: &Users) -> Self {
        let narrow = |needs: &[(Shader, Variant)]| {
            Vec::from_iter(needs.iter().map(|&(shader, it)| (shader, users.narrow(it))))
        };
        Self { shade: narrow(&self.shade), raster: narrow(&self.raster), wait: self.wait }
    }
}

/// Gives equal code the same programs.
#[derive(Default)]
pub struct Interner(HashMap<Code, Weak<ProgramSet>>);

impl Interner {
    pub fn build(&mut self, analysis: Analysis) -> Arc<Build> {
        let Analysis { raster, shade, flags, members, words, optional, dependences } = analysis;
        Arc::new(Build {
            raster: self.intern(raster),
            shade: self.intern(shade),
            flags,
            members,
            words,
            optional,
            dependences,
        })
    }

    fn intern(&mut self, code: Code) -> Arc<ProgramSet> {
        self.0.get(&code).and_then(Weak::upgrade).unwrap_or_else(|| {
            self.0.retain(|_, set| set.strong_count() > 0);
            let set = Arc::new(ProgramSet::new(code.clone()));
            self.0.insert(code, Arc::downgrade(&set));
            set
        })
    }
}

/// A build on its way.
pub enum Candidate {
    Waiting(Recipe),
    Analysing(Task<Result<Analysis>>),
    Compiling(Arc<Build>),
}

impl Candidate {
    /// Waits until its programs are known, so that [`Self::advance`] starts them.
    pub fn finish_analysis(&self, programs: &Programs) {
        if let Self::Analysing(task) = self {
            programs.workers.help_with(task);
        }
    }

    /// Goes as far as it can. Returns the result once there is one.
    pub fn advance(
        &mut self,
        programs: &Programs,
        interner: &mut Interner,
        needs: &Needs,
        wait: bool,
    ) -> Option<Result<Arc<Build>>> {
        loop {
            *self = match self {
                Self::Waiting(recipe) if !recipe.has_source() => {
                    Self::Compiling(interner.build(recipe.analyse_without_source()))
                }
                Self::Waiting(recipe) => {
                    let (recipe, compiler) = (std::mem::take(recipe), programs.compiler.clone());
                    Self::Analysing(programs.workers.start(move || recipe.analyse(&compiler)))
                }
                Self::Analysing(task) => match task.poll(wait)? {
                    Ok(analysis) => Self::Compiling(interner.build(analysis.clone())),
                    Err(error) => return Some(Err(error.clone())),
                },
                Self::Compiling(build) => {
                    return Some(compile(programs, build, needs, wait)?.map(|()| build.clone()));
                }
            };
        }
    }
}

/// Starts the programs that a build lacks, and returns the result once there is one. Shading comes
/// first: it holds the whole file, so its errors have the right lines.
fn compile(programs: &Programs, build: &Build, needs: &Needs, wait: bool) -> Option<Result<()>> {
    let raster = needs.raster.iter().map(|need| (&build.raster, need));
    let wanted = needs.shade.iter().map(|need| (&build.shade, need)).chain(raster);
    let compilations: Vec<_> = wanted
        .map(|(set, &(shader, variant))| programs.compilation(set, shader, variant))
        .collect();
    compilations.iter().for_each(|compilation| compilation.start());
    for compilation in compilations {
        let task = &compilation.task;
        if let Err(error) = if wait { programs.workers.help_with(task) } else { task.poll(false)? }
        {
            return Some(Err(error.clone()));
        }
    }
    Some(Ok(()))
}

/// Returns whether all these builds have their programs. One that fails is left to the frame that
/// runs it.
pub fn compile_all<'a>(
    programs: &Programs,
    builds: impl Iterator<Item = &'a Arc<Build>> + Clone,
    needs: &Needs,
) -> bool {
    let lacking =
        |wait| builds.clone().filter(|it| compile(programs, it, needs, wait).is_none()).count();
    // All are started before any is waited for.
    lacking(false) == 0 || needs.wait && lacking(true) == 0
}
