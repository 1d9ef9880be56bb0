site_name: bocpd
theme:
  font: false
exclude_docs: "*.py"
validation:
  anchors: warn
  omitted_files: warn
markdown_extensions: [tables, pymdownx.superfences, pymdownx.highlight]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [., reference, c_kernels]
          options:
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            heading_level: 3
            filters: ["!^_", "!^(kernel|encode|decode|reference|random|random_grid|makers|limits|positive|layout|adapted|numbers|code_of|row_of|contrasts)$"]
nav:
  - index.md
  - installing.md
  - tutorial.md
  - Find changes: [defaults.md, results.md, streaming.md, inputs.md, many-series.md, saving.md]
  - Work from a shell: [command-line.md, files.md]
  - Track benchmarks: [tracking.md, histories.md]
  - Validate numerics: [validation.md, checking-code.md]
  - Choose a model: [choosing.md, pairs.md, priors.md]
  - Compare models: [workbench.md, studies.md, regimes.md]
  - Experiments:
      - experiments/index.md
      - experiments/01_models_by_regime.md
      - experiments/02_outliers_and_tails.md
      - experiments/03_delay_and_false_alarms.md
      - experiments/04_prior_and_hazard.md
      - experiments/05_bounded_work.md
      - experiments/06_conjugacy.md
      - experiments/07_real_data.md
      - experiments/08_benchmark_histories.md
      - experiments/09_published_results.md
  - performance.md
  - Change the code: [contributing.md, architecture.md, adding-a-model.md, benchmarks.md]
  - Upgrade or switch: [changelog.md, from-fast-bocpd.md]
  - api.md
  - citing.md
