// The rules' `$hash` of numbers: XXH64 of eight bytes, with the hash so far as its seed.

const PRIME_1 = 0x9e3779b185ebca87lu;
const PRIME_2 = 0xc2b2ae3d27d4eb4flu;
const PRIME_3 = 0x165667b19e3779f9lu;
const PRIME_4 = 0x85ebca77c2b2ae63lu;
const PRIME_5 = 0x27d4eb2f165667c5lu;

fn rotate_left(bits: u64, places: u32) -> u64 {
    return (bits << places) | (bits >> (64u - places));
}

fn absorb(seed: u64, bits: u64) -> u64 {
    var hash = (seed + PRIME_5 + 8lu) ^ (rotate_left(bits * PRIME_2, 31u) * PRIME_1);
    hash = rotate_left(hash, 27u) * PRIME_1 + PRIME_4;
    hash = (hash ^ (hash >> 33u)) * PRIME_2;
    hash = (hash ^ (hash >> 29u)) * PRIME_3;
    return hash ^ (hash >> 32u);
}
