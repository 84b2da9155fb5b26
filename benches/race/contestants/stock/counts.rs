//! The arithmetic of a histogram, which both engines share. Each derives its own traits for the struct.

use super::Histogram;

impl Histogram {
    /// Of one value.
    pub fn of(bucket: i32) -> Self {
        Self { total: 1, first_bucket: bucket, counts: vec![1] }
    }

    /// The bucket of the value of rank ceil(0.99 n) - 1, sought from the top, which is nearer.
    pub fn p99(&self) -> Option<i32> {
        let mut above = (self.total > 0).then_some(self.total / 100)?;
        let offset = self.counts.iter().rposition(|count| {
            above -= count;
            above < 0
        })?;
        Some(self.first_bucket + offset as i32)
    }

    pub fn is_empty(&self) -> bool {
        self.total == 0 && self.counts.iter().all(|&count| count == 0)
    }

    #[inline]
    pub fn add(&mut self, other: &Self) {
        if self.counts.is_empty() {
            return self.clone_from(other);
        }
        if !other.counts.is_empty() {
            self.total += other.total;
            let counts = self.counts_from(other.first_bucket, other.counts.len());
            counts.iter_mut().zip(&other.counts).for_each(|(count, more)| *count += more);
        }
    }

    pub fn times(mut self, factor: i64) -> Self {
        if factor != 1 {
            self.total *= factor;
            self.counts.iter_mut().for_each(|count| *count *= factor);
        }
        self
    }

    /// The counts of `len` buckets from `first` on, grown as needed.
    #[inline]
    fn counts_from(&mut self, first: i32, len: usize) -> &mut [i64] {
        if first < self.first_bucket {
            self.counts.splice(..0, std::iter::repeat_n(0, (self.first_bucket - first) as usize));
            self.first_bucket = first;
        }
        let offset = (first - self.first_bucket) as usize;
        if self.counts.len() < offset + len {
            self.counts.resize(offset + len, 0);
        }
        &mut self.counts[offset..offset + len]
    }
}
