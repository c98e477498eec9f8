//! Loops over functions that have a vector form for ordinary operands, and a scalar one for the rest.

use std::marker::PhantomData;

use crate::target::{Loop, array_of, end_group};

/// A function whose second operand may be `()`.
pub(super) trait Guarded {
    type A: Copy;
    type B: Copy;
    type Out: Copy;

    fn is_ordinary(a: Self::A, b: Self::B) -> bool;

    /// # Safety
    /// The operands are [ordinary](Self::is_ordinary).
    unsafe fn quick(a: Self::A, b: Self::B) -> Self::Out;

    fn general(a: Self::A, b: Self::B) -> Self::Out;
}

/// The loop over `G`. Which form an element takes depends on its own operands alone.
pub(super) struct Each<G>(PhantomData<G>);

const GROUP: usize = 16;

impl<G: Guarded> Loop for Each<G> {
    #[inline(always)]
    unsafe fn run<const AVX2: bool>(len: usize, out: *mut u8, a: *const u8, b: *const u8) {
        let (out, a, b) = (out.cast::<G::Out>(), a.cast::<G::A>(), b.cast::<G::B>());
        // SAFETY: each run has `len` elements, and reading `()` touches no memory. A group is read
        // whole before it is written, so `out` may be an operand. `quick` follows its check.
        unsafe {
            let at = |i: usize| (a.add(i).read(), b.add(i).read());
            for start in (0..len).step_by(GROUP) {
                end_group();
                if len - start >= GROUP {
                    let group: [_; GROUP] = array_of(|k| at(start + k));
                    if group.iter().fold(true, |all, &(a, b)| all & G::is_ordinary(a, b)) {
                        let results: [_; GROUP] = array_of(|k| G::quick(group[k].0, group[k].1));
                        out.add(start).cast::<[G::Out; GROUP]>().write(results);
                        continue;
                    }
                }
                for i in start..len.min(start + GROUP) {
                    let (a, b) = at(i);
                    out.add(i).write(if G::is_ordinary(a, b) {
                        G::quick(a, b)
                    } else {
                        G::general(a, b)
                    });
                }
            }
        }
    }
}
