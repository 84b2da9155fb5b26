use std::collections::BTreeMap;

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use recant_operators::Number;

use crate::{
    Array, Batch, BatchBuilder, Cell, Field, Key, Layout, Origin, Row, RowList, Rows, Schema, SortKey, Tuple, Type,
};

/// In the order in which they sort.
fn samples() -> Vec<Cell> {
    let before = ["-inf", "-1e300", "-1700000000000000001", "-10", "-9.5", "-9", "-0.000001", "0", "1e-320", "0.1"];
    let after = [
        "0.5",
        "1",
        "1.05",
        "9",
        "10",
        "255.5",
        "256",
        "9223372036854775807.5",
        "9223372036854775808",
        "1e37",
        "1.5e200",
        "inf",
        "NaN",
    ];
    let parsed = |texts: &[&str]| texts.iter().map(|text| text.parse().unwrap()).collect::<Vec<Number>>();
    let numbers = [parsed(&before), vec![0.1.into(), (1.0 / 3.0).into()], parsed(&after)].concat();
    let numerals = ["-100", "-09.5", "-9", "-0.5", "0", "00", "0.5", "1", "01", "1.10", "1.2", "09", "10", "011"];
    let texts = ["", "\0", "\0\0", "\0a", "-", "1.", "1e3", "a", "a\0", "a much longer text than fits", "ab", "é"];
    let texts = numerals.into_iter().chain(texts).map(Cell::from);
    let others = [Cell::Json("[1]".into()), Cell::Document(r#"{"a":[0,"\u0000"]}"#.parse().unwrap())];
    [Cell::Null].into_iter().chain(numbers.into_iter().map(Cell::Number)).chain(texts).chain(others).collect()
}

#[test]
fn rows_sort_by_their_columns_and_read_back() {
    let samples = samples();
    let pairs: Vec<_> = samples.iter().flat_map(|first| samples.iter().map(move |second| [first, second])).collect();
    let rows: Vec<_> = pairs.iter().map(|pair| Row::from_iter(*pair)).collect();
    for (pair, row) in pairs.iter().zip(&rows) {
        assert!(row.cells().eq(pair.map(Cell::clone)), "{pair:?} became {row:?}");
        assert_eq!(row.as_ref().split_at(1).1.to_row(), Row::from_iter([pair[1]]));
        assert_eq!(row.as_ref().has_null(), pair.contains(&&Cell::Null));
    }
    rows.windows(2).for_each(|rows| assert!(rows[0] < rows[1], "{rows:?}"));
}

#[test]
fn any_float_or_decimal_reads_back_and_keeps_its_order() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut numbers = Vec::new();
    for _ in 0..5000 {
        numbers.push(Number::from(f64::from_bits(random.random())));
        numbers
            .push(Number::decimal(random.random::<i128>() >> random.random_range(0..128), random.random_range(-45..9)));
    }
    numbers.sort();
    let rows: Vec<_> = numbers.iter().map(|&number| Row::from_iter([Cell::Number(number)])).collect();
    assert!(rows.iter().flat_map(|row: &Row| row.cells()).eq(numbers.into_iter().map(Cell::Number)));
    assert!(rows.is_sorted());
}

fn integers() -> Vec<i64> {
    let powers = (0..63).map(|power| 1 << power).chain((0..19).map(|power| 10_i64.pow(power)));
    let mut all: Vec<_> = powers.flat_map(|it| [it - 1, it, -it, -it - 1]).chain([i64::MIN, i64::MAX]).collect();
    all.sort_unstable();
    all.dedup();
    all
}

#[test]
fn a_column_of_numbers_packs_as_its_cells_do() {
    let amounts = integers().into_iter().chain([1_230_000, 7_000_050]).collect();
    for array in [Array::Integers(integers().into()), Array::Decimals(amounts)] {
        let mut rows = Rows::default();
        Batch::new(vec![array.clone()], vec![1; array.len()].into()).pack(&[0], &mut rows);
        let again = Batch::of_rows(&rows, 1);
        for index in 0..array.len() {
            assert_eq!(rows.get(index).0.to_row(), Row::from_iter([array.cell(index)]));
            assert_eq!(again.cell(0, index), array.cell(index));
        }
    }
}

#[test]
fn a_batch_of_naturals_packs_as_its_cells_do() {
    let naturals = Vec::from_iter((0..63).flat_map(|bits| [(1 << bits) - 1, 1 << bits]).chain([i64::MAX]));
    let weights = Vec::from_iter((0..naturals.len()).map(|row| if row % 50 == 3 { -2 } else { 1 }));
    let columns = [naturals.clone(), naturals.into_iter().rev().collect()].map(|it| Array::Integers(it.into()));
    let (batch, mut rows) = (Batch::new(columns.into(), weights.into()), Rows::default());
    let spelled = |cell: Cell| {
        let mut bytes = Vec::new();
        super::packing::pack_number(cell.integer().unwrap().into(), &mut bytes);
        bytes
    };
    batch.changes().for_each(|(index, weight)| {
        rows.push(super::row::Row(&batch.cells(index).flat_map(spelled).collect::<Vec<_>>()), weight)
    });
    assert_eq!(batch.to_rows(), rows);
    assert!(rows.iter().zip(0..).all(|((row, _), index)| row.cells().eq(batch.cells(index))));
}

#[test]
fn tuples_sort_in_either_direction_and_read_back() {
    let texts = ["", "\0", "\0a", "10", "9", "a", "a\0", "a text that is longer than the head", "é"].map(Cell::from);
    let numbers = samples().into_iter().filter(|cell| matches!(cell, Cell::Number(_))).collect();
    let columns = [
        (Type::Integer, integers().into_iter().map(Cell::from).collect()),
        (Type::Text, texts.to_vec()),
        (Type::Float, numbers),
    ];
    for ((kind, cells), flags) in columns.iter().flat_map(|column| (0..4).map(move |flags| (column, flags))) {
        let (is_descending, has_nulls_first, mut cells) = (flags & 1 > 0, flags & 2 > 0, cells.clone());
        if is_descending {
            cells.reverse();
        }
        cells.insert(if has_nulls_first { 0 } else { cells.len() }, Cell::Null);
        let pairs = Vec::from_iter(
            cells.iter().flat_map(|first| cells.iter().step_by(4).map(|it| [first.clone(), it.clone()])),
        );
        let mut batch = BatchBuilder::new(2, pairs.len());
        pairs.iter().for_each(|pair| batch.push(pair.clone(), 1, Origin::NONE));
        let schema = Schema::of(Field::all(*kind, &["a", "b"]));
        let key = |column| SortKey { column, is_descending, has_nulls_first };
        let layout = Layout::new(&schema, [0, 1].map(key));
        let batch = batch.finish();
        // Without nulls, integers are written a column at a time.
        for batch in [batch.clone().filter(|index| !pairs[index].contains(&Cell::Null)), batch] {
            let mut writer = layout.writer(&batch, None);
            let tuples: Vec<Tuple> = (0..batch.len()).map(|index| writer.tuple(index)).collect();
            assert!(tuples.is_sorted_by(|a, b| a < b), "{kind} {flags}");
            let mut read = [None, None];
            layout.read(tuples.iter().map(Some), &mut read);
            let read = read.map(Option::unwrap);
            let keys: Vec<Key> = (0..batch.len()).map(|index| writer.tuple(index)).collect();
            assert!(keys.is_sorted_by(|a, b| a < b), "{kind} {flags}");
            for (index, tuple) in tuples.iter().enumerate() {
                assert!(read.iter().map(|column| column.cell(index)).eq(batch.cells(index)));
                for (other, columns) in (index.saturating_sub(9)..=index).flat_map(|other| [(other, 1), (other, 2)]) {
                    let are_alike = batch.cells(index).take(columns).eq(batch.cells(other).take(columns));
                    assert_eq!(layout.are_tied([tuple, &tuples[other]], columns), are_alike);
                    assert_eq!(layout.are_tied([&keys[other], &keys[index]], columns), are_alike);
                }
            }
        }
    }
}

#[test]
fn a_column_holds_any_mixture_of_cells() {
    let (samples, mut random) = (samples(), Xoshiro256PlusPlus::seed_from_u64(2));
    for _ in 0..2000 {
        let near = &samples[random.random_range(0..samples.len())..];
        let kinds = [&near[..near.len().min(random.random_range(1..12))], &[Cell::Null]].concat();
        let cells: Vec<_> = (0..6).map(|_| kinds.choose(&mut random).unwrap().clone()).collect();
        let (array, mut visited) = (Array::from_iter(cells.clone()), vec![Cell::Null; 6]);
        array.for_each(|index, cell| visited[index] = cell.clone());
        assert_eq!(visited, cells);
        let taken = array.take(&[5, 0]);
        assert_eq!([taken.cell(0), taken.cell(1)], [cells[5].clone(), cells[0].clone()]);
    }
}

#[test]
fn a_batch_crosses_between_processes_with_its_weights_and_origins() {
    let mut batch = BatchBuilder::new(2, 0);
    for (record, cell) in (0..).zip(samples()) {
        batch.push([cell, i64::from(record).into()], record as isize % 4 - 2, Origin { block: 7, record });
    }
    let rows = |batch: &Batch| {
        Vec::from_iter(batch.changes().map(|(at, weight)| (batch.row(&[0, 1], at), weight, batch.origins[at])))
    };
    let batch = batch.finish();
    let crossed = postcard::from_bytes(&postcard::to_allocvec(&batch).unwrap()).unwrap();
    assert_eq!(rows(&crossed), rows(&batch));
}

#[test]
fn consolidating_and_merging_give_the_net_counts() {
    let (samples, mut random) = (samples(), Xoshiro256PlusPlus::seed_from_u64(3));
    // Rows that begin with this still tie after all the rounds of the sort.
    let long = "x".repeat(200);
    // The larger size is sorted in buckets.
    for (size, spread) in [(3000, 1), (100_000, 300)] {
        let (mut parts, mut counts) = (vec![Rows::default(); 5], BTreeMap::new());
        for _ in 0..size {
            let first = Cell::from(["", "a", "sixteen bytes and some more", &long][random.random_range(0..4)]);
            let cells = [first, samples.choose(&mut random).unwrap().clone(), random.random_range(0..spread).into()];
            let (row, diff) = (Row::from_iter(cells), random.random_range(-1..=1_i8));
            parts[random.random_range(0..5)].push(row.as_ref(), diff.into());
            *counts.entry(row).or_insert(0) += isize::from(diff);
        }
        counts.retain(|_, count| *count != 0);
        let runs = parts.chunks(2).map(|parts| RowList::consolidated(parts.to_vec())).collect();
        for rows in [RowList::consolidated(parts), RowList::merged(runs)] {
            assert!(rows.iter().map(|(row, count)| (row.to_row(), count)).eq(counts.clone()));
        }
    }
}

#[test]
fn short_texts_have_the_same_number_only_if_they_are_the_same() {
    let texts = ["", "\0", "a", "a\0", "twelve bytes", "twelve bytes+", "just sixteen b..", "a long one at the end"];
    let texts: Vec<_> = [None].into_iter().chain(texts.map(Some)).collect();
    let mut numbers = Vec::new();
    Array::Texts(texts.clone().into()).short_keys(&mut numbers);
    Array::Views(texts.clone().into()).short_keys(&mut numbers);
    let numbered: Vec<_> = numbers.into_iter().zip(texts.repeat(2)).filter(|(number, _)| *number != 0).collect();
    assert_eq!(numbered.len(), 11);
    numbered.iter().for_each(|a| numbered.iter().for_each(|b| assert_eq!(a.0 == b.0, a.1 == b.1, "{a:?} {b:?}")));
}

#[test]
fn a_cell_that_is_printed_from_its_bytes_has_its_own_text() {
    let more =
        ["100", "120.5", "0.25", "999999999999999", "12345678.1234567"].map(|text| Cell::Number(text.parse().unwrap()));
    let mut printed = 0;
    for cell in samples().into_iter().chain(more).chain(["a,b", "a\"", "a b"].map(Cell::from)) {
        let (row, mut text) = (Row::from_iter([&cell, &Cell::Null]), Vec::new());
        let Some(rest) = row.as_ref().print_plain(&mut text) else { continue };
        assert_eq!(text, cell.text().map_or(cell.json().to_string(), str::to_owned).as_bytes());
        assert!(rest.cells().eq([Cell::Null]) && !text.contains(&b',') && !text.contains(&b'"'));
        printed += 1;
    }
    assert!(printed > 15, "{printed}");
}

/// A batch with a null takes the general way.
#[test]
fn tuples_of_many_integers_are_the_same_whatever_else_their_batch_has() {
    let integers = [0, -1, 255, -257, 1 << 20, 1 << 40, i64::MAX, i64::MIN, 7];
    for width in 1..=12 {
        let schema = Schema::new(Vec::new(), 0, vec![Field::new("n", Type::Integer); width]);
        let key = |column: usize| SortKey { is_descending: column % 3 == 1, ..SortKey::ascending(column) };
        let layout = Layout::new(&schema, (0..width).map(key));
        let [plain, with_null] = [0, 1].map(|nulls| {
            let mut batch = BatchBuilder::new(width, 0);
            for row in 0..81 {
                batch.push((0..width).map(|at| integers[(row + at * (row / 9)) % 9].into()), 1, Origin::NONE);
            }
            (0..nulls).for_each(|_| batch.push([], 1, Origin::NONE));
            let batch = batch.finish();
            let mut writer = layout.writer(&batch, None);
            for (block, rows) in [0..64, 64..81].into_iter().enumerate() {
                let each: Vec<Tuple> = rows.map(|index| writer.tuple(index)).collect();
                let are_short = nulls == 0 && each.iter().all(|tuple| matches!(tuple, Tuple::Short(..)));
                assert_eq!(writer.short_tuples(block).map(Vec::from_iter), are_short.then_some(each));
            }
            Vec::from_iter((0..81).map(|index| (writer.tuple::<1, 0>(index), writer.tuple::<3, 2>(index))))
        });
        assert_eq!(plain, with_null, "{width} columns");
    }
}

#[test]
fn an_integer_has_the_same_tuple_beside_any_other() {
    let (schema, integers) = (Schema::of(Field::all(Type::Integer, &["n"])), integers());
    for is_descending in [false, true] {
        let layout = Layout::new(&schema, [SortKey { is_descending, ..SortKey::ascending(0) }]);
        let tuples = |cells: [Cell; 2]| -> [Key; 2] {
            let batch = Batch::new(vec![cells.into_iter().collect()], [1, 1].into());
            let mut writer = layout.writer(&batch, None);
            [0, 1].map(|index| writer.tuple(index))
        };
        let alone = |integer: i64| tuples([integer.into(), Cell::Null])[0].clone();
        for (&first, &second) in integers.iter().flat_map(|first| integers.iter().map(move |second| (first, second))) {
            assert_eq!(tuples([first.into(), second.into()]), [first, second].map(alone), "{first} and {second}");
        }
    }
}
