//! The pages of `docs/reference`, which are made from the catalogues.

use std::fs;

use fieldloom::map::{ActionKind, BlockKind, BlockParameter, Entry, EventKind, ParameterKind, TreeEditKind};
use fieldloom::script::{Category, functions};
use libtest_mimic::Trial;

use crate::functions::DATA;
use crate::{ROOT, Verdict, same};

const RENEW: &str = "RENEW=1 cargo test --test cases reference/";

pub fn trials() -> Vec<Trial> {
    let pages = [
        ("functions", function_page as fn() -> String),
        ("events", event_page),
        ("actions", action_page),
        ("blocks", block_page),
    ];
    pages.map(|(name, page)| Trial::test(format!("reference/{name}"), move || check(name, &page()))).into()
}

fn check(name: &str, page: &str) -> Verdict {
    let path = format!("{ROOT}/docs/reference/{name}.md");
    let page = format!("<!-- Generated. Renew it with: {RENEW} -->\n{page}");
    if std::env::var_os("RENEW").is_some() {
        return Ok(fs::write(path, page)?);
    }
    same(&format!("Renew the page with `{RENEW}`: {path}"), &fs::read_to_string(&path)?, &page)
}

fn row(cells: &[&str]) -> String {
    cells.iter().map(|cell| format!("| {} ", cell.replace('|', "\\|"))).collect::<String>() + "|\n"
}

fn function_page() -> String {
    let mut page = format!(
        "# Functions

Arguments in square brackets are optional. [The script language](../script.md) has the rules that all functions share.

Examples that read data stand in a field of `/out/Item`, written at the first record of the source `orders`. The map is
named `Orders`, has the parameter `REGION` = `EU`, and a dictionary `countries` from `BE` to `Belgium`. The source has
`Order` (`tag`, `id`, `country`) with the child `Line` (`tag`, `sku`, `qty`, `price`, `note`), in `orders.csv`:

```csv
{DATA}```
"
    );
    let example = |(expression, value): &(&str, &str)| match *value {
        "error" => format!("`{expression}` is an error"),
        "" => format!("`{expression}` is empty"),
        _ => format!("`{expression}` → `{value}`"),
    };
    for category in Category::ALL {
        page += &format!("\n## {}\n\n| Function | Result | Examples |\n|---|---|---|\n", category.title());
        for function in functions().filter(|function| function.category == category) {
            let examples: Vec<_> = function.examples.iter().map(example).collect();
            page += &row(&[&format!("`{}`", function.signature()), function.summary, &examples.join("<br>")]);
        }
    }
    page
}

fn event_page() -> String {
    let section = |kind: &EventKind| {
        let places: Vec<_> = kind.levels().iter().map(|level| level.described()).collect();
        section(kind.entry(), &format!(" It stands at {}.", places.join(" or ")))
    };
    let intro = "# Events\n\nWhat an event's `on` can be. [How a map runs](../running.md) gives their order.\n";
    intro.to_owned() + &EventKind::ALL.iter().map(section).collect::<String>()
}

fn action_page() -> String {
    let intro =
        "# Actions\n\nWhat an event's `then` and `else` can hold. See also [How a map runs](../running.md#events).\n";
    intro.to_owned() + &ActionKind::ALL.iter().map(|kind| section(kind.entry(), "")).collect::<String>()
}

fn block_page() -> String {
    let intro =
        "# Blocks\n\nWhat a block's `op` can be. [Blocks](../blocks.md) has examples and the rules that all share.\n";
    let edits = "\n# Edits\n\nWhat the `edits` of a MapInPlace or a MapCopy can hold.\n";
    intro.to_owned()
        + &BlockKind::ALL.iter().map(|kind| section(kind.entry(), "")).collect::<String>()
        + edits
        + &TreeEditKind::ALL.iter().map(|kind| section(kind.entry(), "")).collect::<String>()
}

fn section(entry: Entry, remark: &str) -> String {
    let mut text = format!("\n## {}\n\n{}{remark}\n", entry.name, entry.summary);
    if !entry.parameters.is_empty() {
        text += "\n| Key | Holds | Meaning |\n|---|---|---|\n";
    }
    for parameter in entry.parameters {
        text += &row(&[&format!("`{}`", parameter.name), holds(parameter.kind), parameter.summary]);
    }
    text
}

fn holds(kind: ParameterKind) -> &'static str {
    match kind {
        ParameterKind::Expression(_) => "Script",
        ParameterKind::Text(_) => "Text",
        ParameterKind::Flag => "`true` or `false` (default)",
        ParameterKind::TargetRecord => "A target record's address",
        ParameterKind::WalkablePort | ParameterKind::MemoryTarget | ParameterKind::CommandTarget => "A port's name",
        ParameterKind::FieldList => "A list of field names",
        ParameterKind::ReasonCode => "A whole number",
        ParameterKind::Operation => "`Insert`, `Update`, `Delete` or `Upsert`",
        ParameterKind::CommandKind => "`PlainText`, `Expression` or `Preprocessor`",
        ParameterKind::Block(kind) => match kind {
            BlockParameter::Record(_) => "A record's address",
            BlockParameter::Records => "A list of records' addresses",
            BlockParameter::Port => "A port's address",
            BlockParameter::KeyFields | BlockParameter::Members | BlockParameter::Names => "A list of names",
            BlockParameter::Paths => "A list of paths",
            BlockParameter::SortKeys | BlockParameter::Ways | BlockParameter::KeyPairs | BlockParameter::Edits => {
                "A list"
            }
            BlockParameter::JoinKind => "A name",
            BlockParameter::OfEdit(holds) => holds,
        },
    }
}
