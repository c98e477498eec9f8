//! Every form of instruction, as an independent decoder reads it.

use iced_x86::{Decoder, DecoderOptions, EncodingKind, Instruction, OpKind, Register};

use super::assembler::{Assembler, Condition, General, Masking, Rm, Vector};
use super::forms::{ALL, Form, Shape};

const GENERAL: [&str; 16] = [
    "RAX", "RCX", "RDX", "RBX", "RSP", "RBP", "RSI", "RDI", "R8", "R9", "R10", "R11", "R12", "R13",
    "R14", "R15",
];

/// The instructions that `emit` makes, which must take up its bytes exactly.
fn decode<const EVEX: bool>(emit: impl FnOnce(&mut Assembler<'_, EVEX>)) -> Vec<Instruction> {
    let mut bytes = Vec::new();
    emit(&mut Assembler(&mut bytes));
    let all = Vec::from_iter(Decoder::new(64, &bytes, DecoderOptions::NONE));
    assert!(all.iter().all(|it| !it.is_invalid()), "{bytes:02x?}");
    all
}

/// The name, and then each operand.
fn words(it: &Instruction) -> Vec<String> {
    let operand = |k| match it.op_kind(k) {
        OpKind::Register => format!("{:?}", it.op_register(k)),
        OpKind::Memory => {
            let index = (it.memory_index() != Register::None)
                .then(|| (format!("{:?}", it.memory_index()), it.memory_index_scale() as usize));
            let (base, offset) = (it.memory_base(), it.memory_displacement64() as i64);
            format!("{} at {base:?} {index:?} {offset}", it.memory_size().size())
        }
        OpKind::NearBranch64 => it.near_branch_target().to_string(),
        _ => (it.immediate(k) as i64).to_string(),
    };
    let name = format!("{:?}", it.mnemonic()).to_uppercase();
    [name].into_iter().chain((0..it.op_count()).map(operand)).collect()
}

fn vector(register: u8, bytes: usize) -> String {
    format!("{}MM{register}", ["X", "Y", "Z"][bytes.max(16).ilog2() as usize - 4])
}

fn memory(rm: Rm, bytes: usize) -> String {
    let Rm::Memory { base, index, offset } = rm else { unreachable!() };
    let index = index.map(|(index, scale)| (GENERAL[usize::from(index)], scale));
    format!("{bytes} at {} {index:?} {offset}", GENERAL[usize::from(base)])
}

/// Every base, with each kind of index, and offsets on both sides of each change of size.
fn addresses() -> impl Iterator<Item = Rm> {
    let indices = [None, Some((1, 1)), Some((1, 4)), Some((6, 8)), Some((12, 2))];
    let offsets = [0, 1, 64, 127, 128, -128, -129, -8192];
    (0..16).flat_map(move |base| {
        indices
            .into_iter()
            .flat_map(move |index| offsets.map(|offset| Rm::Memory { base, index, offset }))
    })
}

/// What the operands should be, if the form can take these.
fn operands<const EVEX: bool>(it: Vector) -> Option<Vec<String>> {
    let Vector { form: Form { shape, has_immediate, .. }, bytes, reg, vvvv, rm, immediate, .. } =
        it;
    let is_register = matches!(rm, Rm::Register(_));
    let other = |bytes| match rm {
        Rm::Register(register) => vector(register, bytes),
        _ => memory(rm, bytes),
    };
    let (wide, second, mask) = (vector(reg, bytes), vector(vvvv, bytes), format!("K{reg}"));
    let all = match (shape, rm) {
        (Shape::Blend, _) => {
            return Some(vec![wide, second, other(bytes), vector(immediate >> 4, bytes)]);
        }
        (Shape::Comparison, _) if EVEX => (reg < 8).then(|| vec![mask, second, other(bytes)])?,
        (Shape::Binary | Shape::Comparison, _) => vec![wide, second, other(bytes)],
        (Shape::Load(times), _) => vec![wide, other(bytes / times)],
        (Shape::Store(times), _) => vec![other(bytes / times), wide],
        (Shape::Halve, _) => vec![vector(reg, bytes / 2), other(bytes)],
        (Shape::Broadcast(size), _) if !is_register => vec![wide, other(size)],
        (Shape::StoreFirst(size), _) if !is_register => vec![other(size), wide],
        (Shape::FromMask, Rm::Register(from @ ..8)) => vec![wide, format!("K{from}")],
        (Shape::ToMask, _) if is_register && reg < 8 => vec![mask, other(bytes)],
        _ => return None,
    };
    Some(all.into_iter().chain(has_immediate.then(|| immediate.to_string())).collect())
}

fn check_forms<const EVEX: bool>() {
    let count = if EVEX { 32 } else { 16 };
    let encoding = if EVEX { EncodingKind::EVEX } else { EncodingKind::VEX };
    for &(names, form) in ALL.iter().filter(|(_, form)| form.w[usize::from(EVEX)].is_some()) {
        let name = names[if EVEX { names.len() - 1 } else { 0 }].trim_end_matches("_OUT");
        let lengths: &[usize] = match (name, form.shape) {
            (_, Shape::StoreFirst(_)) => &[16],
            ("VPERMQ" | "VEXTRACTI128", _) => &[32],
            _ => &[16, 32, 64][usize::from(name == "VBROADCASTSD")..2 + usize::from(EVEX)],
        };
        let has_second = matches!(form.shape, Shape::Binary | Shape::Comparison | Shape::Blend);
        let (mut rng, mut checked) = (fastrand::Rng::with_seed(0), 0);
        for rm in
            (0..count * 8).map(|it: usize| Rm::Register((it % count) as u8)).chain(addresses())
        {
            let mut it = form.of(*rng.choice(lengths).unwrap(), rng.u8(..count as u8), rm);
            (it.vvvv, it.immediate) =
                (rng.u8(..count as u8) * u8::from(has_second), rng.u8(..) & 0xF7);
            if EVEX && rng.bool() && !matches!(form.shape, Shape::FromMask | Shape::ToMask) {
                let clears = matches!(form.shape, Shape::Load(_)) && rng.bool();
                it.masking = Masking { register: rng.u8(1..8), clears };
            }
            let Some(operands) = operands::<EVEX>(it) else { continue };
            let [decoded] = decode::<EVEX>(|code| code.vector(it))[..] else { panic!("{it:?}") };
            assert_eq!(words(&decoded), [vec![name.to_owned()], operands].concat());
            let register = if decoded.has_op_mask() { decoded.op_mask().number() as u8 } else { 0 };
            assert_eq!(Masking { register, clears: decoded.zeroing_masking() }, it.masking);
            assert_eq!((decoded.encoding(), decoded.is_broadcast()), (encoding, false));
            checked += 1;
        }
        assert!(checked > 30, "{name}");
    }
}

#[test]
fn each_vector_form_decodes_to_what_was_meant() {
    check_forms::<false>();
    check_forms::<true>();
}

fn text(emit: impl FnOnce(&mut Assembler<'_, false>)) -> String {
    Vec::from_iter(decode(emit).iter().map(|it| words(it).join(" "))).join("; ")
}

#[test]
fn each_general_form_decodes_to_what_was_meant() {
    use General::*;
    let forms = [(Move, "MOV"), (Add, "ADD"), (Xor, "XOR"), (Address, "LEA")];
    let reversed = [(MoveInto, "MOV"), (AddInto, "ADD"), (SetBitInto, "BTS")];
    for (number, (form, name)) in forms.into_iter().chain(reversed).enumerate() {
        let registers = (0..16).map(Rm::Register).filter(|_| name != "LEA");
        for (rm, reg) in registers.chain(addresses()).zip((0..16).chain(3..4).cycle()) {
            let mut sides = [
                GENERAL[usize::from(reg)].to_owned(),
                match rm {
                    Rm::Register(other) => GENERAL[usize::from(other)].to_owned(),
                    _ => memory(rm, if name == "LEA" { 0 } else { 8 }),
                },
            ];
            sides.rotate_left(usize::from(number >= forms.len()));
            assert_eq!(
                text(|code| code.general(form, reg, rm)),
                format!("{name} {}", sides.join(" "))
            );
        }
    }
    for (register, name) in (0..).zip(GENERAL) {
        let all = text(|code| {
            code.add(register, -70_000);
            code.negate(register);
            code.push(register);
            code.pop(register);
        });
        assert_eq!(all, format!("ADD {name} -70000; NEG {name}; PUSH {name}; POP {name}"));
    }
    let rest = text(|code| {
        let ahead = [Condition::Zero, Condition::AboveZero].map(|it| code.jump_ahead(it));
        code.set_rax(0x0123_4567_89AB_CDEF);
        ahead.into_iter().for_each(|jump| code.land(jump));
        code.set_mask_from_rax(7);
        code.jump_back(Condition::NotZero, 6);
        code.jump_back(Condition::AtMostZero, 12);
        code.leave();
    });
    let expected =
        "JE 22; JG 22; MOV RAX 81985529216486895; KMOVW K7 EAX; JNE 6; JLE 12; VZEROUPPER; RET";
    assert_eq!(rest, expected);
}
