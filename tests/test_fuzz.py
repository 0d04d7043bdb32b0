import pytest
from fuzz import TARGETS, attempt


@pytest.mark.parametrize("target", TARGETS)
def test_damaged_input_is_read_or_gets_a_message(target):
    assert {attempt(target, seed) for seed in range(150)} == {True, False}
