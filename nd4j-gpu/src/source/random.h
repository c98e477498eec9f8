// Philox4x32-10. Each u64 is two of its 32-bit words, the earlier in the low half.
FUNCTION void philox(u64 key, u64 counter_low, u64 counter_high, u64 *words) {
    u32 k0 = (u32)key, k1 = (u32)(key >> 32);
    u32 a = (u32)counter_low, b = (u32)(counter_low >> 32), c = (u32)counter_high, d = (u32)(counter_high >> 32);
    for (int turn = 0; turn < 10; turn++, k0 += 0x9E3779B9u, k1 += 0xBB67AE85u) {
        u64 p = (u64)a * 0xD2511F53u, q = (u64)c * 0xCD9E8D57u;
        a = (u32)(q >> 32) ^ b ^ k0;
        b = (u32)q;
        c = (u32)(p >> 32) ^ d ^ k1;
        d = (u32)p;
    }
    words[0] = (u64)b << 32 | a;
    words[1] = (u64)d << 32 | c;
}

// The whole part of (most + 1) times the 128-bit fraction high:low.
FUNCTION u64 scale(u64 high, u64 low, u64 most) {
    u64 count = most + 1;
    if (count == 0) return high;
    u64 middle = high * count;
    return high_product(high, count) + (u64)(middle + high_product(low, count) < middle);
}

#ifdef UNIT
// One of the two standard normal values that two words give.
FUNCTION real normal(u64 first, u64 second, int which) {
    int exponent;
    real mantissa = frexp((real)1 - UNIT(first), &exponent);
    if (mantissa < ROOT_HALF) {
        mantissa += mantissa;
        exponent -= 1;
    }
    real z = (mantissa - 1) / (mantissa + 1), z2 = z * z;
    real radius = sqrt(fabs((real)-2 * ((real)exponent * LN_2 + (2 * z) * ATANH_SERIES(z2))));
    if (second & 2) radius = -radius;
    real angle = (UNIT(second) - (real)0.5f) * HALF_PI, w = -(angle * angle);
    return (int)(second & 1) == which ? radius * COSINE_SERIES(w) : radius * (angle * SINE_SERIES(w));
}
#endif
