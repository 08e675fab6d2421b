//! `uphold init`

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::{BAD, GOOD, Project, Run, UPHOLD, source_root};

const EVERYTHING: &str = "init --git-hook --claude --codex --cursor --github";

fn settings(project: &Project, path: &str) -> Value {
    serde_json::from_str(&project.read(path)).unwrap()
}

/// Commits the work tree, with `uphold` on the path.
fn commit(project: &Project) -> Run {
    project.git("add -A");
    let path = format!("{}:{}", Path::new(UPHOLD).parent().unwrap().display(), std::env::var("PATH").unwrap());
    Run::of(project.command("git").args(["commit", "-qm", "change", "--allow-empty"]).env("PATH", path))
}

#[test]
fn everything_is_set_up_once_from_any_folder() {
    let project = Project::with(&[("app/run.py", GOOD)]);
    let first = project.uphold(&format!("-C app {EVERYTHING}")).expect(0).stdout;
    let files: Vec<_> = first.lines().filter_map(|line| line.trim().strip_prefix("created ")).collect();
    let expected = "uphold.contract .git/hooks/pre-commit .claude/settings.json .codex/hooks.json .cursor/hooks.json \
                    .github/workflows/uphold.yml";
    assert_eq!(files.join(" "), expected);
    let contents = || files.iter().map(|file| project.read(file)).collect::<Vec<_>>();
    let before = contents();
    assert_eq!(project.uphold(EVERYTHING).expect(0).stdout.matches("unchanged").count(), 5);
    assert_eq!(contents(), before);
    project.check("--all").expect_pass();
    project.uphold("fmt --check").expect(0);
}

#[test]
fn the_first_contracts_are_habits_of_the_code_and_bind_at_once() {
    let route = |number| {
        format!(
            "@app.post('/{number}')\ndef route{number}(request):\n    require_login(request)\n    return store.save({number})\n\n"
        )
    };
    let code = format!("from auth import require_login\n\n{}", (0..8).map(route).collect::<String>());
    let auth = "def require_login(request):\n    if not request.user:\n        raise PermissionError()\n";
    let project = Project::with(&[("routes.py", &code), ("auth.py", auth)]);
    assert!(project.uphold("init").expect(0).stdout.contains("that the code keeps today"));
    project.uphold("fmt --check").expect(0);
    project.check("--all").expect_pass();
    project.write("routes.py", code + "@app.post('/new')\ndef new(request):\n    return store.save(9)\n");
    assert!(project.check("").expect(1).stdout.contains("require_login"));
}

#[test]
fn each_agent_gets_its_own_format() {
    let project = Project::guarded();
    project.uphold("init --claude --codex --cursor").expect(0);
    assert!(!project.path("uphold.contract").exists());
    for (agent, file) in [("claude", ".claude/settings.json"), ("codex", ".codex/hooks.json")] {
        let hooks = &settings(&project, file)["hooks"];
        let handlers = json!([{"type": "command", "command": format!("uphold hook {agent}")}]);
        for event in ["SessionStart", "PostToolUse", "Stop", "SubagentStart", "SubagentStop"] {
            assert_eq!(hooks[event][0]["hooks"], handlers);
        }
        assert!(hooks["PostToolUse"][0]["matcher"].as_str().unwrap().starts_with("Edit|Write|Bash"));
    }
    let command = "uphold hook cursor";
    let hooks = json!({
        "sessionStart": [{"command": command}],
        "postToolUse": [{"command": command}],
        "preCompact": [{"command": command}],
        "stop": [{"command": command, "loop_limit": null}],
    });
    assert_eq!(settings(&project, ".cursor/hooks.json"), json!({"version": 1, "hooks": hooks}));
}

#[test]
fn gemini_copilot_and_opencode_get_theirs_too() {
    let project = Project::guarded();
    project.write(".gemini/settings.json", "{\n  // Ours.\n  \"ui\": {}\n}\n");
    project.uphold("init --gemini --copilot --opencode").expect(0);
    project.check("").expect_pass();
    assert_eq!(project.uphold("init --gemini --copilot --opencode").stdout.matches("unchanged").count(), 3);
    let gemini: Value = serde_json::from_str(&project.read(".gemini/settings.json").replace("// Ours.", "")).unwrap();
    assert_eq!(gemini["hooks"]["AfterTool"][0]["matcher"], "write_file|replace|run_shell_command");
    assert_eq!(
        gemini["hooks"]["AfterAgent"],
        json!([{"hooks": [{"type": "command", "command": "uphold hook gemini"}]}])
    );
    let copilot = settings(&project, ".github/hooks/uphold.json");
    assert_eq!(
        (&copilot["version"], &copilot["hooks"]["Stop"][0]["command"]),
        (&json!(1), &json!("uphold hook copilot"))
    );
    project.write(".opencode/plugins/uphold.js", "export const Other = async () => ({});\n");
    project.uphold("init --opencode").expect_error(&["another plugin"]);
}

#[test]
fn the_plugin_for_claude_code_has_the_hooks_of_its_settings() {
    let project = Project::guarded();
    project.uphold("init --claude").expect(0);
    let plugin = fs::read_to_string(source_root().join("editors/claude-code/hooks/hooks.json")).unwrap();
    let plugin: Value = serde_json::from_str(&plugin.replace("claude --plugin", "claude")).unwrap();
    assert_eq!(plugin, settings(&project, ".claude/settings.json"));
}

#[test]
fn settings_keep_their_hooks_layout_and_line_ends() {
    let project = Project::guarded();
    let before = "\u{feff}{\r\n\t\"model\": \"é\",\r\n\t\"hooks\": {\r\n\t\t\"Stop\": [\r\n\
                  \t\t\t{\"hooks\": [{\"type\": \"command\", \"command\": \"make lint\"}]}\r\n\t\t],\r\n\
                  \t\t\"SessionStart\": [{\"hooks\": [{\"command\": \"~/bin/uphold hook claude\"}]}]\r\n\t}\r\n}\r\n";
    project.write(".claude/settings.json", before);
    project.uphold("init --claude").expect(0);
    let after = project.read(".claude/settings.json");
    let mut remaining = after.chars();
    assert!(before.chars().all(|character| remaining.any(|other| other == character)), "{after}");
    assert_eq!(after.matches('\n').count(), after.matches("\r\n").count());
    let merged: Value = serde_json::from_str(&after[3..]).unwrap();
    let count = |event: &str| merged["hooks"][event].as_array().unwrap().len();
    assert_eq!([count("SessionStart"), count("PostToolUse"), count("Stop")], [1, 1, 2]);
}

#[test]
fn a_hook_that_is_there_is_not_doubled_and_gets_the_tools_that_it_lacks() {
    let project = Project::guarded();
    let ours = json!({"type": "command", "command": "/opt/uphold", "args": ["hook", "claude"]});
    let shared = json!({"matcher": "Bash", "hooks": [ours, {"type": "command", "command": "make lint"}]});
    let hooks = json!({
        "Stop": [{"hooks": [ours]}],
        "PostToolUse": [{"matcher": "Edit|Write|Bash", "hooks": [ours]}],
        "PostToolUseFailure": [shared],
    });
    project.write(".claude/settings.json", json!({"hooks": hooks}).to_string());
    project.uphold("init --claude").expect(0);
    let after = &settings(&project, ".claude/settings.json")["hooks"];
    assert_eq!(after["Stop"], hooks["Stop"]);
    assert_eq!(after["PostToolUse"], json!([{"matcher": "Edit|Write|Bash|PowerShell|NotebookEdit", "hooks": [ours]}]));
    assert_eq!(
        [&after["PostToolUseFailure"][0], &after["PostToolUseFailure"][1]["matcher"]],
        [&shared, &json!("PowerShell")]
    );
    assert!(project.uphold("init --claude").expect(0).stdout.contains("unchanged"));
}

#[test]
fn a_file_that_cannot_be_merged_is_refused_and_nothing_is_written() {
    let files: [(&str, &[u8], &str); 15] = [
        (".claude/settings.json", b"{\"hooks\": {", "line 1"),
        (".claude/settings.json", b"{\"a\": 1\n \"b\": 2}", "comma"),
        (".claude/settings.json", b"{'a': 1}", "single quotes"),
        (".claude/settings.json", b"{\"a\": yes}", "line 1"),
        (".claude/settings.json", b"{\n// Ours.\n}", "line 2 has a comment"),
        (".claude/settings.json", b"{\"a\": 1,}", "comma"),
        (".codex/hooks.json", b"/* Ours. */ {}", "line 1"),
        (".claude/settings.json", b"[]", "not a JSON object"),
        (".claude/settings.json", b"\0\0", "not text"),
        (".claude/settings.json", b"{\"hooks\": {}, \"hooks\": {}}", "twice"),
        (".codex/hooks.json", b"{\"hooks\": []}", "`hooks` is not an object"),
        (".codex/hooks.json", b"{\"hooks\": {\"Stop\": {}}}", "`hooks.Stop` is not a list"),
        (".cursor/hooks.json", b"{\"version\": 2}", "`version`"),
        (".github/workflows/uphold.yml", b"name: Other\n", "rename"),
        (".git/hooks/pre-commit", b"#!/usr/bin/env python3\n", "not a shell script"),
    ];
    for (path, content, cause) in files {
        let project = Project::with(&[("app/run.py", GOOD)]);
        project.write(path, content);
        let status = project.git("status --short -uall");
        project.uphold(EVERYTHING).expect_error(&[path, cause]);
        assert_eq!(fs::read(project.path(path)).unwrap(), content);
        assert_eq!(project.git("status --short -uall"), status);
    }
}

#[test]
fn links_are_followed_only_within_the_repository() {
    let project = Project::guarded();
    project.write("config/claude.json", "{}");
    project.write("../outside/hooks.json", "{}");
    fs::create_dir(project.path(".claude")).unwrap();
    symlink("../config/claude.json", project.path(".claude/settings.json")).unwrap();
    symlink("../outside", project.path(".codex")).unwrap();
    project.uphold("init --claude").expect(0);
    assert!(project.path(".claude/settings.json").is_symlink() && project.read("config/claude.json").contains("Stop"));
    project.uphold("init --codex").expect_error(&["symbolic link"]);
    assert_eq!(project.read("../outside/hooks.json"), "{}");
}

#[test]
fn the_git_hook_blocks_a_commit_and_keeps_the_hook_that_was_there() {
    let project = Project::guarded();
    project.write_script(".git/hooks/pre-commit", "echo ours >> .git/ran\nexit 0");
    project.uphold("init --git-hook").expect(0);
    project.write("app/run.py", BAD);
    project.git("add -A");
    assert!(project.try_git("commit -m bad").expect(1).stderr.contains("no-eval"));
    project.write("app/run.py", GOOD);
    commit(&project).expect(0);
    assert_eq!(project.read(".git/ran"), "ours\n");
}

#[test]
fn the_git_hook_goes_where_git_looks_for_it() {
    let project = Project::guarded();
    project.git("config core.hooksPath tools/hooks");
    project.uphold("-C app init --git-hook").expect(0);
    assert!(project.read("tools/hooks/pre-commit").contains("\nuphold check --staged"));
    project.write("app/run.py", BAD);
    commit(&project).expect(1);

    project.git("config core.hooksPath .husky/_");
    project.write(".husky/_/h", "");
    project.write(".husky/pre-commit", "npm test\n");
    project.uphold("init --git-hook").expect(0);
    assert!(project.read(".husky/pre-commit").ends_with("uphold check --staged || exit $?\nnpm test\n"));

    project.git("config --unset core.hooksPath");
    project.git("worktree add -q ../linked");
    project.uphold("-C ../linked init --git-hook").expect(0);
    assert!(project.path(".git/hooks/pre-commit").exists());
    Project::plain().uphold("init --git-hook").expect_error(&["--git-hook", "git init"]);
}

#[test]
fn the_workflows_command_approves_a_pull_request_by_its_digest() {
    let upstream = Project::guarded();
    let project = upstream.cloned("-q");
    project.uphold("init --github").expect(0);
    let workflow = project.read(".github/workflows/uphold.yml");
    let script = workflow.lines().last().unwrap().trim().strip_prefix("run: ").unwrap().replacen("uphold", UPHOLD, 1);
    let job = |digest: &str| {
        Run::of(project.command("sh").args(["-c", &script]).env("GITHUB_BASE_REF", "main").env("DIGEST", digest))
    };
    project.write("rules.contract", "");
    project.commit();
    let output = job("").expect(1).stdout;
    let digest = output.split("--approve=").nth(1).unwrap().split('`').next().unwrap();
    job(digest).expect(0);
    let mut queued = project.command("sh");
    queued.args(["-c", &script]).env("QUEUE_BASE", project.git("rev-parse HEAD~").trim());
    Run::of(&mut queued).expect(1);
    Run::of(queued.env("DIGEST", digest)).expect(0);
    project.write("rules.contract", "settings {\n  ignore \"app\"\n}\n");
    project.commit();
    job(digest).expect(1);
}
