//! A program's stages, linked into one interface.

use std::collections::BTreeMap;

use ash::vk;
use heck::ToSnakeCase;
use serde::{Deserialize, Serialize};

use super::reflect::StructLayout;
use super::{Module, ProgramDesc, Stage, spirv};
use crate::{ProgramKind, RasterState};

/// How a shader declares a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum BindingKind {
    /// A `buffer` block.
    StorageBuffer,
    /// A `uniform` block.
    UniformBuffer,
    /// An `image2D` or the like.
    StorageImage,
    /// A `sampler2D` or the like.
    SampledImage,
}

/// The most that a program's code does to a resource, whatever its qualifiers allow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Effect {
    /// It only reads.
    Load,
    /// It changes it through atomics only.
    Atomic,
    /// It has plain stores.
    Store,
}

/// A resource that a program uses.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Binding {
    /// The name by which passes bind it. Blocks that alias one buffer share it.
    pub name: String,
    /// How it is declared.
    pub kind: BindingKind,
    /// The length of its descriptor array, or 1.
    pub count: u32,
    /// Whether an image is 3D.
    pub is_3d: bool,
    /// What the code does to it.
    pub effect: Effect,
    /// The stages that use it.
    pub stages: vk::ShaderStageFlags,
}

/// Everything that a program's code uses, once optimized.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Interface {
    /// Set 0, in the order of binding numbers.
    pub bindings: Vec<Binding>,
    /// The stages that sample the texture table.
    pub table_stages: vk::ShaderStageFlags,
}

/// SPIR-V and its reflection.
#[derive(Clone, Debug)]
pub struct Compiled {
    name: String,
    kind: ProgramKind,
    modules: Vec<Module>,
    interface: Interface,
    raster: RasterState,
}

impl Compiled {
    /// Numbers the resources in the order of their names, so that equal sets give equal layouts.
    pub(super) fn link(desc: &ProgramDesc, mut modules: Vec<Module>) -> Result<Self, String> {
        modules.sort_by_key(|module| module.stage);
        let kind = match modules.iter().map(|module| module.stage).collect::<Vec<_>>()[..] {
            [Stage::Compute] => ProgramKind::Compute,
            [Stage::Vertex] | [Stage::Vertex, Stage::Fragment] => ProgramKind::Vertex,
            [Stage::Mesh] | [Stage::Mesh, Stage::Fragment] => ProgramKind::Mesh,
            _ => return Err(format!("the stages {:?} do not make a program", desc.stages)),
        };
        let mut by_name = BTreeMap::<String, Binding>::new();
        let mut table_stages = vk::ShaderStageFlags::empty();
        for module in &modules {
            if module.reflection.uses_table {
                table_stages |= module.stage.flags();
            }
            for variable in &module.reflection.variables {
                let binding = by_name.entry(variable.name.clone()).or_insert_with(|| Binding {
                    name: resource_name(&variable.name, variable.kind),
                    kind: variable.kind,
                    count: variable.count,
                    is_3d: variable.is_3d,
                    effect: Effect::Load,
                    stages: vk::ShaderStageFlags::empty(),
                });
                if (binding.kind, binding.count, binding.is_3d)
                    != (variable.kind, variable.count, variable.is_3d)
                {
                    return Err(format!("the stages declare {} in different ways", variable.name));
                }
                binding.effect = binding.effect.max(variable.effect);
                binding.stages |= module.stage.flags();
            }
        }
        for Module { words, reflection, .. } in &mut modules {
            spirv::renumber_bindings(words, |id| {
                let variable = reflection.variables.iter().find(|variable| variable.id == id)?;
                by_name.keys().position(|name| *name == variable.name).map(|number| number as u32)
            });
        }
        let interface = Interface { bindings: by_name.into_values().collect(), table_stages };
        Ok(Self { name: desc.name.clone(), kind, modules, interface, raster: desc.raster.clone() })
    }

    /// The program's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// How the program is started.
    pub fn kind(&self) -> ProgramKind {
        self.kind
    }

    /// Each stage's SPIR-V.
    pub fn stages(&self) -> impl Iterator<Item = (vk::ShaderStageFlags, &[u32])> {
        self.modules.iter().map(|module| (module.stage.flags(), module.words.as_slice()))
    }

    /// The path of the first of its shaders that is of one of these stages, or else its name.
    pub fn path_of(&self, stages: vk::ShaderStageFlags) -> &str {
        let module = self.modules.iter().find(|module| stages.contains(module.stage.flags()));
        module.map_or(&self.name, |module| &module.path)
    }

    /// Whether its code has subgroup operations.
    pub fn uses_subgroups(&self) -> bool {
        self.modules.iter().any(|module| spirv::uses_subgroups(&module.words))
    }

    /// The resources that it uses.
    pub fn interface(&self) -> &Interface {
        &self.interface
    }

    /// Its fixed-function state.
    pub fn raster(&self) -> &RasterState {
        &self.raster
    }

    /// The bytes of its push constants, up to the end of the last member.
    pub fn constant_bytes(&self) -> u32 {
        self.modules.iter().map(|module| module.reflection.constant_bytes).max().unwrap_or(0)
    }

    /// The size of a compute or mesh workgroup.
    pub fn workgroup_size(&self) -> [u32; 3] {
        self.modules[0].reflection.workgroup_size
    }

    /// The names and offsets of the members of a struct or block, if the program uses it in a buffer or its constants.
    pub fn struct_offsets(&self, name: &str) -> Option<Vec<(String, u32)>> {
        self.structs(name).next().map(|layout| layout.members.clone())
    }

    /// The bytes between elements, if the program uses an array of the struct in a buffer.
    pub fn struct_stride(&self, name: &str) -> Option<u32> {
        self.structs(name).find_map(|layout| layout.stride)
    }

    fn structs(&self, name: &str) -> impl Iterator<Item = &StructLayout> {
        self.modules
            .iter()
            .flat_map(|module| &module.reflection.structs)
            .filter(move |layout| layout.name == name)
    }
}

/// A block's name in snake case or an image's own name, without any suffix from `__` on.
pub(super) fn resource_name(declared: &str, kind: BindingKind) -> String {
    let stem = declared.split_once("__").map_or(declared, |(stem, _)| stem);
    match kind {
        BindingKind::StorageBuffer | BindingKind::UniformBuffer => stem.to_snake_case(),
        BindingKind::StorageImage | BindingKind::SampledImage => stem.to_owned(),
    }
}
