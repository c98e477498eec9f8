//! The programs and the networks, beside what `oracle.py` wrote. `ND4J_MODELS` names a folder other than `tiny`.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use caffe_blob::prelude::*;
use nd4j_cpu::io::NamedArrays;
use nd4j_cpu::io::safetensors::SafeTensors;
use nd4j_models::{Gpt2, Model, Precision, ResNet};
use serde::Deserialize;

const EMBED: &str = env!("CARGO_BIN_EXE_embed");
const GENERATE: &str = env!("CARGO_BIN_EXE_generate");
const LABEL: &str = env!("CARGO_BIN_EXE_label");
const TINY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/tiny");

#[derive(Deserialize)]
#[serde(tag = "command", rename_all = "lowercase")]
enum Case {
    Embed { model: String, texts: Vec<String>, vectors: Vec<Vec<f32>> },
    Generate { model: String, prompt: String, ids: Vec<u32>, logits: Vec<f32>, text: String },
    Label { model: String, image: String, chances: Vec<f32>, logits: Vec<f32> },
    Mtcnn { model: String, results: Vec<f32> },
}

/// What a program prints, or its complaint.
fn run(program: &mut Command) -> Result<String, String> {
    let output = program.output().unwrap();
    let [said, complaint] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    if output.status.success() { Ok(said) } else { Err(complaint) }
}

fn command(program: &str, folder: impl AsRef<Path>, model: &str) -> Command {
    let mut command = Command::new(program);
    command.current_dir(folder).args(["--model", model]);
    command
}

/// Checks the greatest difference, as a share of the greatest value.
#[track_caller]
fn agree(what: &str, got: Vec<f32>, want: &[f32], bound: f32) {
    let (got, want) = (Array::from(got), Array::from(want.to_vec()));
    let error = (&got - &want).abs().max().unwrap() / want.abs().max().unwrap();
    println!("{what}: {error:.1e}");
    assert!(got.len() == want.len() && error <= bound, "{what} is off by {error}");
}

fn waves(batch: usize) -> Result<Array<f32>> {
    let steps = Array::arange(0.0, (batch * 3 * 37 * 45) as f64, 1.0)?;
    Ok((steps * 0.37).sin().cast().into_reshaped([batch, 3, 37, 45])?)
}

/// MTCNN's first stage: for each place, the chances of no face and of one, and four corrections to its box.
fn propose(model: &CaffeModel, image: Array<f32>) -> Result<Array<f32>> {
    let blob = |layer: &str, index| anyhow::Ok(model.blob::<f32>(layer, index)?.to_array()?);
    let conv = |x: &Array<f32>, layer: &str| {
        anyhow::Ok(x.conv2d(&blob(layer, 0)?, blob(layer, 1)?, Conv::new())?)
    };
    let x = conv(&image, "conv1")?
        .prelu(blob("PReLU1", 0)?)?
        .max_pool2d(Pool::new(2).ceil_mode(true))?;
    let x = conv(&x, "conv2")?.prelu(blob("PReLU2", 0)?)?;
    let x = conv(&x, "conv3")?.prelu(blob("PReLU3", 0)?)?;
    Ok(concat(1, [conv(&x, "conv4-1")?.softmax(1)?, conv(&x, "conv4-2")?])?)
}

#[test]
fn each_model_agrees_with_pytorch() -> Result<()> {
    let folder = std::env::var_os("ND4J_MODELS").map_or(TINY.into(), PathBuf::from);
    let find = |name: &str| {
        Model::find(folder.join(name).to_str().filter(|it| Path::new(it).is_dir()).unwrap_or(name))
    };
    let cases: Vec<Case> = serde_json::from_slice(&fs::read(folder.join("expected.json"))?)?;
    assert!(cases.len() >= 5);
    for case in cases {
        match case {
            Case::Embed { model, texts, vectors } => {
                let said = run(command(EMBED, &folder, &model).arg("--json").args(texts)).unwrap();
                agree(
                    &model,
                    serde_json::from_str::<Vec<Vec<f32>>>(&said)?.concat(),
                    &vectors.concat(),
                    1e-5,
                );
            }
            Case::Generate { model, prompt, ids, logits, text } => {
                assert_eq!(
                    run(command(GENERATE, &folder, &model).args(["--tokens=12", &prompt])),
                    Ok(text + "\n")
                );
                for (precision, bound) in
                    [(Precision::F32, 1e-5), (Precision::Bf16, 0.02), (Precision::I8, 0.1)]
                {
                    let gpt2 = Gpt2::load(&find(&model)?, precision)?;
                    let (mut memory, (early, late)) =
                        (gpt2.memory(ids.len())?, ids.split_at(ids.len() - 1));
                    _ = gpt2.read(early, &mut memory)?;
                    agree(
                        &format!("{model}, {precision:?}"),
                        gpt2.read(late, &mut memory)?.to_vec(),
                        &logits,
                        bound,
                    );
                }
            }
            Case::Label { model, image, chances, logits } => {
                agree(
                    &model,
                    ResNet::load(&find(&model)?)?.logits(&waves(2)?)?.to_vec(),
                    &logits,
                    1e-5,
                );
                let said = run(command(LABEL, &folder, &model).arg(image)).unwrap();
                let words = Vec::from_iter(
                    said.lines().skip(1).map(|line| Vec::from_iter(line.split_whitespace())),
                );
                assert!(words.len() == 5 && words.iter().all(|line| line.len() > 2), "{said}");
                let want = Vec::from_iter(
                    words.iter().map(|line| chances[line[1].parse::<usize>().unwrap()]),
                );
                assert_eq!(want[0], Array::from(chances).max()?);
                // The two libraries round a resized image differently.
                agree(
                    &format!("{model}, on an image"),
                    words.iter().map(|line| line[0].parse().unwrap()).collect(),
                    &want,
                    0.01,
                );
            }
            Case::Mtcnn { model, results } => agree(
                "MTCNN",
                propose(&CaffeModel::read(model)?, waves(1)?)?.to_vec(),
                &results,
                1e-5,
            ),
        }
    }
    Ok(())
}

#[track_caller]
fn refused(program: &mut Command, words: &[&str]) {
    let complaint = run(program).unwrap_err();
    assert!(
        complaint.starts_with("error: ") && words.iter().all(|word| complaint.contains(word)),
        "{complaint}"
    );
}

#[test]
fn what_cannot_run_is_explained() -> Result<()> {
    refused(command(EMBED, TINY, "gpt2").arg("a"), &["`gpt2` is not supported", "bert"]);
    refused(
        command(LABEL, TINY, "bert").arg("image.png"),
        &["`bert` is not supported", "resnet18"],
    );
    refused(command(LABEL, TINY, "resnet").arg("expected.json"), &["reading expected.json"]);
    refused(command(EMBED, TINY, "../absent").arg("a"), &["neither a folder nor"]);
    refused(
        command(EMBED, TINY, "bert").args(["a", &"a ".repeat(47)]),
        &["text 2", "49 tokens", "at most 48"],
    );
    refused(
        command(GENERATE, TINY, "gpt2").args(["--tokens=38", "abc"]),
        &["41 tokens", "at most 40"],
    );

    let (folder, bert) = (tempfile::tempdir()?, Path::new(TINY).join("bert"));
    fs::copy(bert.join("config.json"), folder.path().join("config.json"))?;
    refused(command(EMBED, &folder, ".").arg("a"), &["has no model.safetensors"]);
    let tensors = SafeTensors::open(bert.join("model.safetensors"))?.read_all::<Array<f16>>()?;
    let kept = tensors.iter().filter(|it| it.0 != "encoder.layer.1.output.dense.bias");
    kept.fold(NamedArrays::new(), |all, (name, tensor)| all.with(name, tensor))
        .write_safetensors(folder.path().join("model.safetensors"))?;
    refused(
        command(EMBED, &folder, ".").arg("a"),
        &["no tensor `encoder.layer.1.output.dense.bias`"],
    );
    Ok(())
}

/// Answers with the tiny models' files. The owner `cut` sends only the start of each.
fn serve(listener: TcpListener) -> Result<()> {
    for stream in listener.incoming() {
        let mut stream = stream?;
        let request = Vec::from_iter(
            BufReader::new(&stream)
                .lines()
                .map_while(Result::ok)
                .take_while(|line| !line.is_empty()),
        );
        let parts = Vec::from_iter(request[0].split([' ', '/']));
        let (status, body) = fs::read(Path::new(TINY).join(parts[3]).join(parts[6]))
            .map_or((404, vec![]), |body| (200, body));
        write!(
            stream,
            "HTTP/1.1 {status} \r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
            body.len()
        )?;
        stream.write_all(&body[..if parts[2] == "cut" { 9 } else { body.len() }])?;
    }
    Ok(())
}

#[test]
fn a_download_is_whole_or_is_not_kept() -> Result<()> {
    let (listener, home) = (TcpListener::bind("127.0.0.1:0")?, tempfile::tempdir()?);
    let hub = format!("http://{}", listener.local_addr()?);
    std::thread::spawn(|| serve(listener));
    let remote = |model| {
        let mut generate = command(GENERATE, &home, model);
        generate
            .env("HF_ENDPOINT", &hub)
            .env("HF_HOME", home.path())
            .env("NO_PROXY", "*")
            .args(["--tokens=3", "abc"]);
        generate
    };
    // This model is in shards.
    assert_eq!(
        run(&mut remote("us/gpt2")).unwrap(),
        run(command(GENERATE, TINY, "gpt2").args(["--tokens=3", "abc"])).unwrap()
    );
    refused(&mut remote("us/absent"), &["us/absent", "no config.json"]);
    refused(&mut remote("cut/gpt2"), &["downloading", "config.json"]);
    assert_eq!(fs::read_dir(home.path().join("nd4j/cut/gpt2"))?.count(), 0);
    Ok(())
}
