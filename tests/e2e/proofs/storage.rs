//! Notes and signatures, as git and ssh-keygen see them.

use super::{PROOF, assert_verifies, changed, differences, prove};
use crate::support::{BAD, Project, Run};

/// Makes a key for each name, and allows the first.
fn make_keys(project: &Project, names: [&str; 2]) {
    for name in names {
        Run::of(project.command("ssh-keygen").args(["-q", "-t", "ed25519", "-N", "", "-f", &format!("../{name}")]))
            .expect(0);
    }
    project.write("../allowed", format!("{}@example.com {}", names[0], project.read(&format!("../{}.pub", names[0]))));
}

#[test]
fn a_note_is_the_proof_and_is_about_its_commit() {
    let project = changed();
    let first = project.commit();
    prove(&project, "--head HEAD --note", 0);
    assert_eq!(project.git("notes --ref uphold show"), project.read(PROOF));
    project.uphold("prove --head HEAD --note").expect(0);
    assert_eq!(project.git("rev-list --count refs/notes/uphold"), "1\n");

    project.write("app/run.py", BAD);
    project.uphold("prove --note").expect_error(&["would replace it"]);
    project.commit();
    project.uphold("verify --note").expect_error(&["has no proof", "git fetch"]);
    assert_verifies(&project, &format!("--note {first}"));
    project.git(&format!("notes --ref uphold copy {first} HEAD"));
    assert_eq!(differences(&project, "--note")[0], "code: app/run.py is not as it was proved");
    project.git("fsck --strict");
}

#[test]
fn notes_that_are_written_at_once_are_all_kept() {
    let project = changed();
    let commit = |number| {
        project.write("number.txt", format!("{number}"));
        project.commit()
    };
    let commits: Vec<String> = (0..6).map(commit).collect();
    std::thread::scope(|scope| {
        for commit in &commits {
            scope.spawn(|| project.uphold(&format!("prove --note --head {}", *commit)).expect(0));
        }
    });
    assert_eq!(project.git("notes --ref uphold list").lines().count(), commits.len());
}

#[test]
fn a_note_needs_a_commit() {
    Project::unborn().uphold("prove --note").expect_error(&["has a commit"]);
}

#[test]
fn a_note_about_uncommitted_work_goes_on_head() {
    let project = changed();
    project.uphold("prove --note").expect(0);
    assert_verifies(&project, "--note");
    project.git("checkout .");
    assert_eq!(differences(&project, "--note"), ["code: app/run.py lacks the change that was proved"]);
}

#[test]
fn notes_that_git_has_spread_over_folders_are_found_and_replaced() {
    let project = Project::guarded();
    let head = project.git("rev-parse HEAD");
    let (folder, name) = head.trim().split_at(2);
    let notes = format!(
        "commit refs/notes/uphold\ncommitter a <a@example.com> 0 +0000\ndata 0\nM 644 inline {folder}/{name}\ndata 4\nold\n"
    );
    Run::with_input(project.command("git").arg("fast-import"), notes.as_bytes()).expect(0);
    prove(&project, "--note", 0);
    assert_eq!(project.git("notes --ref uphold show"), project.read(PROOF));
    assert_verifies(&project, "--note");
}

#[test]
fn a_signature_says_who_signed_and_a_signer_can_be_demanded() {
    let project = changed();
    make_keys(&project, ["release", "other"]);
    let allowed = format!("{PROOF} --allowed-signers ../allowed");
    prove(&project, "", 0);
    assert_eq!(differences(&project, &allowed), ["signature: the proof is not signed"]);

    prove(&project, "--sign ../other", 0);
    assert!(project.uphold(&format!("verify {PROOF}")).expect(0).stdout.contains("signed: with ED25519 SHA256:"));
    assert!(differences(&project, &allowed)[0].contains("does not allow"));

    prove(&project, "--sign ../release --note", 0);
    for arguments in [&allowed, "--note --allowed-signers ../allowed --signer release@example.com"] {
        assert!(project.uphold(&format!("verify {arguments}")).expect(0).stdout.contains("by release@example.com"));
    }
    assert!(differences(&project, &format!("{allowed} --signer other@example.com"))[0].contains("does not allow"));
    let mut keygen = project.command("ssh-keygen");
    keygen.args("-Y verify -n uphold -f ../allowed -I release@example.com -s ../proof.json.sig".split(' '));
    Run::with_input(&mut keygen, project.read(PROOF).as_bytes()).expect(0);

    project.write(PROOF, project.read(PROOF) + " ");
    assert!(differences(&project, PROOF)[0].contains("the signature is not of this proof"));
    prove(&project, "--all", 0);
    assert_verifies(&project, PROOF);
}

#[test]
fn a_signed_proof_may_lie_in_the_work_tree_and_a_bad_key_loses_nothing() {
    let project = changed();
    make_keys(&project, ["release", "other"]);
    project.uphold("prove --output proof.json --sign ../release").expect(0);
    project.uphold("prove --all --output proof.json --sign ../allowed").expect_error(&["cannot sign with ../allowed"]);
    project.commit();
    assert_verifies(&project, "proof.json --allowed-signers ../allowed");
    project.uphold("prove --output proof.json").expect(0);
    assert_verifies(&project, "proof.json");
}

#[test]
fn a_proof_replaces_only_a_proof() {
    let project = changed();
    make_keys(&project, ["release", "other"]);
    let files = [("app/__init__.py", ""), ("../data.json", "{}"), ("notes.sig", "mine")];
    files.iter().for_each(|(path, content)| project.write(path, content));
    let source = project.read("app/run.py");
    #[cfg_attr(windows, expect(unused_mut))]
    let mut outputs = vec!["app/run.py", "rules.contract", ".git/HEAD", "app/__init__.py", "../data.json"];
    #[cfg(unix)]
    outputs.extend(std::os::unix::fs::symlink("app/run.py", project.path("link")).map(|()| "link"));
    for output in outputs {
        project.uphold(&format!("prove --output {output}")).expect_error(&[output, "is not a proof"]);
    }
    project.uphold("prove --output notes --sign ../release").expect_error(&["notes.sig", "is not a signature"]);
    assert!(files.iter().all(|(path, content)| project.read(path) == *content) && !project.path("notes").exists());
    assert_eq!(project.read("app/run.py"), source);

    project.write(PROOF, "");
    prove(&project, "", 0);
    project.write(PROOF, format!("\u{feff}{}", project.read(PROOF).replace('\n', "\r\n")));
    prove(&project, "--all", 0);
}
