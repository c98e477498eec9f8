//! Arrays on a device whose memory is opaque.

use nd4j_api::backend::strict;
use nd4j_api::{ErrorKind, Result};
use nd4j_cpu::prelude::*;
use nd4j_tests::Opaque;

#[test]
fn what_a_backend_runs_itself_moves_nothing() -> Result<()> {
    let device = Opaque::default();
    let a = array![[1.0_f32, 2.0], [3.0, 4.0]].to_backend(&device)?;
    let sums = strict(|| (a.expr() * a.t() + 1.0).sum_axis(0))?;
    assert_eq!(device.transfers(), (1, 0));
    assert_eq!(sums.to_backend(&Cpu)?, array![9.0, 24.0]);
    Ok(())
}

#[test]
fn what_it_declines_runs_on_the_host_unless_that_is_forbidden() -> Result<()> {
    let a = Opaque::default().from_vec(2, vec![4.0_f64, 9.0])?;
    assert_eq!(a.sqrt().to_vec(), [2.0, 3.0]);
    let error = strict(|| a.expr().sqrt().eval()).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::Unsupported { kind: "map", .. }), "{error}");
    assert_eq!(a.expr().sqrt().sum()?, 5.0);
    Ok(())
}

#[test]
fn mixing_devices_is_an_error() -> Result<()> {
    let [mut a, b] = [Opaque::default().ones::<f32>([2, 2])?, Opaque::default().ones([2, 2])?];
    let errors = [
        a.try_add(&b).unwrap_err(),
        a.matmul(&b).unwrap_err(),
        (a.expr() + (a.expr() * &b)).sum().unwrap_err(),
        b.exp_into(&mut a).unwrap_err(),
        a.assign(&b).unwrap_err(),
    ];
    for error in errors {
        assert!(matches!(error.kind(), ErrorKind::MixedDevices { .. }), "{error}");
    }
    Ok(())
}

#[test]
fn single_elements_and_clones_work_as_on_the_host() -> Result<()> {
    let a = Opaque::default().from_vec([2, 2], vec![1, 2, 3, 4])?;
    let mut b = a.clone();
    b.t_mut().set([0, 1], 9)?;
    assert_eq!((a.get([1, 0])?, b.flip(..)?.to_vec()), (3, vec![4, 9, 2, 1]));
    Ok(())
}

/// The fallback must write back only a view's own elements.
#[test]
fn threads_on_interleaved_views_lose_no_updates() -> Result<()> {
    let mut a = Opaque::default().zeros::<Complex64>(50)?;
    let (real, imag) = a.view_mut().into_parts();
    std::thread::scope(|scope| {
        for (mut part, step) in [(real, 1.0), (imag, 2.0)] {
            scope.spawn(move || (0..500).for_each(|_| part += step));
        }
    });
    assert_eq!(a.to_vec(), [Complex::new(500.0, 1000.0); 50]);
    Ok(())
}
