// Exponentials of doubles, which WGSL lacks. Each is within a few units in the last place.

// The high part has so few bits that its multiples are exact.
const LN_2_HIGH = 0.6931471803691238lf;
const LN_2_LOW = 1.9082149292705877e-10lf;

// 1 / n!, from n = 14 down to 2.
const EXP_SERIES = array<f64, 13>(
    1.1470745597729725e-11lf, 1.6059043836821613e-10lf, 2.08767569878681e-09lf, 2.505210838544172e-08lf,
    2.755731922398589e-07lf, 2.7557319223985893e-06lf, 2.48015873015873e-05lf, 0.0001984126984126984lf,
    0.001388888888888889lf, 0.008333333333333333lf, 0.041666666666666664lf, 0.16666666666666666lf,
    0.5lf,
);

// 1 / n, for odd n from 35 down to 3.
const ATANH_SERIES = array<f64, 17>(
    0.02857142857142857lf, 0.030303030303030304lf, 0.03225806451612903lf, 0.034482758620689655lf,
    0.037037037037037035lf, 0.04lf, 0.043478260869565216lf, 0.047619047619047616lf,
    0.05263157894736842lf, 0.058823529411764705lf, 0.06666666666666667lf, 0.07692307692307693lf,
    0.09090909090909091lf, 0.1111111111111111lf, 0.14285714285714285lf, 0.2lf,
    0.3333333333333333lf,
);

// e^x = (1 + rest) * 2^exponent.
struct Power {
    rest: f64,
    exponent: i32,
}

// For a finite number. Beyond the bound, every power is zero or infinite.
fn split_power(number: f64) -> Power {
    let x = max(-750.0lf, min(number, 750.0lf));
    let exponent = round(x * 1.4426950408889634lf);
    let small = (x - exponent * LN_2_HIGH) - exponent * LN_2_LOW;
    var series = 0.0lf;
    for (var term = 0u; term < loop_bound(13u); term++) {
        series = series * small + EXP_SERIES[term];
    }
    return Power(small + small * small * series, i32(exponent));
}

fn power_of_two(exponent: i32) -> f64 {
    return bitcast<f64>(u64(u32(exponent + 1023)) << 52u);
}

fn is_minus_infinity(x: f64) -> bool {
    return !is_finite_f64(x) && key_f64(x) < key_f64(0.0lf);
}

// The scale comes in halves, as the whole may be no double.
fn join_power(power: Power) -> f64 {
    let half_scale = power_of_two(power.exponent / 2);
    return (half_scale + half_scale * power.rest) * power_of_two(power.exponent - power.exponent / 2);
}

fn exp_f64(x: f64) -> f64 {
    if !is_finite_f64(x) {
        return select(x, 0.0lf, is_minus_infinity(x));
    }
    return join_power(split_power(x));
}

fn expm1_f64(x: f64) -> f64 {
    if !is_finite_f64(x) || x == 0.0lf {
        return select(x, -1.0lf, is_minus_infinity(x));
    }
    let power = split_power(x);
    if power.exponent == 0 {
        return power.rest;
    }
    if abs(power.exponent) > 52 {
        return join_power(power) - 1.0lf;
    }
    let scale = power_of_two(power.exponent);
    return (scale - 1.0lf) + scale * power.rest;
}

// log(1 + x), for x from 0 to 1, as 2 atanh(x / (2 + x)).
fn log_of_one_plus(x: f64) -> f64 {
    let ratio = x / (2.0lf + x);
    let square = ratio * ratio;
    var series = 0.0lf;
    for (var term = 0u; term < loop_bound(17u); term++) {
        series = series * square + ATANH_SERIES[term];
    }
    return 2.0lf * (ratio + ratio * square * series);
}

// log(e^a + e^b), with no power that could overflow.
fn add_logs_f64(a: f64, b: f64) -> f64 {
    let is_ascending = key_f64(a) <= key_f64(b);
    let low = select(b, a, is_ascending);
    let high = select(a, b, is_ascending);
    if !is_finite_f64(low) || !is_finite_f64(high) {
        return high;
    }
    return high + log_of_one_plus(exp_f64(low - high));
}
