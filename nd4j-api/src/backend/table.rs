//! The elementwise operations, each declared once.
//!
//! A row gives the documentation, the [`MapOp`](super::MapOp), the names of its methods (new array,
//! in place, into a destination), the number of operands, the class of types it accepts, the type
//! of its result, and what it means for each kind of element. `operator` marks a row of two
//! operands that `Expr` spells only as a symbol. The enum, the kernels and the methods of arrays
//! and of `Expr` all come from here.

/// Calls `$then!` with all the rows. Their meanings use names that `kernel::meanings` imports.
macro_rules! map_ops {
    ($then:ident) => { $then! {
        /// The sum. Integers wrap.
        #[doc(alias("add", "addi", "addRowVector", "addColumnVector"))]
        Add [try_add add_in_place add_into] (operator, Number, Same) { number |a, b| a.plus(b), }
        /// The difference. Integers wrap.
        #[doc(alias("subtract", "sub", "subi", "rsub"))]
        Subtract [try_sub sub_in_place sub_into] (operator, Number, Same) { number |a, b| a.minus(b), }
        /// The product. Integers wrap.
        #[doc(alias("multiply", "mul", "muli", "mulRowVector", "mulColumnVector"))]
        Multiply [try_mul mul_in_place mul_into] (operator, Number, Same) { number |a, b| a.times(b), }
        /// The quotient. Integers truncate, and give 0 for a divisor of 0.
        #[doc(alias("divide", "div", "divi", "rdiv"))]
        Divide [try_div div_in_place div_into] (operator, Number, Same) { number |a, b| a.divided_by(b), }
        /// The remainder with the dividend's sign, as `%` gives. Integers give 0 for a divisor of 0.
        #[doc(alias = "fmod")]
        Rem [try_rem rem_in_place rem_into] (operator, RealNumber, Same) {
            int |a, b| a.checked_rem(b).unwrap_or(0), float |a, b| a % b,
        }
        /// The quotient rounded down. Integers give 0 for a divisor of 0.
        FloorDivide [floor_divide floor_divide_in_place floor_divide_into] (2, RealNumber, Same) {
            int |a, b| real::int_floor_divide(a, b), float |a, b| real::floor_divide(a, b),
        }
        /// The remainder with the divisor's sign. Integers give 0 for a divisor of 0.
        #[doc(alias = "mod")]
        Remainder [remainder remainder_in_place remainder_into] (2, RealNumber, Same) {
            int |a, b| real::int_remainder(a, b), float |a, b| real::remainder(a, b),
        }
        /// The power. Integers wrap, and a negative exponent gives their truncated reciprocal.
        #[doc(alias("power", "powf"))]
        Pow [pow pow_in_place pow_into] (2, Number, Same) {
            int |a, b| real::int_pow(a, b), float |a, b| a.powf(b), complex |a, b| complex::pow(a, b),
        }
        /// The larger of the two. NaN wins, and 0.0 is above -0.0.
        Maximum [maximum maximum_in_place maximum_into] (2, Ordered, Same) { ordered |a, b| a.larger(b), }
        /// The smaller of the two. NaN wins, and -0.0 is below 0.0.
        Minimum [minimum minimum_in_place minimum_into] (2, Ordered, Same) { ordered |a, b| a.smaller(b), }
        /// The angle of the point whose y is the first operand and whose x is the second.
        #[doc(alias = "arctan2")]
        Atan2 [atan2 atan2_in_place atan2_into] (2, Float, Same) { float |y, x| y.atan2(x), }
        /// √(a² + b²), without overflow in the squares.
        Hypot [hypot hypot_in_place hypot_into] (2, Float, Same) { float |a, b| a.hypot(b), }
        /// The magnitude of the first operand with the sign of the second.
        CopySign [copysign copysign_in_place copysign_into] (2, Float, Same) { float |a, b| a.copysign(b), }
        /// log(exp(a) + exp(b)), without overflow.
        LogAddExp [logaddexp logaddexp_in_place logaddexp_into] (2, Float, Same) {
            float |a, b| real::logaddexp(a, b),
        }
        /// The value next to the first operand in the direction of the second.
        NextAfter [nextafter nextafter_in_place nextafter_into] (2, Float, Same) {
            float |a, b| Libm::<T>::nextafter(a, b),
            half |a, b| real::half_nextafter(a, b),
        }

        /// The bits set in both operands.
        BitAnd [bitwise_and bitwise_and_in_place bitwise_and_into] (2, Bitwise, Same) { bits |a, b| a & b, }
        /// The bits set in either operand.
        BitOr [bitwise_or bitwise_or_in_place bitwise_or_into] (2, Bitwise, Same) { bits |a, b| a | b, }
        /// The bits set in just one operand.
        BitXor [bitwise_xor bitwise_xor_in_place bitwise_xor_into] (2, Bitwise, Same) { bits |a, b| a ^ b, }
        /// Each bit flipped.
        #[doc(alias("invert", "not"))]
        BitNot [bitwise_invert bitwise_invert_in_place bitwise_invert_into] (1, Bitwise, Same) { bits |x| !x, }
        /// The bits moved up. A count that is negative or reaches the width gives 0.
        #[doc(alias = "bitwise_left_shift")]
        ShiftLeft [shift_left shift_left_in_place shift_left_into] (2, Integer, Same) {
            int |a, b| real::shift_left(a, b),
        }
        /// The bits moved down, keeping the sign. A count that is negative or reaches the width
        /// gives 0, or -1 for a negative number.
        #[doc(alias = "bitwise_right_shift")]
        ShiftRight [shift_right shift_right_in_place shift_right_into] (2, Integer, Same) {
            int |a, b| real::shift_right(a, b),
        }

        /// Whether the operands are equal. NaN equals nothing.
        #[doc(alias = "eq")]
        Equal [equal equal_into] (2, Element, Bool) { any |a, b| a == b, }
        /// Whether the operands differ. NaN differs from everything.
        #[doc(alias = "neq")]
        NotEqual [not_equal not_equal_into] (2, Element, Bool) { any |a, b| a != b, }
        /// Whether the first operand is below the second.
        #[doc(alias("lt", "lessThan"))]
        Less [less less_into] (2, Ordered, Bool) { ordered |a, b| a.lt(&b), }
        /// Whether the first operand is at most the second.
        #[doc(alias = "lte")]
        LessEqual [less_equal less_equal_into] (2, Ordered, Bool) { ordered |a, b| a.le(&b), }
        /// Whether the first operand is above the second.
        #[doc(alias("gt", "greaterThan"))]
        Greater [greater greater_into] (2, Ordered, Bool) { ordered |a, b| a.gt(&b), }
        /// Whether the first operand is at least the second.
        #[doc(alias = "gte")]
        GreaterEqual [greater_equal greater_equal_into] (2, Ordered, Bool) { ordered |a, b| a.ge(&b), }
        /// Whether the value, or either part of it, is NaN.
        #[doc(alias("isnan", "isNan"))]
        IsNan [is_nan is_nan_into] (1, Inexact, Bool) { inexact |x| x.is_nan(), }
        /// Whether the value, or either part of it, is infinite.
        #[doc(alias = "isinf")]
        IsInfinite [is_infinite is_infinite_into] (1, Inexact, Bool) {
            float |x| x.is_infinite(), complex |z| z.re.is_infinite() | z.im.is_infinite(),
        }
        /// Whether the value is neither infinite nor NaN.
        #[doc(alias = "isfinite")]
        IsFinite [is_finite is_finite_into] (1, Inexact, Bool) { inexact |x| x.is_finite(), }
        /// Whether the sign bit is set, as it is in -0.0.
        SignBit [signbit signbit_into] (1, Float, Bool) { float |x| x.is_sign_negative(), }

        /// The negation. Integers wrap.
        #[doc(alias = "neg")]
        Negative [negative negative_in_place negative_into] (1, Number, Same) {
            int |x| x.wrapping_neg(), inexact |x| -x,
        }
        /// The magnitude, which is real. The lowest signed integer gives itself.
        #[doc(alias = "absolute")]
        Abs [abs abs_in_place abs_into] (1, Number, Real) {
            int |x| if x.lt(&0) { x.wrapping_neg() } else { x }, float |x| x.abs(), complex |z| z.norm(),
        }
        /// -1, 0 or 1; for a complex number, z / |z|. Zeros and NaN give themselves.
        #[doc(alias = "signum")]
        Sign [sign sign_in_place sign_into] (1, Number, Same) {
            int |x| x.cmp(&0) as T, float |x| real::sign(x), complex |z| complex::sign(z),
        }
        /// The value times itself.
        Square [square square_in_place square_into] (1, Number, Same) { number |x| x.times(x), }
        /// 1 / x.
        #[doc(alias = "recip")]
        Reciprocal [reciprocal reciprocal_in_place reciprocal_into] (1, Inexact, Same) {
            inexact |x| T::ONE.divided_by(x),
        }
        /// The square root.
        Sqrt [sqrt sqrt_in_place sqrt_into] (1, Inexact, Same) {
            float |x| x.sqrt(), complex |z| complex::sqrt(z),
        }
        /// The cube root.
        Cbrt [cbrt cbrt_in_place cbrt_into] (1, Float, Same) { float |x| Libm::<T>::cbrt(x), }
        /// The complex conjugate. A real number gives itself.
        #[doc(alias("conjugate", "conji"))]
        Conj [conj conj_in_place conj_into] (1, Inexact, Same) { float |x| x, complex |z| z.conj(), }
        /// The angle from the positive real axis, from -π to π.
        #[doc(alias("angle", "complexArgument"))]
        Arg [arg arg_in_place arg_into] (1, Inexact, Real) {
            float |x| T::ZERO.atan2(x), complex |z| z.arg(),
        }
        /// The greatest whole number not above the value.
        Floor [floor floor_in_place floor_into] (1, Float, Same) { float |x| x.floor(), }
        /// The least whole number not below the value.
        Ceil [ceil ceil_in_place ceil_into] (1, Float, Same) { float |x| x.ceil(), }
        /// The whole part, rounding towards zero.
        Trunc [trunc trunc_in_place trunc_into] (1, Float, Same) { float |x| x.trunc(), }
        /// The nearest whole number; halves go to the even one, as in NumPy.
        #[doc(alias = "rint")]
        Round [round round_in_place round_into] (1, Inexact, Same) {
            float |x| x.round_ties_even(),
            complex |z| T::new(z.re.round_ties_even(), z.im.round_ties_even()),
        }
        /// The nearest whole number; halves go away from zero, as in ND4J and `f64::round`.
        RoundAway [round_away round_away_in_place round_away_into] (1, Float, Same) { float |x| x.round(), }

        /// eˣ.
        Exp [exp exp_in_place exp_into] (1, Inexact, Same) { float |x| x.exp(), complex |z| complex::exp(z), }
        /// 2ˣ.
        Exp2 [exp2 exp2_in_place exp2_into] (1, Float, Same) { float |x| x.exp2(), }
        /// eˣ - 1, accurate near 0.
        #[doc(alias = "exp_m1")]
        Expm1 [expm1 expm1_in_place expm1_into] (1, Inexact, Same) {
            float |x| x.exp_m1(), complex |z| complex::expm1(z),
        }
        /// The natural logarithm.
        #[doc(alias = "ln")]
        Log [log log_in_place log_into] (1, Inexact, Same) { float |x| x.ln(), complex |z| complex::log(z), }
        /// The logarithm to base 2.
        Log2 [log2 log2_in_place log2_into] (1, Inexact, Same) {
            float |x| x.log2(), complex |z| complex::log(z).scale(FloatConst::LOG2_E()),
        }
        /// The logarithm to base 10.
        Log10 [log10 log10_in_place log10_into] (1, Inexact, Same) {
            float |x| x.log10(), complex |z| complex::log(z).scale(FloatConst::LOG10_E()),
        }
        /// log(1 + x), accurate near 0.
        #[doc(alias = "ln_1p")]
        Log1p [log1p log1p_in_place log1p_into] (1, Inexact, Same) {
            float |x| x.ln_1p(), complex |z| complex::log1p(z),
        }
        /// The sine.
        Sin [sin sin_in_place sin_into] (1, Inexact, Same) {
            float |x| Libm::<T>::sin(x), complex |z| complex::sin(z),
        }
        /// The cosine.
        Cos [cos cos_in_place cos_into] (1, Inexact, Same) {
            float |x| Libm::<T>::cos(x), complex |z| complex::cos(z),
        }
        /// The tangent.
        Tan [tan tan_in_place tan_into] (1, Inexact, Same) {
            float |x| Libm::<T>::tan(x), complex |z| complex::tan(z),
        }
        /// The inverse sine.
        #[doc(alias = "arcsin")]
        Asin [asin asin_in_place asin_into] (1, Inexact, Same) { float |x| x.asin(), complex |z| complex::asin(z), }
        /// The inverse cosine.
        #[doc(alias = "arccos")]
        Acos [acos acos_in_place acos_into] (1, Inexact, Same) { float |x| x.acos(), complex |z| complex::acos(z), }
        /// The inverse tangent.
        #[doc(alias = "arctan")]
        Atan [atan atan_in_place atan_into] (1, Inexact, Same) { float |x| x.atan(), complex |z| complex::atan(z), }
        /// The hyperbolic sine.
        Sinh [sinh sinh_in_place sinh_into] (1, Inexact, Same) { float |x| x.sinh(), complex |z| complex::sinh(z), }
        /// The hyperbolic cosine.
        Cosh [cosh cosh_in_place cosh_into] (1, Inexact, Same) { float |x| x.cosh(), complex |z| complex::cosh(z), }
        /// The hyperbolic tangent.
        Tanh [tanh tanh_in_place tanh_into] (1, Inexact, Same) { float |x| x.tanh(), complex |z| complex::tanh(z), }
        /// The inverse hyperbolic sine.
        #[doc(alias = "arcsinh")]
        Asinh [asinh asinh_in_place asinh_into] (1, Inexact, Same) {
            float |x| Libm::<T>::asinh(x), complex |z| complex::asinh(z),
        }
        /// The inverse hyperbolic cosine.
        #[doc(alias = "arccosh")]
        Acosh [acosh acosh_in_place acosh_into] (1, Inexact, Same) {
            float |x| if x < 1.0 { T::NAN } else { Libm::<T>::acosh(x) }, complex |z| complex::acosh(z),
        }
        /// The inverse hyperbolic tangent.
        #[doc(alias = "arctanh")]
        Atanh [atanh atanh_in_place atanh_into] (1, Inexact, Same) {
            float |x| Libm::<T>::atanh(x), complex |z| complex::atanh(z),
        }
        /// 1 / (1 + e⁻ˣ).
        #[doc(alias("expit", "logistic"))]
        Sigmoid [sigmoid sigmoid_in_place sigmoid_into] (1, Float, Same) { float |x| real::sigmoid(x), }
        /// The value, or 0 where that is larger.
        Relu [relu relu_in_place relu_into] (1, RealNumber, Same) { real |x| x.larger(T::ZERO), }
        /// The error function.
        Erf [erf erf_in_place erf_into] (1, Float, Same) { float |x| Libm::<T>::erf(x), }
        /// 1 - erf(x), accurate for large x.
        Erfc [erfc erfc_in_place erfc_into] (1, Float, Same) { float |x| Libm::<T>::erfc(x), }
        /// log |Γ(x)|.
        #[doc(alias = "gammaln")]
        Lgamma [lgamma lgamma_in_place lgamma_into] (1, Float, Same) { float |x| libm::lgamma(x.cast()).cast(), }
        /// The derivative of log Γ(x).
        #[doc(alias = "psi")]
        Digamma [digamma digamma_in_place digamma_into] (1, Float, Same) {
            float |x| gamma::digamma(x.cast()).cast(),
        }
        /// The second derivative of log Γ(x).
        Trigamma [trigamma trigamma_in_place trigamma_into] (1, Float, Same) {
            float |x| gamma::trigamma(x.cast()).cast(),
        }

        /// Γ(x). It is NaN at the negative integers.
        #[doc(alias = "tgamma")]
        Gamma [gamma gamma_in_place gamma_into] (1, Float, Same) { float |x| special::gamma(x.cast()).cast(), }
        /// The inverse of the error function.
        Erfinv [erfinv erfinv_in_place erfinv_into] (1, Float, Same) { float |x| special::erfinv(x.cast()).cast(), }
        /// exp(x²) erfc(x), which does not underflow.
        Erfcx [erfcx erfcx_in_place erfcx_into] (1, Float, Same) { float |x| special::erfcx(x.cast()).cast(), }
        /// The chance that a standard normal value is below x.
        #[doc(alias = "norm_cdf")]
        Ndtr [ndtr ndtr_in_place ndtr_into] (1, Float, Same) { float |x| special::ndtr(x.cast()).cast(), }
        /// The logarithm of the chance that a standard normal value is below x, accurate in both tails.
        LogNdtr [log_ndtr log_ndtr_in_place log_ndtr_into] (1, Float, Same) { float |x| special::log_ndtr(x.cast()).cast(), }
        /// The standard normal value with this chance of being above another.
        #[doc(alias = "probit")]
        Ndtri [ndtri ndtri_in_place ndtri_into] (1, Float, Same) { float |x| special::ndtri(x.cast()).cast(), }
        /// log(x / (1 - x)), the inverse of the sigmoid.
        Logit [logit logit_in_place logit_into] (1, Float, Same) { float |x| special::logit(x.cast()).cast(), }
        /// The modified Bessel function of the first kind, of order 0.
        I0 [i0 i0_in_place i0_into] (1, Float, Same) { float |x| special::i0(x.cast()).cast(), }
        /// The modified Bessel function of the first kind, of order 1.
        I1 [i1 i1_in_place i1_into] (1, Float, Same) { float |x| special::i1(x.cast()).cast(), }
        /// I₀(x) exp(-|x|), which does not overflow.
        I0e [i0e i0e_in_place i0e_into] (1, Float, Same) { float |x| special::i0e(x.cast()).cast(), }
        /// I₁(x) exp(-|x|), which does not overflow.
        I1e [i1e i1e_in_place i1e_into] (1, Float, Same) { float |x| special::i1e(x.cast()).cast(), }
        /// x log(y), which is 0 where x is, unless y is NaN.
        Xlogy [xlogy xlogy_in_place xlogy_into] (2, Float, Same) {
            float |x, y| special::times_log(x.cast(), y.cast(), f64::ln).cast(),
        }
        /// x log(1 + y), which is 0 where x is, unless y is NaN.
        Xlog1py [xlog1py xlog1py_in_place xlog1py_into] (2, Float, Same) {
            float |x, y| special::times_log(x.cast(), y.cast(), f64::ln_1p).cast(),
        }
        /// log |B(a, b)|.
        Betaln [betaln betaln_in_place betaln_into] (2, Float, Same) {
            float |a, b| special::betaln(a.cast(), b.cast()).cast(),
        }
        /// P(a, x): the chance that a gamma value of shape a, the first operand, is below x.
        Gammainc [gammainc gammainc_in_place gammainc_into] (2, Float, Same) {
            float |a, x| incomplete::gamma(a.cast(), x.cast())[0].cast(),
        }
        /// Q(a, x) = 1 - P(a, x), accurate where it is small.
        Gammaincc [gammaincc gammaincc_in_place gammaincc_into] (2, Float, Same) {
            float |a, x| incomplete::gamma(a.cast(), x.cast())[1].cast(),
        }
    } };
}
pub(crate) use map_ops;

/// The type of a row's result, for operands of type `$t`.
macro_rules! result_type {
    (Same, $t:ty) => {
        $t
    };
    (Bool, $t:ty) => {
        bool
    };
    (Real, $t:ty) => {
        <$t as $crate::Number>::Real
    };
}
pub(crate) use result_type;
