"""Turns NumPy, PyTorch and JAX code into lines, by running it on stand-ins of symbolic size.

capture                the entry point: choose a library, run the function, replay the result
execution              one run on stand-ins
rewriting, routing     every call that the code makes is sent to a rule, or followed
standins, entries      arrays whose entries are formulas
rules                  what each library function computes
replay                 the real function as a second opinion, on the line and on a refutation
"""
