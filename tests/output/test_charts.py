"""A chart says only what it draws."""

import harness
from harness.output.blocks import BarChart, Mark
from harness.output.charts import figure_of
from tests.helpers import sample, write_lines


def test_a_bars_label_stands_at_its_value():
    chart = BarChart("tokens", "Tokens", "tokens", {"a": [Mark("a", 2.0, low=1.0, high=5.0)]})
    (axes,) = figure_of(chart).axes
    (label,) = axes.texts
    assert (label.get_text(), label.xy[0]) == ("2.00", 2.0)
    assert list(axes.lines[0].get_xdata()) == [1.0, 5.0]


def test_intervals_are_named_only_where_they_are_drawn(tmp_path):
    tokenizer = harness.train("local", sample("en"), 300)
    for lines, axis in ((2, "English"), (40, "English, with 95% intervals")):
        for tag in ("en", "ko"):
            write_lines(tmp_path / tag, sample(tag)[:lines])
        parallel = [f"{tag}={tmp_path / tag}" for tag in ("en", "ko")]
        report = harness.cost(texts=["tea"], tokenizers=tokenizer, parallel=parallel)
        (axes,) = report.plot("premium-pretrained").axes
        assert axes.get_xlabel() == f"times the tokens of {axis}"
