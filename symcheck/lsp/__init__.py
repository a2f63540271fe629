"""`symcheck lsp`: a language server. It checks in another process, so that it always answers.

the server:  server → scheduler, which share `messages` and `lines` with
the worker:  worker → workspace → reading, rounds (fingerprints, blocks), notes,
             fixes (corrections, units)
"""
