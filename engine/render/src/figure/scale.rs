//! Round numbers along an axis. `tick` in `text.wgsl` chooses the same ones.

/// The values at the two ends of an axis.
#[derive(Clone, Copy)]
pub struct Scale {
    pub ends: [f64; 2],
    pub is_logarithmic: bool,
}

pub struct Tick {
    pub value: f64,
    pub label: String,
    /// How many digits tell it from the next.
    pub digits: usize,
}

impl Scale {
    pub fn linear(ends: [f64; 2]) -> Scale {
        Scale { ends, is_logarithmic: false }
    }

    /// Onto the line along which the axis is even.
    pub fn warped(&self, value: f64) -> f64 {
        if self.is_logarithmic { value.max(1e-300).log10() } else { value }
    }

    pub fn unwarped(&self, value: f64) -> f64 {
        if self.is_logarithmic { 10f64.powf(value) } else { value }
    }

    /// 0 at the first end, and 1 at the second. With equal ends, it is 1 only above them.
    pub fn share_of(&self, value: f64) -> f64 {
        let [start, end, value] = [self.ends[0], self.ends[1], value].map(|it| self.warped(it) / 2.0);
        if start == end { f64::from(u8::from(value > end)) } else { (value - start) / (end - start) }
    }

    pub fn value_at(&self, share: f64) -> f64 {
        self.unwarped(self.warped(self.ends[0]) * (1.0 - share) + self.warped(self.ends[1]) * share)
    }

    /// Powers of ten, if the scale is logarithmic and holds two, and else multiples of 1, 2 or 5 times one.
    pub fn ticks(&self, most_steps: f64) -> Vec<Tick> {
        let (low, high) = (self.ends[0].min(self.ends[1]), self.ends[0].max(self.ends[1]));
        let [first, last] = [(self.warped(low) - 1e-4).ceil(), (self.warped(high) + 1e-4).floor()];
        if self.is_logarithmic && last > first {
            let powers = multiples(((last - first) / most_steps).ceil(), [first, last], most_steps);
            return powers
                .map(|power| Tick { value: 10f64.powf(power), label: power_of_ten(power), digits: 3 })
                .collect();
        } else if low == high {
            return vec![Tick { value: low, label: (low as f32).to_string(), digits: 3 }];
        }
        let (least, largest) = ((high / 2.0 - low / 2.0) / most_steps * 1.998, high.max(-low));
        let unit = 10f64.powf(least.log10().floor());
        let step = unit * [2.0, 5.0].into_iter().find(|factor| least <= factor * unit).unwrap_or(10.0);
        let digits = (decade(largest) - decade(unit) + 1.0).clamp(3.0, 7.0) as usize;
        let tick = |value: f64| Tick { value, label: label(value, step, largest).replace('-', "−"), digits };
        multiples(step, [low, high], most_steps).map(tick).collect()
    }
}

fn multiples(step: f64, [low, high]: [f64; 2], most_steps: f64) -> impl Iterator<Item = f64> {
    let first = (low / step - 1e-3).ceil();
    (0..=most_steps as u32)
        .map(move |k| (first + f64::from(k)) * step + 0.0)
        .filter(move |&it| it <= high + 1e-3 * step)
}

/// The margin keeps a power of ten that was rounded down in its decade.
fn decade(number: f64) -> f64 {
    (number.abs().log10() + 1e-9).floor()
}

/// With every digit down to the step's.
fn label(value: f64, step: f64, largest: f64) -> String {
    if value == 0.0 {
        "0".into()
    } else if (1e-3..1e7).contains(&largest) {
        format!("{value:.*}", -decade(step) as usize)
    } else {
        format!("{value:.*e}", (decade(value) - decade(step)) as usize)
    }
}

fn power_of_ten(power: f64) -> String {
    let raised =
        |sign: char| sign.to_digit(10).and_then(|digit| "⁰¹²³⁴⁵⁶⁷⁸⁹".chars().nth(digit as usize)).unwrap_or('⁻');
    "10".chars().chain(power.to_string().chars().map(raised)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(ends: [f64; 2], is_logarithmic: bool) -> String {
        Scale { ends, is_logarithmic }.ticks(5.0).into_iter().map(|tick| tick.label).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn labels_are_short() {
        assert_eq!(labels([-0.005, 0.11], false), "0 0.05 0.10");
        assert_eq!(labels([640.0, -230.0], false), "−200 0 200 400 600");
        assert_eq!(labels([0.0, 1.0], false), "0 0.2 0.4 0.6 0.8 1.0");
        assert_eq!(labels([0.9949935, 0.9949995], false), "0.994994 0.994996 0.994998");
        assert_eq!(labels([-6e-13, 11e-13], false), "−5e−13 0 5e−13 1.0e−12");
        assert_eq!(labels([0.001, 30.0], true), "10⁻³ 10⁻² 10⁻¹ 10⁰ 10¹");
        assert_eq!(labels([1e-17, 1.0], true), "10⁻¹⁶ 10⁻¹² 10⁻⁸ 10⁻⁴ 10⁰");
        assert_eq!(labels([3.0, 9.0], true), "4 6 8");
    }

    #[test]
    fn a_label_says_its_tick_at_every_scale() {
        for power in -30..30 {
            for (low, span) in [(0.0, 2.5), (-1.0, 4.5), (-7.0, 12.0), (9995.0, 11.0)] {
                let ticks = Scale::linear([low, low + span].map(|end| end * 10f64.powi(power))).ticks(5.0);
                let step = ticks[1].value - ticks[0].value;
                for Tick { value, label, .. } in ticks {
                    assert!((label.replace('−', "-").parse::<f64>().unwrap() - value).abs() < 1e-6 * step, "{label}");
                }
            }
        }
    }
}
