import io

import numpy as np
import pandas as pd
import pytest

from survdescent.report.writing import csv_text, latex_text, plus_minus


def test_csv_keeps_text_as_text_and_numbers_as_numbers():
    table = pd.DataFrame({"=name": ["=1+1", "@x", 'a,"b"\nc', "-d"], "value": [-1.5, 0, np.nan, 2]})
    read = pd.read_csv(io.StringIO(csv_text(table)))
    assert read["'=name"].tolist() == ["'=1+1", "'@x", 'a,"b"\nc', "'-d"]
    pd.testing.assert_series_equal(read["value"], table["value"])


def test_latex_escapes_headings_and_cells():
    table = pd.DataFrame({"a_b%": [r"\x{$} & #_", "[1] ± 2"], "n": pd.array([1, None], "Int64")})
    assert latex_text(table).splitlines() == [
        r"\begin{tabular}{lr}",
        r"\toprule",
        r"a b\% & n \\",
        r"\midrule",
        r"\textbackslash{}x\{\$\} \& \#\_ & 1 \\",
        r"{[}1{]} $\pm$ 2 &  \\",
        r"\bottomrule",
        r"\end{tabular}",
    ]


@pytest.mark.parametrize(
    ("rows", "text"),
    [([(0.71, 0.0512)], "0.710 ± 0.051"), ([(0.633, np.nan)], "0.633"), ([(np.nan, np.nan)], ""), ([], "")],
)
def test_a_mean_is_shown_with_as_much_as_there_is(rows, text):
    assert plus_minus(pd.DataFrame(rows, columns=["mean", "sd"])) == text
