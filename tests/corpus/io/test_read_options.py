import pytest

from harness.corpus.io.read_options import ReadOptions
from harness.errors import InputError


def test_choices_match_in_any_case():
    options = ReadOptions(unit="Line", normalize="NFKC", input_format="CSV")
    assert (options.unit, options.normalize, options.input_format) == ("line", "nfkc", "csv")


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ({"unit": "paragraf"}, "Did you mean paragraph"),
        ({"normalize": "lower"}, "--normalize cannot be"),
        ({"input_format": "xslx"}, "--input-format cannot be"),
        ({"delimiter": ";;"}, "one character"),
        ({"header": "maybe"}, "--header cannot be"),
        ({"field": " "}, "--field is empty"),
        ({"encoding": "cp9499"}, "Did you mean cp949"),
        ({"encoding": "base64"}, "not a known text encoding"),
    ],
)
def test_a_wrong_value_names_its_flag(option, message):
    with pytest.raises(InputError, match=message):
        ReadOptions(**option)
