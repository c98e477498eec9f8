//! Gives the values of a [`Body`] registers, and slots in the frame where those run out.
//!
//! A body is straight, so each value's next use is known, and the one that is needed last gives way.

use std::cmp::Reverse;

use super::body::{Body, Kind, Pace, Value};

/// The most copies of a body that are interleaved, so that each hides the others' latency.
const MOST_COPIES: usize = 8;

/// How many independent operations keep a processor busy: four units, each three cycles deep.
const IN_FLIGHT: usize = 12;

/// The most nodes in all those copies, which should fit the processor's cache of decoded instructions.
const MOST_NODES: usize = 320;

/// The fewest registers that any instruction can be computed in.
const FEWEST: usize = 4;

/// A value's next use, when it has none.
const NEVER: Value = Value::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Place {
    Register(u8),
    Slot(usize),
    /// A vector of an operand, by the copy of the body that it belongs to.
    Elements {
        operand: usize,
        copy: usize,
    },
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Instruction {
    Load {
        to: u8,
        from: Place,
        size: usize,
    },
    Spill {
        slot: usize,
        from: u8,
        size: usize,
    },
    /// Only the last argument may be outside a register. `to` may be an argument's register, except in
    /// a write of bytes, for which it is one to work in.
    Run {
        node: Value,
        copy: usize,
        to: u8,
        args: [Place; 3],
    },
}

/// What holds for every part of a loop.
pub(super) struct Allocation<'a> {
    body: &'a Body,
    /// How many copies of the body there is room for.
    pub copies: usize,
    /// Those that are not kept for one value.
    registers: usize,
    /// For each node, its first use at its own pace, and each argument's next use after it.
    uses: Vec<(Value, [Value; 3])>,
    /// Where each value waits that a quicker pace uses: a slot, and perhaps also a register.
    homes: Vec<Option<(usize, Option<u8>)>>,
    /// The slots that are homes come first. Slot 0 is the encoder's.
    first_free: usize,
    /// How many slots the parts so far need.
    pub slots: usize,
}

impl<'a> Allocation<'a> {
    pub(super) fn new(body: &'a Body, registers: usize) -> Self {
        let nodes = &body.nodes;
        let (mut uses, mut demand) = (vec![(NEVER, [NEVER; 3]); nodes.len()], vec![0; nodes.len()]);
        for (index, node) in nodes.iter().enumerate().rev() {
            for (k, &arg) in node.args().iter().enumerate() {
                uses[index].1[k] = uses[arg].0;
            }
            for &arg in node.args() {
                match nodes[arg].pace == node.pace {
                    true => uses[arg].0 = index,
                    false => {
                        demand[arg] += if node.pace == Pace::Element { nodes.len() } else { 1 }
                    }
                }
            }
        }
        let mut kept: Vec<_> = (0..nodes.len()).filter(|&node| demand[node] > 0).collect();
        kept.sort_by_key(|&node| Reverse(demand[node]));
        let (mut homes, first_free) = (vec![None; nodes.len()], kept.len() + 1);
        for (&node, slot) in kept.iter().zip(1..) {
            homes[node] = Some((slot, None));
        }
        let mut this = Self { body, copies: 1, registers, uses, homes, first_free, slots: 0 };

        // A trial shows how many registers one copy needs: for what it computes, and to read nothing twice.
        let (needed, wanted) = Pass::new(&this, Pace::Element, 1, true).run().peaks;
        let (count, chain) = work(body);
        let room = (registers - kept.len().min(registers / 2)) / needed.max(1);
        let copies = (IN_FLIGHT * chain / count).min(room).min(MOST_NODES / count);
        this.copies = 1 << copies.clamp(1, MOST_COPIES).ilog2();
        let [needed, wanted] = [needed, wanted].map(|each| each * this.copies + 1);
        let working = registers.saturating_sub(kept.len()).max(registers / 2).clamp(needed, wanted);
        // The others become homes.
        let spare = registers - working.clamp(FEWEST, registers);
        for &node in kept.iter().take(spare) {
            this.registers -= 1;
            this.homes[node] = this.homes[node].map(|(slot, _)| (slot, Some(this.registers as u8)));
        }
        this
    }

    /// The instructions for `copies` of the nodes that have this `pace`. Unless `is_whole`, only loads
    /// and stores touch the operands, so that they can stop short of a whole vector.
    pub(super) fn part(&mut self, pace: Pace, copies: usize, is_whole: bool) -> Vec<Instruction> {
        let Pass { mut instructions, slots, .. } = Pass::new(self, pace, copies, is_whole).run();
        self.slots = self.slots.max(slots);
        for (node, home) in self.body.nodes.iter().zip(&self.homes) {
            if let (true, &Some((slot, Some(to)))) = (node.pace == pace, home) {
                instructions.push(Instruction::Load {
                    to,
                    from: Place::Slot(slot),
                    size: node.size,
                });
            }
        }
        instructions
    }
}

/// How many nodes are computed for each vector, and the most of them that wait for each other in turn.
fn work(body: &Body) -> (usize, usize) {
    let mut chains = vec![0; body.nodes.len()];
    for (index, node) in body.nodes.iter().enumerate() {
        if node.pace == Pace::Element && !body.is_stored(index) {
            chains[index] = 1 + node.args().iter().map(|&arg| chains[arg]).max().unwrap_or(0);
        }
    }
    (chains.iter().filter(|&&chain| chain > 0).count(), chains.into_iter().max().unwrap_or(0))
}

/// One copy of one node's value.
#[derive(Clone, Copy)]
struct State {
    register: Option<u8>,
    /// Where it can be loaded from.
    saved: Option<Place>,
    next_use: Value,
}

/// One walk over the nodes of one pace.
struct Pass<'a> {
    all: &'a Allocation<'a>,
    pace: Pace,
    copies: usize,
    is_whole: bool,
    /// Those of one node are side by side.
    states: Vec<State>,
    /// Which of those each register holds.
    holders: Vec<Option<usize>>,
    free_slots: Vec<usize>,
    slots: usize,
    /// The most values that were in registers between two instructions: computed ones, and any.
    peaks: (usize, usize),
    instructions: Vec<Instruction>,
}

impl<'a> Pass<'a> {
    fn new(all: &'a Allocation<'a>, pace: Pace, copies: usize, is_whole: bool) -> Self {
        let state = |number: usize| {
            let (node, copy) = (number / copies, number % copies);
            let saved = match (all.body.nodes[node].kind, all.homes[node]) {
                (Kind::Read(operand), _) if all.body.is_stored(node) => {
                    Some(Place::Elements { operand, copy })
                }
                (_, home) => home.map(|(slot, _)| Place::Slot(slot)),
            };
            State { register: None, saved, next_use: all.uses[node].0 }
        };
        let states = (0..all.body.nodes.len() * copies).map(state).collect();
        let (holders, slots) = (vec![None; all.registers], all.first_free);
        let (free_slots, instructions) = Default::default();
        Self {
            all,
            pace,
            copies,
            is_whole,
            states,
            holders,
            free_slots,
            slots,
            peaks: (0, 0),
            instructions,
        }
    }

    fn run(mut self) -> Self {
        let body = self.all.body;
        for node in 0..body.nodes.len() {
            if body.nodes[node].pace == self.pace && !body.is_stored(node) {
                (0..self.copies).for_each(|copy| self.compute(node, copy));
            }
        }
        self
    }

    fn compute(&mut self, index: Value, copy: usize) {
        let (all, node) = (self.all, &self.all.body.nodes[index]);
        let (mut args, mut in_use) = ([Place::Register(0); 3], 0_u32);
        for (k, &arg) in node.args().iter().enumerate() {
            let may_stay = k + 1 == node.args().len() && matches!(node.kind, Kind::Compute(_));
            let is_last_use = all.uses[index].1[k] == NEVER;
            args[k] = self.fetch(arg, copy, may_stay, is_last_use, in_use);
            if let Place::Register(register) = args[k] {
                in_use |= 1 << register;
            }
        }
        let mut to = match node.kind {
            Kind::Write(operand) if all.body.operands[operand].0 == 1 => self.vacate(in_use),
            _ => 0,
        };
        let mut ended = Vec::new();
        for (&arg, next_use) in node.args().iter().zip(all.uses[index].1) {
            let state = &mut self.states[arg * self.copies + copy];
            state.next_use = next_use;
            if next_use == NEVER && all.body.nodes[arg].pace == self.pace {
                state.register.take().inspect(|&it| self.holders[usize::from(it)] = None);
                ended.extend(state.saved.take());
            }
        }
        if !matches!(node.kind, Kind::Write(_)) {
            to = self.vacate(0);
            if all.uses[index].0 != NEVER {
                self.hold(to, index * self.copies + copy);
            }
        }
        self.instructions.push(Instruction::Run { node: index, copy, to, args });
        if let Some((slot, _)) = all.homes[index] {
            self.instructions.push(Instruction::Spill { slot, from: to, size: node.size });
        }
        // Only now, since the instruction may have read one.
        self.free_slots.extend(ended.into_iter().filter_map(|place| match place {
            Place::Slot(slot) if slot >= all.first_free => Some(slot),
            _ => None,
        }));
        let held = self.holders.iter().flatten();
        let computed = held.clone().filter(|&&it| self.states[it].saved.is_none()).count();
        self.peaks = (self.peaks.0.max(computed), self.peaks.1.max(held.count()));
    }

    /// Brings an argument to a register that is not `in_use`, unless it `may_stay` and had better.
    fn fetch(
        &mut self,
        arg: Value,
        copy: usize,
        may_stay: bool,
        is_last: bool,
        in_use: u32,
    ) -> Place {
        let (node, number) = (&self.all.body.nodes[arg], arg * self.copies + copy);
        let (is_own, State { register, saved, .. }) = (node.pace == self.pace, self.states[number]);
        let home = self.all.homes[arg].and_then(|(_, register)| register);
        if let Some(register) = if is_own { register } else { home } {
            return Place::Register(register);
        }
        let from = saved.expect("a value leaves its register only once it is saved");
        let is_worth_holding = is_own && !is_last && self.holders.contains(&None);
        if may_stay && !is_worth_holding && (self.is_whole || matches!(from, Place::Slot(_))) {
            return from;
        }
        let to = self.vacate(in_use);
        self.instructions.push(Instruction::Load { to, from, size: node.size });
        if is_own {
            self.hold(to, number);
        }
        Place::Register(to)
    }

    fn hold(&mut self, register: u8, number: usize) {
        self.holders[usize::from(register)] = Some(number);
        self.states[number].register = Some(register);
    }

    /// An empty register that is not `in_use`.
    fn vacate(&mut self, in_use: u32) -> u8 {
        // Of two that are next needed by one node, the one that is in memory already goes first.
        let wait = |&register: &usize| {
            let state = self.holders[register].map(|it| self.states[it]);
            state.map_or((NEVER, true), |it| (it.next_use, it.saved.is_some()))
        };
        let candidates = (0..self.holders.len()).filter(|register| in_use >> register & 1 == 0);
        let register = candidates.rev().max_by_key(wait).expect("there are enough registers");
        if let Some(number) = self.holders[register].take() {
            self.states[number].register = None;
            if self.states[number].saved.is_none() {
                let slot = self.free_slots.pop().unwrap_or(self.slots);
                self.slots = self.slots.max(slot + 1);
                self.states[number].saved = Some(Place::Slot(slot));
                let size = self.all.body.size(number / self.copies);
                self.instructions.push(Instruction::Spill { slot, from: register as u8, size });
            }
        }
        register as u8
    }
}
