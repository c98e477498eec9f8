//! [`Rng`] as a generator for the `rand` crates.

use std::convert::Infallible;

use rand_core::{SeedableRng, TryRng};

use super::Rng;

/// Each number takes a block of its own, so [`position`](Rng::position) is still the whole state.
///
/// ```
/// use nd4j_api::rand_core::{Rng as _, SeedableRng};
///
/// let (mut one, mut other) = (nd4j_api::Rng::new(7), nd4j_api::Rng::seed_from_u64(7));
/// let mut bytes = [0; 17];
/// one.fill_bytes(&mut bytes);
/// assert_eq!(bytes[..8], other.next_u64().to_le_bytes());
/// assert_eq!(bytes[16], other.next_u32() as u8);
/// assert_eq!(one, other);
/// ```
impl TryRng for Rng {
    type Error = Infallible;

    #[inline]
    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        Ok(self.next_block()[0] as u32)
    }

    #[inline]
    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        Ok(self.next_block()[0])
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        for part in bytes.chunks_mut(16) {
            part.copy_from_slice(
                &self.next_block().map(u64::to_le_bytes).as_flattened()[..part.len()],
            );
        }
        Ok(())
    }
}

/// A seed is that of [`Rng::new`], least byte first.
impl SeedableRng for Rng {
    type Seed = [u8; 8];

    fn from_seed(seed: [u8; 8]) -> Self {
        Self::new(u64::from_le_bytes(seed))
    }

    fn seed_from_u64(seed: u64) -> Self {
        Self::new(seed)
    }
}
