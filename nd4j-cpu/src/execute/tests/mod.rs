//! Compiled loops give the tiles' bits, and touch nothing but their operands.

mod guarded;
mod programs;

use std::cell::Cell;

use fastrand::Rng;
use nd4j_api::backend::{Op, Outcome, strict};
use nd4j_api::conformance::{Kit, Suite};
use nd4j_api::prelude::*;

use super::library::{MOST_STEPS, census};
use crate::VectorLevel;
use crate::compile::has_lanes;
use crate::machine::Machine;

thread_local! {
    static MACHINE: Cell<Machine> = Cell::new(*Machine::host());
}

/// Runs on this thread's [`MACHINE`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Chosen;

nd4j_api::use_host_memory!(Chosen);

impl Backend for Chosen {
    fn run(&self, op: &Op<'_>) -> Result<Outcome> {
        crate::cpu::run(op, &MACHINE.get())
    }
}

/// The levels that have an encoder.
fn levels() -> impl Iterator<Item = VectorLevel> {
    VectorLevel::available().into_iter().skip(1)
}

/// Runs `work` on a new thread, where every program is compiled at once or else none ever is.
fn on<R: Send>(level: VectorLevel, compiles: bool, work: impl FnOnce() -> R + Send) -> R {
    let run = || {
        let compiling = if compiles { 0 } else { usize::MAX };
        MACHINE.set(Machine { compiling, ..Machine::host().at(level) });
        let result = strict(work);
        assert_eq!(census().1 > 0, compiles, "whether anything was compiled");
        result
    };
    std::thread::scope(|scope| scope.spawn(run).join().unwrap())
}

/// Checks that each of some seeded cases has the same bits both ways.
fn assert_same_bits(cases: u64, case: impl Fn(u64, &mut Rng) -> Result<Vec<u64>> + Sync) {
    for level in levels() {
        let all =
            || Vec::from_iter((0..cases).map(|it| case(it, &mut Rng::with_seed(it)).unwrap()));
        let (tiled, compiled) = (on(level, false, all), on(level, true, all));
        let wrong = tiled.iter().zip(&compiled).position(|(one, other)| one != other);
        assert_eq!(wrong, None, "the case that differs at {level}");
    }
}

#[test]
fn each_step_agrees_with_the_reference() {
    let types = Vec::from_iter(DataType::ALL.iter().copied().filter(|&it| has_lanes(it)));
    for level in levels() {
        for suite in [Suite::Functions, Suite::Casts, Suite::Programs, Suite::Fusions] {
            on(level, true, || Kit::new(Chosen).types(&types).run(suite)).unwrap();
        }
    }
}

#[test]
fn each_step_keeps_its_bits_at_every_pair_of_edges() {
    assert_same_bits(1, |_, _| programs::every_step());
}

/// Interleaved vectors hold up to 128 elements.
#[test]
fn random_programs_keep_their_bits_at_every_length() {
    assert_same_bits(300, |case, rng| {
        let (width, steps) = (1 + case as usize % 150, rng.usize(1..30));
        programs::random(rng, [if case < 150 { 1 } else { 3 }, width], steps)
    });
}

#[test]
fn long_programs_keep_their_bits_over_many_tiles() {
    assert_same_bits(24, |_, rng| {
        let (shape, steps) = ([rng.usize(1..6), rng.usize(30..900)], rng.usize(60..400));
        programs::random(rng, shape, steps)
    });
}

#[test]
fn more_values_and_operands_than_registers_keep_their_bits() {
    assert_same_bits(70, |case, rng| programs::crowded(rng, 1 + case as usize));
}

#[test]
fn constants_that_were_equal_may_come_to_differ() {
    for level in levels() {
        on(level, true, || {
            let a = Chosen.full([9], 3.0).unwrap();
            for (one, other) in [(2.0, 2.0), (5.0, 5.0), (2.0, 5.0), (0.0, -0.0), (7.0, 7.0)] {
                let (x, y) = (a.expr() * one, a.expr() * other).eval().unwrap();
                let bits = [x.to_vec()[8], y.to_vec()[8]].map(f64::to_bits);
                assert_eq!(bits, [3.0 * one, 3.0 * other].map(f64::to_bits));
            }
        });
    }
}

#[test]
fn a_thread_keeps_only_so_much() {
    for level in levels() {
        on(level, true, || {
            let a = Chosen.full([9], 1.0).unwrap();
            for steps in (1..200).chain([MOST_STEPS, 1]) {
                let sum = (0..steps).fold(a.expr(), |sum, _| sum + &a).eval().unwrap();
                assert_eq!(sum.to_vec(), [steps as f64 + 1.0; 9]);
                assert!(census().0 <= MOST_STEPS);
            }
        });
    }
}

#[test]
fn threads_compile_and_drop_code_side_by_side() {
    let Some(level) = levels().last() else { return };
    let work = |seed: i64| {
        // Long enough for helpers to run this thread's code.
        let a = Chosen.arange(0_i64, 100_000, 1).unwrap();
        for steps in 1..6 {
            let sum = (0..steps).fold(a.expr(), |sum, _| sum + seed).sum().unwrap();
            assert_eq!(sum, 100_000 * (99_999 + 2 * steps * seed) / 2);
        }
    };
    std::thread::scope(|scope| {
        for seed in 0..6 {
            scope.spawn(move || (0..3).for_each(|_| on(level, true, || work(seed))));
        }
    });
}
