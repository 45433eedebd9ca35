"""Links in both directions, and the rank that flows along them."""
