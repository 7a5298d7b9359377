# `make docs` builds the site. It fails if a page under docs/ is missing from `nav`.
site_name: yokelab
site_dir: build/site
use_directory_urls: false     # so that it also opens from the disk
strict: true
validation:
  anchors: warn
  omitted_files: warn
  unrecognized_links: warn
exclude_docs: "*.py"
not_in_nav: /source/
nav:
  - index.md
  - Get started:
      - install.md
      - tutorial.md
      - gallery.md
      - glossary.md
  - Design a study:
      - set-up-a-study.md
      - write-a-protocol.md
      - combine-tasks.md
      - ask-questions.md
      - use-the-standard-tasks.md
      - move-the-hand.md
      - plan-a-sample-size.md
      - choose-a-design.md
      - preregister-a-study.md
  - Get data:
      - set-up-lab-hardware.md
      - collect-data.md
      - run-online.md
      - see-the-participants-page.md
      - use-browser-devices.md
      - run-in-a-headset.md
      - run-on-jatos.md
      - import-data.md
      - read-a-data-set.md
      - share-data.md
  - Analyse data:
      - make-a-report.md
      - analyse-trials-in-python.md
      - test-effects.md
      - relate-scores.md
      - fit-mixed-models.md
      - fit-response-models.md
  - Build a model:
      - extending.md
      - score-an-agent.md
      - watch-a-trial.md
      - fit-an-agent.md
      - sample-a-posterior.md
      - check-a-model.md
      - compare-models.md
      - train-a-visual-model.md
      - run-on-a-cluster.md
      - use-a-unity-scene.md
  - Understand the agents:
      - understand-the-embodied-agent.md
      - understand-rhi-agents.md
      - replicate-rood-2020.md
      - understand-acce-agents.md
      - fit-acce-agents.md
  - Python reference:
      - reference/yokelab.md
      - reference/runner.md
      - reference/analysis.md
      - reference/dataset.md
      - reference/agent.md
      - reference/paradigms.md
      - reference/numerics.md
  - The project:
      - architecture.md
      - benchmarks.md
hooks: [.ci/site_pages.py]
theme:
  name: readthedocs
  highlightjs: false          # nothing is fetched from elsewhere
extra_css: [gallery.css]
markdown_extensions:
  - pymdownx.details
  - pymdownx.superfences
  - toc: {permalink: true}
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [build/site-source]
          options:
            docstring_options: {warn_unknown_params: false, warn_missing_types: false}
            filters: ["!^_"]
            merge_init_into_class: true
            separate_signature: true
            show_signature_annotations: true
            show_source: false
