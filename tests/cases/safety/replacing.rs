//! What replacing a file keeps, and what stands in its way.

use std::ffi::OsStr;
use std::fs::{self, File, Permissions};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use super::{Test, command, hidden_files, read, write_copying_map};
use crate::program::expect_exit;
use crate::{Verdict, files_under};

pub const TESTS: &[Test] = &[
    ("rights_are_kept", rights_are_kept),
    ("links_are_followed", links_are_followed),
    ("a_source_behind_a_link_is_refused", a_source_behind_a_link_is_refused),
    ("file_per_stays_in_its_folder", file_per_stays_in_its_folder),
    ("names_that_differ_in_case", names_that_differ_in_case),
    ("a_pattern_takes_names_in_any_encoding", a_pattern_takes_names_in_any_encoding),
    ("read_only", read_only),
    ("no_room", no_room),
    #[cfg(target_os = "linux")]
    ("a_lost_report_is_no_failed_run", a_lost_report_is_no_failed_run),
    ("closed_pipe", closed_pipe),
    ("redirected_output_is_added_to", redirected_output_is_added_to),
    ("runs_at_once", runs_at_once),
];

const NEW: &str = "n\nnew\n";

fn rights_are_kept(folder: &Path) -> Verdict {
    write_copying_map(folder, r#"file: "out.csv""#)?;
    let out = folder.join("out.csv");
    let rights =
        || out.metadata().map(|about| (about.mode(), about.uid(), about.gid(), xattr::get(&out, "user.a").ok()));
    for mode in [0o600, 0o664, 0o750] {
        fs::write(&out, "old")?;
        // Only root can give a file away, and not every file system has attributes.
        drop((chown(&out, Some(4321), Some(4321)), xattr::set(&out, "user.a", b"b")));
        fs::set_permissions(&out, Permissions::from_mode(mode))?;
        let before = rights()?;
        expect_exit(0, folder, "run map.ron", "")?;
        assert_eq!((rights()?, read(folder, "out.csv").as_str()), (before, NEW));
    }
    fs::remove_file(&out)?;
    expect_exit(0, folder, "run map.ron", "")?;
    assert_eq!(out.metadata()?.mode(), folder.join("in.csv").metadata()?.mode());
    Ok(())
}

fn links_are_followed(folder: &Path) -> Verdict {
    write_copying_map(folder, r#"file: "out.csv", mode: Append"#)?;
    fs::create_dir(folder.join("far"))?;
    symlink("far/link.csv", folder.join("out.csv"))?;
    symlink("real.csv", folder.join("far/link.csv"))?;
    for wanted in [NEW, "n\nnew\nnew\n"] {
        expect_exit(0, folder, "run map.ron", "")?;
        assert_eq!(read(folder, "far/real.csv"), wanted);
        assert!(folder.join("out.csv").is_symlink() && folder.join("far/link.csv").is_symlink());
    }
    Ok(())
}

fn a_source_behind_a_link_is_refused(folder: &Path) -> Verdict {
    write_copying_map(folder, r#"file: "out.csv""#)?;
    symlink("in.csv", folder.join("out.csv"))?;
    symlink(".", folder.join("here"))?;
    for call in ["run map.ron", "run map.ron --target out=here/in.csv"] {
        assert!(expect_exit(1, folder, call, "")?.stderr.contains("both the source in and the target out"));
    }
    Ok(())
}

fn file_per_stays_in_its_folder(folder: &Path) -> Verdict {
    write_copying_map(folder, r#"file: "parts", file_per: "in.S.n""#)?;
    fs::create_dir(folder.join("parts"))?;
    fs::write(folder.join("outside"), "old")?;
    symlink("../outside", folder.join("parts/link"))?;
    symlink("../missing", folder.join("parts/dangling"))?;
    let (before, absolute) = (files_under(folder), folder.join("outside").display().to_string());
    for name in ["../outside", r"..\outside", "..", ".", &absolute, "a/b", "link", "dangling"] {
        expect_exit(1, folder, "run map.ron --source in=-", &format!("n\ngood\n{name}\n"))?;
        assert_eq!((files_under(folder), read(folder, "outside")), (before.clone(), "old".into()), "{name}");
    }
    Ok(())
}

fn names_that_differ_in_case(folder: &Path) -> Verdict {
    write_copying_map(folder, r#"file: "parts", file_per: "in.S.n""#)?;
    let ignores_case = folder.join("MAP.RON").exists();
    expect_exit(ignores_case.into(), folder, "run map.ron --source in=-", "n\nAcme\nACME\n")?;
    assert_eq!(files_under(&folder.join("parts")).len(), if ignores_case { 0 } else { 2 });
    Ok(())
}

fn a_pattern_takes_names_in_any_encoding(folder: &Path) -> Verdict {
    write_copying_map(folder, r#"file: "-""#)?;
    fs::create_dir_all(folder.join("in/deep"))?;
    for (name, text) in [("in/a.csv", "n\na\n"), ("in/deep/z.csv", "n\nz\n"), ("in/.hidden.csv", "n\nhidden\n")] {
        fs::write(folder.join(name), text)?;
    }
    // Some file systems take only UTF-8.
    let latin = fs::write(folder.join(OsStr::from_bytes(b"in/b\xFC.csv")), "n\nb\n").map_or("", |()| "b\n");
    for (pattern, deep) in [("in/*.csv", ""), ("in/**/*.csv", "z\n")] {
        let printed = expect_exit(0, folder, &format!("run map.ron --source in={pattern}"), "")?.stdout;
        assert_eq!(printed, format!("n\na\n{latin}{deep}"));
    }
    Ok(())
}

/// Exit code 1 would invite running it again.
#[cfg(target_os = "linux")]
fn a_lost_report_is_no_failed_run(folder: &Path) -> Verdict {
    write_copying_map(folder, r#"file: "out.csv", mode: Append"#)?;
    assert!(expect_exit(3, folder, "run map.ron --report /dev/full", "")?.stderr.contains("targets are committed"));
    assert_eq!(read(folder, "out.csv"), NEW);
    Ok(())
}

/// Takes from root the power to write in spite of permissions. Other users have none to lose.
fn bound_by_permissions(mut command: Command) -> Command {
    #[cfg(target_os = "linux")]
    // SAFETY: `prctl` may be called between fork and exec.
    unsafe {
        const CAP_DAC_OVERRIDE: libc::c_ulong = 1;
        command.pre_exec(|| {
            libc::prctl(libc::PR_CAPBSET_DROP, CAP_DAC_OVERRIDE);
            Ok(())
        });
    }
    command.stdin(std::process::Stdio::null());
    command
}

fn read_only(folder: &Path) -> Verdict {
    write_copying_map(folder, r#"file: "closed/out.csv""#)?;
    let (closed, out) = (folder.join("closed"), folder.join("closed/out.csv"));
    fs::create_dir(&closed)?;
    fs::write(&out, "old")?;
    fs::set_permissions(&out, Permissions::from_mode(0o444))?;
    assert!(expect_exit(1, folder, "run map.ron", "")?.stderr.contains("out.csv: the file is read-only"));

    fs::set_permissions(&out, Permissions::from_mode(0o644))?;
    fs::set_permissions(&closed, Permissions::from_mode(0o555))?;
    let is_bound = !bound_by_permissions(Command::new("touch")).arg(closed.join("probe")).output()?.status.success();
    let ended = bound_by_permissions(command(folder, "run map.ron")).output()?;
    fs::set_permissions(&closed, Permissions::from_mode(0o755))?;
    if !is_bound {
        eprintln!("Skipped: a read-only folder, as this user can write in any.");
        return Ok(());
    }
    assert!(String::from_utf8(ended.stderr)?.contains("closed/out.csv: permission denied"));
    assert_eq!((ended.status.code(), read(&closed, "out.csv").as_str()), (Some(1), "old"));
    Ok(())
}

/// A limit on the size of files fails a write in mid-file, as a full disk does.
fn no_room(folder: &Path) -> Verdict {
    const MOST_BYTES: libc::rlim_t = 64 << 10;
    let database = r#"format: Database(url: "sqlite:out")"#;
    for target in [r#"file: "out""#, r#"file: "out", mode: Append"#, r#"file: "out", format: Json()"#, database] {
        write_copying_map(folder, target)?;
        expect_exit(0, folder, "run map.ron", "")?;
        let old = fs::read(folder.join("out"))?;
        fs::write(folder.join("in.csv"), format!("n\n{}", format!("{}\n", "x".repeat(999)).repeat(400)))?;
        let mut limited = command(folder, "run map.ron");
        // SAFETY: both calls may be made between fork and exec.
        unsafe {
            limited.pre_exec(|| {
                libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
                libc::setrlimit(libc::RLIMIT_FSIZE, &libc::rlimit { rlim_cur: MOST_BYTES, rlim_max: MOST_BYTES });
                Ok(())
            })
        };
        assert_eq!(limited.output()?.status.code(), Some(1), "{target}");
        assert!(fs::read(folder.join("out"))? == old, "{target}");
        assert_eq!(files_under(folder), ["in.csv", "map.ron", "out"], "{target}");
        fs::remove_file(folder.join("out"))?;
    }
    Ok(())
}

fn closed_pipe(folder: &Path) -> Verdict {
    write_copying_map(folder, r#"file: "-""#)?;
    for call in ["run map.ron", "preview map.ron", "check map.ron", "eval 1", "completions bash"] {
        let writer = std::io::pipe()?.1;
        let ended = command(folder, call).stdout(writer.try_clone()?).stderr(writer).status()?;
        assert_eq!(ended.code(), Some(0), "{call}");
    }
    assert_eq!(hidden_files(folder), [""; 0]);
    Ok(())
}

fn redirected_output_is_added_to(folder: &Path) -> Verdict {
    write_copying_map(folder, r#"file: "/dev/stdout""#)?;
    fs::write(folder.join("log"), "old\n")?;
    let log = File::options().append(true).open(folder.join("log"))?;
    assert!(command(folder, "run map.ron").stdout(log).output()?.status.success());
    assert_eq!(read(folder, "log"), format!("old\n{NEW}"));
    Ok(())
}

/// A replaced file is one run's, and an appended one has the rows of just those runs that succeeded.
fn runs_at_once(folder: &Path) -> Verdict {
    for mode in ["Replace", "Append"] {
        write_copying_map(folder, &format!(r#"file: "{mode}.csv", mode: {mode}"#))?;
        let start = |run: usize| -> Verdict<_> {
            fs::write(folder.join(run.to_string()), format!("n\n{}", format!("{run}\n").repeat(500)))?;
            Ok(command(folder, &format!("run map.ron --source in={run}")).spawn()?)
        };
        let children = (0..6).map(start).collect::<Verdict<Vec<_>>>()?;
        let succeeded: Vec<bool> =
            children.into_iter().map(|mut run| run.wait().is_ok_and(|end| end.success())).collect();
        let text = read(folder, &format!("{mode}.csv"));
        let mut counts: Vec<usize> = (0..6).map(|run| text.matches(&format!("{run}\n")).count()).collect();
        if mode == "Append" {
            assert_eq!(counts, succeeded.iter().map(|own| usize::from(*own) * 500).collect::<Vec<_>>());
            assert!(succeeded.contains(&true));
        } else {
            counts.sort_unstable();
            assert_eq!((counts, succeeded), (vec![0, 0, 0, 0, 0, 500], vec![true; 6]));
        }
    }
    assert_eq!(hidden_files(folder), [""; 0]);
    Ok(())
}
