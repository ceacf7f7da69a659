import base64
import re

import pandas as pd

from survdescent.report import theme
from survdescent.report.document import (
    Beside,
    Box,
    Facts,
    Folded,
    Items,
    Link,
    Listing,
    Mono,
    Page,
    PageSection,
    PageTable,
    Picture,
    Strong,
    Subheading,
    Text,
)

MARKUP = '"><i>&'


def drawn(name="x"):
    figure, (ax,) = theme.panels(1)
    ax.plot([0, 0.2], [0, 20])
    ax.set_xlabel(name)
    return figure, ax


def test_no_block_lets_text_become_markup():
    picture = Picture.of_svg(theme.as_svg(drawn(MARKUP)[0]), MARKUP, MARKUP)
    blocks = [
        Text(MARKUP, Mono(MARKUP), Strong(MARKUP), Link(MARKUP, MARKUP)),
        Items([MARKUP, Text(MARKUP)]),
        Facts({MARKUP: MARKUP}),
        Listing(MARKUP),
        PageTable.of(pd.DataFrame({MARKUP: [MARKUP]}), MARKUP),
        Beside([Box("answer", [Folded(MARKUP, [Subheading(MARKUP)])]), picture]),
    ]
    html = Page(MARKUP, blocks, [PageSection(MARKUP, MARKUP, [Text("a")])]).html()
    assert "<i>" not in html
    assert html.count("&#34;&gt;&lt;i&gt;&amp;") == 23


def test_a_line_gains_no_spaces_and_an_empty_section_is_left_out():
    html = Page("T", [Text("See ", Mono("a"), ".")], [PageSection("none", "Nothing", [])]).html()
    assert ">See <code>a</code>.</p>" in html
    assert "Nothing" not in html


def test_a_name_that_is_written_right_to_left_does_not_turn_a_formula_round():
    assert "<pre>(<bdi>ضغط الدم</bdi> - 60)\n</pre>" in Page("T", [Listing("(ضغط الدم - 60)\n")]).html()


def test_a_long_table_says_that_it_was_cut_and_where_the_rest_is():
    html = Page("T", [PageTable.of(pd.DataFrame({"a_b": range(9)}), "tables/a.csv", most=2)]).html()
    assert re.findall(r'class="number">(.*?)<', html) == ["a b", "0", "1"]
    assert "The first 2 of 9 rows. All are in <code>tables/a.csv</code>" in html


def test_names_in_any_script_reach_the_browser_as_text_and_ticks_are_round(tmp_path):
    figure, ax = drawn("年齢 उम्र")
    theme.save(figure, tmp_path / "a.png")
    picture = Picture.of_svg(theme.as_svg(figure), "")
    assert ">年齢 उम्र<" in base64.b64decode(picture.source.partition(",")[2]).decode()
    assert picture.width == Picture.of_png(tmp_path / "a.png", "").width
    assert {round(step, 9) for step in pd.Series(ax.get_xticks()).diff().dropna()} == {0.05}
