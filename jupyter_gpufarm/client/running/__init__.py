"""One call on a GPU: `gf.run`, and `%%gpufarm --run`. It is a sweep of one trial."""
