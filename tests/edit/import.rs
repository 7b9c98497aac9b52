//! `fieldloom import`, on the made-up DataConnect project in `tests/dataconnect`.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::Command;

use fieldloom::map::Map;
use serde_json::{Value, json};
use tempfile::TempDir;
use zip::write::SimpleFileOptions;

const FILES: [&str; 5] = ["orders.map", "orders.map.rtc", "totals.trg.dataset", "totals.trg.schema", "orders.csv"];
const LABELS: &str = "001GHENT:gift  1\n003PORTO:rush  2\n004GHENT:      3\n";
const RULE: &str = "/map/sources/0/control_links/0/trg_paths/0/rules/0";
const SOURCE: &str = "/datasetConfigs/namedDatasets/0/dataset";

struct Project(TempDir);

impl Project {
    fn new() -> Self {
        let project = Self(TempDir::new().unwrap());
        for name in FILES {
            fs::copy(format!("{}/tests/dataconnect/{name}", env!("CARGO_MANIFEST_DIR")), project.file(name)).unwrap();
        }
        project
    }

    fn file(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.file(name)).unwrap()
    }

    /// Sets a member, or adds to a list where the pointer ends in `-`.
    fn set(self, name: &str, pointer: &str, value: Value) -> Self {
        let mut root: Value = serde_json::from_str(&self.read(name)).unwrap();
        match pointer.rsplit_once('/').unwrap() {
            (list, "-") => root.pointer_mut(list).unwrap().as_array_mut().unwrap().push(value),
            (object, key) => root.pointer_mut(object).unwrap()[key] = value,
        }
        fs::write(self.file(name), root.to_string()).unwrap();
        self
    }

    fn pack(&self, entries: impl IntoIterator<Item = (String, String)>) {
        let mut archive = zip::ZipWriter::new(fs::File::create(self.file("all.djar")).unwrap());
        for (name, content) in entries {
            archive.start_file(name, SimpleFileOptions::default().compression_level(Some(1))).unwrap();
            archive.write_all(content.as_bytes()).unwrap();
        }
        archive.finish().unwrap();
    }

    /// All that the program says, once it has ended with `code`.
    #[track_caller]
    fn run(&self, arguments: &str, code: i32) -> String {
        let mut program = Command::new(env!("CARGO_BIN_EXE_fieldloom"));
        let output = program.args(arguments.split(' ')).current_dir(&self.0).output().unwrap();
        let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(output.status.code(), Some(code), "{said}");
        said
    }

    #[track_caller]
    fn import(&self) -> String {
        self.run("import orders.map --map new.ron", 0)
    }
}

#[track_caller]
fn has(said: &str, parts: &[&str]) {
    assert!(said.lines().any(|line| parts.iter().all(|part| line.contains(part))), "no line has {parts:?} in:\n{said}");
}

#[test]
fn an_imported_map_writes_what_the_original_says() {
    let project = Project::new();
    let said = project.import();
    has(&said, &["Differs: event 1", "compared with a number"]);
    has(&said, &["field /LABELS/Label/text", "`city` is now `my_city`"]);
    has(&said, &["field /LABELS/Label/text", "written as `&`"]);
    assert!(!said.contains("Left out") && !said.contains("To do"), "{said}");
    let kept = Map::load(&project.file("new.ron")).unwrap().findings();
    assert_eq!(kept.len(), said.matches("Differs: ").count());

    has(&project.run("run new.ron --target LABELS=other.txt", 0), &["read 4", "rejected 1"]);
    assert_eq!(project.read("other.txt"), LABELS);
    assert_eq!(project.read("totals.txt"), "Ghent\t2.0\r\nPorto\t15.0\r\nGhent\t4.0\r\n");
    has(&project.run("import orders.map.rtc --map new.ron", 2), &["new.ron exists"]);
}

#[test]
fn a_key_added_to_any_object_is_listed() {
    fn objects(value: &Value, pointer: String, found: &mut Vec<String>) {
        match value {
            Value::Object(members) => {
                members.iter().for_each(|(key, member)| objects(member, format!("{pointer}/{key}"), found));
                found.push(pointer);
            }
            Value::Array(items) => {
                items.iter().enumerate().for_each(|(index, item)| objects(item, format!("{pointer}/{index}"), found));
            }
            _ => {}
        }
    }
    let (mut project, mut added) = (Project::new(), Vec::new());
    for name in &FILES[..4] {
        let mut found = Vec::new();
        objects(&serde_json::from_str(&project.read(name)).unwrap(), String::new(), &mut found);
        for pointer in found {
            let key = format!("novelty{}x", added.len());
            project = project.set(name, &format!("{pointer}/{key}"), json!(1));
            added.push((key, pointer));
        }
    }
    let said = project.import();
    // A part that is not converted stands for all that is in it.
    let is_listed = |(key, pointer): &&(String, String)| said.contains(key) || pointer.ends_with("rule_defs");
    assert_eq!(added.iter().filter(|added| !is_listed(added)).collect::<Vec<_>>(), [] as [&(String, String); 0]);
}

#[test]
fn lost_logic_stops_a_run_until_it_is_settled() {
    let project = Project::new()
        .set("orders.map", &format!("{RULE}/if_actions/-"), json!({"name": "SendMail"}))
        .set("orders.map", "/map/sources/0/sort_logic", json!({"keys": ["city"]}))
        .set("orders.map", "/map/map_events", json!([{"map_event": {"name": "MoonRose"}}]))
        .set("orders.map.rtc", &format!("{SOURCE}/filter_info"), json!({"filters": ["qty > 1"]}))
        .set("orders.map.rtc", &format!("{SOURCE}/connect_info/properties/-"), json!({"name": "shine", "value": "9"}));
    let said = project.import();
    has(&said, &["To do: event 1", "`SendMail`", "if_actions[SendMail]"]);
    has(&said, &["To do: source IN", "sort_logic"]);
    has(&said, &["To do: source IN", "the filter"]);
    has(&said, &["To do: the map", "`MoonRose`"]);
    has(&said, &["Left out: source IN", "shine"]);
    has(&project.run("run new.ron", 2), &["4 problems"]);

    fs::write(project.file("new.ron"), project.read("new.ron").replace("Import, to do", "Settled")).unwrap();
    has(&project.run("run new.ron", 0), &["warning", "shine"]);
}

#[test]
fn an_unknown_function_stays_in_the_map_and_is_listed() {
    let project = Project::new().set("orders.map", &format!("{RULE}/condition"), json!("Shell(\"dir\")"));
    has(&project.import(), &["event 1", "no function `Shell`"]);
    has(&project.run("check new.ron", 2), &["Shell(\"dir\")"]);
}

#[test]
fn script_that_means_something_else_here_is_listed() {
    let scripts = [
        ("QTY + QTY", "adds text as numbers"),
        ("x = QTY : x >= 500", "compared with a number"),
        ("Select Case QTY : Case 1 To 9 : 1 : End Select", "compared with a number"),
        ("QTY / 3", "exact decimals"),
        ("QTY = Null", "never Null"),
        ("Max(QTY, 5)", "range over records"),
    ];
    for (script, finding) in scripts {
        let script = script.replace("QTY", "FieldAt(\"/IN/Line/qty\")");
        let project =
            Project::new().set("orders.map", "/map/targets/0/map_rules/expressions/1/expression", json!(script));
        has(&project.import(), &["field /LABELS/Label/seen", finding]);
    }
}

#[test]
fn events_of_the_map_run_in_their_order_and_share_what_they_declare() {
    let rule = |event: &str, script: &str| {
        let action = json!({"name": "ExecuteExpression", "parameters": [{"name": "expression", "value": script}]});
        json!({"map_event": {"name": event}, "if_actions": [action]})
    };
    let declares = "Public start\r\nFunction Twice(x)\r\nReturn 2 * x\r\nEnd Function\r\nstart = 3";
    let rules = json!([rule("TransformationStarted", "start = Twice(start)"), rule("TransformationPrepare", declares)]);
    let project = Project::new().set("orders.map", "/map/map_events", rules).set(
        "orders.map",
        "/map/targets/0/map_rules/expressions/1/expression",
        json!("start"),
    );
    has(&project.import(), &["event 1", "TransformationPrepare"]);
    project.run("run new.ron", 0);
    assert_eq!(project.read("labels.txt").lines().next(), Some("001GHENT:gift  6"));
}

#[test]
fn blanks_are_stripped_and_text_is_cut_where_the_original_did_so() {
    let project = Project::new()
        .set("orders.map.rtc", "/transformOptions", json!({"truncationOption": "IGNORE"}))
        .set("orders.map.rtc", &format!("{SOURCE}/connect_info/properties/-"), json!({"name": "lstrip", "value": true}))
        .set(
            "orders.map",
            "/map/targets/0/map_rules/expressions/0/expression",
            json!("FieldAt(\"/IN/Line/note\") & String(20, \"*\")"),
        );
    project.import();
    project.run("run new.ron", 0);
    assert_eq!(project.read("labels.txt").lines().next(), Some("001gift********1"));
}

#[test]
fn a_fault_is_named_and_no_map_is_written() {
    let holds_itself = json!({"name": "Again", "rec_type_ref": "Line"});
    let faults = [
        (
            "orders.map.rtc",
            format!("{SOURCE}/session_info/connector"),
            json!("Salesforce"),
            "[IN].dataset.session_info.connector: the connector Salesforce",
        ),
        (
            "orders.map",
            "/map/targets/0/map_rules/data_links/0/src_path".into(),
            json!("/IN/Line/gone"),
            "data_links[0].src_path",
        ),
        ("orders.map", "/map/sources/0/control_links".into(), json!(7), "control_links: it should be a list"),
        ("orders.map", "/map/sources/0/schema/type_defs/0/groups/0/sequence/-".into(), holds_itself, "hold themselves"),
        ("orders.map", "/map/targets/1/dataset_rref".into(), json!("../elsewhere"), "targets[TOTALS]: no data set"),
        (
            "totals.trg.schema",
            "/schema/type_defs/0/groups/0/sequence/0/length".into(),
            json!(-1),
            "totals.trg.schema, ",
        ),
        ("orders.map", "/map".into(), json!([]), "not a DataConnect map"),
    ];
    for (name, pointer, value, message) in faults {
        let project = Project::new().set(name, &pointer, value);
        has(&project.run("import orders.map --map new.ron", 1), &[message]);
        assert!(!project.file("new.ron").exists());
    }
    let project = Project::new();
    fs::write(project.file("orders.map.rtc"), &project.read("orders.map.rtc")[..90]).unwrap();
    has(&project.run("import orders.map --map new.ron", 1), &["orders.map.rtc is damaged", "line 4"]);
}

#[test]
fn passwords_are_not_copied() {
    let script =
        "db.Password = \"hunter1\"\nMacroValue(\"DB_PASSWORD\") & MacroValue(\"K\") & \"Server=a;PWD=hunter2\"";
    let project = Project::new()
        .set("orders.map", "/map/targets/0/map_rules/expressions/0/expression", json!(script))
        .set("orders.map.rtc", "/macroDefinitions/-", json!({"name": "DB_PASSWORD", "value": "hunter3"}))
        .set("orders.map.rtc", "/macroDefinitions/-", json!({"name": "K", "value": "hunter4", "encryptValue": true}))
        .set("orders.map.rtc", &format!("{SOURCE}/connect_info/parts/-"), json!({"name": "login", "value": "hunter5"}))
        .set(
            "orders.map.rtc",
            &format!("{SOURCE}/connect_info/parts/0/value"),
            json!("ftp://me:hunter6@example.org/a"),
        );
    let said = project.import();
    has(&said, &["DB_PASSWORD", "not copied"]);
    let all = said + &project.read("new.ron");
    assert!(!all.contains("hunter"), "{all}");
}

#[test]
fn a_package_is_read_in_memory_and_within_bounds() {
    let project = Project::new();
    let entries = || FILES.map(|name| (format!("../Orders-1.0/{name}"), project.read(name)));
    project.pack(entries().into_iter().chain([("other.map".into(), "{}".into())]));
    has(&project.run("import all.djar --map new.ron", 2), &["orders.map, other.map", "--entry"]);
    project.run("import all.djar --entry orders --map new.ron", 0);
    project.run("run new.ron", 0);
    assert_eq!(project.read("labels.txt"), LABELS);
    assert!(!project.file("../Orders-1.0").exists());

    project.pack([("huge.map".into(), " ".repeat(65 << 20))]);
    has(&project.run("import all.djar --map huge.ron", 1), &["huge.map", "at most 64 MiB"]);
}
