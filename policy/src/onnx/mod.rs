//! A model's file: an ONNX graph, and the metadata that ties it to a policy.

mod builder;

pub use builder::{Builder, Size, floats, stored_floats, tensor, value};

use crate::LLVM_VERSION;
use crate::files::digest;
use crate::signature::{Matching, Signature};
use anyhow::{Context, Result, ensure};
use prost::Message;
use tract_onnx::pb::{GraphProto, ModelProto, OperatorSetIdProto, StringStringEntryProto};

const PRODUCER: &str = "auspex";
const VERSION_KEY: &str = "auspex.version";
const SCHEMA_KEY: &str = "auspex.schema";
const NAMES_KEY: &str = "auspex.names";
const LLVM_KEY: &str = "auspex.llvm";
const CHECKSUM_KEY: &str = "auspex.checksum";
const VERSION: &str = "1";

pub const FOREIGN: &str = "only a model written by `auspex train` can be trained further";

/// A file that is whole, and whose model can run today.
pub struct File {
    pub proto: ModelProto,
    pub matching: Matching,
}

/// The file of any graph, with `more` metadata.
pub fn encode(graph: GraphProto, today: &Signature, more: &[(&str, &str)]) -> Vec<u8> {
    let names = serde_json::to_string(today).expect("names are plain data");
    let checksum = checksum(&graph);
    // A file that is cut short loses its checksum.
    let metadata = [
        (VERSION_KEY, VERSION),
        (SCHEMA_KEY, &today.hash),
        (NAMES_KEY, &names),
        (LLVM_KEY, LLVM_VERSION),
        (CHECKSUM_KEY, &checksum),
    ];
    let entry = |&(key, value): &(&str, &str)| StringStringEntryProto {
        key: key.into(),
        value: value.into(),
    };
    ModelProto {
        ir_version: 8,
        opset_import: vec![OperatorSetIdProto { domain: String::new(), version: 13 }],
        producer_name: PRODUCER.into(),
        graph: Some(graph),
        metadata_props: metadata.iter().chain(more).map(entry).collect(),
        ..Default::default()
    }
    .encode_to_vec()
}

impl File {
    pub fn decode(bytes: &[u8], today: &Signature) -> Result<File> {
        let proto = ModelProto::decode(bytes).context("it is not an ONNX file")?;
        let graph = proto.graph.as_ref().context("it holds no ONNX graph")?;
        let version = metadata(&proto, VERSION_KEY)?;
        ensure!(
            version == VERSION,
            "it has format version {version}, and this release reads {VERSION}"
        );
        let matching = matching(&proto, today)?;
        if proto.producer_name == PRODUCER {
            let is_whole = metadata(&proto, CHECKSUM_KEY)? == checksum(graph);
            ensure!(is_whole, "its weights do not match its checksum");
        }
        // Legality is never the model's business, so one of another LLVM is at worst out of date.
        if let Some(llvm) = metadata(&proto, LLVM_KEY).ok().filter(|&it| it != LLVM_VERSION) {
            log::info!("the model of {} was trained with LLVM {llvm}", matching.stored.policy);
        }
        Ok(File { proto, matching })
    }

    pub fn graph(&self) -> &GraphProto {
        self.proto.graph.as_ref().expect("it was checked")
    }

    pub fn metadata(&self, key: &str) -> Result<&str> {
        metadata(&self.proto, key)
    }
}

fn metadata<'a>(model: &'a ModelProto, key: &str) -> Result<&'a str> {
    let entry = model.metadata_props.iter().find(|entry| entry.key == key);
    Ok(&entry.with_context(|| format!("its metadata has no '{key}'"))?.value)
}

fn matching(model: &ModelProto, today: &Signature) -> Result<Matching> {
    let (found, expected) = (metadata(model, SCHEMA_KEY)?, &today.hash);
    let stored = match metadata(model, NAMES_KEY) {
        Ok(names) => Some(serde_json::from_str(names).context(format!("its '{NAMES_KEY}'"))?),
        Err(_) => Signature::released(found).or_else(|| (found == expected).then(|| today.clone())),
    };
    let stored = stored.map(|names| Signature { hash: expected.clone(), ..names });
    // Today's names under another hash stand for something else.
    let is_ours = |it: &Signature| it.policy == today.policy && (it != today || found == expected);
    let stored = stored.filter(is_ours).with_context(|| {
        format!("it was made for feature schema {found}, not {expected}: train it again")
    })?;
    stored.matched_to(today)
}

/// A flipped bit in a weight still parses, so it needs catching some other way.
fn checksum(graph: &GraphProto) -> String {
    let weights: Vec<&[u8]> = graph.initializer.iter().map(|tensor| &tensor.raw_data[..]).collect();
    digest(&weights)
}
