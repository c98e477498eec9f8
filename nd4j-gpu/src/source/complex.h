// Complex numbers, as the host computes them. `$T` is the pair, `$R` a part, and x the real one.
#define $T_of(re, im) $PAIR(($R)(re), ($R)(im))
FUNCTION $T $T_scale($T z, $R by) { return $T_of(z.x * by, z.y * by); }
FUNCTION $T $T_unscale($T z, $R by) { return $T_of(z.x / by, z.y / by); }
FUNCTION $T $T_times_i($T z) { return $T_of(-z.y, z.x); }
FUNCTION $T $T_over_i($T z) { return $T_of(z.y, -z.x); }
FUNCTION $T $T_add($T a, $T b) { return $T_of(a.x + b.x, a.y + b.y); }
FUNCTION $T $T_sub($T a, $T b) { return $T_of(a.x - b.x, a.y - b.y); }
FUNCTION $T $T_mul($T a, $T b) { return $T_of(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }
FUNCTION $T $T_square($T z) { return $T_mul(z, z); }
FUNCTION $T $T_negative($T z) { return $T_of(-z.x, -z.y); }
FUNCTION $T $T_conj($T z) { return $T_of(z.x, -z.y); }
FUNCTION $T $T_round($T z) { return $T_of(rint(z.x), rint(z.y)); }
FUNCTION $R $T_abs($T z) { return hypot(z.x, z.y); }
FUNCTION $R $T_arg($T z) { return atan2(z.y, z.x); }
FUNCTION bool $T_equal($T a, $T b) { return a.x == b.x && a.y == b.y; }
FUNCTION bool $T_not_equal($T a, $T b) { return !$T_equal(a, b); }
FUNCTION bool $T_is_nan($T z) { return z.x != z.x || z.y != z.y; }
FUNCTION bool $T_is_infinite($T z) { return isinf(z.x) || isinf(z.y); }
FUNCTION bool $T_is_finite($T z) { return isfinite(z.x) && isfinite(z.y); }

// The power of two that keeps the norm from being subnormal or near overflow.
FUNCTION $R $T_taming($T z) {
    $R size = fabs(z.x) + fabs(z.y);
    return size > $MAX / 2 ? ($R)0.25f : size < $MIN / $EPSILON ? 1 / ($EPSILON * $EPSILON) : ($R)1;
}

// Smith's division.
FUNCTION $T $T_div($T a, $T b) {
    if (b.x == 0 && b.y == 0) return $T_unscale(a, 0);
    $R above = $T_taming(a), below = $T_taming(b);
    a = $T_scale(a, above), b = $T_scale(b, below);
    if (!(fabs(b.x) >= fabs(b.y))) a = $T_over_i(a), b = $T_over_i(b);
    $R ratio = b.y / b.x;
    return $T_scale($T_unscale($T_of(a.x + a.y * ratio, a.y - a.x * ratio), b.x + b.y * ratio), below / above);
}

FUNCTION $T $T_reciprocal($T z) { return $T_div($T_of(1, 0), z); }

FUNCTION $T $T_sign($T z) {
    z = $T_scale(z, $T_taming(z));
    bool is_far = isinf(z.x), is_high = isinf(z.y);
    if (is_far != is_high) return $T_of(copysign(($R)is_far, z.x), copysign(($R)is_high, z.y));
    return $T_abs(z) == 0 ? z : $T_unscale(z, $T_abs(z));
}

FUNCTION $T $T_sqrt($T z) {
    if (isinf(z.y)) return $T_of(F32_INFINITY, z.y);
    if (z.x == 0 && z.y == 0) return $T_of(0, z.y);
    $R scale = fmax(fabs(z.x), fabs(z.y)) > 1 ? ($R)0.5f : 1 / $EPSILON;
    $T scaled = $T_scale(z, scale * scale);
    $R major = sqrt((fabs(scaled.x) + $T_abs(scaled)) / 2) / scale, minor = fabs(z.y) / (major + major);
    return z.x >= 0 ? $T_of(major, copysign(minor, z.y)) : $T_of(minor, copysign(major, z.y));
}

FUNCTION $T $T_log($T z) {
    $R size = $T_abs(z), major = fmax(fabs(z.x), fabs(z.y)), minor = fmin(fabs(z.x), fabs(z.y));
    $R scale = size >= $MIN && size <= $MAX ? ($R)1 : $T_taming(z);
    if (size > 0.5f && size < 2) return $T_of(log1p((major - 1) * (major + 1) + minor * minor) / 2, $T_arg(z));
    return $T_of(log($T_abs($T_scale(z, scale))) - log(scale), $T_arg(z));
}

FUNCTION $T $T_log2($T z) { return $T_unscale($T_log(z), log(($R)2)); }
FUNCTION $T $T_log10($T z) { return $T_unscale($T_log(z), log(($R)10)); }

FUNCTION $T $T_log1p($T z) {
    $T moved = $T_of(z.x + 1, z.y);
    return $T_abs(z) < 0.5f ? $T_of(log1p(z.x * (2 + z.x) + z.y * z.y) / 2, $T_arg(moved)) : $T_log(moved);
}

// factor * exp(x) * part, which may be finite though exp(x) is not. A factor of 0 always stays.
FUNCTION $R $T_times_exp($R factor, $R x, $R part) {
    $R whole = exp(x), root = exp(x / 4);
    return factor == 0 ? factor : isfinite(whole) ? whole * part * factor : factor * root * part * root * root * root;
}

FUNCTION $T $T_exp($T z) {
    if (isinf(z.x) && !isfinite(z.y)) return z.x < 0 ? $T_of(0, 0) : $T_of(z.x, F32_NAN);
    return $T_of($T_times_exp(cos(z.y), z.x, 1), $T_times_exp(sin(z.y), z.x, 1));
}

FUNCTION $T $T_expm1($T z) {
    $R sine = sin(z.y / 2);
    if (fabs(z.x) > 1) return $T_sub($T_exp(z), $T_of(1, 0));
    return $T_of(expm1(z.x) * cos(z.y) - (sine + sine) * sine, exp(z.x) * sin(z.y));
}

// a * sinh(x) and b * cosh(x).
FUNCTION $T $T_hyperbolic($R x, $R a, $R b) {
    if (fabs(x) < 22) return $T_of(x == 0 && a != a ? x : a * sinh(x), b * cosh(x));
    return $T_of($T_times_exp(a * copysign(($R)1, x), fabs(x), 0.5f), $T_times_exp(b, fabs(x), 0.5f));
}

FUNCTION $T $T_sinh($T z) {
    $T w = $T_hyperbolic(z.x, cos(z.y), sin(z.y));
    return $T_of(isinf(z.x) && w.x != w.x ? z.x : w.x, w.y);
}

FUNCTION $T $T_cosh($T z) {
    $T w = $T_hyperbolic(z.x, sin(z.y), cos(z.y));
    return $T_of(isinf(z.x) && w.y != w.y ? fabs(z.x) : w.y, w.x);
}

FUNCTION $T $T_tanh($T z) {
    $R sine = sin(z.y), cosine = cos(z.y), grown = sinh(z.x), tail = 4 * sine * cosine * exp(-2 * fabs(z.x));
    if (fabs(z.x) > 22) return $T_of(copysign(($R)1, z.x), isinf(z.x) && tail != tail ? 0 : tail);
    return $T_unscale($T_of(grown * cosh(z.x), sine * cosine), grown * grown + cosine * cosine);
}

FUNCTION $T $T_pow($T base, $T exponent) {
    // Small whole powers are exact where they can be.
    if (exponent.y == 0 && exponent.x == trunc(exponent.x) && fabs(exponent.x) < 100) {
        $T power = $T_of(1, 0), factor = base;
        bool is_first = true;
        for (int count = (int)fabs(exponent.x); count != 0; count >>= 1, factor = $T_square(factor)) {
            if (count & 1) power = is_first ? factor : $T_mul(power, factor), is_first = false;
        }
        if (exponent.x < 0) power = $T_reciprocal(power);
        if (!$T_is_nan(power) || !$T_is_finite(base) || $T_abs(base) == 0) return power;
    }
    return $T_abs(base) == 0 && exponent.x > 0 ? $T_of(0, 0) : $T_exp($T_mul(exponent, $T_log(base)));
}

// The inverse functions use Kahan's products of square roots, except where those might overflow.
#define $T_IS_LARGE(z) ($T_abs(z) > 1 / $EPSILON)
FUNCTION $R $T_asin_of_large($T z) { return copysign($T_log(z).x + log(($R)2), z.y); }

FUNCTION $T $T_asin($T z) {
    if ($T_IS_LARGE(z)) return $T_of(atan2(z.x, fabs(z.y)), $T_asin_of_large(z));
    $T below = $T_sqrt($T_of(1 - z.x, -z.y)), above = $T_sqrt($T_of(z.x + 1, z.y));
    return $T_of(atan2(z.x, $T_mul(below, above).x), asinh($T_mul($T_conj(below), above).y));
}

FUNCTION $T $T_acos($T z) {
    if ($T_IS_LARGE(z)) return $T_of(fabs($T_arg(z)), -$T_asin_of_large(z));
    $T below = $T_sqrt($T_of(1 - z.x, -z.y)), above = $T_sqrt($T_of(z.x + 1, z.y));
    return $T_of(2 * atan2(below.x, above.x), asinh($T_mul($T_conj(above), below).y));
}

FUNCTION $T $T_acosh($T z) {
    $T angle = $T_acos(z);
    return $T_of(fabs(angle.y), copysign(angle.x, z.y));
}

FUNCTION $T $T_atanh($T z) {
    if ($T_IS_LARGE(z)) {
        return $T_of($T_is_finite(z) ? $T_reciprocal(z).x : copysign(($R)0, z.x), z.y != z.y ? z.y : copysign(($R)PI / 2, z.y));
    }
    $R x = fabs(z.x), y = z.y;
    $R re = x == 1 && fabs(y) < $EPSILON ? (log(($R)2) - log(fabs(y))) / 2 : log1p(4 * x / ((1 - x) * (1 - x) + y * y)) / 4;
    return $T_of(copysign(re, z.x), atan2(y + y, (1 - x) * (1 + x) - y * y) / 2);
}

FUNCTION $T $T_sin($T z) { return $T_over_i($T_sinh($T_times_i(z))); }
FUNCTION $T $T_cos($T z) { return $T_cosh($T_times_i(z)); }
FUNCTION $T $T_tan($T z) { return $T_over_i($T_tanh($T_times_i(z))); }
FUNCTION $T $T_asinh($T z) { return $T_over_i($T_asin($T_times_i(z))); }
FUNCTION $T $T_atan($T z) { return $T_over_i($T_atanh($T_times_i(z))); }
