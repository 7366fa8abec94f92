//! Changes to optimized SPIR-V: what glslang and the optimizer leave out, and bounds checks.
//!
//! The optimizer has inlined every call, so a module is one function.

mod bounds;
mod invariance;
mod non_uniform;

use std::collections::{BTreeSet, HashMap, HashSet};

use rspirv::binary::{Assemble, ParseState};
use rspirv::dr::{Instruction, Module, Operand};
use rspirv::spirv::{Decoration, Op, Word};

pub use bounds::{BOUNDS_FAULTS, bounds_fault_code};

pub(super) fn apply(words: &[u32], checks_bounds: bool) -> Result<Vec<u32>, ParseState> {
    let mut module = rspirv::dr::load_words(words)?;
    invariance::complete(&mut module);
    if checks_bounds {
        bounds::check(&mut module);
    }
    non_uniform::complete(&mut module);
    Ok(module.assemble())
}

/// The types, constants and global variables, by their ids.
struct Globals(HashMap<Word, Instruction>);

impl Globals {
    fn of(module: &Module) -> Self {
        let all = module.types_global_values.iter();
        Self(all.filter_map(|global| Some((global.result_id?, global.clone()))).collect())
    }

    fn opcode(&self, id: Word) -> Option<Op> {
        self.0.get(&id).map(|global| global.class.opcode)
    }

    /// The first id that a global names: a pointer's pointee, or the element of an array or vector.
    fn inner(&self, id: Word) -> Option<Word> {
        ids(self.0.get(&id)?).next()
    }

    /// The type that a global variable holds.
    fn held_by(&self, variable: Word) -> Option<Word> {
        let variable = self.0.get(&variable).filter(|it| it.class.opcode == Op::Variable)?;
        self.inner(variable.result_type?)
    }

    fn is_array(&self, id: Word) -> bool {
        matches!(self.opcode(id), Some(Op::TypeArray | Op::TypeRuntimeArray))
    }
}

fn ids(instruction: &Instruction) -> impl Iterator<Item = Word> {
    instruction.operands.iter().filter_map(Operand::id_ref_any)
}

fn code(module: &Module) -> impl Iterator<Item = &Instruction> {
    let blocks = module.functions.iter().flat_map(|function| &function.blocks);
    blocks.flat_map(|block| block.label.iter().chain(&block.instructions))
}

fn is_access_chain(instruction: &Instruction) -> bool {
    matches!(instruction.class.opcode, Op::AccessChain | Op::InBoundsAccessChain)
}

fn decorated(module: &Module, decoration: Decoration) -> HashSet<Word> {
    let has = |it: &&Instruction| it.operands.get(1) == Some(&Operand::Decoration(decoration));
    module.annotations.iter().filter(has).filter_map(|it| ids(it).next()).collect()
}

/// Adds a decoration to those of `targets` that lack it.
fn decorate(module: &mut Module, decoration: Decoration, targets: BTreeSet<Word>) {
    let present = decorated(module, decoration);
    for target in targets.into_iter().filter(|target| !present.contains(target)) {
        let operands = vec![Operand::IdRef(target), Operand::Decoration(decoration)];
        module.annotations.push(Instruction::new(Op::Decorate, None, None, operands));
    }
}
