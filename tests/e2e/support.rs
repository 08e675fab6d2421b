//! A project in a temporary folder, and `uphold` and `git` run in it.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub const UPHOLD: &str = env!("CARGO_BIN_EXE_uphold");

/// A contract, code that keeps it and code that breaks it, for tests that are about something else.
pub const NO_EVAL: &str = "contract no-eval {\n  why \"Input must never run as code.\"\n  forbid `eval(...)`\n}\n";
pub const GOOD: &str = "def run(text):\n    return len(text)\n";
pub const BAD: &str = "def run(text):\n    return eval(text)\n";

/// The root of Uphold's own repository.
pub fn source_root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// One field of each object in a list.
pub fn each(list: &Value, key: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[key].clone()).collect()
}

/// The new errors and warnings of a report.
pub fn new_findings(report: &Value) -> Vec<&Value> {
    report["findings"].as_array().unwrap().iter().filter(|it| it["new"] == true && it["severity"] != "info").collect()
}

pub struct Project {
    root: PathBuf,
    /// Holds the root, so that there is room beside it.
    outer: TempDir,
}

impl Project {
    /// An empty folder without git.
    pub fn plain() -> Project {
        let outer = tempfile::tempdir().unwrap();
        let root = outer.path().canonicalize().unwrap().join("project");
        fs::create_dir(&root).unwrap();
        Project { root, outer }
    }

    /// A repository with no commit.
    pub fn unborn() -> Project {
        let project = Project::plain();
        project.git("init -q -b main --template=");
        project
    }

    /// A repository whose one commit has these files.
    pub fn with(files: &[(&str, &str)]) -> Project {
        let project = Project::unborn();
        files.iter().for_each(|(path, content)| project.write(path, content));
        project.commit();
        project
    }

    /// A repository with [`NO_EVAL`], and [`GOOD`] in `app/run.py`.
    pub fn guarded() -> Project {
        Project::with(&[("rules.contract", NO_EVAL), ("app/run.py", GOOD)])
    }

    /// [`Project::guarded`] in each of the formats that Git 3 starts a repository with, if this git has them.
    pub fn guarded_in_new_formats() -> Vec<Project> {
        let formats =
            ["--object-format=sha256", "--ref-format=reftable", "--object-format=sha256 --ref-format=reftable"];
        let start = |options: &str| {
            let project = Project::plain();
            (project.try_git(&format!("init -q -b main {options}")).status == Some(0)).then_some(())?;
            project.write("rules.contract", NO_EVAL);
            project.write("app/run.py", GOOD);
            project.commit();
            Some(project)
        };
        formats.into_iter().filter_map(start).collect()
    }

    /// A clone, made with these options of `git clone`.
    pub fn cloned(&self, options: &str) -> Project {
        let clone = Project::plain();
        let mut git = clone.command("git");
        Run::of(
            git.arg("clone").args(options.split_whitespace()).arg(format!("file://{}", self.root.display())).arg("."),
        )
        .expect(0);
        clone
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.root.join(path)
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
    }

    #[cfg(unix)]
    pub fn write_script(&self, path: &str, script: &str) {
        self.write(path, format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(self.path(path), std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    }

    /// Makes a symbolic link, in the place of whatever is there.
    #[cfg(unix)]
    pub fn link(&self, path: &str, target: &str) {
        _ = fs::remove_file(self.path(path)).or_else(|_| fs::remove_dir_all(self.path(path)));
        std::os::unix::fs::symlink(target, self.path(path)).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub fn remove(&self, path: &str) {
        fs::remove_file(self.path(path)).unwrap();
    }

    /// Commits everything, and gives the commit's id.
    pub fn commit(&self) -> String {
        self.git("add -A");
        self.git("commit -q --allow-empty -m change");
        self.git("rev-parse HEAD").trim().to_owned()
    }

    /// A program that starts at the root, and sees nothing of the user's own git or Uphold set-up.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        for (name, _) in std::env::vars_os() {
            if ["GIT_", "GITHUB_", "UPHOLD_", "PRE_COMMIT", "CLICOLOR", "NO_COLOR"]
                .iter()
                .any(|it| name.to_string_lossy().starts_with(it))
            {
                command.env_remove(name);
            }
        }
        command
            .current_dir(&self.root)
            .env("GIT_CONFIG_GLOBAL", self.outer.path().join("no-config"))
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("UPHOLD_RESIDENT", "0")
            .env("GIT_CEILING_DIRECTORIES", self.root.parent().unwrap())
            .env("XDG_CONFIG_HOME", self.outer.path())
            .env("XDG_STATE_HOME", self.outer.path().join("state"));
        for role in ["AUTHOR", "COMMITTER"] {
            command.env(format!("GIT_{role}_NAME"), "test").env(format!("GIT_{role}_EMAIL"), "test@example.com");
        }
        command
    }

    /// Runs git, which must succeed. Spaces separate the arguments.
    #[track_caller]
    pub fn git(&self, arguments: &str) -> String {
        self.try_git(arguments).expect(0).stdout
    }

    pub fn try_git(&self, arguments: &str) -> Run {
        Run::of(self.command("git").args(["-c", "maintenance.auto=false"]).args(arguments.split_whitespace()))
    }

    /// Spaces separate the arguments.
    pub fn uphold_command(&self, arguments: &str) -> Command {
        let mut command = self.command(UPHOLD);
        command.args(arguments.split_whitespace());
        command
    }

    pub fn uphold(&self, arguments: &str) -> Run {
        Run::of(&mut self.uphold_command(arguments))
    }

    /// `uphold check --format json`, with more arguments.
    pub fn check(&self, arguments: &str) -> Run {
        self.uphold(&format!("check --format json {arguments}"))
    }
}

#[derive(Debug)]
pub struct Run {
    /// `None` if a signal ended it.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command) -> Run {
        Run::with_input(command, b"")
    }

    pub fn with_input(command: &mut Command, input: &[u8]) -> Run {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Run { status: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    #[track_caller]
    pub fn expect(self, status: i32) -> Run {
        assert_eq!(self.status, Some(status), "\n{}{}", self.stdout, self.stderr);
        self
    }

    /// There is no verdict, and the error says each of these.
    #[track_caller]
    pub fn expect_error(self, words: &[&str]) {
        let run = self.expect(2);
        assert_eq!(run.stdout, "");
        assert!(words.iter().all(|each| run.stderr.contains(each)), "{words:?} are not all in:\n{}", run.stderr);
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("no JSON:\n{}{}", self.stdout, self.stderr))
    }

    /// The new errors and warnings, each as "RULE PATH:LINE".
    #[track_caller]
    pub fn found(&self) -> Vec<String> {
        new_findings(&self.json())
            .iter()
            .map(|it| format!("{} {}:{}", it["rule"].as_str().unwrap(), it["path"].as_str().unwrap(), it["line"]))
            .collect()
    }

    #[track_caller]
    pub fn expect_pass(self) -> Run {
        assert_eq!(self.json()["verdict"], "pass", "\n{}", self.stdout);
        self.expect(0)
    }

    #[track_caller]
    pub fn expect_block(self, findings: &[&str]) -> Run {
        assert_eq!(self.found(), findings, "\n{}", self.stdout);
        self.expect(1)
    }
}
