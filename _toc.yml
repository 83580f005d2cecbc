format: jb-book
root: notebooks/00_introduction
parts:
  - caption: The metrics
    numbered: 1
    chapters:
      - file: notebooks/01_metrics
  - caption: The experiment
    numbered: 1
    chapters:
      - file: notebooks/02_prepare
      - file: notebooks/03_formulas_and_folds
      - file: notebooks/04_one_split
      - file: notebooks/05_adjusted_r2_vs_rmse
      - file: notebooks/06_expected_distributions
      - file: notebooks/07_showdown
  - caption: A fair test
    numbered: 1
    chapters:
      - file: notebooks/08_what_the_scatter_hides
      - file: notebooks/09_every_formula
      - file: notebooks/10_tournament
      - file: notebooks/11_is_the_winner_better
  - caption: Beyond one table
    numbered: 1
    chapters:
      - file: notebooks/12_beyond_least_squares
      - file: notebooks/13_dependent_rows
      - file: notebooks/14_census
  - caption: Reference
    chapters:
      - file: notebooks/appendix_plain
      - file: book/faq
      - file: book/glossary
      - file: book/notation
      - file: book/teaching
      - file: book/r-to-python
      - file: notebooks/appendix_replication
      - file: book/bibliography
  - caption: Guide
    chapters:
      - file: book/guide/tutorial
      - file: book/guide/your-data
      - file: book/guide/model
      - file: book/guide/predicting
      - file: book/guide/files
      - file: book/guide/splits
      - file: book/guide/formulas
      - file: book/guide/census
      - file: book/guide/commands
      - file: book/guide/parameters
      - file: book/guide/python
      - file: book/guide/limits
      - file: book/guide/speed
      - file: book/guide/contributing
