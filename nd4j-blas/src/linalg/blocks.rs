//! Ordering a square matrix's rows and columns alike so that it is block upper triangular.
//!
//! An iteration then keeps the blocks apart. So the eigenvalues of a triangular matrix are its diagonal,
//! however sensitive they are.

use faer::MatRef;
use smallvec::{SmallVec, smallvec};

use crate::BlasElement;
use crate::provider::SMALL;

type Indices = SmallVec<[usize; SMALL]>;

/// The order with the most blocks, which are the strong components of the graph of nonzero elements, as
/// Kosaraju's two searches find them. Within a block, and in an upper triangle, the order is unchanged.
pub(super) fn order<T: BlasElement>(a: MatRef<'_, T>) -> Indices {
    let n = a.nrows();
    let (mut finished, mut block): (Indices, Indices) = (Indices::new(), smallvec![0; n]);
    search(a, (0..n).rev(), |node, _| finished.push(node));
    search(a.transpose(), finished.iter().rev().copied(), |node, tree| block[node] = tree);
    finished.sort_unstable_by_key(|&node| (block[node], node));
    finished
}

/// Searches depth first from each of `roots` that has not been reached. `finish` is given each node as
/// it is left, and the position of its root.
fn search<T: BlasElement>(
    a: MatRef<'_, T>,
    roots: impl Iterator<Item = usize>,
    mut finish: impl FnMut(usize, usize),
) {
    let mut is_seen: SmallVec<[bool; SMALL]> = smallvec![false; a.nrows()];
    let mut path = Indices::new();
    for (tree, root) in roots.enumerate() {
        let mut next = Some(root).filter(|&root| !is_seen[root]);
        loop {
            let from = match next {
                Some(node) => {
                    is_seen[node] = true;
                    path.push(node);
                    0
                }
                None => path.pop().inspect(|&node| finish(node, tree)).unwrap_or(0),
            };
            let Some(&node) = path.last() else { break };
            next = (from..a.nrows()).find(|&to| !is_seen[to] && a[(node, to)] != T::ZERO);
        }
    }
}
