//! Seeded damage to a file's bytes.

/// Copies of `bytes`, each with a few bytes changed, added or taken away.
pub(crate) fn mutations(bytes: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let mut rng = fastrand::Rng::with_seed(8);
    (0..3000).map(move |_| {
        let mut bytes = bytes.to_vec();
        for _ in 0..rng.usize(1..4) {
            let at = rng.usize(..bytes.len());
            match rng.u8(..6) {
                0 => bytes[at] = rng.u8(..),
                1 => bytes[at] ^= 1 << rng.u8(..8),
                2 => bytes[at] = bytes[rng.usize(..bytes.len())],
                3 => bytes[at..].iter_mut().take(8).for_each(|byte| *byte = u8::MAX),
                4 => drop(bytes.splice(at..at, vec![rng.u8(b'0'..=b'9'); rng.usize(1..20)])),
                _ => drop(bytes.remove(at)),
            }
        }
        bytes
    })
}
