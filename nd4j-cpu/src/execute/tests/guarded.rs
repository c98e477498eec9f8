//! Operands that lie against a page that cannot be touched.

use fastrand::Rng;
use memmap2::MmapMut;
use nd4j_api::Layout;
use nd4j_api::prelude::*;

use super::Chosen;

const PAGE: usize = 4096;

pub(super) struct Guarded<T> {
    _memory: MmapMut,
    first: *mut T,
    len: usize,
    layout: Layout,
}

impl<T: Element> Guarded<T> {
    /// Rows with or without gaps, which start just after a guard or end just before one.
    pub(super) fn new(rng: &mut Rng, [rows, columns]: [usize; 2]) -> Self {
        let pitch = columns + rng.usize(..3);
        let len = (rows - 1) * pitch + columns;
        let room = (len * size_of::<T>()).next_multiple_of(PAGE);
        let mut memory = MmapMut::map_anon(room + 2 * PAGE).unwrap();
        let start = PAGE + if rng.usize(..4) == 0 { 0 } else { room - len * size_of::<T>() };
        // SAFETY: the guards are the first and the last page of the mapping, and the elements are between.
        let first = unsafe {
            for guard in [0, PAGE + room] {
                let guard = memory.as_mut_ptr().add(guard).cast();
                assert_eq!(libc::mprotect(guard, PAGE, libc::PROT_NONE), 0);
            }
            let first = memory.as_mut_ptr().add(start).cast::<T>();
            (0..len).for_each(|at| first.add(at).write(value(rng)));
            first
        };
        let layout = Layout::new([rows, columns], &[pitch as isize, 1], 0).unwrap();
        Self { _memory: memory, first, len, layout }
    }

    /// With the gaps.
    pub(super) fn elements(&self) -> &[T] {
        // SAFETY: they were written, in memory that lives as long as this does.
        unsafe { std::slice::from_raw_parts(self.first, self.len) }
    }

    pub(super) fn expr(&self) -> Expr<'_, T, Chosen> {
        NdView::from_layout(self.layout.clone(), self.elements()).unwrap().into()
    }

    pub(super) fn view_mut(&mut self) -> NdViewMut<'_, T, Chosen> {
        // SAFETY: as in `elements`, and this is borrowed mutably.
        let elements = unsafe { std::slice::from_raw_parts_mut(self.first, self.len) };
        NdViewMut::from_layout(self.layout.clone(), elements).unwrap()
    }
}

/// The values at which some step changes its course.
pub(super) fn edges<T: Element>() -> Vec<T> {
    let whole = [0, 1, 2, 31, 32, 63, 64, 1 << 24, 1 << 31, 1 << 32, 1 << 53, i64::MAX];
    let whole = whole.into_iter().flat_map(|it: i64| [it, -it, !it, it.wrapping_add(1)]);
    let parts =
        [0.0, 0.5, 0.5_f64.next_down(), 0.5_f32.next_down().into(), 1.5, 2.5, 1e-40, 1e-310];
    let parts = parts.into_iter().chain([2_147_483_647.5, 1e39, f64::INFINITY, f64::NAN]);
    whole.map(i64::cast).chain(parts.flat_map(|it| [it, -it]).map(f64::cast)).collect()
}

pub(super) fn value<T: Element>(rng: &mut Rng) -> T {
    match rng.usize(..12) {
        _ if T::DTYPE == DataType::Bool => rng.bool().cast(),
        0 => *rng.choice(&[0.0, -0.0, f64::INFINITY, f64::NAN, 3e9].map(f64::cast)).unwrap(),
        1 => rng.i64(..).cast(),
        _ => (rng.f64() * 16.0 - 5.0).cast(),
    }
}
