//! The places of a block's texts.

use super::{Block, Join, Op, SortKey, TreeEdit, Unpivot};
use crate::map::Key;

/// A text of a block. A number is a position in a list, and 0 where there is only one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BlockKey {
    /// An address that it reads: `record`, one of `records`, `input`, or `left` and then `right`.
    Input(usize),
    /// The condition of a Filter, or of a way.
    If(usize),
    SortKey(usize),
    /// The name of the record that it makes: `parent` or `into`.
    NewRecord,
    KeyField(usize),
    /// One of `fields`, `columns` or `take`.
    Listed(usize),
    /// The name of a way, or `rest`.
    Port(usize),
    /// `name` and `value` of a Pivot or an Unpivot.
    Name,
    Value,
    /// The sides of a pair in `on`.
    Left(usize),
    Right(usize),
    Edit(usize, EditKey),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum EditKey {
    At,
    To(usize),
    Before,
    Name,
    Value,
    /// The address in `from` or `each`.
    Input,
    Dictionary,
    Format,
    If,
    SortKey(usize),
}

impl From<BlockKey> for Key {
    fn from(key: BlockKey) -> Self {
        Self::Block(key)
    }
}

impl BlockKey {
    pub fn name(self) -> &'static str {
        match self {
            Self::Input(_) | Self::Edit(_, EditKey::Input) => "input",
            Self::If(_) | Self::Edit(_, EditKey::If) => "if",
            Self::SortKey(_) | Self::Edit(_, EditKey::SortKey(_)) => "by",
            Self::NewRecord => "new record",
            Self::KeyField(_) => "key",
            Self::Listed(_) => "list",
            Self::Port(_) => "output",
            Self::Name | Self::Edit(_, EditKey::Name) => "name",
            Self::Value | Self::Edit(_, EditKey::Value) => "value",
            Self::Left(_) => "left key",
            Self::Right(_) => "right key",
            Self::Edit(_, EditKey::At) => "at",
            Self::Edit(_, EditKey::To(_)) => "to",
            Self::Edit(_, EditKey::Before) => "before",
            Self::Edit(_, EditKey::Dictionary) => "dictionary",
            Self::Edit(_, EditKey::Format) => "format",
        }
    }
}

/// One list of texts for shared and for mutable access.
macro_rules! accessors {
    ($text:ident, $get:ident, $($borrow:tt)+) => {
        impl SortKey {
            pub fn $text($($borrow)+ self) -> $($borrow)+ String {
                let (Self::Asc(text) | Self::Desc(text)) = self;
                text
            }
        }

        impl Block {
            pub fn $text($($borrow)+ self, key: Key) -> Option<$($borrow)+ String> {
                match key {
                    Key::Name => Some($($borrow)+ self.name),
                    Key::Block(key) => self.op.$text(key),
                    _ => None,
                }
            }
        }

        impl Op {
            pub fn $text($($borrow)+ self, key: BlockKey) -> Option<$($borrow)+ String> {
                use BlockKey::*;
                match (self, key) {
                    (
                        Self::Filter { record: text, .. }
                        | Self::Sort { record: text, .. }
                        | Self::Normalize { record: text, .. }
                        | Self::SplitWay { record: text, .. }
                        | Self::Pivot { record: text, .. }
                        | Self::Unpivot(Unpivot { record: text, .. })
                        | Self::MergeJoin(Join { left: text, .. })
                        | Self::LoopJoin(Join { left: text, .. })
                        | Self::MapInPlace { input: text, .. }
                        | Self::MapCopy { input: text, .. },
                        Input(0),
                    )
                    | (Self::MergeJoin(Join { right: text, .. }) | Self::LoopJoin(Join { right: text, .. }), Input(1))
                    | (Self::Filter { condition: text, .. }, If(0))
                    | (Self::Normalize { parent: text, .. } | Self::Unpivot(Unpivot { into: text, .. }), NewRecord)
                    | (Self::SplitTree { rest: text, .. }, Port(0))
                    | (Self::Pivot { name: text, .. } | Self::Unpivot(Unpivot { name: text, .. }), Name)
                    | (Self::Pivot { value: text, .. } | Self::Unpivot(Unpivot { value: text, .. }), Value) => Some(text),
                    (Self::SplitTree { records: list, .. } | Self::MergeWay { records: list }, Input(index))
                    | (Self::Normalize { key: list, .. }, KeyField(index))
                    | (
                        Self::Normalize { fields: list, .. }
                        | Self::Pivot { columns: list, .. }
                        | Self::Unpivot(Unpivot { columns: list, .. })
                        | Self::MapCopy { take: list, .. },
                        Listed(index),
                    ) => list.$get(index),
                    (Self::Sort { by, .. }, SortKey(index)) => Some(by.$get(index)?.$text()),
                    (Self::SplitWay { ways, .. }, Port(index)) => Some($($borrow)+ ways.$get(index)?.name),
                    (Self::SplitWay { ways, .. }, If(index)) => Some($($borrow)+ ways.$get(index)?.condition),
                    (Self::MergeJoin(join) | Self::LoopJoin(join), Left(index)) => Some($($borrow)+ join.on.$get(index)?.0),
                    (Self::MergeJoin(join) | Self::LoopJoin(join), Right(index)) => Some($($borrow)+ join.on.$get(index)?.1),
                    (Self::MapInPlace { edits, .. } | Self::MapCopy { edits, .. }, Edit(index, key)) => {
                        edits.$get(index)?.$text(key)
                    }
                    _ => None,
                }
            }
        }

        impl TreeEdit {
            pub fn $text($($borrow)+ self, key: EditKey) -> Option<$($borrow)+ String> {
                use EditKey::*;
                match (self, key) {
                    (
                        Self::AddField { at: text, .. }
                        | Self::AddRecord { at: text, .. }
                        | Self::Delete { at: text }
                        | Self::Rename { at: text, .. }
                        | Self::Move { at: text, .. }
                        | Self::Mandatory { at: text, .. }
                        | Self::Constant { at: text, .. }
                        | Self::Expression { at: text, .. }
                        | Self::Copy { at: text, .. }
                        | Self::Type(super::Parser { at: text, .. })
                        | Self::Dictionary { at: text, .. }
                        | Self::Sort { at: text, .. }
                        | Self::Clone { at: text, .. },
                        At,
                    )
                    | (Self::Move { to: text, .. }, To(0))
                    | (
                        Self::AddField { before: text, .. }
                        | Self::AddRecord { before: text, .. }
                        | Self::Move { before: text, .. },
                        Before,
                    )
                    | (
                        Self::AddField { name: text, .. }
                        | Self::AddRecord { name: text, .. }
                        | Self::Rename { name: text, .. }
                        | Self::Clone { name: text, .. },
                        Name,
                    )
                    | (Self::Constant { value: text, .. } | Self::Expression { value: text, .. }, Value)
                    | (Self::Copy { from: text, .. } | Self::AddRecord { each: text, .. }, Input)
                    | (Self::Dictionary { dictionary: text, .. }, Dictionary)
                    | (Self::Type(super::Parser { format: text, .. }), Format)
                    | (Self::Clone { condition: text, .. }, If) => Some(text),
                    (Self::Clone { to, .. }, To(index)) => to.$get(index),
                    (Self::Sort { by, .. }, SortKey(index)) => Some(by.$get(index)?.$text()),
                    _ => None,
                }
            }
        }
    };
}

accessors!(text, get, &);
accessors!(text_mut, get_mut, &mut);

impl Op {
    /// The addresses that it reads, in order.
    pub fn inputs(&self) -> impl Iterator<Item = &String> {
        (0..).map_while(|index| self.text(BlockKey::Input(index)))
    }

    /// The keys of all the addresses that it holds.
    pub fn address_keys(&self) -> impl Iterator<Item = BlockKey> {
        let in_edits = (0..self.edits().map_or(0, Vec::len)).map(|edit| BlockKey::Edit(edit, EditKey::Input));
        (0..self.inputs().count()).map(BlockKey::Input).chain(in_edits)
    }
}

impl Block {
    /// The keys of its ports' names. A SplitWay's own name is no port.
    pub fn port_keys(&self) -> Vec<Key> {
        match &self.op {
            Op::SplitWay { ways, .. } => (0..ways.len()).map(|way| BlockKey::Port(way).into()).collect(),
            Op::SplitTree { rest, .. } if !rest.is_empty() => vec![Key::Name, BlockKey::Port(0).into()],
            _ => vec![Key::Name],
        }
    }
}
