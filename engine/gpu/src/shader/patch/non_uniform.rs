//! Puts `NonUniform` on every access to an array of storage buffers or sampled images.
//!
//! The optimizer drops it where it splits the load of a struct. A driver may then take one lane's
//! index for all, and read another buffer. Every such array here is indexed by data.

use std::collections::BTreeSet;

use rspirv::dr::{Instruction, Module, Operand};
use rspirv::spirv::{Capability, Decoration, Op, StorageClass, Word};

use super::{Globals, code, decorate, ids, is_access_chain};

pub(super) fn complete(module: &mut Module) {
    let globals = Globals::of(module);
    let (mut targets, mut capabilities) = (BTreeSet::new(), BTreeSet::new());
    for instruction in code(module) {
        let mut inputs = ids(instruction);
        let (Some(result), Some(base)) = (instruction.result_id, inputs.next()) else { continue };
        let is_descriptor = matches!(
            instruction.result_type.and_then(|ty| globals.opcode(ty)),
            Some(Op::TypePointer | Op::TypeSampledImage | Op::TypeImage)
        );
        if is_descriptor && targets.contains(&base) {
            targets.insert(result);
        } else if is_access_chain(instruction)
            && let Some(capability) = capability_to_index(base, &globals)
            && inputs.next().is_some_and(|index| globals.opcode(index).is_none())
        {
            targets.insert(result);
            capabilities.extend([Capability::ShaderNonUniform, capability]);
        }
    }
    decorate(module, Decoration::NonUniform, targets);
    for operands in capabilities.into_iter().map(|it| vec![Operand::Capability(it)]) {
        if module.capabilities.iter().all(|declared| declared.operands != operands) {
            module.capabilities.push(Instruction::new(Op::Capability, None, None, operands));
        }
    }
}

/// `None` unless it is an array of storage buffers or of sampled images.
fn capability_to_index(variable: Word, globals: &Globals) -> Option<Capability> {
    let element = globals.inner(globals.held_by(variable).filter(|&ty| globals.is_array(ty))?)?;
    if globals.0[&variable].operands[0] == Operand::StorageClass(StorageClass::StorageBuffer) {
        return Some(Capability::StorageBufferArrayNonUniformIndexing);
    }
    (globals.opcode(element)? == Op::TypeSampledImage)
        .then_some(Capability::SampledImageArrayNonUniformIndexing)
}
