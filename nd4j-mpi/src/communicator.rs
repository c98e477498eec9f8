//! The ranks, and how they agree before each collective.

use std::cell::Cell;
use std::fmt;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::rc::Rc;

use mpi::Threading;
use mpi::collective::SystemOperation;
use mpi::environment::{Universe, is_finalized};
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator as _, CommunicatorCollectives, Root};
use nd4j_cpu::{Error, Result};

/// The processes that run a program together. A clone is the same communicator.
///
/// Every method but [`rank`](Self::rank) and [`size`](Self::size) is collective: each rank must call it, in the
/// same order. If one makes another call, has failed, or has dropped its last clone, all get an error. A panic ends
/// the whole job.
#[derive(Clone)]
pub struct Communicator(Rc<Ranks>);

struct Ranks {
    /// A duplicate, so that our messages meet nobody else's. It is freed before the universe.
    mpi: SimpleCommunicator,
    /// The rank that has left, after which nothing is sent.
    gone: Cell<Option<usize>>,
    _universe: Option<Universe>,
}

/// What a rank brings to an agreement.
#[derive(Clone, Copy)]
enum Stance {
    Ready = 0,
    Failed = 1,
    Leaving = 2,
}

impl Communicator {
    /// Starts MPI, and gives all the processes of the job. MPI ends when the last clone is dropped.
    ///
    /// The ranks on a host share its cores: this lowers the [thread count](nd4j_cpu::set_thread_count) to a share.
    ///
    /// # Errors
    /// MPI has been started already.
    pub fn world() -> Result<Self> {
        let (universe, _) =
            mpi::initialize_with_threading(Threading::Funneled).ok_or_else(|| {
                Error::argument(
                    "world",
                    "MPI has been started already: clone the first, or use `from_mpi`",
                )
            })?;
        Ok(Self::new(universe.world().duplicate(), Some(universe)))
    }

    /// The ranks of one of the `mpi` crate's communicators, for a program that starts MPI itself. They share
    /// cores as in [`world`](Self::world).
    pub fn from_mpi(ranks: &impl mpi::traits::Communicator) -> Self {
        Self::new(ranks.duplicate(), None)
    }

    fn new(mpi: SimpleCommunicator, universe: Option<Universe>) -> Self {
        crate::cores::share(&mpi);
        Self(Rc::new(Ranks { mpi, gone: Cell::new(None), _universe: universe }))
    }

    /// This process's number, from 0.
    pub fn rank(&self) -> usize {
        self.0.mpi.rank() as usize
    }

    /// The number of processes.
    pub fn size(&self) -> usize {
        self.0.mpi.size() as usize
    }

    /// Waits for every rank, and makes a failure of one the failure of all.
    ///
    /// # Errors
    /// Some rank's `attempt` is an error. Each gets the text of the lowest such rank's.
    #[doc(alias = "barrier")]
    pub fn agree<V>(&self, attempt: Result<V>) -> Result<V> {
        let op = attempt.as_ref().map_or_else(Error::op, |_| "agree");
        self.agree_on(op, attempt.map(|value| (value, String::new())))
    }

    /// [`agree`](Self::agree), also on `op` and on the terms that come with the value.
    pub(crate) fn agree_on<V>(&self, op: &'static str, attempt: Result<(V, String)>) -> Result<V> {
        self.agree_and_compare(op, attempt, 0).map(|(value, _)| value)
    }

    /// [`agree_on`](Self::agree_on), which also tells whether every rank has the same `number`.
    pub(crate) fn agree_and_compare<V>(
        &self,
        op: &'static str,
        attempt: Result<(V, String)>,
        number: usize,
    ) -> Result<(V, bool)> {
        match attempt {
            Ok((value, terms)) => {
                Ok((value, self.0.vote(op, Stance::Ready, &terms, number as u64)?))
            }
            Err(own) => {
                let own = own.within(op);
                let shared = self.0.vote(op, Stance::Failed, &own.to_string()[op.len() + 2..], 0);
                // Its own error keeps its kind, if that is the one that the others have.
                let own = own.at(format_args!("rank {}", self.rank()));
                Err(shared
                    .err()
                    .filter(|shared| shared.to_string() != own.to_string())
                    .unwrap_or(own))
            }
        }
    }

    /// Only for use after an agreement.
    pub(crate) fn mpi(&self) -> &SimpleCommunicator {
        &self.0.mpi
    }

    pub(crate) fn is_same(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }

    /// The bytes that `root` gives. Only for use after an agreement.
    pub(crate) fn announce(&self, root: usize, bytes: &[u8]) -> Vec<u8> {
        self.0.announce(root, bytes)
    }
}

impl Ranks {
    /// One small all-reduce, of the same size for every call. Only a disagreement costs more.
    ///
    /// Numbers are all equal if no bit is set both in one of them and in the complement of one.
    fn vote(&self, op: &'static str, stance: Stance, text: &str, number: u64) -> Result<bool> {
        if let Some(rank) = self.gone.get() {
            return Err(Error::other(op, format!("rank {rank} has finished")));
        }
        if is_finalized() {
            return Err(Error::other(op, "MPI has ended"));
        }
        let digest = BuildHasherDefault::<DefaultHasher>::new().hash_one((op, text));
        let mut all = [0_u64; 5];
        self.mpi.all_reduce_into(
            &[digest, !digest, stance as u64, number, !number],
            &mut all,
            SystemOperation::bitwise_or(),
        );
        if all[0] & all[1] == 0 && all[2] == 0 {
            Ok(all[3] & all[4] == 0)
        } else {
            Err(self.explain(op, stance, digest, text))
        }
    }

    #[cold]
    fn explain(&self, op: &'static str, stance: Stance, digest: u64, text: &str) -> Error {
        let mut votes = vec![0; 2 * self.mpi.size() as usize];
        self.mpi.all_gather_into(&[stance as u64, digest], &mut votes[..]);
        let first = |stance: Stance| votes.chunks(2).position(|vote| vote[0] == stance as u64);
        self.gone.set(first(Stance::Leaving));
        let told = |rank, text: &str| {
            String::from_utf8_lossy(&self.announce(rank, text.as_bytes())).into_owned()
        };
        let cause = match (first(Stance::Failed), self.gone.get()) {
            (Some(rank), _) => format!("rank {rank}: {}", told(rank, text)),
            (None, Some(rank)) => format!("rank {rank} has finished"),
            (None, None) => {
                let rank = votes.chunks(2).position(|vote| vote[1] != votes[1]).unwrap_or(0);
                let call = format!("{op}({text})");
                format!(
                    "rank 0 calls {}, but rank {rank} calls {}",
                    told(0, &call),
                    told(rank, &call)
                )
            }
        };
        Error::other(op, cause)
    }

    fn announce(&self, root: usize, bytes: &[u8]) -> Vec<u8> {
        let (root, mut bytes) = (self.mpi.process_at_rank(root as i32), bytes.to_vec());
        let mut len = bytes.len();
        root.broadcast_into(&mut len);
        bytes.resize(len, 0);
        root.broadcast_into(&mut bytes[..]);
        bytes
    }
}

/// A rank that left in silence would have the others wait for ever, as it would itself in `MPI_Finalize`.
impl Drop for Ranks {
    fn drop(&mut self) {
        if std::thread::panicking() && !is_finalized() {
            self.mpi.abort(101);
        }
        _ = self.vote("drop", Stance::Leaving, "", 0);
    }
}

impl fmt::Debug for Communicator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "rank {} of {}", self.rank(), self.size())
    }
}
