//! What drivers must be told, in the optimized SPIR-V of every program. lavapipe needs none of it.

use std::collections::{HashMap, HashSet};

use rspirv::dr::{Instruction, Module, Operand};
use rspirv::spirv::{Decoration, ExecutionMode, GlslStd450Op, Op, Word};
use sastrugi_gpu::Compiled;

use super::{FOR_A_GPU, compile, device};

fn modules(programs: &[Compiled]) -> impl Iterator<Item = (&str, Module)> {
    let stages = programs.iter().flat_map(|it| it.stages().map(|(_, words)| (it.name(), words)));
    stages.map(|(name, words)| (name, rspirv::dr::load_words(words).unwrap()))
}

fn decorated(module: &Module, decoration: Decoration) -> HashSet<Word> {
    let is_it = |it: &&Instruction| it.operands.get(1) == Some(&Operand::Decoration(decoration));
    module.annotations.iter().filter(is_it).map(|it| it.operands[0].unwrap_id_ref()).collect()
}

fn inputs(instruction: &Instruction) -> impl Iterator<Item = Word> {
    instruction.operands.iter().filter_map(Operand::id_ref_any)
}

/// The arithmetic that takes a constant, alone or in a vector.
fn arithmetic_with(module: &Module, value: f32) -> Vec<Word> {
    let mut constants = HashSet::new();
    for global in &module.types_global_values {
        let is_it = global.operands == [Operand::LiteralBit32(value.to_bits())];
        if is_it || inputs(global).any(|id| constants.contains(&id)) {
            constants.extend(global.result_id);
        }
    }
    let sums =
        module.all_inst_iter().filter(|it| matches!(it.class.opcode, Op::FAdd | Op::ExtInst));
    sums.filter(|it| inputs(it).any(|id| constants.contains(&id)))
        .flat_map(|it| it.result_id)
        .collect()
}

fn has_subgroup_operations(module: &Module) -> bool {
    module.all_inst_iter().any(|it| it.class.opname.starts_with("GroupNonUniform"))
}

#[test]
fn fused_products_and_offset_hooks_are_invariant_and_surface_hooks_are_free() {
    let fma = Operand::LiteralExtInstInteger(GlslStd450Op::Fma as u32);
    let mut found = [0; 3];
    for (name, module) in modules(&FOR_A_GPU) {
        let precise = decorated(&module, Decoration::NoContraction);
        let products = module.all_inst_iter().filter(|it| it.operands.get(1) == Some(&fma));
        let products = products.flat_map(|it| it.result_id).collect();
        // The hooks in `EVERY_HOOK` add these numbers.
        let [offset, surface] = [1.2345, 5.4321].map(|value| arithmetic_with(&module, value));
        for (kind, results) in [products, offset, surface].into_iter().enumerate() {
            assert!(results.iter().all(|id| precise.contains(id) == (kind < 2)), "{name}: {kind}");
            found[kind] += results.len();
        }
    }
    assert!(found.iter().all(|&count| count > 0), "{found:?}");
}

#[test]
fn every_load_from_the_geometry_pools_buffers_is_non_uniform() {
    let mut found = HashSet::new();
    for (name, module) in modules(&FOR_A_GPU) {
        let non_uniform = decorated(&module, Decoration::NonUniform);
        let defined: HashMap<Word, &Instruction> =
            module.all_inst_iter().filter_map(|it| Some((it.result_id?, it))).collect();
        let first_input = |id: Word| inputs(defined.get(&id)?).next();
        for load in module.all_inst_iter().filter(|it| it.class.opcode == Op::Load) {
            let pointer = inputs(load).next().unwrap();
            let chain = std::iter::successors(Some(pointer), |&id| first_input(id));
            let Some(variable) =
                chain.map(|id| defined[&id]).find(|it| it.class.opcode == Op::Variable)
            else {
                continue;
            };
            let held = first_input(variable.result_type.unwrap()).unwrap();
            let is_buffer =
                variable.operands[0] == rspirv::spirv::StorageClass::StorageBuffer.into();
            if is_buffer && defined[&held].class.opcode == Op::TypeArray {
                assert!(non_uniform.contains(&pointer), "{name}: %{pointer}");
                found.insert(name);
            }
        }
    }
    assert!(found.contains("raster/cull_clusters.comp"), "{found:?}");
}

#[test]
fn subgroups_are_asked_to_reconverge_or_are_not_used() {
    let reconverges = Operand::ExecutionMode(ExecutionMode::MaximallyReconvergesKHR);
    for (name, module) in modules(&FOR_A_GPU).filter(|(_, it)| has_subgroup_operations(it)) {
        assert!(module.execution_modes.iter().any(|it| it.operands[1] == reconverges), "{name}");
    }
    let programs = &*FOR_A_GPU;
    let without = compile(&device(false), |index| programs[index].uses_subgroups());
    assert!(without.len() > 10);
    for (name, module) in modules(&without) {
        let asks = module.execution_modes.iter().any(|it| it.operands[1] == reconverges);
        assert!(!asks && !has_subgroup_operations(&module), "{name}");
    }
}
