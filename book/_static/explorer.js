// Draws the figures with sliders. All numbers, ticks and sentences come from r2rmse.report.explorer.
"use strict";

(() => {
  const WIDTH = 320;
  const HEIGHT = 240;

  function add(parent, tag, attributes = {}, text = "") {
    const inSvg = tag === "svg" || parent instanceof SVGElement;
    const node = inSvg ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    node.textContent = text;
    return parent.appendChild(node);
  }

  const label = (svg, x, y, text, anchor = "middle", more = {}) =>
    add(svg, "text", { x, y, "text-anchor": anchor, "dominant-baseline": "middle", ...more }, text);

  function scale({ breaks }, from, to) {
    return (value) => from + ((value - breaks[0]) / (breaks.at(-1) - breaks[0])) * (to - from);
  }

  const painters = {
    lines(svg, panel, mark) {
      const [left, right, top, bottom] = [54, WIDTH - 10, 28, HEIGHT - 38];
      const x = scale(panel.x, left, right);
      const y = scale(panel.y, bottom, top);
      panel.x.breaks.forEach((value, i) => label(svg, x(value), bottom + 12, panel.x.ticks[i]));
      panel.y.breaks.forEach((value, i) => {
        add(svg, "line", { x1: left, x2: right, y1: y(value), y2: y(value), class: "rule" });
        label(svg, left - 5, y(value), panel.y.ticks[i], "end");
      });
      label(svg, (left + right) / 2, HEIGHT - 8, panel.x.label);
      label(svg, -(top + bottom) / 2, 8, panel.y.label, "middle", { transform: "rotate(-90)" });
      const cursor = x(panel.at[mark]);
      add(svg, "line", { x1: cursor, x2: cursor, y1: top, y2: bottom, class: "cursor" });
      panel.series.forEach(([name, values], i) => {
        const group = add(svg, "g", { class: `series series-${i}` });
        const points = values.flatMap((value, j) => (value === null ? [] : `${x(panel.at[j])},${y(value)}`));
        add(group, "polyline", { points: points.join(" ") });
        if (values[mark] !== null) add(group, "circle", { cx: cursor, cy: y(values[mark]), r: 4 });
        add(group, "polyline", { points: `${left + 90 * i},10 ${left + 90 * i + 22},10` });
        label(svg, left + 90 * i + 27, 10, name, "start");
      });
    },

    bars(svg, panel, mark) {
      const [left, step] = [112, (HEIGHT - 26) / panel.names.length];
      const x = scale({ breaks: [0, Math.max(...panel.values)] }, 0, WIDTH - left - 42);
      label(svg, left, 10, panel.label, "start");
      panel.names.forEach((name, i) => {
        const [y, width] = [24 + step * i, x(panel.values[i])];
        add(svg, "rect", { x: left, y, width, height: step - 4, class: i === mark ? "bar marked" : "bar" });
        label(svg, left - 5, y + step / 2 - 1, name, "end");
        label(svg, left + width + 4, y + step / 2 - 1, panel.values[i].toFixed(1), "start");
      });
    },

    tiles(svg, panel, mark) {
      const [left, top] = [46, 24];
      const width = (WIDTH - left) / panel.columns.length;
      const height = (HEIGHT - top - 22) / panel.rows.length;
      label(svg, left, 10, panel.label, "start");
      panel.columns.forEach((name, j) => label(svg, left + width * (j + 0.5), HEIGHT - 10, name));
      panel.cells.forEach((row, i) => {
        label(svg, left - 5, top + height * (i + 0.5), panel.rows[i], "end");
        row.forEach((word, j) => {
          const [x, y] = [left + width * j, top + height * i];
          const style = i * row.length + j === mark ? "tile marked" : "tile";
          add(svg, "rect", { x: x + 2, y: y + 2, width: width - 4, height: height - 4, class: style });
          label(svg, x + width / 2, y + height / 2, word);
        });
      });
    },
  };

  function start(root, number) {
    const { controls, frames, panels } = JSON.parse(root.querySelector("script").textContent);
    const readout = root.querySelector(".explorer-readout");
    const [form, canvas] = ["explorer-controls", "explorer-panels"].map((name) =>
      root.insertBefore(add(root, "div", { class: name }), readout),
    );
    const sliders = controls.map((control, i) => {
      const [row, id] = [add(form, "div"), `explorer-${number}-${i}`];
      const shown = add(add(row, "label", { for: id }, `${control.label}: `), "strong");
      const input = add(row, "input", { id, type: "range", min: 0, max: control.values.length - 1, value: control.start });
      input.addEventListener("input", draw);
      return { input, shown, values: control.values };
    });

    function draw() {
      let frame = 0;
      for (const { input, shown, values } of sliders) {
        shown.textContent = values[input.value];
        input.setAttribute("aria-valuetext", values[input.value]);
        frame = frame * values.length + Number(input.value);
      }
      const [sentence, drawn] = frames[frame];
      readout.textContent = sentence;
      canvas.replaceChildren();
      for (const [index, mark] of drawn) {
        const svg = add(canvas, "svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": sentence });
        painters[panels[index].kind](svg, panels[index], mark);
      }
    }

    window.addEventListener("pageshow", () => setTimeout(draw)); // after Back, the browser restores the sliders
    draw();
    root.classList.add("live");
  }

  document.addEventListener("DOMContentLoaded", () => document.querySelectorAll(".explorer").forEach(start));
})();
