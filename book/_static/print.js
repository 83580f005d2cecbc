// Prints in the light theme. Browsers leave out backgrounds, so the dark theme's pale text would be on white paper.
"use strict";

(() => {
  const { dataset } = document.documentElement;
  let onScreen = null;

  window.addEventListener("beforeprint", () => {
    onScreen ??= dataset.theme;
    dataset.theme = "light";
  });
  window.addEventListener("afterprint", () => {
    dataset.theme = onScreen ?? dataset.theme;
    onScreen = null;
  });
})();
