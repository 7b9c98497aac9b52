//! Events, and the actions that they run.

use serde::{Deserialize, Serialize};

use super::is_default;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Event {
    /// The address of a source record, a source or a target; empty for a map event.
    #[serde(default, skip_serializing_if = "is_default")]
    pub at: String,
    /// The address of the target record that the actions work on.
    #[serde(default, skip_serializing_if = "is_default")]
    pub to: String,
    pub on: On,
    #[serde(default, rename = "if", skip_serializing_if = "is_default")]
    pub condition: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub then: Vec<Action>,
    #[serde(default, rename = "else", skip_serializing_if = "is_default")]
    pub otherwise: Vec<Action>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub note: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Branch {
    Then,
    Else,
}

impl Branch {
    pub const BOTH: [Self; 2] = [Self::Then, Self::Else];
}

impl Event {
    pub fn new(at: impl Into<String>, to: impl Into<String>, on: On, then: Vec<Action>) -> Self {
        let (condition, note) = (String::new(), String::new());
        Self { at: at.into(), to: to.into(), on, condition, then, otherwise: Vec::new(), note }
    }

    pub fn actions(&self, branch: Branch) -> &[Action] {
        match branch {
            Branch::Then => &self.then,
            Branch::Else => &self.otherwise,
        }
    }

    /// The address of the record of each `OutputRecord`.
    pub fn written(&self) -> impl Iterator<Item = &String> {
        self.then.iter().chain(&self.otherwise).filter_map(|action| match action {
            Action::OutputRecord(output) => Some(if output.record.is_empty() { &self.to } else { &output.record }),
            _ => None,
        })
    }

    pub fn actions_mut(&mut self, branch: Branch) -> &mut Vec<Action> {
        match branch {
            Branch::Then => &mut self.then,
            Branch::Else => &mut self.otherwise,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub enum On {
    TransformationStarted,
    TransformationEnded,
    TransformationStopped,
    SourceStarted,
    SourceEnded,
    RecordStarted,
    RecordEnded,
    GroupStarted(Group),
    GroupEnded(Group),
    OnDataChange {
        expression: String,
        #[serde(default, skip_serializing_if = "is_default")]
        suppress_first: bool,
        #[serde(default, skip_serializing_if = "is_default")]
        fire_at_end: bool,
    },
    SubTreeStarted,
    SubTreeEnded,
    RecordRejected {
        #[serde(default, skip_serializing_if = "is_default")]
        reason: Option<i64>,
    },
    ErrorFound,
    UserDefinedEventDetected {
        name: String,
    },
    RecordOperationStarted(OperationFilter),
    RecordOperationEnded(OperationFilter),
}

/// A group's key: `fields` or `expression`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Group {
    /// Plain names (no brackets) of fields of the event's record or its ancestors.
    #[serde(skip_serializing_if = "is_default")]
    pub fields: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub expression: String,
    /// Allows a key to come back after its group has ended.
    #[serde(skip_serializing_if = "is_default")]
    pub runs: bool,
}

/// Which writes a target event answers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct OperationFilter {
    #[serde(skip_serializing_if = "is_default")]
    pub record: String,
    #[serde(skip_serializing_if = "is_default")]
    pub operation: Option<Operation>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Operation {
    #[default]
    Insert,
    Update,
    Delete,
    Upsert,
}

impl Operation {
    pub const ALL: [Self; 4] = [Self::Insert, Self::Update, Self::Delete, Self::Upsert];
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub enum Action {
    OutputRecord(OutputRecord),
    Aggregate,
    CloseRecord,
    ClearRecord {
        #[serde(default, skip_serializing_if = "is_default")]
        record: String,
        #[serde(default, skip_serializing_if = "is_default")]
        cascade: bool,
    },
    OutputRecordSet {
        source: String,
        #[serde(default, skip_serializing_if = "is_default")]
        preserve: bool,
        #[serde(default, skip_serializing_if = "is_default")]
        max: String,
    },
    ClearRecordSet {
        target: String,
    },
    ExecuteExpression {
        expression: String,
    },
    ExecuteCommand {
        target: String,
        command: String,
        #[serde(default, skip_serializing_if = "is_default")]
        kind: CommandKind,
    },
    RaiseUserDefinedEvent {
        name: String,
        #[serde(default, skip_serializing_if = "is_default")]
        parameter: String,
    },
    Break,
    Discard,
    /// An empty `code` means 1.
    Reject {
        #[serde(default, skip_serializing_if = "is_default")]
        code: String,
    },
    Terminate,
    /// An empty `code` means 1.
    Stop {
        #[serde(default, skip_serializing_if = "is_default")]
        code: String,
    },
}

impl Action {
    /// A plain `OutputRecord()`.
    pub fn output() -> Self {
        Self::OutputRecord(OutputRecord::default())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct OutputRecord {
    /// Empty means the event's `to`.
    #[serde(skip_serializing_if = "is_default")]
    pub record: String,
    #[serde(skip_serializing_if = "is_default")]
    pub preserve: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub count: String,
    #[serde(skip_serializing_if = "is_default")]
    pub operation: Operation,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum CommandKind {
    #[default]
    PlainText,
    Expression,
    Preprocessor,
}
