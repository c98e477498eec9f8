//! Results that cannot be stored. This reads its process's peak memory, and so has one to itself.

#![cfg(target_os = "linux")]

use nd4j_cpu::prelude::*;

/// Each would first fill 2 GiB or more with flags, indices, edges or a partial result.
#[test]
fn what_cannot_be_stored_is_refused_before_anything_is_prepared() -> Result<()> {
    const SIDE: usize = 1 << 28;
    let small = Array::<f64>::ones([1, 1, 2, 2])?;
    let wide = small.slice(s![0, 0, ..1, ..1])?.broadcast_to([1 << 31, 1 << 31])?;
    assert!(wide.tril(0).is_err() && wide.triu(0).is_err());
    assert!(small.slice(s![0, 0])?.pad([(SIDE, SIDE)], PadMode::Wrap).is_err());
    assert!(small.adaptive_avg_pool2d(SIDE).is_err());
    assert!(small.adaptive_avg_pool_backward([1, 1, SIDE, SIDE]).is_err());
    assert!(small.histogram2d(&small, SIDE, SIDE).is_err());

    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    assert!(peak.unwrap().trim().parse::<usize>().unwrap() < 1 << 20, "{peak:?} kB were resident");
    Ok(())
}
