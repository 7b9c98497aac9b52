//! Every block and every edit of a MapInPlace, described once.

use super::catalogue::{catalogue, expression, flag, parameter};
use super::{BlockKey, Entry, Join, Key, Op, Parameter, ParameterKind, Parser, TreeEdit, Unpivot};

/// What a parameter of a block or of an edit holds, where it is no expression, text or flag.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlockParameter {
    /// The address of a record, at [`BlockKey::Input`] with this number.
    Record(usize),
    /// Addresses of records, at [`BlockKey::Input`].
    Records,
    /// The address of a port, at [`BlockKey::Input`].
    Port,
    /// Names of the input record's fields, at [`BlockKey::KeyField`].
    KeyFields,
    /// Names of the input record's items, at [`BlockKey::Listed`].
    Members,
    /// New names, at [`BlockKey::Listed`].
    Names,
    /// Paths in the input's tree, at [`BlockKey::Listed`].
    Paths,
    SortKeys,
    Ways,
    KeyPairs,
    JoinKind,
    Edits,
    /// A setting of an edit, which the edit's own form shows, with what it holds in words.
    OfEdit(&'static str),
}

const fn of_kind(name: &'static str, kind: BlockParameter, summary: &'static str) -> Parameter {
    parameter(name, ParameterKind::Block(kind), summary)
}

const fn record(summary: &'static str) -> Parameter {
    of_kind("record", BlockParameter::Record(0), summary)
}

const fn name(name: &'static str, key: BlockKey, summary: &'static str) -> Parameter {
    parameter(name, ParameterKind::Text(Key::Block(key)), summary)
}

const fn setting(name: &'static str, holds: &'static str, summary: &'static str) -> Parameter {
    of_kind(name, BlockParameter::OfEdit(holds), summary)
}

const fn join(kinds: &'static str) -> [Parameter; 5] {
    [
        of_kind("left", BlockParameter::Record(0), "The record whose tree and order the output keeps."),
        of_kind("right", BlockParameter::Record(1), "The record that is attached to it."),
        of_kind("on", BlockParameter::KeyPairs, "Pairs of a left and a right expression. A Null matches nothing."),
        of_kind("kind", BlockParameter::JoinKind, kinds),
        flag("flat", "One record a pair, with the fields of both, in place of right records as children."),
    ]
}

const INPUT: Parameter = of_kind("input", BlockParameter::Port, "The port to read.");
const EDITS: Parameter = of_kind("edits", BlockParameter::Edits, "The changes to the tree, made in order.");
const BY: &str = "Expressions, each in Asc(..) or Desc(..). Null is smallest, and text goes by code point.";

catalogue!(BlockKind of Op {
    Filter = Op::Filter { record: String::new(), condition: String::new() },
        "Keeps the records that meet a condition.",
        &[record("The record to test."), expression("if", Key::Block(BlockKey::If(0)), "True for a record that stays.")];
    Sort = Op::Sort { record: String::new(), by: Vec::new() },
        "Orders records within their parent. Equal ones keep their order.",
        &[record("The record to order."), of_kind("by", BlockParameter::SortKeys, BY)];
    Normalize = Op::Normalize {
            record: String::new(), parent: "Group".into(), key: Vec::new(), fields: Vec::new(), runs: false,
        },
        "Puts adjacent records with one key under a new parent.",
        &[
            record("The record to group."),
            name("parent", BlockKey::NewRecord, "The new parent's name."),
            of_kind("key", BlockParameter::KeyFields, "The fields that are the same within a group."),
            of_kind("fields", BlockParameter::Members, "More fields and child records that the parent takes from its first record."),
            flag("runs", "Allow a key to come back after its group has ended."),
        ];
    SplitTree = Op::SplitTree { records: Vec::new(), rest: String::new(), keep: false },
        "Makes nested records top-level, each with its ancestors' fields.",
        &[
            of_kind("records", BlockParameter::Records, "The records to take out, all of one port."),
            name("rest", BlockKey::Port(0), "The name of a second port, with the rest of the tree; by default there is none."),
            flag("keep", "Leave the records in the rest as well."),
        ];
    SplitWay = Op::SplitWay { record: String::new(), ways: Vec::new(), all: false },
        "Sends records different ways by conditions. Each way is a port.",
        &[
            record("The record to send."),
            of_kind("ways", BlockParameter::Ways, "Each with a name and an if. With no if, every record fits."),
            flag("all", "Take every way that fits, and not only the first."),
        ];
    MergeWay = Op::MergeWay { records: Vec::new() },
        "Puts records one after another, as the first one's type.",
        &[of_kind("records", BlockParameter::Records, "The records, in order. Fields and children are matched by name.")];
    Pivot = Op::Pivot { record: String::new(), name: String::new(), value: String::new(), columns: Vec::new() },
        "Turns a repeating child with a name and a value into fields of its parent.",
        &[
            record("The child."),
            expression("name", Key::Block(BlockKey::Name), "The column that a child goes to."),
            expression("value", Key::Block(BlockKey::Value), "What it puts there."),
            of_kind("columns", BlockParameter::Names, "The new fields. Any other name, or one that comes twice, is an error."),
        ];
    Unpivot = Op::Unpivot(Unpivot::default()),
        "Turns fields into a repeating child with a name and a value.",
        &[
            record("The record that has the fields."),
            of_kind("columns", BlockParameter::Members, "The fields. With none, the file's columns that the record does not declare."),
            name("into", BlockKey::NewRecord, "The child's name; by default Entry."),
            name("name", BlockKey::Name, "Its field for the column's name; by default name."),
            name("value", BlockKey::Value, "Its field for the column's value; by default value."),
            flag("nulls", "Make a child for a Null too."),
        ];
    MergeJoin = Op::MergeJoin(Join::default()),
        "Attaches matching records of another port, where both are sorted by the key.",
        &const { join("Inner (the default), Left, Right or Full: whose unmatched records stay.") };
    LoopJoin = Op::LoopJoin(Join::default()),
        "Attaches matching records of another port, in any order.",
        &const { join("Inner (the default), or Left, which keeps unmatched left records.") };
    MapInPlace = Op::MapInPlace { input: String::new(), edits: Vec::new() },
        "The input's tree with edits.", &[INPUT, EDITS];
    MapCopy = Op::MapCopy { input: String::new(), take: Vec::new(), edits: Vec::new() },
        "A new, smaller tree made from the input.",
        &[INPUT, of_kind("take", BlockParameter::Paths, "The fields and whole records that it starts with."), EDITS];
});

const FIELD: Parameter = setting("at", "A path", "The field.");
const ITEM: Parameter = setting("at", "A path", "The field or record.");
const BEFORE: Parameter = setting("before", "A name", "The item that it goes in front of; by default it goes last.");
const NAME: Parameter = setting("name", "A name", "Its name.");

catalogue!(TreeEditKind of TreeEdit {
    AddField = TreeEdit::AddField { at: String::new(), name: String::new(), before: String::new() },
        "Adds a field, which is Null until an edit gives it a value.",
        &[setting("at", "A path", "The record that gets it."), NAME, BEFORE];
    AddRecord = TreeEdit::AddRecord { at: String::new(), name: String::new(), each: String::new(), before: String::new() },
        "Adds an empty record.",
        &[
            setting("at", "A path", "The record that gets it; by default the top."),
            NAME,
            setting("each", "An address", "The address of an input record, for each of which it occurs; by default it occurs once."),
            BEFORE,
        ];
    Delete = TreeEdit::Delete { at: String::new() }, "Takes a field or a record out.", &[ITEM];
    Rename = TreeEdit::Rename { at: String::new(), name: String::new() }, "Gives another name.", &[ITEM, NAME];
    Move = TreeEdit::Move { at: String::new(), to: String::new(), before: String::new() },
        "Moves a field or a record. Under a repeating record, each occurrence gets it.",
        &[ITEM, setting("to", "A path", "The record that gets it; by default the top."), BEFORE];
    Mandatory = TreeEdit::Mandatory { at: String::new(), required: true },
        "Makes a Null field or a missing record an error.",
        &[ITEM, setting("required", "`true` (default) or `false`", "With false, it becomes optional.")];
    Constant = TreeEdit::Constant { at: String::new(), value: String::new() },
        "Gives a field one text.", &[FIELD, setting("value", "Text", "The text.")];
    Expression = TreeEdit::Expression { at: String::new(), value: String::new() },
        "Computes a field.", &[FIELD, setting("value", "Script", "An expression over the input.")];
    Copy = TreeEdit::Copy { at: String::new(), from: String::new() },
        "Gives a field the value of another.", &[FIELD, setting("from", "An address", "The address of a field of the input.")];
    Type = TreeEdit::Type(Parser::default()), "Converts a field. Text is read as a source's would be.",
        &[
            FIELD,
            setting("type", "A type", "The new type."),
            setting("format", "A mask", "The mask that text is read by, or that a value becomes Text by."),
            setting("policy", "A name", "The parser policy that gives what is not set here; by default the map's."),
            setting("scale", "A whole number", "The places that a number is rounded to."),
            setting("decimal", "`'.'` or `','`", "The decimal mark."),
            setting("on_empty", "A fallback", "What an empty value becomes; by default Null."),
            setting("on_error", "A fallback", "What a value becomes that does not convert; by default it is an error."),
        ];
    Dictionary = TreeEdit::Dictionary { at: String::new(), dictionary: String::new() },
        "Replaces a field's value by what a dictionary has for it, before any Type.",
        &[FIELD, setting("dictionary", "A name", "The name of one of the map's dictionaries.")];
    Sort = TreeEdit::Sort { at: String::new(), by: Vec::new() }, "Orders a record within its parent.",
        &[setting("at", "A path", "The record."), setting("by", "A list", BY)];
    Clone = TreeEdit::Clone {
            at: String::new(), to: Vec::new(), name: String::new(), condition: String::new(), moves: false, first: false,
        },
        "Copies a field or a record to other places.",
        &[
            ITEM,
            setting("to", "A list of paths", "The records that get it; by default its own parent."),
            setting("name", "A name", "The clone's name; by default the same."),
            setting("if", "Script", "Selects the records to clone; by default all."),
            flag("move", "Take the selected records away from where they were."),
            flag("first", "Select only the first that fits, within its parent in the input."),
        ];
});
