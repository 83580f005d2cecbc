title: Adjusted R² vs RMSE
author: the r2rmse contributors
copyright: "2027"
only_build_toc_files: true
exclude_patterns: [.*, _build, _census, _sweep, benchmarks, binder, data, dist, src, tests, "**.ipynb_checkpoints"]

# papermill runs the notebooks; Jupyter Book only renders their outputs.
execute:
  execute_notebooks: "off"

parse:
  myst_enable_extensions: [dollarmath]

bibtex_bibfiles: [book/ported.bib, book/references.bib]

sphinx:
  extra_extensions:
    - r2rmse.publish.site
    - r2rmse.publish.citations
    - r2rmse.publish.downloads
    - r2rmse.publish.search
  config:
    language: en
    nb_render_markdown_format: myst
    myst_heading_anchors: 3
    bibtex_default_style: author_year
    bibtex_cite_id: "{key}"
    html_static_path: [book/_static]
    html_css_files: [book.css]
    html_js_files: [download.js, explorer.js, lookup.js, print.js, search.js, zoom.js]
    # Summaries are fetched, which a browser forbids for pages opened from disk.
    html_show_search_summary: false
    html_context:
      default_mode: auto
    # These replace all that Jupyter Book would take from an `html:` section.
    html_theme_options:
      extra_footer: >-
        Text and figures under <a href="https://creativecommons.org/licenses/by/4.0/">CC BY 4.0</a>,
        code under the <a href="https://opensource.org/license/mit">MIT licence</a>.
      navbar_persistent: []
      use_download_button: true
      home_page_in_toc: true
      pygments_light_style: a11y-high-contrast-light
      pygments_dark_style: a11y-high-contrast-dark
