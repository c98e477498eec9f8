//! A program as a list of kernel calls on numbered registers.

use nd4j_api::backend::{Input, Program, StepKind};
use nd4j_api::{Element, with_element};
use smallvec::SmallVec;

use crate::machine::{Machine, Step, cost};
use crate::walk::Operand;

/// A program, bound to its inputs and to the kernels of a machine.
pub(super) struct Tape<'a> {
    pub(super) sources: SmallVec<[Source<'a>; 4]>,
    pub(super) calls: SmallVec<[Call; 8]>,
    /// One for each step.
    pub(super) values: SmallVec<[Value; 12]>,
    pub(super) registers: usize,
    pub(super) machine: &'a Machine,
    /// The size of the largest element.
    pub(super) widest: usize,
    /// That of one element.
    pub(super) cost: usize,
}

/// An input or a constant. It keeps its register, so that a repeated tile is copied there once.
pub(super) struct Source<'a> {
    pub step: usize,
    /// A constant's has no strides, and a null pointer.
    pub operand: Operand<'a>,
    constant: u128,
}

impl Source<'_> {
    #[inline]
    pub(super) fn resolved(&self) -> Operand<'_> {
        match self.operand.ptr.is_null() {
            true => Operand { ptr: (&raw const self.constant).cast_mut().cast(), ..self.operand },
            false => self.operand,
        }
    }
}

/// A step that is computed. Arguments that it does not take repeat the first.
pub(super) struct Call {
    pub routine: Step,
    pub step: usize,
    pub args: [usize; 3],
}

#[derive(Clone, Copy)]
pub(super) struct Value {
    pub size: usize,
    pub register: usize,
    /// The last step that reads it, if its register is then free for others.
    last_use: Option<usize>,
}

impl<'a> Tape<'a> {
    #[inline]
    pub(super) fn new(machine: &'a Machine) -> Self {
        let (sources, calls, values) = Default::default();
        Self { sources, calls, values, registers: 0, machine, widest: 1, cost: 0 }
    }

    /// Fills a new tape with the first `count` steps, or answers `None` if one has no kernel.
    pub(super) fn record(
        &mut self,
        program: &Program,
        count: usize,
        inputs: &'a [Input<'_>],
    ) -> Option<()> {
        let steps = &program.steps()[..count];
        for (index, step) in steps.iter().enumerate() {
            let size = step.dtype().size();
            self.widest = self.widest.max(size);
            self.values.push(Value { size, register: self.sources.len(), last_use: None });
            match step.kind() {
                StepKind::Input(input) => {
                    let operand = Operand::reading(&inputs[input as usize]);
                    self.sources.push(Source { step: index, operand, constant: 0 });
                    self.cost += size * cost::READ;
                }
                StepKind::Constant(at) => {
                    let (value, mut constant) = (program.constants()[at as usize], 0_u128);
                    with_element!(step.dtype(), T => {
                        // SAFETY: no element is larger than a `u128`, nor has padding.
                        unsafe { (&raw mut constant).cast::<T>().write_unaligned(T::from_scalar(value)) }
                    });
                    let operand = Operand { ptr: std::ptr::null_mut(), size, strides: &[] };
                    self.sources.push(Source { step: index, operand, constant });
                }
                kind => {
                    let mut args = [step.args().next()?; 3];
                    args.iter_mut().zip(step.args()).for_each(|(slot, arg)| *slot = arg);
                    let routine =
                        *self.machine.kernels.step(kind, steps[args[0]].dtype(), step.dtype())?;
                    self.calls.push(Call { routine, step: index, args });
                    self.cost += routine.cost;
                    for arg in args.into_iter().filter(|&arg| steps[arg].args().len() > 0) {
                        self.values[arg].last_use = Some(index);
                    }
                }
            }
        }
        self.assign_registers();
        Some(())
    }

    /// Gives each computed value a register that nothing still needed is in.
    fn assign_registers(&mut self) {
        self.registers = self.sources.len();
        let mut free = SmallVec::<[usize; 8]>::new();
        for call in &self.calls {
            let (size, mut inherited, spare) = (self.values[call.step].size, None, free.len());
            for &arg in &call.args {
                let value = &mut self.values[arg];
                if value.last_use.take_if(|last| *last == call.step).is_some() {
                    // A kernel may write over an operand only if their elements are of one size.
                    match inherited {
                        None if value.size == size => inherited = Some(value.register),
                        _ => free.push(value.register),
                    }
                }
            }
            let reused = inherited.or_else(|| spare.checked_sub(1).map(|last| free.remove(last)));
            self.values[call.step].register = reused.unwrap_or(self.registers);
            self.registers += usize::from(reused.is_none());
        }
    }

    /// The inputs and constants.
    #[inline]
    pub(super) fn operands(&self) -> impl Iterator<Item = Operand<'a>> + Clone {
        self.sources.iter().map(|source| source.operand)
    }

    /// The input or constant that is the result, where nothing is computed.
    #[inline]
    pub(super) fn copied(&self) -> Option<Operand<'_>> {
        self.sources.last().filter(|last| last.step + 1 == self.values.len()).map(Source::resolved)
    }

    /// Whether the program is just an input or a constant.
    #[inline]
    pub(super) fn is_one_operand(&self) -> bool {
        self.values.len() == 1
    }

    /// Whether the result needs no value but inputs and constants.
    #[inline]
    pub(super) fn is_one_call(&self) -> bool {
        self.calls.len() == 1
    }

    /// Has the only call store around the cache, and says whether it can.
    pub(super) fn stream_only_call(&mut self) -> bool {
        let [Call { routine, .. }] = &mut self.calls[..] else { return false };
        routine.streaming.map(|kernel| routine.kernel = kernel).is_some()
    }

    /// Whether `len` elements of the inputs would come from memory, and some step takes long enough
    /// for the next tile to arrive meanwhile.
    #[inline]
    pub(super) fn should_look_ahead(&self, len: usize) -> bool {
        let inputs = self.operands().filter(|operand| !operand.ptr.is_null());
        len.saturating_mul(inputs.map(|input| input.size).sum()) >= self.machine.uncached()
            && self
                .calls
                .iter()
                .any(|call| cost::is_slow(call.routine.cost, self.values[call.step].size))
    }

    /// How many elements a tile may have, for the registers to take about so many `bytes`.
    #[inline]
    pub(super) fn capacity(&self, bytes: usize) -> usize {
        let bytes = bytes >> self.registers.next_power_of_two().ilog2();
        (bytes.clamp(1 << 10, 4 << 10) >> self.widest.ilog2()).max(128)
    }
}
