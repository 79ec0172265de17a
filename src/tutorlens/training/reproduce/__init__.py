"""Run the experiments of a paper, as its TOML file lists them."""
