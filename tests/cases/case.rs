//! A case is a sentence and then sections, carried out in order in an empty folder.
//!
//! | Section | Does |
//! |---|---|
//! | `-- file NAME [ENCODING] [crlf] --` | Writes the body to NAME. |
//! | `-- repeat NAME COUNT --` | Appends the body COUNT times, with `{n}` counting from 1. |
//! | `-- edit NAME --` | For each line `old ==> new`, replaces the first `old` in NAME. |
//! | `-- sqlite NAME --` | Runs the body's SQL on the database NAME. |
//! | `-- stdin --` | The next run's standard input. |
//! | `-- run ARGS --` | Runs the program. It must exit with 0, with each line of the body in its messages. |
//! | `-- fail CODE ARGS --` | The same, with another exit code. |
//! | `-- stdout --` | What the last run printed. |
//! | `-- expect NAME --` | The content of NAME (JSON, XML and EDI: layout aside). |
//! | `-- contains NAME --` | The body's lines are in NAME, in this order. |
//! | `-- absent NAME --` | NAME does not exist. |
//! | `-- files --` | The names of all files, in order. |
//! | `-- query NAME SQL --` | The rows, with a bar between values. |
//! | `-- eval --` | Lines of `expression ==> value`, or `==> error`. |
//! | `-- logged --` | The texts that the last run logged at the level Info. |
//! | `-- note --` | Says what the next sections show. |
//!
//! A line `@include NAME` stands for the text of `fixtures/NAME.txt`, and `@example PAGE PHRASE` for the example on a
//! page of the manual that holds the phrase.

use std::fs;
use std::io::Write;
use std::path::Path;

use libtest_mimic::Trial;
use rusqlite::types::ValueRef;

use crate::layout::without_layout;
use crate::program::{Ran, expect_exit, launch};
use crate::servers::{SERVERS, Scratch, is_for};
use crate::{ROOT, Verdict, files_under, same, trial};

pub fn trials() -> Vec<Trial> {
    let (cases, mut trials) = (Path::new(ROOT).join("tests/cases"), Vec::new());
    let files = files_under(&cases);
    let names =
        |kind| files.iter().filter_map(|file| file.strip_suffix(".case")).filter(move |name| is_for(name, kind));
    for name in names("sqlite") {
        let path = cases.join(format!("{name}.case"));
        trials.push(trial(name.into(), move |folder| check(&fs::read_to_string(path)?, folder, None)));
    }
    for (kind, variable) in SERVERS {
        let server = std::env::var(variable).unwrap_or_default();
        if server.is_empty() {
            eprintln!(
                "Skipped: the database cases on {kind}, as {variable} is not set. `.ci/databases cargo test` runs them."
            );
        }
        for name in names(kind) {
            let (path, url) = (cases.join(format!("{name}.case")), server.clone());
            let test = move |folder: &Path| {
                let database = Scratch::on(&url)?;
                check(&database.adapt(&fs::read_to_string(path)?), folder, Some(&database))
            };
            trials.push(trial(format!("{name} on {kind}"), test).with_ignored_flag(server.is_empty()));
        }
    }
    trials
}

fn check(case: &str, folder: &Path, database: Option<&Scratch>) -> Verdict {
    let mut sections: Vec<(usize, String, String)> = Vec::new();
    for (number, line) in (1..).zip(case.split_inclusive('\n')) {
        for line in with_fixtures(line)?.split_inclusive('\n') {
            match line.strip_prefix("-- ").and_then(|rest| rest.trim_end().strip_suffix("--")) {
                Some(head) => sections.push((number, head.trim_end().into(), String::new())),
                None => sections.last_mut().into_iter().for_each(|(_, _, body)| *body += line),
            }
        }
    }
    if sections.is_empty() {
        return Err("the case has no sections".into());
    }
    let mut state = State { folder, database, input: String::new(), last: Ran::default() };
    sections.iter().try_for_each(|(number, head, body)| {
        let placed = |failure: &str| format!("line {number}, `{head}`: {failure}").into();
        state.carry_out(head, body).map_err(|failure| placed(failure.message().unwrap_or_default()))
    })
}

fn with_fixtures(line: &str) -> Verdict<String> {
    if let Some(wanted) = line.strip_prefix("@example ") {
        return crate::manual::example(wanted);
    }
    let Some(name) = line.strip_prefix("@include ") else { return Ok(line.into()) };
    let fixture = fs::read_to_string(format!("{ROOT}/tests/cases/fixtures/{}.txt", name.trim()))?;
    fixture.split_inclusive('\n').map(with_fixtures).collect()
}

struct State<'a> {
    folder: &'a Path,
    /// What takes the place of shop.db.
    database: Option<&'a Scratch>,
    input: String,
    last: Ran,
}

impl State<'_> {
    fn carry_out(&mut self, head: &str, body: &str) -> Verdict {
        let (kind, arguments) = first_word(head);
        let (name, rest) = first_word(arguments);
        let path = self.folder.join(name);
        match kind {
            "file" => {
                fs::create_dir_all(path.parent().ok_or("no name")?)?;
                fs::write(path, encode(body, rest)?)?;
            }
            "repeat" => {
                let text: String = (1..=rest.parse()?).map(|n: u32| body.replace("{n}", &n.to_string())).collect();
                fs::File::options().create(true).append(true).open(path)?.write_all(text.as_bytes())?;
            }
            "edit" => fs::write(&path, body.lines().try_fold(fs::read_to_string(&path)?, edit)?)?,
            "sqlite" if let Some(database) = self.database => drop(database.rows(body)?),
            "query" if let Some(database) = self.database => same("the result", &database.rows(rest)?, body)?,
            "sqlite" => rusqlite::Connection::open(path)?.execute_batch(body)?,
            "stdin" => self.input = body.into(),
            "run" => self.run(0, arguments, body)?,
            "fail" => self.run(name.parse()?, rest, body)?,
            "stdout" => same("standard output", &self.last.stdout, body)?,
            "logged" => {
                let logged = self.last.stderr.split_inclusive('\n').filter_map(|line| line.strip_prefix("Info: "));
                same("the log", &logged.collect::<String>(), body)?;
            }
            "expect" => same(name, &without_layout(name, &fs::read_to_string(path)?)?, &without_layout(name, body)?)?,
            "contains" => contains(&fs::read_to_string(path)?, body)?,
            "absent" if path.exists() => return Err("it exists".into()),
            "absent" | "note" => {}
            "files" => same("the list of files", &files_under(self.folder).join("\n"), body.trim_end())?,
            "query" => same("the result", &query(&path, rest)?, body)?,
            "eval" => evaluate(self.folder, body)?,
            _ => return Err("unknown section".into()),
        }
        Ok(())
    }

    fn run(&mut self, code: i32, arguments: &str, phrases: &str) -> Verdict {
        self.last = expect_exit(code, self.folder, arguments, &std::mem::take(&mut self.input))?;
        let said = format!("{}{}", self.last.stdout, self.last.stderr);
        self.database.map_or(Ok(()), |database| database.check_for_password(&said))?;
        match phrases.lines().find(|phrase| !said.to_lowercase().contains(&phrase.to_lowercase())) {
            Some(phrase) => Err(format!("no {phrase:?} in\n{said}").into()),
            None => Ok(()),
        }
    }
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_once(' ').unwrap_or((text, ""))
}

fn arrow(line: &str) -> Verdict<(&str, &str)> {
    let (left, right) = line.split_once("==>").ok_or(format!("no ==> in {line:?}"))?;
    Ok((left.trim(), right.trim()))
}

fn encode(body: &str, options: &str) -> Verdict<Vec<u8>> {
    let text = if options.contains("crlf") { body.replace('\n', "\r\n") } else { body.into() };
    Ok(match options.split_whitespace().find(|word| *word != "crlf").unwrap_or("utf-8") {
        "utf-8-sig" => format!("\u{FEFF}{text}").into(),
        "utf-16" => format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        "latin-1" => text.chars().map(u8::try_from).collect::<Result<_, _>>()?,
        label => encoding_rs::Encoding::for_label(label.as_bytes()).ok_or("unknown encoding")?.encode(&text).0.into(),
    })
}

fn edit(text: String, line: &str) -> Verdict<String> {
    let (old, new) = arrow(line)?;
    if text.contains(old) { Ok(text.replacen(old, new, 1)) } else { Err(format!("no {old:?} to replace").into()) }
}

fn contains(text: &str, lines: &str) -> Verdict {
    let mut rest = text;
    for line in lines.lines() {
        rest = rest.split_once(line).ok_or_else(|| format!("no {line:?} in\n{rest:.2000}"))?.1;
    }
    Ok(())
}

fn query(database: &Path, sql: &str) -> Verdict<String> {
    let database = rusqlite::Connection::open(database)?;
    let mut statement = database.prepare(sql)?;
    let columns = statement.column_count();
    let cell = |value: ValueRef| match value {
        ValueRef::Null => "NULL".into(),
        ValueRef::Integer(number) => number.to_string(),
        ValueRef::Real(number) => format!("{number:?}"),
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => String::from_utf8_lossy(bytes).into_owned(),
    };
    let (mut rows, mut text) = (statement.query([])?, String::new());
    while let Some(row) = rows.next()? {
        text += &((0..columns).map(|column| cell(row.get_ref_unwrap(column))).collect::<Vec<_>>().join("|") + "\n");
    }
    Ok(text)
}

fn evaluate(folder: &Path, table: &str) -> Verdict {
    let mut wrong = Vec::new();
    for line in table.lines().filter(|line| !line.is_empty()) {
        let (expression, wanted) = arrow(line)?;
        let ran = launch(folder, &["eval".into(), expression.into()], "")?;
        let got = match ran.code {
            Some(0) => ran.stdout.strip_suffix('\n').unwrap_or(&ran.stdout),
            Some(1 | 2) if !ran.stderr.is_empty() => "error",
            _ => "a crash",
        };
        if got != wanted {
            wrong.push(format!("\n{expression}: got {got:?}, wanted {wanted:?} {}", ran.stderr.trim_end()));
        }
    }
    if wrong.is_empty() { Ok(()) } else { Err(wrong.concat().into()) }
}
