//! Offering a table of calls to a case, for each type of a class.

use nd4j_blas::prelude::*;

use crate::case::Any;

/// One array or several, of any type.
pub(crate) trait Results {
    fn into_any(self) -> Vec<Any>;
}

impl<T: Element> Results for Array<T> {
    fn into_any(self) -> Vec<Any> {
        vec![self.into()]
    }
}

impl<T: Element> Results for NdView<'_, T, Cpu> {
    fn into_any(self) -> Vec<Any> {
        self.dup().into_any()
    }
}

impl<T: Element> Results for Vec<Array<T>> {
    fn into_any(self) -> Vec<Any> {
        self.into_iter().map(Any::from).collect()
    }
}

impl<T: Element, U: Element> Results for (Array<T>, Array<U>) {
    fn into_any(self) -> Vec<Any> {
        vec![self.0.into(), self.1.into()]
    }
}

/// Returns from `run` if the case's operation is in the table and `$dtype` is of the class. In each
/// call, `$x` is the arguments of that type.
macro_rules! offer {
    ($case:ident, $args:ident, $dtype:ident, $class:ident |$x:ident| $table:tt) => {
        offer!($class ($case, $args, $dtype, $x, $table))
    };
    (Element $row:tt) => { offer!(Number $row); offer!([bool] $row) };
    (Number $row:tt) => { offer!(RealNumber $row); offer!(ComplexNumber $row) };
    (Ordered $row:tt) => { offer!(RealNumber $row); offer!([bool] $row) };
    (RealNumber $row:tt) => { offer!(Float $row); offer!(Integer $row) };
    (Bitwise $row:tt) => { offer!(Integer $row); offer!([bool] $row) };
    (Inexact $row:tt) => { offer!(Float $row); offer!(ComplexNumber $row) };
    (Integer $row:tt) => { offer!([i8 i16 i32 i64 u8 u16 u32 u64] $row) };
    (Float $row:tt) => { offer!([f16 bf16 f32 f64] $row) };
    (ComplexNumber $row:tt) => { offer!([Complex32 Complex64] $row) };
    (BlasElement $row:tt) => { offer!([f32 f64 Complex32 Complex64] $row) };
    ([$($t:ty)*] $row:tt) => { $(offer!(@one $t, $row);)* };
    (@one $t:ty, ($case:ident, $args:ident, $dtype:ident, $x:ident, { $($name:literal => $call:expr,)* })) => {
        if $dtype == <$t>::DTYPE {
            let $x: Vec<NdView<'_, $t, Cpu>> = $args.iter().filter_map(|arg| arg.view().ok()).collect();
            $(if $case.op == $name {
                let call = || Ok($call.into_any());
                return Some(call());
            })*
        }
    };
}
pub(crate) use offer;
