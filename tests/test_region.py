import numpy as np
import pytest

from autofocus.cli.output import parse_region
from autofocus.errors import BadInput
from autofocus.region import Region, as_subject

NUMBERS = (0.125, 0.25, 0.5, 0.375)
REGION = Region(*NUMBERS)


@pytest.mark.parametrize(
    ("given", "subject"),
    [
        (REGION, REGION),
        (NUMBERS, REGION),
        (np.array(NUMBERS, np.float32), REGION),
        ([REGION, [*NUMBERS, 2]], [REGION, Region(*NUMBERS, weight=2)]),
        ("auto", "auto"),
    ],
)
def test_a_subject_may_be_given_as_plain_numbers(given, subject):
    assert as_subject(given) == subject


@pytest.mark.parametrize("given", ["centre", b"abcd", [], 3, NUMBERS[:3], [("0", 0, 1, 1)], [None]])
def test_anything_else_is_refused_with_the_form_to_use(given):
    with pytest.raises(BadInput, match="Give x,y,width,height"):
        as_subject(given)


@pytest.mark.parametrize("text", ["[0.125, 0.25, 0.5, 0.375]", "0.125 0.25 .5 375e-3"])
def test_a_typed_region_may_have_brackets_or_spaces(text):
    assert parse_region(text) == REGION


def test_decimal_commas_are_refused_and_not_misread():
    with pytest.raises(BadInput, match="not a region"):
        parse_region("0,1 0,2 0,3 0,4")
