//! dbsp's own operators, in the fastest forms found. They are those of stock differential, but where dbsp has one
//! for the job: `lag` and `topk_asc`.

use dbsp::DBData;
use dbsp::ZWeight;
use dbsp::algebra::UnimplementedSemigroup;
use dbsp::operator::Fold;
use dbsp::utils::{Tup2, Tup4};

use crate::Result;
use crate::buckets::bucket;
use crate::circuit::{Indexed, drive, drive_inputs, sink};
use crate::histogram::Histogram;
use crate::lap::{Answer, Lap};
use crate::load::{FRAME, INTERVAL, Load, Row, SIZE, SLIDE, is_answer, is_dimension};

const PANES: u32 = (SIZE / SLIDE) as u32;

pub fn sum(load: &Load, workers: usize) -> Result<Lap> {
    let project = |(key, (time, value)): Row| (pair(pane(time), key), value);
    drive(load, workers, project, |rows| {
        let panes = rows.stream_aggregate_linear(|&value| Tup2(1_i64, value));
        let sums = into_windows(&panes).aggregate_linear_postprocess(|&part| part, |sum| sum);
        sink(&sums, |&window, &Tup2(count, sum)| Some(answer(window, count, sum)));
    })
}

pub fn p99(load: &Load, workers: usize) -> Result<Lap> {
    let project = |(key, (time, value)): Row| (pair(pane(time), key), bucket(value as f64));
    drive(load, workers, project, |rows| {
        let panes = rows.stream_aggregate_linear(|&bucket| Histogram::of(bucket));
        let p99 = into_windows(&panes).aggregate_linear_postprocess(Histogram::clone, |histogram| histogram.p99());
        sink(&p99, |&window, bucket| bucket.map(|bucket| answer(window, bucket.into(), 0)));
    })
}

/// Keeps each (key, user) once with its panes, and not once for each window.
pub fn distinct(load: &Load, workers: usize) -> Result<Lap> {
    let project = |(key, (time, user)): Row| (pair(key, user as u32), pane(time));
    drive(load, workers, project, |rows| {
        let gather = |panes: &mut Vec<u32>, &pane: &u32, _: ZWeight| panes.push(pane);
        let users = rows.aggregate(Fold::<_, _, UnimplementedSemigroup<_>, _, _>::new(Vec::new(), gather));
        // Each pane adds the windows that hold it and no earlier pane of this user.
        let firsts = users.flat_map_index(|(&key_and_user, panes)| {
            let mut next_window = 0;
            panes.clone().into_iter().map(move |pane| {
                let first = (pane + 1 - PANES).max(next_window);
                next_window = pane + 1;
                (pair(pane, split(key_and_user).0), first)
            })
        });
        let windows = firsts.flat_map_index(|(&pane_and_key, &first)| {
            let (last, key) = split(pane_and_key);
            (first..=last).map(move |window| (pair(window, key), 0_u32))
        });
        let counts = windows.aggregate_linear_postprocess(|_| 1_i64, |count| count);
        sink(&counts, |&window, &count| Some(answer(window, count, 0)));
    })
}

pub fn lag(load: &Load, workers: usize) -> Result<Lap> {
    let project = |(key, (time, value)): Row| (key.into(), Tup2(time, value));
    drive(load, workers, project, |rows| {
        sink(&rows.lag(1, |earlier| earlier.copied()), |&key, Tup2(row, earlier)| {
            earlier.map(|earlier| [key as i64, earlier.0, row.0, row.1.cmp(&earlier.1) as i64])
        });
    })
}

pub fn join(load: &Load, workers: usize) -> Result<Lap> {
    let project =
        |row @ (user, (time, value)): Row| Some((is_dimension(&row).into(), (user.into(), Tup2(time, value))));
    drive_inputs(load, workers, project, |[left, right]| {
        let pairs = left.join(right, |&user, left, right| Tup4(user as i64, left.0, right.0, left.1 - right.1));
        sink(&pairs, |&Tup4(a, b, c, d), ()| Some([a, b, c, d]));
    })
}

pub fn top_ten(load: &Load, workers: usize) -> Result<Lap> {
    let project = |(key, (time, value)): Row| (key.into(), Tup2(-value, -time));
    drive(load, workers, project, |rows| sink(&rows.topk_asc(10), |&key, row| Some([key as i64, -row.1, -row.0, 0])))
}

/// As for stock differential. dbsp's own rolling aggregate is over ten times slower on these corrections.
pub fn rolling_sum(load: &Load, workers: usize) -> Result<Lap> {
    let project = |(key, (time, value)): Row| (pair((time / FRAME) as u32, key), Tup2(time, value));
    drive(load, workers, project, |rows| {
        let buckets = rows.flat_map_index(|(&bucket, &row)| [(bucket, row), (bucket + pair(1, 0), row)]);
        let gather = |rows: &mut Vec<Tup2<i64, i64>>, &row: &Tup2<i64, i64>, _: ZWeight| rows.push(row);
        let buckets = buckets.aggregate(Fold::<_, _, UnimplementedSemigroup<_>, _, _>::new(Vec::new(), gather));
        let sums = buckets.flat_map_index(|(&bucket, rows)| {
            let ((bucket, key), mut sum, mut behind, mut sums) = (split(bucket), 0, rows.iter().peekable(), Vec::new());
            for &Tup2(time, value) in rows {
                sum += value;
                while let Some(Tup2(_, value)) = behind.next_if(|row| row.0 < time - FRAME) {
                    sum -= value;
                }
                sums.extend((time >= i64::from(bucket) * FRAME).then_some((key, Tup2(time, sum))));
            }
            sums
        });
        sink(&sums, |&key, &Tup2(time, sum)| Some([key.into(), time, sum, 0]));
    })
}

pub fn interval_join(load: &Load, workers: usize) -> Result<Lap> {
    let project = |(key, (time, value)): Row| {
        Some((is_answer(value).into(), (pair((time / INTERVAL) as u32, key), Tup2(time, value))))
    };
    drive_inputs(load, workers, project, |[left, right]| {
        let left = left.flat_map_index(|(&bucket, &row)| [(bucket, row), (bucket + pair(1, 0), row)]);
        let pairs = left.join_flatmap(right, |&bucket, left, right| {
            (0..=INTERVAL).contains(&(right.0 - left.0)).then_some(Tup4(
                split(bucket).1.into(),
                left.0,
                right.0,
                left.1 - right.1,
            ))
        });
        sink(&pairs, |&Tup4(a, b, c, d), ()| Some([a, b, c, d]));
    })
}

/// One word sorts faster than a tuple.
pub fn pair(high: u32, low: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

pub fn split(pair: u64) -> (u32, u32) {
    ((pair >> 32) as u32, pair as u32)
}

fn pane(time: i64) -> u32 {
    (time / SLIDE) as u32
}

/// A window has the number of its first pane.
fn into_windows<V: DBData>(panes: &Indexed<V>) -> Indexed<V> {
    panes.flat_map_index(|(&pane_and_key, part)| {
        let part = part.clone();
        (0..PANES).map(move |back| (pane_and_key - pair(back, 0), part.clone()))
    })
}

fn answer(window_and_key: u64, first: i64, second: i64) -> Answer {
    let (window, key) = split(window_and_key);
    [key.into(), i64::from(window) * SLIDE, first, second]
}
