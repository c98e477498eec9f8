//! The instructions for each node. A mask is a vector under AVX-512 too, and only passes through `k1`.

use super::assembler::{General, Masking, RAX, Rm, Vector};
use super::forms::*;
use super::{Extent, Function, LAST_LANES, slot};
use crate::compile::Pace;
use crate::compile::allocate::{Instruction, Place};
use crate::compile::body::{Direction, Kind, Op, Relation};

const K1: u8 = 1;

/// The one of two that is for lanes of `size` bytes.
fn by_size(size: usize, narrow: Form, wide: Form) -> Form {
    if size == 4 { narrow } else { wide }
}

fn register(place: Place) -> u8 {
    let Place::Register(register) = place else { unreachable!("only the last may be in memory") };
    register
}

impl<const EVEX: bool> Function<'_, EVEX> {
    pub(super) fn emit(&mut self, part: &[Instruction]) {
        for &instruction in part {
            match instruction {
                Instruction::Load { to, from: Place::Elements { operand, copy }, size } => {
                    self.read(to, operand, copy, size);
                }
                Instruction::Load { to, from, size } => {
                    let from = self.locate(from);
                    self.code.vector(VMOVUPS.of(self.lanes * size, to, from));
                }
                Instruction::Spill { slot: to, from, size } => {
                    self.code.vector(VMOVUPS_OUT.of(self.lanes * size, from, slot(to)));
                }
                Instruction::Run { node, copy, to, args } => {
                    let node = &self.body.nodes[node];
                    match node.kind {
                        Kind::Literal(bits) => {
                            self.code.set_rax(bits);
                            self.code.general(General::MoveInto, RAX, slot(0));
                            self.broadcast(to, slot(0), node.size);
                        }
                        Kind::Read(operand) => self.read(to, operand, copy, node.size),
                        Kind::Write(operand) => self.write(operand, copy, register(args[0]), to),
                        Kind::Compute(op) => {
                            let sizes = (self.body.size(node.args()[0]), node.size);
                            self.compute(op, sizes, to, &args[..node.args().len()]);
                        }
                    }
                }
            }
        }
    }

    fn locate(&mut self, place: Place) -> Rm {
        match place {
            Place::Register(register) => Rm::Register(register),
            Place::Slot(number) => slot(number),
            Place::Elements { operand, copy } => self.elements(operand, copy),
        }
    }

    /// The lanes of an operand that may be touched.
    fn masking(&self, clears: bool) -> Masking {
        match self.extent {
            Extent::Masked => Masking { register: LAST_LANES, clears },
            _ => Masking::default(),
        }
    }

    fn broadcast(&mut self, to: u8, from: Rm, size: usize) {
        self.code.vector(by_size(size, VBROADCASTSS, VBROADCASTSD).of(self.lanes * size, to, from));
    }

    fn read(&mut self, to: u8, operand: usize, copy: usize, size: usize) {
        let ((stored, pace), bytes) = (self.body.operands[operand], self.lanes * size);
        let (from, extend) = (self.elements(operand, copy), by_size(size, VPMOVZXBD, VPMOVZXBQ));
        let (is_one, masking) =
            (pace != Pace::Element || self.extent == Extent::Single, self.masking(true));
        let load = match stored {
            1 if is_one => VPBROADCASTB.of(16, to, from),
            1 if self.extent == Extent::Masked => Vector { masking, ..VMOVDQU8.of(16, to, from) },
            1 => return self.code.vector(extend.of(bytes, to, from)),
            _ if is_one => return self.broadcast(to, from, size),
            _ => Vector { masking, ..by_size(size, VMOVUPS, VMOVUPD).of(bytes, to, from) },
        };
        self.code.vector(load);
        if stored == 1 {
            self.code.vector(extend.of(bytes, to, Rm::Register(to)));
        }
    }

    fn write(&mut self, operand: usize, copy: usize, from: u8, spare: u8) {
        let ((size, _), widest) = (self.body.operands[operand], self.body.widest);
        let (to, masking) = (self.elements(operand, copy), self.masking(false));
        let store = match (self.extent, size) {
            (Extent::Single, 1) => VPEXTRB.of(16, from, to),
            (Extent::Single, _) => by_size(size, VMOVSS, VMOVSD).of(16, from, to),
            (_, 1) if EVEX => by_size(widest, VPMOVDB, VPMOVQB).of(64, from, to),
            (_, 1) => {
                // Each packing halves the lanes.
                let other = Rm::Register(spare);
                self.code.vector(Vector { immediate: 1, ..VEXTRACTI128.of(32, from, other) });
                self.code.vector(Vector { vvvv: from, ..VPACKSSDW.of(16, spare, other) });
                for form in [VPACKSSDW, VPACKSSWB].into_iter().skip(usize::from(widest == 4)) {
                    self.code.vector(Vector { vvvv: spare, ..form.of(16, spare, other) });
                }
                by_size(self.lanes, VMOVSS, VMOVSD).of(16, spare, to)
            }
            _ => by_size(size, VMOVUPS_OUT, VMOVUPD_OUT).of(self.lanes * size, from, to),
        };
        self.code.vector(Vector { masking, ..store });
    }

    /// `op`, from lanes of one size to lanes of another, or of the same.
    fn compute(&mut self, op: Op, (from, size): (usize, usize), to: u8, args: &[Place]) {
        let (bytes, last) = (self.lanes * from.max(size), self.locate(args[args.len() - 1]));
        let vvvv = args.len().checked_sub(2).map_or(0, |before| register(args[before]));
        let (narrow, wide, immediate) = match op {
            Op::FloatAdd => (VADDPS, VADDPD, 0),
            Op::FloatSubtract => (VSUBPS, VSUBPD, 0),
            Op::FloatMultiply => (VMULPS, VMULPD, 0),
            Op::FloatDivide => (VDIVPS, VDIVPD, 0),
            Op::FloatLesser => (VMINPS, VMINPD, 0),
            Op::FloatGreater => (VMAXPS, VMAXPD, 0),
            Op::FloatCompare(relation) => (VCMPPS, VCMPPD, predicate(relation)),
            Op::Sqrt => (VSQRTPS, VSQRTPD, 0),
            Op::Round(direction) => (VROUNDPS, VROUNDPD, rounding(direction)),
            Op::Add => (VPADDD, VPADDQ, 0),
            Op::Subtract => (VPSUBD, VPSUBQ, 0),
            Op::MultiplyLow => (VPMULLD, VPMULUDQ, 0),
            Op::Equal => (VPCMPEQD, VPCMPEQQ, 0),
            Op::Greater => (VPCMPGTD, VPCMPGTQ, 0),
            Op::ShiftLeft => (VPSLLVD, VPSLLVQ, 0),
            Op::ShiftRight => (VPSRLVD, VPSRLVQ, 0),
            Op::And => (VPAND, VPAND, 0),
            Op::AndNot => (VPANDN, VPANDN, 0),
            Op::Or => (VPOR, VPOR, 0),
            Op::Xor => (VPXOR, VPXOR, 0),
            Op::Convert => (VCVTPD2PS, VCVTPS2PD, 0),
            Op::ToFloat => (VCVTDQ2PS, VCVTDQ2PD, 0),
            Op::ToInteger if from == 4 => (VCVTTPS2DQ, VCVTTPS2DQ, 0),
            Op::ToInteger => (VCVTTPD2DQ, VCVTTPD2DQ, 0),
            Op::SignExtend => (VPMOVSXDQ, VPMOVSXDQ, 0),
            Op::ZeroExtend => (VPMOVZXDQ, VPMOVZXDQ, 0),
            Op::Truncate => return self.truncate(to, last),
            Op::Blend if EVEX => {
                self.code.vector(VPMOVD2M.of(bytes, K1, Rm::Register(register(args[0]))));
                let masking = Masking { register: K1, clears: false };
                return self.code.vector(Vector { vvvv, masking, ..VBLENDMPS.of(bytes, to, last) });
            }
            Op::Blend => (VBLENDVPS, VBLENDVPS, register(args[0]) << 4),
        };
        let whole = Vector { vvvv, immediate, ..by_size(size, narrow, wide).of(bytes, to, last) };
        if EVEX && whole.form.shape == Shape::Comparison {
            self.code.vector(Vector { reg: K1, ..whole });
            self.code.vector(by_size(size, VPMOVM2D, VPMOVM2Q).of(bytes, to, Rm::Register(K1)));
        } else {
            self.code.vector(whole);
        }
    }

    fn truncate(&mut self, to: u8, from: Rm) {
        /// A shuffle that brings the first and the third of four to the front.
        const EVEN: u8 = 0b10_00;
        if EVEX {
            let from = if let Rm::Register(from) = from {
                from
            } else {
                self.code.vector(VMOVUPS.of(64, to, from));
                to
            };
            self.code.vector(VPMOVQD.of(64, from, Rm::Register(to)));
        } else {
            self.code.vector(Vector { immediate: EVEN, ..VPSHUFD.of(32, to, from) });
            self.code.vector(Vector { immediate: EVEN, ..VPERMQ.of(32, to, Rm::Register(to)) });
        }
    }
}

fn predicate(relation: Relation) -> u8 {
    match relation {
        Relation::Equal => 0,
        Relation::Less => 1,
        Relation::LessEqual => 2,
        Relation::Unordered => 3,
        Relation::NotEqual => 4,
    }
}

fn rounding(direction: Direction) -> u8 {
    match direction {
        Direction::Nearest => 0,
        Direction::Down => 1,
        Direction::Up => 2,
        Direction::ToZero => 3,
    }
}
