//! The optimisers against PyTorch's trajectories, and their files.

use nd4j_autodiff::prelude::*;

use crate::{refusal, some};

fn start() -> Parameters<f64> {
    Parameters::from_iter([("x", array![1.0, -2.0, 0.5]), ("unused", array![3.0])])
}

fn descend(optimizer: &mut impl Optimizer<f64, Cpu>, p: &mut Parameters<f64>) -> Result<()> {
    optimizer.step(p, &(p["x"].sin() * &p["x"]).sum().backward()?)
}

/// The values are `torch.optim`'s, after five steps.
#[test]
fn steps_follow_pytorch() -> Result<()> {
    fn after_five(mut optimizer: impl Optimizer<f64, Cpu>) -> Result<Array<f64>> {
        let mut p = start();
        let address = p["x"].value().as_ptr();
        (0..5).try_for_each(|_| descend(&mut optimizer, &mut p))?;
        assert_eq!((p["x"].value().as_ptr(), p["unused"].item()?), (address, 3.0));
        Ok(p["x"].value().clone())
    }
    for (found, wanted) in [
        (
            after_five(Sgd::new(0.1))?,
            array![0.40955425336106027, -1.9352839202207257, 0.1726899386738428],
        ),
        (
            after_five(Sgd::new(0.1).momentum(0.9).weight_decay(0.2))?,
            array![-0.4871670967835853, -1.0095768241927965, -0.30463084735965507],
        ),
        (
            after_five(AdamW::new(0.1))?,
            array![0.4991139568655873, -1.5267345650423672, 0.02385753561610446],
        ),
        (
            after_five(AdamW::new(0.1).beta1(0.5).beta2(0.8).epsilon(0.3).weight_decay(0.2))?,
            array![0.5210552484532316, -1.5643627290023403, 0.1358223047830565],
        ),
    ] {
        assert!((&found - wanted).abs().max()? < 1e-13, "{found}");
    }
    Ok(())
}

#[test]
fn a_refused_step_changes_nothing() -> Result<()> {
    let mut p = start();
    assert_eq!(
        refusal(descend(&mut Sgd::new(-1.0), &mut p)),
        "step: the rate is -1, not from 0 to below inf"
    );
    assert!(refusal(descend(&mut AdamW::new(0.1).beta2(1.0), &mut p)).contains("the beta2 is 1"));
    assert!(refusal(descend(&mut Sgd::new(0.1).momentum(f64::NAN), &mut p)).contains("NaN"));
    let of_others = start()["x"].sum().backward()?;
    assert!(refusal(Sgd::new(0.1).step(&mut p, &of_others)).contains("none of these parameters"));
    assert_eq!(p["x"].value(), start()["x"].value());
    assert_eq!(refusal(p.get("y")), "parameters: none of [\"unused\", \"x\"] is named \"y\"");

    let mut adam = AdamW::new(0.1);
    descend(&mut adam, &mut p)?;
    p.insert("x", some(&[2]));
    assert!(refusal(descend(&mut adam, &mut p)).starts_with("step: x: shapes [3] and [2]"));

    let mut halves = Parameters::from_iter([("x", array![f16::ONE])]);
    let gradients = halves["x"].backward()?;
    assert!(
        refusal(Sgd::new(0.1).step(&mut halves, &gradients)).contains("keep the parameters in f32")
    );
    Ok(())
}

#[test]
fn clipping_scales_only_what_is_too_long() -> Result<()> {
    let (a, b) = (Var::new(array![1.0]), Var::new(array![1.0]));
    let of = |factor: f64| ((&a * 3.0 + &b * 4.0) * factor).backward();
    for (factor, wanted) in [(1.0, 3.0), (1e200, 6.0), (0.0, 0.0)] {
        let mut gradients = of(factor)?;
        assert_close!(Array::scalar(gradients.clip_norm(10.0)?), Array::scalar(5.0 * factor));
        assert_close!(gradients.of(&a)?, array![wanted]);
    }
    assert!(refusal(of(f64::NAN)?.clip_norm(1.0)).contains("NaN"));
    assert!(refusal(of(1.0)?.clip_norm(-1.0)).contains("-1"));
    Ok(())
}

#[cfg(feature = "safetensors")]
mod files {
    use super::*;

    fn network(seed: u64) -> Result<Parameters<f32>> {
        let rng = &mut Rng::new(seed);
        let (hidden, output) = (Array::randn([20, 70], rng)?.into_t(), Array::randn([3, 70], rng)?);
        Ok(Parameters::from_iter([
            ("hidden", hidden),
            ("output", output),
            ("late", Array::zeros(3)?),
        ]))
    }

    fn train(
        optimizer: &mut impl Optimizer<f32, Cpu>,
        p: &mut Parameters<f32>,
        steps: std::ops::Range<u64>,
    ) -> Result<()> {
        steps.into_iter().try_for_each(|step| {
            let rng = &mut Rng::new(step);
            let hidden = Var::constant(Array::randn([4, 20], rng)?)
                .linear(&p["hidden"], 0.0)?
                .tanh()
                .dropout(0.2, rng)?;
            let bias = if step < 4 { p["late"].detach() } else { p["late"].clone() };
            let mut gradients = hidden
                .linear(&p["output"], bias)?
                .cross_entropy([0, 1, 2, 1], Losses::Mean)?
                .backward()?;
            gradients.clip_norm(1.0)?;
            optimizer.step(p, &gradients)
        })
    }

    fn bits(p: &Parameters<f32>) -> Vec<u32> {
        p.iter().flat_map(|(_, it)| it.value().to_vec()).map(f32::to_bits).collect()
    }

    #[test]
    fn a_resumed_run_gives_the_bits_of_an_unbroken_one() -> Result<()> {
        fn compare(fresh: impl Optimizer<f32, Cpu> + Clone) -> Result<()> {
            let folder = tempfile::tempdir()?;
            let (path, mut optimizer, mut p) =
                (folder.path().join("run.safetensors"), fresh.clone(), network(1)?);
            train(&mut optimizer, &mut p, 0..3)?;
            optimizer.write_safetensors(&p, &path)?;
            let mut alone = network(2)?;
            alone.load_safetensors(&path)?;
            assert_eq!(bits(&alone), bits(&p));
            train(&mut optimizer, &mut p, 3..8)?;

            let (mut optimizer, mut resumed) = (fresh, network(3)?);
            train(&mut optimizer, &mut resumed, 5..6)?;
            optimizer.load_safetensors(&mut resumed, &path)?;
            train(&mut optimizer, &mut resumed, 3..8)?;
            assert_eq!(bits(&resumed), bits(&p));
            Ok(())
        }
        compare(Sgd::new(0.1))?;
        compare(Sgd::new(0.1).momentum(0.9))?;
        compare(AdamW::new(0.01))
    }

    /// Each file is a run of [`steps_follow_pytorch`] after two of its steps, in version 1 of the format.
    #[test]
    fn stored_runs_resume() -> Result<()> {
        fn compare(name: &str, mut unbroken: impl Optimizer<f64, Cpu> + Clone) -> Result<()> {
            let path =
                format!("{}/tests/fixtures/{name}-v1.safetensors", env!("CARGO_MANIFEST_DIR"));
            let (mut resumed, [mut p, mut q, mut alone]) =
                (unbroken.clone(), [(); 3].map(|()| start()));
            (0..2).try_for_each(|_| descend(&mut unbroken, &mut p))?;
            alone.load_safetensors(&path)?;
            assert_close!(alone["x"].value(), p["x"].value());
            resumed.load_safetensors(&mut q, &path)?;
            for _ in 0..3 {
                descend(&mut unbroken, &mut p)?;
                descend(&mut resumed, &mut q)?;
            }
            assert_close!(q["x"].value(), p["x"].value());
            Ok(())
        }
        compare("sgd", Sgd::new(0.1))?;
        compare("momentum", Sgd::new(0.1).momentum(0.9).weight_decay(0.2))?;
        compare("adamw", AdamW::new(0.1))
    }

    #[test]
    fn a_file_that_does_not_fit_changes_nothing() -> Result<()> {
        let folder = tempfile::tempdir()?;
        let (path, mut p) = (folder.path().join("run.safetensors"), network(1)?);
        network(2)?.write_safetensors(&path)?;
        assert!(
            refusal(AdamW::new(0.1).load_safetensors(&mut p, &path))
                .contains("it holds no optimiser, not AdamW")
        );
        Sgd::new(0.1).write_safetensors(&network(2)?, &path)?;
        let momentum = Sgd::new(0.1).momentum(0.9).load_safetensors(&mut p, &path);
        assert!(refusal(momentum).ends_with("it holds Sgd(), not Sgd(velocity)"));
        assert!(refusal(start().load_safetensors(&path)).contains("unused"));
        p.insert("output", Array::zeros([70, 3])?);
        let before = bits(&p);
        assert!(refusal(p.load_safetensors(&path)).contains("output: shapes [3, 70] and [70, 3]"));
        assert_eq!(bits(&p), before);
        Ok(())
    }
}
