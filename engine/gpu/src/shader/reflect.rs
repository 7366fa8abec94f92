//! Reflection through spirv-reflect, and every workaround that it needs.
//!
//! The library predates Vulkan 1.2's SPIR-V, so it reads a copy that holds only declarations, in
//! their older spelling. Its safe wrapper builds slices from null pointers, so we call the C API.

use std::collections::{HashMap, HashSet};
use std::ffi::{CStr, c_char};

use serde::{Deserialize, Serialize};
use spirv_reflect::ffi;

use super::spirv::{self, decoration, op};
use super::{BindingKind, Effect, MAX_CONSTANT_BYTES};

const UNIFORM_CLASS: u32 = 2;
const FUNCTION_CLASS: u32 = 7;
const STORAGE_BUFFER_CLASS: u32 = 12;

/// What one stage uses. The optimizer has removed what it only declared.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Reflection {
    pub variables: Vec<Variable>,
    pub uses_table: bool,
    pub constant_bytes: u32,
    pub workgroup_size: [u32; 3],
    pub structs: Vec<StructLayout>,
}

/// A resource of set 0.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Variable {
    pub id: u32,
    /// A block's name, or an image's variable name.
    pub name: String,
    pub kind: BindingKind,
    pub count: u32,
    pub is_3d: bool,
    pub effect: Effect,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct StructLayout {
    pub name: String,
    pub members: Vec<(String, u32)>,
    pub stride: Option<u32>,
}

pub(super) fn reflect(words: &[u32]) -> Result<Reflection, String> {
    let module = Reflected::new(&declarations(words))?;
    let effects = spirv::effects(words);
    // The library leaves out the strides of runtime arrays.
    let strides: HashMap<u32, u32> = (spirv::instructions(words))
        .filter_map(|instruction| match instruction {
            (op::DECORATE, &[id, decoration::ARRAY_STRIDE, stride]) => Some((id, stride)),
            _ => None,
        })
        .collect();
    let mut reflection =
        Reflection { workgroup_size: spirv::workgroup_size(words), ..Reflection::default() };

    for binding in module.list(module.0.descriptor_bindings, module.0.descriptor_binding_count) {
        let ty = &module.list(binding.type_description, 1)[0];
        let (kind, name) = match binding.descriptor_type {
            ffi::SpvReflectDescriptorType_SPV_REFLECT_DESCRIPTOR_TYPE_STORAGE_BUFFER => {
                (BindingKind::StorageBuffer, ty.type_name)
            }
            ffi::SpvReflectDescriptorType_SPV_REFLECT_DESCRIPTOR_TYPE_UNIFORM_BUFFER => {
                (BindingKind::UniformBuffer, ty.type_name)
            }
            ffi::SpvReflectDescriptorType_SPV_REFLECT_DESCRIPTOR_TYPE_STORAGE_IMAGE => {
                (BindingKind::StorageImage, binding.name)
            }
            ffi::SpvReflectDescriptorType_SPV_REFLECT_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER => {
                (BindingKind::SampledImage, binding.name)
            }
            _ => {
                return Err(format!(
                    "{} is a kind of resource that passes cannot bind",
                    module.text(binding.name)
                ));
            }
        };
        let name = module.text(name);
        let is_3d = binding.image.dim == ffi::SpvDim__SpvDim3D;
        if binding.set != 0 {
            if (binding.set, binding.binding, kind) != (1, is_3d.into(), BindingKind::SampledImage)
            {
                return Err(format!(
                    "{name} names a set, which only the two arrays of the texture table may"
                ));
            }
            reflection.uses_table = true;
            continue;
        }
        if ty.op == op::TYPE_RUNTIME_ARRAY as ffi::SpvOp {
            return Err(format!("the descriptor array {name} needs a fixed size"));
        }
        module.collect_structs(&binding.block, &strides, &mut reflection.structs);
        let effect = effects.get(&binding.spirv_id).copied().unwrap_or(Effect::Load);
        reflection.variables.push(Variable {
            id: binding.spirv_id,
            name,
            kind,
            count: binding.count,
            is_3d,
            effect,
        });
    }

    for block in module.list(module.0.push_constant_blocks, module.0.push_constant_block_count) {
        module.collect_structs(block, &strides, &mut reflection.structs);
        reflection.constant_bytes = module.unpadded_size(block);
    }
    if reflection.constant_bytes > MAX_CONSTANT_BYTES {
        let bytes = reflection.constant_bytes;
        return Err(format!(
            "its push constants take {bytes} bytes, and {MAX_CONSTANT_BYTES} is the most"
        ));
    }
    Ok(reflection)
}

/// The module without code, entry point or source, and with storage buffers as SPIR-V 1.0 spelled them.
fn declarations(words: &[u32]) -> Vec<u32> {
    let words = spirv::strip_source(words);
    let declared = || spirv::instructions(&words).take_while(|(opcode, _)| *opcode != op::FUNCTION);
    let mut element_of = HashMap::new();
    let mut storage_types = HashSet::new();
    for instruction in declared() {
        match instruction {
            (op::TYPE_ARRAY | op::TYPE_RUNTIME_ARRAY, &[id, element, ..]) => {
                element_of.insert(id, element_of.get(&element).copied().unwrap_or(element));
            }
            (op::TYPE_POINTER, &[_, STORAGE_BUFFER_CLASS, pointee]) => {
                storage_types.insert(element_of.get(&pointee).copied().unwrap_or(pointee));
            }
            _ => {}
        }
    }
    // A constant array that is indexed at run time is a decorated variable inside its function.
    let locals: HashSet<u32> = (spirv::instructions(&words))
        .filter_map(|instruction| match instruction {
            (op::VARIABLE, &[_, id, FUNCTION_CLASS, ..]) => Some(id),
            _ => None,
        })
        .collect();
    let mut copy = words[..spirv::HEADER_WORDS].to_vec();
    for instruction in declared() {
        let mut push = |opcode, operands: &[u32]| spirv::push(&mut copy, (opcode, operands));
        match instruction {
            (op::ENTRY_POINT | op::EXECUTION_MODE, _) => {}
            (op::DECORATE, [id, ..]) if locals.contains(id) => {}
            // No binding has these types, which the library does not know.
            (op::TYPE_RAY_QUERY | op::TYPE_ACCELERATION_STRUCTURE, id) => push(op::TYPE_BOOL, id),
            (op::SPEC_CONSTANT, operands) => push(op::CONSTANT, operands),
            (op::DECORATE, &[id, decoration::BLOCK]) if storage_types.contains(&id) => {
                push(op::DECORATE, &[id, decoration::BUFFER_BLOCK]);
            }
            (op::TYPE_POINTER, &[id, STORAGE_BUFFER_CLASS, to]) => {
                push(op::TYPE_POINTER, &[id, UNIFORM_CLASS, to])
            }
            (op::VARIABLE, &[ty, id, STORAGE_BUFFER_CLASS]) => {
                push(op::VARIABLE, &[ty, id, UNIFORM_CLASS])
            }
            (opcode, operands) => push(opcode, operands),
        }
    }
    copy
}

/// The library's result, which owns everything that its pointers lead to.
struct Reflected(Box<ffi::SpvReflectShaderModule>);

impl Reflected {
    fn new(words: &[u32]) -> Result<Self, String> {
        // SAFETY: the struct is plain C data for which zero is valid, and the library copies the code.
        let (module, result) = unsafe {
            let mut module: Box<ffi::SpvReflectShaderModule> = Box::new(std::mem::zeroed());
            let result = ffi::spvReflectCreateShaderModule(
                size_of_val(words),
                words.as_ptr().cast(),
                &mut *module,
            );
            (module, result)
        };
        // On failure the library has freed the module itself.
        if result == ffi::SpvReflectResult_SPV_REFLECT_RESULT_SUCCESS {
            Ok(Self(module))
        } else {
            Err(format!("spirv-reflect cannot read it (error {result})"))
        }
    }

    /// An array of this module, which is null when empty.
    fn list<T>(&self, first: *mut T, count: u32) -> &[T] {
        if first.is_null() {
            &[]
        } else {
            // SAFETY: callers in this file pass a pointer and count that the module holds, and it outlives the slice.
            unsafe { std::slice::from_raw_parts(first, count as usize) }
        }
    }

    fn text(&self, text: *const c_char) -> String {
        if text.is_null() {
            String::new()
        } else {
            // SAFETY: callers in this file pass names of this module, which are null or terminated.
            unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
        }
    }

    fn collect_structs(
        &self,
        block: &ffi::SpvReflectBlockVariable,
        strides: &HashMap<u32, u32>,
        all: &mut Vec<StructLayout>,
    ) {
        let members = self.list(block.members, block.member_count);
        if let ([ty], [_, ..]) = (self.list(block.type_description, 1), members) {
            all.push(StructLayout {
                name: self.text(ty.type_name),
                members: members
                    .iter()
                    .map(|member| (self.text(member.name), member.offset))
                    .collect(),
                stride: strides.get(&ty.id).copied(),
            });
            members.iter().for_each(|member| self.collect_structs(member, strides, all));
        }
    }

    /// The library rounds the size of every struct up to 16 bytes.
    fn unpadded_size(&self, block: &ffi::SpvReflectBlockVariable) -> u32 {
        let members = self.list(block.members, block.member_count);
        match members.last() {
            Some(last) if block.array.dims_count == 0 => last.offset + self.unpadded_size(last),
            _ => block.size,
        }
    }
}

impl Drop for Reflected {
    fn drop(&mut self) {
        // SAFETY: the module was made by the library, and nothing borrowed from it is left.
        unsafe { ffi::spvReflectDestroyShaderModule(&mut *self.0) };
    }
}
