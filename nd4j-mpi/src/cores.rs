//! Sharing a host's cores among its ranks.

use std::num::NonZero;

use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives};

/// Divides this rank's cores by the number of ranks that may run on them. One that the launcher has bound
/// to cores of its own keeps them all.
pub(crate) fn share(ranks: &SimpleCommunicator) {
    let (host, own) = (ranks.split_shared(0), allowed());
    let mut all = vec![0; own.len() * host.size() as usize];
    host.all_gather_into(&own[..], &mut all[..]);
    let rivals =
        all.chunks(own.len()).filter(|other| other.iter().zip(&own).any(|(a, b)| a & b != 0));
    let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
    nd4j_cpu::set_thread_count((cores / rivals.count().max(1)).clamp(1, nd4j_cpu::thread_count()));
}

/// A bit for each core that this process may run on.
fn allowed() -> [u64; 16] {
    #[cfg(target_os = "linux")]
    if let Ok(cores) = rustix::thread::sched_getaffinity(None) {
        let word = |word| (0..64).map(|bit| u64::from(cores.is_set(64 * word + bit)) << bit).sum();
        return std::array::from_fn(word);
    }
    [u64::MAX; 16]
}
