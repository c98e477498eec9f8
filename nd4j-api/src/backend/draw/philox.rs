//! Philox4x32-10, from Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3".

const MULTIPLIERS: [u64; 2] = [0xD251_1F53, 0xCD9E_8D57];
const KEY_STEPS: [u64; 2] = [0x9E37_79B9, 0xBB67_AE85];
const LOW: u64 = 0xFFFF_FFFF;

/// The block for a counter. Each `u64` is two of Philox's 32-bit words, the earlier in its low half.
#[inline(always)]
pub(crate) fn block(key: u64, counter: [u64; 2]) -> [u64; 2] {
    // Each word is the low half of a `u64`, which is the form that vector multiplies take.
    let (mut k0, mut k1) = (key, key >> 32);
    let [mut a, mut b, mut c, mut d] = [counter[0], counter[0] >> 32, counter[1], counter[1] >> 32];
    let mut round = 0;
    while round < 10 {
        let (p, q) = ((a & LOW) * MULTIPLIERS[0], (c & LOW) * MULTIPLIERS[1]);
        [a, b, c, d] = [(q >> 32) ^ b ^ k0, q, (p >> 32) ^ d ^ k1, p];
        (k0, k1) = (k0.wrapping_add(KEY_STEPS[0]), k1.wrapping_add(KEY_STEPS[1]));
        round += 1;
    }
    [(a & LOW) | (b << 32), (c & LOW) | (d << 32)]
}
