//! BERT, RoBERTa and DistilBERT, as encoders of sentences.

use anyhow::{Result, ensure};
use nd4j_cpu::prelude::*;
use serde::Deserialize;

use crate::layers::{
    Activation, Checkpoint, LayerNorm, Linear, activation, check_heads, join_heads, split_heads,
};
use crate::{Model, Precision};

/// Where a family keeps its layers, and what it calls the parts of one.
type Names = (&'static str, [&'static str; 8]);

#[rustfmt::skip]
const BERT: Names = ("encoder.layer", [
    "attention.self.query", "attention.self.key", "attention.self.value", "attention.output.dense",
    "attention.output.LayerNorm", "intermediate.dense", "output.dense", "output.LayerNorm",
]);
#[rustfmt::skip]
const DISTILBERT: Names = ("transformer.layer", [
    "attention.q_lin", "attention.k_lin", "attention.v_lin", "attention.out_lin",
    "sa_layer_norm", "ffn.lin1", "ffn.lin2", "output_layer_norm",
]);

/// The aliases are DistilBERT's.
#[derive(Deserialize)]
struct Config {
    vocab_size: usize,
    max_position_embeddings: usize,
    #[serde(alias = "dim")]
    hidden_size: usize,
    #[serde(alias = "hidden_dim")]
    intermediate_size: usize,
    #[serde(alias = "n_layers")]
    num_hidden_layers: usize,
    #[serde(alias = "n_heads")]
    num_attention_heads: usize,
    #[serde(alias = "activation")]
    hidden_act: String,
    layer_norm_eps: Option<f64>,
    type_vocab_size: Option<usize>,
    pad_token_id: Option<usize>,
    position_embedding_type: Option<String>,
}

#[derive(Debug)]
struct Block {
    attend: Linear,
    mix: Linear,
    first_norm: LayerNorm,
    widen: Linear,
    narrow: Linear,
    second_norm: LayerNorm,
}

/// An encoder of the BERT family.
#[derive(Debug)]
pub struct Bert {
    words: Array<f32>,
    /// With the embedding of the first sentence's type added.
    positions: Array<f32>,
    norm: LayerNorm,
    blocks: Vec<Block>,
    heads: usize,
    activation: Activation,
}

impl Bert {
    /// # Errors
    /// The model is of another architecture, or a file or a tensor is missing.
    pub fn load(model: &Model) -> Result<Self> {
        let family =
            model.architecture("model_type", &["bert", "distilbert", "roberta", "xlm-roberta"])?;
        let config: Config = model.config()?;
        let (width, inner, epsilon) =
            (config.hidden_size, config.intermediate_size, config.layer_norm_eps.unwrap_or(1e-12));
        check_heads(width, config.num_attention_heads)?;
        let placing = config.position_embedding_type.as_deref().unwrap_or("absolute");
        ensure!(placing == "absolute", "positions of the type `{placing}` are not supported");
        let activation = activation(&config.hidden_act)?;

        let file = Checkpoint::open(model, "embeddings.word_embeddings.weight")?;
        let table = |name: &str, rows| {
            file.get(&format!("embeddings.{name}_embeddings.weight"), &[rows, width])
        };
        let mut positions = table("position", config.max_position_embeddings)?;
        if let Some(types @ 1..) = config.type_vocab_size.filter(|_| family != "distilbert") {
            positions += table("token_type", types)?.row(0)?;
        }
        // RoBERTa counts positions from after its padding token.
        let first =
            if family.ends_with("roberta") { config.pad_token_id.unwrap_or(1) + 1 } else { 0 };

        let (layers, parts) = if family == "distilbert" { DISTILBERT } else { BERT };
        let block = |number: usize| {
            let [query, key, value, mix, first_norm, widen, narrow, second_norm] =
                parts.map(|it| format!("{layers}.{number}.{it}"));
            let affine =
                |name: &str, outputs, inputs| file.affine(name, [outputs, inputs], outputs);
            let linear =
                |name, outputs, inputs| Linear::new(affine(name, outputs, inputs)?, Precision::F32);
            let (q, k, v) = (
                affine(&query, width, width)?,
                affine(&key, width, width)?,
                affine(&value, width, width)?,
            );
            Ok(Block {
                attend: Linear::new(
                    (concat(0, [q.0, k.0, v.0])?, concat(0, [q.1, k.1, v.1])?),
                    Precision::F32,
                )?,
                mix: linear(&mix, width, width)?,
                first_norm: file.layer_norm(&first_norm, width, epsilon)?,
                widen: linear(&widen, inner, width)?,
                narrow: linear(&narrow, width, inner)?,
                second_norm: file.layer_norm(&second_norm, width, epsilon)?,
            })
        };
        Ok(Self {
            words: table("word", config.vocab_size)?,
            positions: positions.into_slice(s![first..])?,
            norm: file.layer_norm("embeddings.LayerNorm", width, epsilon)?,
            blocks: (0..config.num_hidden_layers).map(block).collect::<Result<_>>()?,
            heads: config.num_attention_heads,
            activation,
        })
    }

    /// The most tokens in a sentence.
    pub fn limit(&self) -> usize {
        self.positions.shape()[0]
    }

    /// For each sentence, the mean of its tokens' last states, scaled to length 1.
    ///
    /// # Errors
    /// A sentence is empty or over the [`limit`](Self::limit), or a token is unknown.
    pub fn embed(&self, sentences: &[Vec<u32>]) -> Result<Array<f32>> {
        let shape @ [batch, longest] =
            [sentences.len(), sentences.iter().map(Vec::len).max().unwrap_or(0)];
        ensure!(
            longest <= self.limit(),
            "a text has {longest} tokens, and the model takes at most {}",
            self.limit()
        );
        ensure!(sentences.iter().all(|it| !it.is_empty()), "a text has no tokens");
        let ids = Array::from_fn(shape, |at| sentences[at[0]].get(at[1]).copied().unwrap_or(0))?;
        let is_token = Array::from_fn(shape, |at| at[1] < sentences[at[0]].len())?;
        let keys = is_token.reshape([batch, 1, 1, longest])?;
        let seen = if is_token.all() { Attention::new() } else { Attention::new().mask(&keys) };

        let mut x = self
            .norm
            .apply(&(self.words.embedding(ids)? + self.positions.slice(s![..longest])?))?;
        for block in &self.blocks {
            let all = block.attend.apply(&x)?;
            let [queries, keys, values] = split_heads(&all, self.heads)?;
            let attended = join_heads(queries.attention(&keys, &values, seen.clone())?)?;
            x = block.first_norm.apply(&(x + block.mix.apply(&attended)?))?;
            let inner = (self.activation)(block.widen.apply(&x)?.into_expr()).eval()?;
            x = block.second_norm.apply(&(x + block.narrow.apply(&inner)?))?;
        }
        Ok(is_token.expand_dims(2)?.expr().select(x, 0.0).sum_axis(1)?.unit_vec_axis(1)?)
    }
}
