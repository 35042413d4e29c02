"""docs/api.md lists the public API, so that every change to it appears in a diff."""

from tools.generate_api_reference import PAGE, format_reference


def test_api_reference_is_up_to_date():
    assert PAGE.read_text("utf-8") == format_reference(), "Run python -m tools.generate_api_reference"
