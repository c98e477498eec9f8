//! The vector instructions in use, each with its opcode and the roles of its operands.

/// What each field of an encoded instruction names. "Wide" is the instruction's own length.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    /// `reg = vvvv op rm`, all wide.
    Binary,
    /// The same, but under EVEX `reg` is a mask register.
    Comparison,
    /// The same as `Binary`, with a fourth register in the immediate.
    Blend,
    /// `reg = op rm`, where `rm` is so many times shorter.
    Load(usize),
    /// `rm = op reg`, where `rm` is so many times shorter.
    Store(usize),
    /// `reg = op rm`, where `reg` is half as long.
    Halve,
    /// `reg` is filled from so many bytes of memory.
    Broadcast(usize),
    /// So many bytes of `reg` go to memory.
    StoreFirst(usize),
    /// `reg` is made from the mask register `rm`.
    FromMask,
    /// The mask register `reg` is made from `rm`.
    ToMask,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Form {
    /// 0 to 3, for none, 66, F3 and F2.
    pub prefix: u8,
    /// 1 to 3, for 0F, 0F38 and 0F3A.
    pub map: u8,
    pub opcode: u8,
    /// The bit W under VEX and under EVEX, where the instruction has that encoding.
    pub w: [Option<u8>; 2],
    pub shape: Shape,
    pub has_immediate: bool,
}

/// A row is named as the instruction is under VEX, and `as` gives another name that it has under EVEX.
macro_rules! forms {
    ($($name:ident $(as $other:ident)?: $prefix:tt $map:tt $opcode:literal $vex:tt $evex:tt $shape:expr $(, $ib:ident)?;)*) => {
        $(pub(super) const $name: Form = Form {
            prefix: forms!(@ $prefix),
            map: forms!(@ $map),
            opcode: $opcode,
            w: [forms!(@ $vex), forms!(@ $evex)],
            shape: { use Shape::*; $shape },
            has_immediate: !stringify!($($ib)?).is_empty(),
        };)*

        #[cfg(test)]
        pub(super) const ALL: &[(&[&str], Form)] = &[$((&[stringify!($name) $(, stringify!($other))?], $name)),*];
    };
    (@ NP) => { 0 };
    (@ P66) => { 1 };
    (@ PF3) => { 2 };
    (@ PF2) => { 3 };
    (@ M0F) => { 1 };
    (@ M38) => { 2 };
    (@ M3A) => { 3 };
    (@ W0) => { Some(0) };
    (@ W1) => { Some(1) };
    (@ __) => { None };
}

forms! {
    VADDPS: NP M0F 0x58 W0 W0 Binary;
    VADDPD: P66 M0F 0x58 W0 W1 Binary;
    VSUBPS: NP M0F 0x5C W0 W0 Binary;
    VSUBPD: P66 M0F 0x5C W0 W1 Binary;
    VMULPS: NP M0F 0x59 W0 W0 Binary;
    VMULPD: P66 M0F 0x59 W0 W1 Binary;
    VDIVPS: NP M0F 0x5E W0 W0 Binary;
    VDIVPD: P66 M0F 0x5E W0 W1 Binary;
    VMINPS: NP M0F 0x5D W0 W0 Binary;
    VMINPD: P66 M0F 0x5D W0 W1 Binary;
    VMAXPS: NP M0F 0x5F W0 W0 Binary;
    VMAXPD: P66 M0F 0x5F W0 W1 Binary;
    VSQRTPS: NP M0F 0x51 W0 W0 Load(1);
    VSQRTPD: P66 M0F 0x51 W0 W1 Load(1);
    VROUNDPS as VRNDSCALEPS: P66 M3A 0x08 W0 W0 Load(1), ib;
    VROUNDPD as VRNDSCALEPD: P66 M3A 0x09 W0 W1 Load(1), ib;
    VCMPPS: NP M0F 0xC2 W0 W0 Comparison, ib;
    VCMPPD: P66 M0F 0xC2 W0 W1 Comparison, ib;

    VPADDD: P66 M0F 0xFE W0 W0 Binary;
    VPADDQ: P66 M0F 0xD4 W0 W1 Binary;
    VPSUBD: P66 M0F 0xFA W0 W0 Binary;
    VPSUBQ: P66 M0F 0xFB W0 W1 Binary;
    VPMULLD: P66 M38 0x40 W0 W0 Binary;
    VPMULUDQ: P66 M0F 0xF4 W0 W1 Binary;
    VPSLLVD: P66 M38 0x47 W0 W0 Binary;
    VPSLLVQ: P66 M38 0x47 W1 W1 Binary;
    VPSRLVD: P66 M38 0x45 W0 W0 Binary;
    VPSRLVQ: P66 M38 0x45 W1 W1 Binary;
    VPCMPEQD: P66 M0F 0x76 W0 W0 Comparison;
    VPCMPEQQ: P66 M38 0x29 W0 W1 Comparison;
    VPCMPGTD: P66 M0F 0x66 W0 W0 Comparison;
    VPCMPGTQ: P66 M38 0x37 W0 W1 Comparison;
    VPAND as VPANDD: P66 M0F 0xDB W0 W0 Binary;
    VPANDN as VPANDND: P66 M0F 0xDF W0 W0 Binary;
    VPOR as VPORD: P66 M0F 0xEB W0 W0 Binary;
    VPXOR as VPXORD: P66 M0F 0xEF W0 W0 Binary;

    VBLENDVPS: P66 M3A 0x4A W0 __ Blend, ib;
    VBLENDMPS: P66 M38 0x65 __ W0 Binary;
    VPMOVM2D: PF3 M38 0x38 __ W0 FromMask;
    VPMOVM2Q: PF3 M38 0x38 __ W1 FromMask;
    VPMOVD2M: PF3 M38 0x39 __ W0 ToMask;

    VCVTPS2PD: NP M0F 0x5A W0 W0 Load(2);
    VCVTPD2PS: P66 M0F 0x5A W0 W1 Halve;
    VCVTDQ2PS: NP M0F 0x5B W0 W0 Load(1);
    VCVTDQ2PD: PF3 M0F 0xE6 W0 W0 Load(2);
    VCVTTPS2DQ: PF3 M0F 0x5B W0 W0 Load(1);
    VCVTTPD2DQ: P66 M0F 0xE6 W0 W1 Halve;
    VPMOVSXDQ: P66 M38 0x25 W0 W0 Load(2);
    VPMOVZXDQ: P66 M38 0x35 W0 W0 Load(2);
    VPMOVZXBD: P66 M38 0x31 W0 W0 Load(4);
    VPMOVZXBQ: P66 M38 0x32 W0 W0 Load(8);
    VPMOVQD: PF3 M38 0x35 __ W0 Store(2);
    VPMOVDB: PF3 M38 0x31 __ W0 Store(4);
    VPMOVQB: PF3 M38 0x32 __ W0 Store(8);
    VPSHUFD: P66 M0F 0x70 W0 __ Load(1), ib;
    VPERMQ: P66 M3A 0x00 W1 __ Load(1), ib;
    VEXTRACTI128: P66 M3A 0x39 W0 __ Store(2), ib;
    VPACKSSDW: P66 M0F 0x6B W0 __ Binary;
    VPACKSSWB: P66 M0F 0x63 W0 __ Binary;

    VMOVUPS: NP M0F 0x10 W0 W0 Load(1);
    VMOVUPD: P66 M0F 0x10 W0 W1 Load(1);
    VMOVDQU8: PF2 M0F 0x6F __ W0 Load(1);
    VMOVUPS_OUT: NP M0F 0x11 W0 W0 Store(1);
    VMOVUPD_OUT: P66 M0F 0x11 W0 W1 Store(1);
    VPBROADCASTB: P66 M38 0x78 W0 W0 Broadcast(1);
    VBROADCASTSS: P66 M38 0x18 W0 W0 Broadcast(4);
    VBROADCASTSD: P66 M38 0x19 W0 W1 Broadcast(8);
    VPEXTRB: P66 M3A 0x14 W0 __ StoreFirst(1), ib;
    VMOVSS: PF3 M0F 0x11 W0 __ StoreFirst(4);
    VMOVSD: PF2 M0F 0x11 W0 __ StoreFirst(8);
}
