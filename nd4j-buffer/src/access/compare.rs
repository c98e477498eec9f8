//! Equality and hashing by exact value, whatever the element types.

use std::hash::{Hash, Hasher};

use super::read::element;
use crate::with_element;
use crate::{AsDataView, Buffer, BufferRead, DataBuffer, DataView, DataViewMut, Element, Scalar};

/// A real number in a form that does not depend on the type that held it.
#[derive(Clone, Copy, PartialEq)]
enum Exact {
    /// A whole number no larger in magnitude than 2⁶⁴.
    Whole(i128),
    Other(f64),
}

impl Exact {
    fn of_float(x: f64) -> Self {
        let whole = x.fract() == 0.0 && x.abs() <= u64::MAX as f64;
        if whole { Self::Whole(x as i128) } else { Self::Other(x) }
    }

    /// The real and imaginary parts of `value`.
    fn parts(value: Scalar) -> [Self; 2] {
        let real = |re| [re, Self::Whole(0)];
        match value {
            Scalar::Bool(x) => real(Self::Whole(x.into())),
            Scalar::Int(x) => real(Self::Whole(x.into())),
            Scalar::UInt(x) => real(Self::Whole(x.into())),
            Scalar::Float(x) => real(Self::of_float(x)),
            Scalar::Complex(z) => [z.re, z.im].map(Self::of_float),
        }
    }

    fn to_f64(self) -> f64 {
        match self {
            Self::Whole(x) => x as f64,
            Self::Other(x) => x,
        }
    }

    fn minus(self, other: Self) -> f64 {
        match (self, other) {
            (Self::Whole(a), Self::Whole(b)) => (a - b) as f64,
            // Subtracting equal infinities would give NaN.
            _ if self == other => 0.0,
            _ => self.to_f64() - other.to_f64(),
        }
    }
}

fn values(view: DataView<'_>) -> impl Iterator<Item = [Exact; 2]> {
    (0..).map_while(move |index| element("compare", view, index).ok()).map(Exact::parts)
}

fn equal(a: DataView<'_>, b: DataView<'_>) -> bool {
    if a.dtype() == b.dtype() {
        with_element!(a.dtype(), T => a.elements::<T>() == b.elements::<T>())
    } else {
        a.len() == b.len() && values(a).eq(values(b))
    }
}

pub(super) fn near(a: DataView<'_>, b: DataView<'_>, eps: f64) -> bool {
    let near = |([a_re, a_im], [b_re, b_im]): ([Exact; 2], [Exact; 2])| {
        let (re, im) = (a_re.minus(b_re), a_im.minus(b_im));
        // `hypot` of an infinity is infinite even beside a NaN.
        !(re.is_nan() || im.is_nan()) && re.hypot(im) <= eps.max(0.0)
    };
    a.len() == b.len() && values(a).zip(values(b)).all(near)
}

fn hash(view: DataView<'_>, state: &mut dyn Hasher) {
    state.write_usize(view.len());
    for part in values(view).flatten() {
        match part {
            Exact::Whole(x) => state.write_i128(x),
            Exact::Other(x) => state.write_u64(x.to_bits()),
        }
    }
}

macro_rules! by_value {
    ($([$($T:ident)?] $Kind:ty),*) => {$(
        impl<$($T: Element,)? R: AsDataView + ?Sized> PartialEq<R> for $Kind {
            fn eq(&self, other: &R) -> bool {
                equal(self.as_data_view(), other.as_data_view())
            }
        }

        impl<$($T: Element)?> Hash for $Kind {
            fn hash<H: Hasher>(&self, state: &mut H) {
                hash(self.as_data_view(), state);
            }
        }
    )*};
}

by_value!([T] Buffer<T>, [] DataBuffer, [] DataView<'_>, [] DataViewMut<'_>);

impl<T: Element + Eq> Eq for Buffer<T> {}
