use nd4j_api::doctest::*;

use crate::awkward::{self, failure};

#[test]
fn tensordot_sums_over_the_paired_axes() -> Result<()> {
    let rng = &mut fastrand::Rng::with_seed(5);
    for _ in 0..100 {
        let [i, j, k, l] = [(); 4].map(|()| rng.usize(..4));
        let (a, b) = (awkward::integers(rng, &[j, i, k]), awkward::integers(rng, &[k, j, l]));
        let term =
            |at: &[usize], jk: &Vec<usize>| a[[jk[0], at[0], jk[1]]] * b[[jk[1], jk[0], at[1]]];
        let sums = Array::from_fn([i, l], |at| {
            awkward::indices(&[j, k]).iter().map(|jk| term(at, jk)).sum()
        })?;
        assert_eq!(a.tensordot(&b, [-1, 0], [0, 1])?, sums);
    }
    let a = array![[1, 2, 3], [4, 5, 6]];
    assert_eq!(a.tensordot(&array![1, 10], (), ())?.slice(s![1, 2])?, array![6, 60]);
    assert_eq!(
        failure(a.tensordot(&a, 0, 1)),
        "tensordot: shapes [2, 3] and [2, 3]: axes 0 and 1 differ in length"
    );
    Ok(())
}

/// The sum of products over every value of every letter.
fn by_loops(
    inputs: &[String],
    output: &str,
    operands: &[Array<i64>],
    lengths: &[usize],
) -> Result<Array<i64>> {
    let slot = |letter: u8| usize::from(letter - b'a');
    let mut sums = Array::zeros(output.bytes().map(|l| lengths[slot(l)]).collect::<Vec<_>>())?;
    for all in awkward::indices(lengths) {
        let factor = |(letters, operand): (&String, &Array<i64>)| {
            let index = letters.bytes().zip(operand.shape()).map(|(l, len)| all[slot(l)] % len);
            operand.get(index.collect::<Vec<_>>())
        };
        let product = inputs.iter().zip(operands).map(factor).product::<Result<i64>>()?;
        let index: Vec<_> = output.bytes().map(|l| all[slot(l)]).collect();
        sums.set(&index, sums.get(&index)? + product)?;
    }
    Ok(sums)
}

#[test]
fn einsum_agrees_with_loops() -> Result<()> {
    let rng = &mut fastrand::Rng::with_seed(6);
    for _ in 0..400 {
        let full = [(); 5].map(|()| if rng.u8(..30) == 0 { 0 } else { rng.usize(1..4) });
        let (mut inputs, mut operands, mut lengths) = (Vec::new(), Vec::new(), [1; 5]);
        for _ in 0..rng.usize(1..5) {
            let own = full.map(|len| if rng.u8(..8) == 0 { 1 } else { len });
            let slots: Vec<_> = (0..rng.usize(..5)).map(|_| rng.usize(..5)).collect();
            slots
                .iter()
                .filter(|&&slot| own[slot] != 1)
                .for_each(|&slot| lengths[slot] = own[slot]);
            operands.push(awkward::integers(
                rng,
                &slots.iter().map(|&slot| own[slot]).collect::<Vec<_>>(),
            ));
            inputs
                .push(slots.iter().map(|&slot| char::from(b'a' + slot as u8)).collect::<String>());
        }
        let mut kept: Vec<_> =
            ('a'..='e').filter(|&l| inputs.concat().contains(l) && rng.bool()).collect();
        rng.shuffle(&mut kept);
        let output = String::from_iter(kept);
        let text = format!("{}->{output}", inputs.join(","));
        assert_eq!(
            einsum(&text, &operands)?,
            by_loops(&inputs, &output, &operands, &lengths)?,
            "{text}"
        );
    }
    Ok(())
}

#[test]
fn einsum_has_numpys_shorthands() -> Result<()> {
    let rng = &mut fastrand::Rng::with_seed(7);
    let (a, b) = (awkward::integers(rng, &[2, 1, 3, 4]), awkward::integers(rng, &[5, 4, 2]));
    assert_eq!(einsum("...ij, ...jk", [&a, &b])?, a.matmul(&b)?);
    assert_eq!(einsum("i...j->j...", [&b])?, b.sum_axis(0)?.t());
    assert_eq!(einsum("baZ", [&b])?, b.t());
    assert_eq!(einsum("ii", [array![[1, 2], [3, 4]]])?.item()?, 5);
    let ones = Array::<f16>::ones([2, 3000])?;
    assert_eq!(einsum("ij,kj->ik", [&ones, &ones])?.cast(), Array::full([2, 2], 3000)?);
    Ok(())
}

#[test]
fn einsum_contracts_in_a_cheap_order() -> Result<()> {
    // From left to right, the first product would have 10¹⁰ elements.
    let v = Array::<i64>::ones(100_000)?;
    assert_eq!(einsum("i,j,i,j", [&v; 4])?.item()?, 10_000_000_000);
    let m = v.reshape([-1, 2])?;
    assert_eq!(einsum("ia,ja,jb->ib", [&m; 3])?.get([7, 1])?, 100_000);
    Ok(())
}

#[test]
fn bad_subscripts_are_explained() {
    let a = array![[1, 2, 3], [4, 5, 6]];
    for (text, rule) in [
        ("ij,jk", "'j' has lengths 3 and 2"),
        ("ii,jk", "'i' has lengths 2 and 3"),
        ("ij", "the subscripts are for 1 operands, not 2"),
        ("ij,k", "\"k\" does not fit operand 1, of rank 2"),
        ("ij,ij->k", "'k' is in the result but in no operand"),
        ("ij,ij->ii", "'i' is repeated in the result"),
        ("i...,ij->i", "the result has no ellipsis for the operands' spare axes"),
        ("i..,ij", "the dots in \"i..\" are not one ellipsis"),
        ("ij,iü", "'ü' is not a letter from a to z or A to Z"),
        ("ij,ij->i->", "'-' is not a letter from a to z or A to Z"),
    ] {
        let got = failure(einsum(text, [&a, &a]));
        assert_eq!(got, format!("einsum: {text:?} of shapes [[2, 3], [2, 3]]: {rule}"));
    }
    assert_eq!(failure(einsum("", [&a; 65])), "einsum: 65 operands are above the limit of 64");
}

#[test]
fn vector_products_agree_with_their_definitions() -> Result<()> {
    let rng = &mut fastrand::Rng::with_seed(8);
    for _ in 0..40 {
        let [m, n, k] = [(); 3].map(|()| rng.usize(..4));
        let (a, b) = (awkward::integers(rng, &[m, 3, n]), awkward::integers(rng, &[3, 1]));
        let term =
            |at: &[usize], i, j| a[[at[0], (at[1] + i) % 3, at[2]]] * b[[(at[1] + j) % 3, 0]];
        assert_eq!(
            a.cross(&b, -2)?,
            Array::from_fn([m, 3, n], |at| term(at, 1, 2) - term(at, 2, 1))?
        );
        assert_eq!(a.vecdot(&b, -2)?, (&a * &b).sum_axis(1)?);
        let c = awkward::integers(rng, &[k, 2]);
        let (xs, ys) = (a.to_vec(), c.to_vec());
        assert_eq!(a.outer(&c)?, Array::from_fn([xs.len(), ys.len()], |at| xs[at[0]] * ys[at[1]])?);
        let block = |at: &[usize]| a[[at[0], at[1] / k, at[2] / 2]] * c[[at[1] % k, at[2] % 2]];
        assert_eq!(a.kron(&c)?, Array::from_fn([m, 3 * k, 2 * n], block)?);
    }
    let z = array![Complex::new(1.0, 2.0)];
    assert_eq!(z.vecdot(&z, 0)?.item()?, Complex::new(5.0, 0.0));
    assert_eq!(failure(z.cross(&z, 0)), "cross: shapes [1] and [1]: axis 0 is not of length 3");
    assert_eq!(
        failure(array![1].vecdot(&array![1, 2], 0)),
        "vecdot: shapes [1] and [2]: axis 0 differs in length"
    );
    Ok(())
}

#[test]
fn dot_takes_two_vectors_and_conjugates_neither() -> Result<()> {
    let z = array![Complex::new(0.0, 2.0), Complex::new(1.0, 0.0)];
    assert_eq!(z.dot(&z)?, Complex::new(-3.0, 0.0));
    let a = array![[1, 2, 3], [4, 5, 6]];
    assert_eq!(a.row(0)?.dot(&a.row(1)?.flip(0)?)?, 28);
    assert_eq!(a.slice(s![0, ..0])?.dot(&Array::default())?, 0);
    assert_eq!(
        failure(a.row(0)?.dot(&a.column(0)?)),
        "dot: shapes [3] and [2]: inner sizes 3 and 2 differ"
    );
    assert_eq!(
        failure(a.dot(&a.row(0)?)),
        "dot: shapes [2, 3] and [3]: both must be vectors: for matrices, call `matmul`"
    );
    Ok(())
}
