//! A port's data as a block is given it, to be read on the block's own thread.

use std::sync::Arc;

use super::{Cursor, Feed, Held, Opener, SMALL_SOURCE_BATCHES, Source, SourceFile};
use crate::engine::Failure;
use crate::engine::run::{BlockFeed, Recipe};
use crate::value::Value;

#[derive(Clone, Default)]
pub(in crate::engine) struct Supply {
    files: Option<Arc<[SourceFile]>>,
    held: Option<Arc<Held>>,
    pub recipe: Option<Arc<Recipe>>,
}

impl Supply {
    pub fn of_block(recipe: Recipe) -> Self {
        Self { recipe: Some(recipe.into()), ..Self::default() }
    }

    pub fn of_held(held: Held) -> Self {
        Self { held: Some(held.into()), ..Self::default() }
    }

    /// The rows of a database's table in which a field has one of `values`, and perhaps others.
    pub fn of_rows(opener: Opener<'_>, field: usize, values: Vec<Value>) -> Result<Self, Failure> {
        let table = opener.open_database(None, Some((field, values))).transpose()?;
        Ok(Self { files: table.map(|table| [table].into()), ..Self::default() })
    }

    /// Whether it is a preview's sample of more, or is made from one.
    pub fn is_partial(&self) -> bool {
        self.is_partial_block() || self.held.as_ref().is_some_and(|held| held.limit.is_some())
    }

    pub fn is_partial_block(&self) -> bool {
        self.recipe.as_ref().is_some_and(|recipe| recipe.is_partial)
    }

    /// All of the data, where this is partial.
    pub fn whole(&self) -> Self {
        match &self.recipe {
            _ if !self.is_partial() => self.clone(),
            Some(recipe) => Self::of_block(recipe.whole()),
            None => Self::default(),
        }
    }
}

impl From<Supply> for Source {
    fn from(Supply { files, held, recipe }: Supply) -> Self {
        Self { files, held, recipe, ..Self::default() }
    }
}

impl Source {
    pub fn recipe(&self) -> Option<&Arc<Recipe>> {
        self.recipe.as_ref()
    }

    /// The same data for another reader, as far as it has been opened.
    pub fn shared(&self) -> Supply {
        Supply { files: self.files.clone(), held: self.held.clone(), recipe: self.recipe.clone() }
    }

    /// As [`Self::shared`], with its files opened, since standard input can be read only once. If they cannot be, that
    /// fails whoever reads it.
    pub fn supply(&mut self, opener: Opener<'_>) -> Supply {
        match (self.held.is_none() && !opener.plan.schema.ports[opener.port].is_block).then(|| self.files(opener)) {
            Some(Err(failure)) => Supply::of_held(Held { failure: Some(failure), ..Held::default() }),
            _ => self.shared(),
        }
    }

    /// A cursor at the start of a block. One that `may_come_again` is kept, if it is small.
    pub(super) fn open_block(&mut self, opener: Opener<'_>, may_come_again: bool) -> Result<Cursor, Failure> {
        let name = &opener.plan.schema.ports[opener.port].name;
        let recipe = self.recipe.as_ref().ok_or_else(|| Failure::new(format!("the block {name} has a problem")))?;
        let mut feed = BlockFeed::open(recipe, opener)?;
        Ok(match may_come_again.then(|| feed.hold(SMALL_SOURCE_BATCHES)).flatten() {
            Some(held) => Cursor::over(self.held.insert(held.into())),
            None => Cursor::new(Feed::Block(feed), false),
        })
    }
}
