//! Compares every index into a storage buffer's last array with that array's length.
//!
//! A thread remembers a buffer that it has overrun, and says so when it ends. The access itself goes
//! ahead, and robust buffer access makes it harmless.

use std::collections::HashMap;

use rspirv::dr::{Block, Builder, Instruction, Module, Operand};
use rspirv::spirv::{Decoration, Op, SelectionControl, StorageClass, Word};
use xxhash_rust::xxh3::xxh3_64;

use super::{Globals, ids, is_access_chain};
use crate::BindingKind;
use crate::shader::compiled::resource_name;

/// The name of a storage buffer that checked programs use, and that the frame graph binds. Its first
/// word gets the [`bounds_fault_code`] of a buffer that was overrun.
pub const BOUNDS_FAULTS: &str = "bounds_faults";

/// What stands for a binding's name in [`BOUNDS_FAULTS`]. Never 0.
pub fn bounds_fault_code(binding: &str) -> u32 {
    xxh3_64(binding.as_bytes()) as u32 | 1
}

/// Makes new ids and global declarations, and writes the checks.
struct Checker {
    builder: Builder,
    globals: Globals,
    names: HashMap<Word, String>,
    /// For each access chain: its variable, and all the indices from there.
    paths: HashMap<Word, Vec<Word>>,
    uint: Word,
    boolean: Word,
    /// The thread's own variable, and the buffer.
    fault: Word,
    faults: Word,
}

pub(super) fn check(module: &mut Module) {
    let mut functions = std::mem::take(&mut module.functions);
    let mut checker = Checker::new(std::mem::take(module));
    for function in &mut functions {
        for block in std::mem::take(&mut function.blocks) {
            checker.rewrite(block, &mut function.blocks);
        }
    }
    *module = Module { functions, ..checker.builder.module() };
}

impl Checker {
    fn new(module: Module) -> Self {
        let name = |it: &Instruction| match &it.operands[..] {
            [Operand::IdRef(id), Operand::LiteralString(name)] => Some((*id, name.clone())),
            _ => None,
        };
        let names = module.debug_names.iter().filter_map(name).collect();
        let globals = Globals::of(&module);
        let mut builder = Builder::new_from_module(module);
        let (uint, boolean) = (builder.type_int(32, 0), builder.type_bool());

        let block = builder.id();
        builder.type_struct_id(Some(block), [uint]);
        builder.name(block, "BoundsFaults");
        builder.member_name(block, 0, "code");
        builder.decorate(block, Decoration::Block, []);
        builder.member_decorate(block, 0, Decoration::Offset, [0u32.into()]);
        let zero = builder.constant_bit32(uint, 0);
        let mut variable = |class, ty, initializer| {
            let pointer = builder.type_pointer(None, class, ty);
            builder.variable(pointer, None, class, initializer)
        };
        let fault = variable(StorageClass::Private, uint, Some(zero));
        let faults = variable(StorageClass::StorageBuffer, block, None);
        // The reflection library crashes on a variable without a name.
        builder.name(faults, "");
        // Linking numbers the bindings.
        builder.decorate(faults, Decoration::DescriptorSet, [0u32.into()]);
        builder.decorate(faults, Decoration::Binding, [u32::from(u16::MAX).into()]);
        for entry_point in &mut builder.module_mut().entry_points {
            entry_point.operands.extend([fault, faults].map(Operand::IdRef));
        }
        Self { builder, globals, names, paths: HashMap::new(), uint, boolean, fault, faults }
    }

    fn emit(&mut self, to: &mut Block, opcode: Op, ty: Word, operands: &[Operand]) -> Word {
        let id = self.builder.id();
        to.instructions.push(Instruction::new(opcode, Some(ty), Some(id), operands.into()));
        id
    }

    fn constant(&mut self, value: u32) -> Operand {
        Operand::IdRef(self.builder.constant_bit32(self.uint, value))
    }

    fn rewrite(&mut self, old: Block, blocks: &mut Vec<Block>) {
        let mut block = Block { label: old.label, instructions: Vec::new() };
        for instruction in old.instructions {
            match instruction.class.opcode {
                Op::Return | Op::Kill | Op::TerminateInvocation => self.report(&mut block, blocks),
                _ if is_access_chain(&instruction) => _ = self.compare(&instruction, &mut block),
                _ => {}
            }
            block.instructions.push(instruction);
        }
        blocks.push(block);
    }

    /// `None` if the chain does not index a storage buffer's last array.
    fn compare(&mut self, chain: &Instruction, to: &mut Block) -> Option<()> {
        use Operand::IdRef as Id;
        let base = ids(chain).next()?;
        let mut path = self.paths.get(&base).cloned().unwrap_or(vec![base]);
        let inherited = path.len();
        path.extend(ids(chain).skip(1));
        self.paths.insert(chain.result_id?, path.clone());

        let held = self.globals.held_by(path[0])?;
        let is_array = self.globals.is_array(held);
        let (block, member_at) = if is_array { (self.globals.inner(held)?, 2) } else { (held, 1) };
        let index = *path.get(member_at + 1).filter(|_| member_at + 1 >= inherited)?;
        let member = self.globals.0.get(&path[member_at])?.operands.first()?.clone();
        let Operand::LiteralBit32(number) = member else { return None };
        let member_type = ids(&self.globals.0[&block]).nth(number as usize)?;
        (self.globals.opcode(member_type)? == Op::TypeRuntimeArray).then_some(())?;

        let mut buffer = path[0];
        if is_array {
            let pointer = self.builder.type_pointer(None, StorageClass::StorageBuffer, block);
            buffer = self.emit(to, Op::AccessChain, pointer, &[Id(buffer), Id(path[1])]);
        }
        let name = resource_name(self.names.get(&block)?, BindingKind::StorageBuffer);
        let code = self.constant(bounds_fault_code(&name));
        let length = self.emit(to, Op::ArrayLength, self.uint, &[Id(buffer), member]);
        let is_inside = self.emit(to, Op::ULessThan, self.boolean, &[Id(index), Id(length)]);
        let before = self.emit(to, Op::Load, self.uint, &[Id(self.fault)]);
        let after = self.emit(to, Op::Select, self.uint, &[Id(is_inside), Id(before), code]);
        to.instructions.push(statement(Op::Store, &[Id(self.fault), Id(after)]));
        Some(())
    }

    /// Ends `block` with a branch that stores any fault, and replaces it with the block after that.
    /// A block that ends the thread has no successors, whose phis would name it.
    fn report(&mut self, block: &mut Block, blocks: &mut Vec<Block>) {
        use Operand::IdRef as Id;
        let [storing, after] = [self.builder.id(), self.builder.id()];
        let labelled = |id| Block {
            label: Some(Instruction::new(Op::Label, None, Some(id), Vec::new())),
            instructions: Vec::new(),
        };
        let zero = self.constant(0);
        let fault = self.emit(block, Op::Load, self.uint, &[Id(self.fault)]);
        let has_fault = self.emit(block, Op::INotEqual, self.boolean, &[Id(fault), zero.clone()]);
        block.instructions.extend([
            statement(Op::SelectionMerge, &[Id(after), SelectionControl::NONE.into()]),
            statement(Op::BranchConditional, &[Id(has_fault), Id(storing), Id(after)]),
        ]);
        let mut store = labelled(storing);
        let pointer = self.builder.type_pointer(None, StorageClass::StorageBuffer, self.uint);
        let word = self.emit(&mut store, Op::AccessChain, pointer, &[Id(self.faults), zero]);
        store.instructions.push(statement(Op::Store, &[Id(word), Id(fault)]));
        store.instructions.push(statement(Op::Branch, &[Id(after)]));
        blocks.extend([std::mem::replace(block, labelled(after)), store]);
    }
}

fn statement(opcode: Op, operands: &[Operand]) -> Instruction {
    Instruction::new(opcode, None, None, operands.into())
}
