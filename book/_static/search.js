// Splits a query as r2rmse.publish.search splits the pages, and marks the hits on the page that a result opens.
"use strict";

(() => {
  const HYPHEN = /[-‐–]/u;
  const TERM = /[\p{L}\p{N}_]+(?:[-‐–][\p{L}\p{N}_]+)*/gu;
  // MathJax must find its formulas whole, and the scripts redraw their own text.
  const LEFT_ALONE = "script, style, svg, .math, .explorer, .lookup-readout";

  const asIndexed = (term) => term.normalize("NFKC").split(HYPHEN).join("_");
  // Sphinx's searchtools.js calls this in place of its own.
  window.splitQuery = (query) => (query.normalize("NFKC").match(TERM) ?? []).map(asIndexed);

  // The query goes in the address: pages that are opened from disk may not share their storage.
  function passQueryOn(results) {
    const query = new URLSearchParams(location.search).get("q");
    new MutationObserver(() => {
      for (const link of results.querySelectorAll("a")) link.search = new URLSearchParams({ highlight: query });
    }).observe(results, { childList: true, subtree: true });
  }

  // As in Sphinx's search, a word matches by its stem. If none does, it is enough to contain a stem of three letters.
  function matcher(query, text) {
    const stemmer = new Stemmer();
    const stem = (term) => stemmer.stemWord(asIndexed(term).toLowerCase());
    const isStopWord = (term) => stopwords.includes(term.toLowerCase());
    const wanted = splitQuery(query).filter((term) => !isStopWord(term)).map(stem);
    const onPage = new Set(text.match(TERM).flatMap((term) => [term, ...term.split(HYPHEN)].map(stem)));
    const partial = wanted.filter((each) => each.length > 2 && !onPage.has(each));
    return (term) => {
      const found = stem(term);
      return !isStopWord(term) && (wanted.includes(found) || partial.some((each) => found.includes(each)));
    };
  }

  // The start and end of each hit: a word of a hyphenated term, or failing that the whole term.
  function hitsIn(text, matches) {
    const hits = [];
    for (const { 0: term, index } of text.matchAll(TERM)) {
      const before = hits.length;
      let start = index;
      for (const part of term.split(HYPHEN)) {
        if (matches(part)) hits.push([start, start + part.length]);
        start += part.length + 1;
      }
      if (hits.length === before && matches(term)) hits.push([index, index + term.length]);
    }
    return hits;
  }

  function mark(article, matches) {
    const walker = document.createTreeWalker(article, NodeFilter.SHOW_TEXT);
    const nodes = [];
    while (walker.nextNode()) nodes.push(walker.currentNode);
    for (const node of nodes.filter((each) => !each.parentElement.closest(LEFT_ALONE))) {
      for (const [start, end] of hitsIn(node.data, matches).reverse()) {
        const range = new Range();
        range.setStart(node, start);
        range.setEnd(node, end);
        range.surroundContents(Object.assign(document.createElement("span"), { className: "highlighted" }));
      }
    }
  }

  // A fold is opened only if every hit is in one, since it may hold a solution.
  function goToFirstHit(article) {
    const hits = [...article.querySelectorAll(".highlighted")];
    const first = hits.find((hit) => !hit.closest("details:not([open])")) ?? hits[0];
    first?.closest("details")?.setAttribute("open", "");
    first?.scrollIntoView({ block: "center", behavior: "instant" });
  }

  const query = new URLSearchParams(location.search).get("highlight");
  document.addEventListener("DOMContentLoaded", () => {
    const results = document.getElementById("search-results");
    const article = document.querySelector("article.bd-article");
    if (results) {
      passQueryOn(results);
    } else if (query && article) {
      mark(article, matcher(query, article.textContent));
      if (!location.hash) window.addEventListener("load", () => goToFirstHit(article));
    }
  });
})();
