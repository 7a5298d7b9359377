import pytest

from yokelab.analysis.inputs import validate_rts_and_choices
from yokelab.support.errors import InputError


def test_validate_rts_and_choices_names_argument_in_length_error():
    with pytest.raises(InputError, match="rt and correct must have equal lengths, but have 2 and 1"):
        validate_rts_and_choices([0.4, 0.5], [True], "correct")
