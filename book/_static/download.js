// Makes the download button save the page's source, which a browser would otherwise show as text.
"use strict";

(() => {
  function save(name, text) {
    const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
    Object.assign(document.createElement("a"), { href, download: name }).click();
  }

  function start(link) {
    link.download = decodeURIComponent(link.pathname.split("/").at(-1));
    link.removeAttribute("target");
    if (location.protocol !== "file:") return;
    // From disk, browsers ignore `download`. r2rmse.publish.downloads writes a script that hands over the text.
    link.addEventListener("click", (event) => {
      event.preventDefault();
      const script = document.createElement("script");
      script.save = (text) => save(link.download, text);
      script.src = `${link.href}.js`;
      document.head.append(script);
    });
  }

  document.addEventListener("DOMContentLoaded", () =>
    document.querySelectorAll("a.btn-download-source-button").forEach(start),
  );
})();
