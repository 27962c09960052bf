"""Connects agent clients, git hooks and CI to gitobo, by editing the user's files.

Each operation first returns a `Plan`, and nothing is written until that is applied:

    scope = Scope(repo)       # Scope(None) for the files in the user's home
    plan = install.plan_setup(scope, install.clients_in_use(scope))
    plan.describe()           # a diff of each file
    plan.apply()
"""
