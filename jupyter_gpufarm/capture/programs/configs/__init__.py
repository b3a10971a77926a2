"""Sets the keys of config files from the grid. Each reader uses `config_keys` and `references`."""
