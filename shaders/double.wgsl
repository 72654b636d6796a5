// Arithmetic on doubles. The probe has checked that the device divides them and takes roots exactly.

fn add_f64(a: f64, b: f64) -> f64 {
    return a + b;
}

fn subtract_f64(a: f64, b: f64) -> f64 {
    return a - b;
}

fn multiply_f64(a: f64, b: f64) -> f64 {
    return rounded_f64(a * b);
}

fn divide_f64(a: f64, b: f64) -> f64 {
    return a / b;
}

fn sqrt_f64(a: f64) -> f64 {
    return sqrt(a);
}
