"""Each section is a module whose docstring is its title, with `rows(bench)`."""

NAMES = ("speed", "stills", "clips", "moved", "empty", "hard", "identities", "expressions", "pose")
