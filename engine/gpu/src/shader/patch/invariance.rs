//! Makes `precise` mean what GLSL says, so that two programs get the same bits for the same value.
//!
//! glslang puts `NoContraction` on neither `fma()` nor any other built-in function, and does not
//! follow a value into the functions that it came from, such as a material's hook. Here it goes on
//! everything that a precise value or an `fma()` is computed from.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use rspirv::dr::{Instruction, Module, Operand};
use rspirv::spirv::{Decoration, GlslStd450Op, Op, Word};

use super::{Globals, code, decorate, decorated, ids, is_access_chain};

pub(super) fn complete(module: &mut Module) {
    let (globals, marked) = (Globals::of(module), decorated(module, Decoration::NoContraction));
    let flow = DataFlow::new(code(module).collect());
    let is_precise =
        |it: &Instruction| is_fma(it) || it.result_id.is_some_and(|id| marked.contains(&id));
    let roots = (0..flow.code.len()).filter(|&at| is_precise(flow.code[at])).collect();
    let sources = flow.sources_of(roots).into_iter().map(|at| flow.code[at]);
    let rounding =
        sources.filter(|it| rounds(it, &globals)).filter_map(|it| it.result_id).collect();
    decorate(module, Decoration::NoContraction, rounding);
}

fn is_fma(instruction: &Instruction) -> bool {
    instruction.operands.get(1) == Some(&Operand::LiteralExtInstInteger(GlslStd450Op::Fma as u32))
}

/// Whether it is floating-point arithmetic, which a driver may fuse or reorder.
fn rounds(instruction: &Instruction, globals: &Globals) -> bool {
    use Op::*;
    let mut types = std::iter::successors(instruction.result_type, |&ty| globals.inner(ty));
    match instruction.class.opcode {
        FNegate | FAdd | FSub | FMul | FDiv | FRem | FMod | Dot | OuterProduct => true,
        VectorTimesScalar | MatrixTimesScalar => true,
        VectorTimesMatrix | MatrixTimesVector | MatrixTimesMatrix => true,
        ExtInst => types.any(|ty| globals.opcode(ty) == Some(TypeFloat)),
        _ => false,
    }
}

/// What each instruction of a function depends on. Instructions are known by their position.
struct DataFlow<'a> {
    code: Vec<&'a Instruction>,
    definitions: HashMap<Word, usize>,
    /// From each selection's or loop's header to the label of the block where it merges.
    constructs: Vec<Range<usize>>,
    /// For each variable, the stores to any part of it.
    stores: HashMap<Word, Vec<usize>>,
}

impl<'a> DataFlow<'a> {
    fn new(code: Vec<&'a Instruction>) -> Self {
        let definitions =
            (0..).zip(&code).filter_map(|(at, it)| Some((it.result_id?, at))).collect();
        let mut flow = Self { code, definitions, constructs: Vec::new(), stores: HashMap::new() };
        let mut block = 0;
        for at in 0..flow.code.len() {
            let first = ids(flow.code[at]).next().unwrap_or_default();
            match flow.code[at].class.opcode {
                Op::Label => block = at,
                Op::SelectionMerge => flow.constructs.push(at..flow.definitions[&first]),
                Op::LoopMerge => flow.constructs.push(block..flow.definitions[&first]),
                Op::Store => flow.stores.entry(flow.variable_of(first)).or_default().push(at),
                _ => {}
            }
        }
        flow
    }

    fn variable_of(&self, pointer: Word) -> Word {
        let chain = self.definitions.get(&pointer).map(|&at| self.code[at]);
        let base = chain.filter(|it| is_access_chain(it)).and_then(|chain| ids(chain).next());
        base.map_or(pointer, |base| self.variable_of(base))
    }

    /// The instructions whose results an instruction takes, directly or through a local variable.
    fn inputs(&self, at: usize) -> impl Iterator<Item = usize> {
        let defined = |id| self.definitions.get(&id).copied();
        let loaded = ids(self.code[at]).next().filter(|_| self.code[at].class.opcode == Op::Load);
        let local =
            loaded.map(|pointer| self.variable_of(pointer)).filter(|&it| defined(it).is_some());
        let stores = local.and_then(|variable| self.stores.get(&variable)).into_iter().flatten();
        ids(self.code[at]).filter_map(defined).chain(stores.copied())
    }

    /// All that goes into `roots`, and those too. A value that leaves a selection or a loop also
    /// depends on the branches in it. A phi names the labels of its blocks, which leave likewise.
    fn sources_of(&self, mut pending: Vec<usize>) -> BTreeSet<usize> {
        let (mut found, mut unvisited) = (BTreeSet::new(), self.constructs.clone());
        while let Some(at) = pending.pop() {
            if !found.insert(at) {
                continue;
            }
            let is_phi = self.code[at].class.opcode == Op::Phi;
            for input in self.inputs(at) {
                let is_label = self.code[input].class.opcode == Op::Label;
                if is_label && !is_phi {
                    continue;
                }
                pending.push(input);
                let is_left = |it: &mut Range<usize>| it.contains(&input) && !it.contains(&at);
                let branches = |&at: &usize| {
                    matches!(self.code[at].class.opcode, Op::BranchConditional | Op::Switch)
                };
                pending.extend(unvisited.extract_if(.., is_left).flatten().filter(branches));
            }
        }
        found
    }
}
