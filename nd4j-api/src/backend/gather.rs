//! Copying host elements out of any layout, without a plan.

use super::Input;
use crate::Layout;

/// Copies `input`, broadcast to `shape`, in row-major order.
///
/// # Safety
/// The input is on the host, and broadcasts to `shape`, which is not empty. `to` has room for as many
/// elements, apart from it.
pub(crate) unsafe fn gather(input: &Input<'_>, shape: &[usize], to: *mut u8) {
    /// Takes the last axes of the whole shape, and gives the end of what it wrote.
    unsafe fn along<const SIZE: usize>(
        layout: &Layout,
        shape: &[usize],
        from: *const u8,
        mut to: *mut u8,
    ) -> *mut u8 {
        let bytes = |back: usize| match layout.rank().checked_sub(back).map(|it| layout.axis(it)) {
            Some((2.., stride)) => stride * SIZE as isize,
            _ => 0,
        };
        let (height, width) = match *shape {
            [] => (1, 1),
            [width] => (1, width),
            [height, width] => (height, width),
            [len, ref rest @ ..] => {
                let starts =
                    (0..len as isize).map(|i| from.wrapping_offset(i * bytes(shape.len())));
                // SAFETY: each start is an element of the input, and the parts share out the room.
                return starts
                    .fold(to, |to, from| unsafe { along::<SIZE>(layout, rest, from, to) });
            }
        };
        let (down, across) = (bytes(2), bytes(1));
        for i in 0..height as isize {
            for j in 0..width as isize {
                // SAFETY: an axis moves only if the input has its length, and there is room for each element.
                unsafe {
                    to.copy_from_nonoverlapping(from.offset(i * down + j * across), SIZE);
                    to = to.add(SIZE);
                }
            }
        }
        to
    }
    let copiers = [along::<1>, along::<2>, along::<4>, along::<8>, along::<16>];
    // SAFETY: the copier is for elements of this size, and the caller vouches for the rest.
    unsafe {
        copiers[input.dtype().size().ilog2() as usize](input.layout(), shape, input.as_ptr(), to)
    };
}
