//! Processes that are given the same files divide them, and give the bytes of one.

use rand::RngExt;

use super::run;
use crate::command::Folder;
use crate::state::random;

/// Six files of several blocks each, in which ids recur and some rows are late.
fn orders() -> Folder {
    let (folder, mut random) = (Folder::new().with("shops.csv", "shop,town\ns1,Oslo\ns2,Oslo\ns3,Bergen\n"), random(7));
    std::fs::create_dir(folder.path("orders")).unwrap();
    (0..6).fold(folder, |folder, file| {
        let mut row = |at: i32| {
            let [id, shop, lag, total] = [900, 5, 400, 1000].map(|end| random.random_range(0..end));
            format!("{id},s{shop},{},{total},{:90}\n", file * 1500 + at - lag, "x")
        };
        folder.with(
            &format!("orders/{file}.csv"),
            String::from("id,shop,t,total,remark\n") + &String::from_iter((0..1500).map(&mut row)),
        )
    })
}

fn rows_read(stats: &str) -> u64 {
    let line = stats.lines().find(|line| line.contains("rows")).unwrap();
    line.split_whitespace().find_map(|word| word.replace(',', "").parse().ok()).unwrap()
}

#[test]
fn each_takes_a_part_of_the_rows_and_together_they_give_what_one_does() {
    let query = "CREATE TABLE o WITH (path = 'orders', upsert = 'id'); \
                 SELECT town, count(*), sum(total) FROM o JOIN 'shops.csv' USING (shop) GROUP BY town";
    let folder = orders().with("job.sql", query);
    for job in [
        "group orders --key shop --agg count,sum:total,median:total",
        "group orders/0.csv --key shop --agg count,sum:total",
        "group orders/[0-4].csv --upsert id --key shop --agg count,sum:total",
        "group orders --upsert id --key shop --agg sum:total --batch 1100 --emit changes",
        "window orders --time t --size 500 --lateness 50 --batch 200 --agg count,sum:total --emit closed",
        "compare orders --value total --key shop --trend",
        "join orders shops.csv --on shop",
        "sql -f job.sql",
    ] {
        let job = format!("{job} -w 1 --stats");
        let (one, runs) = (folder.run(&job, ""), run(&folder, &[&*job; 3]));
        assert_eq!(runs[0].rows(), one.rows(), "{job}");
        let read = Vec::from_iter(runs.iter().map(|run| rows_read(&run.stderr)));
        assert!(read.iter().sum::<u64>() == rows_read(&one.stderr) && !read.contains(&0), "{job}: {read:?}");
    }
}

#[test]
fn a_shared_folder_of_upserts_goes_on_from_the_states_with_other_workers() {
    let (folder, job) = (orders(), "group orders --upsert id --key shop --agg count,sum:total");
    for (day, workers) in [(6, 1), (7, 3), (8, 2)] {
        let several = format!("{job} --state state-# -w {workers}");
        assert_eq!(run(&folder, &[&*several; 2])[0].rows(), folder.run(job, "").rows());
        let rows = String::from_iter((0..600).map(|id| format!("{id},s{day},0,{id},\n")));
        std::fs::write(folder.path(&format!("orders/{day}.csv")), format!("id,shop,t,total,remark\n{rows}")).unwrap();
    }
}

#[test]
fn a_column_need_only_be_in_the_files_of_some_process() {
    let folder = Folder::new().with("a.csv", "v\n1000\n").with("b.csv", "w,v\n2,\n");
    assert_eq!(run(&folder, &["group ?.csv --agg sum:v,sum:w"; 2])[0].rows(), ["1000,2"]);
    run(&folder, &["group ?.csv --agg sum:x"; 2]).iter().for_each(|run| run.fails(1, &["no row has the column \"x\""]));
}

#[test]
fn a_file_that_only_some_share_is_refused_unless_it_has_no_rows() {
    let folder = orders().with("none.csv", "id\n");
    let runs = run(&folder, &["group orders --agg count", "group orders/3.csv --agg count"]);
    runs.iter().for_each(|run| run.fails(1, &["3.csv", "has this file too"]));
    let lines = ["group orders --agg count", "group none.csv --agg count", "group none.csv --agg count"];
    assert_eq!(run(&folder, &lines)[0].rows(), ["9000"]);
}

#[test]
fn states_that_have_read_other_parts_of_a_shared_folder_are_refused() {
    let folder = orders();
    run(&folder, &["group orders/#.csv --agg count --state state-#"; 2])[0].rows();
    let runs = run(&folder, &["group orders --agg count --state state-#"; 2]);
    runs.iter().for_each(|run| run.fails(1, &["find other rows in the files that they share"]));
}

#[test]
fn files_of_their_own_are_upserted_only_by_version() {
    let folder = Folder::new().with("0.csv", "id,at,v\n1,2,20\n2,1,5\n").with("1.csv", "id,at,v\n1,1,10\n2,3,7\n");
    let job = "group #.csv --upsert id --agg sum:v";
    run(&folder, &[job; 2]).iter().for_each(|run| run.fails(2, &["no order", "--version"]));
    assert_eq!(run(&folder, &[&*format!("{job} --version at"); 2])[0].rows(), ["27"]);
}
