//! The tapes that a thread has made lately, and the decision to compile one.
//!
//! Each thread has its own, so nothing is locked. Helpers borrow the tape of the thread that they help.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use nd4j_api::backend::{Step, StepKind};
use nd4j_api::buffer::Scalar;

use super::stretch::would_gain;
use super::tape::{Recipe, Tape};
use crate::compile::{Compiler, compiled_loops};
use crate::level::VectorLevel;
use crate::machine::{Machine, cost};

/// A thread that would keep more steps than this, counting [`OVERHEAD`] for each tape, starts afresh.
pub(super) const MOST_STEPS: usize = 16 << 10;
const OVERHEAD: usize = 32;

const SHELVES: usize = 64;

struct Library {
    shelves: [Vec<Rc<Entry>>; SHELVES],
    steps: usize,
}

impl Library {
    const EMPTY: Self = Self { shelves: [const { Vec::new() }; SHELVES], steps: 0 };
}

thread_local! {
    static LIBRARY: RefCell<Library> = const { RefCell::new(Library::EMPTY) };
}

/// The tapes for one recipe.
pub(super) struct Entry {
    steps: Box<[Step]>,
    results: Box<[usize]>,
    repeated: u64,
    level: VectorLevel,
    tiled: Tape,
    /// The cost of what `tiled` has been asked for.
    spent: Cell<usize>,
    /// For as long as the constants that were equal when it was compiled stay so.
    first: OnceCell<(Option<Tape>, Vec<Twins>)>,
    /// For any constants. Like the first, it is `None` if compiling would gain nothing, or has failed.
    general: OnceCell<Option<Tape>>,
}

/// The positions of two equal constants. A function that is called twice records its constants twice,
/// and only by knowing them equal can a loop compute what follows from them once.
type Twins = (usize, usize);

impl Entry {
    /// `None` if some step has no kernel.
    #[inline]
    pub(super) fn find(recipe: Recipe<'_>, machine: &Machine) -> Option<Rc<Self>> {
        let Recipe { steps, results, repeated } = recipe;
        let last = &steps[steps.len() - 1];
        let op = if let StepKind::Apply(op) = last.kind() { op as usize } else { 0 };
        let shelf = (op + 5 * steps.len() + 23 * last.dtype() as usize) % SHELVES;
        let is_wanted = |it: &&Rc<Self>| {
            (it.repeated, it.level) == (repeated, machine.level)
                && *it.steps == *steps
                && it.results.iter().eq(results)
        };
        let known =
            LIBRARY.try_with(|it| it.borrow().shelves[shelf].iter().find(is_wanted).cloned());
        known.ok().flatten().or_else(|| Self::add(recipe, machine, shelf))
    }

    #[cold]
    fn add(recipe: Recipe<'_>, machine: &Machine, shelf: usize) -> Option<Rc<Self>> {
        let entry = Rc::new(Self {
            steps: recipe.steps.into(),
            results: recipe.results.into(),
            repeated: recipe.repeated,
            level: machine.level,
            tiled: Tape::new(recipe, machine.kernels, None, &[])?,
            spent: Cell::new(0),
            first: OnceCell::new(),
            general: OnceCell::new(),
        });
        let steps = recipe.steps.len() + OVERHEAD;
        // This fails only while the thread is ending.
        _ = LIBRARY.try_with(|library| {
            let mut library = library.borrow_mut();
            if steps <= MOST_STEPS {
                if library.steps + steps > MOST_STEPS {
                    *library = Library::EMPTY;
                }
                library.steps += steps;
                library.shelves[shelf].push(Rc::clone(&entry));
            }
        });
        Some(entry)
    }

    /// The tape to run over `len` elements. It is compiled once it has cost as much as compiling does.
    #[inline]
    pub(super) fn tape(&self, len: usize, constants: &[Scalar], machine: &Machine) -> &Tape {
        if !compiled_loops() {
            return &self.tiled;
        }
        let first = self.first.get().or_else(|| {
            let Tape { cost, ref calls, .. } = self.tiled;
            let cost = len.saturating_mul(cost).saturating_add(calls.len() * cost::CALL);
            self.spent.set(self.spent.get().saturating_add(cost));
            let is_due = machine.compiles(self.steps.len(), self.spent.get());
            is_due.then(|| self.first.get_or_init(|| self.compile(constants, machine)))
        });
        let compiled = first.and_then(|(first, twins)| {
            match twins.iter().all(|&(one, other)| bits(constants[one]) == bits(constants[other])) {
                true => first.as_ref(),
                false => self.general.get_or_init(|| self.compile(&[], machine).0).as_ref(),
            }
        });
        compiled.unwrap_or(&self.tiled)
    }

    /// A tape for any constants that are equal wherever these are.
    #[cold]
    fn compile(&self, constants: &[Scalar], machine: &Machine) -> (Option<Tape>, Vec<Twins>) {
        let Self { steps, results, repeated, .. } = self;
        let repeats = *repeated != 0 || self.tiled.spreads_constants || results.len() > 1;
        let compiler = Compiler::new(self.level);
        if compiler.is_none() || machine.compiling > 0 && !would_gain(steps, repeats) {
            return (None, Vec::new());
        }
        let (mut firsts, mut twin_steps, mut twins) = (HashMap::new(), Vec::new(), Vec::new());
        for (index, step) in steps.iter().enumerate() {
            if let StepKind::Constant(at) = step.kind()
                && let Some(bits) = constants.get(at as usize).copied().and_then(bits)
                && let &mut (first, first_at) =
                    firsts.entry((step.dtype(), bits)).or_insert((index, at))
                && first != index
            {
                twin_steps.push((index, first));
                twins.push((at as usize, first_at as usize));
            }
        }
        let recipe = Recipe { steps, results, repeated: *repeated };
        (Tape::new(recipe, machine.kernels, compiler, &twin_steps), twins)
    }
}

/// What tells a constant from the others of its type, if loops have that type.
#[inline]
fn bits(constant: Scalar) -> Option<u64> {
    match constant {
        Scalar::Float(value) => Some(value.to_bits()),
        Scalar::Int(value) => Some(value as u64),
        Scalar::UInt(value) => Some(value),
        _ => None,
    }
}

/// How many steps this thread keeps, and how many of its tapes are compiled.
#[cfg(all(test, unix, target_arch = "x86_64"))]
pub(super) fn census() -> (usize, usize) {
    LIBRARY.with_borrow(|library| {
        let entries = || library.shelves.iter().flatten();
        let is_compiled = |it: &&Rc<Entry>| it.first.get().is_some_and(|it| it.0.is_some());
        (entries().map(|it| it.steps.len()).sum(), entries().filter(is_compiled).count())
    })
}
