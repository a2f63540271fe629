"""As much of TeX as it takes to know what a document typesets.

A `stream` gives tokens, and `expansion` replaces each by its `meanings`. The commands that it obeys
are in `definitions`, `conditionals`, `environments`, `inputs` and `expl3`, one table each. Whatever
can be said as a macro is said so, in `packages/`.
"""
