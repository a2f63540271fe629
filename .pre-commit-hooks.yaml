# A change to one file can break a derivation in another, so the hook checks `args`, not the
# staged files alone.
- id: symcheck
  name: symcheck
  description: Prove each step of your derivations, or show a counterexample.
  entry: symcheck run --quiet
  args: [derivations]
  language: python
  pass_filenames: false
  files: (?i)\.(py|md|markdown|qmd|rmd|mdx|tex|ltx|ipynb|txt)$
