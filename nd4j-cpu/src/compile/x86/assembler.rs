//! The bytes of an instruction.

use super::forms::Form;

pub(super) const RAX: u8 = 0;
pub(super) const RCX: u8 = 1;
pub(super) const RDX: u8 = 2;
pub(super) const RSI: u8 = 6;
pub(super) const RDI: u8 = 7;

/// The operand of an instruction that may be in memory.
#[derive(Clone, Copy, Debug)]
pub(super) enum Rm {
    Register(u8),
    /// `base + index * scale + offset`. The index is never `rsp`.
    Memory {
        base: u8,
        index: Option<(u8, usize)>,
        offset: i32,
    },
}

/// The lanes that an instruction of AVX-512 writes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Masking {
    /// 0 for all of them.
    pub register: u8,
    /// Whether the others become 0.
    pub clears: bool,
}

/// A vector instruction, with its operands under the names of their fields.
#[derive(Clone, Copy, Debug)]
pub(super) struct Vector {
    pub form: Form,
    /// 16, 32 or 64.
    pub bytes: usize,
    pub reg: u8,
    /// 0 where the form has no use for it.
    pub vvvv: u8,
    pub rm: Rm,
    pub immediate: u8,
    pub masking: Masking,
}

impl Form {
    pub(super) fn of(self, bytes: usize, reg: u8, rm: Rm) -> Vector {
        Vector { form: self, bytes, reg, vvvv: 0, rm, immediate: 0, masking: Masking::default() }
    }
}

/// An instruction on two operands of 64 bits. The first is written, and `Into` makes that `rm`.
#[derive(Clone, Copy, Debug)]
pub(super) enum General {
    Move,
    MoveInto,
    Add,
    AddInto,
    Xor,
    Address,
    SetBitInto,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Condition {
    Zero = 0x4,
    NotZero = 0x5,
    AtMostZero = 0xE,
    AboveZero = 0xF,
}

/// Adds instructions to some code. Under `EVEX`, every vector instruction has that encoding.
pub(super) struct Assembler<'a, const EVEX: bool>(pub &'a mut Vec<u8>);

impl<const EVEX: bool> Assembler<'_, EVEX> {
    pub(super) fn here(&self) -> usize {
        self.0.len()
    }

    pub(super) fn vector(&mut self, it: Vector) {
        let Vector { form, bytes, reg, vvvv, rm, immediate, masking } = it;
        let w = form.w[usize::from(EVEX)].expect("the instruction has this encoding");
        let (length, (x, b)) = (bytes.ilog2() as u8 - 4, extensions(rm));
        // Both prefixes hold the high bits of registers inverted.
        let first = !((reg >> 3 & 1) << 7 | x << 6 | b << 5) & 0xE0 | form.map;
        let second = w << 7 | (!vvvv & 15) << 3 | form.prefix;
        if EVEX {
            let third = u8::from(masking.clears) << 7 | length << 5 | (!vvvv >> 4 & 1) << 3;
            self.0.extend([0x62, first | !reg & 0x10, second | 4, third | masking.register]);
        } else {
            self.0.extend([0xC4, first, second | length << 2]);
        }
        self.0.push(form.opcode);
        // EVEX scales a short offset by a size that differs from form to form.
        self.operands(reg, rm, !EVEX);
        self.0.extend(form.has_immediate.then_some(immediate));
    }

    pub(super) fn general(&mut self, instruction: General, reg: u8, rm: Rm) {
        let opcode: &[u8] = match instruction {
            General::Move => &[0x8B],
            General::MoveInto => &[0x89],
            General::Add => &[0x03],
            General::AddInto => &[0x01],
            General::Xor => &[0x33],
            General::Address => &[0x8D],
            General::SetBitInto => &[0x0F, 0xAB],
        };
        self.long(opcode, reg, rm);
    }

    pub(super) fn add(&mut self, register: u8, number: i32) {
        self.long(&[0x81], 0, Rm::Register(register));
        self.0.extend(number.to_le_bytes());
    }

    pub(super) fn negate(&mut self, register: u8) {
        self.long(&[0xF7], 3, Rm::Register(register));
    }

    pub(super) fn set_rax(&mut self, bits: u64) {
        self.0.extend([0x48, 0xB8].into_iter().chain(bits.to_le_bytes()));
    }

    /// `kmovw`.
    pub(super) fn set_mask_from_rax(&mut self, mask: u8) {
        self.0.extend([0xC5, 0xF8, 0x92, 0xC0 | mask << 3]);
    }

    pub(super) fn push(&mut self, register: u8) {
        self.0.extend([0x40 | register >> 3, 0x50 | register & 7]);
    }

    pub(super) fn pop(&mut self, register: u8) {
        self.0.extend([0x40 | register >> 3, 0x58 | register & 7]);
    }

    /// `vzeroupper` and `ret`.
    pub(super) fn leave(&mut self) {
        self.0.extend([0xC5, 0xF8, 0x77, 0xC3]);
    }

    pub(super) fn jump_back(&mut self, condition: Condition, target: usize) {
        self.0.extend([0x0F, 0x80 | condition as u8]);
        self.0.extend((target as i32 - (self.here() + 4) as i32).to_le_bytes());
    }

    /// A jump that must be given to [`land`](Self::land).
    #[must_use]
    pub(super) fn jump_ahead(&mut self, condition: Condition) -> usize {
        self.jump_back(condition, 0);
        self.here()
    }

    pub(super) fn land(&mut self, jump: usize) {
        let distance = (self.here() - jump) as i32;
        self.0[jump - 4..jump].copy_from_slice(&distance.to_le_bytes());
    }

    fn long(&mut self, opcode: &[u8], reg: u8, rm: Rm) {
        let (x, b) = extensions(rm);
        self.0.push(0x48 | reg >> 3 << 2 | x << 1 | b);
        self.0.extend(opcode);
        self.operands(reg, rm, true);
    }

    /// The ModRM byte, and what it calls for.
    fn operands(&mut self, reg: u8, rm: Rm, has_short_offsets: bool) {
        let reg = (reg & 7) << 3;
        let (base, index, offset) = match rm {
            Rm::Register(register) => return self.0.push(0xC0 | reg | register & 7),
            Rm::Memory { base, index, offset } => (base & 7, index, offset),
        };
        let (mode, offset_bytes) = match i8::try_from(offset) {
            // With no offset, this base would mean none.
            Ok(0) if base != 5 => (0x00, 0),
            Ok(_) if has_short_offsets => (0x40, 1),
            _ => (0x80, 4),
        };
        // An index of 4 means none.
        let (index, scale) = index.unwrap_or((4, 1));
        self.0.extend([mode | reg | 4, (scale.ilog2() as u8) << 6 | (index & 7) << 3 | base]);
        self.0.extend(&offset.to_le_bytes()[..offset_bytes]);
    }
}

/// The bits X and B, which extend the registers of `rm`.
fn extensions(rm: Rm) -> (u8, u8) {
    match rm {
        Rm::Register(register) => (register >> 4, register >> 3 & 1),
        Rm::Memory { base, index, .. } => (index.map_or(0, |(index, _)| index >> 3), base >> 3),
    }
}
