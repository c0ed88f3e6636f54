//! The way of the camera through its keys.

/// The value at `time` of a smooth curve through points that are in the order of their times. It comes to rest at the
/// first and the last, and never overshoots one (Fritsch and Butland, 1984).
pub fn value_at(keys: &[(f64, f64)], time: f64) -> f64 {
    let next = keys.partition_point(|key| key.0 <= time);
    if next == 0 || next == keys.len() {
        return keys[next.saturating_sub(1)].1;
    }
    let ((start, from), (end, to)) = (keys[next - 1], keys[next]);
    let (span, share) = (end - start, (time - start) / (end - start));
    let bend = (1.0 - share) * slope_at(keys, next - 1) - share * slope_at(keys, next);
    from + (to - from) * share * share * (3.0 - 2.0 * share) + span * share * (1.0 - share) * bend
}

fn slope_at(keys: &[(f64, f64)], k: usize) -> f64 {
    let Some([before, here, after]) = k.checked_sub(1).and_then(|first| keys[first..].first_chunk()) else {
        return 0.0;
    };
    let (early, late) = (here.0 - before.0, after.0 - here.0);
    let (coming, going) = ((here.1 - before.1) / early, (after.1 - here.1) / late);
    if coming * going <= 0.0 {
        return 0.0;
    }
    3.0 * (early + late) / ((early + 2.0 * late) / coming + (2.0 * early + late) / going)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_path_meets_its_keys_with_no_jolt_and_no_overshoot() {
        let keys = [(10.0, 0.0), (20.0, 1.0), (100.0, 2.0), (110.0, 2.0), (150.0, -3.0)];
        let at = |time: f64| value_at(&keys, time);
        for (time, value) in keys {
            let [coming, going] = [at(time) - at(time - 1e-4), at(time + 1e-4) - at(time)].map(|step| step / 1e-4);
            assert!(at(time) == value && (coming - going).abs() < 1e-4, "at {time}");
        }
        assert!((0..100).all(|time| at(time.into()) <= at((time + 1).into())));
        assert_eq!([at(0.0), at(105.0), at(999.0)], [0.0, 2.0, -3.0]);
    }
}
