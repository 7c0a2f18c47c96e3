# `make docs` builds the manual into site/. It opens from disk, and loads nothing from other hosts.
site_name: Reducta
strict: true
exclude_docs: |
  *.py
  __pycache__/
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false
  palette:
    primary: blue grey
    accent: blue
  features:
    - content.code.copy
    - navigation.footer
    - navigation.indexes
    - navigation.sections
    - navigation.tabs
    - search.highlight
extra:
  polyfills: [assets/iframe-worker.js]
extra_css: [assets/manual.css]

markdown_extensions:
  - pymdownx.details
  - pymdownx.highlight:
      # R's comments, strings, numbers and backticks look like a spec's.
      extend_pygments_lang: [{ name: reducta, lang: r }]
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3

hooks: [docs/gallery.py]
plugins:
  - search
  - offline
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            # A class's `Args:` may list fields that pydantic or a base class adds.
            docstring_options: { warn_missing_types: false, warn_unknown_params: false }
            docstring_section_style: list
            filters: ["!^_"]
            line_length: 90
            merge_init_into_class: true
            separate_signature: true
            show_attribute_values: false
            show_labels: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false

nav:
  - Start:
      - index.md
      - Tutorial: tutorial.md
      - gallery.md
      - glossary.md
  - Analyses:
      - Finding risky code:
          - repository.md
          - git.md
          - change-risk.md
          - coupling.md
          - rough-sets.md
          - rules.md
          - logistic.md
          - treatments.md
      - Predicting:
          - compare.md
          - tuning.md
          - own-techniques.md
          - time.md
          - transfer.md
          - predict.md
          - evidence.md
      - Defects and effort:
          - defect-review.md
          - focus.md
          - flow.md
          - effort.md
          - regression.md
  - Using Reducta:
      - Writing specs:
          - language.md
          - data.md
          - ci-files.md
          - attributes.md
          - gates.md
          - editors.md
      - Running them:
          - commands.md
          - init.md
          - reports.md
          - versions.md
          - pipelines.md
          - python.md
          - service.md
          - cluster.md
  - Reference:
      - Settings and tables:
          - reference/kinds.md
          - reference/techniques.md
          - reference/functions.md
          - Data settings: reference/data.md
          - limits.md
      - Details and edge cases:
          - details/index.md
          - details/syntax.md
          - details/reading.md
          - details/leaks.md
          - details/git.md
          - details/evidence.md
          - details/validation.md
          - details/ranking.md
          - details/predict.md
          - details/regression.md
          - details/rules.md
          - details/treatments.md
          - details/focus.md
          - details/flow.md
          - details/formats.md
          - details/store.md
          - details/http-api.md
          - details/deployment.md
      - Python API:
          - api/reducta.md
          - api/plugins.md
          - api/learning.md
  - How well it works:
      - performance.md
      - studies.md
  - Extending it:
      - plugins.md
      - learning.md
      - architecture.md
