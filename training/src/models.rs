//! Writes a folder of models. What it held stays, in `earlier/`, since training is dear.

use crate::curve::{self, Curve};
use anyhow::Result;
use auspex_policy::files::{copy, create_folder, held_by, write_whole};
use auspex_policy::schema::{SIZE_POLICIES, Schema};
use sha2::{Digest, Sha256};
use std::path::{Path, PathBuf};

const EARLIER: &str = "earlier";

/// One policy's files.
pub struct Model {
    pub schema: &'static Schema,
    pub bytes: Vec<u8>,
    pub card: String,
    pub curve: Option<Curve>,
}

impl Model {
    pub fn untrained(schema: &'static Schema, bytes: Vec<u8>) -> Model {
        Model { schema, card: untrained_card(schema, &bytes), bytes, curve: None }
    }

    /// The model, the card and the curve.
    fn file_names(&self) -> [String; 3] {
        let policy = self.schema.policy;
        [
            self.schema.model_file_name(),
            format!("{policy}.card.md"),
            format!("{policy}{}", curve::SUFFIX),
        ]
    }

    /// Whether `folder` has a model or a card that is neither this one nor that of `make-model`.
    fn displaces_work_in(&self, folder: &Path) -> Result<bool> {
        let [model, card, _] = self.file_names();
        let (model, card) = (held_by(&folder.join(model))?, held_by(&folder.join(card))?);
        let is_untrained = model
            .as_ref()
            .zip(card.as_ref())
            .is_some_and(|(model, card)| card == untrained_card(self.schema, model).as_bytes());
        let differs = model.is_some_and(|model| model != self.bytes)
            || card.is_some_and(|card| card != self.card.as_bytes());
        Ok(differs && !is_untrained)
    }

    fn write(&self, folder: &Path) -> Result<()> {
        let [model, card, curve] = self.file_names().map(|name| folder.join(name));
        write_whole(&model, &self.bytes)?;
        write_whole(&card, self.card.as_bytes())?;
        let has_curves = SIZE_POLICIES.iter().any(|schema| schema.policy == self.schema.policy);
        match &self.curve {
            Some(own) => own.write(&curve),
            // An earlier model's rounds must not pass for this one's.
            None if has_curves && curve.is_file() => {
                Curve::new(self.schema.policy, crate::learn::command_line(), &[], 0).write(&curve)
            }
            None => Ok(()),
        }
    }
}

fn untrained_card(schema: &Schema, model: &[u8]) -> String {
    let (name, checksum) = (schema.model_file_name(), Sha256::digest(model));
    format!(
        "# Model card: {name}\n\n- Untrained, from `auspex make-model`\n- SHA-256: {checksum:x}\n"
    )
}

pub fn save(folder: &Path, models: &[Model]) -> Result<()> {
    create_folder(folder)?;
    let mut displaced = Vec::new();
    for model in models {
        if model.displaces_work_in(folder)? {
            displaced.extend(model.file_names().into_iter().filter(|it| folder.join(it).is_file()));
        }
    }
    if !displaced.is_empty() {
        let mut places = (1..).map(|number: u64| folder.join(EARLIER).join(number.to_string()));
        let is_free = |place: &PathBuf| place.symlink_metadata().is_err();
        let backup = places.find(is_free).expect("the names have no end");
        create_folder(&backup)?;
        displaced.iter().try_for_each(|name| copy(&folder.join(name), &backup.join(name)))?;
        eprintln!("kept the earlier {} in '{}'", displaced.join(", "), backup.display());
    }
    models.iter().try_for_each(|model| model.write(folder))
}
