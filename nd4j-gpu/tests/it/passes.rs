//! Each kernel at the sizes where it takes another pass, few enough for a simulator to run.

use nd4j_gpu::backend::strict;
use nd4j_gpu::prelude::*;

use crate::on_gpu;

/// Checks that `$program` gives the host's result on the device, for `$x` of each shape.
macro_rules! agrees {
    ($test:ident, $shapes:expr, |$x:ident| $($program:expr),*) => {
        #[test]
        fn $test() -> Result<()> {
            on_gpu(|gpu| {
                let shapes: &[&[usize]] = &$shapes;
                for &shape in shapes {
                    let host = Array::<i32>::random(shape, -9..9, &mut Rng::new(1))?;
                    let device = host.to_backend(gpu)?;
                    $(
                        let found = strict(|| { let $x = &device; $program })?;
                        let $x = &host;
                        assert_eq!(found.to_backend(&Cpu)?, $program?, "{} of {shape:?}", stringify!($program));
                    )*
                }
                Ok(())
            })
        }
    };
}

agrees!(
    maps,
    [&[1], &[1023], &[1025], &[3, 343], &[2, 3, 5]],
    |x| x.try_add(x.flip(-1)?),
    x.dup().try_mul(x.index_axis(0, 0)?)
);
agrees!(reductions, [&[8192], &[8193], &[257, 33], &[3, 1]], |x| x.sum_axis(0), x.argmax_axis(-1));
agrees!(
    scans,
    [&[2048], &[2049], &[3, 4097], &[65, 33], &[4161, 32]],
    |x| x.cumsum(0),
    x.cumsum(-1)
);
agrees!(
    sorts,
    [&[1], &[32], &[33], &[128], &[3, 129], &[513, 2]],
    |x| x.argsort(0),
    x.cast::<f32>().sort(-1)
);
agrees!(masks, [&[2049], &[3, 5, 7]], |x| x.masked_select(x.greater(3)?));
agrees!(products, [&[64, 16], &[65, 17], &[2, 3, 5, 4]], |x| x.matmul(&x.swap_axes(-1, -2)?), {
    let z = x.cast::<Complex32>() * Complex32::new(1.0, 2.0);
    z.matmul(&z.swap_axes(-1, -2)?)
});
agrees!(scatters, [&[700]], |x| x.sort(0)?.searchsorted(x, SearchSide::Right), {
    let mut table = x.backend().ones::<i32>(9)?;
    table.scatter_add([x.cast::<i64>()], x).map(|()| table)
});
