import pandas as pd
import plotnine as p9

from r2rmse.report.fingerprint import fingerprint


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


def test_a_figures_fingerprint_sees_geoms_scales_and_axis_labels():
    frame = pd.DataFrame({"x": [1, 2, 3], "y": [2, 4, 9], "g": list("aba")})
    base = p9.ggplot(frame, p9.aes("x", "y", color="g"))
    layers = [
        p9.geom_point(),
        p9.geom_line(),
        p9.geom_point(size=3),
        p9.geom_point(p9.aes(shape="g")),
        p9.geom_point(position="jitter"),
        p9.geom_hline(yintercept=1),
        p9.geom_hline(yintercept=2),
        p9.geom_histogram(bins=5),
        p9.geom_histogram(bins=6),
    ]
    others = [
        p9.scale_y_log10(),
        p9.scale_x_log10(),
        p9.scale_y_continuous(),
        p9.scale_y_continuous(trans="sqrt"),
        p9.scale_y_continuous(limits=(0, 5)),
        p9.scale_y_continuous(breaks=[1, 2]),
        p9.scale_color_manual(["red", "blue"]),
        p9.scale_color_manual(["blue", "red"]),
        p9.scale_fill_gradient(low="red"),
        p9.scale_fill_gradient(low="blue"),
        p9.labs(x="Metres"),
        p9.labs(x="Feet"),
        p9.labs(y="Feet"),
        p9.coord_flip(),
        p9.coord_cartesian(xlim=(0, 2)),
        p9.facet_wrap("g"),
        p9.facet_wrap("g", scales="free"),
        p9.aes(x="y", y="x"),
    ]
    plots = [base + layer for layer in layers] + [base + p9.geom_point() + other for other in others]
    assert len(set(map(fingerprint, plots))) == len(plots)
    assert fingerprint(base + p9.geom_point() + p9.scale_y_log10()) == fingerprint(plots[len(layers)])
