"""Plots whose labels do not fit as they stand."""

import numpy as np
import pandas as pd
import plotnine as p9

SENTENCE = "Mean systolic blood pressure measured at clinic number {} while the patient was seated and at rest"
NAMES = {
    "sentences": SENTENCE,
    "one word": "MeanSystolicBloodPressureMeasuredAtClinicNumber{}WhileThePatientWasSeatedAndAtRest",
    "Chinese": "患者在安静状态下坐位测量的平均收缩压第{}号诊所的记录以及随访期间的变化情况",
    "Japanese": "安静時に座った状態で測定したへいきんの血圧、クリニック{}での記録とその後のフォローアップ",
    "Hindi": "आराम की स्थिति में बैठे हुए रोगी का क्लिनिक संख्या {} में मापा गया औसत सिस्टोलिक रक्तचाप",
}


def table(name, levels):
    rng = np.random.default_rng(0)
    group = [name.format(row % levels) for row in range(120)]
    other = [name.format("AB"[row // 60]) for row in range(120)]
    return pd.DataFrame({"g": group, "h": other, "x": rng.normal(0, 4e6, 120), "y": rng.normal(size=120)})


def plots(name=SENTENCE):
    """Each plot, with the number of different levels that it should name."""

    def base(levels, *mapping, **more):
        titles = p9.labs(x=name.format("X") * 2, y=name.format("Y"), color=name.format("Z"))
        return p9.ggplot(table(name, levels), p9.aes(*mapping, **more)) + p9.geom_point() + titles

    return {
        "few across": (base(3, "g", "y"), 3),
        "many across": (base(14, "g", "y"), 14),
        "few down": (base(4, "x", "g"), 4),
        "many down": (base(24, "x", "g"), 24),
        "flipped": (base(6, "g", "y") + p9.coord_flip(), 6),
        "strips": (base(8, "x", "y") + p9.facet_wrap("g", ncol=4), 8),
        "grid": (base(3, "x", "y") + p9.facet_grid("h", "g"), 5),
        "legend": (base(4, "x", "y", color="g"), 4),
        "all at once": (base(3, "x", "g", color="h") + p9.facet_wrap("h"), 5),
    }
