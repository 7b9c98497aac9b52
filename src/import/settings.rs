//! The options of a whole run. Those of the run-time configuration come before the map's own.

use foldhash::HashMap;

use super::json::Part;
use super::{Result, plain, scripts};
use crate::map::{FindingKind, Map, Node, Side};

/// They name the configuration, or steer DataConnect's log and profiler.
const OF_NO_BEARING: [&str; 11] = [
    "name",
    "entryPoint",
    "packageName",
    "packageVersion",
    "logLevel",
    "logfileName",
    "flushLog",
    "clearLog",
    "profiling",
    "profile_mask",
    "profile_output_file",
];

pub struct Settings<'a> {
    /// A value that is too long for its field is cut, and is no error.
    pub truncates: bool,
    refuses_nulls: bool,
    /// By the name of their port. They count as read only when a port takes them.
    pub datasets: HashMap<&'a str, Part<'a>>,
}

impl<'a> Settings<'a> {
    pub fn read(root: &Part<'_>, configuration: &Part<'a>, note: &mut String) -> Result<Self> {
        OF_NO_BEARING.iter().for_each(|key| configuration.get(key).pass_over());
        let (own, configured) = (root.get("execution_options").options()?, configuration.get("transformOptions"));
        let is_error = |name: &str, key: &str| {
            let choices = [configured.get(key).text()?, own.take(&[name]).text()?];
            Ok(choices.iter().find(|choice| !choice.is_empty()).is_none_or(|choice| plain(choice) == "error"))
        };
        if !is_error("overflow", "overflowOption")? {
            FindingKind::Differs.add_to(note, "a number that overflows is an error here, and was none in DataConnect");
        }
        // It concerns updates of database rows, and only files are imported.
        configured.get("keyMismatchOption").pass_over();
        let datasets = configuration.get("datasetConfigs").get("namedDatasets").children();
        Ok(Self {
            truncates: !is_error("truncation", "truncationOption")?,
            refuses_nulls: is_error("nulls", "nullOption")?,
            datasets: datasets.into_iter().map(|dataset| (dataset.peek("name"), dataset)).collect(),
        })
    }

    pub fn note_nulls(&self, map: &mut Map) {
        let sources = map.all_ports().filter(|(path, _)| path.side == Side::Source);
        let has_nulls = (sources.flat_map(|(path, _)| map.descendants(&path)))
            .any(|(_, node)| matches!(node, Node::Field(field) if scripts::may_be_null(field)));
        if self.refuses_nulls && has_nulls {
            let text = "the null option was Error; here Null is an error only in a field that is required";
            FindingKind::Differs.add_to(&mut map.note, text);
        }
    }
}
