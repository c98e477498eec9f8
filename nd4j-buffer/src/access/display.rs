//! Printing buffers and views.

use std::fmt::{self, Debug, Display, Formatter};

use crate::with_element;
use crate::{AsDataView, Buffer, BufferRead, DataBuffer, DataView, DataViewMut, Element};

const MOST_PRINTED: usize = 1000;

fn print(view: DataView<'_>, f: &mut Formatter<'_>) -> fmt::Result {
    f.write_str("[")?;
    for index in 0..view.len().min(MOST_PRINTED) {
        if index > 0 {
            f.write_str(",")?;
        }
        with_element!(view.dtype(), T => Display::fmt(&view.elements::<T>()[index], f))?;
    }
    if view.len() > MOST_PRINTED {
        write!(f, ",<{} more elements>", view.len() - MOST_PRINTED)?;
    }
    f.write_str("]")
}

macro_rules! printable {
    ($([$($T:ident)?] $Kind:ty),*) => {$(
        impl<$($T: Element)?> Display for $Kind {
            fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
                print(self.as_data_view(), f)
            }
        }

        impl<$($T: Element)?> Debug for $Kind {
            fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
                write!(f, "{}", self.dtype())?;
                Display::fmt(self, f)
            }
        }
    )*};
}

printable!([T] Buffer<T>, [] DataBuffer, [] DataView<'_>, [] DataViewMut<'_>);
