"""The models of the API. `make generate` writes src/api/types.ts from those the browser uses."""
