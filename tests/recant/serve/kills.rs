//! SIGKILL under load. `RECANT_KILLS` sets how many.

use std::time::Duration;
use std::{env, thread};

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::service::{Client, Service, groups};
use crate::command::Folder;

const PRODUCERS: [&str; 3] = ["p", "q", "r"];
const ROWS: u64 = 50;

fn rows(producer: &str, sequence: u64) -> String {
    format!("k,v\n{}", format!("{producer},{sequence}\n").repeat(ROWS as usize))
}

/// The line for a producer whose adds up to `last` are each applied once.
fn line(producer: &str, last: u64) -> String {
    format!("{producer},{},{},{last}", ROWS * last, ROWS * last * (last + 1) / 2)
}

/// Sends the add whose answer was lost, and more until the service is gone. Returns the last that was answered.
fn produce(client: &Client, producer: &str, mut answered: u64) -> u64 {
    while client.add_as((producer, answered + 1), "j", &rows(producer, answered + 1)).is_ok() {
        answered += 1;
    }
    answered
}

#[test]
fn no_answered_add_is_lost_and_no_retried_one_is_doubled() {
    let kills = env::var("RECANT_KILLS").map_or(25, |kills| kills.parse().unwrap());
    let (folder, mut random, mut answered) = (Folder::new(), Xoshiro256PlusPlus::seed_from_u64(3), [0; 3]);
    let (mut done, mut unanswered) = (0, 0);
    // Some kill must fall between a save and its answer, or no retry has been put to the test.
    while done < kills || unanswered == 0 {
        let service = Service::start(&folder.path(""), "--backlog 0");
        service.client.create("j", groups("count,sum:v,exact-distinct:v")).unwrap();
        let found = service.client.get("j");
        for (producer, last) in PRODUCERS.into_iter().zip(answered) {
            let found = found.iter().find(|line| line.starts_with(producer)).cloned().unwrap_or(line(producer, 0));
            assert!([last, last + 1].map(|last| line(producer, last)).contains(&found), "{found} after {last}");
            unanswered += usize::from(found != line(producer, last));
        }
        answered = thread::scope(|scope| {
            let producers = [0, 1, 2].map(|index| {
                let client = service.another_client();
                scope.spawn(move || produce(&client, PRODUCERS[index], answered[index]))
            });
            thread::sleep(Duration::from_micros(random.random_range(0..120_000)));
            drop(service);
            producers.map(|producer| producer.join().unwrap())
        });
        done += 1;
        assert!(done < kills + 500, "no kill fell between a save and its answer");
    }
    println!("{done} kills, {} adds, {unanswered} found saved but unanswered", answered.iter().sum::<u64>());

    let Service { client, .. } = &Service::start(&folder.path(""), "");
    for (producer, last) in PRODUCERS.into_iter().zip(answered) {
        client.add_as((producer, last + 1), "j", &rows(producer, last + 1)).unwrap();
    }
    assert_eq!(client.get("j"), [0, 1, 2].map(|index| line(PRODUCERS[index], answered[index] + 1)));
}
