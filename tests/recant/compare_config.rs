//! `recant compare --config`, with each file in examples/config.

use std::fs;

use crate::command::{Folder, Run};
use crate::compare::{columns, documents};

const JOB: &str = "compare --value v --input jsonl --output jsonl --config c.toml";

fn example(name: &str) -> Folder {
    Folder::new().with("c.toml", fs::read(format!("examples/config/{name}.toml")).unwrap())
}

fn run(name: &str, flags: &str, values: &str) -> Run {
    example(name).run(&format!("{JOB} {flags}"), &documents(values))
}

#[test]
fn an_overflow_can_become_a_float() {
    let run = run("overflow", "", "1 [4294967296,4294967296,4]");
    assert_eq!(columns(&run, "relation evaluated"), ["increasing 7.378697629483821e+19"]);
}

#[test]
fn a_shorter_list_can_be_padded() {
    assert_eq!(columns(&run("elementwise", "", "[1] [1,2] [2]"), "relation"), ["increasing", "mixed"]);
}

#[test]
fn a_threshold_turns_a_distance_into_a_relation() {
    assert_eq!(columns(&run("threshold", "", "[0,0] [3,4] [3,10]"), "relation measure"), ["stable 5.0", "mixed 6.0"]);
}

#[test]
fn flags_override_the_file() {
    assert_eq!(columns(&run("threshold", "--threshold 1", "[0,0] [3,4]"), "relation"), ["mixed"]);
    assert_eq!(columns(&run("threshold", "--mode aggregate", "[0,0] [3,4]"), "relation"), ["increasing"]);
    assert_eq!(columns(&run("overflow", "--op min", "1 [3,4]"), "evaluated"), ["3"]);
    assert_eq!(columns(&run("estimate", "--max-depth 2", "1 [[3,4]]"), "evaluated status"), ["7 observed"]);
}

#[test]
fn generation_shows_its_rule_and_a_seed_that_replays_it() {
    let rows = columns(&run("generate", "", "0 [1,2,9] [9,2] []"), "evaluated trace");
    assert!(rows[0].starts_with("9 rule rising generated 9, seed ") && rows[1] == "11 null", "{rows:?}");
    let seed: u128 = rows[2].rsplit(' ').next().unwrap().parse().unwrap();
    let roll = 1 + ((seed * 6) >> 64);
    assert_eq!(rows[2], format!("{roll} rule empty generated {roll}, seed {seed}"));

    let with = |flags| columns(&run("generate", flags, "0 [1,2,9] [9,2] []"), "evaluated trace");
    assert!(with("--seed 7 -w 3") == rows && with("--seed 8") != rows);
}

#[test]
fn pruning_replaces_a_part() {
    let rows = columns(&run("prune", "", "0 [[5,2],[9,1,3],1]"), "evaluated trace");
    assert!(rows[0].starts_with("17 rule long pruned $[1] to 9, seed "), "{rows:?}");
}

#[test]
fn a_vector_can_count_as_its_norm() {
    assert_eq!(columns(&run("vectors", "", r#"7 [1,{"$vector":[3,4]}]"#), "relation evaluated"), ["decreasing 6"]);
}

#[test]
fn symbolic_references_need_no_referents() {
    let run = run("references", "", r#"[{"$ref":"a"}] [{"$ref":"b"},{"$ref":"a"}]"#);
    assert_eq!(columns(&run, "relation measure"), ["increasing 1.0"]);
}

#[test]
fn a_cycle_is_cut_and_a_long_walk_is_unknown() {
    let referent = |id, own, next| format!("{{\"id\":{id},\"value\":[{own},{{\"$ref\":{next}}}]}}\n");
    let long_ring: String = (10..30).map(|id| referent(id, 1, 10 + (id + 1) % 20)).collect();
    let folder = example("cycles").with("r.jsonl", referent(1, 5, 2) + &referent(2, 6, 1) + &long_ring);
    let run = folder.run(&format!("{JOB} --referents r.jsonl"), &documents(r#"0 {"$ref":1} {"$ref":3} {"$ref":10}"#));
    let expected = ["increasing 11 cycle at 1", "incomparable null no referent 3", "unknown null out of steps"];
    assert_eq!(columns(&run, "relation evaluated trace"), expected);
}

#[test]
fn an_estimate_stands_in_below_the_depth_limit() {
    let run = run("estimate", "", "25 [1,[[7,7]]]");
    let expected = ["decreasing estimated 0.5 21 $[1][0] estimated as 20"];
    assert_eq!(columns(&run, "relation status confidence evaluated trace"), expected);
}

#[test]
fn confidence_follows_completeness_and_depth() {
    assert_eq!(columns(&run("confidence", "", "1 [2] [[3,null]]"), "confidence"), ["0.5", "0.125"]);
}

#[test]
fn a_model_is_chosen_by_budget_and_confidence() {
    let run = run("models", "", "0 [1,2] [1,2,3,4,5,6] [1,null,null,null]");
    let expected = [
        "observed 1.0 3 model exact at confidence 1, cost 3",
        "estimated 0.8 15 model sampled at confidence 1, cost 3",
        "unknown 0.0 null no model at confidence 0.25",
    ];
    assert_eq!(columns(&run, "status confidence evaluated trace"), expected);
}

#[test]
fn a_search_passes_over_misses_and_records_unknowns() {
    let values = r#"[100,300] [1,2] [1,2,3,4,5,900] {"a":400,"debug":[999]}"#;
    let expected =
        ["null 2 unknown null incomplete search: 0 of 6 matched", "0 3 increasing 400 complete search: 1 of 2 matched"];
    assert_eq!(columns(&run("search", "", values), "previous_position position relation evaluated trace"), expected);
    assert_eq!(columns(&run("search", "--trend", values), "trend increasing unknown"), ["mixed 1 1"]);
}

#[test]
fn a_mistake_is_blamed_on_its_line() {
    let rule = "[[prune]]\nid = 'a'\nwhen = 'always'\nreplace = 'first'\n";
    for (text, line, why) in [
        ("seed = 1\nmax_depth = 2", 2, "unknown field `max_depth`"),
        ("\nmode = 'fast'", 2, "`aggregate`"),
        ("\n\nseed = ", 3, ""),
        ("mode = 'cosine'\nthreshold = 2", 2, "from -1 to 1"),
        ("\nunequal = 'truncate'", 2, "elementwise"),
        ("\ncycles = { constant = 'x' }", 2, "not a number"),
        ("[confidence]\ndecay = 1.5", 2, "from 0 to 1"),
        ("[search]\ntarget = { length = { least = 1 } }", 2, "`min`"),
        ("[search]\ntarget = { between = { min = 2, max = 1 } }", 2, "min is above max"),
        ("[[prune]]\nid = 'a'\nwhen = 'always'\nreplace = { random-integer = [1, 2, 3] }", 4, "2"),
        (&rule.repeat(2), 6, "unique"),
    ] {
        Folder::new().with("c.toml", text).run(JOB, "").fails(2, &[&format!("c.toml:{line}: "), why]);
    }
}
