import numpy as np

from evaluation.kits.seeds import new_seed, stream


def test_a_stream_is_seeded_by_a_keyed_hash():
    # Test case 2 of RFC 4231.
    digest = 0x5BDCC146BF60754E6A042426089575C75A003F089D2739839DEC58B964EC3843
    assert stream("Jefe", "what do ya want for nothing?").random() == np.random.default_rng(digest).random()


def test_new_seeds_are_long_and_never_repeat():
    seeds = {new_seed() for _ in range(20)}
    assert len(seeds) == 20
    assert {len(bytes.fromhex(seed)) for seed in seeds} == {32}
