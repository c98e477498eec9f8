//! One matrix for one provider, and the bounds by which results are judged.

use std::fmt;

use nd4j_blas::prelude::*;

use crate::model::{C, Model, epsilon};
use crate::structures::STRUCTURES;

/// The orders at which an algorithm changes: small matrices (8), tiles and panels (16, 32, 64, 128),
/// divide and conquer (32; in LAPACK 25), the shifts of the QR iteration (30, 60, 75, 150), blocked
/// reductions (48, 128, 256), OpenBLAS's threads (64, 96, 100) and faer's (222, 256).
const SWITCHES: [usize; 17] =
    [2, 4, 8, 16, 25, 30, 32, 48, 60, 64, 75, 96, 100, 128, 150, 222, 256];

/// The ratios of the sides from which an SVD starts with a QR factorisation, here and in LAPACK.
const RATIOS: [f64; 4] = [1.5, 1.6, 11.0 / 6.0, 17.0 / 9.0];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Form {
    Any,
    Square,
    Hermitian,
    Definite,
}

pub(crate) struct Case {
    pub provider: &'static dyn Provider,
    structure: &'static str,
    /// The matrix is `a` times `unit`, a power of two. Results are judged at the scale of `a`.
    pub a: Model,
    pub unit: f64,
    /// A bound that the structure puts on the rank.
    pub rank: usize,
}

/// The exponent of the least power of two that `T` cannot hold.
pub(crate) fn max_exponent<T: BlasElement>() -> i32 {
    if epsilon::<T>() > 1e-10 { f32::MAX_EXP } else { f64::MAX_EXP }
}

fn sides(form: Form) -> [usize; 2] {
    let n = match fastrand::u8(..4) {
        0 => fastrand::usize(1..=12),
        1 => fastrand::usize(1..=300),
        _ => SWITCHES[fastrand::usize(..SWITCHES.len())] + fastrand::usize(..4) - 1,
    };
    let other = match fastrand::u8(..4) {
        _ if form != Form::Any => n,
        0 => fastrand::usize(1..=300),
        1 => (n as f64 / RATIOS[fastrand::usize(..4)]) as usize + fastrand::usize(..2),
        _ => n,
    };
    if fastrand::bool() { [n, other.max(1)] } else { [other.max(1), n] }
}

impl Case {
    pub(crate) fn draw<T: BlasElement>(form: Form, longest: usize) -> Option<Self> {
        let [m, n] = Some(sides(form)).filter(|&[m, n]| m.max(n) <= longest)?;
        let (structure, make) = STRUCTURES[fastrand::usize(..STRUCTURES.len())];
        let (a, rank) = make(m, n, &Model::random::<T>, epsilon::<T>());
        let a = match form {
            Form::Any | Form::Square => a,
            Form::Hermitian if fastrand::u8(..4) > 0 => &a + &a.h(),
            Form::Hermitian => &a * &a.h(),
            Form::Definite => {
                let gram = &a * &a.h();
                let shift = 4.0 * n as f64 * epsilon::<T>() * gram.norm().max(1e-3);
                &gram + &Model::eye(n).scaled(shift.into())
            }
        };
        // Squares overflow from half the range on. At its top, the norm only just fits.
        let (top, norm) = (max_exponent::<T>(), a.norm().max(1e-200).log2().floor() as i32 + 1);
        let exponents = [top - 1, top / 2 + 8, -top / 2 - 8, 50 - top];
        let unit = exponents.get(fastrand::usize(..12)).map_or(1.0, |&e| 2_f64.powi(e));
        let a = if unit == 1.0 { a } else { a.scaled(2_f64.powi(-norm).into()) };
        let mut case = Self { provider: &Portable, structure, a, unit, rank };
        case.a = case.unscaled(&case.array::<T>(&case.a));
        if matches!(form, Form::Hermitian | Form::Definite) {
            let lower = case.a.map(|x, i, j| if i == j { x.re.into() } else { x });
            case.a = lower.half(Triangle::Lower, |i, j| lower[(j, i)].conj());
        }
        Some(case)
    }

    /// `a` at the scale of the case.
    pub(crate) fn array<T: BlasElement>(&self, a: &Model) -> Array<T> {
        a.map(|x, _, _| x * self.unit).array()
    }

    /// A result that grows with the matrix, at the scale of `a`.
    pub(crate) fn unscaled<T: Element>(&self, result: &Array<T>) -> Model {
        Model::of(result).map(|x, _, _| x / self.unit)
    }

    /// The same, for one that shrinks.
    pub(crate) fn unscaled_inverse<T: Element>(&self, result: &Array<T>) -> Model {
        Model::of(result).map(|x, _, _| x * self.unit)
    }

    /// Whether no element is so small that an inverse could overflow.
    pub(crate) fn has_inverse_in_range(&self) -> bool {
        self.a.values().all(|x| x == C::ZERO || x.norm() * self.unit > 1e-20)
    }

    /// The epsilons that a stable algorithm may lose. LAPACK's tests allow `30 n`.
    pub(crate) fn slack(&self) -> f64 {
        (40 + self.a.rows.max(self.a.cols)) as f64
    }

    /// Right-hand sides, none of which is longer than 1.
    pub(crate) fn sides<T: BlasElement>(&self) -> Model {
        let b = Model::random::<T>(self.a.rows, [1, 3, 17][fastrand::usize(..3)]);
        b.scaled(C::from(1.0 / (2 * self.a.rows).next_power_of_two() as f64))
    }

    #[track_caller]
    pub(crate) fn assert_orthonormal<T: BlasElement>(&self, q: &Model) {
        (&q.h() * q).assert_near::<T>(&Model::eye(q.cols), self.slack());
    }

    /// The residual that a backward stable solver leaves.
    #[track_caller]
    pub(crate) fn assert_solves<T: BlasElement>(&self, x: &Model, b: &Model) {
        assert!(x.norm().is_finite());
        (&self.a * x).assert_within::<T>(b, self.slack() * self.a.norm() * x.norm());
    }

    /// The same, for least squares: the residual is orthogonal to the columns.
    #[track_caller]
    pub(crate) fn assert_fits<T: BlasElement>(&self, x: &Model, b: &Model) {
        let (a, norm) = (&self.a, self.a.norm());
        assert!(x.norm().is_finite());
        let size = norm * (norm * x.norm() + b.norm());
        (&a.h() * &(a * x)).assert_within::<T>(&(&a.h() * b), self.slack() * size);
    }

    /// The solution, or `None` after checking that the matrix is as near singular as its refusal says.
    #[track_caller]
    pub(crate) fn accepted<T: BlasElement>(
        &self,
        result: nd4j_blas::Result<Array<T>>,
    ) -> Option<Array<T>> {
        use LinalgErrorKind::{NumericallySingular, Singular};
        let Err(error) = &result else { return result.ok() };
        let kind = error.downcast_ref::<LinalgError>().map(LinalgError::kind);
        assert!(matches!(kind, Some(Singular { .. } | NumericallySingular { .. })), "{error}");
        let condition = self.a.array::<C>().cond(MatrixNorm::Two).unwrap().item().unwrap();
        let reach = self.slack() * self.a.cols as f64 * epsilon::<T>();
        assert!(condition * reach > 1.0, "{error}, but its condition is {condition:e}");
        None
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { provider, structure, a: Model { rows, cols, .. }, unit, .. } = self;
        write!(f, "{}, {structure}, {rows} × {cols}, times {unit:.0e}", provider.name())
    }
}
