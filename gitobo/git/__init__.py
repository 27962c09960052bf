"""The user's repository: finding it, its config, objects and code, and the one place that starts git.

Git itself says where a repository is and what its config holds. libgit2 only reads and writes objects
and refs. Hooks import `command`, `discovery` and `config`, so those must not import pygit2.
"""
