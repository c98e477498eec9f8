#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| nd4j_fuzz::nd4j::check(input));
