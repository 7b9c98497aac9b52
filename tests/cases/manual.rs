//! The README and every page under `docs`: their links lead somewhere, and their examples run.
//!
//! | Fence | What happens |
//! |---|---|
//! | `sh` | Each line is run, and must succeed. A page's commands share a folder, which `manual_files.rs` fills. |
//! | `console` | The same for lines after `$ `, and each must print what follows it. |
//! | `ron` that starts with `// NAME` | It is written to that folder as NAME. |
//! | Other `ron`, and `vb` | A case under `manual` must run it, by the line `@example PAGE PHRASE`. |

use std::fs;
use std::path::Path;
use std::process::Command;

use libtest_mimic::Trial;
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use regex::Regex;

use crate::manual_files::prepare;
use crate::{ROOT, Verdict, files_under, same, trial};

/// Commands that build or install the program, or need a cluster.
const NOT_RUN: [&str; 3] = ["cargo", "sudo", "spark-submit"];
/// With no command, the program would open a window.
const WITHOUT_EDITOR: &str = r#"fieldloom() { [ $# = 0 ] || [ -f "$1" ] || "$PROGRAM" "$@"; }; exec 2>&1"#;

#[derive(Default)]
struct Page {
    links: Vec<String>,
    anchors: Vec<String>,
    /// Each with its language.
    examples: Vec<(String, String)>,
}

impl Page {
    fn read(path: &Path) -> Verdict<Self> {
        let text = fs::read_to_string(path).map_err(|error| format!("{}: {error}", path.display()))?;
        let (mut page, mut words) = (Self::default(), String::new());
        for event in Parser::new_ext(&text, Options::ENABLE_TABLES) {
            match event {
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.to_string())
                }
                Event::Start(Tag::Heading { .. }) => words.clear(),
                Event::Start(Tag::CodeBlock(kind)) => {
                    let language =
                        if let CodeBlockKind::Fenced(language) = kind { language.to_string() } else { String::new() };
                    page.examples.push((language, String::new()));
                    words.clear();
                }
                Event::Text(text) | Event::Code(text) => words += &text,
                Event::End(TagEnd::Heading(_)) => page.anchors.push(anchor(&words)),
                Event::End(TagEnd::CodeBlock) => {
                    page.examples.last_mut().into_iter().for_each(|(_, code)| code.clone_from(&words))
                }
                _ => {}
            }
        }
        Ok(page)
    }
}

/// As GitHub makes one of a heading.
fn anchor(heading: &str) -> String {
    heading
        .to_lowercase()
        .replace(' ', "-")
        .replace(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter), "")
}

fn pages() -> Vec<String> {
    let files = files_under(&Path::new(ROOT).join("docs")).into_iter().filter(|file| file.ends_with(".md"));
    files.map(|file| format!("docs/{file}")).chain(["README.md".into()]).collect()
}

pub fn trials() -> Vec<Trial> {
    let of_page = |name: String| {
        let own = name.clone();
        [
            Trial::test(format!("manual/links in {name}"), move || links_lead_somewhere(&own)),
            trial(format!("manual/examples in {name}"), move |folder| examples_run(&name, folder))
                .with_ignored_flag(!cfg!(unix)),
        ]
    };
    pages()
        .into_iter()
        .flat_map(of_page)
        .chain([Trial::test("manual/nothing_is_out_of_reach", nothing_is_out_of_reach)])
        .collect()
}

/// The one example of a page that holds a phrase, given as `PAGE PHRASE`.
pub fn example(wanted: &str) -> Verdict<String> {
    let (page, phrase) = wanted.trim().split_once(' ').ok_or("@example needs a page and a phrase")?;
    let mut examples = Page::read(&Path::new(ROOT).join(page))?.examples;
    examples.retain(|(_, code)| code.contains(phrase));
    match examples.as_slice() {
        [(_, code)] => Ok(code.clone()),
        others => Err(format!("{} examples of {page} hold {phrase:?}", others.len()).into()),
    }
}

fn links_lead_somewhere(name: &str) -> Verdict {
    let (root, path) = (Path::new(ROOT).canonicalize()?, Path::new(ROOT).join(name));
    let mut broken = Vec::new();
    for link in Page::read(&path)?.links.into_iter().filter(|link| !link.starts_with("https://")) {
        let (file, anchor) = link.split_once('#').unwrap_or((&link, ""));
        let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
        let is_in_project = target.canonicalize().is_ok_and(|target| target.starts_with(&root));
        if !is_in_project || !anchor.is_empty() && !Page::read(&target)?.anchors.iter().any(|own| own == anchor) {
            broken.push(link);
        }
    }
    same("the list of broken links", &broken.join("\n"), "")
}

/// The README links every page, and some page shows every picture.
fn nothing_is_out_of_reach() -> Verdict {
    let (root, mut links) = (Path::new(ROOT), Vec::new());
    for page in pages() {
        links.extend(Page::read(&root.join(page))?.links);
    }
    let listed = Page::read(&root.join("README.md"))?.links;
    let unlisted = pages().into_iter().filter(|page| page != "README.md" && !listed.contains(page));
    let pictures = files_under(&root.join("docs")).into_iter().filter(|file| file.ends_with(".png"));
    let unseen = pictures.filter(|picture| !links.iter().any(|link| link.ends_with(picture)));
    same("the list of what nothing links to", &unlisted.chain(unseen).collect::<Vec<_>>().join("\n"), "")
}

fn examples_run(name: &str, folder: &Path) -> Verdict {
    let (examples, in_cases) = (Page::read(&Path::new(ROOT).join(name))?.examples, run_by_cases(name)?);
    prepare(name, folder)?;
    for (language, code) in examples {
        match &*language {
            "sh" => code.replace("\\\n", "").lines().try_for_each(|line| run(line, folder).map(drop))?,
            "console" => run_session(&code, folder)?,
            "ron" if let Some((file, _)) = code.strip_prefix("// ").and_then(|rest| rest.split_once('\n')) => {
                fs::write(folder.join(file), &code)?
            }
            "ron" | "vb" if !in_cases.contains(&code) => {
                return Err(format!("no case under tests/cases/manual has `@example {name} PHRASE` for\n{code}").into());
            }
            _ => {}
        }
    }
    Ok(())
}

fn run_by_cases(page: &str) -> Verdict<Vec<String>> {
    let (folder, mut found) = (Path::new(ROOT).join("tests/cases/manual"), Vec::new());
    for case in files_under(&folder) {
        let text = fs::read_to_string(folder.join(case))?;
        for wanted in text.lines().filter_map(|line| line.strip_prefix("@example ")).filter(|own| own.starts_with(page))
        {
            found.push(example(wanted)?);
        }
    }
    Ok(found)
}

fn run_session(session: &str, folder: &Path) -> Verdict {
    let seconds = Regex::new(r"\d+\.\d+ s\b")?;
    let untimed = |text: &str| seconds.replace_all(text.trim_end(), "… s").into_owned();
    format!("\n{session}").split("\n$ ").skip(1).try_for_each(|exchange| {
        let (line, shown) = exchange.split_once('\n').unwrap_or((exchange, ""));
        same(&format!("what `{line}` prints"), &untimed(&run(line, folder)?), &untimed(shown))
    })
}

/// Returns what it prints. One of the project's own scripts only has to exist.
fn run(line: &str, folder: &Path) -> Verdict<String> {
    let program = line.split_whitespace().find(|word| !word.contains('=')).unwrap_or_default();
    if NOT_RUN.contains(&program) || Path::new(ROOT).join(program).is_file() {
        return Ok(String::new());
    }
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("{WITHOUT_EDITOR}\n{line}")]).current_dir(folder);
    shell.env("PROGRAM", env!("CARGO_BIN_EXE_fieldloom")).env("HOME", folder).env_remove("XDG_DATA_HOME");
    let ran = shell.output()?;
    let printed = String::from_utf8_lossy(&ran.stdout).into_owned();
    if ran.status.success() { Ok(printed) } else { Err(format!("`{line}` failed: {printed}").into()) }
}
