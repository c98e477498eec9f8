// Types and functions that any kernel may use. Halves and bool are stored as unsigned integers.
typedef signed char i8;
typedef short i16;
typedef int i32;
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef float f32;
typedef float2 complex32;
typedef u16 f16;
typedef u16 bf16;
#if HAS_F64
typedef double f64;
typedef double2 complex64;
typedef double widest;
#else
typedef float widest;
#endif

#define F32_NAN f32_from_bits(0x7fc00000u)
#define F32_INFINITY f32_from_bits(0x7f800000u)
#define I64_MAX ((i64)(~(u64)0 >> 1))
#define PI ((widest)3.141592653589793238)

// Takes the fastest axis, of length len, off a flat index, and gives the position on it.
FUNCTION i64 split(i64 *index, i64 len) {
    if (len == 1) return 0;
    // Dividing 64 bits costs several times as much.
    i64 rest = ((*index | len) >> 32) == 0 ? (i64)((u32)*index / (u32)len) : *index / len;
    i64 position = *index - rest * len;
    *index = rest;
    return position;
}

FUNCTION f32 bf16_to_f32(u16 bits) { return f32_from_bits((u32)bits << 16); }

FUNCTION u16 bf16_from_f32(f32 value) {
    u32 bits = f32_to_bits(value);
    return (u16)(value != value ? bits >> 16 | 0x40u : (bits + 0x7fffu + (bits >> 16 & 1u)) >> 16);
}

// The odd_ functions round to the f32 whose last bit is set, so that rounding on to a half rounds once.
FUNCTION f32 odd_from_u64(u64 size) {
    int excess = max(0, 40 - leading_zeros(size));
    u64 kept = size >> excess;
    return (f32)(kept | (u64)(kept << excess != size)) * (f32)((u64)1 << excess);
}

FUNCTION f32 odd_from_i64(i64 value) {
    u64 sign = (u64)(value >> 63);
    return f32_from_bits(f32_to_bits(odd_from_u64(((u64)value ^ sign) - sign)) | (u32)sign << 31);
}

FUNCTION f32 odd_from_widest(widest value) {
    f32 nearest = (f32)value;
    if (value != value || (widest)nearest == value) return nearest;
    return f32_from_bits((f32_to_bits(nearest) - (u32)(fabs((widest)nearest) > fabs(value))) | 1u);
}

FUNCTION u16 half_nextafter(u16 from, u16 to, f32 a, f32 b) {
    if (a != a) return from;
    if (b != b || a == b) return to;
    if (a == 0) return (u16)((to & 0x8000) | 1);
    return (u16)((a < b) == (a > 0) ? from + 1 : from - 1);
}

// The derivatives of log gamma reflect a negative argument, step up to 12, and sum the asymptotic series.
#define BERNOULLI_SERIES(s, w) \
    ((s) * (w(1) / 6 + (s) * (-w(2) / 30 + (s) * (w(3) / 42 + (s) * (-w(4) / 30 + (s) * (5 * w(5) / 66 \
    + (s) * (-691 * w(6) / 2730 + (s) * (7 * w(7) / 6 + (s) * (-3617 * w(8) / 510)))))))))
#define DIGAMMA_WEIGHT(k) ((widest)1 / (2 * (k)))
#define TRIGAMMA_WEIGHT(k) ((widest)1)

FUNCTION widest digamma(widest argument) {
    widest x = argument < 0 ? 1 - argument : argument, passed = 0;
    for (; x < 12; x += 1) passed += 1 / x;
    widest s = 1 / (x * x), fraction = argument - round(argument);
    widest value = log(x) - 1 / (2 * x) - BERNOULLI_SERIES(s, DIGAMMA_WEIGHT) - passed;
    if (!(argument < 0)) return value;
    return fraction == 0 ? (widest)F32_NAN : value - PI / tan(PI * fraction);
}

FUNCTION widest trigamma(widest argument) {
    widest x = argument < 0 ? 1 - argument : argument, passed = 0;
    for (; x < 12; x += 1) passed += (1 / x) * (1 / x);
    widest s = 1 / (x * x);
    widest value = (1 + 1 / (2 * x) + BERNOULLI_SERIES(s, TRIGAMMA_WEIGHT)) / x + passed;
    if (!(argument < 0)) return value;
    widest reflection = PI / sin(PI * (argument - round(argument)));
    return reflection * reflection - value;
}

FUNCTION u64 wrapping_pow(u64 base, u64 exponent) {
    u64 power = 1;
    for (; exponent != 0; exponent >>= 1, base *= base) {
        if (exponent & 1) power *= base;
    }
    return power;
}
