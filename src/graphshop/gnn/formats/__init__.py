"""A user's graphs, as files hold them."""
