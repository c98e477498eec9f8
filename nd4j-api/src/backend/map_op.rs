//! The functions that a program can apply.

use nd4j_buffer::DataType;

use super::kernel;
use super::table::map_ops;

macro_rules! declare {
    ($(
        $(#[doc = $doc:literal])* $(#[doc(alias $($alias:tt)*)])?
        $op:ident [$name:ident $($other:ident)*] ($arity:tt, $class:ident, $result:ident) $meanings:tt
    )*) => {
        /// An elementwise function of one or two operands.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum MapOp {
            $($(#[doc = $doc])* $op,)*
        }

        impl MapOp {
            /// Every function.
            pub const ALL: &[Self] = &[$(Self::$op),*];

            /// The name of its method on arrays, without any `try_`.
            pub fn name(self) -> &'static str {
                match self { $(Self::$op => stringify!($name),)* }.trim_start_matches("try_")
            }

            /// The number of operands.
            #[inline]
            pub const fn arity(self) -> usize {
                match self { $(Self::$op => declare!(@arity $arity),)* }
            }

            /// The type of the result, for operands of type `dtype`.
            #[inline]
            pub const fn result_type(self, dtype: DataType) -> DataType {
                match self { $(Self::$op => declare!(@type $result dtype),)* }
            }
        }
    };
    (@arity operator) => { 2 };
    (@arity $arity:literal) => { $arity };
    (@type Same $dtype:ident) => { $dtype };
    (@type Real $dtype:ident) => { $dtype.real() };
    (@type Bool $dtype:ident) => { DataType::Bool };
}
map_ops!(declare);

impl MapOp {
    /// Whether a [`Program`](super::Program) can apply it to operands of type `dtype`.
    pub fn accepts(self, dtype: DataType) -> bool {
        kernel::portable_map(self, dtype).is_some()
    }
}
