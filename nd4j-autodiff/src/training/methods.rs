//! The two methods of descent, with PyTorch's formulas.

use std::fmt;

use nd4j_cpu::prelude::*;

use super::optimizer::{Memories, Memory, Method, Optimizer};

/// A row gives a setting's default, and the bound that it must stay below.
macro_rules! optimizers {
    ($(
        $(#[$doc:meta])* $name:ident { $($(#[$setting_doc:meta])* $setting:ident = $default:literal, $bound:expr;)* }
        impl { $($item:item)* }
    )*) => {$(
        $(#[$doc])*
        #[derive(Clone)]
        pub struct $name<T, B = Cpu> {
            rate: f64,
            $($setting: f64,)*
            memories: Memories<T, B>,
        }

        impl<T: Float, B: Backend> $name<T, B> {
            /// With this learning rate.
            pub fn new(rate: f64) -> Self {
                Self { rate, $($setting: $default,)* memories: Memories::new() }
            }

            $(
                $(#[$setting_doc])*
                #[doc = concat!("The default is ", stringify!($default), ".")]
                #[must_use]
                pub fn $setting(self, $setting: f64) -> Self {
                    Self { $setting, ..self }
                }
            )*
        }

        impl<T: Float, B: Backend> Optimizer<T, B> for $name<T, B> {}

        impl<T: Float, B: Backend> Method<T, B> for $name<T, B> {
            fn name(&self) -> &'static str { stringify!($name) }
            fn memories(&self) -> &Memories<T, B> { &self.memories }
            fn memories_mut(&mut self) -> &mut Memories<T, B> { &mut self.memories }
            fn rate_mut(&mut self) -> &mut f64 { &mut self.rate }
            fn settings(&self) -> Vec<(&'static str, f64, f64)> {
                vec![("rate", self.rate, f64::INFINITY), $((stringify!($setting), self.$setting, $bound)),*]
            }
            $($item)*
        }

        impl<T, B> fmt::Debug for $name<T, B> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($name))
                    .field("rate", &self.rate)
                    $(.field(stringify!($setting), &self.$setting))*
                    .finish_non_exhaustive()
            }
        }
    )*};
}

optimizers! {
    /// Stochastic gradient descent: `Sgd::new(0.1).momentum(0.9)`.
    Sgd {
        /// How much of the last step's velocity is kept.
        momentum = 0.0, 1.0;
        /// Adds so much of each parameter to its gradient.
        weight_decay = 0.0, f64::INFINITY;
    }
    impl {
        fn moments(&self) -> &'static [&'static str] {
            if self.momentum == 0.0 { &[] } else { &["velocity"] }
        }

        fn advance(&self, value: &mut NdArray<T, B>, gradient: &NdArray<T, B>, memory: &mut Memory<T, B>) -> Result<()> {
            let [rate, momentum, decay] = [self.rate, self.momentum, self.weight_decay].map(T::of);
            match &mut memory.moments[..] {
                [velocity] => (value, velocity).update(|(value, velocity)| {
                    let velocity = velocity * momentum + (value.clone() * decay + gradient);
                    (value - velocity.clone() * rate, velocity)
                }),
                _ => value.update(|value| value.clone() - (value * decay + gradient) * rate),
            }
        }
    }

    /// Adam with decoupled weight decay: `AdamW::new(1e-3)`. With a decay of 0 it is Adam.
    #[doc(alias = "Adam")]
    AdamW {
        /// How much of the gradients' running mean is kept at each step.
        beta1 = 0.9, 1.0;
        /// The same, for their squares.
        beta2 = 0.999, 1.0;
        /// What is added to the root of their mean square.
        epsilon = 1e-8, f64::INFINITY;
        /// Each step takes this times the rate from each parameter, as a share of it.
        weight_decay = 0.01, f64::INFINITY;
    }
    impl {
        fn moments(&self) -> &'static [&'static str] {
            &["mean", "mean_square"]
        }

        fn advance(&self, value: &mut NdArray<T, B>, gradient: &NdArray<T, B>, memory: &mut Memory<T, B>) -> Result<()> {
            let [mean, square] = &mut memory.moments[..] else { unreachable!("there are two moments") };
            let [first, second] = [self.beta1, self.beta2].map(|beta| 1.0 - beta.powf(memory.steps as f64));
            // The corrections for starting from zero go into the constants.
            let (rate, epsilon) = (self.rate * second.sqrt() / first, self.epsilon * second.sqrt());
            (value, mean, square).update(|(value, mean, square)| {
                let mean = mean * T::of(self.beta1) + gradient.expr() * T::of(1.0 - self.beta1);
                let square = square * T::of(self.beta2) + gradient.expr() * T::of(1.0 - self.beta2) * gradient;
                let step = mean.clone() * T::of(rate) / (square.clone().sqrt() + T::of(epsilon));
                (value * T::of(1.0 - self.rate * self.weight_decay) - step, mean, square)
            })
        }
    }
}
