//! A program as a list of kernel calls on numbered registers.

use nd4j_api::backend::{Input, Program, StepKind};
use nd4j_api::{Element, with_element};
use smallvec::SmallVec;

use crate::machine::{Machine, Step, cost};
use crate::walk::Operand;

/// A program, bound to its inputs and to the kernels of a machine.
pub(super) struct Tape<'a> {
    /// One for each step.
    pub values: SmallVec<[Value<'a>; 12]>,
    /// How many of them are computed.
    pub calls: usize,
    pub registers: usize,
    pub machine: &'a Machine,
    /// The size of the largest element.
    pub widest: usize,
    /// That of one element, with the reading of its inputs.
    pub cost: usize,
    /// The bytes that are read for one element.
    read: usize,
}

/// What a step gives. An input or a constant keeps its register, so that a repeated tile is copied
/// there once.
pub(super) struct Value<'a> {
    /// The loop, if the value is computed.
    pub routine: Option<&'a Step>,
    /// Those that the loop does not take repeat the first.
    pub args: [u32; 3],
    pub register: u32,
    /// The last step that reads it. Once its register is free, the value that was freed before it.
    link: u32,
    /// Only an input's has strides and a pointer.
    operand: Operand<'a>,
    constant: [u64; 2],
}

impl Value<'_> {
    #[inline(always)]
    pub(super) fn size(&self) -> usize {
        self.operand.size
    }

    /// Where the elements of an input or a constant are.
    #[inline(always)]
    pub(super) fn source(&self) -> Operand<'_> {
        match self.operand.ptr.is_null() {
            true => Operand { ptr: (&raw const self.constant).cast_mut().cast(), ..self.operand },
            false => self.operand,
        }
    }
}

const NONE: u32 = u32::MAX;

impl<'a> Tape<'a> {
    #[inline(always)]
    pub(super) fn new(machine: &'a Machine) -> Self {
        Self {
            values: SmallVec::new(),
            calls: 0,
            registers: 0,
            machine,
            widest: 1,
            cost: 0,
            read: 0,
        }
    }

    /// Fills a new tape with the first `count` steps, or answers `None` if one has no kernel.
    pub(super) fn record(
        &mut self,
        program: &Program,
        count: usize,
        inputs: &'a [Input<'_>],
    ) -> Option<()> {
        let steps = &program.steps()[..count];
        for step in steps {
            let (size, register) = (step.dtype().size(), self.registers as u32);
            let mut operand = Operand { ptr: std::ptr::null_mut(), size, strides: &[] };
            let (mut routine, mut args, mut constant) = (None, [0; 3], [0; 2]);
            match step.kind() {
                StepKind::Input(input) => {
                    operand.ptr = inputs[input as usize].as_ptr().cast_mut();
                    operand.strides = inputs[input as usize].layout().strides();
                    self.read += size;
                }
                StepKind::Constant(at) => with_element!(step.dtype(), T => {
                    let value = T::from_scalar(program.constants()[at as usize]);
                    // SAFETY: no element is larger or more aligned than this, nor has padding.
                    unsafe { (&raw mut constant).cast::<T>().write(value) }
                }),
                kind => {
                    let mut given = step.args().map(|arg| arg as u32);
                    let first = given.next()?;
                    args = [first, given.next().unwrap_or(first), given.next().unwrap_or(first)];
                    let found = self.machine.kernels.step(
                        kind,
                        steps[first as usize].dtype(),
                        step.dtype(),
                    )?;
                    (routine, self.cost) = (Some(found), self.cost + found.cost);
                }
            }
            self.calls += usize::from(routine.is_some());
            self.registers += usize::from(routine.is_none() || self.calls == 1);
            self.widest = self.widest.max(size);
            self.values.push(Value { routine, args, register, link: NONE, operand, constant });
        }
        self.cost += self.read * cost::READ;
        if self.calls > 1 {
            self.share_registers();
        }
        Some(())
    }

    /// Gives each call but the first a register that nothing still needed is in.
    fn share_registers(&mut self) {
        let (values, mut free) = (&mut self.values[..], NONE);
        for index in 0..values.len() {
            if values[index].routine.is_some() {
                values[index]
                    .args
                    .into_iter()
                    .for_each(|arg| values[arg as usize].link = index as u32);
            }
        }
        let first = values.iter().position(|value| value.routine.is_some()).unwrap_or(0);
        for index in first + 1..values.len() {
            let (Value { routine: Some(_), args, .. }, size) =
                (&values[index], values[index].size())
            else {
                continue;
            };
            // A kernel may write over an operand only if their elements are of one size.
            let ends = |value: &Value<'_>| value.routine.is_some() && value.link == index as u32;
            let (args, mut donor) = (*args, NONE);
            for arg in args {
                if ends(&values[arg as usize]) && values[arg as usize].size() == size {
                    donor = arg;
                }
            }
            if donor == NONE && free != NONE {
                (donor, free) = (free, values[free as usize].link);
            }
            values[index].register =
                values.get(donor as usize).map_or(self.registers as u32, |it| it.register);
            self.registers += usize::from(donor == NONE);
            for arg in args {
                if arg != donor && ends(&values[arg as usize]) {
                    (values[arg as usize].link, free) = (free, arg);
                }
            }
        }
    }

    /// The inputs and constants. Those of the constants have no address.
    #[inline(always)]
    pub(super) fn operands(&self) -> impl Iterator<Item = &Operand<'a>> {
        self.values.iter().filter(|value| value.routine.is_none()).map(|value| &value.operand)
    }

    /// The input or constant that is the result, where nothing is computed.
    #[inline(always)]
    pub(super) fn copied(&self) -> Option<Operand<'_>> {
        self.values.last().filter(|last| last.routine.is_none()).map(Value::source)
    }

    /// Whether `len` elements of the inputs would come from memory, and some step takes long enough
    /// for the next tile to arrive meanwhile.
    #[inline]
    pub(super) fn should_look_ahead(&self, len: usize) -> bool {
        let is_slow =
            |it: &Value<'_>| it.routine.is_some_and(|step| cost::is_slow(step.cost, it.size()));
        len.saturating_mul(self.read) >= self.machine.uncached() && self.values.iter().any(is_slow)
    }

    /// How many elements a tile may have, for the registers to take about so many `bytes`.
    #[inline]
    pub(super) fn capacity(&self, bytes: usize) -> usize {
        let bytes = bytes >> self.registers.next_power_of_two().ilog2();
        (bytes.clamp(1 << 10, 4 << 10) >> self.widest.ilog2()).max(128)
    }
}
