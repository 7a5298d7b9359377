import json
from pathlib import Path

import pandas as pd
import pytest

DATA_DIRECTORY = Path(__file__).parent


@pytest.fixture(scope="session")
def r_results():
    """Load R's results for `trials`. `make.R` writes both files."""
    return json.loads((DATA_DIRECTORY / "answers.json").read_text())


@pytest.fixture(scope="session")
def trials():
    """Load simulated trials of 13 subjects in two groups, with 8 items in each cell of a and b."""
    return pd.read_csv(DATA_DIRECTORY / "trials.csv").assign(yes=lambda table: table["answer"] == "yes")
