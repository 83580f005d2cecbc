// Opens a figure at full size over the page. Without this script, a figure is a plain link to its image.
"use strict";

(() => {
  const add = (parent, tag, properties) => parent.appendChild(Object.assign(document.createElement(tag), properties));

  function open(link) {
    const dialog = add(document.body, "dialog", { className: "zoom", ariaLabel: "Figure at full size" });
    const bar = add(dialog, "div", { className: "zoom-bar" });
    const hint = add(bar, "span", { textContent: "Scroll to see the rest." });
    const close = add(bar, "button", { type: "button", textContent: "Close" });
    const view = add(dialog, "div", { className: "zoom-view", tabIndex: 0, autofocus: true, role: "group" });
    view.ariaLabel = "Figure, which the arrow keys scroll";
    const image = add(view, "img", { src: link.href, alt: link.querySelector("img").alt });

    close.addEventListener("click", () => dialog.close());
    dialog.addEventListener("click", (event) => {
      if (event.target === dialog) dialog.close(); // a click on the backdrop
    });
    dialog.addEventListener("keydown", (event) => event.stopPropagation()); // Sphinx would take Escape and the arrows
    dialog.addEventListener("close", () => dialog.remove());
    image.addEventListener("load", () => {
      const fits = view.scrollWidth <= view.clientWidth && view.scrollHeight <= view.clientHeight;
      if (fits) hint.textContent = "";
    });
    dialog.showModal();
  }

  document.addEventListener("click", (event) => {
    const link = event.target.closest("figure a.image-reference");
    const wantsNewTab = event.ctrlKey || event.metaKey || event.shiftKey;
    if (!link || wantsNewTab) return;
    event.preventDefault();
    open(link);
  });
})();
