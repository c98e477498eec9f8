use fastrand::Rng;
use nd4j_cpu::prelude::*;

#[test]
fn results_have_the_same_bits_at_any_thread_count() {
    let pools = [1, 2, 5]
        .map(|threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap());
    let mut rng = Rng::with_seed(3);
    for shape in [[1, 1, 700_001], [233_333, 1, 3], [700, 1, 1_001], [70, 101, 99]] {
        let terms = (0..shape.iter().product()).map(|_| rng.f32() - 0.3).collect();
        let a = Array::from_vec(shape, terms).unwrap();
        let results = pools.each_ref().map(|pool| {
            pool.install(|| {
                let sums =
                    [&[0][..], &[2], &[0, 2], &[0, 1, 2]].map(|axes| a.sum_axis(axes).unwrap());
                let fused = a.expr().square().sum_axis(0).unwrap();
                let positions = [a.argmax_axis(0).unwrap(), a.t().argmin_axis(..).unwrap()];
                (sums, fused, positions, a.t().dup())
            })
        });
        assert!(results.iter().all(|result| *result == results[0]), "{shape:?}");
    }
}
