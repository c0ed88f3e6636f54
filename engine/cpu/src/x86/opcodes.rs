//! The instructions in use, as volume 2 of Intel's manual encodes them.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// Its size is that of its operands.
    General,
    Vex,
    /// VEX with AVX2, and EVEX with AVX-512.
    Simd,
}

/// The values are those of a VEX prefix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prefix {
    None,
    X66,
    Xf3,
    Xf2,
    Lock,
}

/// Where the `W` bit is set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wide {
    Never,
    InEvex,
    Always,
}

/// How much memory an instruction takes, which is EVEX's unit for a short displacement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    Whole,
    Half,
    Quarter,
    Bytes(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Opcode {
    pub family: Family,
    pub prefix: Prefix,
    /// 1 for `0F`, 2 for `0F 38` and 3 for `0F 3A`.
    pub map: u8,
    pub byte: u8,
    pub wide: Wide,
    pub reach: Reach,
}

use Prefix::{X66, Xf2, Xf3};

const fn simd(prefix: Prefix, map: u8, byte: u8) -> Opcode {
    Opcode { family: Family::Simd, prefix, map, byte, wide: Wide::Never, reach: Reach::Whole }
}

const fn vex(prefix: Prefix, map: u8, byte: u8) -> Opcode {
    Opcode { family: Family::Vex, ..simd(prefix, map, byte) }
}

const fn general(map: u8, byte: u8) -> Opcode {
    Opcode { family: Family::General, ..simd(Prefix::None, map, byte) }
}

impl Opcode {
    const fn of_doubles(self) -> Opcode {
        Opcode { wide: Wide::InEvex, ..self }
    }

    const fn wide(self) -> Opcode {
        Opcode { wide: Wide::Always, ..self }
    }

    const fn reaching(self, reach: Reach) -> Opcode {
        Opcode { reach, ..self }
    }

    const fn prefixed(self, prefix: Prefix) -> Opcode {
        Opcode { prefix, ..self }
    }

    /// Its neighbour in a row of conditions or forms.
    pub const fn plus(self, step: u8) -> Opcode {
        Opcode { byte: self.byte + step, ..self }
    }
}

/// Which floats an instruction works on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Floats {
    pub is_double: bool,
    pub is_scalar: bool,
}

impl Floats {
    /// The form for these floats of an instruction on vectors of `f32`.
    pub fn form(self, opcode: Opcode) -> Opcode {
        match (self.is_double, self.is_scalar) {
            (false, false) => opcode,
            (true, false) => opcode.prefixed(X66).of_doubles(),
            (false, true) => opcode.prefixed(Xf3).reaching(Reach::Bytes(4)),
            (true, true) => opcode.prefixed(Xf2).of_doubles().reaching(Reach::Bytes(8)),
        }
    }

    /// The form that adds a product to its own register, called 231.
    pub fn multiply_add(self, negates_product: bool, negates_addend: bool) -> Opcode {
        let step = 4 * u8::from(negates_product) + 2 * u8::from(negates_addend) + u8::from(self.is_scalar);
        let wide = if self.is_double { Wide::Always } else { Wide::Never };
        Opcode { wide, reach: self.form(ADDPS).reach, ..simd(X66, 2, 0xb8 + step) }
    }
}

/// How far below the form 231 of a fused product its others lie.
pub const FORM_213: u8 = 0x10;
pub const FORM_132: u8 = 0x20;

pub const MOV: Opcode = general(0, 0x8b);
pub const STORE: Opcode = general(0, 0x89);
pub const STORE_BYTE: Opcode = general(0, 0x88);
pub const LEA: Opcode = general(0, 0x8d);
pub const MOVSXD: Opcode = general(0, 0x63);
pub const MOVZX_BYTE: Opcode = general(1, 0xb6);
pub const MOVZX_WORD: Opcode = general(1, 0xb7);
pub const MOVSX_BYTE: Opcode = general(1, 0xbe);
pub const MOVSX_WORD: Opcode = general(1, 0xbf);
/// With the digit 1, into all caches.
pub const PREFETCH: Opcode = general(1, 0x18);
pub const TEST: Opcode = general(0, 0x85);
pub const IMUL: Opcode = general(1, 0xaf);
pub const IMUL_IMMEDIATE: Opcode = general(0, 0x69);
pub const CMOV: Opcode = general(1, 0x40);
pub const SET: Opcode = general(1, 0x90);
pub const POPCNT: Opcode = general(1, 0xb8).prefixed(Xf3);
pub const TZCNT: Opcode = general(1, 0xbc).prefixed(Xf3);
pub const LOCK_XADD: Opcode = general(1, 0xc1).prefixed(Prefix::Lock);
pub const LOCK_CMPXCHG: Opcode = general(1, 0xb1).prefixed(Prefix::Lock);
pub const LOCK_CMPXCHG_BYTE: Opcode = general(1, 0xb0).prefixed(Prefix::Lock);
pub const SHLX: Opcode = vex(X66, 2, 0xf7);
pub const SHRX: Opcode = vex(Xf2, 2, 0xf7);
pub const SARX: Opcode = vex(Xf3, 2, 0xf7);

/// These take one of the digits below in place of a register.
pub const ARITHMETIC_IMMEDIATE: Opcode = general(0, 0x81);
pub const ARITHMETIC_BYTE: Opcode = general(0, 0x83);
pub const SHIFT_IMMEDIATE: Opcode = general(0, 0xc1);
pub const UNARY: Opcode = general(0, 0xf7);
pub const INDIRECT: Opcode = general(0, 0xff);
pub const ADD: u8 = 0;
pub const OR: u8 = 1;
pub const AND: u8 = 4;
pub const SUB: u8 = 5;
pub const XOR: u8 = 6;
pub const CMP: u8 = 7;
pub const SHL: u8 = 4;
pub const SHR: u8 = 5;
pub const SAR: u8 = 7;
pub const NEG: u8 = 3;
pub const CALL: u8 = 2;

/// The operation of that digit, on two registers.
pub const fn arithmetic(digit: u8) -> Opcode {
    general(0, 8 * digit + 3)
}

pub const MOVUPS: Opcode = simd(Prefix::None, 1, 0x10);
pub const STOREUPS: Opcode = simd(Prefix::None, 1, 0x11);
pub const MOVHPS: Opcode = simd(Prefix::None, 1, 0x16).reaching(Reach::Bytes(8));
pub const MASKMOVPS: Opcode = vex(X66, 2, 0x2e);
pub const MOVD: Opcode = simd(X66, 1, 0x6e).reaching(Reach::Bytes(4));
pub const MOVQ: Opcode = MOVD.wide().reaching(Reach::Bytes(8));
pub const MOVD_OUT: Opcode = simd(X66, 1, 0x7e);
pub const MOVQ_OUT: Opcode = MOVD_OUT.wide();
pub const BROADCASTSS: Opcode = simd(X66, 2, 0x18).reaching(Reach::Bytes(4));
pub const BROADCASTSD: Opcode = simd(X66, 2, 0x19).of_doubles().reaching(Reach::Bytes(8));
pub const MOVDDUP: Opcode = simd(Xf2, 1, 0x12).of_doubles().reaching(Reach::Bytes(8));
pub const PBROADCASTD_GENERAL: Opcode = simd(X66, 2, 0x7c);

pub const SQRTPS: Opcode = simd(Prefix::None, 1, 0x51);
pub const RSQRTPS: Opcode = vex(Prefix::None, 1, 0x52);
pub const RSQRT14PS: Opcode = simd(X66, 2, 0x4e);
pub const ANDPS: Opcode = simd(Prefix::None, 1, 0x54);
pub const ANDNPS: Opcode = simd(Prefix::None, 1, 0x55);
pub const ORPS: Opcode = simd(Prefix::None, 1, 0x56);
pub const XORPS: Opcode = simd(Prefix::None, 1, 0x57);
pub const ADDPS: Opcode = simd(Prefix::None, 1, 0x58);
pub const MULPS: Opcode = simd(Prefix::None, 1, 0x59);
pub const SUBPS: Opcode = simd(Prefix::None, 1, 0x5c);
pub const MINPS: Opcode = simd(Prefix::None, 1, 0x5d);
pub const DIVPS: Opcode = simd(Prefix::None, 1, 0x5e);
pub const MAXPS: Opcode = simd(Prefix::None, 1, 0x5f);
pub const CMPPS: Opcode = simd(Prefix::None, 1, 0xc2);
pub const UCOMISS: Opcode = simd(Prefix::None, 1, 0x2e).reaching(Reach::Bytes(4));
pub const UCOMISD: Opcode = simd(X66, 1, 0x2e).of_doubles().reaching(Reach::Bytes(8));
pub const ROUNDPS: Opcode = simd(X66, 3, 0x08);
pub const ROUNDPD: Opcode = simd(X66, 3, 0x09).of_doubles();

pub const CVTDQ2PS: Opcode = simd(Prefix::None, 1, 0x5b);
pub const CVTTPS2DQ: Opcode = simd(Xf3, 1, 0x5b);
pub const CVTPS2PD: Opcode = simd(Prefix::None, 1, 0x5a).reaching(Reach::Half);
pub const CVTPD2PS: Opcode = simd(X66, 1, 0x5a).of_doubles();
pub const CVTDQ2PD: Opcode = simd(Xf3, 1, 0xe6).reaching(Reach::Half);
pub const CVTTPD2DQ: Opcode = simd(X66, 1, 0xe6).of_doubles();
pub const CVTSI2SD_WIDE: Opcode = simd(Xf2, 1, 0x2a).wide().reaching(Reach::Bytes(8));
pub const CVTTSD2SI_WIDE: Opcode = simd(Xf2, 1, 0x2c).wide().reaching(Reach::Bytes(8));
pub const CVTPH2PS: Opcode = simd(X66, 2, 0x13).reaching(Reach::Half);
pub const CVTPS2PH: Opcode = simd(X66, 3, 0x1d).reaching(Reach::Half);
pub const PMOVSXBD: Opcode = simd(X66, 2, 0x21).reaching(Reach::Quarter);
pub const PMOVSXWD: Opcode = simd(X66, 2, 0x23).reaching(Reach::Half);
pub const PMOVZXBD: Opcode = simd(X66, 2, 0x31).reaching(Reach::Quarter);
pub const PMOVZXWD: Opcode = simd(X66, 2, 0x33).reaching(Reach::Half);
pub const PMOVDB: Opcode = simd(Xf3, 2, 0x31).reaching(Reach::Quarter);
pub const PMOVDW: Opcode = simd(Xf3, 2, 0x33).reaching(Reach::Half);

pub const PADDD: Opcode = simd(X66, 1, 0xfe);
pub const PSUBD: Opcode = simd(X66, 1, 0xfa);
pub const PMULLD: Opcode = simd(X66, 2, 0x40);
pub const PMULUDQ: Opcode = simd(X66, 1, 0xf4).of_doubles();
pub const PMINSD: Opcode = simd(X66, 2, 0x39);
pub const PMINUD: Opcode = simd(X66, 2, 0x3b);
pub const PMAXSD: Opcode = simd(X66, 2, 0x3d);
pub const PMAXUD: Opcode = simd(X66, 2, 0x3f);
pub const PABSD: Opcode = simd(X66, 2, 0x1e);
pub const PCMPEQD: Opcode = vex(X66, 1, 0x76);
pub const PCMPGTD: Opcode = vex(X66, 1, 0x66);
pub const PCMPD: Opcode = simd(X66, 3, 0x1f);
pub const PCMPUD: Opcode = simd(X66, 3, 0x1e);
/// With the digit 6 it shifts left, with 2 right, and with 4 right by the sign.
pub const PSHIFTD_IMMEDIATE: Opcode = simd(X66, 1, 0x72);
pub const PSLLD: Opcode = simd(X66, 1, 0xf2);
pub const PSRLD: Opcode = simd(X66, 1, 0xd2);
pub const PSRAD: Opcode = simd(X66, 1, 0xe2);
pub const PSLLVD: Opcode = simd(X66, 2, 0x47);
pub const PSRLVD: Opcode = simd(X66, 2, 0x45);
pub const PSRAVD: Opcode = simd(X66, 2, 0x46);

pub const UNPCKLPS: Opcode = simd(Prefix::None, 1, 0x14);
pub const UNPCKHPS: Opcode = simd(Prefix::None, 1, 0x15);
pub const SHUFPS: Opcode = simd(Prefix::None, 1, 0xc6);
pub const PSHUFB: Opcode = simd(X66, 2, 0x00);
pub const PERMILPS: Opcode = simd(X66, 2, 0x0c);
pub const PERMPS: Opcode = simd(X66, 2, 0x16);
pub const PERMPD: Opcode = vex(X66, 3, 0x01).wide();
pub const PERMT2PS: Opcode = simd(X66, 2, 0x7f);
pub const BLENDPS: Opcode = vex(X66, 3, 0x0c);
pub const BLENDVPS: Opcode = vex(X66, 3, 0x4a);
pub const BLENDMPS: Opcode = simd(X66, 2, 0x65);
pub const BLENDMPD: Opcode = BLENDMPS.wide();
pub const INSERTPS: Opcode = simd(X66, 3, 0x21).reaching(Reach::Bytes(4));
pub const INSERTF128: Opcode = simd(X66, 3, 0x18).reaching(Reach::Bytes(16));
pub const EXTRACTF128: Opcode = simd(X66, 3, 0x19);
pub const INSERTF256: Opcode = simd(X66, 3, 0x1a).reaching(Reach::Bytes(32));
pub const EXTRACTF256: Opcode = simd(X66, 3, 0x1b);
pub const MOVMSKPS: Opcode = vex(Prefix::None, 1, 0x50);
pub const TESTPS: Opcode = vex(X66, 2, 0x0e);

pub const KMOV: Opcode = vex(Prefix::None, 1, 0x90);
pub const KSTORE: Opcode = vex(Prefix::None, 1, 0x91);
pub const KMOV_IN: Opcode = vex(Prefix::None, 1, 0x92);
pub const KMOV_OUT: Opcode = vex(Prefix::None, 1, 0x93);
pub const KORTEST: Opcode = vex(Prefix::None, 1, 0x98);
pub const KSHIFTR: Opcode = vex(X66, 3, 0x30).wide();
pub const KSHIFTL: Opcode = vex(X66, 3, 0x32).wide();
/// These four are encoded as if their registers had 32 bytes.
pub const KAND: Opcode = vex(Prefix::None, 1, 0x41);
pub const KANDN: Opcode = vex(Prefix::None, 1, 0x42);
pub const KOR: Opcode = vex(Prefix::None, 1, 0x45);
pub const KXOR: Opcode = vex(Prefix::None, 1, 0x47);
