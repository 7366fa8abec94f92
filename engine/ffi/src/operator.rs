//! Operators for shape grammars, written in C.

use std::cell::Cell;
use std::ffi::{c_char, c_void};

use sastrugi::building::{RuleContext, ZoneLoader};
use sastrugi::{Error, Result};

use crate::pointers::*;
use crate::status::{SastrugiBool, SastrugiStatus, caught, inside};

/// The box that an operator is given. It is good only during the operator's call.
#[repr(C)]
pub struct SastrugiRule {
    /// Its lowest cell in the zone.
    pub cell: [i32; 3],
    /// Its width, height and depth.
    pub size: [i32; 3],
    /// Which way it faces: clockwise quarter turns from -Z, seen from above.
    pub turns: u32,
    /// The rule's value for each of the operator's `numbers`.
    pub numbers: *const f64,
}

/// An operator for rules that say `op = "name"`. Such a rule must give each of `branches` a rule,
/// and each of `numbers` a number.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct SastrugiOperatorDesc {
    pub struct_size: usize,
    pub name: *const c_char,
    pub branches: *const *const c_char,
    pub branch_count: usize,
    pub numbers: *const *const c_char,
    pub number_count: usize,
    /// It may call the sastrugi_rule functions, and must depend on nothing but its rule and their
    /// answers. It is called for as long as the zone lives.
    pub run: Option<unsafe extern "C" fn(user: *mut c_void, rule: *const SastrugiRule)>,
    pub user: *mut c_void,
}
growable!(SastrugiOperatorDesc);

/// The operator that this thread is running.
#[derive(Clone, Copy)]
struct Running {
    rule: *const SastrugiRule,
    context: *mut c_void,
    branches: *const [String],
}

thread_local! {
    static RUNNING: Cell<Option<Running>> = const { Cell::new(None) };
}

impl SastrugiOperatorDesc {
    pub(crate) unsafe fn add_to(self, loader: ZoneLoader) -> Result<ZoneLoader> {
        let branches = texts(self.branches, self.branch_count, "branches")?;
        let numbers = texts(self.numbers, self.number_count, "numbers")?;
        let (run, user) = (self.run.ok_or_else(|| missing("run"))?, User::new(self.user));
        let [own_branches, keys]: [Vec<String>; 2] =
            [&branches, &numbers].map(|names| names.iter().map(|&name| name.into()).collect());
        Ok(loader.with_operator(text(self.name, "name")?, &branches, &numbers, move |context| {
            let numbers: Vec<_> = keys.iter().map(|key| context.number(key)).collect();
            let rule = SastrugiRule {
                cell: context.cell().into(),
                size: context.size().into(),
                turns: context.turns().into(),
                numbers: numbers.as_ptr(),
            };
            let context = std::ptr::from_mut(context).cast();
            let outer = RUNNING.replace(Some(Running {
                rule: &rule,
                context,
                branches: &own_branches[..],
            }));
            inside(|| run(user.get(), &rule));
            RUNNING.set(outer);
        }))
    }
}

unsafe fn with_rule(
    rule: *const SastrugiRule,
    work: impl FnOnce(&mut RuleContext, &[String]) -> Result<()>,
) -> SastrugiStatus {
    caught(|| {
        let running = RUNNING.get().filter(|running| running.rule == rule);
        let running = running.ok_or_else(|| crate::handles::stale("rule"))?;
        // The operator's closure, further up this thread's stack, holds both.
        work(&mut *running.context.cast(), &*running.branches)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_operator_desc_init(
    desc: *mut SastrugiOperatorDesc,
    size: usize,
) -> SastrugiStatus {
    init(desc, size)
}

/// Whether solid voxels or the ground cover all of the face, edge or corner of the box that lies
/// toward three signs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_rule_is_covered(
    rule: *const SastrugiRule,
    toward: *const i32,
    out: *mut SastrugiBool,
) -> SastrugiStatus {
    with_rule(rule, |context, _| {
        put(out, "out", context.is_covered(array::<_, 3>(toward, "toward")?.into()).into())
    })
}

/// The next number, from 0 to below 1, of a stream that follows from the seed, the rule and the box.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_rule_random(
    rule: *const SastrugiRule,
    out: *mut f64,
) -> SastrugiStatus {
    with_rule(rule, |context, _| put(out, "out", context.random()))
}

/// Runs one of the operator's `branches`, by its index, on a part of the box. `start` and `size`
/// are three numbers each.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_rule_emit(
    rule: *const SastrugiRule,
    branch: usize,
    start: *const i32,
    size: *const i32,
    turns: u32,
) -> SastrugiStatus {
    with_rule(rule, |context, branches| {
        let refusal = || Error::invalid(format!("the operator has no branch {branch}"));
        let (start, size) = (array::<_, 3>(start, "start")?, array::<_, 3>(size, "size")?);
        let branch = branches.get(branch).ok_or_else(refusal)?;
        context.emit(branch, start.into(), size.into(), (turns % 4) as u8);
        Ok(())
    })
}
