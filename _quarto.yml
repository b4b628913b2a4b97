# Quarto reads this file through the link nbs/_quarto.yml, so its paths start in nbs/.
project:
  type: website
  output-dir: _docs

format:
  html:
    theme: default
    css: styles.css
    toc: true
    tbl-colwidths: false
    code-overflow: wrap
    grid:
      body-width: 1100px
      margin-width: 200px
    # Browsers draw MathML themselves, so formulas show offline.
    html-math-method: mathml

website:
  title: epboxe
  page-navigation: true
  navbar:
    background: primary
    search: true
  sidebar:
    style: floating
    collapse-level: 1
    contents:
      - text: Home
        href: index.ipynb
      - section: Guide
        contents: guide/*.ipynb
      - section: The method
        contents: method/*.ipynb
      - section: Results
        contents: paper/*.ipynb
      - section: The ranking pipeline
        contents: ranking/*.ipynb
      - section: Discovery
        contents:
          - auto: discovery/*.ipynb
          - section: EP-BoxE+
            contents: discovery/plus/*.ipynb
      - section: Placing terms
        contents: placement/*.ipynb
      - section: Taxonomy trees
        contents: taxonomy/*.ipynb
      - section: Published systems
        contents:
          - section: Baselines
            contents: methods/baselines/*.ipynb
          - section: CHRRM and tree networks
            contents: methods/trees/*.ipynb
          - section: HypeNET
            contents: methods/hypenet/*.ipynb
          - section: Pattern discovery
            contents: methods/pattern_learning/*.ipynb
      - section: Reading text
        contents:
          - section: Tokens and chunks
            contents: text/*.ipynb
          - section: Patterns
            contents: patterns/*.ipynb
          - section: Embeddings
            contents: embeddings/*.ipynb
