//! Ports, and the trees of records and fields that they hold.

use serde::{Deserialize, Serialize};

use super::{Format, is_default, is_true};
use crate::value::Type;

/// A source or a target. `check` refuses the keys of the other side.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Port {
    pub name: String,
    #[serde(skip_serializing_if = "is_default")]
    pub file: String,
    pub format: Format,
    /// Where the editor finds the items that the map does not use yet. A run does not read it.
    #[serde(skip_serializing_if = "is_default")]
    pub schema: Option<SchemaFile>,
    /// Source: the file that takes rejected records.
    #[serde(skip_serializing_if = "is_default")]
    pub rejects: String,
    /// Source: the run fails past this many errors.
    #[serde(skip_serializing_if = "is_default")]
    pub max_errors: Option<u64>,
    /// Source: tags to pass over.
    #[serde(skip_serializing_if = "is_default")]
    pub ignore: Vec<String>,
    /// Target: an expression that names a file, inside the folder `file`, for each outermost repeating record.
    #[serde(skip_serializing_if = "is_default")]
    pub file_per: String,
    /// Target.
    #[serde(skip_serializing_if = "is_default")]
    pub mode: Option<Mode>,
    #[serde(skip_serializing_if = "is_default")]
    pub note: String,
    /// Only records belong here. They are items so that one path reaches into any level of the tree.
    #[serde(skip_serializing_if = "is_default")]
    pub records: Vec<Item>,
}

/// An XSD or a JSON Schema.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SchemaFile {
    pub file: String,
    /// The element or definition that a document starts with.
    #[serde(skip_serializing_if = "is_default")]
    pub root: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mode {
    Replace,
    Append,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Item {
    Record(Record),
    Field(Field),
}

impl Item {
    pub fn name(&self) -> &str {
        match self {
            Self::Record(record) => &record.name,
            Self::Field(field) => &field.name,
        }
    }

    pub fn repair(&self) -> &str {
        let (Self::Record(Record { repair, .. }) | Self::Field(Field { repair, .. })) = self;
        repair
    }

    pub fn repair_mut(&mut self) -> &mut String {
        let (Self::Record(Record { repair, .. }) | Self::Field(Field { repair, .. })) = self;
        repair
    }

    pub fn as_record(&self) -> Option<&Record> {
        match self {
            Self::Record(record) => Some(record),
            Self::Field(_) => None,
        }
    }

    pub fn as_field(&self) -> Option<&Field> {
        match self {
            Self::Field(field) => Some(field),
            Self::Record(_) => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Record {
    pub name: String,
    /// Where the record sits in the outside data; empty means its name.
    #[serde(skip_serializing_if = "is_default")]
    pub path: String,
    #[serde(skip_serializing_if = "is_default")]
    pub tag: String,
    /// Source: a test of the record's own fields, where a tag is not enough.
    #[serde(skip_serializing_if = "is_default")]
    pub when: String,
    /// Database source: the SQL that gives its rows, in place of a table.
    #[serde(skip_serializing_if = "is_default")]
    pub query: String,
    #[serde(skip_serializing_if = "is_true")]
    pub repeats: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub required: bool,
    /// Target: the address of the source record that it is mapped for.
    #[serde(skip_serializing_if = "is_default")]
    pub linked: String,
    /// Target: this and the next four are the scripts of [`Hook`](super::Hook).
    #[serde(skip_serializing_if = "is_default")]
    pub on_start_map: String,
    #[serde(skip_serializing_if = "is_default")]
    pub before_map: String,
    #[serde(skip_serializing_if = "is_default")]
    pub after_map: String,
    #[serde(skip_serializing_if = "is_default")]
    pub after_detail_map: String,
    #[serde(skip_serializing_if = "is_default")]
    pub on_end_map: String,
    /// Why it no longer fits the reloaded sample or schema. It is a problem until it is cleared.
    #[serde(skip_serializing_if = "is_default")]
    pub repair: String,
    #[serde(skip_serializing_if = "is_default")]
    pub note: String,
    #[serde(skip_serializing_if = "is_default")]
    pub items: Vec<Item>,
}

impl Record {
    pub fn new(name: impl Into<String>, items: Vec<Item>) -> Self {
        Self { name: name.into(), items, ..Self::default() }
    }

    pub fn fields(&self) -> impl Iterator<Item = &Field> {
        self.items.iter().filter_map(Item::as_field)
    }

    pub fn children(&self) -> impl Iterator<Item = &Self> {
        self.items.iter().filter_map(Item::as_record)
    }
}

impl Default for Record {
    fn default() -> Self {
        Self {
            name: String::new(),
            path: String::new(),
            tag: String::new(),
            when: String::new(),
            query: String::new(),
            repeats: true,
            linked: String::new(),
            on_start_map: String::new(),
            before_map: String::new(),
            after_map: String::new(),
            after_detail_map: String::new(),
            on_end_map: String::new(),
            required: false,
            repair: String::new(),
            note: String::new(),
            items: Vec::new(),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Field {
    pub name: String,
    /// Where the field sits in the outside data; empty means its name.
    #[serde(skip_serializing_if = "is_default")]
    pub path: String,
    /// With none, a source field is Text and a target field keeps its value's type.
    #[serde(rename = "type", skip_serializing_if = "is_default")]
    pub kind: Option<Type>,
    /// Database: Update, Delete and Upsert find rows by it, and a new table has it in its primary key.
    #[serde(skip_serializing_if = "is_default")]
    pub key: bool,
    /// Database target: the database makes its value, which is read back after the write.
    #[serde(skip_serializing_if = "is_default")]
    pub generated: bool,
    /// Target: a script that runs before `value`.
    #[serde(skip_serializing_if = "is_default")]
    pub before_map: String,
    /// Target: the expression.
    #[serde(skip_serializing_if = "is_default")]
    pub value: String,
    /// Target: a script that runs after `value`.
    #[serde(skip_serializing_if = "is_default")]
    pub after_map: String,
    /// Target.
    #[serde(skip_serializing_if = "is_default")]
    pub aggregate: Option<AggregateKind>,
    /// Target: the aggregate takes each value once.
    #[serde(skip_serializing_if = "is_default")]
    pub distinct: bool,
    /// Source: the name of its parser policy.
    #[serde(skip_serializing_if = "is_default")]
    pub policy: String,
    /// The decimal mark that its policy gives it for a run.
    #[serde(skip)]
    pub decimal: Option<char>,
    /// A mask.
    #[serde(skip_serializing_if = "is_default")]
    pub format: String,
    #[serde(skip_serializing_if = "is_default")]
    pub scale: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub required: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub width: Option<usize>,
    /// Target: the only values that it may have, beside Null.
    #[serde(skip_serializing_if = "is_default")]
    pub one_of: Vec<String>,
    /// Target: a regular expression that the whole of each value must match.
    #[serde(skip_serializing_if = "is_default")]
    pub pattern: String,
    /// Fixed width: what fills the field. With none, a space.
    #[serde(skip_serializing_if = "is_default")]
    pub pad: Option<char>,
    /// Fixed width. With none, numbers go right and all else left.
    #[serde(skip_serializing_if = "is_default")]
    pub align: Option<Alignment>,
    /// Fixed width: this many decimals stand without a point.
    #[serde(skip_serializing_if = "is_default")]
    pub implied: Option<u32>,
    /// JSON: the text is JSON itself, read and written unchanged.
    #[serde(skip_serializing_if = "is_default")]
    pub raw: bool,
    /// JSON target: Null leaves the key out.
    #[serde(skip_serializing_if = "is_default")]
    pub omit_null: bool,
    /// What an empty cell or value becomes.
    #[serde(skip_serializing_if = "Fallback::is_null")]
    pub on_empty: Fallback,
    /// What a value becomes that does not convert to the field's type.
    #[serde(skip_serializing_if = "Fallback::is_error")]
    pub on_error: Fallback,
    /// Why it no longer fits the reloaded sample or schema. It is a problem until it is cleared.
    #[serde(skip_serializing_if = "is_default")]
    pub repair: String,
    #[serde(skip_serializing_if = "is_default")]
    pub note: String,
}

impl Field {
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }
}

/// Most of a field's texts are empty. With AVX-512, glibc's `memcmp` takes some 100 ns over two empty strings, since
/// they point to no memory, and so each edit of a large map waited for the derived comparison.
impl PartialEq for Field {
    fn eq(&self, other: &Self) -> bool {
        macro_rules! same {
            ($($text:ident)+; $($key:ident)+) => {{
                let Self { $($text,)+ $($key),+ } = self;
                $((if $text.is_empty() { other.$text.is_empty() } else { *$text == other.$text }) &&)+ $(*$key == other.$key)&&+
            }};
        }
        same!(name path before_map value after_map policy format pattern repair note;
            kind key generated aggregate distinct decimal scale required width
            one_of pad align implied raw omit_null on_empty on_error)
    }
}

impl Default for Field {
    fn default() -> Self {
        Self {
            name: String::new(),
            path: String::new(),
            kind: None,
            key: false,
            generated: false,
            before_map: String::new(),
            value: String::new(),
            after_map: String::new(),
            policy: String::new(),
            decimal: None,
            aggregate: None,
            distinct: false,
            format: String::new(),
            scale: None,
            required: false,
            width: None,
            one_of: Vec::new(),
            pattern: String::new(),
            pad: None,
            align: None,
            implied: None,
            raw: false,
            omit_null: false,
            on_empty: Fallback::Null,
            on_error: Fallback::Error,
            repair: String::new(),
            note: String::new(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Alignment {
    Left,
    Right,
}

/// What stands in for a value that is empty, bad or not in a dictionary.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fallback {
    Error,
    Null,
    /// The text or key itself.
    Keep,
    Value(String),
}

impl Fallback {
    pub fn is_error(&self) -> bool {
        *self == Self::Error
    }

    pub fn is_null(&self) -> bool {
        *self == Self::Null
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum AggregateKind {
    Sum,
    Count,
    Min,
    Max,
    Avg,
    First,
    Last,
}

impl AggregateKind {
    pub const ALL: [Self; 7] = [Self::Sum, Self::Count, Self::Min, Self::Max, Self::Avg, Self::First, Self::Last];
}

impl std::fmt::Display for AggregateKind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Debug::fmt(self, f)
    }
}
