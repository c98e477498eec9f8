//! The loops around a [`Body`], for AVX2 or, under `EVEX`, for AVX-512.
//!
//! The function's arguments stay where they arrive: the cursors in `rdi`, the width in `rsi` and the
//! height in `rdx`. Each operand's pointer is to the end of its row, and `rcx` counts up to 0 from there.

mod assembler;
mod forms;
mod select;
#[cfg(test)]
mod tests;

use assembler::Condition::{AboveZero, AtMostZero, NotZero, Zero};
use assembler::{Assembler, General, RAX, RCX, RDI, RDX, RSI, Rm};

use super::allocate::{Allocation, Instruction};
use super::{Body, Cursor, Pace, SLOT};

/// The registers for pointers. A function must restore all but the first four.
const POINTERS: [u8; 10] = [8, 9, 10, 11, 3, 5, 12, 13, 14, 15];

/// The mask register for the last lanes of a row.
const LAST_LANES: u8 = 7;

/// How many elements of each operand a copy of the body takes.
#[derive(Clone, Copy, PartialEq)]
enum Extent {
    Vector,
    /// Those in [`LAST_LANES`].
    Masked,
    /// One, which fills every lane.
    Single,
}

struct Function<'a, const EVEX: bool> {
    code: Assembler<'a, EVEX>,
    body: &'a Body,
    /// The elements in a vector.
    lanes: usize,
    /// For each operand, the register that holds its pointer. Otherwise its cursor does.
    pointers: Vec<Option<u8>>,
    extent: Extent,
    /// How many elements `rcx` has already been moved on by.
    ahead: usize,
}

/// Adds the function to `bytes`, and gives the number of slots in its frame.
pub(super) fn encode<const EVEX: bool>(body: &Body, bytes: &mut Vec<u8>) -> usize {
    let (vector, registers) = if EVEX { (64, 32) } else { (32, 16) };
    let mut allocation = Allocation::new(body, registers);
    let mut spare = POINTERS.into_iter();
    let pointer = |&(_, pace): &_| if pace == Pace::Element { spare.next() } else { None };
    let pointers: Vec<_> = body.operands.iter().map(pointer).collect();
    let saved: Vec<_> = pointers.iter().flatten().skip(4).copied().collect();
    let (code, lanes) = (Assembler::<EVEX>(bytes), vector / body.widest);
    let mut function = Function { code, body, lanes, pointers, extent: Extent::Vector, ahead: 0 };

    saved.iter().for_each(|&register| function.code.push(register));
    function.find_ends();
    function.emit(&allocation.part(Pace::Never, 1, true));
    let row = function.code.here();
    function.emit(&allocation.part(Pace::Row, 1, true));
    function.row(&mut allocation);
    function.next_row();
    function.code.add(RDX, -1);
    function.code.jump_back(NotZero, row);
    saved.iter().rev().for_each(|&register| function.code.pop(register));
    function.code.leave();
    allocation.slots
}

impl<const EVEX: bool> Function<'_, EVEX> {
    /// Points each operand that moves with the elements at the end of its first row.
    fn find_ends(&mut self) {
        for (operand, &(size, pace)) in self.body.operands.iter().enumerate() {
            if pace == Pace::Element {
                let base = self.pointers[operand].unwrap_or(RAX);
                self.code.general(General::Move, base, cursor(operand, false));
                let end = Rm::Memory { base, index: Some((RSI, size)), offset: 0 };
                self.code.general(General::Address, base, end);
                if base == RAX {
                    self.code.general(General::MoveInto, RAX, cursor(operand, false));
                }
            }
        }
    }

    fn next_row(&mut self) {
        for (operand, &(_, pace)) in self.body.operands.iter().enumerate() {
            if let Some(pointer) = self.pointers[operand] {
                self.code.general(General::Add, pointer, cursor(operand, true));
            } else if pace != Pace::Never {
                self.code.general(General::Move, RAX, cursor(operand, true));
                self.code.general(General::AddInto, RAX, cursor(operand, false));
            }
        }
    }

    /// Interleaved vectors, then lone ones, and then what is left.
    fn row(&mut self, allocation: &mut Allocation<'_>) {
        self.code.general(General::Move, RCX, Rm::Register(RSI));
        self.code.negate(RCX);
        let copies = allocation.copies;
        let mut ends = Vec::new();
        for copies in [copies, 1].into_iter().skip(usize::from(copies == 1)) {
            let part = allocation.part(Pace::Element, copies, true);
            self.repeat(&part, Extent::Vector, copies * self.lanes);
            ends.push(self.code.jump_ahead(Zero));
        }
        let part = allocation.part(Pace::Element, 1, false);
        if EVEX {
            self.code.negate(RCX);
            self.code.general(General::Xor, RAX, Rm::Register(RAX));
            self.code.general(General::SetBitInto, RCX, Rm::Register(RAX));
            self.code.add(RAX, -1);
            self.code.set_mask_from_rax(LAST_LANES);
            self.code.negate(RCX);
            (self.extent, self.ahead) = (Extent::Masked, 0);
            self.emit(&part);
        } else {
            self.repeat(&part, Extent::Single, 1);
        }
        ends.into_iter().for_each(|jump| self.code.land(jump));
    }

    /// Runs `part` for as long as `count` elements remain. The flags then say whether none does.
    fn repeat(&mut self, part: &[Instruction], extent: Extent, count: usize) {
        (self.extent, self.ahead) = (extent, count);
        self.code.add(RCX, count as i32);
        let (skip, top) = (self.code.jump_ahead(AboveZero), self.code.here());
        self.emit(part);
        self.code.add(RCX, count as i32);
        self.code.jump_back(AtMostZero, top);
        self.code.land(skip);
        self.code.add(RCX, -(count as i32));
    }

    /// Where the elements of `operand` are for one copy of the body. This may use `rax`.
    fn elements(&mut self, operand: usize, copy: usize) -> Rm {
        let base = self.pointers[operand].unwrap_or_else(|| {
            self.code.general(General::Move, RAX, cursor(operand, false));
            RAX
        });
        let (size, Pace::Element) = self.body.operands[operand] else {
            return Rm::Memory { base, index: None, offset: 0 };
        };
        let offset = ((copy * self.lanes) as i32 - self.ahead as i32) * size as i32;
        Rm::Memory { base, index: Some((RCX, size)), offset }
    }
}

/// The pointer of an operand's [`Cursor`], or its `pitch`.
fn cursor(operand: usize, pitch: bool) -> Rm {
    let field = if pitch { std::mem::offset_of!(Cursor, pitch) } else { 0 };
    Rm::Memory { base: RDI, index: None, offset: (operand * size_of::<Cursor>() + field) as i32 }
}

/// The frame lies below the cursors.
fn slot(slot: usize) -> Rm {
    Rm::Memory { base: RDI, index: None, offset: -(((slot + 1) * SLOT) as i32) }
}
