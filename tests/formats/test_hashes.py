"""Which results are the same, and which are not."""

import pytest

from looptop.core.formats.hashes import Repeats


def is_same(one, other):
    repeats = Repeats()
    repeats.note(1, one, failed=True)
    _, is_repeat = repeats.note(1, other, failed=True)
    return is_repeat


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("1 failed in 0.31s", "1 failed in 12.07s"),
        ("took 59s", "took 1m 3s"),
        ("real 0m1.234s", "real 1h2m10.5s"),
        ("ok (12 ms)", "ok (350µs)"),
        ("started 5 minutes ago", "started 2 hours ago"),
        ("[9:59] waiting", "[10:00] waiting"),
        ("02:14:07: waiting", "02:15:09: waiting"),
        ("2027-01-02T23:59:59.123Z down", "2027-01-03T00:00:04.5Z down"),
        ("<Pool at 0x7f3a2c001e80>", "<Pool at 0x000001F4A3B2C1D0>"),
        ("Wall time: 0.1", "Wall time: 2.5"),
        ({"duration_ms": 12, "out": "x"}, {"out": "x", "duration_ms": 340}),
        ({"text": '{"Elapsed": 1.5}'}, {"text": '{"Elapsed": 2}'}),
    ],
)
def test_times_and_addresses_do_not_count(one, other):
    assert is_same(one, other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("3 failed in 0.31s", "2 failed in 0.31s"),
        ("a.py:10:12 error", "a.py:11:12 error"),
        ("10:12:x = 1", "11:12:x = 1"),
        ("epoch 3 loss 0.52", "epoch 3 loss 0.51"),
        ("12 steps, 4 messages", "13 steps, 4 messages"),
        ("got 0x1f", "got 0x2f"),
        ("due 2027-01-02", "due 2027-01-03"),
        ("score 50:75", "score 50:76"),
        ("port 127.0.0.1:80", "port 127.0.0.1:81"),
        ("install time 3", "install time 4"),
    ],
)
def test_other_numbers_do(one, other):
    assert not is_same(one, other)
