//! Every event and action, described once. Wizards, `check` and the reference pages are made from this.

use super::{Action, CommandKind, Group, Key, Map, Node, NodePath, On, OperationFilter, Side};

#[derive(Clone, Copy, Debug)]
pub struct Entry {
    pub name: &'static str,
    pub summary: &'static str,
    pub parameters: &'static [Parameter],
}

#[derive(Clone, Copy, Debug)]
pub struct Parameter {
    /// The key in the map file.
    pub name: &'static str,
    pub kind: ParameterKind,
    pub summary: &'static str,
}

/// What a parameter holds. Text is reached by its [`Key`], and a flag by its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParameterKind {
    Expression(Key),
    Text(Key),
    Flag,
    TargetRecord,
    /// The name of a source or a Memory target.
    WalkablePort,
    MemoryTarget,
    CommandTarget,
    FieldList,
    ReasonCode,
    Operation,
    CommandKind,
    Block(super::BlockParameter),
}

/// What an event's `at` names. The records of a Memory target are walked, and so count as source records.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Map,
    Source,
    Record,
    Target,
}

pub(super) const fn parameter(name: &'static str, kind: ParameterKind, summary: &'static str) -> Parameter {
    Parameter { name, kind, summary }
}

pub(super) const fn expression(name: &'static str, key: Key, summary: &'static str) -> Parameter {
    parameter(name, ParameterKind::Expression(key), summary)
}

pub(super) const fn flag(name: &'static str, summary: &'static str) -> Parameter {
    parameter(name, ParameterKind::Flag, summary)
}

const GROUP: &[Parameter] = &[
    parameter("fields", ParameterKind::FieldList, "The fields that make up the group's key."),
    expression("expression", Key::Expression, "The group's key, in place of a list of fields."),
    flag("runs", "Allow a key to come back after its group has ended."),
];

const WRITES: &[Parameter] = &[
    parameter("record", ParameterKind::TargetRecord, "Only writes of this record, whatever the operation."),
    parameter("operation", ParameterKind::Operation, "With no record: only this operation."),
];

/// Declares a kind for each variant of `$of`, with its entry and the value that a new one starts as.
macro_rules! catalogue {
    ($kind:ident of $of:ident { $($name:ident = $new:expr, $summary:literal, $parameters:expr;)+ }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $kind {
            $($name),+
        }

        impl $kind {
            pub const ALL: &[Self] = &[$(Self::$name),+];

            pub fn entry(self) -> Entry {
                match self {
                    $(Self::$name => const {
                        Entry { name: stringify!($name), summary: $summary, parameters: $parameters }
                    },)+
                }
            }

            /// One of this kind, with every parameter at its default.
            pub fn create(self) -> $of {
                match self {
                    $(Self::$name => $new,)+
                }
            }
        }

        impl $of {
            pub fn kind(&self) -> $kind {
                match self {
                    $(Self::$name { .. } => $kind::$name,)+
                }
            }
        }
    };
}

pub(super) use catalogue;

catalogue!(EventKind of On {
    RecordStarted = On::RecordStarted, "A record has been read.", &[];
    RecordEnded = On::RecordEnded, "A record's own fields are done; its children come next.", &[];
    GroupStarted = On::GroupStarted(Group::default()), "The first record of a group with one key.", GROUP;
    GroupEnded = On::GroupEnded(Group::default()), "A group is over. Its last record is the one seen.", GROUP;
    OnDataChange = On::OnDataChange { expression: String::new(), suppress_first: false, fire_at_end: false },
        "The first record, and each one on which a monitored value changes.",
        &[
            expression("expression", Key::Expression, "The value to monitor."),
            flag("suppress_first", "Do not fire for the first record."),
            flag("fire_at_end", "Fire once more after the last record."),
        ];
    SubTreeStarted = On::SubTreeStarted, "Before a record that has child records.", &[];
    SubTreeEnded = On::SubTreeEnded, "After a record's last child.", &[];
    SourceStarted = On::SourceStarted, "Before the source's first record, even if it has none.", &[];
    SourceEnded = On::SourceEnded, "After the source's last record, even if it has none.", &[];
    RecordRejected = On::RecordRejected { reason: None }, "A record has been rejected, by an action or an error.",
        &[parameter("reason", ParameterKind::ReasonCode, "Only this reason code; with none, every one.")];
    ErrorFound = On::ErrorFound, "A bad value or a script error. The record is rejected and the run goes on.", &[];
    UserDefinedEventDetected = On::UserDefinedEventDetected { name: String::new() },
        "An action has raised the event of this name.",
        &[parameter("name", ParameterKind::Text(Key::Name), "The name that RaiseUserDefinedEvent gives.")];
    RecordOperationStarted = On::RecordOperationStarted(OperationFilter::default()),
        "Just before a write, with the record's new values readable.", WRITES;
    RecordOperationEnded = On::RecordOperationEnded(OperationFilter::default()),
        "Just after a write, with the record's values still readable.", WRITES;
    TransformationStarted = On::TransformationStarted, "Before any source is read.", &[];
    TransformationEnded = On::TransformationEnded, "After all sources, before the targets are committed.", &[];
    TransformationStopped = On::TransformationStopped, "A Stop action has ended the run.", &[];
});

catalogue!(ActionKind of Action {
    OutputRecord = Action::output(), "Evaluates a target record's fields and writes it.",
        &[
            parameter("record", ParameterKind::TargetRecord, "The record to write; by default the event's."),
            expression("count", Key::Count, "How many times to write it; by default once."),
            flag("preserve", "Keep the values and aggregates after writing."),
            parameter("operation", ParameterKind::Operation, "What a database does with the record."),
        ];
    Aggregate = Action::Aggregate, "Feeds each aggregate field of the target record with its value.", &[];
    CloseRecord = Action::CloseRecord, "Closes the open target record, so that no more children go under it.", &[];
    ClearRecord = Action::ClearRecord { record: String::new(), cascade: false },
        "Clears a target record's kept values and aggregates.",
        &[
            parameter("record", ParameterKind::TargetRecord, "The record to clear; by default the event's."),
            flag("cascade", "Clear its descendants too."),
        ];
    OutputRecordSet = Action::OutputRecordSet { source: String::new(), preserve: false, max: String::new() },
        "Walks a source or a Memory target now, then carries on.",
        &[
            parameter("source", ParameterKind::WalkablePort, "The port to walk."),
            expression("max", Key::Max, "At most this many top-level records; by default all."),
            flag("preserve", "Leave the walked rows in a Memory target."),
        ];
    ClearRecordSet = Action::ClearRecordSet { target: String::new() }, "Empties a Memory target.",
        &[parameter("target", ParameterKind::MemoryTarget, "The target to empty.")];
    ExecuteExpression = Action::ExecuteExpression { expression: String::new() }, "Runs script.",
        &[expression("expression", Key::Expression, "The script.")];
    ExecuteCommand = Action::ExecuteCommand { target: String::new(), command: String::new(), kind: CommandKind::PlainText },
        "Sends SQL to a database target, inside the run's transaction.",
        &[
            parameter("target", ParameterKind::CommandTarget, "The database."),
            parameter("command", ParameterKind::Text(Key::Command), "The SQL, or the script that makes it."),
            parameter("kind", ParameterKind::CommandKind, "How the command is read."),
        ];
    RaiseUserDefinedEvent = Action::RaiseUserDefinedEvent { name: String::new(), parameter: String::new() },
        "Fires the UserDefinedEventDetected events of a name, at once.",
        &[
            parameter("name", ParameterKind::Text(Key::Name), "The event's name."),
            expression("parameter", Key::Parameter, "What Transformation.EventParameterString will hold."),
        ];
    Break = Action::Break, "Skips the rest of this link's actions and events at this moment.", &[];
    Discard = Action::Discard, "Abandons the source record and its children.", &[];
    Reject = Action::Reject { code: String::new() }, "Abandons the source record and adds it to the rejects.",
        &[expression("code", Key::Code, "The reason code; by default 1.")];
    Terminate = Action::Terminate, "Ends the input here. What was written is committed.", &[];
    Stop = Action::Stop { code: String::new() }, "Stops the run. Nothing is committed unless the code is 0.",
        &[expression("code", Key::Code, "The exit code; by default 1.")];
});

impl EventKind {
    pub fn levels(self) -> &'static [Level] {
        match self {
            Self::TransformationStarted | Self::TransformationEnded | Self::TransformationStopped => &[Level::Map],
            Self::SourceStarted | Self::SourceEnded | Self::RecordStarted | Self::RecordEnded => {
                &[Level::Source, Level::Record]
            }
            Self::ErrorFound | Self::UserDefinedEventDetected => &[Level::Record, Level::Map],
            Self::RecordOperationStarted | Self::RecordOperationEnded => &[Level::Target],
            Self::GroupStarted
            | Self::GroupEnded
            | Self::OnDataChange
            | Self::SubTreeStarted
            | Self::SubTreeEnded
            | Self::RecordRejected => &[Level::Record],
        }
    }

    /// Why this event cannot stand at `at` (`None` is the map), if it cannot.
    pub fn refusal(self, map: &Map, at: Option<&NodePath>) -> Option<String> {
        let name = self.entry().name;
        let walked =
            |path: &NodePath| path.side == Side::Source || map.port(path).is_some_and(|port| port.format.is_memory());
        let fits = |level: &Level| match (level, at.map(|path| (path, map.node(path)))) {
            (Level::Map, None) => true,
            (Level::Source, Some((path, Some(Node::Port(_)))))
            | (Level::Record, Some((path, Some(Node::Record(_))))) => walked(path),
            (Level::Target, Some((path, Some(Node::Port(_))))) => path.side == Side::Target,
            _ => false,
        };
        if !self.levels().iter().any(fits) {
            let places = self.levels().iter().map(|level| level.described()).collect::<Vec<_>>().join(" or ");
            return Some(format!("{name} belongs at {places}"));
        }
        let is_leaf = || at.and_then(|path| map.record(path)).is_some_and(|record| record.children().next().is_none());
        (matches!(self, Self::SubTreeStarted | Self::SubTreeEnded) && is_leaf())
            .then(|| format!("{name} needs a record that has child records"))
    }

    /// Whether a source record can be under visit, for `Reject` and `Discard` to abandon.
    pub fn has_record_under_visit(self) -> bool {
        !matches!(
            self,
            Self::TransformationStarted
                | Self::TransformationEnded
                | Self::TransformationStopped
                | Self::SourceStarted
                | Self::SourceEnded
                | Self::GroupEnded
                | Self::RecordRejected
        )
    }
}

impl Level {
    pub fn described(self) -> &'static str {
        match self {
            Self::Map => "the map",
            Self::Source => "a source",
            Self::Record => "a source record",
            Self::Target => "a target",
        }
    }
}

impl ActionKind {
    /// Why this action cannot run in an event of kind `event` whose target record is `to`, if it cannot.
    pub fn refusal(self, map: &Map, event: EventKind, to: Option<&NodePath>) -> Option<String> {
        let to = to.and_then(|path| map.record(path));
        let has_memory = || map.targets.iter().any(|target| target.format.is_memory());
        let need = match self {
            Self::Aggregate | Self::CloseRecord if to.is_none() => "the event to have a target record",
            Self::CloseRecord if to.is_some_and(|record| record.children().next().is_none()) => {
                "a target record that has child records"
            }
            Self::OutputRecord | Self::ClearRecord if map.targets.is_empty() => "a target",
            Self::OutputRecordSet if map.sources.is_empty() && !has_memory() => "a source or a Memory target",
            Self::ClearRecordSet if !has_memory() => "a Memory target",
            Self::ExecuteCommand if !map.targets.iter().any(|target| target.format.capabilities().commands) => {
                "a database target"
            }
            Self::Reject | Self::Discard if !event.has_record_under_visit() => {
                let (action, event) = (self.entry().name, event.entry().name);
                return Some(format!("{action} needs a record under visit, and {event} has none"));
            }
            _ => return None,
        };
        Some(format!("{} needs {need}", self.entry().name))
    }
}

impl On {
    /// The flag that a [`ParameterKind::Flag`] of this name stands for.
    pub fn flag_mut(&mut self, name: &str) -> Option<&mut bool> {
        match (self, name) {
            (Self::GroupStarted(group) | Self::GroupEnded(group), "runs") => Some(&mut group.runs),
            (Self::OnDataChange { suppress_first: flag, .. }, "suppress_first")
            | (Self::OnDataChange { fire_at_end: flag, .. }, "fire_at_end") => Some(flag),
            _ => None,
        }
    }
}

impl Action {
    /// The flag that a [`ParameterKind::Flag`] of this name stands for.
    pub fn flag_mut(&mut self, name: &str) -> Option<&mut bool> {
        match (self, name) {
            (Self::OutputRecord(output), "preserve") => Some(&mut output.preserve),
            (Self::ClearRecord { cascade: flag, .. }, "cascade")
            | (Self::OutputRecordSet { preserve: flag, .. }, "preserve") => Some(flag),
            _ => None,
        }
    }
}
