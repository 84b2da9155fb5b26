//! The library's `Cluster`, with a thread standing in for each process.

use std::collections::BTreeMap;
use std::io::Write;
use std::net::TcpStream;
use std::sync::{Barrier, Mutex, mpsc};
use std::thread;
use std::time::Duration;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use recant::prelude::*;
use recant::{Input, Output, RunError};

use super::free_addresses;

fn on_each<R: Send>(processes: usize, work: impl Fn(usize, Cluster) -> R + Sync) -> Vec<R> {
    let (addresses, work) = (&free_addresses(processes), &work);
    thread::scope(|scope| {
        let start = |process| scope.spawn(move || work(process, Cluster::new(addresses, process)));
        (0..processes).map(start).collect::<Vec<_>>().into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

/// A dataflow that passes numbers on, other than 13.
fn echo(cluster: Cluster) -> (Runner, (Input<u32>, Output<u32>)) {
    let built = Runner::with_workers(2).cluster(cluster).build(|flow| {
        let (input, rows) = flow.input::<u32>();
        (input, flow.output(rows.map(|n| if n == 13 { panic!("unlucky") } else { n })))
    });
    built.unwrap()
}

#[track_caller]
fn assert_says<T>(outcome: Result<T, RunError>, parts: &[&str]) {
    let Err(RunError::Cluster(message)) = outcome else { panic!("the cluster did not fail") };
    parts.iter().for_each(|part| assert!(message.contains(part), "no {part:?} in {message:?}"));
}

#[test]
fn an_address_beyond_loopback_is_refused_without_a_secret() {
    let cluster = Cluster::new(["127.0.0.1:1", "0.0.0.0:2"], 0);
    let refusal = Runner::with_workers(1).cluster(cluster).connect().unwrap_err().to_string();
    assert!(refusal.contains("0.0.0.0:2 is not a loopback address"), "{refusal}");
}

#[test]
fn process_0_has_the_sums_of_everybody_s_changes_after_each_commit() {
    for (processes, workers) in [(1, 2), (2, 1), (3, 2)] {
        on_each(processes, |process, cluster| {
            let built = Runner::with_workers(workers).cluster(cluster).build(|flow| {
                let (input, rows) = flow.input::<(u8, i64)>();
                (input, flow.snapshot(rows.group(Sum).results))
            });
            let (mut run, (input, sums)) = built.unwrap();
            let (mut random, mut live) = (Xoshiro256PlusPlus::seed_from_u64(7), Vec::new());
            for time in 0..20 {
                for _ in 0..random.random_range(0..400) {
                    let (row, diff) = if random.random_bool(0.3) && !live.is_empty() {
                        (live.swap_remove(random.random_range(0..live.len())), -1)
                    } else {
                        (*live.push_mut((random.random_range(0..40), random.random_range(-99..99))), 1)
                    };
                    input.update_all((random.random_range(0..processes) == process).then_some((row, diff)));
                }
                assert_eq!(run.commit(), Ok(time));
                let mut model = BTreeMap::<u8, i64>::new();
                live.iter().filter(|_| process == 0).for_each(|&(key, value)| *model.entry(key).or_default() += value);
                let model: Vec<_> = model.into_iter().map(|(key, sum)| ((key, Some(sum.into())), 1)).collect();
                assert_eq!(sums.rows(), model);
            }
        });
    }
}

#[test]
fn rows_arrive_where_they_are_sent_however_large() {
    on_each(3, |process, cluster| {
        let built = Runner::with_workers(2).cluster(cluster).build(|flow| {
            let (input, rows) = flow.input::<(usize, String)>();
            (input, flow.output_on(rows, |row| row.0))
        });
        let (mut run, (input, output)) = built.unwrap();
        let text = "x".repeat(3 << 20);
        input.insert(((process + 1) % 3, text.clone()));
        run.commit().unwrap();
        assert!(output.changes() == [((process, text), 0, 1).into()]);
    });
}

#[test]
fn an_output_shows_nothing_of_a_time_that_another_process_has_begun() {
    let turn = Barrier::new(2);
    on_each(2, |process, cluster| {
        let (mut run, (input, output)) = echo(cluster);
        if process == 1 {
            input.insert(5);
            run.feed().unwrap();
            thread::sleep(Duration::from_millis(100));
        }
        turn.wait();
        assert_eq!(output.changes(), []);
        // Only one process has changes, and both commit them before they finish.
        assert_eq!(run.finish(), Ok(1));
        assert_eq!(output.changes().len(), 1 - process);
    });
}

#[test]
fn values_are_gathered_in_order_before_and_after_the_build() {
    on_each(3, |process, cluster| {
        let connected = Runner::with_workers(1).cluster(cluster).connect().unwrap();
        assert_eq!(connected.peers().all_gather(&"ab".repeat(process)).unwrap(), ["", "ab", "abab"]);
        let (run, ()) = connected.build(|_| ()).unwrap();
        assert_eq!((run.peers().process(), run.peers().processes()), (process, 3));
        assert_eq!(run.peers().all_gather(&(10 * process)), Ok(vec![0, 10, 20]));
    });
}

#[test]
fn a_missing_process_is_named_at_the_deadline() {
    let addresses = free_addresses(2);
    let start = |process| {
        let cluster = Cluster::new(&addresses, process).deadline(Duration::from_secs(1));
        Runner::with_workers(1).cluster(cluster).connect()
    };
    assert_says(start(0), &["process 1", &addresses[1], "could not be reached within 1s"]);
    assert_says(start(2), &["process 2 has no address"]);
}

#[test]
fn every_process_sees_a_mismatch() {
    on_each(3, |process, cluster| {
        let cluster = cluster.job(if process == 2 { "sum" } else { "count" });
        assert_says(Runner::with_workers(1).cluster(cluster).connect(), &["the job `sum`", "the job `count`"]);
    });
    on_each(2, |process, cluster| {
        assert_says(Runner::with_workers(1 + process).cluster(cluster).connect(), &["count of 1", "count of 2"]);
    });
}

#[test]
fn a_caller_that_is_no_peer_is_ignored() {
    let addresses = free_addresses(2);
    let start = |process| Runner::with_workers(1).cluster(Cluster::new(&addresses, process)).connect().map(drop);
    thread::scope(|scope| {
        let first = scope.spawn(|| start(0));
        let mut stranger = std::iter::repeat_with(|| TcpStream::connect(&addresses[0])).find_map(Result::ok).unwrap();
        stranger.write_all(b"GET /health HTTP/1.0\r\n\r\n").unwrap();
        assert_eq!((start(1), first.join().unwrap()), (Ok(()), Ok(())));
    });
}

#[test]
fn a_panic_in_one_process_stops_the_others() {
    on_each(3, |process, cluster| {
        let (mut run, (input, _)) = echo(cluster);
        run.peers().all_gather(&()).ok();
        input.insert(12 + process as u32);
        match process {
            1 => assert_eq!(run.commit(), Err(RunError::Panic("unlucky".into()))),
            _ => assert_says(run.commit(), &["process 1", "a worker panicked: unlucky"]),
        }
    });
}

#[test]
fn a_process_that_leaves_or_aborts_or_falls_out_of_step_stops_the_others() {
    let after_one_commit = |stop: fn(&Runner), expected| {
        on_each(2, |process, cluster| {
            let (mut run, _) = echo(cluster);
            run.commit().unwrap();
            run.peers().all_gather(&()).unwrap();
            if process == 1 { stop(&run) } else { assert_says(run.commit(), &[expected]) }
        })
    };
    after_one_commit(|_| (), "has left the run");
    after_one_commit(|run| run.peers().abort("no more disk"), "failed: no more disk");
    after_one_commit(|run| assert_says(run.peers().all_gather(&1), &["out of step"]), "out of step");
}

#[test]
fn a_slow_process_is_waited_for_past_the_deadline_and_named() {
    let (tell, told) = mpsc::channel();
    let told = Mutex::new(told);
    on_each(2, |process, cluster| {
        let tell = tell.clone();
        let cluster = cluster.deadline(Duration::from_millis(1900)).on_wait(move |slow| tell.send(slow).unwrap());
        let (mut run, _) = echo(cluster);
        if process == 1 {
            assert_eq!(told.lock().unwrap().recv(), Ok(1));
        }
        assert_eq!(run.commit(), Ok(0));
    });
}

#[test]
fn processes_that_build_different_windows_refuse_to_run() {
    on_each(2, |process, cluster| {
        let built = Runner::with_workers(2).cluster(cluster).build(move |flow| {
            let rows = flow.input::<(u8, (i64, ()))>().1;
            flow.output(rows.window(Tumbling::new([60, 300][process]).unwrap(), Count).results)
        });
        assert_says(built, &["different dataflows", "size: 60", "size: 300"]);
    });
}

#[test]
fn a_rejection_that_nothing_reads_stops_every_process() {
    on_each(2, |process, cluster| {
        let built = Runner::with_workers(1).cluster(cluster).build(|flow| {
            let (input, rows) = flow.input::<u8>();
            (input, flow.output(rows.checked().rows))
        });
        let (mut run, (input, _)) = built.unwrap();
        input.update(7, -(process as isize));
        let error = run.commit().unwrap_err().to_string();
        assert!(error.contains("Checked rejected a change"), "{error}");
    });
}
