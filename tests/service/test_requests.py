import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autofocus.errors import BadInput
from autofocus.plain import to_json
from autofocus.region import Region, as_subject
from autofocus.service.requests import parse_request, subject_to_wire

COMMANDS = "focus status mode pause resume cancel drive capture stack positions".split()  # noqa: SIM905
FIELDS = ["region", "timeout", "precise", "steps", "mode", "name", "action", "focus"]
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.floats(0, 0.5) | st.text(),
    lambda inner: st.lists(inner, max_size=5),
    max_leaves=8,
)


def parse(**fields):
    return parse_request(json.dumps(fields).encode())


def test_the_documented_request():
    request = parse(command="focus", region=[0, 0.35, 1, 0.3], timeout=3)
    assert request.subject("auto") == Region(0, 0.35, 1, 0.3)
    assert request.timeout == 3


def test_a_whole_number_may_be_written_with_a_point():
    assert parse(command="drive", steps=-100.0).steps == -100


@pytest.mark.parametrize("subject", ["auto", Region(), [Region(weight=3), Region(0, 0, 0.1, 0.1)]])
def test_subjects_survive_the_wire(subject):
    assert as_subject(subject_to_wire(subject)) == subject
    assert parse(command="focus", region=subject_to_wire(subject)).subject(None) == subject


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (b"", "one JSON object"),
        (b"focus", "one JSON object"),
        (b"[]", "one JSON object"),
        (b'{"command": "\xff"}', "one JSON object"),
        (b'{"command": "nonsense"}', "The commands are cancel, capture"),
        (b'{"command": "focus", "regoin": []}', "regoin"),
        (b'{"command": "focus", "timeout": NaN}', "not valid"),
        (b'{"command": "focus", "timeout": 1e999}', "timeout"),
        (b'{"command": "focus", "timeout": -1}', "timeout is not valid. Expected a number > 0"),
        (b'{"command": "focus", "timeout": "nan"}', "timeout"),
        (b'{"command": "drive", "steps": 1.5}', "whole number"),
        (b'{"command": "focus", "region": [0.9, 0.9, 0.5, 0.5]}', "outside the frame"),
        (b'{"command": "focus", "region": [0, 0, 1]}', "x,y,width,height"),
        (b'{"command": "focus", "region": []}', "x,y,width,height"),
        (b'{"command": "focus", "region": [0, 0, 1, 1, [0, 0, 1, 1]]}', "x,y,width,height"),
        (b'{"command": "drive", "steps": 0}', "no move"),
        (b'{"command": "drive", "steps": true}', "steps"),
        (b'{"command": "drive", "steps": 10000000}', "steps"),
        (b'{"command": "capture", "name": "../up"}', "letters, digits"),
        (b'{"command": "stack", "name": "/tmp/x"}', "letters, digits"),
        (b'{"command": "positions", "action": "save"}', "name of the position"),
        pytest.param(b'{"x": ' + b"[" * 8000 + b"]" * 8000 + b"}", "not valid", id="deep"),
        pytest.param(b" " * 20_000 + b'{"command": "status"}', "limit", id="large"),
    ],
)
def test_bad_requests_name_their_cause(message, cause):
    with pytest.raises(BadInput, match=cause):
        parse_request(message)


@settings(max_examples=200)
@given(
    st.binary()
    | st.builds(
        lambda command, fields: json.dumps({"command": command, **fields}).encode(),
        st.sampled_from(COMMANDS),
        st.dictionaries(st.sampled_from(FIELDS), values, max_size=2),
    )
)
def test_any_message_is_refused_or_means_one_request(message):
    try:
        request = parse_request(message)
    except BadInput as error:
        text = str(error)
    else:
        text = request.command
        assert parse_request(to_json(request)) == request
    assert 0 < len(to_json(text)) < 1500
