"""What pytest loads wherever twinstrument is installed, so it has to suit any pytest."""

import pytest

if hasattr(pytest, "StashKey"):  # from pytest 7
    pytest_plugins = ["twinstrument.testing._pytest.plugin"]
else:

    @pytest.fixture
    def terminal() -> None:
        """Not available in this pytest."""
        pytest.fail(
            f"the terminal fixture does not work in pytest {pytest.__version__}; "
            "run `pip install 'pytest>=8'`",
            pytrace=False,
        )
