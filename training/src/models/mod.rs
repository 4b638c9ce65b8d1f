//! Writes a folder of models. What it held stays, in `earlier/`, since training is dear.

pub mod card;
pub mod standing;
mod start;
pub mod worth;

pub use start::Start;

use crate::curve::{self, Curve};
use anyhow::Result;
use auspex_policy::Policy;
use auspex_policy::files::{copy, create_folder, held_by, write_whole};
use auspex_policy::schema::Schema;
use card::Card;
use std::path::{Path, PathBuf};

const EARLIER: &str = "earlier";

pub struct Model {
    pub schema: &'static Schema,
    pub bytes: Vec<u8>,
    /// `None` if it is from `make-model`.
    pub card: Option<Card>,
}

impl Model {
    /// The model, the card and the curve.
    fn file_names(&self) -> [String; 3] {
        let named = |suffix| format!("{}{suffix}", self.schema.policy);
        [self.schema.model_file_name(), named(".card.md"), named(curve::SUFFIX)]
    }

    fn card_text(&self, command: &str) -> String {
        match &self.card {
            Some(card) => card.text(self.schema, &self.bytes, command),
            None => card::untrained(self.schema, &self.bytes),
        }
    }

    /// Whether `folder` has a model or a card that is neither this one nor that of `make-model`.
    fn displaces_work_in(&self, folder: &Path, command: &str) -> Result<bool> {
        let [model, card, _] = self.file_names();
        let (model, card) = (held_by(&folder.join(model))?, held_by(&folder.join(card))?);
        let is_untrained = model
            .as_ref()
            .zip(card.as_ref())
            .is_some_and(|(model, card)| card == card::untrained(self.schema, model).as_bytes());
        let differs = model.is_some_and(|model| model != self.bytes)
            || card.is_some_and(|it| {
                card::differ(&String::from_utf8_lossy(&it), &self.card_text(command))
            });
        Ok(differs && !is_untrained)
    }

    fn write(&self, folder: &Path, command: &str) -> Result<()> {
        let [model, card, curve] = self.file_names().map(|name| folder.join(name));
        write_whole(&model, &self.bytes)?;
        write_whole(&card, self.card_text(command).as_bytes())?;
        // An earlier model's rounds must not pass for an untrained one's.
        if Policy::of(self.schema).is_for_size() && (self.card.is_some() || curve.is_file()) {
            let (rounds, kept) =
                self.card.as_ref().map_or((&[][..], 0), |it| (&it.rounds, it.kept));
            Curve::new(self.schema.policy, command.into(), rounds, kept).write(&curve)?;
        }
        Ok(())
    }
}

/// `command` is the one that made the models.
pub fn save(folder: &Path, models: &[Model], command: &str) -> Result<()> {
    create_folder(folder)?;
    let mut displaced = Vec::new();
    for model in models {
        if model.displaces_work_in(folder, command)? {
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
    models.iter().try_for_each(|model| model.write(folder, command))
}
