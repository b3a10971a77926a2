"""The click definition of each command: what it takes, and its help. `main` collects them."""
