//! The commands that run no job.

use crate::command::recant;

#[test]
fn completions_offer_the_commands_and_their_flags() {
    for shell in ["bash", "zsh", "fish"] {
        let script = recant(&format!("completions {shell}"), "").rows().join("\n");
        assert!(["window", "lateness", "recognize"].iter().all(|word| script.contains(word)), "{shell}");
    }
    recant("completions tcsh", "").fails(2, &["tcsh", "bash"]);
}

#[cfg(not(feature = "serve"))]
#[test]
fn a_build_without_the_service_says_how_to_get_it() {
    recant("serve --state jobs", "").fails(2, &["--features serve"]);
}
