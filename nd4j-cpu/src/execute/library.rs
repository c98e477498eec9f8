//! The tapes that a thread has made lately, and the decision to compile one.
//!
//! Each thread has its own, so nothing is locked. Helpers borrow the tape of the thread that they help.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use nd4j_api::backend::{Step, StepKind};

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
    /// Holds `None` if compiling would gain nothing, or has failed.
    compiled: OnceCell<Option<Tape>>,
}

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
            tiled: Tape::new(recipe, machine.kernels, None)?,
            spent: Cell::new(0),
            compiled: OnceCell::new(),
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
    pub(super) fn tape(&self, len: usize, machine: &Machine) -> &Tape {
        if !compiled_loops() {
            return &self.tiled;
        }
        let compiled = self.compiled.get().or_else(|| {
            let Tape { cost, ref calls, .. } = self.tiled;
            let cost = len.saturating_mul(cost).saturating_add(calls.len() * cost::CALL);
            self.spent.set(self.spent.get().saturating_add(cost));
            let is_due = machine.compiles(self.steps.len(), self.spent.get());
            is_due.then(|| self.compiled.get_or_init(|| self.compile(machine)))
        });
        compiled.and_then(Option::as_ref).unwrap_or(&self.tiled)
    }

    #[cold]
    fn compile(&self, machine: &Machine) -> Option<Tape> {
        let Self { steps, results, repeated, .. } = self;
        let compiler = Compiler::new(self.level)?;
        let repeats = *repeated != 0 || self.tiled.spreads_constants || results.len() > 1;
        let recipe = Recipe { steps, results, repeated: *repeated };
        let is_worthwhile = machine.compiling == 0 || would_gain(steps, repeats);
        is_worthwhile.then(|| Tape::new(recipe, machine.kernels, Some(compiler)))?
    }
}

/// How many steps this thread keeps, and how many of its tapes are compiled.
#[cfg(all(test, unix, target_arch = "x86_64"))]
pub(super) fn census() -> (usize, usize) {
    LIBRARY.with_borrow(|library| {
        let entries = || library.shelves.iter().flatten();
        let is_compiled = |it: &&Rc<Entry>| it.compiled.get().is_some_and(Option::is_some);
        (entries().map(|it| it.steps.len()).sum(), entries().filter(is_compiled).count())
    })
}
