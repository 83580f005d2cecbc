import pandas as pd
import plotnine as p9

from r2rmse.report.figures import fingerprint


def test_a_figures_fingerprint_sees_values_order_labels_and_layers():
    frame = pd.DataFrame({"x": range(1000), "y": range(1000), "g": ["a", "b"] * 500})
    changed = [
        frame,
        frame.assign(y=frame.y[::-1].to_numpy()),
        frame.replace({"y": {500: 510}}),
        frame.replace("a", "c"),
    ]
    plots = [p9.ggplot(each) for each in changed] + [p9.ggplot(frame) + p9.geom_point(data=frame[:2])]
    assert len(set(map(fingerprint, plots))) == len(plots)
