//! A program as a list of calls on numbered registers: of kernels, and of compiled loops.

use nd4j_api::DataType;
use nd4j_api::backend::{Step as ProgramStep, StepKind};

use super::stretch::{self, Group};
use crate::compile::{Body, Code, Compiler, Loop, Pace, has_lanes};
use crate::machine::{Kernels, Step, cost};

/// All that a tape depends on, besides the vector level. Constants, addresses and lengths are not here.
#[derive(Clone, Copy)]
pub(super) struct Recipe<'a> {
    pub steps: &'a [ProgramStep],
    /// The steps whose values are wanted.
    pub results: &'a [usize],
    /// A bit for each input that has one element for a whole row of a tile.
    pub repeated: u64,
}

pub(super) struct Tape {
    /// The inputs and constants, and then what the calls write.
    pub values: Vec<Value>,
    /// How many are inputs and constants.
    pub sources: usize,
    pub calls: Vec<Call>,
    pub results: Vec<usize>,
    /// Whether the last call writes every result, and so can do that over the inputs.
    pub writes_at_once: bool,
    /// Whether some constant is spread over its register for a kernel.
    pub spreads_constants: bool,
    /// A source keeps its own, so that a repeated tile is copied there once.
    pub registers: usize,
    /// The size of the largest element.
    pub widest: usize,
    /// That of one element, with the reading of its inputs.
    pub cost: usize,
    /// The bytes that are read for one element.
    pub read: usize,
    pub code: Option<Code>,
    /// How many registers are used when the inputs are read where they lie.
    busy: usize,
}

/// What is in memory between calls.
pub(super) struct Value {
    pub origin: Origin,
    pub dtype: DataType,
    pub size: usize,
    pub register: usize,
    /// Whether only compiled loops read it, and those just one element for each row.
    pub is_repeated: bool,
    /// Whether it is a result, and must be put aside before any output is written.
    pub is_copied: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Origin {
    Input(usize),
    Constant(usize),
    Call,
}

pub(super) struct Call {
    pub routine: Routine,
    /// The values that are read, and then those that are written. A kernel reads three.
    pub operands: Vec<usize>,
    reads: usize,
    pub cost: usize,
    pub is_slow: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Routine {
    Kernel(&'static Step),
    Compiled(Loop),
}

const NONE: usize = usize::MAX;

impl Tape {
    /// With a `compiler`, the steps that it knows are gathered in loops, which read the second
    /// step of each pair of `twins`, two constants, for the first. The answer is `None` if some step has no kernel, or
    /// if there is no memory for the code.
    pub(super) fn new(
        recipe: Recipe<'_>,
        kernels: &'static Kernels,
        mut compiler: Option<Compiler>,
        twins: &[(usize, usize)],
    ) -> Option<Self> {
        let Recipe { steps, results, .. } = recipe;
        let mut groups = stretch::groups(steps, compiler.is_some());
        let has_loop = compiler.is_some() && results.iter().all(|&it| has_lanes(steps[it].dtype()));
        if has_loop && results.len() > 1 && groups.last().is_none_or(|last| !last.is_compiled) {
            groups.push(Group { steps: Vec::new(), is_compiled: true });
        }
        let ends_in_loop = has_loop && groups.last().is_some_and(|last| last.is_compiled);

        // Which steps are wanted outside their own group, and which by something other than a loop.
        let mut group_of = vec![NONE; steps.len()];
        let (mut is_exported, mut is_spread) = (vec![false; steps.len()], vec![false; steps.len()]);
        for (number, group) in groups.iter().enumerate() {
            for &step in &group.steps {
                group_of[step] = number;
                for arg in steps[step].args() {
                    is_exported[arg] |= group_of[arg] != number;
                    is_spread[arg] |= !group.is_compiled;
                }
            }
        }
        for &result in results {
            is_exported[result] |= !ends_in_loop || group_of[result] != groups.len() - 1;
            is_spread[result] |= !ends_in_loop;
        }

        let mut tape = Self::of_sources(recipe, &is_spread);
        let mut places = vec![NONE; steps.len()];
        let sources = (0..steps.len()).filter(|&step| group_of[step] == NONE);
        sources.zip(0..).for_each(|(step, value)| places[step] = value);
        for &(one, other) in twins.iter().filter(|it| !is_spread[it.0] && !is_spread[it.1]) {
            places[one] = places[other];
        }
        for (number, group) in groups.iter().enumerate() {
            let mut costs = group.steps.iter().map(|&index| {
                let step = &steps[index];
                kernels.step(step.kind(), steps[step.args().next()?].dtype(), step.dtype())
            });
            let is_last = ends_in_loop && number + 1 == groups.len();
            let exported = group.steps.iter().copied().filter(|&step| is_exported[step]);
            let written = if is_last { results.to_vec() } else { exported.collect() };
            let mut call = match compiler.as_mut().filter(|_| group.is_compiled) {
                Some(compiler) => {
                    let cost = costs.map(|it| Some(cost::compiled(it?.cost))).sum::<Option<_>>()?;
                    let (body, operands) = tape.body(steps, &group.steps, &written, &places)?;
                    let (routine, reads) = (Routine::Compiled(compiler.add(&body)), operands.len());
                    Call { routine, operands, reads, cost, is_slow: false }
                }
                None => {
                    let (kernel, step) = (costs.next()??, &steps[group.steps[0]]);
                    let operands = step.args().cycle().take(3).map(|arg| places[arg]).collect();
                    let (routine, cost) = (Routine::Kernel(kernel), kernel.cost);
                    let is_slow = cost::is_slow(cost, step.dtype().size());
                    Call { routine, operands, reads: 3, cost, is_slow }
                }
            };
            for step in written {
                places[step] = tape.values.len();
                call.operands.push(places[step]);
                tape.values.push(Value::new(Origin::Call, steps[step].dtype(), NONE));
            }
            tape.cost += call.cost;
            tape.calls.push(call);
        }
        tape.results = match tape.calls.last().filter(|_| ends_in_loop) {
            Some(last) => last.operands[last.reads..].to_vec(),
            None => results.iter().map(|&result| places[result]).collect(),
        };
        tape.writes_at_once = ends_in_loop || results.len() == 1 && !groups.is_empty();
        tape.share_registers();
        tape.code = compiler.map_or(Some(None), |compiler| compiler.finish().map(Some))?;
        Some(tape)
    }

    fn of_sources(Recipe { steps, results, repeated }: Recipe<'_>, is_spread: &[bool]) -> Self {
        let (mut values, mut read, mut spread) = (Vec::new(), 0, 0);
        for (index, step) in steps.iter().enumerate() {
            let (origin, repeats) = match step.kind() {
                StepKind::Input(at) => {
                    (Origin::Input(at as usize), repeated.unbounded_shr(at) & 1 == 1)
                }
                StepKind::Constant(at) => (Origin::Constant(at as usize), true),
                _ => continue,
            };
            let mut value = Value::new(origin, step.dtype(), values.len());
            value.is_repeated = repeats && !is_spread[index];
            value.is_copied = results.len() > 1 && is_spread[index] && results.contains(&index);
            read += if repeats { 0 } else { value.size };
            spread += usize::from(matches!(origin, Origin::Constant(_)) && is_spread[index]);
            values.push(value);
        }
        Self {
            sources: values.len(),
            registers: values.len(),
            values,
            calls: Vec::new(),
            results: Vec::new(),
            writes_at_once: false,
            spreads_constants: spread > 0,
            widest: steps.iter().map(|step| step.dtype().size()).fold(1, usize::max),
            cost: read * cost::READ,
            read,
            code: None,
            busy: spread,
        }
    }

    /// The body that computes some of the steps and writes others, with the values that it reads.
    fn body(
        &self,
        steps: &[ProgramStep],
        computed: &[usize],
        written: &[usize],
        places: &[usize],
    ) -> Option<(Body, Vec<usize>)> {
        let touched = computed.iter().flat_map(|&step| steps[step].args().chain([step]));
        let sizes = touched.chain(written.iter().copied()).map(|step| steps[step].dtype().size());
        let mut body = Body::new(sizes.max()?);
        // The value in the body of each step that it has computed, and of each place that it has read.
        let (mut known, mut loaded) = (Vec::new(), Vec::new());
        let find = |all: &[(usize, _)], key| all.iter().rfind(|it| it.0 == key).map(|it| it.1);
        let mut value = |body: &mut Body, known: &[_], step: usize| {
            find(known, step).or_else(|| find(&loaded, places[step])).unwrap_or_else(|| {
                let pace = match self.values[places[step]] {
                    Value { is_repeated: false, .. } => Pace::Element,
                    Value { origin: Origin::Input(_), .. } => Pace::Row,
                    _ => Pace::Never,
                };
                let value = body.read(steps[step].dtype(), pace);
                loaded.push((places[step], value));
                value
            })
        };
        for &index in computed {
            let (step, mut args) = (&steps[index], [0; 3]);
            for (k, arg) in step.args().enumerate() {
                args[k] = value(&mut body, &known, arg);
            }
            let from = steps[step.args().next()?].dtype();
            known.push((index, body.step(step.kind(), from, step.dtype(), args)?));
        }
        let result = |&step: &usize| (value(&mut body, &known, step), steps[step].dtype());
        let results: Vec<_> = written.iter().map(result).collect();
        body.write(&results);
        Some((body, loaded.into_iter().map(|(place, _)| place).collect()))
    }

    /// Gives each value that a call writes a register that nothing still needed is in.
    fn share_registers(&mut self) {
        let mut last_reads = vec![NONE; self.values.len()];
        for (number, call) in self.calls.iter().enumerate() {
            call.operands[..call.reads].iter().for_each(|&value| last_reads[value] = number);
        }
        self.results.iter().copied().chain(0..self.sources).for_each(|it| last_reads[it] = NONE);
        let (values, mut free) = (&mut self.values, Vec::new());
        for (number, call) in self.calls.iter().enumerate() {
            let (read, written) = call.operands.split_at(call.reads);
            let mut ended: Vec<_> = read.iter().filter(|&&it| last_reads[it] == number).collect();
            ended.sort_unstable();
            ended.dedup();
            for &value in written {
                // A call may write over an operand only if their elements are of one size.
                let donor = ended.iter().position(|&&it| values[it].size == values[value].size);
                let donor = donor.map(|at| values[*ended.swap_remove(at)].register);
                values[value].register = donor.or_else(|| free.pop()).unwrap_or(self.registers);
                self.registers = self.registers.max(values[value].register + 1);
            }
            free.extend(ended.into_iter().map(|&value| values[value].register));
        }
        self.busy += self.registers - self.sources;
    }

    /// How many elements a tile may have, for the registers to take about so many `bytes`.
    #[inline]
    pub(super) fn capacity(&self, bytes: usize) -> usize {
        let bytes = bytes >> (self.busy + 1).next_power_of_two().ilog2();
        (bytes.clamp(1 << 10, 4 << 10) >> self.widest.ilog2()).max(128)
    }
}

impl Value {
    fn new(origin: Origin, dtype: DataType, register: usize) -> Self {
        Self { origin, dtype, size: dtype.size(), register, is_repeated: false, is_copied: false }
    }
}
